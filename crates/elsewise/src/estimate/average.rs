//! The average effect of going from one action to another.

use super::doubly_robust::MeanOutcomes;
use super::scores::Reading;
use super::{AverageEffect, Estimand, Score, Scores, Totals};
use crate::counterfactual::{ENOUGH_SUPPORT, Questions, Units, contrast};
use crate::error::{Result, refuse};
use crate::model::Model;
use crate::notes::{Note, NoteKind, Notes};
use crate::table::{Column, find_name};

/// E[Y(to) − Y(from)], as the difference of two means in that order.
struct Effect(MeanOutcomes);

impl Estimand for Effect {
    fn scores(&self, units: &Units) -> Result<Vec<Scores>> {
        let ends = self.0.scores(units)?;
        let (from, to) = (&ends[0], &ends[1]);
        let difference = |(to, from): (&Option<Score>, &Option<Score>)| Some((*to)?.minus((*from)?));
        let (lowest, highest) = to.reading.bounds;
        Ok(vec![Scores {
            rows: to.rows.iter().zip(&from.rows).map(difference).collect(),
            reading: Reading { origin: 0.0, bounds: (lowest - highest, highest - lowest), ..to.reading },
        }])
    }
}

/// Average effects over a table that is read in parts. Rows that share an id should be in one part.
#[derive(Debug, Clone, Default)]
pub struct AverageEffects(Totals);

impl AverageEffects {
    /// Adds abducted units. `groups` has a row for each of them.
    pub fn add(
        &mut self,
        units: &Units,
        from: &Questions,
        to: &Questions,
        groups: Option<&Column>,
    ) -> Result<()> {
        let effect = Effect(MeanOutcomes { changes: contrast(&units.model, from, to)?.into() });
        self.0.add(&effect.scores(units)?[0], &units.clusters(), groups)?;
        self.0.close_clusters();
        Ok(())
    }

    /// The average over all units, and then over each group in order. Empty if no record was complete.
    pub fn finish(self) -> Vec<AverageEffect> {
        self.0.finish()
    }
}

impl AverageEffect {
    /// What the user should hear about this average.
    pub fn notes(&self) -> Notes {
        let text = "most units are outside the support of these actions, so the average is extrapolated, and no \
                    interval allows for that";
        (self.supported < ENOUGH_SUPPORT).then(|| Note::new(NoteKind::Support, text)).into_iter().collect()
    }
}

impl Model {
    /// Units chosen by what happened to them are not comparable between two actions.
    #[doc(hidden)]
    pub fn check_grouping(&self, name: &str) -> Result<()> {
        let roles = self.roles();
        if find_name(&[&roles.actions[..], std::slice::from_ref(&roles.outcome)].concat(), name).is_ok() {
            refuse!("cannot group by '{name}': choose a column that was known before the action");
        }
        Ok(())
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
        let mut averages = AverageEffects::default();
        averages.add(self, from, to, groups)?;
        Ok(averages.finish())
    }
}
