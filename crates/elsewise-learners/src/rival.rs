//! The query door of a rival that answers from the candidate's own fit, under another coupling.

use std::ops::Range;

use elsewise::internal::{TowerPoint, TowerReader};
use elsewise::{Model, Result};
use nalgebra::DMatrix;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Distribution, StandardNormal};

use crate::coupling::{Population, bases, columns, means};
use crate::posterior::{Prior, draw_given_record};
use crate::{Action, Answers, Learner, Questions, Training, record_table};

/// The training units that stand for the population.
const OTHER_UNITS: usize = 4000;
/// For each member, in mirrored pairs.
const PARTICLES: usize = 256;
/// The standard deviation of a particle's shift, against one for a whitened component.
const SHIFTS: (f64, f64) = (0.05, 2.0);

/// A fitted `unit` with a rival's coupling.
pub struct Rival {
    model: Model,
    learner: Learner,
    obs_noise: f64,
    /// For each member: the population, and the particles' shifts of the whitened evidence.
    members: Vec<(Population, Vec<Vec<f32>>)>,
}

impl Rival {
    /// Reads what the candidate's [`Learner::fit`] gave on these tables.
    pub fn new(learner: Learner, bytes: &[u8], training: &Training) -> Result<Self> {
        let (model, others) =
            (Model::from_bytes(bytes)?, &training.train[..training.train.len().min(OTHER_UNITS)]);
        let reader = TowerReader::new(&model, &record_table(others, 1)?)?;
        let actions: Vec<Action> = others.iter().map(|record| record.action).collect();
        let points: Vec<_> = (0..others.len()).map(|unit| reader.points(unit, &[&actions[unit]])).collect();
        let stream = &mut ChaCha8Rng::seed_from_u64(0);
        let member = |member: usize| {
            let own: Vec<TowerPoint> = points.iter().map(|unit| unit[member][0].clone()).collect();
            let states: Vec<Vec<f32>> =
                (0..others.len()).flat_map(|unit| reader.states(member, unit, &[Vec::new()])).collect();
            let population = Population::new(training.contract, &actions, &own, &states);
            let size = population.unexplained_share.sqrt().clamp(SHIFTS.0, SHIFTS.1) as f32;
            let pair = |_| {
                let normals: Vec<f32> =
                    StandardNormal.sample_iter(&mut *stream).take(reader.components()).collect();
                [size, -size].map(|size| normals.iter().map(|normal| size * normal).collect())
            };
            (population, (0..PARTICLES / 2).flat_map(pair).collect())
        };
        let members = (0..reader.members()).map(member).collect();
        Ok(Self { model, learner, obs_noise: training.contract.obs_noise, members })
    }

    /// Informed answers for some of the test units. Without a record, its law at each query is the candidate's.
    pub fn answer(&self, questions: &Questions, units: Range<usize>, draws: usize) -> Result<Answers> {
        let reader = TowerReader::new(&self.model, &record_table(&questions.records[units.clone()], 1)?)?;
        let mut answers =
            Answers { blind: Vec::new(), informed: Vec::new(), effective_particles: Vec::new() };
        for (row, unit) in units.enumerate() {
            let (record, actions) = (&questions.records[unit], questions.actions(unit));
            let points = reader.points(row, &Vec::from_iter(actions.iter().map(|action| &action[..])));
            let prior = |(member, points): (usize, &Vec<TowerPoint>)| {
                let (population, shifts) = &self.members[member];
                if self.learner == Learner::TowersLatent {
                    return particles(population, points, &reader.states(member, row, shifts));
                }
                Prior { means: means(points), factor: population.factor(self.learner, &actions, points) }
            };
            let priors: Vec<Prior> = points.iter().enumerate().map(prior).collect();
            let (drawn, effective) =
                draw_given_record(&priors, (record.outcome, self.obs_noise), draws, unit as u64);
            answers.informed.extend(drawn);
            answers.effective_particles.push(effective);
        }
        Ok(answers)
    }
}

/// A latent function: sampled states go through the mean network, and are brought to the shared mean and variance.
fn particles(population: &Population, points: &[TowerPoint], states: &[Vec<f32>]) -> Prior {
    let mut means = bases(points).transpose() * columns(states.iter());
    let mut factor = DMatrix::zeros(points.len(), 1);
    for ((mut row, loading), point) in means.row_iter_mut().zip(&mut factor).zip(points) {
        let (shared, rest) = population.split(Learner::TowersLatent, point);
        let (centre, stretch) = (row.mean(), rest / row.variance().sqrt().max(1e-150));
        row.apply(|value| *value = point.mean + stretch * (*value - centre));
        *loading = shared;
    }
    Prior { means, factor }
}
