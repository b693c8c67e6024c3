//! Y*(a) = m(Zᵘ, a) + λ(Zᵘ, a) Zʳ, with Zᵘ Gaussian given the evidence and Zʳ standard normal.

use super::bent::rise;
use super::nonlinear::decode;
use super::prior::{gaussian_process, shared_and_fading};
use super::product::{Product, product};
use crate::learner::neural::engine::{Function, Init, Node, Role};
use crate::learner::neural::family::{Builder, Response};
use crate::settings::StateVariance;

pub(crate) fn build(b: &mut Builder) -> Response {
    if b.spec.has_exact_state() { on_towers(b) } else { on_one_network(b) }
}

/// m = g(a) + ψ(a)ᵀZᵘ. Under the exact decoder λ reads only the centre of Zᵘ, so that everything is Gaussian.
///
/// Under the neural one that centre is itself a sample, bent by the unit's tower. What the samples leave is still
/// integrated exactly, and along the same ψ, so it does no harm that a sampled likelihood favours that part.
fn on_towers(b: &mut Builder) -> Response {
    let (Product { mean, basis, readings, features }, encoded) = (product(b), b.encoded_with_skip());
    let shared = loading(b, features);
    let raw = b.graph.output(encoded, 1, 0.0);
    let mut scales = b.graph.positive(raw, b.spec.architecture.smallest_state_scale);
    if b.spec.state_variance == StateVariance::Each {
        let factors = own_factors(b, readings);
        scales = b.graph.multiply(scales, factors);
    }
    let uncertain = b.graph.multiply(basis, scales);
    gaussian_process(b, mean, &[shared, uncertain], None)
}

/// Each coordinate's factor on the common scale: a curve in what that coordinate reads, which the penalty draws to 1.
///
/// One record a unit shows how the variance changes with the action, and so with each ψ_k. The more coordinates
/// share that variance, the less it tells of each, and the flatter the curves are held.
fn own_factors(b: &mut Builder, readings: Node) -> Node {
    let (g, architecture, size) = (&mut b.graph, b.spec.architecture, readings.width);
    let levels = g.parameter("own scales", size, Role::Weight, Init::Constant(0.0));
    let mut factors = g.rescale(levels, architecture.own_scale_speed, 1.0);
    for step in 0..architecture.scale_steps {
        let rise = rise(g, readings, architecture.bend_sharpness, (step, architecture.scale_steps));
        let rise = g.rescale(rise, architecture.scale_step_speed / (size as f32).sqrt(), 0.0);
        let strengths = g.parameter("scale steps", size, Role::Weight, Init::Constant(0.0));
        let moved = g.multiply(strengths, rise);
        factors = g.add(factors, moved);
    }
    factors
}

/// Zᵘ is sampled. Zʳ is integrated exactly, and so are further coordinates of Zᵘ that enter linearly, as in
/// `latent`. Without those, a few samples must stand for all that is unexplained, and carry it everywhere.
fn on_one_network(b: &mut Builder) -> Response {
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
