//! Bayes' rule on one record, for an even mixture of Gaussian laws over a unit's queries and its own action.

use nalgebra::{DMatrix, DVector};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Distribution, StandardNormal, StandardUniform};

use crate::QUERIES;

/// Laws that share a covariance. Both matrices have a row for each query, and a last one for the action taken.
pub struct Prior {
    /// A column for each law.
    pub means: DMatrix<f64>,
    /// F, with the covariance F Fᵀ.
    pub factor: DMatrix<f64>,
}

/// Joint draws at the queries, one after another, and what the weighted laws are worth. `key` fixes the draws.
pub fn draw_given_record(
    priors: &[Prior],
    (outcome, obs_noise): (f64, f64),
    draws: usize,
    key: u64,
) -> (Vec<f32>, f64) {
    let (mut laws, mut weights, mut gains) = (Vec::new(), Vec::new(), Vec::new());
    for (position, Prior { means, factor }) in priors.iter().enumerate() {
        let covariances = factor * factor.row(QUERIES).transpose();
        let variance = (covariances[QUERIES] + obs_noise * obs_noise).max(1e-12);
        for (column, mean) in means.row(QUERIES).iter().enumerate() {
            laws.push((position, column));
            weights.push(-0.5 * (variance.ln() + (outcome - mean).powi(2) / variance));
        }
        gains.push(covariances / variance);
    }
    let (heaviest, mut total, mut squares) = (weights.iter().copied().fold(f64::MIN, f64::max), 0.0, 0.0);
    for reached in &mut weights {
        let weight = (*reached - heaviest).exp();
        (total, squares) = (total + weight, squares + weight * weight);
        *reached = total;
    }

    let stream = &mut ChaCha8Rng::seed_from_u64(key);
    let (mut values, mut deviations) = (Vec::with_capacity(draws * QUERIES), DVector::zeros(QUERIES + 1));
    for _ in 0..draws {
        let level: f64 = StandardUniform.sample(stream);
        let (position, column) =
            laws[weights.partition_point(|&reached| reached < level * total).min(laws.len() - 1)];
        let (Prior { means, factor }, gains) = (&priors[position], &gains[position]);
        // Matheron's rule: draw from the prior, record included, and correct by how far that record missed.
        deviations.copy_from(&means.column(column));
        for direction in factor.as_slice().chunks_exact(QUERIES + 1) {
            let normal: f64 = StandardNormal.sample(stream);
            deviations
                .as_mut_slice()
                .iter_mut()
                .zip(direction)
                .for_each(|(value, entry)| *value += normal * entry);
        }
        let noise: f64 = StandardNormal.sample(stream);
        let miss = outcome - deviations[QUERIES] - obs_noise * noise;
        values.extend((0..QUERIES).map(|query| (deviations[query] + gains[query] * miss) as f32));
    }
    (values, total * total / squares)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean and variance of the first query's draws.
    fn moments(priors: &[Prior], outcome: f64) -> (f64, f64) {
        let (draws, _) = draw_given_record(priors, (outcome, 0.5), 40_000, 1);
        let first =
            DVector::from_iterator(40_000, draws.iter().step_by(QUERIES).map(|&value| f64::from(value)));
        (first.mean(), first.variance())
    }

    #[test]
    fn one_shared_state_is_conditioned_as_in_the_closed_form() {
        let [means, factor] = [1.0, 2.0].map(|value| DMatrix::repeat(QUERIES + 1, 1, value));
        let (mean, variance) = moments(&[Prior { means, factor }], 4.0);
        assert!((mean - (1.0 + 3.0 * 4.0 / 4.25)).abs() < 0.01, "{mean}");
        assert!((variance - 4.0 * 0.25 / 4.25).abs() < 0.01, "{variance}");
    }

    #[test]
    fn laws_are_weighed_by_the_likelihood_of_the_record() {
        let means = DMatrix::from_fn(QUERIES + 1, 2, |_, law| law as f64);
        let (mean, _) = moments(&[Prior { means, factor: DMatrix::zeros(QUERIES + 1, 1) }], 1.0);
        assert!((mean - 1.0 / (1.0 + (-2.0f64).exp())).abs() < 0.01, "{mean}");
    }
}
