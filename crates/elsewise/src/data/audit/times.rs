//! Censored times that are not laid out as one time and one flag for each unit.

use super::sample::{Sample, Series, picked, rows_by_key};
use crate::data::cells;
use crate::data::dataset::CompleteRows;
use crate::data::unit_keys;
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::summary::{correlation, ranks};
use crate::settings::Roles;
use crate::table::Table;

/// Words in the names of event flags: those that say so alone, and those that do beside the name of a time.
const FLAGS: &[&str] = &["event", "censor", "censored", "cens", "cnsr", "uncensored", "fustat", "delta"];
const STATES: &[&str] = &[
    "observed", "seen", "dead", "death", "died", "deceased", "fail", "failed", "failure", "churn", "churned",
    "relapse", "relapsed", "arrest", "ended", "alive", "ev", "evt",
];
const TIMES: &[&str] = &[
    "time", "times", "futime", "days", "day", "weeks", "week", "months", "month", "years", "hours",
    "duration", "tenure", "survival", "surv", "lifetime", "followup", "tte", "os", "pfs", "t", "y", "stime",
    "rtime", "dtime", "survtime", "los", "lifespan",
];
/// A status is that of an event if it stands alone, or beside one of these or the name of a time.
const STATUSES: &[&str] = &["status", "stat"];
const OF_A_LIFE: &[&str] = &["vital", "patient", "final", "outcome"];
/// Outcomes that are no times, whatever stands beside them.
const AMOUNTS: &[&str] =
    &["revenue", "sales", "spend", "price", "cost", "profit", "amount", "score", "demand", "income"];
/// Flags that are usually 1 where a time is censored.
const REVERSED: &[&str] = &["censored", "cnsr", "alive"];

/// Fewer rows may show any of these patterns by chance.
const FEWEST_ROWS: usize = 10;
/// An outcome with fewer values is no time.
const FEWEST_TIMES: usize = 5;
/// One with fewer is more likely a rating with a ceiling than a time with an end.
const FEWEST_UNNAMED_TIMES: usize = 12;
/// In nats: how unlikely it must be that the longest times all have one flag.
const BEYOND_CHANCE: f64 = 8.0;
/// Times are not lost at random if so much more of the censored ones are blank than of the others, or the reverse.
const UNEVEN_LOSSES: f64 = 0.25;
/// The rank correlation with the censored times at which a column decides them.
const DECIDING: f64 = 0.99;

fn has_a_word(name: &str, words: &[&str]) -> bool {
    let mut spaced = String::new();
    for (letter, before) in name.chars().zip([' '].into_iter().chain(name.chars())) {
        spaced.extend((letter.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|letter: char| !letter.is_alphabetic()).any(|word| words.contains(&word))
}

pub(super) fn refuse_reversed_flag(roles: &Roles) -> Result<()> {
    let says_the_opposite = |name: &&String| has_a_word(name, REVERSED) && !has_a_word(name, &["not", "non"]);
    match roles.observed.as_ref().filter(says_the_opposite).filter(|name| !roles.trusts(name)) {
        Some(name) => refuse!(
            "`observed` is 1 where the event was seen, and the name '{name}' says the opposite: give a column with 0 and \
             1 swapped. If its 1 does mean an event, also pass it to `trust`"
        ),
        None => Ok(()),
    }
}

/// A censored row still has a time: that for which it was followed.
pub(super) fn refuse_blank_times(table: &Table, roles: &Roles) -> Result<()> {
    let Some(name) = roles.observed.as_ref().filter(|_| !roles.trusts(&roles.outcome)) else { return Ok(()) };
    let (flags, times) = (cells::numbers(table, name)?, table.column(&roles.outcome)?);
    let [censored, seen] = [0.0, 1.0].map(|flag| {
        let rows = || (0..table.rows()).filter(|&row| flags[row] == flag);
        (rows().filter(|&row| times.is_blank(row)).count(), rows().count())
    });
    let share = |(blank, rows): (usize, usize)| blank as f64 / rows.max(1) as f64;
    if censored.0 + seen.0 >= FEWEST_ROWS && (share(censored) - share(seen)).abs() > UNEVEN_LOSSES {
        refuse!(
            "'{}' is blank in {} of {} rows where '{name}' is 0, and in {} of {} where it is 1, so the times that are \
             left are no fair sample: give every row the time for which it was followed",
            roles.outcome,
            censored.0,
            censored.1,
            seen.0,
            seen.1
        );
    }
    Ok(())
}

/// In a table of one row for each stretch of a unit's follow-up, only a unit's last row has an event.
pub(super) fn refuse_follow_up_in_parts(
    sample: &Sample,
    table: &Table,
    complete: &CompleteRows,
) -> Result<()> {
    let roles = sample.roles;
    let Some(id) = roles.id.as_ref().filter(|id| roles.observed.is_some() && !roles.trusts(id)) else {
        return Ok(());
    };
    let mut units = rows_by_key(&unit_keys(Some(table.column(id)?), &complete.rows));
    units.retain(|rows| rows.len() > 1);
    let events = |rows: &[usize]| rows.iter().filter(|&&row| !complete.censored[row]).count();
    let all: usize = units.iter().map(|rows| events(rows)).sum();
    let are_all_last = |units: &[Vec<usize>]| units.iter().all(|rows| events(&rows[..rows.len() - 1]) == 0);
    let in_the_table = are_all_last(&units);
    let times = &complete.outcomes;
    units.iter_mut().for_each(|rows| rows.sort_by(|&a, &b| times[a].total_cmp(&times[b])));
    if all >= FEWEST_ROWS && (in_the_table || are_all_last(&units)) {
        refuse!(
            "the rows of one '{id}' seem to be stretches of one follow-up, since only the last ever has an event: pass \
             the column of their starts to `entry`, or keep one row for each, with its whole time. If each row is a time of its own, pass '{id}' to `trust`"
        );
    }
    Ok(())
}

/// Whether a column is coded as a flag, and is named as one or ends with the study. Random censoring leaves no trace in
/// the numbers, which is why names count.
fn is_an_event_flag(sample: &Sample, Series { name, values, is_numeric }: &Series) -> bool {
    let is_coded = |codes: [f64; 2]| {
        values.iter().all(|value| value.is_nan() || codes.contains(value))
            && codes.iter().all(|code| values.contains(code))
    };
    if !is_numeric || !(is_coded([0.0, 1.0]) || is_coded([1.0, 2.0])) {
        return false;
    }
    let pairs = sample.outcomes.iter().copied().zip(values.iter().copied());
    let mut pairs = Vec::from_iter(pairs.filter(|(_, flag)| !flag.is_nan()));
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let ties = Vec::from_iter(pairs.chunk_by(|a, b| a.0 == b.0));
    if ties.len() < FEWEST_TIMES || pairs[pairs.len() - 1].0 < 0.0 {
        return false;
    }
    // Where a study ends on one day, the longest times are one value, and are the censored rows.
    let (longest, flag) = (ties[0], pairs[0].1);
    let flagged = |pairs: &[(f64, f64)]| pairs.iter().filter(|pair| pair.1 == flag).count();
    let surprise = longest.len() as f64 * (pairs.len() as f64 / flagged(&pairs) as f64).ln();
    let ends_together = longest.len() >= FEWEST_ROWS
        && ties.len() >= FEWEST_UNNAMED_TIMES
        && surprise > BEYOND_CHANCE
        && flagged(longest) == longest.len()
        && 3 * longest.len() >= flagged(&pairs);
    let outcome = &sample.roles.outcome;
    let stands_alone = STATUSES.iter().any(|word| name.eq_ignore_ascii_case(word));
    let is_of_a_life = has_a_word(name, OF_A_LIFE) || has_a_word(name, TIMES);
    let is_a_state = has_a_word(name, STATES) || stands_alone || has_a_word(name, STATUSES) && is_of_a_life;
    let is_named = has_a_word(name, FLAGS) || is_a_state && has_a_word(outcome, TIMES);
    is_named && !has_a_word(outcome, AMOUNTS) || ends_together
}

/// Refuses an event flag among the evidence. Where no effect is asked for, it only warns.
pub(super) fn judge_event_flag(sample: &Sample, column: &Series, notes: &mut Notes) -> Result<()> {
    let roles = sample.roles;
    if roles.observed.is_some() || !is_an_event_flag(sample, column) {
        return Ok(());
    }
    let text = format!(
        "evidence '{}' looks like the event flag of the time '{}', whose censored values would be taken for events: pass \
         it to `observed`, with 1 for an event and 0 for a censored time. If it is no such flag, pass it to `trust`",
        column.name, roles.outcome
    );
    if !roles.actions.is_empty() {
        refuse!("{text}");
    }
    notes.add(Note::new(NoteKind::Design, text));
    Ok(())
}

/// Then no unit could have been followed for longer than it was, and nothing can stand for those that were not.
pub(super) fn decides_censoring(sample: &Sample, values: &[f64]) -> bool {
    let is_known = |&row: &usize| sample.censored[row] && !values[row].is_nan();
    let rows = Vec::from_iter((0..sample.censored.len()).filter(is_known));
    let [times, values] = [&sample.outcomes[..], values].map(|all| ranks(&picked(all, &rows)));
    rows.len() >= 2 * FEWEST_ROWS && correlation(&times, &values).abs() > DECIDING
}
