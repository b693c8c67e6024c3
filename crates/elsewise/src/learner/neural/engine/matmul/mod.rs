//! The three matrix products of a dense layer. Every matrix is stored one row after another.
//!
//! The `gemm` crate would do, but it allocates in every call. Here a panel of the right factor, two
//! vectors wide, is copied aside, and a few rows of the left factor at a time meet it in registers.

mod outer;
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod stacked;

use std::cell::Cell;
use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::buffer::Buffer;
use super::instructions::{WIDE_PAIR, narrow};
pub(super) use outer::add_outer;

/// The rows of a panel, which must leave room for the left factor in the first-level cache.
const PANEL_DEPTH: usize = 128;

thread_local! {
    /// Clearing a panel on the stack would cost as much as a small product.
    static PANEL: Cell<Buffer> = Cell::new(Buffer::zeros(PANEL_DEPTH * WIDE_PAIR));
}

type Pair<S> = [<S as Simd>::f32s; 2];

/// What a product is added to.
#[derive(Clone, Copy)]
pub(super) enum Start<'a> {
    Zero,
    /// One number for each row.
    Bias(&'a [f32]),
    Output,
}

/// A layer's weights for a span of its inputs.
pub(super) struct Weights<'a> {
    /// A row for each output, with all the inputs.
    pub values: &'a [f32],
    pub inputs: usize,
    pub span: Range<usize>,
}

/// `output = start + weights · input` over the span's rows of `input`. Both have `columns` columns.
#[inline(never)]
pub(super) fn write_affine(
    arch: Arch,
    (output, start): (&mut [f32], Start),
    Weights { values, inputs, span }: Weights,
    input: &[f32],
    columns: usize,
) {
    let (rows, right) = (0..output.len() / columns, &input[span.start * columns..span.end * columns]);
    let left = &values[span.start..];
    Product::<false> { output, rows, left, stride: inputs, right, start, columns }.run(arch);
}

/// `output = start + weightsᵀ · input` in the span's rows of `output`. Both have `columns` columns.
#[inline(never)]
pub(super) fn add_transposed(
    arch: Arch,
    (output, start): (&mut [f32], Start),
    Weights { values: left, inputs: stride, span: rows }: Weights,
    input: &[f32],
    columns: usize,
) {
    Product::<true> { output, rows, left, stride, right: input, start, columns }.run(arch);
}

struct Product<'a, const TRANSPOSED: bool> {
    output: &'a mut [f32],
    /// Those of the output that are written.
    rows: Range<usize>,
    left: &'a [f32],
    stride: usize,
    right: &'a [f32],
    start: Start<'a>,
    columns: usize,
}

impl<const TRANSPOSED: bool> Product<'_, TRANSPOSED> {
    /// With instructions whose pairs of vectors fill the columns.
    #[inline(always)]
    fn run(self, arch: Arch) {
        let arch = if self.columns.is_multiple_of(WIDE_PAIR) { arch } else { narrow(arch) };
        let mut panel = PANEL.take();
        arch.dispatch(ByPanels(self, &mut panel));
        PANEL.set(panel);
    }
}

struct ByPanels<'a, const TRANSPOSED: bool>(Product<'a, TRANSPOSED>, &'a mut [f32]);

impl<const TRANSPOSED: bool> WithSimd for ByPanels<'_, TRANSPOSED> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(Product { output, rows, left, stride, right, start, columns }, panel) = self;
        let (depth, strips) = (right.len() / columns, columns / pair_width::<S>());
        assert!(columns.is_multiple_of(pair_width::<S>()));
        let output = S::as_mut_simd_f32s(output).0.as_chunks_mut::<2>().0;
        let right = S::as_simd_f32s(right).0.as_chunks::<2>().0;
        let panel = S::as_mut_simd_f32s(panel).0.as_chunks_mut::<2>().0;
        // With no inputs at all, one empty panel still writes the bias.
        for first in (0..depth.max(1)).step_by(PANEL_DEPTH) {
            let panel = &mut panel[..PANEL_DEPTH.min(depth - first)];
            let start = if first == 0 { start } else { Start::Output };
            let left = &left[if TRANSPOSED { first * stride } else { first }..];
            for strip in 0..strips {
                for (row, pair) in (first..).zip(&mut *panel) {
                    *pair = right[row * strips + strip];
                }
                Sweep::<S, TRANSPOSED> { simd, left, stride, panel }.run(
                    rows.clone(),
                    #[inline(always)]
                    |row, sums| {
                        let pair = &mut output[row * strips + strip];
                        let before = match start {
                            Start::Zero => [simd.splat_f32s(0.0); 2],
                            Start::Bias(bias) => [simd.splat_f32s(bias[row]); 2],
                            Start::Output => *pair,
                        };
                        *pair = [simd.add_f32s(before[0], sums[0]), simd.add_f32s(before[1], sums[1])];
                    },
                );
            }
        }
    }
}

/// The product of a left factor with one panel.
struct Sweep<'a, S: Simd, const TRANSPOSED: bool> {
    simd: S,
    left: &'a [f32],
    stride: usize,
    panel: &'a [Pair<S>],
}

impl<S: Simd, const TRANSPOSED: bool> Sweep<'_, S, TRANSPOSED> {
    #[inline(always)]
    fn run(&self, Range { start: mut row, end: rows }: Range<usize>, mut emit: impl FnMut(usize, Pair<S>)) {
        // Six rows fill the registers, but two fours beat a six and two ones.
        while rows - row >= 6 && rows - row != 8 {
            row = self.tile::<6>(row, &mut emit);
        }
        while rows - row >= 4 {
            row = self.tile::<4>(row, &mut emit);
        }
        while row < rows {
            row = self.tile::<1>(row, &mut emit);
        }
    }

    /// Emits `ROWS` rows from `first` on, and returns the next row.
    #[inline(always)]
    fn tile<const ROWS: usize>(&self, first: usize, emit: &mut impl FnMut(usize, Pair<S>)) -> usize {
        let Self { simd, left, stride, panel } = *self;
        let mut sums = [[simd.splat_f32s(0.0); 2]; ROWS];
        if TRANSPOSED {
            for (pair, factors) in panel.iter().zip(left.chunks_exact(stride)) {
                for (sum, &factor) in sums.iter_mut().zip(&factors[first..][..ROWS]) {
                    add_multiple(simd, sum, factor, pair);
                }
            }
        } else {
            let rows = rows_of::<_, ROWS>(&left[first * stride..], stride, panel.len());
            // Four steps at a time share the work of finding each row.
            let (fours, rest) = panel.as_chunks::<4>();
            for (four, pairs) in fours.iter().enumerate() {
                for (step, pair) in pairs.iter().enumerate() {
                    for (sum, row) in sums.iter_mut().zip(&rows) {
                        add_multiple(simd, sum, row.as_chunks::<4>().0[four][step], pair);
                    }
                }
            }
            for (at, pair) in (4 * fours.len()..).zip(rest) {
                for (sum, row) in sums.iter_mut().zip(&rows) {
                    add_multiple(simd, sum, row[at], pair);
                }
            }
        }
        for (offset, pair) in sums.into_iter().enumerate() {
            emit(first + offset, pair);
        }
        first + ROWS
    }
}

#[inline(always)]
fn add_multiple<S: Simd>(simd: S, sum: &mut Pair<S>, factor: f32, pair: &Pair<S>) {
    let factor = simd.splat_f32s(factor);
    *sum = [simd.mul_add_e_f32s(factor, pair[0], sum[0]), simd.mul_add_e_f32s(factor, pair[1], sum[1])];
}

/// Slices whose common length the compiler can see, so that indexing them needs no checks.
#[inline(always)]
fn rows_of<T, const COUNT: usize>(values: &[T], stride: usize, length: usize) -> [&[T]; COUNT] {
    let mut rows = [&values[..length]; COUNT];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &values[index * stride..][..length];
    }
    rows
}

const fn pair_width<S: Simd>() -> usize {
    2 * S::F32_LANES
}
