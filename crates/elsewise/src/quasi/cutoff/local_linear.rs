//! Local linear regression with the defaults of rdrobust (Calonico, Cattaneo and Titiunik, 2014).
//!
//! One bandwidth for both sides has the least estimated mean squared error. The estimate and its standard error are the
//! plain ones. The interval is about the estimate less its bias, which a local parabola finds, and allows for that.

use std::collections::BTreeMap;

use super::polynomial::{LocalPolynomial, weighted_sum};
use super::sides::{Point, Side, Sides, neighbour_residuals, ties};
use crate::inference::{Figure, Measured};
use crate::numeric::summary::standard_deviation;
use crate::quasi::wording::Found;
use crate::settings::Confidence;

/// Silverman's factor for the triangular kernel.
const PILOT: f64 = 2.576;
/// If this share of a side's values repeat, pilot bandwidths hold at least so many distinct ones.
const MANY_TIES: f64 = 0.2;
const FEWEST_VALUES: usize = 10;
/// So that a bandwidth holds the point at its very end.
const JUST_BEYOND: f64 = 1.0 + 1.5e-8;
/// The estimated bias counts for this many times its own variance more.
const REGULARISATION: f64 = 3.0;

/// One side, whose points are single records.
struct Half<'a> {
    side: &'a Side,
    outcomes: Vec<f64>,
    /// Unless the bandwidth is chosen for the outcome alone.
    amounts: Vec<f64>,
    is_clustered: bool,
}

/// What one side adds to the mean squared error of a coefficient.
struct Costs {
    variance: f64,
    bias: f64,
    doubt_of_the_bias: f64,
}

impl Half<'_> {
    /// The outcome and the action, each times a slope.
    fn mixed(&self, [of_outcome, of_amount]: [f64; 2]) -> Vec<f64> {
        self.outcomes
            .iter()
            .zip(&self.amounts)
            .map(|(outcome, amount)| of_outcome * outcome + of_amount * amount)
            .collect()
    }

    /// Of a weighted sum of the values of some first points. Clusters take their residuals from a fit of so many terms.
    fn variance(
        &self,
        points: &[Point],
        weights: &[f64],
        values: &[f64],
        (fit, terms): (&LocalPolynomial, usize),
    ) -> f64 {
        if !self.is_clustered {
            return weights
                .iter()
                .zip(neighbour_residuals(points, values))
                .map(|(weight, residual)| (weight * residual).powi(2))
                .sum();
        }
        let mut sums = BTreeMap::from_iter(points.iter().map(|point| (point.cluster, 0.0)));
        for ((point, weight), residual) in points.iter().zip(weights).zip(fit.residuals(points, values)) {
            *sums.entry(point.cluster).or_default() += weight * residual;
        }
        let (rows, clusters) = (points.len() as f64, sums.len() as f64);
        sums.values().map(|sum| sum * sum).sum::<f64>() * (rows - 1.0) / (rows - terms as f64) * clusters
            / (clusters - 1.0)
    }

    /// For the coefficient of one `power` in a polynomial of some `degree`. The pilot bandwidth tells its variance, and
    /// the wider one its bias.
    fn costs(
        &self,
        (degree, power): (usize, usize),
        pilot: f64,
        wider: f64,
        is_fuzzy: bool,
    ) -> Option<Costs> {
        let fit = LocalPolynomial::new(self.side, pilot, degree)?;
        let weights = fit.weights(power);
        let [of_outcome, of_amount] =
            [&self.outcomes, &self.amounts].map(|values| weighted_sum(&weights, values));
        let values = self.mixed(if is_fuzzy {
            [of_amount.recip(), -of_outcome / of_amount.powi(2)]
        } else {
            [1.0, 0.0]
        });
        let next_powers =
            Vec::from_iter(fit.points.iter().map(|point| (point.distance / pilot).powi(degree as i32 + 1)));
        let leak = pilot.powi(power as i32)
            * weighted_sum(&weights, &next_powers)
            * (2.0 * (degree + 1 - power) as f64).sqrt();

        let higher = LocalPolynomial::new(self.side, wider, degree + 1)?;
        let of_next = higher.weights(degree + 1);
        Some(Costs {
            variance: (2 * power + 1) as f64
                * pilot.powi(2 * power as i32 + 1)
                * self.variance(fit.points, &weights, &values, (&fit, degree + 1)),
            bias: leak * weighted_sum(&of_next, &values),
            doubt_of_the_bias: leak
                * leak
                * self.variance(higher.points, &of_next, &values, (&higher, degree + 2)),
        })
    }

    fn length(&self) -> f64 {
        self.side.points.last().map_or(0.0, |point| point.distance)
    }
}

/// The quantile that averages two values where it falls between them.
fn middle_quantile(sorted: &[f64], level: f64) -> f64 {
    let place = level * sorted.len() as f64;
    0.5 * (sorted[place.ceil() as usize - 1] + sorted[place as usize])
}

/// Those of the estimate and of its bias.
fn bandwidths(halves: &[Half; 2], is_fuzzy: bool) -> Option<[f64; 2]> {
    let [below, above] = halves.each_ref().map(|half| &half.side.points);
    let values = Vec::from_iter(
        below.iter().rev().map(|point| -point.distance).chain(above.iter().map(|point| point.distance)),
    );
    let spread = standard_deviation(&values)
        .min((middle_quantile(&values, 0.75) - middle_quantile(&values, 0.25)) / 1.349);
    let distinct = [below, above].map(|points| ties(points).count());
    let has_ties = [below, above]
        .iter()
        .zip(distinct)
        .any(|(points, distinct)| 1.0 - distinct as f64 / points.len() as f64 >= MANY_TIES);
    let reach = |points: &Vec<Point>| {
        ties(points).take(FEWEST_VALUES).last().map_or(0.0, |tied| JUST_BEYOND * tied[0].distance)
    };
    let least = if has_ties { reach(below).max(reach(above)) } else { 0.0 };
    let greatest = halves[0].length().max(halves[1].length());
    let pilot = (PILOT * spread * ((distinct[0] + distinct[1]) as f64).powf(-0.2)).min(greatest).max(least);

    let best = |(degree, power): (usize, usize), wider: [f64; 2], regularisation: f64| {
        let [below, above] = [0, 1].map(|at| halves[at].costs((degree, power), pilot, wider[at], is_fuzzy));
        let (below, above) = (below?, above?);
        // Below the cutoff a distance runs against the running variable. A fuzzy side's slopes turn with it.
        let sign = if is_fuzzy || power.is_multiple_of(2) { 1.0 } else { -1.0 };
        let squared_bias = (above.bias - sign * below.bias).powi(2)
            + regularisation * (below.doubt_of_the_bias + above.doubt_of_the_bias);
        Some(
            ((below.variance + above.variance) / squared_bias)
                .powf(1.0 / (2 * degree + 3) as f64)
                .min(greatest),
        )
    };
    let of_cubic = best((3, 3), halves.each_ref().map(|half| JUST_BEYOND * half.length()), 0.0)?.max(least);
    let of_bias = best((2, 2), [of_cubic; 2], REGULARISATION)?;
    Some([best((1, 0), [of_bias; 2], REGULARISATION)?, of_bias])
}

/// The points of `sides` are single records. None if too few distinct values lie near the cutoff.
pub(super) fn estimate(
    sides: &Sides,
    [outcomes, amounts]: [&[f64]; 2],
    is_clustered: bool,
    confidence: &Confidence,
) -> Option<Found> {
    let halves = sides.each_ref().map(|side| Half {
        side,
        outcomes: side.gather(outcomes, &[]),
        amounts: side.gather(amounts, &[]),
        is_clustered,
    });
    let is_open = |half: &Half| half.amounts.iter().any(|&amount| amount != half.amounts[0]);
    let [bandwidth, wider] = bandwidths(&halves, halves.iter().all(is_open))?;

    // For each side: its two fits, and the points' plain weights and those less the bias.
    let mut fits = Vec::new();
    for half in &halves {
        let (line, parabola) =
            (LocalPolynomial::new(half.side, bandwidth, 1)?, LocalPolynomial::new(half.side, wider, 2)?);
        let points = half.side.within(bandwidth.max(wider));
        let (mut plain, mut curvature) = (line.weights(0), parabola.weights(2));
        plain.resize(points.len(), 0.0);
        curvature.resize(points.len(), 0.0);
        let leak: f64 = plain.iter().zip(points).map(|(weight, point)| weight * point.distance.powi(2)).sum();
        let corrected =
            Vec::from_iter(plain.iter().zip(curvature).map(|(weight, curvature)| weight - leak * curvature));
        fits.push((points, [(line, plain), (parabola, corrected)]));
    }
    let jump = |kind: usize, values: [&[f64]; 2]| {
        weighted_sum(&fits[1].1[kind].1, values[1]) - weighted_sum(&fits[0].1[kind].1, values[0])
    };
    let first_stage = jump(0, halves.each_ref().map(|half| &half.amounts[..]));
    let estimate = jump(0, halves.each_ref().map(|half| &half.outcomes[..])) / first_stage;
    let values = halves.each_ref().map(|half| half.mixed([first_stage.recip(), -estimate / first_stage]));
    let variance = |kind: usize| {
        let of_side = |at: usize| {
            let (points, (fit, weights)) = (fits[at].0, &fits[at].1[kind]);
            halves[at].variance(points, weights, &values[at], (fit, 2 + kind))
        };
        of_side(0) + of_side(1)
    };
    let robust =
        Figure::new(estimate + jump(1, [&values[0], &values[1]]), variance(1), f64::INFINITY, confidence);
    let measured = Measured { estimate, standard_error: variance(0).sqrt(), ..robust.measured };
    Some(Found::of(Figure { measured, ..robust }))
}
