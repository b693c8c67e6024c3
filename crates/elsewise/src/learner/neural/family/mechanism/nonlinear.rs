//! Y = f(x, U) + s(x, U) E, on samples of U.

use crate::learner::neural::engine::{Init, Node};
use crate::learner::neural::family::{Builder, Response};

pub(crate) fn build(b: &mut Builder) -> Response {
    let states = b.abduct().sampled(&mut b.graph, b.samples);
    let x = if b.encoding.actions.is_empty() { b.mechanism_input() } else { b.action() };
    let hidden = decode(b, states.centre, x);
    let location = b.graph.output(hidden, 1, 0.0);
    Response { logits: states.logits, features: Some(hidden), ..Response::at(location) }
}

/// Two hidden layers on a state and an action. The action's share of the first is computed once, not once a sample.
pub(super) fn decode(b: &mut Builder, states: Node, action: Node) -> Node {
    let (g, width) = (&mut b.graph, b.spec.width);
    let first = g.hidden_on_samples([states, action], width, 0.7, Init::Random(0.1));
    g.hidden(first, width)
}
