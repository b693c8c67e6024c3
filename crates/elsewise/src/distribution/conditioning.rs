//! A centred Gaussian process, given many records that are each a point or an interval.
//!
//! The process at the records is a pivoted Cholesky factor times standard normal weights, which the records update one
//! at a time. That is exact for points. Intervals are taken by expectation propagation. Beyond the rank that is kept,
//! what the factor leaves of a record counts as its noise.

use nalgebra::{DMatrix, DVector};

use super::{TruncatedNormal, gaussian};
use crate::numeric::Factor;

const MOST_RANK: usize = 128;
/// Of a record's variance. Records that contradict a coupling with no noise are then averaged.
const LEAST_NOISE: f64 = 1e-8;
const SWEEPS: usize = 4;

pub(crate) struct Conditioned {
    factor: Factor,
    mean: DVector<f64>,
    covariance: DMatrix<f64>,
    /// The log density of the points, times the chance of the intervals.
    pub log_evidence: f64,
}

/// One more place of the process.
pub(crate) struct Projected {
    pub mean: f64,
    row: DVector<f64>,
    /// What the records explain of its covariance with another row, as a linear form in that row.
    explained: DVector<f64>,
}

impl Projected {
    /// From their covariance before the records.
    pub(crate) fn covariance(&self, other: &Self, before: f64) -> f64 {
        before - self.explained.dot(&other.row)
    }
}

impl Conditioned {
    /// `covariance` is between the structural parts of two records, and `variance` is a record's own, with its noise.
    /// With `is_refined`, intervals are revisited, which changes no evidence.
    pub(crate) fn new(
        records: &[TruncatedNormal],
        covariance: impl Fn(usize, usize) -> f64,
        variance: impl Fn(usize) -> f64,
        is_refined: bool,
    ) -> Self {
        let factor = Factor::of_rank(records.len(), MOST_RANK, covariance);
        let rank = factor.rank();
        let mut state = Self {
            factor,
            mean: DVector::zeros(rank),
            covariance: DMatrix::identity(rank, rank),
            log_evidence: 0.0,
        };
        // For each record, the precision that it has added, and that times its mean.
        let mut sites = vec![(0.0, 0.0); records.len()];
        let (points, intervals): (Vec<usize>, Vec<usize>) =
            (0..records.len()).partition(|&at| records[at].is_point());
        let again = intervals.iter().cycle().take(intervals.len() * if is_refined { SWEEPS - 1 } else { 0 });
        for (turn, &at) in points.iter().chain(&intervals).chain(again).enumerate() {
            let log_chance = state.update(at, records[at], variance(at), &mut sites[at]);
            state.log_evidence += if turn < records.len() { log_chance } else { 0.0 };
        }
        state
    }

    /// Replaces a record's site, and gives the log of its chance given the other sites.
    fn update(&mut self, at: usize, record: TruncatedNormal, variance: f64, site: &mut (f64, f64)) -> f64 {
        let row = DVector::from_iterator(self.mean.len(), self.factor.row(at));
        let (pull, noise) =
            (&self.covariance * &row, (variance - row.norm_squared()).max(LEAST_NOISE * variance));
        let (mean, spread) = (row.dot(&self.mean), row.dot(&pull).max(0.0));
        let kept = (1.0 - spread * site.0).max(1e-9);
        let (cavity_mean, cavity) = ((mean - spread * site.1) / kept, spread / kept);

        let deviation = (cavity + noise).sqrt();
        let standard = TruncatedNormal::between(
            (record.low - cavity_mean) / deviation,
            (record.high - cavity_mean) / deviation,
        );
        let (log_chance, shift, left) = match standard.is_point() {
            true => (gaussian::log_density(standard.low) - deviation.ln(), standard.low, 0.0),
            false => standard.moments(),
        };
        let divisor = noise + left * cavity;
        let next = ((1.0 - left) / divisor, (shift * deviation + (1.0 - left) * cavity_mean) / divisor);
        let (precision, shifted) = (next.0 - site.0, next.1 - site.1);
        self.mean.axpy((shifted - precision * mean) / (1.0 + precision * spread), &pull, 1.0);
        self.covariance.ger(-precision / (1.0 + precision * spread), &pull, &pull, 1.0);
        *site = next;
        log_chance
    }

    /// `covariance` is that of the place with each record.
    pub(crate) fn project(&self, covariance: impl Fn(usize) -> f64) -> Projected {
        let row = DVector::from(self.factor.row_of(covariance));
        Projected { mean: row.dot(&self.mean), explained: &row - &self.covariance * &row, row }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::checks::assert_near;
    use crate::numeric::normal_slices;

    /// A state of variance 0.6 that all records share, each with noise of 0.4.
    fn of_the_state(records: &[TruncatedNormal]) -> (f64, f64, f64) {
        let found = Conditioned::new(records, |_, _| 0.6, |_| 1.0, true);
        let state = found.project(|_| 0.6);
        (state.mean, state.covariance(&state, 0.6), found.log_evidence)
    }

    #[test]
    fn points_give_the_closed_form_and_intervals_nearly_the_quadrature() {
        let (mean, variance, evidence) = of_the_state(&[0.5, 1.5].map(TruncatedNormal::at));
        assert_near!(mean, 0.6 * 2.0 / 1.6, 1e-12);
        assert_near!(variance, 0.6 - 0.72 / 1.6, 1e-12);
        assert_near!(evidence, -(std::f64::consts::TAU * 0.8).ln() - 0.5 * (2.5 - 1.2 * 0.75) / 0.64, 1e-12);

        let ends = [
            (0.3, f64::INFINITY),
            (-0.2, f64::INFINITY),
            (f64::NEG_INFINITY, 1.0),
            (0.0, 0.8),
            (0.5, f64::INFINITY),
        ];
        let chance = |state: f64| {
            ends.iter()
                .map(|(low, high)| {
                    gaussian::mass((low - state) / 0.4f64.sqrt(), (high - state) / 0.4f64.sqrt())
                })
                .product::<f64>()
        };
        let moment = |power: i32| {
            normal_slices(20_000)
                .map(|z| z * 0.6f64.sqrt())
                .map(|state| state.powi(power) * chance(state) / 2e4)
                .sum::<f64>()
        };
        let (mean, variance, evidence) =
            of_the_state(&ends.map(|(low, high)| TruncatedNormal::between(low, high)));
        assert_near!(mean, moment(1) / moment(0), 2e-3);
        assert_near!(variance, moment(2) / moment(0) - mean * mean, 3e-3);
        assert_near!(evidence, moment(0).ln(), 0.03);
    }
}
