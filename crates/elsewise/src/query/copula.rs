//! Shares: a Gaussian copula on the normal scores of a unit's outcomes.

use super::coupling::squared_distance;
use super::joint::Joint;
use crate::law::{Distribution, ScoreLaw};
use crate::numeric::{Factor, Stream};

pub(super) struct Copula<'a>(pub &'a Joint<'a>);

impl Copula<'_> {
    fn correlation(&self, one: &[f64], other: &[f64]) -> f64 {
        let units = self.0.units;
        units.coupling.shares().correlation(squared_distance(units.model.encoding(), one, other))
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
        self.carrying(question, self.carried(question))
    }

    pub(super) fn carrying(&self, question: usize, carried: f64) -> Distribution {
        let score = ScoreLaw::given(self.0.record().map(|record| record.pin), carried, self.variance());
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
        let recording = self.0.units.model.recording();
        for (draws, &question) in draws.iter_mut().zip(questions) {
            self.0.priors[question].pool.at_scores(draws);
            draws.iter_mut().for_each(|draw| *draw = recording.record(*draw));
        }
        draws
    }
}
