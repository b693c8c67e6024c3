//! Scores whose mean is right for each kind of unit, and not only over all of them.
//!
//! Those of treatments are so already. A dose's regression weights its rows for the population alone. Here each row
//! gets the α that corrects any error of the model that is a cubic in the dose, under that unit's own chances.

use nalgebra::{DMatrix, DVector};

use super::overlap::Support;
use super::weighting::LEAST_RELATIVE_PROPENSITY;
use super::{Estimand, Question, Row, Score, Scores};
use crate::counterfactual::Change;
use crate::data::ActionVariable;
use crate::error::Result;

const POWERS_OF_A_DOSE: usize = 4;

pub(super) struct Conditional<'a>(pub &'a Question);

/// One column's functions of its value: an indicator for each treatment, or the powers of a dose.
fn terms(action: &ActionVariable, value: f64) -> Vec<f64> {
    let classes = action.classes.len();
    if action.discrete {
        return (0..classes).map(|class| action.interpolation_weight(class, value)).collect();
    }
    let (least, greatest) = (action.class_centres[0], action.class_centres[classes - 1]);
    let along = (2.0 * value - least - greatest) / (greatest - least).max(f64::MIN_POSITIVE);
    (0..POWERS_OF_A_DOSE.min(classes) as i32).map(|power| along.powi(power)).collect()
}

impl Conditional<'_> {
    /// The products of the changed columns' terms.
    fn basis(&self, action: &[f64]) -> DVector<f64> {
        let columns = self.0.cells.columns.iter();
        let of_each = columns.map(|(column, variable)| DVector::from(terms(variable, action[*column])));
        of_each.fold(DVector::repeat(1, 1.0), |products, more| products.kronecker(&more))
    }

    /// `centres` has a column of the basis for each cell.
    fn of_row(&self, row: &Row, centres: &DMatrix<f64>) -> Option<Vec<Score>> {
        let Question { cells, changes, .. } = self.0;
        let own = centres.column(cells.holding(&row.action)?);
        let mut moments = DMatrix::zeros(own.len(), own.len());
        for (cell, centre) in centres.column_iter().enumerate() {
            let chance = row.chances[cell].max(LEAST_RELATIVE_PROPENSITY * cells.share(cell));
            moments.ger(chance, &centre, &centre, 1.0);
        }
        let moments = moments.cholesky()?;
        let of_change = |(change, &(mean, support)): (&Change, &(f64, Support))| {
            let reached = |cell: usize| {
                let mut action = row.changed(&cells.centre(cell));
                change.apply(&mut action);
                self.basis(&action)
            };
            let target = match cells.fixed(change) {
                Some(_) => reached(0),
                None => (0..cells.len()).map(|cell| row.chances[cell] * reached(cell)).sum(),
            };
            let slopes = moments.solve(&target);
            Score {
                weight: own.dot(&slopes) * row.seen_weight(),
                residual: row.residual(),
                weight_if_given: Some(target.dot(&slopes) / row.chance_seen),
                support,
                ..Score::plain(mean)
            }
        };
        Some(changes.iter().zip(&row.asked).map(of_change).collect())
    }
}

impl Estimand for Conditional<'_> {
    fn scores(&self, rows: &[&Row]) -> Result<Vec<Scores>> {
        let Question { cells, changes, is_weighted, .. } = self.0;
        let (Some(first), false) = (rows.first(), is_weighted) else { return self.0.scores(rows) };
        let centres = (0..cells.len()).map(|cell| self.basis(&first.changed(&cells.centre(cell))));
        let (centres, mut all) =
            (DMatrix::from_columns(&centres.collect::<Vec<_>>()), vec![Scores::default(); changes.len()]);
        for row in rows {
            let plain =
                || row.asked.iter().map(|&(mean, support)| Score { support, ..Score::plain(mean) }).collect();
            let scores = self.of_row(row, &centres).unwrap_or_else(plain);
            all.iter_mut().zip(scores).for_each(|(scores, score)| scores.rows.push(score));
        }
        Ok(all)
    }
}
