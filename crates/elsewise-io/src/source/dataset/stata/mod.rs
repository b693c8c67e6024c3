//! Stata's `.dta` files.

mod lengths;

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::File;
use std::io::BufReader;

use dta::stata::dta::dta_error::DtaError;
use dta::stata::dta::dta_reader::DtaReader;
use dta::stata::dta::record_reader::RecordReader;
use dta::stata::dta::release::Release;
use dta::stata::dta::value::Value;
use dta::stata::dta::value_label_table::ValueLabelTable;
use dta::stata::dta::variable::Variable as StataVariable;
use dta::stata::dta::variable_type::VariableType;
use dta::stata::temporal::TemporalKind;
use elsewise::{Notes, Result};
use encoding_rs::{Encoding, UTF_8};

use super::encoding::{BYTE_FOR_BYTE, Sample, decoded};
use super::value_labels::Code;
use super::variable::{Scale, Variable};
use super::{Contents, Records};
use crate::cell::Cell;
use crate::limits;
use crate::source::encodings::named_encoding;
use crate::source::{Row, Visitor, guarded, rewound};

pub(super) const FORMAT: &str = "Stata";
/// In a table of labels, this code is `.` and those above it are `.a` to `.z`.
const FIRST_MISSING_CODE: i32 = 2_147_483_621;

type Reader = RecordReader<BufReader<File>>;

/// By the variable and the row that first held each. The library's own table cannot pass between threads.
type LongStrings = BTreeMap<(u32, u64), Vec<u8>>;

struct Stata {
    file: File,
    encoding: &'static Encoding,
    long_strings: LongStrings,
    long_encoding: &'static Encoding,
}

pub(super) fn open(file: &File, told: Option<&str>, notes: &mut Notes) -> Result<Contents> {
    let encoding = match (checked_release(file)?, told) {
        (_, Some(label)) => named_encoding(label)?,
        (Release::V118 | Release::V119, None) => UTF_8,
        (_, None) => sample(file)?.likeliest(notes),
    };
    let reader = at_the_rows(file, encoding)?;
    let (rows, schema) = (reader.header().observation_count(), reader.schema().clone());
    let (long_strings, labels) = decoded(FORMAT, encoding, || tables(reader))?;
    let variables = schema.variables().iter().map(|variable| described(variable, &labels)).collect();
    let long_encoding = if are_utf_8(&long_strings) { UTF_8 } else { encoding };
    let records = Box::new(Stata { file: rewound(file)?, encoding, long_strings, long_encoding });
    Ok(Contents { variables, rows: Some(rows), records })
}

/// The file's release, once its parts are known to fit in it.
fn checked_release(file: &File) -> Result<Release> {
    // With no buffer, the file is left where the library has read to.
    let start = DtaReader::new().encoding(BYTE_FOR_BYTE).from_reader(rewound(file)?);
    let at_the_schema = guarded(FORMAT, || start.read_header())?;
    limits::check_columns(at_the_schema.header().variable_count() as usize)?;
    let after_the_schema = guarded(FORMAT, || at_the_schema.read_schema())?;
    guarded(FORMAT, || lengths::check(file, after_the_schema.header(), after_the_schema.schema()))?;
    Ok(after_the_schema.header().release())
}

fn at_the_rows(file: &File, encoding: &'static Encoding) -> Result<Reader> {
    let start = DtaReader::new().encoding(encoding).from_file(rewound(file)?);
    decoded(FORMAT, encoding, || {
        let mut characteristics = start.read_header()?.read_schema()?;
        characteristics.skip_to_end()?;
        characteristics.into_record_reader()
    })
}

/// The long strings and the value labels, which follow the rows.
fn tables(reader: Reader) -> std::result::Result<(LongStrings, ValueLabelTable), DtaError> {
    let (mut long_strings, mut labels) = (LongStrings::new(), ValueLabelTable::new());
    let mut reader = reader.seek_long_strings()?;
    while let Some(long_string) = reader.read_long_string()? {
        let bytes = long_string.data();
        let text = bytes.strip_suffix(b"\0").unwrap_or(bytes);
        long_strings.insert((long_string.variable(), long_string.observation()), text.to_vec());
    }
    reader.seek_value_labels()?.read_remaining_into(&mut labels)?;
    Ok((long_strings, labels))
}

/// pandas writes long strings so even where the rest of the file is Latin-1.
fn are_utf_8(long_strings: &LongStrings) -> bool {
    long_strings.values().all(|bytes| str::from_utf8(bytes).is_ok())
}

fn sample(file: &File) -> Result<Sample> {
    let mut reader = at_the_rows(file, BYTE_FOR_BYTE)?;
    let (mut sample, mut text_columns) = (Sample::default(), Vec::new());
    for (position, variable) in reader.schema().variables().iter().enumerate() {
        sample.add(variable.name());
        sample.add(variable.label());
        text_columns
            .extend(matches!(variable.variable_type(), VariableType::FixedString(_)).then_some(position));
    }
    guarded(FORMAT, || {
        while !text_columns.is_empty()
            && let Some(record) = reader.read_lazy_record()?
        {
            for &position in &text_columns {
                if let Value::String(text) = record.value(position)? {
                    sample.add(&text);
                }
            }
        }
        let (long_strings, labels) = tables(reader)?;
        if !are_utf_8(&long_strings) {
            long_strings
                .values()
                .for_each(|bytes| sample.add(&BYTE_FOR_BYTE.decode_without_bom_handling(bytes).0));
        }
        labels.iter().flat_map(|set| set.entries()).for_each(|entry| sample.add(entry.label()));
        Ok::<_, DtaError>(sample)
    })
}

fn described(variable: &StataVariable, labels: &ValueLabelTable) -> Variable {
    let entries = labels.get(variable.value_label_name()).into_iter().flat_map(|set| set.entries());
    let present = entries.filter(|entry| entry.value() < FIRST_MISSING_CODE);
    let (name, label) = (variable.name().into(), variable.label().into());
    let described = Variable { name, label, scale: scale(variable.format()), ..Variable::default() };
    described
        .with_value_labels(present.map(|entry| (Code::Number(entry.value().into()), entry.label().into())))
}

fn scale(format: &str) -> Scale {
    // The dash only aligns to the left.
    match TemporalKind::from_format(&format.replacen("%-", "%", 1)) {
        Some(TemporalKind::Date) => Scale::DAYS_SINCE_1960,
        Some(TemporalKind::DateTime | TemporalKind::DateTimeLeap) => {
            Scale::Moments { micros: 1e3, since: 1960 }
        }
        Some(TemporalKind::Week) => Scale::Weeks,
        Some(TemporalKind::Month) => Scale::Months(1),
        Some(TemporalKind::Quarter) => Scale::Months(3),
        Some(TemporalKind::HalfYear) => Scale::Months(6),
        _ => Scale::Plain,
    }
}

impl Records for Stata {
    fn scan(&self, wanted: &[usize], visit: &mut Visitor) -> Result<()> {
        let mut reader = at_the_rows(&self.file, self.encoding)?;
        let mut row = Row::default();
        for line in 1.. {
            let Some(record) = guarded(FORMAT, || reader.read_lazy_record())? else { break };
            row.start(line);
            for (at, &position) in wanted.iter().enumerate() {
                let value = decoded(FORMAT, self.encoding, || self.resolved(record.value(position)?))?;
                row.set(at, cell(&value))?;
                row.check_size()?;
            }
            if visit(&mut row)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl Stata {
    /// A long string in place of the reference to it.
    fn resolved<'a>(&'a self, value: Value<'a>) -> std::result::Result<Value<'a>, Box<dyn Error>> {
        let Value::LongStringRef(reference) = value else { return Ok(value) };
        let place = (reference.variable(), reference.observation());
        if place == (0, 0) {
            return Ok(Value::string(""));
        }
        let bytes = self.long_strings.get(&place).ok_or("a long string is not there")?;
        let text = self.long_encoding.decode_without_bom_handling_and_without_replacement(bytes);
        Ok(Value::String(text.ok_or("a long string has another encoding")?))
    }
}

fn cell<'a>(value: &'a Value) -> Cell<'a> {
    let number = match value {
        Value::String(text) => return Cell::Text(text),
        Value::Byte(number) => number.present().map(f64::from),
        Value::Int(number) => number.present().map(f64::from),
        Value::Long(number) => number.present().map(f64::from),
        // Through its shortest spelling, a 32-bit 0.1 is the 0.1 of the same table's CSV.
        Value::Float(number) => {
            number.present().and_then(|short| zmij::Buffer::new().format(short).parse().ok())
        }
        Value::Double(number) => number.present(),
        Value::LongStringRef(_) => None,
    };
    number.map_or(Cell::Empty, Cell::Number)
}
