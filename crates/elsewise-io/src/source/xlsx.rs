//! One sheet of an Excel workbook, cell by cell.

use std::fs::File;
use std::io::{self, BufReader, Read};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use chrono::{DateTime, NaiveDate, TimeDelta};
use elsewise::{Note, NoteKind, Notes, Result};
use zip::ZipArchive;

use super::features::Features;
use super::{Row, Visitor, guarded, rewound};
use crate::cell::{Cell, date};
use crate::limits;
use crate::message::guess;
use crate::message::{damaged, quoted, refuse};

pub(super) const FORMAT: &str = "xlsx";
/// It holds the attributes of the part's first element.
const START_OF_A_PART: u64 = 4096;

pub(crate) struct Sheet {
    workbook: Xlsx<BufReader<File>>,
    name: String,
    features: Features,
}

impl Sheet {
    pub(super) fn open(file: File, wanted: Option<&str>, notes: &mut Notes) -> Result<Self> {
        let has_totals = check_archive(rewound(&file)?)?;
        let file = BufReader::new(rewound(&file)?);
        let mut workbook = guarded(FORMAT, || Xlsx::new(file))?;
        let sheets: Vec<_> =
            workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).collect();
        let listing = sheets.iter().take(20).map(|sheet| quoted(&sheet.name)).collect::<Vec<_>>().join(", ");
        let chosen = sheets.iter().find(|sheet| match wanted {
            Some(name) => sheet.name.to_lowercase() == name.to_lowercase(),
            None => sheet.visible == SheetVisible::Visible,
        });
        let Some(name) = chosen.map(|sheet| sheet.name.clone()) else {
            refuse!(
                "there is no sheet {}: choose among {listing} with --sheet",
                quoted(wanted.unwrap_or("to read"))
            );
        };
        if wanted.is_none() && sheets.len() > 1 {
            notes.add(guess(format!("read sheet {} of {listing} (--sheet says otherwise)", quoted(&name))));
        }
        let features = Features::of(&mut workbook, &name, has_totals)?;
        Ok(Self { workbook, name, features })
    }

    /// The rows at the end, from a table's declared row of totals on.
    pub(crate) fn declared_totals(&self, notes: &mut Notes) -> Option<usize> {
        let (line, rows) = self.features.totals?;
        notes.add(guess(format!(
            "left out the table's row of totals, on line {line}, and all below (--footer 0 keeps them)"
        )));
        Some(rows)
    }

    /// The warning, if a column's formulas were never calculated.
    pub(crate) fn uncalculated(&self, column: usize, name: &str) -> Option<Note> {
        let text = format!(
            "the formulas of column {} have no stored values, and are read as blank: open the workbook in a spreadsheet, and save it",
            quoted(name)
        );
        self.features.is_uncalculated(column).then(|| Note::new(NoteKind::Cells, text))
    }

    pub(super) fn scan(&mut self, visit: &mut Visitor) -> Result<()> {
        let mut cells = guarded(FORMAT, || self.workbook.worksheet_cells_reader(&self.name))?;
        let (mut row, mut merged) = (Row::default(), self.features.merged());
        let mut visit = |row: &mut Row| {
            merged.fill(row)?;
            visit(row)
        };
        while let Some(cell) = guarded(FORMAT, || cells.next_cell())? {
            let (line, column) = cell.get_position();
            let (line, column) = (line as usize + 1, column as usize);
            limits::check_columns(column + 1)?;
            if line != row.line {
                if row.line > 0 && visit(&mut row)?.is_break() {
                    return Ok(());
                }
                row.start(line);
            }
            match cell.get_value() {
                DataRef::Empty => Ok(()),
                DataRef::Float(value) => row.set(column, Cell::Number(*value)),
                DataRef::Int(value) => row.set(column, Cell::Text(&value.to_string())),
                DataRef::Bool(truth) => row.set(column, Cell::Text(&truth.to_string())),
                DataRef::Error(error) => row.set(column, Cell::Text(&error.to_string())),
                DataRef::SharedString(text) => row.set(column, Cell::Text(text)),
                DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                    row.set(column, Cell::Text(text))
                }
                DataRef::DateTime(moment) => match spell(moment, self.features.is_a_clock(column)) {
                    Some(text) => row.set(column, Cell::Text(&text)),
                    None => row.set(column, Cell::Number(moment.as_f64())),
                },
            }?;
        }
        visit(&mut row).map(drop)
    }
}

/// A date or a time of day as text. A duration, or a number that is no date, stays its number of days.
fn spell(moment: &ExcelDateTime, is_a_clock: bool) -> Option<String> {
    const YEAR_10000: f64 = 2_958_466.0;
    if moment.is_duration() || !(0.0..YEAR_10000).contains(&moment.as_f64()) {
        return None;
    }
    if is_a_clock && moment.as_f64() >= 1.0 {
        // Dates are read as days since 1970, so this is read as the time that it is.
        let since = TimeDelta::milliseconds((moment.as_f64() * 86_400_000.0).round() as i64);
        return Some(date::spell(DateTime::UNIX_EPOCH.naive_utc() + since));
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into())?;
    let full = date.and_hms_milli_opt(hour.into(), minute.into(), second.into(), milli.into())?;
    Some(if moment.as_f64() < 1.0 { full.time().to_string() } else { date::spell(full) })
}

/// Unpacks every part once, keeping nothing, because the sizes that an archive declares may be false.
/// Tells whether any of its tables has a row of totals, which the workbook's library keeps to itself.
fn check_archive(file: File) -> Result<bool> {
    let mut archive = guarded(FORMAT, || ZipArchive::new(BufReader::new(file)))?;
    if !archive.file_names().flatten().any(|name| name.to_lowercase().ends_with("workbook.xml")) {
        refuse!("it is a zip archive but not an xlsx workbook: unpack it, or save it as xlsx or CSV");
    }
    let (mut packed, mut unpacked, mut has_totals) = (0u64, 0, false);
    for part in 0..archive.len() {
        let mut part = archive.by_index(part).map_err(|cause| damaged(FORMAT, cause))?;
        packed = packed.saturating_add(part.compressed_size());
        let mut start = Vec::new();
        guarded(FORMAT, || (&mut part).take(START_OF_A_PART).read_to_end(&mut start))?;
        has_totals |= memchr::memmem::find(&start, b"totalsRowCount=\"1\"").is_some();
        let room = limits::unpacked_allowance(packed) - unpacked;
        unpacked += guarded(FORMAT, || io::copy(&mut part.take(room.saturating_add(1)), &mut io::sink()))?;
        limits::check_unpacked(unpacked, packed)?;
    }
    Ok(has_totals)
}
