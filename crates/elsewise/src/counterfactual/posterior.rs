//! One unit's posterior at a set of actions, given its records: the one interface in front of both couplings.
//!
//! What-ifs, effects, best actions and draws all read it.

use super::copula::Shared;
use super::process::Process;
use super::questions::Asked;
use super::units::{Record, Units};
use crate::data::Rows;
use crate::distribution::{Distribution, Mixture, ScoreLaw, TruncatedNormal};
use crate::error::Result;
use crate::model::Prediction;
use crate::nuisance::in_support;
use crate::numeric::Stream;

/// Under a contract, this many draws stand for the joint law of two outcomes.
const DRAWN_PAIRS: usize = 4096;

/// How much of its normal score a unit takes from one action to another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Dependence {
    InForce,
    /// This share to every action.
    Carried(f64),
    /// Everything to nearby actions, and nothing to distant ones.
    Fading,
    /// Everything, and the model's own error with it.
    SameRank,
}

impl Dependence {
    /// What bounds the answer about one action.
    pub(crate) const EXTREMES: [Self; 2] = [Self::Carried(0.0), Self::Carried(1.0)];
    /// The corners of the shares at the reach in force. Between two actions a record cancels at both extremes,
    /// and matters most when it fades.
    pub(crate) const CORNERS: [Self; 4] =
        [Self::Carried(0.0), Self::Carried(1.0), Self::Fading, Self::SameRank];
    /// What an effect between two unseen outcomes must allow for. Each costs a lattice, and it is widest at a corner.
    pub(crate) const OF_A_PAIR: [Self; 3] = [Self::Carried(0.0), Self::Fading, Self::SameRank];

    /// What a quantile must allow for if nothing is assumed. The shares are even in their angle, as a quantile nearly is.
    pub(crate) fn any() -> impl Iterator<Item = Self> {
        let share = |step: i32| Self::Carried((f64::from(step) * std::f64::consts::FRAC_PI_2 / 10.0).sin());
        (0..=10).map(share).chain([Self::Fading, Self::SameRank])
    }
}

/// What a visitor reads of each posterior, besides the ex-ante laws of its questions.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reads {
    Priors,
    Support,
    /// The laws given the records.
    Records,
    SupportAndRecords,
}

impl Reads {
    pub(super) fn has_records(self) -> bool {
        matches!(self, Self::Records | Self::SupportAndRecords)
    }

    fn has_support(self) -> bool {
        matches!(self, Self::Support | Self::SupportAndRecords)
    }
}

pub(crate) struct Posterior<'a> {
    pub units: &'a Units,
    pub unit: usize,
    pub records: &'a [Record],
    pub actions: Vec<&'a [f64]>,
    pub(super) priors: &'a [Prediction],
    /// The prior at each record. Empty unless records were asked for.
    at_records: &'a [Prediction],
    /// Empty unless support was asked for.
    class_chances: &'a [&'a [f64]],
    /// Present under a contract.
    process: Option<Process<'a>>,
    pub(super) shared: Shared,
}

impl<'a> Posterior<'a> {
    /// Runs the members once on all that some units are asked, and then visits each unit.
    /// A group holds the positions of one unit's questions.
    pub(super) fn each<T>(
        units: &Units,
        asked: &Asked,
        groups: &[&[usize]],
        reads: Reads,
        visit: impl Fn(&Posterior) -> T,
    ) -> Result<Vec<T>> {
        let (model, by_bayes) = (&units.model, units.coupling.contract.is_some() && reads.has_records());
        let action = |&question: &usize| model.encoding().action_of(&asked.actions, question);
        // The actions taken go after the unit's questions, with which they share the work on its evidence.
        let factual = |unit: usize| if reads.has_records() { units.records_of(unit) } else { &[] };
        let unit_of = |group: &[usize]| asked.units[group[0]];
        let mut cases: Vec<(Option<u8>, &[f32], &[f64])> = Vec::new();
        for unit_questions in groups {
            let unit = unit_of(unit_questions);
            let (fold, row) = (units.folds[unit], units.rows.row(unit));
            cases.extend(unit_questions.iter().map(|question| (fold, row, action(question))));
            // Bayes' rule needs the same members at the records as at the questions.
            cases.extend(factual(unit).iter().map(|one| {
                (if by_bayes { fold } else { one.fold }, one.row.as_deref().unwrap_or(row), &*one.action)
            }));
        }
        let mut rows = Rows::zeros(cases.len(), units.rows.width())?;
        for (at, &(_, row, action)) in cases.iter().enumerate() {
            rows.row_mut(at).copy_from_slice(row);
            model.encoding().write_action(action, rows.row_mut(at));
        }
        let folds: Vec<Option<u8>> = cases.iter().map(|&(fold, ..)| fold).collect();
        let priors = model.predictions(&rows, &folds, by_bayes);
        let chances = if reads.has_support() {
            model.assignment.chances(model.encoding(), &rows, &folds)
        } else {
            Default::default()
        };
        let chances = chances.rows();

        let mut start = 0;
        let visit_group = |group: &&[usize]| {
            units.runtime.check()?;
            let (unit, own) = (unit_of(group), start..start + group.len());
            start = own.end + factual(unit).len();
            let (records, at_records) = (units.records_of(unit), &priors[own.end..start]);
            Ok(visit(&Posterior {
                units,
                unit,
                records,
                actions: group.iter().map(action).collect(),
                priors: &priors[own.clone()],
                at_records,
                class_chances: chances.get(own.clone()).unwrap_or_default(),
                process: by_bayes.then(|| Process::new(units, &priors[own], records, at_records)),
                shared: Shared::default(),
            }))
        };
        groups.iter().map(visit_group).collect()
    }

    pub(crate) fn len(&self) -> usize {
        self.actions.len()
    }

    /// What each record says of its normal score under the prior.
    pub(super) fn record_scores(&self) -> impl Iterator<Item = TruncatedNormal> {
        let scale = self.units.model.outcome_scale();
        self.records.iter().enumerate().map(move |(at, record)| {
            self.at_records[at].mixture.score_range(scale.observe_if(record.outcome, record.is_censored))
        })
    }

    /// The ex-ante law, unless the question needs the unit's own action and that is not known.
    pub(crate) fn prior_mixture(&self, question: usize) -> Option<&Mixture> {
        self.actions[question].iter().all(|value| !value.is_nan()).then(|| &self.priors[question].mixture)
    }

    pub(crate) fn in_support(&self, question: usize) -> bool {
        in_support(self.units.model.encoding(), self.actions[question], self.class_chances[question])
    }

    /// The law that averages and policies are about: that of a recorded outcome from the evidence alone, cut at any horizon.
    pub(crate) fn ex_ante(&self, question: usize) -> Option<Distribution> {
        let mixture = self.prior_mixture(question)?.clone();
        Some(
            Distribution::new(mixture, ScoreLaw::STANDARD, self.units.model.outcome_scale())
                .cut(self.units.model.horizon()),
        )
    }

    /// The record of the very event that a question is about. Of several under that action and the unit's
    /// evidence, it is the last.
    pub(super) fn very_event(&self, question: usize) -> Option<usize> {
        let another_event = self.units.coupling.repeat || self.units.coupling.noise_free;
        self.records
            .iter()
            .rposition(|record| record.row.is_none() && *record.action == *self.actions[question])
            .filter(|_| !another_event)
    }

    /// Its outcome, if that was seen.
    pub(crate) fn seen(&self, question: usize) -> Option<f64> {
        let record = &self.records[self.very_event(question)?];
        (!record.is_censored).then_some(record.outcome)
    }

    /// The law under the coupling in force, whose intervals hold under any other if that is to be allowed for.
    pub(super) fn guarded_distribution(&self, question: usize) -> Option<Distribution> {
        let law = self.distribution(question)?;
        let is_open = !self.records.is_empty() && self.seen(question).is_none();
        if !(self.units.coupling.any_coupling && is_open) {
            return Some(law);
        }
        if self.process.is_some() {
            let others = Dependence::any().filter_map(|other| self.distribution_under(question, other));
            return Some(law.beside_laws(others.collect()));
        }
        Some(law.beside_scores(Dependence::any().map(|other| self.score_under(question, other)).collect()))
    }

    pub(crate) fn distribution(&self, question: usize) -> Option<Distribution> {
        self.distribution_under(question, Dependence::InForce)
    }

    pub(crate) fn distribution_under(&self, question: usize, dependence: Dependence) -> Option<Distribution> {
        let (mixture, outcome_scale) = (self.prior_mixture(question)?, self.units.model.outcome_scale());
        Some(match (self.seen(question), &self.process) {
            (Some(outcome), _) => Distribution::seen(mixture.clone(), outcome, outcome_scale),
            (None, Some(process)) if dependence == Dependence::InForce => process.distribution(question),
            (None, _) => {
                Distribution::new(mixture.clone(), self.score_under(question, dependence), outcome_scale)
            }
        })
    }

    /// For a 0/1 outcome, the chance of a 0 at one question and a 1 at another. They must be unseen.
    pub(crate) fn chance_of_zero_and_one(&self, questions: [usize; 2], dependence: Dependence) -> f64 {
        self.copula(dependence).chance_of_zero_and_one(questions)
    }

    /// Equally likely values of the first two questions, which must be different and unseen.
    pub(crate) fn pairs(&self, dependence: Dependence) -> Vec<Vec<f64>> {
        match &self.process {
            Some(process) if dependence == Dependence::InForce => {
                process.draws(&[0, 1], DRAWN_PAIRS, &mut self.stream(0))
            }
            _ => self.copula(dependence).even_pairs(),
        }
    }

    pub(crate) fn effective_sample_size(&self) -> Option<f64> {
        self.process.as_ref().map(Process::effective_sample_size)
    }

    pub(crate) fn stream(&self, seed: u64) -> Stream {
        self.units.keys[self.unit].with_text("draws").with(seed).stream()
    }

    /// `count` draws for each question. Those at one position are one draw of the unit's whole response.
    pub(crate) fn draws(&self, count: usize, stream: &mut Stream) -> Vec<Vec<f64>> {
        // An action asked twice is one potential outcome.
        let first =
            |question: usize| self.actions.iter().position(|&action| action == self.actions[question]);
        let uncertain: Vec<usize> =
            (0..self.len()).filter(|&q| first(q) == Some(q) && self.seen(q).is_none()).collect();
        let drawn = match &self.process {
            Some(process) => process.draws(&uncertain, count, stream),
            None => self.copula(Dependence::InForce).draws(&uncertain, count, stream),
        };
        let of_question =
            |question: usize| match first(question).and_then(|first| uncertain.binary_search(&first).ok()) {
                Some(position) => drawn[position].clone(),
                None => vec![self.seen(question).unwrap_or(f64::NAN); count],
            };
        (0..self.len()).map(of_question).collect()
    }
}
