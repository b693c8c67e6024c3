//! The network of which units got which actions. It gives propensities, and tells where the data have support.
//!
//! Each action column is cut into classes, and its class is predicted from the evidence and the columns
//! before it. The product is a joint law, so a combination that never occurred is noticed.

use super::{Builder, Spec};
use crate::data::Encoding;
use crate::learner::neural::engine::{Graph, Node, Workspace};
use crate::numeric::summary::softmax;

pub(crate) struct Assignment {
    pub graph: Graph,
    /// For each action column, how its classes' log-odds differ from their overall shares.
    pub logits: Vec<Node>,
    log_shares: Vec<Vec<f64>>,
}

impl Assignment {
    pub(crate) fn new(spec: &Spec, encoding: &Encoding) -> Self {
        let mut b = Builder::new(spec, encoding, 1);
        let evidence = b.gated_evidence(true);
        let mut known = vec![b.graph.hidden(evidence, spec.architecture.assignment_width)];
        let mut logits = Vec::new();
        for (position, action) in encoding.actions.iter().enumerate() {
            let inputs = b.graph.concat(&known);
            let hidden = b.graph.hidden(inputs, spec.architecture.assignment_width);
            let with_skip = b.graph.concat(&[hidden, evidence]);
            logits.push(b.graph.output(with_skip, action.classes.len(), 0.0));
            known.push(b.action_column(position));
        }
        let log_shares = encoding
            .actions
            .iter()
            .map(|action| action.class_shares.iter().map(|share| share.ln()).collect());
        Self { graph: b.graph, logits, log_shares: log_shares.collect() }
    }

    /// Writes the probability of each class of one action column.
    pub(crate) fn chances(&self, workspace: &Workspace, row: usize, column: usize, chances: &mut Vec<f64>) {
        let logit = |(class, log_share): (usize, &f64)| {
            log_share + workspace.value(self.logits[column], class, (0, 1), row)
        };
        chances.clear();
        chances.extend(self.log_shares[column].iter().enumerate().map(logit));
        softmax(chances);
    }
}
