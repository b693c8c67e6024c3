//! Whether follow-up covers the time that is asked about, in each arm and each group.

use super::events::Path;
use super::follow_up::Stay;
use super::means::{ArmPath, MeanPaths};
use crate::arms::{Doubts, Treatments};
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
    /// One for each member.
    pub stays: &'a [Stay],
    /// Of all units, and then of each grouping.
    pub paths: &'a [MeanPaths<'a>],
    pub time: f64,
    /// How many steps end by then.
    pub steps: usize,
}

fn fault(text: String) -> Option<Check> {
    Some(Check::failed(CheckName::Overlap, text))
}

/// The members of one arm in one group.
#[derive(Clone, Copy, Default)]
struct Tally {
    members: f64,
    weight: f64,
    followed: usize,
    /// Before the time.
    censored: usize,
}

/// The share of those that lasted until a step that have an event in it.
fn hazard(path: &Path, step: usize) -> f64 {
    1.0 - path.lasting[step + 1] / path.lasting[step].max(f64::MIN_POSITIVE)
}

impl Coverage<'_> {
    /// One for each cell.
    fn tallies(&self, paths: &MeanPaths) -> Vec<Tally> {
        let cohort = paths.walker.cohort();
        let mut tallies = vec![Tally::default(); cohort.cell_count()];
        for (at, (member, stay)) in cohort.members.iter().zip(self.stays).enumerate() {
            let tally = &mut tallies[cohort.own_cell(at)];
            tally.members += 1.0;
            tally.weight += member.weight;
            tally.followed += usize::from(stay.exit >= self.time && stay.entry < self.time);
            tally.censored += usize::from(stay.exit < self.time && !stay.has_an_event());
        }
        tallies
    }

    /// At each step, among all that are at risk.
    fn usual_hazards(&self) -> Vec<f64> {
        let arms = &self.paths[0].groups[0];
        let modelled = Vec::from_iter(arms.iter().map(ArmPath::modelled));
        let of_step = |step: usize| {
            weighted_mean(
                modelled.iter().zip(arms).map(|(path, arm)| (hazard(path, step), arm.at_risk[step])),
            )
        };
        (0..self.steps).map(of_step).collect()
    }

    fn end_of_follow_up(&self, arm: usize, path: &ArmPath, tally: Tally) -> Option<Check> {
        let Tally { followed, censored, .. } = tally;
        let has_some_left = path.modelled().lasting[self.steps] > HARDLY_ANY_LEFT;
        (followed < FEWEST_FOLLOWED && censored > 0 && has_some_left).then_some(())?;
        let (typed, time) = (self.treatments.typed(arm), self.time);
        fault(format!(
            "{followed} of the units with {typed} were followed to the time {time}, which is too few: ask about an earlier one"
        ))
    }

    /// Under delayed entry, the early hazard rests on the early entrants.
    fn start_of_follow_up(&self, arm: usize, path: &ArmPath, tally: Tally, usual: &[f64]) -> Option<Check> {
        let typed = self.treatments.typed(arm);
        let usual_weight = tally.weight / tally.members;
        let at_risk = Vec::from_iter(path.at_risk[..self.steps].iter().map(|weight| weight / usual_weight));
        let peak = (0..self.steps).max_by(|&a, &b| at_risk[a].total_cmp(&at_risk[b]).then(b.cmp(&a)))?;
        let modelled = path.modelled();
        let missed: f64 = (0..peak).filter(|&step| at_risk[step] == 0.0).map(|step| usual[step]).sum();
        let is_decided = (0..peak).any(|step| {
            at_risk[step] > 0.0 && at_risk[step] < FEWEST_ENTRANTS && hazard(&modelled, step) > 0.0
        });
        (missed > NEGLIGIBLE_HAZARD || is_decided).then_some(())?;
        fault(format!(
            "too few units with {typed} had entered when the first events came, so nothing tells how many last until the others \
             enter: count from a later time, by raising every earlier `entry` to it, or ask for the `hazard_ratio`"
        ))
    }

    fn followed_by_chance(&self) -> Option<Check> {
        let share = (self.steps > 0)
            .then(|| self.paths[0].walker.share_unfollowed(self.steps))
            .filter(|&share| share > FEW_UNFOLLOWED)?;
        fault(format!(
            "by their evidence, {:.0}% of the units have almost no chance of being followed to the time {}: ask about an earlier one",
            100.0 * share,
            self.time
        ))
    }

    pub(super) fn doubts(&self) -> Doubts {
        let mut doubts = Doubts::default();
        doubts.of_all.extend(self.followed_by_chance());
        let usual = self.usual_hazards();
        for (place, paths) in self.paths.iter().enumerate() {
            let tallies = self.tallies(paths);
            let groups = paths.groups.iter().zip(tallies.chunks(self.treatments.count())).enumerate();
            for (group, (arms, tallies)) in groups.filter(|(_, (arms, _))| !arms.is_empty()) {
                let of_arm = |&arm: &usize| {
                    let (path, tally) = (&arms[arm], tallies[arm]);
                    (tally.members > 0.0).then_some(())?;
                    self.start_of_follow_up(arm, path, tally, &usual)
                        .or_else(|| self.end_of_follow_up(arm, path, tally))
                };
                for (contrast, ends) in self.treatments.contrasts.iter().enumerate() {
                    let book = paths.book(place.checked_sub(1), group);
                    doubts.at((contrast, book)).checks.extend(ends.iter().filter_map(of_arm));
                }
            }
        }
        doubts
    }
}
