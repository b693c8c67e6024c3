//! What a unit's outcome would have been under other actions, as a calibrated distribution.
//!
//! Data flows one way: a [`Table`] is [`fit`] to a [`Model`], which abducts a table of [`Units`] once,
//! and those answer [`Questions`]. One record per unit cannot identify how a unit's outcomes move
//! together, so that [`Coupling`] is declared, never learned.
//!
//! ```
//! use elsewise::{Column, Coupling, Questions, Roles, Runtime, Settings, Table};
//!
//! let price: Vec<f64> = (0..200).map(|i| f64::from(i % 10)).collect();
//! let taste: Vec<f64> = (0..200).map(|i| f64::from(i).sin()).collect();
//! let sales = (0..200).map(|i| 20.0 - price[i] + taste[i] + (i as f64 * 7.0).cos()).collect();
//! let table = Table::new([
//!     ("price", Column::Numbers(price)),
//!     ("taste", Column::Numbers(taste)),
//!     ("sales", Column::Numbers(sales)),
//! ])?;
//!
//! let runtime = Runtime::new(None)?;
//! let model = elsewise::fit(&table, &Roles::new("sales", &["price"]), &Settings::default(), &runtime)?;
//! let units = model.abduct(&table, &Coupling::default(), &runtime)?;
//! let answers = units.answer(&Questions::parse(&["price=2,8"])?, &[0.05, 0.95])?;
//! assert_eq!(answers.rows(), 400);
//! # Ok::<(), elsewise::Error>(())
//! ```

mod data;
mod decide;
mod error;
mod fit;
mod fitted;
mod law;
mod model;
mod net;
mod numeric;
mod query;
mod runtime;
mod score;
mod settings;
mod table;

pub use data::Remarks;
pub use decide::{AverageEffect, Criterion, Goal, Method};
pub use error::{Error, Result};
pub use fit::{fit, fit_with_validation};
pub use fitted::{Coefficients, Explanation, Model, Summary, Term, Training, Tried};
pub use law::Distribution;
pub use query::{Coupling, CouplingInForce, CouplingSource, Questions, Units};
pub use runtime::{Progress, Runtime};
pub use score::{Calibration, Comparison, Estimate, Evaluation, Finding, Lead, Scores, Standing, compare};
pub use settings::{
    Abduction, Contract, Decoder, Event, EventScale, Inputs, Mechanism, OutcomeType, Query, Roles, Settings,
};
pub use table::{Column, Labels, Table};

/// For the other crates of this project. Like every hidden method, these may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::decide::AverageEffects;
    pub use crate::fitted::ColumnInfo;
    pub use crate::net::narrow;
    pub use crate::score::{Contender, contend};
    pub use crate::table::find_name;
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
