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
use super::follow_up::Ending;
use super::hazard::{Cohort, Hazard, Spell};
use crate::arms::Member;
use crate::error::Result;

/// A row's chance of being under observation counts as within these multiples of the usual one.
const RELATIVE_CHANCES: RangeInclusive<f64> = 0.05..=20.0;
/// A late entrant stands for at most so many units.
const MOST_STOOD_FOR: f64 = 20.0;
/// Below this chance of lasting, what is still to come is rounding error.
const LEAST_LASTING: f64 = 1e-9;

/// Both lists start before the first step.
#[derive(Debug, Clone, Default)]
pub(super) struct Path {
    pub incidence: Vec<f64>,
    pub lasting: Vec<f64>,
}

impl Path {
    pub(super) fn zeros(steps: usize) -> Self {
        Self { incidence: vec![0.0; steps + 1], lasting: vec![0.0; steps + 1] }
    }

    pub(super) fn add(&mut self, factor: f64, other: &Self) {
        self.incidence.iter_mut().zip(&other.incidence).for_each(|(sum, more)| *sum += factor * more);
        self.lasting.iter_mut().zip(&other.lasting).for_each(|(sum, more)| *sum += factor * more);
    }
}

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

/// The hazards of the cause, and of those that compete with it.
pub(super) struct Events<'a> {
    cohort: Cohort<'a>,
    pub stints: &'a [Stint],
    cause: Hazard,
    others: Hazard,
}

impl<'a> Events<'a> {
    pub(super) fn fit(cohort: Cohort<'a>, stints: &'a [Stint]) -> Result<Self> {
        let of = |ending: Ending| {
            let spell = |(member, stint): (&Member, &Stint)| Spell {
                lasted: stint.steps.start..stint.steps.end - usize::from(stint.has_an_event()),
                has_ended: stint.ending == Some(ending),
                weight: member.weight * member.boost,
            };
            Hazard::fit(cohort, &Vec::from_iter(cohort.members.iter().zip(stints).map(spell)), true)
        };
        Ok(Self { cohort, stints, cause: of(Ending::Cause)?, others: of(Ending::Other)? })
    }

    /// A member's odds at each step, of the cause and of any event.
    fn odds(&self, at: usize, arm: usize) -> impl Iterator<Item = [f64; 2]> {
        let [of_cause, of_others] = [&self.cause, &self.others].map(|hazard| hazard.risk(arm, at));
        let baselines = self.cause.odds[arm].iter().zip(&self.others.odds[arm]);
        baselines.map(move |(cause, others)| [of_cause * cause, of_cause * cause + of_others * others])
    }

    fn predict(&self, at: usize, arm: usize, path: &mut Path) {
        let mut incidence = 0.0;
        let mut lasting = 1.0;
        path.lasting[0] = lasting;
        for ([of_cause, of_any], after) in self.odds(at, arm).zip(1..) {
            lasting /= 1.0 + of_any;
            incidence += lasting * of_cause;
            path.incidence[after] = incidence;
            path.lasting[after] = lasting;
        }
    }

    /// How many units each member stands for, given that it lasted until its entry.
    pub(super) fn stood_for(&self) -> Vec<f64> {
        let of_member = |at: usize| {
            let before = self.odds(at, self.cohort.members[at].arm).take(self.stints[at].steps.start);
            before.map(|[_, of_any]| 1.0 + of_any).product::<f64>().min(MOST_STOOD_FOR)
        };
        (0..self.stints.len()).map(of_member).collect()
    }
}

/// What the design and the propensities make of a member.
#[derive(Debug, Clone, Copy)]
pub(super) struct Standing {
    /// Zero for a later stay.
    pub population: f64,
    /// α, which is zero if its time was lost.
    pub weight: f64,
    pub stood_for: f64,
}

pub(super) struct Walker<'a> {
    pub events: Events<'a>,
    standings: Vec<Standing>,
    censoring: Hazard,
    /// None if all are followed from the start.
    entry: Option<Hazard>,
    /// Whether the population's weights are corrected, which takes the entries to be those of whole units.
    corrects_the_population: bool,
    /// For each arm, the usual chance of being under observation at each step.
    usual: Vec<Vec<f64>>,
}

impl<'a> Walker<'a> {
    pub(super) fn new(events: Events<'a>, standings: Vec<Standing>, has_later_stays: bool) -> Result<Self> {
        let (cohort, stints) = (events.cohort, events.stints);
        let weight = |at: usize| cohort.members[at].weight * cohort.members[at].boost;
        // A row is censored, or enters, just before a step.
        let of_censoring = |at: usize| Spell {
            lasted: stints[at].steps.clone(),
            has_ended: stints[at].ending == Some(Ending::Censored),
            weight: weight(at),
        };
        let of_entry = |at: usize| Spell {
            lasted: 0..stints[at].steps.start,
            has_ended: stints[at].steps.start < cohort.steps,
            weight: weight(at) * standings[at].stood_for,
        };
        let fit = |spell: &dyn Fn(usize) -> Spell| {
            Hazard::fit(cohort, &Vec::from_iter((0..stints.len()).map(spell)), false)
        };
        let censoring = fit(&of_censoring)?;
        let entry = stints.iter().any(|stint| stint.steps.start > 0).then(|| fit(&of_entry)).transpose()?;
        let corrects_the_population = entry.is_some() && !has_later_stays;
        let mut walker =
            Self { events, standings, censoring, entry, corrects_the_population, usual: Vec::new() };
        walker.usual = walker.usual_chances();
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
        let first = self.events.stints[at].steps.start;
        let risk = self.censoring.risk(arm, at);
        let mut followed = 1.0;
        for (observed, odds) in all[..end].iter_mut().zip(&self.censoring.odds[arm]).skip(first) {
            followed *= (1.0 + odds) / (1.0 + risk * odds);
            *observed = Observed { relative: followed, waiting: 0.0 };
        }
        let Some(entry) = &self.entry else { return };
        let risk = entry.risk(arm, at);
        let mut waiting = 1.0;
        let mut usually_waiting = 1.0;
        for (observed, odds) in all[..end].iter_mut().zip(&entry.odds[arm]) {
            waiting /= 1.0 + risk * odds;
            usually_waiting /= 1.0 + odds;
            observed.relative *=
                if usually_waiting < 1.0 { (1.0 - waiting) / (1.0 - usually_waiting) } else { 1.0 };
            observed.waiting = waiting;
        }
    }

    /// So that each arm's weighted rows at risk add up to the units that its hazards leave.
    fn usual_chances(&self) -> Vec<Vec<f64>> {
        let Cohort { members, arms, steps, .. } = self.cohort();
        let mut sums = vec![vec![[0.0; 2]; steps]; arms];
        let Walk { mut correction, mut relative, .. } = self.blank();
        for (at, (member, stint)) in members.iter().zip(self.events.stints).enumerate() {
            let Standing { weight, stood_for, .. } = self.standings[at];
            let weight = member.weight * weight;
            let sums = &mut sums[member.arm];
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
        let Standing { population, weight, stood_for } = self.standings[at];
        walk.predicted.iter_mut().enumerate().for_each(|(arm, path)| self.events.predict(at, arm, path));
        self.observe(at, stint.steps.end, &mut walk.relative);
        let Path { incidence, lasting } = &walk.predicted[arm];
        let [mut of_incidence, mut of_lasting, mut of_population] = [0.0; 3];
        for (step, [of_cause, of_any]) in self.events.odds(at, arm).enumerate() {
            if stint.steps.contains(&step) {
                let ending = stint.ending.filter(|_| step + 1 == stint.steps.end && stint.has_an_event());
                let Observed { relative, waiting } = walk.relative[step];
                let inverse = (self.usual[arm][step] * bounded(relative)).recip();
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
