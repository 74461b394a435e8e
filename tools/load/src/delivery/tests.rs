use std::ops::Range;

use super::*;
use crate::protocol::ProtocolEvent::{Entered, Left, Moved, ShipUpdated};

fn create_tracker(player_count: usize, scope: DeliveryScope) -> (DeliveryTracker, Instant) {
    (DeliveryTracker::new(RoomAssignment::new(player_count, None, 0), scope), Instant::now())
}

/// Two players, `a` and `b`. Only `a` has the other in view.
fn create_pair() -> (DeliveryTracker, Instant) {
    let (mut tracker, start) = create_tracker(2, DeliveryScope::WholeRoom);
    tracker.record_join(0, "a".into(), DVec2::ZERO);
    tracker.record_join(1, "b".into(), DVec2::ZERO);
    tracker.record_event(0, Entered("b", DVec2::ZERO), start);
    tracker.start_measuring(start);
    (tracker, start)
}

#[test]
fn skipped_duplicate_and_unsent_updates_do_not_count_as_delivered() {
    let (mut tracker, start) = create_pair();
    for x in [1.004, 2.005, 3.0] {
        tracker.record_sent_position(1, DVec2::splat(x), start);
    }
    for x in [2.01, 2.01, 2.5, 3.0] {
        tracker.record_event(0, Moved("b", DVec2::splat(x)), start + Duration::from_millis(2));
    }
    assert_eq!((tracker.counts().delivered, tracker.counts().expected), (2, 3));
    assert_eq!(tracker.latency().unwrap().p50, 2.0);
}

#[test]
fn update_for_player_outside_view_does_not_count_as_delivered() {
    let (mut tracker, start) = create_pair();
    tracker.record_sent_position(0, DVec2::ONE, start);
    tracker.record_event(1, Moved("a", DVec2::ONE), start);
    assert_eq!((tracker.counts().delivered, tracker.count_view_errors()), (0, 1));
}

#[test]
fn updates_match_after_history_evicts_old_entries() {
    let (mut tracker, start) = create_pair();
    for x in 0..1000 {
        tracker.record_sent_position(1, DVec2::splat(x.into()), start);
        tracker.record_event(0, Moved("b", DVec2::splat(x.into())), start);
    }
    assert_eq!(tracker.counts().delivered_fraction(), Some(1.0));
}

#[test]
fn disconnected_player_is_ghost_until_leave_event_even_if_its_index_is_reused() {
    let (mut tracker, start) = create_pair();
    tracker.record_leave(1, start);
    // A probe may receive a new player's id before that player does.
    tracker.record_event(0, Entered("c", DVec2::ONE), start);
    tracker.record_join(1, "c".into(), DVec2::ONE);
    tracker.record_event(1, Entered("a", DVec2::ZERO), start);
    assert_eq!(tracker.count_view_errors(), 1);
    tracker.record_event(0, Left("b"), start);
    assert_eq!(tracker.count_view_errors(), 0);
}

/// 100 players, one unit apart on a line. The only probe is the first, with `visible` in view.
fn create_line(visible: Range<usize>) -> (DeliveryTracker, Instant) {
    let (mut tracker, start) = create_tracker(100, DeliveryScope::Nearest);
    tracker.probes.truncate(1);
    for player in 0..100 {
        tracker.record_join(player, player.to_string(), line_position(player));
    }
    for player in visible {
        tracker.record_event(0, Entered(&player.to_string(), line_position(player)), start);
    }
    tracker.start_measuring(start);
    (tracker, start)
}

fn line_position(player: usize) -> DVec2 {
    DVec2::X * player as f64
}

#[test]
fn actual_and_visible_nearest_neighbours_are_counted_separately() {
    let (mut tracker, start) = create_line(5..50);
    for player in 1..100 {
        tracker.record_sent_position(player, line_position(player), start);
    }
    for player in 5..50 {
        let now = start + Duration::from_millis(if player <= 20 { 1 } else { 900 });
        tracker.record_event(0, Moved(&player.to_string(), line_position(player)), now);
    }
    let views = tracker.view_stats().unwrap();
    assert_eq!((tracker.counts().delivered, tracker.counts().expected), (12, 16));
    assert_eq!((views.nearest_visible.delivered, views.nearest_visible.expected), (16, 16));
    assert_eq!(views.nearest_visible_latency_ms.unwrap().max, 1.0);
    assert_eq!((views.max_size, views.max_staleness_ms), (45, 900.0));
}

#[test]
fn visible_neighbours_must_be_within_two_units_of_actual_neighbours() {
    for (visible, expected_errors) in [(3..30, 0), (4..30, 16), (1..11, 6)] {
        let (tracker, _) = create_line(visible.clone());
        assert_eq!(tracker.count_view_errors(), expected_errors, "with {visible:?} in view");
    }
}

#[test]
fn extra_updates_of_one_ship_do_not_offset_missing_updates_of_another() {
    let (mut tracker, start) = create_tracker(2, DeliveryScope::EveryTick);
    tracker.probes.truncate(1);
    for (player, id) in ["a", "b"].into_iter().enumerate() {
        tracker.record_event(0, Entered(id, DVec2::ZERO), start);
        tracker.record_join(player, id.into(), DVec2::ZERO);
    }
    tracker.start_measuring(start);
    for _ in 0..60 {
        tracker.record_event(0, ShipUpdated("a", 0.01), start);
    }
    tracker.stop_measuring(start + Duration::from_secs(1));
    assert_eq!((tracker.counts().delivered, tracker.counts().expected), (30, 60));
}
