//! The questions that can be asked, each with the options that it takes.

use serde::Deserialize;

const ENDS: &[&str] = &["from", "to"];
const EFFECT: &[&str] = &["by", "estimator", "among", "ratio"];
const MEASURES: &[&str] =
    &["sequential", "odds_ratio", "hazard_ratio", "at", "higher_is_better", "lower_is_better"];
const BASIS: &[&str] = &["horizon", "level", "despite"];
const GOAL: &[&str] =
    &["minimize", "by_quantile", "chance_above", "revenue", "unit_cost", "cost", "allow_unsupported"];
const TARGETING: &[&str] = &["budget", "depth", "min_leaf"];
const WORDING: &[&str] = &["label", "title"];
const SHARES: &[&str] = &["shared", "noise", "reach"];
const EVENT: &[&str] = &["repeat", "noise_free"];
const RECORDS: &[&str] = &["all_records", "any_coupling"];

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Estimate,
    Analyze,
    /// Each unit's outcome under some actions.
    Answer,
    Effect,
    Curve,
    Balance,
    Sensitivity,
    Heterogeneity,
    Policy,
    Best,
    Evaluate,
}

impl Command {
    fn groups(self) -> &'static [&'static [&'static str]] {
        match self {
            Self::Estimate => &[ENDS, &["control"], EFFECT, MEASURES, BASIS, WORDING],
            Self::Analyze => &[
                &["set", "show_units"],
                ENDS,
                &["control"],
                EFFECT,
                MEASURES,
                BASIS,
                GOAL,
                TARGETING,
                WORDING,
                SHARES,
                EVENT,
            ],
            Self::Answer => &[&["set"], SHARES, EVENT, RECORDS],
            Self::Effect => &[ENDS, EFFECT, BASIS, &["minimize"], SHARES, EVENT, RECORDS],
            Self::Curve => &[&["set", "among", "elasticity"], BASIS],
            Self::Balance => &[ENDS, &["among"], BASIS],
            Self::Sensitivity => &[ENDS, &["among", "strength", "benchmark"], BASIS],
            Self::Heterogeneity => &[ENDS, BASIS],
            Self::Policy => &[&["set", "control", "score", "cost_column"], BASIS, GOAL, TARGETING],
            Self::Best => &[&["set"], GOAL, SHARES, EVENT, RECORDS],
            Self::Evaluate => &[&["by"], BASIS, SHARES],
        }
    }

    /// The names of the options that it takes.
    pub fn options(self) -> Vec<&'static str> {
        self.groups().concat()
    }

    /// Whether it has no two actions of its own to compare.
    pub fn needs_ends(self) -> bool {
        matches!(self, Self::Effect | Self::Balance | Self::Sensitivity | Self::Heterogeneity)
    }
}
