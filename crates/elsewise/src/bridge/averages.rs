//! Averages over a fitted model's units: effects, curves and balance.

use crate::average::AverageEffect;
use crate::counterfactual::{Questions, Units, contrast};
use crate::design::design_of;
use crate::error::{Result, refuse};
use crate::model::Model;
use crate::settings::{Among, Averaging, Estimator};
use crate::study::{
    Balance, Comparer, Curve, Effects, Grouping, Influences, Inquiry, Supplied, TrainingRows, check_estimator,
};
use crate::table::{Column, Table};

impl Model {
    /// Of going from one action to another.
    pub(crate) fn inquiry(&self, from: &Questions, to: &Questions, averaging: Averaging) -> Result<Inquiry> {
        Inquiry::of_an_effect(&self.footing(), contrast(self, from, to)?, averaging)
    }

    /// What an answer about another action rests on, as a clause.
    #[doc(hidden)]
    pub fn assumption(&self) -> &'static str {
        design_of(self.roles()).assumption()
    }
}

/// Average effects over a table that is read in parts. Rows that share an id should be in one part.
#[derive(Debug, Clone)]
pub struct AverageEffects {
    inquiry: Inquiry,
    effects: Effects,
    estimator: Estimator,
    comparer: Comparer,
}

impl AverageEffects {
    /// With no rows yet.
    pub fn new(
        model: &Model,
        from: &Questions,
        to: &Questions,
        averaging: Averaging,
        estimator: Estimator,
    ) -> Result<Self> {
        let inquiry = model.inquiry(from, to, averaging)?;
        check_estimator(&inquiry, estimator)?;
        let effects = Effects::new(&inquiry.footing, contrast(model, from, to)?, averaging)?;
        Ok(Self { inquiry, effects, estimator, comparer: Comparer::default() })
    }

    /// Adds abducted units. `groups` has a row for each of them, and warnings call it `grouped_by`.
    pub fn add(
        &mut self,
        units: &Units,
        groups: Option<&Column>,
        grouped_by: Option<&str>,
        supplied: &Supplied,
    ) -> Result<()> {
        if self.estimator != Estimator::Dml && (supplied.means.is_some() || supplied.propensities.is_some()) {
            refuse!("`estimator={}` has learners of its own: leave out either it or yours", self.estimator);
        }
        self.effects.add(units, Grouping { name: grouped_by, column: groups }, supplied)?;
        if self.estimator == Estimator::Dml { Ok(()) } else { self.comparer.add(units, groups) }
    }

    /// The average over all units, and then over each group in order. Empty if no record was complete.
    pub fn finish(self) -> Result<Vec<AverageEffect>> {
        let mut averages = self.effects.finish()?;
        self.comparer.replace(&self.inquiry, self.estimator, &mut averages)?;
        Ok(averages)
    }
}

impl Units {
    /// The average effect over all these abducted units, and then within each value of `groups`.
    /// Training rows are cross-fitted, for both the outcome model and the propensities.
    pub fn average_effect(
        &self,
        from: &Questions,
        to: &Questions,
        groups: Option<&Column>,
    ) -> Result<Vec<AverageEffect>> {
        self.average_effect_with(from, to, groups, &Averaging::default())
    }

    /// Like [`Self::average_effect`], for another population or as a ratio.
    pub fn average_effect_with(
        &self,
        from: &Questions,
        to: &Questions,
        groups: Option<&Column>,
        averaging: &Averaging,
    ) -> Result<Vec<AverageEffect>> {
        let mut averages = AverageEffects::new(&self.model, from, to, *averaging, Estimator::Dml)?;
        averages.add(self, groups, None, &Supplied::default())?;
        averages.finish()
    }

    /// What a learner of the means or the propensities of an average effect is trained on.
    #[doc(hidden)]
    pub fn training_rows(&self, from: &Questions, to: &Questions, among: Among) -> Result<TrainingRows> {
        let inquiry = self.model.inquiry(from, to, Averaging::among(among))?;
        TrainingRows::new(&inquiry, self, self.model.training().seed)
    }

    /// The average outcome if all these abducted units got each action of a grid, estimated as in
    /// [`Self::average_effect`] and kept within the outcome's bounds.
    ///
    /// The columns are the actions that the grid sets, `mean`, its confidence interval `ci_low` to `ci_high`, the
    /// uncorrected `modelled` average, the share of units that are `supported` there, and the check for which a point is
    /// `withheld`. A withheld point's figures are blank.
    pub fn dose_response(&self, questions: &Questions) -> Result<Table> {
        self.dose_response_with(questions, &Averaging::default())
    }

    /// Like [`Self::dose_response`], for another population, or with `elasticity` and its interval from
    /// `elasticity_low` to `elasticity_high`.
    pub fn dose_response_with(&self, questions: &Questions, averaging: &Averaging) -> Result<Table> {
        self.curve(questions, *averaging)?.table(self.model.encoding())
    }

    pub(crate) fn curve(&self, questions: &Questions, averaging: Averaging) -> Result<Curve> {
        Curve::new(&self.model.footing(), self, questions.changes(&self.model)?, averaging)
    }

    /// An average effect, with each row's part in it.
    pub(crate) fn influences(&self, from: &Questions, to: &Questions, among: Among) -> Result<Influences> {
        Influences::new(self.model.inquiry(from, to, Averaging::among(among))?, self)
    }

    /// How well the weights of an average effect make the evidence alike under its two actions.
    pub fn balance(&self, from: &Questions, to: &Questions, among: Among) -> Result<Balance> {
        self.balance_of(&self.influences(from, to, among)?)
    }

    pub(crate) fn balance_of(&self, effect: &Influences) -> Result<Balance> {
        let units = self.identified(&Vec::from_iter(0..self.len()), effect.of_units(self.len()))?;
        Ok(Balance { units, ..effect.balance(|at| self.rows.row(effect.rows[at].unit)) })
    }
}
