//! One effect between two arms of one book: its figure, its lift, the two means, and the checks of its own rows.

use nalgebra::{DMatrix, DVector};

use super::book::Seen;
use super::terms::Terms;
use crate::average::{AverageEffect, Tally};
use crate::diagnostic::{Check, CheckName, Checks};
use crate::distribution::OutcomeScale;
use crate::inference::{Comparison, Estimates, Figure, Measure, Measured, Sparsity};
use crate::settings::{Confidence, EffectMeasure};

/// A hazard ratio needs so many events in each arm.
const FEWEST_EVENTS: f64 = 3.0;

/// What is compared, by the columns that hold it.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Target {
    Mean(usize),
    /// The mean of the first over that of the second.
    Ratio([usize; 2]),
    /// The difference of its two means is a log hazard ratio. Its outcome is whether a row had an event.
    LogHazards(usize),
}

impl Target {
    pub(super) fn column(self) -> usize {
        let (Self::Mean(column) | Self::Ratio([column, _]) | Self::LogHazards(column)) = self;
        column
    }
}

pub(super) struct Pair<'a> {
    terms: &'a Terms<'a>,
    book: usize,
    target: Target,
    arms: [usize; 2],
    comparison: Comparison,
    /// Of the comparison's two ends in all the terms.
    slopes: DMatrix<f64>,
}

impl<'a> Pair<'a> {
    pub(super) fn new(terms: &'a Terms, book: usize, target: Target, arms: [usize; 2]) -> Self {
        let column = target.column();
        let places = arms.map(|arm| terms.place(book, column, arm));
        let mut values = DVector::from_fn(2, |end, _| terms.at(places[end]).value);
        let mut slopes = DMatrix::from_fn(2, terms.len(), |end, place| f64::from(place == places[end]));
        let mut scale = terms.scales[column];
        let (least, greatest) = terms.books[book].seen_in(column).extremes.unwrap_or_default();
        // The bounds were guessed from a sample.
        let is_bounded =
            scale.latent(scale.bounds().0) <= least && greatest <= scale.latent(scale.bounds().1);
        let mut jump = terms.books[book].events[column].jump(&scale).filter(|_| is_bounded);
        match target {
            Target::Mean(_) => {}
            Target::LogHazards(_) => jump = None,
            Target::Ratio([_, below]) => {
                let mean = |column: usize, end: usize| {
                    let OutcomeScale { centre, spread, .. } = terms.scales[column];
                    centre + spread * terms.at(terms.place(book, column, arms[end])).value
                };
                let unit = (scale.spread / mean(below, 0)).abs();
                let unit = if unit.is_normal() { unit } else { 1.0 };
                for end in 0..2 {
                    let denominator = unit * mean(below, end);
                    values[end] = mean(column, end) / denominator;
                    slopes[(end, places[end])] = scale.spread / denominator;
                    let of_below = terms.place(book, below, arms[end]);
                    slopes[(end, of_below)] = -values[end] * unit * terms.scales[below].spread / denominator;
                }
                let lowest = scale.lowest.filter(|&lowest| lowest == 0.0 && is_bounded);
                jump = jump.filter(|_| lowest.is_some());
                scale =
                    OutcomeScale { centre: 0.0, spread: unit, whole_numbers: false, lowest, highest: None };
            }
        }
        let [first, second] = places.map(|place| terms.at(place).masses);
        let estimates = Estimates {
            values,
            covariance: &slopes * &terms.covariance * slopes.transpose(),
            freedom: first.freedom_beside(&second).min(terms.free_clusters[book]),
        };
        let lightness = terms.books[book].events[column].relative_weight();
        let effective_rows =
            arms.map(|arm| (lightness * terms.books[book].seen[column][arm].masses.variance()).recip());
        let sparsity =
            jump.map(|jump| Sparsity { jump, effective_rows: Some(effective_rows), typical_weight: 0.0 });
        let is_bounded = is_bounded && !matches!(target, Target::LogHazards(_));
        let comparison =
            Comparison { estimates, measure: Measure { scale, is_bounded, is_ratio: false }, sparsity };
        Self { terms, book, target, arms, comparison, slopes }
    }

    fn seen(&self) -> [Seen; 2] {
        self.arms.map(|arm| self.terms.books[self.book].seen[self.target.column()][arm])
    }

    /// Of the effect in all the terms, on the scale on which no effect is zero.
    pub(super) fn gradient(&self, measure: EffectMeasure) -> DVector<f64> {
        let OutcomeScale { centre, spread, .. } = self.comparison.measure.scale;
        let [first, second] = [0, 1].map(|end| {
            let mean = centre + spread * self.comparison.estimates.values[end];
            let slope = match measure {
                EffectMeasure::Ratio => mean.recip(),
                EffectMeasure::OddsRatio => (mean * (1.0 - mean)).recip(),
                _ => 1.0,
            };
            if slope.is_finite() { slope } else { 0.0 }
        });
        (second * self.slopes.row(1) - first * self.slopes.row(0)).transpose()
    }

    fn is_measurable(&self) -> bool {
        let Estimates { values, covariance, .. } = &self.comparison.estimates;
        self.seen().iter().all(|seen| seen.masses.count > 0)
            && values.iter().chain(covariance).all(|one| one.is_finite())
    }

    /// None if it may divide by zero.
    fn ratio(&self, confidence: &Confidence) -> Option<Figure> {
        let mut divided = self.comparison.clone();
        divided.measure.is_ratio = true;
        let [first, second] = self.seen();
        let mut figure = divided.figure(confidence).filter(|_| first.events > 0.0)?;
        if second.events == 0.0 {
            figure.measured.interval.0 = 0.0;
        }
        Some(figure)
    }

    fn figure(&self, measure: EffectMeasure, confidence: &Confidence) -> Option<Figure> {
        match measure {
            EffectMeasure::Difference => self.comparison.figure(confidence),
            EffectMeasure::Ratio => self.ratio(confidence),
            EffectMeasure::OddsRatio => self.comparison.odds_ratio(confidence),
            EffectMeasure::HazardRatio => {
                let logged = self.comparison.figure(confidence)?;
                Some(Figure { measured: logged.measured.exponentiated(), ..logged })
            }
        }
    }

    fn mean(&self, end: usize, confidence: &Confidence) -> Option<Measured> {
        let Comparison { estimates, measure, sparsity } = &self.comparison;
        let masses = self.terms.at(self.terms.place(self.book, self.target.column(), self.arms[end])).masses;
        let estimates = Estimates {
            values: DVector::repeat(1, estimates.values[end]),
            covariance: DMatrix::repeat(1, 1, estimates.covariance[(end, end)]),
            freedom: masses.freedom().min(estimates.freedom).max(1.0),
        };
        let sparsity = sparsity
            .map(|one| Sparsity { effective_rows: one.effective_rows.map(|rows| [rows[end]; 2]), ..one });
        Some(Comparison { estimates, measure: *measure, sparsity }.figure(confidence)?.measured)
    }

    fn sample_size(&self) -> Check {
        let column = self.target.column();
        let masses = self.arms.map(|arm| self.terms.at(self.terms.place(self.book, column, arm)).masses);
        let has_few_events = self.seen().iter().any(|seen| seen.events < FEWEST_EVENTS);
        if matches!(self.target, Target::LogHazards(_)) && has_few_events {
            let text = "an arm has too few events for a hazard ratio: compare the chances `at` some time";
            return Check::failed(CheckName::SampleSize, text);
        }
        Tally::sample_size_of(masses.iter().all(Tally::can_correct))
    }

    /// Whether what a ratio of sums divides by is clearly above zero in both arms.
    fn denominator(&self, below: usize, confidence: &Confidence) -> Check {
        let of_below = Self::new(self.terms, self.book, Target::Mean(below), self.arms);
        let is_above_zero =
            |end: usize| of_below.mean(end, confidence).is_some_and(|mean| mean.interval.0 > 0.0);
        let fault = "the sum that this outcome divides by is not clearly above zero in both arms";
        let is_clear = is_above_zero(0) && is_above_zero(1);
        Check::of(
            CheckName::Denominator,
            (!is_clear).then(|| fault.into()),
            "the sum that is divided by is clearly above zero",
        )
    }

    /// A 0 or a 1 is never a slip of the pen.
    fn outlier(&self) -> Option<Check> {
        let column = self.target.column();
        if self.terms.scales[column].is_binary() || matches!(self.target, Target::LogHazards(_)) {
            return None;
        }
        let seen = self.seen();
        let [first, second] = [0, 1].map(|end| {
            let place = self.terms.place(self.book, column, self.arms[end]);
            let mut largest = seen[end].largest;
            largest.part *= self.slopes[(end, place)].abs() / self.terms.at(place).weight;
            largest
        });
        let spread = self.comparison.measure.scale.spread;
        let rows = seen.iter().map(|seen| seen.masses.count).sum();
        first.or(second).check("difference", spread, spread * spread * self.comparison.variance(), rows)
    }

    /// The average as the checks leave it. `blank` has its names and its measure, and `checks` are those of others' making.
    pub(super) fn judged(
        &self,
        blank: AverageEffect,
        mut checks: Checks,
        confidence: &Confidence,
    ) -> AverageEffect {
        let measure = blank.measure;
        let is_measurable = self.is_measurable();
        let figure = is_measurable.then(|| self.figure(measure, confidence)).flatten();
        let size = self.sample_size();
        let has_enough = size.passed;
        checks.add(size);
        if let (true, Target::Ratio([_, below])) = (has_enough, self.target) {
            checks.add(self.denominator(below, confidence));
        }
        match measure {
            _ if !has_enough => {}
            EffectMeasure::Ratio => checks.add(Tally::denominator_of(figure)),
            EffectMeasure::OddsRatio => {
                let fault = "an arm's chance may be 0 or 1, so the `odds_ratio` has no interval: ask for the difference";
                checks.add(Check::of(
                    CheckName::Denominator,
                    figure.is_none().then(|| fault.into()),
                    "no arm's odds are zero",
                ));
            }
            _ => {}
        }
        checks.extend(figure.filter(|_| has_enough).and_then(|_| self.outlier()));
        let has_means = figure.is_some() && measure != EffectMeasure::HazardRatio;
        let means = has_means.then(|| Some([self.mean(0, confidence)?, self.mean(1, confidence)?]));
        let has_a_lift = has_means && measure == EffectMeasure::Difference;
        let mut average = AverageEffect {
            units: self.terms.books[self.book].seen_in(self.target.column()).units as usize,
            sizes: Some(self.seen().map(|seen| seen.units as u64)),
            means: means.flatten(),
            lift: has_a_lift.then(|| Some(self.ratio(confidence)?.measured.shifted(-1.0))).flatten(),
            modelled: figure.map_or(f64::NAN, |figure| figure.measured.estimate),
            ..blank
        };
        average.judge(figure, &checks, confidence);
        average
    }
}
