//! Grids of actions as users type them: values, ranges, and steps from a unit's own action.

use super::action::ActionVariable;
use super::change::{Change, Step, tidy};
use super::encoding::Encoding;
use crate::error::{Error, Result, refuse};
use crate::settings::ColumnValues;
use crate::spelling::Notation;
use crate::table::{find_name, listing};

/// Each point costs a pass of the model for every unit.
const LARGEST_GRID: usize = 10_000;
/// Ten even steps, which fall on round numbers where the ends do.
const POINTS_OF_A_SPAN: usize = 11;
/// Keeps the end of a range whose count of strides was rounded down.
const ROUNDING: f64 = 1e-9;

impl Encoding {
    pub(crate) fn action_position(&self, name: &str) -> Result<usize> {
        let names = Vec::from_iter(self.actions.iter().map(|action| action.name().to_owned()));
        if names.is_empty() {
            refuse!("cannot set '{name}', since this model has no action: fit it with `action`");
        }
        let position = find_name(&names, name);
        if position.is_err() && self.own_evidence().iter().any(|evidence| evidence.name == name) {
            refuse!(
                "'{name}' is evidence, which no question changes: set one of {}, or name it as an action",
                listing(&names)
            );
        }
        position.map_err(|cause| Error::Input(format!("among the actions, {cause}")))
    }

    /// A setting is parsed at its first `=`, which may be in the name of an action such as `treated (1=yes)`.
    fn with_whole_name(&self, column: &ColumnValues) -> ColumnValues {
        let reparsed = |action: &ActionVariable| {
            let start = action.name().parse::<ColumnValues>().ok()?.to_string();
            let ColumnValues(_, values) = column.to_string().strip_prefix(&start)?.parse().ok()?;
            Some(ColumnValues(action.name().into(), values))
        };
        let is_known = self.actions.iter().any(|action| action.name() == column.0);
        self.actions.iter().filter(|_| !is_known).find_map(reparsed).unwrap_or_else(|| column.clone())
    }

    /// Every combination of the columns' values. The last column changes fastest.
    pub(crate) fn grid(&self, columns: &[ColumnValues]) -> Result<Vec<Change>> {
        let mut points = vec![Change::default()];
        for column in columns {
            let ColumnValues(name, values) = &self.with_whole_name(column);
            let position = self.action_position(name)?;
            if points[0].columns().any(|earlier| earlier == position) {
                refuse!("'{name}' is set twice: give all its values in one list");
            }
            let steps = axis(&self.actions[position], values, LARGEST_GRID / points.len())?;
            let extended = |point: Change| steps.iter().map(move |&step| point.and(position, step));
            points = points.into_iter().flat_map(extended).collect();
        }
        Ok(points)
    }

    /// One end of an effect.
    pub(crate) fn end(&self, columns: &[ColumnValues]) -> Result<Change> {
        match <[Change; 1]>::try_from(self.grid(columns)?) {
            Ok([change]) => Ok(change),
            Err(_) => refuse!("an effect compares two actions: give one value for each column, on each side"),
        }
    }
}

/// The steps that some values stand for, of which there is `room` for so many.
fn axis(action: &ActionVariable, values: &[String], room: usize) -> Result<Vec<Step>> {
    let name = action.name();
    let mut steps = Vec::new();
    for value in values {
        steps.extend(parse_steps(action, value)?);
        if steps.len() > room {
            refuse!("the grid passes the limit of {LARGEST_GRID} questions a unit: ask for fewer values");
        }
    }
    if steps.is_empty() {
        refuse!("'{name}' is set to nothing: give at least one value");
    }
    let has_plus = values.iter().any(|value| value.starts_with('+') && !value.ends_with('%'));
    let has_minus = steps.iter().any(|step| matches!(step, Step::To(value) if *value < 0.0));
    let is_signed = |(least, _): (f64, f64)| has_minus || (action.discrete && least < 0.0);
    if has_plus && action.range().is_some_and(is_signed) {
        refuse!(
            "'{name}' can be negative, so +1 could be a step or a value: write own+1 and own-1 for steps, or 1 and -1 for values"
        );
    }
    Ok(steps)
}

fn parse_steps(action: &ActionVariable, text: &str) -> Result<Vec<Step>> {
    if action.range().is_none() {
        let category = action.parse(text).map(Step::To);
        return Ok(vec![if text == "own" { category.unwrap_or(Step::By(0.0)) } else { category? }]);
    }
    let name = action.name();
    let step = text.strip_prefix("own").unwrap_or(text).trim();
    // Where the table wrote percentages, one with no sign is a value.
    let is_a_value = action.notation == Notation::Percent && step == text && !text.starts_with(['+', '-']);
    if let Some(percent) = step.strip_suffix('%').filter(|_| !is_a_value) {
        if !percent.starts_with(['+', '-']) {
            refuse!(
                "'{text}' is unclear for '{name}': write +{step} or -{step} for a step, or a plain number"
            );
        }
        return Ok(vec![Step::ByPercent(action.parse(percent)?)]);
    }
    let is_a_shift = step.starts_with('+') || (step != text && step.starts_with('-'));
    let parts: Vec<&str> = text.split("..").flat_map(|part| part.split(':')).collect();
    match parts[..] {
        ["own"] => Ok(vec![Step::By(0.0)]),
        [_] if is_a_shift => Ok(vec![Step::By(action.parse(step)?)]),
        [_] => Ok(vec![Step::To(action.parse(text)?)]),
        _ if text.starts_with('+') => {
            refuse!("the range '{text}' of '{name}' holds values, not steps: drop the +, or list the steps")
        }
        [from, to] | [from, to, _] => parse_range(action, text, [from, to], parts.get(2).copied()),
        _ => refuse!("'{text}' is not a range of '{name}': write FROM:TO:STEP"),
    }
}

fn parse_range(
    action: &ActionVariable,
    text: &str,
    ends: [&str; 2],
    stride: Option<&str>,
) -> Result<Vec<Step>> {
    let from = action.parse(ends[0])?;
    let to = action.parse(ends[1])?;
    let stride = match stride {
        Some(stride) => action.parse(stride)?,
        None => (to - from) / (POINTS_OF_A_SPAN - 1) as f64,
    };
    let strides = (to - from) / stride + ROUNDING;
    if !(0.0..LARGEST_GRID as f64).contains(&strides) {
        refuse!(
            "the range '{text}' of '{}' must reach its end in 1 to {LARGEST_GRID} points: write FROM:TO:STEP",
            action.name()
        );
    }
    let size = from.abs().max(to.abs());
    let point = |at: usize| Step::To(tidy(from + at as f64 * stride, size));
    Ok((0..=strides as usize).map(point).collect())
}
