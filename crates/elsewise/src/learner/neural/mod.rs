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
use engine::{Graph, LANES, Node, WIDE_PAIR, Workspace};

/// Runs a graph on the rows of `at`, and visits `(workspace, slot, row)` for each, in no promised order.
/// Neighbours that are alike before `first_action` share the work on those columns.
fn forward(
    (graph, outputs, parameters): (&Graph, &[Node], &[f32]),
    particles: Key,
    (rows, at, first_action): (&Rows, &[usize], usize),
    mut visit: impl FnMut(&Workspace, usize, usize),
) {
    let runs = Vec::from_iter(at.chunk_by(|&one, &other| rows.start_alike([one, other], first_action)));
    // A few units with many actions are cut up, to fill the lanes.
    let longest = if runs.len() < LANES { at.len().div_ceil(LANES).max(1) } else { at.len() };
    let mut runs = Vec::from_iter(runs.iter().flat_map(|run| run.chunks(longest)));
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));

    let copies = outputs.iter().map(|node| node.copies).max().unwrap_or(1);
    // At most a pair of the widest vectors: other numbers of rows would be left to narrower instructions.
    let tiles = runs.len().div_ceil((768 / copies).clamp(1, WIDE_PAIR)).max(1);
    let mut workspace = Workspace::new(graph, outputs, rows.width(), runs.len().div_ceil(tiles).max(1))
        .varying_from(first_action);
    workspace.fix_noise(particles);
    for tile in runs.chunks(workspace.rows()) {
        workspace.share(tile.iter().map(|run| rows.row(run[0])), parameters);
        for turn in 0..tile[0].len() {
            let due = || tile.iter().map_while(|run| run.get(turn).copied());
            workspace.vary(due().map(|row| rows.row(row)), parameters);
            due().enumerate().for_each(|(slot, row)| visit(&workspace, slot, row));
        }
    }
}

/// Parameters may come from a file.
fn check_parameters(graph: &Graph, parameters: &[f32]) -> Result<()> {
    if parameters.len() != graph.parameter_count() || !parameters.iter().all(|value| value.is_finite()) {
        refuse!("its weights do not fit its description");
    }
    Ok(())
}
