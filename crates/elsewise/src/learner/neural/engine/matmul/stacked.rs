//! Dot products in AVX-512 that round as AVX2 does: each half of a vector sums a product of its own.

use pulp::x86::V4;
use pulp::{NullaryFnOnce, Simd, cast, f32x16};

use super::outer::Outer;
use super::rows_of;

/// The lanes of one dot product, and the columns of a tile.
const HALF: usize = 8;

/// Does the whole tiles from column `first` on, and returns the row and the column at which they end.
#[inline(always)]
pub(super) fn add_dots(simd: V4, outer: &mut Outer, first: usize) -> (usize, usize) {
    simd.vectorize(Tiles { simd, outer, first })
}

struct Tiles<'a, 'o> {
    simd: V4,
    outer: &'a mut Outer<'o>,
    first: usize,
}

impl NullaryFnOnce for Tiles<'_, '_> {
    type Output = (usize, usize);

    #[inline(always)]
    fn call(mut self) -> (usize, usize) {
        let Outer { rows, width, .. } = *self.outer;
        let (rows, end) = (rows - rows % 2, width - (width - self.first) % HALF);
        // The eight rows of the right factor stay in the first-level cache while the left ones pass.
        for column in (self.first..end).step_by(HALF) {
            let mut row = 0;
            while row < rows {
                row += match rows - row {
                    2 => self.tile::<1, 2>(row, column),
                    4 | 8 => self.tile::<2, 4>(row, column),
                    _ => self.tile::<3, 6>(row, column),
                };
            }
        }
        (rows, end)
    }
}

impl Tiles<'_, '_> {
    /// Returns its number of rows.
    #[inline(always)]
    fn tile<const PAIRS: usize, const ROWS: usize>(&mut self, row: usize, column: usize) -> usize {
        let (simd, &mut Outer { ref mut output, left, right, columns, width, .. }) =
            (self.simd, &mut *self.outer);
        let length = columns / HALF;
        let left = rows_of::<_, ROWS>(&left.as_chunks::<HALF>().0[row * length..], length, length);
        let right = rows_of::<_, HALF>(&right.as_chunks::<HALF>().0[column * length..], length, length);
        let mut sums = [[simd.splat_f32s(0.0); HALF]; PAIRS];
        for at in 0..length {
            let mut factors = [simd.splat_f32s(0.0); PAIRS];
            for (pair, factor) in factors.iter_mut().enumerate() {
                *factor = stack(simd, left[2 * pair][at], left[2 * pair + 1][at]);
            }
            for (index, right) in right.iter().enumerate() {
                let twice = stack(simd, right[at], right[at]);
                for (sums, &factor) in sums.iter_mut().zip(&factors) {
                    sums[index] = simd.mul_add_e_f32s(factor, twice, sums[index]);
                }
            }
        }
        for (pair, sums) in sums.into_iter().enumerate() {
            for (half, dots) in totals(simd, sums).into_iter().enumerate() {
                let output = &mut output[(row + 2 * pair + half) * width + column..][..HALF];
                for (total, dot) in output.iter_mut().zip(dots) {
                    *total += dot;
                }
            }
        }
        ROWS
    }
}

#[inline(always)]
fn stack(simd: V4, low: [f32; HALF], high: [f32; HALF]) -> f32x16 {
    let low = simd.avx512f._mm512_castps256_ps512(cast(low));
    cast(simd.avx512dq._mm512_insertf32x8::<1>(low, cast(high)))
}

/// The sum of each vector's low half, and of each one's high half.
#[inline(always)]
fn totals(simd: V4, [a, b, c, d, e, f, g, h]: [f32x16; HALF]) -> [[f32; HALF]; 2] {
    let first = fold::<2>(simd, fold::<4>(simd, a, b), fold::<4>(simd, c, d));
    let last = fold::<2>(simd, fold::<4>(simd, e, f), fold::<4>(simd, g, h));
    let totals = fold::<1>(simd, first, last);
    cast(pick(simd, (totals, totals), [0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15]))
}

/// Halves each group of `2 · KEPT` lanes, by adding its second half to its first.
#[inline(always)]
fn fold<const KEPT: usize>(simd: V4, a: f32x16, b: f32x16) -> f32x16 {
    let (mut first, mut second) = ([0; 16], [0; 16]);
    for lane in 0..16 {
        first[lane] = (lane + lane / KEPT * KEPT) as u32;
        second[lane] = first[lane] + KEPT as u32;
    }
    simd.add_f32s(pick(simd, (a, b), first), pick(simd, (a, b), second))
}

#[inline(always)]
fn pick(simd: V4, (a, b): (f32x16, f32x16), lanes: [u32; 16]) -> f32x16 {
    cast(simd.avx512f._mm512_permutex2var_ps(cast(a), cast(lanes), cast(b)))
}
