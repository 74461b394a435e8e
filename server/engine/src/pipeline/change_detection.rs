//! The Change Detection stage: reports what the rules did as messages, so that a rule only has to
//! change a component.
//!
//! In these messages, `player` is any entity that is [`Visible`].

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use thoughts_protocol::{
    disconnect::Disconnect,
    player::{Player, PlayerId, Position, Visible},
};

use crate::world::{Disconnected, Game, InRoom, Leaving, Room, ServerSystems, end_connection};

pub(super) fn plugin(app: &mut App) {
    let detect = (remove_leaving, detect_joins, detect_moves).chain();
    let stage = ServerSystems::ChangeDetection;
    app.add_message::<Joined>()
        .add_message::<Moved>()
        .add_message::<Reshaped>()
        .add_message::<Left>()
        .add_message::<Posted>()
        .add_systems(PostUpdate, detect.in_set(stage))
        .configure_sets(PostUpdate, DetectGameChanges.after(detect_moves).in_set(stage))
        .add_observer(detect_leave);
}

pub(super) fn game_plugin<G: Game>(app: &mut App) {
    let detect = (detect_reshapes::<G>, detect_room_state_changes::<G>);
    app.add_systems(PostUpdate, detect.in_set(DetectGameChanges).ambiguous_with(DetectGameChanges));
}

/// Each game reports only its own entities, so their order does not matter.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct DetectGameChanges;

/// An entity became [`Visible`]: it is new, or its suspended session has been resumed.
#[derive(Message, Clone, Copy, Debug)]
pub struct Joined {
    /// The entity.
    pub player: Entity,
    /// Its id.
    pub id: PlayerId,
    /// Whether it is a [`Player`], rather than a non-player entity.
    pub is_player: bool,
    /// Its position, in world units.
    pub position: Position,
    /// Its room.
    pub room: Entity,
}

/// An entity's [`Position`] was written.
#[derive(Message, Clone, Copy, Debug)]
pub struct Moved {
    /// The entity.
    pub player: Entity,
    /// Its new position, in world units.
    pub position: Position,
    /// Its room.
    pub room: Entity,
}

/// An entity's [`Game::Looks`] were written.
#[derive(Message, Clone, Copy, Debug)]
#[doc(alias = "ComponentChanged")]
pub struct Reshaped {
    /// The entity.
    pub player: Entity,
    /// Its room.
    pub room: Entity,
}

/// An entity is no longer [`Visible`]. It has been despawned, or its session is suspended.
#[derive(Message, Clone, Copy, Debug)]
pub struct Left {
    /// The entity.
    pub player: Entity,
    /// The room that it was in.
    pub room: Entity,
    /// Why it left.
    pub reason: Disconnect,
}

/// A room's [`Game::Bulletin`] was written.
#[derive(Message, Clone, Copy, Debug)]
#[doc(alias = "RoomStateChanged")]
pub struct Posted {
    /// The room.
    pub room: Entity,
}

fn remove_leaving(
    mut commands: Commands,
    leaving: Query<(Entity, Option<Ref<Visible>>), With<Leaving>>,
) {
    for (entity, player) in &leaving {
        // An entity that joined in this update stays until the next, so that its join is reported.
        if !player.is_some_and(|player| player.is_added()) {
            commands.entity(entity).queue_silenced(end_connection);
        }
    }
}

fn detect_joins(
    added: Query<(Entity, &PlayerId, Has<Player>, &Position, &InRoom), Added<Visible>>,
    mut joined: MessageWriter<Joined>,
) {
    joined.write_batch(added.iter().map(|(player, &id, is_player, &position, room)| Joined {
        player,
        id,
        is_player,
        position,
        room: room.0,
    }));
}

fn detect_moves(
    players: Query<(Entity, Ref<Visible>, &Position, &InRoom), Changed<Position>>,
    mut moved: MessageWriter<Moved>,
) {
    let existing = players.iter().filter(|(_, marker, ..)| !marker.is_added());
    moved.write_batch(existing.map(|(player, _, &position, room)| Moved {
        player,
        position,
        room: room.0,
    }));
}

fn detect_reshapes<G: Game>(
    players: Query<(Entity, Ref<Visible>, &InRoom), (With<G>, Changed<G::Looks>)>,
    mut reshaped: MessageWriter<Reshaped>,
) {
    let existing = players.iter().filter(|(_, marker, _)| !marker.is_added());
    reshaped.write_batch(existing.map(|(player, _, room)| Reshaped { player, room: room.0 }));
}

fn detect_room_state_changes<G: Game>(
    rooms: Query<(Entity, &Room), Changed<G::Bulletin>>,
    mut posted: MessageWriter<Posted>,
) {
    let game_rooms = rooms.iter().filter(|(_, Room(key))| key.game == G::NAME);
    posted.write_batch(game_rooms.map(|(room, _)| Posted { room }));
}

fn detect_leave(
    removed: On<Remove, Visible>,
    players: Query<(&InRoom, Option<&Leaving>, Option<&Disconnected>)>,
    mut left: MessageWriter<Left>,
) {
    if let Ok((room, leaving, disconnected)) = players.get(removed.entity) {
        let reason = match disconnected {
            Some(disconnected) if leaving.is_none() => disconnected.reason,
            _ => Leaving::get_reason(leaving),
        };
        left.write(Left { player: removed.entity, room: room.0, reason });
    }
}
