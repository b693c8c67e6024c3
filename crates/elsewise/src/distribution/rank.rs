//! Where an outcome lies in its law, by the randomised probability integral transform.
//!
//! A *rank* is the cdf just below the outcome and at it. They differ where the outcome has mass of its own.

/// The levels of the central 90% interval.
pub(crate) const INTERVAL: (f64, f64) = (0.05, 0.95);

/// The chance that the transform is at most `level`.
pub(crate) fn within((low, high): (f64, f64), level: f64) -> f64 {
    if level <= 0.0 {
        0.0
    } else if high - low > 1e-12 {
        ((level - low) / (high - low)).clamp(0.0, 1.0)
    } else {
        f64::from(high <= level)
    }
}

/// The chance that the central 90% interval holds the outcome.
pub(crate) fn covered(rank: (f64, f64)) -> f64 {
    within(rank, INTERVAL.1) - within(rank, INTERVAL.0)
}
