//! How much of what no one could know shows in a model's answers.
//!
//! An answer less the oracle's mean cannot be predicted from anything public, so no honest model's mean correlates with
//! it. That holds however far the model is from the oracle, where a leak would hide in its score.

use elsewise_learners::QUERIES;
use serde::{Deserialize, Serialize};

use crate::moments::{Moments, mean};

/// The slope of a model's means on the oracle's errors: zero if it is honest, and one if it knows the answers.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Leak {
    pub share: f64,
    /// Its standard error over units.
    pub error: f64,
}

impl Leak {
    /// The mean over independent worlds.
    pub fn mean(worlds: &[Self]) -> Self {
        let variance = mean(worlds.iter().map(|leak| leak.error.powi(2))) / worlds.len() as f64;
        Self { share: mean(worlds.iter().map(|leak| leak.share)), error: variance.sqrt() }
    }

    /// `oracle` gives two independent estimates of its mean for a unit. With one, its own noise would look like a leak.
    pub fn of(
        means: &[[f64; QUERIES]],
        answers: &[[f64; QUERIES]],
        mut oracle: impl FnMut(usize) -> [[f64; QUERIES]; 2],
    ) -> Self {
        let (mut shown, mut unknowable) = (Moments::default(), Moments::default());
        for (unit, (own, answers)) in means.iter().zip(answers).enumerate() {
            let [one, other] = oracle(unit);
            let with_errors = |values: &[f64; QUERIES]| {
                (0..QUERIES).map(|query| (values[query] - one[query]) * (answers[query] - other[query])).sum()
            };
            shown.add(with_errors(own));
            unknowable.add(with_errors(answers));
        }
        Self {
            share: shown.mean() / unknowable.mean(),
            error: shown.standard_error() / unknowable.mean().abs(),
        }
    }
}

/// The mean of one unit's joint draws.
pub(crate) fn mean_of_draws(draws: &[f32]) -> [f64; QUERIES] {
    let (draws, mut sums) = (draws.as_chunks::<QUERIES>().0, [0.0; QUERIES]);
    for draw in draws {
        sums.iter_mut().zip(draw).for_each(|(sum, &value)| *sum += f64::from(value));
    }
    sums.map(|sum| sum / draws.len() as f64)
}

/// Moves one unit's draws by a share of the way from their mean to the sealed answers.
pub(crate) fn plant_leak(draws: &mut [f32], answers: &[f64; QUERIES], share: f64) {
    let means = mean_of_draws(draws);
    for (at, value) in draws.iter_mut().enumerate() {
        *value += (share * (answers[at % QUERIES] - means[at % QUERIES])) as f32;
    }
}
