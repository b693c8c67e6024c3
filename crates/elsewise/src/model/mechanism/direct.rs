//! A network from evidence and action straight to the outcome's law.

use crate::model::{Builder, Response};
use crate::net::Node;
use crate::settings::Query;

/// With rich inputs, an action of up to this many terms has a head for each. A shared network alone is slow to
/// learn that a treatment changes how the evidence matters.
const MOST_HEADS: usize = 32;
/// A damped input needs larger weights, which the penalty resists. So effects are drawn toward one that all
/// units share, and scales toward one for all events, more than the location is drawn toward a constant.
const HEAD_DAMPING: f32 = 0.6;
const SCALE_DAMPING: f32 = 0.3;

pub(in crate::model) fn build(b: &mut Builder) -> Response {
    let (location, hidden) = mean_network(b);
    let hidden = if b.is_rich() { b.graph.rescale(hidden, SCALE_DAMPING, 0.0) } else { hidden };
    Response { features: Some(hidden), ..Response::at(location) }
}

/// The location, and the last hidden layer.
pub(super) fn mean_network(b: &mut Builder) -> (Node, Node) {
    let (evidence, action) = (b.evidence(), b.action());
    let inputs = b.graph.concat(&[evidence, action]);
    let hidden = b.tower(inputs);
    let read = if b.is_rich() { b.graph.concat(&[hidden, inputs]) } else { hidden };
    let has_heads = b.spec.query == Query::Heads || (b.is_rich() && (1..=MOST_HEADS).contains(&action.width));
    let g = &mut b.graph;
    let mut location = g.output(read, 1, 0.0);
    if has_heads {
        let heads = g.output(read, action.width, 0.0);
        let own_head = g.dot(action, heads);
        let own_head = g.rescale(own_head, HEAD_DAMPING, 0.0);
        location = g.add(location, own_head);
    }
    (location, hidden)
}
