//! The bound on the bias from a hidden confounder.
//!
//! Chernozhukov, Cinelli, Newey, Sharma and Syrgkanis bound it by σ·ν·√(c_y·c_d / (1 − c_d)). There σ² is the variance
//! of the residuals, ν² the mean of α², and c_y and c_d the confounder's shares of the two.

use std::collections::BTreeMap;

use nalgebra::{Matrix2, Vector2};

use super::influences::Influences;
use super::sensitivity::{Benchmark, Sensitivity};
use crate::inference::Measured;
use crate::numeric::Key;

/// At a share of one the bound is infinite.
const STRONGEST: f64 = 0.9999;
/// Enough to find a strength to the last digit of an f64.
const HALVINGS: usize = 50;

/// The estimated bound, in standardised units.
pub(crate) struct Bias<'a> {
    effect: &'a Influences,
    measured: Measured,
    residual_variance: f64,
    squared_weights: f64,
    /// The sums over clusters of the products of their influences on the estimate and on σ·ν.
    scatter: Matrix2<f64>,
}

fn factor(outcome_strength: f64, action_strength: f64) -> f64 {
    (outcome_strength * action_strength / (1.0 - action_strength)).sqrt()
}

impl<'a> Bias<'a> {
    /// None unless the average has an interval.
    pub(crate) fn new(effect: &'a Influences) -> Option<Self> {
        let measured = effect.average.measured()?;
        let rows = &effect.rows;
        let [from, to] = [0, 1].map(|end| &effect.ends[end].rows);
        let total: f64 = rows.iter().map(|row| row.weight).sum();
        let mean = |value: &dyn Fn(usize) -> f64| {
            (0..rows.len()).map(|at| rows[at].weight * value(at)).sum::<f64>() / total
        };
        let population = mean(&|at| to[at].population);
        let seen = mean(&|at| rows[at].seen_weight());

        let squared = |at: usize| to[at].residual.powi(2);
        let residual_variance = mean(&|at| rows[at].seen_weight() * squared(at)) / seen;
        let plain = |at: usize| (effect.net_weight(at) / population).powi(2);
        // An error of the propensities moves this estimate of α² only to second order.
        let debiased = |at: usize| match from[at].weight_if_given.zip(to[at].weight_if_given) {
            Some((one, other)) => 2.0 * to[at].population * (one + other) / population.powi(2) - plain(at),
            None => plain(at),
        };
        let squared_weight: &dyn Fn(usize) -> f64 = if mean(&debiased) > 0.0 { &debiased } else { &plain };
        let squared_weights = mean(squared_weight);

        let scale = (residual_variance * squared_weights).sqrt().max(f64::MIN_POSITIVE);
        let mut clusters: BTreeMap<Key, Vector2<f64>> = BTreeMap::new();
        for (at, row) in rows.iter().enumerate() {
            let on_variance = row.seen_weight() / seen * (squared(at) - residual_variance);
            let on_weights = squared_weight(at) - squared_weights;
            let on_scale = (residual_variance * on_weights + squared_weights * on_variance) / (2.0 * scale);
            let cluster = clusters.entry(row.cluster.unwrap_or(Key(at as u64))).or_default();
            *cluster += Vector2::new(effect.of_rows[at], row.weight / total * on_scale);
        }
        let scatter = clusters.values().map(|sums| sums * sums.transpose()).sum();
        Some(Self { effect, measured, residual_variance, squared_weights, scatter })
    }

    /// σ·ν, in the outcome's units.
    fn scale(&self) -> f64 {
        self.effect.inquiry.question.schema.scale.spread
            * (self.residual_variance * self.squared_weights).sqrt()
    }

    /// The standard error of the estimate plus `factor` times σ·ν, over that of the estimate.
    pub(crate) fn relative_error(&self, factor: f64) -> f64 {
        let added = 2.0 * factor * self.scatter[(0, 1)] + factor * factor * self.scatter[(1, 1)];
        (1.0 + added / self.scatter[(0, 0)].max(f64::MIN_POSITIVE)).max(0.0).sqrt()
    }

    /// Where the effect may lie, with this share of the estimate's own margin.
    fn bounds(&self, factor: f64, share_of_margin: f64) -> (f64, f64) {
        let Measured { estimate, interval: (low, high), .. } = self.measured;
        let (lowest, highest) = self.effect.inquiry.question.schema.scale.bounds();
        let end = |factor: f64, of_interval: f64| {
            let margin = share_of_margin * (of_interval - estimate) * self.relative_error(factor);
            (estimate + factor * self.scale() + margin).max(lowest - highest).min(highest - lowest)
        };
        (end(-factor, low), end(factor, high))
    }

    /// The least equal strength at which those bounds hold zero.
    fn robustness(&self, share_of_margin: f64) -> f64 {
        let mut too_weak = 0.0;
        let mut enough = STRONGEST;
        for _ in 0..HALVINGS {
            let strength = 0.5 * (too_weak + enough);
            let (low, high) = self.bounds(factor(strength, strength), share_of_margin);
            *if low <= 0.0 && 0.0 <= high { &mut enough } else { &mut too_weak } = strength;
        }
        too_weak
    }

    pub(crate) fn sensitivity(&self, strength: f64) -> Sensitivity {
        let factor = factor(strength, strength);
        Sensitivity {
            average: self.effect.average.clone(),
            robustness_value: self.robustness(0.0),
            robustness_value_interval: self.robustness(1.0),
            strength,
            bounds: self.bounds(factor, 0.0),
            bounds_interval: self.bounds(factor, 1.0),
            bias_scale: self.scale(),
            benchmarks: Vec::new(),
        }
    }

    /// `with` and `without` are fits on one table that differ in the named evidence.
    pub(crate) fn benchmark(&self, name: String, with: &Bias, without: &Bias) -> Benchmark {
        // Cinelli and Hazlett (2020). The confounder explains as much as the benchmark does, out of the less that is left.
        let action_strength = (with.squared_weights / without.squared_weights - 1.0).clamp(0.0, STRONGEST);
        let of_the_outcome = (without.residual_variance / with.residual_variance - 1.0).max(0.0);
        // Given the action, the two stand in for each other, which hides part of what the benchmark explains.
        let unmasking = (1.0 + action_strength) / (1.0 - action_strength);
        let outcome_strength = (unmasking * of_the_outcome).min(STRONGEST);
        let factor = factor(outcome_strength, action_strength);
        Benchmark {
            name,
            outcome_strength,
            action_strength,
            estimate_without: without.measured.estimate,
            bounds: self.bounds(factor, 0.0),
            bounds_interval: self.bounds(factor, 1.0),
        }
    }
}
