//! The arms of a table, and which of them are compared.

use crate::data::ActionVariable;
use crate::error::{Result, refuse};
use crate::settings::{ColumnValues, Roles};
use crate::study::Estimation;
use crate::table::{Table, find_name};

#[derive(Debug, Clone)]
pub(crate) struct Treatments {
    pub action: ActionVariable,
    /// For each effect, the arm that it goes from and the one that it goes to.
    pub contrasts: Vec<[usize; 2]>,
    /// The control's label, unless the actions were named.
    pub control: Option<String>,
}

impl Treatments {
    /// None unless all that is asked is between treatments of one column, with no fixed effects.
    pub(crate) fn of(table: &Table, roles: &Roles, estimation: &Estimation) -> Result<Option<Self>> {
        let ([name], [], []) = (&roles.actions[..], &roles.context[..], &roles.within[..]) else {
            return Ok(None);
        };
        let name = &table.names()[find_name(table.names(), name)?];
        let column = table.column(name)?;
        let rows = Vec::from_iter((0..table.rows()).filter(|&row| !column.is_blank(row)));
        if rows.is_empty() {
            refuse!("the action '{name}' is blank in every row");
        }
        let Some(action) = ActionVariable::learn(table, name, &rows).ok().filter(|action| action.discrete)
        else {
            return Ok(None);
        };
        let ends = &estimation.ends;
        if ends.from.is_empty() {
            let control = action.control(estimation.control.as_deref())?;
            let from = action.class(control);
            let contrasts = (0..action.classes.len()).filter(|&to| to != from).map(|to| [from, to]).collect();
            return Ok(Some(Self { control: Some(action.text(control)), action, contrasts }));
        }
        let contrasts = match (named_arms(&action, &ends.from).as_deref(), named_arms(&action, &ends.to)) {
            (Some(&[from]), Some(others)) if !others.contains(&from) => {
                others.iter().map(|&to| [from, to]).collect()
            }
            _ => return Ok(None),
        };
        Ok(Some(Self { action, contrasts, control: None }))
    }

    pub(crate) fn count(&self) -> usize {
        self.action.classes.len()
    }

    pub(crate) fn label(&self, arm: usize) -> String {
        self.action.text(self.action.classes[arm])
    }

    /// Such as `plan=gold`.
    pub(crate) fn typed(&self, arm: usize) -> String {
        ColumnValues(self.action.name().into(), vec![self.label(arm)]).to_string()
    }

    /// An arm as an action that was learned from fewer rows knows it, if any of those has it.
    pub(crate) fn value_in(&self, other: &ActionVariable, arm: usize) -> Option<f64> {
        other
            .parse(&self.action.plain_text(self.action.classes[arm]))
            .ok()
            .filter(|value| other.classes.contains(value))
    }

    /// The arms that some effect compares, those that effects go from first.
    pub(crate) fn compared(&self) -> Vec<usize> {
        [self.contrasts[0][0]].into_iter().chain(self.contrasts.iter().map(|[_, to]| *to)).collect()
    }
}

/// None if the end sets anything but treatments that the table has.
fn named_arms(action: &ActionVariable, end: &[ColumnValues]) -> Option<Vec<usize>> {
    let [ColumnValues(column, values)] = end else { return None };
    find_name(&[action.name().into()], column).ok()?;
    let arm = |text: &String| {
        // A sign of plus makes a step from each unit's own value.
        let value = action.parse(text).ok().filter(|_| action.range().is_none() || !text.starts_with('+'))?;
        action.classes.iter().position(|&class| class == value)
    };
    values.iter().map(arm).collect()
}
