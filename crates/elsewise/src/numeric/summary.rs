//! Summaries of a sample.

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Of pairs of a value and its weight.
pub(crate) fn weighted_mean(pairs: impl IntoIterator<Item = (f64, f64)>) -> f64 {
    let add = |(sum, total): (f64, f64), (value, weight): (f64, f64)| (sum + weight * value, total + weight);
    let (sum, total) = pairs.into_iter().fold((0.0, 0.0), add);
    sum / total
}

/// The least and the greatest. Of no values, they are `f64::MAX` and `f64::MIN`.
pub(crate) fn extremes(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values.into_iter().fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
}

pub(crate) fn standard_deviation(values: &[f64]) -> f64 {
    let centre = mean(values);
    // Dividing by the largest deviation first keeps the squares from overflowing.
    let largest = values.iter().fold(f64::MIN_POSITIVE, |largest, value| largest.max((value - centre).abs()));
    let squares: f64 = values.iter().map(|value| ((value - centre) / largest).powi(2)).sum();
    largest * (squares / (values.len().max(2) - 1) as f64).sqrt()
}

pub(crate) fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The quantile of sorted values, by linear interpolation.
pub(crate) fn quantile(sorted: &[f64], level: f64) -> f64 {
    let position = level * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    below + position.fract() * (above - below)
}

/// A centre and a positive spread of sorted values that a few wild ones cannot move.
pub(crate) fn robust_centre_and_spread(sorted: &[f64]) -> (f64, f64) {
    let trimmed = (sorted.len() / 100).max(1).min((sorted.len() - 1) / 2);
    let (low, high) = (sorted[trimmed], sorted[sorted.len() - 1 - trimmed]);
    let kept: Vec<f64> = if low < high {
        sorted.iter().map(|value| value.clamp(low, high)).collect()
    } else {
        sorted.to_vec()
    };
    let spread = if kept[0] < kept[kept.len() - 1] { standard_deviation(&kept) } else { 1.0 };
    (mean(&kept), spread)
}

pub(crate) fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let (mean_a, mean_b, sd_a, sd_b) = (mean(a), mean(b), standard_deviation(a), standard_deviation(b));
    let products: f64 = a.iter().zip(b).map(|(a, b)| (a - mean_a) / sd_a * ((b - mean_b) / sd_b)).sum();
    products / (a.len().max(2) - 1) as f64
}

/// Each value's rank, with ties sharing their middle rank.
pub(crate) fn ranks(values: &[f64]) -> Vec<f64> {
    let order = sorted(values.to_vec());
    let rank = |value: &f64| order.partition_point(|x| x < value) + order.partition_point(|x| x <= value);
    values.iter().map(|value| 0.5 * rank(value) as f64).collect()
}

pub(crate) fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// Turns log weights into weights that sum to one, and returns the log of their former sum.
pub(crate) fn softmax(log_weights: &mut [f64]) -> f64 {
    if let [only] = log_weights {
        return std::mem::replace(only, 1.0);
    }
    let largest = log_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if largest == f64::NEG_INFINITY && !log_weights.iter().any(|weight| weight.is_nan()) {
        log_weights.fill(1.0 / log_weights.len() as f64);
        return largest;
    }
    log_weights.iter_mut().for_each(|weight| *weight = (*weight - largest).exp());
    let total: f64 = log_weights.iter().sum();
    log_weights.iter_mut().for_each(|weight| *weight /= total);
    largest + total.ln()
}
