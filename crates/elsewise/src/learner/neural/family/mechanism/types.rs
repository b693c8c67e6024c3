//! A categorical law over types given the evidence. Type k responds as α_k + β_kᵀx.

use crate::learner::neural::engine::{Init, Role};
use crate::learner::neural::family::{Builder, Line, Response};

pub(crate) fn build(b: &mut Builder) -> Response {
    let (types, x) = (b.spec.components, b.mechanism_input());
    let logits = b.component_logits(types);
    let g = &mut b.graph;
    let intercepts = g.parameter("type intercepts", types, Role::Scalar, Init::Spaced(-1.0, 1.0));
    let deviation = 0.3 / (x.width.max(1) as f32).sqrt();
    let slopes = g.parameter("type slopes", types * x.width, Role::Scalar, Init::Random(deviation));
    let line = Line {
        intercept: g.split_into_copies(intercepts, types),
        slopes: g.split_into_copies(slopes, types),
    };
    let effect = g.dot(line.slopes, x);
    Response { logits, line: Some(line), ..Response::at(g.add(line.intercept, effect)) }
}
