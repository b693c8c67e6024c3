//! The coupling of a training table's repeats.

use std::collections::BTreeMap;

use super::ActionPosition;
use super::repeats::{FEWEST_UNITS, Repeats, Series};
use crate::crossfit::Plan;
use crate::error::Result;
use crate::model::{Model, Prediction};
use crate::notes::{Note, NoteKind};
use crate::numeric::Key;

/// Records that are scored, from so many units.
const MOST_UNITS: usize = 2000;
const MOST_RECORDS_OF_A_UNIT: usize = 400;
/// Two records that differ by less than this share of the outcome's spread are one that was saved twice.
const ROUNDING: f64 = 1e-3;

/// The rows of each unit that has several, in random order. Copies of a record count once.
fn repeated_rows(plan: &Plan) -> Vec<Vec<usize>> {
    let data = plan.data;
    let mut named =
        Vec::from_iter(data.units.iter().enumerate().filter_map(|(row, unit)| Some(((*unit)?, row))));
    named.sort_unstable();
    let repeated = named.chunk_by(|a, b| a.0 == b.0).filter(|rows| rows.len() > 1);
    let units: BTreeMap<Key, Vec<usize>> =
        repeated.map(|rows| (rows[0].0, rows.iter().map(|&(_, row)| row).collect())).collect();
    let action = |row: usize| data.action(row).iter().fold(Key(0), |key, value| key.with(value.to_bits()));
    let is_copy = |one: usize, other: usize| {
        action(one) == action(other)
            && (data.outcomes[one] - data.outcomes[other]).abs() <= ROUNDING * data.outcome_scale.spread
    };
    // Whole numbers are often the same twice, but not in nearly every unit.
    let are_copies = |rows: &&Vec<usize>| rows.iter().all(|&row| is_copy(row, rows[0]));
    let keeps_copies =
        data.outcome_scale.whole_numbers && 50 * units.values().filter(are_copies).count() < 49 * units.len();
    let distinct = |(unit, mut rows): (Key, Vec<usize>)| {
        rows.sort_by(|&a, &b| action(a).cmp(&action(b)).then(data.outcomes[a].total_cmp(&data.outcomes[b])));
        rows.dedup_by(|a, b| is_copy(*a, *b) && !keeps_copies);
        unit.stream().shuffle(&mut rows);
        rows.truncate(MOST_RECORDS_OF_A_UNIT);
        rows
    };
    units.into_iter().map(distinct).filter(|rows| rows.len() > 1).take(MOST_UNITS).collect()
}

impl Model {
    /// The same model, with the coupling of its training units' repeats if there are enough.
    pub(in crate::model) fn with_coupling_of_repeats(self, plan: &Plan) -> Result<Self> {
        let (data, units) = (plan.data, repeated_rows(plan));
        if units.len() < FEWEST_UNITS {
            return Ok(self);
        }
        let series = |rows: &Vec<usize>| {
            let folds = Vec::from_iter(rows.iter().map(|&row| self.folds.find(data.fingerprint(row))));
            let record = |(&row, prediction): (&usize, Prediction)| {
                (
                    ActionPosition::of(&data.encoding, data.action(row)),
                    prediction.mixture.score_range(data.observations[row]),
                )
            };
            Ok(rows.iter().zip(self.predictions(&data.rows.take(rows), &folds, false)).map(record).collect())
        };
        let series: Vec<Series> = plan.meter.runtime.map(&units, series)?;
        let (repeats, shares) = Repeats::learn(&series, plan.meter.runtime)?;
        let text = format!(
            "the coupling is estimated from {} units with several records, and answers allow for that estimate's error. \
             It holds if a record does not change the unit; `shared`, `noise` and `reach` overrule it",
            units.len()
        );
        Ok(self.amended(|description| {
            description.training.tell(Note::new(NoteKind::Choice, text));
            repeats.caveats().for_each(|note| description.training.tell(note));
            (description.repeats, description.shares) = (Some(repeats), shares);
        }))
    }
}
