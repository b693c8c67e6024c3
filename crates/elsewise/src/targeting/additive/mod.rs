//! A Bayesian regression of noisy scores on a sum of terms, most of which are expected to be absent.
//!
//! Each term in turn gets its exact posterior given the others' means, which is variational inference. How often terms
//! of a kind are present, and how large, is learned from all of them.

mod baselines;
mod column;
mod fit;
mod pairs;
mod part;
mod sample;
mod shapes;
mod terms;

pub(super) use baselines::correct_baselines;
pub(super) use fit::Additive;
pub(super) use part::Belief;
pub(super) use sample::{Case, Sample, Slope};
pub(super) use shapes::Kind;
pub(super) use terms::Terms;
