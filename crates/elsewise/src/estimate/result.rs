//! An estimated average, as users get it.

use std::fmt;

use serde::Serialize;

use super::Among;
use crate::notes::Notes;
use crate::numeric::{rounded, rounded_by};

/// How an average was estimated.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// Augmented inverse-propensity weighting: right if either the outcome model or the propensities are.
    #[default]
    DoublyRobust,
    /// For doses: a smooth regression on what the evidence leaves of the dose, whose interval allows for its bias.
    Interpolated,
    /// The same with the actions' overall shares for propensities, since the fit skipped the model of overlap.
    AsIfRandomised,
    /// The model's own average, with no interval: too few of these units got such actions to correct it.
    ModelOnly,
    /// Augmented inverse-propensity weighting by the chances that the design gave.
    Randomised,
    /// A regression on what changes inside each level.
    FixedEffects,
    /// The model's own extrapolation, with no interval: the table cannot speak for this population.
    NoOverlap,
}

/// The average of Y(to) − Y(from) over a population. It does not depend on the coupling, but assumes that the
/// evidence holds all that drove both the action and the outcome.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AverageEffect {
    /// The value of the grouping column, or none for all units together.
    pub group: Option<String>,
    /// The rows with a complete record.
    pub units: usize,
    /// The estimate. Without an interval, it is only the model's own.
    pub estimate: f64,
    /// Its standard error, clustered by the design, or else by id.
    pub standard_error: Option<f64>,
    /// Its 95% confidence interval. This says nothing of how far one unit's effect may lie from the average.
    pub interval: Option<(f64, f64)>,
    /// The model's mean predicted effect, before the correction.
    pub modelled: f64,
    /// The share of the population for which both actions are in support.
    pub supported: f64,
    /// How it was estimated.
    pub method: Method,
    /// The population.
    pub among: Among,
    /// Whether it is the ratio of the two means, and not their difference.
    pub ratio: bool,
    /// Where the outcome is cut, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub horizon: Option<f64>,
    pub(super) warnings: Notes,
}

/// An estimate with its 95% confidence interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Measured {
    /// The estimate.
    pub estimate: f64,
    /// Its 95% confidence interval.
    pub interval: (f64, f64),
    /// Its standard error.
    pub standard_error: f64,
}

impl Measured {
    /// None unless the average has an interval.
    pub(super) fn of(average: &AverageEffect) -> Option<Self> {
        Some(Self {
            estimate: average.estimate,
            interval: average.interval?,
            standard_error: average.standard_error?,
        })
    }

    /// In units that are `factor` times as small, which is not negative.
    pub(super) fn scaled(self, factor: f64) -> Self {
        let Self { estimate, interval: (low, high), standard_error } = self;
        Self {
            estimate: factor * estimate,
            interval: (factor * low, factor * high),
            standard_error: factor * standard_error,
        }
    }

    pub(super) fn within(self, (least, greatest): (f64, f64)) -> Self {
        let [estimate, low, high] =
            [self.estimate, self.interval.0, self.interval.1].map(|one| one.clamp(least, greatest));
        Self { estimate, interval: (low, high), ..self }
    }

    /// With a variance that is larger by this share.
    pub(super) fn widened(self, share: f64) -> Self {
        let (factor, Self { estimate, interval: (low, high), standard_error }) = ((1.0 + share).sqrt(), self);
        let end = |end: f64| estimate + factor * (end - estimate);
        Self { estimate, interval: (end(low), end(high)), standard_error: factor * standard_error }
    }

    pub(super) fn z_score(&self) -> f64 {
        self.estimate / self.standard_error.max(f64::MIN_POSITIVE)
    }
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [estimate, low, high] =
            [self.estimate, self.interval.0, self.interval.1].map(|value| rounded_by(value, self.interval));
        write!(f, "{estimate} ({low} to {high})")
    }
}

impl AverageEffect {
    /// What the user should hear about this average.
    pub fn notes(&self) -> Notes {
        self.warnings.clone()
    }

    /// A number on its scale, with as many digits as its interval supports.
    pub(crate) fn shown(&self, value: f64) -> String {
        self.interval.map_or_else(|| rounded(value), |interval| rounded_by(value, interval))
    }

    /// Whether even the model's own figure would mislead.
    #[doc(hidden)]
    pub fn is_unanswered(&self) -> bool {
        self.method == Method::NoOverlap || (self.ratio && self.interval.is_none())
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::DoublyRobust => "doubly robust",
            Self::Interpolated => "doubly robust, and smooth in the dose",
            Self::AsIfRandomised => "valid only if the action was randomised, since overlap was skipped",
            Self::ModelOnly => "the model alone, since too few of these units got such actions",
            Self::Randomised => "by the design's own chances, adjusted for the evidence",
            Self::FixedEffects => "fixed effects, from the levels whose action changes",
            Self::NoOverlap => "no overlap",
        })
    }
}

impl fmt::Display for AverageEffect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let group = match self.group.as_deref() {
            None => self.among.in_words(),
            Some("") => "(blank)",
            Some(group) => group,
        };
        let rounded = |value: f64| self.shown(value);
        let (estimate, times) = (rounded(self.estimate), if self.ratio { " times" } else { "" });
        if self.is_unanswered() {
            write!(f, "{group}: the table cannot tell")?;
        } else {
            write!(f, "{group}: {estimate}{times}")?;
        }
        if let Some((low, high)) = self.interval {
            write!(f, ", 95% confidence interval of the average {} to {}", rounded(low), rounded(high))?;
        }
        let plural = if self.units == 1 { "" } else { "s" };
        let noun = if self.among == Among::All { "unit" } else { "row" };
        write!(
            f,
            " ({} {noun}{plural}, {:.0}% in support; {})",
            self.units,
            100.0 * self.supported,
            self.method
        )
    }
}
