//! Small numerical tools that know nothing of the models.

#[cfg(test)]
pub(crate) mod checks;
mod cholesky;
mod components;
mod display;
mod lanes;
mod levels;
mod minimise;
mod normal;
mod quadrature;
mod random;
mod roots;
mod simplex;
mod student;
pub(crate) mod summary;
#[cfg(test)]
mod tests;

pub(crate) use cholesky::{Factor, NormalEquations};
pub(crate) use components::Components;
pub use display::round_values;
pub(crate) use display::{rounded, rounded_by};
pub(crate) use lanes::{dot, sum_over_pairs, vectorised};
pub(crate) use levels::{LevelEffects, numbered};
pub(crate) use minimise::minimise;
pub(crate) use normal::{normal_quantile, normal_slices};
pub(crate) use quadrature::{Effort, Tolerance, gauss_nodes, integrate, integrate_outward, small_rest};
pub(crate) use random::{Key, Stream};
pub(crate) use roots::solve_increasing;
pub(crate) use simplex::least_on_simplex;
pub(crate) use student::{chi_squared_chance_above, student_chance_above, student_quantile};
