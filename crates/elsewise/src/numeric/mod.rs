//! Small numerical tools that know nothing of the models.

#[cfg(test)]
pub(crate) mod checks;
mod cholesky;
mod display;
mod lanes;
mod levels;
mod normal;
mod quadrature;
mod random;
mod roots;
mod student;
pub(crate) mod summary;
#[cfg(test)]
mod tests;

pub(crate) use cholesky::Factor;
pub use display::round_values;
pub(crate) use display::{rounded, rounded_by};
pub(crate) use lanes::{dot, sum_over_pairs};
pub(crate) use levels::LevelEffects;
pub(crate) use normal::{normal_quantile, normal_slices};
pub(crate) use quadrature::{Effort, Tolerance, gauss_nodes, integrate, integrate_outward, small_rest};
pub(crate) use random::{Key, Stream};
pub(crate) use roots::solve_increasing;
pub(crate) use student::{student_chance_above, student_quantile};
