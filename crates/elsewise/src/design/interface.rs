//! What a design must say.

use crate::average::{Method, OverlapRule, Reading, Tally};
use crate::data::Prepared;
use crate::diagnostic::Checks;
use crate::error::Result;
use crate::estimator::Scores;
use crate::inference::{Figure, Pooling};
use crate::notes::Notes;
use crate::nuisance::{Needs, Question, Row};
use crate::settings::{Estimator, Roles};

/// Why a table can tell an effect, and how it is then estimated.
pub(crate) trait Design: Sync + std::fmt::Debug {
    /// As results name it.
    fn name(&self) -> &'static str;

    fn is_declared(&self, roles: &Roles) -> bool;

    /// What must be true, as a clause.
    fn assumption(&self) -> &'static str;

    /// For whom its figure speaks.
    fn population(&self, question: &Question) -> &'static str {
        question.among.in_words()
    }

    /// The familiar estimators that estimate the same.
    fn familiar(&self) -> &'static [Estimator] {
        &[]
    }

    /// Checks the whole table before anything is learned from it. A model keeps the results.
    fn screen(&self, _: &Prepared, _: &mut Notes) -> Result<Checks> {
        Ok(Checks::default())
    }

    /// How it answers a question, or why it cannot. Nothing has been learned yet.
    fn procedure(&self, question: &Question) -> Result<Procedure>;

    /// Each row's part in each term. Unless it has a `figure` of its own, a term is the mean under one change.
    fn scores(&self, question: &Question, rows: &[&Row]) -> Vec<Scores>;

    /// What the terms say of the question, if they say anything.
    fn figure(&self, tally: &Tally, reading: &Reading) -> Option<Figure> {
        tally.figure(reading)
    }

    /// The checks of that figure.
    fn checks(&self, tally: &Tally, reading: &Reading) -> Checks {
        tally.checks(reading)
    }
}

/// How a design answers one question.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Procedure {
    pub needs: Needs,
    /// Whether a row's scores depend on no other row, so that a table can be scored in parts.
    pub is_row_by_row: bool,
    pub pooling: Pooling,
    pub overlap: OverlapRule,
    pub method: Method,
}
