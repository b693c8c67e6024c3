//! Widening the networks' laws until held-out outcomes fall in their intervals.
//!
//! A network fits its scale to the residuals of its training rows, which are smaller than those of new rows.

use serde::{Deserialize, Serialize};

use crate::crossfit::{HeldOut, Moments, PerFold, Plan};
use crate::distribution::rank::{self, INTERVAL};
use crate::distribution::{Mixture, Observation, OutcomeScale};
use crate::model::Prediction;

/// Rows that are read.
pub(super) const MOST_ROWS: usize = 3000;
/// The factors that are tried are powers of this.
const STEP: f64 = 1.06;
const FACTORS: usize = 16;
/// Held-out rows judge one member. The pool errs less, and its members' disagreement already widens it.
const POWER_FOR_THE_POOL: f64 = 0.6;

/// A factor for the scales.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Widening(PerFold<f64>);

/// Whether the interval holds an outcome. A count or a bound spans many levels, and may be held in part.
fn covered(mixture: &Mixture, observation: Observation) -> f64 {
    let level = |y: f64| if y.is_finite() { mixture.tails_and_density(y).0 } else { f64::from(y > 0.0) };
    rank::covered(match observation {
        Observation::Exactly(y) => [level(y); 2].into(),
        Observation::Between(low, high) => (level(low), level(high)),
    })
}

impl Widening {
    /// Nothing, unless the intervals of the held-out `predictions` fall short by more than a standard error.
    pub(super) fn fit(plan: &Plan, held_out: &HeldOut, predictions: &[Prediction]) -> Option<Self> {
        let (data, scale) = (plan.data, &plan.data.outcome_scale);
        let moments = Moments::per_fold(&held_out.folds, 1 + FACTORS, |at, values| {
            let row = held_out.positions[at];
            let at_step = |step: usize| {
                let mut mixture = predictions[at].mixture.clone();
                mixture.widen(scale, STEP.powi(step as i32));
                covered(&mixture, data.observations[row])
            };
            values.push(1.0);
            // Once it is held, it is taken to stay so.
            (0..FACTORS).for_each(|step| {
                values.push(if step > 0 && values[step] == 1.0 { 1.0 } else { at_step(step) })
            });
            data.weights[row].into()
        });
        let level = INTERVAL.1 - INTERVAL.0;
        let enough = level - (level * (1.0 - level) / predictions.len() as f64).sqrt();
        let factors = moments.map(|Moments(sums)| {
            let coverage = |step: usize| sums[(0, 1 + step)] / sums[(0, 0)];
            // Where no factor is enough, the least that does about as well as any.
            let best = (0..FACTORS).map(coverage).fold(0.0, f64::max);
            let wanted = enough.min(best - (level - enough));
            STEP.powi((0..FACTORS).find(|&step| coverage(step) >= wanted).unwrap_or(0) as i32)
        });
        (factors.overall > 1.0).then_some(Self(factors))
    }

    pub(super) fn apply(&self, mixture: &mut Mixture, scale: &OutcomeScale, fold: Option<u8>) {
        let power = if fold.is_some() { 1.0 } else { POWER_FOR_THE_POOL };
        mixture.widen(scale, self.0.get(fold).powf(power));
    }

    pub(super) fn is_sound(&self) -> bool {
        self.0.all(|factor| (1.0..=1e3).contains(factor))
    }
}
