//! The unit model as the nuisances of a study. No average reads the coupling, or any unit's posterior.

use crate::counterfactual::Units;
use crate::data::{Rows, Seen, Subjects};
use crate::distribution::{Distribution, Mixture, ScoreLaw};
use crate::error::{Result, refuse};
use crate::model::Model;
use crate::notes::{Note, NoteKind, Notes, Setting};
use crate::nuisance::{Forecaster, LevelShifts, Needs, Nuisances, Question, Row, plain_rows};
use crate::numeric::summary::logistic;
use crate::study::{Footing, Population};

impl Model {
    /// What every average under this model stands on. Whoever asks may not have seen the fit.
    pub(crate) fn footing(&self) -> Footing {
        self.footing_with(self.shifts_in_force())
    }

    /// The same for the chance of passing a threshold, which the shifts of a mean do not serve.
    pub(crate) fn footing_of_a_chance(&self) -> Footing {
        self.footing_with(None)
    }

    fn footing_with(&self, shifts: Option<&LevelShifts>) -> Footing {
        let mut checks = self.description.checks.clone();
        checks.extend(self.description.of_shrunk_levels.clone().filter(|_| shifts.is_none()));
        let may_spoil = |note: &&Note| {
            (note.kind == NoteKind::Design && note.setting == Some(Setting::Observed)) || note.is_a_trap()
        };
        Footing {
            checks,
            notes: self.training().typed_notes.iter().filter(may_spoil).cloned().collect(),
            has_propensities: self.assignment.is_fitted(),
            share_lost: self.assignment.share_lost(),
            noise_of_shifts: shifts.map_or(0.0, |shifts| shifts.noise),
            ..Footing::new(self.schema(), self.confidence().clone())
        }
    }

    /// They were learned of the whole outcome, and would be wrong for one that is cut.
    fn shifts_in_force(&self) -> Option<&LevelShifts> {
        self.shifts.as_deref().filter(|_| self.horizon().is_none())
    }

    /// The law of a recorded outcome, cut at any horizon.
    fn recorded(&self, mixture: &Mixture) -> Distribution {
        Distribution::new(mixture.clone(), ScoreLaw::STANDARD, self.outcome_scale()).cut(self.horizon())
    }
}

impl Forecaster for Model {
    type Law = Mixture;

    fn laws(&self, rows: &Rows, folds: &[Option<u8>]) -> Vec<Mixture> {
        self.predictions(rows, folds, false).into_iter().map(|prediction| prediction.mixture).collect()
    }

    fn mean(&self, law: &Mixture) -> f64 {
        self.outcome_scale().latent(self.recorded(law).centre())
    }

    fn rough_mean(&self, law: &Mixture) -> f64 {
        let scale = self.outcome_scale();
        match law.can_move() {
            true if scale.is_binary() => scale.latent(logistic(law.working_mean(&scale))),
            true => law.working_mean(&scale),
            false => law.location(),
        }
    }

    fn spread(&self, law: &Mixture) -> f64 {
        law.typical_scale()
    }

    fn lasting(&self, law: &Mixture, times: &[f64]) -> Vec<f64> {
        let law = self.recorded(law);
        let horizon = self.horizon().unwrap_or(f64::INFINITY);
        // Just short of the horizon, the mass that was cut is still to come.
        let ended = |time: f64| if time < horizon { law.cdf(time) } else { law.chance_below(horizon) };
        times.iter().map(|&time| 1.0 - ended(time)).collect()
    }

    fn size_of_a_law(&self) -> usize {
        self.outcome.terms()
    }
}

impl Units {
    fn subjects(&self) -> Result<Subjects<'_>> {
        if self.records.is_none() {
            refuse!("an average needs each unit's action and outcome: give a table that has both");
        }
        if !self.table_rows.is_empty() {
            refuse!(
                "an average takes each row on its own, and its errors allow for ids: leave out `all_records`"
            );
        }
        let seen = |unit: usize| {
            let record = self.records_of(unit).first()?;
            Some(Seen { outcome: record.outcome, is_censored: record.is_censored })
        };
        Ok(Subjects {
            rows: &self.rows,
            actions: &self.own_actions,
            outcomes: (0..self.len()).map(seen).collect(),
            folds: &self.folds,
            design: self.design.as_ref().map_err(Clone::clone)?,
            ids: self.id_keys(),
            first_row: self.first_row,
        })
    }
}

impl Population for Units {
    fn size(&self) -> usize {
        self.len()
    }

    fn rows(&self, question: &Question, needs: Needs, notes: &mut Notes) -> Result<Vec<Row>> {
        self.check_recognised()?;
        let model = &self.model;
        let nuisances = Nuisances {
            outcome: model,
            assignment: &model.assignment,
            censoring: model.censoring.as_deref(),
            shifts: model.shifts_in_force(),
        };
        nuisances.rows(question, needs, &self.subjects()?, &self.runtime, notes)
    }

    fn plain_rows(&self) -> Result<Vec<Row>> {
        Ok(plain_rows(&self.model.schema(), &self.subjects()?))
    }
}
