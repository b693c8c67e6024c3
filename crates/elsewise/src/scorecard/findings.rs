//! What a scorecard concludes from its sums.

use super::plan::Scorecard;
use super::source::Adjustment;
use crate::arms::{Conclusion, Doubts, Ledger, Outcome, Survey, Target};
use crate::average::AverageEffect;
use crate::data::{Change, Step, labels_of, note_on_labels};
use crate::diagnostic::{Check, CheckName};
use crate::error::{Result, refuse};
use crate::settings::{EffectMeasure, Metric};
use crate::study::{Footing, Inquiry, Moments, Study};
use crate::table::Table;

/// A sheet adds up digits that it does not show.
const TOLERANCE_OF_A_TOTAL: f64 = 1e-7;
/// Fewer outcomes may add up to another by chance.
const FEWEST_ADDED: f64 = 30.0;
/// More outcomes are only counted in the estimand.
const MOST_NAMED: usize = 6;

fn columns_of(target: Target) -> Vec<usize> {
    match target {
        Target::Ratio(columns) => columns.into(),
        Target::Mean(column) | Target::LogHazards(column) => vec![column],
    }
}

impl Scorecard {
    fn measure(&self) -> EffectMeasure {
        let estimation = &self.trial.estimation;
        if estimation.measures.odds_ratio {
            EffectMeasure::OddsRatio
        } else {
            EffectMeasure::of_means(estimation.averaging.ratio)
        }
    }

    fn metrics(&self) -> impl Iterator<Item = (Metric, Target)> {
        self.trial.roles.metrics().into_iter().zip(self.targets.iter().copied())
    }

    /// Tells which word of each outcome counts as 1.
    pub(super) fn note_labels(&mut self, sample: &Table) {
        let columns = self.trial.roles.outcome_columns();
        let labelled =
            columns.iter().filter_map(|name| Some(note_on_labels(name, labels_of(name, &sample.spellings)?)));
        self.trial.notes.extend(labelled);
    }

    /// Refuses a measure that some outcome does not have.
    pub(super) fn check_measure(&self) -> Result<()> {
        for (metric, target) in self.metrics() {
            let scale = self.sources[columns_of(target)[0]].scale;
            match self.measure() {
                EffectMeasure::OddsRatio if metric.per.is_some() || !scale.is_binary() => {
                    refuse!(
                        "an `odds_ratio` needs an outcome of 0 or 1, which '{metric}' is not: ask for the `ratio`"
                    )
                }
                EffectMeasure::Ratio if metric.per.is_none() && scale.centre < 0.0 => {
                    refuse!(
                        "a `ratio` needs means above zero, and '{metric}' averages below that: ask for the difference"
                    )
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Refuses what the sample could not show.
    fn check_sums(&self, ledger: &Ledger) -> Result<()> {
        let treatments = &self.trial.treatments;
        for (column, source) in self.sources.iter().enumerate() {
            let (name, scale) = (&source.quantity.name, source.scale);
            let all = ledger.all.seen_in(column);
            let in_units = |standardised: f64, units: f64| units * scale.centre + scale.spread * standardised;
            let Some((least, greatest)) = all.extremes else {
                refuse!("the outcome '{name}' is blank in every row")
            };
            if self.measure() == EffectMeasure::OddsRatio
                && (least < scale.latent(0.0) || greatest > scale.latent(1.0))
            {
                refuse!(
                    "an `odds_ratio` needs an outcome of 0 or 1, which '{name}' is not: ask for the `ratio`"
                );
            }
            for seen in ledger.all.seen[column].iter().chain([&all]).filter(|_| !self.trial.sample.is_whole())
            {
                let largest = in_units(seen.of_the_largest, 1.0);
                let is_the_sum = (in_units(seen.total, seen.units) - 2.0 * largest).abs()
                    < TOLERANCE_OF_A_TOTAL * largest.abs();
                if is_the_sum && seen.events >= FEWEST_ADDED && !self.trial.roles.trusts(name) {
                    refuse!(
                        "row {} is a total, since its '{name}' is the sum of the other rows: delete such rows. If it is a \
                         record, pass that column to `trust`",
                        seen.largest.number
                    );
                }
            }
        }
        for (metric, target) in self.metrics() {
            let (Target::Ratio([_, below]), Some(per)) = (target, &metric.per) else { continue };
            let zero = self.sources[below].scale.latent(0.0);
            if let Some(arm) = treatments
                .compared()
                .into_iter()
                .find(|&arm| ledger.all.seen[below][arm].extremes == Some((zero, zero)))
            {
                refuse!(
                    "'{per}' is zero in every row with {}, so '{metric}' has a denominator of zero there",
                    treatments.typed(arm)
                );
            }
        }
        Ok(())
    }

    fn doubts(&self, target: Target, ledger: &Ledger) -> Doubts {
        let mut doubts = Doubts::default();
        for column in columns_of(target) {
            let source = &self.sources[column];
            doubts.merge(&source.doubts);
            let varies =
                ledger.all.seen_in(column).extremes.is_some_and(|(least, greatest)| least < greatest);
            let has_evidence = self.trial.roles.evidence.iter().flatten().next().is_some();
            let needs_adjusting =
                !self.trial.has_even_chances() && (has_evidence || self.trial.roles.has_known_propensities());
            if varies && matches!(source.adjustment, Adjustment::Shares) && needs_adjusting {
                let text = format!(
                    "'{}' varies in too few rows to be adjusted for the evidence",
                    source.quantity.name
                );
                doubts.of_all.add(Check::failed(CheckName::SampleSize, text));
            }
        }
        doubts
    }

    fn subject(&self) -> String {
        let trial = &self.trial;
        let names = match &trial.roles.metrics[..] {
            [] => {
                trial.footing.schema.labels.as_ref().map_or(trial.roles.outcome.clone(), |[_, one]| {
                    format!("{} = {one}", trial.roles.outcome)
                })
            }
            few if few.len() <= MOST_NAMED => Vec::from_iter(few.iter().map(Metric::to_string)).join(", "),
            many => format!("each of {} outcomes", many.len()),
        };
        match self.measure() {
            EffectMeasure::Difference => format!("The average effect on {names}"),
            EffectMeasure::OddsRatio => format!("The ratio of the population's odds of {names}"),
            _ => format!("The ratio of the means of {names}"),
        }
    }

    /// The headline by the familiar estimators, where the table is all there and has one outcome.
    fn familiar(&self, conclusion: &Conclusion, headline: &AverageEffect) -> Option<Vec<AverageEffect>> {
        let trial = &self.trial;
        let own = &trial.footing.schema.encoding.actions[0];
        let change =
            |arm: usize| Some(Change::default().and(0, Step::To(trial.treatments.value_in(own, arm)?)));
        let [from, to] = trial.treatments.contrasts[0];
        let footing = Footing { confidence: conclusion.confidence(), ..trial.footing.clone() };
        let inquiry =
            Inquiry::of_an_effect(&footing, [change(from)?, change(to)?], trial.estimation.averaging).ok()?;
        let mut others = self.comparer.as_ref()?.others(&inquiry, headline, trial.estimation.estimator);
        // The default estimator has not been run, unless it is the headline's.
        others.retain(|other| other.estimator != headline.estimator);
        Some(others)
    }

    pub(super) fn findings(&self, survey: &Survey, ledger: &Ledger, moments: &Moments) -> Result<Study> {
        self.check_sums(ledger)?;
        let outcome = |(metric, target): (Metric, Target)| Outcome {
            name: metric.to_string(),
            target: Box::new(move |_, _| target),
            doubts: self.doubts(target, ledger),
        };
        let conclusion = Conclusion {
            trial: &self.trial,
            survey,
            ledger,
            outcomes: self.metrics().map(outcome).collect(),
            measure: self.measure(),
            horizon: None,
            at: None,
        };
        conclusion.study(&self.subject(), moments, |headline| match self.unadjusted {
            Some(target) => vec![conclusion.unadjusted(&ledger.terms(), target)],
            None => self.familiar(&conclusion, headline).unwrap_or_default(),
        })
    }
}
