//! The render scale controller, against a simulated GPU and vsync display.

use std::time::Duration;

use thoughts_tracer::host::RenderScaleController;

/// Simulates 60 seconds on a display of `refresh_rate` Hz, with a GPU that takes `full_scale_ms`
/// per frame at scale 1. Returns the fraction of frames that missed a refresh.
fn simulate_minute(
    controller: &mut RenderScaleController,
    refresh_rate: f32,
    full_scale_ms: f32,
) -> f32 {
    let (mut seconds, mut frame_count, mut missed) = (0.0, 0.0, 0.0);
    while seconds < 60.0 {
        let refreshes = (full_scale_ms / 1000.0 * controller.scale().powi(2) * refresh_rate).ceil();
        controller.record_frame(Duration::from_secs_f32(refreshes / refresh_rate));
        seconds += refreshes / refresh_rate;
        frame_count += 1.0;
        missed += f32::from(refreshes > 1.0);
    }
    missed / frame_count
}

#[test]
fn scale_starts_at_half_and_is_full_after_one_on_time_batch() {
    let mut controller = RenderScaleController::default();
    assert_eq!(controller.scale(), 0.5);

    for _ in 0..25 {
        controller.record_frame(Duration::from_millis(17));
    }

    assert_eq!(controller.scale(), 1.0);
}

#[test]
fn single_frame_spike_keeps_full_scale() {
    let mut controller = RenderScaleController::default();
    simulate_minute(&mut controller, 60.0, 5.0);
    for frame in 0..600 {
        controller.record_frame(Duration::from_millis(if frame % 100 == 50 { 900 } else { 17 }));
        assert_eq!(controller.scale(), 1.0);
    }
}

#[test]
fn slow_gpu_converges_to_highest_sustainable_scale() {
    for full_scale_ms in [20.0, 35.0, 60.0, 150.0] {
        let mut controller = RenderScaleController::default();
        simulate_minute(&mut controller, 60.0, full_scale_ms);

        let missed = simulate_minute(&mut controller, 60.0, full_scale_ms);

        let optimal_scale = (1000.0 / 60.0 / full_scale_ms).sqrt();
        assert!(
            missed < 0.03,
            "{full_scale_ms} ms: expected a missed fraction under 0.03, got {missed}"
        );
        assert!(
            (controller.scale() - optimal_scale).abs() <= 0.05,
            "{full_scale_ms} ms: expected a scale near {optimal_scale}, got {controller:?}"
        );
    }
}

#[test]
fn scale_recovers_after_load_drops() {
    let mut controller = RenderScaleController::default();
    simulate_minute(&mut controller, 60.0, 2000.0);
    assert_eq!(controller.scale(), 0.25);

    simulate_minute(&mut controller, 60.0, 5.0);

    assert_eq!(controller.scale(), 1.0);
}

#[test]
fn low_refresh_rate_keeps_full_scale() {
    let mut controller = RenderScaleController::default();

    simulate_minute(&mut controller, 30.0, 5.0);

    assert_eq!(controller.scale(), 1.0);
}
