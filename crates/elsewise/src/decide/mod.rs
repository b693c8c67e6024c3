//! From answers to decisions: effects for each unit and on average, and best actions.

mod average;
mod best;
mod dose_response;
mod effect;
mod goal;
mod pseudo_outcome;

pub use average::{AverageEffect, AverageEffects, Method};
pub use goal::{Criterion, Goal};

use crate::error::{Result, refuse};
use crate::fitted::Model;
use crate::law::Distribution;
use crate::query::{Change, Questions};

/// The two ends of an effect.
fn contrast(model: &Model, from: &Questions, to: &Questions) -> Result<[Change; 2]> {
    let end = |questions: &Questions| match <[Change; 1]>::try_from(questions.changes(model)?) {
        Ok([change]) => Ok(change),
        Err(_) => refuse!("an effect compares two actions: give one value for each column, on each side"),
    };
    Ok([end(from)?, end(to)?])
}

/// The mean, or the median of a law that has none.
fn centre(law: &Distribution) -> f64 {
    law.mean().unwrap_or_else(|| law.quantile(0.5))
}
