//! What training minimises: the negative log-likelihood of the outcome, or of the action's classes.

use crate::data::{Encoding, Rows};
use crate::law::Observation;
use crate::model::{Assignment, Network};
use crate::net::{Graph, Node, Workspace};

/// Records in the form that training reads.
pub(crate) struct Sample {
    pub rows: Rows,
    pub actions: Vec<f64>,
    pub observations: Vec<Observation>,
    /// With a mean of one.
    pub weights: Vec<f32>,
}

pub(crate) trait Objective: Sync {
    fn graph(&self) -> &Graph;

    fn outputs(&self) -> Vec<Node>;

    /// A function that sums the weighted losses of the rows that a workspace holds. Given a factor, it also
    /// hands the workspace their gradient times that factor.
    fn scorer(&self) -> impl FnMut(&mut Workspace, &Sample, &[u32], Option<f64>) -> f64;
}

impl Objective for Network {
    fn graph(&self) -> &Graph {
        &self.graph
    }

    fn outputs(&self) -> Vec<Node> {
        self.head.outputs()
    }

    fn scorer(&self) -> impl FnMut(&mut Workspace, &Sample, &[u32], Option<f64>) -> f64 {
        let (mut scratch, mut records) = (self.head.scratch(), Vec::new());
        move |workspace, sample, rows, factor| {
            let kernel = self.head.kernel(workspace);
            let mut loss = 0.0;
            // A loop that only gathers overlaps its cache misses.
            records.clear();
            records
                .extend(rows.iter().map(|&row| {
                    (f64::from(sample.weights[row as usize]), sample.observations[row as usize])
                }));
            for (slot, &(weight, observation)) in records.iter().enumerate() {
                let push = factor.map(|factor| -factor * weight);
                loss -= weight
                    * self.head.log_likelihood(workspace, slot, (&kernel, observation), push, &mut scratch);
            }
            loss
        }
    }
}

impl Objective for (&Assignment, &Encoding) {
    fn graph(&self) -> &Graph {
        &self.0.graph
    }

    fn outputs(&self) -> Vec<Node> {
        self.0.logits.clone()
    }

    fn scorer(&self) -> impl FnMut(&mut Workspace, &Sample, &[u32], Option<f64>) -> f64 {
        let (assignment, encoding) = *self;
        let mut chances = Vec::new();
        move |workspace, sample, rows, factor| {
            let mut loss = 0.0;
            for (slot, &row) in rows.iter().enumerate() {
                // Unweighted: support and averages are about the units as they came.
                for (column, &value) in encoding.action_of(&sample.actions, row as usize).iter().enumerate() {
                    let taken = encoding.actions[column].class(value);
                    assignment.chances(workspace, slot, column, &mut chances);
                    loss -= chances[taken].max(f64::MIN_POSITIVE).ln();
                    let Some(factor) = factor else { continue };
                    for (class, chance) in chances.iter().enumerate() {
                        let slope = factor * (chance - f64::from(class == taken));
                        workspace.add_gradient(assignment.logits[column], class, (0, 1), slot, slope);
                    }
                }
            }
            loss
        }
    }
}
