//! The greatest of some numbers, and its place.

#[derive(Clone, Copy)]
pub(super) struct Greatest {
    pub at: usize,
    pub value: f64,
}

/// Of equal ones, the first.
pub(super) fn greatest(values: impl IntoIterator<Item = f64>) -> Greatest {
    let mut best = Greatest { at: 0, value: f64::NEG_INFINITY };
    for (at, value) in values.into_iter().enumerate() {
        if value > best.value {
            best = Greatest { at, value };
        }
    }
    best
}
