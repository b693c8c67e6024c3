//! Row-wise algebra, all of it expressed as sparse sums and sparse products.
//!
//! Operands broadcast: a width of one stands for any width, and each copy stands for a run of copies.

use super::graph::{Op, Product, Summand};
use super::{Function, Graph, Init, Node};

fn entries(width: usize, copies: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    (0..width * copies).map(move |run| (run, run / copies, run % copies))
}

fn broadcast_width(a: Node, b: Node) -> usize {
    if a.width == 1 { b.width } else { a.width }
}

impl Graph {
    pub(crate) fn constant(&mut self, value: f32) -> Node {
        self.push(1, 1, Op::Sums { constant: value, summands: vec![] })
    }

    /// `factor · x + constant`.
    pub(crate) fn rescale(&mut self, x: Node, factor: f32, constant: f32) -> Node {
        let summands =
            (0..x.runs()).map(|run| Summand { to: run, source: x.id, from: run, factor }).collect();
        self.push(x.width, x.copies, Op::Sums { constant, summands })
    }

    pub(crate) fn add(&mut self, a: Node, b: Node) -> Node {
        let (width, copies) = (broadcast_width(a, b), a.copies.max(b.copies));
        let summands = entries(width, copies)
            .flat_map(|(to, feature, copy)| {
                [a, b].map(|x| Summand { to, source: x.id, from: x.run(feature, copy, copies), factor: 1.0 })
            })
            .collect();
        self.push(width, copies, Op::Sums { constant: 0.0, summands })
    }

    pub(crate) fn concat(&mut self, parts: &[Node]) -> Node {
        let parts: Vec<Node> = parts.iter().copied().filter(|part| part.width > 0).collect();
        if let [only] = parts[..] {
            return only;
        }
        let copies = parts.iter().map(|part| part.copies).max().unwrap_or(1);
        let summands: Vec<Summand> = (parts.iter())
            .flat_map(|part| {
                entries(part.width, copies).map(move |(_, f, c)| (part.id, part.run(f, c, copies)))
            })
            .enumerate()
            .map(|(to, (source, from))| Summand { to, source, from, factor: 1.0 })
            .collect();
        self.push(summands.len() / copies, copies, Op::Sums { constant: 0.0, summands })
    }

    /// A node of the given shape whose entry (feature, copy) is the entry of `x` that `pick` names.
    pub(crate) fn arrange(
        &mut self,
        x: Node,
        width: usize,
        copies: usize,
        pick: impl Fn(usize, usize) -> (usize, usize),
    ) -> Node {
        let summands = entries(width, copies)
            .map(|(to, feature, copy)| {
                let (feature, copy) = pick(feature, copy);
                Summand { to, source: x.id, from: x.run(feature, copy, x.copies), factor: 1.0 }
            })
            .collect();
        self.push(width, copies, Op::Sums { constant: 0.0, summands })
    }

    /// A fixed linear map of a single copy: feature `to` sums `factor(to, from) · x[from]`.
    pub(crate) fn combine(&mut self, x: Node, width: usize, factor: impl Fn(usize, usize) -> f32) -> Node {
        let summands = entries(width, x.width)
            .map(|(_, to, from)| Summand { to, source: x.id, from, factor: factor(to, from) })
            .collect();
        self.push(width, 1, Op::Sums { constant: 0.0, summands })
    }

    pub(crate) fn slice(&mut self, x: Node, start: usize, width: usize) -> Node {
        self.arrange(x, width, x.copies, |feature, copy| (start + feature, copy))
    }

    /// Deals the features of a single copy into `copies` equal copies.
    pub(crate) fn split_into_copies(&mut self, x: Node, copies: usize) -> Node {
        if copies == 1 {
            return x;
        }
        let width = x.width / copies;
        self.arrange(x, width, copies, |feature, copy| (copy * width + feature, 0))
    }

    /// A node whose feature `to` sums `left[i] · right[j]` over the given triples `(to, i, j)`.
    pub(crate) fn contract(
        &mut self,
        left: Node,
        right: Node,
        width: usize,
        triples: impl Iterator<Item = (usize, usize, usize)>,
    ) -> Node {
        let copies = left.copies.max(right.copies);
        let (mut products, mut is_fresh) = (Vec::new(), vec![true; width]);
        for (to, i, j) in triples {
            let is_first = std::mem::take(&mut is_fresh[to]);
            products.extend((0..copies).map(|copy| Product {
                to: to * copies + copy,
                from_left: left.run(i, copy, copies),
                from_right: right.run(j, copy, copies),
                is_first,
            }));
        }
        self.push(width, copies, Op::Products { left, right, products })
    }

    pub(crate) fn multiply(&mut self, a: Node, b: Node) -> Node {
        let width = broadcast_width(a, b);
        self.contract(a, b, width, (0..width).map(|i| (i, i, i)))
    }

    pub(crate) fn dot(&mut self, a: Node, b: Node) -> Node {
        self.contract(a, b, 1, (0..a.width).map(|i| (0, i, i)))
    }

    /// `M x`, where `matrix` holds the `rows` rows of M one after another.
    pub(crate) fn apply(&mut self, matrix: Node, rows: usize, x: Node) -> Node {
        self.contract(matrix, x, rows, entries(rows, x.width).map(|(at, row, column)| (row, at, column)))
    }

    /// `Mᵀ x`, where M has `columns` columns.
    pub(crate) fn apply_transposed(&mut self, matrix: Node, columns: usize, x: Node) -> Node {
        self.contract(
            matrix,
            x,
            columns,
            entries(x.width, columns).map(|(at, row, column)| (column, at, row)),
        )
    }

    /// The Euclidean length.
    pub(crate) fn norm(&mut self, x: Node) -> Node {
        let squares = self.dot(x, x);
        self.map(Function::Root, squares)
    }

    /// `softplus(x) + floor`.
    pub(crate) fn positive(&mut self, x: Node, floor: f32) -> Node {
        let soft = self.map(Function::Softplus, x);
        self.rescale(soft, 1.0, floor)
    }

    /// An output layer that starts near the constant `start`.
    pub(crate) fn output(&mut self, input: Node, width: usize, start: f32) -> Node {
        self.dense(input, width, 0.1, Init::Constant(start))
    }
}
