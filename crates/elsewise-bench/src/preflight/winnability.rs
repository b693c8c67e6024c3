//! The fifth gate: whether any coupling could beat the rivals' by enough to matter.

use std::collections::BTreeMap;

use elsewise::Contract;
use elsewise::internal::TowerPoint;
use elsewise_learners::{
    Action, Learner, Population, Prior, Questions, draw_given_record, means, particle_prior, particle_shifts,
};
use serde::{Deserialize, Serialize};

use super::{Check, Figure};
use crate::oracle::Oracle;
use crate::run::Rules;
use crate::score::{Region, Scores, Tally};
use crate::world::{Sealed, Size, World};

const MOST_UNITS: usize = 4000;
pub(crate) const THRESHOLDS_OF_ROOM: f64 = 2.0;

/// How far the oracle is ahead in one region, as logarithms of ratios of CRPS.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Room {
    pub region: Region,
    /// Over the oracle that does not see the record.
    pub headroom: f64,
    /// Over each rival's coupling, when that is given the true means, variances and towers. With such towers,
    /// `towers+gp` stands for `gp`, and `towers+latent` for `latent`.
    pub leads: BTreeMap<Learner, f64>,
}

impl Room {
    pub fn threshold(&self) -> f64 {
        Rules::STANDARD.share_of_headroom * self.headroom
    }

    /// Over the best of the rivals that count.
    pub fn lead_over(&self, counts: impl Fn(Learner) -> bool) -> f64 {
        let counted = self.leads.iter().filter(|(rival, _)| counts(**rival));
        counted.map(|(_, &lead)| lead).fold(f64::INFINITY, f64::min)
    }
}

/// Passes if the oracle beats every rival by twice the threshold in each region.
pub(super) fn winnability(rooms: &[Room]) -> Check {
    let mut figures = Vec::new();
    for room @ Room { region, leads, .. } in rooms {
        for (rival, &lead) in leads {
            figures.push(Figure::new(format!("{region}: the oracle's Δ in CRPS over {rival}"), lead));
        }
        let thresholds = room.lead_over(|_| true) / room.threshold();
        let least = Figure::new(format!("{region}: the least of those, in practical thresholds"), thresholds);
        figures.push(least.at_least(THRESHOLDS_OF_ROOM));
    }
    Check::new("4, winnability: where it fails, a run also tests equivalence", figures)
}

pub(crate) fn rooms(world: &World, questions: &Questions, sealed: &Sealed, size: &Size) -> Vec<Room> {
    let units = size.test.min(MOST_UNITS);
    let mut oracle = Oracle::new(world, questions, size.draws, size.oracle_particles);
    let (truths, states): (Vec<Vec<TowerPoint>>, Vec<Vec<f32>>) =
        (0..units).map(|unit| oracle.marginals(unit)).unzip();
    let taken: Vec<Action> = questions.records[..units].iter().map(|record| record.action).collect();
    let own: Vec<TowerPoint> = truths.iter().flat_map(|points| points.last().cloned()).collect();
    let contract = Contract { loading: world.recipe.loading, obs_noise: world.recipe.obs_noise };
    let population = Population::new(contract, &taken, &own, &states);
    let shifts = particle_shifts(&population, world.recipe.states, 0);

    let (mut ex_ante, mut ex_post) = (Tally::default(), Tally::default());
    for (unit, answers) in sealed.answers[..units].iter().enumerate() {
        ex_ante.add(&oracle.ex_ante(unit), answers);
        ex_post.add(&oracle.ex_post(unit).0, answers);
    }
    let scores_of = |rival: Learner| {
        let mut tally = Tally::default();
        for (unit, points) in truths.iter().enumerate() {
            let prior = if rival == Learner::TowersLatent {
                particle_prior(points, &oracle.shifted_states(unit, &shifts), 1.0)
            } else {
                Prior {
                    means: means(points),
                    factor: population.factor(rival, &questions.actions(unit), points),
                }
            };
            let record = (questions.records[unit].outcome, contract.obs_noise);
            tally.add(&draw_given_record(&[prior], record, size.draws, unit as u64).0, &sealed.answers[unit]);
        }
        (rival, tally.scores())
    };
    let rivals = Learner::ON_ONE_FIT.map(scores_of);
    let room = |region| {
        let lead_over =
            |scores: &Scores| (scores.region(region).crps / ex_post.scores().region(region).crps).ln();
        let leads = rivals.iter().map(|(rival, scores)| (*rival, lead_over(scores))).collect();
        Room { region, headroom: lead_over(&ex_ante.scores()), leads }
    };
    Region::APART.map(room).into()
}
