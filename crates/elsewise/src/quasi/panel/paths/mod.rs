//! Few treated units: learn from the controls how a path's periods covary, and condition each treated path on its past.
//!
//! Paths are Gaussian, each with a scale of its own. Their covariance has an inverse-Wishart prior that is centred on a
//! model of time series. With many controls this is a factor model of any rank, and with few it is a forecast. Every
//! error is that of the controls, each forecast in turn from the others.

mod controls;
mod forecast;
mod gaps;
mod leads;
mod prior;
mod series;
mod study;

pub(super) use gaps::impute;
pub(super) use series::{Paths, usable_controls};
pub(super) use study::LONG_PAST;
