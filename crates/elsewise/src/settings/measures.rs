//! What a study measures besides a difference or a ratio of means, and how its findings are read.

use serde::{Deserialize, Serialize};

/// The measures of experiments and trials.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Experiments and trials"))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Measures {
    /// Intervals and p-values that hold however often one looks, and whenever one stops.
    #[cfg_attr(feature = "clap", arg(long))]
    pub sequential: bool,
    /// For an outcome of 0 or 1, or a chance at a time: the ratio of the population's odds.
    #[cfg_attr(feature = "clap", arg(long))]
    pub odds_ratio: bool,
    /// For censored times: the ratio of the population's hazards, up to any horizon.
    #[cfg_attr(feature = "clap", arg(long))]
    pub hazard_ratio: bool,
    /// For censored times: the chance of lasting beyond this time, or that of the cause by then.
    #[cfg_attr(feature = "clap", arg(long, value_name = "T", allow_negative_numbers = true))]
    pub at: Option<f64>,
    /// The outcomes that should rise. Each of their effects gets a verdict.
    #[cfg_attr(feature = "clap", arg(long, value_name = "OUTCOME,…"))]
    pub higher_is_better: Vec<String>,
    /// The outcomes that should fall.
    #[cfg_attr(feature = "clap", arg(long, value_name = "OUTCOME,…"))]
    pub lower_is_better: Vec<String>,
}

impl Measures {
    /// The first that only a comparison of treatments gives.
    pub(crate) fn of_treatments(&self) -> Option<&'static str> {
        let given =
            [("odds_ratio", self.odds_ratio), ("hazard_ratio", self.hazard_ratio), ("at", self.at.is_some())];
        given.into_iter().find_map(|(name, is_given)| is_given.then_some(name))
    }

    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// What is made of two actions' outcomes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EffectMeasure {
    /// The second mean less the first.
    #[default]
    Difference,
    /// The second mean over the first.
    Ratio,
    /// The second odds over the first.
    OddsRatio,
    /// The second hazard over the first.
    HazardRatio,
}

impl EffectMeasure {
    /// Such as `odds ratio`.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Difference => "difference",
            Self::Ratio => "ratio",
            Self::OddsRatio => "odds ratio",
            Self::HazardRatio => "hazard ratio",
        }
    }

    pub(crate) fn of_means(is_ratio: bool) -> Self {
        if is_ratio { Self::Ratio } else { Self::Difference }
    }
}
