//! Learners of one number a row: a sparse linear or logistic model, the same with bends and products, boosted
//! trees, and soft rules.

mod curved;
mod forest;
mod importance;
mod inputs;
mod lasso;
mod levels;
mod linear;
mod rules;
mod target;
#[cfg(test)]
mod tests;
mod trees;

pub(crate) use curved::{Curved, CurvedLearner};
pub(crate) use importance::important_columns;
pub(crate) use inputs::Input;
use serde::{Deserialize, Serialize};
pub(crate) use target::{Case, Link, Residual, Target};
pub(crate) use trees::Boosting;

use self::forest::Forest;
use self::levels::LevelEffects;
pub(crate) use self::linear::SparseLinear;
use self::rules::RuleSum;
pub(crate) use self::rules::SoftRules;
use self::trees::BoostedTrees;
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
        let sloped = &self.inputs[..self.slopes.len().min(self.inputs.len())];
        let tested = if self.forest.len() > 0 || self.rules.is_some() { &self.inputs[..] } else { &[] };
        let mut values = vec![0.0; sloped.len()];
        for block in at.chunks(ROWS_AT_ONCE) {
            let column = |input: &Input| block.iter().map(|&row| input.read(rows.row(row))).collect();
            let (columns, mut of_columns) =
                (Vec::from_iter(tested.iter().map(column)), vec![0.0; block.len()]);
            (0..self.forest.len())
                .for_each(|tree| self.forest.add_tree(tree, 1.0, &columns, &mut of_columns));
            self.rules.iter().for_each(|rules| rules.add_to(&columns, &mut of_columns));
            for (&position, of_columns) in block.iter().zip(of_columns) {
                let row = rows.row(position);
                values.iter_mut().zip(sloped).for_each(|(value, input)| *value = input.read(row));
                let levels: f64 = self.factors.iter().map(|factor| factor.effect(row)).sum();
                let line = self.intercept + crate::numeric::dot(&self.slopes, &values);
                emit(position, &(line + levels + of_columns));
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
