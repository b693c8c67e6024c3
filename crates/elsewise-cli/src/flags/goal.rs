//! The flags that say what makes an action better, and what a policy must keep to.

use clap::Args;
use elsewise::{Budget, Criterion, Goal, Targeting};

#[derive(Args)]
#[command(next_help_heading = "Goal (by default, the highest mean outcome)")]
pub struct GoalFlags {
    /// Lower is better
    #[arg(long)]
    minimize: bool,
    /// Compare the quantile at this level, not the mean
    #[arg(long, value_name = "P")]
    by_quantile: Option<f64>,
    /// Compare the chance of lying above this threshold, not the mean
    #[arg(long, value_name = "T", conflicts_with = "by_quantile", allow_negative_numbers = true)]
    chance_above: Option<f64>,
    /// Multiply the outcome by this action, such as a price
    #[arg(long, value_name = "COL")]
    revenue: Option<String>,
    /// What each unit sold costs. It comes off --revenue, which makes the goal a profit
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    unit_cost: Option<f64>,
    /// A cost in the payoff's units: dose=0.2 for each unit of dose, or ad:tv=50 for one value. Repeatable
    #[arg(long, value_name = "COL[:V]=COST")]
    cost: Vec<String>,
    /// Also consider actions outside the support
    #[arg(long)]
    allow_unsupported: bool,
}

impl GoalFlags {
    pub fn goal(&self) -> Goal {
        let mut goal = Goal::default();
        let criterion =
            self.by_quantile.map(Criterion::Quantile).or(self.chance_above.map(Criterion::ChanceAbove));
        goal.criterion = criterion.unwrap_or_default();
        goal.minimize = self.minimize;
        goal.revenue.clone_from(&self.revenue);
        goal.unit_cost = self.unit_cost;
        goal.costs.clone_from(&self.cost);
        goal.allow_unsupported = self.allow_unsupported;
        goal
    }
}

#[derive(Args)]
#[command(next_help_heading = "Policy")]
pub struct TargetingFlags {
    /// The most that may be moved from the first action asked: a share of the units such as 20%, or an amount of --cost
    #[arg(long, value_name = "20%|AMOUNT", allow_hyphen_values = true)]
    budget: Option<Budget>,
    /// Choose by a tree that a person can read, with at most N questions a unit
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
}

impl TargetingFlags {
    pub fn targeting(&self) -> Targeting {
        let mut targeting = Targeting::default();
        (targeting.budget, targeting.depth) = (self.budget, self.depth);
        targeting
    }
}
