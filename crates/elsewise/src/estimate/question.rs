//! What an average is asked of, and which estimator the design and the action call for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::cells::Cells;
use super::regression::Regression;
use super::scores::{Reading, Variance};
use super::weighting::Weighting;
use super::{AverageEffect, Estimand, Method, Row, Scores, Totals};
use crate::counterfactual::{Change, Units};
use crate::error::{Error, Result, refuse};
use crate::model::Model;
use crate::notes::{Note, NoteKind, Notes, Setting};

/// A table in which the model expects more losses than this, and that has none, has had them taken out.
const FEW_LOSSES: f64 = 10.0;

/// The units that an average is taken over.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Among {
    /// All of them: the ATE.
    #[default]
    All,
    /// Those that got the action that is changed to, or the last of a curve: the ATT.
    Treated,
    /// Those that got the action that is changed from, or the first of a curve: the ATU.
    Untreated,
    /// Each by how likely it was to get every one of the treatments: the ATO. For doses, those in support of all.
    Overlap,
}

impl Among {
    const NAMES: [(Self, &str); 4] = [
        (Self::All, "all"),
        (Self::Treated, "treated"),
        (Self::Untreated, "untreated"),
        (Self::Overlap, "overlap"),
    ];

    /// Such as `the treated`.
    #[doc(hidden)]
    pub fn in_words(self) -> &'static str {
        match self {
            Self::All => "all units",
            Self::Treated => "the treated",
            Self::Untreated => "the untreated",
            Self::Overlap => "the units that could have got either action",
        }
    }
}

impl fmt::Display for Among {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize].1)
    }
}

impl FromStr for Among {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match Self::NAMES.iter().find(|(_, name)| *name == text) {
            Some(&(among, _)) => Ok(among),
            None => {
                refuse!("there is no population '{text}': choose from all, treated, untreated and overlap")
            }
        }
    }
}

/// How averages are taken.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Averaging {
    /// The population.
    pub among: Among,
    /// For an effect: the ratio of the two means, in place of their difference.
    pub ratio: bool,
    /// For a curve: also the percent change of the mean for 1% of the action.
    pub elasticity: bool,
}

/// Whose levels the rows are compared inside.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Within {
    Nothing,
    Declared,
    Ids,
}

/// The mean outcome of a population under each of some changes.
#[derive(Debug, Clone)]
pub(super) struct Question {
    pub model: Model,
    pub changes: Vec<Change>,
    pub cells: Cells,
    pub among: Among,
    pub within: Within,
    /// Whether it is answered by inverse propensities, and not by a regression.
    pub is_weighted: bool,
    /// Each change's cell, if all put every unit into one.
    pub targets: Option<Vec<usize>>,
    pub variance: Variance,
}

impl Question {
    pub(super) fn new(model: &Model, changes: Vec<Change>, among: Among) -> Result<Self> {
        let (roles, cells) = (model.roles(), Cells::new(&model.encoding().actions, &changes));
        let within = if roles.within.is_empty() { Within::Nothing } else { Within::Declared };
        let are_treatments = changes.iter().all(|change| cells.is_treatment(change));
        let is_as_released = model.is_of_the_first_release() && among == Among::All;
        let is_weighted = is_as_released || cells.len() == 0 || (are_treatments && within == Within::Nothing);
        let targets = changes.iter().map(|change| cells.fixed(change).filter(|_| are_treatments)).collect();
        let variance = if is_as_released { Variance::FirstRelease } else { Variance::Corrected };
        let question =
            Self { model: model.clone(), changes, cells, among, within, is_weighted, targets, variance };

        let is_an_arm = matches!(among, Among::Treated | Among::Untreated);
        if is_an_arm && within == Within::Declared {
            refuse!(
                "fixed effects speak for the levels whose action changes, and not for `among={among}`: leave it out"
            );
        }
        if question.targets.is_none() && (is_an_arm || (is_weighted && among != Among::All)) {
            let instead = if is_weighted { "" } else { ", or for a dose use `among=overlap`" };
            refuse!(
                "`among={among}` needs treatments that units got: set the same columns to values that training saw{instead}"
            );
        }
        if roles.propensity_column().is_some() && within == Within::Nothing {
            if !is_weighted {
                refuse!(
                    "known propensities tell only of the treatments that were given: set values that training saw"
                );
            }
            if among != Among::All && question.cells.len() > 2 {
                refuse!(
                    "`among={among}` needs each row's chance of the other treatments, and of more than two the column \
                     of `propensity` holds only one: leave out either"
                );
            }
        }
        Ok(question)
    }

    /// The same changes for all units, compared inside the rows of each id.
    pub(super) fn within_ids(&self) -> Self {
        Self { within: Within::Ids, is_weighted: false, ..self.clone() }
    }

    pub(super) fn scores(&self, rows: &[&Row]) -> Result<Vec<Scores>> {
        if self.is_weighted { Weighting(self).scores(rows) } else { Regression(self).scores(rows) }
    }

    /// The mean under the only change, or the two means compared.
    pub(super) fn average(&self, rows: &[&Row], group: Option<String>) -> Result<AverageEffect> {
        let reading = self.reading(false);
        Ok(Totals::of(rows, &self.scores(rows)?, &reading).finish(&reading, group))
    }

    /// The rows of a whole table, with all that the user should hear of them.
    pub(super) fn all_rows(&self, units: &Units, notes: &mut Notes) -> Result<Vec<Row>> {
        let mut of_rows = Notes::default();
        let rows = self.rows(units, &mut of_rows)?;
        let lost = rows.iter().filter(|row| row.outcome.is_none()).count();
        notes.merge(&self.notes_on_table(&of_rows, (lost, rows.len()))?);
        Ok(rows)
    }

    /// From the notes on its rows, the number of those that lost their outcome, and the number of all.
    pub(super) fn notes_on_table(&self, of_rows: &Notes, (lost, rows): (usize, usize)) -> Result<Notes> {
        if lost == rows {
            refuse!("no row has both an action and an outcome, so there is nothing to average");
        }
        let mut notes = self.notes();
        notes.merge(of_rows);
        notes.extend(self.note_on_losses((lost, rows)));
        Ok(notes)
    }

    pub(super) fn reading(&self, is_ratio: bool) -> Reading {
        let (roles, assignment) = (self.model.roles(), &self.model.assignment);
        let method = match self.within {
            _ if self.cells.len() == 0 => Method::ModelOnly,
            Within::Declared | Within::Ids => Method::FixedEffects,
            _ if !assignment.is_fitted() => Method::AsIfRandomised,
            _ if !self.changes.iter().all(|change| self.cells.is_treatment(change)) => Method::Interpolated,
            _ if roles.has_known_propensities() && self.variance != Variance::Plain => Method::Randomised,
            _ => Method::DoublyRobust,
        };
        Reading {
            scale: self.model.outcome_scale().cut(self.model.horizon()),
            is_bounded: true,
            horizon: self.model.horizon(),
            normalised: self.is_weighted && self.variance == Variance::Corrected,
            variance: self.variance,
            is_ratio,
            among: self.among,
            has_arms: self.is_weighted && self.targets.is_some(),
            has_populations: !self.is_weighted || self.targets.is_some(),
            method,
        }
    }

    /// Whether the table's losses are those that the model can weight for.
    pub(super) fn note_on_losses(&self, (lost, rows): (usize, usize)) -> Option<Note> {
        let expected = self.model.assignment.losses.as_ref().map_or(0.0, |losses| losses.share());
        let (kind, text) = match (lost, expected) {
            (0, _) if expected * rows as f64 > FEW_LOSSES => (
                NoteKind::Design,
                "training lost outcomes that this table lacks, so its rows are weighted for units that are not in it: \
                 put the rows with a blank outcome back"
                    .into(),
            ),
            (0, _) => return None,
            (_, 0.0) => (
                NoteKind::Design,
                format!("{lost} of {rows} outcomes are blank, and the fit made no model of such losses, so only the outcome's model allows for them"),
            ),
            _ => (
                NoteKind::Explanation,
                format!("{lost} of {rows} outcomes are blank: similar rows stand for them, which assumes that the evidence and the action tell which are lost"),
            ),
        };
        Some(Note::new(kind, text))
    }

    /// What the user should hear, whatever the rows.
    pub(super) fn notes(&self) -> Notes {
        let text = "this model was stored by the first release, whose intervals do not allow for few rows or events, \
                    lost outcomes, weights or the shape of a dose's curve: fit it again";
        let refit = (self.variance == Variance::FirstRelease).then(|| Note::new(NoteKind::Design, text));
        // Whoever asks may not have seen the fit.
        let is_undeclared = |note: &&Note| {
            let is_of_the_design = matches!(note.setting, Some(Setting::Cluster | Setting::Observed));
            note.kind == NoteKind::Design && is_of_the_design || note.is_a_trap()
        };
        let (outcome, is_censored) = (&self.model.roles().outcome, self.model.censoring.is_some());
        let assumed = if is_censored {
            ", and assume that the evidence and the action tell who is censored when"
        } else {
            ""
        };
        let cut = |horizon: f64| {
            Note::new(
                NoteKind::Explanation,
                format!("averages are of '{outcome}' cut at the `horizon` {horizon}{assumed}"),
            )
        };
        refit
            .into_iter()
            .chain(self.model.horizon().map(cut))
            .chain(self.model.note_on_labels())
            .chain(self.model.training().typed_notes.iter().filter(is_undeclared).cloned())
            .collect()
    }
}
