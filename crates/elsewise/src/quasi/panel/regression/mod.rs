//! Generalised least squares on the untreated cells, and the best linear forecast of the treated ones.
//!
//! Each unit has a level, and each period an effect. With independent noise this is the imputation estimator of
//! Borusyak, Jaravel and Spiess, and under a random walk it compares with the last untreated period, as Callaway and
//! Sant'Anna do. The table chooses the place between, and no choice can bias it.

mod direct;
mod errors;
mod fit;
mod leads;
mod noise;
mod regressors;
mod slopes;

pub(super) use direct::MANY_CLUSTERS;
pub(super) use fit::{Fit, Solution, plain_residuals};
pub(super) use noise::Noise;
pub(super) use regressors::Regressors;
