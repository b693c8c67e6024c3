//! Stacking and calibration in one: a multinomial logit of the class on the sources' held-out log ratios.
//!
//! It starts from the plain shares, and takes in one source at a time while the held-out likelihood clearly gains.
//! An overfitted source gets a weight below one, and a timid one a weight above. The intercepts make each class's
//! mean chance its share.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::numeric::summary::softmax;

/// In nats over all rows: about the gain that a useless source shows one time in twenty.
const LEAST_GAIN: f64 = 1.5;
/// A normal prior on each weight keeps it finite where the evidence decides the action.
const PRIOR_PRECISION: f64 = 0.5;
const MOST_STEPS: usize = 30;

pub(super) struct Calibration<'a> {
    pub shares: &'a [f64],
    /// The class of each row.
    pub classes: &'a [usize],
    /// How many independent rows each row is worth.
    pub counts: &'a [f64],
    /// For each source, row after row, a log ratio for each class.
    pub sources: &'a [Vec<f64>],
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Calibrated {
    pub intercepts: Vec<f64>,
    /// The sources that are used, each with its weight.
    pub weights: Vec<(usize, f64)>,
}

/// The penalised loss, its slopes and curvature in the weights, and each class's mean chance.
struct Pass {
    loss: f64,
    slopes: DVector<f64>,
    curvature: DMatrix<f64>,
    mean_chances: Vec<f64>,
}

impl Calibration<'_> {
    fn pass(&self, Calibrated { intercepts, weights }: &Calibrated) -> Pass {
        let (count, width) = (weights.len(), intercepts.len());
        let mut pass = Pass {
            loss: weights.iter().map(|(_, weight)| 0.5 * PRIOR_PRECISION * weight * weight).sum(),
            slopes: DVector::from_fn(count, |one, _| PRIOR_PRECISION * weights[one].1),
            curvature: DMatrix::identity(count, count) * PRIOR_PRECISION,
            mean_chances: vec![0.0; width],
        };
        let (mut chances, mut means) = (intercepts.clone(), vec![0.0; count]);
        let total: f64 = self.counts.iter().sum();
        for (row, (&own, worth)) in self.classes.iter().zip(self.counts).enumerate() {
            let ratio = |one: usize, class: usize| self.sources[weights[one].0][row * width + class];
            for (class, logit) in chances.iter_mut().enumerate() {
                *logit =
                    intercepts[class] + (0..count).map(|one| weights[one].1 * ratio(one, class)).sum::<f64>();
            }
            let own_logit = chances[own];
            pass.loss += worth * (softmax(&mut chances) - own_logit);
            pass.mean_chances
                .iter_mut()
                .zip(&chances)
                .for_each(|(sum, chance)| *sum += chance * worth / total);
            let expected = |value: &dyn Fn(usize) -> f64| {
                (0..width).map(|class| chances[class] * value(class)).sum::<f64>()
            };
            for one in 0..count {
                means[one] = expected(&|class| ratio(one, class));
                pass.slopes[one] += worth * (means[one] - ratio(one, own));
                // The Cholesky factor reads only this triangle.
                for other in 0..=one {
                    pass.curvature[(one, other)] += worth
                        * (expected(&|class| ratio(one, class) * ratio(other, class))
                            - means[one] * means[other]);
                }
            }
        }
        pass
    }

    /// Newton steps for the weights and proportional scaling for the intercepts, halved where they overshoot.
    fn optimised(&self, mut best: Calibrated) -> (f64, Calibrated) {
        let (mut pass, mut length) = (self.pass(&best), 1.0);
        for _ in 0..MOST_STEPS {
            let Some(step) = pass.curvature.clone().cholesky().map(|factor| factor.solve(&pass.slopes))
            else {
                break;
            };
            let mut next = best.clone();
            next.weights.iter_mut().zip(&step).for_each(|((_, weight), step)| *weight -= length * step);
            for ((intercept, share), mean) in
                next.intercepts.iter_mut().zip(self.shares).zip(&pass.mean_chances)
            {
                *intercept += length * (share / mean).ln();
            }
            let next_pass = self.pass(&next);
            let gain = pass.loss - next_pass.loss;
            if gain > 0.0 {
                (best, pass, length) = (next, next_pass, 1.0);
            } else {
                length *= 0.5;
            }
            if gain.abs() < 0.01 {
                break;
            }
        }
        (pass.loss, best)
    }

    pub(super) fn fit(&self) -> Calibrated {
        let mut best = Calibrated {
            intercepts: self.shares.iter().map(|share| share.ln()).collect(),
            weights: Vec::new(),
        };
        let mut loss = self.pass(&best).loss;
        loop {
            let unused =
                (0..self.sources.len()).filter(|source| best.weights.iter().all(|(used, _)| used != source));
            let with = |source: usize| {
                self.optimised(Calibrated {
                    weights: [&best.weights[..], &[(source, 0.0)]].concat(),
                    ..best.clone()
                })
            };
            let is_gain = |(with, next): &(f64, Calibrated)| {
                *with < loss - LEAST_GAIN && next.weights.iter().all(|(_, weight)| *weight > 0.0)
            };
            match unused.map(with).filter(is_gain).min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some(next) => (loss, best) = next,
                None => return best,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Key;
    use crate::numeric::summary::logistic;

    #[test]
    fn an_overconfident_source_is_tempered_and_noise_is_left_out() {
        let mut stream = Key(3).stream();
        let odds: Vec<f64> = (0..8000).map(|_| stream.normal()).collect();
        let classes: Vec<usize> =
            odds.iter().map(|odds| usize::from(stream.uniform() < logistic(odds - 1.0))).collect();
        let share = classes.iter().sum::<usize>() as f64 / 8000.0;
        let sources = [
            odds.iter().flat_map(|_| [0.0, stream.normal()]).collect(),
            odds.iter().flat_map(|odds| [0.0, 2.0 * odds]).collect(),
        ];
        let shares = &[1.0 - share, share];

        let Calibrated { intercepts, weights } =
            Calibration { shares, classes: &classes, counts: &[1.0; 8000], sources: &sources }.fit();
        assert!(matches!(weights[..], [(1, weight)] if (weight - 0.5).abs() < 0.04), "{weights:?}");
        assert!((intercepts[1] - intercepts[0] + 1.0).abs() < 0.08, "{intercepts:?}");
        assert_eq!(
            Calibration { shares, classes: &classes, counts: &[1.0; 8000], sources: &sources[..1] }
                .fit()
                .weights,
            []
        );
    }
}
