//! Rooms: entities that are spawned on first use and despawned when empty.

use bevy_app::prelude::*;
use bevy_ecs::{entity::EntityHashSet, prelude::*, system::SystemParam};
use bevy_platform::collections::HashMap;
use thoughts_protocol::{player::Visible, room::RoomKey};
use thoughts_transport::admission::RoomLease;

use super::{GameRegistry, IdAllocator};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<RoomIndex>()
        .add_systems(Last, despawn_empty_rooms)
        .add_observer(unindex_room);
}

/// A group of entities that are replicated to the same clients.
#[derive(Component, Debug)]
#[component(immutable)]
pub struct Room(pub RoomKey);

/// The [`Room`] that an entity is in. It never changes.
#[derive(Component, Clone, Copy, Debug)]
#[relationship(relationship_target = Members)]
pub struct InRoom(pub Entity);

/// Every entity in a room. They are despawned with it.
#[derive(Component, Debug)]
#[relationship_target(relationship = InRoom, linked_spawn)]
pub struct Members(EntityHashSet);

/// Prevents a room from being despawned as empty. A disconnected player keeps it until it expires.
#[derive(Component)]
#[relationship(relationship_target = KeptOpenBy)]
pub(crate) struct KeepsRoomOpen(pub(crate) Entity);

#[derive(Component)]
#[relationship_target(relationship = KeepsRoomOpen)]
pub(crate) struct KeptOpenBy(EntityHashSet);

/// Counts a room against the limits for as long as it exists.
#[derive(Component)]
pub(super) struct HeldLease {
    pub(super) _lease: RoomLease,
}

#[derive(Resource, Default)]
struct RoomIndex(HashMap<RoomKey, Entity>);

/// Spawns entities in rooms.
#[derive(SystemParam)]
pub struct Rooms<'w, 's> {
    commands: Commands<'w, 's>,
    index: ResMut<'w, RoomIndex>,
    games: Res<'w, GameRegistry>,
    ids: ResMut<'w, IdAllocator>,
}

impl Rooms<'_, '_> {
    /// Spawns a future player in the room `key`, with a new id and the marker of the room's game.
    /// The room is spawned if it does not exist.
    ///
    /// # Panics
    ///
    /// If `key.game` names no game that was added.
    pub fn spawn_member(&mut self, key: RoomKey) -> EntityCommands<'_> {
        let game = self.games.get(key.game);
        let room = *self.index.0.entry(key).or_insert_with_key(|key| {
            let mut room = self.commands.spawn(Room(key.clone()));
            (game.insert_room_state)(&mut room);
            room.id()
        });
        let id = self.ids.allocate_short();
        let mut member = self.commands.spawn((InRoom(room), KeepsRoomOpen(room), id));
        (game.insert_marker)(&mut member);
        member
    }

    /// Spawns a replicated non-player entity in `room`. It is despawned with the room.
    ///
    /// `body` is the game's marker, and every component of its [`Body`](super::Game::Body) except
    /// the id.
    #[doc(alias = "spawn_entity")]
    pub fn furnish(&mut self, room: Entity, body: impl Bundle) -> EntityCommands<'_> {
        self.commands.spawn((InRoom(room), self.ids.allocate_long(), Visible, body))
    }

    /// Returns the entity of the room `key`, if it exists.
    pub fn find(&self, key: &RoomKey) -> Option<Entity> {
        self.index.0.get(key).copied()
    }

    pub(crate) fn commands(&mut self) -> Commands<'_, '_> {
        self.commands.reborrow()
    }
}

fn despawn_empty_rooms(
    mut commands: Commands,
    empty_rooms: Query<Entity, (With<Room>, Without<KeptOpenBy>)>,
) {
    for room in &empty_rooms {
        commands.entity(room).despawn();
    }
}

fn unindex_room(removed: On<Remove, Room>, rooms: Query<&Room>, mut index: ResMut<RoomIndex>) {
    let Room(key) = rooms.get(removed.entity).expect("observers run before the removal");
    index.0.remove(key);
}
