// Per-frame uniforms, primary ray generation and tone mapping.

// The WebGL host writes these fields by offset: see docs/rendering.md before reordering them.
struct ViewUniforms {
    eye: vec3f,
    // Seconds, from 0 to CLOCK_PERIOD.
    time: f32,
    forward: vec3f,
    // Pixel width in world units, at distance 1 from the eye.
    pixel_size: f32,
    right: vec3f,
    // 1 enables lightning, and 0 disables it.
    lightning_intensity: f32,
    up: vec3f,
    // Cells along each side of the grid.
    grid_resolution: f32,
    // Size of the render target, in pixels.
    viewport: vec2f,
}

struct Ray {
    origin: vec3f,
    // Unit length in world space. Scaled in an object's local space.
    direction: vec3f,
}

const TAU: f32 = 6.2831853;

// Distance that stands for "no hit", in world units. The fog is opaque well before it.
const MAX_DISTANCE: f32 = 1e4;

// `uv` runs from (0, 0) at the top left to (1, 1).
fn get_camera_ray(uv: vec2f) -> Ray {
    let offset = (uv - 0.5) * view.viewport * view.pixel_size;
    return Ray(view.eye, normalize(view.forward + offset.x * view.right - offset.y * view.up));
}

fn get_ray_point(ray: Ray, t: f32) -> vec3f {
    return ray.origin + t * ray.direction;
}

// Replaces near-zero components with 1e-7, because division by zero differs between GPUs.
fn clamp_away_from_zero(v: vec3f) -> vec3f {
    return select(v, vec3f(1e-7), abs(v) < vec3f(1e-7));
}

// Applies a vignette and the tone curve, then dithers to hide banding in an 8-bit target.
fn tone_map(radiance: vec3f, uv: vec2f) -> vec3f {
    let exposed = radiance * (1.35 - 0.8 * dot(uv - 0.5, uv - 0.5));
    let mapped = 1.0 - exp(-exposed * (exposed + 0.03) / (exposed + 0.07));
    let dither = fract(dot(floor(uv * view.viewport), vec2f(0.7548777, 0.5698403))) - 0.5;
    return saturate(mapped + sqrt(mapped) * dither * (2.0 / 255.0));
}
