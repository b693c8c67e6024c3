//! Student's t law. Its shape parameter is the degrees of freedom.

use std::f64::consts::PI;

use statrs::function::gamma::digamma;

use super::tail_table::TailTable;
use super::{LogValue, Standard};

#[derive(Debug, Clone)]
pub(crate) struct StudentT {
    pub(super) freedom: f64,
    log_peak: f64,
    log_peak_by_freedom: f64,
    table: Option<TailTable>,
}

impl StudentT {
    pub(crate) fn new(freedom: f64) -> Self {
        let (upper, lower) = (0.5 * (freedom + 1.0), 0.5 * freedom);
        Self {
            freedom,
            log_peak: libm::lgamma(upper) - libm::lgamma(lower) - 0.5 * (freedom * PI).ln(),
            log_peak_by_freedom: 0.5 * (digamma(upper) - digamma(lower) - 1.0 / freedom),
            table: None,
        }
    }

    /// The same law with a table in place of the continued fraction.
    pub(crate) fn tabulated(self) -> Self {
        Self { table: Some(TailTable::new(self.freedom, (24, 16), |z| self.tail_and_density(z))), ..self }
    }

    fn log_density_alone(&self, z: f64) -> f64 {
        self.log_peak - 0.5 * (self.freedom + 1.0) * (z * z / self.freedom).ln_1p()
    }

    /// ln P(Z > z), by the incomplete beta function. `statrs` has one, but it recomputes three log-gammas
    /// in every call and loses half its digits near z = 0.
    fn log_tail_alone(&self, z: f64) -> f64 {
        let (freedom, log_density) = (self.freedom, self.log_density_alone(z));
        if z * z > 3.0 * freedom / (freedom + 2.0) {
            log_density + (z / freedom * beta_fraction(0.5 * freedom, 0.5, freedom / (freedom + z * z))).ln()
        } else {
            (0.5 - z * log_density.exp() * beta_fraction(0.5, 0.5 * freedom, z * z / (freedom + z * z))).ln()
        }
    }
}

/// The continued fraction of the incomplete beta function (DLMF 8.17.22), by the forward recurrence.
fn beta_fraction(a: f64, b: f64, x: f64) -> f64 {
    let (mut numerator, mut denominator, mut value) = (0.0, 1.0, 1.0);
    for m in (0..300).map(f64::from) {
        let odd = -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0));
        let even = (m + 1.0) * (b - m - 1.0) * x / ((a + 2.0 * m + 1.0) * (a + 2.0 * m + 2.0));
        let (odd_numerator, odd_denominator) = (value + odd * numerator, 1.0 + odd * denominator);
        let rescale = 1.0 / (odd_denominator + even);
        let next = (odd_numerator + even * value) * rescale;
        (numerator, denominator) = (odd_numerator * rescale, odd_denominator * rescale);
        if (next - std::mem::replace(&mut value, next)).abs() <= 1e-15 * next {
            break;
        }
    }
    value
}

impl Standard for StudentT {
    fn log_density(&self, z: f64) -> LogValue {
        let freedom = self.freedom;
        let log_base = (z * z / freedom).ln_1p();
        let pull = (freedom + 1.0) * z / (freedom + z * z);
        LogValue {
            log: self.log_peak - 0.5 * (freedom + 1.0) * log_base,
            by_z: -pull,
            by_shape: self.log_peak_by_freedom - 0.5 * log_base + 0.5 * pull * z / freedom,
        }
    }

    fn tail_and_density(&self, z: f64) -> (f64, f64) {
        let tabulated = self.table.as_ref().and_then(|table| table.tail_and_density(z));
        tabulated.unwrap_or_else(|| (self.log_tail_alone(z).exp(), self.log_density_alone(z).exp()))
    }

    fn log_tail(&self, z: f64) -> (f64, f64) {
        // The tail's slope in the degrees of freedom has no closed form.
        let step = 1e-7 * self.freedom;
        let log = self.log_tail_alone(z);
        let nudged = Self {
            freedom: self.freedom + step,
            log_peak: self.log_peak + step * self.log_peak_by_freedom,
            log_peak_by_freedom: 0.0,
            table: None,
        };
        (log, (nudged.log_tail_alone(z) - log) / step)
    }

    fn excess(&self, z: f64, tail: f64, density: f64) -> f64 {
        (self.freedom + z * z) / (self.freedom - 1.0) * density - z * tail
    }

    fn has_mean(&self) -> bool {
        self.freedom > 1.0
    }
}
