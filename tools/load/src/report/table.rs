//! Formats a report as a text table.

use std::fmt;

use comfy_table::{Table, presets};
use indicatif::DecimalBytes;

use super::{LoadReport, ResourceSample, ServerCost, ToolCost};
use crate::{delivery::ViewStats, faults::FaultStats, window_stats::UdpClientStats};

/// A table with a label and a value in each row.
struct ReportTable(Table);

impl fmt::Display for LoadReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = ReportTable(Table::new());
        table.0.load_preset(presets::NOTHING);
        table.add_row("Server", format!("{}, measured for {:.1} s", self.url, self.seconds));
        if self.players > 0 {
            table.add_connections(self);
            table.add_delivery(self);
        }
        if let Some(views) = &self.views {
            table.add_views(views);
        }
        if let Some(udp) = &self.udp {
            table.add_udp(udp);
        }
        if let Some(faults) = &self.faults {
            table.add_faults(faults);
        }
        for (behaviour, counts) in self.abuse.iter().flatten() {
            table.add_row(&behaviour.to_string(), counts.to_string());
        }
        if let Some(server) = &self.server {
            table.add_server_cost(server);
        }
        for sample in &self.samples {
            table.add_sample(sample);
        }
        table.add_optional_row("Ghost players", self.ghosts);
        table.add_tool_cost(&self.tool);
        if self.players > 0 {
            table.add_row("Verdict", self.format_verdict());
        }
        f.write_str(&table.0.trim_fmt())
    }
}

impl ReportTable {
    fn add_row(&mut self, label: &str, value: impl ToString) {
        self.0.add_row([label.to_owned(), value.to_string()]);
    }

    fn add_optional_row(&mut self, label: &str, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.add_row(label, value);
        }
    }

    fn add_connections(&mut self, report: &LoadReport) {
        let LoadReport { joined, players, join_seconds, churned, not_replaced, .. } = *report;
        self.add_row("Rooms", report.rooms);
        self.add_row("Joined", format!("{joined} of {players} in {join_seconds:.2} s"));
        self.add_row("Dropped", report.dropped);
        if churned > 0 {
            self.add_row("Churn", format!("{churned} left, {not_replaced} not replaced"));
        }
        for (reason, count) in &report.disconnect_reasons {
            self.add_row("Disconnected", format!("{count}: {reason}"));
        }
    }

    fn add_delivery(&mut self, report: &LoadReport) {
        let delivery = report.delivery;
        if let Some(fraction) = delivery.delivered_fraction() {
            let counts = format!("{} of {} at the probes", delivery.delivered, delivery.expected);
            self.add_row("Delivered", format!("{} ({counts})", format_percent(fraction)));
        }
        if delivery.unreadable > 0 {
            self.add_row("Unreadable messages", delivery.unreadable);
        }
        self.add_optional_row("Latency", report.latency_ms);
        if report.udp.is_none_or(|udp| udp.players < report.players) {
            let mean = DecimalBytes(report.bytes_per_player_second as u64);
            let max = DecimalBytes(report.worst_bytes_per_second as u64);
            let messages = report.messages_per_player_second;
            let rates = format!("{mean}/s in {messages:.0} messages/s; max {max}/s");
            self.add_row("Received per player", rates);
        }
        self.add_row("Wrong at rest", report.wrong_at_rest);
    }

    fn add_views(&mut self, views: &ViewStats) {
        self.add_row("Max view size", views.max_size);
        self.add_row("Max staleness", format!("{:.0} ms", views.max_staleness_ms));
        if let Some(fraction) = views.nearest_visible.delivered_fraction() {
            self.add_row("Nearest in view", format!("{} delivered", format_percent(fraction)));
        }
        self.add_optional_row("Nearest latency", views.nearest_visible_latency_ms);
    }

    fn add_udp(&mut self, udp: &UdpClientStats) {
        let (mean, max) = (udp.kbit_per_second, udp.worst_kbit_per_second);
        let [snapshots, ticks] = [udp.snapshots_delivered, udp.ticks_delivered].map(format_percent);
        self.add_row("UDP clients", format!("{}, {} dropped", udp.players, udp.dropped));
        self.add_row("Received per client", format!("{mean:.0} kbit/s; max {max:.0}"));
        self.add_row("Snapshots", format!("{snapshots} delivered, for {ticks} of ticks"));
        self.add_optional_row("Input to snapshot", udp.latency_ms);
    }

    fn add_faults(&mut self, faults: &FaultStats) {
        let FaultStats { messages, stalled_disconnects, flooder_disconnects, garbage_connections } =
            faults;
        let sent = format!("{messages} messages, {garbage_connections} garbage connections");
        let disconnects = format!("{stalled_disconnects} stalled, {flooder_disconnects} flooders");
        self.add_row("Faulty clients", format!("{sent}; disconnected: {disconnects}"));
    }

    fn add_server_cost(&mut self, cost: &ServerCost) {
        let [before, after] = [cost.resident_bytes_before, cost.resident_bytes].map(DecimalBytes);
        self.add_row("Server CPU", format!("{:.3} of a core", cost.cpu));
        self.add_row("Server memory", format!("{before} before, {after} at the end"));
        self.add_optional_row("Per connection", cost.bytes_per_connection.map(DecimalBytes));
    }

    fn add_sample(&mut self, sample: &ResourceSample) {
        let mut text =
            format!("at {:.0} s: {}", sample.seconds, DecimalBytes(sample.resident_bytes));
        if let Some(count) = sample.descriptors {
            text += &format!(", {count} descriptors");
        }
        self.add_row("Server resources", text);
    }

    fn add_tool_cost(&mut self, cost: &ToolCost) {
        self.add_row("Tool CPU", format!("{:.3} of a core", cost.cpu));
        self.add_optional_row("Send lateness", cost.lateness_ms);
        if cost.is_overloaded() {
            let cause = if cost.saturated { "was saturated" } else { "sent late" };
            self.add_row("Warning", format!("the tool {cause}; results may understate the server"));
        }
    }
}

fn format_percent(fraction: f64) -> String {
    format!("{:.2}%", fraction * 100.0)
}
