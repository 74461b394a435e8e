//! Host-side (CPU) code that is independent of Bevy's App and renderer.
//!
//! The desktop client calls it directly. The browser client gets its constants and shader from the
//! server's build script, and has a JavaScript port of the rest.

mod camera;
mod grid;
mod orbit;
mod render_scale;
mod shader;
mod solid;
mod space;

pub use self::{
    camera::{OVERHEAD_TAN_HALF_FOV, PinholeCamera, TAN_HALF_FOV, TAN_PITCH_OFFSET},
    grid::{
        DEFAULT_GRID_RESOLUTION, DENSITY_GRID_RESOLUTION, GRID_HALF_EXTENT, GRID_TEXTURE_WIDTH,
        MAX_CELL_ENTRIES, MAX_DENSITY_CELL_ENTRIES, PHASE_BITS, UniformGrid,
    },
    orbit::{
        NAME_TAG_HEIGHT, ORBIT_BASE_HEIGHT, ORBIT_DISTANCE, ORBIT_FOCUS_HEIGHT, ORBIT_SLOPE,
        OrbitRange,
    },
    render_scale::{RENDER_SCALE, RenderScaleController, RenderScaleSettings},
    shader::{
        BOUNCE_PERIOD, CLOCK_PERIOD, STRIKE_PERIOD, assemble_space_shader,
        assemble_thoughts_shader, wrap_shader_time,
    },
    solid::{SOLID_HALF_EXTENT, Solid},
    space::{
        BlackHoleInstance, FLIGHT_PLANE_HEIGHT, MAX_BLACK_HOLES, SPACE_SCALE, SpaceObject,
        SpaceObjectKind, SpaceScene,
    },
};
