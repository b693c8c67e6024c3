//! The effects of a column's many categories, shrunk as random effects are.

use serde::{Deserialize, Serialize};

use super::target::{Link, Residual};
use crate::data::{Coding, Encoding, Rows, Variable};
use crate::learner::{Array, Arrays};

/// A column with more categories gets [`LevelEffects`] in place of indicators.
pub(super) const MOST_INDICATORS: usize = 12;
/// What the levels must add to twice the log likelihood, to have any effects.
const LEAST_GAIN: f64 = 2.0;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct LevelEffects {
    pub column: usize,
    #[serde(skip)]
    pub effects: Vec<f32>,
}

impl LevelEffects {
    pub(super) fn none(column: usize, levels: usize) -> Self {
        Self { column, effects: vec![0.0; levels] }
    }

    /// For each evidence column of many categories, with no effects yet.
    pub(super) fn of_evidence(encoding: &Encoding) -> Vec<Self> {
        let of_column = |(column, variable): (usize, &Variable)| match &variable.coding {
            Coding::Categories(all) if all.shares.len() > MOST_INDICATORS => {
                Some(Self::none(column, all.shares.len()))
            }
            _ => None,
        };
        encoding.evidence.iter().enumerate().filter_map(of_column).collect()
    }

    fn level(&self, row: &[f32]) -> Option<usize> {
        Some(row[self.column])
            .filter(|code| (0.0..self.effects.len() as f32).contains(code))
            .map(|code| code as usize)
    }

    /// An unknown category has none.
    pub(super) fn effect(&self, row: &[f32]) -> f64 {
        self.level(row).map_or(0.0, |level| self.effects[level].into())
    }

    pub(super) fn has_any(&self) -> bool {
        self.effects.iter().any(|&effect| effect != 0.0)
    }

    /// Fits the effects anew, and takes their change out of the residuals. Their variance is the one with the
    /// highest marginal likelihood.
    pub(super) fn refit(&mut self, rows: &[&[f32]], residuals: &mut [Residual]) {
        self.refit_under(Link::Identity, rows, residuals);
    }

    /// The same for the residuals of a Newton step.
    pub(super) fn refit_under(&mut self, link: Link, rows: &[&[f32]], residuals: &mut [Residual]) {
        let sums = self.put_back(rows, residuals);
        let prior = likeliest_prior(link, &sums, residuals);
        self.take_out(&sums, prior, rows, residuals);
    }

    /// The same with no shrinkage.
    pub(super) fn refit_plainly(&mut self, rows: &[&[f32]], residuals: &mut [Residual]) {
        let sums = self.put_back(rows, residuals);
        self.take_out(&sums, f64::MIN_POSITIVE, rows, residuals);
    }

    /// Adds the effects to the residuals, and gives each level's weighted sum of those, with its weight.
    fn put_back(&self, rows: &[&[f32]], residuals: &mut [Residual]) -> Vec<(f64, f64)> {
        let mut sums = vec![(0.0, 0.0); self.effects.len()];
        for (row, residual) in rows.iter().zip(residuals) {
            residual.value += self.effect(row);
            if let Some(level) = self.level(row) {
                sums[level].0 += residual.weight * residual.value;
                sums[level].1 += residual.weight;
            }
        }
        sums
    }

    fn take_out(&mut self, sums: &[(f64, f64)], prior: f64, rows: &[&[f32]], residuals: &mut [Residual]) {
        self.effects = sums.iter().map(|(sum, weight)| (sum / (weight + prior)) as f32).collect();
        rows.iter().zip(residuals).for_each(|(row, residual)| residual.value -= self.effect(row));
    }

    pub(super) fn is_sound(&self, width: usize) -> bool {
        self.column < width && self.effects.iter().all(|effect| effect.is_finite())
    }
}

/// How many units of weight the prior counts as, at an effect of zero. It is infinite if the levels seem alike.
fn likeliest_prior(link: Link, sums: &[(f64, f64)], residuals: &[Residual]) -> f64 {
    let squares: f64 = residuals.iter().map(|one| one.weight * one.value.powi(2)).sum();
    let weight: f64 = residuals.iter().map(|one| one.weight).sum();
    let count = link.rows_behind(residuals);
    let gain = |prior: f64| {
        let explained: f64 = sums.iter().map(|(sum, weight)| sum * sum / (weight + prior)).sum();
        let complexity: f64 = sums.iter().map(|(_, weight)| (weight / prior).ln_1p()).sum();
        -count * (-explained / squares).ln_1p() - complexity
    };
    let priors = (-12..=24).map(|power| weight / residuals.len() as f64 * 1.5f64.powi(power));
    let gains = priors.map(|prior| (gain(prior), prior)).filter(|(gain, _)| *gain > LEAST_GAIN);
    gains.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(f64::INFINITY, |best| best.1)
}

/// For each of `asked`, the posterior variance of its effects in the columns of many levels. The residuals are those of
/// `rows`, and have a mean of zero.
pub(crate) fn doubts_of_levels(
    encoding: &Encoding,
    rows: &[&[f32]],
    residuals: &mut [Residual],
    asked: &Rows,
) -> Vec<f64> {
    let mut variances = vec![0.0; asked.len()];
    for mut factor in LevelEffects::of_evidence(encoding) {
        let sums = factor.put_back(rows, residuals);
        let prior = likeliest_prior(Link::Identity, &sums, residuals);
        factor.take_out(&sums, prior, rows, residuals);
        let noise =
            residuals.iter().map(|one| one.weight * one.value.powi(2)).sum::<f64>() / rows.len() as f64;
        for (at, variance) in variances.iter_mut().enumerate() {
            let weight = factor.level(asked.row(at)).map_or(0.0, |level| sums[level].1);
            *variance += noise / (weight + prior);
        }
    }
    variances
}

impl Arrays for LevelEffects {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        visit(name.into(), Array::Numbers(&mut self.effects));
    }
}
