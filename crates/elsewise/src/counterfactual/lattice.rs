//! Evenly spread points that stand for the joint law of two outcomes, far more exactly than as many draws.

use std::f64::consts::SQRT_2;
use std::sync::LazyLock;

use crate::distribution::gaussian;

// Multiples of the golden ratio fill the square most evenly near a Fibonacci number.
pub(super) static FINE: LazyLock<Lattice> = LazyLock::new(|| Lattice::new(304));
/// Where only the median is asked.
pub(super) static COARSE: LazyLock<Lattice> = LazyLock::new(|| Lattice::new(44));

/// How closely its scores are turned into outcomes. Rounding would make a whole step of a small miss.
pub(super) const MISS: f64 = 3e-4;
pub(super) const MISS_BEFORE_ROUNDING: f64 = 4e-5;

/// Each list has a number for each point.
pub(super) struct Lattice {
    /// The levels at which it picks a kernel, and the score of a record that is an interval.
    pub belief: Vec<f64>,
    pub record: Vec<f64>,
    /// The normal scores of the sum and of the difference of the two fresh errors.
    pub together: Vec<f64>,
    pub apart: Vec<f64>,
}

impl Lattice {
    /// It has `radius` points on each side of its centre, about which it is symmetric.
    fn new(radius: i32) -> Self {
        let levels =
            |step: f64| (-radius..=radius).map(move |at| (0.5 + f64::from(at) * step).rem_euclid(1.0));
        Self {
            belief: levels(7f64.sqrt()).collect(),
            record: levels(SQRT_2).collect(),
            together: levels(0.5 * (1.0 + 5f64.sqrt())).map(gaussian::quantile).collect(),
            apart: levels(1.0 / f64::from(2 * radius + 1)).map(gaussian::quantile).collect(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.belief.len()
    }

    /// Each point's two normal scores.
    pub(super) fn errors(&self) -> impl Iterator<Item = (f64, f64)> {
        self.together.iter().copied().zip(self.apart.iter().copied())
    }
}
