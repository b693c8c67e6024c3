//! The familiar estimators, in the place of the design's own or beside it. The table's checks hold for them too.

use super::footing::Population;
use super::groups::{labels, parted};
use super::inquiry::Inquiry;
use crate::average::{AverageEffect, Method, Tally};
use crate::diagnostic::{Check, CheckName, Checks};
use crate::error::{Result, refuse};
use crate::estimator::{Familiar, familiar};
use crate::inference::{Comparison, Measure};
use crate::notes::Notes;
use crate::nuisance::Row;
use crate::settings::Estimator;
use crate::table::Column;

/// An estimator that nobody asked for is left out if it takes more products than this: a few seconds' worth.
const MOST_UNASKED_PRODUCTS: usize = 1_000_000_000;

/// Refuses an estimator that has no answer to the inquiry.
pub(crate) fn check_estimator(inquiry: &Inquiry, estimator: Estimator) -> Result<()> {
    if estimator == Estimator::Dml { Ok(()) } else { suiting(inquiry, estimator).map(drop) }
}

fn suiting(inquiry: &Inquiry, estimator: Estimator) -> Result<Familiar> {
    let offered = inquiry.footing.design.familiar();
    if !offered.contains(&estimator) {
        let needed = match estimator {
            Estimator::Difference | Estimator::Ols | Estimator::Aipw => None,
            Estimator::Twfe => Some("compares rows inside levels: name their columns with `within`"),
            Estimator::TwoStage => Some("needs an `instrument`"),
            Estimator::Spline | Estimator::LocalLinear => Some("needs a `running` variable and its `cutoff`"),
            _ => Some("is for a panel: name its `id` and its `time`"),
        };
        if let Some(needed) = needed {
            refuse!("`estimator={estimator}` {needed}");
        }
        let names = Vec::from_iter(offered.iter().map(|one| format!("`estimator={one}`")));
        refuse!(
            "`estimator={estimator}` ignores the declared design: leave it out, or use {}",
            names.join(" or ")
        );
    }
    familiar(estimator, &inquiry.question)
}

/// The rows of a table, as the familiar estimators read them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Comparer {
    rows: Vec<Row>,
    labels: Vec<String>,
}

impl Comparer {
    /// Of a whole table, with no groups.
    pub(crate) fn of(rows: Vec<Row>) -> Self {
        Self { rows, labels: Vec::new() }
    }

    /// Adds a part of the table.
    pub(crate) fn add(&mut self, population: &dyn Population, groups: Option<&Column>) -> Result<()> {
        let rows = population.plain_rows()?;
        self.labels.extend(labels(&rows, groups));
        self.rows.extend(rows);
        Ok(())
    }

    /// Gives each of an inquiry's averages this estimator's figure.
    pub(crate) fn replace(
        &self,
        inquiry: &Inquiry,
        estimator: Estimator,
        averages: &mut [AverageEffect],
    ) -> Result<()> {
        if estimator == Estimator::Dml {
            return Ok(());
        }
        let familiar = suiting(inquiry, estimator)?;
        let parts = parted(&self.rows, &self.labels);
        for average in averages {
            let rows = parts.get(&average.group.as_deref()).map_or(&[][..], Vec::as_slice);
            *average = refigured(inquiry, (estimator, &familiar), rows, average);
        }
        Ok(())
    }

    /// The design's own average over all units by every estimator that has a figure for it, but for the `chosen` one.
    /// They tell nothing of their own.
    pub(crate) fn others(
        &self,
        inquiry: &Inquiry,
        own: &AverageEffect,
        chosen: Estimator,
    ) -> Vec<AverageEffect> {
        let rows = Vec::from_iter(&self.rows);
        let by = |&estimator: &Estimator| {
            let familiar = suiting(inquiry, estimator).ok()?;
            let is_quick = familiar.cost(rows.len()) <= MOST_UNASKED_PRODUCTS;
            let other = is_quick.then(|| refigured(inquiry, (estimator, &familiar), &rows, own))?;
            Some(other).filter(|other| other.withheld.is_none() || own.withheld.is_some())
        };
        let offered = inquiry.footing.design.familiar().iter().filter(|&&estimator| estimator != chosen);
        let own = (chosen != Estimator::Dml).then(|| own.clone());
        let others = own.into_iter().chain(offered.filter_map(by));
        others.map(|other| AverageEffect { warnings: Notes::default(), ..other }).collect()
    }
}

/// The design's own average, with another estimator's figure.
fn refigured(
    inquiry: &Inquiry,
    (estimator, familiar): (Estimator, &Familiar),
    rows: &[&Row],
    own: &AverageEffect,
) -> AverageEffect {
    let confidence = &inquiry.reading.confidence;
    // A reference keeps no mean within the outcome's bounds.
    let measure = Measure { is_bounded: false, ..inquiry.reading.measure };
    let estimates = familiar.estimates(&inquiry.question, rows);
    let comparison = estimates.map(|estimates| Comparison { estimates, measure, sparsity: None });
    let sound = comparison.as_ref().and_then(|comparison| comparison.figure(confidence));

    let mut checks = Checks::default();
    if comparison.is_none() {
        let text = format!(
            "`estimator={estimator}` has no answer: the rows are too few for its columns, or those decide the action"
        );
        checks.add(Check::failed(CheckName::SampleSize, text));
    } else if measure.is_ratio {
        checks.add(Tally::denominator_of(sound));
    }
    let method = match estimator {
        Estimator::Difference => Method::Unadjusted,
        Estimator::Ols => Method::LeastSquares,
        Estimator::Twfe => Method::FixedEffects,
        _ => Method::DoublyRobust,
    };
    // It has no model whose figure could stand in for its own.
    let mut other =
        AverageEffect { estimator, method, modelled: f64::NAN, means: None, lift: None, ..own.clone() };
    other.judge(sound.or_else(|| comparison?.rough_ratio(confidence)), &checks, confidence);
    AverageEffect { modelled: own.modelled, ..other }
}
