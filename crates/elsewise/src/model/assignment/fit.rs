//! Fitting the candidates for each action column, and keeping those that held-out rows support.

use super::calibration::{Calibrated, Calibration};
use super::source::{Source, edges};
use super::{AssignmentModel, Stack, network_chances};
use crate::crossfit::{CrossFit, HeldOut, Plan};
use crate::data::{ActionVariable, Encoding};
use crate::distribution::gaussian;
use crate::error::Result;
use crate::learner::neural::Classifier;
use crate::learner::tabular::{Boosting, Case, Kind, Link, TabularLearner, Target};
use crate::numeric::summary::mean;

/// Up to this many treatments are each learned against the rest.
const MOST_TREATMENTS: usize = 6;
/// The weights of a few sources are settled by this many rows.
const MOST_CALIBRATING_ROWS: usize = 20_000;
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
const NARROWEST_SPREAD: f64 = 0.02;

fn has_few_treatments(action: &ActionVariable) -> bool {
    action.discrete && action.classes.len() <= MOST_TREATMENTS
}

/// Many treatments need a learner that shares its work among them, and a dose's law can have any shape.
pub(in crate::model) fn wants_network(encoding: &Encoding) -> bool {
    !encoding.actions.iter().all(has_few_treatments)
}

impl AssignmentModel {
    pub(in crate::model) fn fit(mut network: Option<CrossFit<Classifier>>, plan: &Plan) -> Result<Self> {
        let (encoding, calibrating) = (&plan.data.encoding, plan.folds.sample(MOST_CALIBRATING_ROWS));
        let held_out = Plan { folds: &calibrating, ..*plan }.held_out();
        let HeldOut { rows, folds, positions } = &held_out;
        let of_network = network_chances(network.as_ref(), encoding, rows, folds);
        let stack = |(column, action): (usize, &ActionVariable)| -> Result<Stack> {
            let mut sources = candidates(plan, column, &held_out)?;
            sources.extend(network.is_some().then_some(Source::Network));
            let ratios: Vec<_> = sources
                .iter()
                .map(|one| one.log_ratios(encoding, column, rows, folds, &of_network))
                .collect();
            let classes: Vec<usize> =
                positions.iter().map(|&row| action.class(plan.data.action(row)[column])).collect();
            let Calibrated { intercepts, weights } =
                Calibration { shares: &action.class_shares, classes: &classes, sources: &ratios }.fit();
            Ok(Stack {
                intercepts,
                sources: weights.iter().map(|&(at, weight)| (weight, sources[at].clone())).collect(),
            })
        };
        let stacks: Vec<Stack> = encoding.actions.iter().enumerate().map(stack).collect::<Result<_>>()?;
        let is_used = stacks
            .iter()
            .flat_map(|stack| &stack.sources)
            .any(|(_, source)| matches!(source, Source::Network));
        network.take_if(|_| !is_used);
        Ok(Self { network, stacks })
    }
}

/// The tabular learners of one action column, simplest first. Propensities describe the table as it is, so rows
/// are not weighted.
fn candidates(plan: &Plan, column: usize, held_out: &HeldOut) -> Result<Vec<Source>> {
    let (data, action) = (plan.data, &plan.data.encoding.actions[column]);
    let class = |row: usize| action.class(data.action(row)[column]);
    let fit = |kind: Kind, link: Link, of_class: &dyn Fn(usize) -> f64| {
        let cases: Vec<_> = (0..data.len())
            .map(|row| Case { value: of_class(class(row)), weight: 1.0, offset: 0.0 })
            .collect();
        let target = Target { link, cases: &cases, columns: data.encoding.first_action() + column };
        CrossFit::fit(&TabularLearner { kind, target, boosting: BOOSTING }, plan)
    };
    let (classes, mut sources) = (action.classes.len(), Vec::new());
    for kind in [Kind::Linear, Kind::Trees] {
        if has_few_treatments(action) {
            let against_the_rest = |one: usize| fit(kind, Link::Logit, &|class| f64::from(class == one));
            let models = (usize::from(classes == 2)..classes).map(against_the_rest).collect::<Result<_>>()?;
            sources.push(Source::Treatments { kind, models });
        } else if action.range().is_some() {
            // The mean normal score within each class.
            let heights: Vec<f64> = edges(&action.class_shares).into_iter().map(gaussian::density).collect();
            let score = |class: usize| (heights[class] - heights[class + 1]) / action.class_shares[class];
            let model = fit(kind, Link::Identity, &score)?;
            let predicted = model.values(&held_out.rows, &held_out.folds);
            let misses =
                held_out.positions.iter().zip(predicted).map(|(&row, at)| (score(class(row)) - at).powi(2));
            let spread = mean(&misses.collect::<Vec<_>>()).sqrt().max(NARROWEST_SPREAD);
            sources.push(Source::Dose { kind, model, spread });
        }
    }
    Ok(sources)
}
