// Ray intersection, shading and halos of ships, pellets and shots.
//
// In local space an object has radius 1 and points along +X. A ship is two convex wings, each bounded by four sloping
// planes and by the plane of symmetry, Z = 0. A pellet is a sphere. A shot has a halo and no geometry.

// Outward normals (not normalized) of a wing's upper faces, and the plane offsets of all four faces.
const LEADING_NORMAL: vec3f = vec3f(1.0, 3.16, 2.53);
const TRAILING_NORMAL: vec3f = vec3f(-1.0, 0.474, -0.5);
const FACE_OFFSETS: vec4f = vec4f(1.0, 1.0, 0.38, 0.38);
// Upper bound on the height of the largest ship, in world units.
const MAX_HEIGHT: f32 = FLIGHT_PLANE_HEIGHT + 1.0;

struct SpaceObject {
    center: vec3f,
    radius: f32,
    heading: vec2f,
    kind: u32,
}

struct Hit {
    t: f32,
    // Hit point in the object's local space.
    point: vec3f,
    // Approximate distance from the ray to the silhouette, in world units.
    silhouette_depth: f32,
    // All zeros if nothing was hit.
    texel: vec4u,
}

fn decode_radius(texel: vec4u) -> f32 {
    return extract_bits(texel.z, 21u, 10u) * RADIUS_STEP;
}

fn is_local_player(texel: vec4u) -> bool {
    return (texel.z >> 31u) == 1u;
}

// Returns the linear albedo. Squaring approximates the sRGB transfer function.
fn decode_albedo(texel: vec4u) -> vec3f {
    let srgb = vec3f(extract_bits(texel.z, 0u, 6u), extract_bits(texel.z, 6u, 6u), extract_bits(texel.z, 12u, 6u)) / 63.0;
    return srgb * srgb;
}

fn decode_object(texel: vec4u) -> SpaceObject {
    let angle = extract_bits(texel.w, 0u, PHASE_BITS) * (TAU / f32(1u << PHASE_BITS));
    let position = decode_position(texel);
    let radius = max(decode_radius(texel), RADIUS_STEP);
    return SpaceObject(vec3f(position.x, FLIGHT_PLANE_HEIGHT, position.y), radius, vec2f(cos(angle), sin(angle)), (texel.z >> 18u) & 7u);
}

// Rotates `v` about Y by the angle from +X to the unit vector `heading`.
fn rotate_y(v: vec3f, heading: vec2f) -> vec3f {
    return vec3f(v.x * heading.x - v.z * heading.y, v.y, v.x * heading.y + v.z * heading.x);
}

// Transforms `ray` to the object's local space. Values of `t` are preserved.
fn to_local_ray(object: SpaceObject, ray: Ray) -> Ray {
    let inverse_heading = object.heading * vec2f(1.0, -1.0);
    return Ray(rotate_y(ray.origin - object.center, inverse_heading) / object.radius, rotate_y(ray.direction, inverse_heading) / object.radius);
}

// Returns the dot product of `v` with each face normal of the +Z wing.
fn project_onto_face_normals(v: vec3f) -> vec4f {
    let mirrored_v = v * vec3f(1.0, -1.0, 1.0);
    return vec4f(dot(v, LEADING_NORMAL), dot(mirrored_v, LEADING_NORMAL), dot(v, TRAILING_NORMAL), dot(mirrored_v, TRAILING_NORMAL));
}

// Intersects the wing on `side` (1 or -1) of Z. A miss returns the interval (MAX_DISTANCE, -MAX_DISTANCE).
fn intersect_wing(local_ray: Ray, side: f32) -> RayInterval {
    let mirror = vec3f(1.0, 1.0, side);
    let origin = local_ray.origin * mirror;
    let direction = clamp_away_from_zero(local_ray.direction * mirror);
    let plane_speeds = project_onto_face_normals(direction);
    let is_exiting = plane_speeds >= vec4f(0.0);
    let faces = (FACE_OFFSETS - project_onto_face_normals(origin)) / select(plane_speeds, max(plane_speeds, vec4f(1e-7)), is_exiting);
    let t_symmetry_plane = -origin.z / direction.z;
    let t_enter = max(max_component(select(faces, vec4f(-MAX_DISTANCE), is_exiting)), select(-MAX_DISTANCE, t_symmetry_plane, direction.z > 0.0));
    let t_exit = min(-max_component(-select(vec4f(MAX_DISTANCE), faces, is_exiting)), select(t_symmetry_plane, MAX_DISTANCE, direction.z > 0.0));
    return RayInterval(select(MAX_DISTANCE, t_enter, t_enter < t_exit), select(-MAX_DISTANCE, t_exit, t_enter < t_exit));
}

// Returns the horizontal depth of `point` behind a ship's leading (`x`) and trailing (`y`) faces.
fn get_hull_depths(point: vec3f) -> vec2f {
    let depths = FACE_OFFSETS - project_onto_face_normals(vec3f(point.x, abs(point.yz)));
    return depths.xz / vec2f(length(LEADING_NORMAL.xz), length(TRAILING_NORMAL.xz));
}

// Returns the nearest ship or pellet that `ray` enters within `max_distance`.
fn find_nearest_object(ray: Ray, max_distance: f32) -> Hit {
    var hit = Hit(max_distance, vec3f(0.0), 0.0, vec4u(0u));
    var traversal = begin_traversal(ray, max_distance, MAX_HEIGHT);
    loop {
        let texel = find_next_candidate(&traversal, ray);
        if texel.z != 0u {
            let object = decode_object(texel);
            let local_ray = to_local_ray(object, ray);
            let right = intersect_wing(local_ray, 1.0);
            let left = intersect_wing(local_ray, -1.0);
            var interval = RayInterval(min(left.t_enter, right.t_enter), max(left.t_exit, right.t_exit));
            if object.kind == PELLET {
                interval = intersect_sphere(local_ray);
            }
            if object.kind != SHOT && interval.t_enter >= 0.0 && interval.t_enter < min(interval.t_exit, hit.t) {
                let midpoint = get_ray_point(local_ray, 0.5 * (interval.t_enter + interval.t_exit));
                let depths = get_hull_depths(midpoint);
                let silhouette_depth = select(min(depths.x, depths.y), 1.0 - length(midpoint), object.kind == PELLET);
                hit = Hit(interval.t_enter, get_ray_point(local_ray, interval.t_enter), silhouette_depth * object.radius, texel);
                traversal.t_end = min(traversal.t_end, hit.t);
            }
        }
        if is_finished(traversal) {
            break;
        }
    }
    return hit;
}

// Advances to the next object whose bounds `ray` overlaps, and returns its texel, or all zeros if there is none.
fn find_next_candidate(traversal: ptr<function, GridTraversal>, ray: Ray) -> vec4u {
    var texel: vec4u;
    var is_found: bool;
    loop {
        texel = load_texel(*traversal);
        is_found = texel.z != 0u && is_first_overlap(*traversal, decode_position(texel) - ray.origin.xz, decode_radius(texel));
        advance_traversal(traversal, texel);
        if is_found || is_finished(*traversal) {
            break;
        }
    }
    return select(vec4u(0u), texel, is_found);
}

// Returns the radiance of `hit`, viewed along `direction`. `pixel_footprint` is in world units.
fn shade_object(hit: Hit, direction: vec3f, pixel_footprint: f32) -> vec3f {
    let object = decode_object(hit.texel);
    let albedo = decode_albedo(hit.texel);
    let filter_width = pixel_footprint / object.radius;
    let depths = get_hull_depths(hit.point);
    // Face normals blend over one pixel at each edge.
    let face_normal = mix(normalize(TRAILING_NORMAL), normalize(LEADING_NORMAL), saturate(0.5 + (depths.y - depths.x) / filter_width));
    let hull_normal = face_normal * vec3f(1.0, sign(hit.point.y), clamp(2.0 * hit.point.z / filter_width, -1.0, 1.0));
    let is_pellet = object.kind == PELLET;
    let normal = normalize(rotate_y(select(hull_normal, hit.point, is_pellet), object.heading) + vec3f(0.0, 1e-4, 0.0));

    let canopy_distance = length((hit.point.xz - vec2f(0.12, 0.0)) * vec2f(0.42, 1.0));
    let canopy = select(saturate(0.5 + (0.08 - canopy_distance) / filter_width), 0.0, is_pellet);
    let reflected_direction = reflect(direction, normal);
    let specular = 1.2 * exp(14.0 * (dot(reflected_direction, SUN_DIRECTION) - 1.0));
    let diffuse = albedo * (select(0.16, 0.7, is_pellet) + 1.5 * saturate(dot(normal, SUN_DIRECTION)));
    let reflection = (0.3 + albedo) * (specular + 2.0 * get_nebula_color(project_to_sky_map(reflected_direction)));
    return mix(diffuse + reflection, vec3f(0.9, 1.3, 1.7), canopy);
}

// Sums the emission of exhausts, shots, shields and markers along `ray`, whose origin is on the flight plane.
fn accumulate_halos(ray: Ray, pixel_footprint: f32) -> vec3f {
    var emission = vec3f(0.0);
    // A vertical ray visits exactly one cell.
    var traversal = begin_traversal(Ray(ray.origin, vec3f(0.0, 1.0, 0.0)), 1.0, MAX_HEIGHT);
    loop {
        let texel = load_texel(traversal);
        emission += select(vec3f(0.0), get_halo_emission(texel, ray, pixel_footprint), texel.z != 0u);
        advance_traversal(&traversal, texel);
        if traversal.next_index == 0u {
            break;
        }
    }
    return emission;
}

fn get_halo_emission(texel: vec4u, ray: Ray, pixel_footprint: f32) -> vec3f {
    let object = decode_object(texel);
    let albedo = decode_albedo(texel);
    let point = to_local_ray(object, ray).origin.xz;
    let radial_distance = length(point);
    let filter_width = pixel_footprint / object.radius;
    // The halo fades to 0 within the radius that was used to insert the object into the grid.
    let fade = saturate(1.0 - radial_distance * object.radius / (HALO_RADIUS_FACTOR * object.radius + HALO_MARGIN));
    if object.kind == PELLET {
        return albedo * 0.5 * fade * fade * fade * saturate(8.0 * object.radius);
    }
    if object.kind == SHOT {
        let trail_distance = length(point - vec2f(clamp(point.x, -4.0, 0.0), 0.0));
        return albedo * fade * (14.0 * exp(-2.2 * trail_distance * trail_distance) + 1.2 * exp(-0.8 * trail_distance));
    }

    let flicker = 1.0 + 0.12 * sin(TAU * fract(2.0 * view.time) + 9.0 * point.x);
    let plume = (point - vec2f(-0.55, 0.0)) * vec2f(select(5.0, 1.9 * flicker, point.x < -0.55), 7.0);
    var emission = vec3f(0.35, 0.8, 2.2) * exp(-dot(plume, plume)) * fade + 0.11 * albedo * fade * fade * fade;
    if object.kind == SHIELDED_SHIP {
        // The shield is a sphere that is brightest at grazing angles.
        let impact_parameter = get_closest_approach(ray, object.center) / (1.3 * object.radius);
        let rim = min(impact_parameter * impact_parameter, 1.0);
        emission += vec3f(0.2, 0.9, 1.5) * (0.025 + 0.8 * rim * rim * rim * rim) * saturate((1.0 - impact_parameter) / filter_width);
    }
    let ring = saturate(1.0 - abs(radial_distance - 1.15 - 0.3 / max(object.radius, 0.4)) / max(1.2 * filter_width, 0.03));
    return emission + select(0.0, 0.9 * ring, is_local_player(texel));
}
