//! What training minimises: the negative log-likelihood of the outcome, or of the action's classes.

use crate::data::Dataset;
use crate::learner::neural::engine::{Graph, Node, Workspace};
use crate::learner::neural::family::{Assignment, Network};

const FLOATS_IN_A_CACHE_LINE: usize = 16;
/// From the end of a row, where its actions and whitened components are.
const LINES_FETCHED: usize = 6;
/// In nats a row. Weak, so that it decides only what the likelihood leaves open.
const PULL_OF_THE_MIDDLE: f64 = 3e-3;

/// Asks the processor for a record that will soon be read.
#[inline]
fn prefetch_record(data: &Dataset, row: usize) {
    let values = data.rows.row(row);
    values.iter().rev().step_by(FLOATS_IN_A_CACHE_LINE).take(LINES_FETCHED).for_each(prefetch);
    values.first().into_iter().for_each(prefetch);
    prefetch(&data.observations[row]);
    prefetch(&data.weights[row]);
}

#[cfg(target_arch = "x86_64")]
#[inline]
fn prefetch<T>(value: &T) {
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::from_ref(value).cast());
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch<T>(_: &T) {}

/// The rows of a dataset that a workspace holds.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub data: &'a Dataset,
    pub rows: &'a [u32],
    /// Those that it will hold next. They lie anywhere in memory, so they are fetched while these are scored.
    pub upcoming: &'a [u32],
}

pub(crate) trait Objective: Sync {
    fn graph(&self) -> &Graph;

    fn outputs(&self) -> Vec<Node>;

    /// Whether the rows of a step share one stratified set of particles, in place of fresh samples for each.
    fn shares_particles(&self) -> bool {
        false
    }

    /// A function that sums the weighted losses of the rows that a workspace holds. Given a factor, it also
    /// hands the workspace their gradient times that factor.
    fn scorer(&self) -> impl FnMut(&mut Workspace, Batch, Option<f64>) -> f64;
}

impl Objective for Network {
    fn graph(&self) -> &Graph {
        &self.graph
    }

    fn outputs(&self) -> Vec<Node> {
        self.head.outputs().into_iter().chain(self.loading_logit).collect()
    }

    /// A prior's variances decide its coupling, and a few fresh samples would bias them.
    fn shares_particles(&self) -> bool {
        self.process.is_some()
    }

    fn scorer(&self) -> impl FnMut(&mut Workspace, Batch, Option<f64>) -> f64 {
        let (mut scratch, mut records) = (self.head.scratch(), Vec::new());
        move |workspace, Batch { data, rows, upcoming }, factor| {
            let law = self.head.component_law(workspace);
            let mut loss = 0.0;
            // A loop that only gathers overlaps its cache misses.
            records.clear();
            records.extend(
                rows.iter()
                    .map(|&row| (f64::from(data.weights[row as usize]), data.observations[row as usize])),
            );
            for (slot, &(weight, seen)) in records.iter().enumerate() {
                upcoming.get(slot).into_iter().for_each(|&row| prefetch_record(data, row as usize));
                let push = factor.map(|factor| -factor * weight);
                loss -= weight * self.head.log_likelihood(workspace, slot, (&law, seen), push, &mut scratch);
            }
            if let Some((logit, factor)) = self.loading_logit.zip(factor) {
                pull_mean_to_zero(workspace, logit, rows.len(), factor * PULL_OF_THE_MIDDLE);
            }
            loss
        }
    }
}

/// Adds the gradient of `strength · mean² / 2` for each row, which leaves the differences between rows free.
fn pull_mean_to_zero(workspace: &mut Workspace, node: Node, rows: usize, strength: f64) {
    let entries = || (0..node.copies).flat_map(|copy| (0..rows).map(move |row| ((copy, node.copies), row)));
    let total: f64 = entries().map(|(copy, row)| workspace.value(node, 0, copy, row)).sum();
    let slope = strength * total / (rows * node.copies * node.copies) as f64;
    entries().for_each(|(copy, row)| workspace.add_gradient(node, 0, copy, row, slope));
}

impl Objective for Assignment {
    fn graph(&self) -> &Graph {
        &self.graph
    }

    fn outputs(&self) -> Vec<Node> {
        self.logits.clone()
    }

    fn scorer(&self) -> impl FnMut(&mut Workspace, Batch, Option<f64>) -> f64 {
        let mut chances = Vec::new();
        move |workspace, Batch { data, rows, .. }, factor| {
            let mut loss = 0.0;
            for (slot, &row) in rows.iter().enumerate() {
                // Unweighted: support and averages are about the units as they came.
                for (column, &value) in data.action(row as usize).iter().enumerate() {
                    let taken = data.encoding.actions[column].class(value);
                    self.chances(workspace, slot, column, &mut chances);
                    loss -= chances[taken].max(f64::MIN_POSITIVE).ln();
                    let Some(factor) = factor else { continue };
                    for (class, chance) in chances.iter().enumerate() {
                        let slope = factor * (chance - f64::from(class == taken));
                        workspace.add_gradient(self.logits[column], class, (0, 1), slot, slope);
                    }
                }
            }
            loss
        }
    }
}
