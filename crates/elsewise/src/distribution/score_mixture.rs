//! The law of a normal score under several couplings, each with its chance.

use super::mixture::score_of_tails;
use super::{ScoreLaw, gaussian};
use crate::numeric::solve_increasing;
use crate::numeric::summary::softmax;

/// Weights that sum to one, each with a law and a shift of it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ScoreMixture(Vec<(f64, (ScoreLaw, f64))>);

impl From<ScoreLaw> for ScoreMixture {
    fn from(law: ScoreLaw) -> Self {
        Self(vec![(1.0, (law, 0.0))])
    }
}

impl ScoreMixture {
    /// Copies of one law are that law.
    pub(crate) fn of(laws: Vec<(f64, (ScoreLaw, f64))>) -> Self {
        if laws.iter().all(|(_, law)| *law == laws[0].1) { Self(vec![(1.0, laws[0].1)]) } else { Self(laws) }
    }

    pub(super) fn is_standard(&self) -> bool {
        self.0.iter().all(|(_, law)| *law == (ScoreLaw::STANDARD, 0.0))
    }

    pub(super) fn is_certain(&self) -> bool {
        self.0.iter().all(|(_, (law, _))| law.is_certain())
    }

    fn mean_of(&self, value: impl Fn(&(ScoreLaw, f64)) -> f64) -> f64 {
        self.0.iter().map(|(weight, law)| weight * value(law)).sum()
    }

    fn log_mean_of(&self, log_value: impl Fn(&(ScoreLaw, f64)) -> f64) -> f64 {
        softmax(&mut Vec::from_iter(self.0.iter().map(|(weight, law)| weight.ln() + log_value(law))))
    }

    pub(super) fn cdf(&self, z: f64) -> f64 {
        self.mean_of(|(law, shift)| law.cdf(z - shift))
    }

    pub(super) fn survival(&self, z: f64) -> f64 {
        self.mean_of(|(law, shift)| law.survival(z - shift))
    }

    pub(super) fn log_density(&self, z: f64) -> f64 {
        self.log_mean_of(|(law, shift)| law.log_density(z - shift))
    }

    pub(super) fn log_mass(&self, low: f64, high: f64) -> f64 {
        self.log_mean_of(|(law, shift)| law.log_mass(low - shift, high - shift))
    }

    pub(super) fn quantile(&self, level: f64) -> f64 {
        let own = Vec::from_iter(self.0.iter().map(|(_, (law, shift))| shift + law.quantile(level)));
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
