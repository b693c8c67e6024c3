//! A product of towers whose state is nonlinear in the evidence, in ways that are cheap to learn.
//!
//! One record a unit is too little for a deep network to find 64 curved functions of the evidence. Here each is a
//! curve along one direction, so its shape costs a few numbers, plus the few products that earn their place.

use super::product::{FIRST_STATE, Product};
use crate::learner::neural::engine::{Function, Graph, Init, Node, Role};
use crate::learner::neural::family::{Builder, Towers};
use crate::settings::Decoder;

/// The bends are evenly spaced within this distance of zero, in units of their own steepness.
const WIDEST_BEND: f32 = 1.5;
const BEND_SIZE: f32 = 1.0 / 3.0;
/// The standard deviation that a ridge's argument starts with.
const FIRST_FREQUENCY: f32 = 1.7;

pub(super) fn bent_product(b: &mut Builder) -> Product {
    let (size, architecture) = (b.spec.latent_dim, b.spec.architecture);
    let (evidence, action, ridges) = (b.evidence(), b.action_alone(), ridges(b));
    let read = b.graph.concat(&[action, ridges]);
    let (tower, readings) = (b.tower(read), readings(b));
    let state = bent_state(b, readings);

    let g = &mut b.graph;
    let basis = g.rescale(ridges, architecture.basis_length / (size as f32).sqrt(), 0.0);
    let tower = g.rescale(tower, architecture.held_back_beside_ridges, 0.0);
    let of_action = g.concat(&[tower, read]);
    let (baseline, level, moved) =
        (g.output(of_action, 1, 0.0), g.output(evidence, 1, 0.0), g.dot(basis, state));
    let (own, one) = (g.add(level, moved), g.constant(1.0));
    b.towers = Some(Towers { state: g.concat(&[state, level]), basis: g.concat(&[basis, one]) });
    let features = if state.copies > 1 {
        g.hidden_on_samples([state, action], architecture.product_feature_width, 1.0, Init::Random(0.1))
    } else {
        let both = g.concat(&[state, action]);
        g.hidden(both, architecture.product_feature_width)
    };
    Product { mean: g.add(baseline, own), basis, readings, features }
}

/// z, which is linear in the evidence. The neural decoder gets samples around it.
fn readings(b: &mut Builder) -> Node {
    let (evidence, size) = (b.evidence(), b.spec.latent_dim);
    let g = &mut b.graph;
    // Right angles halve the numbers to be learned, and keep two coordinates from settling on one direction.
    let centre = g.dense_as(Role::Directions(evidence.width), evidence, size, FIRST_STATE);
    if b.spec.decoder == Decoder::Exact {
        return centre;
    }
    let raw = g.parameter("sampled scales", size, Role::Bias, Init::Constant(0.0));
    let scales = g.positive(raw, b.spec.architecture.smallest_state_scale);
    let normals = g.noise(size, b.samples);
    let offsets = g.multiply(scales, normals);
    g.add(centre, offsets)
}

/// Along each learned direction of the actions, a learned mix of a soft step and a sine.
fn ridges(b: &mut Builder) -> Node {
    let (numbers, size, speed) =
        (b.numbers_of_the_action(), b.spec.latent_dim, b.spec.architecture.ridge_speed);
    let g = &mut b.graph;
    let fast = g.rescale(numbers, speed, 0.0);
    // A step is learned only where it rises, so all start in the middle. Sines must start at every phase.
    let along = g.dense_as(Role::Frequency, fast, size, FIRST_FREQUENCY / speed);
    let offsets = g.parameter("sine offsets", size, Role::Scalar, Init::Random(1.8));
    let phases = g.add(along, offsets);
    let (sines, steps) = (g.map(Function::Sine, phases), soft_step(g, along, 1.0, 0.0));
    let less_sines = g.rescale(sines, -1.0, 0.0);
    let gaps = g.add(steps, less_sines);
    let shares = g.parameter("step shares", size, Role::Bias, Init::Constant(0.5));
    let toward_steps = g.multiply(shares, gaps);
    g.add(sines, toward_steps)
}

/// φ_k = z_k (1 + p_k + Σ_l P_kl step(z_l)) + Σ_j c_kj step(z_k − t_j), with z linear in the evidence and P sparse.
fn bent_state(b: &mut Builder, straight: Node) -> Node {
    let (size, bends) = (b.spec.latent_dim, b.spec.bends);
    let (g, architecture) = (&mut b.graph, b.spec.architecture);
    let steps = soft_step(g, straight, architecture.step_sharpness, 0.0);
    let partners = g.dense_as(Role::Sparse, steps, size, 0.0);
    let products = g.multiply(straight, partners);
    let mut state = g.add(straight, products);
    for bend in 0..bends {
        let rise = rise(g, straight, architecture.bend_sharpness, (bend, bends));
        let rise = g.rescale(rise, BEND_SIZE, 0.0);
        let strengths = g.parameter("bends", size, Role::Bias, Init::Constant(0.0));
        let turned = g.multiply(strengths, rise);
        state = g.add(state, turned);
    }
    state
}

/// One of so many evenly spaced steps along each coordinate.
pub(super) fn rise(g: &mut Graph, x: Node, sharpness: f32, (step, steps): (usize, usize)) -> Node {
    let place = WIDEST_BEND * ((2 * step + 1) as f32 / steps as f32 - 1.0);
    soft_step(g, x, sharpness, place)
}

/// tanh(sharpness · x − place).
fn soft_step(g: &mut Graph, x: Node, sharpness: f32, place: f32) -> Node {
    let doubled = g.rescale(x, 2.0 * sharpness, -2.0 * place);
    let share = g.map(Function::Sigmoid, doubled);
    g.rescale(share, 2.0, -1.0)
}
