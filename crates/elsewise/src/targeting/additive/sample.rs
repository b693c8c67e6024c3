//! A noisy score for each row, and the test of whether a feature predicts it.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::estimator::Scores;
use crate::nuisance::Row;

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

pub(in crate::targeting) struct Sample(pub Vec<Case>);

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
    /// `reading` gives a row's precision, its score and its prediction.
    fn new(rows: &[Row], reading: impl Fn(usize) -> (f64, f64, f64)) -> Self {
        let mut order = Vec::from_iter(0..rows.len());
        order.sort_by_key(|&at| rows[at].cluster);
        let clusters =
            order.chunk_by(|&a, &b| rows[a].cluster.is_some() && rows[a].cluster == rows[b].cluster);
        let case = |cluster: usize, at: usize| {
            let (precision, score, predicted) = reading(at);
            Case { unit: rows[at].unit, weight: rows[at].weight * precision, score, predicted, cluster }
        };
        let mut cases: Vec<Case> = clusters
            .enumerate()
            .flat_map(|(cluster, rows)| rows.iter().map(move |&at| case(cluster, at)))
            .collect();
        let total: f64 = cases.iter().map(|case| case.weight).sum();
        cases.iter_mut().for_each(|case| case.weight /= total);
        Self(cases)
    }

    /// Each row's reading of its conditional effect.
    pub(in crate::targeting) fn of_effects(rows: &[Row], [from, to]: [&Scores; 2]) -> Self {
        Self::new(rows, |at| {
            let (from, to) = (from.rows[at], to.rows[at]);
            let variance = from.weight_if_given.unwrap_or(1.0) + to.weight_if_given.unwrap_or(1.0);
            (variance.recip(), to.value() - from.value(), to.predicted - from.predicted)
        })
    }

    pub(super) fn of_residuals(rows: &[Row]) -> Self {
        Self::new(rows, |at| (1.0, rows[at].residual(), 0.0))
    }

    pub(in crate::targeting) fn mean(&self, value: impl Fn(&Case) -> f64) -> f64 {
        self.0.iter().map(|case| case.weight * value(case)).sum()
    }

    pub(in crate::targeting) fn clusters(&self) -> impl Iterator<Item = &[Case]> {
        self.0.chunk_by(|a, b| a.cluster == b.cluster)
    }

    /// None if the feature does not vary, or does so in too few clusters.
    pub(in crate::targeting) fn slope(&self, feature: impl Fn(&Case) -> f64) -> Option<Slope> {
        let (centre, level) = (self.mean(&feature), self.mean(|case| case.score));
        let variance =
            Some(self.mean(|case| (feature(case) - centre).powi(2))).filter(|variance| *variance > 1e-18)?;
        let estimate = self.mean(|case| (feature(case) - centre) * case.score) / variance;
        let (mut clustered, mut squared_masses, mut noise) = (0.0, 0.0, 0.0);
        for cluster in self.clusters() {
            let (mut sum, mut mass) = (0.0, 0.0);
            for case in cluster {
                let (along, residual) = (feature(case) - centre, case.score - level);
                sum += case.weight * along * (residual - estimate * along);
                mass += case.weight * along * along;
                noise += (case.weight * (residual - estimate * along)).powi(2);
            }
            clustered += sum * sum;
            squared_masses += mass * mass;
        }
        // A few rows that happen to have no events would make their own errors look small.
        let (freedom, pooled) = (variance * variance / squared_masses - 2.0, noise * variance);
        let law = StudentsT::new(0.0, 1.0, freedom.min(1e4)).ok().filter(|_| freedom >= 2.0)?;
        let standard_error = (f64::max(clustered, pooled) * (1.0 + 2.0 / freedom)).sqrt() / variance;
        Some(Slope { estimate, standard_error: standard_error.max(1e-12), law })
    }
}

/// Simes's p-value for all of some hypotheses.
pub(super) fn simes(mut p_values: Vec<f64>) -> f64 {
    p_values.sort_by(f64::total_cmp);
    p_values.iter().enumerate().map(|(at, p)| p * p_values.len() as f64 / (at + 1) as f64).fold(1.0, f64::min)
}
