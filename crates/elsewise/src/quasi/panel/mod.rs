//! Panels: units that are seen over time, of which some start a treatment.
//!
//! The untreated cells teach what the treated ones would have been, and every effect is a weighted sum of the gaps.
//! With many treated clusters that is `regression`. With few it is `paths`, whose errors are those of placebos.

mod comparable;
mod conclusion;
mod details;
mod events;
mod evidence;
mod familiar;
mod figures;
mod fitted;
mod imputed;
mod layout;
mod mediators;
mod paths;
mod periods;
mod regression;
mod roughness;
mod route;
mod scale;
mod spells;
mod targets;
mod units;

pub(super) use conclusion::study;
