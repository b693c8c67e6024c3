//! Scores whose mean is right for each kind of unit, and not only over all of them.
//!
//! Those of treatments are so already. A dose's regression weights its rows for the population alone. Here each row
//! gets the α that corrects any error of the model that is a cubic in the dose, under that unit's own chances.

use nalgebra::{DMatrix, DVector};

use crate::data::{ActionVariable, Change};
use crate::estimator::{LEAST_RELATIVE_PROPENSITY, Score, Scores};
use crate::nuisance::{Forecast, Question, Row};
use crate::study::Inquiry;

/// Those of a cubic, from the constant on.
const POWERS_OF_A_DOSE: usize = 4;

struct Conditional<'a> {
    question: &'a Question,
}

/// One column's functions of its value: an indicator for each treatment, or the powers of a dose.
fn terms(action: &ActionVariable, value: f64) -> Vec<f64> {
    let classes = action.classes.len();
    if action.discrete {
        return (0..classes).map(|class| action.interpolation_weight(class, value)).collect();
    }
    let least = action.class_centres[0];
    let greatest = action.class_centres[classes - 1];
    let along = (2.0 * value - least - greatest) / (greatest - least).max(f64::MIN_POSITIVE);
    (0..POWERS_OF_A_DOSE.min(classes) as i32).map(|power| along.powi(power)).collect()
}

impl Conditional<'_> {
    /// The products of the changed columns' terms.
    fn basis(&self, action: &[f64]) -> DVector<f64> {
        let columns = self.question.cells.columns.iter();
        let of_each = columns.map(|(column, variable)| DVector::from(terms(variable, action[*column])));
        of_each.fold(DVector::repeat(1, 1.0), |products, more| products.kronecker(&more))
    }

    /// `centres` has a column of the basis for each cell.
    fn of_row(&self, row: &Row, centres: &DMatrix<f64>) -> Option<Vec<Score>> {
        let Question { cells, changes, .. } = self.question;
        let own = centres.column(cells.holding(&row.action)?);
        let mut moments = DMatrix::zeros(own.len(), own.len());
        for (cell, centre) in centres.column_iter().enumerate() {
            let chance = row.chances[cell].max(LEAST_RELATIVE_PROPENSITY * cells.share(cell));
            moments.ger(chance, &centre, &centre, 1.0);
        }
        let moments = moments.cholesky()?;
        let of_change = |(change, &Forecast { mean, support }): (&Change, &Forecast)| {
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

pub(super) fn conditional_scores(inquiry: &Inquiry, rows: &[&Row]) -> Vec<Scores> {
    let Some(first) = rows.first().filter(|_| !inquiry.procedure.is_row_by_row) else {
        return inquiry.scores(rows);
    };
    let conditional = Conditional { question: &inquiry.question };
    let Question { cells, changes, .. } = conditional.question;
    let centres = (0..cells.len()).map(|cell| conditional.basis(&first.changed(&cells.centre(cell))));
    let centres = DMatrix::from_columns(&Vec::from_iter(centres));
    let mut all = vec![Scores::default(); changes.len()];
    for row in rows {
        let plain = |&Forecast { mean, support }: &Forecast| Score { support, ..Score::plain(mean) };
        let scores =
            conditional.of_row(row, &centres).unwrap_or_else(|| row.asked.iter().map(plain).collect());
        for (list, score) in all.iter_mut().zip(scores) {
            list.rows.push(score);
        }
    }
    all
}
