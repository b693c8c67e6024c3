//! Whether a line's residuals hold enough for stronger learners to be worth their time.

use nalgebra::{DMatrix, DVector};

use crate::learner::tabular::Input;
use crate::numeric::Key;

/// So many rows show any bend that matters.
const MOST_ROWS: usize = 8000;
/// The products of the inputs are tried on so many rows times their number.
const MOST_PRODUCTS: usize = 8_000_000;
const BINS: usize = 8;
/// A χ² that chance gives once in two thousand tries, for the bins of a column and for one product.
const BEYOND_CHANCE: [f64; 2] = [26.0, 12.0];
/// The share of the residuals' variance. Less would narrow an interval by under a hundredth.
const WORTH_LEARNING: f64 = 0.02;
/// A wild cell would swamp its products.
const FURTHEST: f64 = 3.0;

/// Of the residuals' means in ranges of a value with equally many rows, beyond what chance gives.
fn gain_in_bins(values: &[f64], residuals: &DVector<f64>) -> f64 {
    let mut order = Vec::from_iter(0..values.len());
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut bins = [[0.0; 2]; BINS];
    let mut before = 0;
    for tied in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let [sum, squares] = &mut bins[(before + tied.len() / 2) * BINS / values.len()];
        *sum += tied.iter().map(|&at| residuals[at]).sum::<f64>();
        *squares += tied.iter().map(|&at| residuals[at].powi(2)).sum::<f64>();
        before += tied.len();
    }
    let misfit: f64 =
        bins.iter().filter(|[_, squares]| *squares > 0.0).map(|[sum, squares]| sum * sum / squares).sum();
    if misfit > BEYOND_CHANCE[0] { (misfit - BINS as f64) / values.len() as f64 } else { 0.0 }
}

fn gain_in_products(values: &DMatrix<f64>, residuals: &DVector<f64>) -> f64 {
    let rows = values.ncols().min(MOST_PRODUCTS / values.nrows().pow(2));
    let centre = values.column_mean();
    let centred = DMatrix::from_fn(rows, values.nrows(), |at, input| {
        (values[(input, at)] - centre[input]).clamp(-FURTHEST, FURTHEST)
    });
    let weighted = centred.map_with_location(|at, _, value| value * residuals[at]).transpose();
    let sums = &weighted * &centred;
    let squares = weighted.map(|one| one * one) * centred.map(|one| one * one);
    let misfits =
        sums.zip_map(&squares, |sum, squares| if squares > 0.0 { sum * sum / squares } else { 0.0 });
    misfits
        .lower_triangle()
        .iter()
        .filter(|&&misfit| misfit > BEYOND_CHANCE[1])
        .map(|misfit| (misfit - 1.0) / rows as f64)
        .sum()
}

/// `values` has a column for each row. A lost outcome has a residual of zero.
pub(super) fn are_worth_learning(
    inputs: &[Input],
    values: &DMatrix<f64>,
    fitted: &[f64],
    residuals: &[f64],
) -> bool {
    // In an order of their own, so that neither a period nor a sort in the table shows.
    let count = residuals.len().min(MOST_ROWS);
    let mut rows = Vec::from_iter(0..residuals.len());
    let lot = |&row: &usize| Key(0).with(row as u64);
    rows.select_nth_unstable_by_key(count - 1, lot);
    rows.truncate(count);
    let values = values.select_columns(&rows);
    let residuals = DVector::from_iterator(count, rows.iter().map(|&row| residuals[row]));
    let residuals = residuals.add_scalar(-residuals.mean());

    let amounts = (0..inputs.len()).filter(|&at| matches!(inputs[at], Input::Value { .. }));
    let of_inputs =
        amounts.map(|at| gain_in_bins(&Vec::from_iter(values.row(at).iter().copied()), &residuals));
    let of_the_line = gain_in_bins(&Vec::from_iter(rows.iter().map(|&row| fitted[row])), &residuals);
    of_the_line.max(of_inputs.sum()).max(gain_in_products(&values, &residuals)) > WORTH_LEARNING
}
