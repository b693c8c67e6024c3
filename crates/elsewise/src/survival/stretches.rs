//! Follow-up in start and stop rows. Those of one id that touch, under one action, are joined into one stay.

use std::borrow::Cow;

use super::follow_up::{FollowUp, Stay};
use crate::data::cells::group_by_id;
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::settings::Roles;
use crate::table::{Table, listing};

/// The evidence columns that change between the rows of some unit.
fn changing_evidence(table: &Table, roles: &Roles, units: &[Vec<usize>]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for name in roles.evidence.iter().flatten() {
        let column = table.column(name)?;
        let changes =
            |rows: &Vec<usize>| rows[1..].iter().any(|&row| column.text(row) != column.text(rows[0]));
        names.extend(units.iter().any(changes).then(|| name.clone()));
    }
    Ok(names)
}

/// Refuses a stretch that cannot follow another of the same unit.
fn check_sequel(table: &Table, id: &str, [earlier, later]: [(usize, Stay); 2]) -> Result<()> {
    let [one, other] = [earlier.0, later.0].map(|row| table.row_number(row));
    if earlier.1.exit.is_nan() || later.1.exit.is_nan() {
        refuse!("rows {one} and {other} are of one '{id}', and one has a blank stop or flag: fill it in");
    }
    if later.1.entry < earlier.1.exit {
        refuse!(
            "rows {one} and {other} are of one '{id}', and overlap in time: a stretch starts where the last one stopped, or later"
        );
    }
    if earlier.1.has_an_event() {
        refuse!(
            "row {one} has an event, and row {other} follows the same '{id}' beyond it: keep each unit's rows up to its first event"
        );
    }
    Ok(())
}

/// `roles` are resolved. Every stay gets the evidence of its unit's first row, which the action cannot have changed.
pub(super) fn join(follow_up: &mut FollowUp, roles: &Roles, id: &str, notes: &mut Notes) -> Result<()> {
    let FollowUp { table, stays, has_switches, .. } = follow_up;
    let name = &roles.actions[0];
    let actions = table.column(name)?;
    let mut units = group_by_id(table.column(id)?);
    let mut joined = Vec::<Stay>::new();
    let mut firsts = Vec::new();
    let mut starts = Vec::new();
    for rows in &mut units {
        rows.sort_by(|&a, &b| stays[a].entry.total_cmp(&stays[b].entry));
        for (at, &row) in rows.iter().enumerate() {
            if let Some((&before, last)) = rows[..at].last().zip(joined.last_mut()) {
                check_sequel(table, id, [before, row].map(|row| (row, stays[row])))?;
                let switches = actions.text(row) != actions.text(before);
                if switches && roles.has_known_propensities() {
                    refuse!(
                        "rows {} and {} put one '{id}' in two arms of '{name}', and in a parallel trial a unit is in one: give \
                         each the arm that it was randomised to",
                        table.row_number(before),
                        table.row_number(row)
                    );
                }
                *has_switches |= switches;
                if !switches && last.exit == stays[row].entry {
                    *last = Stay { exit: stays[row].exit, ending: stays[row].ending, ..*last };
                    continue;
                }
            }
            joined.push(Stay { is_later: at > 0, ..stays[row] });
            firsts.push(rows[0]);
            starts.push(row);
        }
    }
    let changing = changing_evidence(table, roles, &units)?;
    if *has_switches && !changing.is_empty() {
        refuse!(
            "both '{name}' and the evidence {} change during follow-up, and such evidence may be a cause of the action and its \
             effect at once: if it drove no change of action, pass it to `ignore`",
            listing(&changing)
        );
    }
    let text = format!(
        "evidence that changes during follow-up is taken from each unit's first row: {}",
        listing(&changing)
    );
    notes.extend((!changing.is_empty()).then(|| Note::new(NoteKind::Guess, text)));
    *table = Cow::Owned(table.excerpt(&firsts).with_column(name, actions.take(&starts)));
    *stays = joined;
    Ok(())
}
