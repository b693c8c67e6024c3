//! The likelihood of one observation under one located and scaled law, with its gradient.

use super::convolution::convolve;
use super::gaussian::Gaussian;
use super::{Family, LogValue, Observation, Standard, normal_laplace, normal_student};

/// The law of `location + spread · U + scale · E`.
#[derive(Debug, Clone)]
pub(crate) struct ComponentLaw {
    /// The law of E.
    pub event: Family,
    /// The law of U. It is absent where the sum stays in the event's family, and `scale` is then the sum's.
    pub unit: Option<Family>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Placement {
    pub location: f64,
    pub scale: f64,
    pub spread: f64,
}

/// A log-likelihood and its slope in each parameter.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Likelihood {
    pub log: f64,
    pub by_location: f64,
    pub by_scale: f64,
    pub by_spread: f64,
    pub by_shape: f64,
}

#[derive(Clone, Copy)]
pub(super) enum Curve {
    Density,
    Survival,
}

impl Curve {
    /// This curve of `scale · E` at `residual`.
    #[inline]
    pub(super) fn at(self, law: &dyn Standard, residual: f64, scale: f64) -> Likelihood {
        let inverse = 1.0 / scale;
        let z = residual * inverse;
        let (LogValue { log, by_z, by_shape }, log_jacobian, power) = match self {
            Self::Density => (law.log_density(z), scale.ln(), 1.0),
            Self::Survival => (law.log_survival(z), 0.0, 0.0),
        };
        Likelihood {
            log: log - log_jacobian,
            by_location: -by_z * inverse,
            by_scale: -(z * by_z + power) * inverse,
            by_spread: 0.0,
            by_shape,
        }
    }
}

impl ComponentLaw {
    /// The same law, made quicker to evaluate many times.
    pub(crate) fn tabulated(self) -> Self {
        match self.event {
            Family::StudentT(law) => Self { event: Family::StudentT(law.tabulated()), ..self },
            _ => self,
        }
    }

    pub(crate) fn has_mean(&self) -> bool {
        self.event.law().has_mean() && self.unit.as_ref().is_none_or(|unit| unit.law().has_mean())
    }

    #[inline]
    pub(crate) fn likelihood(&self, observation: Observation, at: Placement) -> Likelihood {
        match observation {
            Observation::Exactly(y) => self.curve(Curve::Density, y - at.location, at),
            Observation::Between(low, high) => self.interval(low - at.location, high - at.location, at),
        }
    }

    /// The tail beyond `distance` from the location, and the density there.
    #[inline(always)]
    pub(super) fn tail_and_density(&self, distance: f64, at: Placement) -> (f64, f64) {
        let inverse = 1.0 / at.scale;
        // The default model's laws are inlined.
        let (tail, density) = match (&self.unit, &self.event) {
            (Some(_), _) => return self.tail_and_density_of_a_sum(distance, at),
            (None, Family::StudentT(law)) => law.tail_and_density(distance * inverse),
            (None, Family::Gaussian) => Gaussian.tail_and_density(distance * inverse),
            (None, other) => other.law().tail_and_density(distance * inverse),
        };
        (tail, density * inverse)
    }

    #[inline(never)]
    fn tail_and_density_of_a_sum(&self, distance: f64, at: Placement) -> (f64, f64) {
        let survival = self.curve(Curve::Survival, distance, at);
        let tail = survival.log.exp();
        (tail, tail * survival.by_location)
    }

    #[inline]
    fn curve(&self, curve: Curve, residual: f64, at: Placement) -> Likelihood {
        match (&self.unit, &self.event) {
            (None, event) => curve.at(event.law(), residual, at.scale),
            (Some(Family::Gaussian), Family::Laplace) => normal_laplace::at(curve, residual, at),
            (Some(Family::Gaussian), Family::StudentT(event)) => {
                normal_student::at(curve, event.freedom, residual, at)
            }
            (Some(unit), event) => convolve(curve, unit.law(), event.law(), residual, at),
        }
    }

    fn interval(&self, low: f64, high: f64, at: Placement) -> Likelihood {
        if high < -low {
            let mirrored = self.interval(-high, -low, at);
            return Likelihood { by_location: -mirrored.by_location, ..mirrored };
        }
        let from = self.curve(Curve::Survival, low, at);
        if high.is_infinite() {
            return from;
        }
        let to = self.curve(Curve::Survival, high, at);
        let inside = -(to.log - from.log).exp_m1();
        if inside < 1e-3 {
            // The two tails would cancel, and the density is all but flat in between.
            let middle = self.curve(Curve::Density, 0.5 * (low + high), at);
            return Likelihood { log: middle.log + (high - low).ln(), ..middle };
        }
        let slope = |from: f64, to: f64| (from - (1.0 - inside) * to) / inside;
        Likelihood {
            log: from.log + inside.ln(),
            by_location: slope(from.by_location, to.by_location),
            by_scale: slope(from.by_scale, to.by_scale),
            by_spread: slope(from.by_spread, to.by_spread),
            by_shape: slope(from.by_shape, to.by_shape),
        }
    }
}
