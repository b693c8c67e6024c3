//! Sums over pairs of entries, in a fixed order that vector instructions can follow.

const LANES: usize = 8;

/// The sum of `term` over the entries that both slices have.
#[inline(always)]
pub(crate) fn sum_over_pairs(left: &[f32], right: &[f32], term: impl Fn(f64, f64) -> f64) -> f64 {
    let length = left.len().min(right.len());
    let ((left, left_rest), (right, right_rest)) =
        (left[..length].as_chunks::<LANES>(), right[..length].as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        sums = std::array::from_fn(|lane| sums[lane] + term(left[lane].into(), right[lane].into()));
    }
    let mut total = 0.0;
    for sum in sums {
        total += sum;
    }
    for (&left, &right) in left_rest.iter().zip(right_rest) {
        total += term(left.into(), right.into());
    }
    total
}

/// The optimiser's vector code calls it, and must hold all of it.
#[inline(always)]
pub(crate) fn dot(left: &[f32], right: &[f32]) -> f64 {
    sum_over_pairs(left, right, |left, right| left * right)
}
