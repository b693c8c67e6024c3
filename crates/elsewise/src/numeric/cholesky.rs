//! A square root of a covariance that may be singular, as it is when two questions all but coincide.

/// Columns `c` with `Σ c cᵀ` equal to the covariance, from Cholesky's method with pivoting.
pub(crate) struct Factor {
    columns: Vec<Vec<f64>>,
}

impl Factor {
    pub(crate) fn new(size: usize, covariance: impl Fn(usize, usize) -> f64) -> Self {
        let mut unexplained: Vec<f64> = (0..size).map(|i| covariance(i, i)).collect();
        let negligible = 1e-12 * unexplained.iter().copied().fold(0.0, f64::max);
        let mut columns: Vec<Vec<f64>> = Vec::new();
        while let Some(pivot) = (0..size)
            .filter(|&i| unexplained[i] > negligible)
            .max_by(|&a, &b| unexplained[a].total_cmp(&unexplained[b]))
        {
            let mut column: Vec<f64> = (0..size).map(|i| covariance(i, pivot)).collect();
            for earlier in &columns {
                column.iter_mut().zip(earlier).for_each(|(c, e)| *c -= e * earlier[pivot]);
            }
            let root = unexplained[pivot].sqrt();
            for (entry, left) in column.iter_mut().zip(&mut unexplained) {
                *entry /= root;
                *left -= *entry * *entry;
            }
            unexplained[pivot] = 0.0;
            columns.push(column);
        }
        Self { columns }
    }

    /// A factor that is already known.
    pub(crate) fn from_columns(columns: Vec<Vec<f64>>) -> Self {
        Self { columns }
    }

    /// Adds one centred Gaussian draw with this covariance to `values`.
    pub(crate) fn add_draw(&self, stream: &mut super::Stream, values: &mut [f64]) {
        for column in &self.columns {
            let normal = stream.normal();
            values.iter_mut().zip(column).for_each(|(value, entry)| *value += normal * entry);
        }
    }
}
