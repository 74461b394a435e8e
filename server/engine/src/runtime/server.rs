//! Connects an App to the network: starts the threads around it, and joins them when it stops.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::Arc,
    thread::JoinHandle,
    time::Instant,
};

use bevy_app::App;
use crossbeam_channel::Sender;
use thoughts_transport::{admission::Admission, bridge::Bridge};
use tokio::sync::oneshot;

use super::{
    ServerAddresses, ServerError, listeners::Listeners, runner::run_app,
    threads::spawn_essential_thread,
};
#[cfg(feature = "cluster")]
use crate::cluster::{Cluster, ClusterConfig};
use crate::{
    config::Config,
    control::{ControlChannel, ControlRequest},
    http::{HttpState, WebAssets, serve_listeners},
    overload::LoadMonitor,
    world::{BridgeChannel, GameRegistry, SessionDirectory, UdpServer},
};

/// An App with its sockets bound and its threads started. Call [`Server::run`] to serve.
pub struct Server {
    app: App,
    addresses: ServerAddresses,
    pub(super) load: LoadMonitor,
    /// Dropping this stops the HTTP thread.
    http_shutdown: oneshot::Sender<()>,
    threads: [JoinHandle<()>; 2],
}

impl Server {
    /// Binds the addresses in the App's [`Config`], and starts the HTTP and bridge threads.
    pub fn bind(mut app: App) -> Result<Self, ServerError> {
        let config = app.world().resource::<Config>().clone();
        let games = app.world().resource::<GameRegistry>().clone();
        games.find_main(&config)?;
        #[cfg(feature = "cluster")]
        let cluster = ClusterConfig::parse(&config)?;
        let listeners = Listeners::bind(&config)?;
        let addresses = listeners.get_addresses()?;
        let Listeners { public, udp, admin } = listeners;

        let (bridge, bridge_handle, endpoint) = Bridge::new(config.limits, config.bridge_threads)?;
        app.insert_resource(UdpServer::new(udp)).insert_resource(BridgeChannel(endpoint));
        let control = app.world().resource::<ControlChannel>().sender.clone();
        let load = LoadMonitor::new();
        let state = Arc::new(HttpState {
            #[cfg(feature = "cluster")]
            cluster: cluster.map(|cluster| Cluster::new(cluster, &config)),
            admission: Admission::new(config.to_admission_policy()),
            config,
            games,
            sessions: app.world().resource::<SessionDirectory>().clone(),
            assets: app.world().resource::<WebAssets>().clone(),
            bridge: bridge_handle,
            control: control.clone(),
            load: load.clone(),
            udp_port: addresses.udp.port(),
            start_time: Instant::now(),
        });

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (http_shutdown, shutdown) = oneshot::channel();
        let run_http = move || {
            let result = runtime.block_on(serve_listeners(state, public, admin, shutdown));
            // A pending DNS lookup must not delay the exit.
            runtime.shutdown_background();
            result
        };
        let bridge_load = load.clone();
        let threads = [
            spawn_essential_thread("http", &control, run_http)?,
            spawn_essential_thread("bridge", &control, move || bridge.run(&bridge_load))?,
        ];
        Ok(Self { app, addresses, load, http_shutdown, threads })
    }

    /// The addresses that it is bound to.
    pub fn addresses(&self) -> ServerAddresses {
        self.addresses
    }

    /// Returns a sender with which any thread can send [`ControlRequest::Stop`].
    pub fn control_sender(&self) -> Sender<ControlRequest> {
        self.app.world().resource::<ControlChannel>().sender.clone()
    }

    /// Runs the App on this thread until it is stopped, then closes every connection.
    pub fn run(self) -> Result<(), ServerError> {
        // Dropping the App shuts the bridge down. That also happens after a panic, so clients get
        // a close frame before the process exits.
        let exit = panic::catch_unwind(AssertUnwindSafe(|| run_app(self.app, &self.load)));
        drop(self.http_shutdown);
        let results = self.threads.map(JoinHandle::join);
        let is_clean =
            exit.is_ok_and(|exit| exit.is_success()) && results.iter().all(Result::is_ok);
        if is_clean { Ok(()) } else { Err(ServerError::Failed) }
    }
}

/// No public API can end these threads, so the tests are here.
#[cfg(test)]
mod tests {
    use std::io;

    use bevy_ecs::prelude::*;
    use thoughts_transport::channel::create_endpoints;

    use super::*;
    use crate::prelude::*;

    #[derive(Component, Default)]
    struct EmptyGame;

    impl Game for EmptyGame {
        const NAME: &str = "empty";
        const SOCKET_PATHS: &[&str] = &[];

        type Intent = ();
        type Body = ();
        type Looks = Self;
        type Bulletin = NoBulletin;

        fn read_text(_: &str) -> Result<(), BadInput> {
            Ok(())
        }

        fn write_text(_: Fact<Self>, _: &mut Frames) {}
    }

    fn assert_fails_after(inject_fault: impl FnOnce(&mut Server)) {
        let config = Config { listen: ([127, 0, 0, 1], 0).into(), ..Config::default() };
        let mut app = App::new();
        app.add_plugins((ServerPlugin(config), GamePlugin::<EmptyGame>::default()));
        let mut server = Server::bind(app).unwrap();

        inject_fault(&mut server);

        let result = server.run();
        assert!(matches!(result, Err(ServerError::Failed)), "expected Failed, got {result:?}");
    }

    #[test]
    fn server_fails_when_the_http_thread_ends() {
        assert_fails_after(|server| server.http_shutdown = oneshot::channel().0);
    }

    #[test]
    fn server_fails_when_the_bridge_thread_ends() {
        // Replacing the App's endpoint drops the real one, which ends the bridge.
        let (endpoint, _unused_bridge) = create_endpoints(|| ());
        assert_fails_after(|server| _ = server.app.insert_resource(BridgeChannel(endpoint)));
    }

    #[test]
    fn server_fails_when_any_thread_returns_an_error_or_panics() {
        for work in [|| Err(io::ErrorKind::Other.into()), || panic!("injected panic")] {
            assert_fails_after(|server| {
                drop(spawn_essential_thread("faulty", &server.control_sender(), work));
            });
        }
    }
}
