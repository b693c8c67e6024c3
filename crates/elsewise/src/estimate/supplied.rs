//! Means and propensities from a learner outside the library, cross-fitted on folds that are made here.

use super::scores::Variance;
use super::{Among, Question, Row};
use crate::counterfactual::{Questions, Units, contrast};
use crate::data::fingerprint;
use crate::error::{Result, refuse};
use crate::learner::tabular::Input;
use crate::notes::Notes;
use crate::numeric::Key;

const FOLDS: u64 = 5;
const MOST_CATEGORIES: usize = 100;

/// What such a learner learns from. Each list has an entry for every row of the average.
#[derive(Debug, Clone)]
pub struct Nuisances {
    /// Row after row: the standardised evidence, and the action columns that are not changed.
    pub inputs: Vec<f64>,
    /// Rows of one cluster or unit share a fold, and so do copies.
    pub folds: Vec<i64>,
    /// The rows' own weights.
    pub weights: Vec<f64>,
    /// NaN where it was lost.
    pub outcomes: Vec<f64>,
    /// The number of the treatment that each row got, or else its dose.
    pub actions: Vec<f64>,
    /// How many treatments there are, and the two that are compared. None for a dose.
    pub treatments: Option<(usize, [usize; 2])>,
}

/// What it predicts, row after row.
#[derive(Debug, Clone, Default)]
pub struct Supplied {
    /// The mean outcome under each of the two treatments. For a dose, the mean given the inputs alone.
    pub means: Option<Vec<f64>>,
    /// The chance of every treatment. For a dose, its mean.
    pub propensities: Option<Vec<f64>>,
}

impl Question {
    /// The two treatments, or nothing for one dose.
    fn for_another_learner(&self) -> Result<Option<[usize; 2]>> {
        match (&self.targets, &self.cells.columns[..]) {
            _ if self.model.is_of_the_first_release() => refuse!(
                "this model was stored by the first release: fit it again to use an estimator of your own"
            ),
            (Some(targets), _) if self.is_weighted => Ok(Some([targets[0], targets[1]])),
            (_, [(_, action)])
                if !self.is_weighted && (action.range().is_some() || action.classes.len() == 2) =>
            {
                Ok(None)
            }
            _ => refuse!(
                "an estimator of your own needs two treatments that training saw, or a change of one dose"
            ),
        }
    }
}

impl Units {
    /// What a learner of the means or the propensities of an average effect is trained on.
    #[doc(hidden)]
    pub fn nuisances(&self, from: &Questions, to: &Questions, among: Among) -> Result<Nuisances> {
        let question = Question::new(&self.model, contrast(&self.model, from, to)?.into(), among)?;
        let (compared, rows) = (question.for_another_learner()?, question.rows(self, &mut Notes::default())?);
        let (encoding, scale, cells) = (self.model.encoding(), self.model.outcome_scale(), &question.cells);
        let inputs = question.inputs(MOST_CATEGORIES);
        let group = |row: &Row| {
            let copy = || {
                fingerprint(encoding, self.rows.row(row.unit), None).with(row.outcome.map_or(0, f64::to_bits))
            };
            // Rows of a 0/1 outcome are often alike by chance.
            let alone = || if scale.whole_numbers { Key(row.unit as u64) } else { copy() };
            Key(self.model.training().seed).with(row.cluster.unwrap_or_else(alone).0)
        };
        let mut order: Vec<Key> = rows.iter().map(group).collect();
        order.sort_unstable();
        order.dedup();
        let action = |row: &Row| match compared {
            Some(_) => cells.holding(&row.action).unwrap_or(0) as f64,
            None => row.action[cells.columns[0].0],
        };
        Ok(Nuisances {
            inputs: rows
                .iter()
                .flat_map(|row| inputs.iter().map(|input| f64::from(input.read(self.rows.row(row.unit)))))
                .collect(),
            folds: rows
                .iter()
                .map(|row| (order.partition_point(|key| *key < group(row)) as u64 % FOLDS) as i64)
                .collect(),
            weights: rows.iter().map(|row| row.weight).collect(),
            outcomes: rows
                .iter()
                .map(|row| match self.model.horizon() {
                    Some(_) => row.outcome.map_or(f64::NAN, |outcome| scale.centre + scale.spread * outcome),
                    None => self.records_of(row.unit).first().map_or(f64::NAN, |record| record.outcome),
                })
                .collect(),
            actions: rows.iter().map(action).collect(),
            treatments: compared.map(|compared| (cells.len(), compared)),
        })
    }
}

impl Question {
    /// The evidence, and the action columns that are not changed.
    pub(super) fn inputs(&self, most_categories: usize) -> Vec<Input> {
        let encoding = self.model.encoding();
        let kept = (0..encoding.actions.len())
            .filter(|column| self.cells.columns.iter().all(|(changed, _)| changed != column));
        let actions = kept.flat_map(|at| {
            Input::of_variable(encoding.first_action() + at, &encoding.actions[at].variable, most_categories)
        });
        actions.chain(Input::of_evidence(encoding, most_categories)).map(|(_, input)| input).collect()
    }
}

fn checked<'a>(
    values: &'a [f64],
    width: usize,
    rows: &[Row],
    what: &str,
) -> Result<impl Iterator<Item = &'a [f64]> + use<'a>> {
    if values.len() != width * rows.len() || !values.iter().all(|value| value.is_finite()) {
        refuse!("the estimator of the {what} must give a finite prediction for every row");
    }
    Ok(values.chunks(width))
}

impl Supplied {
    /// Puts the predictions in the place of the model's.
    pub(super) fn apply(&self, question: &mut Question, rows: &mut [Row]) -> Result<()> {
        if self.means.is_none() && self.propensities.is_none() {
            return Ok(());
        }
        let (compared, scale, cells) =
            (question.for_another_learner()?, question.model.outcome_scale(), &question.cells);
        if let Some(means) = &self.means {
            for (means, row) in
                checked(means, 1 + usize::from(compared.is_some()), rows, "outcome")?.zip(&mut *rows)
            {
                row.covariates.iter_mut().for_each(|covariates| covariates.mean = scale.latent(means[0]));
                for (end, cell) in compared.into_iter().flatten().enumerate() {
                    row.asked[end].0 = scale.latent(means[end]);
                    row.mean =
                        if cells.holding(&row.action) == Some(cell) { row.asked[end].0 } else { row.mean };
                }
            }
        }
        let Some(propensities) = &self.propensities else { return Ok(()) };
        for (found, row) in
            checked(propensities, compared.map_or(1, |_| cells.len()), rows, "propensity")?.zip(&mut *rows)
        {
            match &mut row.covariates {
                Some(covariates) => covariates.tendencies = found.into(),
                None => {
                    row.chances = found.into();
                    // The estimator of the average judges support by these chances.
                    row.asked.iter_mut().for_each(|asked| asked.1 = asked.1.given());
                }
            }
        }
        if compared.is_some() {
            question.variance = Variance::Plain;
        }
        Ok(())
    }
}
