//! The evidence: four nonlinear views of U, each invertible, so that p(U | W) is exactly Gaussian.

use super::stream::Stream;
use super::{Recipe, dot};

/// An increasing map and its inverse.
struct Warp {
    apply: fn(f64) -> f64,
    undo: fn(f64) -> f64,
}

/// One view each: compressed, heavy-tailed, skewed and saturating.
const WARPS: [Warp; 4] = [
    Warp { apply: libm::asinh, undo: libm::sinh },
    Warp { apply: |x| libm::sinh(0.6 * x), undo: |w| libm::asinh(w) / 0.6 },
    Warp { apply: |x| libm::exp(0.3 * x), undo: |w| libm::log(w) / 0.3 },
    Warp { apply: |x| libm::tanh(0.4 * x), undo: |w| libm::atanh(w) / 0.4 },
];

/// W = warp(O U + noise), with a rotation O of its own for each view.
pub(crate) struct Views {
    /// The direction of U that each evidence column reads.
    directions: Vec<Vec<f64>>,
    states: usize,
    noise: f64,
}

/// p(U | W): independent normal coordinates with one standard deviation.
pub(crate) struct Belief {
    pub mean: Vec<f64>,
    pub deviation: f64,
}

impl Views {
    pub fn new(recipe: &Recipe, stream: &mut Stream) -> Self {
        let directions = WARPS.iter().flat_map(|_| stream.rotation(recipe.states)).collect();
        Self { directions, states: recipe.states, noise: recipe.view_noise }
    }

    pub fn evidence(&self, state: &[f64], stream: &mut Stream) -> Vec<f64> {
        self.columns()
            .map(|(direction, warp)| (warp.apply)(dot(direction, state) + self.noise * stream.normal()))
            .collect()
    }

    /// Each rotation adds 1/noise² to the precision of every coordinate.
    pub fn belief(&self, evidence: &[f64]) -> Belief {
        let shrinkage = 1.0 / (WARPS.len() as f64 + self.noise * self.noise);
        let mut mean = vec![0.0; self.states];
        for ((direction, warp), &seen) in self.columns().zip(evidence) {
            let reading = shrinkage * (warp.undo)(seen);
            mean.iter_mut().zip(direction).for_each(|(mean, along)| *mean += reading * along);
        }
        Belief { mean, deviation: self.noise * shrinkage.sqrt() }
    }

    /// log p(W | U), up to a term free of U.
    #[cfg(test)]
    pub fn log_likelihood(&self, evidence: &[f64], state: &[f64]) -> f64 {
        let errors =
            self.columns().zip(evidence).map(|((along, warp), &w)| (warp.undo)(w) - dot(along, state));
        errors.map(|error| -0.5 * (error / self.noise).powi(2)).sum()
    }

    fn columns(&self) -> impl Iterator<Item = (&Vec<f64>, &Warp)> {
        self.directions
            .iter()
            .enumerate()
            .map(|(column, direction)| (direction, &WARPS[column / self.states]))
    }
}
