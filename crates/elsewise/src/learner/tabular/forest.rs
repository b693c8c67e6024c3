//! Trees as plain arrays. A model file holds these, and nothing of the crate that grew them.

use forust_ml::tree::Tree;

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

    #[inline]
    fn leaf(&self, tree: usize, input: impl Fn(usize) -> f32) -> usize {
        let mut node = self.roots[tree] as usize;
        while self.children[node] != 0 {
            node = self.children[node] as usize
                + usize::from(input(self.inputs[node] as usize) >= self.values[node]);
        }
        node
    }

    /// The leaf of each of so many rows. They descend a level at a time, so that no step waits on the one before.
    pub(super) fn leaves(&self, tree: usize, columns: &[Vec<f32>], rows: usize) -> Vec<u32> {
        let (mut nodes, mut moved) = (vec![self.roots[tree]; rows], true);
        while std::mem::take(&mut moved) {
            for (row, node) in nodes.iter_mut().enumerate() {
                let (at, child) = (*node as usize, self.children[*node as usize]);
                let next =
                    child.wrapping_add(u32::from(columns[self.inputs[at] as usize][row] >= self.values[at]));
                *node = std::hint::select_unpredictable(child == 0, *node, next);
                moved |= self.children[*node as usize] != 0;
            }
        }
        nodes
    }

    pub(super) fn predict(&self, inputs: &[f32]) -> f64 {
        (0..self.len()).map(|tree| f64::from(self.values[self.leaf(tree, |at| inputs[at])])).sum()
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

impl Arrays for Forest {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        visit(format!("{name}.roots"), Array::Indices(&mut self.roots));
        visit(format!("{name}.inputs"), Array::Indices(&mut self.inputs));
        visit(format!("{name}.children"), Array::Indices(&mut self.children));
        visit(format!("{name}.values"), Array::Numbers(&mut self.values));
    }
}
