//! Assembly of the two WGSL shader cores, and their animation clock.

use thoughts_common::thoughts::{BOUNDARY, Shape};

use super::{
    grid::{GRID_HALF_EXTENT, GRID_TEXTURE_WIDTH, PHASE_BITS},
    solid::SOLID_HALF_EXTENT,
    space::{self, SpaceObjectKind},
};

/// Period of the bounce animation, in seconds.
pub const BOUNCE_PERIOD: f64 = 1.1;

/// One lightning strike occurs per period of this many seconds.
pub const STRIKE_PERIOD: f64 = 55.0;

/// Period of the shader clock, in seconds. A multiple of [`BOUNCE_PERIOD`] and [`STRIKE_PERIOD`].
pub const CLOCK_PERIOD: f64 = 60.0 * STRIKE_PERIOD;

const SHARED_SOURCES: [&str; 4] = [
    include_str!("../../../../assets/shaders/camera.wgsl"),
    include_str!("../../../../assets/shaders/noise.wgsl"),
    include_str!("../../../../assets/shaders/grid.wgsl"),
    include_str!("../../../../assets/shaders/intersection.wgsl"),
];

const THOUGHTS_SOURCES: [&str; 5] = [
    include_str!("../../../../assets/shaders/solids.wgsl"),
    include_str!("../../../../assets/shaders/ray_queries.wgsl"),
    include_str!("../../../../assets/shaders/sky.wgsl"),
    include_str!("../../../../assets/shaders/shading.wgsl"),
    include_str!("../../../../assets/shaders/render.wgsl"),
];

const SPACE_SOURCES: [&str; 4] = [
    include_str!("../../../../assets/shaders/space/background.wgsl"),
    include_str!("../../../../assets/shaders/space/objects.wgsl"),
    include_str!("../../../../assets/shaders/space/black_holes.wgsl"),
    include_str!("../../../../assets/shaders/space/render.wgsl"),
];

/// Wraps `seconds` to [`CLOCK_PERIOD`], so that an `f32` keeps sub-millisecond precision.
///
/// Every animation repeats with that period, so the wrap is not visible.
pub fn wrap_shader_time(seconds: f64) -> f32 {
    seconds.rem_euclid(CLOCK_PERIOD) as f32
}

/// Returns the WGSL core that renders Thoughts, preceded by the constants that it shares with Rust.
///
/// The host must append the bindings `view` and `grid_texels`, and an entry point that calls
/// `render_pixel`.
pub fn assemble_thoughts_shader() -> String {
    let floats = [
        ("BOUNDARY", f64::from(BOUNDARY)),
        ("SOLID_HALF_EXTENT", f64::from(SOLID_HALF_EXTENT)),
        ("BOUNCE_PERIOD", BOUNCE_PERIOD),
        ("STRIKE_PERIOD", STRIKE_PERIOD),
        ("CLOCK_PERIOD", CLOCK_PERIOD),
    ];
    let integers = [
        ("SPHERE", Shape::Sphere as u32),
        ("CUBE", Shape::Cube as u32),
        ("PYRAMID", Shape::Pyramid as u32),
    ];
    assemble_shader(&floats, &integers, &THOUGHTS_SOURCES)
}

/// Returns the WGSL core that renders a [`SpaceScene`](super::SpaceScene).
///
/// The host must append the same items as for [`assemble_thoughts_shader`], and the binding
/// `space`.
pub fn assemble_space_shader() -> String {
    let floats = [
        ("FLIGHT_PLANE_HEIGHT", f64::from(space::FLIGHT_PLANE_HEIGHT)),
        ("HALO_RADIUS_FACTOR", f64::from(space::HALO_RADIUS_FACTOR)),
        ("HALO_MARGIN", f64::from(space::HALO_MARGIN)),
        ("RADIUS_STEP", f64::from(space::RADIUS_STEP)),
    ];
    let integers = [
        ("MAX_BLACK_HOLES", space::MAX_BLACK_HOLES as u32),
        ("SHIELDED_SHIP", SpaceObjectKind::ShieldedShip as u32),
        ("PELLET", SpaceObjectKind::Pellet as u32),
        ("SHOT", SpaceObjectKind::Shot as u32),
    ];
    assemble_shader(&floats, &integers, &SPACE_SOURCES)
}

fn assemble_shader(floats: &[(&str, f64)], integers: &[(&str, u32)], sources: &[&str]) -> String {
    let grid_floats = [("GRID_HALF_EXTENT", f64::from(GRID_HALF_EXTENT))];
    let grid_integers =
        [("TEXTURE_WIDTH_BITS", GRID_TEXTURE_WIDTH.ilog2()), ("PHASE_BITS", PHASE_BITS)];
    let floats = grid_floats
        .iter()
        .chain(floats)
        .map(|(name, value)| format!("const {name}: f32 = {value:?};\n"));
    let integers = grid_integers
        .iter()
        .chain(integers)
        .map(|(name, value)| format!("const {name}: u32 = {value}u;\n"));
    floats.chain(integers).collect::<String>() + &[&SHARED_SOURCES, sources].concat().join("\n")
}
