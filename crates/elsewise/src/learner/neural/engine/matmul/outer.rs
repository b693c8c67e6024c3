//! The product that gives a dense layer's weights their gradient.

use std::ops::Range;

use pulp::bytemuck::cast_slice_mut;
use pulp::{Arch, Simd, WithSimd};

use super::{PANEL_DEPTH, Sweep, pair_width, rows_of};
use crate::learner::neural::engine::instructions::{WIDE_PAIR, narrow};
use crate::learner::neural::engine::workspace::LANES;

/// `output += left · rightᵀ`, where `left` and `right` have `columns` columns.
#[inline(never)]
pub(in crate::learner::neural::engine) fn add_outer(
    arch: Arch,
    output: &mut [f32],
    left: &[f32],
    right: &[f32],
    columns: usize,
) {
    let (rows, width) = (left.len() / columns, right.len() / columns);
    assert!(columns.is_multiple_of(LANES) && output.len() == rows * width);
    let outer = &mut Outer { output, left, right, columns, rows, width };
    // A panel costs a transposition, shared by the rows. A dot product costs a sum across its lanes,
    // shared by the columns.
    let first = if 4 * rows > columns { width - width % LANES } else { 0 };
    if first > 0 {
        let wide = first - first % WIDE_PAIR;
        arch.dispatch(Panels(outer, 0..wide));
        narrow(arch).dispatch(Panels(outer, wide..first));
    }
    let (done_rows, done_width) = match arch {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Arch::V4(simd) => super::stacked::add_dots(simd, outer, first),
        _ => (0, first),
    };
    for (rows, first) in [(0..done_rows, done_width), (done_rows..rows, first)] {
        narrow(arch).dispatch(Dots { outer, rows, first });
    }
}

pub(super) struct Outer<'a> {
    pub output: &'a mut [f32],
    pub left: &'a [f32],
    pub right: &'a [f32],
    /// Of both factors.
    pub columns: usize,
    /// Of the output.
    pub rows: usize,
    pub width: usize,
}

/// Some of the output's columns.
struct Panels<'a, 'o>(&'a mut Outer<'o>, Range<usize>);

impl WithSimd for Panels<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(&mut Outer { ref mut output, left, right, columns, rows, width }, span) = self;
        let lanes = pair_width::<S>();
        let mut panel = [[simd.splat_f32s(0.0); 2]; PANEL_DEPTH];
        for start in (0..columns).step_by(PANEL_DEPTH) {
            let panel = &mut panel[..PANEL_DEPTH.min(columns - start)];
            for first in span.clone().step_by(lanes) {
                for lane in 0..lanes {
                    let source = &right[(first + lane) * columns + start..][..panel.len()];
                    for (pair, &value) in panel.iter_mut().zip(source) {
                        cast_slice_mut::<_, f32>(pair)[lane] = value;
                    }
                }
                Sweep::<S, false> { simd, left: &left[start..], stride: columns, panel }.run(
                    0..rows,
                    #[inline(always)]
                    |row, sums| {
                        let pair = S::as_mut_simd_f32s(&mut output[row * width + first..][..lanes]).0;
                        pair[0] = simd.add_f32s(pair[0], sums[0]);
                        pair[1] = simd.add_f32s(pair[1], sums[1]);
                    },
                );
            }
        }
    }
}

/// Some of the output's rows, from column `first` on.
struct Dots<'a, 'o> {
    outer: &'a mut Outer<'o>,
    rows: Range<usize>,
    first: usize,
}

impl WithSimd for Dots<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { outer, rows: Range { start: mut row, end }, first } = self;
        while row + 4 <= end {
            outer.by_dots::<S, 4>(simd, row, first);
            row += 4;
        }
        for row in row..end {
            outer.by_dots::<S, 1>(simd, row, first);
        }
    }
}

impl Outer<'_> {
    #[inline(always)]
    fn by_dots<S: Simd, const ROWS: usize>(&mut self, simd: S, row: usize, mut first: usize) {
        while first + 3 <= self.width {
            self.dots::<S, ROWS, 3>(simd, row, first);
            first += 3;
        }
        match self.width - first {
            2 => self.dots::<S, ROWS, 2>(simd, row, first),
            1 => self.dots::<S, ROWS, 1>(simd, row, first),
            _ => {}
        }
    }

    #[inline(always)]
    fn dots<S: Simd, const ROWS: usize, const COLUMNS: usize>(&mut self, simd: S, row: usize, column: usize) {
        let length = self.columns / S::F32_LANES;
        let left = rows_of::<_, ROWS>(&S::as_simd_f32s(self.left).0[row * length..], length, length);
        let right = rows_of::<_, COLUMNS>(&S::as_simd_f32s(self.right).0[column * length..], length, length);
        let mut sums = [[simd.splat_f32s(0.0); COLUMNS]; ROWS];
        for at in 0..length {
            for (sums, left) in sums.iter_mut().zip(&left) {
                for (sum, right) in sums.iter_mut().zip(&right) {
                    *sum = simd.mul_add_e_f32s(left[at], right[at], *sum);
                }
            }
        }
        for (offset, sums) in sums.into_iter().enumerate() {
            let totals = &mut self.output[(row + offset) * self.width + column..][..COLUMNS];
            for (total, sum) in totals.iter_mut().zip(sums) {
                *total += simd.reduce_sum_f32s(sum);
            }
        }
    }
}
