//! The Laplace law.

use std::f64::consts::LN_2;

use super::{LogValue, Standard};

pub(super) struct Laplace;

impl Standard for Laplace {
    fn log_density(&self, z: f64) -> LogValue {
        LogValue { log: -z.abs() - LN_2, by_z: if z == 0.0 { 0.0 } else { -z.signum() }, by_shape: 0.0 }
    }

    fn tail_and_density(&self, z: f64) -> (f64, f64) {
        let both = 0.5 * (-z).exp();
        (both, both)
    }

    fn excess(&self, _: f64, tail: f64, _: f64) -> f64 {
        tail
    }

    fn log_tail(&self, z: f64) -> (f64, f64) {
        (-z - LN_2, 0.0)
    }
}
