//! Which gradients a backward pass needs.
//!
//! Most inputs of a first layer are fixed features, each times a gate g. The layer's weights W and g enter only as
//! their product, so g's gradient is Σ W·∂W / g. No gradient need then go back through the layer, which spares a
//! third of its work.

use std::ops::Range;

use super::graph::Op;
use super::{Graph, Node, Role};

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// It reads no parameter.
    Fixed,
    /// Something fixed, times the parameter at this place.
    Gated(usize),
    Learned,
}

#[derive(Clone, Default)]
pub(super) struct Needs {
    /// For each run of the node, whether anything hands it a gradient.
    pub runs: Vec<bool>,
    /// For a dense layer: the inputs that it hands theirs.
    pub span: Range<usize>,
    /// Its other inputs that have a gate, each with the place of that gate.
    pub gates: Vec<(usize, usize)>,
}

fn origins(graph: &Graph) -> Vec<Vec<Origin>> {
    let is_gate = |range: &Range<usize>| {
        graph.blocks().iter().any(|block| block.range == *range && block.role == Role::Gate)
    };
    let mut all = Vec::<Vec<Origin>>::new();
    for (node, op) in &graph.steps {
        let mut runs = vec![None; node.runs()];
        let mut add = |run: usize, term: Origin| {
            let is_fixed = runs[run] == Some(Origin::Fixed) && term == Origin::Fixed;
            runs[run] = Some(if runs[run].is_none() || is_fixed { term } else { Origin::Learned });
        };
        match op {
            Op::Parameter(range) if is_gate(range) => {
                range.clone().enumerate().for_each(|(run, place)| add(run, Origin::Gated(place)));
            }
            Op::Sums { constant, summands } => {
                for term in summands {
                    let origin = all[term.source][term.from];
                    let is_shifted = *constant != 0.0 && origin != Origin::Fixed;
                    add(term.to, if is_shifted { Origin::Learned } else { origin });
                }
            }
            Op::Products { left, right, products } => {
                for term in products {
                    match (all[left.id][term.from_left], all[right.id][term.from_right]) {
                        (Origin::Fixed, other) | (other, Origin::Fixed) => add(term.to, other),
                        _ => add(term.to, Origin::Learned),
                    }
                }
            }
            _ => {
                let reads_learned = |&input: &usize| all[input].iter().any(|&run| run != Origin::Fixed);
                if op.has_parameters() || op.inputs().iter().any(reads_learned) {
                    (0..node.runs()).for_each(|run| add(run, Origin::Learned));
                }
            }
        }
        all.push(runs.into_iter().map(|origin| origin.unwrap_or(Origin::Fixed)).collect());
    }
    all
}

impl Needs {
    /// For each node, if gradients are given for `outputs`.
    pub(super) fn of(graph: &Graph, outputs: &[Node]) -> Vec<Self> {
        let origins = origins(graph);
        let none = |(node, _): &(Node, Op)| Self { runs: vec![false; node.runs()], ..Self::default() };
        let mut all = Vec::from_iter(graph.steps.iter().map(none));
        outputs.iter().for_each(|node| all[node.id].runs.fill(true));
        for (node, op) in graph.steps.iter().rev() {
            let (earlier, [own, ..]) = all.split_at_mut(node.id) else { continue };
            own.runs.iter_mut().zip(&origins[node.id]).for_each(|(run, &of)| *run &= of != Origin::Fixed);
            if !own.runs.contains(&true) {
                continue;
            }
            if !matches!(op, Op::Sums { .. }) {
                own.runs.fill(true);
            }
            match op {
                Op::Sums { summands, .. } => {
                    summands
                        .iter()
                        .for_each(|term| earlier[term.source].runs[term.from] |= own.runs[term.to]);
                }
                Op::Dense { input, shift, .. } => {
                    own.choose_inputs(*input, &origins[input.id]);
                    earlier[input.id].runs[own.span.start * input.copies..own.span.end * input.copies]
                        .fill(true);
                    shift.iter().for_each(|shift| earlier[shift.id].runs.fill(true));
                }
                _ => op.inputs().into_iter().for_each(|input| earlier[input].runs.fill(true)),
            }
        }
        all
    }

    fn choose_inputs(&mut self, input: Node, origins: &[Origin]) {
        let is_learned = |origin: &Origin| *origin == Origin::Learned;
        self.span = match origins.iter().position(is_learned).zip(origins.iter().rposition(is_learned)) {
            _ if input.copies > 1 => 0..input.width,
            Some((first, last)) => first..last + 1,
            None => 0..0,
        };
        for feature in (0..input.width).filter(|feature| !self.span.contains(feature)) {
            if let Origin::Gated(place) = origins[feature] {
                self.gates.push((feature, place));
            }
        }
    }
}
