//! Integrals over the two tails of an answer, which give its mean and its CRPS.

use super::{Mixture, OutcomeScale, ScoreMixture, Term};
use crate::numeric::{Effort, integrate_outward, small_rest};

/// Counts that spread over more values than this are integrated as if they were continuous.
const MOST_SUMMED: f64 = 400.0;
/// A law is smooth if none of its parts is narrower than this share of the whole.
const SMOOTH_SHARE: f64 = 0.3;
/// In widths, and in the variable t.
const TRAPEZOID_STRETCH: f64 = 1.6;
const TRAPEZOID_STEP: f64 = 0.4;
const MOST_TRAPEZOIDS: usize = 24;

/// The chance of a latent value above `latent`, or else of one at or below it.
#[inline]
pub(super) fn chance_beyond(mixture: &Mixture, score: &ScoreMixture, latent: f64, is_upward: bool) -> f64 {
    if score.is_standard() {
        let (below, above, _) = mixture.tails_and_density(latent);
        return if is_upward { above } else { below }.min(1.0);
    }
    let reached = mixture.score(latent);
    if is_upward { score.survival(reached) } else { score.cdf(reached) }
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Smooth,
    Bumpy,
    Kinked,
    Rippled,
}

impl Shape {
    /// The smoother a cdf is, the less Kronrod's rule errs for a given gap to Gauss's. Ripples can fall between the
    /// nodes of both, so that the two agree by chance.
    fn effort(self) -> Effort {
        match self {
            Self::Smooth => Effort { panels: 1, gap: 1e-3 },
            Self::Bumpy => Effort { panels: 1, gap: 1e-4 },
            Self::Kinked => Effort { panels: 1, gap: 2e-5 },
            Self::Rippled => Effort { panels: 2, gap: 2e-5 },
        }
    }
}

pub(super) struct Tails<'a> {
    mixture: &'a Mixture,
    score: &'a ScoreMixture,
    outcome_scale: OutcomeScale,
    /// Where the tails meet: a possible outcome near the median.
    pub middle: f64,
    /// The scale on which the cdf changes, in the outcome's units.
    width: f64,
    shape: Shape,
}

impl<'a> Tails<'a> {
    pub(super) fn new(mixture: &'a Mixture, score: &'a ScoreMixture, outcome_scale: OutcomeScale) -> Self {
        let [lower, upper] = score.rough_interval();
        let [low, high] = [lower, upper].map(|end| mixture.near_score(end, 0.1 * (upper - lower)));
        let (middle, width) = (outcome_scale.record(low.midpoint(high)), 0.5 * (high - low));
        let shape = if mixture.is_sampled() {
            Shape::Rippled
        } else if mixture.has_kinks() || score.narrowest_scale() < SMOOTH_SHARE * 0.5 * (upper - lower) {
            Shape::Kinked
        } else if mixture.narrowest_scale() < SMOOTH_SHARE * width {
            Shape::Bumpy
        } else {
            Shape::Smooth
        };
        Self { shape, mixture, score, outcome_scale, middle, width: outcome_scale.spread * width.max(1e-9) }
    }

    pub(super) fn mean(&self) -> f64 {
        self.middle
            + self.by_trapezoids().unwrap_or_else(|| {
                let [under, over] = self.integrals(|chance| chance);
                over - under
            })
    }

    /// The upper tail's integral less the lower one's, if the law is smooth and has no bounds. The trapezoidal rule then
    /// converges exponentially, and in the variable t of distance = sinh t even heavy tails are soon over.
    fn by_trapezoids(&self) -> Option<f64> {
        let Self { mixture, score, outcome_scale, middle, width, shape } = *self;
        let (start, reach) = (outcome_scale.latent(middle), TRAPEZOID_STRETCH * width / outcome_scale.spread);
        let is_resolved = |Term { at, .. }: &Term| {
            let squared_step = TRAPEZOID_STEP.powi(2) * (reach.powi(2) + (at.location - start).powi(2));
            (at.scale + at.spread).powi(2) > 0.6 * squared_step
        };
        if !(shape == Shape::Smooth && outcome_scale.is_plain() && mixture.terms.iter().all(is_resolved)) {
            return None;
        }
        // The even nodes and the odd ones.
        let mut sums = [chance_beyond(mixture, score, start, true) - 0.5, 0.0];
        for sign in [1.0, -1.0] {
            let (mut growth, mut last) = (1.0, 0.5);
            for node in 1.. {
                growth *= TRAPEZOID_STEP.exp();
                let (sinh, cosh) = (0.5 * (growth - 1.0 / growth), 0.5 * (growth + 1.0 / growth));
                let height = cosh * chance_beyond(mixture, score, start + sign * reach * sinh, sign > 0.0);
                let ratio = height / std::mem::replace(&mut last, height);
                sums[node % 2] += sign * height;
                if height < 1e-7 || (height < 2e-4 && ratio < 0.7) {
                    sums[1 - node % 2] +=
                        if ratio < 0.7 { sign * height * ratio / (1.0 - ratio) } else { 0.0 };
                    break;
                }
                if node == MOST_TRAPEZOIDS {
                    return None;
                }
            }
        }
        // Either half alone errs by about the root of what both do.
        let [even, odd] = sums.map(|sum| TRAPEZOID_STRETCH * TRAPEZOID_STEP * sum);
        ((even - odd).abs() < 5e-3).then_some(width * (even + odd))
    }

    /// Over the lower tail and over the upper one.
    pub(super) fn integrals(&self, f: impl Fn(f64) -> f64) -> [f64; 2] {
        [f64::NEG_INFINITY, f64::INFINITY].map(|end| self.integral(end, &f))
    }

    /// The integral of `f(chance of lying further out)`, from the middle toward `end`.
    pub(super) fn integral(&self, end: f64, f: impl Fn(f64) -> f64) -> f64 {
        let Self { mixture, score, outcome_scale, middle, width, shape } = *self;
        let (lowest, highest) = outcome_scale.bounds();
        let (length, is_upward) = ((end.max(lowest).min(highest) - middle).abs(), end > middle);
        let (start, pace) =
            (outcome_scale.latent(middle), if is_upward { 1.0 } else { -1.0 } / outcome_scale.spread);
        let height = |distance: f64| f(chance_beyond(mixture, score, start + pace * distance, is_upward));
        let (mut sum, mut covered, mut last_step) = (0.0, 0.0, 0.0);
        while outcome_scale.whole_numbers && covered < length.min(MOST_SUMMED) {
            let step = height(covered + 0.5);
            sum += step * (length - covered).min(1.0);
            covered += 1.0;
            if step < 1e-9 {
                return sum;
            }
            let before = (covered - 1.5, std::mem::replace(&mut last_step, step));
            if let Some(rest) = small_rest([before, (covered - 0.5, step)], [covered, length], width) {
                return sum + rest;
            }
            // Further out the steps are so even that their sum is the integral.
            if covered >= 24.0 && step < 1e-3 {
                break;
            }
        }
        // A narrow term often lies at the middle, where it would slip between the first nodes.
        if covered == 0.0 && 30.0 * outcome_scale.spread * mixture.narrowest_scale() < width {
            covered = length.min(width / 32.0);
            sum = integrate_outward(height, covered, width / 32.0, Shape::Kinked.effort());
        }
        sum + integrate_outward(
            |distance| height(covered + distance),
            (length - covered).max(0.0),
            width + covered,
            shape.effort(),
        )
    }
}
