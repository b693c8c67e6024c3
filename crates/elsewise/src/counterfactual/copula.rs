//! Shares: a Gaussian copula on the normal scores of a unit's outcomes.

use std::f64::consts::SQRT_2;

use super::posterior::{Dependence, Posterior};
use super::units::Record;
use crate::distribution::{Distribution, ScoreLaw, TruncatedNormal, gaussian};
use crate::model::{ActionPosition, Shares};
use crate::numeric::{Factor, Stream, Tolerance, integrate};

/// A lattice has this many points on each side of its centre, about which it is symmetric. Multiples of the
/// golden ratio fill the square most evenly near a Fibonacci number. Of a corner only the median is asked.
const LATTICE_RADIUS: i32 = 304;
const LATTICE_RADIUS_OF_A_CORNER: i32 = 44;
/// A normal law holds less than 1e-15 beyond this.
const FURTHEST: f64 = 8.0;

pub(super) struct Copula<'a>(pub &'a Posterior<'a>, pub Dependence);

impl Copula<'_> {
    fn record(&self) -> Option<&Record> {
        self.0.records.first()
    }

    fn place(&self, question: usize) -> ActionPosition {
        ActionPosition::of(self.0.units.model.encoding(), self.0.actions[question])
    }

    fn correlation(&self, one: &ActionPosition, other: &ActionPosition) -> f64 {
        let in_force = self.0.units.coupling.shares();
        let shares = match self.1 {
            Dependence::InForce => in_force,
            Dependence::Nothing => Shares { shared: 0.0, noise: 1.0, ..in_force },
            Dependence::Everything => Shares { shared: 1.0, noise: 0.0, ..in_force },
            Dependence::Fading => Shares { shared: 0.0, noise: 0.0, ..in_force },
        };
        shares.correlation(one.squared_distance(other))
    }

    /// The covariance of a question's score with that of the record.
    fn carried(&self, question: usize) -> f64 {
        let taken = |record: &Record| ActionPosition::of(self.0.units.model.encoding(), &record.action);
        self.record().map_or(0.0, |record| self.correlation(&self.place(question), &taken(record)))
    }

    fn variance(&self) -> f64 {
        let coupling = self.0.units.coupling;
        if coupling.noise_free { 1.0 - coupling.noise } else { 1.0 }
    }

    pub(super) fn distribution(&self, question: usize) -> Distribution {
        let range = self.record().map(|record| record.score);
        let score = ScoreLaw::given(range, self.carried(question), self.variance());
        Distribution::new(self.0.priors[question].mixture.clone(), score, self.0.units.model.outcome_scale())
    }

    pub(super) fn draws(&self, questions: &[usize], count: usize, stream: &mut Stream) -> Vec<Vec<f64>> {
        let carried: Vec<f64> = questions.iter().map(|&question| self.carried(question)).collect();
        let places: Vec<ActionPosition> = questions.iter().map(|&question| self.place(question)).collect();
        let given_record = Factor::new(questions.len(), |i, j| {
            let before = if i == j { self.variance() } else { self.correlation(&places[i], &places[j]) };
            before - carried[i] * carried[j]
        });
        let (mut draws, mut scores) = (vec![vec![0.0; count]; questions.len()], carried.clone());
        for draw in 0..count {
            let own = self.record().map_or(0.0, |record| record.score.quantile(stream.uniform()));
            scores.iter_mut().zip(&carried).for_each(|(score, carried)| *score = carried * own);
            given_record.add_draw(stream, &mut scores);
            draws.iter_mut().zip(&scores).for_each(|(draws, &score)| draws[draw] = score);
        }
        self.recorded(questions, draws)
    }

    /// Given the record's score T, two scores are `carried · T + fresh · E`, and the two E have this correlation.
    fn pair(&self, questions: [usize; 2]) -> ([f64; 2], [f64; 2], f64) {
        let carried = questions.map(|question| self.carried(question));
        let fresh = carried.map(|carried| (self.variance() - carried * carried).max(0.0).sqrt());
        let [one, other] = questions.map(|question| self.place(question));
        let (covariance, both) =
            (self.correlation(&one, &other) - carried[0] * carried[1], fresh[0] * fresh[1]);
        (carried, fresh, if both > 0.0 { (covariance / both).clamp(-1.0, 1.0) } else { 0.0 })
    }

    /// By quadrature, since a lattice cannot resolve a rare outcome.
    pub(super) fn chance_of_zero_and_one(&self, questions: [usize; 2]) -> f64 {
        let (carried, fresh, correlation) = self.pair(questions);
        let zero = self.0.units.model.outcome_scale().observe(0.0);
        let thresholds = questions.map(|question| self.0.priors[question].mixture.score_range(zero).high);
        let given = |own: f64| {
            let [below, above] = [0, 1].map(|i| {
                ((thresholds[i] - carried[i] * own) / fresh[i].max(1e-12)).clamp(-FURTHEST, FURTHEST)
            });
            let law = ScoreLaw::given(
                Some(TruncatedNormal::between(f64::NEG_INFINITY, below)),
                correlation.abs(),
                1.0,
            );
            gaussian::cdf(below) * if correlation < 0.0 { law.cdf(-above) } else { law.survival(above) }
        };
        let Some(range) = self.record().map(|record| record.score).filter(|_| carried != [0.0; 2]) else {
            return given(0.0);
        };
        // With little fresh noise the integrand all but jumps where the record alone reaches a threshold.
        let (low, high) =
            (range.low.max(range.high.min(0.0) - FURTHEST), range.high.min(range.low.max(0.0) + FURTHEST));
        let [one, other] = [0, 1].map(|i| (thresholds[i] / carried[i]).max(low).min(high));
        let piece = |ends: &[f64]| {
            integrate(
                |own| [gaussian::density(own) * given(own)],
                ends[0],
                ends[1],
                Tolerance { absolute: 1e-15, relative: 1e-4 },
            )[0]
        };
        [low, one.min(other), one.max(other), high].windows(2).map(piece).sum::<f64>()
            / gaussian::mass(low, high)
    }

    /// The joint law of the first two questions on a lattice, which is far more exact than as many draws.
    pub(super) fn even_pairs(&self) -> Vec<Vec<f64>> {
        let (carried, fresh, correlation) = self.pair([0, 1]);
        let (together, apart) = ((0.5 + 0.5 * correlation).sqrt(), (0.5 - 0.5 * correlation).sqrt());
        let mut scores = vec![Vec::new(), Vec::new()];
        let radius = if self.1 == Dependence::InForce { LATTICE_RADIUS } else { LATTICE_RADIUS_OF_A_CORNER };
        for point in (-radius..=radius).map(f64::from) {
            let level_of = |step: f64| (0.5 + point * step).rem_euclid(1.0);
            let gap = apart * gaussian::quantile(level_of(1.0 / f64::from(2 * radius + 1)));
            let level = together * gaussian::quantile(level_of(0.5 * (1.0 + 5f64.sqrt())));
            let own = self.record().map_or(0.0, |record| record.score.quantile(level_of(SQRT_2)));
            scores[0].push(carried[0] * own + fresh[0] * (level - gap));
            scores[1].push(carried[1] * own + fresh[1] * (level + gap));
        }
        self.recorded(&[0, 1], scores)
    }

    /// Turns each question's normal scores into outcomes.
    fn recorded(&self, questions: &[usize], mut draws: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
        let outcome_scale = self.0.units.model.outcome_scale();
        for (draws, &question) in draws.iter_mut().zip(questions) {
            self.0.priors[question].mixture.at_scores(draws);
            draws.iter_mut().for_each(|draw| *draw = outcome_scale.record(*draw));
        }
        draws
    }
}
