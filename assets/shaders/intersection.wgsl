// Ray intersection with convex shapes.

// The range of the ray parameter `t` inside a shape. On a miss, `t_exit <= t_enter`.
struct RayInterval {
    t_enter: f32,
    t_exit: f32,
}

// Intersects the unit sphere. Solving from the point of closest approach preserves precision far from the eye.
fn intersect_sphere(local_ray: Ray) -> RayInterval {
    let scale = 1.0 / dot(local_ray.direction, local_ray.direction);
    let t_closest = -dot(local_ray.origin, local_ray.direction) * scale;
    let closest_point = get_ray_point(local_ray, t_closest);
    let half_length = sqrt(max(1.0 - dot(closest_point, closest_point), 0.0) * scale);
    return RayInterval(t_closest - half_length, t_closest + half_length);
}

fn max_component(v: vec4f) -> f32 {
    return max(max(v.x, v.y), max(v.z, v.w));
}
