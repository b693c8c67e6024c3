//! The law of a normal score under several couplings, each with its chance.

use super::mixture::score_of_tails;
use super::{ScoreLaw, gaussian};
use crate::numeric::solve_increasing;
use crate::numeric::summary::softmax;

/// The weights sum to one.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ScoreMixture(pub Vec<(f64, ScoreLaw)>);

impl From<ScoreLaw> for ScoreMixture {
    fn from(law: ScoreLaw) -> Self {
        Self(vec![(1.0, law)])
    }
}

impl ScoreMixture {
    pub(super) fn is_standard(&self) -> bool {
        self.0.iter().all(|(_, law)| *law == ScoreLaw::STANDARD)
    }

    pub(super) fn is_certain(&self) -> bool {
        self.0.iter().all(|(_, law)| law.is_certain())
    }

    fn mean_of(&self, value: impl Fn(&ScoreLaw) -> f64) -> f64 {
        self.0.iter().map(|(weight, law)| weight * value(law)).sum()
    }

    fn log_mean_of(&self, log_value: impl Fn(&ScoreLaw) -> f64) -> f64 {
        softmax(&mut Vec::from_iter(self.0.iter().map(|(weight, law)| weight.ln() + log_value(law))))
    }

    pub(super) fn cdf(&self, z: f64) -> f64 {
        self.mean_of(|law| law.cdf(z))
    }

    pub(super) fn survival(&self, z: f64) -> f64 {
        self.mean_of(|law| law.survival(z))
    }

    pub(super) fn log_density(&self, z: f64) -> f64 {
        self.log_mean_of(|law| law.log_density(z))
    }

    pub(super) fn log_mass(&self, low: f64, high: f64) -> f64 {
        self.log_mean_of(|law| law.log_mass(low, high))
    }

    pub(super) fn quantile(&self, level: f64) -> f64 {
        let own = Vec::from_iter(self.0.iter().map(|(_, law)| law.quantile(level)));
        let start: f64 = self.0.iter().zip(&own).map(|((weight, _), own)| weight * own).sum();
        // It lies between the least and the greatest of those.
        let reach = own.iter().fold(0.0, |reach, own| f64::max(reach, (own - start).abs()));
        if reach < 1e-9 || self.is_certain() {
            return start;
        }
        let miss = |z: f64| {
            let reached = score_of_tails(self.cdf(z), self.survival(z));
            (
                reached - gaussian::quantile(level),
                (self.log_density(z) - gaussian::log_density(reached)).exp(),
            )
        };
        solve_increasing(miss, start, reach)
    }
}
