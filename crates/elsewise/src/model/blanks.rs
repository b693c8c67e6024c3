//! Cells that are blank or unknown in a column that training always saw.
//!
//! The networks never learned what such a blank leaves open, and would read it as a sure average. So the row is answered
//! under several values that the column takes, and the answers are pooled. Other columns are not asked which is likely.

use std::sync::LazyLock;

use super::Prediction;
use crate::data::{Encoding, Rows, TYPICAL_VALUES, Variable};
use crate::distribution::Term;
use crate::numeric::Key;

type Order = [usize; TYPICAL_VALUES];

/// The orders in which a row's first, second and later blanks take their values. Each is the least correlated with those
/// before it of many shuffles, so that the blanks vary independently.
static ORDERS: LazyLock<Vec<Order>> = LazyLock::new(|| {
    let (mut orders, mut stream) = (Vec::<Order>::new(), Key(0).stream());
    let centred = |place: usize| 2 * place as i64 + 1 - TYPICAL_VALUES as i64;
    while orders.len() + 1 < TYPICAL_VALUES {
        let shuffled = |_| {
            let mut order: Order = std::array::from_fn(|place| place);
            stream.shuffle(&mut order);
            order
        };
        let likeness = |order: &Order| -> i64 {
            let product =
                |other: &Order| order.iter().zip(other).map(|(&a, &b)| centred(a) * centred(b)).sum::<i64>();
            orders.iter().map(|other| product(other).pow(2)).sum()
        };
        let best = (0..5000).map(shuffled).min_by_key(likeness);
        orders.extend(best);
    }
    orders
});

pub(super) fn pooled(
    encoding: &Encoding,
    rows: &Rows,
    folds: &[Option<u8>],
    predict: impl Fn(&Rows, &[Option<u8>]) -> Vec<Prediction>,
) -> Vec<Prediction> {
    let is_blank = |row: usize, column: usize| rows.row(row)[column].is_nan();
    let of_column = |(column, variable): (usize, &Variable)| {
        Some((column, (0..rows.len()).any(|row| is_blank(row, column)).then(|| variable.stand_ins())??))
    };
    let columns = Vec::from_iter(encoding.own_evidence().iter().enumerate().filter_map(of_column));
    let (open, mut predictions) =
        (|&row: &usize| columns.iter().any(|(column, _)| is_blank(row, *column)), predict(rows, folds));
    let open = Vec::from_iter((0..rows.len()).filter(open));
    let open_folds = Vec::from_iter(open.iter().map(|&row| folds[row]));
    for turn in (0..TYPICAL_VALUES).filter(|_| !open.is_empty()) {
        let mut filled = rows.take(&open);
        for (at, &row) in open.iter().enumerate() {
            let blanks = columns.iter().filter(|(column, _)| is_blank(row, *column));
            for ((column, values), order) in blanks.zip(ORDERS.iter().cycle()) {
                filled.row_mut(at)[*column] = values[order[turn]];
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
