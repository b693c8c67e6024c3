//! A mean from separate towers for the unit and the action: g(a) + ψ(a)ᵀ state(evidence).

use super::bent::bent_product;
use crate::learner::neural::engine::{Init, Node};
use crate::learner::neural::family::Builder;

/// The gain with which the state's layer starts.
pub(super) const FIRST_STATE: f32 = 0.17;

pub(super) struct Product {
    pub mean: Node,
    /// ψ(a).
    pub basis: Node,
    /// What each coordinate of the state reads of the evidence, before any bend.
    pub readings: Node,
    /// A small hidden layer on the state and the action, for whatever else depends on both.
    pub features: Node,
}

/// Where the action has waves, each coordinate of the state has one of its own, which a network corrects.
pub(super) fn product(b: &mut Builder) -> Product {
    if b.spec.bends > 0 {
        return bent_product(b);
    }
    let size = b.spec.latent_dim;
    let (encoded, action, waves) = (b.encoded_with_skip(), b.action_alone(), b.waves(size));
    let read = waves.map_or(action, |waves| b.graph.concat(&[action, waves]));
    let tower = b.tower(read);
    let with_skip = b.graph.concat(&[tower, action]);
    let learned = b.graph.dense(with_skip, size, 1.0, Init::Random(0.5));
    let learned = b.held_back(learned);

    let g = &mut b.graph;
    let unscaled = waves.map_or(learned, |waves| g.add(waves, learned));
    let basis = g.rescale(unscaled, b.spec.architecture.basis_length / (size as f32).sqrt(), 0.0);
    let state = g.dense(encoded, size, FIRST_STATE, Init::Constant(0.0));
    // Reading the evidence here gives the unit a level: one more coordinate, whose ψ is 1.
    let additive = g.concat(&[tower, read, encoded]);
    let (baseline, moved) = (g.output(additive, 1, 0.0), g.dot(basis, state));
    let both = g.concat(&[state, action]);
    Product {
        mean: g.add(baseline, moved),
        basis,
        readings: state,
        features: g.hidden(both, b.spec.architecture.product_feature_width),
    }
}
