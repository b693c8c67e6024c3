//! The terms of one dose.
//!
//! A dose's curve is given by its values at many knots, with straight lines between. A prior makes it a smoothing
//! spline on some scale of the dose: the dose itself, or a logarithm or hyperbola that stretches one end, where a curve that
//! saturates or falls like a power is nearly straight.

use std::f64::consts::PI;

use crate::numeric::summary::{quantile, robust_centre_and_spread, sorted};

/// A dose has this times the cube root of the rows as knots, shared among the doses, and between the two limits.
const KNOTS_A_CUBE_ROOT: f64 = 4.0;
const FEWEST_KNOTS: f64 = 10.0;
const MOST_KNOTS: f64 = 48.0;
/// The range is also cut into so many equal parts, so that a stretch with few rows has knots too.
const EVEN_KNOTS: usize = 8;
/// In the doses' spread. Knots that are closer are one.
const CLOSEST_KNOTS: f64 = 1e-6;
/// The doses are kept as their percentiles.
const STEPS_OF_THE_SAMPLE: usize = 100;
/// For the poles, the range counts as at most so many spreads, so that an outlier does not move them.
const WIDEST_RANGE: f64 = 4.0;
/// In spreads. The line and the parabola are level beyond it, so that an outlier cannot decide them.
const FURTHEST_DOSE: f64 = 6.0;
/// With this factor, the parabola is no larger than the line up to four spreads.
const SCALE_OF_THE_PARABOLA: f64 = 0.25;
/// Beyond the doses, in their ranges. The curve may bend there too, which widens an extrapolation's interval.
const OUTER_KNOTS: [f64; 3] = [0.1, 0.3, 1.0];
/// A dose that one row in this many got may lie off the curve.
const HEAP: usize = 10;
/// The poles of the scales: their distances below the least dose, or if negative above the greatest, in its range.
const POLES_OF_LOGARITHMS: [f64; 6] = [1.2, 0.3, 0.08, 0.02, 0.005, -0.08];
const POLES_OF_HYPERBOLAS: [f64; 7] = [0.8, 0.32, 0.13, 0.05, 0.02, -0.8, -0.2];

/// A scale of the dose on which its curve may be nearly straight.
#[derive(Clone, Copy)]
pub(super) enum Scale {
    Plain,
    Logarithm(f64),
    /// That of the Emax model.
    Hyperbola(f64),
}

pub(super) struct Dose {
    knots: Vec<f64>,
    heaps: Vec<f64>,
    /// A sample of the doses, sorted.
    sample: Vec<f64>,
    centre: f64,
    spread: f64,
}

/// Patterns of one column's coefficients.
pub(super) struct Shapes {
    /// Those that smoothing leaves alone.
    pub free: Vec<Vec<f64>>,
    pub bends: Vec<Vec<f64>>,
}

impl Scale {
    /// All but the plain one.
    pub(super) fn bent() -> impl Iterator<Item = Self> {
        let logarithms = POLES_OF_LOGARITHMS.map(Self::Logarithm);
        let hyperbolas = POLES_OF_HYPERBOLAS.map(Self::Hyperbola);
        logarithms.into_iter().chain(hyperbolas)
    }
}

impl Dose {
    pub(super) fn new(doses: Vec<f64>, doses_in_all: usize) -> Option<Self> {
        let doses = sorted(doses);
        let least = doses[0];
        let greatest = doses[doses.len() - 1];
        let wanted = KNOTS_A_CUBE_ROOT * (doses.len() as f64).cbrt() / doses_in_all as f64;
        let count = wanted.clamp(FEWEST_KNOTS, MOST_KNOTS) as usize;
        let runs = || doses.chunk_by(|a, b| a == b);
        // They crowd towards the ends, where curves are steep.
        let at_quantile = |knot: usize| quantile(&doses, 0.5 - 0.5 * (PI * knot as f64 / count as f64).cos());
        let mut knots: Vec<f64> = if runs().count() <= count {
            runs().map(|run| run[0]).collect()
        } else {
            (0..=count).map(at_quantile).collect()
        };
        let range = greatest - least;
        if range.is_nan() || range <= 0.0 {
            return None;
        }
        knots.extend((1..EVEN_KNOTS).map(|knot| least + range * knot as f64 / EVEN_KNOTS as f64));
        knots.extend(
            OUTER_KNOTS.iter().flat_map(|beyond| [least - beyond * range, greatest + beyond * range]),
        );
        let mut knots = sorted(knots);
        let (centre, spread) = robust_centre_and_spread(&doses);
        knots.dedup_by(|next, last| *next - *last < CLOSEST_KNOTS * spread);
        let is_heap = |run: &&[f64]| HEAP * run.len() >= doses.len() && runs().count() > count;
        let percentile = |step: usize| quantile(&doses, step as f64 / STEPS_OF_THE_SAMPLE as f64);
        Some(Self {
            heaps: runs().filter(is_heap).map(|run| run[0]).collect(),
            sample: (0..=STEPS_OF_THE_SAMPLE).map(percentile).collect(),
            knots,
            centre,
            spread,
        })
    }

    pub(super) fn write(&self, dose: f64, terms: &mut Vec<f64>) {
        let knots = &self.knots;
        let start = terms.len();
        let above = knots.partition_point(|&knot| knot < dose).clamp(1, knots.len() - 1);
        let along = (dose - knots[above - 1]) / (knots[above] - knots[above - 1]);
        terms.resize(start + knots.len(), 0.0);
        terms[start + above - 1] = 1.0 - along;
        terms[start + above] = along;
        terms.extend(self.heaps.iter().map(|&heap| f64::from(dose == heap)));
    }

    /// The knots on a standardised scale. It goes on straight beyond the doses.
    pub(super) fn scaled_knots(&self, scale: Scale) -> Vec<f64> {
        let least = self.sample[0];
        let greatest = self.sample[STEPS_OF_THE_SAMPLE];
        let range = (greatest - least).min(WIDEST_RANGE * self.spread);
        let scaled = |dose: f64| {
            let (Scale::Logarithm(pole) | Scale::Hyperbola(pole)) = scale else {
                return (dose - self.centre) / self.spread;
            };
            let inside = dose.clamp(least, greatest);
            let from_the_end = if pole > 0.0 { inside - least } else { greatest - inside };
            let distance = (from_the_end + pole.abs() * range) / range;
            let (value, slope) = match scale {
                Scale::Logarithm(_) => (distance.ln(), distance.recip()),
                _ => (-distance.recip(), distance.powi(-2)),
            };
            pole.signum() * value + slope * (dose - inside) / range
        };
        let sample = Vec::from_iter(self.sample.iter().map(|&dose| scaled(dose)));
        let (centre, spread) = robust_centre_and_spread(&sample);
        self.knots.iter().map(|&knot| (scaled(knot) - centre) / spread).collect()
    }

    /// The straight line and the heaps, which are free, and then the bends of an integrated Wiener process.
    pub(super) fn shapes(&self, scale: Scale) -> Shapes {
        let at = self.scaled_knots(scale);
        let width = self.width();
        let padded = |values: Vec<f64>| [values, vec![0.0; self.heaps.len()]].concat();
        let heap = |heap: usize| (0..width).map(|term| f64::from(term == at.len() + heap)).collect();
        let bend = |knot: usize| {
            let size = (0.5 * (at[knot + 1] - at[knot - 1])).sqrt();
            let outward = at[knot].signum();
            padded(at.iter().map(|value| size * (outward * (value - at[knot])).max(0.0)).collect())
        };
        let mut free = vec![padded(at.clone())];
        free.extend((0..self.heaps.len()).map(heap));
        Shapes { free, bends: (1..at.len() - 1).map(bend).collect() }
    }

    /// The number of its terms.
    pub(super) fn width(&self) -> usize {
        self.knots.len() + self.heaps.len()
    }

    pub(super) fn line_and_parabola(&self, dose: f64) -> Vec<f64> {
        let standard = ((dose - self.centre) / self.spread).clamp(-FURTHEST_DOSE, FURTHEST_DOSE);
        vec![standard, SCALE_OF_THE_PARABOLA * standard * standard]
    }
}
