//! The fifth gate: whether any coupling could beat the rivals' by enough to matter.

use elsewise::Contract;
use elsewise::internal::TowerPoint;
use elsewise_learners::{Action, Learner, Population, Prior, Questions, draw_given_record, means};

use super::{Check, Figure};
use crate::oracle::Oracle;
use crate::run::Rules;
use crate::score::{Region, Tally};
use crate::world::{Sealed, Size, World};

const MOST_UNITS: usize = 4000;
/// The rivals that must leave room. The covariance of other units' means reads the world's own terms, so it tests what
/// a lead is owed to, and is only reported here.
const PLAIN_RIVALS: [Learner; 3] = [Learner::TowersShares, Learner::TowersVariance, Learner::TowersGp];
const THRESHOLDS_OF_ROOM: f64 = 2.0;

/// Passes if the oracle beats the true mean and variance under the best plain coupling by twice the threshold.
pub(super) fn winnability(world: &World, questions: &Questions, sealed: &Sealed, size: &Size) -> Check {
    let units = size.test.min(MOST_UNITS);
    let mut oracle = Oracle::new(world, questions, size.draws, size.oracle_particles);
    let (truths, states): (Vec<Vec<TowerPoint>>, Vec<Vec<f32>>) =
        (0..units).map(|unit| oracle.marginals(unit)).unzip();
    let taken: Vec<Action> = questions.records[..units].iter().map(|record| record.action).collect();
    let own: Vec<TowerPoint> = truths.iter().flat_map(|points| points.last().cloned()).collect();
    let contract = Contract { loading: world.recipe.loading, obs_noise: world.recipe.obs_noise };
    let population = Population::new(contract, &taken, &own, &states);

    let (mut ex_ante, mut ex_post) = (Tally::default(), Tally::default());
    for (unit, answers) in sealed.answers[..units].iter().enumerate() {
        ex_ante.add(&oracle.ex_ante(unit), answers);
        ex_post.add(&oracle.ex_post(unit).0, answers);
    }
    let scores_of = |rival: Learner| {
        let mut tally = Tally::default();
        for (unit, points) in truths.iter().enumerate() {
            let prior = Prior {
                means: means(points),
                factor: population.factor(rival, &questions.actions(unit), points),
            };
            let record = (questions.records[unit].outcome, contract.obs_noise);
            tally.add(&draw_given_record(&[prior], record, size.draws, unit as u64).0, &sealed.answers[unit]);
        }
        tally.scores()
    };
    let (plain, covariance) = (PLAIN_RIVALS.map(scores_of), scores_of(Learner::TowersCovariance));

    let figures = Region::APART.into_iter().flat_map(|region| {
        let lead_over =
            |scores: &crate::Scores| (scores.region(region).crps / ex_post.scores().region(region).crps).ln();
        let threshold = Rules::STANDARD.share_of_headroom * lead_over(&ex_ante.scores());
        let lead = plain.iter().map(lead_over).fold(f64::INFINITY, f64::min);
        [
            Figure::new(format!("{region}: the oracle's Δ in CRPS over the best plain coupling"), lead),
            Figure::new(format!("{region}: that Δ in practical thresholds"), lead / threshold)
                .at_least(THRESHOLDS_OF_ROOM),
            Figure::new(
                format!("{region}: its Δ over the covariance of other units' means"),
                lead_over(&covariance),
            ),
        ]
    });
    Check::new("4, winnability: a family that fails tests equivalence", figures.collect())
}
