// Sun, clouds, fog and lightning. Colors are linear.

// The unit direction towards the sun.
const SUN_DIRECTION: vec3f = vec3f(-0.8, 0.576, 0.168);
const SUN_COLOR: vec3f = vec3f(2.3, 1.8, 1.25);
const LIGHTNING_COLOR: vec3f = vec3f(0.5, 0.62, 1.0);
const OVERCAST_COLOR: vec3f = vec3f(0.045, 0.065, 0.125);

// Distance at which fog transmittance is 1/e, in world units.
const FOG_DISTANCE: f32 = 100.0;

// Cloud velocity in noise units per second. It covers a whole number of noise periods per CLOCK_PERIOD, so the clock
// wraps without a discontinuity.
const WIND_VELOCITY: vec2f = vec2f(2.0, 1.0) * NOISE_PERIOD / CLOCK_PERIOD;
// Noise octaves of the clouds, seen directly and in a reflection, where the finest would not be visible.
const CLOUD_OCTAVES: i32 = 5;
const REFLECTED_CLOUD_OCTAVES: i32 = 3;

// Duration of a lightning strike, in seconds.
const STRIKE_DURATION: f32 = 0.9;
// Bolts per strike, evenly spaced around the horizon so that one is nearly always in view.
const BOLT_COUNT: f32 = 5.0;
// Sine of the elevation angle at which a bolt starts.
const BOLT_TOP: f32 = 0.3;

struct LightningStrike {
    // From 0 to 1.
    brightness: f32,
    // Random seed of the bolts' azimuths and paths, from 0 to 1.
    seed: f32,
}

// A strike occurs in the second half of each STRIKE_PERIOD, as two pulses: fewer than three flashes per second.
fn get_lightning_strike() -> LightningStrike {
    let strike_index = floor(view.time / STRIKE_PERIOD);
    let random = hash(vec4u(4u * u32(strike_index)) + vec4u(1u, 2u, 3u, 4u));
    let age = view.time - (strike_index + 0.5 + 0.4 * random.x) * STRIKE_PERIOD;
    let ages = age - vec2f(0.0, 0.35);
    let pulses = saturate(ages * 40.0) * exp(-6.0 * abs(ages));
    let fade = saturate(4.0 * (STRIKE_DURATION - age));
    return LightningStrike(view.lightning_intensity * fade * min(dot(pulses, vec2f(1.2, 0.9)), 1.0), random.y);
}

// Returns the color of the fog, which is also that of the horizon.
fn get_fog_color(direction: vec3f, strike: LightningStrike) -> vec3f {
    let sun_alignment = saturate(0.5 + 0.62 * dot(direction.xz, SUN_DIRECTION.xz));
    let horizon_color = mix(vec3f(0.06, 0.11, 0.22), vec3f(1.2, 0.45, 0.13), sun_alignment * sun_alignment);
    return horizon_color + 0.12 * strike.brightness * LIGHTNING_COLOR;
}

// Returns the fraction of light that the fog transmits over `distance`.
fn get_fog_transmittance(distance: f32) -> f32 {
    let depth = distance / FOG_DISTANCE;
    return exp(-depth * depth);
}

// Returns the sky color with the clouds averaged, for second-order reflections.
fn get_average_sky_color(direction: vec3f, strike: LightningStrike) -> vec3f {
    let overhead = OVERCAST_COLOR + 0.25 * strike.brightness * LIGHTNING_COLOR;
    return mix(get_fog_color(direction, strike), overhead, saturate(3.0 * direction.y));
}

fn get_sky_color(direction: vec3f, strike: LightningStrike, octaves: i32) -> vec3f {
    let height = max(direction.y, 0.0);
    let horizon = get_fog_color(direction, strike);
    let cloud = sample_clouds(direction.xz * (1.9 / (height + 0.16)), octaves);
    let thickness = smoothstep(0.27, 0.56, cloud.z);
    // A cloud's underside is lit where its density decreases towards the sun.
    let sun_exposure = saturate(0.25 - 0.9 * dot(cloud.xy, SUN_DIRECTION.xz));

    let clear_sky = mix(1.25 * horizon, vec3f(0.13, 0.2, 0.36), saturate(2.6 * height));
    let underside = OVERCAST_COLOR * (1.05 - 1.15 * cloud.z) + horizon * sun_exposure * sun_exposure * (0.9 - 0.72 * thickness);
    var color = mix(clear_sky, underside, thickness);
    color = mix(color, horizon, exp(-28.0 * height));
    if strike.brightness > 0.0 {
        color += strike.brightness * LIGHTNING_COLOR * get_lightning_intensity(direction, cloud.z, strike.seed);
    }
    return color;
}

// Returns the cloud density (fractal noise) in `z`, and its gradient in `xy`.
fn sample_clouds(position: vec2f, octaves: i32) -> vec3f {
    let drift = WIND_VELOCITY * view.time;
    var point = position + drift;
    var weight = vec2f(0.5, 0.5);
    var sum = vec3f(0.0);
    var remaining_octaves = octaves;
    loop {
        let layer = sample_value_noise(point);
        sum += layer * weight.xxy;
        // Each octave is offset over time and domain-warped by the previous one, so the clouds deform as they move.
        point = 2.0 * point + drift.yx + 0.3 * layer.xy + 17.3;
        weight *= vec2f(0.68, 0.52);
        remaining_octaves--;
        if remaining_octaves == 0 {
            break;
        }
    }
    // Adds the approximate mean of the omitted octaves.
    return sum + vec3f(0.0, 0.0, weight.y - 0.019);
}

// Returns the intensity of the bolt nearest to `direction`, and of the clouds that it illuminates.
fn get_lightning_intensity(direction: vec3f, density: f32, seed: f32) -> f32 {
    let sector = (atan2(direction.x, direction.z + 1e-7) / TAU + 0.5) * BOLT_COUNT + seed;
    let azimuth_offset = (fract(sector) - 0.5) * TAU / BOLT_COUNT;
    let path_seed = floor(sector) % BOLT_COUNT * 7.0 + floor(seed * 64.0);
    let heights = direction.y * vec3f(17.0, 53.0, 150.0);
    let displacements = vec3f(sample_linear_noise(heights.x, path_seed), sample_linear_noise(heights.y, path_seed), sample_linear_noise(heights.z, path_seed));
    let trunk = dot(displacements, vec3f(0.09, 0.035, 0.012));
    // A thinner branch leaves the trunk at half height, and fades out above the ground.
    let branch_length = max(0.5 * BOLT_TOP - direction.y, 0.0);
    let branch = trunk + branch_length * (0.7 + 0.5 * displacements.y);
    let distances = abs(azimuth_offset - vec2f(trunk, branch));
    let cores = saturate(1.0 - distances / max(0.003, 1.3 * view.pixel_size)) * vec2f(9.0, 3.0 * saturate(1.0 - 9.0 * branch_length));
    let bolt = (cores.x + cores.y + 0.9 * exp(-45.0 * distances.x)) * saturate(9.0 * (BOLT_TOP - direction.y));

    let source = vec2f(azimuth_offset, direction.y - 0.7 * BOLT_TOP);
    let glow = (0.1 + 1.6 * exp(-16.0 * dot(source, source))) * (1.0 - density) * (1.0 - density);
    return bolt + glow * saturate(14.0 * direction.y);
}

// Returns piecewise linear noise from -0.5 to 0.5, with a vertex at each integer `x`.
fn sample_linear_noise(x: f32, path_seed: f32) -> f32 {
    let corners = hash(vec4u(u32(abs(x) + 256.0 * path_seed)) + vec4u(0u, 1u, 0u, 0u));
    return mix(corners.x, corners.y, fract(abs(x))) - 0.5;
}
