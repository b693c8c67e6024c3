//! The library from outside, against simulated worlds whose truth is known.

mod averages;
mod best;
mod calibration;
mod comparison;
mod confounding;
mod coupling;
mod coverage;
mod designs;
mod doses;
mod effects;
mod family;
mod folds;
mod heterogeneity;
mod layers;
mod notes;
mod outcomes;
mod policies;
mod populations;
mod posterior;
mod priors;
mod recovery;
mod stages;
mod support;
mod tools;
mod unanswerable;
mod worlds;
