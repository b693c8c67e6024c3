//! The model of who is censored when: Cox's proportional hazards, sparse and cross-fitted.

use serde::{Deserialize, Serialize};

use crate::crossfit::{CrossFit, Plan};
use crate::data::{ActionVariable, Dataset, Encoding, Outcomes, Rows};
use crate::error::Result;
use crate::learner::tabular::{Case, Link, SparseLinear, Tabular, Target};
use crate::learner::{Array, Arrays};
use crate::numeric::summary::{quantile, sorted};

/// Censorings are gathered at so many times.
const STEPS: usize = 64;
/// Each is a turn between the baseline hazard and the rows' risks.
const ROUNDS: usize = 3;
const HIGHEST_HAZARD: f64 = 0.999;
/// In nats.
const FURTHEST_RISK: f64 = 4.0;
/// Shares of a class's rows.
const HARDLY_ANY: f64 = 0.04;
const WELL_FOLLOWED: f64 = 0.15;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Censoring {
    /// Times, each with the baseline's cumulative hazard just after it.
    steps: Vec<(f64, f64)>,
    /// The log of a row's relative risk, given its evidence and its action.
    risk: CrossFit<Tabular>,
    /// For each class of each action column, when its follow-up ends. Proportional hazards cannot see that one arm's does.
    ends: Vec<Vec<Option<f64>>>,
}

/// For each class of each action column, the time beyond which less than a share of its rows would be followed, unless
/// hardly any lasts so long.
fn ends_of_follow_up(data: &Dataset, share: f64) -> Vec<Vec<Option<f64>>> {
    let all = Outcomes { values: data.outcomes.clone(), censored: data.censored.clone() };
    let of_column = |(column, action): (usize, &ActionVariable)| {
        let mut classes = vec![Vec::new(); action.classes.len()];
        (0..data.len()).for_each(|row| classes[action.class(data.action(row)[column])].push(row));
        let end = |rows: &Vec<usize>| {
            let [followed, lasting] = [true, false].map(|of_censoring| all.take(rows).survival(of_censoring));
            let (end, lasting) = followed.into_iter().zip(lasting).find(|(step, _)| step.1 < share)?;
            (lasting.1 > HARDLY_ANY).then_some(end.0)
        };
        classes.iter().map(end).collect()
    };
    data.encoding.actions.iter().enumerate().map(of_column).collect()
}

/// A round time that about a tenth of the rows were followed to, and no later than some under each action were.
pub(super) fn usual_horizon(data: &Dataset) -> f64 {
    let times = sorted(data.outcomes.clone());
    let ends = ends_of_follow_up(data, WELL_FOLLOWED).into_iter().flatten().flatten();
    let time = Some(ends.fold(quantile(&times, 0.9), f64::min))
        .filter(|&time| time > times[0])
        .unwrap_or(times[times.len() - 1]);
    let step = 10f64
        .powf(((time - times[0]).log10() - 1.0).floor())
        .max(f64::from(data.outcome_scale.whole_numbers));
    let round: f64 = format!("{:.12e}", (time / step + 1e-9).floor() * step).parse().unwrap_or(time);
    // The day on which a study ended needs no rounding.
    let is_an_end = times.iter().filter(|&&other| other == time).count() > times.len() / 20;
    if round > times[0] && !is_an_end { round } else { times[times.partition_point(|&other| other < time)] }
}

/// Breslow's estimate, from rows in the order of their times. Events at one time come before its censorings.
fn baseline(data: &Dataset, order: &[usize], risks: &[f64]) -> Vec<(f64, f64)> {
    let exposure = |&row: &usize| f64::from(data.weights[row]) * risks[row];
    let (mut at_risk, mut cumulative, mut jumps) = (order.iter().map(exposure).sum::<f64>(), 0.0, Vec::new());
    for tied in order.chunk_by(|&a, &b| data.outcomes[a] == data.outcomes[b]) {
        let censored = || tied.iter().filter(|&&row| data.censored[row]);
        at_risk -= tied.iter().map(exposure).sum::<f64>();
        let (ended, exposed) = (
            censored().map(|&row| f64::from(data.weights[row])).sum::<f64>(),
            censored().map(exposure).sum::<f64>(),
        );
        if ended > 0.0 {
            // As Efron does for ties: for equal risks it is Kaplan and Meier's step.
            cumulative -=
                ended / exposed * (1.0 - (exposed / (at_risk.max(0.0) + exposed)).min(HIGHEST_HAZARD)).ln();
            jumps.push((data.outcomes[tied[0]], cumulative, censored().count()));
        }
    }
    // Each run of jumps moves to its middle, but one that many rows share stays where it is.
    let (most, mut steps, mut start) =
        (jumps.iter().map(|jump| jump.2).sum::<usize>().div_ceil(STEPS), Vec::new(), 0);
    for end in 1..=jumps.len() {
        let count: usize = jumps[start..end].iter().map(|jump| jump.2).sum();
        if jumps.get(end).is_none_or(|next| count + next.2 > most) {
            steps.push((jumps[(start + end) / 2].0, jumps[end - 1].1));
            start = end;
        }
    }
    steps
}

impl Censoring {
    pub(super) fn fit(plan: &Plan) -> Result<Self> {
        let (data, held_out) = (plan.data, plan.held_out());
        let mut order = held_out.positions.clone();
        order.sort_by(|&a, &b| data.outcomes[a].total_cmp(&data.outcomes[b]));
        let fit = |steps: Vec<(f64, f64)>| -> Result<Self> {
            // With the baseline known, Cox's likelihood is Poisson's.
            let case = |row: usize| {
                let passed = steps.partition_point(|step| step.0 < data.outcomes[row])
                    + usize::from(data.censored[row]);
                let hazard = steps[..passed.min(steps.len())].last().map_or(0.0, |step| step.1);
                Case {
                    value: data.censored[row].into(),
                    weight: data.weights[row].into(),
                    offset: hazard.max(1e-6).ln(),
                }
            };
            let cases = Vec::from_iter((0..data.len()).map(case));
            let columns = if steps.len() > 1 { data.encoding.width() } else { 0 };
            Ok(Self {
                risk: CrossFit::fit(&SparseLinear(Target { link: Link::Log, cases: &cases, columns }), plan)?,
                steps,
                ends: Vec::new(),
            })
        };
        let mut censoring = fit(baseline(data, &order, &vec![1.0; data.len()]))?;
        for round in 1..=ROUNDS {
            let risks = censoring.risks(&held_out.rows, &held_out.folds);
            censoring.steps = baseline(data, &order, &held_out.scattered(data, |at| risks[at]));
            if round < ROUNDS {
                censoring = fit(censoring.steps)?;
            }
        }
        Ok(Self { ends: ends_of_follow_up(data, HARDLY_ANY), ..censoring })
    }

    /// Whether the follow-up under an action ended before the horizon.
    pub(crate) fn ends_before(&self, encoding: &Encoding, action: &[f64], horizon: f64) -> bool {
        let ends = encoding.actions.iter().zip(action).zip(&self.ends);
        ends.filter_map(|((column, &value), ends)| *ends.get(column.class(value))?).any(|end| end < horizon)
    }

    /// Each row's risk of being censored, relative to the baseline.
    pub(crate) fn risks(&self, rows: &Rows, folds: &[Option<u8>]) -> Vec<f64> {
        self.risk
            .values(rows, folds)
            .iter()
            .map(|log| log.clamp(-FURTHEST_RISK, FURTHEST_RISK).exp())
            .collect()
    }

    /// The times before the horizon at which a row of some risk may be censored, each with its chance of being followed beyond.
    pub(crate) fn followed(&self, risk: f64, horizon: f64) -> impl Iterator<Item = (f64, f64)> {
        self.steps
            .iter()
            .take_while(move |step| step.0 < horizon)
            .map(move |&(time, hazard)| (time, (-risk * hazard).exp()))
    }

    pub(super) fn is_sound(&self, encoding: &Encoding, folds: usize) -> bool {
        self.risk.is_sound(encoding.width(), folds) && self.steps.is_sorted_by(|a, b| a.0 < b.0 && a.1 <= b.1)
    }
}

impl Arrays for Censoring {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        self.risk.arrays(name, visit);
    }
}
