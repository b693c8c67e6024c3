//! Putting a column of times in order.

use crate::data::cells;
use crate::error::{Result, refuse};
use crate::quasi::records::Records;
use crate::table::Column;

/// A covariance over more periods would take minutes to factor.
const MOST_PERIODS: usize = 1500;
/// Words for times, in their order.
const STAGES: &[&str] =
    &["baseline", "before", "pre", "midline", "during", "after", "post", "endline", "followup"];
const MONTHS: &[&str] = &[
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const DIGITS_OF_A_YEAR: usize = 4;

/// The periods in order, and each record's.
pub(super) struct Periods {
    pub names: Vec<String>,
    pub of_records: Vec<u32>,
    /// The rows of the table that are in one of them but have no outcome, each with its period.
    pub of_lost_rows: Vec<(usize, u32)>,
}

/// What a time in words has in common with the others, and its place among them: `2020Q1`, `Mar 2021`, `wave 3`, `post`.
fn parsed(text: &str) -> Option<(String, f64)> {
    /// Above any month, week or day of a year.
    const A_YEAR: f64 = 1000.0;
    let text = text.to_lowercase();
    let words: String = text.chars().filter(|letter| letter.is_alphabetic()).collect();
    let mut runs =
        Vec::from_iter(text.split(|letter: char| !letter.is_ascii_digit()).filter(|run| !run.is_empty()));
    if let ("q", &[run]) = (words.as_str(), &runs[..])
        && run.len() == 1 + DIGITS_OF_A_YEAR
    {
        runs = vec![&run[..1], &run[1..]];
    }
    runs.sort_by_key(|run| run.len() != DIGITS_OF_A_YEAR);
    let has_a_year = runs.first().is_some_and(|run| run.len() == DIGITS_OF_A_YEAR);
    let numbers: Vec<f64> = runs.iter().map(|run| run.parse().ok()).collect::<Option<_>>()?;
    let month = MONTHS.iter().position(|month| words.len() >= 3 && month.starts_with(&words));
    match (&numbers[..], month) {
        ([], None) => Some(("stage".into(), STAGES.iter().position(|stage| *stage == words)? as f64)),
        ([year], Some(month)) if has_a_year => Some(("month".into(), A_YEAR * year + month as f64)),
        // A sign could be a minus or a dash.
        (&[number], None) if !text.contains('-') || has_a_year => Some((words, number)),
        ([year, part], None) if has_a_year && *part < A_YEAR => Some((words, A_YEAR * year + part)),
        _ => None,
    }
}

/// A number for each row of the table that puts it in order.
fn places(records: &Records, name: &str) -> Result<Vec<f64>> {
    let table = records.call.table;
    let (Column::Labels(labels), Err(_)) = (table.column(name)?, cells::numbers(table, name)) else {
        return Ok(cells::numbers(table, name)?.into_owned());
    };
    let parsed = Vec::from_iter(labels.levels().iter().map(|level| parsed(level)));
    let is_odd = |one: &Option<(String, f64)>| {
        one.as_ref().zip(parsed[0].as_ref()).is_none_or(|(one, first)| one.0 != first.0)
    };
    if let Some(odd) = parsed.iter().position(is_odd) {
        refuse!(
            "the times in '{name}' cannot be put in order, such as '{}': give numbers, or dates such as 2024-03-01",
            labels.levels()[odd]
        );
    }
    let place = |code: &u32| Some(parsed.get(*code as usize)?.as_ref()?.1);
    Ok(labels.codes().iter().map(|code| place(code).unwrap_or(f64::NAN)).collect())
}

impl Periods {
    pub(super) fn read(records: &Records, name: &str) -> Result<Self> {
        let table = records.call.table;
        let places = places(records, name)?;
        // Each time, with a row that has it.
        let mut times: Vec<(f64, usize)> = Vec::new();
        for &row in &records.rows {
            if let Err(at) = times.binary_search_by(|time| time.0.total_cmp(&(places[row] + 0.0))) {
                times.insert(at, (places[row] + 0.0, row));
            }
            if times.len() > MOST_PERIODS {
                refuse!(
                    "'{name}' passes the limit of {MOST_PERIODS} periods: round the times to weeks or months"
                );
            }
        }
        let column = table.column(name)?;
        let notation = table.spellings.get(name).map(|spelling| &spelling.notation);
        let written = |&(time, row): &(f64, usize)| {
            notation
                .and_then(|notation| notation.spell(time))
                .unwrap_or_else(|| column.text(row).unwrap_or_default().into())
        };
        let outcomes = table.column(&records.roles.outcome)?;
        let period_of =
            |row: usize| times.binary_search_by(|time| time.0.total_cmp(&(places[row] + 0.0))).ok();
        let lost = (0..table.rows()).filter(|&row| records.len() < table.rows() && outcomes.is_blank(row));
        Ok(Self {
            of_lost_rows: lost.filter_map(|row| Some((row, period_of(row)? as u32))).collect(),
            names: times.iter().map(written).collect(),
            of_records: records
                .rows
                .iter()
                .map(|&row| times.partition_point(|time| time.0 < places[row]) as u32)
                .collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_in_words_are_in_the_calendars_order_or_in_none() {
        let orders: [&[&str]; 6] = [
            &["2019Q4", "2020Q1", "2020Q2"],
            &["Q42010", "Q12011", "Q22011"],
            &["Nov 2020", "December 2020", "Feb-2021"],
            &["wave 2", "wave 10"],
            &["2020-W9", "2020-W10", "2021-W1"],
            &["Before", "after"],
        ];
        for times in orders {
            let parsed = Vec::from_iter(times.iter().map(|time| parsed(time).unwrap()));
            assert!(parsed.is_sorted_by(|a, b| a.0 == b.0 && a.1 < b.1), "{parsed:?}");
        }
        assert_eq!(["spring", "March", "3/4", "t-1"].map(parsed), [None, None, None, None]);
    }
}
