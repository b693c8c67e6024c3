//! A network from evidence and action straight to the outcome's law.

use crate::model::{Builder, Response};
use crate::net::Node;
use crate::settings::Query;

pub(in crate::model) fn build(b: &mut Builder) -> Response {
    let (location, hidden) = mean_network(b);
    Response { features: Some(hidden), ..Response::at(location) }
}

/// The location, and the last hidden layer.
pub(super) fn mean_network(b: &mut Builder) -> (Node, Node) {
    let (evidence, action) = (b.evidence(), b.action());
    let inputs = b.graph.concat(&[evidence, action]);
    let hidden = b.tower(inputs);
    let read = if b.is_rich() { b.graph.concat(&[hidden, inputs]) } else { hidden };
    let g = &mut b.graph;
    let mut location = g.output(read, 1, 0.0);
    if b.spec.query == Query::Heads {
        let heads = g.output(read, action.width, 0.0);
        let own_head = g.dot(action, heads);
        location = g.add(location, own_head);
    }
    (location, hidden)
}
