//! The findings as users get them.

use std::fmt;

use serde::Serialize;

use super::drivers::Driver;
use crate::average::AverageEffect;
use crate::inference::Measured;
use crate::notes::Notes;
use crate::settings::level_in_words;
use crate::table::Table;

/// The units are reported in fifths.
pub(super) const GROUPS: usize = 5;

/// How an effect varies with the evidence. None of it rests on the coupling.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Heterogeneity {
    /// Against an effect that is the same for all units. None if the table cannot tell.
    pub p_value: Option<f64>,
    /// The effect over all units.
    pub average: AverageEffect,
    /// The slope of the rows' scores on their predicted effects: one if the model's differences are of the right size.
    pub calibration: Option<Measured>,
    /// Every evidence column, the most important first.
    pub drivers: Vec<Driver>,
    /// Fifths of the units, from the lowest predicted effect to the highest.
    pub groups: Vec<AverageEffect>,
    /// For each unit: its id, its conditional average effect `cate`, that effect's confidence interval from `ci_low`
    /// to `ci_high`, and whether both actions are `in_support`.
    #[serde(skip)]
    pub units: Table,
    pub(super) warnings: Notes,
}

impl Heterogeneity {
    /// The average alone, with nothing told of how units differ.
    pub(super) fn untold(average: AverageEffect, warnings: Notes) -> Self {
        Self {
            p_value: None,
            average,
            calibration: None,
            drivers: Vec::new(),
            groups: Vec::new(),
            units: Table::default(),
            warnings,
        }
    }

    /// Whether the test rejects a constant effect at the level of the intervals, which is 5% by default.
    pub fn units_differ(&self) -> bool {
        self.p_value.is_some_and(|p_value| p_value < 1.0 - self.average.level)
    }

    /// What the user should hear about it.
    pub fn notes(&self) -> Notes {
        self.warnings.clone()
    }

    /// The finding in one sentence.
    #[doc(hidden)]
    pub fn verdict(&self) -> String {
        match self.p_value {
            None => "This table cannot tell whether the effect differs between units.".into(),
            Some(..0.001) => "The effect differs between units (p < 0.001).".into(),
            Some(p) if self.units_differ() => format!("The effect differs between units (p = {p:.3})."),
            Some(p) => format!(
                "There is no evidence that the effect differs between units (p = {p:.2}): take the average for all."
            ),
        }
    }
}

impl fmt::Display for Heterogeneity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n\nThe average effect, for {}", self.verdict(), self.average)?;
        let mut clear = self.drivers.iter().filter(|driver| driver.is_clear).peekable();
        if clear.peek().is_some() {
            write!(f, "\n\nWhat it varies with, and each column's share of the differences")?;
            clear.try_for_each(|driver| write!(f, "\n  {driver}"))?;
        } else if self.units_differ() {
            write!(f, "\n\nNo single column stands out.")?;
        }
        if !self.groups.is_empty() {
            write!(
                f,
                "\n\nFifths of the units, from the lowest predicted effect to the highest, with {} confidence intervals",
                level_in_words(self.average.level)
            )?;
        }
        for (group, number) in self.groups.iter().zip(1..) {
            match group.measured() {
                Some(found) => write!(f, "\n  {number}: {found}; predicted {}", group.shown(group.modelled))?,
                None => write!(f, "\n  {number}: the table cannot tell")?,
            }
            group.reservation().into_iter().try_for_each(|words| write!(f, "; {words}"))?;
        }
        match self.calibration.filter(|_| self.units_differ()) {
            Some(slope) => write!(f, "\nThe true differences are {slope} times the predicted ones."),
            None => Ok(()),
        }
    }
}
