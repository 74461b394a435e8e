//! Renders a reference scene to a PNG with the desktop renderer, and prints the scene as JSON so
//! that the browser's parity test can render it too.

use bevy::{camera::RenderTarget, prelude::*};
use serde_json::json;
use thoughts_common::thoughts::{Shape, Tint};
use thoughts_tracer::{Scene, TracerPlugin, TracerView, host::Solid, offscreen};

const SIZE: UVec2 = UVec2::new(320, 180);

fn main() -> Result {
    let output_path = std::env::args().nth(1).ok_or("usage: portrait OUT.png")?;
    let solids = (0..9u8).map(|index| Solid {
        position: Vec2::new(f32::from(index % 3) * 3.0 - 3.0, f32::from(index / 3) * -4.0),
        color: Tint::vivid(f32::from(index) / 9.0).rgb(),
        shape: Shape::ALL[usize::from(index + index / 3) % 3],
        phase: f32::from(index) / 9.0,
        presence: 1.0,
    });
    let scene = Scene { time: 7.25, solids: solids.collect(), ..default() };
    let solids = scene.solids.iter().map(|&Solid { position, color, shape, phase, presence }| {
        let [x, z] = position.to_array();
        json!({"x": x, "z": z, "color": color, "shape": shape, "phase": phase, "presence": presence})
    });
    let (Scene { eye, focus, time, .. }, solids) = (&scene, solids.collect::<Vec<_>>());
    println!(
        "{}",
        json!({"width": SIZE.x, "height": SIZE.y, "eye": eye, "focus": focus, "time": time, "solids": solids})
    );

    let mut app = App::new();
    app.add_plugins((offscreen::plugins(), TracerPlugin)).insert_resource(scene);
    let target = offscreen::create_target(app.world_mut(), SIZE);
    app.world_mut().spawn((Camera2d, TracerView, RenderTarget::from(target.clone())));
    let image =
        offscreen::capture_frame(&mut app, &target).ok_or("capture_frame returned no image")?;
    Ok(image.try_into_dynamic()?.save(output_path)?)
}
