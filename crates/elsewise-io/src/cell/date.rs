//! Dates and times, as days since 1970-01-01.

use chrono::{Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

use crate::options::DateOrder;

const SECONDS_A_DAY: f64 = 86_400.0;
/// Spellings that can be read in one way only.
const CERTAIN: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%d-%B-%y",
    "%d%B%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%Y年%m月%d日",
];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"];
const CLOCKS: &[&str] = &["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// A date, with or without a time and an offset from UTC, or a time alone.
pub(crate) fn parse(text: &str, order: DateOrder) -> Option<f64> {
    // Trying every spelling is slow, and these rule most labels out at a glance.
    let is_foreign = |byte: u8| byte.is_ascii_punctuation() && !b"-/.,:+".contains(&byte);
    if text.len() > 48 || text.bytes().filter(u8::is_ascii_digit).count() < 3 || text.bytes().any(is_foreign)
    {
        return None;
    }
    let ordered = match order {
        DateOrder::DayFirst => DAY_FIRST,
        DateOrder::MonthFirst => MONTH_FIRST,
    };
    // Only with every zero, since 1.2.10 is a version.
    let dotted = matches!(text.as_bytes(), [_, _, b'.', _, _, b'.', ..]).then_some(&"%d.%m.%y");
    let with_date = CERTAIN.iter().chain(ordered).chain(dotted).find_map(|format| {
        let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
        // `%Y` also takes the 24 of 1/2/24, as the year 24.
        if date.year() < 1000 && !text.contains(&format!("{:04}", date.year())) {
            return None;
        }
        let seconds = match rest {
            "" => 0.0,
            _ => seconds(rest.strip_prefix(['T', ' ', ','])?.trim_start())?,
        };
        Some((date - NaiveDate::default()).num_days() as f64 + seconds / SECONDS_A_DAY)
    });
    // A time alone has no offset: 9:00-17:00 is a shift.
    with_date.or_else(|| Some(seconds(text).filter(|_| !text.contains(['+', '-']))? / SECONDS_A_DAY))
}

/// What the spellings of one moment share, if they start like 2024-01-31.
pub(crate) fn iso_moment(text: &str) -> Option<u64> {
    let is_iso = matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', ..]);
    is_iso.then(|| parse(text, DateOrder::DayFirst))?.map(f64::to_bits)
}

/// Whether a two-digit year was read as 2040 or later, where the century before is as likely.
pub(crate) fn has_doubtful_century(text: &str, days: f64) -> bool {
    const START_OF_2040: f64 = 25_567.0;
    days >= START_OF_2040 && !text.as_bytes().windows(4).any(|run| run.iter().all(u8::is_ascii_digit))
}

/// The seconds from midnight, in UTC if the text gives an offset.
fn seconds(text: &str) -> Option<f64> {
    let (time, zone) = CLOCKS.iter().find_map(|clock| NaiveTime::parse_and_remainder(text, clock).ok())?;
    let offset = match zone.trim_start() {
        "" | "Z" | "UTC" | "GMT" => 0,
        // PostgreSQL leaves out the minutes.
        hours if hours.len() == 3 => format!("{hours}:00").parse::<FixedOffset>().ok()?.local_minus_utc(),
        zone if zone.len() <= 6 => zone.parse::<FixedOffset>().ok()?.local_minus_utc(),
        _ => return None,
    };
    Some(f64::from(time.num_seconds_from_midnight()) - f64::from(offset) + f64::from(time.nanosecond()) / 1e9)
}

/// A moment as CSV files usually spell it, without the time if that is midnight.
pub(crate) fn spell(moment: NaiveDateTime) -> String {
    if moment.time() == NaiveTime::MIN { moment.date().to_string() } else { moment.to_string() }
}

#[cfg(test)]
mod tests {
    use super::DateOrder::{DayFirst, MonthFirst};
    use super::*;

    /// 31 January 2024: 54 years, 13 leap days and 30 days after the epoch.
    const DAY: f64 = 54.0 * 365.0 + 13.0 + 30.0;

    #[test]
    fn spellings() {
        let days =
            ["2024-01-31", "2024/1/31", "31.01.2024", "31/01/2024", "31/1/24", "31 Jan 2024", "31-Jan-24"];
        for text in days.into_iter().chain(["January 31, 2024", "31JAN2024", "31.01.24", "2024年1月31日"])
        {
            assert_eq!(parse(text, DayFirst), Some(DAY), "{text}");
        }
        let evenings = ["2024-01-31T18:00:00.000Z", "1/31/2024 6:00 PM", "2024-01-31 20:00+02:00"];
        for text in evenings.into_iter().chain(["2024-01-31 13:00:00-05"]) {
            assert_eq!(parse(text, MonthFirst), Some(DAY + 0.75), "{text}");
        }
        assert_eq!(parse("0001-01-01", DayFirst), Some(-719_162.0));
        assert_eq!(parse("06:00", DayFirst), Some(0.25));
    }

    #[test]
    fn near_misses() {
        for text in
            ["2024-02-30", "1/31/2024", "1.2.10", "3:1", "2024-01-31x", "10-20", "2024-01", "9:00-17:00"]
        {
            assert_eq!(parse(text, DayFirst), None, "{text}");
        }
    }
}
