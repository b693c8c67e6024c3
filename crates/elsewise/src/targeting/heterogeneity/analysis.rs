//! Testing the model's effects against the rows' scores.

use statrs::distribution::ContinuousCDF;

use super::result::{GROUPS, Heterogeneity};
use crate::average::AverageEffect;
use crate::counterfactual::{Questions, Units, contrast};
use crate::data::Change;
use crate::error::Result;
use crate::inference::Measured;
use crate::learner::tabular::{Residual, doubts_of_levels};
use crate::notes::{Note, NoteKind, Notes};
use crate::nuisance::Row;
use crate::numeric::summary::{mean, ranks};
use crate::settings::Averaging;
use crate::study::Inquiry;
use crate::targeting::additive::{Additive, Belief, Case, Sample, Slope, Terms, correct_baselines};
use crate::targeting::bins::Bins;
use crate::targeting::conditional::conditional_scores;
use crate::targeting::strata::{Strata, instability, lot};

/// One part in five of a fifth's error is that of the level, which no fold has taught another.
const TAUGHT_PART_OF_A_FIFTH: f64 = 0.8;
/// With fewer, a fifth would have under eight rows.
const FEWEST_ROWS: usize = 40;
/// One test is of the model's effects and one of the columns. The smaller p-value pays for both (Bonferroni).
const TESTS: f64 = 2.0;

/// What the scores alone say of each unit's effect.
pub(super) struct Analysis {
    /// Against an effect that is the same for all.
    pub p_value: f64,
    pub level: f64,
    /// About that level.
    pub fitted: Vec<Belief>,
    /// The variance that is left of its effects in the columns of many levels, which that regression cannot tell apart.
    pub of_levels: Vec<f64>,
}

/// The regression of the scores on the predicted effects (Chernozhukov, Demirer, Duflo and Fernández-Val).
struct Calibration {
    slope: Option<Measured>,
    /// Against a slope that is not above zero.
    p_value: f64,
    /// The share by which variances grow from the folds' teaching each other.
    widening: f64,
}

fn predicted(row: &Row) -> f64 {
    row.asked[1].mean - row.asked[0].mean
}

/// Each fold's rows are cut on their own.
fn fifths(inquiry: &Inquiry, rows: &[Row], strata: &Strata) -> Vec<AverageEffect> {
    let effect = |at: usize| predicted(&rows[at]);
    let mut groups = vec![Vec::new(); GROUPS];
    for members in &strata.members {
        let mut order = members.clone();
        order.sort_by(|&a, &b| effect(a).total_cmp(&effect(b)).then_with(|| lot(a).cmp(&lot(b))));
        let total = order.iter().map(|&at| rows[at].weight).sum::<f64>();
        let mut below = 0.0;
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
        let changes = contrast(&units.model, from, to)?;
        let (found, _) = Self::new(units, &changes)?;
        Ok(found)
    }

    pub(super) fn new(units: &Units, changes: &[Change; 2]) -> Result<(Self, Option<Analysis>)> {
        let mut inquiry =
            Inquiry::of_an_effect(&units.model.footing(), changes.clone(), Averaging::default())?;
        let mut warnings = Notes::default();
        let mut rows = inquiry.all_rows(units, &mut warnings)?;
        let average = inquiry.average(&Vec::from_iter(&rows), None);
        let strata = Strata::new(units, rows.iter().map(|row| row.unit));
        warnings.merge(&average.warnings);
        let obstacle = obstacle(units, changes, &average, &strata);
        let mut found = Self::untold(average, warnings);
        if obstacle.is_some() || found.average.withheld.is_some() {
            found.warnings.extend(obstacle);
            return Ok((found, None));
        }
        correct_baselines(units, &mut rows);
        let analysis = found.analyse(units, &mut inquiry, &rows, &strata);
        Ok((found, Some(analysis)))
    }

    /// Fills in the test, the fifths and the drivers.
    fn analyse(&mut self, units: &Units, inquiry: &mut Inquiry, rows: &[Row], strata: &Strata) -> Analysis {
        let scores = conditional_scores(inquiry, &Vec::from_iter(rows));
        let sample = Sample::of_effects(rows, [&scores[0], &scores[1]]);
        let bins = Bins::of_evidence(units.model.encoding(), &units.rows);
        let terms = Terms::new(&units.rows, &bins, &sample);
        let calibration = Calibration::new(rows, &sample, strata, self.average.level);
        self.calibration = calibration.slope;
        let smaller = calibration.p_value.min(terms.p_value);
        let p_value = (TESTS * smaller).min(1.0);
        self.p_value = Some(p_value);

        inquiry.reading.widening += TAUGHT_PART_OF_A_FIFTH * calibration.widening;
        self.groups = fifths(inquiry, rows, strata);
        let averages = [std::slice::from_ref(&self.average), &self.groups].concat();
        self.warnings.merge(&AverageEffect::notes_on_all(&averages));

        let of_scores = Additive::new(&terms, &sample);
        self.drivers = of_scores.drivers(&bins, units.model.outcome_scale().spread, self.units_differ());
        let fitted = Vec::from_iter((0..units.len()).map(|unit| of_scores.at(unit)));
        let level = sample.mean(|case| case.score);
        let left = |case: &Case| Residual {
            value: case.score - level - fitted[case.unit].mean,
            weight: case.weight,
        };
        let mut residuals = Vec::from_iter(sample.cases.iter().map(left));
        let evidence = Vec::from_iter(sample.cases.iter().map(|case| units.rows.row(case.unit)));
        let of_levels = doubts_of_levels(units.model.encoding(), &evidence, &mut residuals, &units.rows);
        Analysis { p_value, level, fitted, of_levels }
    }
}

impl Calibration {
    fn new(rows: &[Row], sample: &Sample, strata: &Strata, level: f64) -> Self {
        // For each unit, its effect less its fold's mean, and its rank in its fold.
        let units = rows.last().map_or(0, |row| row.unit + 1);
        let mut centred = vec![0.0; units];
        let mut ranked = vec![0.0; units];
        for members in &strata.members {
            let effects = Vec::from_iter(members.iter().map(|&at| predicted(&rows[at])));
            let centre = mean(&effects);
            for ((&at, effect), rank) in members.iter().zip(&effects).zip(ranks(&effects)) {
                centred[rows[at].unit] = effect - centre;
                ranked[rows[at].unit] = rank / effects.len() as f64;
            }
        }
        let of_effects = sample.slope(|case| centred[case.unit]);
        // The test is on ranks, since the most extreme predictions are of units about which both models know least.
        let of_ranks = sample.slope(|case| ranked[case.unit]);
        let Some((of_effects, of_ranks)) = of_effects.zip(of_ranks) else {
            return Self { slope: None, p_value: 1.0, widening: 0.0 };
        };
        let Slope { estimate, standard_error, law } = of_effects;
        let reach = standard_error * law.inverse_cdf(0.5 + 0.5 * level);
        let slope = Measured { estimate, interval: (estimate - reach, estimate + reach), standard_error };
        let widening = strata.trained * instability(of_ranks.z_score());
        let z_score = of_ranks.z_score() / (1.0 + strata.trained).sqrt();
        Self { slope: Some(slope.widened(widening)), p_value: of_ranks.chance_above(z_score), widening }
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
            "fixed effects tell the average inside the levels, and not whose effect is larger: compare the average effects in groups of levels, with `by`",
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
