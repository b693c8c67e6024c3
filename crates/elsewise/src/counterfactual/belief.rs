//! What a unit's records say of its normal scores under one kernel.
//!
//! One record is taken exactly, also where it is an interval. Several give a normal law, which is exact for points.

use crate::distribution::{Projected, ScoreLaw, TruncatedNormal};
use crate::model::{ActionPosition, Kernel, Place};
use crate::numeric::summary::softmax;

/// Kernels that the records make less likely than this are dropped.
const NEGLIGIBLE: f64 = 1e-6;

/// A question's score is `mean + carried · T + fresh`, where T is the score of a lone record.
pub(super) struct Belief {
    pub weight: f64,
    kernel: Kernel,
    pub range: Option<TruncatedNormal>,
    /// For each question.
    pub carried: Vec<f64>,
    /// Empty unless there are several records.
    projected: Vec<Projected>,
    /// Before the records.
    variances: Vec<f64>,
}

/// What is asked of one unit.
pub(super) struct Asking {
    pub positions: Vec<ActionPosition>,
    /// The records' scores, and where they were taken.
    pub records: Vec<TruncatedNormal>,
    pub taken: Vec<ActionPosition>,
    /// For each question, the variance of its score.
    pub variances: Vec<f64>,
    /// For each question, the score of the censored record whose very event it asks about.
    pub censored: Vec<Option<TruncatedNormal>>,
}

impl Asking {
    pub(super) fn beliefs(&self, kernels: &[(f64, Kernel)], is_noise_free: bool) -> Vec<Belief> {
        let mut beliefs = Vec::from_iter(
            kernels.iter().map(|&(weight, kernel)| self.belief(weight, kernel, is_noise_free)),
        );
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
            variances,
        };
        match &self.records[..] {
            [] => {}
            [only] => {
                let carried = |(place, own): (&Place, &Option<_>)| {
                    own.map_or_else(|| kernel.correlation(place, &taken[0]), |_| 1.0)
                };
                (belief.range, belief.carried) =
                    (Some(*only), asked.iter().zip(&self.censored).map(carried).collect());
            }
            records => {
                let given = kernel.given(&taken, records, true);
                belief.projected = asked
                    .iter()
                    .map(|place| given.project(|record| kernel.correlation(place, &taken[record])))
                    .collect();
                belief.weight += given.log_evidence;
            }
        }
        belief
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

    pub(super) fn law(&self, asking: &Asking, question: usize) -> ScoreLaw {
        match (self.projected.get(question), asking.censored[question]) {
            (None, _) => ScoreLaw::given(self.range, self.carried[question], self.variances[question]),
            (Some(_), Some(record)) => ScoreLaw::given(Some(record), 1.0, 1.0),
            (Some(projected), None) => {
                ScoreLaw::normal(projected.mean, self.covariance(asking, question, question))
            }
        }
    }
}
