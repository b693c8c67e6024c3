//! Some actions against one, by the estimator that was asked for and with the others beside it.

use super::effects::{Grouping, effects_against};
use super::estimation::Estimation;
use super::familiar::Comparer;
use super::footing::{Footing, Population};
use super::inquiry::Inquiry;
use crate::average::AverageEffect;
use crate::data::Change;
use crate::error::Result;
use crate::settings::Estimator;

pub(crate) struct Comparing<'a> {
    pub footing: &'a Footing,
    pub population: &'a dyn Population,
    pub estimation: &'a Estimation,
    pub grouping: Grouping<'a>,
    /// Whether the first effect is also wanted by the other estimators.
    pub with_others: bool,
}

pub(crate) struct Compared {
    /// For each action, its average over all units and then in each group.
    pub effects: Vec<Vec<AverageEffect>>,
    pub others: Vec<AverageEffect>,
}

impl Comparing<'_> {
    pub(crate) fn against(&self, from: &Change, actions: &[Change]) -> Result<Compared> {
        let Self { footing, population, grouping, with_others, .. } = *self;
        let Estimation { averaging, estimator, .. } = *self.estimation;
        let mut effects = effects_against(footing, population, from, actions, averaging, grouping)?;
        let mut comparer = Comparer::default();
        if with_others || estimator != Estimator::Dml {
            comparer.add(population, grouping.column)?;
        }
        let mut others = Vec::new();
        for (at, (to, averages)) in actions.iter().zip(&mut effects).enumerate() {
            let inquiry = Inquiry::of_an_effect(footing, [from.clone(), to.clone()], averaging)?;
            if let Some(headline) = averages.first().filter(|_| with_others && at == 0) {
                others = comparer.others(&inquiry, headline, estimator);
            }
            comparer.replace(&inquiry, estimator, averages)?;
        }
        Ok(Compared { effects, others })
    }
}
