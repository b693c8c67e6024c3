//! Y*(a) = m(Zᵘ, a) + λ(Zᵘ, a) Zʳ, with Zᵘ Gaussian given the evidence and Zʳ standard normal.

use super::nonlinear::decode;
use super::prior::{gaussian_process, shared_and_fading};
use super::product::{Product, product};
use crate::learner::neural::engine::{Function, Node};
use crate::learner::neural::family::{Builder, Response};
use crate::settings::Decoder;

pub(crate) fn build(b: &mut Builder) -> Response {
    match b.spec.decoder {
        Decoder::Exact => exact(b),
        Decoder::Neural => neural(b),
    }
}

/// m = g(a) + ψ(a)ᵀZᵘ, and λ reads only the centre of Zᵘ, so that everything is Gaussian.
///
/// The coordinates of Zᵘ share one scale. A record cannot tell them apart, and with a scale each, the
/// optimiser would decide how much of a residual is carried to another action.
fn exact(b: &mut Builder) -> Response {
    let (Product { mean, basis, features }, encoded) = (product(b), b.encoded_with_skip());
    let (shared, g) = (loading(b, features), &mut b.graph);
    let raw = g.output(encoded, 1, 0.0);
    let scale = g.positive(raw, b.spec.architecture.smallest_state_scale);
    let uncertain = g.multiply(basis, scale);
    gaussian_process(b, mean, &[shared, uncertain], None)
}

/// Zᵘ is sampled. Zʳ is integrated exactly, and so are further coordinates of Zᵘ that enter linearly, as in
/// `latent`. Without those, a few samples must stand for all that is unexplained, and carry it everywhere.
fn neural(b: &mut Builder) -> Response {
    let (states, action) = (b.abduct().sampled(&mut b.graph, b.samples), b.action());
    let hidden = decode(b, states.centre, action);
    let (mean, loading) = (b.graph.output(hidden, 1, 0.0), loading(b, hidden));
    let raw = b.graph.output(hidden, 1, 0.0);
    let amplitude = b.graph.positive(raw, b.spec.architecture.smallest_state_scale);
    shared_and_fading(b, mean, loading, amplitude)
}

/// λ: inside the contract's range, or without a contract any positive number.
fn loading(b: &mut Builder, hidden: Node) -> Node {
    let g = &mut b.graph;
    let Some(contract) = b.spec.contract else {
        let raw = g.output(hidden, 1, -1.0);
        return g.positive(raw, 0.0);
    };
    let raw = g.output(hidden, 1, 0.0);
    b.loading_logit = Some(raw);
    let (share, (low, high)) = (g.map(Function::Sigmoid, raw), contract.loading);
    g.rescale(share, (high - low) as f32, low as f32)
}
