//! The games' pages and scripts, embedded in the binary.

use bevy_app::App;
use rust_embed::Embed;
use thoughts_engine::ServeAssets;

#[derive(Embed)]
#[folder = "../assets/web"]
#[exclude = "*.d.ts"]
struct SourceAssets;

/// The output of `build.rs`.
#[derive(Embed)]
#[folder = "$OUT_DIR/web"]
struct GeneratedAssets;

pub(crate) fn plugin(app: &mut App) {
    app.serve_assets::<SourceAssets>().serve_assets::<GeneratedAssets>();
}
