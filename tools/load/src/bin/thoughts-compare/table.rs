//! Formats the comparison as a Markdown table.

use comfy_table::{Table, presets};

use crate::{
    benchmark::RowResult,
    cell::{NumberFormat, Quantity, TableCell, summarize_cells},
    rows::ComparisonRow,
    variant::ServerFamily,
};

/// A row, and its result in each run.
pub(crate) struct RowRuns {
    pub(crate) row: &'static ComparisonRow,
    pub(crate) results: Vec<RowResult>,
}

/// The baseline's columns appear only if `has_baseline`.
pub(crate) fn format_table(rows: &[RowRuns], has_baseline: bool) -> String {
    let is_shown = |family: &ServerFamily| has_baseline || *family != ServerFamily::Baseline;
    let families: Vec<_> = ServerFamily::ALL.into_iter().filter(is_shown).collect();
    let references: Vec<_> = ServerFamily::REFERENCES.into_iter().filter(is_shown).collect();

    let mut header = vec!["Workload".to_owned()];
    header.extend(families.iter().map(|family| family.name().to_owned()));
    header.extend(references.iter().map(|family| format!("Thoughts ÷ {}", family.name())));
    header.push("Target".into());
    let mut table = Table::new();
    table.load_preset(presets::ASCII_MARKDOWN).set_header(header);

    for RowRuns { row, results } in rows {
        let mut texts = vec![row.description.to_owned()];
        for family in &families {
            let cells = results.iter().filter_map(|result| result.cells.get(family).cloned());
            texts.push(summarize_cells(cells, results.len()));
        }
        for family in &references {
            let ratios = results.iter().filter_map(|result| result.ratios.get(family));
            let cells = ratios
                .map(|&ratio| TableCell::new([Quantity::new("{}", ratio, NumberFormat::Fixed(2))]));
            texts.push(summarize_cells(cells, results.len()));
        }
        texts.push(row.target.into());
        table.add_row(texts);
    }
    table.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rows::list_rows;

    /// Returns the header and the one row of a table with three runs.
    fn format_example(has_baseline: bool) -> [Vec<String>; 2] {
        let results = [1.25, 0.5, 1.0].map(|ratio| RowResult {
            ratios: [(ServerFamily::Baseline, ratio)].into(),
            ..RowResult::default()
        });
        let row = RowRuns { row: list_rows().next().unwrap(), results: results.into() };
        let table = format_table(&[row], has_baseline);
        let lines: Vec<_> = table.lines().map(|line| line.trim_matches('|')).collect();
        [lines[0], lines[2]].map(|line| line.split('|').map(|text| text.trim().into()).collect())
    }

    #[test]
    fn baseline_columns_are_hidden_by_default() {
        let [header, _] = format_example(false);
        assert_eq!(header, ["Workload", "Thoughts", "Bun", "Node ws", "Thoughts ÷ Bun", "Target"]);
    }

    #[test]
    fn baseline_ratio_is_summarized_in_its_own_column() {
        let [header, row] = format_example(true);
        assert_eq!([&header[2], &header[5]], ["Baseline", "Thoughts ÷ Baseline"]);
        assert_eq!(row[5..7], ["1.00 [0.50 to 1.25]", ""]);
    }
}
