//! Event laws of a learned shape, which all events share. Each comes out as a mixture of narrow Gaussian laws, so
//! that counts, bounds, censoring and every answer treat it as they treat any other.

use super::Builder;
use crate::distribution::gaussian;
use crate::learner::neural::engine::{Function, Init, Node, Role};

/// A flow reads its normal source between minus this and this, which leaves out one draw in 16,000.
const WIDEST_SOURCE: f32 = 4.0;
/// The standard deviation of a slice's kernel, in widths of the slice. Equal slices then add up to a density that
/// ripples by less than 0.2%.
const KERNEL_OF_A_SLICE: f32 = 0.6;
/// The outermost slices stand for all that lies beyond. With a narrow kernel, one far outcome would rule the fit.
const KERNEL_OF_A_TAIL: f32 = 6.0;
const LEAST_SLOPE: f32 = 0.01;

/// A standard law: each copy is one Gaussian component.
pub(super) struct Shape {
    pub offsets: Node,
    pub kernels: Node,
    /// Without them, all components weigh the same.
    pub logits: Option<Node>,
}

/// E = T(Z), with T increasing and linear on each slice of the standard normal Z, and centred near zero.
/// The shape is repeated for each of `states` copies of the location.
pub(super) fn flow(b: &mut Builder, states: usize) -> Shape {
    let (slices, knots) = (b.spec.architecture.noise_slices, b.spec.architecture.noise_knots);
    let (g, step) = (&mut b.graph, 2.0 * WIDEST_SOURCE / slices as f32);
    let place = |at: usize, count: usize| (at as f32 + 0.5) / count as f32;
    let sources = (0..slices).map(|slice| WIDEST_SOURCE * (2.0 * place(slice, slices) - 1.0));
    let log_weights: Vec<f32> = sources.map(|source| gaussian::log_density(source.into()) as f32).collect();
    let total: f32 = log_weights.iter().map(|log| log.exp()).sum();

    let mut smooth = |name: &'static str, role: Role, start: f32| {
        let at_knots = g.parameter(name, knots, role, Init::Constant(start));
        g.combine(at_knots, slices, |slice, knot| {
            let position = (place(slice, slices) * knots as f32 - 0.5).clamp(0.0, (knots - 1) as f32);
            (1.0 - (position - knot as f32).abs()).max(0.0)
        })
    };
    // The cuts between slices move too, or a hump could hold only the chance of a whole number of them.
    let (roots, tilts) = (smooth("flow slopes", Role::Scalar, 1.0), smooth("flow cuts", Role::Bias, 0.0));
    let squares = g.multiply(roots, roots);
    let widths = g.rescale(squares, step, step * LEAST_SLOPE);
    // A slice's middle lies above all of each earlier slice, and half of its own.
    let above = |slice: usize, other: usize| 0.5 * (f32::from(other < slice) + f32::from(other <= slice));
    let on_average = |other: usize| {
        (0..slices).map(|slice| log_weights[slice].exp() / total * above(slice, other)).sum::<f32>()
    };
    let offsets = g.combine(widths, slices, |slice, other| above(slice, other) - on_average(other));
    let kernel =
        |slice: usize| if slice == 0 || slice + 1 == slices { KERNEL_OF_A_TAIL } else { KERNEL_OF_A_SLICE };
    let kernels = g.combine(widths, slices, |slice, other| kernel(slice) * f32::from(other == slice));
    let logits: Vec<Node> = log_weights.iter().map(|&log| g.constant(log)).collect();
    let logits = g.concat(&logits);
    let logits = g.add(logits, tilts);

    let [offsets, kernels, logits] = [offsets, kernels, logits]
        .map(|node| g.arrange(node, 1, states * slices, |_, copy| (copy % slices, 0)));
    Shape { offsets, kernels, logits: Some(logits) }
}

/// E = G(ξ) + h ε, with G a small network on two normal numbers. It has no density of its own, so the likelihood is a
/// kernel estimate on `copies` samples.
pub(super) fn implicit(b: &mut Builder, copies: usize) -> Shape {
    let g = &mut b.graph;
    let sources = g.noise(2, copies);
    let first = g.slice(sources, 0, 1);
    // Without offsets every step is odd, and the law could not begin to lean.
    let hidden = g.dense(sources, b.spec.architecture.implicit_noise_width, 3.0, Init::Random(2.0));
    let hidden = g.map(Function::Sigmoid, hidden);
    let bent = g.dense_as(Role::Scalar, hidden, 1, 0.1);
    let slope = g.parameter("implicit slope", 1, Role::Scalar, Init::Constant(0.9));
    let straight = g.multiply(slope, first);
    let raw = g.parameter("implicit kernel", 1, Role::Scalar, Init::Constant(-0.7));
    Shape { offsets: g.add(straight, bent), kernels: g.positive(raw, LEAST_SLOPE), logits: None }
}
