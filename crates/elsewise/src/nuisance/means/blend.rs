//! The learners of the mean that earned their time, and their weights.

use crate::crossfit::{CrossFit, HeldOut, Moments, PerFold, Plan, blend};
use crate::data::Rows;
use crate::distribution::OutcomeScale;
use crate::error::Result;
use crate::learner::tabular::{
    Boosting, Case, Curved, CurvedLearner, Kind, Link, Tabular, TabularLearner, Target,
};
use crate::numeric::summary::{mean, standard_deviation};

/// An outcome is tried on the log scale if its mean lies within so many standard deviations of its floor. Further
/// out, the two scales hardly differ.
const NEAR_THE_FLOOR: f64 = 3.0;
/// The prior weight of each learner. Below one, it favours a single learner.
const CONCENTRATION: f64 = 0.5;
/// Trees are grown for every fold only if those of a trial take this share off a held-out fold's loss. Less would
/// narrow an interval by under a five-hundredth.
const WORTH_GROWING: f64 = 0.004;
/// Shallow, and quick to stop, since they only mend what the curved model has missed.
const BOOSTING: Boosting = Boosting {
    depth: 4,
    bins: 28,
    share_of_inputs: 0.6,
    rate: 0.15,
    most_rounds: 150,
    patience: Some(8),
    least_gain: 4.0,
    least_leaf: 10.0,
    relaxation: 0.0,
};

/// A scale on which the standardised outcome is learned: the link's mean is `(outcome − origin) / unit`.
#[derive(Clone, Copy)]
struct Scale {
    link: Link,
    origin: f64,
    unit: f64,
}

impl Scale {
    /// The natural one first.
    fn all(outcomes: &[f64], scale: OutcomeScale) -> Vec<Self> {
        if scale.is_binary() {
            let origin = scale.latent(0.0);
            return vec![Self { link: Link::Logit, origin, unit: scale.latent(1.0) - origin }];
        }
        let plain = Self { link: Link::Identity, origin: 0.0, unit: 1.0 };
        let Some(origin) = scale.lowest.map(|lowest| scale.latent(lowest.min(0.0))) else {
            return vec![plain];
        };
        let unit = mean(outcomes) - origin;
        let spread = standard_deviation(outcomes);
        let is_skewed =
            unit > 0.0 && unit < NEAR_THE_FLOOR * spread && outcomes.iter().all(|&one| one >= origin);
        [plain].into_iter().chain(is_skewed.then_some(Self { link: Link::Log, origin, unit })).collect()
    }

    fn outcome(self, linked: f64) -> f64 {
        self.origin + self.unit * self.link.mean(linked)
    }
}

/// A curved model on one scale, and perhaps trees on what it leaves.
struct Candidate {
    scale: Scale,
    curved: CrossFit<Curved>,
    trees: Option<CrossFit<Tabular>>,
}

impl Candidate {
    /// Its means without the trees, and then with them if it has any.
    fn means(&self, rows: &Rows, folds: &[Option<u8>]) -> Vec<Vec<f64>> {
        let linked = self.curved.values(rows, folds);
        let with_trees = self.trees.as_ref().map(|trees| {
            linked.iter().zip(trees.values(rows, folds)).map(|(line, more)| line + more).collect()
        });
        let outcomes = |linked: Vec<f64>| linked.into_iter().map(|one| self.scale.outcome(one)).collect();
        [linked].into_iter().chain(with_trees).map(outcomes).collect()
    }
}

pub(super) struct Blend {
    candidates: Vec<Candidate>,
    /// Of each prediction after the first, which gets what they leave of one.
    weights: PerFold<Vec<f64>>,
    /// The least and the greatest outcome. No mean lies beyond them.
    range: (f64, f64),
}

/// The held-out rows with their standardised outcomes.
struct Lesson<'a> {
    plan: &'a Plan<'a>,
    held_out: &'a HeldOut,
    outcomes: &'a [f64],
    range: (f64, f64),
}

impl Blend {
    pub(super) fn fit(
        plan: &Plan,
        held_out: &HeldOut,
        outcomes: &[f64],
        scale: OutcomeScale,
    ) -> Result<Self> {
        let least = outcomes.iter().copied().fold(f64::INFINITY, f64::min);
        let greatest = outcomes.iter().copied().fold(least, f64::max);
        let lesson = Lesson { plan, held_out, outcomes, range: (least, greatest) };
        let scales = Scale::all(outcomes, scale).into_iter();
        let mut candidates = scales.map(|scale| lesson.curved(scale)).collect::<Result<Vec<_>>>()?;
        candidates.sort_by_cached_key(|candidate| lesson.loss(candidate).to_bits());
        candidates[0].trees = lesson.trees(&candidates[0])?;
        let weights =
            lesson.weights(&predictions(&candidates, &held_out.rows, &held_out.folds, lesson.range));
        Ok(Self { candidates, weights, range: lesson.range })
    }

    /// Standardised.
    pub(super) fn means(&self, rows: &Rows, folds: &[Option<u8>]) -> Vec<f64> {
        let predictions = predictions(&self.candidates, rows, folds, self.range);
        let mean = |at: usize| {
            let first = predictions[0][at];
            let others = predictions[1..].iter().zip(self.weights.get(folds[at]));
            first + others.map(|(other, weight)| weight * (other[at] - first)).sum::<f64>()
        };
        (0..rows.len()).map(mean).collect()
    }
}

/// Each candidate's means, with its trees and without.
fn predictions(
    candidates: &[Candidate],
    rows: &Rows,
    folds: &[Option<u8>],
    range: (f64, f64),
) -> Vec<Vec<f64>> {
    let mut all = Vec::from_iter(candidates.iter().flat_map(|candidate| candidate.means(rows, folds)));
    all.iter_mut().flatten().for_each(|mean| *mean = mean.clamp(range.0, range.1));
    all
}

impl Lesson<'_> {
    fn weight(&self, at: usize) -> f64 {
        self.plan.data.weights[self.held_out.positions[at]].into()
    }

    /// One for each row of the dataset.
    fn cases(&self, scale: Scale, offset: impl Fn(usize) -> f64) -> Vec<Case> {
        self.held_out.scattered(self.plan.data, |at| {
            let value = (self.outcomes[at] - scale.origin) / scale.unit;
            Case { value, weight: self.weight(at), offset: offset(at) }
        })
    }

    fn target<'c>(&self, scale: Scale, cases: &'c [Case]) -> Target<'c> {
        Target { link: scale.link, cases, columns: self.plan.data.encoding.width() }
    }

    fn curved(&self, scale: Scale) -> Result<Candidate> {
        let cases = self.cases(scale, |_| 0.0);
        let curved = CrossFit::fit(&CurvedLearner(self.target(scale, &cases)), self.plan)?;
        Ok(Candidate { scale, curved, trees: None })
    }

    /// The mean squared error of some means, over the rows that `counts`.
    fn error(&self, means: &[f64], counts: impl Fn(usize) -> bool) -> f64 {
        let squared = |at: usize| (self.outcomes[at] - means[at].clamp(self.range.0, self.range.1)).powi(2);
        let rows = || (0..means.len()).filter(|&at| counts(at));
        rows().map(|at| self.weight(at) * squared(at)).sum::<f64>()
            / rows().map(|at| self.weight(at)).sum::<f64>()
    }

    fn loss(&self, candidate: &Candidate) -> f64 {
        self.error(&candidate.means(&self.held_out.rows, &self.held_out.folds)[0], |_| true)
    }

    /// Trees on what each fold's own curved model leaves, unless a trial on the first fold gains too little.
    fn trees(&self, candidate: &Candidate) -> Result<Option<CrossFit<Tabular>>> {
        let HeldOut { rows, folds, .. } = self.held_out;
        let scale = candidate.scale;
        let in_fold = |fold: usize| vec![Some(fold as u8); rows.len()];
        let grow = |&fold: &usize| {
            let offsets = candidate.curved.values(rows, &in_fold(fold));
            let cases = self.cases(scale, |at| offsets[at]);
            let learner =
                TabularLearner { kind: Kind::Trees, target: self.target(scale, &cases), boosting: BOOSTING };
            self.plan.fit_member(&learner, fold)
        };
        let mut trees = CrossFit { members: vec![grow(&0)?], cross_fitted: true };

        let lines = candidate.curved.values(rows, &in_fold(0));
        let added = trees.values(rows, &in_fold(0));
        let [before, after] = [0.0, 1.0].map(|share: f64| {
            let means = Vec::from_iter(
                lines.iter().zip(&added).map(|(line, more)| scale.outcome(line + share * more)),
            );
            self.error(&means, |at| folds[at] == Some(0))
        });
        if after > (1.0 - WORTH_GROWING) * before {
            return Ok(None);
        }
        let others = Vec::from_iter(1..self.plan.folds.len());
        trees.members.extend(self.plan.meter.runtime.map(&others, grow)?);
        Ok(Some(trees))
    }

    fn weights(&self, predictions: &[Vec<f64>]) -> PerFold<Vec<f64>> {
        let first = &predictions[0];
        let moments = Moments::per_fold(&self.held_out.folds, predictions.len(), |at, values| {
            values.extend(predictions[1..].iter().map(|other| other[at] - first[at]));
            values.push(self.outcomes[at] - first[at]);
            self.weight(at)
        });
        let noise = self.error(first, |_| true);
        moments.map(|moments| blend(moments, noise, &vec![CONCENTRATION; predictions.len()]))
    }
}
