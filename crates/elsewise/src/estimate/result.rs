//! An estimated average, as users get it.

use std::fmt;

use serde::Serialize;

use crate::numeric::rounded;

/// How an average was estimated.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// Augmented inverse-propensity weighting: right if either the outcome model or the propensities are.
    #[default]
    DoublyRobust,
    /// The same over classes of doses, with the correction interpolated between them, which is approximate.
    Interpolated,
    /// The same with the actions' overall shares for propensities, since the fit skipped the model of overlap.
    AsIfRandomised,
    /// The model's own average, with no interval: too few of these units got such actions to correct it.
    ModelOnly,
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
    /// The estimate.
    pub estimate: f64,
    /// Its standard error, clustered by id.
    pub standard_error: Option<f64>,
    /// Its 95% confidence interval. This says nothing of how far one unit's effect may lie from the average.
    pub interval: Option<(f64, f64)>,
    /// The model's mean predicted effect, before the correction.
    pub modelled: f64,
    /// The share of units for which both actions are in support.
    pub supported: f64,
    /// How it was estimated.
    pub method: Method,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::DoublyRobust => "doubly robust",
            Self::Interpolated => "doubly robust between classes of doses",
            Self::AsIfRandomised => "valid only if the action was randomised, since overlap was skipped",
            Self::ModelOnly => "the model alone, since too few of these units got such actions",
        })
    }
}

impl fmt::Display for AverageEffect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let group = match self.group.as_deref() {
            None => "all units",
            Some("") => "(blank)",
            Some(group) => group,
        };
        write!(f, "{group}: {}", rounded(self.estimate))?;
        if let Some((low, high)) = self.interval {
            write!(f, ", 95% confidence interval of the average {} to {}", rounded(low), rounded(high))?;
        }
        let plural = if self.units == 1 { "" } else { "s" };
        write!(
            f,
            " ({} unit{plural}, {:.0}% in support; {})",
            self.units,
            100.0 * self.supported,
            self.method
        )
    }
}
