//! The actions and the outcome, less all that explains them but one column's levels.

use nalgebra::{DMatrix, DVector};

use super::levels::Levels;
use crate::data::{Dataset, Part};
use crate::error::Result;
use crate::learner::tabular::{Case, CurvedLearner, Link, Target};
use crate::learner::{Job, Learner, Predictor, Split};
use crate::numeric::summary::weighted_mean;
use crate::runtime::Runtime;

/// So many rows show what the other columns explain.
const MOST_ROWS: usize = 20_000;
/// A direction with less than this share of the greatest variance is rounding error.
const COLLINEAR: f64 = 1e-9;

/// Each has a row for each row of the data, and each matrix a column for each contrast of the actions.
pub(super) struct Adjusted {
    /// Less what the evidence predicts, and over their spread.
    pub contrasts: DMatrix<f64>,
    /// What a row's weighted outcome adds to a contrast's slope over all rows.
    pub alphas: DMatrix<f64>,
    /// The outcomes less the effects of the evidence, and less those that the actions have inside the levels.
    pub residuals: DVector<f64>,
    /// Each row's part in the error of those slopes inside the levels.
    pub pulls: DMatrix<f64>,
}

impl Adjusted {
    /// None if the numbers overflow.
    pub(super) fn new(
        data: &Dataset,
        column: usize,
        levels: &Levels,
        runtime: &Runtime,
    ) -> Result<Option<Self>> {
        let less = |values: &[f64], columns: usize| in_no_level(data, column, values, columns, runtime);
        let of_contrast = |(_, values): (usize, Vec<f64>)| {
            let left = less(&values, data.encoding.evidence.len())?;
            Ok(left.try_normalize(0.0).unwrap_or(left))
        };
        let contrasts: Vec<_> = data.action_contrasts().map(of_contrast).collect::<Result<_>>()?;
        let inside = DMatrix::from_columns(&Vec::from_iter(
            contrasts.iter().map(|one| levels.centred(one.as_slice())),
        ));
        let contrasts = DMatrix::from_columns(&contrasts);
        let weighted = |matrix: &DMatrix<f64>| {
            matrix.map_with_location(|row, _, value| value * f64::from(data.weights[row]))
        };
        let alphas_of = |matrix: &DMatrix<f64>| Some(matrix * inverse(matrix.tr_mul(&weighted(matrix)))?);
        let (Some(alphas), Some(alphas_inside)) = (alphas_of(&contrasts), alphas_of(&inside)) else {
            return Ok(None);
        };

        // The learner finds the actions' bends and products, but its slopes hold the levels' bias.
        let left = less(&outcomes(data), data.encoding.width())?;
        let shares = weighted(&alphas_inside);
        let residuals = &left - &contrasts * shares.tr_mul(&levels.centred(left.as_slice()));
        let errors = levels.centred(residuals.as_slice());
        let pulls = shares.map_with_location(|row, _, share| share * errors[row]);
        Ok(Some(Self { contrasts, alphas, residuals, pulls }))
    }
}

fn inverse(products: DMatrix<f64>) -> Option<DMatrix<f64>> {
    let least = COLLINEAR * products.trace();
    least.is_finite().then(|| products.pseudo_inverse(least).ok())?
}

/// Each value less what the first `columns` of its row would predict in an average level.
fn in_no_level(
    data: &Dataset,
    column: usize,
    values: &[f64],
    columns: usize,
    runtime: &Runtime,
) -> Result<DVector<f64>> {
    let weights = || data.weights.iter().map(|&weight| f64::from(weight));
    let case = |(&value, weight): (&f64, f64)| Case { value, weight, offset: 0.0 };
    let cases = Vec::from_iter(values.iter().zip(weights()).map(case));
    let some = Vec::from_iter((0..data.len() as u32).step_by(data.len().div_ceil(MOST_ROWS)));
    let part = |rows| Part { data, rows };
    let split = Split { training: part(&some), validation: part(&[]), may_refit: false };
    let job = Job { seed: 0, member: 0, is_trial: false, meter: &runtime.meter(0) };
    let curved = CurvedLearner(Target { link: Link::Identity, cases: &cases, columns }).fit(split, job)?;

    let mut left = DVector::from_column_slice(values);
    for (row, value) in left.iter_mut().enumerate() {
        let mut blanked = data.rows.take(&[row]);
        blanked.row_mut(0)[column] = f32::NAN;
        curved.predict(&blanked, &[0], |_, predicted| *value -= predicted);
    }
    Ok(left.add_scalar(-weighted_mean(left.iter().copied().zip(weights()))))
}

/// A censored time gives its log-rank score: its event, less the events that were to be expected by then.
fn outcomes(data: &Dataset) -> Vec<f64> {
    if data.censored.is_empty() {
        return data.outcomes.iter().map(|&outcome| data.outcome_scale.latent(outcome)).collect();
    }
    let mut order = Vec::from_iter(0..data.len());
    order.sort_by(|&a, &b| data.outcomes[a].total_cmp(&data.outcomes[b]));
    let mut scores = vec![0.0; data.len()];
    let mut at_risk = data.len();
    let mut expected = 0.0;
    for tied in order.chunk_by(|&a, &b| data.outcomes[a] == data.outcomes[b]) {
        expected += tied.iter().filter(|&&row| !data.censored[row]).count() as f64 / at_risk as f64;
        tied.iter().for_each(|&row| scores[row] = f64::from(!data.censored[row]) - expected);
        at_risk -= tied.len();
    }
    scores
}
