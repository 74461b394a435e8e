//! Renders the scaling curve as an SVG: three panels with the player count on the X axis.

use crate::{runner::LoadMeasurement, statistics::median, variant::ServerFamily};

/// In pixels: each panel's plot area, the distance between panel origins, and the first origin.
const PANEL_WIDTH: f64 = 240.0;
const PANEL_HEIGHT: f64 = 180.0;
const PANEL_SPACING: f64 = 300.0;
const LEFT_MARGIN: f64 = 45.0;
const TOP_MARGIN: f64 = 60.0;

/// The number of grid intervals on each axis.
const GRID_DIVISIONS: u32 = 4;

/// The plotted families, in a colour-blind-safe palette.
const SERIES: [(ServerFamily, &str); 3] = [
    (ServerFamily::Thoughts, "#0072b2"),
    (ServerFamily::Bun, "#d55e00"),
    (ServerFamily::Node, "#009e73"),
];

const SVG_HEADER: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 910 285"
 font-family="sans-serif" font-size="12">
<rect width="910" height="285" fill="white"/>"#;

const CAPTION: &str = "Hollow points do not hold. Those at the top are off the scale.";

/// A family's measurements at one player count. The plot shows their median.
pub(super) struct CurvePoint<'a> {
    pub(super) family: ServerFamily,
    pub(super) players: usize,
    /// One for each run that reached this count.
    pub(super) measurements: Vec<&'a LoadMeasurement>,
}

impl CurvePoint<'_> {
    /// Whether the load held in at least half of the measurements.
    fn holds(&self) -> bool {
        let held = self.measurements.iter().filter(|measurement| measurement.report.holds);
        held.count() * 2 >= self.measurements.len()
    }
}

struct PlotPanel {
    title: &'static str,
    /// Higher values are clamped to this.
    max_value: f64,
    get_value: fn(&LoadMeasurement) -> f64,
}

const PANELS: [PlotPanel; 3] = [
    PlotPanel {
        title: "CPU, % of a core",
        max_value: 100.0,
        get_value: |measurement| measurement.cpu() * 100.0,
    },
    PlotPanel {
        title: "p99 from send to receipt, ms",
        max_value: 160.0,
        get_value: LoadMeasurement::p99_ms,
    },
    PlotPanel {
        title: "kB/s to each player",
        max_value: 800.0,
        get_value: |measurement| measurement.report.bytes_per_player_second / 1e3,
    },
];

pub(super) fn render_svg(points: &[CurvePoint]) -> String {
    let largest = points.iter().map(|point| point.players).max().unwrap_or(1);
    let max_players = largest.next_multiple_of(if largest > 400 { 1000 } else { 100 }) as f64;
    let mut elements =
        vec![SVG_HEADER.into(), render_text(LEFT_MARGIN + PANEL_SPACING, 20.0, "start", CAPTION)];
    for (index, (family, colour)) in SERIES.into_iter().enumerate() {
        let x = LEFT_MARGIN + 85.0 * index as f64;
        elements.push(render_marker(x, 16.0, colour, true));
        elements.push(render_text(x + 9.0, 20.0, "start", family.name()));
    }
    for (index, panel) in PANELS.iter().enumerate() {
        let left = LEFT_MARGIN + PANEL_SPACING * index as f64;
        elements.push(format!(r#"<g transform="translate({left} {TOP_MARGIN})">"#));
        elements.extend(panel.render_axes(max_players));
        for (family, colour) in SERIES {
            let series = points.iter().filter(|point| point.family == family);
            elements.extend(panel.render_series(series, colour, max_players));
        }
        elements.push("</g>".into());
    }
    elements.join("\n") + "\n</svg>\n"
}

impl PlotPanel {
    fn render_axes(&self, max_players: f64) -> Vec<String> {
        let mut elements = vec![
            render_text(0.0, -12.0, "start", self.title),
            render_text(PANEL_WIDTH / 2.0, PANEL_HEIGHT + 34.0, "middle", "Players in one room"),
        ];
        for division in 0..=GRID_DIVISIONS {
            let fraction = f64::from(division) / f64::from(GRID_DIVISIONS);
            let (x, y) = (PANEL_WIDTH * fraction, PANEL_HEIGHT * (1.0 - fraction));
            elements.extend([
                format!(r##"<path d="M0 {y}H{PANEL_WIDTH}M{x} 0V{PANEL_HEIGHT}" stroke="#ddd"/>"##),
                render_text(-7.0, y + 4.0, "end", &(self.max_value * fraction).to_string()),
                render_text(
                    x,
                    PANEL_HEIGHT + 17.0,
                    "middle",
                    &(max_players * fraction).to_string(),
                ),
            ]);
        }
        elements
    }

    fn render_series<'a>(
        &self,
        points: impl Iterator<Item = &'a CurvePoint<'a>>,
        colour: &str,
        max_players: f64,
    ) -> Vec<String> {
        let (mut vertices, mut markers) = (Vec::new(), Vec::new());
        for point in points {
            let value = median(point.measurements.iter().copied().map(self.get_value));
            let x = PANEL_WIDTH * point.players as f64 / max_players;
            let y = PANEL_HEIGHT * (1.0 - (value / self.max_value).min(1.0));
            vertices.push(format!("{x:.1},{y:.1}"));
            markers.push(render_marker(x, y, colour, point.holds()));
        }
        let vertices = vertices.join(" ");
        let line = format!(
            r#"<polyline points="{vertices}" fill="none" stroke="{colour}" stroke-width="2"/>"#
        );
        [vec![line], markers].concat()
    }
}

fn render_text(x: f64, y: f64, anchor: &str, text: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" text-anchor="{anchor}">{text}</text>"#)
}

fn render_marker(x: f64, y: f64, colour: &str, is_filled: bool) -> String {
    let fill = if is_filled { colour } else { "white" };
    format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5" fill="{fill}" stroke="{colour}"/>"#)
}
