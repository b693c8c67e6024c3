//! A network that learns which class of each action a unit gets.

use std::sync::Arc;

use super::family::{Assignment, Spec};
use super::train::{Schedule, train};
use super::{check_parameters, forward};
use crate::data::{Encoding, Part, Rows};
use crate::error::Result;
use crate::learner::{Job, Learner, Predictor, Split};
use crate::numeric::Key;

/// Overlap is a coarse question, which this many rows settle.
const MOST_ROWS: usize = 100_000;

pub(crate) struct ClassLearner {
    /// Says how the evidence is read.
    pub spec: Spec,
    pub epochs: Option<usize>,
}

impl Learner for ClassLearner {
    type Predictor = Classifier;

    fn fit(&self, split: Split, job: Job) -> Result<Classifier> {
        let Part { data, rows } = split.training;
        let split = Split { training: Part { data, rows: &rows[..rows.len().min(MOST_ROWS)] }, ..split };
        let schedule = Schedule { learning_rate: 1e-2, penalty: 12.0, patience: 4, epochs: self.epochs };
        let network = Arc::new(Assignment::new(&self.spec, &data.encoding));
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
            (rows, at),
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
