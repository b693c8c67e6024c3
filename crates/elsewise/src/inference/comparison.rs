//! The interval of one mean outcome, or of the difference or the ratio of two.
//!
//! Each mean has an interval of its own. Two are joined by the method of variance estimates recovery (Newcombe, 1998;
//! Zou and Donner, 2008), which is Student's interval unless events are few. A p-value is the level at which the
//! interval just reaches no effect, so the two never disagree.

use super::estimates::{Estimates, Figure};
use super::events::{bounds, score_margins};
use super::measured::Measured;
use crate::distribution::OutcomeScale;
use crate::settings::Confidence;

/// Where means share their rows, the variance allows for so many more events, each in a row of typical weight.
const UNSEEN_EVENTS: f64 = 2.0;
/// In standard errors. A p-value beyond it is zero under any law that is met.
const FURTHEST_REACH: f64 = 1e6;
/// Enough to find a reach below that to twelve digits.
const HALVINGS: usize = 64;

/// In the outcome's spread. A smaller mean is zero, but for rounding.
const LEAST_DENOMINATOR: f64 = 1e-9;

/// What is made of standardised means.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Measure {
    pub scale: OutcomeScale,
    /// Whether the means are of the outcome itself, and are kept within its bounds. A payoff may leave them.
    pub is_bounded: bool,
    /// Whether two means are divided, and not subtracted.
    pub is_ratio: bool,
}

/// What an interval must know where most outcomes sit at a bound.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sparsity {
    /// The size of a typical event.
    pub jump: f64,
    /// Of each mean, unless they share rows.
    pub effective_rows: Option<[f64; 2]>,
    /// The weight that a row which matters has in the difference.
    pub typical_weight: f64,
}

/// The last of some terms against the first. A lone term is compared with a first of zero.
#[derive(Debug, Clone)]
pub(crate) struct Comparison {
    pub estimates: Estimates,
    pub measure: Measure,
    pub sparsity: Option<Sparsity>,
}

/// What the margins of two means allow for.
struct Margins {
    /// For each mean, how far its own interval reaches below it and above it.
    of_means: [[f64; 2]; 2],
    correlation: f64,
    /// The squared margin for events that were not seen.
    unseen: f64,
}

impl Comparison {
    fn is_pair(&self) -> bool {
        self.estimates.values.len() > 1
    }

    /// The term at one end, unless that is the zero before a lone term.
    fn term(&self, end: usize) -> Option<usize> {
        (end == 1 || self.is_pair()).then(|| end * (self.estimates.values.len() - 1))
    }

    fn covariance(&self, one: usize, other: usize) -> f64 {
        self.term(one).zip(self.term(other)).map_or(0.0, |terms| self.estimates.covariance[terms])
    }

    /// Slopes in every term, from those in the two ends.
    fn slopes(&self, of_ends: [f64; 2]) -> Vec<f64> {
        let mut slopes = vec![0.0; self.estimates.values.len()];
        for (end, slope) in of_ends.into_iter().enumerate() {
            self.term(end).into_iter().for_each(|term| slopes[term] = slope);
        }
        slopes
    }

    /// Of the second less the first, standardised.
    pub(crate) fn variance(&self) -> f64 {
        self.estimates.variance_along(&self.slopes([-1.0, 1.0]))
    }

    /// The two means, each within the outcome's bounds.
    fn means(&self) -> [f64; 2] {
        let [lowest, highest] = if self.measure.is_bounded { bounds(&self.measure.scale) } else { [None; 2] };
        let possible = |mean: f64| mean.max(lowest.unwrap_or(mean)).min(highest.unwrap_or(f64::INFINITY));
        [0, 1].map(|end| self.term(end).map_or(0.0, |term| possible(self.estimates.values[term])))
    }

    /// The means in spreads above zero.
    fn sizes(&self) -> [f64; 2] {
        let OutcomeScale { centre, spread, .. } = self.measure.scale;
        self.means().map(|mean| mean + centre / spread)
    }

    /// A difference of standardised means in the outcome's units, within what it can be.
    fn in_units(&self, difference: f64) -> f64 {
        let Measure { scale, is_bounded, .. } = self.measure;
        let (lowest, highest) = if is_bounded { scale.bounds() } else { (f64::MIN, f64::MAX) };
        if self.is_pair() {
            (scale.spread * difference).max(lowest - highest).min(highest - lowest)
        } else {
            (scale.centre + scale.spread * difference).max(lowest).min(highest)
        }
    }

    /// NaN for a ratio to a mean that is not above zero.
    pub(crate) fn estimate(&self) -> f64 {
        if self.measure.is_ratio {
            let [first, second] = self.sizes();
            return if first > LEAST_DENOMINATOR { second / first } else { f64::NAN };
        }
        let [first, second] = self.means();
        self.in_units(second - first)
    }

    fn ratio_slopes(&self) -> Vec<f64> {
        let [first, second] = self.sizes();
        self.slopes([-second / first / first, 1.0 / first])
    }

    fn standard_error(&self) -> f64 {
        match self.measure.is_ratio {
            true => self.estimates.variance_along(&self.ratio_slopes()).sqrt(),
            false => self.measure.scale.spread * self.variance().sqrt(),
        }
    }

    /// None for a ratio of means that may be zero or less.
    pub(crate) fn figure(&self, confidence: &Confidence) -> Option<Figure> {
        let reach = self.estimates.reach(confidence);
        let interval = match self.measure.is_ratio {
            true => self.ratio_interval(reach)?,
            false => self.difference_interval(reach).map(|end| self.in_units(end)),
        };
        let measured = Measured {
            estimate: self.estimate(),
            interval: interval.into(),
            standard_error: self.standard_error(),
        };
        Some(Figure { measured, p_value: self.is_pair().then(|| self.p_value()) })
    }

    /// Of two shares. Each one's interval is carried to its log odds, where the two are joined (Donner and Zou, 2012).
    /// None if a share may be 0 or 1.
    pub(crate) fn odds_ratio(&self, confidence: &Confidence) -> Option<Figure> {
        let spread = self.measure.scale.spread;
        let shares = self.sizes().map(|size| size * spread);
        let log_odds = |share: f64| (share.max(0.0) / (1.0 - share).max(0.0)).ln();
        let estimate = log_odds(shares[1]) - log_odds(shares[0]);
        let interval = |reach: f64| {
            let Margins { of_means, correlation, .. } = self.margins(reach);
            let [[first_below, first_above], [below, above]] = [0, 1].map(|end| {
                let [below, above] = of_means[end].map(|margin| spread * margin);
                [-below, above].map(|step| (log_odds(shares[end] + step) - log_odds(shares[end])).abs())
            });
            let joined = |a: f64, b: f64| match (a + b).is_finite() {
                true => (a * a + b * b - 2.0 * correlation * a * b).max(0.0).sqrt(),
                false => f64::INFINITY,
            };
            [estimate - joined(first_above, below), estimate + joined(first_below, above)]
        };
        let ends = interval(self.estimates.reach(confidence));
        let [first, second] = shares.map(|share| spread / (share * (1.0 - share)));
        let error = self.estimates.variance_along(&self.slopes([-first, second])).sqrt();
        let measured = Measured { estimate, interval: ends.into(), standard_error: error }.exponentiated();
        ends.iter()
            .all(|end| end.is_finite())
            .then(|| Figure { measured, p_value: Some(self.p_value_of(interval)) })
    }

    /// A ratio by the delta method, which is all that is left where Fieller's interval is unbounded.
    pub(crate) fn rough_ratio(&self, confidence: &Confidence) -> Option<Figure> {
        let estimate = Some(self.estimate()).filter(|ratio| ratio.is_finite())?;
        let figure = self.estimates.figure(estimate, &self.ratio_slopes(), confidence);
        // No test agrees with this interval.
        Some(Figure { p_value: None, ..figure })
    }

    fn margins(&self, reach: f64) -> Margins {
        let means = self.means();
        let of_mean = |end: usize| {
            let variance = self.covariance(end, end);
            match self.sparsity {
                Some(Sparsity { jump, effective_rows: Some(rows), .. }) if self.term(end).is_some() => {
                    score_margins(means[end], variance, jump / rows[end], reach, &self.measure.scale)
                }
                _ => [reach * variance.max(0.0).sqrt(); 2],
            }
        };
        let scatter = (self.covariance(0, 0) * self.covariance(1, 1)).sqrt();
        let shared = self.sparsity.filter(|sparsity| sparsity.effective_rows.is_none());
        Margins {
            of_means: [0, 1].map(of_mean),
            correlation: if scatter > 0.0 { self.covariance(0, 1) / scatter } else { 0.0 },
            unseen: shared.map_or(0.0, |one| UNSEEN_EVENTS * (reach * one.jump * one.typical_weight).powi(2)),
        }
    }

    /// Standardised.
    fn difference_interval(&self, reach: f64) -> [f64; 2] {
        let Margins { of_means: [[first_below, first_above], [below, above]], correlation, unseen } =
            self.margins(reach);
        let joined = |a: f64, b: f64| ((a * a + b * b - 2.0 * correlation * a * b).max(0.0) + unseen).sqrt();
        let [first, second] = self.means();
        [second - first - joined(first_above, below), second - first + joined(first_below, above)]
    }

    /// Fieller's: the ratios r at which the interval of the second mean less r times the first reaches zero.
    fn ratio_interval(&self, reach: f64) -> Option<[f64; 2]> {
        let Margins { of_means: [[first_below, first_above], [below, above]], correlation, unseen } =
            self.margins(reach);
        let [first, second] = self.sizes();
        if !(first > first_below.max(LEAST_DENOMINATOR) && second >= 0.0) {
            return None;
        }
        // Of a·r² − 2b·r + c: a, c, and b plus the root of its discriminant.
        let quadratic = |of_first: f64, of_second: f64| {
            let a = first * first - of_first * of_first;
            let b = first * second - correlation * of_first * of_second;
            let c = second * second - of_second * of_second - unseen;
            [a, c, b + (b * b - a * c).max(0.0).sqrt()]
        };
        let [_, c, sum] = quadratic(first_above, below);
        let low = c / sum.max(f64::MIN_POSITIVE);
        let [a, _, sum] = quadratic(first_below, above);
        let least = if self.measure.scale.bounds().0 >= 0.0 { 0.0 } else { f64::NEG_INFINITY };
        Some([low.max(least), sum / a])
    }

    /// A ratio is one where the difference is zero, so both have this p-value.
    fn p_value(&self) -> f64 {
        self.p_value_of(|reach| self.difference_interval(reach))
    }

    /// `interval` gives the ends at so many standard errors.
    fn p_value_of(&self, interval: impl Fn(f64) -> [f64; 2]) -> f64 {
        let holds_zero = |reach: f64| {
            let [low, high] = interval(reach);
            low <= 0.0 && 0.0 <= high
        };
        if !holds_zero(FURTHEST_REACH) {
            return 0.0;
        }
        let [mut short, mut enough] = [0.0, FURTHEST_REACH];
        for _ in 0..HALVINGS {
            let middle = 0.5 * (short + enough);
            *if holds_zero(middle) { &mut enough } else { &mut short } = middle;
        }
        self.estimates.chance_beyond(short)
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::numeric::checks::assert_near;

    /// Of two plain shares.
    fn shares(events: [f64; 2], rows: [f64; 2], is_ratio: bool) -> Comparison {
        let scale = OutcomeScale {
            centre: 0.0,
            spread: 1.0,
            whole_numbers: true,
            lowest: Some(0.0),
            highest: Some(1.0),
        };
        let values = DVector::from_fn(2, |end, _| events[end] / rows[end]);
        let variances = DVector::from_fn(2, |end, _| values[end] * (1.0 - values[end]) / rows[end]);
        Comparison {
            estimates: Estimates { values, covariance: DMatrix::from_diagonal(&variances), freedom: 1e9 },
            measure: Measure { scale, is_bounded: true, is_ratio },
            sparsity: Some(Sparsity { jump: 1.0, effective_rows: Some(rows), typical_weight: 0.0 }),
        }
    }

    fn of_shares(events: [f64; 2], rows: [f64; 2], is_ratio: bool, level: f64) -> Figure {
        shares(events, rows, is_ratio).figure(&Confidence { level, ..Confidence::default() }).unwrap()
    }

    #[test]
    fn plain_shares_get_newcombes_interval() {
        // By `confint_proportions_2indep(method="newcomb")` of statsmodels.
        for (events, rows, expected) in
            [([48.0, 56.0], [80.0, 70.0], (0.0524, 0.3339)), ([0.0, 5.0], [29.0, 56.0], (-0.0381, 0.1926))]
        {
            let (low, high) = of_shares(events, rows, false, 0.95).measured.interval;
            assert_near!(low, expected.0, 2e-4);
            assert_near!(high, expected.1, 2e-4);
        }
    }

    #[test]
    fn a_ratio_of_shares_is_near_katzs_with_many_events_and_reaches_zero_with_none() {
        let (low, high) = of_shares([400.0, 600.0], [2000.0, 2000.0], true, 0.95).measured.interval;
        let reach = 1.96 * (1.0 / 400.0 + 1.0 / 600.0 - 2.0 / 2000.0f64).sqrt();
        assert_near!(low, 1.5 / reach.exp(), 2e-3);
        assert_near!(high, 1.5 * reach.exp(), 2e-3);
        let (low, high) = of_shares([10.0, 0.0], [525.0, 75.0], true, 0.95).measured.interval;
        assert!(low == 0.0 && high > 1.0);
    }

    #[test]
    fn an_odds_ratio_is_near_woolfs_with_many_events_and_is_none_with_none() {
        let odds_ratio = |events| shares(events, [2000.0; 2], false).odds_ratio(&Confidence::default());
        let Measured { estimate, interval: (low, high), .. } = odds_ratio([400.0, 600.0]).unwrap().measured;
        let reach =
            1.96 * [400.0, 600.0, 1600.0, 1400.0].iter().map(|cell: &f64| cell.recip()).sum::<f64>().sqrt();
        assert_near!(estimate, 600.0 * 1600.0 / (400.0 * 1400.0), 1e-12);
        assert_near!(low, estimate / reach.exp(), 1e-3);
        assert_near!(high, estimate * reach.exp(), 1e-3);
        assert!(odds_ratio([0.0, 7.0]).is_none());
    }

    #[test]
    fn at_the_level_of_its_p_value_an_interval_just_reaches_no_effect() {
        for is_ratio in [false, true] {
            let at = |level: f64| of_shares([20.0, 35.0], [300.0, 280.0], is_ratio, level);
            let p_value = at(0.95).p_value.unwrap();
            assert!((0.001..0.05).contains(&p_value));
            assert_near!(at(1.0 - p_value).measured.interval.0, f64::from(is_ratio), 1e-6);
        }
    }
}
