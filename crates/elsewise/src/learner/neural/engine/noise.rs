//! The normal samples that feed a sampled network: fresh ones in training, fixed ones in answers.

use super::Graph;
use crate::numeric::{Key, Stream, normal_slices};

/// Normal samples read from random places in a fixed table. Drawing each afresh would cost more than the
/// network that they feed.
pub(crate) struct NoiseSource {
    table: Vec<f32>,
    stream: Stream,
}

impl NoiseSource {
    pub(crate) fn new(graph: &Graph, key: Key) -> Self {
        let mut stream = key.stream();
        let normals = stream.stratified_normals(if graph.has_noise() { 1 << 15 } else { 0 });
        let table = normals.into_iter().map(|normal| normal as f32).collect();
        Self { table, stream }
    }

    pub(super) fn next(&mut self, count: usize) -> &[f32] {
        &self.table[self.stream.below(self.table.len() - count)..][..count]
    }
}

/// Writes `count` particles for each coordinate in turn: a Latin hypercube with unit variances and, as far
/// as the count allows, no correlations. Left to chance, those would put the variance of a linear response
/// off by an eighth at 128 particles, and in the same direction for every unit.
pub(super) fn write_particles(particles: &mut [f32], count: usize, stream: &mut Stream) {
    // Centred coordinates span at most count − 1 directions.
    for group in particles.chunks_mut(count * (count - 1).max(1)) {
        for coordinate in 0..group.len() / count {
            let (earlier, rest) = group.split_at_mut(coordinate * count);
            let own = &mut rest[..count];
            own.iter_mut().zip(normal_slices(count)).for_each(|(value, normal)| *value = normal as f32);
            while count > 1 && !make_orthonormal(own, earlier, stream) {}
        }
    }
}

/// Shuffles `own`, and removes its overlap with the `earlier` coordinates unless that would leave too little.
fn make_orthonormal(own: &mut [f32], earlier: &[f32], stream: &mut Stream) -> bool {
    let count = own.len();
    let moment = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>() / count as f32;
    stream.shuffle(own);
    let explained: f32 = earlier.chunks_exact(count).map(|other| moment(own, other).powi(2)).sum();
    if explained > (1.0 - 0.1 / count as f32) * moment(own, own) {
        return false;
    }
    for other in earlier.chunks_exact(count) {
        let overlap = moment(own, other);
        own.iter_mut().zip(other).for_each(|(value, other)| *value -= overlap * other);
    }
    let deviation = moment(own, own).sqrt();
    own.iter_mut().for_each(|value| *value /= deviation);
    true
}
