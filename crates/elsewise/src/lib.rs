//! What a unit's outcome would have been under other actions, as a calibrated distribution.

mod error;
mod table;

pub use error::{Error, Result};
pub use table::{Column, Labels, Table, find_name};
