//! The treatment that the others are compared with.

use super::action::ActionVariable;
use super::variable::Coding;
use crate::error::{Error, Result, refuse};

/// Names, or their first words, that mark the control. The earlier ones are the plainer.
const CONTROLS: &[&str] =
    &["control", "placebo", "untreated", "none", "baseline", "standard", "no", "off", "false", "0"];

impl ActionVariable {
    /// The control among its treatments: the one that is named, or else the obvious one, or else the first by code or by name.
    pub(crate) fn control(&self, named: Option<&str>) -> Result<f64> {
        let Some(label) = named else {
            let by_code =
                || self.parse(self.first_label.as_ref()?).ok().filter(|value| self.classes.contains(value));
            return Ok(self.obvious_control().or_else(by_code).unwrap_or(self.classes[0]));
        };
        let name = self.name();
        if !self.discrete {
            refuse!(
                "'{name}' is a dose, which has no `control`: name the doses to compare with `from` and `to`"
            );
        }
        let value = self.parse(label).map_err(|cause| Error::Input(format!("for the `control`, {cause}")))?;
        if !self.classes.contains(&value) {
            let treatments = Vec::from_iter(self.classes.iter().map(|&value| self.text(value)));
            refuse!(
                "no unit got {name} = {label}, so it cannot be the `control`: choose from {}",
                treatments.join(", ")
            );
        }
        Ok(value)
    }

    pub(crate) fn obvious_control(&self) -> Option<f64> {
        let Coding::Categories(categories) = &self.variable.coding else {
            return self.classes.contains(&0.0).then_some(0.0);
        };
        control_among(&categories.names).map(|code| code as f64)
    }
}

/// The place of the name that marks the control, if any does.
pub(crate) fn control_among(names: &[String]) -> Option<usize> {
    let rank = |words: &str| CONTROLS.iter().position(|control| control.eq_ignore_ascii_case(words));
    let first_word = |name: &str| rank(name.split([' ', '_', '-']).next()?);
    let marked = |rank: &dyn Fn(&str) -> Option<usize>| {
        let ranked = names.iter().enumerate().filter_map(|(code, name)| Some((rank(name)?, code)));
        ranked.min().map(|(_, code)| code)
    };
    marked(&rank).or_else(|| marked(&first_word))
}
