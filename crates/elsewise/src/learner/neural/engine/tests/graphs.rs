//! Whole graphs: their algebra, and what a row's result may not depend on.

use super::{instruction_sets, normals};
use crate::learner::neural::engine::{Feature, Function, Graph, Init, Node, NoiseSource, Role, Workspace};
use crate::numeric::Key;
use crate::numeric::checks::{assert_near, assert_share_below};

fn columns(graph: &mut Graph, columns: std::ops::Range<usize>) -> Node {
    graph.features(columns.map(|column| Feature::Value { column }).collect())
}

/// Each copy of `node` in turn, for one row.
fn evaluate(graph: &Graph, node: Node, row: &[f32]) -> Vec<f64> {
    let mut workspace = Workspace::new(graph, &[node], row.len(), 1);
    workspace.load(std::iter::once(row));
    workspace.forward(&[]);
    let entries = (0..node.copies).flat_map(|copy| (0..node.width).map(move |feature| (copy, feature)));
    entries.map(|(copy, feature)| workspace.value(node, feature, (copy, node.copies), 0)).collect()
}

#[test]
fn algebra_matches_values_worked_by_hand() {
    let mut g = Graph::default();
    let (matrix, pair, triple) = (columns(&mut g, 0..6), columns(&mut g, 2..4), columns(&mut g, 0..3));
    let (pairs, singles) = (g.split_into_copies(matrix, 3), g.split_into_copies(matrix, 6));
    let cases: [(Node, &[f64]); 7] = [
        (g.apply(matrix, 2, triple), &[14.0, 32.0]),
        (g.apply_transposed(matrix, 3, pair), &[19.0, 26.0, 33.0]),
        (g.norm(pair), &[5.0]),
        (g.dot(pairs, pair), &[11.0, 25.0, 39.0]),
        (g.add(pairs, singles), &[2.0, 3.0, 3.0, 4.0, 6.0, 7.0, 7.0, 8.0, 10.0, 11.0, 11.0, 12.0]),
        (g.concat(&[pair, pairs]), &[3.0, 4.0, 1.0, 2.0, 3.0, 4.0, 3.0, 4.0, 3.0, 4.0, 5.0, 6.0]),
        (g.slice(pairs, 1, 1), &[2.0, 4.0, 6.0]),
    ];
    for (node, expected) in cases {
        assert_eq!(evaluate(&g, node, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), expected);
    }
}

#[test]
fn features_read_numbers_and_blanks() {
    let mut graph = Graph::default();
    let features = graph.features(vec![
        Feature::Value { column: 0 },
        Feature::Squashed { column: 0, limit: 4.0 },
        Feature::Blank { column: 0 },
        Feature::Ramp { column: 0, from: 0.0, to: 4.0 },
        Feature::Step { column: 0, from: -2.0, to: 2.0 },
        Feature::Equals { column: 0, value: 3.0, offset: 0.25 },
    ]);
    for (x, expected) in
        [(3.0, [3.0, 2.4, 0.0, 0.25, 0.3, 0.75]), (f32::NAN, [0.0, 0.0, 1.0, -0.5, 0.0, 0.0])]
    {
        for (found, expected) in evaluate(&graph, features, &[x]).into_iter().zip(expected) {
            assert_near!(found, expected, 1e-6);
        }
    }
}

/// Six columns of numbers and one of codes, through every kind of operation.
fn every_operation() -> (Graph, Node) {
    let mut g = Graph::default();
    let (numbers, embedded) = (columns(&mut g, 0..6), g.lookup(6, 3, 2));
    let inputs = g.concat(&[numbers, embedded]);
    let hidden = g.hidden(inputs, 37);
    let (raw, noise) = (g.dense(hidden, 5, 1.0, Init::Random(1.0)), g.noise(5, 4));
    let scales = g.positive(raw, 0.1);
    let samples = g.multiply(scales, noise);
    let decoded = g.hidden(samples, 19);
    let weights = g.parameter("weights", 19, Role::Weight, Init::Random(1.0));
    let sum = g.dot(decoded, weights);
    let output = g.map(Function::Sine, sum);
    (g, output)
}

fn rows(count: usize) -> Vec<Vec<f32>> {
    let mut stream = Key(1).stream();
    (0..count).map(|row| [normals(6, &mut stream), vec![(row % 3) as f32]].concat()).collect()
}

/// Each row's first output, and the gradient of their sum.
fn run(rows: &[Vec<f32>], arch: pulp::Arch) -> (Vec<f64>, Vec<f32>) {
    let (graph, output) = every_operation();
    let parameters = graph.initial_parameters(&mut Key(2).stream());
    let mut workspace = Workspace::new(&graph, &[output], 7, rows.len()).with_gradients();
    let (mut outputs, mut gradient) = (Vec::new(), vec![0.0; parameters.len()]);
    workspace.arch = arch;
    workspace.fix_noise(Key(3));
    for tile in rows.chunks(workspace.rows()) {
        workspace.load(tile.iter().map(Vec::as_slice));
        workspace.forward(&parameters);
        for row in 0..tile.len() {
            outputs.push(workspace.value(output, 0, (0, 4), row));
            workspace.add_gradient(output, 0, (0, 4), row, 1.0);
        }
        workspace.backward(&parameters, &mut gradient);
    }
    (outputs, gradient)
}

#[test]
fn the_portable_path_agrees_with_the_vector_path() {
    let [portable, narrow, vector] = instruction_sets().map(|arch| run(&rows(50), arch));
    assert_eq!(narrow, vector);
    for (portable, vector) in portable.0.into_iter().zip(vector.0) {
        assert_near!(portable, vector, 2e-5);
    }
    assert!(portable.1.iter().all(|slope| *slope != 0.0));
    for (portable, vector) in portable.1.into_iter().zip(vector.1) {
        assert_near!(portable.into(), vector.into(), 2e-4 * f64::from(vector.abs().max(1.0)));
    }
}

#[test]
fn a_rows_result_has_the_same_bits_in_any_batch() {
    let (rows, arch) = (rows(300), pulp::Arch::new());
    let together = run(&rows, arch).0;
    for row in [0, 7, 16, 299] {
        assert_eq!(run(&rows[row..=row], arch).0, [together[row]]);
    }
}

#[test]
fn a_backward_pass_leaves_nothing_behind_for_the_next() {
    let (graph, output) = every_operation();
    let (parameters, rows) = (graph.initial_parameters(&mut Key(2).stream()), rows(16));
    let mut workspace = Workspace::new(&graph, &[output], 7, rows.len()).with_gradients();
    workspace.fix_noise(Key(3));
    workspace.load(rows.iter().map(Vec::as_slice));
    let [first, second] = [(); 2].map(|()| {
        let mut gradient = vec![0.0; parameters.len()];
        workspace.forward(&parameters);
        (0..rows.len()).for_each(|row| workspace.add_gradient(output, 0, (0, 4), row, 1.0));
        workspace.backward(&parameters, &mut gradient);
        gradient
    });
    assert!(workspace.overwritten.contains(&true));
    assert_eq!(first, second);
}

#[test]
fn training_noise_is_normal_and_comes_in_mirrored_pairs() {
    let mut graph = Graph::default();
    let noise = graph.noise(2, 5);
    let (mut workspace, mut source) =
        (Workspace::new(&graph, &[noise], 0, 64), NoiseSource::new(&graph, Key(4)));
    let mut draws = Vec::new();
    for _ in 0..100 {
        workspace.draw_noise(&mut source);
        for row in 0..workspace.rows() {
            let sample = |copy| workspace.value(noise, 1, (copy, 5), row);
            assert_eq!((sample(0), sample(2)), (-sample(1), -sample(3)));
            draws.extend([sample(0), sample(2), sample(4)]);
        }
    }
    for (score, level) in [(-1.959_964, 0.025), (0.0, 0.5), (1.0, 0.841_345)] {
        assert_share_below(&draws, score, level, "noise");
    }
}

/// As the default network is built: gated features of columns 0 to 4, and an action in column 5.
fn gated(gates: Role) -> (Graph, Node) {
    let mut g = Graph::default();
    let (features, action) = (columns(&mut g, 0..5), columns(&mut g, 5..6));
    let gates = g.parameter("gates", 3, gates, Init::Random(1.0));
    let evidence = g.contract(features, gates, 5, (0..5).map(|feature| (feature, feature, feature / 2)));
    let inputs = g.concat(&[evidence, action]);
    let hidden = g.hidden(inputs, 7);
    let read = g.concat(&[evidence, hidden, action, evidence]);
    let (line, square) = (g.dense(read, 1, 1.0, Init::Random(1.0)), g.dot(evidence, evidence));
    let output = g.add(line, square);
    (g, output)
}

#[test]
fn a_gates_gradient_from_the_weights_is_the_one_that_goes_back_through_the_layer() {
    let [short, long] = [Role::Gate, Role::Bias].map(|role| {
        let ((graph, output), rows) = (gated(role), rows(32));
        let parameters = graph.initial_parameters(&mut Key(2).stream());
        let mut workspace = Workspace::new(&graph, &[output], 7, 16).with_gradients();
        assert_eq!(workspace.needs.iter().any(|needs| !needs.gates.is_empty()), role == Role::Gate);
        let mut gradient = vec![0.0; parameters.len()];
        for tile in rows.chunks(16) {
            workspace.load(tile.iter().map(Vec::as_slice));
            workspace.forward(&parameters);
            (0..16).for_each(|row| workspace.add_gradient(output, 0, (0, 1), row, 1.0));
            workspace.backward(&parameters, &mut gradient);
        }
        gradient
    });
    for (short, long) in short.into_iter().zip(long) {
        assert_near!(short.into(), long.into(), 1e-4 * f64::from(long.abs().max(1.0)));
    }
}

#[test]
fn sharing_the_work_on_the_evidence_changes_no_answer() {
    for (graph, output) in [gated(Role::Gate), every_operation()] {
        let (parameters, mut rows) = (graph.initial_parameters(&mut Key(2).stream()), rows(16));
        let [mut whole, shared] = [(); 2].map(|()| Workspace::new(&graph, &[output], 7, 16));
        let mut shared = shared.varying_from(5);
        [&mut whole, &mut shared].into_iter().for_each(|workspace| workspace.fix_noise(Key(3)));
        shared.share(rows.iter().map(Vec::as_slice), &parameters);
        for action in [-1.0, 0.3, 2.0] {
            rows.iter_mut().for_each(|row| row[5] = action);
            shared.vary(rows.iter().map(Vec::as_slice), &parameters);
            whole.load(rows.iter().map(Vec::as_slice));
            whole.forward(&parameters);
            for row in 0..16 {
                let [found, expected] =
                    [&shared, &whole].map(|one| one.value(output, 0, (0, output.copies), row));
                assert_near!(found, expected, 1e-5);
            }
        }
    }
}
