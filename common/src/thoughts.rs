//! Thoughts: shapes that bounce on a square floor.

pub mod follow;
pub mod json;
pub mod replica;
pub mod walk;

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use thoughts_protocol::server_url::GamePaths;

/// The URL paths of the game's socket and page.
pub const PATHS: GamePaths = GamePaths {
    name: "thoughts",
    socket_paths: &[
        "/v1/games/thoughts-ws",
        "/games/v1/thoughts-ws",
        "/thoughts-ws",
        "/thoughts/ws",
    ],
    page_file: "thoughts.html",
    page_paths: &["/thoughts"],
};

/// Half the floor's width, in world units.
pub const BOUNDARY: f32 = 50.0;

/// A validated position, within `±BOUNDARY` on each axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloorPosition(Vec2);

impl FloorPosition {
    /// Returns `None` if `point` is outside the [`BOUNDARY`] or NaN.
    pub fn new(point: Vec2) -> Option<Self> {
        point.abs().cmple(Vec2::splat(BOUNDARY)).all().then_some(Self(point))
    }

    /// Clamps `point` to the [`BOUNDARY`]. Returns `None` if it is NaN.
    pub fn nearest(point: Vec2) -> Option<Self> {
        (!point.is_nan()).then(|| Self(point.clamp(Vec2::splat(-BOUNDARY), Vec2::splat(BOUNDARY))))
    }

    /// Its X and Z coordinates.
    pub fn point(self) -> Vec2 {
        self.0
    }
}

/// The solid that a player is drawn as. The discriminant is its number on the wire.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    /// A ball.
    #[default]
    Sphere,
    /// A box.
    Cube,
    /// A square base under one apex.
    Pyramid,
}

impl Shape {
    /// Every shape, in the order of their numbers.
    pub const ALL: [Self; 3] = [Self::Sphere, Self::Cube, Self::Pyramid];

    /// The next shape in the cycle that the space key selects.
    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }

    /// The shape with this number on the wire.
    pub fn from_number(number: f64) -> Option<Self> {
        Self::ALL.into_iter().find(|&shape| f64::from(shape as u8) == number)
    }
}

/// A player's colour, chosen when it joins.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(immutable)]
pub struct Tint([f32; 3]);

impl Tint {
    /// The tint with these sRGB channels, if each is from 0 to 1.
    pub fn new(rgb: [f32; 3]) -> Option<Self> {
        rgb.iter().all(|channel| (0.0..=1.0).contains(channel)).then_some(Self(rgb))
    }

    /// A bright, saturated tint. `hue` goes once round the colour wheel from 0 to 1.
    pub fn vivid(hue: f32) -> Self {
        Self([0.0, 2.0, 1.0].map(|thirds| {
            let strength = ((hue + thirds / 3.0).rem_euclid(1.0) * 6.0 - 3.0).abs() - 1.0;
            0.2 + 0.75 * strength.clamp(0.0, 1.0)
        }))
    }

    /// Its red, green and blue channels.
    pub fn rgb(self) -> [f32; 3] {
        self.0
    }
}

/// The initial state that a client asks for as it joins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpawnRequest {
    /// The spawn position.
    pub position: FloorPosition,
    /// The colour, which never changes.
    pub tint: Tint,
    /// The initial shape.
    pub shape: Shape,
}

/// A client's validated request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intent {
    /// Start playing.
    Join(SpawnRequest),
    /// Report a position, which the server [follows](follow) at a bounded speed.
    ReportPosition(FloorPosition),
    /// Change shape.
    SetShape(Shape),
    /// Stop playing and disconnect.
    Leave,
}
