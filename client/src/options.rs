//! Command-line flags. The doc comments of [`ClientOptions`] are the `--help` text.

use std::path::PathBuf;

use bevy::math::UVec2;
use clap::Parser;
use thoughts_engine::MAX_BOTS;
use thoughts_protocol::{room::RoomName, server_url::ServerUrl};

use crate::game::GameKind;

/// Maximum width or height, in pixels: the largest texture size that every GPU supports.
const MAX_DIMENSION: u32 = 8192;

/// The desktop client of Thoughts.
#[derive(Parser, Clone, Debug)]
#[command(name = "thoughts-client", version)]
pub struct ClientOptions {
    /// The server: HOST, HOST:PORT or a URL [default: one of your own, with bots]
    pub url: Option<ServerUrl>,

    /// thoughts, ships or arena [default: the URL's game, or thoughts]
    #[arg(long, value_name = "GAME")]
    pub game: Option<GameKind>,

    /// The room to play in [default: the URL's ?room=, or lobby]
    #[arg(long, value_name = "NAME")]
    pub room: Option<RoomName>,

    /// How many bots play with you, when there is no URL
    #[arg(long, value_name = "N", default_value = "24", conflicts_with = "url")]
    #[arg(value_parser = parse_bot_count, allow_negative_numbers = true)]
    pub bots: u32,

    /// The size of the window or picture
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = parse_size)]
    pub size: UVec2,

    /// Join, write a PNG of the world and exit; needs no display
    #[arg(long, value_name = "FILE")]
    pub screenshot: Option<PathBuf>,

    /// Time the drawing of --bots players and print JSON; needs no display
    #[arg(long, conflicts_with_all = ["url", "screenshot"])]
    pub benchmark: bool,

    /// No lightning flashes
    #[arg(long)]
    pub calm: bool,
}

fn parse_bot_count(text: &str) -> Result<u32, String> {
    let bots = text.trim().parse().ok().filter(|&bots| bots <= MAX_BOTS);
    bots.ok_or_else(|| format!("expected a whole number from 0 to {MAX_BOTS}"))
}

fn parse_size(text: &str) -> Result<UVec2, String> {
    let parse_dimension =
        |text: &str| text.trim().parse().ok().filter(|length| (1..=MAX_DIMENSION).contains(length));
    text.split_once(['x', 'X', '×', '*'])
        .and_then(|(width, height)| {
            Some(UVec2::new(parse_dimension(width)?, parse_dimension(height)?))
        })
        .ok_or_else(|| {
            format!("expected WxH, such as 1280x720, with sides from 1 to {MAX_DIMENSION}")
        })
}
