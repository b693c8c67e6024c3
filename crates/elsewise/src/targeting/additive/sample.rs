//! A noisy score for each row, and the test of whether a feature predicts it.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::estimator::Scores;
use crate::nuisance::Row;

/// A feature with no more variance than this is constant but for rounding.
const LEAST_VARIANCE: f64 = 1e-18;
/// Keeps a z-score finite.
const LEAST_STANDARD_ERROR: f64 = 1e-12;
/// A line has a level and a slope.
const COEFFICIENTS: f64 = 2.0;
/// Below this, Student's law has no variance.
const LEAST_FREEDOM: f64 = 2.0;
/// Beyond this, Student's law is all but normal.
const MOST_FREEDOM: f64 = 1e4;

/// What one row says of a function of its evidence.
struct Reading {
    precision: f64,
    score: f64,
    predicted: f64,
}

/// A row, with a noisy but unbiased reading of a function of its evidence. It is standardised.
#[derive(Debug, Clone, Copy)]
pub(in crate::targeting) struct Case {
    pub unit: usize,
    /// Rows whose actions tell more count more. The weights sum to one.
    pub weight: f64,
    pub score: f64,
    /// The model's cross-fitted value of that function.
    pub predicted: f64,
    /// The same for the rows of one cluster, which come one after another.
    pub cluster: usize,
}

pub(in crate::targeting) struct Sample {
    pub cases: Vec<Case>,
}

/// The regression of the scores on one feature.
#[derive(Debug, Clone, Copy)]
pub(in crate::targeting) struct Slope {
    pub estimate: f64,
    pub standard_error: f64,
    pub law: StudentsT,
}

impl Slope {
    /// The chance of a z-score above this one, if there is no slope.
    pub(in crate::targeting) fn chance_above(&self, z_score: f64) -> f64 {
        self.law.sf(z_score)
    }

    pub(in crate::targeting) fn z_score(&self) -> f64 {
        self.estimate / self.standard_error
    }
}

impl Sample {
    fn new(rows: &[Row], reading: impl Fn(usize) -> Reading) -> Self {
        let mut order = Vec::from_iter(0..rows.len());
        order.sort_by_key(|&at| rows[at].cluster);
        let clusters =
            order.chunk_by(|&a, &b| rows[a].cluster.is_some() && rows[a].cluster == rows[b].cluster);
        let case = |cluster: usize, at: usize| {
            let Reading { precision, score, predicted } = reading(at);
            Case { unit: rows[at].unit, weight: rows[at].weight * precision, score, predicted, cluster }
        };
        let cases =
            clusters.enumerate().flat_map(|(cluster, rows)| rows.iter().map(move |&at| case(cluster, at)));
        Self::of_cases(cases.collect())
    }

    /// Each row's reading of its conditional effect.
    pub(in crate::targeting) fn of_effects(rows: &[Row], [from, to]: [&Scores; 2]) -> Self {
        Self::new(rows, |at| {
            let from = from.rows[at];
            let to = to.rows[at];
            let variance = from.weight_if_given.unwrap_or(1.0) + to.weight_if_given.unwrap_or(1.0);
            Reading {
                precision: variance.recip(),
                score: to.value() - from.value(),
                predicted: to.predicted - from.predicted,
            }
        })
    }

    /// Their weights need not sum to one.
    pub(in crate::targeting) fn of_cases(mut cases: Vec<Case>) -> Self {
        cases.sort_by_key(|case| case.cluster);
        let total: f64 = cases.iter().map(|case| case.weight).sum();
        cases.iter_mut().for_each(|case| case.weight /= total);
        Self { cases }
    }

    pub(super) fn of_residuals(rows: &[Row]) -> Self {
        Self::new(rows, |at| Reading { precision: 1.0, score: rows[at].residual(), predicted: 0.0 })
    }

    pub(in crate::targeting) fn mean(&self, value: impl Fn(&Case) -> f64) -> f64 {
        self.cases.iter().map(|case| case.weight * value(case)).sum()
    }

    /// Each case's score less the mean of all.
    pub(super) fn centred_scores(&self) -> Vec<f64> {
        let level = self.mean(|case| case.score);
        self.cases.iter().map(|case| case.score - level).collect()
    }

    pub(in crate::targeting) fn clusters(&self) -> impl Iterator<Item = &[Case]> {
        self.cases.chunk_by(|a, b| a.cluster == b.cluster)
    }

    /// None if the feature does not vary, or does so in too few clusters.
    pub(in crate::targeting) fn slope(&self, feature: impl Fn(&Case) -> f64) -> Option<Slope> {
        let centre = self.mean(&feature);
        let level = self.mean(|case| case.score);
        let variance = self.mean(|case| (feature(case) - centre).powi(2));
        if variance.is_nan() || variance <= LEAST_VARIANCE {
            return None;
        }
        let estimate = self.mean(|case| (feature(case) - centre) * case.score) / variance;
        let mut clustered = 0.0;
        let mut squared_masses = 0.0;
        let mut noise = 0.0;
        for cluster in self.clusters() {
            let mut sum = 0.0;
            let mut mass = 0.0;
            for case in cluster {
                let along = feature(case) - centre;
                let residual = case.score - level - estimate * along;
                sum += case.weight * along * residual;
                mass += case.weight * along * along;
                noise += (case.weight * residual).powi(2);
            }
            clustered += sum * sum;
            squared_masses += mass * mass;
        }
        let freedom = variance * variance / squared_masses - COEFFICIENTS;
        if freedom.is_nan() || freedom < LEAST_FREEDOM {
            return None;
        }
        let law = StudentsT::new(0.0, 1.0, freedom.min(MOST_FREEDOM)).ok()?;
        // A few rows that happen to have no events would make their own errors look small.
        let pooled = noise * variance;
        let inflation = 1.0 + COEFFICIENTS / freedom;
        let standard_error = (f64::max(clustered, pooled) * inflation).sqrt() / variance;
        Some(Slope { estimate, standard_error: standard_error.max(LEAST_STANDARD_ERROR), law })
    }
}

/// Simes's p-value for all of some hypotheses.
pub(super) fn simes(mut p_values: Vec<f64>) -> f64 {
    p_values.sort_by(f64::total_cmp);
    let count = p_values.len() as f64;
    let adjusted = p_values.iter().enumerate().map(|(at, p)| p * count / (at + 1) as f64);
    adjusted.fold(1.0, f64::min)
}
