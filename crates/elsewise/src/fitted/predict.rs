//! Running the members on encoded rows.

use super::Model;
use crate::data::Rows;
use crate::law::{Pool, Term};
use crate::net::{Graph, Node, Workspace};
use crate::numeric::Key;

/// What the members say of one unit under one action, before its record is used.
pub(crate) struct Prior {
    pub pool: Pool,
    /// If asked for, each term's loadings, then its amplitude and features if it has a smooth part.
    pub process: Vec<f32>,
}

impl Model {
    /// Visits `(workspace, slot, row, member)` for each member that answers each row: the one named in
    /// `folds`, or else all.
    pub(super) fn run(
        &self,
        (graph, outputs, members): (&Graph, &[Node], &[Vec<f32>]),
        rows: &Rows,
        folds: &[Option<u8>],
        mut visit: impl FnMut(&Workspace, usize, usize, usize),
    ) {
        let copies = outputs.iter().map(|node| node.copies).max().unwrap_or(1);
        // Not a power of two, at which the features of one row would evict each other from the cache.
        let mut workspace = Workspace::new(graph, outputs, rows.width(), (768 / copies).clamp(1, 48));
        for (member, parameters) in members.iter().enumerate() {
            let answered: Vec<usize> = (0..rows.len())
                .filter(|&row| folds[row].is_none_or(|fold| usize::from(fold) == member))
                .collect();
            workspace.fix_noise(Key(self.training().seed).with_text("particles").with(member as u64));
            for tile in answered.chunks(workspace.rows()) {
                workspace.load(tile.iter().map(|&row| rows.row(row)));
                workspace.forward(parameters);
                tile.iter().enumerate().for_each(|(slot, &row)| visit(&workspace, slot, row, member));
            }
        }
    }

    pub(super) fn share_of_a_member(&self, fold: Option<u8>) -> f64 {
        if fold.is_some() { 1.0 } else { 1.0 / self.0.weights.members.len() as f64 }
    }

    pub(crate) fn priors(&self, rows: &Rows, folds: &[Option<u8>], with_process: bool) -> Vec<Prior> {
        let (network, members) = (&self.0.network, &self.0.weights.members);
        let (head, copies) = (&network.head, network.head.copies());
        let process = network.process.filter(|_| with_process).into_iter();
        let process_nodes: Vec<Node> = process
            .flat_map(|process| {
                [
                    Some(process.loadings),
                    process.smooth.map(|s| s.amplitude),
                    process.smooth.map(|s| s.features),
                ]
            })
            .flatten()
            .collect();
        let outputs = [head.outputs(), process_nodes.clone()].concat();
        let process_width: usize = process_nodes.iter().map(|node| node.width).sum();
        let empty = |fold: &Option<u8>| {
            let terms = copies * if fold.is_some() { 1 } else { members.len() };
            let pool = Pool { kernels: self.0.kernels.clone(), terms: Vec::with_capacity(terms) };
            Prior { pool, process: Vec::with_capacity(terms * process_width) }
        };
        let (mut priors, mut weights): (Vec<Prior>, _) =
            (folds.iter().map(empty).collect(), vec![0.0; copies]);
        self.run((&network.graph, &outputs, members), rows, folds, |workspace, slot, row, member| {
            head.weigh(workspace, slot, &mut weights);
            let (prior, share) = (&mut priors[row], self.share_of_a_member(folds[row]));
            for (copy, weight) in weights.iter().enumerate() {
                prior.pool.terms.push(Term {
                    weight: share * weight,
                    kernel: member,
                    at: head.placement(workspace, slot, copy),
                });
                for &node in &process_nodes {
                    prior.process.extend(workspace.features(node, (copy, copies), slot));
                }
            }
        });
        priors
    }

    /// For each row, the chance of each class of each action column, given the evidence and the columns
    /// before it. Without a model of assignment, these are the classes' overall shares.
    pub(crate) fn class_chances(&self, rows: &Rows, folds: &[Option<u8>]) -> Vec<Vec<f64>> {
        let (assignment, members) = (&self.0.assignment, &self.0.weights.assignment);
        let overall: Vec<f64> =
            self.encoding().actions.iter().flat_map(|action| &action.class_shares).copied().collect();
        if members.is_empty() {
            return vec![overall; rows.len()];
        }
        let (mut pooled, mut chances) = (vec![vec![0.0; overall.len()]; rows.len()], Vec::new());
        self.run((&assignment.graph, &assignment.logits, members), rows, folds, |workspace, slot, row, _| {
            let (mut sums, share) = (pooled[row].iter_mut(), self.share_of_a_member(folds[row]));
            for column in 0..assignment.logits.len() {
                assignment.chances(workspace, slot, column, &mut chances);
                chances.iter().zip(&mut sums).for_each(|(chance, sum)| *sum += share * chance);
            }
        });
        pooled
    }
}
