//! Grids of actions as users type them: values, ranges, and steps from a unit's own action.

use crate::data::ActionVariable;
use crate::error::{Error, Result, refuse};
use crate::model::Model;
use crate::spelling::Notation;
use crate::table::{find_name, listing};

const LARGEST_GRID: usize = 10_000;
const POINTS_OF_A_SPAN: usize = 11;

/// One value on a grid's axis.
#[derive(Debug, Clone, Copy)]
enum Step {
    To(f64),
    By(f64),
    ByPercent(f64),
}

/// One point of a grid: what is done to some columns of a unit's own action.
#[derive(Debug, Clone, Default)]
pub(crate) struct Change(Vec<(usize, Step)>);

impl Change {
    pub(crate) fn columns(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|(column, _)| *column)
    }

    /// Sets the given columns to the given values.
    pub(crate) fn to(values: impl Iterator<Item = (usize, f64)>) -> Self {
        Self(values.map(|(column, value)| (column, Step::To(value))).collect())
    }

    /// The value that a column gets whatever it was, if there is one.
    pub(crate) fn fixed(&self, column: usize) -> Option<f64> {
        self.0.iter().find_map(|&(at, step)| match step {
            Step::To(value) if at == column => Some(value),
            _ => None,
        })
    }

    pub(crate) fn keeps(&self, column: usize) -> bool {
        self.0.iter().all(|&(at, step)| at != column || matches!(step, Step::By(0.0)))
    }

    /// The same change, after which a column is multiplied by `factor`. None if that column is shifted.
    pub(crate) fn scaled(&self, column: usize, factor: f64) -> Option<Self> {
        let scaled = |&(at, step): &(usize, Step)| match step {
            _ if at != column => Some((at, step)),
            Step::To(value) => Some((at, Step::To(factor * value))),
            Step::ByPercent(percent) => Some((at, Step::ByPercent((100.0 + percent) * factor - 100.0))),
            Step::By(shift) => (shift == 0.0).then_some((at, Step::ByPercent(100.0 * factor - 100.0))),
        };
        self.0.iter().map(scaled).collect::<Option<_>>().map(Self)
    }

    pub(crate) fn apply(&self, action: &mut [f64]) {
        self.0.iter().for_each(|&(column, step)| action[column] = step.from(action[column]));
    }

    /// Each column that it names, with [`Self::text`].
    pub(crate) fn setting(&self, model: &Model) -> Vec<(String, String)> {
        let name = |column: usize| model.encoding().actions[column].name().to_owned();
        self.columns().map(|column| (name(column), self.text(model, column))).collect()
    }

    /// What is done to a column, as a user would type it.
    pub(crate) fn text(&self, model: &Model, column: usize) -> String {
        match self.0.iter().find(|(at, _)| *at == column).map(|(_, step)| *step) {
            Some(Step::To(value)) => model.encoding().actions[column].text(value),
            Some(Step::By(shift)) if shift != 0.0 => format!("own{shift:+}"),
            Some(Step::ByPercent(percent)) => format!("own{percent:+}%"),
            _ => "own".into(),
        }
    }
}

pub(crate) fn action_position(model: &Model, name: &str) -> Result<usize> {
    let names: Vec<String> = model.encoding().actions.iter().map(|action| action.name().to_owned()).collect();
    if names.is_empty() {
        refuse!("cannot set '{name}', since this model has no action: fit it with `action`");
    }
    if find_name(&names, name).is_err()
        && model.roles().evidence.iter().flatten().any(|evidence| evidence == name)
    {
        refuse!(
            "'{name}' is evidence, which no question changes: set one of {}, or fit with it as an action",
            listing(&names)
        );
    }
    find_name(&names, name).map_err(|cause| Error::Input(format!("among the model's actions, {cause}")))
}

pub(super) fn grid(model: &Model, columns: &[(String, Vec<String>)]) -> Result<Vec<Change>> {
    let mut points = vec![Change::default()];
    for (name, values) in columns {
        let position = action_position(model, name)?;
        if points[0].columns().any(|earlier| earlier == position) {
            refuse!("'{name}' is set twice: give all its values in one list");
        }
        let (action, mut steps) = (&model.encoding().actions[position], Vec::new());
        for value in values {
            steps.extend(parse_steps(action, value)?);
            if points.len() * steps.len() > LARGEST_GRID {
                refuse!("the grid passes the limit of {LARGEST_GRID} questions a unit: ask for fewer values");
            }
        }
        if steps.is_empty() {
            refuse!("'{name}' is set to nothing: give at least one value");
        }
        let has_plus = values.iter().any(|value| value.starts_with('+') && !value.ends_with('%'));
        let has_minus = steps.iter().any(|step| matches!(step, Step::To(value) if *value < 0.0));
        if has_plus && action.range().is_some_and(|(least, _)| has_minus || (action.discrete && least < 0.0))
        {
            refuse!(
                "'{name}' can be negative, so +1 could be a step or a value: write own+1 and own-1 for steps, or 1 and -1 for values"
            );
        }
        let extended = |point: &Change, step: Step| Change([&point.0[..], &[(position, step)]].concat());
        points = points.iter().flat_map(|point| steps.iter().map(|&step| extended(point, step))).collect();
    }
    Ok(points)
}

fn parse_steps(action: &ActionVariable, text: &str) -> Result<Vec<Step>> {
    if action.range().is_none() {
        let category = action.parse(text).map(Step::To);
        return Ok(vec![if text == "own" { category.unwrap_or(Step::By(0.0)) } else { category? }]);
    }
    let (name, step) = (action.name(), text.strip_prefix("own").unwrap_or(text).trim());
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
    let parts: Vec<&str> = text.split("..").flat_map(|part| part.split(':')).collect();
    match parts[..] {
        ["own"] => Ok(vec![Step::By(0.0)]),
        [_] if step.starts_with('+') || (step != text && step.starts_with('-')) => {
            Ok(vec![Step::By(action.parse(step)?)])
        }
        [_] => Ok(vec![Step::To(action.parse(text)?)]),
        _ if text.starts_with('+') => {
            refuse!("the range '{text}' of '{name}' holds values, not steps: drop the +, or list the steps")
        }
        [from, to] | [from, to, _] => {
            let (from, to) = (action.parse(from)?, action.parse(to)?);
            let stride = parts
                .get(2)
                .map_or(Ok((to - from) / (POINTS_OF_A_SPAN - 1) as f64), |stride| action.parse(stride))?;
            let strides = (to - from) / stride + 1e-9;
            if !(0.0..LARGEST_GRID as f64).contains(&strides) {
                refuse!(
                    "the range '{text}' of '{name}' must reach its end in 1 to {LARGEST_GRID} points: write FROM:TO:STEP"
                );
            }
            Ok((0..=strides as usize)
                .map(|i| Step::To(tidy(from + i as f64 * stride, from.abs().max(to.abs()))))
                .collect())
        }
        _ => refuse!("'{text}' is not a range of '{name}': write FROM:TO:STEP"),
    }
}

/// Drops the rounding error of arithmetic on numbers of the given size, so that 0.1 + 0.2 is the 0.3 of the table.
fn tidy(value: f64, size: f64) -> f64 {
    let decimals = (14.0 - size.log10().ceil()).clamp(0.0, 320.0) as usize;
    format!("{value:.decimals$}").parse().unwrap_or(value) + 0.0
}

impl Step {
    fn from(self, own: f64) -> f64 {
        let shift = match self {
            Self::To(value) => return value,
            Self::By(shift) => shift,
            Self::ByPercent(percent) => own * percent / 100.0,
        };
        if shift == 0.0 {
            own
        } else {
            tidy(own + shift, own.abs().max(shift.abs())).clamp(f64::MIN, f64::MAX)
        }
    }
}
