//! The finished cells of a run, looked up across worlds.

use std::collections::BTreeMap;

use elsewise_learners::{FitSummary, Learner};

use crate::moments::mean;
use crate::run::{Cell, Choices, Entrant, Lock, Protocol, Scored, Sight, Threshold};
use crate::score::{Endpoint, Leak, Scores};
use crate::world::Control;

/// Finished cells.
#[derive(Debug, Default)]
pub(super) struct Results(pub BTreeMap<Cell, Scored>);

/// One control on the first few worlds. Every look-up is `None` unless all those worlds have the cell.
#[derive(Clone, Copy)]
pub(super) struct Slice<'a> {
    results: &'a Results,
    control: Control,
    worlds: usize,
}

impl Results {
    pub fn slice(&self, control: Control, worlds: usize) -> Slice<'_> {
        Slice { results: self, control, worlds }
    }
}

impl<'a> Slice<'a> {
    pub fn under(self, control: Control) -> Self {
        Self { control, ..self }
    }

    pub fn cells(self, entrant: impl Into<Entrant>) -> Option<Vec<&'a Scored>> {
        let entrant = entrant.into();
        let cell =
            |world| self.results.0.get(&Cell { world, control: self.control, entrant: entrant.clone() });
        (1..=self.worlds).map(cell).collect::<Option<Vec<_>>>().filter(|cells| !cells.is_empty())
    }

    pub fn locks(self, entrant: impl Into<Entrant>) -> Option<Vec<&'a Lock>> {
        Some(self.cells(entrant)?.into_iter().map(|cell| &cell.lock).collect())
    }

    pub fn fits(self, entrant: impl Into<Entrant>) -> Option<Vec<&'a FitSummary>> {
        self.locks(entrant)?.into_iter().map(|lock| Some(&lock.fit.as_ref()?.summary)).collect()
    }

    pub fn leak(self, learner: Learner) -> Option<Leak> {
        Some(Leak::mean(&self.cells(learner)?.iter().map(|cell| cell.leak).collect::<Option<Vec<_>>>()?))
    }

    /// World by world. Learners that share a fit share its blind row.
    pub fn scores(self, entrant: impl Into<Entrant>, sight: Sight) -> Option<Vec<Scores>> {
        let entrant = match entrant.into() {
            Entrant::Learner(learner) if sight == Sight::Blind => learner.fitted_as().into(),
            other => other,
        };
        self.cells(entrant)?.into_iter().map(|cell| cell.scores.get(&sight).copied()).collect()
    }

    /// The blind and the informed scores, as means over the worlds.
    pub fn means(self, entrant: impl Into<Entrant>) -> Option<[Scores; 2]> {
        let entrant = entrant.into();
        let mean = |sight| Some(Scores::mean(&self.scores(entrant.clone(), sight)?));
        Some([mean(Sight::Blind)?, mean(Sight::Informed)?])
    }

    pub fn validation_log_likelihood(self, entrant: impl Into<Entrant>) -> Option<f64> {
        Some(mean(self.fits(entrant)?.iter().map(|fit| fit.validation_log_likelihood)))
    }

    /// The mean validation log-likelihood under each trial.
    pub fn tuning(self, learner: Learner) -> Option<Vec<f64>> {
        let fits = self.fits(learner)?;
        let trials = fits.iter().map(|fit| fit.tuning.len()).min()?;
        Some((0..trials).map(|trial| mean(fits.iter().map(|fit| fit.tuning[trial]))).collect())
    }

    /// What development settles. The learners are tuned and chosen by factual validation likelihood alone, and the
    /// thresholds come from the oracles alone, so no learner's sealed score has a say in either.
    pub fn choose(self, Protocol { plan, widths, rules, .. }: &Protocol) -> Option<Choices> {
        let better = |[one, other]: [Learner; 2]| {
            Some(if self.validation_log_likelihood(other)? > self.validation_log_likelihood(one)? {
                other
            } else {
                one
            })
        };
        let tuned =
            |&learner: &Learner| Some((learner, plan.budget.best_trial(&self.tuning(learner)?).ok()?));
        let [ex_ante, ex_post] = self.means(Entrant::Oracle)?;
        let thresholds = Endpoint::all().map(|endpoint| {
            let headroom = (ex_ante.at(endpoint) / ex_post.at(endpoint)).ln().max(0.0);
            Threshold { endpoint, headroom, least: rules.share_of_headroom * headroom, power: None }
        });
        let (candidate, marginal) = if plan.family.is_first() {
            (better(Learner::CANDIDATES)?, better(Learner::MARGINALS)?)
        } else {
            let has_both = widths.contains_key(&Learner::UnitNeural);
            (if has_both { better(Learner::CANDIDATES)? } else { Learner::Unit }, Learner::TowersShares)
        };
        Some(Choices {
            candidate,
            marginal,
            trials: widths.keys().map(tuned).collect::<Option<_>>()?,
            thresholds: thresholds.collect(),
        })
    }
}

impl From<Learner> for Entrant {
    fn from(learner: Learner) -> Self {
        Self::Learner(learner)
    }
}
