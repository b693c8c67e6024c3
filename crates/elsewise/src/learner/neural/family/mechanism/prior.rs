//! What the three priors over a whole response have in common.

use std::f32::consts::FRAC_PI_2;

use crate::data::Coding;
use crate::learner::neural::engine::{Feature, Function, Init, Node, Role};
use crate::learner::neural::family::{Builder, Process, Response, Smooth, UnitLaw};
use crate::numeric::Key;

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

/// A shared state, and a part of the given amplitude whose direction turns with the action.
///
/// A record fixes the length of a loading and never its direction. Left to the optimiser, the direction
/// is the same under every action, and the whole of a unit's residual is carried over.
pub(super) fn shared_and_fading(b: &mut Builder, mean: Node, shared: Node, amplitude: Node) -> Response {
    let direction = turning_direction(b);
    let g = &mut b.graph;
    let fading = g.multiply(amplitude, direction);
    let process = Process { loadings: g.concat(&[shared, fading]), smooth: None };
    Response { process: Some(process), ..gaussian_process(b, mean, &[shared, amplitude], None) }
}

/// Sines and cosines of fixed directions of the action: a unit vector, whose products approach an RBF kernel.
fn turning_direction(b: &mut Builder) -> Node {
    let (actions, first) = (&b.encoding.actions, b.encoding.first_action());
    let features = actions.iter().zip(first..).flat_map(|(action, column)| match &action.variable.coding {
        Coding::Numbers(_) => vec![Feature::Value { column }],
        Coding::Categories(categories) => (0..categories.names.len())
            .map(|code| Feature::Equals { column, value: code as f32, offset: 0.0 })
            .collect(),
    });
    // Two standardised numbers, like the indicators of two categories, are a squared distance of 2 apart.
    let frequency = 1.0 / (b.spec.architecture.fading * (2.0 * actions.len().max(1) as f64).sqrt());
    let (g, mut stream) = (&mut b.graph, Key(0).with_text("fading").stream());
    let mut phases = g.constant(0.0);
    for feature in features {
        let normals = stream.stratified_normals(b.spec.architecture.fading_frequencies);
        let rates: Vec<Node> = normals.iter().map(|normal| g.constant((frequency * normal) as f32)).collect();
        let (rates, value) = (g.concat(&rates), g.features(vec![feature]));
        let turn = g.multiply(rates, value);
        phases = g.add(phases, turn);
    }
    let ahead = g.rescale(phases, 1.0, FRAC_PI_2);
    let both = g.concat(&[phases, ahead]);
    let waves = g.map(Function::Sine, both);
    g.rescale(waves, (phases.width as f32).sqrt().recip(), 0.0)
}
