//! The event axis: the noise that each event draws afresh, and how it combines with the unit's own spread.

use super::shaped_noise::{Shape, flow, implicit};
use super::{Builder, Head, Response, UnitLaw};
use crate::learner::neural::engine::{Function, Init, Node, Role};
use crate::settings::{EventLaw, EventScale, Mechanism};

pub(super) fn add_noise(b: &mut Builder, response: &Response) -> Head {
    let spec = b.spec;
    let features = (spec.event_scale == EventScale::Heteroscedastic)
        .then(|| response.features.unwrap_or_else(|| scale_features(b)));
    let parts = if spec.event == EventLaw::Mixture { spec.event_components } else { 1 };
    let copies = response.location.copies * parts;
    // One number for each part of the event law, as the innermost copies.
    let head = |b: &mut Builder, name: &'static str, start: Init| {
        let raw = match features {
            Some(features) => b.graph.dense(features, parts, 0.1, start),
            None => b.graph.parameter(name, parts, Role::Scalar, start),
        };
        if parts == 1 {
            raw
        } else {
            b.graph.arrange(raw, 1, copies, |_, copy| (copy % parts, copy * raw.copies / copies))
        }
    };

    let scale = match (response.process, spec.contract) {
        (Some(_), Some(contract)) => {
            b.graph.constant((contract.obs_noise as f32).max(spec.architecture.smallest_event_scale))
        }
        _ if parts > 1 => {
            let raw = head(b, "event scales", Init::Spaced(-0.7, 1.0));
            b.graph.positive(raw, spec.narrowest_component as f32)
        }
        _ => {
            let raw = head(b, "rho", Init::Constant(0.0));
            b.graph.positive(raw, spec.architecture.smallest_event_scale)
        }
    };
    let (mut location, mut event_logits) = (response.location, None);
    if parts > 1 {
        let offsets = head(b, "event offsets", Init::Constant(0.0));
        location = b.graph.add(location, offsets);
        event_logits = Some(head(b, "event logits", Init::Spaced(0.5, -0.5)));
    }
    let (mut scale, mut parts) = (scale, parts);
    let event_scale = scale;
    if let Some(Shape { offsets, kernels, logits }) = shape(b, location.copies) {
        let g = &mut b.graph;
        let (offsets, kernels) = (g.multiply(scale, offsets), g.multiply(scale, kernels));
        (parts, event_logits) = (offsets.copies / location.copies, logits);
        (location, scale) =
            (g.add(location, offsets), g.rescale(kernels, 1.0, spec.narrowest_component as f32));
    }
    let freedom = (spec.event == EventLaw::StudentT).then(|| degrees_of_freedom(b));

    let g = &mut b.graph;
    let (total_scale, spread) = match (response.spread, spec.event) {
        (Some((UnitLaw::Cauchy, spread)), EventLaw::Cauchy) => (g.add(spread, scale), None),
        (Some((UnitLaw::Gaussian, spread)), EventLaw::Gaussian | EventLaw::Mixture) => {
            let both = g.concat(&[spread, scale]);
            (g.norm(both), None)
        }
        (Some((law, spread)), _) => (scale, Some((law, g.rescale(spread, 1.0, 1e-6)))),
        (None, _) => (scale, None),
    };
    Head {
        event: spec.event,
        location,
        scale: total_scale,
        event_scale,
        spread,
        freedom,
        unit_logits: response.logits,
        event_logits,
        event_parts: parts,
    }
}

fn shape(b: &mut Builder, states: usize) -> Option<Shape> {
    match b.spec.event {
        EventLaw::Flow => Some(flow(b, states)),
        // Where the unit state is sampled, each of its samples gets one of the noise.
        EventLaw::Implicit => Some(implicit(b, states.max(b.samples))),
        _ => None,
    }
}

fn scale_features(b: &mut Builder) -> Node {
    let mut inputs = vec![b.encoded()];
    if b.spec.mechanism != Mechanism::EvidenceOnly {
        inputs.push(b.action());
    }
    let inputs = b.graph.concat(&inputs);
    b.graph.hidden(inputs, b.spec.architecture.scale_network_width)
}

/// ν = 2 + softplus(·)², so that the law keeps a mean and a variance and can still come near the Gaussian.
fn degrees_of_freedom(b: &mut Builder) -> Node {
    let g = &mut b.graph;
    let raw = g.parameter("tails", 1, Role::Scalar, Init::Constant(2.5));
    let root = g.map(Function::Softplus, raw);
    let excess = g.multiply(root, root);
    g.rescale(excess, 1.0, 2.0)
}
