//! Named columns in memory: what goes into the library and what comes out of it.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::error::{Result, refuse};
use crate::notes::Notes;
use crate::spelling::{Notation, Spellings};

/// A text column that stores each distinct value once.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Labels {
    levels: Vec<String>,
    codes: Vec<u32>,
}

impl Labels {
    /// The code of a blank cell.
    #[doc(hidden)]
    pub const BLANK: u32 = u32::MAX;

    /// Each code is a position in `levels`, or [`Labels::BLANK`]. The levels must be distinct.
    #[doc(hidden)]
    pub fn new(levels: Vec<String>, codes: Vec<u32>) -> Result<Self> {
        if let Some(code) = codes.iter().find(|&&code| code != Self::BLANK && code as usize >= levels.len()) {
            refuse!("label code {code} points past the {} levels given", levels.len());
        }
        Ok(Self { levels, codes })
    }

    /// The distinct values.
    #[doc(hidden)]
    pub fn levels(&self) -> &[String] {
        &self.levels
    }

    /// Each row's position in [`Labels::levels`].
    #[doc(hidden)]
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The text in a row, unless it is blank.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.levels.get(self.codes[row] as usize).map(String::as_str)
    }
}

impl<S: AsRef<str>> FromIterator<Option<S>> for Labels {
    fn from_iter<I: IntoIterator<Item = Option<S>>>(cells: I) -> Self {
        let mut known: HashMap<String, u32> = HashMap::new();
        let mut labels = Self::default();
        for cell in cells {
            let code = cell.map_or(Self::BLANK, |text| {
                let text = text.as_ref();
                known.get(text).copied().unwrap_or_else(|| {
                    let code = labels.levels.len() as u32;
                    labels.levels.push(text.to_owned());
                    known.insert(text.to_owned(), code);
                    code
                })
            });
            labels.codes.push(code);
        }
        labels
    }
}

/// The cells of one column.
#[derive(Debug, Clone, PartialEq)]
pub enum Column {
    /// Numbers; NaN is a blank.
    Numbers(Vec<f64>),
    /// Text or categories.
    Labels(Labels),
    /// Whole numbers with no blanks, such as row and draw numbers.
    Integers(Vec<i64>),
    /// True or false, with no blanks.
    Flags(Vec<bool>),
}

impl Column {
    pub(crate) fn rows(&self) -> usize {
        match self {
            Self::Numbers(cells) => cells.len(),
            Self::Labels(cells) => cells.codes.len(),
            Self::Integers(cells) => cells.len(),
            Self::Flags(cells) => cells.len(),
        }
    }

    pub(crate) fn is_blank(&self, row: usize) -> bool {
        match self {
            Self::Numbers(cells) => cells[row].is_nan(),
            Self::Labels(cells) => cells.get(row).is_none(),
            Self::Integers(_) | Self::Flags(_) => false,
        }
    }

    /// A cell as text, unless it is blank.
    pub fn text(&self, row: usize) -> Option<Cow<'_, str>> {
        match self {
            Self::Numbers(cells) => (!cells[row].is_nan()).then(|| (cells[row] + 0.0).to_string().into()),
            Self::Labels(cells) => cells.get(row).map(Cow::from),
            Self::Integers(cells) => Some(cells[row].to_string().into()),
            Self::Flags(cells) => Some(if cells[row] { "true" } else { "false" }.into()),
        }
    }

    /// Of numbers if all the parts are, and otherwise of text.
    fn stacked(parts: &[&Self]) -> Self {
        let numbers =
            parts.iter().map(|part| if let Self::Numbers(cells) = part { Some(&cells[..]) } else { None });
        match numbers.collect::<Option<Vec<_>>>() {
            Some(numbers) => Self::Numbers(numbers.concat()),
            None => Self::Labels(
                parts.iter().flat_map(|part| (0..part.rows()).map(|row| part.text(row))).collect(),
            ),
        }
    }

    /// The given rows, in the given order.
    pub fn take(&self, rows: &[usize]) -> Self {
        match self {
            Self::Numbers(cells) => Self::Numbers(rows.iter().map(|&row| cells[row]).collect()),
            Self::Labels(cells) => Self::Labels(rows.iter().map(|&row| cells.get(row)).collect()),
            Self::Integers(cells) => Self::Integers(rows.iter().map(|&row| cells[row]).collect()),
            Self::Flags(cells) => Self::Flags(rows.iter().map(|&row| cells[row]).collect()),
        }
    }
}

/// Columns of equal length with distinct names.
#[derive(Debug, Clone, Default)]
pub struct Table {
    names: Vec<String>,
    columns: Vec<Column>,
    rows_before: usize,
    /// For a sample of a longer table, each row's place in that.
    places: Vec<usize>,
    notes: Notes,
    pub(crate) spellings: Spellings,
}

/// Notes are about the cells, and no part of them.
impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        (&self.names, &self.columns, self.rows_before) == (&other.names, &other.columns, other.rows_before)
    }
}

impl Table {
    /// A table of the given columns.
    pub fn new<S: Into<String>>(columns: impl IntoIterator<Item = (S, Column)>) -> Result<Self> {
        let (names, columns): (Vec<String>, Vec<Column>) =
            columns.into_iter().map(|(name, column)| (name.into(), column)).unzip();
        let mut seen = HashSet::new();
        for (name, column) in names.iter().zip(&columns) {
            if !seen.insert(name) {
                refuse!("two columns are named '{name}': rename one");
            }
            if column.rows() != columns[0].rows() {
                refuse!(
                    "column '{name}' has {} rows but column '{}' has {}",
                    column.rows(),
                    names[0],
                    columns[0].rows()
                );
            }
        }
        Ok(Self { names, columns, ..Self::default() })
    }

    /// Like [`Self::new`], but a name that is taken gets an underscore.
    pub(crate) fn with_distinct_names(columns: impl IntoIterator<Item = (String, Column)>) -> Result<Self> {
        let mut all: Vec<(String, Column)> = Vec::new();
        for (mut name, column) in columns {
            while all.iter().any(|(taken, _)| *taken == name) {
                name.push('_');
            }
            all.push((name, column));
        }
        Self::new(all)
    }

    /// Marks this as a part of a longer table, so that rows keep their numbers in answers and messages.
    #[must_use]
    #[doc(hidden)]
    pub fn after_rows(self, rows_before: usize) -> Self {
        Self { rows_before, ..self }
    }

    /// Marks this as the rows at these places of a longer table.
    pub(crate) fn taken_at(self, places: Vec<usize>) -> Self {
        Self { places, ..self }
    }

    /// The same table, knowing how its file wrote it.
    #[must_use]
    #[doc(hidden)]
    pub fn with_spellings(self, spellings: Spellings) -> Self {
        Self { spellings, ..self }
    }

    pub(crate) fn with_notes(self, notes: Notes) -> Self {
        Self { notes, ..self }
    }

    /// For a table of answers, what the user should hear about them.
    pub fn notes(&self) -> &Notes {
        &self.notes
    }

    /// The number that users know a row by: the first row under the header is 1.
    #[doc(hidden)]
    pub fn row_number(&self, row: usize) -> usize {
        self.places.get(row).unwrap_or(&(self.rows_before + row)) + 1
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Column::rows)
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The columns, in the order of their names.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column that [`find_name`] matches.
    pub fn column(&self, name: &str) -> Result<&Column> {
        Ok(&self.columns[find_name(&self.names, name)?])
    }

    /// Whether a column's numbers were written as dates.
    pub(crate) fn has_dates(&self, name: &str) -> bool {
        self.spellings.get(name).is_some_and(|spelling| spelling.notation == Notation::Date)
    }

    /// A column, with its dates as dates again.
    pub(crate) fn as_written(&self, name: &str) -> Result<Column> {
        Ok(match (self.column(name)?, self.spellings.get(name).map(|spelling| &spelling.notation)) {
            (Column::Numbers(days), Some(date @ Notation::Date)) => Column::Labels(
                days.iter()
                    .map(|&day| date.spell(day).or_else(|| Some(day.to_string()).filter(|_| !day.is_nan())))
                    .collect(),
            ),
            (column, _) => column.clone(),
        })
    }

    /// With this column in the place of the one of its name, or else after the others.
    pub(crate) fn with_column(mut self, name: &str, column: Column) -> Self {
        match self.names.iter().position(|known| known == name) {
            Some(at) => self.columns[at] = column,
            None => {
                self.names.push(name.into());
                self.columns.push(column);
            }
        }
        self
    }

    /// The given rows, which keep their numbers in messages.
    pub(crate) fn excerpt(&self, rows: &[usize]) -> Self {
        self.take(rows).taken_at(rows.iter().map(|&row| self.row_number(row) - 1).collect())
    }

    /// Some parts of one table, one after another.
    pub(crate) fn stacked(parts: &[Self]) -> Self {
        let Some(first) = parts.first() else { return Self::default() };
        let column = |at: usize| Column::stacked(&Vec::from_iter(parts.iter().map(|part| &part.columns[at])));
        Self { columns: (0..first.columns.len()).map(column).collect(), ..first.take(&[]) }
    }

    /// The given rows, in the given order.
    pub fn take(&self, rows: &[usize]) -> Self {
        let columns = self.columns.iter().map(|column| column.take(rows)).collect();
        Self { names: self.names.clone(), columns, spellings: self.spellings.clone(), ..Self::default() }
    }
}

/// The position of a column name: the exact one, or else the only one that differs in letter case alone.
/// The error suggests the nearest name.
pub fn find_name(names: &[String], wanted: &str) -> Result<usize> {
    if let Some(exact) = names.iter().position(|name| name == wanted) {
        return Ok(exact);
    }
    let folded = |name: &str| name.trim().to_lowercase().replace(['\u{a0}', '\u{202f}'], " ");
    let target = folded(wanted);
    let mut alike = names.iter().enumerate().filter(|(_, name)| folded(name) == target);
    match (alike.next(), alike.next()) {
        (Some((only, _)), None) => return Ok(only),
        (Some((_, one)), Some((_, other))) => {
            refuse!("column '{wanted}' could be '{one}' or '{other}': spell it exactly")
        }
        _ => {}
    }
    match nearest(names.iter().map(String::as_str), wanted) {
        Some(name) => refuse!("there is no column '{wanted}': did you mean '{name}'?"),
        None => refuse!("there is no column '{wanted}': the columns are {}", listing(names)),
    }
}

/// The name that `wanted` is most likely a slip for, if any is close.
pub(crate) fn nearest<'a>(names: impl Iterator<Item = &'a str>, wanted: &str) -> Option<&'a str> {
    const LONGEST_COMPARED: usize = 200;
    let head = |name: &str| name.to_lowercase().chars().take(LONGEST_COMPARED).collect::<String>();
    let wanted = head(wanted);
    names
        .map(|name| (strsim::normalized_damerau_levenshtein(&head(name), &wanted), name))
        .filter(|(likeness, _)| *likeness >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// Quoted names for a message, cut short if there are many.
pub(crate) fn listing(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("'{name}'")).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
