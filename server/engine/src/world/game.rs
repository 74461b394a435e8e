//! The traits that a game implements: its client messages, its replicated state and their encoding.

use std::time::Duration;

use bevy_ecs::{
    prelude::*,
    query::{ROQueryItem, ReadOnlyQueryData},
};
use thoughts_protocol::{json::BadInput, player::PlayerId, replica::Replica, resume::Secret};
use thoughts_transport::channel::Frames;

/// A game. The type is also the marker component of its connections and players.
///
/// Its rules are ordinary systems in [`Simulate`](crate::ServerSystems::Simulate). They read
/// [`Asked`] messages, insert `Player` to let a connection join, and change its components.
pub trait Game: Component + Default {
    /// The name that flags and logs use.
    const NAME: &str;
    /// The URL paths at which its WebSockets connect.
    const SOCKET_PATHS: &[&str];
    /// The page that plays it, if any.
    const PAGE: Option<Page> = None;
    /// Whether a WebSocket client is sent changes to its own player. Default: `false`.
    const ECHOES: bool = false;
    /// Whether a busy bridge reads just before each tick and writes just after it. That minimizes
    /// latency for clients that send inputs, rather than positions. Default: [`Self::ECHOES`].
    const ALIGNS_IO_WITH_TICKS: bool = Self::ECHOES;
    /// Whether a non-player entity that spawns near a client enters its view at once, rather than at
    /// the view's next periodic rebuild. A projectile needs this. Default: `true`.
    const REVEALS_NEARBY_SPAWNS: bool = true;
    /// How long a player stays in play after its connection ends, marked as
    /// [`Disconnected`](crate::Disconnected). It is then hidden until it resumes. Set this if leaving
    /// would let a player escape harm. Default: zero. The maximum is the 30 s resume timeout.
    const DISCONNECT_LINGER: Duration = Duration::ZERO;
    /// The hysteresis of interest management, in world units: an entity replaces another in a full
    /// view only if it is this much nearer. Default: 2.
    const VIEW_CELL: f32 = 2.0;

    /// What a client may ask for, already validated.
    type Intent: Send + Sync;
    /// The replicated components of an entity.
    type Body: ReadOnlyQueryData;
    /// The component whose change counts as [`Reshaped`](crate::Reshaped).
    type Looks: Component;
    /// A component of each room, which is sent to all its clients when it changes. It may be
    /// [`NoBulletin`](thoughts_protocol::replica::NoBulletin).
    type Bulletin: Component + Default;

    /// Parses and validates one text message from a client.
    fn read_text(text: &str) -> Result<Self::Intent, BadInput>;

    /// Writes the frames, if any, that tell a WebSocket client about `fact`.
    fn write_text(fact: Fact<Self>, frames: &mut Frames);
}

/// A page that is embedded in the server.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    /// Its name among the [served assets](crate::ServeAssets). It is also served under that name.
    pub file: &'static str,
    /// The other URL paths at which it is served.
    pub paths: &'static [&'static str],
}

/// What a game's [`Body`](Game::Body) query yields.
pub type Body<'a, G> = ROQueryItem<'a, 'a, <G as Game>::Body>;

/// An event to encode for a client of game `G`.
pub enum Fact<'a, G: Game> {
    /// A connection's first event.
    Welcome {
        /// The connection's own id.
        id: PlayerId,
        /// The client's resume secret. Do not send it to any other client.
        secret: Secret,
        /// Its own player, if it has one already.
        body: Option<Body<'a, G>>,
    },
    /// A connection's second event: the entities in its initial view.
    Crowd(Vec<Body<'a, G>>),
    /// An entity entered the view.
    Shown(Body<'a, G>),
    /// An entity in the view moved.
    Moved(Body<'a, G>),
    /// The [`Looks`](Game::Looks) of an entity in the view changed.
    Reshaped(Body<'a, G>),
    /// An entity left the room or the view.
    Gone(PlayerId),
    /// The number of players in the room while the view does not hold them all, and then `None`.
    Population(Option<usize>),
    /// The room's state, after connecting and whenever it changes.
    Bulletin(&'a G::Bulletin),
    /// The client's own message was rejected.
    Refused(&'a BadInput),
}

/// A validated message from a client of game `G`.
#[derive(Message)]
pub struct Asked<G: Game> {
    /// The client's entity.
    pub connection: Entity,
    /// The client's request.
    pub intent: G::Intent,
}

/// Write this to tell a client why its message was rejected. Replies are rate-limited.
#[derive(Message, Debug)]
pub struct Refused {
    /// The client's entity.
    pub connection: Entity,
    /// The error to send.
    pub fault: BadInput,
}

/// A game that UDP clients can play. Their connections have an
/// [`Input`](thoughts_protocol::input::Input), which holds their input for the current tick.
pub trait UdpGame: Game {
    /// An entity's state in snapshots.
    type Replica: Replica<Bulletin = Self::Bulletin>;

    /// Builds the replica from an entity's components.
    fn replica(body: Body<Self>) -> Self::Replica;
}
