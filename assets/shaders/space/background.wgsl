// The background of the space scene: the walls, the translucent ground plane, the nebula and the stars.

// The unit direction towards the sun.
const SUN_DIRECTION: vec3f = vec3f(-0.28, 0.96, 0.0);
const WALL_EMISSION: vec3f = vec3f(0.15, 1.3, 1.9);
// Spacing of the ground plane's lines, in world units.
const GROUND_LINE_SPACING: f32 = 1.25;

struct SpaceUniforms {
    // The walls, as minimum X and Z, then maximum X and Z, relative to `grid_origin`.
    bounds: vec4f,
    // World X and Z of the grid's center, which follows the camera.
    grid_origin: vec2f,
    hole_count: u32,
    holes: array<vec4f, MAX_BLACK_HOLES>,
}

// Returns the signed distance from `point` to the walls: negative inside.
fn get_wall_distance(point: vec3f) -> f32 {
    let past = max(space.bounds.xy - point.xz, point.xz - space.bounds.zw);
    return max(past.x, past.y);
}

// Returns the walls' emission at `point`, which is on the flight plane.
fn get_wall_emission(point: vec3f, pixel_footprint: f32) -> vec3f {
    let line_distance = abs(get_wall_distance(point) - 0.05);
    return WALL_EMISSION * (saturate(0.5 + (0.05 - line_distance) / pixel_footprint) + 0.14 * exp(-2.2 * line_distance));
}

// Returns the radiance of the ground plane at `point`. `sun_visibility` is 0 in full shadow.
fn shade_ground_plane(point: vec3f, pixel_footprint: f32, sun_visibility: f32) -> vec3f {
    let line_distances = abs(fract((point.xz + space.grid_origin) / GROUND_LINE_SPACING + 0.5) - 0.5) * GROUND_LINE_SPACING;
    let line = saturate(1.0 - min(line_distances.x, line_distances.y) / (1.2 * pixel_footprint)) * min(0.04 / pixel_footprint, 1.0);
    let light = vec3f(0.006, 0.011, 0.026) + line * vec3f(0.016, 0.045, 0.09);
    return light * (0.15 + 0.85 * sun_visibility) * saturate(0.5 - get_wall_distance(point) / pixel_footprint);
}

// Projects `direction` stereographically onto the sky map, which shifts with the camera for parallax.
fn project_to_sky_map(direction: vec3f) -> vec2f {
    return direction.xz / max(1.0 - direction.y, 0.02) + 0.0012 * space.grid_origin;
}

fn get_nebula_color(point: vec2f) -> vec3f {
    let coarse = sample_value_noise(7.0 * point + 3.0);
    let medium = sample_value_noise(19.0 * point + 0.35 * coarse.xy);
    let fine = sample_value_noise(47.0 * point + 0.4 * medium.xy);
    let density = smoothstep(0.3, 0.95, 0.55 * coarse.z + 0.3 * medium.z + 0.15 * fine.z);
    let hue = mix(vec3f(0.02, 0.07, 0.15), vec3f(0.14, 0.03, 0.15), saturate(0.5 + 0.7 * coarse.x));
    return vec3f(0.001, 0.0015, 0.005) + hue * density * density;
}

// Returns the radiance of a star field with one star per cell and `density` cells per unit. Most are invisibly dim.
fn get_star_color(point: vec2f, density: f32) -> vec3f {
    let cell = vec2u(vec2i(floor(point * density)) & vec2i(0xfff));
    let random = hash(vec4u(4u * (cell.x + (cell.y << 12u))) + vec4u(0u, 1u, 2u, 3u));
    let offset = fract(point * density) - 0.2 - 0.6 * random.xy;
    // A star is about one pixel wide, clamped so that it stays inside its cell.
    let unclamped_width = 0.42 * view.pixel_size * density;
    let width = min(unclamped_width, 0.1);
    let brightness = pow(random.z, 9.0) * exp(-dot(offset, offset) / (width * width)) * width / unclamped_width;
    return mix(vec3f(0.6, 0.75, 1.0), vec3f(1.0, 0.85, 0.7), random.w) * brightness;
}

fn get_sky_color(direction: vec3f) -> vec3f {
    let point = project_to_sky_map(direction);
    return get_nebula_color(point) + 0.9 * get_star_color(point, 55.0) + 0.22 * get_star_color(point + 7.0, 130.0);
}
