//! The model of a panel, an instrument or a cutoff, and the questions that it answers.

mod model;
mod paths;
mod questions;

pub use model::StudyModel;
