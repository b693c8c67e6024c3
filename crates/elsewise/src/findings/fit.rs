//! How well the model predicts the outcomes that were seen.

use serde::Serialize;

use super::order::{quantile, sorted};
use super::sample::Sample;
use crate::counterfactual::{Questions, Reads};
use crate::data::Scored;
use crate::error::Result;
use crate::evaluate::Metrics;
use crate::model::{Coupling, Model};
use crate::numeric::summary::weighted_mean;
use crate::runtime::Runtime;

const MOST_GROUPS: usize = 10;
const SMALLEST_GROUP: usize = 20;

#[derive(Debug, Clone, Serialize)]
pub struct Fit {
    #[serde(flatten)]
    pub scores: Metrics,
    /// Whether each training row was answered by a member that never trained on it.
    pub cross_fitted: bool,
    /// The CRPS of giving every unit the spread of all the outcomes.
    pub baseline_crps: f64,
    /// False under a Cauchy law, where medians stand in for means.
    pub has_mean: bool,
    /// Rows grouped by their prediction: each group's predicted and observed centre.
    pub reliability: Vec<(f64, f64)>,
}

/// The centre of each record's prediction, and whether that is a mean.
pub(super) fn predictions(model: &Model, records: &Sample, runtime: &Runtime) -> Result<(Vec<f64>, bool)> {
    let units = model.predict(&records.table, &Coupling::default(), runtime)?;
    let centres =
        units.map_questions(&units.resolve(&Questions::own())?, Reads::Priors, |posterior, question| {
            posterior.ex_ante(question).map_or((f64::NAN, true), |law| (law.centre(), law.has_mean()))
        })?;
    Ok((centres.iter().map(|centre| centre.0).collect(), centres[0].1))
}

impl Fit {
    pub(super) fn new(model: &Model, records: &Sample, runtime: &Runtime) -> Result<Self> {
        let (predicted, has_mean) = predictions(model, records, runtime)?;
        let mut rows: Vec<usize> = (0..records.len()).collect();
        rows.sort_by(|&a, &b| predicted[a].total_cmp(&predicted[b]));
        let groups = (rows.len() / SMALLEST_GROUP).clamp(1, MOST_GROUPS);
        let seen = records.outcomes.scored(model.horizon());
        let outcomes =
            Vec::from_iter(seen.iter().zip(&predicted).map(|(one, &predicted)| one.stand_in(predicted)));
        let centre = |group: usize, of: &[f64]| {
            let members = &rows[group * rows.len() / groups..(group + 1) * rows.len() / groups];
            let values = members.iter().map(|&row| of[row]);
            let weights = members.iter().map(|&row| records.outcomes.weight(row));
            if has_mean { weighted_mean(values.zip(weights)) } else { quantile(&sorted(values), 0.5) }
        };
        Ok(Self {
            scores: model.evaluate(&records.table, &Coupling::default(), runtime)?.predict,
            cross_fitted: model.training().cross_fitted,
            baseline_crps: half_mean_gap(seen),
            has_mean,
            reliability: (0..groups)
                .map(|group| (centre(group, &predicted), centre(group, &outcomes)))
                .collect(),
        })
    }

    /// The share of the baseline's error that the model removes.
    pub fn skill(&self) -> f64 {
        1.0 - self.scores.crps / self.baseline_crps
    }
}

/// Half the mean distance between two values, which is the mean CRPS of their own distribution.
fn half_mean_gap(mut seen: Vec<Scored>) -> f64 {
    seen.sort_by(|a, b| a.value.total_cmp(&b.value));
    let (total, mut below) = (seen.iter().map(|one| one.weight * one.row_weight).sum::<f64>(), 0.0);
    let across = |pair: &[Scored]| {
        below += pair[0].weight * pair[0].row_weight;
        (pair[1].cut() - pair[0].cut()) * below / total * (1.0 - below / total)
    };
    seen.windows(2).map(across).sum()
}
