//! Colors and widgets shared by the HUD's panels.

use bevy::prelude::*;
use thoughts_common::thoughts::Tint;

/// The gap between a panel and the edge of the view.
pub(crate) const PANEL_MARGIN: Val = Val::Px(16.0);

pub(crate) const PRIMARY_TEXT_COLOR: Color = Color::srgb(0.95, 0.96, 1.0);
pub(crate) const SECONDARY_TEXT_COLOR: Color = Color::srgb(0.66, 0.71, 0.81);
pub(crate) const WARNING_COLOR: Color = Color::srgb(1.0, 0.76, 0.35);
pub(crate) const PANEL_COLOR: Color = Color::srgba(0.03, 0.04, 0.08, 0.9);
pub(crate) const BORDER_COLOR: Color = Color::srgba(0.6, 0.68, 0.85, 0.12);

/// Returns a dark, translucent panel with rounded corners and the layout of `node`.
pub(crate) fn create_panel(node: Node) -> impl Bundle {
    let node = Node { border: px(1).all(), border_radius: BorderRadius::all(px(10)), ..node };
    (node, BackgroundColor(PANEL_COLOR), BorderColor::all(BORDER_COLOR))
}

/// Returns a text node. `size` is the font size in logical pixels.
pub(crate) fn create_label(text: impl Into<String>, size: f32, color: Color) -> impl Bundle {
    (Text::new(text), TextFont::from_font_size(size), TextColor(color))
}

/// Mixes `tint` with 25% white, for contrast against [`PANEL_COLOR`].
pub(crate) fn lighten_tint(tint: Tint) -> Srgba {
    Srgba::from_f32_array_no_alpha(tint.rgb()).mix(&Srgba::WHITE, 0.25)
}

/// Sets `text` only if `content` differs, because each change triggers shaping and layout.
pub(crate) fn set_text_if_changed(text: Mut<Text>, content: String) {
    text.map_unchanged(|text| &mut text.0).set_if_neq(content);
}
