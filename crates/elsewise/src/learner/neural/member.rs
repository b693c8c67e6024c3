//! One network of the family, from its training to the mixture that it predicts.

use std::sync::Arc;

use super::engine::{Node, Workspace};
use super::family::{Network, Spec};
use super::train::{Pace, Schedule, Trained, train};
use super::{check_parameters, forward};
use crate::data::{Encoding, Rows};
use crate::distribution::{ComponentLaw, Term};
use crate::error::Result;
use crate::learner::tabular::important_columns;
use crate::learner::{Job, Learner, Predictor, ROWS_OF_A_FULL_TRIAL, Split, Validated};
use crate::numeric::Key;

const ROWS_OF_A_SHORT_TRIAL: usize = 8000;

/// One model of the family, with its training settings.
#[derive(Clone, PartialEq)]
pub(crate) struct NeuralLearner {
    pub spec: Spec,
    pub schedule: Schedule,
    /// Whether it reads only the columns that its training rows show to matter.
    pub screens: bool,
    /// What is taken off its loss in a trial, in nats a row.
    pub head_start: f64,
}

impl NeuralLearner {
    pub(crate) fn label(&self) -> String {
        format!(
            "{} with a {} event law and penalty {}{}{}{}",
            self.spec.mechanism,
            self.spec.event,
            self.schedule.penalty,
            if self.spec.bends > 0 { ", with a bent state" } else { "" },
            if self.spec.raw_evidence { ", on evidence that is not whitened" } else { "" },
            if self.screens { ", on the columns that matter most" } else { "" }
        )
    }

    pub(crate) fn on_raw_evidence(mut self) -> Self {
        self.spec.raw_evidence = true;
        self
    }
}

impl Learner for NeuralLearner {
    type Predictor = Member;

    /// A bent state needs many rows to find its directions. The default's plain networks do not.
    fn rows_of_a_trial(&self) -> usize {
        if self.schedule.pace == Pace::FULL { ROWS_OF_A_FULL_TRIAL } else { ROWS_OF_A_SHORT_TRIAL }
    }

    fn fit(&self, split: Split, job: Job) -> Result<Member> {
        let columns = self.screens.then(|| important_columns(split, job)).transpose()?;
        let (spec, encoding) = (Spec { columns, ..self.spec.clone() }, &split.training.data.encoding);
        let schedule =
            Schedule { patience: self.schedule.patience / if job.is_trial { 2 } else { 1 }, ..self.schedule };
        let Trained { parameters, validation_loss, epochs } =
            train(&Network::new(&spec, encoding, spec.samples), split, schedule, job)?;
        Ok(Member {
            validation_loss: validation_loss - if job.is_trial { self.head_start } else { 0.0 },
            epochs,
            ..Member::new(spec, encoding, parameters, job.seed, job.member)?
        })
    }
}

/// What a member says of one unit under one action, on the standardised scale of the outcome.
#[derive(Default)]
pub(crate) struct Prior {
    /// The components of a mixture. Each names its law by the member's place in the ensemble.
    pub terms: Vec<Term>,
    /// If asked for, each term's loadings, then its amplitude and features if it has a smooth part.
    pub process: Vec<f32>,
}

/// A trained network.
#[derive(Clone)]
pub(crate) struct Member {
    pub spec: Spec,
    pub network: Arc<Network>,
    pub parameters: Vec<f32>,
    /// The standard law of its components.
    pub law: ComponentLaw,
    index: usize,
    particles: Key,
    first_action: usize,
    /// These two are known only straight after training.
    validation_loss: f64,
    pub epochs: usize,
}

impl Member {
    pub(crate) fn new(
        spec: Spec,
        encoding: &Encoding,
        parameters: Vec<f32>,
        seed: u64,
        index: usize,
    ) -> Result<Self> {
        spec.check(encoding)?;
        let network = Network::new(&spec, encoding, spec.particles);
        check_parameters(&network.graph, &parameters)?;
        let mut workspace =
            Workspace::new(&network.graph, network.head.freedom.as_slice(), encoding.width(), 1);
        workspace.forward(&parameters);
        let law = network.head.component_law(&workspace).tabulated();
        let particles = Key(seed).with_text("particles").with(index as u64);
        let network = Arc::new(network);
        let first_action = encoding.first_action();
        Ok(Self {
            spec,
            network,
            parameters,
            law,
            index,
            particles,
            first_action,
            validation_loss: f64::NAN,
            epochs: 0,
        })
    }

    /// Visits `(workspace, slot, row, weights of the components)` for each row of `at`.
    pub(crate) fn run(
        &self,
        more_outputs: &[Node],
        (rows, at): (&Rows, &[usize]),
        mut visit: impl FnMut(&Workspace, usize, usize, &[f64]),
    ) {
        let Network { graph, head, .. } = &*self.network;
        let (outputs, mut weights) = ([&head.outputs(), more_outputs].concat(), vec![0.0; head.copies()]);
        forward(
            (graph, &outputs, &self.parameters),
            self.particles,
            (rows, at, self.first_action),
            |workspace, slot, row| {
                head.weigh(workspace, slot, &mut weights);
                visit(workspace, slot, row, &weights);
            },
        );
    }

    /// For each row, the features of the node's first copy.
    pub(crate) fn values(&self, node: Node, rows: &Rows) -> Vec<Vec<f32>> {
        let (all, mut values) = (Vec::from_iter(0..rows.len()), vec![Vec::new(); rows.len()]);
        forward(
            (&self.network.graph, &[node], &self.parameters),
            self.particles,
            (rows, &all, self.first_action),
            |workspace, slot, row| values[row] = workspace.features(node, (0, 1), slot).collect(),
        );
        values
    }

    pub(crate) fn priors(
        &self,
        rows: (&Rows, &[usize]),
        with_process: bool,
        mut emit: impl FnMut(usize, &Prior),
    ) {
        let process = self.network.process.filter(|_| with_process).into_iter();
        let smooth = process.clone().flat_map(|process| process.smooth);
        let nodes: Vec<Node> = (process.map(|process| process.loadings))
            .chain(smooth.flat_map(|smooth| [smooth.amplitude, smooth.features]))
            .collect();
        let mut prior = Prior::default();
        self.run(&nodes, rows, |workspace, slot, row, weights| {
            prior.terms.clear();
            prior.process.clear();
            for (copy, &weight) in weights.iter().enumerate() {
                let at = self.network.head.placement(workspace, slot, copy);
                prior.terms.push(Term { weight, law: self.index, at });
                for &node in &nodes {
                    prior.process.extend(workspace.features(node, (copy, weights.len()), slot));
                }
            }
            emit(row, &prior);
        });
    }
}

impl Predictor for Member {
    type Output = Prior;

    fn predict(&self, rows: &Rows, at: &[usize], emit: impl FnMut(usize, &Prior)) {
        self.priors((rows, at), false, emit);
    }
}

impl Validated for Member {
    fn validation_loss(&self) -> f64 {
        self.validation_loss
    }
}
