//! The tail and density of a t or Gaussian law from a table, since an answer asks for them hundreds of times.

use std::sync::Arc;

const TERMS: usize = 9;

/// Taylor coefficients of the tail at evenly spaced points.
#[derive(Debug, Clone)]
pub(super) struct TailTable {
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
        let nodes = (0..=reach * nodes_per_unit).map(|node| f64::from(node) / f64::from(nodes_per_unit));
        let series = nodes.map(|z| taylor_series(1.0 / freedom, z, exact(z))).collect();
        Self { nodes_per_unit: nodes_per_unit.into(), series }
    }

    /// For z ≥ 0 within the table's reach.
    #[inline]
    pub(super) fn tail_and_density(&self, z: f64) -> Option<(f64, f64)> {
        let node = (z * self.nodes_per_unit + 0.5) as u32;
        let (series, offset) = (self.series.get(node as usize)?, z - f64::from(node) / self.nodes_per_unit);
        let horner =
            |(tail, density): (f64, f64), term: &f64| (tail * offset + term, density * offset - tail);
        Some(series[..TERMS - 1].iter().rev().fold((series[TERMS - 1], 0.0), horner))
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
