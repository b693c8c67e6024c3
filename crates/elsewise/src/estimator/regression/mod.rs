//! Doses and fixed effects: a regression of the outcome on the action, after both are cleared of the evidence.
//!
//! The outcome is regressed on *terms* in the action, beside *controls* that the cross-fitted models give: the mean
//! outcome, and where such a unit's action tends to lie. If either is right, the evidence biases no term (Robinson,
//! 1988). Fixed effects are taken out of every column first. A mean under another action is then the mean outcome
//! plus the terms' change. That is linear in the outcomes, which gives each row its α.

mod case;
mod columns;
mod controls;
mod dose;
mod fitted;
mod noise;
mod scoring;
mod smoothing;
mod terms;
mod variation;

pub(crate) use scoring::Regression;
