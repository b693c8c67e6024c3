//! Means and propensities from a learner outside the library, cross-fitted on folds that are made here.

use super::footing::Population;
use super::inquiry::Inquiry;
use crate::average::Method;
use crate::data::fingerprint;
use crate::error::{Result, refuse};
use crate::inference::Variance;
use crate::notes::Notes;
use crate::nuisance::{Needs, Row};
use crate::numeric::Key;

/// As DoubleML has by default.
const FOLDS: usize = 5;
/// An indicator for a rarer category would only slow the learner down.
const MOST_CATEGORIES: usize = 100;

/// What such a learner learns from. Each list has an entry for every row of the average.
#[derive(Debug, Clone)]
pub struct TrainingRows {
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

/// The two treatments, or nothing for one dose.
fn compared(inquiry: &Inquiry) -> Result<Option<[usize; 2]>> {
    let is_regressed = inquiry.procedure.needs.covariates;
    match (&inquiry.question.targets, &inquiry.question.cells.columns[..]) {
        (Some(targets), _) if !is_regressed => Ok(Some([targets[0], targets[1]])),
        (_, [(_, action)]) if is_regressed && (action.range().is_some() || action.classes.len() == 2) => {
            Ok(None)
        }
        _ => refuse!(
            "an estimator of your own needs two treatments that training saw, or a change of one dose"
        ),
    }
}

impl TrainingRows {
    pub(crate) fn new(inquiry: &Inquiry, population: &dyn Population, seed: u64) -> Result<Self> {
        let question = &inquiry.question;
        let compared = compared(inquiry)?;
        let needs = Needs { evidence: true, ..inquiry.procedure.needs };
        let rows = population.rows(question, needs, &mut Notes::default())?;
        let inputs = question.inputs(MOST_CATEGORIES);
        let scale = question.schema.scale;
        let outcome = |latent: f64| match question.schema.horizon {
            // A censored time's stand-in may be any number.
            Some(_) => scale.centre + scale.spread * latent,
            None => scale.record(latent),
        };
        let action = |row: &Row| match compared {
            Some(_) => question.cells.holding(&row.action).unwrap_or(0) as f64,
            None => row.action[question.cells.columns[0].0],
        };
        Ok(Self {
            inputs: rows
                .iter()
                .flat_map(|row| inputs.iter().map(|one| f64::from(one.read(&row.cells))))
                .collect(),
            folds: folds(inquiry, &rows, seed),
            weights: rows.iter().map(|row| row.weight).collect(),
            outcomes: rows.iter().map(|row| row.outcome.map_or(f64::NAN, outcome)).collect(),
            actions: rows.iter().map(action).collect(),
            treatments: compared.map(|compared| (question.cells.len(), compared)),
        })
    }
}

fn folds(inquiry: &Inquiry, rows: &[Row], seed: u64) -> Vec<i64> {
    let schema = &inquiry.question.schema;
    let alone = |row: &Row| match schema.scale.whole_numbers {
        // Rows of a 0/1 outcome are often alike by chance.
        true => Key(row.unit as u64),
        false => fingerprint(&schema.encoding, &row.cells, None).with(row.outcome.map_or(0, f64::to_bits)),
    };
    let group = |row: &Row| Key(seed).with(row.cluster.unwrap_or_else(|| alone(row)).0);
    let groups = Vec::from_iter(rows.iter().map(group));
    let mut order = groups.clone();
    order.sort_unstable();
    order.dedup();
    groups.iter().map(|group| (order.partition_point(|other| other < group) % FOLDS) as i64).collect()
}

/// Each row's predictions.
fn checked<'a>(
    values: &'a [f64],
    width: usize,
    rows: usize,
    what: &str,
) -> Result<std::slice::Chunks<'a, f64>> {
    if values.len() != width * rows || !values.iter().all(|value| value.is_finite()) {
        refuse!("the estimator of the {what} must give a finite prediction for every row");
    }
    Ok(values.chunks(width))
}

impl Supplied {
    /// Puts the predictions in the place of the model's.
    pub(crate) fn apply(&self, inquiry: &mut Inquiry, rows: &mut [Row]) -> Result<()> {
        if let Some(means) = &self.means {
            apply_means(means, inquiry, rows)?;
        }
        match &self.propensities {
            Some(propensities) => apply_propensities(propensities, inquiry, rows),
            None => Ok(()),
        }
    }
}

fn apply_means(means: &[f64], inquiry: &Inquiry, rows: &mut [Row]) -> Result<()> {
    let compared = compared(inquiry)?;
    let question = &inquiry.question;
    let scale = question.schema.scale;
    for (means, row) in checked(means, 1 + usize::from(compared.is_some()), rows.len(), "outcome")?.zip(rows)
    {
        row.covariates.iter_mut().for_each(|covariates| covariates.mean = scale.latent(means[0]));
        for (end, cell) in compared.into_iter().flatten().enumerate() {
            row.asked[end].mean = scale.latent(means[end]);
            if question.cells.holding(&row.action) == Some(cell) {
                row.mean = row.asked[end].mean;
            }
        }
    }
    Ok(())
}

fn apply_propensities(propensities: &[f64], inquiry: &mut Inquiry, rows: &mut [Row]) -> Result<()> {
    if compared(inquiry)?.is_none() {
        for (dose, row) in checked(propensities, 1, rows.len(), "propensity")?.zip(rows) {
            row.covariates.iter_mut().for_each(|covariates| covariates.tendencies = dose.into());
        }
        return Ok(());
    }
    for (chances, row) in
        checked(propensities, inquiry.question.cells.len(), rows.len(), "propensity")?.zip(rows)
    {
        row.chances = chances.into();
        // The estimator of the average judges support by these chances.
        row.asked.iter_mut().for_each(|asked| asked.support = asked.support.given());
    }
    inquiry.reading.pooling.is_normalised = false;
    inquiry.reading.pooling.variance = Variance::Textbook;
    inquiry.reading.method = Method::DoublyRobust;
    Ok(())
}
