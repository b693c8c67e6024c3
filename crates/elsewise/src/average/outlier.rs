//! The row that moves an average most.

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Check, CheckName};
use crate::numeric::rounded;

/// Among this many rows, one that holds most of an average's variance is no accident.
const FEWEST_ROWS: usize = 50;
const MOST_OF_A_VARIANCE: f64 = 0.5;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Largest {
    /// Its part in the average's sum.
    pub part: f64,
    /// The number that the user knows it by.
    pub number: usize,
}

impl Largest {
    pub(crate) fn or(self, other: Self) -> Self {
        if other.part > self.part { other } else { self }
    }

    /// Of some `subject` that has this variance and rests on so many rows. `unit` turns a part into the subject's units.
    pub(crate) fn check(self, subject: &str, unit: f64, variance: f64, rows: usize) -> Option<Check> {
        let moved = self.part * unit;
        let fault = (moved * moved > MOST_OF_A_VARIANCE * variance).then(|| {
            format!(
                "row {} moves the {subject} by {} on its own, and holds most of its uncertainty: check that row",
                self.number,
                rounded(moved)
            )
        });
        (rows >= FEWEST_ROWS)
            .then(|| Check::of(CheckName::Outlier, fault, "no single row decides the estimate"))
    }
}
