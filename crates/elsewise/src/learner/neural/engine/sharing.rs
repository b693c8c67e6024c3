//! A unit is asked about many actions, and most of a network's work reads only its evidence. That part is done once.

use super::Graph;
use super::buffer::Buffer;
use super::graph::Op;

/// What a forward pass computes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    Whole,
    /// All that reads no varying column.
    Shared,
    /// The rest.
    Varying,
}

#[derive(Default)]
pub(super) struct Sharing {
    pub first_column: usize,
    /// For each run of each node, whether it reads a column from that one on.
    pub varies: Vec<Vec<bool>>,
    /// For each dense layer whose inputs vary only in part, the sum over the others. Empty for other nodes.
    pub shared_sums: Vec<Buffer>,
}

impl Sharing {
    pub(super) fn new(graph: &Graph, first_column: usize, values: &[Buffer]) -> Self {
        let (mut varies, mut shared_sums) = (Vec::<Vec<bool>>::new(), Vec::new());
        for (node, op) in &graph.steps {
            let (mut runs, mut is_mixed) = (vec![false; node.runs()], false);
            match op {
                Op::Sums { summands, .. } => {
                    summands.iter().for_each(|term| runs[term.to] |= varies[term.source][term.from]);
                }
                Op::Products { left, right, products } => {
                    for term in products {
                        runs[term.to] |= varies[left.id][term.from_left] || varies[right.id][term.from_right];
                    }
                }
                _ => runs.fill(
                    op.columns().iter().any(|&column| column >= first_column)
                        || op.inputs().iter().any(|&input| varies[input].contains(&true)),
                ),
            }
            if let Op::Dense { input, .. } = op {
                is_mixed = input.copies == 1 && runs.contains(&true) && varies[input.id].contains(&false);
            }
            shared_sums.push(Buffer::zeros(if is_mixed { values[node.id].len() } else { 0 }));
            varies.push(runs);
        }
        Self { first_column, varies, shared_sums }
    }
}

impl Pass {
    #[inline(always)]
    pub(super) fn computes(self, varies: &[Vec<bool>], node: usize, run: usize) -> bool {
        self == Self::Whole || varies[node][run] == (self == Self::Varying)
    }
}

/// The stretches of features that vary, or else of those that do not.
#[inline(always)]
pub(super) fn spans(varies: &[bool], wanted: bool) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut end = 0;
    varies.chunk_by(|a, b| a == b).filter_map(move |stretch| {
        end += stretch.len();
        (stretch[0] == wanted).then(|| end - stretch.len()..end)
    })
}
