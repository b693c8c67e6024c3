//! The options that say what makes an action better, and what a policy must keep to.

use serde::Deserialize;

use crate::counterfactual::{Criterion, Goal};
use crate::error::{Result, refuse};
use crate::targeting::Targeting;

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "clap", command(next_help_heading = "Goal (by default, the highest mean outcome)"))]
#[serde(default)]
pub struct GoalOptions {
    /// Lower is better.
    #[cfg_attr(feature = "clap", arg(long))]
    pub minimize: bool,
    /// Compares the quantile at this level, not the mean.
    #[cfg_attr(feature = "clap", arg(long, value_name = "P"))]
    by_quantile: Option<f64>,
    /// Compares the chance of lying above this threshold, not the mean.
    #[cfg_attr(feature = "clap", arg(long, value_name = "T", allow_negative_numbers = true))]
    chance_above: Option<f64>,
    /// Multiplies the outcome by this action, such as a price.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL"))]
    revenue: Option<String>,
    /// What each unit sold costs. It comes off the revenue, which makes the goal a profit.
    #[cfg_attr(feature = "clap", arg(long, value_name = "C", allow_negative_numbers = true))]
    unit_cost: Option<f64>,
    /// A cost in the payoff's units: dose=0.2 for each unit of dose, or ad:tv=50 for one value. There may be several.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL[:V]=COST"))]
    cost: Vec<String>,
    /// A column of what it costs to move each unit from the baseline, in the payoff's units. It adds to any other cost.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL"))]
    pub cost_column: Option<String>,
    /// Also considers actions outside the support.
    #[cfg_attr(feature = "clap", arg(long))]
    allow_unsupported: bool,
}

impl GoalOptions {
    pub fn goal(&self) -> Result<Goal> {
        let criterion = match (self.by_quantile, self.chance_above) {
            (Some(_), Some(_)) => {
                refuse!("compare either `by_quantile` or by `chance_above` a threshold, not both")
            }
            (Some(level), _) => Criterion::Quantile(level),
            (_, Some(threshold)) => Criterion::ChanceAbove(threshold),
            _ => Criterion::Mean,
        };
        Ok(Goal {
            criterion,
            minimize: self.minimize,
            revenue: self.revenue.clone(),
            unit_cost: self.unit_cost,
            costs: self.cost.clone(),
            cost_column: self.cost_column.clone(),
            allow_unsupported: self.allow_unsupported,
        })
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Policy"))]
#[serde(default)]
pub struct PolicyOptions {
    /// The most that may be moved from the baseline: a share of the units such as 20%, or an amount of the costs.
    #[cfg_attr(feature = "clap", arg(long, value_name = "20%|AMOUNT", allow_hyphen_values = true))]
    budget: Option<String>,
    /// Chooses by a tree that a person can read, with at most so many questions a unit.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    depth: Option<usize>,
    /// The fewest rows in a leaf of that tree.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    min_leaf: Option<usize>,
    /// Judges a ranking made elsewhere: a column whose highest values are treated first.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL"))]
    pub score: Option<String>,
}

impl PolicyOptions {
    pub(super) fn targeting(&self, goal: &Goal) -> Result<Targeting> {
        if self.score.is_some() && self.depth.is_some() {
            refuse!("rank by a `score` or choose by a tree of some `depth`, not both");
        }
        if self.score.is_some() && self.min_leaf.is_some() {
            refuse!("a ranking by a `score` has no leaves: leave out `min_leaf`");
        }
        let budget = self.budget.as_deref().map(str::parse).transpose()?;
        Targeting { budget, depth: self.depth, min_leaf: self.min_leaf }.checked(goal)
    }
}
