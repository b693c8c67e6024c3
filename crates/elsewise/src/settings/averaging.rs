//! Which average is wanted, and how sure it must be.

use serde::{Deserialize, Serialize};

use super::choice::choice;
use crate::diagnostic::CheckName;
use crate::error::{Result, refuse};

const USUAL_LEVEL: f64 = 0.95;
/// Beyond these, a level is more likely a slip, such as 0.05 for 0.95, or past what the tails of a sample can tell.
const LEVELS: std::ops::RangeInclusive<f64> = 0.5..=0.999_999;

choice! {
    /// The units that an average is taken over.
    #[derive(Default)]
    Among, "population" {
        /// All of them: the ATE.
        #[default]
        All = "all",
        /// Those that got the action that is changed to, or the last of a curve: the ATT.
        Treated = "treated",
        /// Those that got the action that is changed from, or the first of a curve: the ATU.
        Untreated = "untreated",
        /// Each by how likely it was to get every one of the treatments: the ATO. For doses, those in support of all.
        Overlap = "overlap",
    }
}

impl Among {
    /// Such as `the treated`.
    #[doc(hidden)]
    pub fn in_words(self) -> &'static str {
        match self {
            Self::All => "all units",
            Self::Treated => "the treated",
            Self::Untreated => "the untreated",
            Self::Overlap => "the units that could have got either action",
        }
    }

    /// Whether it is the units that got one of the actions.
    pub(crate) fn is_an_arm(self) -> bool {
        matches!(self, Self::Treated | Self::Untreated)
    }
}

choice! {
    /// How an average effect is estimated.
    #[derive(Default)]
    Estimator, "estimator" {
        /// The design's own estimator. But for panels and cutoffs, that is double machine learning.
        #[default]
        Dml = "dml",
        /// The arms as they are: Welch's test, or for censored times Kaplan and Meier's curves and Cox's ratio.
        Difference = "difference",
        /// Least squares on the action and the evidence, with robust errors.
        Ols = "ols",
        /// Augmented inverse-propensity weighting, with a logistic model and a linear one for each arm.
        Aipw = "aipw",
        /// Least squares with fixed effects, with clustered errors.
        Twfe = "twfe",
        /// For a panel: generalised least squares on the untreated rows, which imputes the others.
        GlsImputation = "gls-imputation",
        /// For a panel: each treated unit's path given its past, by how the controls' periods covary.
        GaussianPaths = "gaussian-paths",
        /// The imputation estimator of Borusyak, Jaravel and Spiess.
        Imputation = "imputation",
        /// Callaway and Sant'Anna's, against the never treated if there are any.
        CallawaySantanna = "callaway-santanna",
        /// A synthetic control that matches all earlier outcomes.
        SyntheticControl = "synthetic-control",
        /// Synthetic difference in differences.
        SyntheticDid = "synthetic-did",
        /// Two-stage least squares.
        TwoStage = "2sls",
        /// For a cutoff: a smoothing spline on each side, averaged over how rough it may be.
        Spline = "spline",
        /// Local linear regression, with the bandwidth and the robust interval of Calonico, Cattaneo and Titiunik.
        LocalLinear = "local-linear",
    }
}

/// How averages are taken.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "The average"))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Averaging {
    /// The units to average over: all, those that got the last action or the first, or those that could have got either.
    #[cfg_attr(feature = "clap", arg(long, value_name = "WHOM", default_value_t))]
    pub among: Among,
    /// For an effect: the ratio of the two means, in place of their difference.
    #[cfg_attr(feature = "clap", arg(long))]
    pub ratio: bool,
    /// For a curve: also the percent change of the mean for 1% of the action.
    #[cfg_attr(feature = "clap", arg(long))]
    pub elasticity: bool,
}

impl Averaging {
    pub(crate) fn among(among: Among) -> Self {
        Self { among, ..Self::default() }
    }
}

/// Where the outcome is cut before it is averaged.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "The average"))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Cut {
    /// Averages the time cut here, which is its restricted mean. For censored times it is by default about the time
    /// that a tenth of the rows reached.
    #[cfg_attr(feature = "clap", arg(long, value_name = "T", allow_negative_numbers = true))]
    pub horizon: Option<f64>,
}

/// How sure intervals are, and which failed checks do not withhold a figure.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "The average"))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Confidence {
    /// The confidence level.
    #[cfg_attr(feature = "clap", arg(long, value_name = "P", default_value_t = USUAL_LEVEL, allow_negative_numbers = true))]
    pub level: f64,
    /// Gives a figure although these checks failed, and says so beside it.
    #[cfg_attr(feature = "clap", arg(long, value_name = "CHECK,…", value_delimiter = ','))]
    pub despite: Vec<CheckName>,
}

impl Default for Confidence {
    fn default() -> Self {
        Self { level: USUAL_LEVEL, despite: Vec::new() }
    }
}

impl Confidence {
    pub(crate) fn check(&self) -> Result<()> {
        check_level(self.level)
    }

    /// The quantile at the upper end of a two-sided interval.
    pub(crate) fn upper_quantile(&self) -> f64 {
        0.5 + 0.5 * self.level
    }
}

pub(crate) fn check_level(level: f64) -> Result<()> {
    if !LEVELS.contains(&level) {
        refuse!("the `level` is a share from 0.5 to below 1, such as 0.9 or 0.99, and not {level}");
    }
    Ok(())
}

/// A level such as `95%` or `99.9%`.
pub fn level_in_words(level: f64) -> String {
    let percent = format!("{:.4}", 100.0 * level);
    format!("{}%", percent.trim_end_matches('0').trim_end_matches('.'))
}
