//! Whether training saw units like this one under actions like this one.

use serde::{Deserialize, Serialize};

use crate::data::Encoding;

/// Below this share of units in support, an average is mostly extrapolation.
pub(crate) const ENOUGH_SUPPORT: f64 = 0.5;
/// Below this share, enough of it is extrapolation to be worth a warning.
pub(crate) const GOOD_OVERLAP: f64 = 0.8;
/// An action is out of support if such a unit is this much less likely to get it than units are overall.
/// For an even split between two treatments, that is the customary propensity of 0.05.
const LEAST_RELATIVE_CHANCE: f64 = 0.1;
/// A unit counts as absent in part below this propensity, relative to the action's share, and wholly at zero.
const ABSENT_BELOW: f64 = 0.05;

/// `class_chances` holds each action column's classes, one column after another.
pub(crate) fn in_support(encoding: &Encoding, action: &[f64], mut class_chances: &[f64]) -> bool {
    encoding.actions.iter().zip(action).all(|(column, &value)| {
        let chances = class_chances.split_off(..column.classes.len()).unwrap_or_default();
        if !column.is_in_range(value) {
            return false;
        }
        // A value between two treatments leans on both.
        let class = column.class(value);
        let is_between = column.discrete && column.classes[class] != value;
        let last = (class + usize::from(is_between)).min(chances.len() - 1);
        (class..=last).all(|class| chances[class] >= LEAST_RELATIVE_CHANCE * column.class_shares[class])
    })
}

/// How well the table's rows stand for one unit under one action.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Support {
    pub is_ample: bool,
    /// From zero to one: how far no row at all stands for it.
    pub absence: f64,
    /// The same for the rows whose outcome was seen.
    pub loss: f64,
}

fn absence(relative_chance: f64) -> f64 {
    (1.0 - relative_chance / ABSENT_BELOW).max(0.0)
}

impl Support {
    pub(crate) const AMPLE: Self = Self::new(true);
    pub(crate) const NONE: Self = Self { absence: 1.0, ..Self::new(false) };

    pub(super) const fn new(is_ample: bool) -> Self {
        Self { is_ample, absence: 0.0, loss: 0.0 }
    }

    /// The same, given a propensity over the action's overall share.
    pub(crate) fn at(self, relative: f64) -> Self {
        let is_ample = self.is_ample && relative >= LEAST_RELATIVE_CHANCE;
        Self { is_ample, absence: absence(relative), ..self }
    }

    /// The same, given the chance that the outcome is seen, over the share of all that are.
    pub(super) fn seen(self, relative: f64) -> Self {
        Self { loss: absence(relative), ..self }
    }

    /// For the action that the whole population got.
    pub(crate) fn given(self) -> Self {
        Self { loss: self.loss, ..Self::AMPLE }
    }

    /// Of a lottery among actions, each with its chance.
    pub(crate) fn mixed(parts: impl Iterator<Item = (f64, Self)> + Clone) -> Self {
        let mean = |of: fn(Self) -> f64| parts.clone().map(|(chance, one)| chance * of(one)).sum::<f64>();
        Self {
            is_ample: mean(|one| f64::from(one.is_ample)) >= GOOD_OVERLAP,
            absence: mean(|one| one.absence),
            loss: mean(|one| one.loss),
        }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            is_ample: self.is_ample && other.is_ample,
            absence: self.absence.max(other.absence),
            loss: self.loss.max(other.loss),
        }
    }
}
