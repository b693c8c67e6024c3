//! Each unit's effect given its evidence, with an interval.

use super::analysis::Analysis;
use super::result::Heterogeneity;
use crate::counterfactual::{Posterior, Questions, Reads, Units, contrast, support_column};
use crate::data::Change;
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::normal_quantile;
use crate::numeric::summary::mean;
use crate::table::{Column, Table};
use crate::targeting::additive::Belief;

/// In an effect's squared error. It was set on simulations.
const WEIGHT_OF_THE_GAP: f64 = 0.15;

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
    /// The model and the additive regression are two estimates of one effect. The model's squared error is made of the
    /// error of the average, the regression's posterior variance, the squared gap between the two, and the variance
    /// that is left of the unit's levels. Where the effect seems constant the model takes it to be, and then lacks
    /// the regression's variance.
    fn reaches(&self, effects: &[f64], average_error: f64, level: f64) -> Vec<f64> {
        // The regression is too sure wherever it misses a product or a corner, so each unit shares in the others' doubt.
        let usual_variance = mean(&Vec::from_iter(self.fitted.iter().map(|belief| belief.variance)));
        let may_differ = (1.0 - self.p_value).powi(2);
        let z_score = normal_quantile(0.5 + 0.5 * level);
        let reach = |unit: usize| {
            let Belief { mean, variance } = self.fitted[unit];
            let gap = self.level + mean - effects[unit];
            let squared_error = average_error.powi(2)
                + may_differ * variance.midpoint(usual_variance)
                + WEIGHT_OF_THE_GAP * gap.powi(2)
                + self.of_levels[unit];
            z_score * squared_error.sqrt()
        };
        (0..effects.len()).map(reach).collect()
    }
}

impl Units {
    fn conditional_effects(&self, changes: &[Change; 2]) -> Result<ConditionalEffects> {
        let of_unit = |posterior: &Posterior| {
            let mean = |end: usize| posterior.ex_ante(end).map_or(f64::NAN, |law| law.centre());
            let effect = (mean(1) - mean(0)) / self.model.outcome_scale().spread;
            (effect, posterior.in_support(0) && posterior.in_support(1))
        };
        let asked = self.resolve_changes(changes)?;
        let (effects, supported) = self.map_units(&asked, Reads::Support, of_unit)?.into_iter().unzip();
        Ok(ConditionalEffects { effects, supported })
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
        let mut own = units.conditional_effects(&changes)?;
        let reaches = match analysis.zip(found.average.standard_error) {
            Some((analysis, error)) => {
                let average_error = error / self.model.outcome_scale().spread;
                analysis.reaches(&own.effects, average_error, found.average.level)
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
