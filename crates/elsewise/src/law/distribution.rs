//! The law of one unit's outcome under one action, in the outcome's own units.

use super::{Observation, Pool, Recording, ScoreLaw, gaussian};
use crate::numeric::integrate_outward;

/// Counts that spread over more values than this are integrated as if they were continuous.
const MOST_SUMMED: f64 = 400.0;

/// The answer to one question about one unit.
#[derive(Debug, Clone)]
pub struct Distribution {
    /// The law before the unit's record is taken into account.
    pool: Pool,
    /// The law of the outcome's normal score under that pool.
    score: ScoreLaw,
    recording: Recording,
    certain: Option<f64>,
}

impl Distribution {
    pub(crate) fn new(pool: Pool, score: ScoreLaw, recording: Recording) -> Self {
        let certain = score.is_certain().then(|| recording.record(pool.at_score(score.quantile(0.5))));
        Self { pool, score, recording, certain }
    }

    /// The answer at the very action taken.
    pub(crate) fn seen(pool: Pool, outcome: f64, recording: Recording) -> Self {
        Self { pool, score: ScoreLaw::STANDARD, recording, certain: Some(outcome) }
    }

    /// The least value that the outcome stays at or below with probability `level`.
    pub fn quantile(&self, level: f64) -> f64 {
        let (lowest, highest) = self.recording.bounds();
        match self.certain {
            _ if level.is_nan() => level,
            Some(value) => value,
            None if level <= 0.0 => lowest,
            None if level >= 1.0 => highest,
            None => self.recording.record(self.latent_quantile(level)),
        }
    }

    /// The probability of an outcome at or below `y`.
    pub fn cdf(&self, y: f64) -> f64 {
        let (lowest, highest) = self.recording.bounds();
        match self.certain {
            _ if y.is_nan() => y,
            Some(value) => f64::from(y >= value),
            None if y < lowest || y == f64::NEG_INFINITY => 0.0,
            None if y >= highest => 1.0,
            None if self.recording.whole_numbers => self.latent_cdf(self.recording.latent(y.floor() + 0.5)),
            None => self.latent_cdf(self.recording.latent(y)),
        }
    }

    /// The probability of an outcome strictly below `y`.
    pub(crate) fn chance_below(&self, y: f64) -> f64 {
        let (lowest, highest) = self.recording.bounds();
        match self.certain {
            Some(value) => f64::from(y > value),
            None if y <= lowest => 0.0,
            None if self.recording.whole_numbers => self.cdf(y.ceil() - 1.0),
            None if y > highest => 1.0,
            None => self.latent_cdf(self.recording.latent(y)),
        }
    }

    /// The log density at `y`, or the log probability where `y` is a count or a bound.
    pub fn log_density(&self, y: f64) -> f64 {
        if let Some(value) = self.certain {
            return f64::from(y == value).ln();
        }
        if self.recording.nearest_possible(y) != y {
            return f64::NEG_INFINITY;
        }
        let observation = self.recording.observe(y);
        let before = self.pool.log_likelihood(observation) + self.recording.log_jacobian(observation);
        if self.score == ScoreLaw::STANDARD {
            return before;
        }
        let pin = self.pool.pin(observation);
        if pin.is_point() || matches!(observation, Observation::Exactly(_)) {
            before + self.score.log_density(pin.low) - gaussian::log_density(pin.low)
        } else {
            self.score.log_mass(pin.low, pin.high)
        }
    }

    pub(crate) fn has_mean(&self) -> bool {
        self.pool.has_mean() || (self.recording.lowest.is_some() && self.recording.highest.is_some())
    }

    /// The mean, unless the model's law has none.
    pub fn mean(&self) -> Option<f64> {
        let Recording { centre, unit, .. } = self.recording;
        if !self.has_mean() {
            return None;
        }
        if self.certain.is_some() {
            return self.certain;
        }
        if self.is_the_pool() {
            return Some(centre + unit * self.pool.location());
        }
        let median = self.quantile(0.5);
        let [under, over] = self.integrate_tails(median, self.width(), |chance| chance);
        Some(median + over - under)
    }

    /// The continuous ranked probability score of `y`, in the outcome's units. Lower is better.
    pub fn crps(&self, y: f64) -> f64 {
        if let Some(value) = self.certain {
            return (y - value).abs();
        }
        if self.is_the_pool()
            && let Some(crps) = self.pool.exact_crps((y - self.recording.centre) / self.recording.unit)
        {
            return self.recording.unit * crps;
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

    /// Whether neither a record, nor rounding, nor a bound changes the pool's law.
    fn is_the_pool(&self) -> bool {
        let Recording { whole_numbers, lowest, highest, .. } = self.recording;
        self.score == ScoreLaw::STANDARD && !whole_numbers && lowest.is_none() && highest.is_none()
    }

    fn latent_quantile(&self, level: f64) -> f64 {
        self.pool.at_score(self.score.quantile(level))
    }

    fn latent_cdf(&self, latent: f64) -> f64 {
        if self.score == ScoreLaw::STANDARD {
            self.pool.tails_and_density(latent).0.min(1.0)
        } else {
            self.score.cdf(self.pool.score(latent))
        }
    }

    fn latent_survival(&self, latent: f64) -> f64 {
        if self.score == ScoreLaw::STANDARD {
            self.pool.tails_and_density(latent).1
        } else {
            self.score.survival(self.pool.score(latent))
        }
    }

    /// The scale on which the cdf changes, in the outcome's units.
    fn width(&self) -> f64 {
        self.recording.unit * self.latent_variance().sqrt().max(1e-9)
    }

    fn integrate_tails(&self, median: f64, width: f64, f: impl Fn(f64) -> f64) -> [f64; 2] {
        [f64::NEG_INFINITY, f64::INFINITY].map(|end| self.integrate_tail(median, end, width, &f))
    }

    /// The integral of `f(chance of lying further out)`, from the median toward `end`.
    fn integrate_tail(&self, median: f64, end: f64, width: f64, f: impl Fn(f64) -> f64) -> f64 {
        let (lowest, highest) = self.recording.bounds();
        let length = (end.max(lowest).min(highest) - median).abs();
        let start = self.recording.latent(median);
        let height = |distance: f64| {
            let step = distance / self.recording.unit;
            f(if end > median { self.latent_survival(start + step) } else { self.latent_cdf(start - step) })
        };
        let (mut sum, mut covered) = (0.0, 0.0);
        while self.recording.whole_numbers && covered < length.min(MOST_SUMMED) {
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
        if covered == 0.0 && 30.0 * self.recording.unit * self.pool.narrowest_scale() < width {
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
