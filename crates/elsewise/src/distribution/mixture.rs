//! A finite mixture: the components of every member that answers, pooled.

use std::sync::Arc;

use super::{ComponentLaw, Observation, Placement, TruncatedNormal, gaussian};
use crate::numeric::{solve_increasing, summary::softmax};

/// Normal scores stop here, well before Gaussian tails underflow.
pub(super) const LARGEST_SCORE: f64 = 30.0;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Term {
    pub weight: f64,
    /// A position among the mixture's laws.
    pub law: usize,
    pub at: Placement,
}

/// A mixture on the standardised scale of the outcome. The weights sum to one.
#[derive(Debug, Clone)]
pub(crate) struct Mixture {
    pub laws: Arc<[ComponentLaw]>,
    pub terms: Vec<Term>,
}

impl Mixture {
    pub(crate) fn has_mean(&self) -> bool {
        self.laws.iter().all(ComponentLaw::has_mean)
    }

    /// The weighted average of the locations, which is the mean where there is one.
    pub(crate) fn location(&self) -> f64 {
        self.terms.iter().map(|term| term.weight * term.at.location).sum()
    }

    pub(crate) fn typical_scale(&self) -> f64 {
        self.terms.iter().map(|term| term.weight * (term.at.scale + term.at.spread)).sum()
    }

    pub(super) fn narrowest_scale(&self) -> f64 {
        self.terms.iter().map(|term| term.at.scale + term.at.spread).fold(f64::INFINITY, f64::min)
    }

    /// P(Y ≤ y), P(Y > y) and the density. Both tails are summed, so that each keeps its precision.
    pub(crate) fn tails_and_density(&self, y: f64) -> (f64, f64, f64) {
        let (mut below, mut above, mut density) = (0.0, 0.0, 0.0);
        for term in &self.terms {
            let residual = y - term.at.location;
            let (tail, height) = self.laws[term.law].tail_and_density(residual.abs(), term.at);
            let (lower, upper) = if residual < 0.0 { (tail, 1.0 - tail) } else { (1.0 - tail, tail) };
            below += term.weight * lower;
            above += term.weight * upper;
            density += term.weight * height;
        }
        (below, above, density)
    }

    /// The normal score Φ⁻¹(F(y)).
    pub(crate) fn score(&self, y: f64) -> f64 {
        if y.is_infinite() {
            return y;
        }
        self.score_and_density(y).0.clamp(-LARGEST_SCORE, LARGEST_SCORE)
    }

    pub(super) fn score_and_density(&self, y: f64) -> (f64, f64) {
        let (below, above, density) = self.tails_and_density(y);
        (score_of_tails(below, above), density)
    }

    /// The value whose normal score is `score`.
    pub(crate) fn at_score(&self, score: f64) -> f64 {
        self.at_score_near(score, self.location() + self.typical_scale() * score)
    }

    pub(super) fn at_score_near(&self, score: f64, start: f64) -> f64 {
        let score = score.clamp(-LARGEST_SCORE, LARGEST_SCORE);
        // On the scale of scores a cdf is nearly straight, so Newton needs two or three steps.
        let miss = |y: f64| {
            let (reached, density) = self.score_and_density(y);
            (reached - score, density / gaussian::density(reached))
        };
        solve_increasing(miss, start, self.typical_scale())
    }

    /// What an observation says of the normal score.
    pub(crate) fn score_range(&self, observation: Observation) -> TruncatedNormal {
        match observation {
            Observation::Exactly(y) => TruncatedNormal::at(self.score(y)),
            Observation::Between(low, high) => TruncatedNormal::between(self.score(low), self.score(high)),
        }
    }

    pub(crate) fn log_likelihood(&self, observation: Observation) -> f64 {
        let log_term =
            |term: &Term| term.weight.ln() + self.laws[term.law].likelihood(observation, term.at).log;
        softmax(&mut self.terms.iter().map(log_term).collect::<Vec<_>>())
    }
}

pub(super) fn score_of_tails(below: f64, above: f64) -> f64 {
    if below < above { gaussian::quantile(below) } else { -gaussian::quantile(above) }
}
