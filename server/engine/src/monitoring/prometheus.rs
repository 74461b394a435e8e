//! A [`ServerStatus`] in Prometheus's text format.

use prometheus_client::{
    encoding::text,
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::{ConstGauge, Gauge},
    },
    registry::Registry,
};

use super::{ServerStatus, counters::BytesByTransport, logging::count_dropped_lines};

pub(crate) const PROMETHEUS_MEDIA_TYPE: &str =
    "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Label = (&'static str, &'static str);

pub(crate) fn encode_prometheus(
    ServerStatus { app, rejections, cluster, uptime_seconds, .. }: &ServerStatus,
) -> String {
    let (mut registry, counters) = (Registry::with_prefix("thoughts"), &app.counters);
    let gauge = |value: usize| ConstGauge::new(value as i64);

    let players = Family::<[Label; 2], Gauge>::default();
    for count in &app.players {
        let labels = [("game", count.game), ("transport", count.transport.into())];
        players.get_or_create(&labels).set(count.count as i64);
    }
    registry.register("players", "Players, by game and transport", players);
    registry.register(
        "watchers",
        "Spectators: connections that have not joined",
        gauge(app.spectator_count),
    );
    registry.register("rooms", "Open rooms", gauge(app.room_count));
    registry.register(
        "strain",
        "The overload level, from 0 for none to 4 for rejecting connections",
        gauge(app.overload_level as usize),
    );
    registry.register(
        "step_seconds",
        "The App's work for each tick",
        counters.tick_histogram.clone(),
    );
    registry.register("sent_bytes", "Bytes to clients", to_transport_family(counters.sent_bytes));
    registry.register(
        "received_bytes",
        "Bytes from clients",
        to_transport_family(counters.received_bytes),
    );
    registry.register(
        "disconnects",
        "Ended connections",
        to_counter_family("reason", counters.disconnects.clone()),
    );
    registry.register(
        "refusals",
        "Rejected connection requests",
        to_counter_family("reason", rejections.clone()),
    );
    let dropped = ConstCounter::new(app.dropped_datagrams);
    registry.register(
        "dropped_datagrams",
        "Datagrams that were malformed, from unknown addresses, or not read or sent",
        dropped,
    );
    registry.register(
        "dropped_log_lines",
        "Log lines that standard error did not accept, or that exceeded the rate limit",
        to_counter_family("reason", count_dropped_lines()),
    );
    registry.register("uptime_seconds", "Time since the start", ConstGauge::new(*uptime_seconds));
    if let Some(cluster) = cluster {
        registry.register("redis_up", "Whether Redis answers", gauge(cluster.reachable.into()));
        registry.register(
            "forwarded",
            "Sockets proxied to other servers",
            gauge(cluster.forwarded),
        );
        registry.register("servers", "Live servers in the directory", gauge(cluster.servers.len()));
    }

    let mut encoded = String::new();
    text::encode(&mut encoded, &registry).expect("writing to a String cannot fail");
    encoded
}

fn to_transport_family(
    BytesByTransport { websocket, udp }: BytesByTransport,
) -> Family<[Label; 1], Counter> {
    to_counter_family("transport", [("websocket", websocket), ("udp", udp)])
}

fn to_counter_family(
    label: &'static str,
    counts: impl IntoIterator<Item = (&'static str, u64)>,
) -> Family<[Label; 1], Counter> {
    let family = Family::<_, Counter>::default();
    for (value, count) in counts {
        family.get_or_create(&[(label, value)]).inc_by(count);
    }
    family
}
