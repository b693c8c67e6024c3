//! The mechanism axis. Each file writes one formula; the graph supplies its gradient.

pub(super) mod affine;
mod bent;
pub(super) mod direct;
pub(super) mod function_generator;
pub(super) mod gp;
pub(super) mod latent;
pub(super) mod nonlinear;
mod prior;
mod product;
pub(super) mod types;
pub(super) mod unit;
pub(super) mod varying;
