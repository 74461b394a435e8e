//! A binary search for the largest player count that each server holds.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Benchmark, RowResult, TOOL_OVERLOAD_NOTE};
use crate::{
    cell::{NumberFormat, Quantity, TableCell},
    runner::{BenchmarkRunner, Workload},
    variant::{ServerFamily, ServerVariant},
};

pub(crate) struct CapacitySearch {
    /// The candidate player counts, in ascending order.
    pub(crate) player_counts: &'static [usize],
    /// Its `players` is ignored.
    pub(crate) workload: Workload,
}

struct MeasuredCapacity {
    variant: ServerVariant,
    /// The largest player count that held, or 0 if none did.
    players: usize,
    /// Whether the load tool was overloaded at the smallest count that failed.
    is_limited_by_tool: bool,
}

impl Benchmark for CapacitySearch {
    fn run(&self, runner: &BenchmarkRunner, variants: &[ServerVariant]) -> Result<RowResult> {
        let mut best = BTreeMap::<ServerFamily, MeasuredCapacity>::new();
        for &variant in variants {
            let lower_bound = best.get(&variant.family()).map(|capacity| capacity.players);
            let capacity = self.search_capacity(runner, variant, lower_bound)?;
            if lower_bound.is_none_or(|bound| capacity.players > bound) {
                best.insert(variant.family(), capacity);
            }
        }

        let mut result = RowResult::default();
        for (&family, capacity) in &best {
            result.cells.insert(family, self.create_cell(capacity));
        }
        let get_players = |family| best.get(&family).map_or(0, |capacity| capacity.players);
        let (ours, bun) = (get_players(ServerFamily::Thoughts), get_players(ServerFamily::Bun));
        if ours > 0 && bun > 0 {
            result.ratios.insert(ServerFamily::Bun, ours as f64 / bun as f64);
        }
        Ok(result)
    }
}

impl CapacitySearch {
    /// Searches the player counts above `lower_bound`, the best of the family so far.
    fn search_capacity(
        &self,
        runner: &BenchmarkRunner,
        variant: ServerVariant,
        lower_bound: Option<usize>,
    ) -> Result<MeasuredCapacity> {
        let mut capacity = MeasuredCapacity { variant, players: 0, is_limited_by_tool: false };
        let start = self.player_counts.partition_point(|&count| count <= lower_bound.unwrap_or(0));
        let mut candidates = &self.player_counts[start..];
        // Another variant seldom exceeds the bound, and one test at the next count shows that.
        let mut index = if lower_bound.is_some() { 0 } else { candidates.len() / 2 };
        while let Some(&players) = candidates.get(index) {
            let report = runner.measure(variant, Workload { players, ..self.workload })?.report;
            if report.holds {
                capacity.players = players;
                candidates = &candidates[index + 1..];
            } else {
                capacity.is_limited_by_tool = report.tool.is_overloaded();
                candidates = &candidates[..index];
            }
            index = candidates.len() / 2;
        }
        Ok(capacity)
    }

    fn create_cell(&self, capacity: &MeasuredCapacity) -> TableCell {
        let limit_note = if self.player_counts.last() == Some(&capacity.players) {
            Some("the largest count tested".into())
        } else {
            capacity.is_limited_by_tool.then(|| TOOL_OVERLOAD_NOTE.into())
        };
        TableCell::new([Quantity::new("{}", capacity.players as f64, NumberFormat::Fixed(0))])
            .with_notes(capacity.variant.describe_setting())
            .with_notes(limit_note)
    }
}
