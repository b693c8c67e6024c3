//! A sparse linear or logistic model, with shrunk effects for the columns that have many categories.

use super::inputs::Sample;
use super::levels::LevelEffects;
use super::target::{self, Link, Residual, Target};
use super::{Tabular, lasso};
use crate::error::Result;
use crate::learner::{Job, Learner, Split};

/// Each is a Newton step, and a turn between the slopes and the levels.
const ROUNDS: usize = 4;
const MOST_HALVINGS: usize = 8;
/// Slopes below this, in the target's units for one of an input's, are left out.
const NEGLIGIBLE: f64 = 1e-7;

pub(crate) struct SparseLinear<'a>(pub Target<'a>);

impl Learner for SparseLinear<'_> {
    type Predictor = Tabular;

    fn fit(&self, split: Split, job: Job) -> Result<Tabular> {
        let Self(target) = self;
        let sample = Sample::new(target, split.training.data, [&split.all_rows(), &[]]);
        let Line { intercept, slopes, factors } = Line::fit(target, &sample, job)?;
        let used = sample.inputs.iter().zip(slopes).filter(|(_, slope)| *slope != 0.0);
        let (inputs, slopes) = used.map(|(&input, slope)| (input, slope as f32)).unzip();
        Ok(Tabular { inputs, intercept, slopes, factors, ..Tabular::default() })
    }
}

/// The model of one sample.
pub(super) struct Line {
    pub intercept: f64,
    /// One for each of the sample's lists of values.
    pub slopes: Vec<f64>,
    pub factors: Vec<LevelEffects>,
}

impl Line {
    pub(super) fn fit(target: &Target, sample: &Sample, job: Job) -> Result<Self> {
        let mut factors = sample.factors.clone();
        let start = target::constant(target.link, &sample.cases);
        let (mut intercept, mut slopes) = (start, vec![0.0; sample.values.len()]);
        let line = |intercept: f64, slopes: &[f64]| {
            let mut line = vec![intercept; sample.rows.len()];
            for (values, slope) in sample.values.iter().zip(slopes).filter(|(_, slope)| **slope != 0.0) {
                line.iter_mut().zip(values).for_each(|(sum, &value)| *sum += slope * f64::from(value));
            }
            line
        };
        let loss = |at: &[f64]| {
            sample.cases.iter().zip(at).map(|(case, &at)| case.loss(target.link, at)).sum::<f64>()
        };
        let loss_of_a_constant = loss(&vec![start; sample.rows.len()]);

        for _ in 0..if target.link == Link::Identity && factors.is_empty() { 1 } else { ROUNDS } {
            job.meter.runtime.check()?;
            let levels: Vec<f64> =
                sample.rows.iter().map(|row| factors.iter().map(|one| one.effect(row)).sum()).collect();
            let with_levels = |line: &[f64]| line.iter().zip(&levels).map(|(a, b)| a + b).collect::<Vec<_>>();
            let before = line(intercept, &slopes);
            let residuals = sample.residuals(target, &with_levels(&before));
            let count = target.link.rows_behind(&residuals);
            let working =
                residuals.iter().zip(&before).map(|(one, line)| Residual { value: one.value + line, ..*one });
            let mut next = lasso::fit(&sample.values, &working.collect::<Vec<_>>(), count);
            // Where ones are rare, a whole Newton step can overshoot.
            for _ in 0..MOST_HALVINGS {
                if loss(&with_levels(&line(next.0, &next.1)))
                    <= loss_of_a_constant + 1e-9 * loss_of_a_constant.abs()
                {
                    (intercept, slopes) = next;
                    break;
                }
                next.0 = 0.5 * (next.0 + intercept);
                next.1.iter_mut().zip(&slopes).for_each(|(next, slope)| *next = 0.5 * (*next + slope));
            }
            if !factors.is_empty() {
                let mut residuals = sample.residuals(target, &with_levels(&line(intercept, &slopes)));
                factors
                    .iter_mut()
                    .for_each(|factor| factor.refit_under(target.link, &sample.rows, &mut residuals));
            }
        }
        factors.retain(|factor| factor.has_any());
        let kept = |slope: f64| if slope.abs() > NEGLIGIBLE { slope } else { 0.0 };
        Ok(Self { intercept, slopes: slopes.into_iter().map(kept).collect(), factors })
    }
}
