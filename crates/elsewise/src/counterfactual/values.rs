//! Equally likely values of an effect, which are put in order only as far as their quantiles need.

use std::cell::RefCell;

use crate::numeric::vectorised;

pub(super) struct Values {
    /// The shares above zero and below it.
    pub signs: (f64, f64),
    order: RefCell<Order>,
}

struct Order {
    /// Whole numbers compare faster than floats.
    keys: Vec<i64>,
    /// The places that hold what they would in the sorted list, in order.
    settled: Vec<usize>,
}

/// Turns a float's bits into a number that sorts as the float does, and back.
#[inline(always)]
fn flipped(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

impl Values {
    /// The differences of some pairs.
    pub(super) fn between(from: &[f64], to: &[f64]) -> Self {
        let mut keys = vec![0; from.len()];
        let (rises, falls) = vectorised(|| {
            let (mut rises, mut falls) = (0usize, 0usize);
            for (key, (from, to)) in keys.iter_mut().zip(from.iter().zip(to)) {
                *key = flipped((to - from).to_bits().cast_signed());
                // Checks for an overflow would keep the loop from vectorising.
                rises = rises.wrapping_add(usize::from(to > from));
                falls = falls.wrapping_add(usize::from(to < from));
            }
            (rises, falls)
        });
        let share = |count: usize| count as f64 / from.len() as f64;
        Self { signs: (share(rises), share(falls)), order: Order { keys, settled: Vec::new() }.into() }
    }

    pub(super) fn quantile(&self, level: f64) -> f64 {
        let Order { keys, settled } = &mut *self.order.borrow_mut();
        let rank = ((level * keys.len() as f64) as usize).min(keys.len() - 1);
        if let Err(place) = settled.binary_search(&rank) {
            let start = settled[..place].last().map_or(0, |below| below + 1);
            let end = settled.get(place).map_or(keys.len(), |&above| above);
            keys[start..end].select_nth_unstable(rank - start);
            settled.insert(place, rank);
        }
        f64::from_bits(flipped(keys[rank]).cast_unsigned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_in_any_order_are_those_of_the_sorted_differences() {
        let to = [3.0, -2.5, 1.0, -1e300, 1.0, 0.25, 9.0, -0.5];
        let values = Values::between(&[1.0; 8], &to);
        let asked = [0.5, 0.0, 0.99, 0.3, 0.13, 0.76];
        assert_eq!(asked.map(|level| values.quantile(level)), [0.0, -1e300, 8.0, -1.5, -3.5, 2.0]);
        assert_eq!(values.signs, (0.25, 0.5));
    }
}
