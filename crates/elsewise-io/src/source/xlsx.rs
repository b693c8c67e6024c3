//! One sheet of an Excel workbook, cell by cell.

use std::fs::File;
use std::io::{self, BufReader, Read};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use chrono::NaiveDate;
use elsewise::{Notes, Result};
use zip::ZipArchive;

use super::{Row, Visitor, guarded, rewound};
use crate::cell::{Cell, date};
use crate::limits;
use crate::message::guess;
use crate::message::{damaged, quoted, refuse};

const FORMAT: &str = "xlsx";

pub(crate) struct Sheet {
    workbook: Xlsx<BufReader<File>>,
    name: String,
}

impl Sheet {
    pub(super) fn open(file: File, wanted: Option<&str>, notes: &mut Notes) -> Result<Self> {
        check_archive(rewound(&file)?)?;
        let file = BufReader::new(rewound(&file)?);
        let workbook = guarded(FORMAT, || Xlsx::new(file))?;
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
        Ok(Self { workbook, name })
    }

    pub(super) fn scan(&mut self, visit: &mut Visitor) -> Result<()> {
        let mut cells = guarded(FORMAT, || self.workbook.worksheet_cells_reader(&self.name))?;
        let mut row = Row::default();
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
                DataRef::DateTime(moment) => match spell(moment) {
                    Some(text) => row.set(column, Cell::Text(&text)),
                    None => row.set(column, Cell::Number(moment.as_f64())),
                },
            }?;
        }
        visit(&mut row).map(drop)
    }
}

/// A date or a time of day as text. A duration, or a number that is no date, stays its number of days.
fn spell(moment: &ExcelDateTime) -> Option<String> {
    const YEAR_10000: f64 = 2_958_466.0;
    if moment.is_duration() || !(0.0..YEAR_10000).contains(&moment.as_f64()) {
        return None;
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into())?;
    let full = date.and_hms_milli_opt(hour.into(), minute.into(), second.into(), milli.into())?;
    Some(if moment.as_f64() < 1.0 { full.time().to_string() } else { date::spell(full) })
}

/// Unpacks every part once, keeping nothing, because the sizes that an archive declares may be false.
fn check_archive(file: File) -> Result<()> {
    let mut archive = guarded(FORMAT, || ZipArchive::new(BufReader::new(file)))?;
    if !archive.file_names().flatten().any(|name| name.to_lowercase().ends_with("workbook.xml")) {
        refuse!("it is a zip archive but not an xlsx workbook: unpack it, or save it as xlsx or CSV");
    }
    let (mut packed, mut unpacked) = (0u64, 0);
    for part in 0..archive.len() {
        let part = archive.by_index(part).map_err(|cause| damaged(FORMAT, cause))?;
        packed = packed.saturating_add(part.compressed_size());
        let room = limits::unpacked_allowance(packed) - unpacked;
        unpacked += guarded(FORMAT, || io::copy(&mut part.take(room.saturating_add(1)), &mut io::sink()))?;
        limits::check_unpacked(unpacked, packed)?;
    }
    Ok(())
}
