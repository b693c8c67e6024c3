//! SPSS's `.sav` and `.zsav` files.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::RangeInclusive;

use ambers::{MissingSpec, Scanner, SpssMetadata, Value};
use arrow_of_ambers::array::{Array, AsArray};
use arrow_of_ambers::datatypes::{
    DataType, Date32Type, DurationMicrosecondType, Field, Float64Type, TimestampMicrosecondType,
};
use elsewise::{Error, Note, NoteKind, Notes, Result};
use rayon::ThreadPoolBuilder;

use super::value_labels::Code;
use super::variable::{MICROS_A_DAY, MICROS_A_SECOND, Scale, Variable};
use super::{Contents, Records};
use crate::cell::Cell;
use crate::limits::{self, MIB};
use crate::message::refuse;
use crate::source::{Row, Visitor, guarded, rewound, unreadable};

pub(super) const FORMAT: &str = "SPSS";
const BATCH_BYTES: usize = MIB;
/// SPSS counts seconds from 14 October 1582.
const DAYS_BEFORE_1970: f64 = 141_428.0;

struct Spss {
    file: File,
    names: Vec<String>,
    batch_rows: usize,
}

pub(super) fn open(file: File, notes: &mut Notes) -> Result<Contents> {
    check_header(&file)?;
    let scanner = scanner(&file, 0)?;
    let metadata = scanner.metadata();
    for warning in &metadata.warnings {
        notes.add(Note::new(NoteKind::Cells, format!("the {FORMAT} file may be damaged: {warning}")));
    }
    let variables = scanner.schema().fields().iter().map(|field| described(field, metadata)).collect();
    let row_bytes: usize = metadata.variable_storage_widths.values().map(|&width| width.max(8)).sum();
    let batch_rows = BATCH_BYTES.div_ceil(row_bytes.max(8));
    let records = Box::new(Spss { file, names: metadata.variable_names.clone(), batch_rows });
    Ok(Contents { variables, rows: metadata.number_rows.map(i64::unsigned_abs), records })
}

fn check_header(file: &File) -> Result<()> {
    let mut header = [0; 76];
    let mut file = rewound(file)?;
    guarded(FORMAT, || file.read_exact(&mut header))?;
    // The library would take their numbers for little-endian ones.
    if matches!(header[64..68], [0, 0, 0, 2 | 3]) {
        refuse!("it is an SPSS file from a big-endian machine: open it in SPSS or PSPP, and save it again");
    }
    const ZLIB: [u8; 4] = 2_u32.to_le_bytes();
    if header[72..] == ZLIB {
        let packed = file.metadata().map_err(unreadable)?.len();
        limits::check_unpacked(guarded(FORMAT, || unpacked_size(&file))?, packed)?;
    }
    Ok(())
}

/// What the list of blocks at the end of a `.zsav` file adds up to. The library unpacks them without asking.
fn unpacked_size(mut file: &File) -> io::Result<u64> {
    // Blocks hold about 4 MB each.
    const MOST_BLOCKS: u32 = 1 << 16;
    let (mut entry, mut size) = ([0; 24], 0);
    let entries = file.metadata()?.len() / entry.len() as u64;
    for blocks in (0..MOST_BLOCKS).take(entries as usize) {
        file.seek(SeekFrom::End(-i64::from(blocks + 1) * entry.len() as i64))?;
        file.read_exact(&mut entry)?;
        // The list's heading has zeros where a block has its place, and ends with their number.
        if entry[8..16] == [0; 8] && entry[20..] == blocks.to_le_bytes() {
            return Ok(size);
        }
        size += u64::from(u32::from_le_bytes([entry[16], entry[17], entry[18], entry[19]]));
    }
    Err(io::Error::other("it has no list of blocks"))
}

fn scanner(file: &File, batch_rows: usize) -> Result<Scanner<BufReader<File>>> {
    let file = BufReader::new(rewound(file)?);
    guarded(FORMAT, || ambers::scan_sav_from_reader(file, batch_rows))
}

fn described(field: &Field, metadata: &SpssMetadata) -> Variable {
    let (name, stored) = (field.name(), field.data_type());
    let scale = match stored {
        DataType::Date32 => Scale::Moments { micros: MICROS_A_DAY, since: 1970 },
        DataType::Timestamp(..) => Scale::Moments { micros: 1.0, since: 1970 },
        DataType::Duration(_) => Scale::Clock { micros: 1.0 },
        _ => Scale::Plain,
    };
    let label = metadata.variable_labels.get(name).cloned().unwrap_or_default();
    let missing = metadata.variable_missing_values.get(name).into_iter().flatten();
    let missing = missing.map(|declared| missing_codes(declared, stored)).collect();
    let labels = metadata.variable_value_labels.get(name).into_iter().flatten();
    let labels = labels.map(|(value, label)| match value {
        Value::Numeric(number) => (Code::Number(*number), label.clone()),
        Value::String(text) => (Code::Text(text.clone()), label.clone()),
    });
    Variable { name: name.clone(), label, scale, missing, ..Variable::default() }.with_value_labels(labels)
}

fn missing_codes(declared: &MissingSpec, stored: &DataType) -> RangeInclusive<Code> {
    // The library converts the seconds of dates and times, but not those of their missing codes.
    let code = |number: f64| {
        Code::Number(match stored {
            DataType::Date32 => (number / 86_400.0 - DAYS_BEFORE_1970).trunc(),
            DataType::Timestamp(..) => ((number - DAYS_BEFORE_1970 * 86_400.0) * MICROS_A_SECOND).trunc(),
            DataType::Duration(_) => (number * MICROS_A_SECOND).trunc(),
            _ => number,
        })
    };
    match declared {
        MissingSpec::Value(number) => code(*number)..=code(*number),
        MissingSpec::Range { lo, hi } => code(*lo)..=code(*hi),
        MissingSpec::StringValue(text) => Code::Text(text.clone())..=Code::Text(text.clone()),
    }
}

impl Records for Spss {
    fn scan(&self, wanted: &[usize], visit: &mut Visitor) -> Result<()> {
        let mut scanner = scanner(&self.file, self.batch_rows)?;
        let names = Vec::from_iter(wanted.iter().map(|&position| self.names[position].as_str()));
        guarded(FORMAT, || scanner.select(&names))?;
        // The library would start the global pool, which hangs after a fork.
        let pool = ThreadPoolBuilder::new().num_threads(1).build();
        let pool = pool.map_err(|cause| Error::Failed(format!("cannot start a thread: {cause}")))?;
        let (mut row, mut line) = (Row::default(), 0);
        while let Some(batch) = guarded(FORMAT, || pool.install(|| scanner.next_batch()))? {
            for index in 0..batch.num_rows() {
                line += 1;
                row.start(line);
                for (at, column) in batch.columns().iter().enumerate() {
                    row.set(at, cell(column, index))?;
                    row.check_size()?;
                }
                if visit(&mut row)?.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

fn cell(column: &dyn Array, at: usize) -> Cell<'_> {
    Cell::Number(match column.data_type() {
        _ if column.is_null(at) => return Cell::Empty,
        DataType::Utf8View => return Cell::Text(column.as_string_view().value(at)),
        DataType::Date32 => column.as_primitive::<Date32Type>().value(at).into(),
        DataType::Timestamp(..) => column.as_primitive::<TimestampMicrosecondType>().value(at) as f64,
        DataType::Duration(_) => column.as_primitive::<DurationMicrosecondType>().value(at) as f64,
        _ => column.as_primitive::<Float64Type>().value(at),
    })
}
