//! The files of Stata, SPSS and SAS, whose variables have labels, labelled codes and codes for a blank.

mod encoding;
mod sas;
mod spss;
mod stata;
mod transport;
mod value_labels;
mod variable;

use std::fs::File;
use std::ops::ControlFlow;
use std::path::Path;

use elsewise::{Notes, Result};

use self::value_labels::{CodesInUse, Shown};
use self::variable::Variable;
use super::{Row, Visitor};
use crate::limits;
use crate::message::{counted, damaged, quoted, refuse};
use crate::options::{Kind, ReadOptions};

#[derive(Clone, Copy)]
pub(super) enum Program {
    Stata,
    Spss,
    Sas,
    SasTransport,
}

impl Program {
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            // The release, the order of bytes, and two constants.
            [110..=115, 1 | 2, 1, 0, ..] => Some(Self::Stata),
            _ if start.starts_with(b"<stata_dta>") => Some(Self::Stata),
            _ if start.starts_with(b"$FL2@(#)") || start.starts_with(b"$FL3@(#)") => Some(Self::Spss),
            _ if start.get(12..16) == Some(b"\xc2\xea\x81\x60") => Some(Self::Sas),
            _ => start.starts_with(b"HEADER RECORD*******LIB").then_some(Self::SasTransport),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Stata => stata::FORMAT,
            Self::Spss => spss::FORMAT,
            Self::Sas => sas::FORMAT,
            Self::SasTransport => transport::FORMAT,
        }
    }
}

/// A format's values, as it stores them.
trait Records: Send + Sync {
    /// Visits rows that hold the `wanted` variables, in that order. There is at least one.
    fn scan(&self, wanted: &[usize], visit: &mut Visitor) -> Result<()>;
}

/// What a format's reader finds in a file.
struct Contents {
    variables: Vec<Variable>,
    /// If the file states them.
    rows: Option<u64>,
    records: Box<dyn Records>,
}

pub(crate) struct Dataset {
    program: Program,
    contents: Contents,
    /// How each variable's codes are read.
    shown: Vec<Shown>,
}

impl Dataset {
    /// A stream has no `path`.
    pub(super) fn open(
        program: Program,
        file: File,
        path: Option<&Path>,
        options: &ReadOptions,
        notes: &mut Notes,
    ) -> Result<Self> {
        let told = options.encoding.as_deref();
        let contents = match program {
            Program::Stata => stata::open(&file, told, notes)?,
            Program::Spss => spss::open(file, notes)?,
            Program::Sas => sas::open(&file, path)?,
            Program::SasTransport => transport::open(&file, told, notes)?,
        };
        limits::check_columns(contents.variables.len())?;
        if contents.variables.is_empty() {
            refuse!("it is empty: a table needs a header and a row for each unit");
        }
        let shown = contents.variables.iter().map(|_| Shown::default()).collect();
        Ok(Self { program, contents, shown })
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.contents.variables.iter().map(|variable| &variable.name)
    }

    /// Empty if the variable has none.
    pub fn label(&self, position: usize) -> &str {
        self.contents.variables[position].label.trim()
    }

    pub fn stated_rows(&self) -> Option<u64> {
        self.contents.rows
    }

    /// Settles whether each of these columns is read as its labels or its codes, and so as what kind.
    pub fn settle(
        &mut self,
        positions: &[usize],
        kinds: &mut [Kind],
        options: &ReadOptions,
        notes: &mut Notes,
    ) -> Result<()> {
        let variables = &self.contents.variables;
        let is_labelled = |(position, _): &(usize, _)| !variables[*position].value_labels.is_empty();
        let (labelled, kinds): (Vec<usize>, Vec<&mut Kind>) =
            positions.iter().copied().zip(kinds).filter(is_labelled).unzip();
        let in_use = self.codes_in_use(&labelled, &options.blanks)?;
        for ((position, kind), in_use) in labelled.into_iter().zip(kinds).zip(in_use) {
            self.shown[position] = in_use.settle(&variables[position].name, kind, options, notes);
        }
        Ok(())
    }

    /// Adds what the value labels say of these columns, once they are settled.
    pub fn tell(&self, positions: &[usize], names: &[String], spellings: &mut elsewise::internal::Spellings) {
        positions.iter().for_each(|&position| self.shown[position].tell(&names[position], spellings));
    }

    fn codes_in_use<'a>(&self, positions: &[usize], blanks: &'a [String]) -> Result<Vec<CodesInUse<'a>>> {
        let variables = Vec::from_iter(positions.iter().map(|&position| &self.contents.variables[position]));
        let start = |variable: &&Variable| CodesInUse::new(variable.value_labels.clone(), blanks);
        let mut in_use = Vec::from_iter(variables.iter().map(start));
        if positions.is_empty() {
            return Ok(in_use);
        }
        self.contents.records.scan(positions, &mut |stored| {
            for (at, (variable, in_use)) in variables.iter().zip(&mut in_use).enumerate() {
                in_use.observe(variable.unless_missing(stored.cell(at)));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(in_use)
    }

    pub(super) fn scan(&self, wanted: &[usize], visit: &mut Visitor) -> Result<()> {
        // Rows are counted even if no column is wanted.
        let stored_columns = if wanted.is_empty() { &[0] } else { wanted };
        let (mut row, mut spelling) = (Row::default(), String::new());
        let (mut count, mut flow) = (0, ControlFlow::Continue(()));
        self.contents.records.scan(stored_columns, &mut |stored| {
            count += 1;
            row.start(count);
            for (at, &position) in wanted.iter().enumerate() {
                let variable = &self.contents.variables[position];
                let code = variable.unless_missing(stored.cell(at));
                let Some(cell) = variable.scale.cell(self.shown[position].cell(code), &mut spelling) else {
                    refuse!(
                        "row {count}, column {} holds a date outside the calendar: make it blank, \
                         or leave the column out with `ignore`",
                        quoted(&variable.name)
                    );
                };
                row.set(position, cell)?;
            }
            flow = visit(&mut row)?;
            Ok(flow)
        })?;
        match self.contents.rows {
            Some(stated) if flow.is_continue() && stated != count as u64 => {
                let cause = format!("it has {} but says {stated}", counted(count, "row"));
                Err(damaged(self.program.name(), cause))
            }
            _ => Ok(()),
        }
    }
}
