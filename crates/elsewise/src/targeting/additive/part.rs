//! One term's exact posterior, given what the other terms leave.

use super::shapes::{Family, Shape, Term};
use crate::numeric::summary::softmax;

/// The sizes that a term may have, in the standard errors of one coefficient.
const SIZES: [f64; 7] = [0.0, 1.0, 2.0, 4.0, 8.0, 20.0, 60.0];
/// The place of the size zero.
pub(super) const ABSENT: usize = 0;

/// A number for each size.
pub(super) type BySize = [f64; SIZES.len()];

#[derive(Clone)]
pub(in crate::targeting) struct Part {
    /// For each bin.
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
    /// The chance of each size.
    pub(super) sizes: BySize,
    /// The log of its Bayes factor.
    pub(super) evidence: f64,
}

/// That a term is in one family, at one size.
struct Hypothesis<'a> {
    family: &'a Family,
    /// What the scores give for each of its shapes.
    coefficients: &'a [f64],
    size: usize,
    /// The mean sampling variance of the term's coefficients.
    usual_noise: f64,
}

/// A posterior at one bin or unit.
#[derive(Clone, Copy, Default)]
pub(in crate::targeting) struct Belief {
    pub mean: f64,
    pub variance: f64,
}

impl Hypothesis<'_> {
    /// The share of a coefficient that its posterior mean keeps.
    fn kept(&self, shape: &Shape) -> f64 {
        let prior_variance = self.usual_noise * (SIZES[self.size] * shape.deviation).powi(2);
        1.0 - shape.noise / (shape.noise + prior_variance)
    }

    fn log_chance(&self, priors: &BySize) -> f64 {
        let of_shape = |(shape, found): (&Shape, &f64)| {
            let kept = self.kept(shape);
            0.5 * (kept * found * found / shape.noise + (-kept).ln_1p())
        };
        let likelihood: f64 = self.family.shapes.iter().zip(self.coefficients).map(of_shape).sum();
        likelihood + (self.family.prior * priors[self.size]).ln()
    }

    fn at(&self, bin: usize) -> Belief {
        let mut belief = Belief::default();
        for (shape, found) in self.family.shapes.iter().zip(self.coefficients) {
            let kept = self.kept(shape);
            belief.mean += kept * found * shape.values[bin];
            belief.variance += kept * shape.noise * shape.values[bin].powi(2);
        }
        belief
    }
}

impl Part {
    /// `sums` are each bin's weighted sum of what the other terms leave.
    pub(super) fn new(term: &Term, sums: &[f64], priors: &BySize) -> Self {
        let shapes = || term.families.iter().flat_map(|family| &family.shapes);
        let usual_noise = shapes().map(|shape| shape.noise).sum::<f64>() / shapes().count() as f64;
        let of_family =
            |family: &Family| Vec::from_iter(family.shapes.iter().map(|shape| shape.coefficient(sums)));
        let coefficients = Vec::from_iter(term.families.iter().map(of_family));
        let mut hypotheses = Vec::new();
        for (family, coefficients) in term.families.iter().zip(&coefficients) {
            let sizes = ABSENT + 1..SIZES.len();
            hypotheses.extend(sizes.map(|size| Hypothesis { family, coefficients, size, usual_noise }));
        }

        let mut chances = Vec::from_iter(hypotheses.iter().map(|one| one.log_chance(priors)));
        chances.push(priors[ABSENT].ln());
        let evidence = softmax(&mut chances);

        let mut sizes = BySize::default();
        sizes[ABSENT] = chances[hypotheses.len()];
        let mut means = vec![0.0; sums.len()];
        let mut squares = vec![0.0; sums.len()];
        for (hypothesis, chance) in hypotheses.iter().zip(chances) {
            sizes[hypothesis.size] += chance;
            for bin in 0..sums.len() {
                let Belief { mean, variance } = hypothesis.at(bin);
                means[bin] += chance * mean;
                squares[bin] += chance * (variance + mean * mean);
            }
        }
        let variances =
            squares.iter().zip(&means).map(|(square, mean)| (square - mean * mean).max(0.0)).collect();
        Self { means, variances, sizes, evidence }
    }

    /// The chance that the term is present.
    pub(in crate::targeting) fn presence(&self) -> f64 {
        1.0 - self.sizes[ABSENT]
    }
}
