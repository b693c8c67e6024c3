//! Student's t law. Its shape parameter is the degrees of freedom.

use std::f64::consts::PI;
use std::sync::Arc;

use statrs::function::gamma::digamma;

use super::{LogValue, Standard};

const NODES_PER_UNIT: f64 = 16.0;
const TABULATED_UP_TO: f64 = 24.0;
const TAYLOR_TERMS: usize = 9;

#[derive(Debug, Clone)]
pub(crate) struct StudentT {
    freedom: f64,
    log_peak: f64,
    log_peak_by_freedom: f64,
    /// Taylor coefficients of the tail at evenly spaced points.
    table: Option<Arc<[[f64; TAYLOR_TERMS]]>>,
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

    /// The same law with a table that replaces the continued fraction by a polynomial. An answer
    /// evaluates the tail some hundreds of times, always at the same degrees of freedom.
    pub(crate) fn tabulated(self) -> Self {
        let nodes = (TABULATED_UP_TO * NODES_PER_UNIT) as usize;
        let table = (0..=nodes).map(|node| self.taylor_series(node as f64 / NODES_PER_UNIT)).collect();
        Self { table: Some(table), ..self }
    }

    /// The density solves (ν + z²) f′ = −(ν + 1) z f, which gives its series term by term.
    fn taylor_series(&self, z: f64) -> [f64; TAYLOR_TERMS] {
        let (tail, density) = self.tail_and_density(z);
        let (mut previous, mut current) = (0.0, density);
        let mut series = [tail; TAYLOR_TERMS];
        for (k, term) in series[1..].iter_mut().enumerate() {
            let (k, freedom) = (k as f64, self.freedom);
            *term = -current / (k + 1.0);
            let pull = (2.0 * k + freedom + 1.0) * z * current + (k + freedom) * previous;
            (previous, current) = (current, -pull / ((freedom + z * z) * (k + 1.0)));
        }
        series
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
        let node = (z * NODES_PER_UNIT + 0.5) as usize;
        let Some(series) = self.table.as_ref().and_then(|table| table.get(node)) else {
            return (self.log_tail_alone(z).exp(), self.log_density_alone(z).exp());
        };
        let offset = z - node as f64 / NODES_PER_UNIT;
        series
            .iter()
            .rev()
            .fold((0.0, 0.0), |(tail, density), term| (tail * offset + term, density * offset - tail))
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

    fn has_mean(&self) -> bool {
        self.freedom > 1.0
    }
}
