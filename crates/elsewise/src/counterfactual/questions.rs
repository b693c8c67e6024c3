//! What is asked: which unit, under which action.

use std::collections::HashMap;

use super::Units;
use crate::data::{Change, cells};
use crate::error::{Error, Result, refuse};
use crate::model::Model;
use crate::settings::ColumnValues;
use crate::table::{Column, Table};

const MOST_CANDIDATES: usize = 256;

/// The actions to ask about. A column that is not named keeps the unit's own value.
#[derive(Debug, Clone)]
pub struct Questions(Kind);

#[derive(Debug, Clone)]
enum Kind {
    /// Each column with the values to set, as typed.
    Grid(Vec<ColumnValues>),
    Listed(Table),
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
        Self::of(columns.into_iter().map(|(name, values)| ColumnValues(name, values)).collect())
    }

    /// The same from columns that are parsed already.
    pub fn of(columns: Vec<ColumnValues>) -> Self {
        Self(Kind::Grid(columns))
    }

    /// A grid from settings such as `price=5,10`. A value with a comma goes in double quotes.
    pub fn parse<S: AsRef<str>>(settings: &[S]) -> Result<Self> {
        settings.iter().map(|setting| setting.as_ref().parse()).collect::<Result<_>>().map(Self::of)
    }

    /// One question a row: the unit's id (or its `row` number if it has none) and action columns.
    /// A blank action keeps the unit's own.
    pub fn listed(table: Table) -> Self {
        Self(Kind::Listed(table))
    }

    /// Checks a grid against a model, and gives the number of questions for each unit. A list counts as one.
    #[doc(hidden)]
    pub fn per_unit(&self, model: &Model) -> Result<usize> {
        match &self.0 {
            Kind::Grid(columns) => Ok(model.encoding().grid(columns)?.len()),
            _ => Ok(1),
        }
    }

    /// The points of a grid, where a list will not do.
    pub(crate) fn changes(&self, model: &Model) -> Result<Vec<Change>> {
        model.encoding().grid(self.columns()?)
    }

    pub(crate) fn columns(&self) -> Result<&[ColumnValues]> {
        match &self.0 {
            Kind::Grid(columns) => Ok(columns),
            _ => refuse!(
                "this needs the same actions for every unit: set them as COLUMN=VALUE, not as a table"
            ),
        }
    }
}

impl Units {
    pub(crate) fn resolve(&self, questions: &Questions) -> Result<Asked> {
        match &questions.0 {
            Kind::Grid(columns) => self.resolve_changes(&self.model.encoding().grid(columns)?),
            Kind::Listed(table) => self.resolve_list(table),
        }
    }

    /// The distinct actions that are asked about, in the order asked. For a list, also whether each unit is
    /// asked about each, one unit after another.
    pub(crate) fn candidates(&self, questions: &Questions) -> Result<(Vec<Change>, Option<Vec<bool>>)> {
        let (mut changes, mut known) = (Vec::new(), HashMap::new());
        let mut position = |change: Change| {
            let spelled = change.setting(self.model.encoding());
            let position = *known.entry(spelled).or_insert(changes.len());
            changes.extend((position == changes.len()).then_some(change));
            if position >= MOST_CANDIDATES {
                refuse!("a policy chooses among at most {MOST_CANDIDATES} actions: ask for fewer");
            }
            Ok(position)
        };
        let Kind::Listed(table) = &questions.0 else {
            questions.changes(&self.model)?.into_iter().try_for_each(|change| position(change).map(drop))?;
            return Ok((changes, None));
        };
        let (asked, encoding) = (self.resolve_list(table)?, self.model.encoding());
        let columns = Vec::from_iter(encoding.actions.iter().map(|action| table.column(action.name()).ok()));
        let of_row = |row: usize| {
            let set = (0..columns.len()).filter(|&at| columns[at].is_some_and(|cells| !cells.is_blank(row)));
            position(Change::to(set.map(|at| (at, encoding.action_of(&asked.actions, row)[at]))))
        };
        let positions: Vec<usize> = (0..table.rows()).map(of_row).collect::<Result<_>>()?;
        let mut is_asked = vec![false; self.len() * changes.len()];
        asked.units.iter().zip(positions).for_each(|(unit, at)| is_asked[unit * changes.len() + at] = true);
        Ok((changes, Some(is_asked)))
    }

    /// Refuses if the units' table lacks an action column whose own values are needed.
    fn require_own_actions(&self, is_needed: impl Fn(usize) -> bool) -> Result<()> {
        let missing = self.missing_actions.iter().enumerate().filter(|(column, _)| is_needed(*column));
        missing.filter_map(|(_, error)| error.clone()).next().map_or(Ok(()), Err)
    }

    /// Every unit under every change.
    pub(crate) fn resolve_changes(&self, changes: &[Change]) -> Result<Asked> {
        self.require_own_actions(|column| changes.iter().any(|change| change.fixed(column).is_none()))?;
        let mut asked = Asked { units: Vec::new(), actions: Vec::new() };
        for (unit, change) in
            (0..self.len()).flat_map(|unit| changes.iter().map(move |change| (unit, change)))
        {
            let start = asked.actions.len();
            asked.units.push(unit);
            asked.actions.extend_from_slice(self.own_action(unit));
            change.apply(&mut asked.actions[start..]);
        }
        Ok(asked)
    }

    fn resolve_list(&self, table: &Table) -> Result<Asked> {
        let units = self.owners(table)?;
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
        let (name, roles) = (&self.id_name, self.model.roles());
        let mut inputs = roles.evidence.iter().flatten().chain(&roles.actions).chain(&roles.context);
        if inputs.any(|input| input.eq_ignore_ascii_case(name) && roles.id.as_ref() != Some(name)) {
            refuse!(
                "the queries cannot name their units by '{name}', since the model reads a column of that name: \
                 give the units an id, and fit with `id`"
            );
        }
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
                    "row {number} of the queries: several units have {name} = '{id}'; keep one row for each unit, or join them with `all_records`"
                ),
                None => refuse!(
                    "row {number} of the queries: no unit has {name} = '{id}'; add the unit or drop the question"
                ),
            }
        };
        (0..queries.rows()).map(owner).collect()
    }
}

/// The two ends of an effect.
pub(crate) fn contrast(model: &Model, from: &Questions, to: &Questions) -> Result<[Change; 2]> {
    let end = |questions: &Questions| model.encoding().end(questions.columns()?);
    Ok([end(from)?, end(to)?])
}
