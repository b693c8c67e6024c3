//! Proper scores and calibration on factual records, and fair comparison of models.

mod evaluate;

pub use evaluate::{Evaluation, Scores};
