//! Y*(a) = m(Zᵘ, a) + λ(Zᵘ, a) Zʳ, with Zᵘ Gaussian given the evidence and Zʳ standard normal.

use super::nonlinear::decode;
use super::prior::gaussian_process;
use crate::model::abduction::Shape;
use crate::model::{Builder, Response};
use crate::net::{Function, Init, Node};
use crate::settings::Decoder;

const LOADING_NETWORK_WIDTH: usize = 16;

pub(in crate::model) fn build(b: &mut Builder) -> Response {
    match b.spec.decoder {
        Decoder::Exact => exact(b),
        Decoder::Neural => neural(b),
    }
}

/// m = g(a) + ψ(a)ᵀZᵘ, and λ reads only the centre of Zᵘ, so that everything is Gaussian.
fn exact(b: &mut Builder) -> Response {
    let (belief, action) = (b.abduct(), b.action());
    let size = belief.centre.width;
    let tower = b.tower(action);
    let g = &mut b.graph;
    let read = g.concat(&[tower, action]);
    let baseline = g.output(read, 1, 0.0);
    let deviation = 0.5 / (size as f32).sqrt();
    let basis = g.dense(read, size, deviation, Init::Random(deviation));
    let moved = g.dot(basis, belief.centre);
    let mean = g.add(baseline, moved);

    let both = g.concat(&[belief.centre, action]);
    let hidden = g.hidden(both, LOADING_NETWORK_WIDTH);
    let mut loadings = vec![loading(b, hidden)];
    if let Shape::Independent { scales, .. } = belief.shape {
        loadings.push(b.graph.multiply(basis, scales));
    }
    gaussian_process(b, mean, &loadings, None)
}

/// Zᵘ is sampled, and Zʳ is integrated exactly.
fn neural(b: &mut Builder) -> Response {
    let (states, action) = (b.abduct().sampled(&mut b.graph, b.samples), b.action());
    let hidden = decode(b, states.centre, action);
    let (mean, loading) = (b.graph.output(hidden, 1, 0.0), loading(b, hidden));
    gaussian_process(b, mean, &[loading], None)
}

/// λ: inside the contract's range, or without a contract any positive number.
fn loading(b: &mut Builder, hidden: Node) -> Node {
    let g = &mut b.graph;
    let Some(contract) = b.spec.contract else {
        let raw = g.output(hidden, 1, -1.0);
        return g.positive(raw, 0.0);
    };
    let raw = g.output(hidden, 1, 0.0);
    let (share, (low, high)) = (g.map(Function::Sigmoid, raw), contract.loading);
    g.rescale(share, (high - low) as f32, low as f32)
}
