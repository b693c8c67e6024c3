//! location = b₀(o) + b(o)ᵀx, with no law over units.

use super::product::{Product, product};
use crate::learner::neural::engine::{Init, Node, Role};
use crate::learner::neural::family::inputs::has_waves;
use crate::learner::neural::family::{Builder, Line, Response};

/// Where the action has waves, x is a learned basis of it.
pub(crate) fn full_rank(b: &mut Builder) -> Response {
    if has_waves(b.spec, b.encoding) {
        let Product { mean, features, .. } = product(b);
        return Response { features: Some(features), ..Response::at(mean) };
    }
    let (encoded, x) = (b.encoded_with_skip(), b.mechanism_input());
    let slopes = b.graph.output(encoded, x.width, 0.0);
    along(b, slopes, x)
}

/// b(o) = β + L r(o).
pub(crate) fn low_rank(b: &mut Builder) -> Response {
    let (coordinates, x) = (b.abduct().centre, b.mechanism_input());
    let g = &mut b.graph;
    let count = x.width * coordinates.width;
    let beta = g.parameter("beta", x.width, Role::Bias, Init::Constant(0.0));
    let directions = g.parameter("B", count, Role::Weight, Init::Random(0.3 / (count.max(1) as f32).sqrt()));
    let own_slopes = g.apply(directions, x.width, coordinates);
    let slopes = g.add(beta, own_slopes);
    along(b, slopes, x)
}

fn along(b: &mut Builder, slopes: Node, x: Node) -> Response {
    let encoded = b.encoded_with_skip();
    let g = &mut b.graph;
    let (intercept, effect) = (g.output(encoded, 1, 0.0), g.dot(slopes, x));
    Response { line: Some(Line { intercept, slopes }), ..Response::at(g.add(intercept, effect)) }
}
