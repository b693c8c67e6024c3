//! Networks as static graphs of a few operations, each with a hand-derived gradient.
//!
//! A [`Graph`] is a formula. A [`Workspace`] holds its buffers for a fixed number of rows, so that a step
//! allocates nothing. Every buffer stores one feature after another, each as a run of rows: all operations
//! then vectorise across rows, however narrow the layer.

mod algebra;
mod buffer;
mod feature;
mod function;
mod graph;
mod instructions;
mod matmul;
mod needs;
mod noise;
mod optimiser;
mod passes;
mod runs;
mod sharing;
#[cfg(test)]
mod tests;
mod wide;
mod workspace;

pub(crate) use feature::Feature;
pub(crate) use function::Function;
pub(crate) use graph::{Graph, Init, Node, Role};
pub(crate) use instructions::WIDE_PAIR;
pub use instructions::narrow;
pub(crate) use noise::NoiseSource;
pub(crate) use optimiser::{Adam, Penalty};
pub(crate) use workspace::{LANES, Workspace};
