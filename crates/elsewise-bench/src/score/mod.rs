//! Proper scores and coverage, taken unit by unit so that no row's draws are ever all in memory.

mod kernel;
mod leak;
#[cfg(test)]
mod tests;

use std::fmt;

use elsewise_learners::{QUERIES, REGION_QUERIES};
use serde::{Deserialize, Serialize};

use crate::moments::Moments;
use kernel::Scoring;
pub(crate) use kernel::UnitScores;
pub(crate) use leak::{Leak, mean_of_draws, plant_leak};

/// Means over the test units, for one set of queries. Lower scores are better.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RegionScores {
    /// The fair CRPS per query.
    pub crps: f64,
    /// Its standard error over units.
    pub crps_error: f64,
    /// The fair energy score.
    pub energy: f64,
    /// The fair variogram score of order ½, summed over ordered pairs of queries.
    pub variogram: f64,
    /// The share of answers in the central 50% interval.
    pub coverage_50: f64,
    /// The share of answers in the central 90% interval.
    pub coverage_90: f64,
    /// The root mean variance of the draws.
    pub spread: f64,
}

/// The scores of one row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scores {
    /// On the 16 queries inside the support.
    pub inside: RegionScores,
    /// On the 16 queries in the region that is never assigned.
    pub outside: RegionScores,
    /// On all 32 together.
    pub all: RegionScores,
}

/// A set of queries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Region {
    /// Inside the support.
    Inside,
    /// In the region that is never assigned.
    Outside,
    /// Both together.
    All,
}

/// One of the three co-primary scores.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Score {
    /// The marginal score.
    Crps,
    /// A joint score.
    Energy,
    /// A joint score that is sensitive to dependence.
    Variogram,
}

/// A score in a region: one of the things that the verdict tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoint {
    /// Which score.
    pub score: Score,
    /// On which queries.
    pub region: Region,
}

impl Region {
    /// The two regions that are always reported apart.
    pub(crate) const APART: [Self; 2] = [Self::Inside, Self::Outside];
}

impl Endpoint {
    /// The CRPS over all queries is only the mean of the two regions', so it is no endpoint.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        [Score::Crps, Score::Energy, Score::Variogram]
            .into_iter()
            .flat_map(|score| {
                [Region::Inside, Region::Outside, Region::All].map(|region| Self { score, region })
            })
            .filter(|endpoint| (endpoint.score, endpoint.region) != (Score::Crps, Region::All))
    }
}

impl fmt::Display for Region {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["inside", "outside", "all"][*self as usize])
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{} {}", ["CRPS", "energy", "variogram"][self.score as usize], self.region))
    }
}

impl Scores {
    /// The scores on one set of queries.
    pub fn region(&self, region: Region) -> &RegionScores {
        [&self.inside, &self.outside, &self.all][region as usize]
    }

    /// One score on one set of queries.
    pub fn at(&self, endpoint: Endpoint) -> f64 {
        let scores = self.region(endpoint.region);
        [scores.crps, scores.energy, scores.variogram][endpoint.score as usize]
    }

    /// The mean over independent worlds.
    pub(crate) fn mean(worlds: &[Self]) -> Self {
        let [inside, outside, all] = [Region::Inside, Region::Outside, Region::All].map(|region| {
            let mean = |field: fn(&RegionScores) -> f64| {
                crate::moments::mean(worlds.iter().map(|scores| field(scores.region(region))))
            };
            RegionScores {
                crps: mean(|scores| scores.crps),
                crps_error: (mean(|scores| scores.crps_error.powi(2)) / worlds.len() as f64).sqrt(),
                energy: mean(|scores| scores.energy),
                variogram: mean(|scores| scores.variogram),
                coverage_50: mean(|scores| scores.coverage_50),
                coverage_90: mean(|scores| scores.coverage_90),
                spread: mean(|scores| scores.spread.powi(2)).sqrt(),
            }
        });
        Self { inside, outside, all }
    }
}

/// Running means of the scores of the units seen so far.
#[derive(Debug, Default)]
pub(crate) struct Tally([RegionTally; 3]);

#[derive(Debug, Default)]
struct RegionTally {
    crps: Moments,
    energy: Moments,
    variogram: Moments,
    coverage_50: Moments,
    coverage_90: Moments,
    variance: Moments,
}

impl Tally {
    /// Scores one unit. `draws` holds at least two joint draws, one after the other.
    pub fn add(&mut self, draws: &[f32], answers: &[f64; QUERIES]) -> UnitScores {
        let unit = elsewise::internal::narrow(pulp::Arch::new()).dispatch(Scoring { draws, answers });
        for (region, tally) in self.0.iter_mut().enumerate() {
            tally.crps.add(unit.crps[region]);
            tally.energy.add(unit.energy[region]);
            tally.variogram.add(unit.variogram[region]);
        }
        self.add_calibration(draws.as_chunks().0, answers);
        unit
    }

    fn add_calibration(&mut self, draws: &[[f32; QUERIES]], answers: &[f64; QUERIES]) {
        let [mut below, mut tied, mut sums, mut squares] = [[0.0; QUERIES]; 4];
        // An answer that a draw matches to the precision of draws counts as a tie.
        let answers = answers.map(|answer| f64::from(answer as f32));
        for draw in draws {
            for query in 0..QUERIES {
                let error = f64::from(draw[query]) - answers[query];
                below[query] += if error < 0.0 { 1.0 } else { 0.0 };
                tied[query] += if error == 0.0 { 1.0 } else { 0.0 };
                sums[query] += error;
                squares[query] += error * error;
            }
        }
        let count = draws.len() as f64;
        for query in 0..QUERIES {
            // An answer's rank among draws from its own law is uniform. Spreading each rank over its
            // slice of (0, 1) makes the coverage unbiased for any number of draws.
            let (low, high) =
                (below[query] / (count + 1.0), (below[query] + tied[query] + 1.0) / (count + 1.0));
            let covered = |tail: f64| (high.min(1.0 - tail) - low.max(tail)).max(0.0) / (high - low);
            let variance = (squares[query] - sums[query].powi(2) / count).max(0.0) / (count - 1.0);
            for region in [query / REGION_QUERIES, Region::All as usize] {
                self.0[region].coverage_50.add(covered(0.25));
                self.0[region].coverage_90.add(covered(0.05));
                self.0[region].variance.add(variance);
            }
        }
    }

    pub fn scores(&self) -> Scores {
        let [inside, outside, all] = self.0.each_ref().map(|tally| RegionScores {
            crps: tally.crps.mean(),
            crps_error: tally.crps.standard_error(),
            energy: tally.energy.mean(),
            variogram: tally.variogram.mean(),
            coverage_50: tally.coverage_50.mean(),
            coverage_90: tally.coverage_90.mean(),
            spread: tally.variance.mean().sqrt(),
        });
        Scores { inside, outside, all }
    }
}
