//! Learners of one number a row: a sparse linear or logistic model, the same with bends and products, boosted
//! trees, and soft rules.

mod curved;
mod cuts;
mod importance;
mod inputs;
mod lasso;
mod levels;
mod linear;
mod plain_levels;
mod rules;
mod target;
#[cfg(test)]
mod tests;
mod trees;

pub(crate) use curved::{Curved, CurvedLearner};
pub(crate) use importance::important_columns;
pub(crate) use inputs::Input;
pub(crate) use levels::doubts_of_levels;
pub(crate) use plain_levels::{levels_that_drive_actions, plain_levels};
use serde::{Deserialize, Serialize};
pub(crate) use target::{Case, Link, Residual, Target};
pub(crate) use trees::Boosting;

use self::levels::LevelEffects;
pub(crate) use self::linear::SparseLinear;
use self::rules::RuleSum;
pub(crate) use self::rules::SoftRules;
use self::trees::{BoostedTrees, Forest, TILE};
use super::{Array, Arrays, Job, Learner, Predictor, Split};
use crate::data::Rows;
use crate::error::Result;

/// So that their inputs stay in the cache while all trees pass.
const ROWS_AT_ONCE: usize = 512;

/// Which learner made a [`Tabular`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Constant,
    Linear,
    Trees,
    Rules,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::Linear => "sparse linear model",
            Self::Trees => "boosted trees",
            Self::Rules => "soft rules",
        }
    }
}

/// The learner of any kind.
pub(crate) struct TabularLearner<'a> {
    pub kind: Kind,
    pub target: Target<'a>,
    pub boosting: Boosting,
}

impl Learner for TabularLearner<'_> {
    type Predictor = Tabular;

    fn fit(&self, split: Split, job: Job) -> Result<Tabular> {
        let Self { kind, target, boosting } = *self;
        match kind {
            Kind::Constant => SparseLinear(Target { columns: 0, ..target }).fit(split, job),
            Kind::Linear => SparseLinear(target).fit(split, job),
            Kind::Trees => BoostedTrees { target, boosting }.fit(split, job),
            Kind::Rules => SoftRules(target).fit(split, job),
        }
    }
}

/// A sum of slopes, effects of levels, trees and rules, on the scale of its target's link.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tabular {
    inputs: Vec<Input>,
    intercept: f64,
    /// One for each input, or none.
    #[serde(skip)]
    slopes: Vec<f32>,
    factors: Vec<LevelEffects>,
    #[serde(skip)]
    forest: Forest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rules: Option<RuleSum>,
}

impl Tabular {
    /// Whether it can predict rows of this width, as it may come from a file.
    pub(crate) fn is_sound(&self, width: usize) -> bool {
        self.inputs.iter().all(|input| input.is_sound(width))
            && self.factors.iter().all(|factor| factor.is_sound(width))
            && self.slopes.iter().all(|slope| slope.is_finite())
            && self.forest.is_sound(self.inputs.len())
            && self.rules.as_ref().is_none_or(|rules| rules.is_sound(self.inputs.len()))
    }
}

impl Predictor for Tabular {
    type Output = f64;

    fn predict(&self, rows: &Rows, at: &[usize], mut emit: impl FnMut(usize, &f64)) {
        for block in at.chunks(ROWS_AT_ONCE) {
            let mut cells = Vec::from_iter(block.iter().map(|&row| rows.row(row)));
            cells.resize(block.len().next_multiple_of(TILE), cells[0]);
            let columns = Vec::from_iter(self.inputs.iter().map(|input| input.read_all(&cells)));
            let mut sums = vec![self.intercept; cells.len()];
            for (column, &slope) in columns.iter().zip(&self.slopes) {
                sums.iter_mut()
                    .zip(column)
                    .for_each(|(sum, &value)| *sum += f64::from(slope) * f64::from(value));
            }
            self.forest.add(0..self.forest.len(), 1.0, &columns, &mut sums);
            self.rules.iter().for_each(|rules| rules.add_to(&columns, &mut sums));
            for ((&position, row), sum) in block.iter().zip(cells).zip(sums) {
                let levels: f64 = self.factors.iter().map(|factor| factor.effect(row)).sum();
                emit(position, &(sum + levels));
            }
        }
    }
}

impl Arrays for Tabular {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        visit(format!("{name}.slopes"), Array::Numbers(&mut self.slopes));
        self.factors.arrays(&format!("{name}.levels"), visit);
        self.forest.arrays(name, visit);
        self.rules.arrays(&format!("{name}.rules"), visit);
    }
}
