//! Converts replicated entities to the tracer's [`SpaceScene`], and marks them for the HUD.

use bevy::prelude::*;
use thoughts_common::{
    arena::{Attributes, INITIAL_MASS, Kind},
    player::PlayerId,
    ships::Velocity,
    thoughts::Tint,
};
use thoughts_net::{LocalPlayer, Pose};
use thoughts_tracer::{
    Scene,
    host::{BlackHoleInstance, SPACE_SCALE, SpaceObject, SpaceObjectKind, SpaceScene},
};

use crate::{
    hud::{MinimapLandmark, NameTagOffset},
    schedule::ClientSystems,
};

/// The attributes of every ship in the ships game, which replicates none.
const DEFAULT_SHIP_ATTRIBUTES: Attributes =
    Attributes { kind: Kind::Ship, mass: INITIAL_MASS, score: 0 };

/// Time constant of heading and radius smoothing, in seconds. It approximates the interpolation
/// delay, so that a remote ship points along its rendered motion.
const SMOOTHING_TIME: f32 = 0.1;

/// Time constant of the local player's heading, in seconds. It only has to hide the tick rate.
const LOCAL_SMOOTHING_TIME: f32 = 0.025;

/// Shots and pellets fade in and out this many times faster than ships.
const FAST_FADE_FACTOR: f32 = 3.0;

const SHOT_COLOR: [f32; 3] = [1.0, 0.55, 0.3];

/// Gap between a ship's radius and its name tag, in world units.
const NAME_TAG_MARGIN: f32 = 0.25;

/// The rectangle enclosed by the walls, in game units.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct WorldBounds(pub(crate) Rect);

/// Rebuilds the [`Scene`] every frame.
pub(super) fn plugin(app: &mut App) {
    app.init_resource::<WorldBounds>();
    let systems = (insert_visual_states, smooth_visual_states, update_hud_markers, update_scene);
    app.add_systems(Update, systems.chain().in_set(ClientSystems::Compose));
}

/// The rendered state of an entity, which is smoothed towards its replicated state.
#[derive(Component)]
struct VisualState {
    heading: Rot2,
    radius: f32,
    presence: f32,
    is_fading_out: bool,
}

fn get_attributes_or_default(attributes: Option<&Attributes>) -> Attributes {
    attributes.copied().unwrap_or(DEFAULT_SHIP_ATTRIBUTES)
}

fn insert_visual_states(
    mut commands: Commands,
    new_entities: Query<(Entity, &Velocity, Option<&Attributes>), Without<VisualState>>,
) {
    for (entity, velocity, attributes) in &new_entities {
        commands.entity(entity).insert(VisualState {
            heading: Rot2::radians(velocity.0.to_angle()),
            radius: get_attributes_or_default(attributes).radius(),
            presence: 0.0,
            is_fading_out: false,
        });
    }
}

fn smooth_visual_states(
    time: Res<Time>,
    mut entities: Query<(
        &mut VisualState,
        &Pose,
        &Velocity,
        Option<&Attributes>,
        Has<LocalPlayer>,
    )>,
) {
    let get_blend = |time_constant: f32| 1.0 - ops::exp(-time.delta_secs() / time_constant);
    let (blend, local_blend) = (get_blend(SMOOTHING_TIME), get_blend(LOCAL_SMOOTHING_TIME));
    for (mut visual, pose, velocity, attributes, is_local_player) in &mut entities {
        let heading_error = visual.heading.angle_to(Rot2::radians(velocity.0.to_angle()));
        let heading_blend = if is_local_player { local_blend } else { blend };
        visual.heading = Rot2::radians(visual.heading.as_radians() + heading_error * heading_blend);
        // A respawned ship grows from radius 0.
        let attributes = get_attributes_or_default(attributes);
        visual.radius = if attributes.kind == Kind::Wreck {
            0.0
        } else {
            visual.radius.lerp(attributes.radius(), blend)
        };
        visual.is_fading_out |= pose.presence < visual.presence;
        visual.presence = pose.presence;
    }
}

fn update_hud_markers(
    mut commands: Commands,
    mut entities: Query<(
        Entity,
        &PlayerId,
        &VisualState,
        Option<&Attributes>,
        Option<&mut NameTagOffset>,
        Has<MinimapLandmark>,
    )>,
) {
    for (entity, id, visual, attributes, offset, is_landmark) in &mut entities {
        let attributes = get_attributes_or_default(attributes);
        let new_offset = NameTagOffset(visual.radius * SPACE_SCALE + NAME_TAG_MARGIN);
        match (attributes.is_flying(), offset) {
            (true, Some(mut offset)) => *offset = new_offset,
            (true, None) => {
                commands.entity(entity).insert((Tint::vivid(id.fraction()), new_offset));
            }
            (false, Some(_)) => {
                commands.entity(entity).remove::<(Tint, NameTagOffset)>();
            }
            (false, None) => {}
        }
        if attributes.kind == Kind::Hole && !is_landmark {
            commands.entity(entity).insert(MinimapLandmark);
        }
    }
}

fn update_scene(
    time: Res<Time>,
    bounds: Res<WorldBounds>,
    entities: Query<(&PlayerId, &Pose, &VisualState, Option<&Attributes>, Has<LocalPlayer>)>,
    mut scene: ResMut<Scene>,
) {
    scene.time = time.elapsed_secs_f64();
    let SpaceScene { bounds: scene_bounds, objects, black_holes } =
        scene.space.get_or_insert_default();
    *scene_bounds = Rect { min: bounds.0.min * SPACE_SCALE, max: bounds.0.max * SPACE_SCALE };
    objects.clear();
    black_holes.clear();
    for (id, pose, visual, attributes, is_local_player) in &entities {
        let (position, radius) = (pose.position * SPACE_SCALE, visual.radius * SPACE_SCALE);
        let tint = Tint::vivid(id.fraction()).rgb();
        let fast_presence = if visual.is_fading_out {
            1.0 - FAST_FADE_FACTOR * (1.0 - pose.presence)
        } else {
            FAST_FADE_FACTOR * pose.presence
        };
        let (kind, color, presence) = match get_attributes_or_default(attributes).kind {
            Kind::Ship => (SpaceObjectKind::Ship, tint, pose.presence),
            Kind::Shielded => (SpaceObjectKind::ShieldedShip, tint, pose.presence),
            Kind::Pellet => (SpaceObjectKind::Pellet, tint, fast_presence),
            Kind::Shot => (SpaceObjectKind::Shot, SHOT_COLOR, fast_presence),
            Kind::Hole => {
                black_holes.push(BlackHoleInstance { position, radius: radius * pose.presence });
                continue;
            }
            Kind::Wreck => continue,
        };
        let (heading, radius) = (visual.heading.as_radians(), radius * presence.clamp(0.0, 1.0));
        objects.push(SpaceObject { position, heading, radius, color, kind, is_local_player });
    }
    // The local player goes first, because the tracer drops the last objects in an overfull cell.
    if let Some(index) = objects.iter().position(|object| object.is_local_player) {
        objects.swap(0, index);
    }
}
