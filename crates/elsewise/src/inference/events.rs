//! Outcomes that mostly sit at a bound.
//!
//! Their variance depends on their mean, and few events make its estimate too small. A mean then gets a score
//! interval, as Wilson's is for a share.

use serde::{Deserialize, Serialize};

use crate::distribution::OutcomeScale;

/// Fewer events do not show which rows can have one.
const FEWEST_EVENTS: usize = 3;

/// How outcomes lie against the lowest and the highest that are possible.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Events {
    rows: usize,
    at_bound: [usize; 2],
    /// For each bound, the sum of the distances from it, and of their squares.
    distances: [[f64; 2]; 2],
    /// For each bound, the sum of the weights of the rows that are off it, and of their squares.
    weights_off: [[f64; 2]; 2],
    /// The same of all rows.
    weights: [f64; 2],
}

/// Standardised.
pub(super) fn bounds(scale: &OutcomeScale) -> [Option<f64>; 2] {
    [scale.lowest, scale.highest].map(|bound| bound.map(|bound| scale.latent(bound)))
}

fn add_powers([sum, squares]: &mut [f64; 2], value: f64, count: f64) {
    *sum += count * value;
    *squares += count * value * value;
}

impl Events {
    /// Adds `count` equal rows.
    pub(crate) fn add(&mut self, outcome: f64, weight: f64, count: f64, scale: &OutcomeScale) {
        self.rows += count as usize;
        add_powers(&mut self.weights, weight, count);
        for (side, bound) in bounds(scale).into_iter().enumerate() {
            let Some(distance) = bound.map(|bound| (outcome - bound).abs()) else { continue };
            self.at_bound[side] += usize::from(distance == 0.0) * count as usize;
            add_powers(&mut self.distances[side], distance, count);
            add_powers(&mut self.weights_off[side], weight * f64::from(distance != 0.0), count);
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
        self.at_bound.iter_mut().zip(other.at_bound).for_each(|(count, more)| *count += more);
        let sums = self.distances.iter_mut().chain(&mut self.weights_off).chain([&mut self.weights]);
        let more = other.distances.iter().chain(&other.weights_off).chain([&other.weights]);
        sums.flatten().zip(more.flatten()).for_each(|(sum, more)| *sum += more);
    }

    /// The weight of a typical event over that of a typical row, and at most one. It is small where only a sample of the
    /// rows with no event was kept.
    pub(crate) fn relative_weight(&self) -> f64 {
        // Events may be most of the rows that were kept, and still the least of the population.
        let weight_off =
            |side: usize| if self.at_bound[side] > 0 { self.weights_off[side][0] } else { f64::INFINITY };
        let side = usize::from(weight_off(1) < weight_off(0));
        if self.rows - self.at_bound[side] < FEWEST_EVENTS {
            return 1.0;
        }
        let typical = |[sum, squares]: [f64; 2]| squares / sum;
        (typical(self.weights_off[side]) / typical(self.weights)).min(1.0)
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
