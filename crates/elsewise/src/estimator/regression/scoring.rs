//! Each row's score under each change, from the fitted regression.

use nalgebra::DMatrix;

use super::columns::Columns;
use super::fitted::Fitted;
use crate::estimator::scores::{Score, Scores};
use crate::nuisance::{Forecast, Question, Row, Support};
use crate::settings::Among;

/// A residual is inflated for its leverage up to this, beyond which it would be noise over nearly nothing.
const HIGHEST_LEVERAGE: f64 = 0.9;

pub(crate) struct Regression<'a> {
    pub question: &'a Question,
    /// Whether there is one effect for all, and rows are weighted alike, as is usual under fixed effects.
    pub is_plain: bool,
}

impl Regression<'_> {
    /// One list for each change.
    pub(crate) fn scores(&self, rows: &[&Row]) -> Vec<Scores> {
        self.corrected(rows).unwrap_or_else(|| self.uncorrected(rows))
    }

    /// The model's own means, where the rows cannot correct them.
    pub(crate) fn uncorrected(&self, rows: &[&Row]) -> Vec<Scores> {
        let of_change = |change: usize| Scores {
            is_uncorrected: true,
            ..rows.iter().map(|row| self.modelled(row, change)).collect()
        };
        (0..self.question.changes.len()).map(of_change).collect()
    }

    fn population(&self, row: &Row) -> f64 {
        f64::from(self.question.among != Among::Overlap || row.asked.iter().all(|one| one.support.is_ample))
    }

    fn modelled(&self, row: &Row, change: usize) -> Score {
        let Forecast { mean, support } = row.asked[change];
        Score { population: self.population(row), support, ..Score::plain(mean) }
    }

    fn corrected(&self, rows: &[&Row]) -> Option<Vec<Scores>> {
        let columns = Columns::new(self.question, rows, self.is_plain)?;
        let fitted = Fitted::new(columns)?;
        let population: f64 = rows.iter().map(|row| row.weight * self.population(row)).sum();
        let (mut all, shifts) = self.shifted(&fitted, rows, population)?;
        let corrections = weigh_residuals(&fitted, rows, population, &shifts, &mut all);
        for ((scores, correction), shift) in all.iter_mut().zip(corrections).zip(shifts.column_iter()) {
            // The slopes have used these residuals already. They stay in the scores for their spread alone.
            scores.rows.iter_mut().for_each(|score| score.predicted -= correction);
            scores.allowance = (&fitted.smoothed.bias * shift).iter().copied().collect();
            scores.checks.extend(fitted.variation.check());
        }
        Some(all)
    }

    /// Each row's outcome moved by each change, and for each change the mean shift of the terms.
    fn shifted(
        &self,
        fitted: &Fitted,
        rows: &[&Row],
        population: f64,
    ) -> Option<(Vec<Scores>, DMatrix<f64>)> {
        let changes = &self.question.changes;
        let slopes = &fitted.smoothed.slopes;
        let mut all = vec![Scores::default(); changes.len()];
        let mut shifts = DMatrix::zeros(slopes.len(), changes.len());
        for row in rows {
            let covariates = row.covariates.as_deref()?;
            let own = fitted.columns.terms_at(covariates, &row.action);
            for (change, scores) in all.iter_mut().enumerate() {
                let action = row.changed(&changes[change]);
                let shift = fitted.columns.terms_at(covariates, &action) - &own;
                let score = self.modelled(row, change);
                let share = row.weight * score.population / population.max(f64::MIN_POSITIVE);
                shifts.column_mut(change).axpy(share, &shift, 1.0);
                let is_out_of_reach = fitted.variation.is_gone() && shift.amax() > 0.0;
                scores.rows.push(Score {
                    support: if is_out_of_reach { Support::NONE } else { score.support },
                    predicted: row.mean + row.seen_weight() * row.residual() + shift.dot(slopes),
                    ..score
                });
            }
        }
        Some((all, shifts))
    }
}

/// Gives each row that has an outcome its residual and its α. Returns what those add to each mean.
fn weigh_residuals(
    fitted: &Fitted,
    rows: &[&Row],
    population: f64,
    shifts: &DMatrix<f64>,
    all: &mut [Scores],
) -> Vec<f64> {
    let Fitted { columns, smoothed, on_controls, spent, .. } = fitted;
    let controls = columns.controls.len();
    let terms = smoothed.slopes.len();
    let mut seen = (0..rows.len()).filter(|&at| rows[at].outcome.is_some());
    let mut corrections = vec![0.0; all.len()];
    for (start, block) in columns.blocks() {
        let left = block.rows(controls, terms + 1) - on_controls.transpose() * block.rows(0, controls);
        let pulls = &smoothed.inverse * left.rows(0, terms);
        let alphas = shifts.transpose() * &pulls;
        for (case, at) in (0..left.ncols()).zip(&mut seen) {
            let row = rows[at];
            let weight = columns.weights[start + case];
            let own = left.column(case);
            let of_terms = own.rows(0, terms);
            let leverage = (weight * of_terms.dot(&pulls.column(case)) + spent).min(HIGHEST_LEVERAGE);
            let miss = own[terms] - of_terms.dot(&smoothed.slopes);
            let residual = miss / (1.0 - leverage).sqrt();
            for (change, scores) in all.iter_mut().enumerate() {
                let score = &mut scores.rows[at];
                let alpha = population * weight * alphas[(change, case)] / row.weight;
                score.predicted -= row.seen_weight() * residual;
                score.weight = score.population * row.seen_weight() + alpha;
                score.residual = residual;
                corrections[change] += weight * alphas[(change, case)] * residual;
            }
        }
    }
    corrections
}
