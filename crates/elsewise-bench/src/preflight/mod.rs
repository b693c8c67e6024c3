//! The four gates that a world must pass before anything is confirmed on it, and a fifth that says what can be.

mod gates;
mod rank;
#[cfg(test)]
mod tests;
mod winnability;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use rank::median_ranks;
pub(crate) use winnability::{Room, THRESHOLDS_OF_ROOM, rooms};

use crate::world::{Control, Family, Size, World};

/// The gates of one seed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Preflight {
    /// The seed of the world.
    pub seed: u64,
    /// Whether every gate passed.
    pub passed: bool,
    /// The identifiability audit, oracle information, effective rank and the clairvoyant.
    pub gates: Vec<Check>,
    /// Whether a coupling could win here. It blocks nothing, and is run only where a family is named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub winnability: Option<Check>,
}

/// A gate or a negative control: figures that must all be within their limits.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// What is checked.
    pub name: String,
    /// Whether every figure is within its limits.
    pub passed: bool,
    /// What was measured.
    pub figures: Vec<Figure>,
}

/// A measurement. One without limits is only reported.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Figure {
    /// What was measured.
    pub name: String,
    /// The result.
    pub value: f64,
    /// The least that passes.
    pub at_least: Option<f64>,
    /// The most that passes.
    pub at_most: Option<f64>,
}

/// Runs the four gates on the first run's world of a seed.
pub fn preflight(seed: u64, size: &Size) -> Preflight {
    Family::First.four_gates(seed, size)
}

impl Family {
    /// Runs all five gates on the main world of a seed.
    pub fn preflight(self, seed: u64, size: &Size) -> Preflight {
        let world = World::new(seed, Control::Main.recipe(self));
        let (questions, sealed) = world.test(size.test);
        let winnability = Some(winnability::winnability(&rooms(&world, &questions, &sealed, size)));
        Preflight { winnability, ..self.four_gates(seed, size) }
    }

    fn four_gates(self, seed: u64, size: &Size) -> Preflight {
        let [world, twin] =
            [Control::Main, Control::Twin].map(|control| World::new(seed, control.recipe(self)));
        let (questions, sealed) = world.test(size.test);
        let gates = vec![
            gates::identifiability(&world, &twin),
            gates::information(&world, &questions, &sealed, size),
            rank::effective_rank(&world, &questions, &sealed),
            gates::clairvoyance(&world, &questions, &sealed),
        ];
        Preflight { seed, passed: gates.iter().all(|gate| gate.passed), gates, winnability: None }
    }
}

impl Check {
    pub(crate) fn new(name: impl ToString, figures: Vec<Figure>) -> Self {
        Self { name: name.to_string(), passed: figures.iter().all(Figure::passes), figures }
    }
}

impl Figure {
    pub(crate) fn new(name: impl Into<String>, value: f64) -> Self {
        Self { name: name.into(), value, at_least: None, at_most: None }
    }

    pub(crate) fn at_least(self, limit: f64) -> Self {
        Self { at_least: Some(limit), ..self }
    }

    pub(crate) fn at_most(self, limit: f64) -> Self {
        Self { at_most: Some(limit), ..self }
    }

    /// Whether the value is within its limits, which NaN never is.
    pub fn passes(&self) -> bool {
        self.at_least.is_none_or(|limit| self.value >= limit)
            && self.at_most.is_none_or(|limit| self.value <= limit)
    }
}

pub(crate) fn pass_or_fail(passed: bool) -> &'static str {
    if passed { "pass" } else { "FAIL" }
}

impl fmt::Display for Preflight {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "Seed {}: {}", self.seed, pass_or_fail(self.passed))?;
        self.gates.iter().chain(&self.winnability).try_for_each(|gate| write!(formatter, "{gate}"))
    }
}

impl fmt::Display for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "  {}  {}", pass_or_fail(self.passed), self.name)?;
        for figure in &self.figures {
            let limits = match (figure.at_least, figure.at_most) {
                (Some(low), Some(high)) => format!("  ({low} to {high})"),
                (Some(low), None) => format!("  (at least {low})"),
                (None, Some(high)) => format!("  (at most {high})"),
                (None, None) => String::new(),
            };
            let value = figure.value;
            let value = if value != 0.0 && value.abs() < 1e-4 {
                format!("{value:.1e}")
            } else {
                format!("{value:.4}")
            };
            let mark = if figure.passes() { "" } else { "  FAIL" };
            writeln!(formatter, "        {:<66}{value:>10}{limits}{mark}", figure.name)?;
        }
        Ok(())
    }
}
