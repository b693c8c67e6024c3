//! The Bayes oracles, which know the world but see only a unit's record, and the clairvoyant.

#[cfg(test)]
mod tests;

use elsewise::internal::TowerPoint;
use elsewise_learners::{Action, QUERIES, Questions, Record};

use crate::moments::Moments;
use crate::world::{ActionSide, Belief, Hidden, StateSide, Stream, World};

/// The cloud of normal numbers is this many times what one unit takes from it.
const CLOUD_WINDOWS: usize = 8;
/// The nodes and weights of the three-point Gauss-Hermite rule for a standard normal number.
const HERMITE: [(f64, f64); 3] =
    [(-1.732_050_807_568_877, 1.0 / 6.0), (0.0, 2.0 / 3.0), (1.732_050_807_568_877, 1.0 / 6.0)];

/// Joint draws of the noise-free outcomes at a unit's queries.
pub(crate) struct Oracle<'a> {
    world: &'a World,
    questions: &'a Questions,
    draws: usize,
    /// Standard normal numbers, of which each unit reads a window at a random place. Within a unit they
    /// are independent, and drawing them once saves two thirds of the work.
    cloud: Vec<f64>,
    particles: Vec<StateSide>,
}

/// A state that a draw starts from: U, and the normal law of R given it.
struct Source<'a> {
    state: &'a StateSide,
    shared_mean: f64,
    shared_deviation: f64,
}

impl<'a> Oracle<'a> {
    pub fn new(world: &'a World, questions: &'a Questions, draws: usize, particles: usize) -> Self {
        let particles = particles.max(draws);
        let cloud =
            Stream::new(world.seed, "cloud", 0).normals(CLOUD_WINDOWS * particles * world.recipe.states);
        Self {
            world,
            questions,
            draws,
            cloud,
            particles: (0..particles).map(|_| StateSide::default()).collect(),
        }
    }

    /// Exact draws from p(Y*(queries) | evidence).
    pub fn ex_ante(&mut self, unit: usize) -> Vec<f32> {
        let stream = &mut Stream::new(self.world.seed, "ex-ante", unit);
        self.scatter(unit, self.draws, stream);
        let sources = self.particles[..self.draws].iter();
        self.answer(
            unit,
            sources.map(|state| Source { state, shared_mean: 0.0, shared_deviation: 1.0 }),
            stream,
        )
    }

    /// Draws from p(Y*(queries) | record), and the effective number of particles behind them.
    /// Draws of U are weighted by the record's likelihood, with R integrated exactly.
    pub fn ex_post(&mut self, unit: usize) -> (Vec<f32>, f64) {
        let stream = &mut Stream::new(self.world.seed, "ex-post", unit);
        self.scatter(unit, self.particles.len(), stream);
        let (sources, log_weights): (Vec<_>, Vec<_>) = self.weigh(&self.questions.records[unit]).unzip();
        let (mut total, mut squares) = (0.0, 0.0);
        let heaviest = log_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let mut cumulative = log_weights;
        for entry in &mut cumulative {
            let weight = (*entry - heaviest).exp();
            total += weight;
            squares += weight * weight;
            *entry = total;
        }
        // Multinomial, not systematic: the fair scores assume that the draws are independent.
        let points: Vec<f64> = (0..self.draws).map(|_| total * stream.uniform()).collect();
        let chosen = points.iter().map(|&point| {
            let at = cumulative.partition_point(|&reached| reached <= point);
            Source { ..sources[at.min(sources.len() - 1)] }
        });
        (self.answer(unit, chosen, stream), total * total / squares)
    }

    /// The law of Y* given the evidence at each query and at the action taken, and the mean of φ(U).
    pub fn marginals(&mut self, unit: usize) -> (Vec<TowerPoint>, Vec<f32>) {
        self.scatter(unit, self.particles.len(), &mut Stream::new(self.world.seed, "marginals", unit));
        let (response, count) = (&self.world.response, self.particles.len() as f64);
        let feature = |term: usize| self.particles.iter().map(|state| state.features[term]).collect();
        let features: Vec<Moments> = (0..self.world.recipe.terms).map(feature).collect();
        let point = |action: &Action| {
            let side = response.action_side(action);
            let means: Moments = self.particles.iter().map(|state| response.mean(state, &side)).collect();
            let squares: f64 =
                self.particles.iter().map(|state| response.loading(state, &side).powi(2)).sum();
            let shared = squares / count;
            let of_terms =
                side.weights.iter().zip(&features).map(|(weight, term)| weight * term.variance().sqrt());
            TowerPoint {
                mean: means.mean(),
                variance: means.variance() + shared,
                basis: side.weights.iter().map(|&weight| weight as f32).collect(),
                loadings: [shared.sqrt()].into_iter().chain(of_terms).map(|loading| loading as f32).collect(),
            }
        };
        let points = self.questions.actions(unit).iter().map(point).collect();
        (points, features.iter().map(|term| term.mean() as f32).collect())
    }

    /// What a perfectly fitted tower would give, which is the mean of φ(U), with the whitened evidence moved by each shift.
    pub fn shifted_states(&self, unit: usize, shifts: &[Vec<f32>]) -> Vec<Vec<f32>> {
        let Belief { mean, deviation } = self.world.views.belief(&self.questions.records[unit].evidence);
        let between_units = (1.0 - deviation * deviation).sqrt();
        let (mut state, mut side) = (mean.clone(), StateSide::default());
        let mut averaged = |shift: &Vec<f32>| {
            let mut sums = vec![0.0; self.world.recipe.terms];
            // A term reads two neighbouring coordinates, so one rule for the even ones and one for the odd serve all.
            for (even, odd) in HERMITE.iter().flat_map(|even| HERMITE.iter().map(move |odd| (even, odd))) {
                for (at, value) in state.iter_mut().enumerate() {
                    let node = [even.0, odd.0][at % 2];
                    *value = mean[at] + between_units * f64::from(shift[at]) + deviation * node;
                }
                self.world.response.fill_state_side(&state, &mut side);
                for (sum, feature) in sums.iter_mut().zip(&side.features) {
                    *sum += (even.1 * odd.1 * feature) as f32;
                }
            }
            sums
        };
        shifts.iter().map(&mut averaged).collect()
    }

    /// Two independent estimates of the mean at each query, given the evidence and perhaps the record.
    pub fn two_means(&mut self, unit: usize, is_informed: bool) -> [[f64; QUERIES]; 2] {
        self.scatter(unit, self.particles.len(), &mut Stream::new(self.world.seed, "two means", unit));
        let response = &self.world.response;
        let sides = self.questions.queries[unit].each_ref().map(|action| response.action_side(action));
        let weighed: Vec<_> = self.weigh(&self.questions.records[unit]).collect();
        let (one, other) = weighed.split_at(weighed.len() / 2);
        [one, other].map(|half| {
            let heaviest = half.iter().map(|(_, log)| *log).fold(f64::NEG_INFINITY, f64::max);
            let (mut sums, mut total) = ([0.0; QUERIES], 0.0);
            for (Source { state, shared_mean, .. }, log) in half {
                let (weight, shared) =
                    if is_informed { ((log - heaviest).exp(), *shared_mean) } else { (1.0, 0.0) };
                for (sum, side) in sums.iter_mut().zip(&sides) {
                    *sum += weight * (response.mean(state, side) + response.loading(state, side) * shared);
                }
                total += weight;
            }
            sums.map(|sum| sum / total)
        })
    }

    /// The draws of one who is told U and R.
    pub fn clairvoyant(&self, unit: usize, hidden: &Hidden, draws: usize) -> Vec<f32> {
        let state = &self.world.response.state_side(&hidden.state);
        let sources = (0..draws).map(|_| Source { state, shared_mean: hidden.shared, shared_deviation: 0.0 });
        self.answer(unit, sources, &mut Stream::new(self.world.seed, "clairvoyant", unit))
    }

    /// Fills the first `count` particles with draws from p(U | evidence).
    fn scatter(&mut self, unit: usize, count: usize, stream: &mut Stream) {
        let Belief { mean, deviation } = self.world.views.belief(&self.questions.records[unit].evidence);
        let start = stream.below(self.cloud.len() - count * mean.len());
        let mut state = mean.clone();
        for (particle, noise) in
            self.particles[..count].iter_mut().zip(self.cloud[start..].chunks(mean.len()))
        {
            state.iter_mut().zip(mean.iter().zip(noise)).for_each(|(u, (mean, z))| *u = mean + deviation * z);
            self.world.response.fill_state_side(&state, particle);
        }
    }

    /// Each particle with R conditioned on the record, and its log weight.
    fn weigh(&self, record: &Record) -> impl Iterator<Item = (Source<'_>, f64)> {
        let (response, noise) = (&self.world.response, self.world.recipe.obs_noise);
        let (taken, outcome) = (response.action_side(&record.action), record.outcome);
        self.particles.iter().map(move |state| {
            let (residual, loading) =
                (outcome - response.mean(state, &taken), response.loading(state, &taken));
            let variance = loading * loading + noise * noise;
            let source = Source {
                state,
                shared_mean: loading * residual / variance,
                shared_deviation: noise / variance.sqrt(),
            };
            (source, -0.5 * (variance.ln() + residual * residual / variance))
        })
    }

    fn answer<'s>(
        &self,
        unit: usize,
        sources: impl Iterator<Item = Source<'s>>,
        stream: &mut Stream,
    ) -> Vec<f32> {
        let World { response, recipe, .. } = self.world;
        let taken = &self.questions.records[unit].action;
        let prepare = |asked: &Action| (response.action_side(asked), recipe.coupling.weights(taken, asked));
        let queries: Vec<(ActionSide, [f64; 2])> = self.questions.queries[unit].iter().map(prepare).collect();
        let mut draws = Vec::with_capacity(self.draws * QUERIES);
        for Source { state, shared_mean, shared_deviation } in sources {
            let (own, other) = (shared_mean + shared_deviation * stream.normal(), stream.normal());
            draws.extend(queries.iter().map(|(asked, [own_weight, other_weight])| {
                let shared = own_weight * own + other_weight * other;
                (response.mean(state, asked) + response.loading(state, asked) * shared) as f32
            }));
        }
        draws
    }
}
