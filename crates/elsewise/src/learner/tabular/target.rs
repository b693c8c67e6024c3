//! What a tabular learner is asked to predict.

use crate::numeric::summary::logistic;

/// The scale on which a mean is modelled.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Link {
    Identity,
    Logit,
    /// Of a Poisson count.
    Log,
}

impl Link {
    pub(crate) fn mean(self, linked: f64) -> f64 {
        match self {
            Self::Identity => linked,
            Self::Logit => logistic(linked),
            Self::Log => linked.exp(),
        }
    }

    /// How many rows of equal noise some residuals stand for, in a likelihood whose noise is unknown. An event that was
    /// hardly expected has a vast residual, which would pass for noise in all rows, so a count's noise is that of its scores.
    pub(super) fn rows_behind(self, residuals: &[Residual]) -> f64 {
        let rows = residuals.len() as f64;
        if self != Self::Log {
            return rows;
        }
        let sum = |term: fn(&Residual) -> f64| residuals.iter().map(term).sum::<f64>();
        let noise = sum(|one| (one.weight * one.value).powi(2)) / sum(|one| one.weight);
        (sum(|one| one.weight * one.value.powi(2)) / noise).max(rows)
    }

    /// The slope of the mean, which is also proportional to an outcome's variance.
    pub(crate) fn variance(self, linked: f64) -> f64 {
        match self {
            Self::Identity => 1.0,
            Self::Logit => (logistic(linked) * logistic(-linked)).max(1e-6),
            Self::Log => linked.exp().max(1e-6),
        }
    }
}

/// One row of a target.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Case {
    pub value: f64,
    pub weight: f64,
    /// What is added to a prediction before the link is undone.
    pub offset: f64,
}

impl Case {
    /// Half the squared error, or the negative log-likelihood.
    pub(crate) fn loss(&self, link: Link, prediction: f64) -> f64 {
        let linked = self.offset + prediction;
        self.weight
            * match link {
                Link::Identity => 0.5 * (self.value - linked).powi(2),
                Link::Logit => linked.max(0.0) + (-linked.abs()).exp().ln_1p() - self.value * linked,
                Link::Log => linked.exp() - self.value * linked,
            }
    }

    /// The residual and the weight of a Newton step, which is then weighted least squares.
    pub(crate) fn linearised(&self, link: Link, prediction: f64) -> Residual {
        let linked = self.offset + prediction;
        let variance = link.variance(linked);
        Residual { value: (self.value - link.mean(linked)) / variance, weight: self.weight * variance }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Residual {
    pub value: f64,
    pub weight: f64,
}

pub(super) fn weighted_mean(residuals: &[Residual]) -> f64 {
    let weight: f64 = residuals.iter().map(|one| one.weight).sum();
    residuals.iter().map(|one| one.weight * one.value).sum::<f64>() / weight.max(f64::MIN_POSITIVE)
}

#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub link: Link,
    /// One for each row of the dataset.
    pub cases: &'a [Case],
    /// It is predicted from this many columns of an encoded row, from the first on.
    pub columns: usize,
}

/// The best constant. Each step is short, so it is finite even if all of a 0/1 target's values are the same.
pub(super) fn constant(link: Link, cases: &[Case]) -> f64 {
    let step =
        |at: f64| weighted_mean(&cases.iter().map(|case| case.linearised(link, at)).collect::<Vec<_>>());
    match link {
        Link::Identity => step(0.0),
        Link::Logit | Link::Log => (0..10).fold(0.0, |at, _| at + step(at).clamp(-1.5, 1.5)),
    }
}
