// The three player shapes: bounce animation, ray intersection and normals.
//
// In local space each shape fills the box from -1 to 1. The cube and the pyramid are the same six planes, with a side
// slope of 0 and 0.5 respectively.

const BOUNCE_HEIGHT: f32 = 1.0;
// Fraction of the bounce period spent in contact with the floor.
const CONTACT_FRACTION: f32 = 0.2;
// Fraction of its height that a solid loses on landing, while its half-extent grows to SOLID_HALF_EXTENT.
const SQUASH_FRACTION: f32 = 0.24;
// Scale of the cube, which would otherwise look much larger than the other shapes.
const CUBE_SCALE: f32 = 0.86;
// Upper bound on the height of any solid, in world units.
const MAX_HEIGHT: f32 = 2.0 + BOUNCE_HEIGHT;

struct Solid {
    center: vec3f,
    // Half-extent along each axis, in world units.
    half_extents: vec3f,
    shape: u32,
    side_slope: f32,
}

// Returns the linear albedo. Squaring approximates the sRGB transfer function.
fn decode_albedo(texel: vec4u) -> vec3f {
    let srgb = vec3f(extract_bits(texel.z, 0u, 8u), extract_bits(texel.z, 8u, 8u), extract_bits(texel.z, 16u, 8u)) / 255.0;
    return srgb * srgb;
}

// Decodes the solid in `texel`, and animates it to `view.time`.
fn decode_solid(texel: vec4u) -> Solid {
    let shape = (texel.z >> 24u) & 3u;
    let presence = extract_bits(texel.z, 26u, 6u) * (1.0 / 63.0);
    let phase = extract_bits(texel.w, 0u, PHASE_BITS) * (1.0 / f32(1u << PHASE_BITS));
    let cycle = fract(view.time * (1.0 / BOUNCE_PERIOD) + phase);
    let squash = unit_parabola(cycle * (1.0 / CONTACT_FRACTION));
    let lift = unit_parabola((cycle - CONTACT_FRACTION) * (1.0 / (1.0 - CONTACT_FRACTION)));

    let size = presence * select(1.0, CUBE_SCALE, shape == CUBE);
    let half_extents = size * (1.0 + squash * vec3f(SOLID_HALF_EXTENT - 1.0, -SQUASH_FRACTION, SOLID_HALF_EXTENT - 1.0));
    let position = decode_position(texel);
    let center = vec3f(position.x, half_extents.y + BOUNCE_HEIGHT * lift, position.y);
    return Solid(center, half_extents, shape, select(0.0, 0.5, shape == PYRAMID));
}

// Returns a parabola with a peak of 1 for `x` in [0, 1], and 0 elsewhere.
fn unit_parabola(x: f32) -> f32 {
    return max(4.0 * x * (1.0 - x), 0.0);
}

// Transforms `ray` to the solid's local space. Values of `t` are preserved.
fn to_local_ray(solid: Solid, ray: Ray) -> Ray {
    let inverse_scale = 1.0 / solid.half_extents;
    return Ray((ray.origin - solid.center) * inverse_scale, ray.direction * inverse_scale);
}

fn intersect_solid(solid: Solid, local_ray: Ray) -> RayInterval {
    if solid.shape == SPHERE {
        return intersect_sphere(local_ray);
    }
    return intersect_planes(local_ray, solid.side_slope);
}

fn intersect_planes(local_ray: Ray, side_slope: f32) -> RayInterval {
    let plane_speeds = project_onto_side_normals(local_ray.direction, side_slope);
    let is_exiting = plane_speeds >= vec4f(0.0);
    let plane_distances = 1.0 - side_slope - project_onto_side_normals(local_ray.origin, side_slope);
    let sides = plane_distances / select(plane_speeds, max(plane_speeds, vec4f(1e-7)), is_exiting);
    let t_entries = select(sides, vec4f(-MAX_DISTANCE), is_exiting);
    let t_exits = select(vec4f(MAX_DISTANCE), sides, is_exiting);
    let caps = (vec2f(-1.0, 1.0) - local_ray.origin.y) / clamp_away_from_zero(local_ray.direction).y;
    return RayInterval(max(max_component(t_entries), min(caps.x, caps.y)), min(-max_component(-t_exits), max(caps.x, caps.y)));
}

// Returns the dot product of `v` with the outward normal (not normalized) of each of the four sides.
fn project_onto_side_normals(v: vec3f, side_slope: f32) -> vec4f {
    return vec4f(v.xz, -v.xz) + side_slope * v.y;
}

// Returns the approximate distance from the ray to the solid's silhouette, in world units, given the local-space
// `midpoint` of its interval. It is 0 on the silhouette, and drives both antialiasing and soft shadows.
fn get_silhouette_depth(solid: Solid, midpoint: vec3f) -> f32 {
    let side_depth = 1.0 - solid.side_slope * (1.0 + midpoint.y) - max(abs(midpoint.x), abs(midpoint.z));
    // A ray that clips a corner is about twice as far from the edge as from the faces.
    let planes = 2.0 * min(side_depth, 1.0 - abs(midpoint.y));
    return solid.half_extents.x * select(planes, 1.0 - length(midpoint), solid.shape == SPHERE);
}

// Returns the normal at the local-space `point` in `xyz`. Face normals blend within `bevel` of an edge, where `w`
// falls from 1 to 0.
fn get_normal(solid: Solid, point: vec3f, bevel: f32) -> vec4f {
    let sides = saturate(1.0 + (project_onto_side_normals(point, solid.side_slope) - 1.0 + solid.side_slope) / bevel);
    let caps = saturate(1.0 + (vec2f(point.y, -point.y) - 1.0) / bevel);
    let upward = solid.side_slope * dot(sides, vec4f(1.0)) + caps.x - caps.y;
    let planes = vec3f(sides.x - sides.z, upward + 1e-4, sides.y - sides.w);
    let flatness = saturate(3.0 - 2.0 * (dot(sides, vec4f(1.0)) + caps.x + caps.y));
    let normal = select(vec4f(planes, flatness), vec4f(point, 1.0), solid.shape == SPHERE);
    return vec4f(normalize(normal.xyz / solid.half_extents), normal.w);
}
