//! The seeds' neural family as a learner of the outcome's distribution, and a network for the action's classes.

mod candidates;
mod classifier;
pub(crate) mod engine;
pub(crate) mod family;
mod member;
mod objective;
mod stopping;
mod train;
mod unused;

pub(crate) use candidates::{candidates, is_auto, may_whiten, member_count};
pub(crate) use classifier::{ClassLearner, Classifier};
pub(crate) use member::{Member, NeuralLearner};
pub(crate) use unused::unused_settings;

use crate::data::Rows;
use crate::error::{Result, refuse};
use crate::numeric::Key;
use engine::{Graph, Node, Workspace};

/// Runs a graph on the rows of `at`, and visits `(workspace, slot, row)` for each.
fn forward(
    (graph, outputs, parameters): (&Graph, &[Node], &[f32]),
    particles: Key,
    (rows, at): (&Rows, &[usize]),
    mut visit: impl FnMut(&Workspace, usize, usize),
) {
    let copies = outputs.iter().map(|node| node.copies).max().unwrap_or(1);
    // Not a power of two, at which the features of one row would evict each other from the cache.
    let mut workspace = Workspace::new(graph, outputs, rows.width(), (768 / copies).clamp(1, 48));
    workspace.fix_noise(particles);
    for tile in at.chunks(workspace.rows()) {
        workspace.load(tile.iter().map(|&row| rows.row(row)));
        workspace.forward(parameters);
        tile.iter().enumerate().for_each(|(slot, &row)| visit(&workspace, slot, row));
    }
}

/// Parameters may come from a file.
fn check_parameters(graph: &Graph, parameters: &[f32]) -> Result<()> {
    if parameters.len() != graph.parameter_count() || !parameters.iter().all(|value| value.is_finite()) {
        refuse!("its weights do not fit its description");
    }
    Ok(())
}
