//! The effects of a column's many categories, shrunk as random effects are.

use serde::{Deserialize, Serialize};

use super::target::Residual;
use crate::learner::{Array, Arrays};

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
        let (mut sums, mut squares, mut weight) = (vec![(0.0, 0.0); self.effects.len()], 0.0, 0.0);
        for (row, residual) in rows.iter().zip(&mut *residuals) {
            residual.value += self.effect(row);
            squares += residual.weight * residual.value.powi(2);
            weight += residual.weight;
            if let Some(level) = self.level(row) {
                sums[level].0 += residual.weight * residual.value;
                sums[level].1 += residual.weight;
            }
        }
        // The prior counts as `prior` units of weight at an effect of zero.
        let count = residuals.len() as f64;
        let gain = |prior: f64| {
            let explained: f64 = sums.iter().map(|(sum, weight)| sum * sum / (weight + prior)).sum();
            let complexity: f64 = sums.iter().map(|(_, weight)| (weight / prior).ln_1p()).sum();
            -count * (-explained / squares).ln_1p() - complexity
        };
        let priors = (-12..=24).map(|power| weight / count * 1.5f64.powi(power));
        let gains = priors.map(|prior| (gain(prior), prior)).filter(|(gain, _)| *gain > LEAST_GAIN);
        let prior = gains.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(f64::INFINITY, |best| best.1);
        self.effects = sums.iter().map(|(sum, weight)| (sum / (weight + prior)) as f32).collect();
        rows.iter().zip(residuals).for_each(|(row, residual)| residual.value -= self.effect(row));
    }

    pub(super) fn is_sound(&self, width: usize) -> bool {
        self.column < width && self.effects.iter().all(|effect| effect.is_finite())
    }
}

impl Arrays for LevelEffects {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        visit(name.into(), Array::Numbers(&mut self.effects));
    }
}
