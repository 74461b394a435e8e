// Black holes: gravitational lensing, the accretion disk and the photon ring.
//
// A hole is a `vec4f`: its center in `xyz`, and the radius of its shadow (the dark core) in `w`.

// Event horizon radius divided by shadow radius. A ray aimed inside the shadow radius spirals into the horizon.
const EVENT_HORIZON_RATIO: f32 = 0.385;
// Range of the lensing, in shadow radii. It is short enough that only one hole deflects a given ray.
const LENSING_RANGE: f32 = 6.4;
// Length of an integration segment, divided by its distance from the hole.
const SEGMENT_LENGTH_RATIO: f32 = 0.3;

// Returns the distance from `center` to the line of `ray`.
fn get_closest_approach(ray: Ray, center: vec3f) -> f32 {
    return length(cross(center - ray.origin, ray.direction));
}

// Returns the hole with the smallest impact parameter for `ray`, relative to its radius.
fn find_nearest_hole(ray: Ray) -> vec4f {
    var nearest = vec4f(0.0, -MAX_DISTANCE, MAX_DISTANCE, 1e-3);
    var min_ratio = LENSING_RANGE;
    var index = 0u;
    loop {
        let hole = space.holes[index];
        let impact_parameter = get_closest_approach(ray, hole.xyz);
        if impact_parameter < min_ratio * hole.w {
            min_ratio = impact_parameter / hole.w;
            nearest = hole;
        }
        index++;
        if index >= space.hole_count {
            break;
        }
    }
    return nearest;
}

// Returns the deflection per unit of path length at `point`, for a ray with `impact_parameter`. It reproduces
// Schwarzschild null geodesics, and tapers to 0 at LENSING_RANGE.
fn get_deflection(hole: vec4f, point: vec3f, impact_parameter: f32) -> vec3f {
    let offset = (point - hole.xyz) / hole.w;
    let distance_squared = max(dot(offset, offset), 0.05);
    let impact_ratio = impact_parameter / hole.w;
    let taper = saturate(1.0 - distance_squared / (LENSING_RANGE * LENSING_RANGE));
    return offset * (-1.5 * EVENT_HORIZON_RATIO * impact_ratio * impact_ratio * taper / (distance_squared * distance_squared * sqrt(distance_squared) * hole.w));
}

// Returns the accretion disk's emission at `point`, which is on the flight plane.
fn get_accretion_disk_emission(hole: vec4f, point: vec3f) -> vec3f {
    let offset = (point - hole.xyz) / hole.w;
    let radial_distance = clamp(length(offset), 0.01, LENSING_RANGE);
    // The rotation angle varies with the radius, which shears the noise into spiral streaks.
    let angle = TAU * fract(0.2 * view.time) + 7.0 * log(radial_distance);
    let streaks = sample_value_noise(2.0 * rotate_y(offset / radial_distance, vec2f(cos(angle), sin(angle))).xz + radial_distance).z;
    let temperature = smoothstep(0.8, 1.15, radial_distance) * exp(1.9 * (1.0 - radial_distance)) * saturate(4.0 - radial_distance);
    // Doppler beaming: the approaching side is brighter.
    let beaming = 1.0 - 0.45 * offset.x / radial_distance;
    return mix(vec3f(1.5, 0.25, 0.05), vec3f(3.4, 1.5, 0.45), saturate(temperature)) * temperature * beaming * (0.25 + 1.3 * streaks);
}

// Returns the emission of the photon ring, at the edge of the hole's shadow.
fn get_photon_ring_emission(hole: vec4f, impact_parameter: f32, pixel_footprint: f32) -> vec3f {
    let edge_distance = impact_parameter - hole.w;
    return vec3f(3.0, 2.2, 1.4) * saturate(edge_distance / pixel_footprint + 0.5) * exp(-max(edge_distance, 0.0) / max(0.05 * hole.w, pixel_footprint));
}
