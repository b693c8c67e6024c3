//! The tail and density of a t or Gaussian law from a table, since an answer asks for them hundreds of times.

use std::sync::Arc;

const TERMS: usize = 6;
/// Adding this rounds a small number to an integer, which then sits in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// Taylor coefficients of the tail at evenly spaced points, in units of their spacing.
#[derive(Debug, Clone)]
pub(super) struct TailTable {
    reach: f64,
    nodes_per_unit: f64,
    series: Arc<[[f64; TERMS]]>,
}

impl TailTable {
    /// `exact` gives the tail and the density. The Gaussian law has infinite `freedom`.
    pub(super) fn new(
        freedom: f64,
        (reach, nodes_per_unit): (u32, u32),
        exact: impl Fn(f64) -> (f64, f64),
    ) -> Self {
        let spacing = f64::from(nodes_per_unit).recip();
        let of_node = |node: u32| {
            let z = f64::from(node) * spacing;
            let series = taylor_series(1.0 / freedom, z, exact(z));
            std::array::from_fn(|power| series[power] * spacing.powi(power as i32))
        };
        let series = (0..=reach * nodes_per_unit).map(of_node).collect();
        Self { reach: reach.into(), nodes_per_unit: nodes_per_unit.into(), series }
    }

    /// For z ≥ 0 within the table's reach. A caller that drops the density does not pay for it.
    #[inline(always)]
    pub(super) fn tail_and_density(&self, z: f64) -> Option<(f64, f64)> {
        let place = Some(z).filter(|&z| z < self.reach)? * self.nodes_per_unit;
        let rounded = place + ROUNDER;
        let (&[a, b, c, d, e, f], x) =
            (self.series.get(rounded.to_bits() as u32 as usize)?, place - (rounded - ROUNDER));
        // In pairs, whose steps need not wait for each other.
        let tail = a + b * x + x * x * (c + d * x + x * x * (e + f * x));
        let slope = b + 2.0 * c * x + x * x * (3.0 * d + 4.0 * e * x + 5.0 * f * (x * x));
        Some((tail, -slope * self.nodes_per_unit))
    }
}

/// With ε = 1/ν, the density solves (1 + εz²) f′ = −(1 + ε) z f, which gives its series term by term.
fn taylor_series(epsilon: f64, z: f64, (tail, density): (f64, f64)) -> [f64; TERMS] {
    let (mut previous, mut current) = (0.0, density);
    let mut series = [tail; TERMS];
    for (k, term) in series[1..].iter_mut().enumerate() {
        let k = k as f64;
        *term = -current / (k + 1.0);
        let pull = (1.0 + (2.0 * k + 1.0) * epsilon) * z * current + (1.0 + k * epsilon) * previous;
        (previous, current) = (current, -pull / ((1.0 + epsilon * z * z) * (k + 1.0)));
    }
    series
}
