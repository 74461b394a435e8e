// Bindings and entry point of the Bevy host, appended to the shader core. Only host files may use Bevy's
// preprocessor.

#import bevy_sprite::mesh2d_vertex_output::VertexOutput

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> view: ViewUniforms;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var grid_texels: texture_2d<u32>;

@fragment
fn fragment(quad: VertexOutput) -> @location(0) vec4f {
    return vec4f(render_pixel(quad.uv), 1.0);
}
