//! The command's entry point: parses flags, selects the mode and reports errors.

use std::{process::ExitCode, time::Duration};

use crate::{
    error::{self, ClientError},
    game::GameKind,
    headless::{benchmark, screenshot},
    local_server::LocalServer,
    options::ClientOptions,
    window,
};

/// Timeout for querying a server's main game.
const GAME_PROBE_TIMEOUT: Duration = Duration::from_secs(3);

/// Parses the flags, then plays in a window, takes a screenshot or runs the benchmark.
///
/// On failure it prints one line to standard error, and returns a nonzero exit code.
pub fn run() -> ExitCode {
    let options: ClientOptions = match thoughts_cli::parse_flags() {
        Ok(options) => options,
        Err(exit) => return exit,
    };
    #[cfg(target_os = "linux")]
    crate::mesa::ensure_runtime_directory();
    error::install_panic_hook();
    match run_mode(&options) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run_mode(options: &ClientOptions) -> Result<(), ClientError> {
    if options.benchmark {
        return benchmark::run(options);
    }
    let local_server;
    let (game, url) = match &options.url {
        Some(url) => GameKind::resolve(options.game, url, GAME_PROBE_TIMEOUT),
        None => {
            let game = options.game.unwrap_or_default();
            local_server =
                LocalServer::start(game, options.bots, options.room.clone().unwrap_or_default())?;
            (game, local_server.url())
        }
    };
    let game_plugin = game.create_plugin(url, options.room.clone());
    match &options.screenshot {
        Some(output_path) => screenshot::take_screenshot(options, game_plugin, output_path),
        None => window::run(options, game_plugin),
    }
}
