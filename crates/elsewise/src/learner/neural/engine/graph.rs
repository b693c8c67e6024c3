//! The description of a network: its operations in order, and the layout of its parameters.

use std::ops::Range;

use super::{Feature, Function};
use crate::numeric::Stream;

/// A value in the graph: for each row, `copies` vectors of `width` numbers.
///
/// Copies are the components of a mixture or the samples of a latent state. Layers treat them as more rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Node {
    pub(super) id: usize,
    pub width: usize,
    pub copies: usize,
}

impl Node {
    pub(super) fn runs(self) -> usize {
        self.width * self.copies
    }

    /// The run that holds an entry when this node is broadcast to `copies` copies and to any width.
    #[inline]
    pub(super) fn run(self, feature: usize, copy: usize, copies: usize) -> usize {
        let copy = if self.copies == copies { copy } else { copy * self.copies / copies };
        if self.width == 1 { copy } else { feature * self.copies + copy }
    }
}

/// `output[to] += factor · source[from]`. Those with the same `to` come together.
pub(super) struct Summand {
    pub to: usize,
    pub source: usize,
    pub from: usize,
    pub factor: f32,
}

/// `output[to] += left[from_left] · right[from_right]`.
pub(super) struct Product {
    pub to: usize,
    pub from_left: usize,
    pub from_right: usize,
    /// Whether no earlier product goes to the same place.
    pub is_first: bool,
}

pub(super) enum Op {
    Features(Vec<Feature>),
    /// Standard normal samples.
    Noise,
    Parameter(Range<usize>),
    /// A learned vector for each code of an input column.
    Lookup {
        column: usize,
        vectors: Range<usize>,
    },
    Dense {
        input: Node,
        weights: Range<usize>,
        bias: Range<usize>,
        /// Added to every copy, like a bias that differs between rows.
        shift: Option<Node>,
        /// Applied in place, which spares the cache a value and a gradient.
        activation: Option<Function>,
    },
    Map {
        input: Node,
        function: Function,
    },
    Sums {
        constant: f32,
        summands: Vec<Summand>,
    },
    Products {
        left: Node,
        right: Node,
        products: Vec<Product>,
    },
}

impl Op {
    pub(super) fn inputs(&self) -> Vec<usize> {
        match self {
            Self::Features(_) | Self::Noise | Self::Parameter(_) | Self::Lookup { .. } => vec![],
            Self::Dense { input, shift, .. } => shift.iter().chain([input]).map(|node| node.id).collect(),
            Self::Map { input, .. } => vec![input.id],
            Self::Sums { summands, .. } => summands.iter().map(|summand| summand.source).collect(),
            Self::Products { left, right, .. } => vec![left.id, right.id],
        }
    }

    /// The input columns that it reads.
    pub(super) fn columns(&self) -> Vec<usize> {
        match self {
            Self::Features(features) => features.iter().map(|feature| feature.column()).collect(),
            Self::Lookup { column, .. } => vec![*column],
            _ => vec![],
        }
    }

    pub(super) fn has_slopes(&self) -> bool {
        matches!(self, Self::Map { .. } | Self::Dense { activation: Some(_), .. })
    }

    pub(super) fn has_parameters(&self) -> bool {
        matches!(self, Self::Parameter(_) | Self::Lookup { .. } | Self::Dense { .. })
    }
}

/// How the optimiser treats a block of parameters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// Decays toward zero.
    Weight,
    /// Free.
    Bias,
    /// Free, and moves faster: a lone number such as a scale has no neighbours to share the distance with.
    Scalar,
    /// Multiplies an input, and is pushed to exactly zero unless it earns its place.
    Gate,
    /// As a gate, but one of many that start at zero.
    Sparse,
    /// Decays half as fast as a weight: a smaller frequency is another function, not a weaker one.
    Frequency,
    /// The weights of a layer with this many inputs. They decay, and its rows are pushed toward right angles.
    Directions(usize),
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Init {
    Constant(f32),
    /// Uniform, with this standard deviation.
    Random(f32),
    /// Evenly spaced between two values.
    Spaced(f32, f32),
}

pub(crate) struct Block {
    pub name: &'static str,
    pub range: Range<usize>,
    pub role: Role,
    init: Init,
}

#[derive(Default)]
pub(crate) struct Graph {
    pub(super) steps: Vec<(Node, Op)>,
    blocks: Vec<Block>,
}

impl Graph {
    pub(crate) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub(crate) fn parameter_count(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.range.end)
    }

    pub(crate) fn has_noise(&self) -> bool {
        self.steps.iter().any(|(_, op)| matches!(op, Op::Noise))
    }

    /// The values of a named block.
    pub(crate) fn block<'p>(&self, name: &str, parameters: &'p [f32]) -> Option<&'p [f32]> {
        self.blocks.iter().find(|block| block.name == name).map(|block| &parameters[block.range.clone()])
    }

    pub(crate) fn initial_parameters(&self, stream: &mut Stream) -> Vec<f32> {
        let mut parameters = Vec::with_capacity(self.parameter_count());
        for block in &self.blocks {
            let last = (block.range.len().max(2) - 1) as f32;
            parameters.extend((0..block.range.len()).map(|i| match block.init {
                Init::Constant(value) => value,
                Init::Random(deviation) => deviation * 12f32.sqrt() * (stream.uniform() as f32 - 0.5),
                Init::Spaced(from, to) => from + (to - from) * i as f32 / last,
            }));
        }
        parameters
    }

    pub(crate) fn features(&mut self, features: Vec<Feature>) -> Node {
        self.push(features.len(), 1, Op::Features(features))
    }

    pub(crate) fn noise(&mut self, width: usize, copies: usize) -> Node {
        self.push(width, copies, Op::Noise)
    }

    /// Learned numbers that are the same for every row.
    pub(crate) fn parameter(&mut self, name: &'static str, width: usize, role: Role, init: Init) -> Node {
        let range = self.reserve(name, width, role, init);
        self.push(width, 1, Op::Parameter(range))
    }

    pub(crate) fn lookup(&mut self, column: usize, codes: usize, width: usize) -> Node {
        let vectors = self.reserve("embedding", codes * width, Role::Weight, Init::Random(0.05));
        self.push(width, 1, Op::Lookup { column, vectors })
    }

    /// An affine layer. At the start its outputs vary `gain` times as much as its inputs.
    pub(crate) fn dense(&mut self, input: Node, width: usize, gain: f32, bias: Init) -> Node {
        let (weights, bias) = self.reserve_layer(input, width, gain, bias);
        self.push(width, input.copies, Op::Dense { input, weights, bias, shift: None, activation: None })
    }

    /// As [`Self::dense`], with a bias that starts at zero and weights of another role.
    pub(crate) fn dense_as(&mut self, role: Role, input: Node, width: usize, gain: f32) -> Node {
        let (layer, weights) = (self.dense(input, width, gain, Init::Constant(0.0)), self.blocks.len() - 2);
        self.blocks[weights].role = role;
        layer
    }

    pub(crate) fn hidden(&mut self, input: Node, width: usize) -> Node {
        let (weights, bias) = self.reserve_layer(input, width, 1.0, Init::Random(0.1));
        let activation = Some(Function::Gelu);
        self.push(width, input.copies, Op::Dense { input, weights, bias, shift: None, activation })
    }

    /// A hidden layer on samples and on what they have in common, whose share is computed only once.
    pub(crate) fn hidden_on_samples(
        &mut self,
        [input, common]: [Node; 2],
        width: usize,
        gain: f32,
        bias: Init,
    ) -> Node {
        let (weights, own_bias) = self.reserve_layer(input, width, gain, bias);
        let (shift, activation) = (Some(self.dense(common, width, gain, bias)), Some(Function::Gelu));
        self.push(width, input.copies, Op::Dense { input, weights, bias: own_bias, shift, activation })
    }

    pub(crate) fn map(&mut self, function: Function, input: Node) -> Node {
        self.push(input.width, input.copies, Op::Map { input, function })
    }

    pub(super) fn push(&mut self, width: usize, copies: usize, op: Op) -> Node {
        let node = Node { id: self.steps.len(), width, copies };
        self.steps.push((node, op));
        node
    }

    fn reserve_layer(
        &mut self,
        input: Node,
        width: usize,
        gain: f32,
        bias: Init,
    ) -> (Range<usize>, Range<usize>) {
        let deviation = gain / (input.width.max(1) as f32).sqrt();
        let weights = self.reserve("weights", width * input.width, Role::Weight, Init::Random(deviation));
        (weights, self.reserve("bias", width, Role::Bias, bias))
    }

    fn reserve(&mut self, name: &'static str, count: usize, role: Role, init: Init) -> Range<usize> {
        let start = self.parameter_count();
        self.blocks.push(Block { name, range: start..start + count, role, init });
        start..start + count
    }
}
