//! Small numerical tools that know nothing of the models.

#[cfg(test)]
pub(crate) mod checks;
mod cholesky;
mod display;
mod lanes;
mod levels;
mod quadrature;
mod random;
mod roots;
pub(crate) mod summary;
#[cfg(test)]
mod tests;

pub(crate) use cholesky::Factor;
pub use display::round_values;
pub(crate) use display::rounded;
pub(crate) use lanes::{dot, sum_over_pairs};
pub(crate) use levels::LevelEffects;
pub(crate) use quadrature::{Tolerance, integrate, integrate_outward};
pub(crate) use random::{Key, Stream, normal_quantile, normal_slices};
pub(crate) use roots::solve_increasing;
