//! What makes one action better than another.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::data::{Change, Encoding, cells};
use crate::distribution::Distribution;
use crate::error::{Result, refuse};
use crate::table::listing;

/// Which feature of the payoff's law is compared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Criterion {
    /// The mean, or the median under a law that has none.
    #[default]
    Mean,
    /// The quantile at this level.
    Quantile(f64),
    /// The chance of lying above this threshold.
    ChanceAbove(f64),
}

/// What is to be made best. The payoff is the outcome, times the revenue column less the unit cost if there is one,
/// with the costs counted against it: subtracted, or added when minimising.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Goal {
    /// What is compared.
    pub criterion: Criterion,
    /// Lower is better.
    pub minimize: bool,
    /// A numeric action, such as a price, that multiplies the outcome.
    pub revenue: Option<String>,
    /// What each unit sold costs. It comes off the revenue column, which makes the payoff a profit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit_cost: Option<f64>,
    /// Each is `COLUMN=COST` for one unit of a numeric action, or `COLUMN:VALUE=COST` for one value.
    pub costs: Vec<String>,
    /// For a policy: the column of what it costs to move each unit from the baseline. See [`Units::with_costs`](crate::Units::with_costs).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_column: Option<String>,
    /// Also considers actions outside the support.
    pub allow_unsupported: bool,
}

impl Goal {
    pub(crate) fn has_costs(&self) -> bool {
        !self.costs.is_empty() || self.cost_column.is_some()
    }

    /// Such as `revenue less costs`.
    pub(crate) fn payoff_in_words(&self, outcome: &str) -> String {
        let earned = match (&self.revenue, self.unit_cost) {
            (Some(_), Some(_)) => "profit",
            (Some(_), None) => "revenue",
            (None, _) => outcome,
        };
        let payoff = match (!self.has_costs(), self.minimize) {
            (true, _) => earned.to_owned(),
            (false, true) => format!("{earned} plus costs"),
            (false, false) => format!("{earned} less costs"),
        };
        match self.criterion {
            Criterion::ChanceAbove(threshold) => format!("the chance of {payoff} above {threshold}"),
            _ => payoff,
        }
    }
}

struct Cost {
    column: usize,
    /// The one value that it applies to, unless it is for each unit of the column.
    value: Option<f64>,
    amount: f64,
}

/// A goal checked against a model.
pub(crate) struct Payoff {
    pub criterion: Criterion,
    /// 1 if higher is better, and otherwise −1.
    pub sign: f64,
    revenue: Option<usize>,
    unit_cost: f64,
    costs: Vec<Cost>,
    /// Whether each unit has a cost of its own too, which only a policy reads.
    has_own_costs: bool,
}

impl Payoff {
    pub(crate) fn new(goal: &Goal, encoding: &Encoding) -> Result<Self> {
        if goal.cost_column.is_some() {
            refuse!("only a policy of a whole table takes a `cost_column`: give one `cost` for all units");
        }
        Self::of_a_policy(goal, encoding)
    }

    pub(crate) fn of_a_policy(goal: &Goal, encoding: &Encoding) -> Result<Self> {
        match goal.criterion {
            Criterion::ChanceAbove(_) if goal.cost_column.is_some() => {
                refuse!(
                    "a `cost_column` comes off a mean or a quantile, and not off the chance of `chance_above`"
                )
            }
            Criterion::Quantile(level) if !(level > 0.0 && level < 1.0) => {
                refuse!("a quantile level must lie strictly between 0 and 1, not {level}")
            }
            Criterion::ChanceAbove(threshold) if !threshold.is_finite() => {
                refuse!("the threshold must be a finite number, not {threshold}")
            }
            _ => {}
        }
        match goal.unit_cost {
            Some(cost) if !cost.is_finite() => refuse!("`unit_cost` must be a finite number, not {cost}"),
            Some(_) if goal.revenue.is_none() => {
                refuse!("`unit_cost` comes off a price: name that action with `revenue`")
            }
            _ => {}
        }
        let revenue =
            goal.revenue.as_deref().map(|name| numeric_action(encoding, name, "multiply the outcome"));
        Ok(Self {
            criterion: goal.criterion,
            sign: if goal.minimize { -1.0 } else { 1.0 },
            revenue: revenue.transpose()?,
            unit_cost: goal.unit_cost.unwrap_or(0.0),
            costs: goal.costs.iter().map(|text| parse_cost(encoding, text)).collect::<Result<_>>()?,
            has_own_costs: goal.cost_column.is_some(),
        })
    }

    /// Where treatments have costs of their own, one candidate may go without: the baseline. Any other would be free
    /// only because its cost was left out.
    pub(crate) fn check_costs(&self, encoding: &Encoding, candidates: &[Change]) -> Result<()> {
        for Cost { column, .. } in &self.costs {
            let has_a_cost = |value: f64| {
                self.costs
                    .iter()
                    .any(|cost| cost.column == *column && cost.value.is_none_or(|own| own == value))
            };
            let action = &encoding.actions[*column];
            let free = candidates
                .iter()
                .filter_map(|change| change.fixed(*column))
                .filter(|&value| !has_a_cost(value));
            let free = BTreeSet::from_iter(free.map(|value| action.text(value)));
            if free.len() > 1 {
                refuse!(
                    "of the values of '{0}', {1} have no `cost`: give one to all but the baseline, as {0}:VALUE=0 if it is free",
                    action.name(),
                    listing(&Vec::from_iter(free))
                );
            }
        }
        Ok(())
    }

    pub(crate) fn is_the_outcome(&self) -> bool {
        self.revenue.is_none() && self.costs.is_empty() && !self.has_own_costs
    }

    pub(crate) fn cost(&self, action: &[f64]) -> f64 {
        let charged = |cost: &Cost| {
            cost.amount
                * cost.value.map_or(action[cost.column], |value| f64::from(action[cost.column] == value))
        };
        self.costs.iter().map(charged).sum()
    }

    /// The payoff under an action is `slope · outcome + offset`.
    pub(crate) fn line(&self, action: &[f64]) -> (f64, f64) {
        (self.revenue.map_or(1.0, |column| action[column] - self.unit_cost), -self.sign * self.cost(action))
    }

    pub(super) fn expected(&self, law: &Distribution, action: &[f64]) -> f64 {
        let (slope, offset) = self.line(action);
        slope * law.centre() + offset
    }

    pub(crate) fn value(&self, law: &Distribution, action: &[f64]) -> f64 {
        let (slope, offset) = self.line(action);
        match self.criterion {
            Criterion::Mean => self.expected(law, action),
            Criterion::Quantile(level) => {
                slope * law.quantile(if slope < 0.0 { 1.0 - level } else { level }) + offset
            }
            Criterion::ChanceAbove(threshold) if slope == 0.0 => f64::from(offset > threshold),
            Criterion::ChanceAbove(threshold) if slope < 0.0 => {
                law.chance_below((threshold - offset) / slope)
            }
            Criterion::ChanceAbove(threshold) => 1.0 - law.cdf((threshold - offset) / slope),
        }
    }
}

fn numeric_action(encoding: &Encoding, name: &str, purpose: &str) -> Result<usize> {
    let column = encoding.action_position(name.trim())?;
    if encoding.actions[column].range().is_none() {
        refuse!("action '{name}' is a category, so it cannot {purpose}");
    }
    Ok(column)
}

fn parse_cost(encoding: &Encoding, text: &str) -> Result<Cost> {
    let parts =
        text.rsplit_once('=').and_then(|(target, amount)| Some((target, cells::parse_number(amount)?)));
    let Some((target, amount)) = parts.filter(|(_, amount)| amount.is_finite()) else {
        refuse!(
            "'{text}' is not a cost: write COLUMN=COST for each unit, or COLUMN:VALUE=COST for one value"
        );
    };
    match target.split_once(':').filter(|_| encoding.action_position(target.trim()).is_err()) {
        Some((name, value)) => {
            let column = encoding.action_position(name.trim())?;
            Ok(Cost { column, value: Some(encoding.actions[column].parse(value.trim())?), amount })
        }
        None => {
            let column =
                numeric_action(encoding, target, "have a cost for each unit: write COLUMN:VALUE=COST")?;
            Ok(Cost { column, value: None, amount })
        }
    }
}
