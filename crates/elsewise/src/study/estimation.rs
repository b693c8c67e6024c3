//! What a study is asked.

use serde::{Deserialize, Serialize};

use crate::error::{Result, refuse};
use crate::settings::{Averaging, Confidence, Cut, Ends, Estimator, Measures};

/// A sequential interval reaches as far as a usual one of a far higher level, and tails beyond this one's are guesswork.
const HIGHEST_SEQUENTIAL_LEVEL: f64 = 0.995;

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
    /// An estimate takes several, and tests whether each one's groups differ.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL[:N]"))]
    pub by: Vec<String>,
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
    /// The measures of experiments and trials.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub measures: Measures,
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
        let Measures { sequential, odds_ratio, hazard_ratio, at, .. } = self.measures;
        if [self.averaging.ratio, odds_ratio, hazard_ratio].iter().filter(|&&is_asked| is_asked).count() > 1 {
            refuse!("`ratio`, `odds_ratio` and `hazard_ratio` are three measures: ask for one");
        }
        if at.is_some() && (hazard_ratio || self.cut.horizon.is_some()) {
            refuse!(
                "`at` asks for a chance at one time: leave out `hazard_ratio` and `horizon`, which are of all the time before"
            );
        }
        if let Some(time) = at.filter(|time| !time.is_finite()) {
            refuse!("`at` is a time, and not {time}");
        }
        if sequential && self.confidence.level > HIGHEST_SEQUENTIAL_LEVEL {
            refuse!("with `sequential`, the `level` is at most {HIGHEST_SEQUENTIAL_LEVEL}");
        }
        if let Some(by) =
            self.by.iter().enumerate().find_map(|(at, by)| self.by[..at].contains(by).then_some(by))
        {
            refuse!("`by` names '{by}' twice");
        }
        self.confidence.check()
    }

    /// The first grouping. Only a study takes more.
    #[doc(hidden)]
    pub fn grouping(&self) -> Option<&str> {
        self.by.first().map(String::as_str)
    }

    /// Whether it asks for what no unit model gives.
    pub fn needs_a_study(&self) -> bool {
        self.by.len() > 1 || !self.measures.is_default()
    }
}
