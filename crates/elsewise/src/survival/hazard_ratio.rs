//! The marginal hazard ratio: Cox's score, with each arm's hazard taken from its corrected path (after Ye, Shao and Yi, 2024).
//!
//! The estimate is a smooth function of the two paths. Its linearisation is a column like any other, whose two means
//! differ by the log hazard ratio. So is the slope of that log in time, which checks proportionality.

use super::functional::{Functional, Linear, Reading};
use super::means::{ArmPath, MeanPaths};
use crate::arms::{Doubts, Terms, Treatments};
use crate::diagnostic::{Check, CheckName};
use crate::numeric::summary::logistic;
use crate::numeric::{solve_increasing, student_chance_above};

/// Where the correction leaves less than this share of the units that the hazards do, a step is noise.
const LEAST_SHARE_LEFT: f64 = 0.25;
/// In nats. Beyond it, one arm has all the events.
const FURTHEST: f64 = 20.0;
/// The p-value below which a ratio surely changes in time.
const SURELY: f64 = 0.01;
/// One ratio stands for an earlier and a later one that are within this multiple of each other.
const MATERIALLY: f64 = 1.5;

/// One step of one arm.
#[derive(Clone, Copy)]
struct Side {
    at_risk: f64,
    hazard: f64,
    lasting: f64,
}

struct Step {
    place: usize,
    sides: [Side; 2],
    /// How many events are tied.
    ties: f64,
}

impl Step {
    fn events(&self) -> [f64; 2] {
        self.sides.map(|side| side.at_risk * side.hazard)
    }

    /// The second arm's share of the risk. Tied events leave it one by one, as Efron has it.
    fn share(&self, log_ratio: f64) -> f64 {
        let gone = 0.5 * (self.ties - 1.0).max(0.0) / self.ties.max(1.0);
        let [first, second] =
            self.sides.map(|side| side.at_risk * (1.0 - gone * side.hazard.clamp(0.0, 1.0)));
        logistic(log_ratio + (second / first).ln())
    }

    /// Its part in Cox's score, and in the information.
    fn parts(&self, log_ratio: f64) -> [f64; 2] {
        let [first, second] = self.events();
        let share = self.share(log_ratio);
        [second - (first + second) * share, (first + second) * share * (1.0 - share)]
    }
}

struct HazardRatio {
    steps: Vec<Step>,
    /// Of the clock, and of the table.
    sizes: [usize; 2],
    arms: [usize; 2],
    log_ratio: f64,
}

impl HazardRatio {
    /// None if the paths do not determine it.
    fn fit(paths: &[ArmPath], arms: [usize; 2]) -> Option<Self> {
        let of_arms = arms.map(|arm| (&paths[arm], paths[arm].corrected(), paths[arm].modelled()));
        let step = |place: usize| {
            let [first, second] = of_arms.each_ref().map(|(sums, corrected, modelled)| {
                let lasting = corrected.lasting[place];
                let hazard = (corrected.incidence[place + 1] - corrected.incidence[place]) / lasting;
                let counts = sums.at_risk[place] > 0.0
                    && lasting > LEAST_SHARE_LEFT * modelled.lasting[place]
                    && hazard.is_finite();
                counts.then_some(Side { at_risk: sums.at_risk[place], hazard, lasting })
            });
            Some(Step {
                place,
                sides: [first?, second?],
                ties: arms.iter().map(|&arm| paths[arm].events[place]).sum(),
            })
        };
        let count = paths[0].at_risk.len();
        let steps = Vec::from_iter((0..count).filter_map(step));
        let sums = |log_ratio: f64| {
            [0, 1].map(|part| steps.iter().map(|step| step.parts(log_ratio)[part]).sum::<f64>())
        };
        let unit = sums(0.0)[1];
        let rising = |log_ratio: f64| {
            let [score, information] = sums(log_ratio);
            (-score / unit, information / unit)
        };
        let log_ratio = solve_increasing(rising, 0.0, 1.0);
        let (miss, slope) = rising(log_ratio);
        let is_found = unit > 0.0 && log_ratio.abs() < FURTHEST && slope > 0.0 && (miss / slope).abs() < 1e-4;
        is_found.then_some(Self { steps, sizes: [count, paths.len()], arms, log_ratio })
    }

    /// For each arm, so that the two means differ by the slope of the log ratio in a covariate of the steps, plus `base`.
    fn linearised(&self, covariate: &[f64], base: f64) -> Vec<Linear> {
        let [count, arms] = self.sizes;
        let steps = || self.steps.iter().zip(covariate);
        let information: f64 =
            steps().map(|(step, value)| value * value * step.parts(self.log_ratio)[1]).sum();
        let mut all = vec![Linear::default(); arms];
        if information <= 0.0 {
            return all;
        }
        for (end, arm) in self.arms.into_iter().enumerate() {
            let linear = &mut all[arm];
            linear.of_events = vec![0.0; count];
            linear.of_lasting = vec![0.0; count];
            for (step, value) in steps() {
                let Side { at_risk, hazard, lasting } = step.sides[end];
                let share = step.share(self.log_ratio);
                let slope = value * [share, 1.0 - share][end] * at_risk / (lasting * information);
                linear.of_events[step.place] = slope;
                linear.of_lasting[step.place] = -slope * hazard;
            }
        }
        let score: f64 = steps().map(|(step, value)| value * step.parts(self.log_ratio)[0]).sum();
        all[self.arms[1]].constant = base + score / information;
        all
    }

    fn level(&self) -> Vec<Linear> {
        self.linearised(&vec![1.0; self.steps.len()], self.log_ratio)
    }

    /// Time is the share of the information that has come, so the slope is twice the gap between its two halves.
    fn trend(&self) -> Vec<Linear> {
        let parts = Vec::from_iter(self.steps.iter().map(|step| step.parts(self.log_ratio)[1]));
        let total: f64 = parts.iter().sum();
        let times = parts.iter().scan(0.0, |passed, part| {
            *passed += part;
            Some((*passed - 0.5 * part) / total - 0.5)
        });
        self.linearised(&Vec::from_iter(times), 0.0)
    }
}

/// For each contrast, a column for all units and one for each grouping. Those of the trends follow. Every effect gets a
/// place among the `doubts`.
pub(super) fn readings(treatments: &Treatments, all: &[MeanPaths], doubts: &mut Doubts) -> Vec<Reading> {
    const UNDETERMINED: &str = "the arms' events are too few, or too far apart in time, for a hazard ratio: compare the chances `at` some time";
    let nothing = || vec![Linear::default(); treatments.count()];
    let mut levels = Vec::new();
    let mut trends = Vec::new();
    for (contrast, &arms) in treatments.contrasts.iter().enumerate() {
        for (place, paths) in all.iter().enumerate() {
            let mut of_groups = Vec::new();
            for (group, sums) in paths.groups.iter().enumerate() {
                if sums.is_empty() {
                    of_groups.push(None);
                    continue;
                }
                let fitted = HazardRatio::fit(sums, arms);
                let failure = fitted.is_none().then(|| Check::failed(CheckName::SampleSize, UNDETERMINED));
                doubts.at((contrast, paths.book(place.checked_sub(1), group))).checks.extend(failure);
                of_groups.push(fitted);
            }
            let reading = |part: fn(&HazardRatio) -> Vec<Linear>| {
                let linear = of_groups.iter().map(|fitted| fitted.as_ref().map_or_else(nothing, part));
                Reading { functional: Functional::Hazards(linear.collect()), paths: place }
            };
            levels.push(reading(HazardRatio::level));
            trends.extend((place == 0).then(|| reading(HazardRatio::trend)));
        }
    }
    levels.extend(trends);
    levels
}

/// Grambsch and Therneau's test, with the scores' own variance. `columns` are those of the level and of the trend.
pub(super) fn proportionality(terms: &Terms, columns: [usize; 2], arms: [usize; 2]) -> Check {
    let difference = |column: usize| {
        let [from, to] = arms.map(|arm| terms.place(0, column, arm));
        let variance =
            terms.covariance[(to, to)] + terms.covariance[(from, from)] - 2.0 * terms.covariance[(from, to)];
        (terms.at(to).value - terms.at(from).value, variance.max(0.0).sqrt())
    };
    let [(level, _), (slope, error)] = columns.map(difference);
    let z_score = if error > 0.0 { slope.abs() / error } else { 0.0 };
    let p_value = 2.0 * student_chance_above(z_score, terms.free_clusters[0]);
    let [earlier, later] = [-0.25, 0.25].map(|time| (level + slope * time).exp());
    let course = if earlier < later { "rises" } else { "falls" };
    let test = if p_value < 0.001 { "p < 0.001".into() } else { format!("p = {p_value:.3}") };
    if p_value >= SURELY {
        return Check::passed(
            CheckName::ProportionalHazards,
            format!("the hazard ratio does not clearly change in time ({test})"),
        );
    }
    let factor = (earlier / later).max(later / earlier);
    let found = format!(
        "the hazard ratio {course} in time, by a factor of {factor:.2} from the earlier events to the later ({test})"
    );
    let fault = (factor > MATERIALLY).then(|| {
        format!("the hazards are not proportional: {found}, so no one ratio describes them. Compare the chances `at` some time")
    });
    Check::of(CheckName::ProportionalHazards, fault, &format!("{found}, and the figure is its average"))
}
