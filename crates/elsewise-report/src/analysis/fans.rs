//! A few units' answers along a sweep, before and after their own record.

use elsewise::{Coupling, Model, Questions, Result, Runtime, Units};
use serde::Serialize;

use super::columns::along;
use super::records::Records;
use super::sweep::{OWN, Sweep, ask};

/// Where the chosen units lie among all, from the record furthest below its prediction to the furthest above.
const PLACES: [f64; 6] = [0.03, 0.15, 0.4, 0.6, 0.85, 0.97];

/// One answer's law.
#[derive(Debug, Clone, Copy, Serialize)]
pub(super) struct Law {
    /// The median, or the chance of a 0/1 outcome.
    pub centre: f64,
    pub middle_50: (f64, f64),
    pub middle_90: (f64, f64),
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct Fan {
    pub unit: String,
    /// The unit's own value of the swept column.
    pub action: Option<String>,
    pub outcome: f64,
    /// The point of the sweep that is the unit's own action, if one is.
    #[serde(skip)]
    pub own_point: Option<usize>,
    /// One for each point of the sweep; with no sweep, the one prediction.
    pub before: Vec<Law>,
    pub after: Vec<Law>,
}

pub(super) struct FanMaker<'a> {
    pub model: &'a Model,
    pub coupling: Coupling,
    pub runtime: &'a Runtime,
    pub is_binary: bool,
}

impl FanMaker<'_> {
    /// `predicted` holds the centre of each record's prediction.
    pub fn fans(&self, records: &Records, predicted: &[f64], sweep: Option<&Sweep>) -> Result<Vec<Fan>> {
        let swept = sweep.and_then(|sweep| sweep.action.as_ref());
        let position = self.model.action_columns().iter().position(|action| Some(&action.name) == swept);
        let own = |records: &Records, row: usize| Some(records.action(position?).text(row)?.into_owned());
        let doses = sweep.and_then(|sweep| sweep.doses.as_deref());
        let is_on_chart = |&row: &usize| match (doses, own(records, row).and_then(|own| own.parse().ok())) {
            (Some(doses), Some(dose)) => (doses[0]..=along(doses, 1.0)).contains(&dose),
            _ => true,
        };
        let mut rows: Vec<usize> = (0..records.len()).filter(is_on_chart).collect();
        if rows.len() < PLACES.len() {
            rows = (0..records.len()).collect();
        }
        let surprise = |row: usize| records.outcomes[row] - predicted[row];
        rows.sort_by(|&a, &b| surprise(a).total_cmp(&surprise(b)));
        let mut rows = PLACES.map(|place| along(&rows, place)).to_vec();
        rows.dedup();
        let chosen = records.take(&rows);

        // A curve through the very event that was seen would have a notch there, so it is about a new one.
        let mut coupling = self.coupling;
        coupling.repeat |= doses.is_some();
        let before = self.laws(&self.model.predict(&chosen.table, &coupling, self.runtime)?, sweep)?;
        let after = self.laws(&self.model.abduct(&chosen.table, &coupling, self.runtime)?, sweep)?;
        let fan = |(row, (before, after)): (usize, (Vec<Law>, Vec<Law>))| {
            let action = own(&chosen, row);
            let own_point = sweep.and_then(|sweep| match sweep.action {
                None => Some(0),
                Some(_) if !sweep.held.is_empty() => None,
                Some(_) => {
                    sweep.points.iter().position(|at| at.label == OWN || Some(&at.label) == action.as_ref())
                }
            });
            Fan { unit: chosen.name(row), action, outcome: chosen.outcomes[row], own_point, before, after }
        };
        Ok(before.into_iter().zip(after).enumerate().map(fan).collect())
    }

    /// For each unit, its law at each point.
    fn laws(&self, units: &Units, sweep: Option<&Sweep>) -> Result<Vec<Vec<Law>>> {
        let questions = match sweep {
            Some(sweep) => sweep.points.iter().map(|point| ask(&point.setting)).collect(),
            None => vec![Questions::own()],
        };
        let mut laws = vec![Vec::new(); units.len()];
        for question in questions {
            for (laws, law) in laws.iter_mut().zip(units.distributions(&question)?) {
                let at = |level: f64| law.as_ref().map_or(f64::NAN, |law| law.quantile(level));
                let chance = law.as_ref().filter(|_| self.is_binary).and_then(|law| law.mean());
                let centre = chance.unwrap_or_else(|| at(0.5));
                laws.push(Law { centre, middle_50: (at(0.25), at(0.75)), middle_90: (at(0.05), at(0.95)) });
            }
        }
        Ok(laws)
    }
}
