//! A network that learns which class of each action a unit gets.

use std::sync::Arc;

use super::family::{Assignment, Spec};
use super::train::{Pace, Schedule, train};
use super::{check_parameters, forward};
use crate::data::{Encoding, Rows};
use crate::error::Result;
use crate::learner::{Job, Learner, Predictor, Split};
use crate::numeric::Key;

pub(crate) struct ClassLearner {
    /// Says how the evidence is read.
    pub spec: Spec,
    pub epochs: Option<usize>,
}

impl Learner for ClassLearner {
    type Predictor = Classifier;

    fn fit(&self, split: Split, job: Job) -> Result<Classifier> {
        // It is one source among several, and is calibrated afterwards, so it is not polished.
        let split = Split { may_refit: false, ..split };
        let pace = Pace { rounds_under_a_strong_penalty: [20, 20], ..Pace::BRISK };
        let schedule =
            Schedule { learning_rate: 1e-2, penalty: 12.0, patience: 2, epochs: self.epochs, pace };
        let network = Arc::new(Assignment::new(&self.spec, &split.training.data.encoding));
        Ok(Classifier { parameters: train(&*network, split, schedule, job)?.parameters, network })
    }
}

#[derive(Clone)]
pub(crate) struct Classifier {
    network: Arc<Assignment>,
    pub parameters: Vec<f32>,
}

impl Classifier {
    pub(crate) fn new(spec: &Spec, encoding: &Encoding, parameters: Vec<f32>) -> Result<Self> {
        spec.check(encoding)?;
        let network = Assignment::new(spec, encoding);
        check_parameters(&network.graph, &parameters)?;
        Ok(Self { network: Arc::new(network), parameters })
    }
}

impl Predictor for Classifier {
    /// The chance of each class of each action column, given the evidence and the columns before it.
    type Output = [f64];

    fn predict(&self, rows: &Rows, at: &[usize], mut emit: impl FnMut(usize, &[f64])) {
        let (network, mut all, mut chances) = (&*self.network, Vec::new(), Vec::new());
        forward(
            (&network.graph, &network.logits, &self.parameters),
            Key(0),
            (rows, at, rows.width()),
            |workspace, slot, row| {
                all.clear();
                for column in 0..network.logits.len() {
                    network.chances(workspace, slot, column, &mut chances);
                    all.extend_from_slice(&chances);
                }
                emit(row, &all);
            },
        );
    }
}
