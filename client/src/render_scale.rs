//! Dynamic resolution: drives the tracer's [`RenderScale`] from measured frame times.

use bevy::prelude::*;
use thoughts_tracer::{RenderScale, host::RenderScaleController};

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, update_render_scale);
}

fn update_render_scale(
    time: Res<Time<Real>>,
    mut controller: Local<RenderScaleController>,
    mut scale: ResMut<RenderScale>,
) {
    controller.record_frame(time.delta());
    scale.set_if_neq(RenderScale(controller.scale()));
}
