//! Outcomes that are only known to lie beyond their value.

use super::cells;
use crate::error::{Error, Result, refuse};
use crate::notes::{Note, NoteKind};
use crate::settings::Roles;
use crate::table::Table;

/// Words in the names of event flags: those that say so alone, and those that do beside the name of a time.
const FLAGS: &[&str] = &["event", "censor", "censored", "cens", "cnsr", "uncensored", "fustat", "delta"];
const STATES: &[&str] = &[
    "status", "stat", "observed", "seen", "dead", "death", "died", "deceased", "fail", "failed", "failure",
    "churn", "churned", "relapse", "relapsed", "arrest", "ended", "alive", "ev", "evt",
];
const TIMES: &[&str] = &[
    "time", "times", "futime", "days", "day", "weeks", "week", "months", "month", "years", "hours",
    "duration", "tenure", "survival", "surv", "lifetime", "followup", "tte", "os", "pfs", "t", "y", "stime",
    "rtime", "dtime", "survtime", "los", "lifespan",
];

/// Outcomes that are no times, whatever stands beside them.
const AMOUNTS: &[&str] =
    &["revenue", "sales", "spend", "price", "cost", "profit", "amount", "score", "demand", "income"];
/// Flags that are usually 1 where a time is censored.
const REVERSED: &[&str] = &["censored", "cnsr", "alive"];

/// One outcome as a score takes it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scored {
    pub value: f64,
    pub is_censored: bool,
    /// For scores that need the value itself: where it is cut, and how many rows it stands for.
    pub horizon: Option<f64>,
    pub weight: f64,
}

impl Scored {
    pub(crate) fn cut(&self) -> f64 {
        self.value.min(self.horizon.unwrap_or(self.value))
    }

    /// A number whose mean is that of the cut outcome: the prediction, plus the weighted error.
    pub(crate) fn stand_in(&self, predicted: f64) -> f64 {
        self.cut() + (self.weight - 1.0) * (self.cut() - predicted)
    }
}

/// Some rows' outcomes.
#[derive(Debug, Clone, Default)]
pub(crate) struct Outcomes {
    pub values: Vec<f64>,
    /// Empty if the study has no censoring.
    pub censored: Vec<bool>,
}

impl Outcomes {
    pub(crate) fn is_censored(&self, at: usize) -> bool {
        self.censored.get(at) == Some(&true)
    }

    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let censored = rows.iter().filter_map(|&row| self.censored.get(row).copied()).collect();
        Self { values: rows.iter().map(|&row| self.values[row]).collect(), censored }
    }

    /// Kaplan and Meier's chance of lasting beyond each time at which a row ends: by an event, or else by censoring. Events
    /// at one time come before its censorings.
    pub(crate) fn survival(&self, of_censoring: bool) -> Vec<(f64, f64)> {
        let mut order = Vec::from_iter(0..self.values.len());
        order.sort_by(|&a, &b| self.values[a].total_cmp(&self.values[b]));
        let (mut at_risk, mut chance) = (order.len(), 1.0);
        let step = |tied: &[usize]| {
            let censored = tied.iter().filter(|&&at| self.is_censored(at)).count();
            let (ended, exposed) = if of_censoring {
                (censored, at_risk - tied.len() + censored)
            } else {
                (tied.len() - censored, at_risk)
            };
            chance *= 1.0 - ended as f64 / exposed.max(1) as f64;
            at_risk -= tied.len();
            (self.values[tied[0]], chance)
        };
        order.chunk_by(|&a, &b| self.values[a] == self.values[b]).map(step).collect()
    }

    /// A weight is the inverse of the chance that such a value is seen once it is cut at the horizon, or zero if it was not
    /// (Graf and others, 1999).
    pub(crate) fn scored(&self, horizon: Option<f64>) -> Vec<Scored> {
        let followed = if self.censored.is_empty() { Vec::new() } else { self.survival(true) };
        let scored = |(at, &value): (usize, &f64)| {
            let one = Scored { value, is_censored: self.is_censored(at), horizon, weight: 1.0 };
            let before = followed[..followed.partition_point(|step| step.0 < one.cut())].last();
            let is_known = !one.is_censored || Some(value) >= horizon;
            Scored { weight: f64::from(is_known) / before.map_or(1.0, |step| step.1), ..one }
        };
        self.values.iter().enumerate().map(scored).collect()
    }
}

/// The outcome column. A row whose flag is blank has a blank outcome.
pub(crate) fn read_censored(table: &Table, roles: &Roles) -> Result<Outcomes> {
    let mut outcomes =
        Outcomes { values: cells::numbers(table, &roles.outcome)?.into_owned(), censored: Vec::new() };
    let Some(name) = &roles.observed else { return Ok(outcomes) };
    table
        .column(name)
        .map_err(|cause| Error::Input(format!("a censored outcome needs its flag, but {cause}")))?;
    for (row, &flag) in cells::numbers(table, name)?.iter().enumerate() {
        if !(flag == 0.0 || flag == 1.0 || flag.is_nan()) {
            refuse!(
                "row {}, column '{name}': `observed` is 1 where the outcome was seen and 0 where it was censored, not {flag}",
                table.row_number(row)
            );
        }
        outcomes.values[row] += 0.0 * flag;
        outcomes.censored.push(flag == 0.0);
    }
    Ok(outcomes)
}

fn has_a_word(name: &str, words: &[&str]) -> bool {
    let mut spaced = String::new();
    for (letter, before) in name.chars().zip([' '].into_iter().chain(name.chars())) {
        spaced.extend((letter.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|letter: char| !letter.is_alphabetic()).any(|word| words.contains(&word))
}

/// The warning, if the name of the flag says the opposite of what it is taken for.
pub(super) fn reversed_flag(name: &str) -> Option<Note> {
    let text = format!(
        "'{name}' is taken to be 1 where the event was seen, though its name says the opposite. If 1 means censored, every \
         answer is wrong: give `observed` a column with 0 and 1 swapped"
    );
    (has_a_word(name, REVERSED) && !has_a_word(name, &["not", "non"]))
        .then(|| Note::new(NoteKind::Design, text))
}

/// The warning, if an evidence column looks like the event flag of a time. Random censoring leaves no trace in the numbers,
/// so names count too. `outcomes` belong to `rows`.
pub(crate) fn event_flag(
    table: &Table,
    roles: &Roles,
    name: &str,
    rows: &[usize],
    outcomes: &[f64],
) -> Option<Note> {
    let flags = cells::numbers(table, name).ok().filter(|_| roles.observed.is_none())?;
    let pairs = rows.iter().zip(outcomes).map(|(&row, &outcome)| (outcome, flags[row]));
    let mut pairs = Vec::from_iter(pairs.filter(|pair| !pair.1.is_nan()));
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let is_coded = |codes: [f64; 2]| {
        pairs.iter().all(|pair| codes.contains(&pair.1))
            && codes.iter().all(|code| pairs.iter().any(|pair| pair.1 == *code))
    };
    if !(is_coded([0.0, 1.0]) || is_coded([1.0, 2.0]))
        || pairs.last()?.0 < 0.0
        || pairs.chunk_by(|a, b| a.0 == b.0).count() < 5
    {
        return None;
    }
    // Where a study ends on one day, the longest times are one value, and are the censored rows.
    let (longest, ended) = (pairs.iter().take_while(|pair| pair.0 == pairs[0].0).count(), pairs[0].1);
    let ends_together = longest >= 10
        && pairs[..longest].iter().all(|pair| pair.1 == ended)
        && 3 * longest >= pairs.iter().filter(|pair| pair.1 == ended).count();
    let is_named = match has_a_word(&roles.outcome, TIMES) {
        true => has_a_word(name, FLAGS) || has_a_word(name, STATES),
        false => has_a_word(name, FLAGS) && !has_a_word(&roles.outcome, AMOUNTS),
    };
    let text = format!(
        "evidence '{name}' looks like the event flag of the time '{}'. If so, censored times are being taken for events, and \
         every effect is wrong: pass it to `observed`, with 1 for an event and 0 for a censored time",
        roles.outcome
    );
    // Its kind puts it beside the finding that it spoils.
    (is_named || ends_together).then(|| Note::new(NoteKind::Design, text))
}
