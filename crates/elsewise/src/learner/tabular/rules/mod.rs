//! Soft rules: a Bayesian sum of products of ramps. It finds steps, lines, curves and their products among many
//! columns, and falls back to a constant by itself. Its target's link is the identity.

mod axis;
mod chain;
mod evidence;
mod prior;
mod ramp;
mod scores;
mod sum;

use self::axis::Axis;
use self::chain::Chain;
pub(super) use self::sum::RuleSum;
use super::inputs::Sample;
use super::target::{Residual, Target, weighted_mean};
use super::{LevelEffects, Tabular};
use crate::error::Result;
use crate::learner::{Job, Learner, Split};

/// A chain seldom leaves the first rules that fit well, so two short ones do better than a long one. On more rows the
/// second no longer earns its time.
const MOST_ROWS_FOR_TWO_CHAINS: usize = 3000;
/// Where a few residuals hold most of the noise, as rare events do, a chain may settle on rules that only fit those.
const HEAVY_KURTOSIS: f64 = 10.0;
const MOST_HEAVY_ROWS_FOR_FOUR_CHAINS: usize = 12_000;
const SWEEPS_TO_SETTLE: usize = 18;
const SWEEPS_BEFORE_A_PRODUCT: [usize; 3] = [3, 7, 11];
/// Of each chain.
const DRAWS: usize = 12;
const SWEEPS_TO_A_DRAW: usize = 2;

pub(crate) struct SoftRules<'a>(pub Target<'a>);

impl Learner for SoftRules<'_> {
    type Predictor = Tabular;

    fn fit(&self, split: Split, job: Job) -> Result<Tabular> {
        let Self(target) = self;
        let sample = Sample::new(target, split.training.data, [&split.all_rows(), &[]]);
        let mut residuals = sample.residuals(target, &vec![0.0; sample.rows.len()]);
        let mut intercept = take_out_mean(&mut residuals);
        let mut factors = sample.factors.clone();
        refit_levels(&mut factors, &sample, &mut residuals);

        let mut rules = posterior_mean(&sample.values, &residuals, job)?;
        let mut sums = vec![0.0; residuals.len()];
        rules.add_to(&sample.values, &mut sums);
        residuals.iter_mut().zip(sums).for_each(|(residual, sum)| residual.value -= sum);
        intercept += take_out_mean(&mut residuals);
        // The levels' first effects held what the rules now explain.
        refit_levels(&mut factors, &sample, &mut residuals);
        factors.retain(LevelEffects::has_any);

        let inputs = sample.used_inputs(rules.inputs_mut());
        Ok(Tabular { inputs, intercept, factors, rules: Some(rules), ..Tabular::default() })
    }
}

fn take_out_mean(residuals: &mut [Residual]) -> f64 {
    let mean = weighted_mean(residuals);
    residuals.iter_mut().for_each(|residual| residual.value -= mean);
    mean
}

fn refit_levels(factors: &mut [LevelEffects], sample: &Sample, residuals: &mut [Residual]) {
    factors.iter_mut().for_each(|factor| factor.refit(&sample.rows, residuals));
}

fn chains(target: &[Residual]) -> usize {
    let moment =
        |power: i32| target.iter().map(|one| (one.weight * one.value.powi(2)).powi(power)).sum::<f64>();
    let kurtosis = target.len() as f64 * moment(2) / moment(1).powi(2);
    match target.len() {
        ..=MOST_HEAVY_ROWS_FOR_FOUR_CHAINS if kurtosis > HEAVY_KURTOSIS => 4,
        ..=MOST_ROWS_FOR_TWO_CHAINS => 2,
        _ => 1,
    }
}

/// Up to a constant.
fn posterior_mean(inputs: &[Vec<f32>], target: &[Residual], job: Job) -> Result<RuleSum> {
    let axes = Vec::from_iter(inputs.iter().map(|values| Axis::new(values)));
    let chains = chains(target);
    let share = 1.0 / (chains * DRAWS) as f64;
    let mut drawn = Vec::new();
    for number in (0..chains as u64).filter(|_| !axes.is_empty()) {
        let mut chain = Chain::new(&axes, target, job.key().with_text("rules").with(number));
        for sweep in 0..SWEEPS_TO_SETTLE {
            chain.sweep();
            if SWEEPS_BEFORE_A_PRODUCT.contains(&sweep) {
                chain.try_a_product();
            }
        }
        for _ in 0..DRAWS {
            job.meter.runtime.check()?;
            (0..SWEEPS_TO_A_DRAW).for_each(|_| chain.sweep());
            drawn.extend(
                chain.rules.iter().map(|rule| (rule.factors().collect(), share * rule.expected_slope)),
            );
        }
    }
    Ok(RuleSum::new(drawn))
}
