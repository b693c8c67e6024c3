//! Trees as plain arrays, which a model file holds.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use crate::learner::{Array, Arrays};

/// So many rows go down a tree together. Any that are left over go one by one.
pub(in crate::learner::tabular) const TILE: usize = 32;

#[derive(Debug, Clone, Default)]
pub(in crate::learner::tabular) struct Forest {
    /// The first node of each tree.
    roots: Vec<u32>,
    /// For each node, the input that it tests.
    inputs: Vec<u32>,
    /// For each node, its child for values below its threshold. The next node takes the others. Zero for a leaf.
    children: Vec<u32>,
    /// For each node, its threshold, or its value if it is a leaf.
    pub(super) values: Vec<f32>,
}

impl Forest {
    /// Starts a tree as one leaf, and gives that node.
    pub(super) fn plant(&mut self) -> usize {
        let root = self.values.len();
        self.roots.push(root as u32);
        self.push_leaf(0.0);
        root
    }

    /// Turns a leaf of the last tree into a test with two leaves, and gives the first of those.
    pub(super) fn split(&mut self, node: usize, input: usize, threshold: f32, leaves: [f32; 2]) -> usize {
        let child = self.values.len();
        self.inputs[node] = input as u32;
        self.children[node] = child as u32;
        self.values[node] = threshold;
        leaves.into_iter().for_each(|value| self.push_leaf(value));
        child
    }

    fn push_leaf(&mut self, value: f32) {
        self.inputs.push(0);
        self.children.push(0);
        self.values.push(value);
    }

    pub(in crate::learner::tabular) fn len(&self) -> usize {
        self.roots.len()
    }

    pub(super) fn truncate(&mut self, trees: usize) {
        let nodes = self.roots.get(trees).map_or(self.values.len(), |&root| root as usize);
        self.roots.truncate(trees);
        self.inputs.truncate(nodes);
        self.children.truncate(nodes);
        self.values.truncate(nodes);
    }

    /// The leaf of each row of a tile. The trees are shallow, so it is quickest to put every test to all its rows, in
    /// registers, and to move those that had come to it.
    #[inline(always)]
    fn descend<const ROWS: usize>(&self, tree: usize, columns: &[Vec<f32>], first: usize) -> [u32; ROWS] {
        let root = self.roots[tree];
        let (mut nodes, mut at, mut last) = ([root; ROWS], root as usize, root as usize);
        while at <= last {
            let (child, threshold) = (self.children[at], self.values[at]);
            if child != 0 {
                last = last.max(child as usize + 1);
                let values = &columns[self.inputs[at] as usize][first..][..ROWS];
                // The compiler would otherwise compare in 64 bits, and half as many at once.
                let test = std::hint::black_box(at as u32);
                for (node, &value) in nodes.iter_mut().zip(values) {
                    // A check for overflow would keep this out of vectors.
                    let next = child.wrapping_add(u32::from(value >= threshold));
                    *node = std::hint::select_unpredictable(*node == test, next, *node);
                }
            }
            at += 1;
        }
        nodes
    }

    /// Visits `(first row, leaves)` for each tile of so many rows, and each of some trees in order.
    pub(super) fn visit_leaves(
        &self,
        trees: Range<usize>,
        columns: &[Vec<f32>],
        rows: usize,
        visit: impl FnMut(usize, &[u32]),
    ) {
        Arch::new().dispatch(Descent { forest: self, trees, columns, rows, visit });
    }

    /// Adds some trees' values for each row, times `factor`.
    pub(in crate::learner::tabular) fn add(
        &self,
        trees: Range<usize>,
        factor: f64,
        columns: &[Vec<f32>],
        sums: &mut [f64],
    ) {
        self.visit_leaves(trees, columns, sums.len(), |first, leaves| {
            for (sum, &leaf) in sums[first..].iter_mut().zip(leaves) {
                *sum += factor * f64::from(self.values[leaf as usize]);
            }
        });
    }

    /// The input of each test.
    pub(super) fn inputs_mut(&mut self) -> Vec<&mut u32> {
        let nodes = self.inputs.iter_mut().zip(&self.children);
        nodes.filter(|(_, child)| **child != 0).map(|(input, _)| input).collect()
    }

    fn tests(&self) -> impl Iterator<Item = u32> {
        self.inputs.iter().zip(&self.children).filter(|(_, child)| **child != 0).map(|(&input, _)| input)
    }

    /// Children come after their parent, so every walk ends.
    pub(in crate::learner::tabular) fn is_sound(&self, inputs: usize) -> bool {
        let nodes = self.values.len();
        let leads_on =
            |(node, &child): (usize, &u32)| child == 0 || (node + 1..nodes - 1).contains(&(child as usize));
        [self.inputs.len(), self.children.len()] == [nodes; 2]
            && self.roots.iter().all(|&root| (root as usize) < nodes)
            && self.children.iter().enumerate().all(leads_on)
            && self.tests().all(|input| (input as usize) < inputs)
            && self.values.iter().all(|value| value.is_finite())
    }
}

struct Descent<'a, V> {
    forest: &'a Forest,
    trees: Range<usize>,
    columns: &'a [Vec<f32>],
    rows: usize,
    visit: V,
}

impl<V: FnMut(usize, &[u32])> WithSimd for Descent<'_, V> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { forest, trees, columns, rows, mut visit } = self;
        let in_tiles = rows - rows % TILE;
        for first in (0..in_tiles).step_by(TILE) {
            for tree in trees.clone() {
                visit(first, &forest.descend::<TILE>(tree, columns, first));
            }
        }
        for row in in_tiles..rows {
            for tree in trees.clone() {
                visit(row, &forest.descend::<1>(tree, columns, row));
            }
        }
    }
}

impl Arrays for Forest {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        visit(format!("{name}.roots"), Array::Indices(&mut self.roots));
        visit(format!("{name}.inputs"), Array::Indices(&mut self.inputs));
        visit(format!("{name}.children"), Array::Indices(&mut self.children));
        visit(format!("{name}.values"), Array::Numbers(&mut self.values));
    }
}
