//! Tests each mode of the load tool against our server.

use std::process;

use clap::Parser;
use thoughts_harness::LiveServer;
use thoughts_load::{AbuseBehaviour, LoadOptions, LoadReport};

/// Allows at least 8 s each for convergence and the ghost check. Only a ghost causes the full wait.
const TIMEOUT_SCALE: u32 = 4;

#[test]
fn ship_updates_and_control_latency_are_measured() {
    let report = run_load(&LiveServer::default(), "--players=3 --game=ships");
    let counts = (report.joined, report.wrong_at_rest, report.delivery.unreadable);
    assert_eq!(counts, (3, 0, 0), "\n{report}");
    assert_ne!(report.delivery.delivered, 0, "\n{report}");
    assert_ne!(report.latency_ms, None, "\n{report}");
}

#[test]
fn both_transports_converge_after_churn_and_leave_no_ghosts() {
    let flags = format!("--players=20 --udp=10 --churn=5 --near --pid={}", process::id());
    let report = run_load(&LiveServer::default(), &flags);
    assert_eq!((report.joined, report.dropped, report.not_replaced), (20, 0, 0), "\n{report}");
    let errors = (report.wrong_at_rest, report.delivery.unreadable, report.ghosts);
    assert_eq!(errors, (0, 0, Some(0)), "\n{report}");
    assert_ne!(report.churned, 0, "\n{report}");
    assert_ne!(report.udp.unwrap().latency_ms, None, "\n{report}");
}

#[test]
fn faulty_clients_are_excluded_from_delivery_statistics() {
    let report = run_load(&LiveServer::default(), "--players=3 --stalled=1 --flooders=1");
    assert_eq!((report.joined, report.dropped, report.wrong_at_rest), (3, 0, 0), "\n{report}");
    assert_eq!(report.delivery.expected, report.delivery.sent * 2, "\n{report}");
    let faults = report.faults.unwrap();
    assert_ne!(faults.messages, 0, "\n{report}");
    assert_eq!(faults.flooder_disconnects, 0, "\n{report}");
}

#[test]
fn every_abusive_behaviour_occurs_and_no_player_is_dropped() {
    let report = run_load(&LiveServer::default(), "--players=3 --abuse=4");
    assert_eq!((report.joined, report.dropped), (3, 0), "\n{report}");
    let abuse = report.abuse.as_ref().unwrap();
    assert_eq!(abuse.values().filter(|counts| counts.joins > 0).count(), 5, "\n{report}");
    assert_ne!(abuse[&AbuseBehaviour::LargeMessages].messages, 0, "\n{report}");
    assert!(abuse[&AbuseBehaviour::ResetLoop].attempts > 1, "\n{report}");
}

#[test]
fn player_that_remains_connected_is_counted_as_ghost() {
    let server = LiveServer::default();
    let _remaining_player = server.join([0.0, 0.0]);
    let report = run_load(&server, &format!("--players=1 --pid={}", process::id()));
    assert_eq!(report.ghosts, Some(1), "\n{report}");
}

fn run_load(server: &LiveServer, flags: &str) -> LoadReport {
    let command_line = format!("load {} --seconds=3 {flags}", server.address);
    let mut options = LoadOptions::parse_from(command_line.split(' '));
    options.timeout_scale = TIMEOUT_SCALE;
    thoughts_load::run_load_test(&options, |_| {}).unwrap()
}
