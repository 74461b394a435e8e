//! Medians. Each function panics if its input is empty.

/// Returns the item with the median `key`, or the higher of the middle two.
pub(crate) fn median_by_key<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> f64) -> T {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort_by(|a, b| key(a).total_cmp(&key(b)));
    items.swap_remove(items.len() / 2)
}

/// Returns the middle value, or the higher of the middle two. Used for the rounds of one run.
pub(crate) fn upper_median(values: impl IntoIterator<Item = f64>) -> f64 {
    median_by_key(values, |&value| value)
}

/// Returns the middle value, or the mean of the middle two. Used across runs.
pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn medians_differ_only_for_an_even_count() {
        let (odd, even) = ([9.0, 1.0, 2.0], [9.0, 1.0, 2.0, 4.0]);
        assert_eq!((median(odd), upper_median(odd)), (2.0, 2.0));
        assert_eq!((median(even), upper_median(even)), (3.0, 4.0));
    }
}
