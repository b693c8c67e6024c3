//! The library from outside, against simulated worlds whose truth is known.

mod averages;
mod best;
mod calibration;
mod comparison;
mod coupling;
mod effects;
mod family;
mod folds;
mod layers;
mod notes;
mod outcomes;
mod posterior;
mod priors;
mod recovery;
mod stages;
mod support;
mod tools;
mod worlds;
