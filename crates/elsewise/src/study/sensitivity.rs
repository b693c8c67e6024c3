//! How strong a hidden confounder would have to be to explain an average away.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use crate::average::AverageEffect;
use crate::error::{Result, refuse};
use crate::settings::{Among, level_in_words};

/// As DoubleML supposes by default.
const USUAL_STRENGTH: f64 = 0.03;

/// What is supposed of a hidden confounder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Confounding {
    /// The population of the average.
    pub among: Among,
    /// The share that it explains of what the evidence leaves, of the outcome and of the action alike.
    pub strength: f64,
    /// Evidence columns to compare it with. Each costs a fit, and several one more for all together.
    pub benchmarks: Vec<String>,
}

impl Default for Confounding {
    fn default() -> Self {
        Self { among: Among::All, strength: USUAL_STRENGTH, benchmarks: Vec::new() }
    }
}

/// A hidden confounder that is as strong as some evidence.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Benchmark {
    /// The column, or several with commas between.
    pub name: String,
    /// What it explains of the outcome, as a share of what is left with it: c_y.
    pub outcome_strength: f64,
    /// Its share of the mean squared weight: c_d.
    pub action_strength: f64,
    /// The estimate of a fit without it.
    pub estimate_without: f64,
    /// Where the effect may lie under such a confounder.
    #[serde(serialize_with = "unless_withheld")]
    pub bounds: (f64, f64),
    /// The same, with the estimate's own margin.
    #[serde(serialize_with = "unless_withheld")]
    pub bounds_interval: (f64, f64),
}

/// How an average effect depends on there being no hidden confounder. If the average has no interval, every figure
/// here is NaN.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sensitivity {
    /// The average itself.
    pub average: AverageEffect,
    /// The least strength at which a confounder could bring the estimate to zero.
    pub robustness_value: f64,
    /// The same for the nearer end of its interval. Zero if that holds zero already.
    pub robustness_value_interval: f64,
    /// The strength that was supposed.
    pub strength: f64,
    /// Where the effect may lie at that strength.
    #[serde(serialize_with = "unless_withheld")]
    pub bounds: (f64, f64),
    /// The same, with the estimate's own margin.
    #[serde(serialize_with = "unless_withheld")]
    pub bounds_interval: (f64, f64),
    /// σ·ν, in the outcome's units.
    pub bias_scale: f64,
    /// The evidence that it was compared with.
    pub benchmarks: Vec<Benchmark>,
}

fn unless_withheld<S: Serializer>(
    bounds: &(f64, f64),
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    Some(bounds).filter(|(low, _)| !low.is_nan()).serialize(serializer)
}

impl Confounding {
    pub(crate) fn check(&self) -> Result<()> {
        let strength = self.strength;
        if !(0.0..1.0).contains(&strength) {
            refuse!("a confounder's strength is a share from 0 to below 1, such as 0.03, and not {strength}");
        }
        Ok(())
    }
}

impl Benchmark {
    /// Where the table cannot tell the average with the evidence, or without it.
    pub(crate) fn withheld(name: String) -> Self {
        Self {
            name,
            outcome_strength: f64::NAN,
            action_strength: f64::NAN,
            estimate_without: f64::NAN,
            bounds: (f64::NAN, f64::NAN),
            bounds_interval: (f64::NAN, f64::NAN),
        }
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

impl Sensitivity {
    /// Of an average that has no interval.
    pub(crate) fn withheld(average: AverageEffect, strength: f64) -> Self {
        Self {
            average,
            robustness_value: f64::NAN,
            robustness_value_interval: f64::NAN,
            strength,
            bounds: (f64::NAN, f64::NAN),
            bounds_interval: (f64::NAN, f64::NAN),
            bias_scale: f64::NAN,
            benchmarks: Vec::new(),
        }
    }

    /// The finding in one sentence.
    #[doc(hidden)]
    pub fn sentence(&self) -> String {
        if self.average.interval.is_none() {
            return "The average has no interval, so it has no sensitivity either.".into();
        }
        let lead = format!(
            "To bring the estimate to zero, a hidden confounder would have to explain {} of what the evidence leaves \
             of both the outcome and the action",
            percent(self.robustness_value)
        );
        if self.robustness_value_interval > 0.0 {
            format!("{lead}; {} would bring its interval there.", percent(self.robustness_value_interval))
        } else {
            format!("{lead}; its interval holds zero without one.")
        }
    }

    fn bounds_in_words(&self, bounds: (f64, f64), interval: (f64, f64)) -> String {
        let range =
            |(low, high): (f64, f64)| format!("{} to {}", self.average.shown(low), self.average.shown(high));
        format!(
            "{} (with the {} margin, {})",
            range(bounds),
            level_in_words(self.average.level),
            range(interval)
        )
    }
}

impl fmt::Display for Sensitivity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "The average effect, for {}\n{}", self.average, self.sentence())?;
        if self.average.interval.is_none() {
            return Ok(());
        }
        let bounds = self.bounds_in_words(self.bounds, self.bounds_interval);
        write!(f, "\nWith a confounder that explains {} of both: {bounds}", percent(self.strength))?;
        for one in &self.benchmarks {
            write!(f, "\nWith one as strong as {}", one.name)?;
            if one.estimate_without.is_nan() {
                write!(f, ": the table cannot tell")?;
                continue;
            }
            write!(
                f,
                " ({} of the outcome, {} of the action; without it the estimate is {}): {}",
                percent(one.outcome_strength),
                percent(one.action_strength),
                self.average.shown(one.estimate_without),
                self.bounds_in_words(one.bounds, one.bounds_interval)
            )?;
        }
        Ok(())
    }
}
