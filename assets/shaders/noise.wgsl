// Hashing and value noise. Integer arithmetic gives identical results on every GPU.

// Tiling period of the noise, in noise units. Must be a power of two.
const NOISE_PERIOD: f32 = 128.0;

// Returns a pseudorandom number in [0, 1) for each seed.
fn hash(seeds: vec4u) -> vec4f {
    var bits = seeds * 0x9e3779b1u;
    bits = (bits ^ (bits >> vec4u(15u))) * 0x85ebca77u;
    bits = (bits ^ (bits >> vec4u(13u))) * 0xc2b2ae3du;
    return vec4f(vec4i(bits >> vec4u(8u))) / 16777216.0;
}

// Returns value noise in [0, 1) in `z`, and its gradient in `xy`.
fn sample_value_noise(point: vec2f) -> vec3f {
    let corner = floor(point);
    let lattice = vec4u((vec2i(corner).xyxy + vec4i(0, 0, 1, 1)) & vec4i(i32(NOISE_PERIOD) - 1));
    let corners = hash(lattice.xzxz + lattice.yyww * u32(NOISE_PERIOD));
    let fraction = point - corner;
    let weight = fraction * fraction * (3.0 - 2.0 * fraction);
    let rows = mix(corners.xz, corners.yw, weight.x);
    let differences = vec2f(mix(corners.y - corners.x, corners.w - corners.z, weight.y), rows.y - rows.x);
    return vec3f(6.0 * fraction * (1.0 - fraction) * differences, mix(rows.x, rows.y, weight.y));
}
