//! Treatments: augmented inverse-propensity weighting.
//!
//! The score of a mean is μ(x, treatment) + α·(Y − μ(x, A)), where α is h(x)·1{A = treatment} over the propensity
//! and the chance of being seen. The tilt h picks the population: 1, one treatment's propensity, or the harmonic
//! mean of all (Li, Morgan and Zaslavsky, 2018). Its own estimate's error is in the rows' population weights.

use super::scores::{Score, Scores};
use crate::nuisance::{Forecast, Question, Row, Support};
use crate::settings::Among;

/// A learned propensity counts as at least this part of its cell's overall share, which bounds every weight.
pub(crate) const LEAST_RELATIVE_PROPENSITY: f64 = 0.02;
/// A known one is used as given, down to where its inverse would swamp every sum.
const LEAST_KNOWN_PROPENSITY: f64 = 1e-9;
/// Keeps the odds of two treatments finite.
const LEAST_IN_ODDS: f64 = 1e-12;

pub(crate) struct Weighting<'a>(pub &'a Question);

impl Weighting<'_> {
    /// One list for each change.
    pub(crate) fn scores(&self, rows: &[&Row]) -> Vec<Scores> {
        let of_change = |change: usize| rows.iter().map(|row| self.score(row, change)).collect();
        (0..self.question().changes.len()).map(of_change).collect()
    }

    fn question(&self) -> &Question {
        let Self(question) = self;
        question
    }

    fn score(&self, row: &Row, change: usize) -> Score {
        let Question { cells, targets, .. } = self.question();
        let Forecast { mean, support } = row.asked[change];
        let Some(own) = cells.holding(&row.action) else { return Score { support, ..Score::plain(mean) } };
        let target = targets.as_ref().map(|targets| targets[change]);
        let arriving =
            target.map_or_else(|| self.arriving(row, change, own), |target| f64::from(target == own));
        Score {
            population: self.population(row, own),
            weight: arriving * self.inverse(row, own) * row.seen_weight(),
            residual: row.residual(),
            weight_if_given: target.map(|target| self.inverse(row, target) / row.chance_seen),
            support: self.support(row, change, own),
            ..Score::plain(mean)
        }
    }

    /// The chance that a change brings such a unit to the cell `own`.
    fn arriving(&self, row: &Row, change: usize, own: usize) -> f64 {
        let Question { cells, changes, .. } = self.question();
        let from = |cell: usize| {
            let action = changes[change].of(&row.changed(&cells.centre(cell)));
            row.chances[cell] * cells.interpolation_weight(own, &action)
        };
        (0..cells.len()).map(from).sum()
    }

    fn support(&self, row: &Row, change: usize, own: usize) -> Support {
        let Question { cells, changes, targets, .. } = self.question();
        let support = row.asked[change].support;
        let reached = match targets {
            Some(targets) => targets[change],
            None => cells.holding(&row.changed(&changes[change])).unwrap_or(own),
        };
        if self.question().arm() == Some(reached) {
            support.given()
        } else if targets.is_some() || reached != own {
            support.at(row.chances[reached] / cells.share(reached))
        } else {
            support
        }
    }

    /// The row's tilt over its propensity of a cell.
    fn inverse(&self, row: &Row, cell: usize) -> f64 {
        let Question { cells, among, targets, schema, .. } = self.question();
        let is_known = schema.roles.propensity_column().is_some();
        let least = if is_known { 0.0 } else { LEAST_RELATIVE_PROPENSITY * cells.share(cell) };
        let bounded = row.chances[cell].max(least).max(LEAST_KNOWN_PROPENSITY);
        match (self.question().arm(), targets) {
            (Some(arm), _) if arm == cell => 1.0,
            (Some(arm), _) => row.chances[arm] / bounded,
            (_, Some(targets)) if *among == Among::Overlap => {
                let chance = |cell: usize| row.chances[cell].max(LEAST_IN_ODDS);
                1.0 / targets.iter().map(|&other| chance(cell) / chance(other)).sum::<f64>()
            }
            _ => 1.0 / bounded,
        }
    }

    fn population(&self, row: &Row, own: usize) -> f64 {
        match (self.question().arm(), &self.question().targets) {
            (Some(arm), _) => f64::from(own == arm),
            (_, Some(targets)) if self.question().among == Among::Overlap => {
                f64::from(targets.contains(&own)) * self.inverse(row, own).powi(2)
            }
            _ => 1.0,
        }
    }
}
