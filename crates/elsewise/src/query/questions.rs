//! What is asked: which unit, under which action.

use std::collections::HashMap;

use super::Units;
use crate::data::{ActionVariable, cells};
use crate::error::{Error, Result, refuse};
use crate::fitted::Model;
use crate::table::{Column, Table, find_name, listing};

const LARGEST_GRID: usize = 10_000;
const POINTS_OF_A_SPAN: usize = 11;

/// The actions to ask about. A column that is not named keeps the unit's own value.
#[derive(Debug, Clone)]
pub struct Questions(Kind);

#[derive(Debug, Clone)]
enum Kind {
    /// Each column with the values to set, as typed.
    Grid(Vec<(String, Vec<String>)>),
    Listed(Table),
    /// The unit of each row of the table, by position.
    Aligned(Vec<usize>, Table),
}

/// One value on a grid's axis.
#[derive(Debug, Clone, Copy)]
enum Step {
    To(f64),
    By(f64),
    ByPercent(f64),
}

/// Questions in the order asked, with every action spelled out. NaN is an own action that is not known.
pub(crate) struct Asked {
    pub units: Vec<usize>,
    pub actions: Vec<f64>,
}

impl Asked {
    /// The questions' positions, with each unit's together.
    pub(super) fn by_unit(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.units.len()).collect();
        order.sort_by_key(|&question| self.units[question]);
        order
    }
}

impl Questions {
    /// Each unit under its own action.
    pub fn own() -> Self {
        Self(Kind::Grid(Vec::new()))
    }

    /// Every unit under every combination of the given values; the last column changes fastest.
    ///
    /// A value is a category, a number, a range `0:20:5` (from, to, step), a span `0:20` or `0..20` of 11
    /// points, the unit's `own` value, or a step from it: `+10%`, `-10%`, `+1`, `own-1`.
    pub fn grid(columns: Vec<(String, Vec<String>)>) -> Self {
        Self(Kind::Grid(columns))
    }

    /// A grid from settings such as `price=5,10`. A value with a comma goes in double quotes.
    pub fn parse<S: AsRef<str>>(settings: &[S]) -> Result<Self> {
        let column = |setting: &S| {
            let Some((name, list)) = setting.as_ref().split_once('=') else {
                refuse!("'{}' sets nothing: write COLUMN=VALUE,VALUE,…", setting.as_ref());
            };
            let mut quoted = false;
            let values = list.split(|character| {
                quoted ^= character == '"';
                character == ',' && !quoted
            });
            Ok((
                name.trim().to_owned(),
                values.map(|value| value.trim().trim_matches('"').to_owned()).collect(),
            ))
        };
        settings.iter().map(column).collect::<Result<_>>().map(Self::grid)
    }

    /// One question a row: the unit's id (or its `row` number if it has none) and action columns.
    /// A blank action keeps the unit's own.
    pub fn listed(table: Table) -> Self {
        Self(Kind::Listed(table))
    }

    /// Like [`Self::listed`], with each row's unit given by its position among the units, from zero.
    pub fn aligned(units: Vec<usize>, actions: Table) -> Self {
        Self(Kind::Aligned(units, actions))
    }

    /// Checks a grid against a model, and gives the number of questions for each unit. A list counts as one.
    pub fn per_unit(&self, model: &Model) -> Result<usize> {
        match &self.0 {
            Kind::Grid(columns) => Ok(axes(model, columns)?.iter().map(|(_, steps)| steps.len()).product()),
            _ => Ok(1),
        }
    }
}

fn action_position(model: &Model, name: &str) -> Result<usize> {
    let names: Vec<String> = model.encoding().actions.iter().map(|action| action.name().to_owned()).collect();
    if names.is_empty() {
        refuse!("cannot set '{name}', since this model has no action: fit it with --action");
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

fn axes(model: &Model, columns: &[(String, Vec<String>)]) -> Result<Vec<(usize, Vec<Step>)>> {
    let (mut axes, mut size): (Vec<(usize, Vec<Step>)>, usize) = (Vec::new(), 1);
    for (name, values) in columns {
        let position = action_position(model, name)?;
        if axes.iter().any(|(earlier, _)| *earlier == position) {
            refuse!("'{name}' is set twice: give all its values in one list");
        }
        let mut steps = Vec::new();
        for value in values {
            steps.extend(parse_steps(&model.encoding().actions[position], value)?);
            if size * steps.len() > LARGEST_GRID {
                refuse!("the grid passes the limit of {LARGEST_GRID} questions a unit: ask for fewer values");
            }
        }
        if steps.is_empty() {
            refuse!("'{name}' is set to nothing: give at least one value");
        }
        let has_plus = values.iter().any(|value| value.starts_with('+') && !value.ends_with('%'));
        if has_plus && steps.iter().any(|step| matches!(step, Step::To(value) if *value < 0.0)) {
            refuse!(
                "in the values of '{name}', +1 is a step but -1 is a value: write own+1 and own-1 for steps, or 1 and -1 for values"
            );
        }
        size *= steps.len();
        axes.push((position, steps));
    }
    Ok(axes)
}

fn parse_steps(action: &ActionVariable, text: &str) -> Result<Vec<Step>> {
    if action.range().is_none() {
        let category = action.parse(text).map(Step::To);
        return Ok(vec![if text == "own" { category.unwrap_or(Step::By(0.0)) } else { category? }]);
    }
    let (name, step) = (action.name(), text.strip_prefix("own").unwrap_or(text).trim());
    if let Some(percent) = step.strip_suffix('%') {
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

impl Units {
    pub(crate) fn resolve(&self, questions: &Questions) -> Result<Asked> {
        match &questions.0 {
            Kind::Grid(columns) => self.resolve_grid(&axes(&self.model, columns)?),
            Kind::Listed(table) => self.resolve_list(self.owners(table)?, table),
            Kind::Aligned(units, table) => {
                if units.iter().any(|&unit| unit >= self.len())
                    || (units.len() != table.rows() && !table.names().is_empty())
                {
                    refuse!(
                        "each of the {} questions needs the position of one of the {} units",
                        table.rows(),
                        self.len()
                    );
                }
                self.resolve_list(units.clone(), table)
            }
        }
    }

    /// Refuses if the units' table lacks an action column whose own values are needed.
    fn require_own_actions(&self, is_needed: impl Fn(usize) -> bool) -> Result<()> {
        let missing = self.missing_actions.iter().enumerate().filter(|(column, _)| is_needed(*column));
        missing.filter_map(|(_, error)| error.clone()).next().map_or(Ok(()), Err)
    }

    fn resolve_grid(&self, axes: &[(usize, Vec<Step>)]) -> Result<Asked> {
        let is_set = |column| {
            axes.iter()
                .any(|(at, steps)| *at == column && steps.iter().all(|step| matches!(step, Step::To(_))))
        };
        self.require_own_actions(|column| !is_set(column))?;
        let size: usize = axes.iter().map(|(_, steps)| steps.len()).product();
        let mut asked = Asked { units: Vec::new(), actions: Vec::new() };
        for (unit, mut point) in (0..self.len()).flat_map(|unit| (0..size).map(move |point| (unit, point))) {
            let start = asked.actions.len();
            asked.units.push(unit);
            asked.actions.extend_from_slice(self.own_action(unit));
            for (column, steps) in axes.iter().rev() {
                asked.actions[start + column] =
                    steps[point % steps.len()].from(asked.actions[start + column]);
                point /= steps.len();
            }
        }
        Ok(asked)
    }

    fn resolve_list(&self, units: Vec<usize>, table: &Table) -> Result<Asked> {
        let variables = &self.model.encoding().actions;
        let columns: Vec<Option<&Column>> =
            variables.iter().map(|action| table.column(action.name()).ok()).collect();
        if let (Some(first), true) = (variables.first(), columns.iter().all(Option::is_none)) {
            table
                .column(first.name())
                .map_err(|cause| Error::Input(format!("the queries set no action: {cause}")))?;
        }
        self.require_own_actions(|column| columns[column].is_none())?;
        let mut actions = self.model.encoding().read_actions(table, &(0..units.len()).collect::<Vec<_>>())?;
        for (position, value) in actions.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
            let (row, column) = (position / variables.len(), position % variables.len());
            *value = match columns[column].and_then(|cells| cells.text(row)) {
                None => self.own_action(units[row])[column],
                Some(text) => (variables[column].parse(&text)).map_err(|cause| {
                    Error::Input(format!("row {} of the queries: {cause}", table.row_number(row)))
                })?,
            };
        }
        Ok(Asked { units, actions })
    }

    fn owners(&self, queries: &Table) -> Result<Vec<usize>> {
        let name = &self.id_name;
        let wanted = queries
            .column(name)
            .map_err(|cause| Error::Input(format!("the queries must name their units, but {cause}")))?;
        // None marks an id that several units have.
        let mut by_id: HashMap<String, Option<usize>> = HashMap::new();
        for (unit, id) in (0..self.len()).filter_map(|unit| Some((unit, self.ids.text(unit)?))) {
            by_id
                .entry(cells::canonical(&id).into_owned())
                .and_modify(|known| *known = None)
                .or_insert(Some(unit));
        }
        let owner = |row: usize| {
            let (id, number) = (wanted.text(row).unwrap_or_default(), queries.row_number(row));
            match by_id.get(&*cells::canonical(&id)) {
                Some(Some(unit)) => Ok(*unit),
                Some(None) => refuse!(
                    "row {number} of the queries: several units have {name} = '{id}'; keep one row for each unit"
                ),
                None => refuse!(
                    "row {number} of the queries: no unit has {name} = '{id}'; add the unit or drop the question"
                ),
            }
        };
        (0..queries.rows()).map(owner).collect()
    }
}
