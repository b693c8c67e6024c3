//! Loops for vector instructions: sums in a fixed order that those can follow, and the choice of the widest.

const LANES: usize = 8;

/// Runs some work with the processor's widest vectors, as far as it is inlined. No bit of its result changes.
#[inline(always)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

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
