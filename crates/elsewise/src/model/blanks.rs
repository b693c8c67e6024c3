//! Cells that are blank or unknown in a column that training always saw.
//!
//! The networks never learned what such a blank leaves open, and would read it as a sure average. So the row is answered
//! under several values that the column takes, and the answers are pooled. Other columns are not asked which is likely.

use super::Prediction;
use crate::data::{Encoding, Rows, TYPICAL_VALUES, Variable};
use crate::distribution::Term;
use crate::numeric::Key;

pub(super) fn pooled(
    encoding: &Encoding,
    rows: &Rows,
    folds: &[Option<u8>],
    predict: impl Fn(&Rows, &[Option<u8>]) -> Vec<Prediction>,
) -> Vec<Prediction> {
    let is_blank = |row: usize, column: usize| rows.row(row)[column].is_nan();
    let of_column = |(column, variable): (usize, &Variable)| {
        let mut values = (0..rows.len()).any(|row| is_blank(row, column)).then(|| variable.stand_ins())??;
        // Several blanks of one row vary independently.
        Key(column as u64).stream().shuffle(&mut values);
        Some((column, values))
    };
    let columns = Vec::from_iter(encoding.own_evidence().iter().enumerate().filter_map(of_column));
    let (open, mut predictions) =
        (|&row: &usize| columns.iter().any(|(column, _)| is_blank(row, *column)), predict(rows, folds));
    let open = Vec::from_iter((0..rows.len()).filter(open));
    let open_folds = Vec::from_iter(open.iter().map(|&row| folds[row]));
    for turn in (0..TYPICAL_VALUES).filter(|_| !open.is_empty()) {
        let mut filled = rows.take(&open);
        for (at, &row) in open.iter().enumerate() {
            for (column, values) in columns.iter().filter(|(column, _)| is_blank(row, *column)) {
                filled.row_mut(at)[*column] = values[turn];
            }
            encoding.whiten(filled.row_mut(at));
        }
        for (&row, more) in open.iter().zip(predict(&filled, &open_folds)) {
            let Prediction { mixture, process } = &mut predictions[row];
            if turn == 0 {
                (mixture.terms, *process) = Default::default();
            }
            mixture.terms.extend(
                more.mixture
                    .terms
                    .iter()
                    .map(|term| Term { weight: term.weight / TYPICAL_VALUES as f64, ..*term }),
            );
            process.extend(more.process);
        }
    }
    predictions
}
