//! Any instruments, after the evidence and the fixed effects are taken out of them, the action and the outcome.
//!
//! Several are combined into the action that they predict. Each cluster's prediction leaves that cluster out, so many weak
//! ones bring no bias, and the test that gives the interval allows for it (Matsushita and Otsu, 2024).

use nalgebra::{DMatrix, DVector};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::stages::Stages;
use crate::diagnostic::{Check, CheckName, Checks};
use crate::error::{Error, Result, refuse};
use crate::estimator::Cases;
use crate::inference::{Estimates, Figure, Masses, Ratio};
use crate::numeric::NormalEquations;
use crate::numeric::summary::{quantile, sorted, weighted_mean};
use crate::quasi::copies;
use crate::quasi::records::{Records, count_of, is_constant_in};
use crate::quasi::scored::Scored;
use crate::quasi::wording::{Contrast, Found};
use crate::study::{Bin, Compliers};
use crate::table::listing;

/// Their products take time for each row by the square of their number.
const MOST_INSTRUMENTS: usize = 500;
const MOST_CONTROLS: usize = 500;
/// With fewer rows for each column of the evidence, only the learners read it.
const ROWS_A_CONTROL: usize = 5;
const ROWS_A_BEND: usize = 30;
const BENDS_A_COLUMN: usize = 10;
const MOST_BENDS: usize = 120;
/// No curve bends in so much of each end of a column.
const TAIL: f64 = 0.01;
/// So many instruments each get a learner of their own.
const MOST_LEARNED: usize = 3;
/// What is left of an instrument's variance below this is rounding: the inputs are f32.
const ABSORBED: f64 = 1e-9;
/// Sound instruments disagree so much with this chance.
const BEYOND_CHANCE: f64 = 0.002;
const BINS: usize = 10;

/// Each record's values are times the root of its weight.
pub(super) struct Partialled<'a, 't> {
    records: &'a Records<'t>,
    clusters: Vec<u32>,
    /// Orthonormal.
    instruments: DMatrix<f64>,
    /// For a lone instrument, the length that it had in its column's units.
    length: Option<f64>,
    amounts: DVector<f64>,
    outcomes: DVector<f64>,
    /// The mean amount and the mean outcome.
    centres: [f64; 2],
    /// By which a variance grows for the slopes and the levels that were fitted.
    inflation: f64,
}

/// Hinges in the columns that have many values, one after another, and at most so many.
///
/// Learners smooth a curve in the instrument and in the outcome alike, and what both miss would pass for an effect.
/// Least squares leaves no such bias, and a hinge too many costs only a degree of freedom.
fn bends(columns: &DMatrix<f64>, most: usize) -> Vec<f64> {
    let ordered = columns.column_iter().map(|column| (sorted(column.iter().copied().collect()), column));
    let curved =
        Vec::from_iter(ordered.filter(|(values, _)| values.chunk_by(|a, b| a == b).nth(2).is_some()));
    let count = (most / curved.len().max(1)).min(BENDS_A_COLUMN);
    let mut hinges = Vec::new();
    for (values, column) in curved {
        let (low, high) = (quantile(&values, TAIL), quantile(&values, 1.0 - TAIL));
        for knot in 0..count {
            let share = (knot as f64 + 0.25) / (count as f64 - 0.5);
            // Mostly at even distances, and partly at even ranks for a skewed column.
            let place = 0.75 * (low + share * (high - low)) + 0.25 * quantile(&values, share);
            hinges.extend(column.iter().map(|value| (value - place).max(0.0)));
        }
    }
    hinges
}

fn too_large() -> Error {
    Error::Input("the outcome, the action or the weights are too large to square".into())
}

impl<'a, 't> Partialled<'a, 't> {
    /// With `is_learned`, learners' means join the evidence, so that it need not act in straight lines.
    pub(super) fn new(records: &'a Records<'t>, contrast: Contrast, is_learned: bool) -> Result<Self> {
        let Records { roles, weights, .. } = records;
        let all = Vec::from_iter(0..records.len());
        let instruments = records.inputs_of_at_most(&roles.instruments, &all, MOST_INSTRUMENTS + 1)?;
        let count = instruments.values.ncols();
        if count > MOST_INSTRUMENTS.min(records.len() / 2) {
            refuse!(
                "the instruments have {count} columns and categories, and the limit is {MOST_INSTRUMENTS} or half of the rows: group them"
            );
        }
        let mut levels: Vec<Vec<u32>> =
            roles.within.iter().map(|name| records.levels(name)).collect::<Result<_>>()?;
        levels.extend(roles.within.is_empty().then(|| vec![0; records.len()]));
        let cases = Cases { levels: &levels, weights };
        let clusters = records.clusters()?;
        let amounts = Vec::from_iter(records.actions.iter().map(|&value| contrast.amount(value)));
        let centres = [&amounts, &records.outcomes]
            .map(|values| weighted_mean(values.iter().copied().zip(weights.iter().copied())));
        let values = instruments.values.iter().chain(&amounts).chain(&records.outcomes);
        let columns = cases.clear(DMatrix::from_iterator(records.len(), count + 2, values.copied()));

        let mut controls = records.inputs(&records.evidence(), &all)?.values;
        if controls.ncols() > MOST_CONTROLS.min(records.len() / ROWS_A_CONTROL) {
            if !is_learned {
                refuse!("the evidence has too many columns and categories for least squares: name fewer");
            }
            controls = DMatrix::zeros(records.len(), 0);
        }
        if is_learned && !records.evidence().is_empty() {
            controls.extend(bends(&controls, (records.len() / ROWS_A_BEND).min(MOST_BENDS)));
            let regressor = records.regressor(&clusters)?;
            for target in columns.column_iter().skip(if count > MOST_LEARNED { count } else { 0 }) {
                let means = regressor.means(target.as_slice())?;
                controls.extend(means);
            }
        }
        let rooted = |columns: DMatrix<f64>| {
            columns.map_with_location(|record, _, value| weights[record].sqrt() * value)
        };
        let (controls, columns) = (rooted(cases.clear(controls)), rooted(columns));
        let turned = controls.transpose();
        let left = &columns
            - &controls
                * NormalEquations::new(&turned * &controls)
                    .ok_or_else(too_large)?
                    .solve(&(turned * &columns));

        let own = left.columns(0, count);
        let eigen = (own.transpose() * own).symmetric_eigen();
        let kept =
            Vec::from_iter((0..count).filter(|&at| eigen.eigenvalues[at] > ABSORBED * records.len() as f64));
        if kept.is_empty() {
            refuse!(
                "the evidence or the levels of `within` absorb the `instrument` {}, so nothing is left of it to move the action: \
                 leave out what decides it",
                listing(&roles.instruments)
            );
        }
        let directions = eigen
            .eigenvectors
            .select_columns(&kept)
            .map_with_location(|_, at, value| value / eigen.eigenvalues[kept[at]].sqrt());
        let as_numbers = Vec::from_iter(clusters.iter().map(|&cluster| f64::from(cluster)));
        let spanning = levels
            .iter()
            .filter(|levels| !is_constant_in(levels, &as_numbers))
            .map(|levels| count_of(levels));
        let spent = (controls.ncols() + spanning.sum::<usize>()) as f64;
        Ok(Self {
            records,
            clusters,
            length: (count == 1).then(|| directions[(0, 0)].recip() * instruments.scales[0].1),
            instruments: own * directions,
            amounts: left.column(count).into_owned(),
            outcomes: left.column(count + 1).into_owned(),
            centres,
            inflation: records.len() as f64 / (records.len() as f64 - spent).max(1.0),
        })
    }

    /// A row for each cluster: the sums of its instruments times some values.
    fn sums(&self, values: &DVector<f64>) -> DMatrix<f64> {
        let mut sums = DMatrix::zeros(count_of(&self.clusters), self.instruments.ncols());
        for (mut sums, instrument) in sums.column_iter_mut().zip(self.instruments.column_iter()) {
            self.clusters
                .iter()
                .zip(&instrument)
                .zip(values)
                .for_each(|((&cluster, one), value)| sums[cluster as usize] += one * value);
        }
        sums
    }

    /// Two-stage least squares, with the plain sandwich, as linearmodels has it.
    pub(super) fn two_stage(&self) -> Found {
        let (of_amounts, of_outcomes) = (self.sums(&self.amounts), self.sums(&self.outcomes));
        let first_stage = of_amounts.row_sum_tr();
        let estimate = first_stage.dot(&of_outcomes.row_sum_tr()) / first_stage.norm_squared();
        let parts = (of_outcomes - of_amounts * estimate) * &first_stage / first_stage.norm_squared();
        Found::of(Figure::new(estimate, parts.norm_squared(), f64::INFINITY, self.records.call.confidence()))
    }

    /// For each record, the instruments as one column. Several are weighted by what the other clusters show of them.
    fn index(&self, of_amounts: &DMatrix<f64>) -> DVector<f64> {
        if let Some(length) = self.length {
            return self.instruments.column(0) * length;
        }
        let all = &self.instruments * of_amounts.row_sum_tr();
        all.map_with_location(|record, _, value| {
            value - self.instruments.row(record).dot(&of_amounts.row(self.clusters[record] as usize))
        })
    }

    pub(super) fn stages(&self) -> Result<Stages<'t>> {
        let records = self.records;
        let sums = [&self.outcomes, &self.amounts].map(|values| self.sums(values));
        let index = self.index(&sums[1]);
        // The effects are those of one unit of a lone instrument, or of one standard deviation of what several predict.
        let size = if self.length.is_some() {
            index.norm_squared()
        } else {
            (index.dot(&self.amounts).abs() * records.len() as f64).sqrt()
        };
        let each = |values: &DVector<f64>| {
            let part = |record: usize| {
                records.len() as f64 * index[record] * values[record] / (size * records.weights[record])
            };
            (0..records.len()).map(part).collect()
        };
        let scored = Scored {
            rows: records.rows.clone(),
            evidence: records.columns(&records.evidence(), &Vec::from_iter(0..records.len()))?,
            weights: records.weights.clone(),
            clusters: self.clusters.clone(),
            numerators: each(&self.outcomes),
            denominators: each(&self.amounts),
        };
        let Ratio(mut terms) = scored.ratio(|_| true);
        let mut shares = vec![0.0; sums[0].nrows()];
        self.clusters
            .iter()
            .zip(&index)
            .for_each(|(&cluster, value)| shares[cluster as usize] += value * value);
        terms.freedom = Masses::from_iter(shares).freedom_of_parts();
        if self.length.is_none() {
            terms.covariance += between_clusters(&sums) / (size * size);
        }
        let ratio = Ratio(Estimates { covariance: terms.covariance * self.inflation, ..terms });
        let is_bounded = ratio.figure(records.call.confidence()).is_some();
        let mut checks = Checks::from_iter(copies::check(records)?);
        checks.extend((is_bounded && sums[0].ncols() > 1).then(|| agreement(&sums)));
        Ok(Stages {
            records: records.clone(),
            bins: self.bins(&index),
            ratio,
            scored,
            compliers: Compliers::default(),
            checks,
            horizon: None,
        })
    }

    fn bins(&self, index: &DVector<f64>) -> Vec<Bin> {
        let weights = &self.records.weights;
        let plain = |values: &DVector<f64>, record: usize| values[record] / weights[record].sqrt();
        let mut order = Vec::from_iter(0..weights.len());
        order.sort_by(|&a, &b| plain(index, a).total_cmp(&plain(index, b)));
        let bin = |records: &[usize]| {
            let mean = |values: &DVector<f64>| {
                weighted_mean(records.iter().map(|&record| (plain(values, record), weights[record])))
            };
            let [action, outcome] =
                [self.centres[0] + mean(&self.amounts), self.centres[1] + mean(&self.outcomes)];
            Bin { at: mean(index), rows: records.len(), action, outcome, curve: None }
        };
        let count = BINS.min(order.len() / Bin::FEWEST_ROWS);
        (0..count).map(|at| bin(&order[at * order.len() / count..(at + 1) * order.len() / count])).collect()
    }
}

/// The covariance that comes from each cluster's being in the others' predictions. `sums` are of the outcome and the action.
fn between_clusters(sums: &[DMatrix<f64>; 2]) -> DMatrix<f64> {
    let products = sums.each_ref().map(|own| own.transpose() * &sums[1]);
    let alone = sums.each_ref().map(|own| own.component_mul(&sums[1]).column_sum());
    DMatrix::from_fn(2, 2, |one, other| {
        products[one].dot(&products[other].transpose()) - alone[one].dot(&alone[other])
    })
}

/// Whether the instruments go with what the estimate leaves of the outcome: a jackknife test of overidentification.
fn agreement([of_outcomes, of_amounts]: &[DMatrix<f64>; 2]) -> Check {
    let apart =
        |one: &DMatrix<f64>, other: &DMatrix<f64>| one.row_sum().dot(&other.row_sum()) - one.dot(other);
    let left = of_outcomes - of_amounts * (apart(of_outcomes, of_amounts) / apart(of_amounts, of_amounts));
    let alone = left.component_mul(&left).column_sum();
    let variance = 2.0 * ((left.transpose() * &left).norm_squared() - alone.norm_squared());
    let count = left.ncols() as f64;
    let statistic = count + apart(&left, &left) * (2.0 * count / variance).sqrt();
    let p_value =
        ChiSquared::new(count - 1.0).map_or(1.0, |law| if statistic > 0.0 { law.sf(statistic) } else { 1.0 });
    let fault = (p_value < BEYOND_CHANCE).then(|| {
        "the instruments tell different effects: either one of them reaches the outcome in another way, or they move units whose \
         effects differ. Use one `instrument` at a time"
            .into()
    });
    Check::of(
        CheckName::Overidentification,
        fault,
        &format!("the instruments agree on the effect (p = {p_value:.2})"),
    )
}
