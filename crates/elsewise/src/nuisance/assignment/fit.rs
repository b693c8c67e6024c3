//! Fitting the candidates for each action column, and keeping those that held-out rows support.

use super::calibration::{Calibrated, Calibration};
use super::losses::Losses;
use super::model::{AssignmentModel, network_chances, of_column};
use super::source::Source;
use super::stack::{LOG_RATIO, LOWER_TAIL, Stack, with_lower_tail};
use crate::crossfit::{CrossFit, HeldOut, Plan};
use crate::data::{ActionVariable, Rows};
use crate::distribution::gaussian;
use crate::error::Result;
use crate::learner::neural::Classifier;
use crate::learner::tabular::{Boosting, Case, Kind, Link, Tabular, TabularLearner, Target};
use crate::numeric::summary::{mean, sorted};

/// Up to this many treatments are each learned against the rest.
const MOST_TREATMENTS: usize = 6;
/// More treatments than this also get a network, which shares its work among them.
const MOST_WITHOUT_A_NETWORK: usize = 3;
/// The weights of a few sources are settled by this many rows.
const MOST_CALIBRATING_ROWS: usize = 20_000;
/// Shallow trees that stop early. The calibration makes up for a source that is timid.
const BOOSTING: Boosting = Boosting {
    depth: 3,
    bins: 32,
    share_of_inputs: 0.6,
    rate: 0.12,
    most_rounds: 150,
    patience: Some(10),
    least_gain: 4.0,
    least_leaf: 20.0,
    relaxation: 0.1,
};
const KINDS: [Kind; 2] = [Kind::Linear, Kind::Trees];
/// In normal scores. It keeps the ordered probit from dividing by zero where the evidence decides the dose.
const NARROWEST_SPREAD: f64 = 0.02;
/// Of a class that the calibrating rows lack.
const RAREST_SHARE: f64 = 1e-6;

fn has_few_treatments(action: &ActionVariable) -> bool {
    action.discrete && action.classes.len() <= MOST_TREATMENTS
}

/// Many treatments need a learner that shares its work among them, and a dose's law can have any shape.
pub(crate) fn wants_network(actions: &[ActionVariable]) -> bool {
    actions.iter().any(|action| !action.discrete || action.classes.len() > MOST_WITHOUT_A_NETWORK)
}

/// Classes to be predicted from the first `columns` of a row.
struct Task<'a> {
    plan: &'a Plan<'a>,
    columns: usize,
    shares: &'a [f64],
    /// The class of each row of the dataset.
    classes: Vec<usize>,
}

impl AssignmentModel {
    /// With `is_known`, the design and not the evidence decided the first action column.
    pub(crate) fn fit(
        mut network: Option<CrossFit<Classifier>>,
        plan: &Plan,
        is_known: bool,
    ) -> Result<Self> {
        let data = plan.data;
        let encoding = &plan.data.encoding;
        let stack = |(column, action): (usize, &ActionVariable)| -> Result<Stack> {
            if is_known && column == 0 {
                return Ok(Stack::of_shares(&action.class_shares));
            }
            let values: Vec<f64> = (0..data.len()).map(|row| data.action(row)[column]).collect();
            let classes = values.iter().map(|&value| action.class(value)).collect();
            let task = Task {
                plan,
                columns: encoding.first_action() + column,
                shares: &action.class_shares,
                classes,
            };
            let mut sources = match action.range() {
                _ if has_few_treatments(action) => task.of_treatments()?,
                Some(_) => task.of_dose(&values)?,
                None => Vec::new(),
            };
            if network.is_none() && action.discrete && !has_few_treatments(action) {
                sources.extend(task.of_treatments()?);
            }
            if network.is_some() {
                sources.push(Source::Network);
            }
            let of_network = |rows: &Rows, folds: &[Option<u8>]| {
                let chances = network_chances(network.as_ref(), encoding, rows, folds);
                of_column(&chances, encoding, column)
            };
            Ok(task.stack(sources, of_network))
        };
        let stacks: Vec<Stack> = encoding.actions.iter().enumerate().map(stack).collect::<Result<_>>()?;
        let is_used = stacks
            .iter()
            .flat_map(|stack| &stack.sources)
            .any(|(_, source)| matches!(source, Source::Network));
        network.take_if(|_| !is_used);
        Ok(Self { network, stacks, losses: None })
    }
}

impl Losses {
    /// The outcome of the plan's dataset is whether the outcome was seen.
    pub(crate) fn fit(plan: &Plan) -> Result<Option<Self>> {
        let data = plan.data;
        let seen = mean(&plan.data.outcomes);
        if seen == 1.0 {
            return Ok(None);
        }
        let shares = [1.0 - seen, seen];
        let classes = data.outcomes.iter().map(|&seen| seen as usize).collect();
        let task = Task { plan, columns: data.encoding.width(), shares: &shares, classes };
        let stack = task.stack(task.of_treatments()?, |_, _| Vec::new());
        Ok(Some(Self { shares, stack }))
    }
}

/// For each dose, the mean normal score among the rows that got the same.
fn normal_scores(doses: &[f64]) -> Vec<f64> {
    let order = sorted(doses.to_vec());
    let count = order.len() as f64;
    let density_at = |share: f64| gaussian::density(gaussian::quantile(share));
    let score = |dose: &f64| {
        let low = order.partition_point(|other| other < dose) as f64 / count;
        let high = order.partition_point(|other| other <= dose) as f64 / count;
        (density_at(low) - density_at(high)) / (high - low)
    };
    doses.iter().map(score).collect()
}

impl Task<'_> {
    fn learn(&self, kind: Kind, link: Link, value: impl Fn(usize) -> f64) -> Result<CrossFit<Tabular>> {
        let case =
            |(row, &weight): (usize, &f32)| Case { value: value(row), weight: weight.into(), offset: 0.0 };
        let cases: Vec<Case> = self.plan.data.weights.iter().enumerate().map(case).collect();
        let target = Target { link, cases: &cases, columns: self.columns };
        CrossFit::fit(&TabularLearner { kind, target, boosting: BOOSTING }, self.plan)
    }

    fn of_treatments(&self) -> Result<Vec<Source>> {
        let count = self.shares.len();
        let source = |kind: Kind| {
            let against_the_rest =
                |one: usize| self.learn(kind, Link::Logit, |row| f64::from(self.classes[row] == one));
            let models = (usize::from(count == 2)..count).map(against_the_rest).collect::<Result<_>>()?;
            Ok(Source::Treatments { kind, models })
        };
        KINDS.into_iter().map(source).collect()
    }

    fn of_dose(&self, doses: &[f64]) -> Result<Vec<Source>> {
        let scores = normal_scores(doses);
        let held_out = self.calibrating_rows();
        let source = |kind: Kind| {
            let model = self.learn(kind, Link::Identity, |row| scores[row])?;
            let predicted = model.values(&held_out.rows, &held_out.folds);
            let misses =
                held_out.positions.iter().zip(predicted).map(|(&row, at)| (scores[row] - at).powi(2));
            let spread = mean(&misses.collect::<Vec<_>>()).sqrt().max(NARROWEST_SPREAD);
            Ok(Source::Dose { kind, model, spread })
        };
        KINDS.into_iter().map(source).collect()
    }

    fn calibrating_rows(&self) -> HeldOut {
        Plan { folds: &self.plan.folds.sample(MOST_CALIBRATING_ROWS), ..*self.plan }.held_out()
    }

    /// `network` gives the network's chances, row after row.
    fn stack(&self, sources: Vec<Source>, network: impl Fn(&Rows, &[Option<u8>]) -> Vec<f64>) -> Stack {
        let data = self.plan.data;
        let HeldOut { rows, folds, positions } = &self.calibrating_rows();
        let network = network(rows, folds);
        let ratios: Vec<_> =
            sources.iter().map(|one| one.log_ratios(self.shares, rows, folds, &network)).collect();
        let classes: Vec<usize> = positions.iter().map(|&row| self.classes[row]).collect();

        // Uneven weights and clusters leave fewer independent rows, and a source must gain on those.
        let weights: Vec<f64> = positions.iter().map(|&row| data.weights[row].into()).collect();
        let total: f64 = weights.iter().sum();
        let clustering = data.design_effect(positions, |row| self.classes[row] as f64);
        let squares: f64 = weights.iter().map(|weight| weight * weight).sum();
        let worth = total / squares / clustering;
        let counts: Vec<f64> = weights.iter().map(|weight| weight * worth).collect();
        let mut shares = vec![RAREST_SHARE; self.shares.len()];
        classes.iter().zip(&weights).for_each(|(&class, weight)| shares[class] += weight / total);

        let calibrated = |sources: &[Vec<f64>]| {
            Calibration { shares: &shares, classes: &classes, counts: &counts, sources }.fit()
        };
        let Calibrated { intercepts, weights } = calibrated(&ratios);
        let sources = weights.iter().map(|&(at, weight)| (weight, sources[at].clone())).collect();
        let stack = Stack { intercepts, sources, sharpening: None };

        let chances = stack.chances(self.shares, rows, folds, &network);
        let part = |part: usize| {
            let of_class = |(&chance, &share): (&f64, &f64)| with_lower_tail(chance, share)[part];
            chances.iter().zip(self.shares.iter().cycle()).map(of_class).collect()
        };
        let sharpening = calibrated(&[part(LOG_RATIO), part(LOWER_TAIL)]);
        let uses_the_tail = sharpening.weights.iter().any(|&(source, _)| source == LOWER_TAIL);
        Stack { sharpening: uses_the_tail.then_some(sharpening), ..stack }
    }
}
