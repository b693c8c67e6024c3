//! The shares that fit the pairs best, with profile-likelihood intervals.
//!
//! The three numbers are often weakly identified and may lie on a boundary, where Wald intervals and
//! equal-tailed credible ones both fail. So the likelihood is searched on a grid.

use super::pairs::{Band, Pair};
use crate::evaluate::Estimate;
use crate::model::{CouplingSource, Shares};
use crate::numeric::normal_quantile;

const SHARE_STEPS: usize = 100;
/// Reaches from 0.02 to 3, evenly spaced in their logarithm.
const LEAST_REACH: f64 = 0.02;
const REACH_RATIO: f64 = 1.11;
const REACHES: i32 = 49;

pub(super) struct Profile {
    points: Vec<(Shares, f64)>,
    pub best: Shares,
    /// The log-likelihood above which a point is inside the intervals.
    floor: f64,
}

/// A weak pull toward the default, which settles what the pairs leave open. Intervals do not use it.
fn log_prior(shares: &Shares) -> f64 {
    let default = Shares::DEFAULT;
    let misses = [
        (shares.shared - default.shared) / 0.5,
        (shares.noise - default.noise) / 0.5,
        (shares.reach / default.reach).ln() / 1.5,
    ];
    -0.5 * misses.iter().map(|miss| miss * miss).sum::<f64>()
}

/// How much more the estimate varies than the likelihood claims, by the sandwich formula for a common shift
/// of all correlations. Pairs that share a unit are not independent, and the copula may not be Gaussian.
fn inflation(pairs: &[Pair], shares: &Shares) -> f64 {
    const STEP: f64 = 0.05;
    let mut slopes = vec![0.0; pairs.iter().map(|pair| pair.unit + 1).max().unwrap_or(0)];
    let mut curvature = 0.0;
    for pair in pairs {
        let z = shares.correlation(pair.squared_distance).atanh().clamp(STEP, 3.0);
        let [below, at, above] = [z - STEP, z, z + STEP].map(|z| pair.log_likelihood(z.tanh()));
        slopes[pair.unit] += (above - below) / (2.0 * STEP);
        curvature -= (above - 2.0 * at + below) / (STEP * STEP);
    }
    let ratio = slopes.iter().map(|slope| slope * slope).sum::<f64>() / curvature;
    if ratio.is_finite() { ratio.max(1.0) } else { 1.0 }
}

impl Profile {
    pub(super) fn new(pairs: &[Pair], bands: &[Band], level: f64) -> Self {
        let share = |step: usize| step as f64 / SHARE_STEPS as f64;
        let mut points = Vec::new();
        for step in 0..REACHES {
            let reach = LEAST_REACH * REACH_RATIO.powi(step);
            let fading = Shares { shared: 0.0, noise: 0.0, reach, source: CouplingSource::Calibrated };
            let closeness: Vec<f64> =
                bands.iter().map(|band| fading.correlation(band.squared_distance)).collect();
            for shared in 0..=SHARE_STEPS {
                for noise in 0..=SHARE_STEPS - shared {
                    let shares = Shares { shared: share(shared), noise: share(noise), ..fading };
                    let of_band = |(band, &k): (&Band, &f64)| band.log_likelihood(shares.correlation_at(k));
                    points.push((shares, bands.iter().zip(&closeness).map(of_band).sum::<f64>()));
                }
            }
        }
        let merit = |point: &(Shares, f64)| point.1 + log_prior(&point.0);
        let best =
            points.iter().max_by(|a, b| merit(a).total_cmp(&merit(b))).map_or(Shares::DEFAULT, |p| p.0);
        let highest = points.iter().map(|point| point.1).fold(f64::NEG_INFINITY, f64::max);
        // Half of the level's point of χ² with one degree of freedom.
        let drop = 0.5 * normal_quantile(0.5 + 0.5 * level).powi(2);
        Self { points, best, floor: highest - drop * inflation(pairs, &best) }
    }

    /// A share, or a correlation, with its interval. The true ends lie between the last point inside and
    /// the first outside, so the intervals go out to the latter.
    pub(super) fn share(&self, of: impl Fn(&Shares) -> f64) -> Estimate {
        let (Estimate { value, low, high }, step) = (self.on_the_grid(of), 1.0 / SHARE_STEPS as f64);
        Estimate { value, low: (low - step).max(0.0), high: (high + step).min(1.0) }
    }

    pub(super) fn reach(&self) -> Estimate {
        let Estimate { value, low, high } = self.on_the_grid(|shares| shares.reach);
        let low = if low > LEAST_REACH { low / REACH_RATIO } else { 0.0 };
        Estimate { value, low, high: high * REACH_RATIO }
    }

    fn on_the_grid(&self, of: impl Fn(&Shares) -> f64) -> Estimate {
        let value = of(&self.best);
        let plausible = self.points.iter().filter(|point| point.1 >= self.floor).map(|point| of(&point.0));
        let (low, high) = plausible.fold((value, value), |(low, high), x| (low.min(x), high.max(x)));
        Estimate { value, low, high }
    }
}
