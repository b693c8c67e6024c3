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
/// A bound on the time, for a fit that does not settle.
const MOST_STEPS: usize = 30;
/// In nats. A step that changes the loss by less ends the fit, as that is far below [`LEAST_GAIN`].
const SETTLED: f64 = 0.01;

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

struct Fit {
    loss: f64,
    calibrated: Calibrated,
}

impl Calibration<'_> {
    fn pass(&self, Calibrated { intercepts, weights }: &Calibrated) -> Pass {
        let (used, weights): (Vec<usize>, Vec<f64>) = weights.iter().copied().unzip();
        let count = weights.len();
        let width = intercepts.len();
        let mut pass = Pass {
            loss: weights.iter().map(|weight| 0.5 * PRIOR_PRECISION * weight * weight).sum(),
            slopes: DVector::from_fn(count, |one, _| PRIOR_PRECISION * weights[one]),
            curvature: DMatrix::identity(count, count) * PRIOR_PRECISION,
            mean_chances: vec![0.0; width],
        };
        let mut chances = intercepts.clone();
        let mut means = vec![0.0; count];
        let total: f64 = self.counts.iter().sum();
        for (row, (&own, worth)) in self.classes.iter().zip(self.counts).enumerate() {
            let ratio = |one: usize, class: usize| self.sources[used[one]][row * width + class];
            for (class, logit) in chances.iter_mut().enumerate() {
                let added: f64 = (0..count).map(|one| weights[one] * ratio(one, class)).sum();
                *logit = intercepts[class] + added;
            }
            let own_logit = chances[own];
            let log_total = softmax(&mut chances);
            pass.loss += worth * (log_total - own_logit);
            for (sum, chance) in pass.mean_chances.iter_mut().zip(&chances) {
                *sum += chance * worth / total;
            }
            let expected = |value: &dyn Fn(usize) -> f64| {
                (0..width).map(|class| chances[class] * value(class)).sum::<f64>()
            };
            for one in 0..count {
                means[one] = expected(&|class| ratio(one, class));
                pass.slopes[one] += worth * (means[one] - ratio(one, own));
                // The Cholesky factor reads only this triangle.
                for other in 0..=one {
                    let product = expected(&|class| ratio(one, class) * ratio(other, class));
                    let covariance = product - means[one] * means[other];
                    pass.curvature[(one, other)] += worth * covariance;
                }
            }
        }
        pass
    }

    /// Newton steps for the weights and proportional scaling for the intercepts, halved where they overshoot.
    fn optimised(&self, mut best: Calibrated) -> Fit {
        let mut pass = self.pass(&best);
        let mut length = 1.0;
        for _ in 0..MOST_STEPS {
            let Some(factor) = pass.curvature.clone().cholesky() else { break };
            let step = factor.solve(&pass.slopes);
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
                best = next;
                pass = next_pass;
                length = 1.0;
            } else {
                length *= 0.5;
            }
            if gain.abs() < SETTLED {
                break;
            }
        }
        Fit { loss: pass.loss, calibrated: best }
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
                let mut start = best.clone();
                start.weights.push((source, 0.0));
                self.optimised(start)
            };
            let is_gain = |next: &Fit| {
                next.loss < loss - LEAST_GAIN
                    && next.calibrated.weights.iter().all(|(_, weight)| *weight > 0.0)
            };
            let gains = unused.map(with).filter(is_gain);
            let Some(next) = gains.min_by(|a, b| a.loss.total_cmp(&b.loss)) else { return best };
            loss = next.loss;
            best = next.calibrated;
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
