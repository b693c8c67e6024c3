//! Records on the two sides of a cutoff, and the jump in their outcomes.

use super::jump::Discontinuity;
use super::sides::{Places, Sides, ties};
use crate::error::{Error, Result, refuse};
use crate::numeric::summary::mean;
use crate::quasi::records::{Records, picked};

/// Fewer cannot show both a side's curve and its noise.
const FEWEST_POINTS: usize = 10;
const FEWEST_VALUES: usize = 3;
/// The evidence is learned from the rows within so many bandwidths.
const BANDWIDTHS_TO_LEARN_FROM: f64 = 3.0;

/// Some records, placed about the cutoff.
pub(super) struct Placed<'t> {
    pub records: Records<'t>,
    pub amounts: Vec<f64>,
    pub clusters: Vec<u32>,
    pub places: Places,
    pub sides: Sides,
}

/// If most outcomes are the least or the greatest, the mean squared distance of the others from that. Otherwise zero.
fn squared_event(outcomes: &[f64]) -> f64 {
    let of_end = |end: f64| {
        let squares = Vec::from_iter(
            outcomes.iter().filter(|&&outcome| outcome != end).map(|outcome| (outcome - end).powi(2)),
        );
        (1..outcomes.len().div_ceil(2)).contains(&squares.len()).then(|| mean(&squares))
    };
    [f64::min, f64::max]
        .into_iter()
        .find_map(|pick| of_end(outcomes.iter().copied().reduce(pick)?))
        .unwrap_or(0.0)
}

impl<'t> Placed<'t> {
    pub(super) fn new(records: Records<'t>, amounts: Vec<f64>, places: Places) -> Result<Self> {
        let clusters = records.clusters()?;
        let sides = places.sides(&records.weights, &clusters, true);
        for (side, name) in sides.iter().zip(["below", "above"]) {
            let values = ties(&side.points).take(FEWEST_VALUES).count();
            if side.points.len() < FEWEST_POINTS || values < FEWEST_VALUES {
                refuse!(
                    "too few rows lie {name} the `cutoff`: each side needs {FEWEST_POINTS} units or clusters, at {FEWEST_VALUES} \
                     values of the running variable, and it has {} at {}",
                    side.points.len(),
                    ties(&side.points).count()
                );
            }
        }
        Ok(Self { records, amounts, clusters, places, sides })
    }

    pub(super) fn take(&self, records: &[usize]) -> Result<Self> {
        let places = Places {
            distances: picked(&self.places.distances, records),
            is_above: picked(&self.places.is_above, records),
        };
        Self::new(self.records.take(records), picked(&self.amounts, records), places)
    }

    pub(super) fn is_fuzzy(&self) -> bool {
        let amount = |record: &u32| self.amounts[*record as usize];
        self.sides.iter().any(|side| side.order.iter().any(|record| amount(record) != amount(&side.order[0])))
    }

    pub(super) fn discontinuity(&self, outcomes: &[f64]) -> Result<Discontinuity<'_>> {
        let found =
            Discontinuity::new(&self.sides, outcomes, &self.amounts, &self.records.weights, self.is_fuzzy());
        let too_large = || {
            Error::Input(
                "no curve can be fitted, since the outcomes or the running variable are too large".into(),
            )
        };
        let mut found = found.ok_or_else(too_large)?;
        found.event = squared_event(&self.records.outcomes);
        Ok(found)
    }

    /// The outcomes less what the evidence tells of their noise (Noack, Olma and Rothe, 2021).
    pub(super) fn adjusted(&self, plain: &Discontinuity) -> Result<Vec<f64>> {
        let Self { records, places: Places { distances, is_above }, .. } = self;
        let reach = BANDWIDTHS_TO_LEARN_FROM * plain.bandwidth();
        let residual = |at: usize| {
            let curve = plain.rest.splines[usize::from(is_above[at])].at(distances[at]);
            if distances[at] < reach {
                records.outcomes[at] - plain.guess * self.amounts[at] - curve
            } else {
                f64::NAN
            }
        };
        let told =
            records.regressor(&self.clusters)?.means(&Vec::from_iter((0..records.len()).map(residual)))?;
        Ok(records.outcomes.iter().zip(told).map(|(outcome, told)| outcome - told).collect())
    }
}
