//! A member's way through the clock: what the hazards expect of it in each arm, and how its own record corrects that.
//!
//! With F the chance of the cause so far, S that of no event, dM a step's event less its chance, and G the chance of
//! being under observation, the corrections at t are
//!
//! ```text
//! of F:  Σ (dM of the cause − (F(t) − F) / S · dM) / G        of S:  −S(t) · Σ dM / (S·G)
//! ```
//!
//! Under delayed entry, a row also stands for those like it that did not last until its entry. That weight is corrected
//! by the same martingale (Wang, Ying and Xu, 2024).

use std::ops::RangeInclusive;

use super::clock::Stint;
use super::events::{Events, Path};
use super::follow_up::Ending;
use super::hazard::{Cohort, Hazard, Spell};
use crate::error::{Result, refuse};
use crate::table::Labels;

/// A row's chance of being under observation counts as within these multiples of the usual one.
const RELATIVE_CHANCES: RangeInclusive<f64> = 0.05..=20.0;
/// Below this chance of lasting, what is still to come is rounding error.
const LEAST_LASTING: f64 = 1e-9;
/// Of all groups, arms and steps together. Each takes about 100 bytes.
const MOST_STEPS: usize = 10_000_000;

/// What a member adds to every arm's path. It is kept between members, so that none allocates.
pub(super) struct Walk {
    pub predicted: Vec<Path>,
    /// Of its own arm, times its α.
    pub correction: Path,
    pub population: f64,
    pub weight: f64,
    relative: Vec<Observed>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Observed {
    /// The chance of being under observation, over the usual one.
    relative: f64,
    /// That of not having entered yet.
    waiting: f64,
}

/// What the design and the propensities make of a member.
#[derive(Debug, Clone, Copy)]
pub(super) struct Standing {
    /// Zero for a later stay.
    pub population: f64,
    /// α, which is zero if its time was lost.
    pub weight: f64,
}

pub(super) struct Walker<'a> {
    pub events: Events<'a>,
    standings: &'a [Standing],
    stood_for: Vec<f64>,
    censoring: Hazard,
    /// None if all are followed from the start.
    entry: Option<Hazard>,
    /// Whether the population's weights are corrected, which takes the entries to be those of whole units.
    corrects_the_population: bool,
    /// For each cell, the usual chance of being under observation at each step.
    usual: Vec<Vec<f64>>,
}

/// A row is censored just before a step.
fn censorings(stints: &[Stint], weights: &[f64]) -> Vec<Spell> {
    let spell = |(stint, &weight): (&Stint, &f64)| Spell {
        lasted: stint.steps.clone(),
        has_ended: stint.ending == Some(Ending::Censored),
        weight,
    };
    stints.iter().zip(weights).map(spell).collect()
}

/// And so it enters.
fn entries(events: &Events, weights: &[f64], stood_for: &[f64]) -> Vec<Spell> {
    let spell = |(at, stint): (usize, &Stint)| Spell {
        lasted: 0..stint.steps.start,
        has_ended: stint.steps.start < events.cohort.steps,
        weight: weights[at] * stood_for[at],
    };
    events.stints.iter().enumerate().map(spell).collect()
}

impl<'a> Walker<'a> {
    /// Of all members as one group.
    pub(super) fn new(events: Events<'a>, standings: &'a [Standing], has_later_stays: bool) -> Result<Self> {
        let (cohort, stints) = (events.cohort, events.stints);
        let weights = cohort.design_weights();
        let stood_for = events.stood_for();
        let censoring = Hazard::fit(cohort, &censorings(stints, &weights), false)?;
        let has_late_entries = stints.iter().any(|stint| stint.steps.start > 0);
        let entry = has_late_entries
            .then(|| Hazard::fit(cohort, &entries(&events, &weights, &stood_for), false))
            .transpose()?;
        let corrects_the_population = has_late_entries && !has_later_stays;
        Self { events, standings, stood_for, censoring, entry, corrects_the_population, usual: Vec::new() }
            .within(None)
    }

    /// With the same risks, and each group's own baselines. Those are weighted by α, so that where nothing else is learned
    /// they give the weighted Kaplan–Meier curve.
    pub(super) fn within(&self, groups: Option<&'a Labels>) -> Result<Self> {
        let cohort = Cohort { groups, ..self.cohort() };
        if cohort.cell_count() * cohort.steps > MOST_STEPS {
            refuse!("there are too many groups for a curve in each: choose a coarser column for `by`");
        }
        let weights = Vec::from_iter(
            cohort
                .members
                .iter()
                .zip(self.standings)
                .map(|(member, standing)| member.weight * standing.weight),
        );
        let events = self.events.rebased(cohort, &weights);
        let stood_for = events.stood_for();
        let censoring = self.censoring.rebased(cohort, &censorings(events.stints, &weights));
        let entry =
            self.entry.as_ref().map(|entry| entry.rebased(cohort, &entries(&events, &weights, &stood_for)));
        let mut walker = Self { events, stood_for, censoring, entry, usual: Vec::new(), ..*self };
        walker.usual = if walker.entry.is_some() { walker.shares_at_risk() } else { walker.uncensored() };
        Ok(walker)
    }

    pub(super) fn cohort(&self) -> Cohort<'a> {
        self.events.cohort
    }

    pub(super) fn blank(&self) -> Walk {
        let Cohort { arms, steps, .. } = self.cohort();
        let relative = vec![Observed::default(); steps];
        Walk {
            predicted: vec![Path::zeros(steps); arms],
            correction: Path::zeros(steps),
            population: 0.0,
            weight: 0.0,
            relative,
        }
    }

    /// For the steps from a member's entry to `end`.
    fn observe(&self, at: usize, end: usize, all: &mut [Observed]) {
        let arm = self.cohort().members[at].arm;
        let cell = self.cohort().own_cell(at);
        let first = self.events.stints[at].steps.start;
        let risk = self.censoring.risk(arm, at);
        let mut followed = 1.0;
        for (observed, odds) in all[..end].iter_mut().zip(&self.censoring.odds[cell]).skip(first) {
            followed *= (1.0 + odds) / (1.0 + risk * odds);
            *observed = Observed { relative: followed, waiting: 0.0 };
        }
        let Some(entry) = &self.entry else { return };
        let risk = entry.risk(arm, at);
        let mut waiting = 1.0;
        let mut usually_waiting = 1.0;
        for (observed, odds) in all[..end].iter_mut().zip(&entry.odds[cell]) {
            waiting /= 1.0 + risk * odds;
            usually_waiting /= 1.0 + odds;
            observed.relative *=
                if usually_waiting < 1.0 { (1.0 - waiting) / (1.0 - usually_waiting) } else { 1.0 };
            observed.waiting = waiting;
        }
    }

    /// It owes nothing to the hazards of the events, so a fault in those is corrected in full.
    fn uncensored(&self) -> Vec<Vec<f64>> {
        let of_cell = |odds: &Vec<f64>| {
            let chances = odds.iter().scan(1.0, |chance, odds| {
                *chance /= 1.0 + odds;
                Some(*chance)
            });
            chances.map(|chance| chance.max(LEAST_LASTING)).collect()
        };
        self.censoring.odds.iter().map(of_cell).collect()
    }

    /// Under delayed entry: each cell's weighted rows at risk, over the units that its hazards leave.
    fn shares_at_risk(&self) -> Vec<Vec<f64>> {
        let cohort = self.cohort();
        let mut sums = vec![vec![[0.0; 2]; cohort.steps]; cohort.cell_count()];
        let Walk { mut correction, mut relative, .. } = self.blank();
        for (at, (member, stint)) in cohort.members.iter().zip(self.events.stints).enumerate() {
            let stood_for = self.stood_for[at];
            let weight = member.weight * self.standings[at].weight;
            let sums = &mut sums[cohort.own_cell(at)];
            self.events.predict(at, member.arm, &mut correction);
            sums.iter_mut()
                .zip(&correction.lasting)
                .for_each(|([_, left], lasting)| *left += weight * stood_for * lasting);
            self.observe(at, stint.steps.end, &mut relative);
            stint.steps.clone().for_each(|step| sums[step][0] += weight / bounded(relative[step].relative));
        }
        let chance =
            |&[at_risk, left]: &[f64; 2]| if at_risk > 0.0 && left > 0.0 { at_risk / left } else { 1.0 };
        sums.iter().map(|sums| sums.iter().map(chance).collect()).collect()
    }

    /// The share of the members that have almost no chance of being followed through so many steps.
    pub(super) fn share_unfollowed(&self, steps: usize) -> f64 {
        let members = self.cohort().members;
        let mut all = self.blank().relative;
        let is_unfollowed = |&at: &usize| {
            self.observe(at, steps, &mut all);
            self.events.stints[at].steps.start < steps && all[steps - 1].relative < *RELATIVE_CHANCES.start()
        };
        let unfollowed: f64 = (0..members.len()).filter(is_unfollowed).map(|at| members[at].weight).sum();
        unfollowed / members.iter().map(|member| member.weight).sum::<f64>()
    }

    pub(super) fn walk(&self, at: usize, walk: &mut Walk) {
        let arm = self.cohort().members[at].arm;
        let stint = &self.events.stints[at];
        let Standing { population, weight } = self.standings[at];
        let stood_for = self.stood_for[at];
        let usual = &self.usual[self.cohort().own_cell(at)];
        walk.predicted.iter_mut().enumerate().for_each(|(arm, path)| self.events.predict(at, arm, path));
        self.observe(at, stint.steps.end, &mut walk.relative);
        let Path { incidence, lasting } = &walk.predicted[arm];
        let [mut of_incidence, mut of_lasting, mut of_population] = [0.0; 3];
        for (step, [of_cause, of_any]) in self.events.odds(at, arm).enumerate() {
            if stint.steps.contains(&step) {
                let ending = stint.ending.filter(|_| step + 1 == stint.steps.end && stint.has_an_event());
                let Observed { relative, waiting } = walk.relative[step];
                let inverse = (usual[step] * bounded(relative)).recip();
                // dM / S, written so that it stays exact where the step leaves nobody.
                let surprise =
                    inverse * if ending.is_some() { 1.0 } else { -of_any } / lasting[step].max(LEAST_LASTING);
                let of_the_cause = f64::from(ending == Some(Ending::Cause)) - of_cause / (1.0 + of_any);
                of_incidence += inverse * of_the_cause + incidence[step + 1] * surprise;
                of_lasting += surprise;
                of_population += waiting * surprise;
            }
            walk.correction.incidence[step + 1] = weight * (of_incidence - incidence[step + 1] * of_lasting);
            walk.correction.lasting[step + 1] = -weight * lasting[step + 1] * of_lasting;
        }
        walk.population =
            population * (stood_for + if self.corrects_the_population { of_population } else { 0.0 });
        walk.weight = weight * stood_for;
    }
}

fn bounded(relative: f64) -> f64 {
    relative.clamp(*RELATIVE_CHANCES.start(), *RELATIVE_CHANCES.end())
}
