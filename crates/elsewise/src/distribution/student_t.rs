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
        Self { table: Some(TailTable::new(self.freedom, (48, 32), |z| self.tail_and_density(z))), ..self }
    }

    fn log_density_alone(&self, z: f64) -> f64 {
        self.log_peak - 0.5 * (self.freedom + 1.0) * (z * z / self.freedom).ln_1p()
    }

    /// Beyond the table.
    #[inline(never)]
    fn exact_tail_and_density(&self, z: f64) -> (f64, f64) {
        let density = self.log_density_alone(z).exp();
        let [share] = shares_of_the_density([self.freedom], z);
        (if is_far(self.freedom, z) { density * share } else { 0.5 - density * share }, density)
    }
}

fn is_far(freedom: f64, z: f64) -> bool {
    z * z > 3.0 * freedom / (freedom + 2.0)
}

/// For each of some degrees of freedom that lie close together, the chance of lying beyond z if that is far, and
/// otherwise between 0 and z, over the density at z. `statrs` has the incomplete beta function, but it recomputes three
/// log-gammas in every call and loses half its digits near z = 0.
fn shares_of_the_density<const N: usize>(freedoms: [f64; N], z: f64) -> [f64; N] {
    if is_far(freedoms[0], z) {
        let fractions =
            beta_fractions(freedoms.map(|freedom| [0.5 * freedom, 0.5, freedom / (freedom + z * z)]));
        std::array::from_fn(|at| z / freedoms[at] * fractions[at])
    } else {
        beta_fractions(freedoms.map(|freedom| [0.5, 0.5 * freedom, z * z / (freedom + z * z)]))
            .map(|part| z * part)
    }
}

/// The continued fraction of the incomplete beta function (DLMF 8.17.22), by the forward recurrence. Each step waits on
/// a division, so several fractions take about the time of one.
fn beta_fractions<const N: usize>(arguments: [[f64; 3]; N]) -> [f64; N] {
    let (mut numerators, mut denominators, mut values) = ([0.0; N], [1.0; N], [1.0; N]);
    for m in (0..300).map(f64::from) {
        let before = values[0];
        for (at, [a, b, x]) in arguments.into_iter().enumerate() {
            let common = x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0) * (a + 2.0 * m + 2.0));
            let odd = -(a + m) * (a + b + m) * (a + 2.0 * m + 2.0) * common;
            let even = (m + 1.0) * (b - m - 1.0) * (a + 2.0 * m) * common;
            let (numerator, denominator) = (values[at] + odd * numerators[at], 1.0 + odd * denominators[at]);
            let rescale = 1.0 / (denominator + even);
            values[at] = (numerator + even * values[at]) * rescale;
            (numerators[at], denominators[at]) = (numerator * rescale, denominator * rescale);
        }
        if (values[0] - before).abs() <= 1e-13 * before {
            break;
        }
    }
    values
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

    #[inline(always)]
    fn tail_and_density(&self, z: f64) -> (f64, f64) {
        let tabulated = self.table.as_ref().and_then(|table| table.tail_and_density(z));
        tabulated.unwrap_or_else(|| self.exact_tail_and_density(z))
    }

    fn log_survival(&self, z: f64) -> LogValue {
        // The share's slope in the degrees of freedom has no closed form.
        let (step, density) = (1e-7 * self.freedom, self.log_density(z));
        let [share, nudged] = shares_of_the_density([self.freedom, self.freedom + step], z.abs());
        let (slope, is_far) = (share * density.by_shape + (nudged - share) / step, is_far(self.freedom, z));
        if is_far && z > 0.0 {
            return LogValue { log: density.log + share.ln(), by_z: -1.0 / share, by_shape: slope / share };
        }
        // The chance is `from` plus or minus the density's share.
        let (height, (from, sign)) =
            (density.log.exp(), if is_far { (1.0, -1.0) } else { (0.5, -z.signum()) });
        let chance = from + sign * height * share;
        let log = if is_far { (-height * share).ln_1p() } else { chance.ln() };
        LogValue { log, by_z: -height / chance, by_shape: sign * height * slope / chance }
    }

    fn log_tail(&self, z: f64) -> (f64, f64) {
        let LogValue { log, by_shape, .. } = self.log_survival(z);
        (log, by_shape)
    }

    fn excess(&self, z: f64, tail: f64, density: f64) -> f64 {
        (self.freedom + z * z) / (self.freedom - 1.0) * density - z * tail
    }

    fn has_mean(&self) -> bool {
        self.freedom > 1.0
    }
}
