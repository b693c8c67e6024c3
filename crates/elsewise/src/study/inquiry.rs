//! One question, put to one design.

use super::footing::{Count, Footing, Population};
use crate::average::{AverageEffect, Method, Reading, Tally};
use crate::data::Change;
use crate::design::Procedure;
use crate::diagnostic::CheckName;
use crate::error::{Result, refuse};
use crate::estimator::Scores;
use crate::inference::Measure;
use crate::notes::Notes;
use crate::nuisance::{Question, Row};
use crate::settings::Averaging;

/// In simulations, the shifts of small levels add this many times as much to a regression's variance as to weighting's.
const SHIFTS_IN_A_REGRESSION: f64 = 2.0;

#[derive(Debug, Clone)]
pub(crate) struct Inquiry {
    pub footing: Footing,
    pub question: Question,
    pub procedure: Procedure,
    pub reading: Reading,
}

impl Inquiry {
    /// Of the mean outcome under each change. It refuses what the design cannot answer, and reads no row.
    pub(crate) fn new(footing: &Footing, changes: Vec<Change>, averaging: Averaging) -> Result<Self> {
        let schema = &footing.schema;
        let mut checks = footing.checks.clone();
        // The mean under the actions that were taken compares nothing.
        if changes.iter().all(|change| change.keeps(0)) {
            checks.remove(CheckName::Overlap);
            checks.remove(CheckName::SmallLevels);
        }
        let question = Question::new(schema, changes, averaging.among);
        let procedure = footing.design.procedure(&question)?;
        let is_guessed = !footing.has_propensities && !procedure.overlap.is_of_compared_rows;
        let reading = Reading {
            measure: Measure {
                scale: schema.scale.cut(schema.horizon),
                is_bounded: true,
                is_ratio: averaging.ratio,
            },
            pooling: procedure.pooling,
            overlap: procedure.overlap,
            method: if is_guessed { Method::AsIfRandomised } else { procedure.method },
            among: averaging.among,
            horizon: schema.horizon,
            step: footing.step,
            confidence: footing.confidence.clone(),
            checks,
            widening: footing.noise_of_shifts
                * if procedure.needs.covariates { SHIFTS_IN_A_REGRESSION } else { 1.0 },
        };
        Ok(Self { footing: footing.clone(), question, procedure, reading })
    }

    /// Of going from one action to another.
    pub(crate) fn of_an_effect(footing: &Footing, ends: [Change; 2], averaging: Averaging) -> Result<Self> {
        let schema = &footing.schema;
        if averaging.ratio && schema.scale.centre <= 0.0 {
            refuse!(
                "a `ratio` needs means above zero, and '{}' averages below that: ask for the difference",
                schema.roles.outcome
            );
        }
        Self::new(footing, ends.into(), averaging)
    }

    pub(crate) fn rows(&self, population: &dyn Population, notes: &mut Notes) -> Result<Vec<Row>> {
        population.rows(&self.question, self.procedure.needs, notes)
    }

    /// The rows of a whole table, with all that the user should hear of them.
    pub(crate) fn all_rows(&self, population: &dyn Population, notes: &mut Notes) -> Result<Vec<Row>> {
        let mut of_rows = Notes::default();
        let rows = self.rows(population, &mut of_rows)?;
        notes.merge(&self.footing.notes_on_table(&of_rows, Count::of(&rows))?);
        Ok(rows)
    }

    pub(crate) fn scores(&self, rows: &[&Row]) -> Vec<Scores> {
        self.footing.design.scores(&self.question, rows)
    }

    /// Over some rows that hold all of their clusters.
    pub(crate) fn average(&self, rows: &[&Row], group: Option<String>) -> AverageEffect {
        AverageEffect { group, ..self.conclude(&Tally::of(rows, &self.scores(rows), &self.reading)) }
    }

    /// Every cluster must be closed.
    pub(crate) fn conclude(&self, tally: &Tally) -> AverageEffect {
        let Self { footing, question, reading, .. } = self;
        let figure = footing.design.figure(tally, reading);
        let mut average = tally.judged(figure, footing.design.checks(tally, reading), reading);
        average.outcome.clone_from(&footing.schema.roles.outcome);
        if let [from, to] = &question.changes[..] {
            average.from = from.typed(&footing.schema.encoding);
            average.to = to.typed(&footing.schema.encoding);
        }
        average
    }
}
