// The binding that the space shader needs in addition to those of `../bevy.wgsl`.

@group(#{MATERIAL_BIND_GROUP}) @binding(2) var<uniform> space: SpaceUniforms;
