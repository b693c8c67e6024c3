//! How a continuous latent outcome becomes the number in the table.
//!
//! Every model describes a standardised, continuous, unbounded value. Counts are that value rounded, bounds
//! clip it, and a 0/1 outcome is both. So each model serves each type of outcome, and a recorded value
//! tells either the latent one or an interval that holds it.

use serde::{Deserialize, Serialize};

/// Larger standardised values are cut here, so that their squares stay finite.
const LARGEST_LATENT: f64 = 1e100;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Observation {
    Exactly(f64),
    Between(f64, f64),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct OutcomeScale {
    pub centre: f64,
    #[serde(alias = "unit")]
    pub spread: f64,
    pub whole_numbers: bool,
    pub lowest: Option<f64>,
    pub highest: Option<f64>,
}

impl OutcomeScale {
    pub(crate) fn bounds(&self) -> (f64, f64) {
        (self.lowest.unwrap_or(f64::NEG_INFINITY), self.highest.unwrap_or(f64::INFINITY))
    }

    /// Whether the latent value is recorded as it is, with no rounding and no bound.
    pub(crate) fn is_plain(&self) -> bool {
        !self.whole_numbers && self.lowest.is_none() && self.highest.is_none()
    }

    pub(crate) fn is_binary(&self) -> bool {
        self.whole_numbers && self.bounds() == (0.0, 1.0)
    }

    pub(crate) fn latent(&self, y: f64) -> f64 {
        ((y - self.centre) / self.spread).clamp(-LARGEST_LATENT, LARGEST_LATENT)
    }

    #[inline]
    pub(crate) fn record(&self, latent: f64) -> f64 {
        self.nearest_possible(self.centre + self.spread * latent)
    }

    #[inline]
    pub(crate) fn nearest_possible(&self, y: f64) -> f64 {
        let (lowest, highest) = self.bounds();
        let y = if self.whole_numbers { round(y) } else { y };
        // Adding zero turns −0 into 0. NaN stays NaN, rather than pass for a bound.
        y.clamp(lowest.max(f64::MIN), highest.min(f64::MAX)) + 0.0
    }

    pub(crate) fn observe(&self, y: f64) -> Observation {
        let (y, (lowest, highest)) = (self.nearest_possible(y), self.bounds());
        let half_step = if self.whole_numbers { 0.5 } else { 0.0 };
        let low = if y <= lowest { f64::NEG_INFINITY } else { self.latent(y - half_step) };
        let high = if y >= highest { f64::INFINITY } else { self.latent(y + half_step) };
        if low == high { Observation::Exactly(low) } else { Observation::Between(low, high) }
    }

    /// What a censored value says: the outcome lies beyond it, or at the highest that is possible.
    pub(crate) fn observe_beyond(&self, y: f64) -> Observation {
        match self.observe(y) {
            Observation::Between(_, f64::INFINITY) => self.observe(y),
            Observation::Exactly(high) | Observation::Between(_, high) => {
                Observation::Between(high, f64::INFINITY)
            }
        }
    }

    pub(crate) fn observe_if(&self, y: f64, is_censored: bool) -> Observation {
        if is_censored { self.observe_beyond(y) } else { self.observe(y) }
    }

    /// For the outcome or the horizon, whichever is less.
    pub(crate) fn cut(self, horizon: Option<f64>) -> Self {
        Self { highest: horizon.map(|horizon| horizon.min(self.bounds().1)).or(self.highest), ..self }
    }

    /// What turns a likelihood of the latent value into one in the outcome's own units.
    pub(crate) fn log_jacobian(&self, observation: Observation) -> f64 {
        if matches!(observation, Observation::Exactly(_)) { -self.spread.ln() } else { 0.0 }
    }
}

/// As `f64::round`, which is a call where the processor is not known to have an instruction for it.
fn round(y: f64) -> f64 {
    if y.abs() < 1e15 { (y + 0.5f64.next_down().copysign(y)) as i64 as f64 } else { y }
}
