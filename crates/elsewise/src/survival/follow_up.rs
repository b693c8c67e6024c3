//! When each row was under observation, and how that ended.

use std::borrow::Cow;

use super::stretches;
use crate::data::{cells, read_censored, resolve_roles};
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::settings::Roles;
use crate::table::{Column, Table, listing};

/// Besides 0, these mark a censored time among the causes.
const CENSORED: &[&str] = &[
    "censored",
    "censor",
    "censoring",
    "alive",
    "none",
    "no event",
    "event free",
    "lost to follow up",
    "lost to followup",
    "ltfu",
    "end of study",
];
/// A word that starts so may mark a censored time, or as well a cause: a deal is lost, and a student drops out.
const AMBIGUOUS: &[&str] = &[
    "active", "admin", "alive", "censor", "complet", "current", "drop", "emigr", "end", "lost", "loss",
    "moved", "ongoing", "open", "pending", "still", "transfer", "unknown", "withdr",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Censored,
    /// The event, or the cause that is asked about.
    Cause,
    /// One that competes with it.
    Other,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Stay {
    /// It is at risk after this time, which is −∞ if it is so from the start.
    pub entry: f64,
    /// NaN if the time or its ending is blank.
    pub exit: f64,
    pub ending: Ending,
    /// Whether its unit has an earlier stay, and so is counted in the population already.
    pub is_later: bool,
}

impl Stay {
    pub(super) fn has_an_event(&self) -> bool {
        self.ending != Ending::Censored && !self.exit.is_nan()
    }
}

/// A table with a row for each stay, whose flag is 1 for an event of any cause.
pub(super) struct FollowUp<'t> {
    pub table: Cow<'t, Table>,
    /// As they were asked for, and not yet settled.
    pub roles: Roles,
    pub stays: Vec<Stay>,
    /// Whether some unit changes its action.
    pub has_switches: bool,
}

/// Each row's ending, unless it is blank.
fn causes(
    table: &Table,
    roles: &Roles,
    name: &str,
    cause: &str,
    notes: &mut Notes,
) -> Result<Vec<Option<Ending>>> {
    let labels = cells::labels(table, name)?;
    let in_words = |label: &str| label.trim().to_lowercase().replace(['-', '_'], " ");
    let is_censored =
        |label: &str| cells::parse_number(label) == Some(0.0) || CENSORED.contains(&&*in_words(label));
    let is_asked = |label: &str| {
        let number = cells::parse_number(label);
        label.trim().eq_ignore_ascii_case(cause.trim())
            || (number.is_some() && number == cells::parse_number(cause))
    };
    let ending = |label: &String| match () {
        () if is_censored(label) => Ending::Censored,
        () if is_asked(label) => Ending::Cause,
        () => Ending::Other,
    };
    let endings = Vec::from_iter(labels.levels().iter().map(ending));
    let mut known = Vec::from_iter(labels.levels().iter().filter(|label| !is_censored(label)).cloned());
    known.sort();
    if !endings.contains(&Ending::Cause) {
        refuse!("no row of '{name}' has the `cause` '{cause}': choose from {}", listing(&known));
    }
    if !endings.contains(&Ending::Censored) && !roles.trusts(name) {
        refuse!(
            "'{name}' has no 0, so each of {} would count as a cause: write a censored time as 0. If no time is censored, pass \
             the column to `trust`",
            listing(&known)
        );
    }
    let ending_so = |wanted: Ending| {
        let levels = labels.levels().iter().zip(&endings).filter(|(_, ending)| **ending == wanted);
        let mut levels = Vec::from_iter(levels.map(|(label, _)| label.clone()));
        levels.sort();
        levels
    };
    let competing = ending_so(Ending::Other);
    let is_ambiguous = |label: &&String| {
        in_words(label).split(' ').any(|word| AMBIGUOUS.iter().any(|start| word.starts_with(start)))
    };
    if let Some(label) = competing.iter().find(is_ambiguous).filter(|_| !roles.trusts(name)) {
        refuse!(
            "'{label}' in '{name}' may mark a censored time or a cause that competes with '{cause}': write a censored time as 0. If \
             it is a cause, pass the column to `trust`"
        );
    }
    let or_none = |labels: &[String]| if labels.is_empty() { "none".into() } else { listing(labels) };
    let (competing, censored) = (or_none(&competing), or_none(&ending_so(Ending::Censored)));
    let text = format!(
        "in '{name}', the causes that compete with '{cause}' are {competing}, and the marks of a censored time are {censored}"
    );
    notes.add(Note::new(NoteKind::Explanation, text));
    Ok(labels.codes().iter().map(|&code| endings.get(code as usize).copied()).collect())
}

fn stays(table: &Table, roles: &Roles, flag: &str, notes: &mut Notes) -> Result<Vec<Stay>> {
    if let Some(name) = [&roles.outcome].into_iter().chain(&roles.entry).find(|name| table.has_dates(name)) {
        refuse!(
            "'{name}' holds dates, and a censored time is a duration: give the time since each unit's start, such as the days from \
             its randomisation to its event"
        );
    }
    let endings = match &roles.cause {
        Some(cause) => causes(table, roles, flag, cause, notes)?,
        None => {
            let censored = read_censored(table, roles)?.censored;
            let flags = table.column(flag)?;
            let ending = |row: usize| if censored[row] { Ending::Censored } else { Ending::Cause };
            (0..table.rows()).map(|row| (!flags.is_blank(row)).then(|| ending(row))).collect()
        }
    };
    let exits = cells::numbers(table, &roles.outcome)?;
    let entries = roles.entry.as_ref().map(|name| cells::numbers(table, name)).transpose()?;
    let stay = |row: usize| {
        let entry = entries.as_ref().map_or(f64::NEG_INFINITY, |entries| entries[row]);
        let (number, name) = (table.row_number(row), roles.entry.as_deref().unwrap_or_default());
        if entry.is_nan() {
            refuse!(
                "row {number}, column '{name}': the `entry` is blank. Give the time at which the row came under observation"
            );
        }
        if entry > exits[row] {
            refuse!(
                "row {number}: its entry '{name}' is {entry}, which is after its exit '{}' of {}. Both count from one origin",
                roles.outcome,
                exits[row]
            );
        }
        let exit = endings[row].map_or(f64::NAN, |_| exits[row]);
        Ok(Stay { entry, exit, ending: endings[row].unwrap_or(Ending::Censored), is_later: false })
    };
    (0..table.rows()).map(stay).collect()
}

impl<'t> FollowUp<'t> {
    pub(super) fn read(table: &'t Table, asked: &Roles, notes: &mut Notes) -> Result<Self> {
        let roles = resolve_roles(asked, table)?;
        let Some(flag) = &roles.observed else {
            refuse!("name the column that tells events from censored times, with `observed`")
        };
        let all = stays(table, &roles, flag, notes)?;
        if roles.entry.is_none() && roles.cause.is_none() {
            return Ok(Self {
                table: Cow::Borrowed(table),
                roles: asked.clone(),
                stays: all,
                has_switches: false,
            });
        }
        let rows = Vec::from_iter((0..all.len()).filter(|&row| all[row].entry != all[row].exit));
        let why = "left out for an entry at the very time of the exit, which leaves no time at risk";
        notes.add(Note::on_rows(NoteKind::RowsLeftOut, all.len() - rows.len(), why));
        let mut found = Self {
            table: Cow::Owned(table.excerpt(&rows)),
            roles: asked.clone(),
            stays: rows.iter().map(|&row| all[row]).collect(),
            has_switches: false,
        };
        if let Some(id) = roles.id.as_ref().filter(|_| roles.entry.is_some()) {
            stretches::join(&mut found, &roles, id, notes)?;
            // Its rows have been checked as what they are.
            found.roles.trust.push(id.clone());
        }
        let exits = Column::Numbers(found.stays.iter().map(|stay| stay.exit).collect());
        let flags = Column::Numbers(found.stays.iter().map(|stay| stay.has_an_event().into()).collect());
        let table = found.table.into_owned().with_column(&roles.outcome, exits).with_column(flag, flags);
        Ok(Self { table: Cow::Owned(table), ..found })
    }
}
