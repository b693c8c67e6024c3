//! Cross-fitting: any learner, fitted once without each fold.
//!
//! A member stops and is selected on an inner split of the other folds, so it never reads the rows that it
//! answers. The columns' scales and the few weights that stack learners are shared by all folds.

mod selection;
mod stacking;
#[cfg(test)]
mod tests;

pub(crate) use selection::{Selection, most_trials};
use serde::{Deserialize, Serialize};
pub(crate) use stacking::{Moments, PerFold, blend, blend_or_none};

use crate::data::{Dataset, Folds, Part, Rows};
use crate::error::Result;
use crate::learner::tabular::Tabular;
use crate::learner::{Array, Arrays, Job, Learner, Predictor, Split};
use crate::runtime::Meter;

/// One block in this many is kept for validation: about a thousand rows, within these limits.
const STRIDES: (usize, usize) = (7, 20);

/// What the members are validated on.
#[derive(Clone, Copy)]
pub(crate) enum Holdout<'a> {
    /// There is a member for each fold, which it never reads.
    EachFold,
    /// A lone member stops on the first fold.
    FirstFold,
    /// So many members train on every fold, and stop on other rows.
    Given { validation: Part<'a>, members: usize },
}

/// Who trains on what.
#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    pub data: &'a Dataset,
    pub folds: &'a Folds,
    pub holdout: Holdout<'a>,
    pub seed: u64,
    pub meter: &'a Meter<'a>,
}

/// Training rows as cross-fitted predictors are asked about them.
pub(crate) struct HeldOut {
    pub rows: Rows,
    /// Where each is in the dataset.
    pub positions: Vec<usize>,
    pub folds: Vec<Option<u8>>,
}

impl HeldOut {
    /// A value for each row of the dataset, from one for each of these.
    pub(crate) fn scattered<T: Clone + Default>(&self, data: &Dataset, value: impl Fn(usize) -> T) -> Vec<T> {
        let mut all = vec![T::default(); data.len()];
        self.positions.iter().enumerate().for_each(|(at, &row)| all[row] = value(at));
        all
    }
}

impl Holdout<'_> {
    pub(crate) fn members(&self, folds: &Folds) -> usize {
        match *self {
            Self::EachFold => folds.len(),
            Self::FirstFold => 1,
            Self::Given { members, .. } => members,
        }
    }

    pub(crate) fn is_cross_fitted(&self) -> bool {
        matches!(self, Self::EachFold)
    }
}

impl Plan<'_> {
    pub(crate) fn fit_member<L: Learner>(&self, learner: &L, member: usize) -> Result<L::Predictor> {
        let (folds, part) = (self.folds, |rows| Part { data: self.data, rows });
        let others = || folds.rows_of(|fold| fold != member);
        let [training, validation] = match self.holdout {
            Holdout::EachFold => {
                let stride = (self.data.len() / 1000).clamp(STRIDES.0, STRIDES.1);
                folds.inner_split(&others(), stride, member)
            }
            Holdout::FirstFold => [others(), folds.rows[0].clone()],
            Holdout::Given { .. } => [folds.rows_of(|_| true), Vec::new()],
        };
        let split = Split {
            training: part(&training),
            validation: if let Holdout::Given { validation, .. } = self.holdout {
                validation
            } else {
                part(&validation)
            },
            may_refit: self.holdout.is_cross_fitted() && training != validation,
        };
        learner.fit(split, Job { seed: self.seed, member, is_trial: false, meter: self.meter })
    }

    /// The rows of all folds, each with its fold.
    pub(crate) fn held_out(&self) -> HeldOut {
        let of_fold = |(rows, fold): (&Vec<u32>, u8)| {
            rows.iter().map(|&row| (row as usize, Some(fold))).collect::<Vec<_>>()
        };
        let (positions, folds): (Vec<_>, _) = self.folds.rows.iter().zip(0..).flat_map(of_fold).unzip();
        HeldOut { rows: self.data.rows.take(&positions), positions, folds }
    }

    fn members(&self) -> Vec<usize> {
        (0..self.holdout.members(self.folds)).collect()
    }
}

/// An ensemble of predictors. If it is cross-fitted, member k never read fold k.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CrossFit<P> {
    pub members: Vec<P>,
    pub cross_fitted: bool,
}

impl<P: Predictor> CrossFit<P> {
    pub(crate) fn fit(learner: &impl Learner<Predictor = P>, plan: &Plan) -> Result<Self> {
        let members = plan.meter.runtime.map(&plan.members(), |&member| plan.fit_member(learner, member))?;
        Ok(Self { members, cross_fitted: plan.holdout.is_cross_fitted() })
    }

    /// Visits `(row, weight, prediction)` for each member that answers each row. A row's weights sum to one.
    pub(crate) fn predict(
        &self,
        rows: &Rows,
        folds: &[Option<u8>],
        mut visit: impl FnMut(usize, f64, &P::Output),
    ) {
        for (member, at) in self.answering(folds) {
            member.predict(rows, &at, |row, output| visit(row, self.weight(folds[row]), output));
        }
    }
}

impl<P: Predictor<Output = f64>> CrossFit<P> {
    /// For each row, the mean prediction of the members that answer it.
    pub(crate) fn values(&self, rows: &Rows, folds: &[Option<u8>]) -> Vec<f64> {
        let mut values = vec![0.0; rows.len()];
        self.predict(rows, folds, |row, weight, value| values[row] += weight * value);
        values
    }
}

impl CrossFit<Tabular> {
    /// Whether it can answer rows of this width in this many folds, as it may come from a file.
    pub(crate) fn is_sound(&self, width: usize, folds: usize) -> bool {
        self.covers(folds) && self.members.iter().all(|member| member.is_sound(width))
    }
}

impl<P> CrossFit<P> {
    /// Each member with the rows that it answers: those of its own fold, and those of no fold.
    pub(crate) fn answering<'a>(
        &'a self,
        folds: &'a [Option<u8>],
    ) -> impl Iterator<Item = (&'a P, Vec<usize>)> {
        let answered = self.members.iter().enumerate().map(move |(index, member)| {
            let answers = |&row: &usize| self.held_out(folds[row]).is_none_or(|fold| fold == index);
            (member, (0..folds.len()).filter(answers).collect::<Vec<_>>())
        });
        answered.filter(|(_, rows)| !rows.is_empty())
    }

    /// The one member that answers a row of this fold, unless all do.
    pub(crate) fn held_out(&self, fold: Option<u8>) -> Option<usize> {
        fold.filter(|_| self.cross_fitted).map(usize::from)
    }

    /// The weight of each member that answers a row of this fold.
    pub(crate) fn weight(&self, fold: Option<u8>) -> f64 {
        if self.held_out(fold).is_some() { 1.0 } else { 1.0 / self.members.len() as f64 }
    }

    /// Whether there is a member to answer every row, if there are this many folds.
    pub(crate) fn covers(&self, folds: usize) -> bool {
        !self.members.is_empty() && (!self.cross_fitted || folds <= self.members.len())
    }

    pub(crate) fn try_map<Q>(self, change: impl Fn(usize, P) -> Result<Q>) -> Result<CrossFit<Q>> {
        let members = self.members.into_iter().enumerate().map(|(index, member)| change(index, member));
        Ok(CrossFit { members: members.collect::<Result<_>>()?, cross_fitted: self.cross_fitted })
    }
}

impl<P: Arrays> Arrays for CrossFit<P> {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        self.members.arrays(name, visit);
    }
}
