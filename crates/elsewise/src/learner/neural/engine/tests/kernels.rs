//! Matrix products, element-wise functions, particles and the optimiser, against f64 arithmetic.

use super::{instruction_sets, normals};
use crate::distribution::gaussian;
use crate::learner::neural::engine::matmul::{Start, Weights, add_outer, add_transposed, write_affine};
use crate::learner::neural::engine::noise::write_particles;
use crate::learner::neural::engine::{Adam, Function, Graph, Init, Penalty, Role};
use crate::numeric::Key;
use crate::numeric::checks::{assert_near, slope};

/// Every size of tile and remainder, and more than one panel in each direction.
#[test]
fn products_match_plain_sums_in_every_shape() {
    let mut stream = Key(1).stream();
    let shapes = [1, 3, 4, 7, 8, 14, 70]
        .into_iter()
        .flat_map(|rows| [0, 1, 5, 16, 37, 61, 131].map(|width| (rows, width)));
    for ((rows, width), columns) in
        shapes.flat_map(|shape| [16, 48, 64, 144, 160].map(|columns| (shape, columns)))
    {
        let [weights, bias, input, incoming] =
            [rows * width, rows, width * columns, rows * columns].map(|count| normals(count, &mut stream));
        let check = |found: &[f32],
                     across: usize,
                     depth: usize,
                     entry: &dyn Fn(usize, usize, usize) -> f32,
                     start: &dyn Fn(usize) -> f32| {
            for (at, &found) in found.iter().enumerate() {
                let sum: f64 = (0..depth).map(|k| f64::from(entry(at / across, at % across, k))).sum();
                assert_near!(
                    found.into(),
                    f64::from(start(at)) + sum,
                    1e-4,
                    "at {at} in {rows}, {width}, {columns}"
                );
            }
        };
        let [_, narrow, widest] = instruction_sets().map(|arch| {
            let mut affine = vec![f32::NAN; rows * columns];
            let of_span = |span| Weights { values: &weights, inputs: width, span };
            let halves = [(Start::Bias(&bias), 0..width / 3), (Start::Output, width / 3..width)];
            for (start, span) in halves.clone() {
                write_affine(arch, (&mut affine, start), of_span(span), &input, columns);
            }
            let entry = |i, j, k| weights[i * width + k] * input[k * columns + j];
            check(&affine, columns, width, &entry, &|at| bias[at / columns]);

            let mut transposed = input.clone();
            for (_, span) in halves {
                add_transposed(arch, (&mut transposed, Start::Output), of_span(span), &incoming, columns);
            }
            let entry = |i, j, k| weights[k * width + i] * incoming[k * columns + j];
            check(&transposed, columns, rows, &entry, &|at| input[at]);
            add_transposed(arch, (&mut transposed, Start::Zero), of_span(0..width), &incoming, columns);
            check(&transposed, columns, rows, &entry, &|_| 0.0);

            let mut outer = weights.clone();
            add_outer(arch, &mut outer, &incoming, &input, columns);
            let entry = |i, j, k| incoming[i * columns + k] * input[j * columns + k];
            check(&outer, width, columns, &entry, &|at| weights[at]);
            [affine, transposed, outer]
        });
        assert!(narrow == widest, "the width of a vector changes a bit in {rows}, {width}, {columns}");
    }
}

#[test]
fn functions_and_slopes_match_their_definitions() {
    let definition = |function: Function, x: f64| match function {
        Function::Gelu => x * gaussian::cdf(x),
        Function::Softplus => x.max(0.0) + (-x.abs()).exp().ln_1p(),
        Function::Sigmoid => 1.0 / (1.0 + (-x).exp()),
        Function::Sine => x.sin(),
        Function::Abs => x.abs(),
        Function::Root => x.sqrt(),
    };
    let grid: Vec<f32> = (-2000..2000).map(|step| (0.003 * (step as f32 + 0.5)).sinh()).collect();
    for function in
        [Function::Gelu, Function::Softplus, Function::Sigmoid, Function::Sine, Function::Abs, Function::Root]
    {
        let inputs: Vec<f32> =
            grid.iter().map(|&x| if function == Function::Root { x.abs() } else { x }).collect();
        for arch in instruction_sets() {
            let (mut values, mut slopes) = (inputs.clone(), vec![0.0; inputs.len()]);
            function.apply(arch, &mut values, &mut slopes);
            for ((&x, value), found_slope) in inputs.iter().zip(values).zip(slopes) {
                let (x, exact) = (f64::from(x), |x| definition(function, x));
                let (tolerance, exact_slope) = (1e-6 * x.abs().max(1.0), slope(exact, x, 1e-6));
                assert_near!(value.into(), exact(x), tolerance, "for {function:?} at {x}");
                assert_near!(
                    found_slope.into(),
                    exact_slope,
                    tolerance * exact_slope.abs().max(1.0),
                    "for {function:?} at {x}"
                );
            }
        }
    }
}

/// A scale must keep its digits however small it gets, since its logarithm enters the loss.
#[test]
fn softplus_keeps_its_relative_precision() {
    let inputs: Vec<f32> = (0..64).map(|step| -0.5 * step as f32).collect();
    let (mut values, mut slopes) = (inputs.clone(), inputs.clone());
    Function::Softplus.apply(pulp::Arch::new(), &mut values, &mut slopes);
    for (&x, value) in inputs.iter().zip(values) {
        assert_near!(f64::from(value) / f64::from(x).exp().ln_1p(), 1.0, 3e-6, "at {x}");
    }
}

#[test]
fn particles_have_the_moments_of_independent_normals() {
    for (count, width) in [(2, 3), (3, 2), (16, 4), (16, 40), (128, 16)] {
        let mut particles = vec![0.0; count * width];
        write_particles(&mut particles, count, &mut Key(2).stream());
        let moment = |i: usize, j: usize| {
            (0..count).map(|k| f64::from(particles[i * count + k] * particles[j * count + k])).sum::<f64>()
                / count as f64
        };
        for (i, coordinate) in particles.chunks(count).enumerate() {
            assert_near!(f64::from(coordinate.iter().sum::<f32>()) / count as f64, 0.0, 1e-3);
            assert_near!(moment(i, i), 1.0, 1e-5);
            (i - i % (count - 1)..i)
                .for_each(|j| assert_near!(moment(i, j), 0.0, 1e-3, "{count} by {width}"));
        }
    }
}

fn one_of_each_role() -> Graph {
    let mut graph = Graph::default();
    for role in [Role::Weight, Role::Bias, Role::Scalar, Role::Gate] {
        graph.parameter("", 1, role, Init::Constant(1.0));
    }
    graph
}

#[test]
fn the_optimiser_follows_adams_formula() {
    let (graph, mut stream) = (one_of_each_role(), Key(3).stream());
    let mut adam = Adam::new(&graph, vec![1.0; 4]);
    let (mut value, mut mean, mut square) = (1.0, 0.0, 0.0);
    for step in 1..=200 {
        let slope = 0.5 + stream.uniform();
        adam.gradient.fill(slope as f32);
        adam.step(1e-3, Penalty::default(), 10.0);
        (mean, square) = (0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope * slope);
        value -= 1e-3 * mean / (1.0 - 0.9f64.powi(step)) / (square / (1.0 - 0.99f64.powi(step))).sqrt();
        assert_near!(adam.parameters[0].into(), value, 1e-5);
    }
    assert!(adam.parameters[0] < adam.average[0] && adam.average[0] < adam.parameters[0] + 0.012);
}

#[test]
fn penalties_shrink_weights_and_close_gates_and_spare_the_rest() {
    let graph = one_of_each_role();
    let mut adam = Adam::new(&graph, vec![1.0; 4]);
    (0..100).for_each(|_| adam.step(0.01, Penalty { decay: 1.0, sparsity: 0.5 }, 1.0));
    for (found, expected) in adam.parameters.iter().zip([0.99f64.powi(100), 1.0, 1.0, 0.0]) {
        assert_near!(f64::from(*found), expected, 1e-5);
    }
}

#[test]
fn directions_come_to_right_angles_and_shrink_as_weights_do() {
    let mut graph = Graph::default();
    graph.parameter("", 6, Role::Directions(3), Init::Constant(0.0));
    let mut adam = Adam::new(&graph, vec![3.0, 4.0, 0.0, 0.0, 2.0, 0.0]);
    (0..200).for_each(|_| adam.step(0.01, Penalty { decay: 0.5, sparsity: 0.0 }, 1.0));
    let (one, other) = adam.parameters.split_at(3);
    let products =
        [(one, other), (one, one), (other, other)].map(|(left, right)| crate::numeric::dot(left, right));
    for (found, expected) in products.into_iter().zip([0.0, 25.0, 4.0]) {
        assert_near!(found, expected * 0.995f64.powi(400), 1e-3);
    }
}

#[test]
fn a_gradient_that_is_not_finite_is_dropped() {
    let graph = one_of_each_role();
    let mut adam = Adam::new(&graph, vec![1.0; 4]);
    adam.gradient.copy_from_slice(&[1.0, f32::NAN, 1.0, f32::INFINITY]);
    adam.step(0.01, Penalty::default(), 1.0);
    assert_eq!((adam.parameters, adam.gradient), (vec![1.0; 4], vec![0.0; 4]));
}
