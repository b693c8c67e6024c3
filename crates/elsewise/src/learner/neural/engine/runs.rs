//! Arithmetic on runs of rows, which always fill whole vectors.
//!
//! Runs are often only a few vectors long. Plain loops would vectorise too, but would spend more on
//! checking for overlaps and remainders than on the sums.

use pulp::Simd;

use super::workspace::LANES;

#[inline(always)]
fn vectors<S: Simd>(run: &[f32]) -> &[S::f32s] {
    S::as_simd_f32s(run).0
}

#[inline(always)]
fn vectors_mut<S: Simd>(run: &mut [f32]) -> &mut [S::f32s] {
    S::as_mut_simd_f32s(run).0
}

/// Fills one run with each value.
#[inline(always)]
pub(super) fn fill_runs<S: Simd>(simd: S, output: &mut [f32], values: &[f32]) {
    for (run, &value) in output.chunks_exact_mut(output.len() / values.len()).zip(values) {
        for vector in vectors_mut::<S>(run) {
            *vector = simd.splat_f32s(value);
        }
    }
}

#[inline(always)]
pub(super) fn write_scaled<S: Simd>(
    simd: S,
    output: &mut [f32],
    (factor, constant): (f32, f32),
    values: &[f32],
) {
    for (out, &value) in vectors_mut::<S>(output).iter_mut().zip(vectors::<S>(values)) {
        *out = simd.mul_add_e_f32s(simd.splat_f32s(factor), value, simd.splat_f32s(constant));
    }
}

#[inline(always)]
pub(super) fn add_scaled<S: Simd>(simd: S, sums: &mut [f32], factor: f32, values: &[f32]) {
    for (sum, &value) in vectors_mut::<S>(sums).iter_mut().zip(vectors::<S>(values)) {
        *sum = simd.mul_add_e_f32s(simd.splat_f32s(factor), value, *sum);
    }
}

#[inline(always)]
pub(super) fn multiply<S: Simd>(simd: S, values: &mut [f32], factors: &[f32]) {
    for (value, &factor) in vectors_mut::<S>(values).iter_mut().zip(vectors::<S>(factors)) {
        *value = simd.mul_f32s(*value, factor);
    }
}

#[inline(always)]
pub(super) fn write_products<S: Simd>(simd: S, output: &mut [f32], left: &[f32], right: &[f32]) {
    let pairs = vectors::<S>(left).iter().zip(vectors::<S>(right));
    for (out, (&left, &right)) in vectors_mut::<S>(output).iter_mut().zip(pairs) {
        *out = simd.mul_f32s(left, right);
    }
}

#[inline(always)]
pub(super) fn add_products<S: Simd>(simd: S, sums: &mut [f32], left: &[f32], right: &[f32]) {
    let pairs = vectors::<S>(left).iter().zip(vectors::<S>(right));
    for (sum, (&left, &right)) in vectors_mut::<S>(sums).iter_mut().zip(pairs) {
        *sum = simd.mul_add_e_f32s(left, right, *sum);
    }
}

#[inline(always)]
pub(super) fn sum<S: Simd>(simd: S, run: &[f32]) -> f32 {
    let mut sums = [simd.splat_f32s(0.0); 2];
    if S::F32_LANES == LANES {
        // The halves of one such vector add up as a pair of narrow ones does.
        for &vector in vectors::<S>(run) {
            sums[0] = simd.add_f32s(sums[0], vector);
        }
    } else {
        for pair in vectors::<S>(run).as_chunks::<2>().0 {
            sums = [simd.add_f32s(sums[0], pair[0]), simd.add_f32s(sums[1], pair[1])];
        }
    }
    simd.reduce_sum_f32s(simd.add_f32s(sums[0], sums[1]))
}
