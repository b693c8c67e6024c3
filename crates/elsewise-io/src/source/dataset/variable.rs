//! What a file says of one variable, and what its stored numbers stand for.

use std::ops::RangeInclusive;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use super::value_labels::{Code, ValueLabels};
use crate::cell::{Cell, date};

pub(super) const MICROS_A_SECOND: f64 = 1e6;
pub(super) const MICROS_A_DAY: f64 = 86_400.0 * MICROS_A_SECOND;

#[derive(Default)]
pub(super) struct Variable {
    pub name: String,
    pub label: String,
    pub scale: Scale,
    pub value_labels: ValueLabels,
    /// The codes that are declared to be blanks.
    pub missing: Vec<RangeInclusive<Code>>,
}

impl Variable {
    pub fn unless_missing<'a>(&self, cell: Cell<'a>) -> Cell<'a> {
        let holds =
            |codes: &RangeInclusive<Code>| (codes.start().cell()..=codes.end().cell()).contains(&cell);
        if self.missing.iter().any(holds) { Cell::Empty } else { cell }
    }

    /// The labels of blanks and of dates name no category.
    pub fn with_value_labels(self, labels: impl Iterator<Item = (Code, String)>) -> Self {
        let is_a_category = |(code, _): &(Code, _)| {
            self.scale == Scale::Plain && self.unless_missing(code.cell()).is_filled()
        };
        Self { value_labels: ValueLabels::new(labels.filter(is_a_category)), ..self }
    }
}

/// What a variable's numbers count.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Scale {
    #[default]
    Plain,
    /// Steps of so many microseconds since the start of a year.
    Moments { micros: f64, since: i32 },
    /// Steps of so many microseconds since midnight.
    Clock { micros: f64 },
    /// Periods of so many months since 1960.
    Months(u8),
    /// Weeks since 1960, where each year has 52 and the last is longer.
    Weeks,
}

impl Scale {
    pub const DAYS_SINCE_1960: Self = Self::Moments { micros: MICROS_A_DAY, since: 1960 };
    pub const SECONDS_SINCE_1960: Self = Self::Moments { micros: MICROS_A_SECOND, since: 1960 };
    pub const SECONDS_OF_A_DAY: Self = Self::Clock { micros: MICROS_A_SECOND };

    /// The cell that a CSV file would hold. None if it is a date outside the calendar.
    pub fn cell<'a>(self, stored: Cell<'a>, spelling: &'a mut String) -> Option<Cell<'a>> {
        let Cell::Number(count) = stored else { return Some(stored) };
        let moment = match self {
            Self::Plain => return Some(stored),
            Self::Moments { micros, since } => after(first_day(since.into(), 0)?, count * micros)?,
            Self::Clock { micros } => after(DateTime::UNIX_EPOCH.naive_utc(), count * micros)?,
            Self::Months(length) => {
                let months = (count.floor() as i64).checked_mul(length.into())?;
                first_day(1960 + months.div_euclid(12), months.rem_euclid(12) as u32)?
            }
            Self::Weeks => {
                let weeks = count.floor() as i64;
                after(
                    first_day(1960 + weeks.div_euclid(52), 0)?,
                    (7 * weeks.rem_euclid(52)) as f64 * MICROS_A_DAY,
                )?
            }
        };
        // A time that runs past a day is spelled as a date of 1970, which is read as the same number of days.
        let is_a_time = matches!(self, Self::Clock { .. }) && moment.date() == NaiveDate::default();
        *spelling = if is_a_time { moment.time().to_string() } else { date::spell(moment) };
        Some(Cell::Text(spelling))
    }
}

/// January is month 0.
fn first_day(year: i64, month: u32) -> Option<NaiveDateTime> {
    let day = NaiveDate::from_ymd_opt(year.try_into().ok()?, month + 1, 1)?;
    Some(day.and_time(NaiveTime::MIN))
}

fn after(start: NaiveDateTime, micros: f64) -> Option<NaiveDateTime> {
    start.checked_add_signed(TimeDelta::microseconds(micros.round() as i64))
}
