//! The flags that say how a table is written, and reading the columns that a model needs.

use std::path::Path;

use clap::{Args, ValueEnum};
use elsewise::internal::Ranges;
use elsewise::{Model, Result, StudyModel};
use elsewise_io::{DateOrder, DecimalMark, Kind, ReadOptions, Selection, TableFile, wanted};

use super::Grouping;

#[derive(Args)]
#[command(next_help_heading = "Reading tables (whatever is left out is guessed, and the guess is said)")]
pub struct ReadFlags {
    /// The text encoding, such as gbk or latin1
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The character between cells, or `tab` or `space`
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The mark before the decimals
    #[arg(long, value_name = "MARK")]
    decimal: Option<Mark>,
    /// How to read a date such as 01/02/2024
    #[arg(long, value_name = "ORDER")]
    dates: Option<Order>,
    /// The line that names the columns; the first is 1
    #[arg(long, value_name = "N")]
    header_line: Option<usize>,
    /// How many rows at the end are not data
    #[arg(long, value_name = "N")]
    footer: Option<usize>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// More words or codes that mean "no value". A model remembers those of its training table
    #[arg(long, value_name = "WORD,…", value_delimiter = ',', allow_hyphen_values = true)]
    pub blank: Vec<String>,
    /// Let a row end early, its last cells being blank
    #[arg(long)]
    short_rows: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    DayFirst,
    MonthFirst,
}

fn delimiter(text: &str) -> std::result::Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        [byte] if !b"\"\r\n".contains(byte) => Ok(*byte),
        _ => Err("give one ASCII character other than a quote, or `tab` or `space`"),
    }
}

/// Whether a command uses what really happened to each unit.
#[derive(Clone, Copy, PartialEq)]
pub enum Records {
    Used,
    Unused,
    /// Used if the table has the outcome and every action.
    IfThere,
}

fn of_units(file: &TableFile, model: &Model, records: Records) -> Vec<(String, Kind)> {
    let (mut columns, outcome) =
        (wanted::units(file.names(), model, records == Records::Used), &model.roles().outcome);
    if records == Records::IfThere && file.find(outcome).is_ok() {
        let flag = model.roles().observed.iter().filter(|name| file.find(name).is_ok());
        columns.extend([outcome].into_iter().chain(flag).map(|name| (name.clone(), Kind::Number)));
    }
    columns
}

fn select_population(
    file: TableFile,
    model: &Model,
    records: Records,
    more: &[(&str, Kind)],
) -> Result<Selection> {
    let mut columns = of_units(&file, model, records);
    if records != Records::Unused {
        wanted::add_design(&mut columns, file.names(), model);
    }
    columns.extend(more.iter().map(|(name, kind)| ((*name).to_owned(), kind.clone())));
    file.select(columns)
}

impl ReadFlags {
    fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.encoding.clone_from(&self.encoding);
        options.delimiter = self.delimiter;
        options.decimal = self.decimal.map(|mark| match mark {
            Mark::Point => DecimalMark::Point,
            Mark::Comma => DecimalMark::Comma,
        });
        options.dates = self.dates.map(|order| match order {
            Order::DayFirst => DateOrder::DayFirst,
            Order::MonthFirst => DateOrder::MonthFirst,
        });
        options.header_line = self.header_line;
        options.footer = self.footer;
        options.sheet.clone_from(&self.sheet);
        options.blanks.clone_from(&self.blank);
        options.short_rows = self.short_rows;
        options
    }

    pub fn open(&self, path: &Path, model: Option<&Model>) -> Result<TableFile> {
        TableFile::open(path, &model.into_iter().fold(self.options(), ReadOptions::for_model))
    }

    /// The columns that the model of a study reads, and those that `by` groups the units by.
    pub fn study(&self, path: &Path, model: &StudyModel, by: &[String]) -> Result<Selection> {
        let file = TableFile::open(path, &self.options().for_study(model))?;
        let columns = wanted::study(file.names(), model, by)?;
        file.check_room(columns.len())?;
        file.select(columns)
    }

    /// The columns of a table of units, each as the kind that the model was trained on.
    pub fn units(&self, path: &Path, model: &Model, records: Records) -> Result<Selection> {
        let file = self.open(path, Some(model))?;
        let columns = of_units(&file, model, records);
        file.select(columns)
    }

    /// The same with the columns of the design, and with some more.
    pub fn with_design(
        &self,
        path: &Path,
        model: &Model,
        records: Records,
        more: &[(&str, Kind)],
    ) -> Result<Selection> {
        select_population(self.open(path, Some(model))?, model, records, more)
    }

    /// The same with the column that `by` groups the units by.
    pub fn population(
        &self,
        path: &Path,
        model: &Model,
        records: Records,
        by: Option<&str>,
    ) -> Result<(Selection, Option<Grouping>)> {
        let file = self.open(path, Some(model))?;
        let by = by.map(|by| Ranges::parse(by, |name| file.find(name).is_ok()));
        let column = by.map(|(name, count)| (name, if count.is_some() { Kind::Number } else { Kind::Text }));
        let mut selection = select_population(file, model, records, column.as_slice())?;
        let grouping = by.map(|(name, count)| Grouping::new(&mut selection, name, count)).transpose()?;
        Ok((selection, grouping))
    }

    /// The columns of a table of questions: the id first, and whichever actions it sets.
    pub fn queries(&self, path: &Path, model: &Model, id: &str) -> Result<Selection> {
        let file = self.open(path, Some(model))?;
        let columns = wanted::queries(file.names(), model, id);
        file.select(columns)
    }
}
