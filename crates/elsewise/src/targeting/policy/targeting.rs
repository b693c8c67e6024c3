//! What a policy must keep to.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::counterfactual::Goal;
use crate::data::cells;
use crate::error::{Error, Result, refuse};

/// A tree is for a person to read, and this allows 32 leaves.
const DEEPEST: usize = 5;

/// How much may be spent on actions other than the baseline.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Budget {
    /// A share of the units, from 0 to 1.
    Share(f64),
    /// An amount of the goal's costs, for the whole table. If the goal has none, it is a share.
    Amount(f64),
}

impl FromStr for Budget {
    type Err = Error;

    /// `20%` is a share, and a plain number an amount.
    fn from_str(text: &str) -> Result<Self> {
        let percent = text.trim().strip_suffix('%');
        match cells::parse_number(percent.unwrap_or(text).trim()) {
            Some(number) if percent.is_some() => Ok(Self::Share(number / 100.0)),
            Some(number) => Ok(Self::Amount(number)),
            None => refuse!("'{text}' is not a budget: write a share such as 20%, or an amount of the costs"),
        }
    }
}

/// The limits of a policy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Targeting {
    /// With none, each unit gets its best action.
    pub budget: Option<Budget>,
    /// The policy is a tree that asks each unit at most so many questions.
    pub depth: Option<usize>,
    /// Each leaf of that tree has at least so many rows.
    pub min_leaf: Option<usize>,
}

impl Targeting {
    /// The same, with an amount that can only be a share made one.
    #[doc(hidden)]
    pub fn checked(self, goal: &Goal) -> Result<Self> {
        if let Some(depth) = self.depth.filter(|depth| !(1..=DEEPEST).contains(depth)) {
            refuse!("`depth` must be from 1 to {DEEPEST}, not {depth}");
        }
        let budget = match self.budget {
            Some(Budget::Amount(amount)) if !goal.has_costs() && amount > 1.0 => {
                refuse!(
                    "a `budget` of {amount} is an amount, which needs a `cost`: for a share of the units, write it as 20%"
                )
            }
            Some(Budget::Amount(share)) if !goal.has_costs() => Some(Budget::Share(share)),
            other => other,
        };
        match budget {
            Some(Budget::Share(share)) if !(0.0..=1.0).contains(&share) => {
                refuse!("a `budget` must be a share from 0% to 100%, not {}%", 100.0 * share)
            }
            Some(Budget::Amount(amount)) if !(0.0..f64::INFINITY).contains(&amount) => {
                refuse!("a `budget` must be a finite amount of at least zero, not {amount}")
            }
            _ => Ok(Self { budget, ..self }),
        }
    }
}
