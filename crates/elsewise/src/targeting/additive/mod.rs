//! A Bayesian regression of noisy scores on a sum of terms, most of which are expected to be absent.
//!
//! Each term in turn gets its exact posterior given the others' means, which is variational inference. How often terms
//! of a kind are present, and how large, is learned from all of them.

mod sample;
mod shapes;

pub(super) use self::sample::{Sample, Slope};
pub(super) use self::shapes::{Kind, Terms};
use self::shapes::{Shape, Term};
use super::bins::Bins;
use crate::counterfactual::Units;
use crate::nuisance::Row;
use crate::numeric::summary::softmax;

const SWEEPS: usize = 12;
/// A term's size, in the standard errors of one coefficient. The first is absence.
const SIZES: [f64; 7] = [0.0, 1.0, 2.0, 4.0, 8.0, 20.0, 60.0];
/// The prior counts of those among the terms of a kind.
const COUNTS: [f64; 7] = [2.0, 0.6, 0.6, 0.5, 0.3, 0.2, 0.1];

/// One term's posterior.
#[derive(Clone)]
pub(super) struct Part {
    /// For each bin.
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
    sizes: [f64; SIZES.len()],
    /// The log of its Bayes factor.
    evidence: f64,
}

impl Part {
    /// The chance that the term is present.
    pub(super) fn presence(&self) -> f64 {
        1.0 - self.sizes[0]
    }

    /// `sums` are each bin's weighted sum of what the other terms leave.
    fn new(term: &Term, sums: &[f64], priors: &[f64; SIZES.len()]) -> Self {
        let shapes = || term.families.iter().flat_map(|family| &family.shapes);
        let error = shapes().map(|shape| shape.noise).sum::<f64>() / shapes().count() as f64;
        let along =
            |shape: &Shape| shape.values.iter().zip(sums).map(|(value, sum)| value * sum).sum::<f64>();
        let coefficients = Vec::from_iter(
            term.families.iter().map(|family| Vec::from_iter(family.shapes.iter().map(along))),
        );
        // The share of a coefficient that its posterior mean keeps.
        let kept = |shape: &Shape, size: usize| {
            1.0 - shape.noise / (shape.noise + error * (SIZES[size] * shape.deviation).powi(2))
        };
        let options = Vec::from_iter(
            (0..term.families.len()).flat_map(|family| (1..SIZES.len()).map(move |size| (family, size))),
        );
        let log_chance = |&(family, size): &(usize, usize)| {
            let of_shape = |(shape, found): (&Shape, &f64)| {
                0.5 * (kept(shape, size) * found * found / shape.noise + (-kept(shape, size)).ln_1p())
            };
            let likelihood: f64 =
                term.families[family].shapes.iter().zip(&coefficients[family]).map(of_shape).sum();
            likelihood + (term.families[family].prior * priors[size]).ln()
        };
        let mut chances = Vec::from_iter(options.iter().map(log_chance).chain([priors[0].ln()]));
        let (evidence, zeros) = (softmax(&mut chances), vec![0.0; sums.len()]);
        let mut part = Self { means: zeros.clone(), variances: zeros, sizes: [0.0; SIZES.len()], evidence };
        part.sizes[0] = chances[options.len()];
        for (&(family, size), chance) in options.iter().zip(chances) {
            part.sizes[size] += chance;
            for bin in 0..sums.len() {
                let (mut mean, mut variance) = (0.0, 0.0);
                for (shape, found) in term.families[family].shapes.iter().zip(&coefficients[family]) {
                    mean += kept(shape, size) * found * shape.values[bin];
                    variance += kept(shape, size) * shape.noise * shape.values[bin].powi(2);
                }
                part.means[bin] += chance * mean;
                part.variances[bin] += chance * (variance + mean * mean);
            }
        }
        part.variances
            .iter_mut()
            .zip(&part.means)
            .for_each(|(variance, mean)| *variance = (*variance - mean * mean).max(0.0));
        part
    }
}

pub(super) struct Additive<'a> {
    pub terms: &'a [Term],
    pub parts: Vec<Part>,
}

impl<'a> Additive<'a> {
    pub(super) fn new(Terms { terms, share_of_pairs, .. }: &'a Terms, sample: &Sample) -> Self {
        let level = sample.mean(|case| case.score);
        let mut left: Vec<f64> = sample.0.iter().map(|case| case.score - level).collect();
        let sums = |term: &Term, left: &[f64]| {
            let mut sums = vec![0.0; term.masses.len()];
            sample
                .0
                .iter()
                .zip(left)
                .for_each(|(case, left)| sums[usize::from(term.bins[case.unit])] += case.weight * left);
            sums
        };
        let priors = |kind: Kind, parts: &[Part]| {
            let of_kind = || terms.iter().zip(parts).filter(|(term, _)| term.kind == kind);
            let mut counts: [f64; SIZES.len()] = std::array::from_fn(|size| {
                COUNTS[size] + of_kind().map(|(_, part)| part.sizes[size]).sum::<f64>()
            });
            let tried = terms.iter().filter(|term| term.kind == kind).count() as f64
                / if kind == Kind::Pair { *share_of_pairs } else { 1.0 };
            counts[0] += tried - of_kind().count() as f64;
            let total: f64 = counts.iter().sum();
            counts.map(|count| count / total)
        };
        let mut parts = Vec::from_iter(
            terms.iter().map(|term| Part::new(term, &sums(term, &left), &priors(term.kind, &[]))),
        );
        // Of columns that are alike, the one that comes first takes what they share.
        let mut order = Vec::from_iter(0..terms.len());
        order.sort_by(|&a, &b| parts[b].evidence.total_cmp(&parts[a].evidence));
        parts.iter_mut().for_each(|part| part.means.fill(0.0));
        for _ in 0..SWEEPS {
            let priors = [Kind::Smooth, Kind::Step, Kind::Pair].map(|kind| priors(kind, &parts));
            for &at in &order {
                let (term, mut sums) = (&terms[at], sums(&terms[at], &left));
                (0..sums.len()).for_each(|bin| sums[bin] += term.masses[bin] * parts[at].means[bin]);
                let part = Part::new(term, &sums, &priors[term.kind as usize]);
                for (case, left) in sample.0.iter().zip(&mut left) {
                    let bin = usize::from(term.bins[case.unit]);
                    *left -= part.means[bin] - parts[at].means[bin];
                }
                parts[at] = part;
            }
        }
        Self { terms, parts }
    }

    /// The posterior mean and variance at a unit, about the level of all.
    pub(super) fn at(&self, unit: usize) -> (f64, f64) {
        self.terms.iter().zip(&self.parts).fold((0.0, 0.0), |(mean, variance), (term, part)| {
            let bin = usize::from(term.bins[unit]);
            (mean + part.means[bin], variance + part.variances[bin])
        })
    }
}

/// Moves each row's means by what its evidence still says of the residuals.
///
/// A score is biased where the outcome's model and the propensities both miss one bend. Over all units that washes out,
/// but a search for the units that differ finds it.
pub(super) fn correct_baselines(units: &Units, rows: &mut [Row]) {
    if units.model.roles().has_known_propensities() {
        return;
    }
    let sample = Sample::of_residuals(rows);
    let terms = Terms::new(units, &Bins::of_evidence(units), &sample);
    let fitted = Additive::new(&terms, &sample);
    for row in rows {
        let shift = fitted.at(row.unit).0;
        row.mean += shift;
        row.asked.iter_mut().for_each(|asked| asked.mean += shift);
    }
}
