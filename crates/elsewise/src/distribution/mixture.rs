//! A finite mixture: the components of every member that answers, pooled.

use std::sync::Arc;

use super::{ComponentLaw, Family, Observation, Placement, TruncatedNormal, gaussian};
use crate::numeric::{solve_increasing, summary::softmax};

/// Normal scores stop here, well before Gaussian tails underflow.
pub(super) const LARGEST_SCORE: f64 = 30.0;
const MOST_COMPONENTS: usize = 8;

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

    pub(super) fn has_kinks(&self) -> bool {
        self.laws.iter().any(|law| matches!(law.event, Family::Laplace))
    }

    /// Whether a member's terms are many, as draws of a state or of the noise are.
    pub(super) fn is_sampled(&self) -> bool {
        self.terms.get(MOST_COMPONENTS).is_some_and(|term| term.law == self.terms[0].law)
    }

    pub(super) fn narrowest_scale(&self) -> f64 {
        self.terms.iter().map(|term| term.at.scale + term.at.spread).fold(f64::INFINITY, f64::min)
    }

    /// P(Y ≤ y), P(Y > y) and the density. Both tails are summed, so that each keeps its precision.
    #[inline(always)]
    pub(crate) fn tails_and_density(&self, y: f64) -> (f64, f64, f64) {
        let (mut below, mut above, mut density) = (0.0, 0.0, 0.0);
        for term in &self.terms {
            let residual = y - term.at.location;
            let (tail, height) = self.laws[term.law].tail_and_density(residual.abs(), term.at);
            // Without a branch, which would be mispredicted.
            let (is_above, signed) = (0.5 + 0.5f64.copysign(residual), tail.copysign(residual));
            below += term.weight * (is_above - signed);
            above += term.weight * (1.0 - is_above + signed);
            density += term.weight * height;
        }
        (below, above, density)
    }

    /// The normal score Φ⁻¹(F(y)).
    pub(crate) fn score(&self, y: f64) -> f64 {
        if y.is_infinite() {
            return y;
        }
        let (below, above, _) = self.tails_and_density(y);
        score_of_tails(below, above).clamp(-LARGEST_SCORE, LARGEST_SCORE)
    }

    pub(super) fn score_and_density(&self, y: f64) -> (f64, f64) {
        let (below, above, density) = self.tails_and_density(y);
        (score_of_tails(below, above), density)
    }

    /// The value whose normal score is `score`.
    pub(crate) fn at_score(&self, score: f64) -> f64 {
        self.near_score(score, 0.0)
    }

    /// A value whose normal score is within `slack` of it.
    pub(super) fn near_score(&self, score: f64, slack: f64) -> f64 {
        let (centre, mut variance, mut third) = (self.location(), 0.0, 0.0);
        for Term { weight, at, .. } in &self.terms {
            let (offset, own) = (at.location - centre, (at.scale + at.spread).powi(2));
            variance += weight * (own + offset * offset);
            third += weight * offset * (3.0 * own + offset * offset);
        }
        // The first terms of Cornish and Fisher's expansion.
        let (heaviness, square) = (self.laws[0].event.inverse_freedom(), (score * score).min(16.0));
        let stretch = 1.0
            + heaviness * ((square + 1.0) / 4.0 + heaviness * ((5.0 * square + 16.0) * square + 3.0) / 96.0);
        let (deviation, skew) = (variance.sqrt(), (third / (variance * variance.sqrt())).clamp(-1.5, 1.5));
        let start = centre + deviation * (stretch * score + skew * (square.min(4.0) - 1.0) / 6.0);
        self.solve(score, if start.is_finite() { start } else { centre }, slack)
    }

    pub(super) fn solve(&self, score: f64, start: f64, slack: f64) -> f64 {
        let score = score.clamp(-LARGEST_SCORE, LARGEST_SCORE);
        // On the scale of scores a cdf is nearly straight, so Newton needs two or three steps.
        let miss = |y: f64| {
            let (reached, density) = self.score_and_density(y);
            let miss = if (reached - score).abs() < slack { 0.0 } else { reached - score };
            (miss, density / gaussian::quick_density(reached))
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
    gaussian::quantile(if below < above { below } else { above }).copysign(below - above)
}
