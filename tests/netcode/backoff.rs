//! The delays between reconnection attempts.

use std::time::Duration;

use thoughts_net::Backoff;

fn collect_delays_in_milliseconds(backoff: &mut Backoff, jitter: f64) -> [u128; 6] {
    [(); 6].map(|()| backoff.next_delay(Duration::ZERO, jitter).as_millis())
}

#[test]
fn delay_doubles_up_to_eight_seconds() {
    let delays = collect_delays_in_milliseconds(&mut Backoff::default(), 1.0);
    assert_eq!(delays, [500, 1000, 2000, 4000, 8000, 8000]);
}

#[test]
fn jitter_shortens_a_delay_by_at_most_half() {
    let delays = collect_delays_in_milliseconds(&mut Backoff::default(), 0.0);
    assert_eq!(delays, [250, 500, 1000, 2000, 4000, 4000]);
}

#[test]
fn only_a_connection_of_over_five_seconds_restores_the_initial_delay() {
    let mut backoff = Backoff::default();
    collect_delays_in_milliseconds(&mut backoff, 1.0);

    let open_durations = [5000, 5100, 0].map(Duration::from_millis);
    let delays = open_durations.map(|duration| backoff.next_delay(duration, 1.0).as_millis());

    assert_eq!(delays, [8000, 500, 1000]);
}
