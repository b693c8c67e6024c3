//! What the three priors over a whole response have in common.

use crate::model::{Builder, Process, Response, Smooth, UnitLaw};
use crate::net::{Init, Node, Role};

/// λ̄: the middle of the contract's range, or without a contract a free number.
pub(super) fn constant_loading(b: &mut Builder) -> Node {
    match b.spec.contract {
        Some(contract) => b.graph.constant((0.5 * (contract.loading.0 + contract.loading.1)) as f32),
        None => {
            let raw = b.graph.parameter("loading", 1, Role::Scalar, Init::Constant(-1.0));
            b.graph.positive(raw, 0.0)
        }
    }
}

/// A Gaussian process around `mean`, whose variance is integrated exactly.
pub(super) fn gaussian_process(
    b: &mut Builder,
    mean: Node,
    loadings: &[Node],
    smooth: Option<Smooth>,
) -> Response {
    let g = &mut b.graph;
    let loadings = g.concat(loadings);
    let all = smooth.map_or(loadings, |smooth| g.concat(&[loadings, smooth.amplitude]));
    let spread = Some((UnitLaw::Gaussian, g.norm(all)));
    Response { spread, process: Some(Process { loadings, smooth }), ..Response::at(mean) }
}
