// Per-pixel rendering of the space scene: traces the ray, lensed by the nearest black hole, and shades its hits.

// Maximum number of segments in a path. A ray that still orbits after that many counts as captured.
const MAX_SEGMENTS: u32 = 40u;
// Penumbra width, in world units.
const PENUMBRA: f32 = 0.12;

// A straight segment of a lensed path.
struct PathSegment {
    ray: Ray,
    length: f32,
}

// Integration state of a ray traced from the eye.
struct Photon {
    point: vec3f,
    velocity: vec3f,
    // Distance to travel straight before lensing starts. MAX_DISTANCE once no further lensing is possible.
    straight_distance: f32,
    segment_count: u32,
    has_ended: bool,
    has_escaped: bool,
}

// The first hit and the first plane crossings along a path. A plane that is not crossed has a ray at MAX_DISTANCE.
struct TracedPath {
    hit: Hit,
    hit_direction: vec3f,
    flight_plane_ray: Ray,
    ground_plane_ray: Ray,
    // Emission summed over all crossings of the accretion disk.
    disk_emission: vec3f,
    photon: Photon,
}

// Returns the linear color at `uv`, from 0 to 1. The origin of `uv` is the top left.
fn render_pixel(uv: vec2f) -> vec3f {
    let ray = get_camera_ray(uv);
    let pixel_footprint = view.pixel_size * (ray.origin.y - FLIGHT_PLANE_HEIGHT) / max(-ray.direction.y, 0.05);
    let hole = find_nearest_hole(ray);
    let impact_parameter = get_closest_approach(ray, hole.xyz);
    let path = trace_path(ray, hole, impact_parameter);

    let shadow_hit = find_nearest_object(Ray(path.ground_plane_ray.origin, SUN_DIRECTION), MAX_DISTANCE);
    let sun_visibility = 1.0 - saturate(shadow_hit.silhouette_depth / PENUMBRA);
    let sky_color = select(vec3f(0.0), get_sky_color(normalize(path.photon.velocity)), path.photon.has_escaped);
    let ground_color = sky_color * (0.5 + 0.5 * sun_visibility) + shade_ground_plane(path.ground_plane_ray.origin, pixel_footprint, sun_visibility);
    let shadow_mask = saturate((impact_parameter - hole.w) / pixel_footprint + 0.5);
    let background = (ground_color + path.disk_emission) * shadow_mask + get_photon_ring_emission(hole, impact_parameter, pixel_footprint);

    let coverage = saturate(path.hit.silhouette_depth / pixel_footprint);
    let color = mix(background, shade_object(path.hit, path.hit_direction, pixel_footprint), coverage);
    let emission = accumulate_halos(path.flight_plane_ray, pixel_footprint) + get_wall_emission(path.flight_plane_ray.origin, pixel_footprint);
    return tone_map(color + emission * (1.0 - 0.92 * coverage), uv);
}

// Traces `ray`, which has `impact_parameter` relative to `hole`, until it escapes or is captured.
fn trace_path(ray: Ray, hole: vec4f, impact_parameter: f32) -> TracedPath {
    let lensing_radius = LENSING_RANGE * hole.w;
    let t_lensing = dot(hole.xyz - ray.origin, ray.direction) - sqrt(max(lensing_radius * lensing_radius - impact_parameter * impact_parameter, 0.0));
    var photon = Photon(ray.origin, ray.direction, select(MAX_DISTANCE, max(t_lensing, 0.01), impact_parameter < lensing_radius), 0u, false, false);
    let no_crossing = Ray(vec3f(MAX_DISTANCE, 0.0, MAX_DISTANCE), ray.direction);
    var path = TracedPath(Hit(0.0, vec3f(0.0), 0.0, vec4u(0u)), ray.direction, no_crossing, no_crossing, vec3f(0.0), photon);
    loop {
        let segment = advance_photon(&photon, hole, impact_parameter);
        let has_no_hit = path.hit.texel.z == 0u;
        let hit = find_nearest_object(segment.ray, select(0.0, segment.length, has_no_hit));
        if hit.texel.z != 0u {
            path.hit = hit;
            path.hit_direction = segment.ray.direction;
        }
        let t_planes = (vec2f(FLIGHT_PLANE_HEIGHT, 0.0) - segment.ray.origin.y) / clamp_away_from_zero(segment.ray.direction).y;
        if t_planes.x >= 0.0 && t_planes.x < segment.length {
            let point = get_ray_point(segment.ray, t_planes.x);
            path.disk_emission += get_accretion_disk_emission(hole, point);
            if path.flight_plane_ray.origin.x == MAX_DISTANCE {
                path.flight_plane_ray = Ray(point, segment.ray.direction);
            }
        }
        if t_planes.y >= 0.0 && t_planes.y < segment.length && path.ground_plane_ray.origin.x == MAX_DISTANCE {
            path.ground_plane_ray.origin = get_ray_point(segment.ray, t_planes.y);
        }
        if photon.has_ended {
            break;
        }
    }
    path.photon = photon;
    return path;
}

// Advances `photon` through the next segment that overlaps heights 0 to MAX_HEIGHT, or through its last segment, and
// returns that segment. Other segments are skipped here, without a grid traversal.
fn advance_photon(photon: ptr<function, Photon>, hole: vec4f, impact_parameter: f32) -> PathSegment {
    var segment: PathSegment;
    loop {
        let start = (*photon).point;
        let straight_distance = (*photon).straight_distance;
        let time_step = select(SEGMENT_LENGTH_RATIO * distance(start, hole.xyz) / length((*photon).velocity), 0.0, straight_distance > 0.0);
        // Midpoint method: evaluating the deflection at the middle of the segment keeps long segments accurate.
        let deflection = time_step * get_deflection(hole, start + 0.5 * time_step * (*photon).velocity, impact_parameter);
        let displacement = ((*photon).velocity + 0.5 * deflection) * (time_step + straight_distance);
        segment = PathSegment(Ray(start, normalize(displacement)), length(displacement));

        let end = start + displacement;
        let radial_distance = distance(end, hole.xyz);
        let is_receding = radial_distance > LENSING_RANGE * hole.w && dot(end - hole.xyz, displacement) > 0.0;
        let segment_count = (*photon).segment_count + 1u;
        let has_ended = straight_distance == MAX_DISTANCE || radial_distance < EVENT_HORIZON_RATIO * hole.w || segment_count == MAX_SEGMENTS;
        *photon = Photon(end, (*photon).velocity + deflection, select(0.0, MAX_DISTANCE, is_receding), segment_count, has_ended, straight_distance == MAX_DISTANCE);
        if has_ended || (min(start.y, end.y) <= MAX_HEIGHT && max(start.y, end.y) >= 0.0) {
            break;
        }
    }
    return segment;
}
