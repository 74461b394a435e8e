//! The ray tracer of Thoughts, ships and the arena.
//!
//! [`host`] has what every host needs: the shader source, the camera, the scene encoding and the
//! render scale controller. The `bevy` feature adds the desktop host: add `TracerPlugin`, mark a
//! `Camera2d` with `TracerView`, and write the `Scene` resource in `Update`.
//!
//! `docs/rendering.md` describes the renderer and its data layout.

pub mod host;

#[cfg(feature = "bevy")]
mod renderer;

#[cfg(feature = "bevy")]
pub use self::renderer::{
    GridResolution, RenderScale, Scene, TracedObjectCount, TracerPlugin, TracerView, offscreen,
};
