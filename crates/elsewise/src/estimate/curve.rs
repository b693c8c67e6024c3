//! The average dose-response curve.

use super::doubly_robust::MeanOutcomes;
use super::{AverageEffect, Estimand, Totals};
use crate::counterfactual::{Change, ENOUGH_SUPPORT, Questions, Units};
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::table::{Column, Table};

/// The average outcome at each point of a grid.
pub(crate) struct Curve {
    pub changes: Vec<Change>,
    pub points: Vec<AverageEffect>,
}

impl Curve {
    pub(crate) fn new(units: &Units, questions: &Questions) -> Result<Self> {
        let (means, clusters) =
            (MeanOutcomes { changes: questions.changes(&units.model)? }, units.clusters());
        let mut points = Vec::new();
        for scores in means.scores(units)? {
            let mut totals = Totals::default();
            totals.add(&scores, &clusters, None)?;
            points.extend(totals.finish());
        }
        if points.is_empty() {
            refuse!("no unit has both an action and an outcome, so there is nothing to average");
        }
        Ok(Self { changes: means.changes, points })
    }

    fn notes(&self) -> Notes {
        let outside =
            "where supported is below 0.5, most units are outside the support and the curve is extrapolated";
        let is_outside = self.points.iter().any(|point| point.supported < ENOUGH_SUPPORT);
        let band = "ci_low to ci_high is a 95% confidence interval of the average, and no range for one unit's outcome";
        let outside = is_outside.then(|| Note::new(NoteKind::Support, outside));
        outside.into_iter().chain([Note::new(NoteKind::Explanation, band)]).collect()
    }
}

impl Units {
    /// The average outcome if all these abducted units got each action of a grid, estimated as in
    /// [`Self::average_effect`] and kept within the outcome's bounds.
    ///
    /// The columns are the actions that the grid sets, `mean`, its 95% confidence interval `ci_low` to
    /// `ci_high`, the uncorrected `modelled` average, and the share of units that are `supported` there.
    pub fn dose_response(&self, questions: &Questions) -> Result<Table> {
        let curve = Curve::new(self, questions)?;
        let column = |name: &str, of: fn(&AverageEffect) -> f64| {
            (name.to_owned(), Column::Numbers(curve.points.iter().map(of).collect()))
        };
        let actions = curve.changes[0].columns().map(|column| self.axis(&curve.changes, column));
        let table = Table::with_distinct_names(actions.chain([
            column("mean", |point| point.estimate),
            column("ci_low", |point| point.interval.map_or(f64::NAN, |interval| interval.0)),
            column("ci_high", |point| point.interval.map_or(f64::NAN, |interval| interval.1)),
            column("modelled", |point| point.modelled),
            column("supported", |point| point.supported),
        ]))?;
        Ok(table.with_notes(curve.notes()))
    }

    /// One column of a grid: its values, or text if any is a step from the unit's own.
    fn axis(&self, changes: &[Change], column: usize) -> (String, Column) {
        let action = &self.model.encoding().actions[column];
        let values = match changes.iter().map(|change| change.fixed(column)).collect::<Option<Vec<_>>>() {
            Some(values) => action.column(values.into_iter()),
            None => {
                Column::Labels(changes.iter().map(|change| Some(change.text(&self.model, column))).collect())
            }
        };
        (action.name().to_owned(), values)
    }
}
