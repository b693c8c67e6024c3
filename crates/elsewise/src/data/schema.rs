//! What the columns of a study mean, apart from any row and any model.

use super::cells;
use super::encoding::Encoding;
use super::prepared::Prepared;
use crate::distribution::OutcomeScale;
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind};
use crate::settings::{Cut, Roles};
use crate::spelling::{Notation, Spellings};
use crate::table::{Table, find_name};

#[derive(Debug, Clone)]
pub(crate) struct Schema {
    /// In the table's own spelling, with the evidence spelled out.
    pub roles: Roles,
    pub encoding: Encoding,
    pub scale: OutcomeScale,
    /// Averages are of the outcome cut here. Censored times always have one.
    pub horizon: Option<f64>,
    /// The words that the outcome's 0 and 1 stand for, if it had any.
    pub labels: Option<[String; 2]>,
}

impl Schema {
    pub(crate) fn new(table: &Table, Prepared { roles, data, .. }: &Prepared, horizon: Option<f64>) -> Self {
        Self {
            roles: Roles::clone(roles),
            encoding: data.encoding.clone(),
            scale: data.outcome_scale,
            horizon,
            labels: labels_of(&roles.outcome, &table.spellings).map(|labels| labels.map(str::to_owned)),
        }
    }

    /// The same under a horizon that was asked for, if one was.
    pub(crate) fn cut(self, Cut { horizon }: Cut) -> Result<Self> {
        horizon.map_or(Ok(()), |horizon| check_horizon(&self.roles.outcome, &self.scale, horizon))?;
        Ok(Self { horizon: horizon.or(self.horizon), ..self })
    }

    /// The outcome as a result names it: `churn`, `status = left`, or `days (up to 365)`.
    pub(crate) fn outcome_in_words(&self) -> String {
        let outcome = &self.roles.outcome;
        match (&self.labels, self.horizon) {
            (_, Some(horizon)) => format!("{outcome} (up to {horizon})"),
            (Some([_, positive]), _) => format!("{outcome} = {positive}"),
            _ => outcome.clone(),
        }
    }

    /// How to read an average of this outcome.
    pub(crate) fn explanations(&self) -> impl Iterator<Item = Note> {
        let outcome = &self.roles.outcome;
        let assumed = match self.roles.observed {
            Some(_) => ", and assume that the evidence and the action tell who is censored when",
            None => "",
        };
        let cut = self.horizon.map(|horizon| {
            let text = format!("averages are of '{outcome}' cut at the `horizon` {horizon}{assumed}");
            Note::new(NoteKind::Explanation, text)
        });
        let labels =
            self.labels.as_ref().map(|[negative, positive]| note_on_labels(outcome, [negative, positive]));
        cut.into_iter().chain(labels)
    }
}

/// The labels of an outcome's 0 and 1, if it had any.
pub(crate) fn labels_of<'a>(outcome: &str, spellings: &'a Spellings) -> Option<[&'a str; 2]> {
    let spelling = spellings.get(outcome)?;
    match &spelling.notation {
        Notation::Labels(Some(negative), positive) => Some([negative, positive]),
        _ => spelling.meanings.as_ref().map(|labels| labels.each_ref().map(String::as_str)),
    }
}

pub(crate) fn note_on_labels(outcome: &str, [negative, positive]: [&str; 2]) -> Note {
    let text = format!(
        "'{outcome}' counts '{positive}' as 1 and '{negative}' as 0, so a mean is the chance of '{positive}'"
    );
    Note::new(NoteKind::Explanation, text)
}

pub(crate) fn check_horizon(outcome: &str, scale: &OutcomeScale, horizon: f64) -> Result<()> {
    if scale.is_binary() {
        refuse!("a `horizon` cuts a time, and '{outcome}' is 0 or 1: leave it out");
    }
    let is_possible = horizon > scale.bounds().0 && horizon.is_finite();
    if !is_possible || (scale.whole_numbers && horizon.fract() != 0.0) {
        let kind = if scale.whole_numbers { "whole" } else { "finite" };
        refuse!("the `horizon` must be a {kind} number above the least possible '{outcome}', not {horizon}");
    }
    Ok(())
}

/// Refuses a horizon that cuts every outcome to one value.
pub(crate) fn check_horizon_reached(table: &Table, Schema { roles, horizon, .. }: &Schema) -> Result<()> {
    let Some(horizon) = *horizon else { return Ok(()) };
    if !cells::numbers(table, &roles.outcome)?.iter().any(|&outcome| outcome < horizon) {
        refuse!(
            "no '{}' is below the `horizon` {horizon}, so every unit lasts that long: ask for a later one",
            roles.outcome
        );
    }
    Ok(())
}

/// Units chosen by what happened to them are not comparable between two actions.
pub(crate) fn check_grouping(roles: &Roles, name: &str) -> Result<()> {
    let later =
        [&roles.actions[..], std::slice::from_ref(&roles.outcome), roles.observed.as_slice()].concat();
    if find_name(&later, name).is_ok() {
        refuse!("cannot group by '{name}': choose a column that was known before the action");
    }
    Ok(())
}
