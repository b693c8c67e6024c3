//! The law of one unit's outcome under one action, in the outcome's own units.

use super::{Mixture, Observation, OutcomeScale, ScoreLaw, ScoreMixture, gaussian};
use crate::numeric::integrate_outward;

/// Counts that spread over more values than this are integrated as if they were continuous.
const MOST_SUMMED: f64 = 400.0;

/// The answer to one question about one unit.
#[derive(Debug, Clone)]
pub struct Distribution {
    /// The law before the unit's record is taken into account.
    mixture: Mixture,
    /// The law of the outcome's normal score under that mixture.
    score: ScoreMixture,
    outcome_scale: OutcomeScale,
    certain: Option<f64>,
}

impl Distribution {
    pub(crate) fn new(mixture: Mixture, score: impl Into<ScoreMixture>, outcome_scale: OutcomeScale) -> Self {
        let score = score.into();
        let certain = score.is_certain().then(|| outcome_scale.record(mixture.at_score(score.quantile(0.5))));
        Self { mixture, score, outcome_scale, certain }
    }

    /// The answer at the very action taken.
    pub(crate) fn seen(mixture: Mixture, outcome: f64, outcome_scale: OutcomeScale) -> Self {
        Self { mixture, score: ScoreLaw::STANDARD.into(), outcome_scale, certain: Some(outcome) }
    }

    /// The law of the outcome or the horizon, whichever is less.
    pub(crate) fn cut(mut self, horizon: Option<f64>) -> Self {
        self.outcome_scale = self.outcome_scale.cut(horizon);
        self.certain = self.certain.map(|value| value.min(horizon.unwrap_or(value)));
        self
    }

    /// The log of the chance of an outcome beyond a censored one.
    pub(crate) fn log_survival(&self, y: f64) -> f64 {
        let observation = self.outcome_scale.observe_beyond(y);
        if self.score.is_standard() {
            return self.mixture.log_likelihood(observation);
        }
        let range = self.mixture.score_range(observation);
        self.score.log_mass(range.low, range.high)
    }

    /// The least value that the outcome stays at or below with probability `level`.
    pub fn quantile(&self, level: f64) -> f64 {
        let (lowest, highest) = self.outcome_scale.bounds();
        match self.certain {
            _ if level.is_nan() => level,
            Some(value) => value,
            None if level <= 0.0 => lowest,
            None if level >= 1.0 => highest,
            None => self.outcome_scale.record(self.latent_quantile(level)),
        }
    }

    /// The probability of an outcome at or below `y`.
    pub fn cdf(&self, y: f64) -> f64 {
        let (lowest, highest) = self.outcome_scale.bounds();
        match self.certain {
            _ if y.is_nan() => y,
            Some(value) => f64::from(y >= value),
            None if y < lowest || y == f64::NEG_INFINITY => 0.0,
            None if y >= highest => 1.0,
            None if self.outcome_scale.whole_numbers => {
                self.latent_cdf(self.outcome_scale.latent(y.floor() + 0.5))
            }
            None => self.latent_cdf(self.outcome_scale.latent(y)),
        }
    }

    /// The probability of an outcome strictly below `y`.
    pub(crate) fn chance_below(&self, y: f64) -> f64 {
        let (lowest, highest) = self.outcome_scale.bounds();
        match self.certain {
            Some(value) => f64::from(y > value),
            None if y <= lowest => 0.0,
            None if self.outcome_scale.whole_numbers => self.cdf(y.ceil() - 1.0),
            None if y > highest => 1.0,
            None => self.latent_cdf(self.outcome_scale.latent(y)),
        }
    }

    /// The log density at `y`, or the log probability where `y` is a count or a bound.
    pub fn log_density(&self, y: f64) -> f64 {
        if let Some(value) = self.certain {
            return f64::from(y == value).ln();
        }
        if self.outcome_scale.nearest_possible(y) != y {
            return f64::NEG_INFINITY;
        }
        let observation = self.outcome_scale.observe(y);
        let before = self.mixture.log_likelihood(observation) + self.outcome_scale.log_jacobian(observation);
        if self.score.is_standard() {
            return before;
        }
        let range = self.mixture.score_range(observation);
        if range.is_point() || matches!(observation, Observation::Exactly(_)) {
            before + self.score.log_density(range.low) - gaussian::log_density(range.low)
        } else {
            self.score.log_mass(range.low, range.high)
        }
    }

    pub(crate) fn has_mean(&self) -> bool {
        self.mixture.has_mean()
            || (self.outcome_scale.lowest.is_some() && self.outcome_scale.highest.is_some())
    }

    /// The mean, unless the model's law has none.
    pub fn mean(&self) -> Option<f64> {
        let OutcomeScale { centre, spread, .. } = self.outcome_scale;
        if !self.has_mean() {
            return None;
        }
        if self.certain.is_some() {
            return self.certain;
        }
        if self.is_the_mixture() {
            return Some(centre + spread * self.mixture.location());
        }
        let median = self.quantile(0.5);
        let [under, over] = self.integrate_tails(median, self.width(), |chance| chance);
        Some(median + over - under)
    }

    /// The mean, or the median of a law that has none.
    pub(crate) fn centre(&self) -> f64 {
        self.mean().unwrap_or_else(|| self.quantile(0.5))
    }

    /// The continuous ranked probability score of `y`, in the outcome's units. Lower is better.
    pub fn crps(&self, y: f64) -> f64 {
        if let Some(value) = self.certain {
            return (y - value).abs();
        }
        if self.is_the_mixture()
            && let Some(crps) =
                self.mixture.exact_crps((y - self.outcome_scale.centre) / self.outcome_scale.spread)
        {
            return self.outcome_scale.spread * crps;
        }
        // Around the median m, ∫(F − 1{y ≤ ·})² = |y − m| + ∫ tail² − 2 ∫ tail, the last from m to y.
        let (median, width) = (self.quantile(0.5), self.width());
        let [under, over] = self.integrate_tails(median, width, |chance| chance * chance);
        let on_the_way = self.integrate_tail(median, y, width, |chance| chance);
        (y - median).abs() + under + over - 2.0 * on_the_way
    }

    /// The variance of the Gaussian law with the same central 68% interval, on the latent scale.
    pub(crate) fn latent_variance(&self) -> f64 {
        (0.5 * (self.latent_quantile(gaussian::cdf(1.0)) - self.latent_quantile(gaussian::cdf(-1.0)))).powi(2)
    }

    /// Whether neither a record, nor rounding, nor a bound changes the mixture's law.
    fn is_the_mixture(&self) -> bool {
        self.score.is_standard() && self.outcome_scale.is_plain()
    }

    fn latent_quantile(&self, level: f64) -> f64 {
        self.mixture.at_score(self.score.quantile(level))
    }

    fn latent_cdf(&self, latent: f64) -> f64 {
        if self.score.is_standard() {
            self.mixture.tails_and_density(latent).0.min(1.0)
        } else {
            self.score.cdf(self.mixture.score(latent))
        }
    }

    fn latent_survival(&self, latent: f64) -> f64 {
        if self.score.is_standard() {
            self.mixture.tails_and_density(latent).1
        } else {
            self.score.survival(self.mixture.score(latent))
        }
    }

    /// The scale on which the cdf changes, in the outcome's units.
    fn width(&self) -> f64 {
        self.outcome_scale.spread * self.latent_variance().sqrt().max(1e-9)
    }

    fn integrate_tails(&self, median: f64, width: f64, f: impl Fn(f64) -> f64) -> [f64; 2] {
        [f64::NEG_INFINITY, f64::INFINITY].map(|end| self.integrate_tail(median, end, width, &f))
    }

    /// The integral of `f(chance of lying further out)`, from the median toward `end`.
    fn integrate_tail(&self, median: f64, end: f64, width: f64, f: impl Fn(f64) -> f64) -> f64 {
        let (lowest, highest) = self.outcome_scale.bounds();
        let length = (end.max(lowest).min(highest) - median).abs();
        let start = self.outcome_scale.latent(median);
        let height = |distance: f64| {
            let step = distance / self.outcome_scale.spread;
            f(if end > median { self.latent_survival(start + step) } else { self.latent_cdf(start - step) })
        };
        let (mut sum, mut covered) = (0.0, 0.0);
        while self.outcome_scale.whole_numbers && covered < length.min(MOST_SUMMED) {
            let step = height(covered + 0.5);
            sum += step * (length - covered).min(1.0);
            covered += 1.0;
            if step < 1e-16 {
                return sum;
            }
            // Further out the steps are so even that their sum is the integral.
            if covered >= 12.0 && step < 1e-3 {
                break;
            }
        }
        // A narrow term often holds the median, where it would slip between the first nodes.
        if covered == 0.0 && 30.0 * self.outcome_scale.spread * self.mixture.narrowest_scale() < width {
            covered = length.min(width / 32.0);
            sum = integrate_outward(height, covered, width / 32.0);
        }
        sum + integrate_outward(
            |distance| height(covered + distance),
            (length - covered).max(0.0),
            width + covered,
        )
    }
}
