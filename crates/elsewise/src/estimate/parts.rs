//! Questions about a table whose parts are read in different places.

use super::balance::group_sums;
use super::policy::Valuation;
use super::{Among, AverageEffect, Averaging, Balance, Curve, PolicyValue, Question, Study, Sums};
use crate::counterfactual::{Goal, Questions, Units};
use crate::error::Result;
use crate::model::Model;
use crate::table::Table;

enum Kind {
    Effect(Question, Averaging),
    Curve(Question, Averaging),
    Balance(Question),
    Policy(Valuation),
}

/// Each part gives [`Sums`], which are merged in the parts' order and then finished.
pub struct OverParts(Kind);

/// The answer to a question [`OverParts`].
#[allow(missing_docs)]
pub enum Summed {
    Effect(AverageEffect),
    Curve(Table),
    Balance(Balance),
    Policy(PolicyValue),
}

impl OverParts {
    /// As [`Units::average_effect_with`], for all units.
    pub fn effect(model: &Model, ends: [&Questions; 2], averaging: Averaging) -> Result<Self> {
        Ok(Self(Kind::Effect(Question::of_an_effect(model, ends, &averaging)?, averaging)))
    }

    /// As [`Units::dose_response`].
    pub fn curve(model: &Model, questions: &Questions, among: Among) -> Result<Self> {
        let question = Question::new(model, questions.changes(model)?, among)?;
        Ok(Self(Kind::Curve(question, Averaging { among, ..Averaging::default() })))
    }

    /// As [`Units::balance`], with no table of units.
    pub fn balance(model: &Model, ends: [&Questions; 2], among: Among) -> Result<Self> {
        Ok(Self(Kind::Balance(Question::of_an_effect(
            model,
            ends,
            &Averaging { among, ..Averaging::default() },
        )?)))
    }

    /// What it earns to give each unit its best action.
    pub fn policy(model: &Model, questions: &Questions, goal: &Goal) -> Result<Self> {
        Ok(Self(Kind::Policy(Valuation::new(model, questions, goal)?)))
    }

    /// How often the table is read. A later pass is given the merged sums of the one before.
    pub fn passes(&self) -> usize {
        if let Kind::Policy(valuation) = &self.0 { valuation.passes() } else { 1 }
    }

    /// The sums of some abducted units.
    pub fn of_part(&self, units: &Units, earlier: Option<&Sums>) -> Result<Sums> {
        let scored = |question: &Question, mut sums: Sums, ends: usize| {
            if question.is_weighted { sums.score(question, ends).map(|()| sums) } else { Ok(sums) }
        };
        let mut sums = match &self.0 {
            Kind::Effect(question, _) => scored(question, Sums::of(question, units)?, 2)?,
            Kind::Curve(question, _) => scored(question, Sums::of(question, units)?, 1)?,
            Kind::Balance(question) => {
                let mut sums = Sums::of(question, units)?;
                let cells = |at: usize| units.rows.row(sums.rows[at].unit);
                // Only between two arms do the groups not depend on the whole table.
                if question.reading(false).has_arms {
                    let ends = question.scores(&Vec::from_iter(&sums.rows))?;
                    sums.numbers = group_sums(question, (&sums.rows, &ends), cells);
                    sums.score(question, 2)?;
                } else {
                    sums.cells = (0..sums.rows.len()).map(|at| cells(at).into()).collect();
                }
                sums
            }
            Kind::Policy(valuation) => valuation.of_part(units, earlier)?,
        };
        sums.notes.merge(units.remarks());
        Ok(sums)
    }

    /// From the sums of all parts in the last pass.
    pub fn finish(&self, mut sums: Sums) -> Result<Summed> {
        let mut effect = |question: &Question, is_ratio: bool| -> Result<AverageEffect> {
            let notes = sums.all_notes(question)?;
            let mut average = sums.averages(question, 2, is_ratio)?.swap_remove(0);
            average.warnings.merge(&notes);
            average.warnings.extend(sums.note_on_ids(question));
            Ok(average)
        };
        Ok(match &self.0 {
            Kind::Effect(question, averaging) => Summed::Effect(effect(question, averaging.ratio)?),
            Kind::Curve(question, averaging) => {
                let notes = sums.all_notes(question)?;
                let curve = Curve::of_points(
                    question.changes.clone(),
                    sums.averages(question, 1, false)?,
                    averaging,
                    notes,
                );
                Summed::Curve(curve.table(&question.model, Vec::new())?)
            }
            Kind::Balance(question) if question.reading(false).has_arms => {
                let average = effect(question, false)?;
                Summed::Balance(Balance::of_sums(&question.model, &sums.numbers, average))
            }
            Kind::Balance(question) => {
                let notes = sums.all_notes(question)?;
                Summed::Balance(
                    Study::of_rows(question.clone(), sums.rows, &notes)?.balance_of(|at| &sums.cells[at]),
                )
            }
            Kind::Policy(valuation) => Summed::Policy(valuation.finish(sums)?),
        })
    }
}
