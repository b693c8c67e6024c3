//! Weights that are not negative and sum to one, by Lawson and Hanson's active set.

use nalgebra::{DMatrix, DVector};

/// Beside the mean of the diagonal. It picks the evenest of several exact fits.
const RIDGE: f64 = 1e-12;
const OPTIMAL: f64 = 1e-13;
const STEPS_A_WEIGHT: usize = 5;

/// The weights w at which wᵀ·products·w is least. None if the products overflow.
///
/// That loss is homogeneous, so any pull towards a sum of one gives the same weights once they are rescaled.
pub(crate) fn least_on_simplex(products: &DMatrix<f64>) -> Option<DVector<f64>> {
    let count = products.nrows();
    let scaled = products / products.diagonal().mean().max(f64::MIN_POSITIVE);
    let pulled = scaled.add_scalar(1.0) + DMatrix::identity(count, count) * RIDGE;
    let solved = |active: &[usize]| {
        let found = pulled.select_rows(active).select_columns(active).cholesky()?;
        let mut weights = DVector::zeros(count);
        active
            .iter()
            .zip(&found.solve(&DVector::repeat(active.len(), 1.0)))
            .for_each(|(&at, &one)| weights[at] = one);
        Some(weights)
    };
    // Dropping all that are negative at once soon gives a start that is allowed.
    let mut active = Vec::from_iter(0..count);
    let mut weights = solved(&active)?;
    while weights.min() < 0.0 {
        active.retain(|&at| weights[at] > 0.0);
        weights = solved(&active)?;
    }
    for _ in 0..STEPS_A_WEIGHT * count {
        let slopes = &pulled * &weights;
        let outside = (0..count).filter(|&at| weights[at] == 0.0 && slopes[at] < 1.0 - OPTIMAL);
        let Some(steepest) = outside.min_by(|&a, &b| slopes[a].total_cmp(&slopes[b])) else { break };
        active.push(steepest);
        loop {
            let wanted = solved(&active)?;
            let room =
                |&at: &usize| (wanted[at] < 0.0).then(|| (weights[at] / (weights[at] - wanted[at]), at));
            let Some((share, blocked)) = active.iter().filter_map(room).min_by(|a, b| a.0.total_cmp(&b.0))
            else {
                weights = wanted;
                break;
            };
            weights += (wanted - &weights) * share;
            weights[blocked] = 0.0;
            active.retain(|&at| at != blocked);
        }
    }
    Some(&weights / weights.sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_move_between_two_weights_lowers_the_loss() {
        for (rows, count) in [(5, 30), (40, 12)] {
            let gaps =
                DMatrix::from_fn(rows, count, |row, at| ((row * count + at).pow(2) as f64).sin() + 0.6);
            let products = gaps.tr_mul(&gaps);
            let weights = least_on_simplex(&products).unwrap();
            let slopes = &products * &weights;
            assert!(weights.min() >= 0.0 && (weights.sum() - 1.0).abs() < 1e-12);
            assert!((0..count).all(|at| weights[at] == 0.0 || slopes[at] < slopes.min() + 1e-8));
        }
    }
}
