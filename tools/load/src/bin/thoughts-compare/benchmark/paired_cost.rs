//! The cost of one workload on each server.
//!
//! A machine's speed drifts, so each round measures every server and ratios are taken per round.

use anyhow::Result;

use super::{Benchmark, RowResult, check_tool_overload};
use crate::{
    cell::TableCell,
    runner::{BenchmarkRunner, LoadMeasurement, Workload},
    statistics::{median_by_key, upper_median},
    variant::{ServerFamily, ServerVariant},
};

/// A server that delivers a smaller fraction of updates is overloaded, and skips the later rounds.
const MIN_FRACTION_TO_CONTINUE: f64 = 0.5;

pub(crate) struct PairedCost {
    pub(crate) workload: Workload,
    pub(crate) round_count: usize,
    /// The figure that servers are ranked by. Lower is better.
    pub(crate) get_cost: fn(&LoadMeasurement) -> f64,
    pub(crate) create_cell: fn(&LoadMeasurement) -> TableCell,
}

/// One variant's measurements, by round.
struct VariantRounds {
    variant: ServerVariant,
    measurements: Vec<LoadMeasurement>,
}

impl Benchmark for PairedCost {
    fn run(&self, runner: &BenchmarkRunner, variants: &[ServerVariant]) -> Result<RowResult> {
        let mut all_rounds: Vec<_> = select_variants(variants, runner.settings.baseline.is_some())
            .into_iter()
            .map(|variant| VariantRounds { variant, measurements: Vec::new() })
            .collect();
        for _ in 0..self.round_count {
            for rounds in all_rounds.iter_mut().filter(|rounds| rounds.should_continue()) {
                rounds.measurements.push(runner.measure(rounds.variant, self.workload)?);
            }
        }

        let mut result = RowResult::default();
        for family in ServerFamily::ALL {
            if let Some(best) = self.find_best(&all_rounds, family) {
                result.cells.insert(family, self.summarize_rounds(best));
            }
        }
        for family in ServerFamily::REFERENCES {
            if let Some(ours) = self.find_best(&all_rounds, ServerFamily::Thoughts)
                && let Some(reference) = self.find_best(&all_rounds, family)
                && ours.holds()
                && reference.holds()
            {
                result.ratios.insert(family, self.compute_median_ratio(ours, reference));
            }
        }
        Ok(result)
    }
}

/// In a row with peers, adds the baseline directly after our server, so that little drift separates
/// the two.
fn select_variants(variants: &[ServerVariant], has_baseline: bool) -> Vec<ServerVariant> {
    let has_peers = variants.iter().any(|variant| variant.family() != ServerFamily::Thoughts);
    let mut selected = variants.to_vec();
    if has_baseline && has_peers {
        selected.push(ServerVariant::Baseline);
        selected.sort_by_key(|variant| variant.family());
    }
    selected
}

impl PairedCost {
    /// Returns the cheapest variant of `family` that holds, or the cheapest of all if none holds.
    fn find_best<'a>(
        &self,
        all_rounds: &'a [VariantRounds],
        family: ServerFamily,
    ) -> Option<&'a VariantRounds> {
        let get_cost = |rounds| (self.get_cost)(self.find_median_round(rounds));
        all_rounds
            .iter()
            .filter(|rounds| rounds.variant.family() == family)
            .min_by(|a, b| b.holds().cmp(&a.holds()).then(get_cost(a).total_cmp(&get_cost(b))))
    }

    fn summarize_rounds(&self, rounds: &VariantRounds) -> TableCell {
        let round_count = rounds.measurements.len();
        let failure_note = match rounds.count_held() {
            0 => Some("does not hold".into()),
            held if held < round_count => Some(format!("held {held} of {round_count} rounds")),
            _ => None,
        };
        let median_round = self.find_median_round(rounds);
        (self.create_cell)(median_round)
            .with_notes(rounds.variant.describe_setting())
            .with_notes(failure_note)
            .with_notes(check_tool_overload(median_round))
    }

    fn compute_median_ratio(&self, ours: &VariantRounds, reference: &VariantRounds) -> f64 {
        let pairs = ours.measurements.iter().zip(&reference.measurements);
        upper_median(
            pairs.map(|(ours, reference)| (self.get_cost)(ours) / (self.get_cost)(reference)),
        )
    }

    fn find_median_round<'a>(&self, rounds: &'a VariantRounds) -> &'a LoadMeasurement {
        median_by_key(&rounds.measurements, |measurement| (self.get_cost)(measurement))
    }
}

impl VariantRounds {
    /// Whether the load held in at least half of the rounds.
    fn holds(&self) -> bool {
        self.count_held() * 2 >= self.measurements.len()
    }

    fn count_held(&self) -> usize {
        self.measurements.iter().filter(|measurement| measurement.report.holds).count()
    }

    fn should_continue(&self) -> bool {
        self.measurements
            .iter()
            .filter_map(|measurement| measurement.report.worst_delivered_fraction())
            .all(|fraction| fraction >= MIN_FRACTION_TO_CONTINUE)
    }
}

#[cfg(test)]
mod tests {
    use super::{ServerVariant::*, *};

    #[test]
    fn baseline_follows_our_server_only_in_rows_with_peers() {
        let select_names = |variants, has_baseline| -> Vec<_> {
            select_variants(variants, has_baseline).iter().map(ToString::to_string).collect()
        };
        assert_eq!(select_names(&[Thoughts, Node], true), ["Thoughts", "Baseline", "Node ws"]);
        assert_eq!(select_names(&[Thoughts, Node], false), ["Thoughts", "Node ws"]);
        assert_eq!(select_names(&[Thoughts], true), ["Thoughts"]);
    }
}
