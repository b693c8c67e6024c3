//! Answering a request about a whole table.

use super::command::Command;
use super::request::Request;
use super::response::Response;
use crate::bridge::AverageEffects;
use crate::counterfactual::{Payoff, Questions, Units};
use crate::error::{Result, refuse};
use crate::findings::{Axes, default_grid};
use crate::model::Model;
use crate::table::Table;
use crate::targeting::Policy;

/// The units that a request is about.
pub struct Subject<'a> {
    pub units: Units,
    /// The table that they were read from.
    pub table: &'a Table,
    /// For a policy: each unit's own candidates, in the place of a grid.
    pub queries: Option<Table>,
    /// For a policy: the table that has its score and its costs, if that is another.
    pub scores: Option<&'a Table>,
}

impl Request {
    /// The model as it is to answer, unless it cannot. No row need have been read.
    pub fn checked(&self, command: Command, model: &Model) -> Result<Model> {
        if self.estimation.by.len() > 1 {
            refuse!(
                "a unit model's answers take one column for `by`: for several, estimate the effects from the table"
            );
        }
        let model = self.applied_to(model)?;
        model.coupling(&self.coupling)?;
        self.questions().changes(&model)?;
        let goal = self.goal.goal()?;
        Payoff::of_a_policy(&goal, model.encoding())?;
        self.policy.targeting(&goal)?;
        self.confounding(&model).check()?;
        if command.needs_ends() {
            self.average_effects(&model)?;
        }
        Ok(model)
    }

    /// The average effect, ready for the parts of a table. The model is a checked one.
    pub fn average_effects(&self, model: &Model) -> Result<AverageEffects> {
        let [from, to] = self.ends();
        AverageEffects::new(model, &from, &to, self.estimation.averaging, self.estimation.estimator)
    }

    /// For the commands that give one result for all of a model's units.
    pub fn respond(&self, command: Command, mut subject: Subject) -> Result<Response> {
        let model = self.checked(command, &subject.units.model)?;
        subject.units = subject.units.under(&model);
        let Subject { units, table, .. } = &subject;
        let [from, to] = &self.ends();
        let averaging = self.estimation.averaging;
        match command {
            Command::Curve => {
                let grid = if self.set.is_empty() {
                    default_grid(&model.schema(), table)?
                } else {
                    self.set.clone()
                };
                let curve = units.curve(&Questions::of(grid), averaging)?;
                Ok(Response::of_a_curve(&model.roles().outcome, &curve, curve.table(model.encoding())?))
            }
            Command::Balance => {
                let balance = units.balance(from, to, averaging.among)?;
                Ok(Response::new(&balance, balance.average.notes())?.with_table(balance.units))
            }
            Command::Sensitivity => {
                let found = model.sensitivity(table, from, to, &self.confounding(&model), &units.runtime)?;
                Response::new(&found, found.average.notes())
            }
            Command::Heterogeneity => {
                let found = units.heterogeneity(from, to)?;
                Ok(Response::new(&found, found.notes())?.with_table(found.units))
            }
            Command::Policy => Response::of_a_policy(self.policy_for(subject)?),
            other => refuse!("{other:?} gives no one result for a model's units"),
        }
    }

    /// The policy behind the response, which can be saved.
    pub fn policy_for(&self, Subject { units, table, queries, scores }: Subject) -> Result<Policy> {
        let model = self.checked(Command::Policy, &units.model)?;
        let units = units.under(&model);
        let candidates = match queries {
            Some(_) if self.estimation.control.is_some() => {
                refuse!("the baseline of a table of queries is its first action: leave out `control`")
            }
            Some(queries) => Questions::listed(queries),
            None => self.candidates(&units.model, table)?,
        };
        let goal = self.goal.goal()?;
        let targeting = self.policy.targeting(&goal)?;
        let units = units.with_costs(&goal, scores.unwrap_or(table))?;
        match &self.policy.score {
            Some(name) => {
                units.policy_by_score(&candidates, &goal, targeting.budget, (scores.unwrap_or(table), name))
            }
            None => units.policy(&candidates, &goal, &targeting),
        }
    }

    /// The grid of a policy, with its baseline first.
    pub(super) fn candidates(&self, model: &Model, table: &Table) -> Result<Questions> {
        if !self.set.is_empty() && self.estimation.control.is_none() {
            return Ok(self.questions());
        }
        Ok(Axes::new(&model.schema(), table, &self.set, &self.estimation)?.questions())
    }
}
