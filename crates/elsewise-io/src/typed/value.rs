//! One Arrow value as a cell.

use std::fmt::{Display, Write};

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, downcast_dictionary_array, downcast_integer_array, downcast_run_array};
use arrow_schema::{DataType, IntervalUnit, TimeUnit};
use chrono::{DateTime, NaiveDateTime};
use elsewise::Result;

use super::pandas::Ends;
use super::{Asked, Meaning};
use crate::cell::{Cell, date};
use crate::limits::{CELL_BYTES, MIB};
use crate::message::{quoted, refuse};

const NANOS_A_SECOND: i128 = 1_000_000_000;
const NANOS_A_DAY: i128 = 86_400 * NANOS_A_SECOND;
/// As PostgreSQL and DuckDB count them.
const DAYS_A_MONTH: i128 = 30;

/// A cell, or what the value is that no cell can hold.
type Decoded<'a> = std::result::Result<Cell<'a>, &'static str>;

/// Reads the values of one column.
pub(crate) struct Decoder<'a> {
    name: &'a str,
    meaning: Meaning,
    asked: Asked,
    spelling: String,
}

impl<'n> Decoder<'n> {
    pub fn new(name: &'n str, meaning: Meaning, asked: Asked) -> Self {
        Self { name, meaning, asked, spelling: String::new() }
    }

    /// The value `at` a place of the array. Messages give it as the table's `row`.
    pub fn cell<'a>(&'a mut self, array: &'a dyn Array, at: usize, row: usize) -> Result<Cell<'a>> {
        let name = self.name;
        let what = match self.decode(array, at) {
            Ok(Cell::Number(value)) if value.is_nan() => return Ok(Cell::Empty),
            Ok(Cell::Text(text)) if text.len() > CELL_BYTES => {
                &format!("text past the limit of {} MiB a cell: shorten it", CELL_BYTES / MIB)
            }
            Ok(cell) => return Ok(cell),
            Err(what) => what,
        };
        refuse!("row {row}, column {} holds {what}, or leave the column out with `ignore`", quoted(name))
    }

    fn decode<'a>(&'a mut self, array: &'a dyn Array, at: usize) -> Decoded<'a> {
        use DataType as Type;
        if array.is_null(at) {
            return Ok(Cell::Empty);
        }
        match array.data_type() {
            Type::Null => Ok(Cell::Empty),
            Type::Float64 => Ok(Cell::Number(value::<Float64Type>(array, at))),
            // Through its shortest spelling, a 32-bit 0.1 is the 0.1 of the same table's CSV.
            Type::Float32 => Ok(number(zmij::Buffer::new().format(value::<Float32Type>(array, at)))),
            Type::Float16 => Ok(Cell::Number(value::<Float16Type>(array, at).to_f64())),
            Type::Boolean => Ok(Cell::Text(if array.as_boolean().value(at) { "true" } else { "false" })),
            Type::Utf8 => Ok(Cell::Text(array.as_string::<i32>().value(at))),
            Type::LargeUtf8 => Ok(Cell::Text(array.as_string::<i64>().value(at))),
            Type::Utf8View => Ok(Cell::Text(array.as_string_view().value(at))),
            Type::Binary => self.bytes(array.as_binary::<i32>().value(at)),
            Type::LargeBinary => self.bytes(array.as_binary::<i64>().value(at)),
            Type::BinaryView => self.bytes(array.as_binary_view().value(at)),
            Type::FixedSizeBinary(_) => self.bytes(array.as_fixed_size_binary().value(at)),
            Type::Decimal32(..) => self.decimal(array.as_primitive::<Decimal32Type>().value_as_string(at)),
            Type::Decimal64(..) => self.decimal(array.as_primitive::<Decimal64Type>().value_as_string(at)),
            Type::Decimal128(..) => self.decimal(array.as_primitive::<Decimal128Type>().value_as_string(at)),
            Type::Decimal256(..) => self.decimal(array.as_primitive::<Decimal256Type>().value_as_string(at)),
            Type::Date32 => self.moment(i128::from(value::<Date32Type>(array, at)) * NANOS_A_DAY),
            Type::Date64 => self.moment(nanos(value::<Date64Type>(array, at), TimeUnit::Millisecond)),
            // With a time zone, what is stored is UTC.
            Type::Timestamp(unit, _) => self.moment(nanos(ticks(array, at), *unit)),
            Type::Time32(unit) | Type::Time64(unit) => self.time_of_day(nanos(ticks(array, at), *unit)),
            Type::Duration(_) if self.asked == Asked::Ticks => self.spelled(ticks(array, at)),
            Type::Duration(unit) => Ok(days(nanos(ticks(array, at), *unit))),
            Type::Interval(IntervalUnit::YearMonth) => {
                Ok(interval(value::<IntervalYearMonthType>(array, at), 0, 0))
            }
            Type::Interval(IntervalUnit::DayTime) => {
                let IntervalDayTime { days, milliseconds } = value::<IntervalDayTimeType>(array, at);
                Ok(interval(0, days, nanos(milliseconds.into(), TimeUnit::Millisecond)))
            }
            Type::Interval(IntervalUnit::MonthDayNano) => {
                let span = value::<IntervalMonthDayNanoType>(array, at);
                Ok(interval(span.months, span.days, span.nanoseconds.into()))
            }
            Type::Dictionary(..) => downcast_dictionary_array!(
                array => array.key(at).map_or(Ok(Cell::Empty), |key| self.decode(array.values(), key)),
                _ => Err(NESTED)
            ),
            Type::RunEndEncoded(..) => downcast_run_array!(
                array => self.decode(array.values(), array.get_physical_index(at)),
                _ => Err(NESTED)
            ),
            Type::Struct(_) => self.range(array.as_struct().columns(), at),
            _ => downcast_integer_array!(array => self.integer(array.value(at).into()), _ => Err(NESTED)),
        }
    }

    fn spelled(&mut self, value: impl Display) -> Decoded<'_> {
        self.spelling.clear();
        write!(self.spelling, "{value}").map_err(|_| OUTSIDE_THE_CALENDAR)?;
        Ok(Cell::Text(&self.spelling))
    }

    /// As text, so that a long id keeps every digit.
    fn integer(&mut self, value: i128) -> Decoded<'_> {
        match self.meaning {
            Meaning::Period(_) if self.asked == Asked::Ticks => self.spelled(value),
            Meaning::Period(Some(length))
                if self.asked != Asked::Numbers || length.is_spelled_as_a_number() =>
            {
                self.spelled(length.spell(value as i64).ok_or(OUTSIDE_THE_CALENDAR)?)
            }
            Meaning::Period(None) if self.asked != Asked::Numbers => {
                Err("periods of an unusual length: store them as dates")
            }
            _ => {
                self.spelling.clear();
                self.spelling.push_str(itoa::Buffer::new().format(value));
                Ok(Cell::Text(&self.spelling))
            }
        }
    }

    /// As a number where it has decimals, since its point is no matter of convention.
    fn decimal(&mut self, text: String) -> Decoded<'_> {
        if text.contains('.') && self.asked != Asked::KnownLabels {
            Ok(number(&text))
        } else {
            self.spelled(text)
        }
    }

    fn moment(&mut self, nanos: i128) -> Decoded<'_> {
        self.spelled(date::spell(since_1970(nanos)?))
    }

    fn time_of_day(&mut self, nanos: i128) -> Decoded<'_> {
        match nanos {
            _ if self.meaning == Meaning::Duration => Ok(days(nanos)),
            0..NANOS_A_DAY => self.spelled(since_1970(nanos)?.time()),
            // Dates are read as days since 1970, so this is read as the time that it is.
            _ => self.moment(nanos),
        }
    }

    fn bytes<'a>(&'a mut self, bytes: &'a [u8]) -> Decoded<'a> {
        match (self.meaning, bytes.as_chunks()) {
            (Meaning::PackedInterval, (&[months, days, millis], [])) => {
                let rest = nanos(u32::from_le_bytes(millis).into(), TimeUnit::Millisecond);
                Ok(interval(i32::from_le_bytes(months), i32::from_le_bytes(days), rest))
            }
            (Meaning::WideInteger, _) => Err("128-bit whole numbers: store them with 64 bits or as text"),
            (Meaning::Uuid, _) => {
                let dash = |at| if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" };
                let digits = bytes.iter().enumerate().map(|(at, byte)| format!("{}{byte:02x}", dash(at)));
                self.spelled(digits.collect::<String>())
            }
            _ => str::from_utf8(bytes).map(Cell::Text).map_err(|_| "bytes that are not text: decode them"),
        }
    }

    /// As pandas prints it.
    fn range(&mut self, ends: &[arrow_array::ArrayRef], at: usize) -> Decoded<'_> {
        let (Meaning::Range(Ends(open, close)), [left, right]) = (self.meaning, ends) else {
            return Err(NESTED);
        };
        let end = |array: &dyn Array| -> std::result::Result<String, &'static str> {
            Ok(match Decoder::new("", Meaning::AsStored, Asked::Anything).decode(array, at)? {
                Cell::Number(value) => format!("{value:?}"),
                cell => cell.text().into_owned(),
            })
        };
        self.spelled(format_args!("{open}{}, {}{close}", end(left)?, end(right)?))
    }
}

const NESTED: &str = "lists or records: flatten it";
const OUTSIDE_THE_CALENDAR: &str = "a date outside the calendar: make it blank";

fn value<T: ArrowPrimitiveType>(array: &dyn Array, at: usize) -> T::Native {
    array.as_primitive::<T>().value(at)
}

/// The count that a moment, a time or a duration is stored as.
fn ticks(array: &dyn Array, at: usize) -> i64 {
    use {DataType::*, TimeUnit::*};
    match array.data_type() {
        Timestamp(Second, _) => value::<TimestampSecondType>(array, at),
        Timestamp(Millisecond, _) => value::<TimestampMillisecondType>(array, at),
        Timestamp(Microsecond, _) => value::<TimestampMicrosecondType>(array, at),
        Timestamp(Nanosecond, _) => value::<TimestampNanosecondType>(array, at),
        Time32(Second) => value::<Time32SecondType>(array, at).into(),
        Time32(_) => value::<Time32MillisecondType>(array, at).into(),
        Time64(Microsecond) => value::<Time64MicrosecondType>(array, at),
        Time64(_) => value::<Time64NanosecondType>(array, at),
        Duration(Second) => value::<DurationSecondType>(array, at),
        Duration(Millisecond) => value::<DurationMillisecondType>(array, at),
        Duration(Microsecond) => value::<DurationMicrosecondType>(array, at),
        _ => value::<DurationNanosecondType>(array, at),
    }
}

fn nanos(ticks: i64, unit: TimeUnit) -> i128 {
    i128::from(ticks)
        * match unit {
            TimeUnit::Second => NANOS_A_SECOND,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1000,
            TimeUnit::Nanosecond => 1,
        }
}

fn number(text: &str) -> Cell<'static> {
    Cell::Number(text.parse().unwrap_or(f64::NAN))
}

fn days(nanos: i128) -> Cell<'static> {
    Cell::Number(nanos as f64 / NANOS_A_DAY as f64)
}

fn interval(months: i32, whole_days: i32, nanos: i128) -> Cell<'static> {
    days((i128::from(months) * DAYS_A_MONTH + i128::from(whole_days)) * NANOS_A_DAY + nanos)
}

fn since_1970(nanos: i128) -> std::result::Result<NaiveDateTime, &'static str> {
    let seconds = nanos.div_euclid(NANOS_A_SECOND).try_into().map_err(|_| OUTSIDE_THE_CALENDAR)?;
    let moment = DateTime::from_timestamp(seconds, nanos.rem_euclid(NANOS_A_SECOND) as u32);
    Ok(moment.ok_or(OUTSIDE_THE_CALENDAR)?.naive_utc())
}
