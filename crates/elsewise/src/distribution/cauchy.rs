//! The Cauchy law, which has no mean and no variance.

use std::f64::consts::{FRAC_1_PI, PI};

use super::{LogValue, Standard};

pub(super) struct Cauchy;

impl Standard for Cauchy {
    fn log_density(&self, z: f64) -> LogValue {
        let base = 1.0 + z * z;
        LogValue { log: -(PI * base).ln(), by_z: -2.0 * z / base, by_shape: 0.0 }
    }

    fn tail_and_density(&self, z: f64) -> (f64, f64) {
        (FRAC_1_PI * 1.0f64.atan2(z), FRAC_1_PI / (1.0 + z * z))
    }

    fn excess(&self, _: f64, _: f64, _: f64) -> f64 {
        f64::INFINITY
    }

    fn has_mean(&self) -> bool {
        false
    }
}
