//! Y = α + βᵀx + aᵀU + xᵀBU + σE, and the two models that leave terms out.

use crate::learner::neural::engine::{Init, Node, Role};
use crate::learner::neural::family::{Builder, Line, Response};

pub(crate) fn bilinear(b: &mut Builder) -> Response {
    let x = b.mechanism_input();
    build(b, x, true)
}

/// B = 0.
pub(crate) fn additive(b: &mut Builder) -> Response {
    let x = b.mechanism_input();
    build(b, x, false)
}

/// No x at all.
pub(crate) fn evidence_only(b: &mut Builder) -> Response {
    let nothing = b.graph.features(vec![]);
    build(b, nothing, false)
}

fn build(b: &mut Builder, x: Node, interacts: bool) -> Response {
    let belief = b.abduct();
    let (g, size) = (&mut b.graph, belief.centre.width);
    let alpha = g.parameter("alpha", 1, Role::Bias, Init::Constant(0.0));
    let beta = g.parameter("beta", x.width, Role::Bias, Init::Constant(0.0));
    let a = g.parameter("a", size, Role::Bias, Init::Random(0.5 / (size as f32).sqrt()));

    let direct_effect = g.dot(beta, x);
    let baseline = g.add(alpha, direct_effect);
    let level = g.dot(a, belief.centre);
    let mut line = Line { intercept: g.add(alpha, level), slopes: beta };
    let mut weights = a;
    if interacts {
        let deviation = 0.3 / ((size * x.width.max(1)) as f32).sqrt();
        let big_b = g.parameter("B", x.width * size, Role::Weight, Init::Random(deviation));
        let (modulation, own_slopes) =
            (g.apply_transposed(big_b, size, x), g.apply(big_b, x.width, belief.centre));
        weights = g.add(a, modulation);
        line.slopes = g.add(beta, own_slopes);
    }
    Response { line: Some(line), ..belief.project(g, baseline, weights) }
}
