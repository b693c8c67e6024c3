//! What an analysis is asked, and the refusal of a wrong request before anything is fitted.

use super::axes::Axes;
use crate::counterfactual::{Goal, Payoff, Questions};
use crate::data::{Schema, check_horizon_reached};
use crate::error::{Result, refuse};
use crate::model::{Coupling, Model, fit_unless_refused};
use crate::runtime::Runtime;
use crate::settings::{ColumnValues, Roles, Settings};
use crate::study::{Estimation, Footing, Inquiry, check_estimator, read_grouping};
use crate::table::Table;
use crate::targeting::Targeting;

/// All that shapes the findings.
#[derive(Debug, Clone, Default)]
pub struct Brief {
    /// A grid of actions. If it sets nothing, every treatment or a grid of doses is asked about.
    pub set: Vec<ColumnValues>,
    pub estimation: Estimation,
    pub coupling: Coupling,
    pub goal: Goal,
    pub targeting: Targeting,
    /// How many single units are shown, with their ids and their outcomes.
    pub show_units: usize,
}

impl Brief {
    /// The model of an analysis, unless its findings could not be had.
    pub fn fit(&self, table: &Table, roles: &Roles, settings: &Settings, runtime: &Runtime) -> Result<Model> {
        self.check_for_units()?;
        let model = fit_unless_refused(table, roles, settings, runtime, &|schema| self.check(schema, table))?;
        self.estimation.cut.horizon.map_or(Ok(model.clone()), |horizon| model.with_horizon(horizon))
    }

    pub(super) fn check_for_units(&self) -> Result<()> {
        if self.estimation.needs_a_study() {
            refuse!(
                "the report of a unit model takes one `by`, and none of the measures of a trial, such as `at` or `sequential`: \
                 estimate the effects from the table, which has a report too"
            );
        }
        Ok(())
    }

    /// Whether it asks for more than averages.
    pub(crate) fn asks_about_units(&self) -> bool {
        let goal = Goal { minimize: false, ..self.goal.clone() };
        !self.set.is_empty()
            || self.show_units > 0
            || goal != Goal::default()
            || self.targeting != Targeting::default()
    }

    /// What each unit is asked about.
    pub fn questions(&self, model: &Model, table: &Table) -> Result<Questions> {
        let is_as_typed = !self.set.is_empty() && self.estimation.control.is_none();
        let axes = self.axes(&model.schema(), table)?;
        Ok(if is_as_typed { Questions::of(self.set.clone()) } else { axes.questions() })
    }

    pub(super) fn axes(&self, schema: &Schema, table: &Table) -> Result<Axes> {
        Axes::new(schema, table, &self.set, &self.estimation)
    }

    fn check(&self, schema: Schema, table: &Table) -> Result<()> {
        let Estimation { averaging, estimator, by, cut, confidence, .. } = &self.estimation;
        let footing = Footing::new(schema.cut(*cut)?, confidence.clone());
        let Schema { roles, encoding, scale, .. } = &*footing.schema;
        self.coupling.check(scale)?;
        check_horizon_reached(table, &footing.schema)?;
        let payoff = Payoff::new(&self.goal, encoding)?;
        by.iter().try_for_each(|by| read_grouping(table, roles, by).map(drop))?;

        let axes = self.axes(&footing.schema, table)?;
        axes.varied().take(1).try_for_each(|first| {
            payoff.check_costs(encoding, &encoding.grid(std::slice::from_ref(first))?)
        })?;
        let held = Vec::from_iter(axes.held().cloned());
        let mut effects = Vec::new();
        for ColumnValues(name, values) in axes.varied() {
            let end =
                |value: &String| [&held[..], &[ColumnValues(name.clone(), vec![value.clone()])]].concat();
            effects.extend(values[1..].iter().map(|to| [end(&values[0]), end(to)]));
        }
        if effects.is_empty() && !held.is_empty() {
            effects.push([Vec::new(), held]);
        }
        effects.iter().try_for_each(|[from, to]| {
            let inquiry =
                Inquiry::of_an_effect(&footing, [encoding.end(from)?, encoding.end(to)?], *averaging)?;
            check_estimator(&inquiry, *estimator)
        })
    }
}
