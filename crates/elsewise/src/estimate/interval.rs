//! From one or two estimated means to a 95% interval of the mean, their difference or their ratio.
//!
//! Where most outcomes sit at a bound, the variance depends on the mean, and few events make its estimate too
//! small. Each mean then gets a score interval, as Wilson's is for a share. Two are joined by the method of
//! variance estimates recovery (Newcombe, 1998; Zou and Donner, 2008).

use nalgebra::{Matrix2, Vector2};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::scores::{Reading, Variance};
use crate::distribution::OutcomeScale;

/// Where means share their rows, the variance allows for so many more events, each in a row of typical weight.
const UNSEEN_EVENTS: f64 = 2.0;

/// How outcomes lie against the lowest and the highest that are possible.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Events {
    rows: usize,
    at_bound: [usize; 2],
    /// For each bound, the sum of the distances from it, and of their squares.
    distances: [[f64; 2]; 2],
}

fn bounds(scale: &OutcomeScale) -> [Option<f64>; 2] {
    [scale.lowest, scale.highest].map(|bound| bound.map(|bound| scale.latent(bound)))
}

impl Events {
    pub(super) fn add(&mut self, outcome: f64, scale: &OutcomeScale) {
        self.rows += 1;
        for (side, bound) in bounds(scale).into_iter().enumerate() {
            let Some(distance) = bound.map(|bound| (outcome - bound).abs()) else { continue };
            self.at_bound[side] += usize::from(distance == 0.0);
            self.distances[side][0] += distance;
            self.distances[side][1] += distance * distance;
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
        self.at_bound.iter_mut().zip(other.at_bound).for_each(|(count, more)| *count += more);
        let sums = self.distances.as_flattened_mut().iter_mut();
        sums.zip(other.distances.as_flattened()).for_each(|(sum, more)| *sum += more);
    }

    /// The size of a typical event, if most outcomes are none.
    fn jump(&self, scale: &OutcomeScale) -> Option<f64> {
        let [sum, squares] = self.distances[usize::from(self.at_bound[1] > self.at_bound[0])];
        let unseen = if scale.whole_numbers { 1.0 / scale.spread } else { 1.0 };
        (2 * (self.at_bound[0] + self.at_bound[1]) >= self.rows.max(1)).then_some(if sum > 0.0 {
            squares / sum
        } else {
            unseen
        })
    }
}

/// Standardised. A lone mean is the second, and the first is then zero.
#[derive(Clone, Copy)]
pub(super) struct Means {
    pub values: Vector2<f64>,
    pub covariance: Matrix2<f64>,
    pub freedom: f64,
    pub is_pair: bool,
    /// Of each mean, unless they share rows.
    pub effective_rows: Option<[f64; 2]>,
    /// The weight that a row which matters has in the difference.
    pub typical_weight: f64,
}

impl Means {
    /// Of the second less the first.
    pub(super) fn variance(&self) -> f64 {
        self.variance_along(Vector2::new(-1.0, 1.0))
    }

    fn variance_along(&self, slopes: Vector2<f64>) -> f64 {
        slopes.dot(&(self.covariance * slopes)).max(0.0)
    }

    /// The means, each within the outcome's bounds.
    fn possible(&self, reading: &Reading) -> Vector2<f64> {
        let [lowest, highest] = bounds(&reading.scale);
        let possible =
            self.values.map(|mean| mean.max(lowest.unwrap_or(mean)).min(highest.unwrap_or(f64::INFINITY)));
        match reading.variance {
            Variance::FirstRelease => self.values,
            _ if !reading.is_bounded => self.values,
            _ if self.is_pair => possible,
            _ => Vector2::new(0.0, possible[1]),
        }
    }

    /// The means in spreads above zero.
    fn above_zero(&self, reading: &Reading) -> Vector2<f64> {
        self.possible(reading).add_scalar(reading.scale.centre / reading.scale.spread)
    }

    /// A difference of standardised means in the outcome's units, within what it can be.
    fn in_units(&self, difference: f64, reading: &Reading) -> f64 {
        let scale = &reading.scale;
        let (lowest, highest) = if reading.is_bounded { scale.bounds() } else { (f64::MIN, f64::MAX) };
        let (origin, lowest, highest) = if self.is_pair {
            (0.0, lowest - highest, highest - lowest)
        } else {
            (scale.centre, lowest, highest)
        };
        (origin + scale.spread * difference).max(lowest).min(highest)
    }

    pub(super) fn estimate(&self, reading: &Reading) -> f64 {
        let (means, sizes) = (self.possible(reading), self.above_zero(reading));
        if reading.is_ratio {
            if sizes[0] > 0.0 { sizes[1] / sizes[0] } else { f64::NAN }
        } else {
            self.in_units(means[1] - means[0], reading)
        }
    }

    pub(super) fn standard_error(&self, reading: &Reading) -> f64 {
        let sizes = self.above_zero(reading);
        if reading.is_ratio {
            return self.variance_along(Vector2::new(-sizes[1] / sizes[0], 1.0) / sizes[0]).sqrt();
        }
        reading.scale.spread * self.variance().sqrt()
    }

    /// None for a ratio of means that may be zero or less.
    pub(super) fn interval(&self, reading: &Reading, events: &Events) -> Option<(f64, f64)> {
        let quantile = StudentsT::new(0.0, 1.0, self.freedom.min(1e4)).ok()?.inverse_cdf(0.975);
        let (means, sizes) = (self.possible(reading), self.above_zero(reading));
        let jump = events.jump(&reading.scale).filter(|_| reading.variance != Variance::FirstRelease);
        let unseen = jump
            .filter(|_| self.effective_rows.is_none())
            .map_or(0.0, |jump| UNSEEN_EVENTS * (jump * self.typical_weight).powi(2));
        // For each mean, how far its own interval reaches below it and above it.
        let reach = |end: usize| match jump.zip(self.effective_rows) {
            _ if end == 0 && !self.is_pair => [0.0; 2],
            Some((jump, rows)) => score_interval(
                means[end],
                self.covariance[(end, end)],
                jump / rows[end],
                quantile,
                &reading.scale,
            ),
            None => [quantile * self.covariance[(end, end)].max(0.0).sqrt(); 2],
        };
        let ([first_below, first_above], [below, above]) = (reach(0), reach(1));
        let scatter = (self.covariance[(0, 0)] * self.covariance[(1, 1)]).sqrt();
        let correlation = if scatter > 0.0 { self.covariance[(0, 1)] / scatter } else { 0.0 };
        let joined = |a: f64, b: f64| (a * a + b * b - 2.0 * correlation * a * b).max(0.0).sqrt();
        if !reading.is_ratio {
            let end = |sign: f64, reach: f64| {
                self.in_units(means[1] - means[0] + sign * reach.hypot(quantile * unseen.sqrt()), reading)
            };
            return Some((end(-1.0, joined(first_above, below)), end(1.0, joined(first_below, above))));
        }
        if !(sizes[0] > first_below && sizes[1] >= 0.0) {
            return None;
        }
        // Fieller's: the ratios r at which the interval of the second mean less r times the first reaches zero.
        let end = |sign: f64, first: f64, second: f64| {
            let (a, b) =
                (sizes[0].powi(2) - first * first, sizes[0] * sizes[1] - correlation * first * second);
            let c = sizes[1].powi(2) - second * second - quantile * quantile * unseen;
            let root = (b * b - a * c).max(0.0).sqrt();
            if sign < 0.0 { c / (b + root).max(f64::MIN_POSITIVE) } else { (b + root) / a }
        };
        let least = if reading.scale.bounds().0 >= 0.0 { 0.0 } else { f64::NEG_INFINITY };
        Some((end(-1.0, first_above, below).max(least), end(1.0, first_below, above)))
    }
}

/// How far below and above `mean` the true means lie from which it is at most `quantile` errors away, if a variance is
/// proportional to the distances from the bounds. `one_event` is what one more event would add to the mean.
fn score_interval(mean: f64, variance: f64, one_event: f64, quantile: f64, scale: &OutcomeScale) -> [f64; 2] {
    // The variance's shape at the mean, its slope there, and its curvature.
    let (shape, slope, curvature, width) = match bounds(scale) {
        [Some(low), Some(high)] => ((mean - low) * (high - mean), low + high - 2.0 * mean, -1.0, high - low),
        [Some(low), None] => (mean - low, 1.0, 0.0, 1.0),
        [None, high] => (high.unwrap_or(mean) - mean, -1.0, 0.0, 1.0),
    };
    let factor =
        quantile * quantile * (variance.max(0.0) + one_event * one_event) / (shape + width * one_event);
    let (a, half_b) = (1.0 - factor * curvature, 0.5 * factor * slope);
    let root = (half_b * half_b + a * factor * shape).sqrt();
    [(root - half_b) / a, (root + half_b) / a]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::estimate::{Among, Method};
    use crate::numeric::checks::assert_near;

    /// The interval of two plain shares.
    fn of_shares(events: [f64; 2], rows: [f64; 2], is_ratio: bool) -> (f64, f64) {
        let scale = OutcomeScale {
            centre: 0.0,
            spread: 1.0,
            whole_numbers: true,
            lowest: Some(0.0),
            highest: Some(1.0),
        };
        let values = Vector2::from_fn(|end, _| events[end] / rows[end]);
        let covariance =
            Matrix2::from_diagonal(&Vector2::from_fn(|end, _| values[end] * (1.0 - values[end]) / rows[end]));
        let means = Means {
            values,
            covariance,
            freedom: 1e9,
            is_pair: true,
            effective_rows: Some(rows),
            typical_weight: 0.0,
        };
        let (variance, among, method) = (Variance::Corrected, Among::All, Method::default());
        let reading = Reading {
            scale,
            is_bounded: true,
            horizon: None,
            normalised: true,
            variance,
            is_ratio,
            among,
            has_arms: true,
            has_populations: true,
            method,
        };
        let mut seen = Events::default();
        [0.0, 1.0].into_iter().for_each(|outcome| seen.add(outcome, &scale));
        means.interval(&reading, &seen).unwrap()
    }

    #[test]
    fn plain_shares_get_newcombes_interval() {
        // By `confint_proportions_2indep(method="newcomb")` of statsmodels.
        for (events, rows, expected) in
            [([48.0, 56.0], [80.0, 70.0], (0.0524, 0.3339)), ([0.0, 5.0], [29.0, 56.0], (-0.0381, 0.1926))]
        {
            let (low, high) = of_shares(events, rows, false);
            assert_near!(low, expected.0, 2e-4);
            assert_near!(high, expected.1, 2e-4);
        }
    }

    #[test]
    fn a_ratio_of_shares_is_near_katzs_with_many_events_and_reaches_zero_with_none() {
        let (low, high) = of_shares([400.0, 600.0], [2000.0, 2000.0], true);
        let reach = 1.96 * (1.0 / 400.0 + 1.0 / 600.0 - 2.0 / 2000.0f64).sqrt();
        assert_near!(low, 1.5 / reach.exp(), 2e-3);
        assert_near!(high, 1.5 * reach.exp(), 2e-3);
        let (low, high) = of_shares([10.0, 0.0], [525.0, 75.0], true);
        assert!(low == 0.0 && high > 1.0);
    }
}
