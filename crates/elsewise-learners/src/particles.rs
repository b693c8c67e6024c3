//! The coupling of `towers+latent`: a latent function whose samples go through the unit's tower.

use elsewise::internal::TowerPoint;
use nalgebra::DMatrix;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Distribution, StandardNormal};

use crate::coupling::{Population, bases, columns};
use crate::posterior::Prior;

/// For each member, in mirrored pairs.
const PARTICLES: usize = 256;
/// The standard deviation of a particle's shift, against one for a whitened component.
const SHIFTS: (f64, f64) = (0.05, 2.0);

/// Each particle's shift of the whitened evidence. `key` fixes them.
pub fn particle_shifts(population: &Population, components: usize, key: u64) -> Vec<Vec<f32>> {
    let size = population.relative_doubt().clamp(SHIFTS.0, SHIFTS.1) as f32;
    let stream = &mut ChaCha8Rng::seed_from_u64(key);
    let pair = |_| {
        let normals: Vec<f32> = StandardNormal.sample_iter(&mut *stream).take(components).collect();
        [size, -size].map(|size| normals.iter().map(|normal| size * normal).collect())
    };
    (0..PARTICLES / 2).flat_map(pair).collect()
}

/// The shifted `states` give the law its shape. The fit gives the loading, the variance of each coordinate, and each
/// outcome's mean and variance. The particles carry a `share` of the state's variance, and the rest is Gaussian.
pub fn particle_prior(points: &[TowerPoint], states: &[Vec<f32>], share: f64) -> Prior {
    let mut states = columns(states.iter());
    for (coordinate, mut row) in states.row_iter_mut().enumerate() {
        let centre = row.mean();
        let stretch = fitted_scale(points, coordinate) / row.variance().sqrt().max(1e-100);
        row.apply(|value| *value = stretch * (*value - centre));
    }
    let mut means = bases(points).transpose() * states;
    for (mut row, point) in means.row_iter_mut().zip(points) {
        let of_state = (point.variance - f64::from(point.loadings[0]).powi(2)).max(0.0);
        let stretch = (share * of_state / row.variance().max(1e-150)).sqrt();
        row.apply(|value| *value = point.mean + stretch * *value);
    }
    let directions = if share < 1.0 { points[0].loadings.len() } else { 1 };
    let loading = |row: usize, column: usize| {
        let part = if column == 0 { 1.0 } else { (1.0 - share).sqrt() };
        part * f64::from(points[row].loadings[column])
    };
    Prior { means, factor: DMatrix::from_fn(points.len(), directions, loading) }
}

/// A coordinate's loadings are its scale times its basis. The last, which is the unit's level, has none.
fn fitted_scale(points: &[TowerPoint], coordinate: usize) -> f64 {
    let square = |entry: Option<&f32>| entry.map_or(0.0, |&entry| f64::from(entry).powi(2));
    let loaded: f64 = points.iter().map(|point| square(point.loadings.get(1 + coordinate))).sum();
    let plain: f64 = points.iter().map(|point| square(point.basis.get(coordinate))).sum();
    (loaded / plain.max(1e-150)).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn particles_keep_their_shape_and_take_the_fitted_variance_of_each_coordinate() {
        let point = |basis: [f32; 2]| {
            let loadings = vec![0.5, 2.0 * basis[0], 0.1 * basis[1]];
            let variance = loadings.iter().map(|&loading| f64::from(loading).powi(2)).sum();
            TowerPoint { mean: 3.0, variance, basis: basis.into(), loadings }
        };
        let points = [[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(point);
        // The first coordinate is skewed, and the two are uncorrelated.
        let states = [[0.0, 7.0], [0.0, -7.0], [0.0, 0.0], [4.0, 0.0]].map(Vec::from);
        let Prior { means, factor } = particle_prior(&points, &states, 1.0);

        assert_eq!(factor.as_slice(), [0.5; 3]);
        assert!((means[(0, 3)] - (3.0 + 2.0 * 3f64.sqrt())).abs() < 1e-6, "{means}");
        let both = means.row(0) + means.row(1) - means.row(2);
        assert!(both.iter().all(|value| (value - 3.0).abs() < 1e-6), "{means}");

        let Prior { means, factor } = particle_prior(&points, &states, 0.4);
        for (row, point) in points.iter().enumerate() {
            assert!(
                (means.row(row).variance() + factor.row(row).norm_squared() - point.variance).abs() < 1e-6
            );
        }
    }
}
