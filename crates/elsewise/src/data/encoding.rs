//! The compact copy of a table: one f32 for each cell that a network reads.

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::level_means::LevelMeans;
use super::readings::{Reading, Targets};
use super::roles::evidence_by_name;
use super::whitening::Whitening;
use super::{ActionVariable, Coding, Variable, unit_keys};
use crate::error::{Error, Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::{Key, rounded};
use crate::settings::Roles;
use crate::table::{Column, Table, listing};

const MOST_WHITENED: usize = 2048;
/// With fewer numeric columns whitening gains little, and with more it is too slow to try unasked.
const WORTH_WHITENING: RangeInclusive<usize> = 32..=512;

/// Rows of equal width, one after another.
#[derive(Debug, Clone)]
pub(crate) struct Rows {
    width: usize,
    count: usize,
    values: Vec<f32>,
}

impl Rows {
    pub(crate) fn zeros(count: usize, width: usize) -> Result<Self> {
        let mut values = Vec::new();
        values.try_reserve_exact(count * width).map_err(|_| {
            let megabytes = (count * width * 4) >> 20;
            Error::Failed(format!(
                "{count} rows of {width} columns need {megabytes} MB more memory: use fewer of either"
            ))
        })?;
        values.resize(count * width, 0.0);
        Ok(Self { width, count, values })
    }

    pub(crate) fn len(&self) -> usize {
        self.count
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }

    /// The given rows, in the given order.
    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let mut values = Vec::with_capacity(rows.len() * self.width);
        rows.iter().for_each(|&row| values.extend_from_slice(self.row(row)));
        Self { width: self.width, count: rows.len(), values }
    }

    /// Whether two rows are the same in their first `columns`, blanks included.
    pub(crate) fn start_alike(&self, rows: [usize; 2], columns: usize) -> bool {
        let [one, other] = rows.map(|row| &self.row(row)[..columns]);
        one.iter().zip(other).fold(0, |gaps, (one, other)| gaps | (one.to_bits() ^ other.to_bits())) == 0
    }

    /// Finds the runs of rows that are alike in their first `columns` and in their keys. Gives the first row of
    /// each run with its key, and the run of each row.
    pub(crate) fn runs<K: Copy + PartialEq>(&self, columns: usize, keys: &[K]) -> (Self, Vec<K>, Vec<usize>) {
        let (mut firsts, mut runs) = (Vec::new(), Vec::with_capacity(self.count));
        for row in 0..self.count {
            if row == 0 || keys[row] != keys[row - 1] || !self.start_alike([row - 1, row], columns) {
                firsts.push(row);
            }
            runs.push(firsts.len() - 1);
        }
        (self.take(&firsts), firsts.iter().map(|&row| keys[row]).collect(), runs)
    }

    pub(crate) fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.width..][..self.width]
    }
}

/// A row holds the evidence, then its whitened components if any, then the actions and the context.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Encoding {
    /// The table's own columns, then their second readings, and then the level means.
    pub evidence: Vec<Variable>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    readings: Vec<Reading>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    level_means: Vec<LevelMeans>,
    pub whitening: Option<Whitening>,
    /// Context columns come last. Questions treat them as actions.
    pub actions: Vec<ActionVariable>,
    pub context_columns: usize,
}

impl Encoding {
    /// Given the `outcomes` of the rows, some columns get second readings.
    pub(crate) fn learn(
        table: &Table,
        roles: &Roles,
        rows: &[usize],
        whiten: Option<usize>,
        outcomes: Option<&[f64]>,
    ) -> Result<Self> {
        let units = unit_keys(roles.id.as_ref().and_then(|name| table.column(name).ok()), rows);
        let of_evidence =
            |name: &String| Variable::of_evidence(table, name, rows, &units, roles.trusts(name));
        let actions = roles.actions.iter().chain(&roles.context);
        let mut encoding = Self {
            evidence: evidence_by_name(roles).into_iter().map(of_evidence).collect::<Result<_>>()?,
            readings: Vec::new(),
            level_means: Vec::new(),
            whitening: None,
            actions: actions.map(|name| ActionVariable::learn(table, name, rows)).collect::<Result<_>>()?,
            context_columns: roles.context.len(),
        };
        let means = |(at, name): (usize, &String)| LevelMeans::learn(table, name, rows, &encoding, at == 0);
        let level_means = roles.within.iter().enumerate().map(means).collect::<Result<_>>()?;
        if let Some(outcomes) = outcomes {
            encoding.add_readings(table, roles, rows, outcomes, &units)?;
        }
        encoding.level_means = level_means;
        for means in &encoding.level_means {
            let means = means.table(table)?;
            for name in means.names() {
                encoding.evidence.push(Variable::learn(&means, name, rows)?);
            }
        }
        if let Some(count) = whiten {
            let numeric = encoding.numeric_evidence();
            if count == 0 || count > numeric.len() || numeric.len() > MOST_WHITENED {
                refuse!(
                    "cannot whiten {} numeric evidence columns to {count} components: ask for between one \
                     component and one a column, from at most {MOST_WHITENED} columns",
                    numeric.len()
                );
            }
            let plain = encoding.encode_evidence(table, rows, &mut Notes::default())?;
            encoding.whitening = Whitening::learn(&plain, numeric, Some(count));
        }
        Ok(encoding)
    }

    fn add_readings(
        &mut self,
        table: &Table,
        roles: &Roles,
        rows: &[usize],
        outcomes: &[f64],
        units: &[Option<Key>],
    ) -> Result<()> {
        let actions = self.actions.first().map(|action| action.variable.read(table)).transpose()?;
        let targets =
            Targets { rows, outcomes, actions: actions.as_deref(), cluster: roles.cluster_column() };
        self.readings = Reading::find(table, &self.evidence, &targets)?;
        for reading in &self.readings {
            let read = reading.table(table, &self.evidence)?;
            self.evidence.push(Variable::of_evidence(&read, &read.names()[0], rows, units, true)?);
        }
        Ok(())
    }

    pub(super) fn note_on_readings(&self) -> Option<Note> {
        let readings = &self.evidence[self.own_evidence().len()..self.level_mean_columns().start];
        let names = Vec::from_iter(readings.iter().map(|variable| variable.name.clone()));
        let text = format!("beside the evidence as it is, the learners read {}", listing(&names));
        (!names.is_empty()).then(|| Note::new(NoteKind::Guess, text))
    }

    /// Whitens many numeric columns that are noisy views of fewer.
    pub(crate) fn try_whitening(&mut self, table: &Table, rows: &[usize]) -> Result<()> {
        let numeric = self.numeric_evidence();
        if WORTH_WHITENING.contains(&numeric.len()) {
            let plain = self.encode_evidence(table, rows, &mut Notes::default())?;
            self.whitening = Whitening::learn(&plain, numeric, None);
        }
        Ok(())
    }

    fn numeric_evidence(&self) -> Vec<usize> {
        let is_numeric = |&column: &usize| matches!(self.evidence[column].coding, Coding::Numbers(_));
        (0..self.own_evidence().len()).filter(is_numeric).collect()
    }

    /// The evidence that is read from a table's own columns.
    pub(crate) fn own_evidence(&self) -> &[Variable] {
        &self.evidence[..self.level_mean_columns().start - self.readings.len()]
    }

    /// The evidence that has too many categories for indicators, each with the name of the column that it is read from.
    pub(crate) fn columns_of_many_levels(&self) -> impl Iterator<Item = (usize, &str)> {
        let sources = (0..self.own_evidence().len()).chain(self.readings.iter().map(|one| one.columns()[0]));
        let has_many =
            |column: usize| matches!(&self.evidence[column].coding, Coding::Categories(all) if all.embedded);
        let many = sources.enumerate().filter(move |&(column, _)| has_many(column));
        many.map(|(column, source)| (column, self.evidence[source].name.as_str()))
    }

    pub(crate) fn level_mean_columns(&self) -> Range<usize> {
        let count: usize = self.level_means.iter().map(LevelMeans::len).sum();
        self.evidence.len() - count..self.evidence.len()
    }

    pub(crate) fn first_action(&self) -> usize {
        self.evidence.len() + self.whitening.as_ref().map_or(0, |whitening| whitening.components.len())
    }

    pub(crate) fn width(&self) -> usize {
        self.first_action() + self.actions.len()
    }

    /// Of all action columns together.
    pub(crate) fn class_count(&self) -> usize {
        self.actions.iter().map(|action| action.classes.len()).sum()
    }

    /// Where one action column's classes lie among those of all columns.
    pub(crate) fn classes_of(&self, column: usize) -> Range<usize> {
        let start = self.actions[..column].iter().map(|action| action.classes.len()).sum();
        start..start + self.actions[column].classes.len()
    }

    /// The chance of an action's classes, from the chances of all classes of all columns.
    pub(crate) fn chance_of(&self, action: &[f64], chances: &[f64]) -> f64 {
        let of_column =
            |column: usize| chances[self.classes_of(column)][self.actions[column].class(action[column])];
        (0..self.actions.len()).map(of_column).product()
    }

    /// The given rows of a table, with their actions still to be written.
    pub(crate) fn encode_evidence(&self, table: &Table, rows: &[usize], notes: &mut Notes) -> Result<Rows> {
        let mut encoded = Rows::zeros(rows.len(), self.width())?;
        let mut derived = self.evidence.iter().enumerate().skip(self.own_evidence().len());
        for (reading, (column, variable)) in self.readings.iter().zip(derived.by_ref()) {
            let read = reading.table(table, &self.evidence)?;
            let values = variable.read(&read)?;
            rows.iter()
                .enumerate()
                .for_each(|(at, &row)| encoded.row_mut(at)[column] = variable.input(values[row]));
        }
        for level_means in &self.level_means {
            let (means, mut unknown) = (level_means.table(table)?, 0);
            for (column, variable) in derived.by_ref().take(level_means.len()) {
                let values = variable.read(&means)?;
                rows.iter()
                    .enumerate()
                    .for_each(|(at, &row)| encoded.row_mut(at)[column] = variable.input(values[row]));
                unknown = rows.iter().filter(|&&row| values[row].is_nan()).count();
            }
            let text =
                format!("had no level of '{}' that training saw twice: taken as average", level_means.column);
            notes.add(Note::on_rows(NoteKind::Cells, unknown, text));
        }
        for (column, variable) in self.own_evidence().iter().enumerate() {
            let (values, name) = (variable.read(table)?, &variable.name);
            for (position, &row) in rows.iter().enumerate() {
                encoded.row_mut(position)[column] = variable.input(values[row]);
            }
            let cells = table.column(name)?;
            let unknown = || rows.iter().filter(|&&row| values[row].is_nan());
            let blank = unknown().filter(|&&row| cells.is_blank(row)).count();
            let mut tell = |rows: usize, what: String| notes.add(Note::on_rows(NoteKind::Cells, rows, what));
            let guess = if variable.stand_ins().is_some() { "any of its usual values" } else { "average" };
            if !matches!(&variable.coding, Coding::Numbers(scale) if scale.had_blanks) {
                tell(blank, format!("had a blank '{name}', which training never had: taken as {guess}"));
            }
            if let Coding::Numbers(scale) = &variable.coding {
                let (least, greatest) = scale.range();
                let is_far =
                    |&&row: &&usize| (least - values[row]).max(values[row] - greatest) > greatest - least;
                let range = format!("{} to {}", rounded(least), rounded(greatest));
                tell(
                    rows.iter().filter(is_far).count(),
                    format!("had a '{name}' far outside its training range of {range}: check its unit"),
                );
            }
            let unread = match variable.coding {
                Coding::Numbers(_) => format!(
                    "had a '{name}' that looks like a code for a blank or a slip of the pen: taken as blank (`trust` at the \
                     fit keeps it)"
                ),
                _ => format!(
                    "had a category of '{name}' that was unseen or too rare in training: taken as {guess}"
                ),
            };
            tell(unknown().count() - blank, unread);
        }
        (0..rows.len()).for_each(|position| self.whiten(encoded.row_mut(position)));
        Ok(encoded)
    }

    /// Writes a row's whitened components, if it has any, from its evidence.
    pub(crate) fn whiten(&self, row: &mut [f32]) {
        let (evidence, components) = row.split_at_mut(self.evidence.len());
        self.whitening.iter().for_each(|whitening| whitening.project(evidence, components));
    }

    /// The action values of the given rows, one row after another. A column that is missing is all NaN.
    pub(crate) fn read_actions(&self, table: &Table, rows: &[usize]) -> Result<Vec<f64>> {
        let mut actions = vec![f64::NAN; rows.len() * self.actions.len()];
        for (column, action) in self.actions.iter().enumerate() {
            if table.column(action.name()).is_ok() {
                let values = action.variable.read(table)?;
                actions
                    .chunks_exact_mut(self.actions.len())
                    .zip(rows)
                    .for_each(|(set, &row)| set[column] = values[row]);
            }
        }
        Ok(actions)
    }

    /// One row's values among those of [`Self::read_actions`].
    pub(crate) fn action_of<'a>(&self, actions: &'a [f64], row: usize) -> &'a [f64] {
        &actions[row * self.actions.len()..][..self.actions.len()]
    }

    /// Values like those of [`Self::read_actions`] as the user knows them, with `suffix` on each name.
    pub(crate) fn action_table(&self, values: &[f64], suffix: &str) -> Vec<(String, Column)> {
        let named = |(column, action): (usize, &ActionVariable)| {
            let values = values.iter().copied().skip(column).step_by(self.actions.len());
            (format!("{}{suffix}", action.name()), action.column(values))
        };
        self.actions.iter().enumerate().map(named).collect()
    }

    pub(crate) fn write_action(&self, action: &[f64], row: &mut [f32]) {
        for ((input, variable), &value) in
            row[self.first_action()..].iter_mut().zip(&self.actions).zip(action)
        {
            *input = variable.variable.input(value);
        }
    }

    /// The given rows with their own actions, and those actions' values.
    pub(crate) fn encode(
        &self,
        table: &Table,
        rows: &[usize],
        notes: &mut Notes,
    ) -> Result<(Rows, Vec<f64>)> {
        let (mut encoded, actions) =
            (self.encode_evidence(table, rows, notes)?, self.read_actions(table, rows)?);
        (0..rows.len())
            .for_each(|row| self.write_action(self.action_of(&actions, row), encoded.row_mut(row)));
        Ok((encoded, actions))
    }

    /// Whether this could have come from [`Self::learn`], as far as indexing relies on it.
    pub(crate) fn is_sound(&self) -> bool {
        self.evidence.iter().all(Variable::is_sound)
            && self.actions.iter().all(ActionVariable::is_sound)
            && self.level_means.iter().all(LevelMeans::is_sound)
            && self.level_means.iter().map(LevelMeans::len).sum::<usize>() + self.readings.len()
                <= self.evidence.len()
            && self.readings.iter().all(|reading| reading.is_sound(self.own_evidence().len()))
            && self.context_columns <= self.actions.len()
            && self
                .whitening
                .iter()
                .flat_map(|whitening| &whitening.columns)
                .all(|&column| column < self.evidence.len())
    }
}
