// Per-pixel rendering of Thoughts: primary, shadow and reflection rays, and a second surface behind a silhouette.

// Solids fade out of reflections over this distance, in world units. It bounds the reflection ray's traversal.
const MAX_REFLECTION_DISTANCE: f32 = 14.0;

// Returns the linear color at `uv`, from 0 to 1. The origin of `uv` is the top left.
fn render_pixel(uv: vec2f) -> vec3f {
    let strike = get_lightning_strike();
    var ray = get_camera_ray(uv);
    var color = vec3f(0.0);
    var path_length = 0.0;
    // Fraction of the pixel that no surface has covered yet.
    var remaining_coverage = 1.0;
    // Every loop in the core tests its exit condition last. After a test at the top fails, a software renderer still
    // executes the body once more, masked.
    loop {
        let surface = find_nearest_surface(ray, MAX_DISTANCE, path_length);
        // The second surface covers the remainder. So does the first, if the remainder is at most 10%.
        let is_partial = path_length == 0.0 && surface.coverage < 0.9;
        let weight = select(remaining_coverage, surface.coverage, is_partial);
        color += weight * get_radiance(surface, ray, path_length, strike);
        remaining_coverage -= weight;
        path_length += surface.t;
        ray.origin = get_ray_point(ray, surface.t);
        if !is_partial {
            break;
        }
    }
    return tone_map(color, uv);
}

// Returns the radiance arriving along `ray`, whose nearest hit is `surface`.
fn get_radiance(surface: Surface, ray: Ray, path_length: f32, strike: LightningStrike) -> vec3f {
    let is_sky = surface.t >= MAX_DISTANCE;
    let point = get_ray_point(ray, surface.t);
    let total_distance = path_length + surface.t;
    let sun_visibility = trace_shadow_ray(Ray(point, SUN_DIRECTION), select(0.0, MAX_DISTANCE, !is_sky && dot(surface.normal, SUN_DIRECTION) > 0.0));

    // A surface behind a silhouette covers only part of a pixel, so its reflection ray skips the grid.
    let reflection_ray = Ray(point, reflect(ray.direction, surface.normal));
    let reflected_surface = find_nearest_surface(reflection_ray, select(0.0, MAX_REFLECTION_DISTANCE, !is_sky && path_length == 0.0), total_distance);
    // One call serves the sky and its reflection, because it is the most expensive function in the shader.
    let octaves = select(REFLECTED_CLOUD_OCTAVES, CLOUD_OCTAVES, is_sky);
    let sky_color = get_sky_color(select(reflection_ray.direction, ray.direction, is_sky), strike, octaves);
    let reflection = mix(sky_color, shade_reflected_surface(reflected_surface, reflection_ray, strike), get_reflection_opacity(reflected_surface, reflection_ray));

    let surface_color = shade_surface(surface, ray, sun_visibility, strike) + reflection * get_fresnel_reflectance(surface, ray);
    let fogged = mix(get_fog_color(ray.direction, strike), surface_color, get_fog_transmittance(total_distance));
    return select(fogged, sky_color, is_sky) + get_boundary_glow(ray, surface.t);
}

// Shades a surface seen in a reflection: without shadows, and reflecting only the sky.
fn shade_reflected_surface(surface: Surface, ray: Ray, strike: LightningStrike) -> vec3f {
    let reflection = get_average_sky_color(reflect(ray.direction, surface.normal), strike);
    return shade_surface(surface, ray, 1.0, strike) + 0.5 * reflection * get_fresnel_reflectance(surface, ray);
}

// Returns the opacity of a reflected surface over the sky, from 0 to 1.
fn get_reflection_opacity(surface: Surface, ray: Ray) -> f32 {
    let upward_opacity = surface.coverage * saturate(2.0 - 2.0 * surface.t / MAX_REFLECTION_DISTANCE);
    return select(upward_opacity, get_fog_transmittance(surface.t), ray.direction.y < 0.0);
}
