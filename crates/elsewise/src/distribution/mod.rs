//! Probability laws: the standard families, their sums and mixtures, and the law of an answer.

mod answer;
mod cauchy;
mod component;
mod conditioning;
mod convolution;
mod crps;
pub(crate) mod gaussian;
mod inverse;
mod laplace;
mod mixture;
mod normal_laplace;
mod normal_student;
mod outcome_scale;
pub(crate) mod rank;
mod score_law;
mod score_mixture;
mod shift;
mod steps;
mod student_t;
mod tail_table;
mod tails;
#[cfg(test)]
mod tests;

pub use answer::Distribution;
pub(crate) use component::{ComponentLaw, Likelihood, Placement};
pub(crate) use conditioning::{Conditioned, Projected};
pub(crate) use inverse::Inverse;
pub(crate) use mixture::{Mixture, Term};
pub(crate) use outcome_scale::{Observation, OutcomeScale};
pub(crate) use score_law::{ScoreLaw, TruncatedNormal};
pub(crate) use score_mixture::ScoreMixture;
pub(crate) use steps::Steps;
pub(crate) use student_t::StudentT;

/// The logarithm of a function of `z`, with its slopes in `z` and in the law's shape parameter.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LogValue {
    pub log: f64,
    pub by_z: f64,
    pub by_shape: f64,
}

/// A law that is symmetric about zero and has scale one.
pub(crate) trait Standard {
    fn log_density(&self, z: f64) -> LogValue;

    /// P(Z > z) and the density, for z ≥ 0.
    fn tail_and_density(&self, z: f64) -> (f64, f64);

    /// ln P(Z > z) for z ≥ 0, with its slope in the shape. Light tails override it, since they underflow.
    fn log_tail(&self, z: f64) -> (f64, f64) {
        (self.tail_and_density(z).0.ln(), 0.0)
    }

    /// E max(Z − z, 0) for z ≥ 0, given the tail and the density there.
    fn excess(&self, z: f64, tail: f64, density: f64) -> f64;

    fn has_mean(&self) -> bool {
        true
    }

    /// ln P(Z > z) for any z.
    fn log_survival(&self, z: f64) -> LogValue {
        let (mut log, mut by_shape) = self.log_tail(z.abs());
        if z < 0.0 {
            let other_side = log.exp();
            (log, by_shape) = ((-other_side).ln_1p(), -by_shape * other_side / (1.0 - other_side));
        }
        LogValue { log, by_z: -(self.log_density(z).log - log).exp(), by_shape }
    }
}

#[derive(Debug, Clone)]
pub(crate) enum Family {
    Cauchy,
    Gaussian,
    Laplace,
    StudentT(StudentT),
}

impl Family {
    /// One over the degrees of freedom of the t law that it is, or else zero.
    pub(super) fn inverse_freedom(&self) -> f64 {
        match self {
            Self::Cauchy => 1.0,
            Self::StudentT(law) => law.freedom.recip(),
            Self::Gaussian | Self::Laplace => 0.0,
        }
    }

    #[inline]
    pub(crate) fn law(&self) -> &dyn Standard {
        match self {
            Self::Cauchy => &cauchy::Cauchy,
            Self::Gaussian => &gaussian::Gaussian,
            Self::Laplace => &laplace::Laplace,
            Self::StudentT(law) => law,
        }
    }
}
