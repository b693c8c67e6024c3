//! Rival couplings. Each takes the same means and variances, and says in its own way how they move together.

use elsewise::Contract;
use elsewise::internal::TowerPoint;
use nalgebra::{DMatrix, DVector};

use crate::{Action, Learner};

/// What the contract does not name fades over this share of the typical distance, as in the library's models.
const FADING: f64 = 1.0 / 3.0;
/// Added to a diagonal of ones, so that two points which all but coincide still have a square root.
const JITTER: f64 = 1e-8;

/// What the couplings read of other units. None of it is an outcome.
pub struct Population {
    contract: Contract,
    typical_variance: f64,
    /// The median squared distances between two units' actions, and between the bases of those.
    typical_distances: [f64; 2],
    /// A square root of the covariance of their states, transposed.
    state_root: DMatrix<f64>,
    /// The variance that the contract does not name, over the variance between units' means.
    unexplained_share: f64,
}

impl Population {
    /// Each of at least two units comes with its action, its law under that action, and its state.
    pub fn new(contract: Contract, actions: &[Action], points: &[TowerPoint], states: &[Vec<f32>]) -> Self {
        let count = points.len() as f64;
        let median = |distance: &dyn Fn(usize) -> f64| {
            let mut all: Vec<f64> = (1..points.len()).map(distance).collect();
            all.sort_by(f64::total_cmp);
            all[all.len() / 2].max(f64::MIN_POSITIVE)
        };
        let typical_distances = [
            median(&|unit| squared_distance(&actions[unit], &actions[unit - 1])),
            median(&|unit| squared_distance(&points[unit].basis, &points[unit - 1].basis)),
        ];
        let states = columns(states.iter());
        let centred = &states - states.column_mean() * DMatrix::repeat(1, states.ncols(), 1.0);
        let eigen = (&centred * centred.transpose() / count).symmetric_eigen();
        let roots = DMatrix::from_diagonal(&eigen.eigenvalues.map(|value| value.max(0.0).sqrt()));
        let state_root = roots * eigen.eigenvectors.transpose();

        let typical_variance = points.iter().map(|point| point.variance).sum::<f64>() / count;
        let between = (&state_root * bases(points)).norm_squared() / count;
        let unexplained_share = (typical_variance - middle(contract).powi(2)).max(0.0) / between.max(1e-100);
        Self { contract, typical_variance, typical_distances, state_root, unexplained_share }
    }

    /// The standard deviation of what the evidence leaves unknown of a state, over that of what it tells.
    pub(crate) fn relative_doubt(&self) -> f64 {
        self.unexplained_share.sqrt()
    }

    /// The loading of the shared state, and the standard deviation of the rest.
    fn split(&self, rival: Learner, point: &TowerPoint) -> (f64, f64) {
        let variance = point.variance;
        let Contract { loading: (low, high), obs_noise } = self.contract;
        let (usual, noise) = (middle(self.contract).powi(2), obs_noise.powi(2));
        let shared = match rival {
            Learner::TowersShares => usual * (variance + noise) / (self.typical_variance + noise),
            Learner::TowersVariance => {
                (usual + variance - self.typical_variance).clamp(low * low, high * high)
            }
            Learner::TowersCovariance => f64::from(point.loadings[0]).powi(2),
            _ => usual,
        };
        (shared.min(variance).sqrt(), (variance - shared).max(0.0).sqrt())
    }

    /// A matrix F with a row for each of one unit's points, whose outcomes then have the covariance F Fᵀ.
    pub fn factor(&self, rival: Learner, actions: &[Action], points: &[TowerPoint]) -> DMatrix<f64> {
        let fading = |typical: f64, distance: &dyn Fn(usize, usize) -> f64| {
            let lower = |one: usize, other: usize| match one.cmp(&other) {
                std::cmp::Ordering::Less => 0.0,
                std::cmp::Ordering::Equal => 1.0 + JITTER,
                std::cmp::Ordering::Greater => {
                    (-0.5 * distance(one, other) / (FADING * FADING * typical)).exp()
                }
            };
            let cholesky = DMatrix::from_fn(points.len(), points.len(), lower).cholesky();
            cholesky.map_or_else(|| DMatrix::identity(points.len(), points.len()), |root| root.unpack())
        };
        let [of_actions, of_bases] = self.typical_distances;
        let directions = match rival {
            Learner::TowersCovariance => (&self.state_root * bases(points)).transpose(),
            Learner::TowersGp => {
                fading(of_bases, &|one, other| squared_distance(&points[one].basis, &points[other].basis))
            }
            _ => fading(of_actions, &|one, other| squared_distance(&actions[one], &actions[other])),
        };
        let mut factor = directions.insert_column(0, 0.0);
        for (mut row, point) in factor.row_iter_mut().zip(points) {
            let (loading, rest) = self.split(rival, point);
            row *= rest / row.norm().max(1e-150);
            row[0] = loading;
        }
        factor
    }
}

fn middle(contract: Contract) -> f64 {
    0.5 * (contract.loading.0 + contract.loading.1)
}

fn squared_distance<T: Copy + Into<f64>>(one: &[T], other: &[T]) -> f64 {
    one.iter().zip(other).map(|(&one, &other)| (one.into() - other.into()).powi(2)).sum()
}

pub(crate) fn columns<'a>(vectors: impl ExactSizeIterator<Item = &'a Vec<f32>> + Clone) -> DMatrix<f64> {
    let (count, values) = (vectors.len(), Vec::from_iter(vectors.flatten().map(|&value| f64::from(value))));
    DMatrix::from_vec(values.len() / count.max(1), count, values)
}

pub(crate) fn bases(points: &[TowerPoint]) -> DMatrix<f64> {
    columns(points.iter().map(|point| &point.basis))
}

/// The points' means, as one column.
pub fn means(points: &[TowerPoint]) -> DMatrix<f64> {
    DMatrix::from_columns(&[DVector::from_iterator(points.len(), points.iter().map(|point| point.mean))])
}
