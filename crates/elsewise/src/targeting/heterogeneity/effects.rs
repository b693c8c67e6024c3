//! Each unit's effect given its evidence, with an interval.

use super::analysis::Analysis;
use super::result::Heterogeneity;
use crate::counterfactual::{Posterior, Questions, Reads, Units, contrast, support_column};
use crate::data::Change;
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::normal_quantile;
use crate::numeric::summary::standard_deviation;
use crate::table::{Column, Table};
use crate::targeting::additive::Belief;

/// The weights of two parts of an effect's squared error. They were set on simulations.
const WEIGHT_OF_THE_REGRESSION: f64 = 0.2;
const WEIGHT_OF_DISAGREEMENT: f64 = 3.0;

/// What the model says of each unit, from its evidence.
struct ConditionalEffects {
    /// Standardised.
    effects: Vec<f64>,
    /// Whether both actions are in support.
    supported: Vec<bool>,
}

impl Analysis {
    /// How far each unit's interval reaches from the model's effect, standardised.
    ///
    /// The model and the additive regression are two estimates of one effect. The model's squared error is made of
    /// the regression's posterior variance, the squared gap between the two, the error of the average, and the
    /// members' `disagreement`.
    fn reaches(&self, effects: &[f64], disagreement: &[f64], average_error: f64, level: f64) -> Vec<f64> {
        let reach = |unit: usize| {
            let Belief { mean, variance } = self.fitted[unit];
            let gap = self.level + mean - effects[unit];
            let of_the_regression = variance + gap.powi(2);
            let squared_error = WEIGHT_OF_THE_REGRESSION * of_the_regression
                + average_error.powi(2)
                + WEIGHT_OF_DISAGREEMENT * disagreement[unit];
            normal_quantile(0.5 + 0.5 * level) * squared_error.sqrt()
        };
        (0..effects.len()).map(reach).collect()
    }
}

impl Units {
    fn conditional_effects(&self, changes: &[Change; 2], with_support: bool) -> Result<ConditionalEffects> {
        let of_unit = |posterior: &Posterior| {
            let mean = |end: usize| posterior.ex_ante(end).map_or(f64::NAN, |law| law.centre());
            let effect = (mean(1) - mean(0)) / self.model.outcome_scale().spread;
            (effect, with_support && posterior.in_support(0) && posterior.in_support(1))
        };
        let reads = if with_support { Reads::Support } else { Reads::Priors };
        let asked = self.resolve_changes(changes)?;
        let (effects, supported) = self.map_units(&asked, reads, of_unit)?.into_iter().unzip();
        Ok(ConditionalEffects { effects, supported })
    }

    /// The variance of each unit's effect among the members, each of which left a fold out.
    fn disagreement(&self, changes: &[Change; 2]) -> Result<Vec<f64>> {
        let of_fold = |fold: usize| {
            let units = self.in_folds(vec![Some(fold as u8); self.len()]);
            Ok(units.conditional_effects(changes, false)?.effects)
        };
        let folds = if self.model.training().cross_fitted { self.model.training().epochs.len() } else { 1 };
        let effects: Vec<Vec<f64>> = (0..folds).map(of_fold).collect::<Result<_>>()?;
        let variance = |unit: usize| {
            standard_deviation(&Vec::from_iter(effects.iter().map(|of_fold| of_fold[unit]))).powi(2)
        };
        Ok((0..self.len()).map(variance).collect())
    }

    /// Whether the effect differs between these abducted units, and what it is for each, given its evidence alone.
    /// The records serve to test the model's effects and to give them intervals.
    pub fn heterogeneity(&self, from: &Questions, to: &Questions) -> Result<Heterogeneity> {
        let changes = contrast(&self.model, from, to)?;
        let (units, doubt) = self.in_training_folds();
        if changes[0].setting(self.model.encoding()) == changes[1].setting(self.model.encoding()) {
            refuse!("the two actions are the same, so there is no effect: set different ones");
        }
        if self.records.is_none() {
            refuse!(
                "a test of effects needs each unit's action and outcome: for new units, the effect command gives them from the evidence alone"
            );
        }
        let (mut found, analysis) = Heterogeneity::new(&units, &changes)?;
        found.warnings.extend(doubt);
        let mut own = units.conditional_effects(&changes, true)?;
        let reaches = match analysis.zip(found.average.standard_error) {
            Some((analysis, error)) => {
                let disagreement = units.disagreement(&changes)?;
                let average_error = error / self.model.outcome_scale().spread;
                analysis.reaches(&own.effects, &disagreement, average_error, found.average.level)
            }
            None => vec![f64::NAN; self.len()],
        };
        // With no warrant for the average there is none for any part of it.
        if found.average.withheld.is_some() {
            own.effects.fill(f64::NAN);
        }
        found.units = self.table_of_effects(own, &reaches)?;
        Ok(found)
    }

    fn table_of_effects(&self, own: ConditionalEffects, reaches: &[f64]) -> Result<Table> {
        let ConditionalEffects { effects, supported } = own;
        let scale = self.model.outcome_scale();
        let (lowest, highest) = scale.bounds();
        let widest = highest - lowest;
        let column = |name: &str, of: &dyn Fn(usize) -> f64| {
            let values = (0..self.len()).map(|unit| (scale.spread * of(unit)).clamp(-widest, widest));
            (name.to_owned(), Column::Numbers(values.collect()))
        };
        let (in_support, outside) = support_column(supported);
        let columns = [
            column("cate", &|unit| effects[unit]),
            column("ci_low", &|unit| effects[unit] - reaches[unit]),
            column("ci_high", &|unit| effects[unit] + reaches[unit]),
            in_support,
        ];
        let text = "ci_low to ci_high is about the mean effect of units with such evidence, and no range for one unit's own effect. \
                    It covers on average over the units, and not for each";
        let notes = Notes::from_iter([outside, Note::new(NoteKind::Explanation, text)]);
        Ok(self.identified(&Vec::from_iter(0..self.len()), columns)?.with_notes(notes))
    }
}
