//! Censored times by treatment: the chance of an event by some time, the restricted mean, and the hazard ratio.
//!
//! Each arm has hazards of its own on one [`Clock`](clock::Clock), which the evidence multiplies. A row's scores are
//! its model's path, and its martingale over its chance of being under observation. So a figure is right if either the
//! hazards of the events are, or those of censoring and entry with the propensities. With no evidence it is Kaplan and
//! Meier's, or Aalen and Johansen's.

mod clock;
mod coverage;
mod curves;
mod events;
mod follow_up;
mod functional;
mod hazard;
mod hazard_ratio;
mod means;
mod paths;
mod question;
mod stretches;
mod study;

pub(crate) use study::study;
