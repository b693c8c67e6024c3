//! How an average was estimated.

use std::fmt;

use serde::Serialize;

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
    /// Only the model has a figure: too few of these units got such actions to correct it.
    ModelOnly,
    /// Augmented inverse-propensity weighting by the chances that the design gave.
    Randomised,
    /// A regression on what changes inside each level.
    FixedEffects,
    /// Only the model has a figure, by extrapolation: the table cannot speak for this population.
    NoOverlap,
    /// The two groups' means, with no adjustment.
    Unadjusted,
    /// Least squares on the action and the evidence.
    LeastSquares,
    /// The treated units' change, against that of the untreated.
    DifferenceInDifferences,
    /// The treated units' paths, against those that their pasts and the controls foretell.
    SyntheticControl,
    /// The instrument's effect on the outcome, over its effect on the action.
    InstrumentalVariables,
    /// The jump in the outcome at a cutoff, over the jump in the action.
    RegressionDiscontinuity,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::DoublyRobust => "doubly robust",
            Self::Interpolated => "doubly robust, and smooth in the dose",
            Self::AsIfRandomised => "valid only if the action was randomised, since overlap was skipped",
            Self::ModelOnly => "too few of these units got such actions",
            Self::Randomised => "by the design's own chances, adjusted for the evidence",
            Self::FixedEffects => "fixed effects, from the levels whose action changes",
            Self::NoOverlap => "no overlap",
            Self::Unadjusted => "the two groups as they are",
            Self::LeastSquares => "least squares",
            Self::DifferenceInDifferences => "difference in differences",
            Self::SyntheticControl => "synthetic control",
            Self::InstrumentalVariables => "instrumental variables",
            Self::RegressionDiscontinuity => "regression discontinuity",
        })
    }
}
