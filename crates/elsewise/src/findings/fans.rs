//! A few units' answers along a sweep, before and after their own record.

use serde::Serialize;

use super::axes::OWN;
use super::order::along;
use super::sample::Sample;
use super::sweep::{Sweep, ask};
use crate::counterfactual::{Questions, Units};
use crate::error::Result;
use crate::model::{Coupling, Model};
use crate::runtime::Runtime;

/// The chosen units lie evenly between these places among all, from a record far below its prediction to one far above.
const PLACES: (f64, f64) = (0.03, 0.97);

/// The middle of one answer's distribution.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Band {
    /// The median, or the chance of a 0/1 outcome.
    pub centre: f64,
    pub middle_50: (f64, f64),
    pub middle_90: (f64, f64),
}

#[derive(Debug, Clone, Serialize)]
pub struct Fan {
    pub unit: String,
    /// The unit's own value of the swept column.
    pub action: Option<String>,
    pub outcome: f64,
    /// Whether the outcome is only known to lie beyond that.
    pub is_censored: bool,
    /// The point of the sweep that is the unit's own action, if one is.
    #[serde(skip)]
    pub own_point: Option<usize>,
    /// One for each point of the sweep; with no sweep, the one prediction.
    pub before: Vec<Band>,
    pub after: Vec<Band>,
}

pub(super) struct FanMaker<'a> {
    pub model: &'a Model,
    pub coupling: Coupling,
    pub runtime: &'a Runtime,
    pub is_binary: bool,
    pub count: usize,
}

impl FanMaker<'_> {
    /// `predicted` holds the centre of each record's prediction.
    pub fn fans(&self, records: &Sample, predicted: &[f64], sweep: Option<&Sweep>) -> Result<Vec<Fan>> {
        if self.count == 0 {
            return Ok(Vec::new());
        }
        let swept = sweep.and_then(|sweep| sweep.action.as_ref());
        let position = self.model.action_columns().iter().position(|action| Some(&action.name) == swept);
        let own = |records: &Sample, row: usize| Some(records.action(position?).text(row)?.into_owned());
        let doses = sweep.and_then(|sweep| sweep.doses.as_deref());
        let is_on_chart = |&row: &usize| match (doses, own(records, row).and_then(|own| own.parse().ok())) {
            (Some(doses), Some(dose)) => (doses[0]..=along(doses, 1.0)).contains(&dose),
            _ => true,
        };
        let mut rows: Vec<usize> = (0..records.len()).filter(is_on_chart).collect();
        if rows.len() < self.count {
            rows = (0..records.len()).collect();
        }
        let innovation = |row: usize| records.outcomes.values[row] - predicted[row];
        rows.sort_by(|&a, &b| innovation(a).total_cmp(&innovation(b)));
        let share = |at: usize| if self.count > 1 { at as f64 / (self.count - 1) as f64 } else { 0.5 };
        let place = |at: usize| PLACES.0 + (PLACES.1 - PLACES.0) * share(at);
        let mut rows = Vec::from_iter((0..self.count).map(|at| along(&rows, place(at))));
        rows.dedup();
        let chosen = records.take(&rows);

        // A curve through the very event that was seen would have a notch there, so it is about a new one.
        let mut coupling = self.coupling;
        coupling.repeat |= doses.is_some();
        let before = self.laws(&self.model.predict(&chosen.table, &coupling, self.runtime)?, sweep)?;
        let after = self.laws(&self.model.abduct(&chosen.table, &coupling, self.runtime)?, sweep)?;
        let fan = |(row, (before, after)): (usize, (Vec<Band>, Vec<Band>))| {
            let action = own(&chosen, row);
            let own_point = sweep.and_then(|sweep| match sweep.action {
                None => Some(0),
                Some(_) if !sweep.held.is_empty() => None,
                Some(_) => {
                    let is_taken = |label: &str| {
                        position.is_some_and(|at| chosen.given(self.model, at, label).contains(&row))
                    };
                    sweep.points.iter().position(|at| at.label == OWN || is_taken(&at.label))
                }
            });
            Fan {
                unit: chosen.name(row),
                action,
                outcome: chosen.outcomes.values[row],
                is_censored: chosen.outcomes.is_censored(row),
                own_point,
                before,
                after,
            }
        };
        Ok(before.into_iter().zip(after).enumerate().map(fan).collect())
    }

    /// For each unit, its law at each point.
    fn laws(&self, units: &Units, sweep: Option<&Sweep>) -> Result<Vec<Vec<Band>>> {
        let questions = match sweep {
            Some(sweep) => sweep.points.iter().map(|point| ask(&point.setting)).collect(),
            None => vec![Questions::own()],
        };
        let mut laws = vec![Vec::new(); units.len()];
        for question in questions {
            for (laws, law) in laws.iter_mut().zip(units.distributions(&question)?) {
                let at = |level: f64| law.as_ref().map_or(f64::NAN, |law| law.outer_quantile(level));
                let chance = law.as_ref().filter(|_| self.is_binary).and_then(|law| law.mean());
                let centre = chance.unwrap_or_else(|| at(0.5));
                laws.push(Band { centre, middle_50: (at(0.25), at(0.75)), middle_90: (at(0.05), at(0.95)) });
            }
        }
        Ok(laws)
    }
}
