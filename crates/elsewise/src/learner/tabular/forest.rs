//! Trees as plain arrays. A model file holds these, and nothing of the crate that grew them.

use forust_ml::tree::Tree;
use pulp::{Arch, Simd, WithSimd};

use crate::learner::{Array, Arrays};

#[derive(Debug, Clone, Default)]
pub(super) struct Forest {
    /// The first node of each tree.
    roots: Vec<u32>,
    /// For each node, the input that it tests.
    inputs: Vec<u32>,
    /// For each node, its child for values below its threshold. The next node takes the others. Zero for a leaf.
    children: Vec<u32>,
    /// For each node, its threshold, or its value if it is a leaf.
    pub values: Vec<f32>,
}

impl Forest {
    pub(super) fn push(&mut self, tree: &Tree) {
        let (root, mut order, mut next) = (self.values.len(), vec![0], 0);
        self.roots.push(root as u32);
        while let Some(node) = order.get(next).map(|&at| &tree.nodes[at]) {
            next += 1;
            self.inputs.push(if node.is_leaf { 0 } else { node.split_feature as u32 });
            self.children.push(if node.is_leaf { 0 } else { (root + order.len()) as u32 });
            self.values.push(if node.is_leaf {
                node.weight_value
            } else {
                node.split_value.min(f32::MAX.into()) as f32
            });
            order.extend([node.left_child, node.right_child].into_iter().filter(|_| !node.is_leaf));
        }
    }

    pub(super) fn len(&self) -> usize {
        self.roots.len()
    }

    pub(super) fn truncate(&mut self, trees: usize) {
        let nodes = self.roots.get(trees).map_or(self.values.len(), |&root| root as usize);
        self.roots.truncate(trees);
        self.inputs.truncate(nodes);
        self.children.truncate(nodes);
        self.values.truncate(nodes);
    }

    /// The leaf of each of so many rows. The trees are shallow, so it is quickest to put every test to all rows,
    /// in vectors, and to move those that had come to it.
    pub(super) fn leaves(&self, tree: usize, columns: &[Vec<f32>], rows: usize) -> Vec<u32> {
        let (mut nodes, mut test, mut last) =
            (vec![self.roots[tree]; rows], self.roots[tree], self.roots[tree]);
        while test <= last {
            let (child, threshold) = (self.children[test as usize], self.values[test as usize]);
            if child != 0 {
                last = last.max(child + 1);
                let column = &columns[self.inputs[test as usize] as usize];
                Arch::new().dispatch(Descent { nodes: &mut nodes, column, test, threshold, child });
            }
            test += 1;
        }
        nodes
    }

    /// Adds one tree's value for each row, times `factor`.
    pub(super) fn add_tree(&self, tree: usize, factor: f64, columns: &[Vec<f32>], sums: &mut [f64]) {
        let leaves = self.leaves(tree, columns, sums.len());
        for (sum, leaf) in sums.iter_mut().zip(leaves) {
            *sum += factor * f64::from(self.values[leaf as usize]);
        }
    }

    /// Numbers the inputs that it tests from zero on, and gives their former numbers.
    pub(super) fn renumber_inputs(&mut self) -> Vec<u32> {
        let mut used: Vec<u32> = self.tests().collect();
        used.sort_unstable();
        used.dedup();
        self.inputs.iter_mut().for_each(|input| *input = used.binary_search(input).unwrap_or(0) as u32);
        used
    }

    fn tests(&self) -> impl Iterator<Item = u32> {
        self.inputs.iter().zip(&self.children).filter(|(_, child)| **child != 0).map(|(&input, _)| input)
    }

    /// Children come after their parent, so every walk ends.
    pub(super) fn is_sound(&self, inputs: usize) -> bool {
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

/// Moves the rows that are at the node `test` on to one of its children.
struct Descent<'a> {
    nodes: &'a mut [u32],
    column: &'a [f32],
    test: u32,
    threshold: f32,
    child: u32,
}

impl WithSimd for Descent<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { nodes, column, test, threshold, child } = self;
        for (node, &value) in nodes.iter_mut().zip(column) {
            // A check for overflow would keep this out of vectors.
            let next = child.wrapping_add(u32::from(value >= threshold));
            *node = std::hint::select_unpredictable(*node == test, next, *node);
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
