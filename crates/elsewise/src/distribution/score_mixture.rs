//! The law of a normal score under several couplings, each with its chance.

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

    pub(super) fn has_an_interval(&self) -> bool {
        self.0.iter().any(|(_, (law, _))| law.has_an_interval())
    }

    pub(super) fn narrowest_scale(&self) -> f64 {
        self.0.iter().map(|(_, (law, _))| law.fresh).fold(f64::INFINITY, f64::min)
    }

    /// Nearly the same law, with a quicker cdf where it has an interval.
    pub(super) fn sliced(&self) -> Self {
        let slices = |&(weight, (law, shift)): &(f64, (ScoreLaw, f64))| {
            law.slices().into_iter().map(move |(share, slice)| (weight * share, (slice, shift)))
        };
        Self(self.0.iter().flat_map(slices).collect())
    }

    /// Two scores that lie about a standard deviation below and above its middle.
    pub(super) fn rough_interval(&self) -> [f64; 2] {
        if let [(_, (law, shift))] = self.0[..] {
            let (middle, deviation) = law.rough_place();
            return [shift + middle - deviation, shift + middle + deviation];
        }
        let middle = self.mean_of(|(law, shift)| shift + law.rough_place().0);
        let variance = self.mean_of(|(law, shift)| {
            let (own, deviation) = law.rough_place();
            deviation.powi(2) + (shift + own - middle).powi(2)
        });
        let deviation = variance.sqrt();
        [middle - deviation, middle + deviation]
    }

    #[inline(always)]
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
        if let [(_, (law, shift))] = self.0[..] {
            return shift + law.quantile(level);
        }
        let own = |(law, shift): &(ScoreLaw, f64)| shift + law.quantile(level);
        let (target, [low, high]) = (gaussian::quantile(level), self.rough_interval());
        if self.is_certain() || high - low < 1e-9 {
            return self.mean_of(own);
        }
        let miss = |z: f64| {
            let reached = if level < 0.5 {
                gaussian::quantile(self.cdf(z))
            } else {
                -gaussian::quantile(self.survival(z))
            };
            let density = self.mean_of(|(law, shift)| law.rough_density(z - shift));
            (reached - target, density / gaussian::quick_density(reached))
        };
        let deviation = 0.5 * (high - low);
        solve_increasing(miss, low + (1.0 + target) * deviation, deviation)
    }
}
