//! Instruments: columns that move the action, and reach the outcome in no other way.
//!
//! The effect is the instrument's on the outcome over its effect on the action. An `offer` of two values has doubly
//! robust averages for both. Any other instruments are `partialled` of the evidence first.

mod compliers;
mod conclusion;
mod offer;
mod partialled;
mod stages;
mod validity;

pub(super) use conclusion::study;
pub(crate) use offer::as_an_action;
