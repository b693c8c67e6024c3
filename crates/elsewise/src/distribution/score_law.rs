//! The law of a normal score, given a correlated score that is known exactly or up to an interval.

use super::gaussian;
use super::mixture::score_of_tails;
use crate::numeric::{Tolerance, gauss_nodes, integrate, solve_increasing};

/// Beyond this many standard deviations a normal law holds less than 1e-15.
const NEGLIGIBLE: f64 = 8.0;
const NEAR_UNDERFLOW: f64 = 1e-290;
/// Slices stop where the density has fallen by e to the half of this.
const SQUARED_REACH_OF_SLICES: f64 = 30.0;
/// With less fresh spread than this, slices would be too many.
const LEAST_SLICED_SPREAD: f64 = 0.07;

/// A standard normal score restricted to an interval, which may be a point or the whole line.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct TruncatedNormal {
    pub low: f64,
    pub high: f64,
}

impl TruncatedNormal {
    pub(crate) fn at(score: f64) -> Self {
        Self { low: score, high: score }
    }

    pub(crate) fn between(low: f64, high: f64) -> Self {
        if high - low < 1e-6 { Self::at(0.5 * (low + high)) } else { Self { low, high } }
    }

    pub(crate) fn mean(self) -> f64 {
        if self.is_point() {
            return self.low;
        }
        (gaussian::density(self.low) - gaussian::density(self.high)) / gaussian::mass(self.low, self.high)
    }

    /// The log of the interval's chance, and the mean and the variance inside it. It must be no point.
    pub(crate) fn moments(self) -> (f64, f64, f64) {
        let log_mass = gaussian::log_mass(self.low, self.high);
        let [low, high] = [self.low, self.high].map(|end| match end.is_finite() {
            true => [1.0, end].map(|factor| factor * (gaussian::log_density(end) - log_mass).exp()),
            false => [0.0; 2],
        });
        let mean = (low[0] - high[0]).clamp(self.low, self.high);
        let widest = (self.high - self.low).powi(2) / 12.0;
        (log_mass, mean, (1.0 + low[1] - high[1] - mean * mean).clamp(0.0, widest.min(1.0)))
    }

    pub(crate) fn is_point(self) -> bool {
        self.low == self.high
    }

    pub(crate) fn quantile(self, level: f64) -> f64 {
        self.quantiles()(level)
    }

    /// The quantile function, for many levels.
    pub(crate) fn quantiles(self) -> impl Fn(f64) -> f64 {
        // On the side where nothing cancels.
        let (range, sign) = if self.low > 0.0 { (self.mirrored(), -1.0) } else { (self, 1.0) };
        let (below, mass) =
            if self.is_point() { (0.0, 0.0) } else { (gaussian::cdf(range.low), range.mass()) };
        move |level| {
            if self.is_point() {
                return self.low;
            }
            let level = below + if sign < 0.0 { 1.0 - level } else { level } * mass;
            sign * gaussian::quantile(level.min(1.0 - f64::EPSILON)).max(range.low).min(range.high)
        }
    }

    /// The chance of the interval. A point needs no conditioning, and counts as one.
    fn mass(self) -> f64 {
        if self.is_point() { 1.0 } else { gaussian::mass(self.low, self.high) }
    }

    fn mirrored(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

/// The law of `carried · T + fresh · E`, with T pinned and E standard normal.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ScoreLaw {
    range: TruncatedNormal,
    carried: f64,
    pub(super) fresh: f64,
}

impl ScoreLaw {
    pub(crate) const STANDARD: Self =
        Self { range: TruncatedNormal { low: 0.0, high: 0.0 }, carried: 0.0, fresh: 1.0 };

    /// A centred score of the given variance, whose covariance with the pinned one is `carried`.
    pub(crate) fn given(range: Option<TruncatedNormal>, carried: f64, variance: f64) -> Self {
        match range {
            Some(range) if carried < 0.0 => Self::given(Some(range.mirrored()), -carried, variance),
            Some(range) if carried > 0.0 => {
                Self { range, carried, fresh: (variance - carried * carried).max(0.0).sqrt() }
            }
            _ => Self { fresh: variance.max(0.0).sqrt(), ..Self::STANDARD },
        }
    }

    pub(crate) fn normal(mean: f64, variance: f64) -> Self {
        Self { range: TruncatedNormal::at(mean), carried: 1.0, fresh: variance.max(0.0).sqrt() }
    }

    pub(super) fn has_an_interval(&self) -> bool {
        self.fresh > 0.0 && !self.range.is_point()
    }

    pub(crate) fn is_certain(&self) -> bool {
        self.fresh == 0.0 && self.range.is_point()
    }

    /// About its middle and its standard deviation.
    pub(super) fn rough_place(&self) -> (f64, f64) {
        let Self { range, carried, fresh } = *self;
        if range.is_point() {
            return (carried * range.low, fresh);
        }
        let [low, high] = [0.16, 0.84].map(range.quantiles());
        (carried * low.midpoint(high), fresh.hypot(0.5 * carried * (high - low)))
    }

    /// Laws with a point for T, each with its chance, whose cdf is this one's to about six decimals. Where there would
    /// be too many, this law itself.
    pub(super) fn slices(&self) -> Vec<(f64, Self)> {
        let Self { range: TruncatedNormal { low, high }, carried, fresh } = *self;
        let reach = (0f64.clamp(low, high).powi(2) + SQUARED_REACH_OF_SLICES).sqrt();
        let (from, to, smoothness) = (low.max(-reach), high.min(reach), fresh / fresh.hypot(carried));
        if self.range.is_point() || smoothness <= LEAST_SLICED_SPREAD * (to - from) {
            return vec![(1.0, *self)];
        }
        let slice = |(at, weight): (f64, f64)| {
            (weight * gaussian::quick_density(at), Self { range: TruncatedNormal::at(at), ..*self })
        };
        let slices = Vec::from_iter(gauss_nodes(from, to, smoothness).map(slice));
        let total: f64 = slices.iter().map(|slice| slice.0).sum();
        slices.into_iter().map(|(weight, law)| (weight / total, law)).collect()
    }

    /// P(Z ≤ z).
    #[inline(always)]
    pub(crate) fn cdf(&self, z: f64) -> f64 {
        let Self { range, carried, fresh } = *self;
        match range.is_point() {
            true if fresh > 0.0 => gaussian::cdf((z - carried * range.low) / fresh),
            true => f64::from(z >= carried * range.low),
            false => self.cdf_over_an_interval(z),
        }
    }

    fn cdf_over_an_interval(&self, z: f64) -> f64 {
        let Self { range, carried, fresh } = *self;
        // Left of `from` the event is sure.
        let from = ((z - NEGLIGIBLE * fresh) / carried).clamp(range.low, range.high);
        let sure = gaussian::mass(range.low, from);
        // The integrand is log-concave, and the window follows its peak however far out that lies.
        let peak = (carried * z.min(0.0) / (carried * carried + fresh * fresh)).clamp(range.low, range.high);
        let impossible = peak.max(z / carried) + NEGLIGIBLE * fresh / carried;
        let (from, to) = (from.max(peak - NEGLIGIBLE), impossible.min(peak + NEGLIGIBLE).min(range.high));
        let integrand = |t: f64| [gaussian::quick_density(t) * gaussian::cdf((z - carried * t) / fresh)];
        let [window] = integrate(integrand, from, to, Tolerance { absolute: 1e-5 * sure, relative: 1e-5 });
        ((sure + window) / range.mass()).min(1.0)
    }

    /// P(Z > z).
    #[inline(always)]
    pub(crate) fn survival(&self, z: f64) -> f64 {
        if self.is_certain() {
            1.0 - self.cdf(z)
        } else {
            Self { range: self.range.mirrored(), ..*self }.cdf(-z)
        }
    }

    /// Good enough to steer Newton's method.
    pub(super) fn rough_density(&self, z: f64) -> f64 {
        let Self { range, carried, fresh } = *self;
        if range.is_point() {
            gaussian::quick_density((z - carried * range.low) / fresh) / fresh
        } else {
            self.log_density(z).exp()
        }
    }

    fn is_above_middle(&self, z: f64) -> bool {
        z > self.carried * self.range.quantile(0.5)
    }

    /// P(low < Z ≤ high).
    pub(crate) fn mass(&self, low: f64, high: f64) -> f64 {
        let upper_side = self.is_above_middle(low);
        let outer = |z: f64| match (z.is_finite(), upper_side) {
            (true, true) => self.survival(z),
            (true, false) => self.cdf(z),
            (false, _) => f64::from((z > 0.0) != upper_side),
        };
        (outer(high) - outer(low)).abs()
    }

    /// ln P(low < Z ≤ high), also where that underflows.
    pub(crate) fn log_mass(&self, low: f64, high: f64) -> f64 {
        let mass = self.mass(low, high);
        if mass * self.range.mass() > NEAR_UNDERFLOW || self.fresh == 0.0 {
            return mass.ln();
        }
        // This far out, the density falls off all but exponentially from the nearer end.
        let (nearer, step) = if self.is_above_middle(low) { (low, 1e-4) } else { (high, -1e-4) };
        let height = self.log_density(nearer);
        let rate = (height - self.log_density(nearer + step)) / step.abs();
        height + (-(-rate * (high - low)).exp_m1() / rate).ln()
    }

    pub(crate) fn log_density(&self, z: f64) -> f64 {
        let Self { range, carried, fresh } = *self;
        if range.is_point() {
            return gaussian::log_density((z - carried * range.low) / fresh) - fresh.ln();
        }
        // Bayes' rule: the density without the range, times the chance of the range given z.
        let total = carried.hypot(fresh);
        let standardised = |t: f64| (t - carried * z / (total * total)) * total / fresh;
        let log_pinned = gaussian::log_mass(standardised(range.low), standardised(range.high));
        gaussian::log_density(z / total) + log_pinned - (total * range.mass()).ln()
    }

    pub(crate) fn quantile(&self, level: f64) -> f64 {
        let Self { range, carried, fresh } = *self;
        if fresh == 0.0 {
            return carried * range.quantile(level);
        }
        let target = gaussian::quantile(level);
        let start = carried * range.quantile(0.5) + fresh * target;
        if range.is_point() {
            return start;
        }
        let miss = |z: f64| {
            let tail = if level < 0.5 { self.cdf(z) } else { self.survival(z) };
            let reached =
                if level < 0.5 { score_of_tails(tail, 1.0 - tail) } else { score_of_tails(1.0 - tail, tail) };
            (reached - target, (self.log_density(z) - gaussian::log_density(reached)).exp())
        };
        solve_increasing(miss, start, 0.25 * carried.hypot(fresh))
    }
}
