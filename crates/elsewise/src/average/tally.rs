//! The totals of some terms' scores, with all that their checks read. It adds up over the parts of a table.

use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use super::effect::AverageEffect;
use super::outlier::Largest;
use super::overlap::Overlap;
use super::reading::Reading;
use crate::diagnostic::{Check, CheckName, Checks};
use crate::estimator::{Score, Scores};
use crate::inference::{Comparison, Estimates, Events, Figure, Masses, Sparsity, Totals};
use crate::nuisance::Row;

/// A correction must rest on this many rows or clusters, to have a spread worth the name.
const FEWEST_CORRECTING: usize = 3;
/// By Kish's formula. With fewer, one of them holds nearly all the weight.
const FEWEST_EFFECTIVE: f64 = 2.0;
/// Their weights must stand for about all the units.
const PLAUSIBLE_MEAN_WEIGHT: std::ops::Range<f64> = 1.0 / 3.0..3.0;
/// A regression's effect with fewer degrees of freedom rests on two rows or clusters.
const LEAST_FREEDOM: f64 = 1.5;
/// Below this mean size of α in a difference, no row has a part in it.
const NO_WEIGHT: f64 = 1e-6;
/// Below this standardised variance, nothing parts two means.
const NO_VARIANCE: f64 = 1e-12;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub totals: Totals,
    /// For each term, the weighted sum of the model's own means.
    modelled: DVector<f64>,
    is_uncorrected: bool,
    overlap: Overlap,
    events: Events,
    /// For each term, whether a row with a weight in it has an outcome above the lowest that is possible.
    has_events: Vec<bool>,
    /// Of the last term less the first.
    largest: Largest,
    /// What the estimator checked.
    checks: Checks,
}

impl Tally {
    /// Of a whole table.
    pub(crate) fn of(rows: &[&Row], terms: &[Scores], reading: &Reading) -> Self {
        let mut tally = Self::open(rows, terms, reading);
        tally.totals.close_clusters();
        tally
    }

    /// Of a part, whose clusters may go on in others.
    pub(crate) fn open(rows: &[&Row], terms: &[Scores], reading: &Reading) -> Self {
        let mut tally = Self {
            totals: Totals::new(terms.len()),
            modelled: DVector::zeros(terms.len()),
            is_uncorrected: false,
            overlap: Overlap::default(),
            events: Events::default(),
            has_events: vec![false; terms.len()],
            largest: Largest::default(),
            checks: Checks::default(),
        };
        tally.add(rows, terms, reading);
        tally
    }

    /// Adds a part of the table.
    pub(crate) fn add(&mut self, rows: &[&Row], terms: &[Scores], reading: &Reading) {
        self.is_uncorrected |= terms.iter().any(|term| term.is_uncorrected);
        terms.iter().for_each(|term| self.checks.merge(&term.checks));
        self.totals.allow_for(&Vec::from_iter(terms.iter().map(|term| &term.allowance[..])));
        let mut scores = Vec::new();
        let mut influences = Vec::new();
        for (at, row) in rows.iter().enumerate() {
            scores.clear();
            scores.extend(terms.iter().map(|term| term.rows[at]));
            influences.clear();
            influences.extend(scores.iter().map(Score::influence));
            self.totals.enter(row.stratum);
            self.totals.add(row.weight, row.cluster, row.outcome.is_some(), &influences);
            self.totals.cross(row.cluster, row.second_cluster);
            self.overlap.add(row, &scores, reading);
            self.observe(row, &scores, reading);
        }
    }

    /// Notes what a row's outcome and the model's own means say.
    fn observe(&mut self, row: &Row, scores: &[Score], reading: &Reading) {
        let scale = &reading.measure.scale;
        let is_an_event = row.outcome > scale.lowest.map(|lowest| scale.latent(lowest));
        for (term, score) in scores.iter().enumerate() {
            self.modelled[term] += row.weight * score.population * score.modelled;
            self.has_events[term] |= score.weight != 0.0 && is_an_event;
        }
        let net = |of: fn(&Score) -> f64| match scores {
            [first, .., last] => of(last) - of(first),
            _ => of(&scores[0]),
        };
        let Some(outcome) = row.outcome.filter(|_| net(|score| score.weight) != 0.0) else { return };
        self.events.add(outcome, row.weight, 1.0, scale);
        let part = row.weight * net(|score| score.weight * score.residual).abs();
        self.largest = self.largest.or(Largest { part, number: row.number });
    }

    /// Numbers its rows from `rows_before` on.
    pub(crate) fn renumber(&mut self, rows_before: usize) {
        self.largest.number += rows_before;
    }

    /// Adds the tally of another part.
    pub(crate) fn merge(&mut self, later: &Self) {
        self.totals.merge(&later.totals);
        self.modelled += &later.modelled;
        self.is_uncorrected |= later.is_uncorrected;
        self.overlap.merge(&later.overlap);
        self.events.merge(&later.events);
        self.has_events.iter_mut().zip(&later.has_events).for_each(|(has, more)| *has |= more);
        self.largest = self.largest.or(later.largest);
        self.checks.merge(&later.checks);
    }

    fn last(&self) -> usize {
        self.totals.terms() - 1
    }

    /// Standardised. Every cluster must be closed.
    pub(crate) fn estimates(&self, reading: &Reading) -> Estimates {
        let mut estimates = self.totals.estimates(reading.pooling);
        estimates.covariance *= 1.0 + reading.widening;
        estimates
    }

    fn comparison(&self, reading: &Reading) -> Comparison {
        let totals = &self.totals;
        let last = self.last();
        let are_apart = last == 0 || (reading.pooling.has_arms && totals.are_apart());
        let lightness = self.events.relative_weight();
        let sparsity = self.events.jump(&reading.measure.scale).map(|jump| Sparsity {
            jump,
            effective_rows: are_apart
                .then(|| [0, last].map(|term| (lightness * totals.row_masses(term).own.variance()).recip())),
            typical_weight: lightness * totals.row_masses(last).net.typical() / totals.population(last),
        });
        Comparison { estimates: self.estimates(reading), measure: reading.measure, sparsity }
    }

    /// The model's own figure.
    fn modelled(&self, reading: &Reading) -> f64 {
        let mut comparison = self.comparison(reading);
        for term in 0..=self.last() {
            comparison.estimates.values[term] = self.modelled[term] / self.totals.population(term);
        }
        comparison.estimate()
    }

    /// Whether the rows give any figure at all, however unsound.
    fn is_measurable(&self) -> bool {
        let has_rows = |term: usize| self.totals.masses(term).own.count > 0;
        !self.is_uncorrected && self.totals.clusters() > 1 && (0..=self.last()).all(has_rows)
    }

    /// The last mean against the first, or a lone mean, whatever the checks say of it.
    pub(crate) fn figure(&self, reading: &Reading) -> Option<Figure> {
        let comparison = self.is_measurable().then(|| self.comparison(reading))?;
        self.sound_figure(&comparison, reading).or_else(|| comparison.rough_ratio(&reading.confidence))
    }

    /// None for a ratio that may divide by zero.
    fn sound_figure(&self, comparison: &Comparison, reading: &Reading) -> Option<Figure> {
        let mut figure = comparison.figure(&reading.confidence)?;
        if reading.measure.is_ratio && !self.has_events[self.last()] {
            figure.measured.interval.0 = 0.0;
        }
        (self.has_events[0] || !reading.measure.is_ratio).then_some(figure)
    }

    /// The checks of that figure. Each presumes those before it, and is left out if one of them fails.
    pub(crate) fn checks(&self, reading: &Reading) -> Checks {
        let overlap = self.totals.has_a_population(0).then(|| self.overlap.check(reading));
        let mut checks = Checks::from_iter(overlap);
        checks.merge(&self.checks);
        if checks.objections().next().is_none() {
            checks.add(self.sample_size(reading));
        }
        if checks.objections().next().is_none() {
            let comparison = self.comparison(reading);
            checks.extend(self.denominator(&comparison, reading));
            checks.extend(self.outlier(&comparison, reading));
        }
        checks
    }

    fn sample_size(&self, reading: &Reading) -> Check {
        let totals = &self.totals;
        let is_corrected = |term: usize| {
            Self::can_correct(&totals.masses(term).own)
                && PLAUSIBLE_MEAN_WEIGHT.contains(&totals.mean_weight(term))
        };
        let net = &totals.masses(self.last()).net;
        let rests_on_enough = if reading.pooling.has_arms {
            true
        } else if net.total() < NO_WEIGHT * totals.population(self.last()) {
            // Either the means are the same one, or only a prior parts them.
            totals.net_allowance() < NO_VARIANCE
        } else {
            net.freedom() >= LEAST_FREEDOM
        };
        Self::sample_size_of(self.is_measurable() && rests_on_enough && (0..=self.last()).all(is_corrected))
    }

    /// Whether a mean's clusters are enough to correct it.
    pub(crate) fn can_correct(masses: &Masses) -> bool {
        masses.count >= FEWEST_CORRECTING && masses.variance().recip() >= FEWEST_EFFECTIVE
    }

    pub(crate) fn sample_size_of(will_do: bool) -> Check {
        let fault = "too few units got these actions to measure this average or to give it an interval";
        Check::of(CheckName::SampleSize, (!will_do).then(|| fault.into()), "enough units got each action")
    }

    fn denominator(&self, comparison: &Comparison, reading: &Reading) -> Option<Check> {
        reading.measure.is_ratio.then(|| Self::denominator_of(self.sound_figure(comparison, reading)))
    }

    /// From a ratio's figure, which it has only if it is sound.
    pub(crate) fn denominator_of(figure: Option<Figure>) -> Check {
        let fault =
            "this `ratio` has no interval, since a mean is not clearly above zero: ask for the difference";
        let otherwise = "the mean that the ratio divides by is clearly above zero";
        Check::of(CheckName::Denominator, figure.is_none().then(|| fault.into()), otherwise)
    }

    /// A 0 or a 1 is never a slip of the pen.
    fn outlier(&self, comparison: &Comparison, reading: &Reading) -> Option<Check> {
        let scale = reading.measure.scale;
        let last = self.last();
        let unit = scale.spread / reading.step.unwrap_or(1.0);
        let subject = if last > 0 { "difference" } else { "average" };
        let variance = unit * unit * comparison.variance();
        let rows = self.totals.masses(last).net.count;
        self.largest
            .check(subject, unit / self.totals.population(last), variance, rows)
            .filter(|_| !scale.is_binary())
    }

    /// The usual figure, under the usual checks.
    pub(crate) fn average(&self, reading: &Reading) -> AverageEffect {
        self.judged(self.figure(reading), self.checks(reading), reading)
    }

    /// A figure of these terms, as its own checks and those of the whole table leave it.
    pub(crate) fn judged(&self, figure: Option<Figure>, own: Checks, reading: &Reading) -> AverageEffect {
        let rows = self.totals.rows();
        let mut average =
            AverageEffect::unjudged(reading, rows, self.modelled(reading), self.overlap.supported());
        // What the whole table shows names its column, and so comes first.
        let mut checks = reading.checks.clone();
        checks.merge(&own);
        average.warnings.extend(self.overlap.caution(reading));
        average.judge(figure, &checks, &reading.confidence);
        average
    }
}
