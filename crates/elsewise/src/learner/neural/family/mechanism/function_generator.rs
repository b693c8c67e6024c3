//! The evidence generates the weights of a small response network: location = v(o)ᵀ gelu(W(o) x + c(o)) + d(o).

use crate::learner::neural::engine::{Function, Init};
use crate::learner::neural::family::{Builder, Response};

pub(crate) fn build(b: &mut Builder) -> Response {
    let (encoded, x) = (b.encoded_with_skip(), b.mechanism_input());
    let (g, width) = (&mut b.graph, b.spec.architecture.response_width);
    let mut generate =
        |count: usize, deviation: f32| g.dense(encoded, count, 0.3 * deviation, Init::Random(deviation));
    let first_weights = generate(width * x.width, 1.0 / (x.width.max(1) as f32).sqrt());
    let first_bias = generate(width, 0.5);
    let (second_weights, second_bias) = (generate(width, 0.1), generate(1, 0.1));

    let weighted = g.apply(first_weights, width, x);
    let affine = g.add(weighted, first_bias);
    let hidden = g.map(Function::Gelu, affine);
    let response = g.dot(second_weights, hidden);
    Response::at(g.add(response, second_bias))
}
