//! The buffers that run a graph on a fixed number of rows.

use std::collections::BTreeSet;

use pulp::Arch;

use super::buffer::Buffer;
use super::graph::Op;
use super::needs::Needs;
use super::noise::{NoiseSource, write_particles};
use super::passes::{Backward, Forward};
use super::sharing::{Pass, Sharing};
use super::{Graph, Node};
use crate::numeric::Key;

/// Rows come in multiples of this: the two narrow vectors that a matrix product takes at once.
pub(crate) const LANES: usize = 16;

/// A short batch is padded, never shrunk: a row's result then has the same bits whatever its neighbours.
pub(crate) struct Workspace<'g> {
    pub(super) graph: &'g Graph,
    pub(super) rows: usize,
    pub(super) arch: Arch,
    pub(super) columns: Buffer,
    /// Only these are loaded. Whitening leaves most columns of a row unread.
    read_columns: Vec<usize>,
    /// One buffer a node in each of these, empty where it is not needed.
    pub(super) values: Vec<Buffer>,
    pub(super) slopes: Vec<Buffer>,
    pub(super) gradients: Vec<Buffer>,
    /// The nodes that one dense layer alone reads. It writes their gradients whole, which saves clearing them.
    pub(super) overwritten: Vec<bool>,
    outputs: Vec<Node>,
    /// Empty without gradients.
    pub(super) needs: Vec<Needs>,
    /// Zeros, with room for the slopes of any layer's weights and a sum for each of its inputs.
    pub(super) of_weights: Vec<f32>,
    pub(super) sharing: Sharing,
}

impl<'g> Workspace<'g> {
    /// Computes `outputs` and what they depend on, for at least `rows` rows of `columns` inputs.
    pub(crate) fn new(graph: &'g Graph, outputs: &[Node], columns: usize, rows: usize) -> Self {
        let rows = rows.next_multiple_of(LANES);
        let mut readers = vec![0_usize; graph.steps.len()];
        outputs.iter().for_each(|node| readers[node.id] += 1);
        for (node, op) in graph.steps.iter().rev() {
            if readers[node.id] > 0 {
                op.inputs().into_iter().for_each(|input| readers[input] += 1);
            }
        }
        let mut overwritten = vec![false; graph.steps.len()];
        for (node, op) in &graph.steps {
            if let Op::Dense { input, .. } = op {
                overwritten[input.id] |= node.width > 0 && readers[node.id] > 0 && readers[input.id] == 1;
            }
        }
        let buffer = |node: &Node, wanted: bool| {
            Buffer::zeros(if wanted && readers[node.id] > 0 { node.runs() * rows } else { 0 })
        };
        let read_columns: BTreeSet<usize> = graph.steps.iter().flat_map(|(_, op)| op.columns()).collect();
        Self {
            graph,
            rows,
            arch: Arch::new(),
            columns: Buffer::zeros(columns * rows),
            read_columns: read_columns.into_iter().collect(),
            values: graph.steps.iter().map(|(node, _)| buffer(node, true)).collect(),
            slopes: graph.steps.iter().map(|(node, op)| buffer(node, op.has_slopes())).collect(),
            gradients: graph.steps.iter().map(|_| Buffer::default()).collect(),
            overwritten,
            outputs: outputs.to_vec(),
            needs: Vec::new(),
            of_weights: Vec::new(),
            sharing: Sharing::default(),
        }
    }

    /// Adds the buffers of the backward pass.
    pub(crate) fn with_gradients(mut self) -> Self {
        self.needs = Needs::of(self.graph, &self.outputs);
        for ((gradient, values), needs) in self.gradients.iter_mut().zip(&self.values).zip(&self.needs) {
            *gradient = Buffer::zeros(if needs.runs.contains(&true) { values.len() } else { 0 });
        }
        self.of_weights = vec![0.0; 2 * self.graph.parameter_count()];
        self
    }

    /// Prepares for rows that come again and again, changed only from this column on.
    pub(crate) fn varying_from(mut self, column: usize) -> Self {
        self.sharing = Sharing::new(self.graph, column, &self.values);
        self
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    pub(crate) fn load<'r>(&mut self, rows: impl Iterator<Item = &'r [f32]>) {
        self.load_from(0, rows);
    }

    fn load_from<'r>(&mut self, column: usize, mut rows: impl Iterator<Item = &'r [f32]>) {
        let first_read = self.read_columns.partition_point(|&read| read < column);
        // Rows lie anywhere in memory. Reading a block of them column by column overlaps their cache misses.
        for start in (0..self.rows).step_by(LANES) {
            let Some(first) = rows.next() else { return };
            let mut block = [first; LANES];
            block[1..].iter_mut().zip(&mut rows).for_each(|(slot, row)| *slot = row);
            for &index in &self.read_columns[first_read..] {
                for (cell, row) in self.columns[index * self.rows + start..][..LANES].iter_mut().zip(&block) {
                    *cell = row[index];
                }
            }
        }
    }

    /// Gives every row the same particles, which makes the graph a deterministic mixture.
    pub(crate) fn fix_noise(&mut self, key: Key) {
        let (mut stream, rows) = (key.stream(), self.rows);
        for (node, buffer) in self.noise_buffers() {
            // The particles are made at the front of the buffer, and spread from the back.
            let runs = buffer.len() / rows;
            write_particles(&mut buffer[..runs], node.copies, &mut stream);
            for run in (0..runs).rev() {
                let particle = buffer[run];
                buffer[run * rows..][..rows].fill(particle);
            }
        }
    }

    /// Gives every row fresh samples, in antithetic pairs.
    pub(crate) fn draw_noise(&mut self, source: &mut NoiseSource) {
        let rows = self.rows;
        for (node, buffer) in self.noise_buffers() {
            for pair in buffer.chunks_exact_mut(node.copies * rows).flat_map(|runs| runs.chunks_mut(2 * rows))
            {
                let (first, second) = pair.split_at_mut(rows);
                first.copy_from_slice(source.next(rows));
                second.iter_mut().zip(first).for_each(|(mirror, normal)| *mirror = -*normal);
            }
        }
    }

    fn noise_buffers(&mut self) -> impl Iterator<Item = (Node, &mut Buffer)> {
        let steps = self.graph.steps.iter().zip(&mut self.values);
        steps.filter(|((_, op), _)| matches!(op, Op::Noise)).map(|((node, _), buffer)| (*node, buffer))
    }

    pub(crate) fn forward(&mut self, parameters: &[f32]) {
        self.run(Pass::Whole, parameters);
    }

    /// Loads rows, and computes all that reads none of the [varying](Self::varying_from) columns.
    pub(crate) fn share<'r>(&mut self, rows: impl Iterator<Item = &'r [f32]>, parameters: &[f32]) {
        self.load(rows);
        self.run(Pass::Shared, parameters);
    }

    /// Computes the rest, for rows that differ from those only in the varying columns.
    pub(crate) fn vary<'r>(&mut self, rows: impl Iterator<Item = &'r [f32]>, parameters: &[f32]) {
        self.load_from(self.sharing.first_column, rows);
        self.run(Pass::Varying, parameters);
    }

    #[inline(never)]
    fn run(&mut self, pass: Pass, parameters: &[f32]) {
        self.arch.dispatch(Forward { workspace: self, parameters, pass });
    }

    /// Adds to `gradient` the effect of everything given to [`Self::add_gradient`] since the last call.
    #[inline(never)]
    pub(crate) fn backward(&mut self, parameters: &[f32], gradient: &mut [f32]) {
        self.arch.dispatch(Backward { workspace: self, parameters, gradient });
    }

    /// An entry of `node`, broadcast to `copies` copies.
    #[inline]
    pub(crate) fn value(
        &self,
        node: Node,
        feature: usize,
        (copy, copies): (usize, usize),
        row: usize,
    ) -> f64 {
        self.values[node.id][node.run(feature, copy, copies) * self.rows + row].into()
    }

    /// Every feature of such an entry.
    pub(crate) fn features(
        &self,
        node: Node,
        (copy, copies): (usize, usize),
        row: usize,
    ) -> impl Iterator<Item = f32> {
        let (first, stride) = (node.run(0, copy, copies) * self.rows + row, node.copies * self.rows);
        let values = &self.values[node.id][..];
        (0..node.width).map(move |feature| values[first + feature * stride])
    }

    /// `node` must be one of the outputs.
    #[inline]
    pub(crate) fn add_gradient(
        &mut self,
        node: Node,
        feature: usize,
        (copy, copies): (usize, usize),
        row: usize,
        slope: f64,
    ) {
        debug_assert!(!self.overwritten[node.id]);
        // One wild row must not overflow f32 on the way back.
        const STEEPEST: f64 = 1e12;
        if let Some(sum) = self.gradients[node.id].get_mut(node.run(feature, copy, copies) * self.rows + row)
        {
            *sum += if slope.abs() < 1e-20 { 0.0 } else { slope.clamp(-STEEPEST, STEEPEST) as f32 };
        }
    }
}
