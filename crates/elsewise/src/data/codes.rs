//! Whether whole numbers are names, such as those of shops, and not amounts.

use std::collections::BTreeMap;

use crate::numeric::summary::mean;

/// A learner can give each of fewer numbers a value of its own.
const FEWEST_CODES: usize = 5;

/// How much the mean of something jumps between neighbouring whole numbers.
#[derive(Clone, Copy)]
pub(super) struct Roughness {
    /// Against a smooth curve.
    z_score: f64,
    /// The jumps' share of the variance between the numbers. It is one for names.
    share_between: f64,
    /// Their share of all the variance.
    share_of_all: f64,
}

impl Roughness {
    /// Of `targets` along `values`, on the rows that are `taken`. None unless those are whole numbers that repeat.
    pub(super) fn of(values: &[f64], targets: &[f64], taken: &[usize]) -> Option<Self> {
        if !values.iter().all(|value| value.is_nan() || value.fract() == 0.0) {
            return None;
        }
        let mut levels = BTreeMap::<i64, Vec<f64>>::new();
        for &at in taken.iter().filter(|&&at| !values[at].is_nan()) {
            levels.entry(values[at] as i64).or_default().push(targets[at]);
        }
        let count = levels.len() as f64;
        let rows = levels.values().map(Vec::len).sum::<usize>() as f64;
        if levels.len() < FEWEST_CODES || rows < 2.0 * count {
            return None;
        }
        let squares =
            |own: &[f64], centre: f64| own.iter().map(|value| (value - centre).powi(2)).sum::<f64>();
        let overall = levels.values().flatten().sum::<f64>() / rows;
        let total = levels.values().map(|own| squares(own, overall)).sum::<f64>() / (rows - 1.0);
        let noise = levels.values().map(|own| squares(own, mean(own))).sum::<f64>() / (rows - count);

        // Each jump's square is the noise, plus twice the roughness times its weight.
        let means = Vec::from_iter(levels.values().map(|own| (mean(own), own.len() as f64)));
        let (mut weights, mut excess) = (0.0, 0.0);
        for pair in means.windows(2) {
            let weight = (pair[0].1.recip() + pair[1].1.recip()).recip();
            weights += weight;
            excess += weight * (pair[1].0 - pair[0].0).powi(2) - noise;
        }
        let roughness = excess / (2.0 * weights);
        Some(Self {
            z_score: excess / (noise * (3.0 * count).sqrt()),
            share_between: roughness / (total - noise).max(f64::MIN_POSITIVE),
            share_of_all: roughness / total,
        })
    }

    /// Enough to offer the learners both readings.
    pub(super) fn is_likely(self) -> bool {
        self.z_score > 3.5 && self.share_between > 0.3
    }

    /// Enough to refuse the one reading that is possible.
    pub(super) fn is_beyond_doubt(self) -> bool {
        self.z_score > 6.0 && self.share_between > 0.5 && self.share_of_all > 0.1
    }
}
