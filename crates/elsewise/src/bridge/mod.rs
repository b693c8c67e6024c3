//! Where the two wings meet: a fitted model's units as a population, so that a study can be made of them.

mod averages;
mod forecasts;
mod recognition;
mod sensitivity;
#[cfg(test)]
mod tests;

pub use averages::AverageEffects;
