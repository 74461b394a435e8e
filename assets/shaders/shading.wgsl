// Materials and lighting of the floor and the solids.

const TILE_SIZE: f32 = 2.0;
const DARK_TILE_ALBEDO: vec3f = vec3f(0.008, 0.011, 0.019);
const LIGHT_TILE_ALBEDO: vec3f = vec3f(0.145, 0.155, 0.18);
// Albedo of the floor outside the boundary.
const OUTSIDE_ALBEDO: vec3f = vec3f(0.006, 0.009, 0.016);
const BOUNDARY_EMISSION: vec3f = vec3f(0.15, 1.3, 1.9);
const BOUNDARY_WIDTH: f32 = 0.16;
// Minimum width of the bevel on a solid's edges, in local units.
const MIN_BEVEL_WIDTH: f32 = 0.045;

struct Surface {
    // Hit distance along the ray, or MAX_DISTANCE for the sky.
    t: f32,
    normal: vec3f,
    albedo: vec3f,
    // Emitted radiance.
    emission: vec3f,
    // Reflectance at normal incidence (F0), per channel.
    base_reflectance: vec3f,
    // Scales reflections and specular highlights. It is 0 on a solid's edges, where they would alias.
    specular_strength: f32,
    // Fraction of the pixel that the surface covers. Less than 1 on a solid's silhouette.
    coverage: f32,
}

// Returns the nearest solid along `ray` within `max_distance`, or else the floor, or else the sky. `path_length` is
// the distance from the eye to the ray's origin, which determines the pixel footprint.
fn find_nearest_surface(ray: Ray, max_distance: f32, path_length: f32) -> Surface {
    let hit = find_nearest_solid(ray, max_distance);
    if hit.texel.z != 0u {
        return get_solid_surface(ray, hit, (path_length + hit.t) * view.pixel_size);
    }
    let t = select(MAX_DISTANCE, min(-ray.origin.y / ray.direction.y, MAX_DISTANCE), ray.direction.y < 0.0);
    return get_floor_surface(ray, t, (path_length + t) * view.pixel_size);
}

fn get_solid_surface(ray: Ray, hit: Hit, pixel_footprint: f32) -> Surface {
    let solid = decode_solid(hit.texel);
    let local_ray = to_local_ray(solid, ray);
    let normal = get_normal(solid, get_ray_point(local_ray, hit.t), max(MIN_BEVEL_WIDTH, 1.5 * pixel_footprint));
    let coverage = saturate(get_silhouette_depth(solid, get_ray_point(local_ray, 0.5 * (hit.t + hit.t_exit))) / pixel_footprint);
    // Reflections are tinted by the albedo. Untinted ones would make a flat face look transparent.
    let albedo = decode_albedo(hit.texel);
    return Surface(hit.t, normal.xyz, 0.005 + 0.66 * albedo, vec3f(0.0), 0.035 + 0.3 * albedo, normal.w, coverage);
}

fn get_floor_surface(ray: Ray, t: f32, pixel_footprint: f32) -> Surface {
    let point = get_ray_point(ray, t).xz;
    // The pixel footprint on the floor lengthens along the ray at grazing angles.
    let elongation = ray.direction.xz / max(-ray.direction.y, 1e-3);
    let filter_width = 1.2 * pixel_footprint * sqrt(1.0 + elongation * elongation);

    let boundary_distance = abs(point) - BOUNDARY;
    let inside = saturate(0.5 - boundary_distance / filter_width);
    let within_line = saturate(0.5 - (boundary_distance - BOUNDARY_WIDTH) / filter_width);
    let tile_coverage = inside.x * inside.y;
    let line_coverage = within_line.x * within_line.y - tile_coverage;
    let line_glow = 0.1 * exp(-1.2 * abs(max(boundary_distance.x, boundary_distance.y)));

    let tiles = mix(DARK_TILE_ALBEDO, LIGHT_TILE_ALBEDO, sample_checkerboard(point / TILE_SIZE, filter_width / TILE_SIZE));
    let emission = BOUNDARY_EMISSION * (line_coverage + line_glow);
    return Surface(t, vec3f(0.0, 1.0, 0.0), mix(OUTSIDE_ALBEDO, tiles, tile_coverage), emission, vec3f(0.3), 1.0, 1.0);
}

// Returns the box-filtered value of a unit checkerboard, from 0 to 1. Analytic filtering prevents aliasing.
fn sample_checkerboard(point: vec2f, filter_width: vec2f) -> f32 {
    // The integral of a square wave is a triangle wave.
    let integrals = abs(2.0 * fract(0.5 * vec4f(point + 0.5 * filter_width, point - 0.5 * filter_width)) - 1.0);
    let waves = (integrals.xy - integrals.zw) / filter_width;
    return 0.5 + 0.5 * waves.x * waves.y;
}

// Returns the radiance from `surface` along `ray`, excluding reflections. `sun_visibility` is 0 in full shadow.
fn shade_surface(surface: Surface, ray: Ray, sun_visibility: f32, strike: LightningStrike) -> vec3f {
    let normal = surface.normal;
    let ambient = mix(vec3f(0.15, 0.13, 0.13), vec3f(0.11, 0.17, 0.31), 0.5 + 0.5 * normal.y);
    // A fill light from the camera keeps backlit shapes visible.
    let fill = vec3f(0.17, 0.18, 0.22) * saturate(-dot(normal, ray.direction));
    let flash = strike.brightness * LIGHTNING_COLOR * (0.6 + 0.5 * normal.y);
    let sunlight = SUN_COLOR * sun_visibility * saturate(dot(normal, SUN_DIRECTION));
    let alignment = saturate(dot(reflect(ray.direction, normal), SUN_DIRECTION));
    let specular = surface.specular_strength * 2.0 * exp(220.0 * (alignment - 1.0));
    return surface.albedo * (ambient + fill + flash + sunlight) + specular * sunlight + surface.emission;
}

// Returns the fraction of light that `surface` reflects along `ray` (Schlick's approximation).
fn get_fresnel_reflectance(surface: Surface, ray: Ray) -> vec3f {
    let grazing = 1.0 - saturate(-dot(surface.normal, ray.direction));
    let squared = grazing * grazing;
    return surface.specular_strength * mix(surface.base_reflectance, vec3f(0.6), squared * squared * grazing);
}

// Returns the glow above the boundary, if `ray` crosses the boundary outwards within `max_distance`.
fn get_boundary_glow(ray: Ray, max_distance: f32) -> vec3f {
    let direction = clamp_away_from_zero(ray.direction).xz;
    let t_walls = (sign(direction) * BOUNDARY - ray.origin.xz) / direction;
    let t = min(t_walls.x, t_walls.y);
    let point = abs(get_ray_point(ray, t));
    let is_visible = t > 0.0 && t < max_distance && max(point.x, point.z) < BOUNDARY + RAY_EPSILON;
    return BOUNDARY_EMISSION * select(0.0, 0.25 * exp(-2.2 * point.y) * get_fog_transmittance(abs(t)), is_visible);
}
