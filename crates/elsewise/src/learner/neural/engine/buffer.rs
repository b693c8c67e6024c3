//! Numbers that start on a cache line, so that no vector load straddles two.

use std::ops::{Deref, DerefMut};

const CACHE_LINE: usize = 64;

#[derive(Default)]
pub(super) struct Buffer {
    storage: Vec<f32>,
    start: usize,
}

impl Buffer {
    pub(super) fn zeros(length: usize) -> Self {
        if length == 0 {
            return Self::default();
        }
        let mut storage = vec![0.0; length + CACHE_LINE / size_of::<f32>()];
        let start = storage.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<f32>();
        storage.truncate(start + length);
        Self { storage, start }
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.storage[self.start..]
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.start..]
    }
}
