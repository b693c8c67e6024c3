//! What the rows say of one rule's slope, with the slope and the intercept integrated out.
//!
//! Thousands of rules are weighed in each visit, so all of it is in single precision and free of branches.

use super::prior::SIZES;
use crate::numeric::Stream;

/// A rule with this breadth has half the usual prior variance, so that a few rows cannot call for a huge slope.
const NARROW: f32 = 0.05;
/// Below this share of the mean square, a variance is rounding.
const ROUNDING: f32 = 1e-4;
const LEAST_VARIANCE: f32 = 1e-12;
/// Where a rule leaves no residual, its exponent would overflow.
const HIGHEST_EXPONENT: f32 = 1e30;
/// Odds whose exponent is so far below the highest are never drawn.
const NEGLIGIBLE: f32 = 25.0;
/// Chances are summed in blocks of so many, and only the block that is drawn is searched.
const BLOCK: usize = 16;

/// Weighted sums over the rows, of a function g. The weights sum to one.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    /// Of g times the residual. The residuals' weighted mean is zero, and its standard error is their unit.
    pub pull: f32,
    pub mass: f32,
    pub square: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Evidence {
    pull: f32,
    /// The weighted variance of the rule's product.
    variance: f32,
    /// The same, on the scale of a step.
    breadth: f32,
}

/// A posterior chance, in proportion to the weight times e to the exponent.
#[derive(Clone, Copy, Default)]
pub(super) struct Odds {
    weight: f32,
    exponent: f32,
}

impl Evidence {
    #[inline(always)]
    pub(super) fn new(Sums { pull, mass, square }: Sums, stretch: f32) -> Self {
        let variance = square - mass * mass;
        let varies = variance > ROUNDING * square.abs() + LEAST_VARIANCE;
        Self {
            pull: if varies { pull } else { 0.0 },
            variance: if varies { variance } else { 1.0 },
            breadth: if varies { variance * stretch } else { 0.0 },
        }
    }

    /// The shares of the slope's estimate that its posterior mean keeps, and gives up.
    #[inline(always)]
    fn shrinkage(self, size: f32) -> (f32, f32) {
        let (signal, noise) = (size * size * self.breadth, self.breadth + NARROW);
        let part = (signal + noise).recip();
        (signal * part, noise * part)
    }

    /// The prior chance times the Bayes factor against no slope. `size` is one of [`SIZES`].
    #[inline(always)]
    pub(super) fn odds(self, size: f32, prior: f32) -> Odds {
        let (kept, lost) = self.shrinkage(size);
        let squared_z = self.pull * self.pull / self.variance;
        Odds { weight: prior * lost.sqrt(), exponent: (0.5 * kept * squared_z).min(HIGHEST_EXPONENT) }
    }

    /// The slope's posterior mean and standard deviation, in the residuals' unit.
    pub(super) fn slope(self, size: usize) -> (f64, f64) {
        let precision = f64::from(self.shrinkage(SIZES[size]).0) / f64::from(self.variance);
        (precision * f64::from(self.pull), precision.sqrt())
    }
}

/// e to the power of minus a gap, to a few thousandths wherever it is not negligible.
#[inline(always)]
fn decay(gap: f32) -> f32 {
    const SQUARINGS: i32 = 9;
    let part = gap.min(NEGLIGIBLE) / (1 << SQUARINGS) as f32;
    let power = (0..SQUARINGS).fold(1.0 - part + 0.5 * part * part, |power, _| power * power);
    if gap < NEGLIGIBLE { power } else { 0.0 }
}

impl Odds {
    #[inline(always)]
    pub(super) fn draw(all: &[Self], stream: &mut Stream) -> usize {
        // No exponent is below zero, so their bits are in their order.
        let highest = f32::from_bits(all.iter().fold(0, |highest, one| one.exponent.to_bits().max(highest)));
        let mut chances = vec![0.0; all.len().next_multiple_of(BLOCK)];
        for (chance, one) in chances.iter_mut().zip(all) {
            *chance = one.weight * decay(highest - one.exponent);
        }
        let (blocks, _) = chances.as_chunks::<BLOCK>();
        let totals = Vec::from_iter(blocks.iter().map(|block| f64::from(block.iter().sum::<f32>())));
        let block = stream.choose(&totals);
        (BLOCK * block + stream.choose(&blocks[block].map(f64::from))).min(all.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distribution::gaussian::density;
    use crate::numeric::Key;

    #[test]
    fn the_odds_and_the_slope_are_those_of_a_normal_prior() {
        let evidence = Evidence::new(Sums { pull: 0.9, mass: 0.5, square: 0.5 }, 1.0);
        let (estimate, error) = (0.9 / 0.25, f64::sqrt(1.0 / 0.25));
        let prior = error * f64::from(SIZES[1] * f32::sqrt(0.25 / (0.25 + NARROW)));
        let joint = |slope: f64| density(slope / prior) / prior * density((estimate - slope) / error);
        let integral = |power: i32| -> f64 {
            (-4000..4000).map(|step| 0.01 * f64::from(step)).map(|at| 0.01 * at.powi(power) * joint(at)).sum()
        };
        let is_near = |found: f64, expected: f64| (found / expected - 1.0).abs() < 1e-6;
        let Odds { weight, exponent } = evidence.odds(SIZES[1], 1.0);
        assert!(is_near((weight * exponent.exp()).into(), integral(0) / density(estimate / error)));
        let (mean, deviation) = evidence.slope(1);
        assert!(is_near(mean, integral(1) / integral(0)));
        assert!(is_near(mean * mean + deviation * deviation, integral(2) / integral(0)));
    }

    #[test]
    fn each_is_drawn_in_proportion_to_its_odds() {
        let all = Vec::from_iter(
            (0..40u8).map(|at| Odds { weight: f32::from(at % 3), exponent: 100.0 + 0.2 * f32::from(at) }),
        );
        let odds =
            Vec::from_iter(all.iter().map(|one| f64::from(one.weight) * f64::from(one.exponent).exp()));
        let (stream, mut counts) = (&mut Key(2).stream(), [0.0; 40]);
        (0..20_000).for_each(|_| counts[Odds::draw(&all, stream)] += 1.0);
        for (count, own) in counts.iter().zip(&odds) {
            let expected = 20_000.0 * own / odds.iter().sum::<f64>();
            assert!((count - expected).abs() <= 4.0 * expected.sqrt(), "{count} for {expected}");
        }
    }
}
