//! What one rule is expected to be, given the others. Its number of factors, its size and its inputs each have a
//! Dirichlet prior that all rules share, so the table decides how many rules there are, how large, and on which inputs.

use super::chain::Rule;
use crate::numeric::Stream;

pub(super) const MOST_FACTORS: usize = 3;
/// The prior standard deviations that a slope may have, in its standard errors.
pub(super) const SIZES: [f32; 5] = [1.0, 2.5, 6.0, 15.0, 50.0];
const COUNTS_OF_SIZES: [f64; SIZES.len()] = [1.2, 1.2, 0.6, 0.3, 0.1];
/// From none on.
const COUNTS_OF_FACTORS: [f64; MOST_FACTORS + 1] = [3.0, 0.8, 0.25, 0.03];
/// Each factor of another rule counts one for its own input.
const COUNT_OF_ANY_INPUT: f64 = 4.0;
/// The ways to put no factor, one, two and three into a rule's places.
const ARRANGEMENTS: [f64; MOST_FACTORS + 1] = [1.0, 3.0, 3.0, 1.0];

/// Its numbers are in proportion to chances.
pub(super) struct Prior {
    factors: [f64; MOST_FACTORS + 1],
    pub sizes: [f64; SIZES.len()],
    /// The input of each of the other rules' factors.
    used: Vec<usize>,
    inputs: usize,
}

impl Prior {
    pub(super) fn given(rules: &[Rule], own: usize, inputs: usize) -> Self {
        let mut prior = Self { factors: COUNTS_OF_FACTORS, sizes: COUNTS_OF_SIZES, used: Vec::new(), inputs };
        for (_, rule) in rules.iter().enumerate().filter(|&(at, _)| at != own) {
            let factors = rule.factors().count();
            prior.factors[factors] += 1.0;
            prior.sizes[rule.size] += f64::from(factors > 0);
            prior.used.extend(rule.factors().map(|factor| factor.input));
        }
        prior
    }

    /// That so many given places are filled, and the others empty.
    pub(super) fn of_places(&self, filled: usize) -> f64 {
        self.factors[filled] / ARRANGEMENTS[filled]
    }

    pub(super) fn input(&self, stream: &mut Stream) -> usize {
        let drawn = stream.uniform() * (self.used.len() as f64 + COUNT_OF_ANY_INPUT);
        let any = stream.below(self.inputs);
        self.used.get(drawn as usize).copied().unwrap_or(any)
    }
}
