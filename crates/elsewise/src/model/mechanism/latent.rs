//! Y*(a) = f(z, a) + h(z, a)ᵀz′ + λ̄R. z is sampled; z′ and R are integrated exactly.

use super::nonlinear::decode;
use super::prior::{constant_loading, gaussian_process};
use crate::model::{Builder, Response};
use crate::net::Init;

pub(in crate::model) fn build(b: &mut Builder) -> Response {
    let (states, action) = (b.abduct().sampled(&mut b.graph, b.samples), b.action());
    let hidden = decode(b, states.centre, action);
    let size = states.centre.width;
    let deviation = 0.5 / (size as f32).sqrt();
    let mean = b.graph.output(hidden, 1, 0.0);
    let (exact_part, shared) =
        (b.graph.dense(hidden, size, deviation, Init::Random(deviation)), constant_loading(b));
    gaussian_process(b, mean, &[shared, exact_part], None)
}
