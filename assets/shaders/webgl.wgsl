// Bindings and entry point of the WebGL host, appended to the shader core.

@group(0) @binding(0) var<uniform> view: ViewUniforms;
@group(0) @binding(1) var grid_texels: texture_2d<u32>;

@fragment
fn fragment(@location(0) uv: vec2f) -> @location(0) vec4f {
    // A WebGL canvas applies no transfer function, so the shader encodes the color as sRGB.
    let color = render_pixel(uv);
    let encoded = select(1.055 * pow(color, vec3f(1.0 / 2.4)) - 0.055, 12.92 * color, color < vec3f(0.0031308));
    return vec4f(encoded, 1.0);
}
