//! The one shape of which all rules are made.

/// It is zero up to `from`, then rises to one, and has `offset` taken off. By its ends it is a step, a soft step, a
/// hinge or a line.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Ramp {
    pub from: f32,
    pub steepness: f32,
    pub offset: f32,
}

impl Ramp {
    /// The steepness of a step.
    pub(super) const SHEER: f32 = 1e30;

    #[inline]
    pub(super) fn at(self, value: f32) -> f32 {
        ((value - self.from) * self.steepness).clamp(0.0, 1.0) - self.offset
    }

    #[inline(always)]
    pub(super) fn multiply(self, values: &[f32], products: &mut [f32]) {
        for (product, &value) in products.iter_mut().zip(values) {
            *product *= self.at(value);
        }
    }
}
