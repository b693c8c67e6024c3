//! SAS's `.sas7bdat` files.

use std::fs::File;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;

use elsewise::Result;
use sas7bdat::{
    CellValue, ColumnMeta, Dataset, IoBackendPreference, LogicalType, MojibakePolicy, OpenOptions,
    Parallelism, RowView, StringDecodeOptions,
};

use super::variable::{Scale, Variable};
use super::{Contents, Records};
use crate::cell::Cell;
use crate::limits;
use crate::message::damaged;
use crate::source::{Row, Visitor, guarded, rewound, unreadable};

pub(super) const FORMAT: &str = "SAS";

struct Sas(Dataset);

pub(super) fn open(file: &File, path: Option<&Path>) -> Result<Contents> {
    let bytes = file.metadata().map_err(unreadable)?.len();
    let stream = rewound(file)?;
    // A mapped file would end the program if it shrank.
    let unmapped = OpenOptions::builder().io_backend(IoBackendPreference::Buffered).build();
    let dataset = guarded(FORMAT, || match path {
        Some(path) => Dataset::open_with(path, unmapped),
        None => Dataset::from_reader(stream),
    })?;
    let metadata = dataset.metadata();
    if metadata.page_count.saturating_mul(metadata.page_size.into()) > bytes {
        return Err(damaged(FORMAT, "it has fewer pages than it says"));
    }
    limits::check_unpacked(metadata.row_count, bytes)?;
    let rows = Some(metadata.row_count.saturating_sub(metadata.deleted_row_count));
    let variables = dataset.columns().iter().map(described).collect();
    Ok(Contents { variables, rows, records: Box::new(Sas(dataset)) })
}

fn described(column: &ColumnMeta) -> Variable {
    let scale = match column.logical_type {
        LogicalType::Date => Scale::DAYS_SINCE_1960,
        LogicalType::DateTime => Scale::SECONDS_SINCE_1960,
        LogicalType::Time => Scale::SECONDS_OF_A_DAY,
        _ => Scale::Plain,
    };
    let (name, label) = (column.name.clone(), column.label.clone().unwrap_or_default());
    Variable { name, label, scale, ..Variable::default() }
}

impl Records for Sas {
    fn scan(&self, wanted: &[usize], visit: &mut Visitor) -> Result<()> {
        let Self(dataset) = self;
        let chosen =
            wanted.iter().fold(dataset.projection(), |chosen, &position| chosen.column_idx(position));
        let projection = guarded(FORMAT, || chosen.build())?;
        let as_stated = StringDecodeOptions::builder().mojibake_fix(MojibakePolicy::Off).build();
        let scan = dataset.scan().with_projection(&projection).with_string_options(as_stated);
        let scan = scan.with_parallelism(Parallelism::None);
        let (mut row, mut line) = (Row::default(), 0);
        let mut hand_on = |stored: RowView| {
            line += 1;
            row.start(line);
            for (at, value) in stored.iter().enumerate() {
                row.set(at, cell(value)?)?;
                row.check_size()?;
            }
            visit(&mut row)
        };
        // The visitor runs inside the library, but its errors and panics are not the file's.
        let mut last = Ok(Ok(ControlFlow::Continue(())));
        let scanned = guarded(FORMAT, || {
            scan.visit_rows(|stored| {
                last = catch_unwind(AssertUnwindSafe(|| hand_on(stored)));
                Ok(if let Ok(Ok(flow)) = last { flow } else { ControlFlow::Break(()) })
            })
        });
        last.unwrap_or_else(|panic| resume_unwind(panic)).and(scanned).map(drop)
    }
}

fn cell<'a>(value: &CellValue<'a>) -> Result<Cell<'a>> {
    Ok(match *value {
        CellValue::Null => Cell::Empty,
        CellValue::Str(text) => Cell::Text(text),
        CellValue::Int32(number) => Cell::Number(number.into()),
        CellValue::Int64(number) => Cell::Number(number as f64),
        CellValue::Float64(number) => Cell::Number(number),
        CellValue::Date(date) => Cell::Number(date.days_since_sas_epoch.into()),
        CellValue::DateTime(moment) => Cell::Number(moment.seconds_since_sas_epoch as f64),
        CellValue::Time(time) => Cell::Number(time.seconds_since_midnight.into()),
        CellValue::Bytes(_) => return Err(damaged(FORMAT, "a column holds neither numbers nor text")),
    })
}
