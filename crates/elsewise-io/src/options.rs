//! What a caller can say about a table, so that it need not be guessed.

use elsewise::internal::{Notation, Spelling, Spellings, find_name};
use elsewise::{Model, StudyModel};

/// How a table is written. Whatever is left out is guessed. Messages name each field as its flag.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The label of a text encoding, such as `gbk` or `latin1`.
    pub encoding: Option<String>,
    /// The ASCII character between cells.
    pub delimiter: Option<u8>,
    /// The mark before the decimals.
    pub decimal: Option<DecimalMark>,
    /// How to read a date such as 01/02/2024.
    pub dates: Option<DateOrder>,
    /// The line of the file, or the row of the sheet, that names the columns. The first is 1.
    pub header_line: Option<usize>,
    /// How many rows at the end are not data.
    pub footer: Option<usize>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// Words that mean "no value", besides the usual ones.
    pub blanks: Vec<String>,
    /// Whether a row may end early, its last cells being blank.
    pub short_rows: bool,
    /// How the columns were written in a model's training table.
    pub remembered: Spellings,
}

impl ReadOptions {
    /// Reads a column of two words as 1 where it has this one, and as 0 where it has the other.
    pub fn count_as_one(&mut self, column: &str, word: &str) {
        self.remembered.entry(column.into()).or_default().notation = Notation::Labels(None, word.into());
    }

    pub(crate) fn remembered_of(&self, name: &str) -> Spelling {
        let alike = || {
            let known = Vec::from_iter(self.remembered.keys().cloned());
            self.remembered.get(known.get(find_name(&known, name).ok()?)?)
        };
        self.remembered.get(name).or_else(alike).cloned().unwrap_or_default()
    }

    /// The same, for a table that a model is asked about.
    #[must_use]
    pub fn for_model(self, model: &Model) -> Self {
        self.remembering(model.blank_words(), model.spellings())
    }

    /// The same for the model of a panel, an instrument or a cutoff.
    #[must_use]
    pub fn for_study(self, model: &StudyModel) -> Self {
        self.remembering(model.blank_words(), model.spellings())
    }

    fn remembering(mut self, blank_words: &[String], spellings: &Spellings) -> Self {
        self.blanks.extend_from_slice(blank_words);
        Self { remembered: spellings.clone(), ..self }
    }
}

/// The mark before the decimals. The other one may group thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// The order of day and month in a date that does not start with its year.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    /// 31/01/2024
    DayFirst,
    /// 01/31/2024
    MonthFirst,
}

/// What a column is wanted as.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Kind {
    /// Numbers if it holds numbers or dates, and otherwise labels.
    Infer,
    /// Numbers. A date is its days since 1970-01-01, and true and false are 1 and 0.
    Number,
    /// Labels exactly as written. Only an empty cell and the caller's own words are blank.
    Text,
    /// The same, where only an empty cell is blank.
    Id,
    /// Labels, spelled as these known ones where they mean the same.
    Category(crate::Levels),
}
