//! Each operation's value and gradient.
//!
//! `pulp` compiles a pass once for each instruction set and picks one at run time. That only reaches code
//! that is inlined into `with_simd`, hence the plain loops and `#[inline(always)]` throughout.

use pulp::{Simd, WithSimd};

use super::Workspace;
use super::graph::Op;
use super::matmul::{Start, Weights, add_outer, add_transposed, write_affine};
use super::needs::Needs;
use super::runs::{add_products, add_scaled, fill_runs, multiply, sum, write_products, write_scaled};
use super::sharing::{Pass, Sharing, spans};

pub(super) struct Forward<'a, 'g> {
    pub workspace: &'a mut Workspace<'g>,
    pub parameters: &'a [f32],
    pub pass: Pass,
}

impl WithSimd for Forward<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { workspace, parameters, pass } = self;
        let Workspace { graph, rows, arch, columns, values, slopes, sharing, .. } = workspace;
        let (rows, Sharing { varies, shared_sums, .. }) = (*rows, sharing);
        for (node, op) in &graph.steps {
            let (earlier, rest) = values.split_at_mut(node.id);
            let output = &mut rest[0][..];
            if output.is_empty() {
                continue;
            }
            let is_due = |run: usize| pass.computes(varies, node.id, run);
            let is_in_parts = pass != Pass::Whole && !shared_sums[node.id].is_empty();
            match op {
                Op::Dense { input, weights, bias, .. } if is_in_parts && pass == Pass::Shared => {
                    let mut start = Start::Bias(&parameters[bias.clone()]);
                    for span in spans(&varies[input.id], false) {
                        let weights =
                            Weights { values: &parameters[weights.clone()], inputs: input.width, span };
                        let sums =
                            (&mut shared_sums[node.id][..], std::mem::replace(&mut start, Start::Output));
                        write_affine(*arch, sums, weights, &earlier[input.id], rows);
                    }
                }
                // Only sums and products have runs of both kinds.
                _ if !matches!(op, Op::Sums { .. } | Op::Products { .. }) && !is_due(0) => {}
                Op::Noise => {}
                Op::Features(features) => {
                    for (feature, run) in features.iter().zip(output.chunks_exact_mut(rows)) {
                        feature.write(columns, run);
                    }
                }
                Op::Parameter(range) => fill_runs(simd, output, &parameters[range.clone()]),
                Op::Lookup { column, vectors } => {
                    output.fill(0.0);
                    for (row, start) in looked_up(run(columns, *column, rows), node.width) {
                        for (feature, &value) in
                            parameters[vectors.clone()][start..][..node.width].iter().enumerate()
                        {
                            output[feature * rows + row] = value;
                        }
                    }
                }
                Op::Dense { input, weights, bias, shift, activation } => {
                    let of_span =
                        |span| Weights { values: &parameters[weights.clone()], inputs: input.width, span };
                    if is_in_parts {
                        output.copy_from_slice(&shared_sums[node.id]);
                        for span in spans(&varies[input.id], true) {
                            write_affine(
                                *arch,
                                (output, Start::Output),
                                of_span(span),
                                &earlier[input.id],
                                rows,
                            );
                        }
                    } else {
                        let (start, all) = (Start::Bias(&parameters[bias.clone()]), of_span(0..input.width));
                        write_affine(*arch, (output, start), all, &earlier[input.id], node.copies * rows);
                    }
                    if let Some(shift) = shift {
                        let features = output.chunks_exact_mut(node.copies * rows);
                        for (copies, shift) in features.zip(earlier[shift.id].chunks_exact(rows)) {
                            for copy in copies.chunks_exact_mut(rows) {
                                add_scaled(simd, copy, 1.0, shift);
                            }
                        }
                    }
                    if let Some(function) = activation {
                        function.apply(*arch, output, &mut slopes[node.id]);
                    }
                }
                Op::Map { input, function } => {
                    output.copy_from_slice(&earlier[input.id]);
                    function.apply(*arch, output, &mut slopes[node.id]);
                }
                Op::Sums { constant, summands } if summands.is_empty() => output.fill(*constant),
                Op::Sums { constant, summands } => {
                    let mut last = usize::MAX;
                    for term in summands {
                        if !is_due(term.to) {
                            continue;
                        }
                        let (sums, values) =
                            (run_mut(output, term.to, rows), run(&earlier[term.source], term.from, rows));
                        if std::mem::replace(&mut last, term.to) == term.to {
                            add_scaled(simd, sums, term.factor, values);
                        } else {
                            write_scaled(simd, sums, (term.factor, *constant), values);
                        }
                    }
                }
                // What no product goes to stays at the zero that it started with.
                Op::Products { left, right, products } => {
                    for term in products {
                        if !is_due(term.to) {
                            continue;
                        }
                        let left = run(&earlier[left.id], term.from_left, rows);
                        let right = run(&earlier[right.id], term.from_right, rows);
                        let sums = run_mut(output, term.to, rows);
                        if term.is_first {
                            write_products(simd, sums, left, right);
                        } else {
                            add_products(simd, sums, left, right);
                        }
                    }
                }
            }
        }
    }
}

pub(super) struct Backward<'a, 'g> {
    pub workspace: &'a mut Workspace<'g>,
    pub parameters: &'a [f32],
    pub gradient: &'a mut [f32],
}

impl WithSimd for Backward<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { workspace, parameters, gradient } = self;
        let Workspace {
            graph,
            rows,
            arch,
            columns,
            values,
            slopes,
            gradients,
            overwritten,
            needs,
            of_weights,
            ..
        } = workspace;
        let rows = *rows;
        for (node, op) in graph.steps.iter().rev() {
            let (earlier, rest) = gradients.split_at_mut(node.id);
            let incoming = &mut rest[0][..];
            if incoming.is_empty() {
                continue;
            }
            let Needs { runs: is_needed, span, gates } = &needs[node.id];
            match op {
                Op::Features(_) | Op::Noise => {}
                Op::Parameter(range) => {
                    let runs = incoming.chunks_exact(incoming.len() / range.len());
                    for (run, total) in runs.zip(&mut gradient[range.clone()]) {
                        *total += sum(simd, run);
                    }
                }
                Op::Lookup { column, vectors } => {
                    for (row, start) in looked_up(run(columns, *column, rows), node.width) {
                        for (feature, total) in
                            gradient[vectors.clone()][start..][..node.width].iter_mut().enumerate()
                        {
                            *total += incoming[feature * rows + row];
                        }
                    }
                }
                Op::Dense { input, weights, bias, shift, .. } => {
                    let columns = node.copies * rows;
                    // A feature at a time, while it is in the first-level cache.
                    let mut slopes = slopes[node.id].chunks_exact(columns);
                    for (feature, total) in
                        incoming.chunks_exact_mut(columns).zip(&mut gradient[bias.clone()])
                    {
                        multiply(simd, feature, slopes.next().unwrap_or_default());
                        *total += sum(simd, feature);
                    }
                    if let Some(shift) = shift {
                        let features = incoming.chunks_exact(node.copies * rows);
                        for (copies, sums) in features.zip(earlier[shift.id].chunks_exact_mut(rows)) {
                            for copy in copies.chunks_exact(rows) {
                                add_scaled(simd, sums, 1.0, copy);
                            }
                        }
                    }
                    let own = &parameters[weights.clone()];
                    if gates.is_empty() {
                        add_outer(
                            *arch,
                            &mut gradient[weights.clone()],
                            incoming,
                            &values[input.id],
                            columns,
                        );
                    } else {
                        let (slopes, by_input) =
                            of_weights[..own.len() + input.width].split_at_mut(own.len());
                        add_outer(*arch, slopes, incoming, &values[input.id], columns);
                        move_slopes(slopes, own, (&mut gradient[weights.clone()], by_input));
                        for &(feature, gate) in gates {
                            // The optimiser keeps every gate off zero.
                            gradient[gate] += by_input[feature] / parameters[gate];
                        }
                        by_input.fill(0.0);
                    }
                    if !earlier[input.id].is_empty() && !span.is_empty() {
                        let weights = Weights { values: own, inputs: input.width, span: span.clone() };
                        let start = if overwritten[input.id] { Start::Zero } else { Start::Output };
                        add_transposed(*arch, (&mut earlier[input.id], start), weights, incoming, columns);
                    }
                }
                Op::Map { input, .. } => {
                    add_products(simd, &mut earlier[input.id], incoming, &slopes[node.id])
                }
                Op::Sums { summands, .. } => {
                    for term in summands {
                        if is_needed[term.to] && !earlier[term.source].is_empty() {
                            let sums = run_mut(&mut earlier[term.source], term.from, rows);
                            add_scaled(simd, sums, term.factor, run(incoming, term.to, rows));
                        }
                    }
                }
                Op::Products { left, right, products } => {
                    for term in products {
                        let (left, right) = ((left.id, term.from_left), (right.id, term.from_right));
                        for (this, other) in [(left, right), (right, left)] {
                            if !earlier[this.0].is_empty() {
                                let sums = run_mut(&mut earlier[this.0], this.1, rows);
                                add_products(
                                    simd,
                                    sums,
                                    run(incoming, term.to, rows),
                                    run(&values[other.0], other.1, rows),
                                );
                            }
                        }
                    }
                }
            }
            if !overwritten[node.id] {
                for needed in spans(is_needed, true) {
                    incoming[needed.start * rows..needed.end * rows].fill(0.0);
                }
            }
        }
    }
}

/// Adds the weights' slopes to their totals and, times the weights, to a sum for each input. It leaves zeros.
#[inline(always)]
fn move_slopes(slopes: &mut [f32], weights: &[f32], (totals, by_input): (&mut [f32], &mut [f32])) {
    let inputs = by_input.len();
    for row in 0..weights.len() / inputs {
        let (slopes, totals) = (run_mut(slopes, row, inputs), run_mut(totals, row, inputs));
        let weights = run(weights, row, inputs);
        for input in 0..inputs {
            totals[input] += slopes[input];
            by_input[input] += weights[input] * slopes[input];
            slopes[input] = 0.0;
        }
    }
}

/// Each row that has a code, and where its vector starts.
fn looked_up(codes: &[f32], width: usize) -> impl Iterator<Item = (usize, usize)> {
    codes
        .iter()
        .enumerate()
        .filter(|(_, code)| !code.is_nan())
        .map(move |(row, &code)| (row, code as usize * width))
}

#[inline(always)]
fn run(buffer: &[f32], index: usize, rows: usize) -> &[f32] {
    &buffer[index * rows..][..rows]
}

#[inline(always)]
fn run_mut(buffer: &mut [f32], index: usize, rows: usize) -> &mut [f32] {
    &mut buffer[index * rows..][..rows]
}
