//! The law of one unit's outcome under one action, in the outcome's own units.

use std::sync::OnceLock;

use super::tails::{Tails, chance_beyond};
use super::{Mixture, Observation, OutcomeScale, ScoreLaw, ScoreMixture, gaussian};

/// Between these levels, six decimals of the cdf tell which whole number a quantile is.
const CENTRAL_LEVELS: std::ops::RangeInclusive<f64> = 0.001..=0.999;

/// The answer to one question about one unit.
#[derive(Debug, Clone)]
pub struct Distribution {
    /// The law before the unit's record is taken into account.
    mixture: Mixture,
    /// The law of the outcome's normal score under that mixture.
    score: ScoreMixture,
    sliced: OnceLock<ScoreMixture>,
    outcome_scale: OutcomeScale,
    certain: Option<f64>,
    /// What other couplings make of the score, where an interval must hold under them too.
    other_scores: Vec<ScoreMixture>,
    /// The same where they have another mixture.
    other_laws: Vec<Self>,
}

impl Distribution {
    pub(crate) fn new(mixture: Mixture, score: impl Into<ScoreMixture>, outcome_scale: OutcomeScale) -> Self {
        let score = score.into();
        let certain = score.is_certain().then(|| outcome_scale.record(mixture.at_score(score.quantile(0.5))));
        Self {
            mixture,
            score,
            sliced: OnceLock::new(),
            outcome_scale,
            certain,
            other_scores: Vec::new(),
            other_laws: Vec::new(),
        }
    }

    /// The answer at the very action taken.
    pub(crate) fn seen(mixture: Mixture, outcome: f64, outcome_scale: OutcomeScale) -> Self {
        Self { certain: Some(outcome), ..Self::new(mixture, ScoreLaw::STANDARD, outcome_scale) }
    }

    pub(crate) fn beside_scores(self, other_scores: Vec<ScoreMixture>) -> Self {
        Self { other_scores, ..self }
    }

    pub(crate) fn beside_laws(self, other_laws: Vec<Self>) -> Self {
        Self { other_laws, ..self }
    }

    /// The quantile of a table of answers. Where no coupling is declared or learned, it lies as far from the median as
    /// under any coupling, so that two of them make an interval that holds. Otherwise it is [`Self::quantile`].
    pub fn outer_quantile(&self, level: f64) -> f64 {
        let own = self.quantile(level);
        if !(level > 0.0 && level < 1.0) || level == 0.5 {
            return own;
        }
        let outermost = if level < 0.5 { f64::min } else { f64::max };
        let score = self.other_scores.iter().map(|score| score.quantile(level)).reduce(outermost);
        let of_scores = score.map(|score| self.outcome_scale.record(self.mixture.at_score(score)));
        self.other_laws.iter().map(|law| law.quantile(level)).chain(of_scores).fold(own, outermost)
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
        if self.outcome_scale.is_binary() {
            return Some(chance_beyond(&self.mixture, &self.score, self.outcome_scale.latent(0.5), true));
        }
        // Far bounds would cancel the closed form's digits.
        let OutcomeScale { lowest, highest, whole_numbers, .. } = self.outcome_scale;
        let are_near = [lowest, highest].iter().flatten().all(|bound| (bound - centre).abs() < 1e4 * spread);
        if self.score.is_standard() && self.mixture.can_move() && !whole_numbers && are_near {
            return Some(self.outcome_scale.record(self.mixture.working_mean(&self.outcome_scale)));
        }
        Some(self.tails().mean())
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
        // Around any m, ∫(F − 1{y ≤ ·})² = |y − m| + ∫ tail² − 2 ∫ tail, the last from m to y.
        let tails = self.tails();
        let [under, over] = tails.integrals(|chance| chance * chance);
        (y - tails.middle).abs() + under + over - 2.0 * tails.integral(y, |chance| chance)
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
        let may_be_rough = self.outcome_scale.whole_numbers && CENTRAL_LEVELS.contains(&level);
        self.mixture.at_score(if may_be_rough { self.quick_score() } else { &self.score }.quantile(level))
    }

    fn quick_score(&self) -> &ScoreMixture {
        if self.score.has_an_interval() {
            self.sliced.get_or_init(|| self.score.sliced())
        } else {
            &self.score
        }
    }

    fn latent_cdf(&self, latent: f64) -> f64 {
        chance_beyond(&self.mixture, &self.score, latent, false)
    }

    fn tails(&self) -> Tails<'_> {
        Tails::new(&self.mixture, self.quick_score(), self.outcome_scale)
    }
}
