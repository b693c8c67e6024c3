//! What the design and the cross-fitted models say of each row. Estimators read nothing else.

use serde::{Deserialize, Serialize};

use super::levels;
use super::overlap::Support;
use super::question::{Question, Within};
use super::restricted::restricted_outcome;
use super::scores::Variance;
use crate::counterfactual::{Change, Posterior, Reads, Units};
use crate::data::{Design, Rows};
use crate::distribution::{Mixture, OutcomeScale};
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::Key;
use crate::numeric::summary::logistic;

/// An outcome counts as at least this likely to be seen, relative to outcomes overall.
const LEAST_RELATIVE_CHANCE_SEEN: f64 = 0.05;
/// The chance of being followed to the horizon is judged against this, as that of being seen is against its share.
const USUALLY_FOLLOWED: f64 = 0.4;

/// A row of the population. Outcomes and means are standardised.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Row {
    /// Its place among the units, and the number that the user knows it by.
    pub(super) unit: usize,
    pub(super) number: usize,
    /// How many units of the population it stands for.
    pub(super) weight: f64,
    pub(super) cluster: Option<Key>,
    pub(super) action: Box<[f64]>,
    /// None if it was lost. Under a horizon it is cut, and a censored one has a stand-in.
    pub(super) outcome: Option<f64>,
    pub(super) chance_seen: f64,
    /// The model's mean under the row's own action.
    pub(super) mean: f64,
    /// The propensity of each cell, given the action columns that are not changed.
    pub(super) chances: Box<[f64]>,
    /// For each change, the model's mean and whether such units got such an action.
    pub(super) asked: Box<[(f64, Support)]>,
    /// Only a regression needs it.
    pub(super) covariates: Option<Box<Covariates>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Covariates {
    pub levels: Box<[Key]>,
    /// The encoded row.
    pub cells: Box<[f32]>,
    /// The model's scale under the row's own action.
    pub own_scale: f64,
    /// Its mean over the actions that such a unit gets, or for fixed effects its baseline.
    pub mean: f64,
    /// Its mean and its scale if the action were drawn at random.
    pub at_random: (f64, f64),
    /// Its slope in the first changed column.
    pub slope: f64,
    /// For each changed column, where such a unit's action tends to lie. Fixed effects have none.
    pub tendencies: Box<[f64]>,
    /// The mean and the standard deviation of the first changed column among such units.
    pub dose: (f64, f64),
}

impl Row {
    pub(super) fn residual(&self) -> f64 {
        self.outcome.map_or(0.0, |outcome| outcome - self.mean)
    }

    /// The inverse of the chance of being seen, or zero if it was not.
    pub(super) fn seen_weight(&self) -> f64 {
        self.outcome.map_or(0.0, |_| 1.0 / self.chance_seen)
    }

    pub(super) fn changed(&self, change: &Change) -> Vec<f64> {
        let mut action = self.action.to_vec();
        change.apply(&mut action);
        action
    }
}

/// The units under a change of their action, as predictors read them.
pub(super) fn changed_rows(units: &Units, change: &Change) -> Rows {
    let mut rows = units.rows.clone();
    for unit in 0..units.len() {
        let mut action = units.own_action(unit).to_vec();
        change.apply(&mut action);
        units.model.encoding().write_action(&action, rows.row_mut(unit));
    }
    rows
}

/// A control need not be exact, and this has a closed form.
pub(super) fn rough_mean(mixture: &Mixture, scale: &OutcomeScale) -> f64 {
    match mixture.can_move() {
        true if scale.is_binary() => scale.latent(logistic(mixture.working_mean(scale))),
        true => mixture.working_mean(scale),
        false => mixture.location(),
    }
}

/// What is worked out for all units at once.
struct Reader<'a> {
    question: &'a Question,
    design: &'a Design,
    ids: Vec<Option<Key>>,
    /// For each cell and then for the units' own actions, each unit's chance of being seen. Empty if all are.
    chances_seen: Vec<Vec<f64>>,
    /// For each cell and then for the units' own actions, each unit's risk of being censored. Empty if none is.
    risks: Vec<Vec<f64>>,
    /// For each changed column, if it has a model of its dose.
    expected_scores: Vec<Option<Vec<f64>>>,
    /// For fixed effects, each unit's mean under one action and in no level. Otherwise empty.
    baselines: Vec<f64>,
    /// For fixed effects of treatments, whether each change is in each unit's support. Otherwise empty.
    support_in_no_level: Vec<Vec<bool>>,
}

impl Question {
    /// The units that have an action and belong to the population.
    pub(super) fn rows(&self, units: &Units, notes: &mut Notes) -> Result<Vec<Row>> {
        if units.records.is_none() {
            refuse!("an average needs each unit's action and outcome: give a table that has both");
        }
        if !units.table_rows.is_empty() {
            refuse!(
                "an average takes each row on its own, and its errors allow for ids: leave out `all_records`"
            );
        }
        let (assignment, is_as_released) = (&self.model.assignment, self.variance == Variance::FirstRelease);
        let design =
            if is_as_released { &Design::default() } else { units.design.as_ref().map_err(Clone::clone)? };
        if let Some(name) = self
            .model
            .roles()
            .weight
            .as_ref()
            .filter(|_| design.weights.len() < units.len() && !is_as_released)
        {
            let text = format!(
                "the model was fitted with `weight`, but these units have no '{name}', so each counts the same in averages"
            );
            notes.add(Note::new(NoteKind::Design, text));
        }
        let left_out = (0..units.len()).filter(|&unit| !design.holds(unit)).count();
        notes.add(Note::on_rows(
            NoteKind::RowsLeftOut,
            left_out,
            "left out of averages for a weight of zero, or a blank in a column of the design",
        ));

        let centres: Vec<Change> =
            (0..self.cells.len()).map(|cell| self.cells.centre(cell)).chain([Change::default()]).collect();
        let seen = assignment.losses.iter().flat_map(|losses| {
            centres.iter().map(|change| losses.chances_seen(&changed_rows(units, change), &units.folds))
        });
        let mut expected_scores = Vec::new();
        if !self.is_weighted && self.within == Within::Nothing {
            // A control must not read an action that the question changes.
            let blanked = changed_rows(
                units,
                &Change::to(self.cells.columns.iter().map(|&(column, _)| (column, f64::NAN))),
            );
            expected_scores.extend(
                self.cells
                    .columns
                    .iter()
                    .map(|&(column, _)| assignment.expected_scores(column, &blanked, &units.folds)),
            );
        }
        let compares_treatments_in_levels = self.within == Within::Declared
            && self.changes.iter().all(|change| self.cells.is_treatment(change));
        let reader = Reader {
            question: self,
            design,
            ids: units.id_keys(),
            chances_seen: seen.collect(),
            risks: Vec::from_iter(self.model.censoring.iter().flat_map(|censoring| {
                centres.iter().map(|change| censoring.risks(&changed_rows(units, change), &units.folds))
            })),
            expected_scores,
            baselines: if self.within == Within::Nothing {
                Vec::new()
            } else {
                levels::baselines(units, &centres[0])?
            },
            support_in_no_level: Vec::from_iter(
                self.changes
                    .iter()
                    .filter(|_| compares_treatments_in_levels)
                    .map(|one| levels::support(units, one)),
            ),
        };
        let asked = units.resolve_changes(&[centres, self.changes.clone()].concat())?;
        // Only a regression reads the laws at the cells' centres.
        let reads = if self.is_weighted { Reads::SupportAlsoOf(self.cells.len()) } else { Reads::Support };
        let rows = units.map_units(&asked, reads, |posterior| reader.row(posterior))?;
        Ok(rows.into_iter().flatten().filter(|row| row.outcome.is_some() || !is_as_released).collect())
    }
}

impl Reader<'_> {
    /// The posterior's questions are the cells' centres, the unit's own action, and then the changes.
    fn row(&self, posterior: &Posterior) -> Option<Row> {
        let (Question { model, cells, changes, within, is_weighted, .. }, unit) =
            (self.question, posterior.unit);
        let (scale, own, id) = (model.outcome_scale(), cells.len(), self.ids.get(unit).copied().flatten());
        if !self.design.holds(unit) {
            return None;
        }
        let mean = |question: usize| posterior.ex_ante(question).map(|law| scale.latent(law.centre()));
        let mut row = Row {
            unit,
            number: posterior.units.first_row + unit,
            weight: self.design.weight(unit),
            cluster: self.design.cluster(unit).or(id),
            action: posterior.actions[own].into(),
            outcome: self.outcome(posterior).map(|outcome| scale.latent(outcome)),
            chance_seen: self.chance_seen(own, unit),
            mean: mean(own)?,
            ..Row::default()
        };
        row.chances = self.chances(posterior, &row.action);
        let asked = |change: usize| {
            let (question, action) = (own + 1 + change, posterior.actions[own + 1 + change]);
            let is_in_support = if let Some(supported) = self.support_in_no_level.get(change) {
                supported[unit]
            } else if *within != Within::Nothing || !self.design.chances.is_empty() {
                cells.columns.iter().all(|(column, variable)| variable.is_in_range(action[*column]))
            } else {
                posterior.in_support(question)
            };
            let seen = cells.holding(action).and_then(|cell| self.chances_seen.get(cell));
            let relative = seen.map_or(1.0, |chances| chances[unit] / self.share_seen());
            let followed = cells.holding(action).and_then(|cell| self.followed(cell, unit).pop());
            let relative = relative.min(followed.map_or(1.0, |(_, chance)| chance / USUALLY_FOLLOWED));
            let censoring = model.censoring.as_ref().zip(model.horizon());
            let has_ended =
                censoring.is_some_and(|(one, horizon)| one.ends_before(model.encoding(), action, horizon));
            Some((mean(question)?, Support::new(is_in_support).seen(if has_ended { 0.0 } else { relative })))
        };
        row.asked = (0..changes.len()).map(asked).collect::<Option<_>>()?;
        if !is_weighted {
            let levels = match within {
                Within::Ids => [id.unwrap_or(Key(row.number as u64))].into(),
                _ => self.design.levels.iter().filter_map(|levels| levels[unit]).collect(),
            };
            row.covariates = Some(Box::new(self.covariates(posterior, &row.chances, levels)?));
        }
        Some(row)
    }

    /// The times at which a unit may be censored under the action of a cell, with its chances of lasting beyond them.
    fn followed(&self, cell: usize, unit: usize) -> Vec<(f64, f64)> {
        let model = &self.question.model;
        let known = model.censoring.as_ref().zip(model.horizon()).zip(self.risks.get(cell));
        known.map_or(Vec::new(), |((censoring, horizon), risks)| {
            censoring.followed(risks[unit], horizon).collect()
        })
    }

    fn outcome(&self, posterior: &Posterior) -> Option<f64> {
        let (record, own) = (posterior.records.first()?, self.question.cells.len());
        let Some(horizon) = self.question.model.horizon() else { return Some(record.outcome) };
        Some(restricted_outcome(
            &posterior.ex_ante(own)?,
            record,
            &self.followed(own, posterior.unit),
            horizon,
        ))
    }

    fn share_seen(&self) -> f64 {
        1.0 - self.question.model.assignment.losses.as_ref().map_or(0.0, |losses| losses.share())
    }

    fn chance_seen(&self, cell: usize, unit: usize) -> f64 {
        let least = LEAST_RELATIVE_CHANCE_SEEN * self.share_seen();
        self.chances_seen.get(cell).map_or(1.0, |chances| chances[unit].max(least))
    }

    fn chances(&self, posterior: &Posterior, action: &[f64]) -> Box<[f64]> {
        let (Question { model, cells, is_weighted, .. }, unit) = (self.question, posterior.unit);
        let chance = |cell: usize| match (self.design.chances.get(unit), cells.holding(action)) {
            (Some(&chance), Some(own)) if cell == own => chance,
            (Some(&chance), Some(own)) => (1.0 - chance) * cells.share(cell) / (1.0 - cells.share(own)),
            // Propensities were learned on the rows that were seen. Bayes' rule gives those of all rows.
            _ if *is_weighted && !model.roles().has_known_propensities() && !self.chances_seen.is_empty() => {
                posterior.assignment_chance(cell) / self.chance_seen(cell, unit)
            }
            // The other columns stay as they were, so the joint chances are proportional to the conditional ones.
            _ => posterior.assignment_chance(cell),
        };
        let chances: Vec<f64> = (0..cells.len()).map(chance).collect();
        let total = chances.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        chances.iter().map(|chance| chance / total).collect()
    }

    fn covariates(&self, posterior: &Posterior, chances: &[f64], levels: Box<[Key]>) -> Option<Covariates> {
        let (Question { model, cells, .. }, unit) = (self.question, posterior.unit);
        let (scale, mixtures) =
            (model.outcome_scale(), (0..=cells.len()).map(|cell| posterior.prior_mixture(cell)));
        let mixtures: Vec<&Mixture> = mixtures.collect::<Option<_>>()?;
        let means: Vec<f64> = mixtures.iter().map(|mixture| rough_mean(mixture, &scale)).collect();
        let expected = |value: &dyn Fn(usize) -> f64| {
            (0..cells.len()).map(|cell| chances[cell] * value(cell)).sum::<f64>()
        };
        let overall = |value: &dyn Fn(usize) -> f64| {
            (0..cells.len()).map(|cell| cells.share(cell) * value(cell)).sum::<f64>()
        };
        let class = |cell: usize, column: usize| {
            cells.parts(cell).nth(column).map_or(0.0, |(_, _, class)| class as f64)
        };
        let tendency = |(column, scores): (usize, &Option<Vec<f64>>)| {
            scores.as_ref().map_or_else(|| expected(&|cell| class(cell, column)), |scores| scores[unit])
        };
        let middle = overall(&|cell| class(cell, 0));
        let dose = |cell: usize| cells.parts(cell).next().map_or(0.0, |(_, one, at)| one.class_centres[at]);
        let usual_dose = expected(&dose);
        Some(Covariates {
            dose: (usual_dose, expected(&|cell| (dose(cell) - usual_dose).powi(2)).sqrt()),
            levels,
            cells: posterior.units.rows.row(unit).into(),
            own_scale: mixtures[cells.len()].typical_scale(),
            mean: self.baselines.get(unit).copied().unwrap_or_else(|| expected(&|cell| means[cell])),
            at_random: (overall(&|cell| means[cell]), overall(&|cell| mixtures[cell].typical_scale())),
            slope: overall(&|cell| means[cell] * (class(cell, 0) - middle)),
            tendencies: self.expected_scores.iter().enumerate().map(tendency).collect(),
        })
    }
}
