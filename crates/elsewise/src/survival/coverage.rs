//! Whether follow-up covers the time that is asked about, in each arm and each group.

use std::collections::BTreeMap;

use super::follow_up::Stay;
use super::means::ArmPath;
use super::paths::Walker;
use crate::arms::{Doubts, Placed, Treatments};
use crate::diagnostic::{Check, CheckName};
use crate::numeric::summary::weighted_mean;

/// So many of an arm's units must be followed to the time, unless nearly all have had their event.
const FEWEST_FOLLOWED: usize = 3;
const HARDLY_ANY_LEFT: f64 = 0.02;
/// The share of the units that may have almost no chance of being followed.
const FEW_UNFOLLOWED: f64 = 0.04;
/// The hazard that may pass while an arm has nobody under observation.
const NEGLIGIBLE_HAZARD: f64 = 0.05;
/// An event among fewer entrants decides the whole curve.
const FEWEST_ENTRANTS: f64 = 4.5;

pub(super) struct Coverage<'a> {
    pub treatments: &'a Treatments,
    pub placed: &'a Placed,
    /// One for each member.
    pub stays: &'a [Stay],
    /// Of all units.
    pub paths: &'a [ArmPath],
    pub time: f64,
    /// How many steps end by then.
    pub steps: usize,
}

fn fault(text: String) -> Option<Check> {
    Some(Check::failed(CheckName::Overlap, text))
}

impl Coverage<'_> {
    /// For each arm of some members, how many are followed to the time, and how many are censored before it.
    fn count(&self, counts: &mut [[usize; 2]], at: usize) {
        let stay = &self.stays[at];
        let [followed, censored] = &mut counts[self.placed.members[at].arm];
        *followed += usize::from(stay.exit >= self.time && stay.entry < self.time);
        *censored += usize::from(stay.exit < self.time && !stay.has_an_event());
    }

    fn end_of_follow_up(&self, arm: usize, [followed, censored]: [usize; 2]) -> Option<Check> {
        let has_some_left = self.paths[arm].modelled().lasting[self.steps] > HARDLY_ANY_LEFT;
        (followed < FEWEST_FOLLOWED && censored > 0 && has_some_left).then_some(())?;
        let (typed, time) = (self.treatments.typed(arm), self.time);
        fault(format!(
            "{followed} of the units with {typed} were followed to the time {time}, which is too few: ask about an earlier one"
        ))
    }

    /// Under delayed entry, the early hazard rests on the early entrants.
    fn start_of_follow_up(&self, arm: usize) -> Option<Check> {
        let typed = self.treatments.typed(arm);
        let mut at_risk = vec![0.0; self.steps];
        let stays = self.placed.members.iter().zip(self.stays).filter(|(member, _)| member.arm == arm);
        let weights = Vec::from_iter(stays.map(|(member, _)| member.weight));
        let usual_weight = weights.iter().sum::<f64>() / weights.len() as f64;
        at_risk
            .iter_mut()
            .zip(&self.paths[arm].at_risk)
            .for_each(|(count, weight)| *count = weight / usual_weight);
        let peak = (0..self.steps).max_by(|&a, &b| at_risk[a].total_cmp(&at_risk[b]).then(b.cmp(&a)))?;
        let modelled = Vec::from_iter(self.paths.iter().map(ArmPath::modelled));
        let hazard = |arm: usize, step: usize| {
            1.0 - modelled[arm].lasting[step + 1] / modelled[arm].lasting[step].max(f64::MIN_POSITIVE)
        };
        let of_others = |step: usize| {
            let weighted = (0..modelled.len()).map(|arm| (hazard(arm, step), self.paths[arm].at_risk[step]));
            weighted_mean(weighted)
        };
        let missed: f64 = (0..peak).filter(|&step| at_risk[step] == 0.0).map(of_others).sum();
        let is_decided = (0..peak)
            .any(|step| at_risk[step] > 0.0 && at_risk[step] < FEWEST_ENTRANTS && hazard(arm, step) > 0.0);
        (missed > NEGLIGIBLE_HAZARD || is_decided).then_some(())?;
        fault(format!(
            "too few units with {typed} had entered when the first events came, so nothing tells how many last until the others \
             enter: count from a later time, by raising every earlier `entry` to it, or ask for the `hazard_ratio`"
        ))
    }

    fn followed_by_chance(&self, walker: &Walker) -> Option<Check> {
        let share = (self.steps > 0)
            .then(|| walker.share_unfollowed(self.steps))
            .filter(|&share| share > FEW_UNFOLLOWED)?;
        fault(format!(
            "by their evidence, {:.0}% of the units have almost no chance of being followed to the time {}: ask about an earlier one",
            100.0 * share,
            self.time
        ))
    }

    pub(super) fn doubts(&self, walker: &Walker) -> Doubts {
        let arms = self.treatments.count();
        let mut counts = BTreeMap::<Option<(usize, &str)>, Vec<[usize; 2]>>::new();
        for (at, member) in self.placed.members.iter().enumerate() {
            let groups = self.placed.groups.iter().map(|groups| groups.get(member.row).unwrap_or_default());
            for book in groups.enumerate().map(Some).chain([None]) {
                self.count(counts.entry(book).or_insert_with(|| vec![[0; 2]; arms]), at);
            }
        }
        let mut doubts = Doubts::default();
        doubts.of_all.extend(self.followed_by_chance(walker));
        let of_starts = Vec::from_iter((0..arms).map(|arm| self.start_of_follow_up(arm)));
        for (contrast, ends) in self.treatments.contrasts.iter().enumerate() {
            for (book, counts) in &counts {
                let checks =
                    &mut doubts.at((contrast, book.map(|(grouping, group)| (grouping, group.into())))).checks;
                checks.extend(ends.iter().filter_map(|&arm| {
                    of_starts[arm].clone().or_else(|| self.end_of_follow_up(arm, counts[arm]))
                }));
            }
        }
        doubts
    }
}
