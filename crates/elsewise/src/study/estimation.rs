//! What a study is asked.

use serde::{Deserialize, Serialize};

use crate::error::{Result, refuse};
use crate::settings::{Averaging, Confidence, Cut, Ends, Estimator};

/// Which average effects are wanted, and how. By default: each treatment against the control, or one unit more of a dose.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "The average"))]
#[serde(default)]
#[non_exhaustive]
pub struct Estimation {
    /// The two actions to compare.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub ends: Ends,
    /// The treatment that the others are compared with. By default the obvious one (0, no, control, placebo), or else
    /// the first in sorted order.
    #[cfg_attr(feature = "clap", arg(long, value_name = "LABEL", allow_negative_numbers = true))]
    pub control: Option<String>,
    /// Also the average effect within each value of a column, or with `:N` within N ranges of it with equally many rows.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL[:N]"))]
    pub by: Option<String>,
    /// A familiar estimator in the place of the design's own.
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", default_value_t))]
    pub estimator: Estimator,
    /// The population, and whether means are divided.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub averaging: Averaging,
    /// Where a time is cut.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub cut: Cut,
    /// The level of intervals, and the checks to overlook.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub confidence: Confidence,
}

impl Estimation {
    /// Refuses what is wrong whatever the table.
    pub fn check(&self) -> Result<()> {
        let Ends { from, to } = &self.ends;
        if from.is_empty() != to.is_empty() {
            refuse!("an effect goes `from` one action `to` another: give both, or neither");
        }
        if self.control.is_some() && !from.is_empty() {
            refuse!("`from` says what is compared with, and so does `control`: give only one");
        }
        self.confidence.check()
    }
}
