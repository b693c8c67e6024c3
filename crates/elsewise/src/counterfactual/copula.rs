//! A Gaussian copula, or a mixture of them, on the normal scores of a unit's outcomes.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::belief::{Asking, Belief};
use super::lattice::{self, Lattice};
use super::posterior::{Dependence, Posterior};
use super::units::Units;
use crate::distribution::{Inverse, ScoreLaw, ScoreMixture, Steps, TruncatedNormal, gaussian};
use crate::model::{ActionPosition, Kernel, Shares};
use crate::numeric::{Factor, Stream, Tolerance, integrate, vectorised};

/// A normal law holds less than 1e-15 beyond this.
const FURTHEST: f64 = 8.0;

pub(super) struct Copula<'a> {
    posterior: &'a Posterior<'a>,
    asking: &'a Asking,
    beliefs: Rc<[Belief]>,
    dependence: Dependence,
}

/// Given a lone record's score T, two scores are `mean + carried · T + fresh · E`, and the two E have a correlation.
struct Pair {
    means: [f64; 2],
    carried: [f64; 2],
    fresh: [f64; 2],
    correlation: f64,
}

/// Steps turn a question's scores into outcomes where they can, and the inverse does elsewhere.
type Inverses = (Option<Steps>, Inverse);

/// The work that a unit's questions share.
#[derive(Default)]
pub(super) struct Shared {
    asking: OnceCell<Asking>,
    beliefs: RefCell<Vec<(Dependence, Rc<[Belief]>)>>,
    /// Those of the two questions of a lattice.
    inverses: RefCell<Option<[Inverses; 2]>>,
}

/// The one kernel of a coupling that is not the one in force.
fn kernel(units: &Units, dependence: Dependence) -> Option<Kernel> {
    let (shared, noise) = match dependence {
        Dependence::InForce => return None,
        Dependence::Carried(share) => (share, 1.0 - share),
        Dependence::Fading => (0.0, 0.0),
        Dependence::SameRank => (1.0, 0.0),
    };
    let shares = Shares { shared, noise, ..units.coupling.shares() };
    let error =
        if dependence == Dependence::SameRank { 0.0 } else { units.model.description.own_error.share };
    Some(Kernel::Shares(shares, error))
}

impl Posterior<'_> {
    fn asking(&self) -> Asking {
        let (coupling, encoding) = (self.units.coupling, self.units.model.encoding());
        let censored =
            |question: usize| self.very_event(question).filter(|&record| self.records[record].is_censored);
        Asking {
            positions: self.actions.iter().map(|action| ActionPosition::of(encoding, action)).collect(),
            records: self.record_scores().collect(),
            taken: self.records.iter().map(|record| ActionPosition::of(encoding, &record.action)).collect(),
            variances: vec![if coupling.noise_free { 1.0 - coupling.noise } else { 1.0 }; self.len()],
            censored: (0..self.len()).map(censored).collect(),
        }
    }

    /// The law of a question's normal score.
    pub(super) fn score_under(&self, question: usize, dependence: Dependence) -> ScoreMixture {
        let asking = self.shared.asking.get_or_init(|| self.asking());
        let given_one = kernel(self.units, dependence).and_then(|one| asking.law_given_one(&one, question));
        given_one.map_or_else(|| self.copula(dependence).score(question), ScoreMixture::from)
    }

    pub(super) fn copula(&self, dependence: Dependence) -> Copula<'_> {
        let (asking, mut known) =
            (self.shared.asking.get_or_init(|| self.asking()), self.shared.beliefs.borrow_mut());
        let beliefs = known.iter().find(|(of, _)| *of == dependence).map(|(_, beliefs)| beliefs.clone());
        let beliefs = beliefs.unwrap_or_else(|| {
            let other = kernel(self.units, dependence).map(|kernel| [(1.0, kernel)]);
            let kernels = other.as_ref().map_or(&self.units.kernels[..], |one| one);
            let beliefs: Rc<[Belief]> = asking.beliefs(kernels, self.units.coupling.noise_free).into();
            known.push((dependence, beliefs.clone()));
            beliefs
        });
        Copula { posterior: self, asking, beliefs, dependence }
    }
}

impl Copula<'_> {
    /// The belief at some level of their summed weights.
    fn belief_at(&self, mut level: f64) -> usize {
        let is_reached = |belief: &Belief| {
            level -= belief.weight;
            level < 0.0
        };
        self.beliefs.iter().position(is_reached).unwrap_or(self.beliefs.len() - 1)
    }

    fn score(&self, question: usize) -> ScoreMixture {
        ScoreMixture::of(
            self.beliefs.iter().map(|belief| (belief.weight, belief.law(self.asking, question))).collect(),
        )
    }

    pub(super) fn draws(&self, questions: &[usize], count: usize, stream: &mut Stream) -> Vec<Vec<f64>> {
        let factor = |belief: &Belief| {
            Factor::new(questions.len(), |i, j| belief.covariance(self.asking, questions[i], questions[j]))
        };
        let factors = Vec::from_iter(self.beliefs.iter().map(factor));
        let (mut draws, mut scores) = (vec![vec![0.0; count]; questions.len()], vec![0.0; questions.len()]);
        for draw in 0..count {
            let at = if factors.len() > 1 { self.belief_at(stream.uniform()) } else { 0 };
            let belief = &self.beliefs[at];
            let own = belief.range.map_or(0.0, |range| range.quantile(stream.uniform()));
            for (score, &question) in scores.iter_mut().zip(questions) {
                *score = belief.mean(question) + belief.carried[question] * own;
            }
            factors[at].add_draw(stream, &mut scores);
            for ((draws, &score), &question) in draws.iter_mut().zip(&scores).zip(questions) {
                draws[draw] = belief.kept_beyond(self.asking, question, score);
            }
        }
        for (draws, &question) in draws.iter_mut().zip(questions) {
            self.record(question, &mut Inverse::new(Inverse::FINE), draws);
        }
        draws
    }

    fn pair(&self, belief: &Belief, questions: [usize; 2]) -> Pair {
        let fresh =
            questions.map(|question| belief.covariance(self.asking, question, question).max(0.0).sqrt());
        let (covariance, both) =
            (belief.covariance(self.asking, questions[0], questions[1]), fresh[0] * fresh[1]);
        Pair {
            means: questions.map(|question| belief.mean(question)),
            carried: questions.map(|question| belief.carried[question]),
            fresh,
            correlation: if both > 0.0 { (covariance / both).clamp(-1.0, 1.0) } else { 0.0 },
        }
    }

    pub(super) fn chance_of_zero_and_one(&self, questions: [usize; 2]) -> f64 {
        self.beliefs.iter().map(|belief| belief.weight * self.chance_under(belief, questions)).sum()
    }

    /// By quadrature, since a lattice cannot resolve a rare outcome.
    fn chance_under(&self, belief: &Belief, questions: [usize; 2]) -> f64 {
        let Pair { means, carried, fresh, correlation } = self.pair(belief, questions);
        let zero = self.posterior.units.model.outcome_scale().observe(0.0);
        let thresholds =
            [0, 1].map(|i| self.posterior.priors[questions[i]].mixture.score_range(zero).high - means[i]);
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
        let Some(range) = belief.range.filter(|_| carried != [0.0; 2]) else {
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

    /// The joint law of the first two questions on a lattice.
    pub(super) fn even_pairs(&self) -> Vec<Vec<f64>> {
        let is_allowed_for =
            self.posterior.units.coupling.any_coupling && Dependence::OF_A_PAIR.contains(&self.dependence);
        let is_fine = self.dependence == Dependence::InForce || is_allowed_for;
        let points = if is_fine { &lattice::FINE } else { &lattice::COARSE };
        let mut scores = self.scores_at(points);
        let (scale, priors) = (self.posterior.units.model.outcome_scale(), self.posterior.priors);
        let largest_miss = if scale.whole_numbers { lattice::MISS_BEFORE_ROUNDING } else { lattice::MISS };
        let mut inverses = self.posterior.shared.inverses.borrow_mut();
        let start =
            |question: usize| (Steps::new(&priors[question].mixture, &scale), Inverse::new(largest_miss));
        for (question, (steps, inverse)) in
            inverses.get_or_insert_with(|| [0, 1].map(start)).iter_mut().enumerate()
        {
            let scores = &mut scores[question];
            if !steps.as_mut().is_some_and(|steps| steps.apply(&priors[question].mixture, &scale, scores)) {
                self.record(question, inverse, scores);
            }
        }
        scores
    }

    /// The normal scores of the first two questions. Where they are certain, one point stands for all.
    fn scores_at(&self, points: &Lattice) -> Vec<Vec<f64>> {
        let mut scores = vec![vec![0.0; points.len()]; 2];
        for (at, belief) in self.beliefs.iter().enumerate() {
            let Pair { means, carried, fresh, correlation } = self.pair(belief, [0, 1]);
            let (together, apart) = ((0.5 + 0.5 * correlation).sqrt(), (0.5 - 0.5 * correlation).sqrt());
            let score_of = |question: usize, own: f64| {
                let centre = means[question] + carried[question] * own;
                let (fresh, apart) = (fresh[question], [-apart, apart][question]);
                move |(sum, difference): (f64, f64)| centre + fresh * (together * sum + apart * difference)
            };
            let range = belief.range.filter(|_| carried != [0.0; 2]);
            // The usual case, in a loop that vectorises.
            if self.beliefs.len() == 1
                && range.is_none_or(|range| range.is_point())
                && !belief.has_censored_questions()
            {
                let own = range.map_or(0.0, |range| range.quantile(0.5));
                if fresh == [0.0; 2] {
                    return Vec::from([0, 1].map(|question| vec![score_of(question, own)((0.0, 0.0))]));
                }
                for (question, scores) in scores.iter_mut().enumerate() {
                    let score = score_of(question, own);
                    vectorised(move || {
                        scores.iter_mut().zip(points.errors()).for_each(|(at, errors)| *at = score(errors))
                    });
                }
                break;
            }
            let own = range.map(TruncatedNormal::quantiles);
            let is_its_own = |(place, _): &(usize, _)| self.belief_at(points.belief[*place]) == at;
            for (place, errors) in points.errors().enumerate().filter(is_its_own) {
                let own = own.as_ref().map_or(0.0, |quantile| quantile(points.record[place]));
                for (question, scores) in scores.iter_mut().enumerate() {
                    scores[place] =
                        belief.kept_beyond(self.asking, question, score_of(question, own)(errors));
                }
            }
        }
        scores
    }

    /// Turns a question's normal scores into outcomes.
    fn record(&self, question: usize, inverse: &mut Inverse, scores: &mut [f64]) {
        let outcome_scale = self.posterior.units.model.outcome_scale();
        inverse.apply(&self.posterior.priors[question].mixture, scores);
        vectorised(move || scores.iter_mut().for_each(|value| *value = outcome_scale.record(*value)));
    }
}
