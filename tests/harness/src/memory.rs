//! The whole server App, with in-memory clients and a simulated clock.

use std::{
    any::type_name,
    cell::{Ref, RefCell},
    io::Cursor,
    mem,
    rc::Rc,
    time::Duration,
};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_time::TimeUpdateStrategy;
use serde_json::Value;
use thoughts_common::player::PlayerId;
use thoughts_engine::{
    BridgeChannel, ControlChannel, ControlRequest, WebSocketClient, use_single_thread,
};
use thoughts_protocol::{room::RoomKey, tick::TICK_DURATION};
use thoughts_server::{config::Config, connection::Disconnect};
use thoughts_transport::{
    admission::JoinRequest,
    channel::{BridgeEndpoint, SocketEvent, SocketId, create_endpoints},
};
use tungstenite::protocol::frame::FrameSocket;

use crate::{messages, page_model::PageModel};

/// The events of all clients since the last update, in order.
type PendingEvents = Rc<RefCell<Vec<(SocketId, SocketEvent)>>>;

/// A server App whose WebSocket bridge is replaced by the test. Nothing happens between updates.
pub struct TestServer {
    /// The server's App, for adding systems or inspecting the world.
    pub app: App,
    channels: BridgeEndpoint,
    pending_events: PendingEvents,
    /// Indexed by [`SocketId`].
    client_states: Vec<Rc<RefCell<ReceivedState>>>,
}

/// An in-memory WebSocket client of a [`TestServer`].
pub struct Client {
    socket: SocketId,
    pending_events: PendingEvents,
    state: Rc<RefCell<ReceivedState>>,
}

/// What one client has received.
#[derive(Default)]
struct ReceivedState {
    unread_messages: Vec<Value>,
    page: PageModel,
    close_reason: Option<Disconnect>,
}

impl Default for TestServer {
    fn default() -> Self {
        Self::new()
    }
}

impl TestServer {
    /// Creates the built-in server with the default config, and so with a random seed.
    pub fn new() -> Self {
        Self::with_app(thoughts_server::new_app(Config::default()))
    }

    /// Creates the built-in server with seed 0 and the default config, as modified by `configure`.
    pub fn with_config(configure: impl FnOnce(&mut Config)) -> Self {
        let mut config = Config { seed: Some(0), ..Config::default() };
        configure(&mut config);
        Self::with_app(thoughts_server::new_app(config))
    }

    /// Wraps a custom server App.
    pub fn with_app(mut app: App) -> Self {
        let (app_endpoint, channels) = create_endpoints(|| ());
        use_single_thread(app.insert_resource(BridgeChannel(app_endpoint)));
        Self { app, channels, pending_events: Rc::default(), client_states: Vec::new() }
    }

    /// Opens a connection to `room` of `game`. The server accepts it in the next update.
    pub fn connect(&mut self, game: &'static str, room: &str) -> Client {
        self.connect_with(parse_room_key(game, room).into())
    }

    /// Like [`Self::connect`], with every option of a join request.
    pub fn connect_with(&mut self, join_request: JoinRequest) -> Client {
        let client = Client {
            socket: SocketId(self.client_states.len()),
            pending_events: self.pending_events.clone(),
            state: Rc::default(),
        };
        self.client_states.push(client.state.clone());
        client.push_event(SocketEvent::Opened(join_request));
        client
    }

    /// Like [`Self::connect`], with the resume secret that `previous` received.
    pub fn resume(&mut self, game: &'static str, room: &str, previous: &Client) -> Client {
        let secret = previous.page().secret.clone();
        let resume = secret.map(|text| text.parse().expect("the server's secret should parse"));
        self.connect_with(JoinRequest { resume, ..parse_room_key(game, room).into() })
    }

    /// Connects a spectator to the Thoughts lobby, as [`Self::enter`] does.
    pub fn watch(&mut self) -> Client {
        self.enter("thoughts")
    }

    /// Connects to the lobby of `game`, runs one update, and marks the initial messages as read.
    pub fn enter(&mut self, game: &'static str) -> Client {
        let client = self.connect(game, "lobby");
        self.update();
        client.received();
        client
    }

    /// Adds a player to the Thoughts lobby at `position` (`[x, z]`). It runs two updates.
    pub fn join(&mut self, position: [f64; 2]) -> Client {
        let client = self.watch();
        client.send(messages::join(position));
        self.update();
        client
    }

    /// Runs one `App::update` in which no time passes.
    pub fn update(&mut self) {
        self.update_after(Duration::ZERO);
    }

    /// Runs `count` simulation ticks, one update each.
    #[doc(alias = "ticks")]
    pub fn steps(&mut self, count: u32) {
        for _ in 0..count {
            self.update_after(TICK_DURATION);
        }
    }

    /// Advances the clock by `delay`, runs one `App::update`, and delivers its output.
    pub fn update_after(&mut self, delay: Duration) {
        self.update_without_delivering(delay);
        self.deliver_output();
    }

    /// Like [`Self::update_after`], but leaves the output in the channel, as a busy bridge would.
    pub fn update_without_delivering(&mut self, delay: Duration) {
        self.channels.inbound.send(self.pending_events.take()).expect("the App holds the receiver");
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(delay));
        self.app.update();
    }

    /// Delivers every outbound batch in the channel to the clients.
    pub fn deliver_output(&mut self) {
        for batch in self.channels.outbound.try_iter() {
            for (socket, slices) in batch.deliveries() {
                let bytes = slices.flatten().copied().collect();
                self.client_states[socket.0].borrow_mut().receive_frames(bytes);
            }
            for &(socket, reason) in &batch.closes {
                self.client_states[socket.0].borrow_mut().close_reason = Some(reason);
            }
        }
    }

    /// Queues `request` for the next update, as the HTTP thread would.
    pub fn send_control(&self, request: ControlRequest) {
        let channel = self.app.world().resource::<ControlChannel>();
        channel.sender.send(request).expect("the App holds the receiver");
    }

    /// The entity of `client`'s connection. Panics if it has none.
    #[track_caller]
    pub fn entity_of(&mut self, client: &Client) -> EntityWorldMut<'_> {
        let world = self.app.world_mut();
        let mut sockets = world.query_filtered::<(Entity, &WebSocketClient), With<PlayerId>>();
        let Some((entity, _)) = sockets.iter(world).find(|&(_, id)| id.0 == client.socket) else {
            panic!("{:?} has no entity; close reason: {:?}", client.socket, client.close_reason());
        };
        world.entity_mut(entity)
    }

    /// The `C` of `client`'s entity. Panics if it has none.
    #[track_caller]
    pub fn get<C: Component + Copy>(&mut self, client: &Client) -> C {
        let Some(&component) = self.entity_of(client).get::<C>() else {
            panic!("the entity of {:?} has no {}", client.socket, type_name::<C>());
        };
        component
    }

    /// Every `C` in the world.
    pub fn get_all<C: Component + Clone>(&mut self) -> Vec<C> {
        let world = self.app.world_mut();
        world.query::<&C>().iter(world).cloned().collect()
    }

    /// The number of entities that have a `C`.
    pub fn count<C: Component>(&mut self) -> usize {
        let world = self.app.world_mut();
        world.query::<&C>().iter(world).len()
    }
}

impl Client {
    /// Sends a text message: a JSON value, or any text.
    pub fn send(&self, message: impl ToString) {
        self.push_event(SocketEvent::Text(message.to_string()));
    }

    /// Drops the connection, with no leave message or close frame.
    pub fn disconnect(&self) {
        self.push_event(SocketEvent::Closed(Disconnect::Lost));
    }

    /// Queues any event that the bridge could report for this socket, such as backpressure.
    pub fn push_event(&self, event: SocketEvent) {
        self.pending_events.borrow_mut().push((self.socket, event));
    }

    /// Takes the messages received since the last call, without their `timestamp` fields.
    pub fn received(&self) -> Vec<Value> {
        mem::take(&mut self.state.borrow_mut().unread_messages)
    }

    /// The state that a page on this connection would have.
    pub fn page(&self) -> Ref<'_, PageModel> {
        Ref::map(self.state.borrow(), |state| &state.page)
    }

    /// The player id that the server assigned. Panics if the client has not received it.
    #[track_caller]
    pub fn id(&self) -> String {
        self.page().id.clone().expect("the client should have received its id; run an update first")
    }

    /// Why the server closed the connection, or `None` if it has not.
    pub fn close_reason(&self) -> Option<Disconnect> {
        self.state.borrow().close_reason
    }
}

impl ReceivedState {
    fn receive_frames(&mut self, bytes: Vec<u8>) {
        let mut frames = FrameSocket::new(Cursor::new(bytes));
        while let Some(frame) = frames.read(None).expect("the server should send valid frames") {
            let Ok(Value::Object(mut fields)) = serde_json::from_slice(frame.payload()) else {
                let payload = String::from_utf8_lossy(frame.payload());
                panic!("expected one JSON object in each frame, observed {payload:?}");
            };
            fields.remove("timestamp");
            let message = Value::Object(fields);
            self.page.apply_message(&message);
            self.unread_messages.push(message);
        }
    }
}

fn parse_room_key(game: &'static str, room: &str) -> RoomKey {
    let name = room.parse().unwrap_or_else(|error| panic!("invalid room name {room:?}: {error}"));
    RoomKey { game, name }
}
