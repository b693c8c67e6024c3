//! Square roots of matrices that may be singular: a covariance, as when two questions all but coincide, and the
//! products of a regression's columns.

use nalgebra::{Cholesky, DMatrix, Dyn};

/// Beside each column's own sum of squares. It leaves about ten digits of what the columns determine.
const RIDGE: f64 = 1e-11;

/// Least squares on columns that may be collinear, or all zero.
pub(crate) struct NormalEquations(Cholesky<f64, Dyn>);

impl NormalEquations {
    /// None if the products overflow.
    pub(crate) fn new(mut products: DMatrix<f64>) -> Option<Self> {
        let usual = products.diagonal().mean().max(f64::MIN_POSITIVE.sqrt());
        products.set_diagonal(&products.map_diagonal(|square| square + RIDGE * square.max(1e-3 * usual)));
        products.cholesky().map(Self)
    }

    /// A column of slopes for each column of sums.
    pub(crate) fn solve(&self, sums: &DMatrix<f64>) -> DMatrix<f64> {
        self.0.solve(sums)
    }
}

/// Columns `c` with `Σ c cᵀ` equal to the covariance, from Cholesky's method with pivoting.
pub(crate) struct Factor {
    /// One after another.
    columns: Vec<f64>,
    /// The item that each column was taken at.
    pivots: Vec<usize>,
}

impl Factor {
    pub(crate) fn new(size: usize, covariance: impl Fn(usize, usize) -> f64) -> Self {
        Self::of_rank(size, size, covariance)
    }

    /// With at most so many columns, which may leave some of each variance unexplained.
    pub(crate) fn of_rank(size: usize, most: usize, covariance: impl Fn(usize, usize) -> f64) -> Self {
        let mut unexplained: Vec<f64> = (0..size).map(|i| covariance(i, i)).collect();
        let negligible = 1e-12 * unexplained.iter().copied().fold(0.0, f64::max);
        let (mut columns, mut pivots, mut order) = (Vec::new(), vec![false; size], Vec::new());
        while let Some(pivot) = (0..size)
            .filter(|&i| unexplained[i] > negligible && order.len() < most)
            .max_by(|&a, &b| unexplained[a].total_cmp(&unexplained[b]))
        {
            let start = columns.len();
            // Nothing is left to explain of an earlier pivot, which spares half of the covariances.
            columns.extend((0..size).map(|i| if pivots[i] { 0.0 } else { covariance(i, pivot) }));
            let (earlier, column) = columns.split_at_mut(start);
            for earlier in earlier.chunks_exact(size) {
                let overlap = earlier[pivot];
                column.iter_mut().zip(earlier).for_each(|(c, e)| *c -= e * overlap);
            }
            let root = unexplained[pivot].sqrt();
            for ((entry, left), &is_pivot) in column.iter_mut().zip(&mut unexplained).zip(&pivots) {
                *entry = if is_pivot { 0.0 } else { *entry / root };
                *left -= *entry * *entry;
            }
            (unexplained[pivot], pivots[pivot]) = (0.0, true);
            order.push(pivot);
        }
        Self { columns, pivots: order }
    }

    pub(crate) fn rank(&self) -> usize {
        self.pivots.len()
    }

    /// One item's entry in each column.
    pub(crate) fn row(&self, item: usize) -> impl Iterator<Item = f64> {
        self.columns.iter().skip(item).step_by((self.columns.len() / self.rank().max(1)).max(1)).copied()
    }

    /// The row that one more item would have, from its covariance with any of these.
    pub(crate) fn row_of(&self, covariance: impl Fn(usize) -> f64) -> Vec<f64> {
        let (mut row, size) = (Vec::with_capacity(self.rank()), self.columns.len() / self.rank().max(1));
        for (column, &pivot) in self.pivots.iter().enumerate() {
            let explained: f64 = self.row(pivot).zip(&row).map(|(entry, own)| entry * own).sum();
            row.push((covariance(pivot) - explained) / self.columns[column * size + pivot]);
        }
        row
    }

    /// A factor that is already known, from its rows.
    pub(crate) fn from_rows(rows: &[&[f32]]) -> Self {
        let rank = rows.first().map_or(0, |row| row.len());
        let mut columns = Vec::with_capacity(rank * rows.len());
        (0..rank).for_each(|column| columns.extend(rows.iter().map(|row| f64::from(row[column]))));
        Self { columns, pivots: Vec::new() }
    }

    /// Adds one centred Gaussian draw with this covariance to `values`.
    pub(crate) fn add_draw(&self, stream: &mut super::Stream, values: &mut [f64]) {
        let size = values.len().max(1);
        // Four columns at a time share one pass over the values.
        let mut fours = self.columns.chunks_exact(4 * size);
        for four in &mut fours {
            let [a, b, c, d] = [0, 1, 2, 3].map(|column| &four[column * size..][..values.len()]);
            let [p, q, r, s] = [(); 4].map(|()| stream.normal());
            for (i, value) in values.iter_mut().enumerate() {
                *value += (p * a[i] + q * b[i]) + (r * c[i] + s * d[i]);
            }
        }
        for column in fours.remainder().chunks_exact(size) {
            let normal = stream.normal();
            values.iter_mut().zip(column).for_each(|(value, entry)| *value += normal * entry);
        }
    }
}
