//! Y*(a) = f(z, a) + h(z, a)ᵀz′ + λ̄R. z is sampled; z′ and R are integrated exactly.

use super::nonlinear::decode;
use super::prior::{constant_loading, shared_and_fading};
use crate::learner::neural::family::{Builder, Response};

/// One network gives f and the length of h.
pub(crate) fn build(b: &mut Builder) -> Response {
    let (states, action) = (b.abduct().sampled(&mut b.graph, b.samples), b.action());
    let hidden = decode(b, states.centre, action);
    let (mean, raw) = (b.graph.output(hidden, 1, 0.0), b.graph.output(hidden, 1, 0.0));
    let (amplitude, shared) =
        (b.graph.positive(raw, b.spec.architecture.smallest_state_scale), constant_loading(b));
    shared_and_fading(b, mean, shared, amplitude)
}
