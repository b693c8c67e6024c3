//! The query door of a rival that answers from the fit of `unit`, under another coupling.

use std::ops::Range;

use elsewise::internal::{TowerPoint, TowerReader};
use elsewise::{Model, Result};

use crate::coupling::{Population, means};
use crate::particles::{particle_prior, particle_shifts};
use crate::posterior::{Prior, draw_given_record};
use crate::{Action, Answers, Budget, Learner, Questions, Training, record_table};

/// The training units that stand for the population.
const OTHER_UNITS: usize = 4000;

/// A fitted `unit` with a rival's coupling.
pub struct Rival {
    model: Model,
    learner: Learner,
    obs_noise: f64,
    particle_share: f64,
    /// For each member: the population, and the particles' shifts of the whitened evidence.
    members: Vec<(Population, Vec<Vec<f32>>)>,
}

impl Rival {
    /// Reads what [`Learner::fit`] gave for `unit` on these tables.
    pub fn new(learner: Learner, bytes: &[u8], training: &Training, budget: &Budget) -> Result<Self> {
        let (model, others) =
            (Model::from_bytes(bytes)?, &training.train[..training.train.len().min(OTHER_UNITS)]);
        let reader = TowerReader::new(&model, &record_table(others, 1)?)?;
        let actions: Vec<Action> = others.iter().map(|record| record.action).collect();
        let points: Vec<_> = (0..others.len()).map(|unit| reader.points(unit, &[&actions[unit]])).collect();
        let member = |member: usize| {
            let own: Vec<TowerPoint> = points.iter().map(|unit| unit[member][0].clone()).collect();
            let states: Vec<Vec<f32>> =
                (0..others.len()).flat_map(|unit| reader.states(member, unit, &[Vec::new()])).collect();
            let population = Population::new(training.contract, &actions, &own, &states);
            let shifts = particle_shifts(&population, reader.components(), member as u64);
            (population, shifts)
        };
        let members = (0..reader.members()).map(member).collect();
        Ok(Self {
            model,
            learner,
            obs_noise: training.contract.obs_noise,
            particle_share: budget.particle_share,
            members,
        })
    }

    /// Informed answers for some of the test units. Without a record, its law at each query is that of `unit`.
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
                    return particle_prior(points, &reader.states(member, row, shifts), self.particle_share);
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
