//! Shares: a Gaussian copula on the normal scores of a unit's outcomes.

use std::f64::consts::SQRT_2;

use super::coupling::squared_distance;
use super::joint::{Carry, Joint};
use crate::law::{Distribution, ScoreLaw, gaussian};
use crate::numeric::{Factor, Stream};

/// Fibonacci numbers, for which multiples of the golden ratio fill the square most evenly. Of the extreme
/// couplings only a median is asked.
const EVEN_PAIRS: usize = 610;
const EVEN_PAIRS_OF_AN_EXTREME: usize = 89;

pub(super) struct Copula<'a>(pub &'a Joint<'a>, pub Carry);

impl Copula<'_> {
    fn correlation(&self, one: &[f64], other: &[f64]) -> f64 {
        let units = self.0.units;
        match self.1 {
            Carry::Nothing => 0.0,
            Carry::Everything => 1.0,
            Carry::InForce => {
                units.coupling.shares().correlation(squared_distance(units.model.encoding(), one, other))
            }
        }
    }

    /// The covariance of a question's score with that of the record.
    fn carried(&self, question: usize) -> f64 {
        let own = self.0.units.own_action(self.0.unit);
        self.0.record().map_or(0.0, |_| self.correlation(self.0.actions[question], own))
    }

    fn variance(&self) -> f64 {
        let coupling = self.0.units.coupling;
        if coupling.noise_free { 1.0 - coupling.noise } else { 1.0 }
    }

    pub(super) fn distribution(&self, question: usize) -> Distribution {
        let pin = self.0.record().map(|record| record.pin);
        let score = ScoreLaw::given(pin, self.carried(question), self.variance());
        Distribution::new(self.0.priors[question].pool.clone(), score, self.0.units.model.recording())
    }

    pub(super) fn draws(&self, questions: &[usize], count: usize, stream: &mut Stream) -> Vec<Vec<f64>> {
        let carried: Vec<f64> = questions.iter().map(|&question| self.carried(question)).collect();
        let given_record = Factor::new(questions.len(), |i, j| {
            let before = if i == j {
                self.variance()
            } else {
                self.correlation(self.0.actions[questions[i]], self.0.actions[questions[j]])
            };
            before - carried[i] * carried[j]
        });
        let (mut draws, mut scores) = (vec![Vec::with_capacity(count); questions.len()], carried.clone());
        for _ in 0..count {
            let own = self.0.record().map_or(0.0, |record| record.pin.quantile(stream.uniform()));
            scores.iter_mut().zip(&carried).for_each(|(score, carried)| *score = carried * own);
            given_record.add_draw(stream, &mut scores);
            draws.iter_mut().zip(&scores).for_each(|(draws, &score)| draws.push(score));
        }
        self.recorded(questions, draws)
    }

    /// The joint law of the first two questions on a lattice, which is far more exact than as many draws.
    pub(super) fn even_pairs(&self) -> Vec<Vec<f64>> {
        let carried = [0, 1].map(|question| self.carried(question));
        let fresh = carried.map(|carried| (self.variance() - carried * carried).max(0.0).sqrt());
        let covariance = self.correlation(self.0.actions[0], self.0.actions[1]) - carried[0] * carried[1];
        let both = fresh[0] * fresh[1];
        let correlation = if both > 0.0 { (covariance / both).clamp(-1.0, 1.0) } else { 0.0 };
        let (together, apart) = ((0.5 + 0.5 * correlation).sqrt(), (0.5 - 0.5 * correlation).sqrt());
        let mut scores = vec![Vec::new(), Vec::new()];
        let count = if self.1 == Carry::InForce { EVEN_PAIRS } else { EVEN_PAIRS_OF_AN_EXTREME };
        for point in (0..count).map(|point| point as f64 + 0.5) {
            let gap = apart * gaussian::quantile(point / count as f64);
            let level = together * gaussian::quantile((point * 0.5 * (1.0 + 5f64.sqrt())).fract());
            let own = self.0.record().map_or(0.0, |record| record.pin.quantile((point * SQRT_2).fract()));
            scores[0].push(carried[0] * own + fresh[0] * (level - gap));
            scores[1].push(carried[1] * own + fresh[1] * (level + gap));
        }
        self.recorded(&[0, 1], scores)
    }

    /// Turns each question's normal scores into outcomes.
    fn recorded(&self, questions: &[usize], mut draws: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
        let recording = self.0.units.model.recording();
        for (draws, &question) in draws.iter_mut().zip(questions) {
            self.0.priors[question].pool.at_scores(draws);
            draws.iter_mut().for_each(|draw| *draw = recording.record(*draw));
        }
        draws
    }
}
