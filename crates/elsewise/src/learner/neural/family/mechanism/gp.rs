//! Y*(a) = μ(w, a) + s(w, a) G(a) + λ̄R. G has an RBF kernel on the mean network's last hidden layer.

use super::direct::mean_network;
use super::prior::{constant_loading, gaussian_process};
use crate::learner::neural::family::{Builder, Response, Smooth};

pub(crate) fn build(b: &mut Builder) -> Response {
    let (mean, features) = mean_network(b);
    let raw = b.graph.output(features, 1, 0.0);
    let (amplitude, shared) =
        (b.graph.positive(raw, b.spec.architecture.smallest_state_scale), constant_loading(b));
    gaussian_process(b, mean, &[shared], Some(Smooth { amplitude, features }))
}
