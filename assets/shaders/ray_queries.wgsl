// Closest-hit and shadow ray queries against the solids in the grid.

// Minimum hit distance, in world units. Prevents self-intersection with the surface at the ray's origin.
const RAY_EPSILON: f32 = 0.01;
// Penumbra width at contact (`x`), and its growth per unit of distance to the occluder (`y`).
const PENUMBRA: vec2f = vec2f(0.04, 0.09);

struct Hit {
    t: f32,
    // Distance at which the ray exits the solid.
    t_exit: f32,
    // All zeros if nothing was hit.
    texel: vec4u,
}

// Returns the nearest solid that `ray` enters within `max_distance`.
fn find_nearest_solid(ray: Ray, max_distance: f32) -> Hit {
    var hit = Hit(max_distance, max_distance, vec4u(0u));
    var traversal = begin_traversal(ray, max_distance, MAX_HEIGHT);
    loop {
        let texel = find_next_candidate(&traversal, ray);
        if texel.z != 0u {
            let solid = decode_solid(texel);
            let interval = intersect_solid(solid, to_local_ray(solid, ray));
            if interval.t_enter > RAY_EPSILON && interval.t_enter < min(interval.t_exit, hit.t) {
                hit = Hit(interval.t_enter, interval.t_exit, texel);
                traversal.t_end = min(traversal.t_end, hit.t);
            }
        }
        if is_finished(traversal) {
            break;
        }
    }
    return hit;
}

// Returns the visibility along `ray` within `max_distance`, from 0 (occluded) to 1. Occlusions combine by maximum,
// not by product, so testing a solid twice does not change the result.
fn trace_shadow_ray(ray: Ray, max_distance: f32) -> f32 {
    var occlusion = 0.0;
    var traversal = begin_traversal(ray, max_distance, MAX_HEIGHT);
    loop {
        let texel = find_next_candidate(&traversal, ray);
        if texel.z != 0u {
            let solid = decode_solid(texel);
            let local_ray = to_local_ray(solid, ray);
            let interval = intersect_solid(solid, local_ray);
            let t_enter = max(interval.t_enter, RAY_EPSILON);
            let depth = get_silhouette_depth(solid, get_ray_point(local_ray, 0.5 * (t_enter + interval.t_exit)));
            occlusion = max(occlusion, select(0.0, depth / (PENUMBRA.x + PENUMBRA.y * t_enter), t_enter < interval.t_exit));
        }
        if is_finished(traversal) || occlusion >= 1.0 {
            break;
        }
    }
    return 1.0 - smoothstep(0.0, 1.0, occlusion);
}

// Advances to the next solid whose bounds `ray` overlaps, and returns its texel, or all zeros if there is none. This
// cheap loop runs many times per iteration of its callers' expensive loops.
fn find_next_candidate(traversal: ptr<function, GridTraversal>, ray: Ray) -> vec4u {
    var texel: vec4u;
    var is_found: bool;
    loop {
        texel = load_texel(*traversal);
        is_found = texel.z != 0u && is_first_overlap(*traversal, decode_position(texel) - ray.origin.xz, SOLID_HALF_EXTENT);
        advance_traversal(traversal, texel);
        if is_found || is_finished(*traversal) {
            break;
        }
    }
    return select(vec4u(0u), texel, is_found);
}
