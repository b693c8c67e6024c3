//! The Gaussian law, which is also the law of normal scores.

use std::f64::consts::FRAC_1_SQRT_2;
use std::sync::LazyLock;

use super::tail_table::TailTable;
use super::{LogValue, Standard};
pub(crate) use crate::numeric::normal_quantile as quantile;

const LN_SQRT_2PI: f64 = 0.918_938_533_204_672_7;
/// From here on, tails are close to underflowing.
const FAR: f64 = 30.0;
const UNDERFLOW: f64 = 39.0;
const PRECISELY_TABULATED: f64 = 10.0;

/// Several times quicker than `erfc`. It is good to 11 digits up to [`PRECISELY_TABULATED`], and to 7 beyond.
static TABLE: LazyLock<TailTable> =
    LazyLock::new(|| TailTable::new(f64::INFINITY, (36, 128), |z| (exact_tail(z), density(z))));

pub(super) struct Gaussian;

#[inline(never)]
fn exact_tail(z: f64) -> f64 {
    if z > UNDERFLOW { 0.0 } else { 0.5 * libm::erfc(z * FRAC_1_SQRT_2) }
}

pub(crate) fn log_density(z: f64) -> f64 {
    -0.5 * z * z - LN_SQRT_2PI
}

pub(crate) fn density(z: f64) -> f64 {
    log_density(z).exp()
}

#[inline(always)]
pub(crate) fn cdf(z: f64) -> f64 {
    let tail = match TABLE.tail_and_density(z.abs()) {
        Some((tail, _)) if z > -PRECISELY_TABULATED => tail,
        _ => exact_tail(z.abs()),
    };
    0.5 + 0.5f64.copysign(z) - tail.copysign(z)
}

/// The density from the table, which is good to about nine digits.
#[inline(always)]
pub(super) fn quick_density(z: f64) -> f64 {
    Gaussian.tail_and_density(z.abs()).1
}

/// P(low < Z < high), taken on the side where nothing cancels.
pub(crate) fn mass(low: f64, high: f64) -> f64 {
    if low > 0.0 { cdf(-low) - cdf(-high) } else { cdf(high) - cdf(low) }
}

/// ln P(low < Z < high), also where that underflows.
pub(crate) fn log_mass(low: f64, high: f64) -> f64 {
    let (near, far) = if low > 0.0 { (low, high) } else { (-high, -low) };
    if near < FAR || near.is_infinite() {
        return mass(low, high).ln();
    }
    let (from, to) = (Gaussian.log_tail(near).0, Gaussian.log_tail(far).0);
    from + (-(to - from).exp_m1()).ln()
}

/// ln(P(Z > z) / φ(z)), for z ≥ 0.
pub(super) fn log_mills_ratio(z: f64) -> f64 {
    if z < FAR {
        return cdf(-z).ln() - log_density(z);
    }
    // Laplace's continued fraction.
    -(1..=6).rev().fold(z, |rest, k| z + f64::from(k) / rest).ln()
}

impl Standard for Gaussian {
    fn log_density(&self, z: f64) -> LogValue {
        LogValue { log: log_density(z), by_z: -z, by_shape: 0.0 }
    }

    #[inline(always)]
    fn tail_and_density(&self, z: f64) -> (f64, f64) {
        match TABLE.tail_and_density(z) {
            Some(both) => both,
            None if z > UNDERFLOW => (0.0, 0.0),
            None => (exact_tail(z), density(z)),
        }
    }

    fn excess(&self, z: f64, tail: f64, density: f64) -> f64 {
        density - z * tail
    }

    fn log_tail(&self, z: f64) -> (f64, f64) {
        (if z < FAR { cdf(-z).ln() } else { log_density(z) + log_mills_ratio(z) }, 0.0)
    }
}
