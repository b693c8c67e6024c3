//! Small numerical tools that know nothing of the models.

mod cholesky;
mod display;
mod quadrature;
mod random;
mod roots;
pub(crate) mod summary;

pub(crate) use cholesky::Factor;
pub(crate) use display::rounded;
pub(crate) use quadrature::{Tolerance, integrate, integrate_outward};
pub(crate) use random::{Key, Stream};
pub(crate) use roots::solve_increasing;
