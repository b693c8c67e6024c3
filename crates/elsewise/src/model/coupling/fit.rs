//! What a fit adds to the coupling: that of any repeats, and the model's own error.

use std::collections::BTreeMap;

use super::ActionPosition;
use super::kernel::unshared_error;
use super::repeats::{FEWEST_UNITS, Repeats, Series};
use crate::crossfit::Plan;
use crate::distribution::Observation;
use crate::error::Result;
use crate::model::{Model, Prediction};
use crate::notes::{Note, NoteKind};
use crate::numeric::Key;
use crate::numeric::summary::standard_deviation;

/// Records that are scored, from so many units.
const MOST_UNITS: usize = 2000;
const MOST_RECORDS_OF_A_UNIT: usize = 400;
const PROBED_ROWS: usize = 240;
/// The squared error of an effect, over its variance among the members, which share most of their rows.
const ERROR_OVER_DISAGREEMENT: f64 = 5.0;
const LARGEST_ERROR: f64 = 0.5;

/// The rows of each unit that has several, in random order. Copies of a record count once.
fn repeated_rows(plan: &Plan) -> Vec<Vec<usize>> {
    let (data, mut units) = (plan.data, BTreeMap::<Key, Vec<(Key, usize)>>::new());
    for (row, unit) in data.units.iter().enumerate().filter_map(|(row, unit)| Some((row, (*unit)?))) {
        let record = data
            .action(row)
            .iter()
            .chain([&data.outcomes[row]])
            .fold(unit, |key, value| key.with(value.to_bits()));
        units.entry(unit).or_default().push((record, row));
    }
    units.retain(|_, rows| rows.len() > 1);
    // Whole numbers are often the same twice, but not in nearly every unit.
    let are_copies = |rows: &&Vec<(Key, usize)>| rows.iter().all(|one| one.0 == rows[0].0);
    let keeps_copies =
        data.outcome_scale.whole_numbers && 50 * units.values().filter(are_copies).count() < 49 * units.len();
    let distinct = |mut rows: Vec<(Key, usize)>| {
        rows.sort_unstable();
        rows.dedup_by(|a, b| a.0 == b.0 && !keeps_copies);
        // Equal records must not stay together.
        rows[0].0.stream().shuffle(&mut rows);
        Vec::from_iter(rows.into_iter().map(|(_, row)| row).take(MOST_RECORDS_OF_A_UNIT))
    };
    units.into_values().map(distinct).filter(|rows| rows.len() > 1).take(MOST_UNITS).collect()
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
        let changes = |unit: &&Series| unit.iter().any(|record| record.0.squared_distance(&unit[0].0) > 0.0);
        let text = format!(
            "the coupling is estimated from {} units with several records, and answers allow for that estimate's error. \
             It holds if a record does not change the unit; `shared`, `noise` and `reach` overrule it",
            units.len()
        );
        let limit = "hardly any unit was measured under different actions, so how much follows it to another is still \
                     mostly assumed: declare it with `shared`, or see `any_coupling`";
        let is_open =
            !data.encoding.actions.is_empty() && series.iter().filter(changes).count() < FEWEST_UNITS;
        Ok(self.amended(|description| {
            (description.repeats, description.shares) = (Some(repeats), shares);
            description.training.tell(Note::new(NoteKind::Choice, text));
            is_open.then(|| description.training.tell(Note::new(NoteKind::Explanation, limit)));
        }))
    }

    /// The share of a score's variance that is the model's error at one action and not at a distant one. It is what the
    /// members' disagreement on effects tells, plus the error of each class's mean.
    pub(in crate::model) fn own_error(&self, plan: &Plan) -> f64 {
        let (data, encoding) = (plan.data, self.encoding());
        let probed = Vec::from_iter(
            plan.folds.sample(PROBED_ROWS).rows_of(|_| true).into_iter().map(|row| row as usize),
        );
        let (own, mut swapped, mut apart) =
            (data.rows.take(&probed), data.rows.take(&probed), f64::MIN_POSITIVE);
        for (at, &next) in probed.iter().cycle().skip(1).take(probed.len()).enumerate() {
            encoding.write_action(data.action(next), swapped.row_mut(at));
            let [one, other] = [probed[at], next].map(|row| ActionPosition::of(encoding, data.action(row)));
            apart += unshared_error(one.squared_distance(&other));
        }
        let members = if self.training().cross_fitted { plan.folds.len() } else { 1 };
        // For each member, the scores that it gives to the middles of the pool's laws.
        let scores = [own, swapped].map(|rows| {
            let under = |fold: Option<u8>| self.predictions(&rows, &vec![fold; rows.len()], false);
            let middle = |Prediction { mixture, .. }: Prediction| match data
                .outcome_scale
                .observe(data.outcome_scale.record(mixture.at_score(0.0)))
            {
                Observation::Between(f64::NEG_INFINITY, end)
                | Observation::Between(end, _)
                | Observation::Exactly(end) => end,
            };
            let middles = Vec::from_iter(under(None).into_iter().map(middle));
            let of_member = |member: usize| {
                let scores = under(Some(member as u8))
                    .into_iter()
                    .zip(&middles)
                    .map(|(one, &middle)| one.mixture.score(middle));
                Vec::from_iter(scores.map(|score| score.clamp(-3.0, 3.0)))
            };
            Vec::from_iter((0..members).map(of_member))
        });
        let variance = |at: usize| {
            standard_deviation(&Vec::from_iter(
                (0..members).map(|member| scores[1][member][at] - scores[0][member][at]),
            ))
            .powi(2)
        };
        let disagreement = (0..probed.len()).map(variance).sum::<f64>() / (2.0 * apart.max(1.0));
        let classes: usize = encoding.actions.iter().map(|action| action.classes.len()).sum();
        (ERROR_OVER_DISAGREEMENT * disagreement + classes as f64 / data.len() as f64).min(LARGEST_ERROR)
    }
}
