//! A table cell from one run, and the summary of that cell over repeated runs.

use indicatif::DecimalBytes;

use crate::statistics::median;

/// One run's result in one cell. It prints as `verdict; quantity, quantity (note; note)`.
#[derive(Clone, Default)]
pub(crate) struct TableCell {
    pub(crate) verdict: Option<String>,
    /// Every run of a cell must have the same quantities in the same order.
    pub(crate) quantities: Vec<Quantity>,
    pub(crate) notes: Vec<String>,
}

/// A measured value, and how to print it.
#[derive(Clone)]
pub(crate) struct Quantity {
    /// The text around the value, which replaces `{}`.
    template: String,
    value: f64,
    format: NumberFormat,
}

#[derive(Clone, Copy)]
pub(crate) enum NumberFormat {
    /// With this many decimal places.
    Fixed(usize),
    /// With a sign and one decimal place.
    Signed,
    /// A fraction as a percentage, with one decimal place.
    Percent,
    Bytes,
    BytesPerSecond,
}

impl TableCell {
    pub(crate) fn new(quantities: impl Into<Vec<Quantity>>) -> Self {
        Self { quantities: quantities.into(), ..Self::default() }
    }

    pub(crate) fn with_verdict(self, verdict: String) -> Self {
        Self { verdict: Some(verdict), ..self }
    }

    pub(crate) fn with_notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }
}

impl Quantity {
    pub(crate) fn new(template: &str, value: f64, format: NumberFormat) -> Self {
        Self { template: template.into(), value, format }
    }
}

impl NumberFormat {
    fn apply(self, value: f64) -> String {
        match self {
            Self::Fixed(precision) => format!("{value:.precision$}"),
            Self::Signed => format!("{value:+.1}"),
            Self::Percent => format!("{:.1}%", value * 100.0),
            Self::Bytes => DecimalBytes(value as u64).to_string(),
            Self::BytesPerSecond => format!("{}/s", DecimalBytes(value as u64)),
        }
    }
}

/// Formats the results of one cell from `run_count` runs, of which some may have given none.
///
/// With several results, each quantity is `median [min to max]`. A verdict or note that only some
/// of them have is followed by its count.
pub(crate) fn summarize_cells(
    cells: impl IntoIterator<Item = TableCell>,
    run_count: usize,
) -> String {
    let cells: Vec<_> = cells.into_iter().collect();
    let Some(first) = cells.first() else { return String::new() };

    let mut parts = count_texts(cells.iter().flat_map(|cell| &cell.verdict), cells.len());
    let quantities: Vec<_> =
        (0..first.quantities.len()).map(|index| summarize_quantity(&cells, index)).collect();
    if !quantities.is_empty() {
        parts.push(quantities.join(", "));
    }
    let mut notes = count_texts(cells.iter().flat_map(|cell| &cell.notes), cells.len());
    if cells.len() < run_count {
        notes.push(format!("from {} of {run_count} runs", cells.len()));
    }
    let text = parts.join("; ");
    if notes.is_empty() { text } else { format!("{text} ({})", notes.join("; ")) }
}

fn summarize_quantity(cells: &[TableCell], index: usize) -> String {
    let Quantity { template, format, .. } = &cells[0].quantities[index];
    let values = || cells.iter().map(|cell| cell.quantities[index].value);
    let mut text = format.apply(median(values()));
    if cells.len() > 1 {
        let min = format.apply(values().fold(f64::INFINITY, f64::min));
        let max = format.apply(values().fold(f64::NEG_INFINITY, f64::max));
        text += &format!(" [{min} to {max}]");
    }
    template.replace("{}", &text)
}

/// Returns the distinct `texts` in order of appearance, with a count unless every run has the text.
fn count_texts<'a>(texts: impl Iterator<Item = &'a String>, run_count: usize) -> Vec<String> {
    let texts: Vec<_> = texts.collect();
    let mut distinct = Vec::new();
    for (index, &text) in texts.iter().enumerate() {
        if texts[..index].contains(&text) {
            continue;
        }
        match texts.iter().filter(|&&other| other == text).count() {
            count if count < run_count => {
                distinct.push(format!("{text} in {count} of {run_count} runs"));
            }
            _ => distinct.push(text.clone()),
        }
    }
    distinct
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_cell(verdict: &str, p99_ms: f64, cpu: f64, notes: &[&str]) -> TableCell {
        let quantities = [
            Quantity::new("p99 {} ms", p99_ms, NumberFormat::Fixed(0)),
            Quantity::new("CPU {}", cpu, NumberFormat::Fixed(2)),
        ];
        let notes = notes.iter().map(ToString::to_string);
        TableCell::new(quantities).with_verdict(verdict.into()).with_notes(notes)
    }

    #[test]
    fn single_run_has_no_range() {
        let cell = create_cell("holds", 12.0, 0.5, &["batch 50 ms"]);
        assert_eq!(summarize_cells([cell], 1), "holds; p99 12 ms, CPU 0.50 (batch 50 ms)");
    }

    #[test]
    fn each_quantity_has_its_own_median_and_range() {
        let cells = [(30.0, 0.2), (10.0, 0.9), (14.0, 0.1)]
            .map(|(p99_ms, cpu)| create_cell("holds", p99_ms, cpu, &[]));
        assert_eq!(
            summarize_cells(cells, 3),
            "holds; p99 14 [10 to 30] ms, CPU 0.20 [0.10 to 0.90]"
        );
    }

    #[test]
    fn verdicts_and_notes_that_differ_between_runs_are_counted() {
        let cells = [("holds", &["a"][..]), ("fails", &["a", "b"]), ("holds", &["a"])].map(
            |(verdict, notes)| TableCell {
                quantities: vec![],
                ..create_cell(verdict, 0.0, 0.0, notes)
            },
        );
        assert_eq!(
            summarize_cells(cells, 3),
            "holds in 2 of 3 runs; fails in 1 of 3 runs (a; b in 1 of 3 runs)"
        );
    }

    #[test]
    fn runs_without_a_result_are_reported() {
        let cell = create_cell("holds", 1.0, 0.5, &[]);
        assert_eq!(summarize_cells([cell], 3), "holds; p99 1 ms, CPU 0.50 (from 1 of 3 runs)");
        assert_eq!(summarize_cells([], 3), "");
    }
}
