//! The server as a command: parses flags, serves, and returns an exit code.

use std::{
    env,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    process::ExitCode,
    time::Duration,
};

use bevy_app::App;
use clap::{Command, CommandFactory, error::ErrorKind};
use thoughts_cli::{CommandLine, USAGE_EXIT_CODE, print_error_line};
use tracing::{info, warn};

use super::{Server, ServerError, error::exit_with_error};
use crate::{config::Config, monitoring::init_logging, world::GameRegistry};

/// How long the server may be hung before it exits, so that its supervisor restarts it.
const HANG_TIMEOUT: Duration = Duration::from_secs(30);

/// Parses the flags, then serves the App that `new_app` builds until a signal stops it.
pub fn run(new_app: impl FnOnce(Config) -> App) -> ExitCode {
    let command_line = read_command_line(Config::command());
    let config: Config = match command_line.parse() {
        Ok(config) => config,
        Err(error) if error.kind() == ErrorKind::DisplayHelp => {
            let command = list_games_in_help(&new_app(Config::default()));
            let help = read_command_line(command).parse::<Config>().err();
            return command_line.report_error(&help.unwrap_or(error));
        }
        Err(error) => return command_line.report_error(&error),
    };
    let result = init_logging(config.log).map_err(ServerError::from).and_then(|_flush_guard| {
        if !command_line.has_value("--listen") {
            warn_about_port_variable(config.listen);
        }
        serve_app(new_app(config))
    });
    let Err(error) = result else { return ExitCode::SUCCESS };
    print_error_line(command_line.format_message(&format!("error: {error}")));
    if error.is_usage_error() { ExitCode::from(USAGE_EXIT_CODE) } else { ExitCode::FAILURE }
}

fn read_command_line(command: Command) -> CommandLine {
    CommandLine::new(command, env::args_os(), |name| env::var_os(name))
}

/// Hosting platforms set `PORT`. Obeying it would expose a server that defaults to loopback.
fn warn_about_port_variable(listen: SocketAddr) {
    let value = env::var("PORT").unwrap_or_default();
    let port = value.trim().trim_matches(['"', '\'']);
    if !port.is_empty() {
        warn!(
            "PORT is ignored, and the address is {listen}; to serve other machines on that port, \
             set THOUGHTS_LISTEN=0.0.0.0:{port} or pass --listen 0.0.0.0:{port}"
        );
    }
}

/// Only the App knows which games `--game` accepts.
fn list_games_in_help(app: &App) -> Command {
    let names = app.world().resource::<GameRegistry>().names();
    let default = names.first().copied().unwrap_or_default();
    let help = format!("The game at / and /ws: {} [default: {default}]", names.join(", "));
    Config::command().mut_arg("game", |flag| flag.help(help))
}

fn serve_app(app: App) -> Result<(), ServerError> {
    rlimit::increase_nofile_limit(u64::MAX)?;
    let server = Server::bind(app)?;
    #[cfg(unix)]
    super::signals::spawn_signal_handler(server.control_sender())?;
    server.spawn_watchdog(HANG_TIMEOUT, || {
        exit_with_error("the simulation or the bridge has hung")
    })?;
    let addresses = server.addresses();
    info!(tcp = %addresses.public, udp = %addresses.udp, "listening");
    info!("open {} to play", format_local_url(addresses.public));
    if let Some(admin) = addresses.admin {
        info!("status page at {}", format_local_url(admin));
    }
    server.run()
}

/// Replaces an unspecified IP address, which a browser cannot open, with loopback.
fn format_local_url(address: SocketAddr) -> String {
    let ip = match address.ip() {
        IpAddr::V4(ip) if ip.is_unspecified() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(ip) if ip.is_unspecified() => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    };
    format!("http://{}/", SocketAddr::new(ip, address.port()))
}
