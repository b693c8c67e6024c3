//! Actions that a rule sets from the evidence, with no chance in it.
//!
//! A learner of propensities blurs such a rule, and the units in that blur would pass for some that could have got
//! either action. So the rule is sought in the table itself.

use nalgebra::{DMatrix, DVector};

use crate::data::{Coding, Dataset, Standardisation};
use crate::diagnostic::{Check, CheckName};
use crate::numeric::round_values;
use crate::numeric::summary::{correlation, logistic, quantile, sorted};
use crate::table::listing;

/// So many rows show a rule, and keep its search short beside a fit.
const MOST_ROWS: usize = 2000;
/// A rule is believed only with so many rows for each of its terms. Of two treatments, the rarer must have them.
const ROWS_A_TERM: usize = 8;
const FEWEST_ROWS: usize = 20;
const MOST_COLUMNS: usize = 60;
/// A formula may bend in so many columns, each at so many places, and multiply them in pairs.
const BENT_COLUMNS: usize = 6;
const BENDS: usize = 10;
/// The share of a dose's variance below which what a formula leaves is the formula's own error.
const DECIDED: f64 = 0.01;
/// Newton's steps double the slopes of a rule that parts the treatments, and settle on any other well before this.
const MOST_STEPS: usize = 25;
/// That of an encoded cell, in its column's spread.
const PRECISION: f64 = 1e-6;
const RIDGE: f64 = 1e-6;
/// A column is named if its slope is at least this part of the steepest.
const NOTABLE: f64 = 0.2;

/// A numeric evidence column on the sampled rows, with a blank at its mean.
struct Amount<'a> {
    name: &'a String,
    scale: &'a Standardisation,
    values: DVector<f64>,
}

/// Fails if the first action follows a rule. Otherwise overlap is left to each question.
pub(super) fn check(data: &Dataset) -> Option<Check> {
    let action = &data.encoding.actions[0];
    let rows = Vec::from_iter((0..data.len()).step_by(data.len().div_ceil(MOST_ROWS)));
    let actions = DVector::from_iterator(rows.len(), rows.iter().map(|&row| data.action(row)[0]));
    let amounts = amounts(data, &rows);
    let (names, way_on) = match action.classes[..] {
        _ if !action.discrete => {
            (formula(amounts, &actions)?, "That needs a dose that varies by chance".into())
        }
        [_, second] => {
            let is_second = actions.map(|value| f64::from(value == second));
            let names = boundary(data, &rows, &amounts, &is_second)?;
            let alone = amounts.iter().find(|amount| names == [amount.name.clone()]);
            let way_on = alone.and_then(|amount| advice_on_a_cutoff(amount, &is_second));
            (names, way_on.unwrap_or_else(|| "That needs some that the rule did not decide".into()))
        }
        _ => return None,
    };
    let text = format!(
        "no overlap: a rule in {} decides '{}', so no unit could have got another action, and the table cannot tell an \
         average among any of them. {way_on}",
        listing(&names),
        action.name()
    );
    Some(Check::failed(CheckName::Overlap, text))
}

/// Names the roundest threshold that parts two treatments, if one of a column with many values does.
fn advice_on_a_cutoff(Amount { name, scale, values }: &Amount, is_second: &DVector<f64>) -> Option<String> {
    let [first, second] = [0.0, 1.0].map(|wanted: f64| {
        let side = values.iter().zip(is_second).filter(|(_, side)| **side == wanted);
        sorted(side.map(|(value, _)| scale.centre + scale.spread * value).collect())
    });
    let (below, above) = if first[0] < second[0] { (first, second) } else { (second, first) };
    let rounding = PRECISION * scale.spread;
    let (low, high) = (below[below.len() - 1] + rounding, above[0] + rounding);
    let cutoff = (low < high && scale.knots.len() > 2)
        .then(|| (1..=2).find_map(|most| round_values(low, high, most).0.pop()))??;
    Some(format!("It can tell the effect at that threshold: pass `running={name}` and `cutoff={cutoff}`"))
}

fn amounts<'a>(data: &'a Dataset, rows: &[usize]) -> Vec<Amount<'a>> {
    let evidence = data.encoding.own_evidence().iter().enumerate();
    let numeric = evidence.filter_map(|(column, variable)| match &variable.coding {
        Coding::Numbers(scale) => Some((column, &variable.name, scale)),
        Coding::Categories(_) => None,
    });
    let cell = |row: usize, column: usize| Some(data.rows.row(row)[column]).filter(|cell| !cell.is_nan());
    let values = |column: usize| rows.iter().map(move |&row| cell(row, column).map_or(0.0, f64::from));
    numeric
        .map(|(column, name, scale)| Amount {
            name,
            scale,
            values: DVector::from_iterator(rows.len(), values(column)),
        })
        .collect()
}

fn with_a_constant(columns: impl Iterator<Item = DVector<f64>>, rows: usize) -> DMatrix<f64> {
    DMatrix::from_columns(&Vec::from_iter(columns.chain([DVector::repeat(rows, 1.0)])))
}

/// The slopes that solve weighted least squares' equations for these sums of products.
fn solved(terms: &DMatrix<f64>, weights: &DVector<f64>, residuals: &DVector<f64>) -> Option<DVector<f64>> {
    let weighted = terms.map_with_location(|row, _, term| term * weights[row]);
    let gram = weighted.transpose() * terms + DMatrix::identity(terms.ncols(), terms.ncols()) * RIDGE;
    Some(gram.cholesky()?.solve(&terms.tr_mul(residuals)))
}

fn notable(amounts: &[Amount], slopes: &[f64]) -> Vec<String> {
    let steepest = slopes.iter().fold(0.0, |steepest, slope| slope.abs().max(steepest));
    let named = amounts.iter().zip(slopes).filter(|(_, slope)| slope.abs() >= NOTABLE * steepest);
    named.map(|(amount, _)| amount.name.clone()).collect()
}

/// The columns of a threshold, or of a score, that parts two treatments without exception.
fn boundary(
    data: &Dataset,
    rows: &[usize],
    amounts: &[Amount],
    is_second: &DVector<f64>,
) -> Option<Vec<String>> {
    // Rows that share their errors, and their action with them, are parted more easily.
    let mut groups =
        Vec::from_iter(rows.iter().zip(is_second).map(|(&row, &side)| (side > 0.0, data.error_group(row))));
    groups.sort_unstable();
    groups.dedup();
    let second = groups.iter().filter(|(is_second, _)| *is_second).count();
    let rarer = second.min(groups.len() - second);
    if rarer < FEWEST_ROWS {
        return None;
    }
    let parts = |scores: &DVector<f64>| {
        let side = |wanted: f64| scores.iter().zip(is_second).filter(move |(_, side)| **side == wanted);
        let greatest = |wanted: f64| side(wanted).fold(f64::MIN, |greatest, (score, _)| score.max(greatest));
        let is_below = |low: f64, high: f64| {
            let limit = greatest(low);
            side(high).all(|(&score, _)| score > limit)
        };
        is_below(0.0, 1.0) || is_below(1.0, 0.0)
    };
    if let Some(amount) = amounts.iter().find(|amount| parts(&amount.values)) {
        return Some(vec![amount.name.clone()]);
    }
    if amounts.len() > MOST_COLUMNS.min(rarer / ROWS_A_TERM) {
        return None;
    }
    // The logistic likelihood has no maximum just where a score parts the treatments.
    let terms = with_a_constant(amounts.iter().map(|amount| amount.values.clone()), rows.len());
    let mut slopes = DVector::zeros(terms.ncols());
    for _ in 0..MOST_STEPS {
        let chances = (&terms * &slopes).map(logistic);
        let step = solved(&terms, &chances.map(|chance| chance * (1.0 - chance)), &(is_second - &chances))?;
        slopes += &step;
        if parts(&(&terms * &slopes)) {
            return Some(notable(amounts, &slopes.as_slice()[..amounts.len()]));
        }
        if step.amax() < 0.01 {
            break;
        }
    }
    None
}

/// The columns of a formula, in lines, bends and products, that leaves next to nothing of a dose.
fn formula(mut amounts: Vec<Amount>, doses: &DVector<f64>) -> Option<Vec<String>> {
    let relation = |amount: &Amount| {
        Some(correlation(amount.values.as_slice(), doses.as_slice()).abs()).filter(|one| one.is_finite())
    };
    amounts.sort_by(|a, b| relation(b).unwrap_or(0.0).total_cmp(&relation(a).unwrap_or(0.0)));
    amounts.truncate(MOST_COLUMNS);
    let mut terms = Vec::from_iter(amounts.iter().map(|amount| amount.values.clone()));
    for (at, Amount { values, .. }) in amounts.iter().enumerate().take(BENT_COLUMNS) {
        let order = sorted(values.iter().copied().collect());
        let knots = (0..BENDS).map(|bend| quantile(&order, (bend as f64 + 0.5) / BENDS as f64));
        terms.extend(knots.map(|knot| values.map(|value| (value - knot).max(0.0))));
        terms.extend(amounts[..at].iter().map(|other| other.values.component_mul(values)));
    }
    terms.truncate(doses.len() / ROWS_A_TERM);
    let terms = with_a_constant(terms.into_iter(), doses.len());
    let centred = doses.add_scalar(-doses.mean());
    let slopes = solved(&terms, &DVector::repeat(doses.len(), 1.0), &centred)?;
    let left = (&centred - &terms * slopes).norm_squared() / (doses.len() - terms.ncols()) as f64;
    let relations = Vec::from_iter(amounts.iter().map(|amount| relation(amount).unwrap_or(0.0)));
    (left < DECIDED * centred.norm_squared() / doses.len() as f64).then(|| notable(&amounts, &relations))
}
