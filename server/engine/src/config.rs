//! The server's settings: its flags and environment variables.

mod address;
#[cfg(feature = "cluster")]
mod redis_url;

use std::{
    net::{Ipv4Addr, SocketAddr},
    num::NonZeroUsize,
};

use bevy_ecs::resource::Resource;
use clap::Parser;
use ipnet::IpNet;
use thoughts_protocol::{address::DEFAULT_PORT, room::RoomName};
use thoughts_transport::{
    Limits,
    admission::{AdmissionPolicy, Origin},
};
use tracing::level_filters::LevelFilter;

use self::address::parse_address;
pub use self::address::parse_network;
#[cfg(feature = "cluster")]
pub use self::redis_url::RedisUrl;

/// The maximum value of `--bots`.
pub const MAX_BOTS: u32 = 100_000;

/// An authoritative multiplayer game server.
#[derive(Resource, Parser, Clone, Debug)]
#[command(name = "thoughts-server", version)]
pub struct Config {
    /// Where to serve HTTP and WebSockets: HOST:PORT, HOST or PORT
    #[arg(long, env = "THOUGHTS_LISTEN", value_name = "ADDR", value_parser = parse_address)]
    #[arg(default_value_t = Self::default().listen)]
    pub listen: SocketAddr,

    /// Where desktop clients send UDP [default: the same as --listen]
    #[arg(long, env = "THOUGHTS_UDP_LISTEN", value_name = "ADDR", value_parser = parse_address)]
    pub udp_listen: Option<SocketAddr>,

    /// The game at / and /ws
    #[arg(long, env = "THOUGHTS_GAME", value_name = "GAME")]
    pub game: Option<String>,

    /// How many bots play in the lobby of --game, up to 100000; other games get up to 100
    #[arg(long, env = "THOUGHTS_BOTS", value_name = "N", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=i64::from(MAX_BOTS)))]
    pub bots: u32,

    /// The maximum number of entities in a client's view, nearest first; 0 turns interest management off
    #[arg(long, env = "THOUGHTS_VIEW_SIZE", value_name = "N")]
    #[arg(default_value_t = Self::default().view_size)]
    pub view_size: usize,

    /// The number of threads for WebSocket reads and writes. Default: one per core, up to 8.
    #[arg(skip)]
    pub bridge_threads: Option<NonZeroUsize>,

    /// The room that the bots play in. Default: `lobby`.
    #[arg(skip)]
    pub bot_room: RoomName,

    /// The seed of the simulation's RNG, for tests and benchmarks. Default: random.
    #[arg(skip)]
    pub seed: Option<u64>,

    /// Let only pages from this origin, or from the server itself, connect; repeatable
    #[arg(long, env = "THOUGHTS_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',')]
    pub allow_origin: Vec<Origin>,

    /// Trust X-Forwarded-For from this address or network, as from loopback; repeatable
    #[arg(long, env = "THOUGHTS_TRUSTED_PROXY", value_name = "CIDR", value_delimiter = ',')]
    #[arg(value_parser = parse_network)]
    pub trusted_proxy: Vec<IpNet>,

    /// The maximum number of connections from one address (for IPv6, one /64)
    #[arg(long, env = "THOUGHTS_MAX_PER_ADDRESS", value_name = "N")]
    #[arg(value_parser = |text: &str| text.trim().parse::<NonZeroUsize>().or(Err("expected a whole number from 1 up")))]
    #[arg(default_value_t = Self::default().max_per_address)]
    pub max_per_address: NonZeroUsize,

    /// Serve the status page and /metrics here. They ask for no password, so keep this private
    #[arg(long, env = "THOUGHTS_ADMIN_LISTEN", value_name = "ADDR", value_parser = parse_address)]
    pub admin_listen: Option<SocketAddr>,

    /// Share rooms with the other servers that use this Redis; needs --advertise
    #[cfg(feature = "cluster")]
    #[arg(long, env = "THOUGHTS_REDIS", value_name = "URL", hide_env_values = true)]
    pub redis: Option<RedisUrl>,

    /// Where the other servers and desktop clients reach this one; needs --redis
    #[cfg(feature = "cluster")]
    #[arg(long, env = "THOUGHTS_ADVERTISE", value_name = "URL")]
    pub advertise: Option<thoughts_protocol::server_url::ServerUrl>,

    /// How much to log: off, error, warn, info or debug
    #[arg(long, env = "THOUGHTS_LOG", value_name = "LEVEL")]
    #[arg(default_value_t = Self::default().log)]
    pub log: LevelFilter,

    /// The limits that have no flag.
    #[arg(skip)]
    pub limits: Limits,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, DEFAULT_PORT).into(),
            udp_listen: None,
            game: None,
            bots: 0,
            view_size: 256,
            bridge_threads: None,
            bot_room: RoomName::default(),
            seed: None,
            allow_origin: Vec::new(),
            trusted_proxy: Vec::new(),
            max_per_address: const { NonZeroUsize::new(256).unwrap() },
            admin_listen: None,
            #[cfg(feature = "cluster")]
            redis: None,
            #[cfg(feature = "cluster")]
            advertise: None,
            log: LevelFilter::INFO,
            limits: Limits::default(),
        }
    }
}

impl Config {
    /// The settings that admission control enforces.
    pub fn to_admission_policy(&self) -> AdmissionPolicy {
        AdmissionPolicy {
            limits: self.limits,
            max_per_address: self.max_per_address,
            trusted_proxies: self.trusted_proxy.clone(),
            allowed_origins: self.allow_origin.clone(),
        }
    }
}
