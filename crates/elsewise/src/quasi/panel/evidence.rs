//! What a panel makes of its evidence.
//!
//! A column that is constant in each unit may give that unit a trend of its own. One that changes over time has one
//! slope, and one that differs among the records of a cell adjusts for who they are.

use std::collections::HashMap;

use nalgebra::{DMatrix, DVector};

use super::layout::{Panel, State, Unit};
use crate::error::{Error, Result, refuse};
use crate::estimator::{Absorbed, Cases};
use crate::notes::{Note, NoteKind, Notes};
use crate::nuisance::Regressor;
use crate::numeric::summary::weighted_mean;
use crate::quasi::records::{Inputs, Records, count_of, groups_of, is_constant_in, picked};
use crate::table::listing;

/// A column of fewer levels is more likely what decides the action than a name for groups.
const FEWEST_CLUSTERS: usize = 5;
/// Levels count as starting together only if chance would have made this many units differ from their level.
const FEWEST_EXPECTED_CHANGES: f64 = 8.0;
/// Some cells may be lost or rounded.
const MOSTLY: f64 = 0.95;
/// The usual rule of ten cases for each slope.
const CONTROLS_A_TREND: usize = 10;
/// A category needs so many controls to show its trend, and so do the others.
const FEWEST_IN_A_CATEGORY: usize = 3;
/// With fewer on either side, a learner finds nothing that a line does not.
const FEWEST_TO_LEARN_FROM: usize = 30;
/// Each trend has a slope in every period, and their equations take time by the cube of their number.
const MOST_SLOPES: usize = 1500;
const MOST_CHANGING: usize = 200;

/// Leaves out the columns that restate the design, and takes as the cluster one whose levels start together.
/// Returns whether it did the second.
pub(super) fn audit(records: &mut Records, panel: &Panel, notes: &mut Notes) -> Result<bool> {
    let mut names = records.evidence();
    names.retain(|name| !records.roles.trusts(name));
    if names.is_empty() {
        return Ok(false);
    }
    let units = panel.units_of_records();
    let timing = |(&unit, &cell): (&u32, &u32)| {
        let cell = &panel.cells[cell as usize];
        let start = panel.units[unit as usize].start.map_or(0, |start| start + 1);
        u64::from(start) << 32 | u64::from(cell.period) << 1 | u64::from(cell.action == panel.control)
    };
    let timings = groups_of(units.iter().zip(&panel.of_records).map(timing));
    let (mut restating, mut lagged, mut clusters) = (Vec::new(), Vec::new(), Vec::new());
    for name in names {
        let values = records.values(&name)?;
        if is_constant_in(&timings, &values) {
            restating.push(name);
        } else if is_constant_in(&units, &values) {
            let of_units = Vec::from_iter(panel.units.iter().map(|unit| values[unit.record]));
            clusters.extend(cluster_count(panel, &of_units).map(|count| (count, name)));
        } else if is_an_earlier_outcome(panel, &values) {
            lagged.push(name);
        }
    }
    records.leave_out(&restating, "tells only the period, or who is treated when", notes);
    records.leave_out(&lagged, "is the outcome of the period before, which the action changes", notes);
    let Some((count, name)) = clusters.into_iter().min().filter(|_| records.roles.cluster.is_none()) else {
        return Ok(false);
    };
    let text = format!(
        "the units in each of the {count} levels of '{name}' start together, so that is taken as the `cluster`; `trust` keeps \
         it as plain evidence"
    );
    notes.add(Note::new(NoteKind::Guess, text));
    records.roles.evidence.iter_mut().for_each(|evidence| evidence.retain(|other| *other != name));
    records.roles.cluster = Some(name);
    Ok(true)
}

/// How many levels a column of the units has, if each level's units start together beyond chance.
fn cluster_count(panel: &Panel, values: &[f64]) -> Option<usize> {
    let levels = groups_of(values.iter().map(|value| value.to_bits()));
    let starts = Vec::from_iter(panel.units.iter().map(|unit| unit.start.map_or(f64::INFINITY, f64::from)));
    let mut sizes = HashMap::<u64, usize>::new();
    starts.iter().for_each(|start| *sizes.entry(start.to_bits()).or_default() += 1);
    let chance_of_a_change =
        1.0 - sizes.values().map(|size| size.pow(2)).sum::<usize>() as f64 / starts.len().pow(2) as f64;
    let count = count_of(&levels);
    let is_beyond_chance = (starts.len() - count) as f64 * chance_of_a_change >= FEWEST_EXPECTED_CHANGES;
    let is_named = values.iter().all(|value| !value.is_nan());
    (count >= FEWEST_CLUSTERS && is_named && is_beyond_chance && is_constant_in(&levels, &starts))
        .then_some(count)
}

fn is_an_earlier_outcome(panel: &Panel, values: &[f64]) -> bool {
    let (mut compared, mut equal) = (0.0, 0.0);
    for (&cell, &value) in panel.of_records.iter().zip(values).filter(|(cell, _)| **cell > 0) {
        let [before, own] = [cell - 1, cell].map(|at| &panel.cells[at as usize]);
        if before.period + 1 == own.period && before.observed != own.observed {
            compared += 1.0;
            equal += f64::from((value - before.observed).abs() <= 1e-6 * value.abs());
        }
    }
    equal > MOSTLY * compared
}

/// The evidence by how it varies.
pub(super) struct Evidence {
    /// The columns that are constant in each unit.
    pub lasting: Vec<String>,
    /// A row for each cell, and a column for each input that changes over time.
    pub changing: DMatrix<f64>,
    /// Those of its columns, with their names, that nobody has vouched for as coming before the action.
    pub doubted: Vec<(usize, String)>,
}

impl Evidence {
    /// It also adjusts the cells' outcomes for what differs among their records.
    pub(super) fn read(records: &Records, panel: &mut Panel) -> Result<Self> {
        let (mut lasting, mut changing, mut of_records) = (Vec::new(), Vec::new(), Vec::new());
        let names = records.evidence();
        let units = if names.is_empty() { Vec::new() } else { panel.units_of_records() };
        for name in names {
            let values = records.values(&name)?;
            match (is_constant_in(&units, &values), is_constant_in(&panel.of_records, &values)) {
                (true, _) => lasting.push(name),
                (_, true) => changing.push(name),
                _ => of_records.push(name),
            }
        }
        if !of_records.is_empty() {
            adjust_for_records(records, &of_records, panel)?;
        }
        if changing.is_empty() {
            return Ok(Self { lasting, changing: DMatrix::zeros(panel.cells.len(), 0), doubted: Vec::new() });
        }
        let mut of_cells = vec![0; panel.cells.len()];
        panel.of_records.iter().enumerate().for_each(|(record, &cell)| of_cells[cell as usize] = record);
        let Inputs { names, values: inputs, .. } = records.inputs(&changing, &of_cells)?;
        let most = MOST_CHANGING.min(panel.cells.iter().filter(|cell| cell.is_control()).count() / 4);
        if inputs.ncols() > most {
            refuse!(
                "the evidence that changes over time has {} columns and categories, and this panel can bear {most}: name fewer \
                 of {} in `evidence`",
                inputs.ncols(),
                listing(&changing)
            );
        }
        let is_of = |input: &str, column: &str| {
            input.strip_prefix(column).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        };
        let doubt = |(at, input): (usize, &String)| {
            let column =
                changing.iter().filter(|column| is_of(input, column)).max_by_key(|column| column.len())?;
            (records.call.roles.evidence.is_none() && !records.roles.trusts(column))
                .then(|| (at, column.clone()))
        };
        let doubted = names.iter().enumerate().filter_map(doubt).collect();
        Ok(Self { lasting, changing: inputs, doubted })
    }
}

/// The slopes come from comparing the records of one cell, so no treatment or shock can bias them.
fn adjust_for_records(records: &Records, names: &[String], panel: &mut Panel) -> Result<()> {
    let inputs = records.inputs(names, &Vec::from_iter(0..records.len()))?.values;
    let mut columns = inputs.clone().insert_column(inputs.ncols(), 0.0);
    columns.column_mut(inputs.ncols()).copy_from_slice(&records.outcomes);
    let cases = Cases { levels: std::slice::from_ref(&panel.of_records), weights: &records.weights };
    let fitted = Absorbed::new(cases, columns)
        .ok_or_else(|| Error::Input("the outcomes are too large to square".into()))?;
    let parts = inputs * &fitted.slopes;
    let usual = parts.mean();
    for (record, &cell) in panel.of_records.iter().enumerate() {
        let cell = &mut panel.cells[cell as usize];
        cell.outcome -= records.weights[record] / cell.weight * (parts[record] - usual);
    }
    Ok(())
}

/// The lasting evidence, as what units' trends may follow.
pub(super) struct Trends<'a> {
    records: &'a Records<'a>,
    panel: &'a Panel,
    names: &'a [String],
    /// A record of each unit.
    firsts: Vec<usize>,
    /// The units that are still untreated when the last treated cell is seen.
    controls: Vec<usize>,
}

impl<'a> Trends<'a> {
    pub(super) fn new(records: &'a Records, panel: &'a Panel, names: &'a [String]) -> Self {
        let end = panel.end();
        let stops = panel.has_a_pause();
        let is_a_control = |&at: &usize| stops || panel.units[at].start.is_none_or(|start| start > end);
        let controls = (0..panel.units.len()).filter(is_a_control).collect();
        Self { records, panel, names, firsts: panel.units.iter().map(|unit| unit.record).collect(), controls }
    }

    /// A column for each unit. `residuals` are the cells', under trends that are all alike.
    ///
    /// Beside the columns as they are stand two learned functions of them: a unit's trend, and its chance of being
    /// treated. Either may make up for the other's errors.
    pub(super) fn features(&self, residuals: &[f64], notes: &mut Notes) -> Result<Vec<DVector<f64>>> {
        let room =
            (self.controls.len() / CONTROLS_A_TREND).min((MOST_SLOPES / self.panel.periods.len()).max(1) - 1);
        let Inputs { names, values, .. } = self.records.inputs(self.names, &self.firsts)?;
        let (shown, unshown): (Vec<_>, Vec<_>) =
            (0..names.len()).partition(|&at| self.is_shown(values.column(at).as_slice()));
        let mut features = self.learned(residuals)?;
        let is_learned = !features.is_empty();
        let has_room = features.len() + shown.len() <= room;
        features.extend(shown.iter().filter(|_| has_room).map(|&at| values.column(at).into_owned()));
        features.truncate(room);

        let unused = if has_room || is_learned { unshown } else { Vec::from_iter(0..names.len()) };
        let unused = Vec::from_iter(unused.into_iter().map(|at| names[at].clone()));
        let text = format!(
            "the controls are too few to show a trend for {}, which is taken to be the usual one",
            listing(&unused)
        );
        notes.extend((!unused.is_empty()).then(|| Note::new(NoteKind::Explanation, text)));
        Ok(features)
    }

    /// Whether enough controls differ from the others in it.
    fn is_shown(&self, values: &[f64]) -> bool {
        let mut sizes = HashMap::<u64, usize>::new();
        self.controls.iter().for_each(|&unit| *sizes.entry(values[unit].to_bits()).or_default() += 1);
        self.controls.len() - sizes.into_values().max().unwrap_or(0) >= FEWEST_IN_A_CATEGORY
    }

    fn learned(&self, residuals: &[f64]) -> Result<Vec<DVector<f64>>> {
        let Self { records, panel, .. } = *self;
        if self.controls.len() < FEWEST_TO_LEARN_FROM {
            return Ok(Vec::new());
        }
        let regressor = Regressor {
            evidence: records.columns(self.names, &self.firsts)?,
            weights: &picked(&records.weights, &self.firsts),
            clusters: &Vec::from_iter(panel.units.iter().map(|unit| unit.cluster)),
            seed: records.call.settings.seed,
            runtime: records.call.runtime,
        };
        let treated_cells = panel.cells.iter().filter(|cell| cell.is_treated());
        let usual_start =
            weighted_mean(treated_cells.map(|cell| (cell.start() as f64, cell.weight))).round() as u32;
        let change = |unit: &Unit| {
            let [before, after] = [false, true].map(|is_after| {
                let side = panel
                    .positions(unit, State::Control)
                    .filter(|&at| (panel.cells[at].period >= usual_start) == is_after);
                weighted_mean(side.map(|at| (residuals[at], 1.0)))
            });
            after - before
        };
        let mut changes = vec![f64::NAN; panel.units.len()];
        self.controls.iter().for_each(|&unit| changes[unit] = change(&panel.units[unit]));
        let treated = Vec::from_iter(panel.units.iter().map(|unit| f64::from(panel.is_treated(unit))));
        let has_many_treated = treated.iter().sum::<f64>() >= FEWEST_TO_LEARN_FROM as f64;

        let mut features = Vec::new();
        for targets in [Some(changes), has_many_treated.then_some(treated)].into_iter().flatten() {
            let means = DVector::from(regressor.means(&targets)?);
            // What a learner finds in noise differs by fold, and would only add to that noise.
            let known = || means.iter().zip(&targets).filter(|(_, target)| !target.is_nan());
            let usual = weighted_mean(known().map(|(_, &target)| (target, 1.0)));
            let gain: f64 =
                known().map(|(mean, target)| (target - usual).powi(2) - (target - mean).powi(2)).sum();
            features.extend(
                (gain > 0.0 && means.variance() > 0.0)
                    .then(|| means.add_scalar(-usual) / means.variance().sqrt()),
            );
        }
        Ok(features)
    }
}
