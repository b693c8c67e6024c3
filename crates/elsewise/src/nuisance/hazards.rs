//! When rows end in one way, by censoring or by their event: Cox's proportional hazards, sparse and cross-fitted.

use serde::{Deserialize, Serialize};

use crate::crossfit::{CrossFit, Plan};
use crate::data::{ActionVariable, Dataset, Encoding, Outcomes, Prepared, Rows};
use crate::error::Result;
use crate::learner::tabular::{Case, Link, SparseLinear, Tabular, Target};
use crate::learner::{Array, Arrays};
use crate::numeric::summary::{quantile, sorted};

/// Endings are gathered at so many times, since every row is later walked through them all.
const STEPS: usize = 64;
/// Each is a turn between the baseline hazard and the rows' risks, which settle fast.
const ROUNDS: usize = 3;
/// Keeps the cumulative hazard finite where the last rows all end.
const HIGHEST_HAZARD: f64 = 0.999;
/// Keeps its logarithm finite for a row that ends before the first step.
const LEAST_HAZARD: f64 = 1e-6;
/// In nats. A risk beyond it is the extrapolation of a line.
const FURTHEST_RISK: f64 = 4.0;
/// Follow-up has ended once less than this share of a class's rows is still followed.
const HARDLY_ANY: f64 = 0.04;
/// The usual horizon leaves this share of every class followed, so that no row weighs too much.
const WELL_FOLLOWED: f64 = 0.15;
/// The usual horizon lies at this quantile of the times, if follow-up lasts.
const USUAL_HORIZON: f64 = 0.9;
/// A time that more than one row in this many share is the day on which a study ended.
const END_OF_A_STUDY: usize = 20;
/// Keeps a time that is round already from being rounded down a step.
const ROUNDING: f64 = 1e-9;

/// The way in which a row ends. Events at one time come before its censorings.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    Event,
    Censoring,
}

impl Ending {
    fn befell(self, data: &Dataset, row: usize) -> bool {
        data.censored[row] == (self == Self::Censoring)
    }

    /// Whether it could still befall a row at the very time at which that ended.
    fn threatened(self, data: &Dataset, row: usize) -> bool {
        self == Self::Event || data.censored[row]
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Hazards {
    /// Times, each with the baseline's cumulative hazard just after it.
    steps: Vec<(f64, f64)>,
    /// The log of a row's relative risk, given its evidence and its action.
    risk: CrossFit<Tabular>,
    /// For each class of each action column, when its follow-up ends. Proportional hazards cannot see that one arm's does.
    ends: Vec<Vec<Option<f64>>>,
}

impl Hazards {
    pub(crate) fn fit(plan: &Plan, ending: Ending) -> Result<Self> {
        let data = plan.data;
        let held_out = plan.held_out();
        let mut order = held_out.positions.clone();
        order.sort_by(|&a, &b| data.outcomes[a].total_cmp(&data.outcomes[b]));
        let mut steps = baseline(data, ending, &order, &vec![1.0; data.len()]);
        let mut risk = CrossFit { members: Vec::new(), cross_fitted: true };
        for _ in 0..ROUNDS {
            risk = fit_risk(plan, ending, &steps)?;
            let risks = relative_risks(&risk, &held_out.rows, &held_out.folds);
            steps = baseline(data, ending, &order, &held_out.scattered(data, |at| risks[at]));
        }
        Ok(Self { steps, risk, ends: ends_of_follow_up(data, HARDLY_ANY) })
    }

    /// Whether the follow-up under an action ended before the horizon.
    pub(super) fn ends_before(&self, encoding: &Encoding, action: &[f64], horizon: f64) -> bool {
        let ends = encoding.actions.iter().zip(action).zip(&self.ends);
        ends.filter_map(|((column, &value), ends)| *ends.get(column.class(value))?).any(|end| end < horizon)
    }

    /// Each row's risk, relative to the baseline.
    pub(super) fn risks(&self, rows: &Rows, folds: &[Option<u8>]) -> Vec<f64> {
        relative_risks(&self.risk, rows, folds)
    }

    /// The times before the horizon at which a row of some risk may end, each with its chance of lasting beyond.
    pub(super) fn survival(&self, risk: f64, horizon: f64) -> impl Iterator<Item = (f64, f64)> {
        let before = self.steps.iter().take_while(move |&&(time, _)| time < horizon);
        before.map(move |&(time, hazard)| (time, (-risk * hazard).exp()))
    }

    pub(crate) fn is_sound(&self, encoding: &Encoding, folds: usize) -> bool {
        self.risk.is_sound(encoding.width(), folds) && self.steps.is_sorted_by(|a, b| a.0 < b.0 && a.1 <= b.1)
    }
}

impl Arrays for Hazards {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        self.risk.arrays(name, visit);
    }
}

fn relative_risks(risk: &CrossFit<Tabular>, rows: &Rows, folds: &[Option<u8>]) -> Vec<f64> {
    risk.values(rows, folds).iter().map(|log| log.clamp(-FURTHEST_RISK, FURTHEST_RISK).exp()).collect()
}

/// With the baseline known, Cox's likelihood is Poisson's.
fn fit_risk(plan: &Plan, ending: Ending, steps: &[(f64, f64)]) -> Result<CrossFit<Tabular>> {
    let data = plan.data;
    let case = |row: usize| {
        let has_ended = ending.befell(data, row);
        let passed = steps.partition_point(|&(time, _)| time < data.outcomes[row]);
        let is_at_a_step = steps.get(passed).is_some_and(|&(time, _)| time == data.outcomes[row]);
        let faced = passed + usize::from(has_ended || (is_at_a_step && ending.threatened(data, row)));
        let hazard = steps[..faced.min(steps.len())].last().map_or(0.0, |&(_, hazard)| hazard);
        Case {
            value: has_ended.into(),
            weight: data.weights[row].into(),
            offset: hazard.max(LEAST_HAZARD).ln(),
        }
    };
    let cases = Vec::from_iter((0..data.len()).map(case));
    let columns = if steps.len() > 1 { data.encoding.width() } else { 0 };
    CrossFit::fit(&SparseLinear(Target { link: Link::Log, cases: &cases, columns }), plan)
}

/// A time at which some rows ended.
struct Jump {
    time: f64,
    /// The cumulative hazard just after it.
    hazard: f64,
    rows: usize,
}

/// Breslow's estimate, from rows in the order of their times.
fn baseline(data: &Dataset, ending: Ending, order: &[usize], risks: &[f64]) -> Vec<(f64, f64)> {
    let weight = |&row: &usize| f64::from(data.weights[row]);
    let exposure = |row: &usize| weight(row) * risks[*row];
    let mut later: f64 = order.iter().map(exposure).sum();
    let mut hazard = 0.0;
    let mut jumps = Vec::new();
    for tied in order.chunk_by(|&a, &b| data.outcomes[a] == data.outcomes[b]) {
        let ended = || tied.iter().filter(|&&row| ending.befell(data, row));
        later -= tied.iter().map(exposure).sum::<f64>();
        let count: f64 = ended().map(weight).sum();
        if count > 0.0 {
            let exposed: f64 = ended().map(exposure).sum();
            let threatened: f64 =
                tied.iter().filter(|&&row| ending.threatened(data, row)).map(exposure).sum();
            // As Efron does for ties: for equal risks it is Kaplan and Meier's step.
            let share = (exposed / (later.max(0.0) + threatened)).min(HIGHEST_HAZARD);
            hazard -= count / exposed * (1.0 - share).ln();
            jumps.push(Jump { time: data.outcomes[tied[0]], hazard, rows: ended().count() });
        }
    }
    gathered(&jumps)
}

/// A jump's time, unless that is one row's own. It then moves half-way to the next.
fn impersonal_time(jumps: &[Jump], at: usize) -> f64 {
    let Jump { time, rows, .. } = jumps[at];
    let neighbour = jumps.get(at + 1).or(jumps[..at].last()).filter(|_| rows == 1);
    neighbour.map_or(time, |neighbour| time + 0.5 * (neighbour.time - time).abs())
}

/// Each run of jumps moves to its middle, but one that many rows share stays where it is.
fn gathered(jumps: &[Jump]) -> Vec<(f64, f64)> {
    let rows = |jumps: &[Jump]| jumps.iter().map(|jump| jump.rows).sum::<usize>();
    let most = rows(jumps).div_ceil(STEPS);
    let mut steps = Vec::new();
    let mut start = 0;
    let mut count = 0;
    for end in 1..=jumps.len() {
        count += jumps[end - 1].rows;
        if jumps.get(end).is_none_or(|next| count + next.rows > most) {
            steps.push((impersonal_time(jumps, (start + end) / 2), jumps[end - 1].hazard));
            start = end;
            count = 0;
        }
    }
    steps
}

/// For each class of each action column, the time beyond which less than a share of its rows would be followed, unless
/// hardly any lasts so long.
fn ends_of_follow_up(data: &Dataset, share: f64) -> Vec<Vec<Option<f64>>> {
    let all =
        Outcomes { values: data.outcomes.clone(), censored: data.censored.clone(), ..Outcomes::default() };
    let end = |rows: &Vec<usize>| {
        let [followed, lasting] = [true, false].map(|of_censoring| all.take(rows).survival(of_censoring));
        let at = followed.iter().position(|&(_, chance)| chance < share)?;
        let (time, chance) = lasting[at];
        (chance > HARDLY_ANY).then_some(time)
    };
    let of_column = |(column, action): (usize, &ActionVariable)| {
        let mut classes = vec![Vec::new(); action.classes.len()];
        (0..data.len()).for_each(|row| classes[action.class(data.action(row)[column])].push(row));
        classes.iter().map(end).collect()
    };
    data.encoding.actions.iter().enumerate().map(of_column).collect()
}

/// A round time that about a tenth of the rows were followed to, and no later than some under each action were.
/// Only censored times have one.
pub(crate) fn usual_horizon(Prepared { roles, data, .. }: &Prepared) -> Option<f64> {
    roles.observed.as_ref().map(|_| well_followed_time(data))
}

fn well_followed_time(data: &Dataset) -> f64 {
    let times = sorted(data.outcomes.clone());
    let ends = ends_of_follow_up(data, WELL_FOLLOWED).into_iter().flatten().flatten();
    let time = ends.fold(quantile(&times, USUAL_HORIZON), f64::min);
    let time = if time > times[0] { time } else { times[times.len() - 1] };

    // Two digits of the time's distance from the first.
    let step = 10f64.powf(((time - times[0]).log10() - 1.0).floor());
    let step = step.max(f64::from(data.outcome_scale.whole_numbers));
    let round: f64 = format!("{:.12e}", (time / step + ROUNDING).floor() * step).parse().unwrap_or(time);
    let is_an_end = times.iter().filter(|&&other| other == time).count() > times.len() / END_OF_A_STUDY;
    if round > times[0] && !is_an_end { round } else { times[times.partition_point(|&other| other < time)] }
}
