//! Test harness for the server: in memory through `App::update`, or over loopback sockets.
//!
//! | Type | Server | Clients | Clock |
//! |---|---|---|---|
//! | [`TestServer`] | The App, in memory | JSON [`Client`]s | Simulated |
//! | [`Lan`] | The App, on a [`MemoryNetwork`] | [`Desktop`]s, [`RawClient`]s and JSON [`Client`]s | Simulated |
//! | [`LiveServer`] | A thread of this process | [`LiveClient`]s and [`Desktop`]s | Real |
//! | [`ServerProcess`] | A child process | [`LiveClient`]s and [`Desktop`]s | Real |
//!
//! ```
//! use thoughts_harness::{TestServer, messages};
//!
//! let mut server = TestServer::new();
//! let (player, spectator) = (server.join([0.0, 0.0]), server.watch());
//!
//! player.send(messages::position([3.0, 4.0]));
//! server.update();
//!
//! assert_eq!(spectator.page().position_of(&player.id()), [3.0, 4.0]);
//! ```

pub mod messages;

mod desktop;
mod lan;
mod live;
mod memory;
mod network;
mod page_model;
mod random;
mod raw_client;
mod wait;

pub use serde_json::{Value, json};

pub use self::{
    desktop::Desktop,
    lan::{FRAME_DURATION, Lan},
    live::{
        HttpResponse, LiveClient, LiveServer, RedisProcess, ServerProcess, connect_tcp,
        find_free_address, send_request,
    },
    memory::{Client, TestServer},
    network::{Conditions, MemoryNetwork, MemorySocket},
    page_model::PageModel,
    random::{TestRng, for_each_seed, mutate_bytes},
    raw_client::RawClient,
    wait::{WAIT_TIMEOUT, wait_until, wait_until_ok},
};
