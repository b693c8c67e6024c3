//! Whether an effect differs between units, along which columns, and what it is for each.

mod analysis;
mod drivers;
mod effects;
mod of_a_ratio;
mod result;

pub use drivers::{Direction, Driver};
pub use result::Heterogeneity;
