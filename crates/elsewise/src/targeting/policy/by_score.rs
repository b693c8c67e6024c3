//! A policy by a ranking that was made elsewhere.

use super::chooser::Chooser;
use super::menu::BASELINE;
use super::result::Policy;
use super::targeting::{Budget, Targeting};
use crate::counterfactual::{Goal, Questions, Units};
use crate::data::Ranges;
use crate::diagnostic::Check;
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind};
use crate::numeric::Key;
use crate::study::Separation;
use crate::table::Table;

/// A score is cut into so many ranges, to see whether it was made from the outcomes.
const RANGES_OF_A_SCORE: usize = 5;

/// The failed check, if scores seem to have been made from the outcomes.
fn hindsight(chooser: &Chooser, name: &str, scores: &[f64]) -> Result<Option<Check>> {
    let Some(judge) = &chooser.judge else { return Ok(None) };
    let ranges = Ranges::new(scores.to_vec(), RANGES_OF_A_SCORE)?.labels(scores);
    let column = chooser.changes[BASELINE + 1].columns().next().unwrap_or(0);
    let action = &chooser.units.model.encoding().actions[column];
    let mut separation = Separation::default();
    for row in &judge.rows {
        let range = Key(0).with_text(&ranges.text(row.unit).unwrap_or_default());
        separation.add(row, action.class(row.action[column]), range);
    }
    Ok(separation.objection(&format!("the score '{name}'")))
}

impl Units {
    /// Like [`Self::policy`], by a ranking that was made elsewhere: the column `name` of `scores`, with a row for each
    /// unit. The highest come first, and blanks last. With no budget, those above zero are moved from the baseline.
    pub fn policy_by_score(
        &self,
        questions: &Questions,
        goal: &Goal,
        budget: Option<Budget>,
        (scores, name): (&Table, &str),
    ) -> Result<Policy> {
        let scores = Ranges::values(scores, name)?;
        let targeting = Targeting { budget, ..Targeting::default() }.checked(goal)?;
        if scores.len() != self.len() {
            refuse!("the score '{name}' has {} rows, but there are {} units", scores.len(), self.len());
        }
        if self.model.check_grouping(name).is_err() {
            refuse!("cannot rank by '{name}': choose a `score` that was known before the action");
        }
        let (units, doubt) = self.in_training_folds();
        let mut chooser = Chooser::with(&units, questions, goal, false)?;
        let objection = hindsight(&chooser, name, &scores)?;
        if let Some(judge) = &mut chooser.judge {
            judge.gauge.reading.checks.extend(objection);
        }
        let mut policy = chooser.policy(targeting, Some((name, &scores)))?;
        let blanks = scores.iter().filter(|score| score.is_nan()).count();
        policy.warnings.add(Note::on_rows(
            NoteKind::Cells,
            blanks,
            format!("had a blank '{name}': ranked last"),
        ));
        if budget.is_none() {
            let text = format!(
                "with no `budget`, the units whose '{name}' is above zero are moved from the baseline"
            );
            policy.warnings.add(Note::new(NoteKind::Explanation, text));
        }
        if chooser.judge.is_some() {
            let text =
                format!("these figures hold only if '{name}' was not fitted to the outcomes of these rows");
            policy.warnings.add(Note::new(NoteKind::Explanation, text));
        }
        policy.warnings.extend(doubt);
        Ok(policy)
    }
}
