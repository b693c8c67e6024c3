//! Whether an effect differs between units, along which columns, and what it is for each.

mod drivers;

use std::fmt;

use serde::Serialize;
use statrs::distribution::ContinuousCDF;

pub use self::drivers::{Direction, Driver};
use super::additive::{Additive, Sample, Slope, Terms, correct_baselines};
use super::bins::Bins;
use super::conditional::conditional_scores;
use super::strata::{Strata, instability, lot};
use crate::average::AverageEffect;
use crate::counterfactual::{Posterior, Questions, Reads, Units, contrast, support_column};
use crate::data::Change;
use crate::error::{Result, refuse};
use crate::inference::Measured;
use crate::notes::{Note, NoteKind, Notes};
use crate::nuisance::Row;
use crate::numeric::normal_quantile;
use crate::numeric::summary::{mean, ranks, standard_deviation};
use crate::settings::{Averaging, level_in_words};
use crate::study::Inquiry;
use crate::table::{Column, Table};

const GROUPS: usize = 5;
/// One part in five of a fifth's error is that of the level, which no fold has taught another.
const TAUGHT_PART_OF_A_FIFTH: f64 = 0.8;
const FEWEST_ROWS: usize = 40;

/// How an effect varies with the evidence. None of it rests on the coupling.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Heterogeneity {
    /// Against an effect that is the same for all units. None if the table cannot tell.
    pub p_value: Option<f64>,
    /// The effect over all units.
    pub average: AverageEffect,
    /// The slope of the rows' scores on their predicted effects: one if the model's differences are of the right size.
    pub calibration: Option<Measured>,
    /// Every evidence column, the most important first.
    pub drivers: Vec<Driver>,
    /// Fifths of the units, from the lowest predicted effect to the highest.
    pub groups: Vec<AverageEffect>,
    /// For each unit: its id, its conditional average effect `cate`, that effect's confidence interval from `ci_low`
    /// to `ci_high`, and whether both actions are `in_support`.
    #[serde(skip)]
    pub units: Table,
    warnings: Notes,
}

/// What the scores alone say of each unit's effect.
struct Analysis {
    level: f64,
    /// The posterior mean about that level, and its variance.
    fitted: Vec<(f64, f64)>,
}

fn predicted(row: &Row) -> f64 {
    row.asked[1].mean - row.asked[0].mean
}

/// Each fold's rows are cut on their own.
fn fifths(inquiry: &Inquiry, rows: &[Row], strata: &Strata) -> Vec<AverageEffect> {
    let (predicted, mut groups) = (|at: usize| predicted(&rows[at]), vec![Vec::new(); GROUPS]);
    for members in &strata.members {
        let mut order = members.clone();
        order.sort_by(|&a, &b| predicted(a).total_cmp(&predicted(b)).then_with(|| lot(a).cmp(&lot(b))));
        let (total, mut below) = (order.iter().map(|&at| rows[at].weight).sum::<f64>(), 0.0);
        for at in order {
            let group = (GROUPS as f64 * (below + 0.5 * rows[at].weight) / total) as usize;
            groups[group.min(GROUPS - 1)].push(&rows[at]);
            below += rows[at].weight;
        }
    }
    groups.iter().zip(1..).map(|(rows, number)| inquiry.average(rows, Some(format!("{number}")))).collect()
}

impl Heterogeneity {
    /// Without each unit's own effect. `units` must be in their training folds.
    pub(crate) fn overall(units: &Units, from: &Questions, to: &Questions) -> Result<Self> {
        Ok(Self::new(units, &contrast(&units.model, from, to)?)?.0)
    }

    fn new(units: &Units, changes: &[Change; 2]) -> Result<(Self, Option<Analysis>)> {
        let mut inquiry =
            Inquiry::of_an_effect(&units.model.footing(), changes.clone(), Averaging::default())?;
        let mut warnings = Notes::default();
        let mut rows = inquiry.all_rows(units, &mut warnings)?;
        let average = inquiry.average(&Vec::from_iter(&rows), None);
        let strata = Strata::new(units, rows.iter().map(|row| row.unit));
        warnings.merge(&average.warnings);
        let obstacle = obstacle(units, changes, &average, &strata);
        let mut found = Self {
            p_value: None,
            average,
            calibration: None,
            drivers: Vec::new(),
            groups: Vec::new(),
            units: Table::default(),
            warnings,
        };
        if obstacle.is_some() || found.average.withheld.is_some() {
            found.warnings.extend(obstacle);
            return Ok((found, None));
        }

        correct_baselines(units, &mut rows);
        let scores = conditional_scores(&inquiry, &Vec::from_iter(&rows));
        let (sample, bins) = (Sample::of_effects(&rows, [&scores[0], &scores[1]]), Bins::of_evidence(units));
        let (terms, (of_the_model, unstable)) =
            (Terms::new(units, &bins, &sample), found.calibrate(&rows, &sample, &strata));
        found.p_value = Some((2.0 * of_the_model.min(terms.p_value)).min(1.0));

        inquiry.reading.widening = TAUGHT_PART_OF_A_FIFTH * unstable;
        found.groups = fifths(&inquiry, &rows, &strata);
        found.warnings.merge(&AverageEffect::notes_on_all(
            &[std::slice::from_ref(&found.average), &found.groups].concat(),
        ));

        let of_scores = Additive::new(&terms, &sample);
        found.drivers = of_scores.drivers(&bins, units.model.outcome_scale().spread, found.units_differ());
        let fitted = (0..units.len()).map(|unit| of_scores.at(unit)).collect();
        Ok((found, Some(Analysis { level: sample.mean(|case| case.score), fitted })))
    }

    /// Regresses the scores on the predicted effects (Chernozhukov, Demirer, Duflo and Fernández-Val). Gives the p-value
    /// of a slope above zero, and the share by which variances grow from the folds' teaching each other.
    fn calibrate(&mut self, rows: &[Row], sample: &Sample, strata: &Strata) -> (f64, f64) {
        // For each unit, its effect less its fold's mean, and its rank in its fold.
        let mut features = vec![(0.0, 0.0); rows.last().map_or(0, |row| row.unit + 1)];
        for members in &strata.members {
            let effects = Vec::from_iter(members.iter().map(|&at| predicted(&rows[at])));
            let (centre, count) = (mean(&effects), effects.len() as f64);
            for ((&at, effect), rank) in members.iter().zip(&effects).zip(ranks(&effects)) {
                features[rows[at].unit] = (effect - centre, rank / count);
            }
        }
        // The test is on ranks, since the most extreme predictions are of units about which both models know least.
        let slopes =
            sample.slope(|case| features[case.unit].0).zip(sample.slope(|case| features[case.unit].1));
        let Some((Slope { estimate, standard_error, law }, of_ranks)) = slopes else { return (1.0, 0.0) };
        let (reach, unstable) = (
            standard_error * law.inverse_cdf(0.5 + 0.5 * self.average.level),
            strata.trained * instability(of_ranks.z_score()),
        );
        self.calibration = Some(
            Measured { estimate, interval: (estimate - reach, estimate + reach), standard_error }
                .widened(unstable),
        );
        (of_ranks.chance_above(of_ranks.z_score() / (1.0 + strata.trained).sqrt()), unstable)
    }

    /// Whether the test rejects a constant effect at the level of the intervals, which is 5% by default.
    pub fn units_differ(&self) -> bool {
        self.p_value.is_some_and(|p_value| p_value < 1.0 - self.average.level)
    }

    /// What the user should hear about it.
    pub fn notes(&self) -> Notes {
        self.warnings.clone()
    }

    /// The finding in one sentence.
    #[doc(hidden)]
    pub fn verdict(&self) -> String {
        match self.p_value {
            None => "This table cannot tell whether the effect differs between units.".into(),
            Some(..0.001) => "The effect differs between units (p < 0.001).".into(),
            Some(p) if self.units_differ() => format!("The effect differs between units (p = {p:.3})."),
            Some(p) => format!(
                "There is no evidence that the effect differs between units (p = {p:.2}): take the average for all."
            ),
        }
    }
}

/// Why the rows cannot tell units apart, if they cannot.
fn obstacle(
    units: &Units,
    [from, to]: &[Change; 2],
    average: &AverageEffect,
    strata: &Strata,
) -> Option<Note> {
    let is_set_at_one_end = |column: usize| from.fixed(column).is_some() != to.fixed(column).is_some();
    let (kind, text) = if !units.model.roles().within.is_empty() {
        (
            NoteKind::Design,
            "fixed effects tell the average inside the levels, and not whose effect is larger: compare groups of levels with `effect`",
        )
    } else if from.columns().chain(to.columns()).any(is_set_at_one_end) {
        (
            NoteKind::Design,
            "between a unit's own action and a fixed one, effects differ just because those actions do: to test for more, compare two values or take a step",
        )
    } else if !units.model.training().cross_fitted && strata.trained > 0.0 {
        (
            NoteKind::NotCrossFitted,
            "this model is not cross-fitted, so its training rows cannot test its differences: fit with `members=6`, or use other rows",
        )
    } else if average.withheld.is_none() && (average.interval.is_none() || average.units < FEWEST_ROWS) {
        (
            NoteKind::Support,
            "too few comparable units got the two actions to tell whether their effects differ",
        )
    } else {
        return None;
    };
    Some(Note::new(kind, text))
}

impl Analysis {
    /// How far each unit's interval reaches from the model's effect, standardised.
    ///
    /// The model and the additive regression are two estimates of one effect. The model's squared error is taken as half of
    /// the regression's posterior variance and of the squared gap between the two, plus the error of the average, plus twice
    /// the members' `disagreement`. Those factors were set on simulations.
    fn reaches(&self, effects: &[f64], disagreement: &[f64], average_error: f64, level: f64) -> Vec<f64> {
        let reach = |unit: usize| {
            let (fitted, variance) = self.fitted[unit];
            let of_the_regression = variance + (self.level + fitted - effects[unit]).powi(2);
            let squared_error = 0.5 * of_the_regression + average_error.powi(2) + 2.0 * disagreement[unit];
            normal_quantile(0.5 + 0.5 * level) * squared_error.sqrt()
        };
        (0..effects.len()).map(reach).collect()
    }
}

impl Units {
    /// Each unit's standardised effect from its evidence, and whether both actions are in support.
    fn conditional_effects(
        &self,
        changes: &[Change; 2],
        with_support: bool,
    ) -> Result<(Vec<f64>, Vec<bool>)> {
        let of_unit = |posterior: &Posterior| {
            let mean = |end: usize| posterior.ex_ante(end).map_or(f64::NAN, |law| law.centre());
            let effect = (mean(1) - mean(0)) / self.model.outcome_scale().spread;
            (effect, with_support && posterior.in_support(0) && posterior.in_support(1))
        };
        let reads = if with_support { Reads::Support } else { Reads::Priors };
        Ok(self.map_units(&self.resolve_changes(changes)?, reads, of_unit)?.into_iter().unzip())
    }

    /// The variance of each unit's effect among the members, each of which left a fold out.
    fn disagreement(&self, changes: &[Change; 2]) -> Result<Vec<f64>> {
        let of_fold = |fold: usize| {
            Ok(self.in_folds(vec![Some(fold as u8); self.len()]).conditional_effects(changes, false)?.0)
        };
        let folds = if self.model.training().cross_fitted { self.model.training().epochs.len() } else { 1 };
        let effects: Vec<Vec<f64>> = (0..folds).map(of_fold).collect::<Result<_>>()?;
        let variance = |unit: usize| {
            standard_deviation(&Vec::from_iter(effects.iter().map(|of_fold| of_fold[unit]))).powi(2)
        };
        Ok((0..self.len()).map(variance).collect())
    }

    /// Whether the effect differs between these abducted units, and what it is for each, given its evidence alone.
    /// The records serve to test the model's effects and to give them intervals.
    pub fn heterogeneity(&self, from: &Questions, to: &Questions) -> Result<Heterogeneity> {
        let (changes, (units, doubt)) = (contrast(&self.model, from, to)?, self.in_training_folds());
        if changes[0].setting(self.model.encoding()) == changes[1].setting(self.model.encoding()) {
            refuse!("the two actions are the same, so there is no effect: set different ones");
        }
        if self.records.is_none() {
            refuse!(
                "a test of effects needs each unit's action and outcome: for new units, `effect` gives them from the evidence alone"
            );
        }
        let (mut found, analysis) = Heterogeneity::new(&units, &changes)?;
        found.warnings.extend(doubt);
        let ((effects, supported), scale) =
            (units.conditional_effects(&changes, true)?, self.model.outcome_scale());
        let reaches = match analysis.zip(found.average.standard_error) {
            Some((analysis, error)) => analysis.reaches(
                &effects,
                &units.disagreement(&changes)?,
                error / scale.spread,
                found.average.level,
            ),
            None => vec![f64::NAN; self.len()],
        };
        // With no warrant for the average there is none for any part of it.
        let effects = if found.average.withheld.is_some() { vec![f64::NAN; self.len()] } else { effects };
        let widest = scale.bounds().1 - scale.bounds().0;
        let column = |name: &str, of: &dyn Fn(usize) -> f64| {
            let values = (0..self.len()).map(|unit| (scale.spread * of(unit)).clamp(-widest, widest));
            (name.to_owned(), Column::Numbers(values.collect()))
        };
        let (in_support, outside) = support_column(supported);
        let columns = [
            column("cate", &|unit| effects[unit]),
            column("ci_low", &|unit| effects[unit] - reaches[unit]),
            column("ci_high", &|unit| effects[unit] + reaches[unit]),
            in_support,
        ];
        let text = "ci_low to ci_high is about the mean effect of units with such evidence, and no range for one unit's own effect. \
                    It covers on average over the units, and not for each";
        let notes = Notes::from_iter([outside, Note::new(NoteKind::Explanation, text)]);
        Ok(Heterogeneity {
            units: self.identified(&Vec::from_iter(0..self.len()), columns)?.with_notes(notes),
            ..found
        })
    }
}

impl fmt::Display for Heterogeneity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n\nThe average effect, for {}", self.verdict(), self.average)?;
        let mut clear = self.drivers.iter().filter(|driver| driver.is_clear).peekable();
        if clear.peek().is_some() {
            write!(f, "\n\nWhat it varies with, and each column's share of the differences")?;
            clear.try_for_each(|driver| write!(f, "\n  {driver}"))?;
        } else if self.units_differ() {
            write!(f, "\n\nNo single column stands out.")?;
        }
        if !self.groups.is_empty() {
            write!(
                f,
                "\n\nFifths of the units, from the lowest predicted effect to the highest, with {} confidence intervals",
                level_in_words(self.average.level)
            )?;
        }
        for (group, number) in self.groups.iter().zip(1..) {
            match group.measured() {
                Some(found) => write!(f, "\n  {number}: {found}; predicted {}", group.shown(group.modelled))?,
                None => write!(f, "\n  {number}: the table cannot tell")?,
            }
            group.reservation().into_iter().try_for_each(|words| write!(f, "; {words}"))?;
        }
        match self.calibration.filter(|_| self.units_differ()) {
            Some(slope) => write!(f, "\nThe true differences are {slope} times the predicted ones."),
            None => Ok(()),
        }
    }
}
