//! The average dose-response curve.

use super::AverageEffect;
use super::average::Tally;
use super::pseudo_outcome::{PseudoOutcome, pseudo_outcomes};
use crate::data::cells;
use crate::error::{Result, refuse};
use crate::query::{Change, Questions, Units};
use crate::table::{Column, Table};

impl Units {
    /// The average outcome if all these abducted units got each action of a grid, estimated as in
    /// [`Self::average_effect`] and kept within the outcome's bounds.
    ///
    /// The columns are the actions that the grid sets, `mean`, its 95% confidence interval `ci_low` to
    /// `ci_high`, the uncorrected `modelled` average, and the share of units that are `supported` there.
    pub fn dose_response(&self, questions: &Questions) -> Result<Table> {
        let (changes, recording) = (questions.changes(&self.model)?, self.model.recording());
        let (method, values) = pseudo_outcomes(self, &changes)?;
        if values.iter().all(Option::is_none) {
            refuse!("no unit has both an action and an outcome, so there is nothing to average");
        }
        let clusters = cells::group_by_id(&self.ids);
        let point = |change: usize| {
            let standardised = |&row: &usize| {
                let value = values[row].as_ref()?[change];
                let [modelled, corrected] = [value.modelled, value.corrected].map(|y| recording.latent(y));
                Some(PseudoOutcome { modelled, corrected, ..value })
            };
            let mut tally = Tally::default();
            clusters.iter().for_each(|cluster| tally.add_cluster(cluster.iter().filter_map(standardised)));
            tally.finish((recording.centre, recording.unit), method)
        };
        let points: Vec<AverageEffect> = (0..changes.len()).map(point).collect();

        let (lowest, highest) = recording.bounds();
        let outcomes = |name: &str, of: fn(&AverageEffect) -> f64| {
            let bounded = points.iter().map(|point| of(point).clamp(lowest, highest));
            (name.to_owned(), Column::Numbers(bounded.collect()))
        };
        let actions = changes[0].columns().map(|column| self.axis(&changes, column));
        Table::with_distinct_names(actions.chain([
            outcomes("mean", |point| point.estimate),
            outcomes("ci_low", |point| point.interval.map_or(f64::NAN, |interval| interval.0)),
            outcomes("ci_high", |point| point.interval.map_or(f64::NAN, |interval| interval.1)),
            outcomes("modelled", |point| point.modelled),
            ("supported".into(), Column::Numbers(points.iter().map(|point| point.supported).collect())),
        ]))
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
