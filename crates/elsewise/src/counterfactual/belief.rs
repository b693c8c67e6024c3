//! What a unit's records say of its normal scores under one kernel.
//!
//! One record is taken exactly, also where it is an interval. Several give a normal law, which is exact for points.

use crate::distribution::{Projected, ScoreLaw, TruncatedNormal, gaussian};
use crate::model::{ActionPosition, Kernel};
use crate::numeric::summary::softmax;

/// Kernels that the records make less likely than this are dropped.
const NEGLIGIBLE: f64 = 1e-6;
/// Records can contradict a kernel with next to no noise, which would swing wildly to pass through them all. It then gives
/// way to copies with these shares of noise, whose chance is otherwise negligible.
const NOISES: [f64; 4] = [0.003, 0.03, 0.2, 0.6];
const CHANCE_OF_A_NOISE: f64 = 1e-8;

/// A question's score is `mean + carried · T + fresh`, where T is the score of a lone record.
pub(super) struct Belief {
    pub weight: f64,
    kernel: Kernel,
    pub range: Option<TruncatedNormal>,
    /// For each question.
    pub carried: Vec<f64>,
    /// Empty unless there are several records.
    projected: Vec<Projected>,
    /// With several records, for each question about a censored one's very event.
    beyond: Vec<Option<Beyond>>,
    /// Before the records.
    variances: Vec<f64>,
}

/// A censored score given the other records: `mean + deviation · T`, with T standard normal in a range.
#[derive(Clone, Copy)]
struct Beyond {
    mean: f64,
    deviation: f64,
    range: TruncatedNormal,
}

/// What is asked of one unit.
pub(super) struct Asking {
    pub positions: Vec<ActionPosition>,
    /// The records' scores, and where they were taken.
    pub records: Vec<TruncatedNormal>,
    pub taken: Vec<ActionPosition>,
    /// For each question, the variance of its score.
    pub variances: Vec<f64>,
    /// For each question, the censored record whose very event it asks about.
    pub censored: Vec<Option<usize>>,
}

impl Asking {
    pub(super) fn beliefs(&self, kernels: &[(f64, Kernel)], is_noise_free: bool) -> Vec<Belief> {
        let with_fallbacks = |&(weight, kernel): &(f64, Kernel)| {
            let is_exact = |position: &ActionPosition| {
                let place = kernel.place(position);
                kernel.correlation(&place, &place) > 1.0 - NOISES[0]
            };
            let may_fail = self.taken.len() > 1 && self.taken.iter().any(is_exact);
            let noisier = NOISES.map(|share| (weight * CHANCE_OF_A_NOISE, kernel.noisier(share)));
            [(weight, kernel)].into_iter().chain(noisier.into_iter().filter(move |_| may_fail))
        };
        let kernels = kernels.iter().flat_map(with_fallbacks);
        let mut beliefs =
            Vec::from_iter(kernels.map(|(weight, kernel)| self.belief(weight, kernel, is_noise_free)));
        let mut weights = Vec::from_iter(beliefs.iter().map(|belief| belief.weight));
        softmax(&mut weights);
        beliefs.iter_mut().zip(weights).for_each(|(belief, weight)| belief.weight = weight);
        beliefs.retain(|belief| belief.weight > NEGLIGIBLE);
        let total: f64 = beliefs.iter().map(|belief| belief.weight).sum();
        beliefs.iter_mut().for_each(|belief| belief.weight /= total);
        beliefs
    }

    /// With the log of its weight.
    fn belief(&self, weight: f64, kernel: Kernel, is_noise_free: bool) -> Belief {
        let [asked, taken] =
            [&self.positions, &self.taken].map(|all| Vec::from_iter(all.iter().map(|one| kernel.place(one))));
        let variances = match kernel {
            Kernel::Learned(_) if is_noise_free => {
                asked.iter().map(|place| kernel.correlation(place, place)).collect()
            }
            _ => self.variances.clone(),
        };
        let mut belief = Belief {
            weight: weight.ln(),
            kernel,
            range: None,
            carried: vec![0.0; asked.len()],
            projected: Vec::new(),
            beyond: Vec::new(),
            variances,
        };
        match &self.records[..] {
            [] => {}
            [only] => {
                belief.range = Some(*only);
                belief.carried = (0..asked.len()).map(|question| self.carried(&kernel, question)).collect();
            }
            records => {
                let given = kernel.given(&taken, records, true);
                belief.projected = asked
                    .iter()
                    .map(|place| given.project(|record| kernel.correlation(place, &taken[record])))
                    .collect();
                belief.weight += given.log_evidence;
                belief.beyond = self.censored.iter().map(|own| Some(self.beyond(&kernel, (*own)?))).collect();
            }
        }
        belief
    }

    /// Of a lone record's score.
    fn carried(&self, kernel: &Kernel, question: usize) -> f64 {
        let [asked, taken] = [&self.positions[question], &self.taken[0]].map(|one| kernel.place(one));
        self.censored[question].map_or_else(|| kernel.correlation(&asked, &taken), |_| 1.0)
    }

    /// What a belief under some shares would say of a question, if there is one record. An answer asks that of a
    /// dozen couplings.
    pub(super) fn law_given_one(&self, shares: &Kernel, question: usize) -> Option<ScoreLaw> {
        let [only] = self.records[..] else { return None };
        Some(ScoreLaw::given(Some(only), self.carried(shares, question), self.variances[question]))
    }

    fn beyond(&self, kernel: &Kernel, own: usize) -> Beyond {
        let mut places = Vec::from_iter(self.taken.iter().map(|one| kernel.place(one)));
        let mut others = self.records.clone();
        let (place, record) = (places.swap_remove(own), others.swap_remove(own));
        let found =
            kernel.given(&places, &others, true).project(|other| kernel.correlation(&place, &places[other]));
        let (mean, deviation) = (found.mean, found.covariance(&found, 1.0).max(1e-12).sqrt());
        let [low, high] = [record.low, record.high].map(|end| (end - mean) / deviation);
        Beyond { mean, deviation, range: TruncatedNormal::between(low, high) }
    }
}

impl Belief {
    pub(super) fn mean(&self, question: usize) -> f64 {
        self.projected.get(question).map_or(0.0, |projected| projected.mean)
    }

    /// Of the fresh parts of two questions.
    pub(super) fn covariance(&self, asking: &Asking, one: usize, other: usize) -> f64 {
        let place = |question: usize| self.kernel.place(&asking.positions[question]);
        let before = if one == other {
            self.variances[one]
        } else {
            self.kernel.correlation(&place(one), &place(other))
        };
        match self.projected.get(one) {
            Some(projected) => projected.covariance(&self.projected[other], before),
            None => before - self.carried[one] * self.carried[other],
        }
    }

    /// With the shift of its score.
    pub(super) fn law(&self, asking: &Asking, question: usize) -> (ScoreLaw, f64) {
        match (self.projected.get(question), self.beyond.get(question).copied().flatten()) {
            (None, _) => (ScoreLaw::given(self.range, self.carried[question], self.variances[question]), 0.0),
            (_, Some(Beyond { mean, deviation, range })) => {
                (ScoreLaw::given(Some(range), deviation, deviation * deviation), mean)
            }
            (Some(projected), None) => {
                (ScoreLaw::normal(projected.mean, self.covariance(asking, question, question)), 0.0)
            }
        }
    }

    pub(super) fn has_censored_questions(&self) -> bool {
        self.beyond.iter().any(Option::is_some)
    }

    /// A drawn score as it is, or if it must lie beyond a censored record, the one of the same rank there.
    #[inline]
    pub(super) fn kept_beyond(&self, asking: &Asking, question: usize, score: f64) -> f64 {
        let Some(Some(Beyond { mean, deviation, range })) = self.beyond.get(question) else { return score };
        let drawn = self.covariance(asking, question, question).max(1e-12).sqrt();
        let rank = gaussian::cdf((score - self.mean(question)) / drawn);
        mean + deviation * range.quantile(rank.clamp(1e-12, 1.0 - 1e-12))
    }
}
