//! Each arm's curve, with its intervals, its band and its numbers at risk.

use nalgebra::DMatrix;

use super::clock::Clock;
use super::follow_up::Stay;
use super::means::ArmPath;
use crate::arms::{Member, Terms};
use crate::inference::Block;
use crate::numeric::summary::sorted;
use crate::numeric::{round_values, student_quantile};
use crate::study::SurvivalCurve;

/// The round times that get an interval.
const MOST_TIMES: usize = 30;
const MOST_STEPS: usize = 200;
/// A curve ends where one arm has fewer units left, which also keeps single units' times out of it.
const FEWEST_LEFT: usize = 5;
/// A band reaches far into the tails, where the few events of the first times are not normal without this correction.
const CONTINUITY: f64 = 0.5;

/// Where follow-up starts.
fn origin(stays: &[Stay]) -> f64 {
    let earliest = stays.iter().map(|stay| stay.entry).fold(f64::INFINITY, f64::min);
    if earliest.is_finite() { earliest } else { stays.iter().map(|stay| stay.exit).fold(0.0, f64::min) }
}

/// Round times for as long as some arms are all well followed, or until a `horizon`. They include the time `at`.
pub(super) fn times(
    stays: &[Stay],
    members: &[Member],
    arms: &[usize],
    at: Option<f64>,
    horizon: Option<f64>,
) -> Vec<f64> {
    let of_arm = |&arm: &usize| {
        let own = members.iter().zip(stays).filter(|(member, stay)| member.arm == arm && !stay.exit.is_nan());
        let exits = sorted(own.map(|(_, stay)| stay.exit).collect());
        exits.get(exits.len().saturating_sub(FEWEST_LEFT)).copied().unwrap_or(f64::INFINITY)
    };
    let followed = arms.iter().map(of_arm).fold(f64::INFINITY, f64::min);
    let start = origin(stays);
    let end = horizon.unwrap_or(followed.max(at.unwrap_or(followed)));
    let mut times =
        if start < end && end.is_finite() { round_values(start, end, MOST_TIMES).0 } else { Vec::new() };
    times.extend(at.or(horizon));
    times.retain(|&time| time > start);
    times = sorted(times);
    times.dedup();
    times
}

/// Wilson's, for as many rows as the variance implies, or as are at risk if it is none. Each end is that of a count that
/// is `correction` rows further out.
fn score_interval(chance: f64, variance: f64, at_risk: f64, reach: f64, correction: f64) -> (f64, f64) {
    let rows = Some(chance * (1.0 - chance) / variance)
        .filter(|rows| rows.is_finite() && *rows > 1.0)
        .unwrap_or(at_risk.max(1.0));
    let pull = reach * reach / rows;
    let end = |side: f64| {
        let share = (chance + side * correction / rows).clamp(0.0, 1.0);
        let margin = (pull * share * (1.0 - share) + 0.25 * pull * pull).sqrt();
        (share + 0.5 * pull + side * margin) / (1.0 + pull)
    };
    (end(-1.0).clamp(0.0, chance), end(1.0).clamp(chance, 1.0))
}

pub(super) struct Curves<'a> {
    /// With a column for each time.
    pub terms: &'a Terms<'a>,
    pub times: &'a [f64],
    pub clock: &'a Clock,
    pub members: &'a [Member],
    pub stays: &'a [Stay],
    pub cause: Option<&'a String>,
    /// The time of the headline, at which the curve must be the headline's mean.
    pub at: Option<f64>,
    pub level: f64,
}

impl Curves<'_> {
    /// The chance after each number of steps. A corrected path may waver, and is made monotone around the headline's time.
    fn path(&self, sums: &ArmPath) -> Vec<f64> {
        let path = sums.corrected();
        let mut fallen = match self.cause {
            Some(_) => path.incidence,
            None => path.lasting.iter().map(|lasting| 1.0 - lasting).collect(),
        };
        fallen.iter_mut().for_each(|share| *share = share.clamp(0.0, 1.0));
        fallen[0] = 0.0;
        let anchor = self.at.map_or(0, |time| self.clock.steps_by(time));
        (0..anchor).rev().for_each(|step| fallen[step] = fallen[step].min(fallen[step + 1]));
        (anchor + 1..fallen.len()).for_each(|step| fallen[step] = fallen[step].max(fallen[step - 1]));
        fallen.into_iter().map(|share| if self.cause.is_some() { share } else { 1.0 - share }).collect()
    }

    pub(super) fn of_arm(&self, arm: usize, label: String, sums: &ArmPath) -> SurvivalCurve {
        let start = origin(self.stays);
        let path = self.path(sums);
        let chance = |time: f64| path[self.clock.steps_by(time)];
        let own = || self.members.iter().zip(self.stays).filter(|(member, _)| member.arm == arm);
        let at_risk = |time: f64| {
            own().filter(|(_, stay)| (stay.entry < time || stay.entry == start) && stay.exit >= time).count()
        };

        let places = Vec::from_iter((0..self.times.len()).map(|column| self.terms.place(0, column, arm)));
        let covariance = DMatrix::from_fn(places.len(), places.len(), |one, other| {
            self.terms.covariance[(places[one], places[other])]
        });
        let varied = Vec::from_iter((0..places.len()).filter(|&at| covariance[(at, at)] > 0.0));
        let of_band = Block::new(varied.clone(), &covariance.select_rows(&varied).select_columns(&varied))
            .level_of_each(self.level);
        let freedom = places.first().map_or(1.0, |&place| {
            self.terms.at(place).masses.freedom().min(self.terms.free_clusters[0]).max(1.0)
        });
        let ranges = |level: f64, correction: f64| {
            let reach = student_quantile(0.5 + 0.5 * level, freedom);
            let of_time = |(at, &time): (usize, &f64)| {
                score_interval(chance(time), covariance[(at, at)], at_risk(time) as f64, reach, correction)
            };
            [(path[0], path[0])].into_iter().chain(self.times.iter().enumerate().map(of_time)).collect()
        };
        let end = self.times.last().copied().unwrap_or(start);
        let along = (1..=MOST_STEPS).map(|step| start + (end - start) * step as f64 / MOST_STEPS as f64);
        let mut steps =
            Vec::from_iter([(start, path[0])].into_iter().chain(along.map(|time| (time, chance(time)))));
        steps.dedup_by(|later, earlier| later.1 == earlier.1);
        steps.push((end, chance(end)));
        let times = Vec::from_iter([start].into_iter().chain(self.times.iter().copied()));
        SurvivalCurve {
            label,
            cause: self.cause.cloned(),
            estimate: [path[0]].into_iter().chain(self.times.iter().map(|&time| chance(time))).collect(),
            interval: ranges(self.level, 0.0),
            band: ranges(of_band, CONTINUITY),
            at_risk: times.iter().map(|&time| at_risk(time) as u64).collect(),
            times,
            steps,
        }
    }
}
