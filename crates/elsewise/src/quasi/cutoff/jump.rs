//! The jumps of the outcome and the action at the cutoff, with their errors.

use nalgebra::{DMatrix, DVector};

use super::polynomial::{LocalPolynomial, weighted_sum};
use super::sides::Sides;
use super::spline::Spline;
use crate::inference::{Estimates, Masses, Ratio};

/// A point that has more of its side's value shows nothing of its own noise.
const HIGHEST_LEVERAGE: f64 = 0.75;
const UNSEEN_EVENTS: f64 = 2.0;
/// Bandwidths are tried down from the longer side's length, in steps of this factor.
const STEP: f64 = 1.04;
const STEPS: usize = 256;

/// Some values of the records, with their curve on each side.
pub(super) struct Curves {
    values: [Vec<f64>; 2],
    pub splines: [Spline; 2],
}

impl Curves {
    pub(super) fn new(sides: &Sides, values: &[f64], weights: &[f64]) -> Option<Self> {
        let values = sides.each_ref().map(|side| side.gather(values, weights));
        let splines = [Spline::new(&sides[0], &values[0])?, Spline::new(&sides[1], &values[1])?];
        Some(Self { values, splines })
    }

    pub(super) fn jump(&self) -> f64 {
        self.splines[1].at(0.0) - self.splines[0].at(0.0)
    }

    fn allowance(&self) -> f64 {
        self.splines[0].allowance + self.splines[1].allowance
    }

    fn weights(&self) -> [&[f64]; 2] {
        self.splines.each_ref().map(|spline| &spline.weights[..])
    }

    /// Its own jump over one.
    pub(super) fn alone(&self, sides: &Sides) -> Ratio {
        let Estimates { values, covariance, freedom } = jumps(sides, self.weights(), [self, self]);
        let covariance = DMatrix::from_diagonal(&vec![covariance[(0, 0)] + self.allowance(), 0.0].into());
        Ratio(Estimates { values: vec![values[0], 1.0].into(), covariance, freedom })
    }
}

/// Of two curves' values, under one set of weights for the points of each side.
fn jumps(sides: &Sides, weights: [&[f64]; 2], curves: [&Curves; 2]) -> Estimates {
    let count =
        sides.iter().flat_map(|side| &side.points).map(|point| point.cluster as usize + 1).max().unwrap_or(0);
    // Each cluster's part in the two jumps, and in their variance if all points were alike.
    let mut clusters = vec![[0.0; 3]; count];
    for (at, sign) in [-1.0, 1.0].into_iter().enumerate() {
        for (place, (point, &weight)) in sides[at].points.iter().zip(weights[at]).enumerate() {
            let inflated = sign * weight / (1.0 - weight.abs().min(HIGHEST_LEVERAGE)).sqrt();
            let sums = &mut clusters[point.cluster as usize];
            for (sum, curves) in sums.iter_mut().zip(curves) {
                *sum += inflated * (curves.values[at][place] - curves.splines[at].at(point.distance));
            }
            sums[2] += weight * weight;
        }
    }
    let jump = |curves: &Curves| {
        weighted_sum(weights[1], &curves.values[1]) - weighted_sum(weights[0], &curves.values[0])
    };
    let freedom = Masses::from_iter(clusters.iter().map(|sums| sums[2])).freedom_of_parts();
    let product = |one: usize, other: usize| clusters.iter().map(|sums| sums[one] * sums[other]).sum::<f64>();
    Estimates {
        values: DVector::from(curves.map(jump).to_vec()),
        covariance: DMatrix::from_fn(2, 2, product),
        freedom,
    }
}

/// The outcome is split into a first guess at the effect times the action, and the rest. The rest is smooth where
/// the action bends, so its curve sets the weights of both.
pub(super) struct Discontinuity<'a> {
    sides: &'a Sides,
    pub guess: f64,
    pub rest: Curves,
    pub amounts: Curves,
    /// If most outcomes are the same, the mean squared departure of the others. Otherwise zero.
    pub event: f64,
}

impl<'a> Discontinuity<'a> {
    pub(super) fn new(
        sides: &'a Sides,
        outcomes: &[f64],
        amounts: &[f64],
        weights: &[f64],
        is_fuzzy: bool,
    ) -> Option<Self> {
        let of_amounts = Curves::new(sides, amounts, weights)?;
        let of_outcomes = Curves::new(sides, outcomes, weights)?;
        let Ratio(first_stage) = of_amounts.alone(sides);
        // A first stage that may be zero would make a wild guess.
        let guess = of_outcomes.jump() * of_amounts.jump()
            / (of_amounts.jump().powi(2) + first_stage.covariance[(0, 0)]);
        if !is_fuzzy || !guess.is_finite() {
            return Some(Self { sides, guess: 0.0, rest: of_outcomes, amounts: of_amounts, event: 0.0 });
        }
        let rest =
            Vec::from_iter(outcomes.iter().zip(amounts).map(|(outcome, amount)| outcome - guess * amount));
        Some(Self {
            sides,
            guess,
            rest: Curves::new(sides, &rest, weights)?,
            amounts: of_amounts,
            event: 0.0,
        })
    }

    fn as_a_ratio(&self, Estimates { values, covariance, freedom }: Estimates) -> Ratio {
        let slopes = DMatrix::from_row_slice(2, 2, &[1.0, self.guess, 0.0, 1.0]);
        Ratio(Estimates {
            values: &slopes * values,
            covariance: &slopes * covariance * slopes.transpose(),
            freedom,
        })
    }

    /// Residuals show no noise where no event happened. This is the variance of a few more on each side (Agresti and
    /// Coull, 1998).
    fn for_unseen_events(&self, weights: [&[f64]; 2]) -> f64 {
        UNSEEN_EVENTS * self.event * weights.iter().map(|own| weighted_sum(own, own).powi(2)).sum::<f64>()
    }

    pub(super) fn ratio(&self) -> Ratio {
        let mut found = jumps(self.sides, self.rest.weights(), [&self.rest, &self.amounts]);
        found.covariance[(0, 0)] += self.rest.allowance() + self.for_unseen_events(self.rest.weights());
        found.covariance[(1, 1)] +=
            self.amounts.allowance() + (found.values[1] - self.amounts.jump()).powi(2);
        self.as_a_ratio(found)
    }

    fn lines(&self, bandwidth: f64) -> Option<[Vec<f64>; 2]> {
        let [below, above] =
            self.sides.each_ref().map(|side| Some(LocalPolynomial::new(side, bandwidth, 1)?.weights(0)));
        Some([below?, above?])
    }

    /// By local linear regression, with no allowance for bias.
    pub(super) fn at_bandwidth(&self, bandwidth: f64) -> Option<Ratio> {
        let [below, above] = self.lines(bandwidth)?;
        let mut found = jumps(self.sides, [&below, &above], [&self.rest, &self.amounts]);
        found.covariance[(0, 0)] += self.for_unseen_events([&below, &above]);
        Some(self.as_a_ratio(found))
    }

    /// That at which a local line's weights are as even as the splines'.
    pub(super) fn bandwidth(&self) -> f64 {
        let squares = |weights: [&[f64]; 2]| weights.iter().map(|own| weighted_sum(own, own)).sum::<f64>();
        let longest = self.rest.splines[0].reach().max(self.rest.splines[1].reach());
        let bandwidths = Vec::from_iter((0..STEPS).map(|step| longest / STEP.powi(step as i32)));
        let own = squares(self.rest.weights());
        let is_surer = |bandwidth: &f64| {
            self.lines(*bandwidth).is_some_and(|[below, above]| squares([&below, &above]) <= own)
        };
        bandwidths[bandwidths.partition_point(is_surer).max(1) - 1]
    }
}
