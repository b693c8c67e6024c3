//! What the checks say of a policy's figures.

use std::fmt;

use serde::Serialize;

use super::gauge::Judged;
use crate::diagnostic::{Check, CheckName, Checks};
use crate::inference::Measured;
use crate::notes::Notes;
use crate::settings::{Confidence, level_in_words};

/// What a policy's value and its gains rest on.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Warrant {
    /// The confidence level of the intervals.
    pub level: f64,
    /// The failed check for which the value is absent, or else the first of the gains that is.
    pub withheld: Option<CheckName>,
    /// The failed checks despite which figures are given, as was asked.
    pub despite: Vec<CheckName>,
    checks: Checks,
}

impl Warrant {
    /// Before any figure is judged.
    pub(super) fn new(confidence: &Confidence) -> Self {
        Self { level: confidence.level, ..Self::default() }
    }

    /// What was checked. A check has failed if it has for any of the figures.
    pub fn checks(&self) -> &[Check] {
        self.checks.as_slice()
    }

    /// Keeps what was found of the value, and all its warnings.
    pub(super) fn add_value(
        &mut self,
        Judged { found, average }: Judged,
        warnings: &mut Notes,
    ) -> Option<Measured> {
        self.withheld = average.withheld;
        self.despite = average.despite;
        self.checks = average.checks;
        warnings.merge(&average.warnings);
        found
    }

    /// Keeps the objections to the gain over `other` that were not made before.
    pub(super) fn add_gain(&mut self, other: &str, gain: &Judged, warnings: &mut Notes) {
        let average = &gain.average;
        let is_new = |check: &&Check| {
            !check.passed
                && check.name.withholds()
                && self.checks.objections().all(|known| known != check.name)
        };
        let objections = Checks::from_iter(average.checks().iter().filter(is_new).cloned());
        let subject = format!("for the gain over {other}");
        warnings.extend(objections.warnings(&average.despite).iter().map(|note| note.about(&subject)));
        self.despite.extend(objections.objections().filter(|check| average.despite.contains(check)));
        self.withheld = self.withheld.or(average.withheld);
        self.checks.merge(&objections);
    }
}

/// Such as `with 95% confidence intervals`.
impl fmt::Display for Warrant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "with {} confidence intervals", level_in_words(self.level))?;
        let names = Vec::from_iter(self.despite.iter().map(|check| check.name()));
        if names.is_empty() { Ok(()) } else { write!(f, " and despite failing {}", names.join(" and ")) }
    }
}
