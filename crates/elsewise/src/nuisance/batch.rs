//! One pass of every model over some units, and the rows that are read from it.
//!
//! Each unit is asked about under several actions, its *cases*: the centre of each cell, its own action, and then
//! each change.

use super::assignment::Chances;
use super::forecaster::{Forecaster, Nuisances};
use super::no_level::{NO_LEVEL, Treated, in_level};
use super::question::{Levels, Needs, Question};
use super::restricted::restricted_outcome;
use super::row::{Covariates, Forecast, Row};
use super::support::{Support, in_support};
use crate::data::{Change, Encoding, Rows, Subjects};
use crate::error::Result;

/// An outcome counts as at least this likely to be seen, relative to outcomes overall, which bounds its weight.
const LEAST_RELATIVE_CHANCE_SEEN: f64 = 0.05;
/// The chance of being followed to the horizon is judged against this, as that of being seen is against its share.
const USUALLY_FOLLOWED: f64 = 0.4;

/// The cases of some units, one unit after another.
struct Cases {
    a_unit: usize,
    actions: Vec<Vec<f64>>,
    rows: Rows,
    folds: Vec<Option<u8>>,
}

impl Cases {
    fn new(question: &Question, subjects: &Subjects, units: &[usize]) -> Result<Self> {
        let Question { schema, cells, changes, .. } = question;
        let centres = (0..cells.len()).map(|cell| cells.centre(cell));
        let changes = Vec::from_iter(centres.chain([Change::default()]).chain(changes.iter().cloned()));
        let mut rows = Rows::zeros(units.len() * changes.len(), subjects.rows.width())?;
        let mut actions = Vec::with_capacity(rows.len());
        let mut folds = Vec::with_capacity(rows.len());
        for &unit in units {
            for change in &changes {
                let action = change.of(subjects.action(unit));
                let row = rows.row_mut(actions.len());
                row.copy_from_slice(subjects.rows.row(unit));
                schema.encoding.write_action(&action, row);
                actions.push(action);
                folds.push(subjects.folds[unit]);
            }
        }
        Ok(Self { a_unit: changes.len(), actions, rows, folds })
    }

    /// Where one case of every unit lies.
    fn places(&self, case: usize) -> Vec<usize> {
        (case..self.rows.len()).step_by(self.a_unit).collect()
    }

    fn folds_at(&self, places: &[usize]) -> Vec<Option<u8>> {
        places.iter().map(|&at| self.folds[at]).collect()
    }
}

pub(super) struct Batch<'a, F: Forecaster> {
    models: &'a Nuisances<'a, F>,
    question: &'a Question,
    needs: Needs,
    subjects: &'a Subjects<'a>,
    cases: Cases,
    /// Of each unit's cases from `first_law` on. Only a regression reads those at the cells' centres.
    laws: Vec<F::Law>,
    first_law: usize,
    class_chances: Chances,
    /// For each case. Empty if no outcome was lost.
    chances_seen: Vec<f64>,
    /// For each case, its risk of being censored. Empty if no time is.
    risks: Vec<f64>,
}

/// What is worked out once for each unit of a batch. Whatever is not needed is empty.
#[derive(Default)]
struct OfUnits {
    /// For each changed column that has a model of its dose, each unit's mean normal score.
    expected_scores: Vec<Option<Vec<f64>>>,
    /// Each unit's mean under one action and in no level.
    baselines: Vec<f64>,
    /// For each treatment, whether it is in each unit's support whatever its levels.
    support_in_no_level: Vec<Vec<bool>>,
}

impl<'a, F: Forecaster> Batch<'a, F> {
    pub(super) fn new(
        models: &'a Nuisances<'a, F>,
        question: &'a Question,
        needs: Needs,
        subjects: &'a Subjects<'a>,
        units: &[usize],
    ) -> Result<Self> {
        let cases = Cases::new(question, subjects, units)?;
        let Cases { rows, folds, .. } = &cases;
        let first_law = if needs.covariates { 0 } else { question.cells.len() };
        let with_laws = Vec::from_iter((0..rows.len()).filter(|at| at % cases.a_unit >= first_law));
        let losses = models.assignment.losses.as_ref();
        Ok(Self {
            laws: models.outcome.laws(&rows.take(&with_laws), &cases.folds_at(&with_laws)),
            class_chances: models.assignment.chances(&question.schema.encoding, rows, folds),
            chances_seen: losses.map_or(Vec::new(), |losses| losses.chances_seen(rows, folds)),
            risks: models.censoring.map_or(Vec::new(), |censoring| censoring.risks(rows, folds)),
            models,
            question,
            needs,
            subjects,
            cases,
            first_law,
        })
    }

    /// Writes what the models say into the rows of the batch's units.
    pub(super) fn fill(&self, rows: &mut [Row]) {
        let of_units = self.of_units();
        for (at, row) in rows.iter_mut().enumerate() {
            let unit = Unit { batch: self, of_units: &of_units, at, place: row.unit };
            let own = self.own();
            row.outcome = unit.outcome().map(|outcome| self.question.schema.scale.latent(outcome));
            row.chance_seen = unit.chance_seen(own);
            row.mean = self.models.outcome.mean(unit.law(own));
            row.chances = unit.propensities();
            row.asked = (0..self.question.changes.len()).map(|change| unit.forecast(change)).collect();
            row.covariates = self.needs.covariates.then(|| Box::new(unit.covariates(&row.chances)));
        }
        if let Some(shifts) = self.models.shifts {
            let places = self.cases.places(self.own());
            let shifts = shifts.values(&self.cases.rows.take(&places), &self.cases.folds_at(&places));
            for (row, shift) in rows.iter_mut().zip(shifts) {
                row.shift_means(shift);
                row.covariates.iter_mut().for_each(|one| one.shifted_mean = Some(one.mean + shift));
            }
        }
    }

    fn encoding(&self) -> &Encoding {
        &self.question.schema.encoding
    }

    /// The case of a unit's own action.
    fn own(&self) -> usize {
        self.question.cells.len()
    }

    fn share_seen(&self) -> f64 {
        1.0 - self.models.assignment.share_lost()
    }

    fn of_units(&self) -> OfUnits {
        if !self.needs.covariates {
            return OfUnits::default();
        }
        let folds = self.cases.folds_at(&self.cases.places(0));
        if self.needs.levels == Levels::None {
            return OfUnits { expected_scores: self.expected_scores(&folds), ..OfUnits::default() };
        }
        let changes = if self.needs.levels == Levels::Declared && self.question.is_of_treatments {
            0..self.question.changes.len()
        } else {
            0..0
        };
        OfUnits {
            baselines: self.baselines(&folds),
            support_in_no_level: changes.map(|change| self.support_in_no_level(change, &folds)).collect(),
            ..OfUnits::default()
        }
    }

    fn expected_scores(&self, folds: &[Option<u8>]) -> Vec<Option<Vec<f64>>> {
        let columns = || self.question.cells.positions();
        // A control must not read an action that the question changes.
        let mut blanked = self.cases.rows.take(&self.cases.places(self.own()));
        for at in 0..blanked.len() {
            let action = &mut blanked.row_mut(at)[self.encoding().first_action()..];
            columns().for_each(|column| action[column] = f32::NAN);
        }
        columns().map(|column| self.models.assignment.expected_scores(column, &blanked, folds)).collect()
    }

    fn baselines(&self, folds: &[Option<u8>]) -> Vec<f64> {
        let under_one_action = self.cases.rows.take(&self.cases.places(0));
        let laws = self.models.outcome.laws(&in_level(self.encoding(), &under_one_action, NO_LEVEL), folds);
        laws.iter().map(|law| self.models.outcome.rough_mean(law)).collect()
    }

    fn support_in_no_level(&self, change: usize, folds: &[Option<u8>]) -> Vec<bool> {
        let places = self.cases.places(self.own() + 1 + change);
        let actions = places.iter().map(|&at| &self.cases.actions[at][..]).collect();
        let rows = self.cases.rows.take(&places);
        Treated { encoding: self.encoding(), rows, folds, actions }.support(self.models.assignment)
    }
}

/// One unit of a batch.
struct Unit<'a, F: Forecaster> {
    batch: &'a Batch<'a, F>,
    of_units: &'a OfUnits,
    /// Its position in the batch.
    at: usize,
    /// Its position in the table.
    place: usize,
}

impl<F: Forecaster> Unit<'_, F> {
    fn index(&self, case: usize) -> usize {
        self.at * self.batch.cases.a_unit + case
    }

    fn action(&self, case: usize) -> &[f64] {
        &self.batch.cases.actions[self.index(case)]
    }

    fn law(&self, case: usize) -> &F::Law {
        let Batch { laws, first_law, cases, .. } = self.batch;
        &laws[self.at * (cases.a_unit - first_law) + case - first_law]
    }

    fn class_chances(&self, case: usize) -> &[f64] {
        self.batch.class_chances.row(self.index(case))
    }

    fn chance_seen(&self, case: usize) -> f64 {
        let least = LEAST_RELATIVE_CHANCE_SEEN * self.batch.share_seen();
        self.batch.chances_seen.get(self.index(case)).map_or(1.0, |chance| chance.max(least))
    }

    /// The times at which the unit may be censored, with its chances of being followed beyond them.
    fn followed(&self, case: usize) -> Vec<(f64, f64)> {
        let Batch { models, question, risks, .. } = self.batch;
        match (models.censoring, question.schema.horizon) {
            (Some(censoring), Some(horizon)) => {
                censoring.survival(risks[self.index(case)], horizon).collect()
            }
            _ => Vec::new(),
        }
    }

    fn outcome(&self) -> Option<f64> {
        let seen = self.batch.subjects.outcomes[self.place]?;
        let Some(horizon) = self.batch.question.schema.horizon else { return Some(seen.outcome) };
        let own = self.batch.own();
        let lasting = |times: &[f64]| self.batch.models.outcome.lasting(self.law(own), times);
        Some(restricted_outcome(seen, &self.followed(own), horizon, lasting))
    }

    fn propensities(&self) -> Box<[f64]> {
        let cells = &self.batch.question.cells;
        let chances = Vec::from_iter((0..cells.len()).map(|cell| self.odds(cell)));
        let total = chances.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        chances.iter().map(|chance| chance / total).collect()
    }

    /// In proportion to the propensity of a cell. The other action columns stay as they were, so a joint chance is.
    fn odds(&self, cell: usize) -> f64 {
        let Batch { question, subjects, needs, .. } = self.batch;
        let cells = &question.cells;
        let own_cell = cells.holding(self.action(self.batch.own()));
        if let Some((&chance, own_cell)) = subjects.design.chances.get(self.place).zip(own_cell) {
            let of_the_others = || (1.0 - chance) * cells.share(cell) / (1.0 - cells.share(own_cell));
            return if cell == own_cell { chance } else { of_the_others() };
        }
        let chance = self.batch.encoding().chance_of(self.action(cell), self.class_chances(cell));
        // Propensities were learned on the rows that were seen. Bayes' rule gives those of all rows.
        let is_of_all_rows = !needs.covariates && !question.schema.roles.has_known_propensities();
        if is_of_all_rows { chance / self.chance_seen(cell) } else { chance }
    }

    fn forecast(&self, change: usize) -> Forecast {
        let case = self.batch.own() + 1 + change;
        let support = Support::new(self.is_in_support(change, case)).seen(self.relative_chance_seen(case));
        Forecast { mean: self.batch.models.outcome.mean(self.law(case)), support }
    }

    fn is_in_support(&self, change: usize, case: usize) -> bool {
        let Batch { question, needs, subjects, .. } = self.batch;
        let action = self.action(case);
        if let Some(supported) = self.of_units.support_in_no_level.get(change) {
            return supported[self.at];
        }
        if needs.levels != Levels::None || !subjects.design.chances.is_empty() {
            return question.cells.columns.iter().all(|(column, one)| one.is_in_range(action[*column]));
        }
        in_support(self.batch.encoding(), action, self.class_chances(case))
    }

    /// The chance that the outcome of a case is seen, and followed to the horizon, over the usual one.
    fn relative_chance_seen(&self, case: usize) -> f64 {
        let Batch { models, question, chances_seen, .. } = self.batch;
        let action = self.action(case);
        if let Some((censoring, horizon)) = models.censoring.zip(question.schema.horizon)
            && censoring.ends_before(self.batch.encoding(), action, horizon)
        {
            return 0.0;
        }
        let Some(cell) = question.cells.holding(action) else { return 1.0 };
        let seen = chances_seen.get(self.index(cell)).map_or(1.0, |chance| chance / self.batch.share_seen());
        let followed = self.followed(cell).pop().map_or(1.0, |(_, chance)| chance / USUALLY_FOLLOWED);
        seen.min(followed)
    }

    fn covariates(&self, chances: &[f64]) -> Covariates {
        let cells = &self.batch.question.cells;
        let model = self.batch.models.outcome;
        let means = Vec::from_iter((0..cells.len()).map(|cell| model.rough_mean(self.law(cell))));
        let expected = |value: &dyn Fn(usize) -> f64| {
            (0..cells.len()).map(|cell| chances[cell] * value(cell)).sum::<f64>()
        };
        let at_random = |value: &dyn Fn(usize) -> f64| {
            (0..cells.len()).map(|cell| cells.share(cell) * value(cell)).sum::<f64>()
        };
        let class = |cell: usize, column: usize| {
            cells.parts(cell).nth(column).map_or(0.0, |(_, _, class)| class as f64)
        };
        let tendency = |(column, scores): (usize, &Option<Vec<f64>>)| {
            scores.as_ref().map_or_else(|| expected(&|cell| class(cell, column)), |scores| scores[self.at])
        };
        let dose = |cell: usize| cells.parts(cell).next().map_or(0.0, |(_, one, at)| one.class_centres[at]);
        let middle_class = at_random(&|cell| class(cell, 0));
        let usual_dose = expected(&dose);
        let baseline = self.of_units.baselines.get(self.at).copied();
        Covariates {
            mean: baseline.unwrap_or_else(|| expected(&|cell| means[cell])),
            shifted_mean: None,
            own_spread: model.spread(self.law(self.batch.own())),
            mean_at_random: at_random(&|cell| means[cell]),
            spread_at_random: at_random(&|cell| model.spread(self.law(cell))),
            slope: at_random(&|cell| means[cell] * (class(cell, 0) - middle_class)),
            tendencies: self.of_units.expected_scores.iter().enumerate().map(tendency).collect(),
            usual_dose,
            dose_spread: expected(&|cell| (dose(cell) - usual_dose).powi(2)).sqrt(),
        }
    }
}
