//! An estimate with its interval.

use std::fmt;

use serde::Serialize;

use crate::numeric::rounded_by;

/// An estimate with its confidence interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Measured {
    /// The estimate.
    pub estimate: f64,
    /// Its confidence interval, at the level that was asked for.
    pub interval: (f64, f64),
    /// Its standard error.
    pub standard_error: f64,
}

impl Measured {
    fn map(self, change: impl Fn(f64) -> f64) -> Self {
        let (low, high) = self.interval;
        Self { estimate: change(self.estimate), interval: (change(low), change(high)), ..self }
    }

    /// In units that are `factor` times as small, which is not negative.
    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self { standard_error: factor * self.standard_error, ..self.map(|value| factor * value) }
    }

    /// From the log scale. The standard error is the delta method's.
    pub(crate) fn exponentiated(self) -> Self {
        Self { standard_error: self.estimate.exp() * self.standard_error, ..self.map(f64::exp) }
    }

    pub(crate) fn shifted(self, shift: f64) -> Self {
        self.map(|value| value + shift)
    }

    pub(crate) fn within(self, (least, greatest): (f64, f64)) -> Self {
        self.map(|value| value.clamp(least, greatest))
    }

    /// With a variance that is larger by this share.
    pub(crate) fn widened(self, share: f64) -> Self {
        let factor = (1.0 + share).sqrt();
        let stretched = self.map(|value| self.estimate + factor * (value - self.estimate));
        Self { standard_error: factor * self.standard_error, ..stretched }
    }

    /// The estimate, with as many digits as its interval supports.
    pub(crate) fn shown(&self) -> String {
        rounded_by(self.estimate, self.interval)
    }

    pub(crate) fn z_score(&self) -> f64 {
        self.estimate / self.standard_error.max(f64::MIN_POSITIVE)
    }
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (low, high) = self.interval;
        let [estimate, low, high] = [self.estimate, low, high].map(|value| rounded_by(value, self.interval));
        write!(f, "{estimate} ({low} to {high})")
    }
}
