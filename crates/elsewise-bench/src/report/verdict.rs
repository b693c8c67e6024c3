//! The verdict of a run: the five criteria first, and then what else its comparisons say.

use serde::Serialize;

use super::criteria::{Comparison, Criterion, failed_criteria};
use super::reading::{Equivalence, in_words, judge_equivalence};
use crate::preflight::Check;

/// The result of a complete confirmatory run.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// `confirmed` or `not_confirmed`, by the five criteria.
    pub result: &'static str,
    /// The criteria that failed.
    pub failed: Vec<Criterion>,
    /// How the candidate stands against each rival, in words.
    pub reading: String,
    /// A second reading, in a family that failed the gate on winning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub equivalence: Option<Equivalence>,
}

impl Verdict {
    pub(super) fn of(comparisons: &[Comparison], checks: &[Check], tests_equivalence: bool) -> Self {
        let failed = failed_criteria(comparisons, checks);
        Self {
            result: if failed.is_empty() { "confirmed" } else { "not_confirmed" },
            failed,
            reading: in_words(comparisons),
            equivalence: tests_equivalence.then(|| judge_equivalence(comparisons, checks)),
        }
    }
}
