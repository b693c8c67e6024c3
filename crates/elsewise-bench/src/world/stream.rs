//! Random numbers that stay the same for good: own samplers over raw ChaCha words.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use sha2::{Digest, Sha256};

use super::dot;

/// The random numbers of one item of work.
pub(crate) struct Stream {
    words: ChaCha8Rng,
    spare_normal: Option<f64>,
}

impl Stream {
    /// Streams that differ in any argument are independent.
    pub fn new(seed: u64, purpose: &str, item: usize) -> Self {
        let key = Sha256::new().chain_update(seed.to_le_bytes()).chain_update(purpose).finalize();
        let mut words = ChaCha8Rng::from_seed(key.into());
        words.set_stream(item as u64);
        Self { words, spare_normal: None }
    }

    /// Uniform on [0, 1).
    pub fn uniform(&mut self) -> f64 {
        (self.words.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Uniform on [−1, 1).
    pub fn signed(&mut self) -> f64 {
        2.0 * self.uniform() - 1.0
    }

    /// Uniform on `0..count`, with a bias of at most `count` in 2⁶⁴.
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.words.next_u64()) * count as u128) >> 64) as usize
    }

    /// Standard normal, by Marsaglia's polar method.
    pub fn normal(&mut self) -> f64 {
        if let Some(spare) = self.spare_normal.take() {
            return spare;
        }
        loop {
            let (x, y) = (self.signed(), self.signed());
            let radius = x * x + y * y;
            if radius > 0.0 && radius < 1.0 {
                let stretch = (-2.0 * libm::log(radius) / radius).sqrt();
                self.spare_normal = Some(y * stretch);
                return x * stretch;
            }
        }
    }

    pub fn normals(&mut self, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.normal()).collect()
    }

    /// The rows of a uniformly random orthogonal matrix, by modified Gram–Schmidt.
    /// A library's decomposition would not promise the same bits in its next version.
    pub fn rotation(&mut self, size: usize) -> Vec<Vec<f64>> {
        let mut rows: Vec<Vec<f64>> = Vec::with_capacity(size);
        for _ in 0..size {
            let mut row = self.normals(size);
            for earlier in &rows {
                let overlap = dot(&row, earlier);
                row.iter_mut().zip(earlier).for_each(|(x, e)| *x -= overlap * e);
            }
            let length = dot(&row, &row).sqrt();
            rows.push(row.iter().map(|x| x / length).collect());
        }
        rows
    }

    /// Puts the items in a random order in which none keeps its place (Sattolo's method).
    pub fn derange<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last));
        }
    }
}
