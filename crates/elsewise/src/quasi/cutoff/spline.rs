//! One side's curve, carried to the cutoff.
//!
//! The curve is a line plus a Gaussian process whose third derivative is white noise, which makes its posterior mean a
//! quintic smoothing spline. The process's size is not chosen but averaged over, under a prior that favours the roughest
//! curves that the rows allow. So the posterior variance holds the bias that smoothing may leave.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::sides::{Point, Side, neighbour_residuals, ties};
use crate::numeric::summary::{mean, quantile, softmax, sorted, standard_deviation, weighted_mean};

/// They are narrowest at the cutoff.
const BINS: f64 = 40.0;
/// Points beyond so many times the median distance are a tail, which tells nothing of the cutoff.
const FURTHEST: f64 = 6.0;
/// A bin's noise is that of about so many points around it, and at least this part of the side's.
const POINTS_A_NOISE: usize = 60;
const LEAST_NOISE: f64 = 0.05;
/// If the median squared residual is under this share of their mean, the side has one noise throughout.
const SPARSE: f64 = 0.01;
const POINTS_FOR_A_MEDIAN: usize = 2000;
/// The process's size runs from so many times the error of the side's mean, in steps of this factor, up to so many
/// times the spread of the values.
const LEAST_SIZE: f64 = 3.0;
const STEP: f64 = 1.55;
const GREATEST_SIZE: f64 = 3000.0;
const MOST_SIZES: usize = 36;
/// The prior of the size's logarithm grows with the size to this power. A side of few values bears only a lower one.
const PREFERENCE_FOR_ROUGHNESS: f64 = 2.0;
/// Curves often bend most near the cutoff, and the process bends alike everywhere. So its squared bias counts so much.
const FOR_SHARPER_BENDS: f64 = 1.4;
/// The variance of the curvature at the cutoff, beside that of its change over the side.
const CURVATURE: f64 = 0.3;

/// Some neighbouring points.
struct Bin {
    points: Range<usize>,
    distance: f64,
    weight: f64,
    mean: f64,
    variance: f64,
}

pub(super) struct Spline {
    /// The weight of each of the nearest points in the curve's value at the cutoff.
    pub weights: Vec<f64>,
    /// The mean square of that value's bias.
    pub allowance: f64,
    /// Distances, from zero on, and the curve there.
    knots: Vec<(f64, f64)>,
}

fn bins(side: &Side, values: &[f64]) -> Vec<Bin> {
    let near = side.within(FURTHEST * side.points[side.points.len() / 2].distance);
    let points: &[Point] = if ties(near).nth(3).is_some() { near } else { &side.points };
    let squares =
        Vec::from_iter(neighbour_residuals(points, values).iter().map(|residual| residual * residual));
    let rounding = f64::EPSILON * mean(&Vec::from_iter(values.iter().map(|value| value * value)));
    let least = (LEAST_NOISE * mean(&squares)).max(rounding).max(f64::MIN_POSITIVE.sqrt());
    // Where events are rare, a bin that happens to have none would seem the surest.
    let some = sorted(squares.iter().step_by(squares.len().div_ceil(POINTS_FOR_A_MEDIAN)).copied().collect());
    let of_all = Some(mean(&squares)).filter(|all| quantile(&some, 0.5) < SPARSE * all);
    let mut starts: Vec<(usize, usize)> = Vec::new();
    let mut end = 0;
    for tied in ties(points) {
        let bin = (BINS * (end as f64 / points.len() as f64).sqrt()) as usize;
        starts.extend(starts.last().is_none_or(|last| last.0 != bin).then_some((bin, end)));
        end += tied.len();
    }
    let ends = starts.iter().skip(1).map(|next| next.1).chain([end]);
    let bin = |(&(_, start), end): (&(usize, usize), usize)| {
        let own = &points[start..end];
        let weight: f64 = own.iter().map(|point| point.weight).sum();
        let first = start.saturating_sub(POINTS_A_NOISE / 2);
        let around = &squares[first..points.len().min(end.max(first + POINTS_A_NOISE))];
        let noise = of_all.unwrap_or_else(|| mean(around)).max(least);
        Bin {
            points: start..end,
            distance: weighted_mean(own.iter().map(|point| (point.distance, point.weight))),
            weight,
            mean: weighted_mean(
                values[start..end].iter().zip(own).map(|(&value, point)| (value, point.weight)),
            ),
            variance: noise * own.iter().map(|point| (point.weight / weight).powi(2)).sum::<f64>(),
        }
    };
    starts.iter().zip(ends).map(bin).collect()
}

/// The process at two distances, in lengths of the side. It is zero at the cutoff, and so is its slope.
fn covariance(one: f64, other: f64) -> f64 {
    let (near, far) = (one.min(other), one.max(other));
    near.powi(3) * (10.0 * far * far - 5.0 * far * near + near * near) / 120.0
        + 0.25 * CURVATURE * (near * far).powi(2)
}

/// The posterior under one size of the process.
struct Posterior {
    log_likelihood: f64,
    /// Of each bin's mean in the value at the cutoff.
    weights: DVector<f64>,
    variance: f64,
    fitted: DVector<f64>,
}

impl Posterior {
    fn new(
        process: DMatrix<f64>,
        line: &DMatrix<f64>,
        means: &DVector<f64>,
        noise: &DVector<f64>,
    ) -> Option<Self> {
        let factor = (process + DMatrix::from_diagonal(noise)).cholesky()?;
        let pulls = factor.solve(line);
        let of_line = line.tr_mul(&pulls).cholesky()?;
        let coefficients = of_line.solve(&pulls.transpose());
        let left = means - line * (&coefficients * means);
        let scores = factor.solve(&left);
        Some(Self {
            log_likelihood: -0.5 * (factor.ln_determinant() + of_line.ln_determinant() + left.dot(&scores)),
            weights: coefficients.row(0).transpose(),
            variance: of_line.inverse()[(0, 0)],
            fitted: means - scores.component_mul(noise),
        })
    }
}

impl Spline {
    /// `values` are the points'. None if the side has too few distinct values, or its numbers overflow.
    pub(super) fn new(side: &Side, values: &[f64]) -> Option<Self> {
        ties(&side.points).nth(2)?;
        let bins = bins(side, values);
        let each = |value: &dyn Fn(&Bin) -> f64| DVector::from_iterator(bins.len(), bins.iter().map(value));
        let along = each(&|bin| bin.distance / bins[bins.len() - 1].distance);
        let (means, noise) = (each(&|bin| bin.mean), each(&|bin| bin.variance));
        let line = DMatrix::from_fn(bins.len(), 2, |bin, power| along[bin].powi(power as i32));
        let process = DMatrix::from_fn(bins.len(), bins.len(), |a, b| covariance(along[a], along[b]));

        let least = LEAST_SIZE / noise.map(f64::recip).sum().sqrt();
        let greatest = (GREATEST_SIZE * standard_deviation(values)).max(least);
        let sizes =
            (0..MOST_SIZES).map(|step| least * STEP.powi(step as i32)).take_while(|&size| size <= greatest);
        let preference = PREFERENCE_FOR_ROUGHNESS.min(0.25 * (bins.len() as f64 - 2.0));
        let of_size = |size: f64| {
            let posterior = Posterior::new(&process * (size * size), &line, &means, &noise)?;
            Some((posterior.log_likelihood + preference * size.ln(), posterior))
                .filter(|(belief, _)| belief.is_finite())
        };
        let (mut chances, posteriors): (Vec<f64>, Vec<Posterior>) = sizes.filter_map(of_size).unzip();
        posteriors.first()?;
        softmax(&mut chances);
        let all = || chances.iter().zip(&posteriors);
        let weights: DVector<f64> = all().map(|(&chance, one)| &one.weights * chance).sum();
        let fitted: DVector<f64> = all().map(|(&chance, one)| &one.fitted * chance).sum();
        let value = weights.dot(&means);
        let doubt: f64 = all()
            .map(|(chance, one)| chance * (one.variance + (one.weights.dot(&means) - value).powi(2)))
            .sum();
        let variance = weights.component_mul(&weights).dot(&noise);

        let of_points = |(bin, weight): (&Bin, &f64)| {
            let share = weight / bin.weight;
            side.points[bin.points.clone()].iter().map(move |point| share * point.weight)
        };
        Some(Self {
            weights: bins.iter().zip(&weights).flat_map(of_points).collect(),
            allowance: FOR_SHARPER_BENDS * (doubt - variance).max(0.0),
            knots: [(0.0, value)]
                .into_iter()
                .chain(bins.iter().zip(&fitted).map(|(bin, &value)| (bin.distance, value)))
                .collect(),
        })
    }

    /// Straight between its knots, and level beyond them.
    pub(super) fn at(&self, distance: f64) -> f64 {
        let next = self.knots.partition_point(|knot| knot.0 <= distance);
        let (near, far) = (self.knots[next - 1], self.knots[next.min(self.knots.len() - 1)]);
        if far.0 > near.0 {
            near.1 + (far.1 - near.1) * (distance - near.0) / (far.0 - near.0)
        } else {
            near.1
        }
    }

    /// How far from the cutoff it reaches.
    pub(super) fn reach(&self) -> f64 {
        self.knots[self.knots.len() - 1].0
    }
}
