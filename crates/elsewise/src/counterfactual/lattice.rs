//! Evenly spread points that stand for the joint law of two outcomes, far more exactly than as many draws.

use std::f64::consts::SQRT_2;
use std::sync::LazyLock;

use crate::distribution::gaussian;

// Multiples of the golden ratio fill the square most evenly near a Fibonacci number.
pub(super) static FINE: LazyLock<Vec<Point>> = LazyLock::new(|| lattice(304));
/// Where only the median is asked.
pub(super) static COARSE: LazyLock<Vec<Point>> = LazyLock::new(|| lattice(44));

/// How closely its scores are turned into outcomes. Rounding would make a whole step of a small miss.
pub(super) const MISS: f64 = 3e-4;
pub(super) const MISS_BEFORE_ROUNDING: f64 = 4e-5;

pub(super) struct Point {
    /// The levels at which it picks a kernel, and the score of a record that is an interval.
    pub belief: f64,
    pub record: f64,
    /// The normal scores of the sum and of the difference of the two fresh errors.
    pub together: f64,
    pub apart: f64,
}

/// It has `radius` points on each side of its centre, about which it is symmetric.
fn lattice(radius: i32) -> Vec<Point> {
    let point = |index: i32| {
        let level = |step: f64| (0.5 + f64::from(index) * step).rem_euclid(1.0);
        Point {
            belief: level(7f64.sqrt()),
            record: level(SQRT_2),
            together: gaussian::quantile(level(0.5 * (1.0 + 5f64.sqrt()))),
            apart: gaussian::quantile(level(1.0 / f64::from(2 * radius + 1))),
        }
    };
    (-radius..=radius).map(point).collect()
}
