//! Outcomes that mostly sit at a bound.
//!
//! Their variance depends on their mean, and few events make its estimate too small. A mean then gets a score
//! interval, as Wilson's is for a share.

use serde::{Deserialize, Serialize};

use crate::distribution::OutcomeScale;

/// How outcomes lie against the lowest and the highest that are possible.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Events {
    rows: usize,
    at_bound: [usize; 2],
    /// For each bound, the sum of the distances from it, and of their squares.
    distances: [[f64; 2]; 2],
}

/// Standardised.
pub(super) fn bounds(scale: &OutcomeScale) -> [Option<f64>; 2] {
    [scale.lowest, scale.highest].map(|bound| bound.map(|bound| scale.latent(bound)))
}

impl Events {
    pub(crate) fn add(&mut self, outcome: f64, scale: &OutcomeScale) {
        self.rows += 1;
        for (side, bound) in bounds(scale).into_iter().enumerate() {
            let Some(distance) = bound.map(|bound| (outcome - bound).abs()) else { continue };
            self.at_bound[side] += usize::from(distance == 0.0);
            self.distances[side][0] += distance;
            self.distances[side][1] += distance * distance;
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
        self.at_bound.iter_mut().zip(other.at_bound).for_each(|(count, more)| *count += more);
        let sums = self.distances.as_flattened_mut().iter_mut();
        sums.zip(other.distances.as_flattened()).for_each(|(sum, more)| *sum += more);
    }

    /// The size of a typical event, if most outcomes are none.
    pub(crate) fn jump(&self, scale: &OutcomeScale) -> Option<f64> {
        let [at_lowest, at_highest] = self.at_bound;
        if 2 * (at_lowest + at_highest) < self.rows.max(1) {
            return None;
        }
        let [sum, squares] = self.distances[usize::from(at_highest > at_lowest)];
        let unseen = if scale.whole_numbers { 1.0 / scale.spread } else { 1.0 };
        Some(if sum > 0.0 { squares / sum } else { unseen })
    }
}

/// How far below and above `mean` the true means lie from which it is at most `reach` errors away, if a variance is
/// proportional to the distances from the bounds. `one_event` is what one more event would add to the mean.
pub(super) fn score_margins(
    mean: f64,
    variance: f64,
    one_event: f64,
    reach: f64,
    scale: &OutcomeScale,
) -> [f64; 2] {
    // The variance's shape at the mean, its slope there, its curvature, and the distance between the bounds.
    let [shape, slope, curvature, width] = match bounds(scale) {
        [Some(low), Some(high)] => [(mean - low) * (high - mean), low + high - 2.0 * mean, -1.0, high - low],
        [Some(low), None] => [mean - low, 1.0, 0.0, 1.0],
        [None, high] => [high.unwrap_or(mean) - mean, -1.0, 0.0, 1.0],
    };
    let factor = reach * reach * (variance.max(0.0) + one_event * one_event) / (shape + width * one_event);
    let a = 1.0 - factor * curvature;
    let half_b = 0.5 * factor * slope;
    let root = (half_b * half_b + a * factor * shape).sqrt();
    [(root - half_b) / a, (root + half_b) / a]
}
