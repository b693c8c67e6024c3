//! Order statistics that are always one of the values, so that they can be shown as they were recorded.

/// The values in order, without blanks.
pub(super) fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
    values.sort_by(f64::total_cmp);
    values
}

/// The item that lies a share of the way through a list that is not empty.
pub(super) fn along<T: Copy>(items: &[T], share: f64) -> T {
    items[(share * (items.len() - 1) as f64).round() as usize]
}

pub(super) fn quantile(sorted: &[f64], level: f64) -> f64 {
    if sorted.is_empty() { f64::NAN } else { along(sorted, level) }
}

pub(super) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// At most `most` items at even distances, the first and the last among them.
pub(super) fn thinned<T: Clone>(items: &[T], most: usize) -> Vec<T> {
    if items.len() <= most {
        return items.to_vec();
    }
    (0..most).map(|index| items[index * (items.len() - 1) / (most - 1)].clone()).collect()
}
