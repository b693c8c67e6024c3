//! Where the table is in its file: the header under any title, and the rows above any totals.

use std::collections::{HashSet, VecDeque};
use std::ops::ControlFlow;

use elsewise::{Note, NoteKind, Notes, Result};

use crate::cell::{Cell, word};
use crate::message::guess;
use crate::message::{counted, quoted, refuse};
use crate::options::ReadOptions;
use crate::source::{Row, Source, sample};

pub(crate) struct Layout {
    /// The name of each column, empty if it has none.
    pub names: Vec<String>,
    /// Some rows from the top. A typed table has none, nor a header line.
    pub first_rows: Vec<Row>,
    header_line: Option<usize>,
    footer: Option<usize>,
    /// The numbers of cells that a row of delimited text may have: the header's and the first row's.
    widths: Option<[usize; 2]>,
    short_rows: bool,
}

/// Where a row is, for messages.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Place {
    /// Among the rows of data, from 1.
    pub row: usize,
    line: Option<usize>,
}

impl Place {
    pub fn without_line(row: usize) -> Self {
        Self { row, line: None }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "row {}", self.row)?;
        self.line.map_or(Ok(()), |line| write!(out, " (line {line})"))
    }
}

impl Layout {
    pub fn find(source: &mut Source, options: &ReadOptions, notes: &mut Notes) -> Result<Self> {
        let (footer, short_rows) = (options.footer, options.short_rows);
        if let Some(names) = source.stated_names() {
            let names = names.into_iter().map(|name| tidy(name)).collect();
            return Ok(Self {
                names,
                first_rows: Vec::new(),
                header_line: None,
                footer: footer.or(Some(0)),
                widths: None,
                short_rows,
            });
        }
        let (rows, end) = sample(options.header_line.unwrap_or(1), |visit| source.scan(&[], visit));
        end?;
        let at = match (options.header_line, rows.first()) {
            (None, None) => refuse!("it is empty: a table needs a header and a row for each unit"),
            (None, Some(_)) => guess_header(&rows),
            (Some(line), Some(first)) if first.line == line => 0,
            (Some(line), _) => refuse!("there is no header on line {line}: mend --header-line"),
        };
        let header = &rows[at];
        if at > 0 {
            let line = header.line;
            notes.add(guess(format!(
                "took line {line} as the header and skipped those above (--header-line says otherwise)"
            )));
        }
        let mut names: Vec<String> = header.cells().map(|cell| tidy(&cell.text())).collect();
        let data = &rows[at + 1..];
        // Between commas, one cell too many may as well be a decimal comma.
        if matches!(source, Source::Delimited(text) if text.delimiter != b',') && has_row_names(header, data)
        {
            names.insert(0, String::new());
            let text = "the header is one cell short, so each row is taken to start with a row name, as R writes them; if it is \
                        the last column that has no name, give it one";
            notes.add(guess(text.into()));
        }
        let footer = footer.or_else(|| match source {
            Source::Sheet(sheet) => sheet.declared_totals(notes),
            _ => None,
        });
        let is_nameless = |&column: &usize| {
            names.get(column).is_none_or(String::is_empty)
                && data.iter().any(|row| row.cell(column).is_filled())
        };
        if let Some(column) = (0..data.iter().map(Row::width).max().unwrap_or(0)).find(is_nameless) {
            notes.add(guess(format!("column {} has no name and is left out; name it to use it", column + 1)));
        }
        let first_width = data.first().map_or(0, Row::width).max(header.filled_width());
        let widths = matches!(source, Source::Delimited(_)).then_some([names.len(), first_width]);
        Ok(Self {
            names,
            first_rows: data.to_vec(),
            header_line: Some(header.line),
            footer,
            widths,
            short_rows,
        })
    }

    /// Visits each row of data. Returns a note on rows of totals, if there seem to be any.
    pub fn scan(
        &self,
        source: &mut Source,
        wanted: &[usize],
        visit: &mut dyn FnMut(&Row, Place) -> Result<()>,
    ) -> Result<Option<Note>> {
        // A row is data only once enough rows have followed it.
        let mut waiting = VecDeque::new();
        let (mut spare, mut count, mut labelled) = (Row::default(), 0, 0);
        let mut first_labelled = None;
        let mut hand_on = |row: &Row| {
            count += 1;
            let place = Place { row: count, line: self.header_line.map(|_| row.line) };
            self.check_width(row, place)?;
            visit(row, place)
        };
        source.scan(wanted, &mut |row| {
            if self.header_line.is_none_or(|header| row.line > header && !row.is_empty()) {
                waiting.push_back(std::mem::replace(row, std::mem::take(&mut spare)));
            }
            if waiting.len() > self.footer.unwrap_or(1)
                && let Some(ready) = waiting.pop_front()
            {
                if let Some(label) = total_label(&ready) {
                    labelled += 1;
                    first_labelled.get_or_insert_with(|| (ready.line, quoted(label)));
                }
                hand_on(&ready)?;
                spare = ready;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        let Some(last) = waiting.pop_front().filter(|_| self.footer.is_none()) else { return Ok(None) };
        if let Some(label) = total_label(&last).filter(|_| labelled == 0) {
            let (line, label) = (last.line, quoted(label));
            return Ok(Some(guess(format!(
                "left out line {line}, which starts with {label} (--footer 0 keeps it)"
            ))));
        }
        hand_on(&last)?;
        // In many rows, the word is a category like any other.
        Ok(first_labelled.filter(|_| 5 * labelled <= count).map(|(line, label)| {
            let text = format!(
                "line {line} starts with {label}, and is read as a unit: take out any rows of totals, \
                 or pass --footer N if the last N rows are not data"
            );
            Note::new(NoteKind::Cells, text)
        }))
    }

    /// A row with too many or too few cells would put values under the wrong names.
    fn check_width(&self, row: &Row, place: Place) -> Result<()> {
        let Some(widths) = self.widths else { return Ok(()) };
        let (width, named) = (row.width(), self.names.len());
        let mend = if width < named && !widths.contains(&width) && !self.short_rows {
            "complete the row; or pass --short-rows if the missing cells are blank, \
             or --footer N if the last N rows are not data"
        } else if width > named && (!widths.contains(&width) || row.filled_width() > named) {
            "put quotes around a value that holds the delimiter, name every column (R's row names too), or pass --delimiter"
        } else {
            return Ok(());
        };
        let start = quoted(&row.filled().next().unwrap_or(Cell::Empty).text());
        refuse!(
            "{place}, which starts with {start}, has {} but the header has {named}: {mend}",
            counted(width, "cell")
        )
    }
}

/// R's `write.table` starts each row with a name of its own, and leaves that out of the header.
fn has_row_names(header: &Row, data: &[Row]) -> bool {
    let names: HashSet<_> = data.iter().map(|row| row.cell(0).text()).collect();
    header.cell(0).is_filled()
        && names.len() == data.len()
        && data.iter().all(|row| row.width() == header.width() + 1)
        && data.iter().any(|row| row.filled_width() > header.width())
}

fn tidy(name: &str) -> String {
    word::normalised(name.trim()).into_owned()
}

fn total_label(row: &Row) -> Option<&str> {
    match row.filled().next()? {
        Cell::Text(text) if word::is_total(text) => Some(text),
        _ => None,
    }
}

/// The header is the first row that spans the columns in use. A wrong guess cannot pass unseen, because the
/// columns that the user names will not be found.
fn guess_header(rows: &[Row]) -> usize {
    let lower_half = &rows[rows.len() / 2..];
    let width = lower_half.iter().map(Row::width).max().unwrap_or(0);
    let in_use = |&column: &usize| {
        2 * lower_half.iter().filter(|row| row.cell(column).is_filled()).count() >= lower_half.len()
    };
    let used: Vec<usize> = (0..width).filter(in_use).collect();
    // pandas and R write their row labels first, under no name.
    let named = if used.len() > 1 { &used[1..] } else { &used[..] };
    let is_comment = |row: &Row| row.cell(0).text().starts_with("# ") && row.width() != width;
    let spanning =
        rows.iter().position(|row| !is_comment(row) && named.iter().all(|&at| row.cell(at).is_filled()));
    let Some(spanning) = spanning else { return 0 };
    if !rows[spanning].filled().any(Cell::is_numeric) {
        return spanning;
    }
    // That row may well be data, under a header that has gaps.
    let filled = |at: &usize| rows[*at].filled().count();
    (0..spanning).rev().max_by_key(filled).filter(|at| 2 * filled(at) >= used.len()).unwrap_or(spanning)
}
