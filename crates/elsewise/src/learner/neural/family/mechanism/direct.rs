//! A network from evidence and action straight to the outcome's law.

use crate::learner::neural::engine::Node;
use crate::learner::neural::family::{Builder, Response};
use crate::settings::ActionBasis;

pub(crate) fn build(b: &mut Builder) -> Response {
    let (location, hidden) = mean_network(b);
    let hidden =
        if b.is_rich() { b.graph.rescale(hidden, b.spec.architecture.scale_damping, 0.0) } else { hidden };
    Response { features: Some(hidden), ..Response::at(location) }
}

/// The location, and the last hidden layer.
pub(super) fn mean_network(b: &mut Builder) -> (Node, Node) {
    let (evidence, action) = (b.evidence(), b.action());
    let inputs = b.graph.concat(&[evidence, action]);
    let hidden = b.tower(inputs);
    let read = if b.is_rich() { b.graph.concat(&[hidden, inputs]) } else { hidden };
    let has_heads = b.spec.query == ActionBasis::Heads
        || (b.is_rich() && (1..=b.spec.architecture.most_heads).contains(&action.width));
    let g = &mut b.graph;
    let mut location = g.output(read, 1, 0.0);
    if has_heads {
        let heads = g.output(read, action.width, 0.0);
        let own_head = g.dot(action, heads);
        let own_head = g.rescale(own_head, b.spec.architecture.head_damping, 0.0);
        location = g.add(location, own_head);
    }
    (location, hidden)
}
