//! The correlation of the normal scores of two events of one unit.

use serde::{Deserialize, Serialize};

use super::{ActionPosition, CouplingSource, Shares};
use crate::distribution::{Conditioned, TruncatedNormal};

/// The model's errors under two doses are alike within this distance, in training ranks.
const REACH_OF_ERRORS: f64 = 0.3;

/// What repeats show of some units. A score is a level of variance one, a slope of the unit's own, a part that fades with
/// distance, and noise, all divided by their total at its action.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Learned {
    /// How much more the level counts at higher doses.
    pub tilt: f64,
    /// Variances.
    pub slope: f64,
    pub fading: f64,
    pub noise: f64,
    /// The slopes of the logs of the last two's deviations in the dose.
    pub trends: [f64; 2],
    pub reach: f64,
    /// From 1, for a response that wanders, to 2, for a smooth one.
    pub power: f64,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Kernel {
    /// With the share of the variance that is the model's own error at an action. No unit carries that to another action, so
    /// it caps what is shared.
    Shares(Shares, f64),
    Learned(Learned),
}

/// What a kernel needs of one action.
pub(crate) struct Place<'a> {
    position: &'a ActionPosition,
    /// Of the level, the slope and the fading part.
    loadings: [f64; 3],
}

/// How much of the model's error two actions do not share.
pub(in crate::model) fn unshared_error(squared_distance: f64) -> f64 {
    1.0 - (-0.5 * squared_distance / REACH_OF_ERRORS.powi(2)).exp()
}

impl Learned {
    pub(super) fn is_sound(&self) -> bool {
        let [one, other] = self.trends;
        [self.slope, self.fading, self.noise, self.reach].iter().all(|size| (1e-12..1e12).contains(size))
            && [self.tilt, one, other].iter().all(|rate| rate.abs() < 100.0)
            && (1.0..=2.0).contains(&self.power)
    }

    /// The nearest shares, at the middle dose.
    pub(super) fn shares(&self) -> Shares {
        let total = 1.0 + self.fading + self.noise;
        Shares {
            shared: 1.0 / total,
            noise: self.noise / total,
            reach: self.reach,
            source: CouplingSource::Calibrated,
        }
    }
}

impl Kernel {
    /// The same, with a share of the variance given over to more noise.
    pub(crate) fn noisier(self, share: f64) -> Self {
        match self {
            Self::Shares(shares, error) => {
                let (shared, noise) = (shares.shared * (1.0 - share), share + shares.noise * (1.0 - share));
                Self::Shares(Shares { shared, noise, ..shares }, error)
            }
            Self::Learned(learned) => {
                let noise = learned.noise + share / (1.0 - share) * (1.0 + learned.fading);
                Self::Learned(Learned { noise, ..learned })
            }
        }
    }

    pub(crate) fn place<'a>(&self, position: &'a ActionPosition) -> Place<'a> {
        let Self::Learned(Learned { tilt, slope, fading, noise, trends, .. }) = *self else {
            return Place { position, loadings: [0.0; 3] };
        };
        let height = position.height();
        let [fading, noise] = [(fading, trends[0]), (noise, trends[1])]
            .map(|(size, trend)| size * (2.0 * trend * height).exp());
        let level = 1.0 + tilt * height;
        let total = level * level + slope * position.alignment(position) + fading + noise;
        Place {
            position,
            loadings: [level, slope.sqrt(), fading.sqrt()].map(|loading| loading / total.sqrt()),
        }
    }

    /// At one place, it is the share of the variance that is not noise.
    pub(crate) fn correlation(&self, one: &Place, other: &Place) -> f64 {
        let squared_distance = one.position.squared_distance(other.position);
        match self {
            Self::Shares(shares, error) => {
                shares.correlation(squared_distance)
                    - (shares.shared + error - 1.0).max(0.0) * unshared_error(squared_distance)
            }
            Self::Learned(Learned { reach, power, .. }) => {
                let closeness = (-(squared_distance / (reach * reach)).powf(0.5 * power) / power).exp();
                let parts = [1.0, one.position.alignment(other.position), closeness];
                (0..3).map(|part| one.loadings[part] * other.loadings[part] * parts[part]).sum()
            }
        }
    }

    pub(crate) fn given(
        &self,
        places: &[Place],
        scores: &[TruncatedNormal],
        is_refined: bool,
    ) -> Conditioned {
        Conditioned::new(
            scores,
            |one, other| self.correlation(&places[one], &places[other]),
            |_| 1.0,
            is_refined,
        )
    }
}
