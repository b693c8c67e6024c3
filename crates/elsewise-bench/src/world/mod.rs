//! The synthetic world: units with a hidden state, one public record each, and sealed answers.
//!
//! A version and a seed give the same bytes on every machine, for good: all that is used here is raw
//! ChaCha words, `libm`, and IEEE arithmetic in a fixed order.

mod family;
mod recipe;
mod response;
mod stream;
#[cfg(test)]
mod tests;
mod views;

use std::array;

use elsewise::Contract;
use elsewise_learners::{Action, QUERIES, Questions, REGION_QUERIES, Record, Training};
use serde::{Deserialize, Serialize};

pub use family::Family;
pub use recipe::Control;
pub(crate) use recipe::Recipe;
use response::Response;
pub(crate) use response::{ActionSide, StateSide};
pub(crate) use stream::Stream;
pub(crate) use views::Belief;
use views::Views;

/// How much data a world gives, and how finely answers are drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Size {
    /// Training units.
    pub train: usize,
    /// Validation units.
    pub validation: usize,
    /// Test units.
    pub test: usize,
    /// Joint draws per test unit.
    pub draws: usize,
    /// The weighted states from which the ex-post oracle takes its draws.
    pub oracle_particles: usize,
}

impl Size {
    /// The benchmark proper.
    pub const FULL: Self =
        Self { train: 50_000, validation: 10_000, test: 10_000, draws: 256, oracle_particles: 2048 };
    /// The same world with few units, for trying things out.
    pub const SMALL: Self =
        Self { train: 2000, validation: 500, test: 200, draws: 32, oracle_particles: 256 };
}

impl Default for Size {
    fn default() -> Self {
        Self::FULL
    }
}

/// The two regions of the action space.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Support {
    /// Where actions are assigned, uniformly.
    Inside,
    /// Never assigned: the first three coordinates are all positive.
    Outside,
}

impl Support {
    pub fn of(action: &Action) -> Self {
        if action[..3].iter().all(|&x| x > 0.0) { Self::Outside } else { Self::Inside }
    }

    fn draw(self, stream: &mut Stream) -> Action {
        loop {
            let action = array::from_fn(|_| stream.signed());
            if Self::of(&action) == self {
                return action;
            }
        }
    }
}

/// What makes a unit the one it is.
#[derive(Debug, Clone)]
pub(crate) struct Hidden {
    /// U.
    pub state: Vec<f64>,
    /// R.
    pub shared: f64,
}

/// What stays behind the scoring door, for each test unit.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sealed {
    pub hidden: Vec<Hidden>,
    pub answers: Vec<[f64; QUERIES]>,
}

pub(crate) struct World {
    pub seed: u64,
    pub recipe: Recipe,
    pub views: Views,
    pub response: Response,
}

impl World {
    pub fn new(seed: u64, recipe: Recipe) -> Self {
        let views = Views::new(&recipe, &mut Stream::new(seed, "views", 0));
        let response = Response::new(&recipe, &mut Stream::new(seed, "response", 0));
        Self { seed, recipe, views, response }
    }

    pub fn training(&self, size: &Size, contract: Contract) -> Training {
        let records = |split, units| {
            (0..units).map(|unit| self.unit(&mut Stream::new(self.seed, split, unit)).0).collect()
        };
        Training {
            train: records("train", size.train),
            validation: records("validation", size.validation),
            contract,
        }
    }

    /// The first `units` test units.
    pub fn test(&self, units: usize) -> (Questions, Sealed) {
        let mut questions = Questions { records: Vec::new(), queries: Vec::new() };
        let mut sealed = Sealed::default();
        for unit in 0..units {
            let stream = &mut Stream::new(self.seed, "test", unit);
            let (record, hidden) = self.unit(stream);
            let queries: [Action; QUERIES] = array::from_fn(|query| {
                if query < REGION_QUERIES { Support::Inside } else { Support::Outside }.draw(stream)
            });
            let (state, other) = (self.response.state_side(&hidden.state), stream.normal());
            sealed.answers.push(queries.map(|asked| {
                let [own_weight, other_weight] = self.recipe.coupling.weights(&record.action, &asked);
                self.outcome(&state, &asked, own_weight * hidden.shared + other_weight * other)
            }));
            sealed.hidden.push(hidden);
            questions.records.push(record);
            questions.queries.push(queries);
        }
        (questions, sealed)
    }

    /// Gives each unit another's outcome, in an order that depends on the seed alone.
    pub fn permute_outcomes(&self, records: &mut [Record]) {
        let mut outcomes: Vec<f64> = records.iter().map(|record| record.outcome).collect();
        Stream::new(self.seed, "permutation", 0).derange(&mut outcomes);
        records.iter_mut().zip(outcomes).for_each(|(record, outcome)| record.outcome = outcome);
    }

    fn unit(&self, stream: &mut Stream) -> (Record, Hidden) {
        let hidden = Hidden { state: stream.normals(self.recipe.states), shared: stream.normal() };
        let evidence = self.views.evidence(&hidden.state, stream);
        let action = Support::Inside.draw(stream);
        let outcome = self.outcome(&self.response.state_side(&hidden.state), &action, hidden.shared)
            + self.recipe.obs_noise * stream.normal();
        (Record { evidence, action, outcome }, hidden)
    }

    /// Y*(a) = m*(U, a) + λ*(U, a) R.
    fn outcome(&self, state: &StateSide, action: &Action, shared: f64) -> f64 {
        let action = self.response.action_side(action);
        self.response.mean(state, &action) + self.response.loading(state, &action) * shared
    }
}

/// An inner product in eight running sums: a fixed order that vector instructions can follow.
pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (left, right) in left.iter().zip(right) {
        sums = array::from_fn(|lane| sums[lane] + left[lane] * right[lane]);
    }
    let [a, b, c, d, e, f, g, h] = sums;
    let total = ((a + e) + (c + g)) + ((b + f) + (d + h));
    left_rest.iter().zip(right_rest).fold(total, |total, (left, right)| total + left * right)
}
