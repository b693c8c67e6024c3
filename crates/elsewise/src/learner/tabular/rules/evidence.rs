//! What the rows say of one rule's slope, with the slope and the intercept integrated out.

use super::axis::Sums;
use super::prior::SIZES;
use crate::numeric::Stream;

/// A rule with this breadth has half the usual prior variance, so that a few rows cannot call for a huge slope.
const NARROW: f64 = 0.05;
/// Below this share of the mean square, a variance is rounding.
const ROUNDING: f64 = 1e-4;
const LEAST_VARIANCE: f64 = 1e-12;
/// Odds whose exponent is so far below the highest are never drawn.
const NEGLIGIBLE: f64 = 25.0;

#[derive(Clone, Copy)]
pub(super) struct Evidence {
    pull: f64,
    /// The weighted variance of the rule's product.
    variance: f64,
    /// The same, on the scale of a step.
    breadth: f64,
    /// The sampling variance of a weighted mean of the residuals.
    noise: f64,
}

/// A posterior chance, in proportion to the weight times e to the exponent.
#[derive(Clone, Copy)]
pub(super) struct Odds {
    weight: f64,
    exponent: f64,
}

impl Evidence {
    /// The weights sum to one, and the residuals' weighted mean is zero.
    #[inline]
    pub(super) fn new(Sums { pull, mass, square }: Sums, stretch: f64, noise: f64) -> Self {
        let variance = square - mass * mass;
        if variance > ROUNDING * square.abs() + LEAST_VARIANCE {
            Self { pull, variance, breadth: variance * stretch, noise }
        } else {
            Self { pull: 0.0, variance: 1.0, breadth: 0.0, noise }
        }
    }

    /// The share of the slope's estimate that its posterior mean keeps.
    #[inline]
    fn kept(self, size: usize) -> f64 {
        let signal = SIZES[size].powi(2) * self.breadth;
        signal / (signal + self.breadth + NARROW)
    }

    /// The prior chance times the Bayes factor against no slope.
    #[inline]
    pub(super) fn odds(self, size: usize, prior: f64) -> Odds {
        let kept = self.kept(size);
        let squared_z = self.pull.powi(2) / (self.variance * self.noise);
        Odds { weight: prior * (1.0 - kept).sqrt(), exponent: 0.5 * kept * squared_z }
    }

    /// The slope's posterior mean and standard deviation.
    pub(super) fn slope(self, size: usize) -> (f64, f64) {
        let kept = self.kept(size);
        (kept * self.pull / self.variance, (kept * self.noise / self.variance).sqrt())
    }
}

impl Odds {
    pub(super) fn draw(all: &[Self], stream: &mut Stream) -> usize {
        let highest = all.iter().fold(0.0, |highest, one| one.exponent.max(highest));
        let chance = |one: &Self| {
            let behind = highest - one.exponent;
            if behind < NEGLIGIBLE { one.weight * (-behind).exp() } else { 0.0 }
        };
        stream.choose(&Vec::from_iter(all.iter().map(chance)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distribution::gaussian::density;

    #[test]
    fn the_odds_and_the_slope_are_those_of_a_normal_prior() {
        let evidence = Evidence::new(Sums { pull: 0.03, mass: 0.5, square: 0.5 }, 1.0, 0.001);
        let (estimate, error) = (0.03 / 0.25, f64::sqrt(0.001 / 0.25));
        let prior = SIZES[1] * error * f64::sqrt(0.25 / (0.25 + NARROW));
        let joint = |slope: f64| density(slope / prior) / prior * density((estimate - slope) / error);
        let integral = |power: i32| -> f64 {
            (-2000..2000).map(|step| 1e-3 * f64::from(step)).map(|at| 1e-3 * at.powi(power) * joint(at)).sum()
        };
        let Odds { weight, exponent } = evidence.odds(1, 1.0);
        assert!((weight * exponent.exp() - integral(0) / density(estimate / error)).abs() < 1e-9);
        let (mean, deviation) = evidence.slope(1);
        assert!((mean - integral(1) / integral(0)).abs() < 1e-9);
        assert!((mean * mean + deviation * deviation - integral(2) / integral(0)).abs() < 1e-9);
    }
}
