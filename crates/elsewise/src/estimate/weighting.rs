//! Treatments: augmented inverse-propensity weighting.
//!
//! The score of a mean is μ(x, treatment) + α·(Y − μ(x, A)), where α is h(x)·1{A = treatment} over the propensity
//! and the chance of being seen. The tilt h picks the population: 1, one treatment's propensity, or the harmonic
//! mean of all (Li, Morgan and Zaslavsky, 2018). Its own estimate's error is in the rows' population weights.

use super::scores::Variance;
use super::{Among, Estimand, Question, Row, Score, Scores};
use crate::error::Result;

/// A propensity counts as at least this part of its cell's overall share, which bounds every weight.
pub(super) const LEAST_RELATIVE_PROPENSITY: f64 = 0.02;

pub(super) struct Weighting<'a>(pub &'a Question);

impl Weighting<'_> {
    /// The cell that the population got, if it is one arm.
    fn arm(&self) -> Option<usize> {
        let targets = self.0.targets.as_ref()?;
        match self.0.among {
            Among::Treated => targets.last().copied(),
            Among::Untreated => targets.first().copied(),
            _ => None,
        }
    }

    /// The row's tilt over its propensity of a cell.
    fn inverse(&self, row: &Row, cell: usize) -> f64 {
        let Question { cells, among, targets, model, .. } = self.0;
        let least = if model.roles().propensity_column().is_some() { 0.0 } else { LEAST_RELATIVE_PROPENSITY };
        let bounded = row.chances[cell].max(least * cells.share(cell)).max(1e-9);
        match (self.arm(), targets) {
            (Some(arm), _) if arm == cell => 1.0,
            (Some(arm), _) => row.chances[arm] / bounded,
            (_, Some(targets)) if *among == Among::Overlap => {
                let odds = |other: usize| row.chances[cell].max(1e-12) / row.chances[other].max(1e-12);
                1.0 / targets.iter().map(|&other| odds(other)).sum::<f64>()
            }
            _ => 1.0 / bounded,
        }
    }

    fn population(&self, row: &Row, own: usize) -> f64 {
        match (self.arm(), &self.0.targets) {
            (Some(arm), _) => f64::from(own == arm),
            (_, Some(targets)) if self.0.among == Among::Overlap => {
                f64::from(targets.contains(&own)) * self.inverse(row, own).powi(2)
            }
            _ => 1.0,
        }
    }

    fn score(&self, row: &Row, change: usize) -> Score {
        let (Question { cells, changes, targets, variance, .. }, (mean, mut support)) =
            (self.0, row.asked[change]);
        let Some(own) = cells.holding(&row.action) else { return Score { support, ..Score::plain(mean) } };
        let target = targets.as_ref().map(|targets| targets[change]);
        // The chance that the change brings such a unit to this one's cell.
        let arriving = target.map_or_else(
            || {
                let from = |cell: usize| {
                    let mut action = row.changed(&cells.centre(cell));
                    changes[change].apply(&mut action);
                    row.chances[cell] * cells.interpolation_weight(own, &action)
                };
                (0..cells.len()).map(from).sum()
            },
            |target| f64::from(target == own),
        );
        let reached = cells.holding(&row.changed(&changes[change])).unwrap_or(own);
        let relative = row.chances[reached] / cells.share(reached);
        if self.arm() == Some(reached) {
            support = support.given();
        } else if *variance != Variance::FirstRelease && (target.is_some() || reached != own) {
            support = support.at(relative);
        }
        Score {
            population: self.population(row, own),
            weight: arriving * self.inverse(row, own) * row.seen_weight(),
            residual: row.residual(),
            weight_if_given: target.map(|target| self.inverse(row, target) / row.chance_seen),
            support,
            ..Score::plain(mean)
        }
    }
}

impl Estimand for Weighting<'_> {
    fn scores(&self, rows: &[&Row]) -> Result<Vec<Scores>> {
        let of_change = |change: usize| Scores {
            rows: rows.iter().map(|row| self.score(row, change)).collect(),
            ..Scores::default()
        };
        Ok((0..self.0.changes.len()).map(of_change).collect())
    }
}
