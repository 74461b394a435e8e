//! The Bevy material that runs the ray tracing shaders.

use bevy::{
    asset::uuid_handle,
    mesh::MeshVertexBufferLayoutRef,
    prelude::*,
    render::render_resource::{
        AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError,
    },
    shader::{ShaderRef, ValidateShader},
    sprite_render::{Material2d, Material2dKey, Material2dPlugin},
};

use super::uniforms::{SpaceUniforms, ViewUniforms};
use crate::host::{assemble_space_shader, assemble_thoughts_shader};

const THOUGHTS_SHADER: Handle<Shader> = uuid_handle!("6f0c1d52-8a47-4be3-9d15-37c2e9a4b810");
const SPACE_SHADER: Handle<Shader> = uuid_handle!("2c81f6ad-47b0-4e59-b3d2-905a6e1c7f48");

/// Handle of the single material instance, which is replaced every frame.
pub(super) const MATERIAL: Handle<TracerMaterial> =
    uuid_handle!("d95b2c70-1f3e-47a6-8c44-a7f05e3b9d62");

pub(super) fn plugin(app: &mut App) {
    app.add_plugins(Material2dPlugin::<TracerMaterial>::default())
        .add_systems(Startup, add_shaders);
}

#[derive(Asset, AsBindGroup, TypePath, Clone)]
#[bind_group_data(ShaderVariant)]
pub(super) struct TracerMaterial {
    #[uniform(0)]
    pub(super) view: ViewUniforms,
    #[texture(1, sample_type = "u_int")]
    pub(super) grid: Handle<Image>,
    #[uniform(2)]
    pub(super) space: SpaceUniforms,
    pub(super) variant: ShaderVariant,
}

/// Selects the fragment shader. Each variant is compiled on first use.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ShaderVariant {
    Thoughts,
    Space,
}

impl From<&TracerMaterial> for ShaderVariant {
    fn from(material: &TracerMaterial) -> Self {
        material.variant
    }
}

impl Material2d for TracerMaterial {
    fn fragment_shader() -> ShaderRef {
        THOUGHTS_SHADER.into()
    }

    fn specialize(
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: Material2dKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        if let (ShaderVariant::Space, Some(fragment)) =
            (key.bind_group_data, &mut descriptor.fragment)
        {
            fragment.shader = SPACE_SHADER;
        }
        Ok(())
    }
}

fn add_shaders(mut shaders: ResMut<Assets<Shader>>) -> Result {
    let host = include_str!("../../../../assets/shaders/bevy.wgsl");
    let space_host = include_str!("../../../../assets/shaders/space/bevy.wgsl");
    for (handle, source, name) in [
        (THOUGHTS_SHADER, assemble_thoughts_shader() + host, "tracer.wgsl"),
        (SPACE_SHADER, assemble_space_shader() + host + space_host, "space.wgsl"),
    ] {
        // Validation bounds each loop, which adds a second exit. Without it, Mesa 22's software
        // renderer loses the results of pixels that exit a loop before their neighbors.
        let validate_shader = ValidateShader::Enabled;
        shaders.insert(&handle, Shader { validate_shader, ..Shader::from_wgsl(source, name) })?;
    }
    Ok(())
}
