//! Cutoffs: a threshold of a running variable decides the action, or makes its chance jump.
//!
//! Each side's mean is carried to the cutoff by a `spline`, whose interval allows for the bends that the rows cannot
//! rule out. `local_linear` is the field's usual estimator.

mod conclusion;
mod details;
mod jump;
mod local_linear;
mod placed;
mod polynomial;
mod screen;
mod sides;
mod sorting;
mod spline;

pub(super) use conclusion::study;
