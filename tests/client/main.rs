//! Tests of the desktop client. They share one binary to reduce link time.

mod controls;
mod flags;
mod flight;
mod headless;
mod hud;
mod process;
mod render_scale;
#[cfg(target_os = "linux")]
mod window;
