//! Warnings about evidence columns that are probably not evidence.

use std::collections::HashMap;

use super::{Coding, Variable, cells};
use crate::error::Result;
use crate::notes::{Note, NoteKind};
use crate::numeric::summary::{correlation, mean, ranks, sorted};
use crate::table::Table;

const MOST_ROWS: usize = 5000;
const SUSPICIOUS_SHARE: f64 = 0.97;

/// `outcomes` belong to `rows`, in order.
pub(crate) fn screen_evidence(
    table: &Table,
    variable: &Variable,
    rows: &[usize],
    outcomes: &[f64],
) -> Result<Option<Note>> {
    let name = &variable.name;
    let sample = rows.iter().copied().zip(outcomes.iter().copied()).take(MOST_ROWS);
    let (like_id, explained) = match variable.coding {
        Coding::Numbers(_) => {
            let values = cells::numbers(table, name)?;
            let (x, y): (Vec<f64>, Vec<f64>) =
                sample.map(|(row, y)| (values[row], y)).filter(|(x, _)| !x.is_nan()).unzip();
            let strength = correlation(&x, &y).abs().max(correlation(&ranks(&x), &ranks(&y)).abs());
            (counts_rows(name, &x, table.rows()), if x.len() >= 20 { strength * strength } else { 0.0 })
        }
        Coding::Categories(_) => {
            let labels = cells::labels(table, name)?;
            let (codes, y): (Vec<u32>, Vec<f64>) = sample.map(|(row, y)| (labels.codes()[row], y)).unzip();
            let mut groups: HashMap<u32, (f64, f64)> = HashMap::new();
            for (code, y) in codes.iter().zip(&y) {
                let (sum, count) = groups.entry(*code).or_default();
                (*sum, *count) = (*sum + y, *count + 1.0);
            }
            let fitted: Vec<f64> = codes.iter().map(|code| groups[code].0 / groups[code].1).collect();
            let enough_in_each = 5 * groups.len() <= y.len() && mean(&y).is_finite();
            (
                10 * labels.levels().len() >= 9 * table.rows(),
                if enough_in_each { correlation(&fitted, &y).powi(2) } else { 0.0 },
            )
        }
    };
    let fault = if like_id {
        "looks like an id; pass it to `id` or `ignore`"
    } else if explained >= SUSPICIOUS_SHARE {
        "all but determines the outcome; if it was measured after the action, pass it to `ignore`"
    } else {
        return Ok(None);
    };
    Ok(Some(Note::new(NoteKind::Role, format!("evidence '{name}' {fault}"))))
}

/// Distinct whole numbers that are dense, in order, or called an id.
pub(super) fn counts_rows(name: &str, values: &[f64], rows: usize) -> bool {
    let order = sorted(values.to_vec());
    let distinct =
        order.len() >= 20 && order.is_sorted_by(|a, b| a < b) && order.iter().all(|x| x.fract() == 0.0);
    distinct
        && (values.is_sorted()
            || order[order.len() - 1] - order[0] < 2.0 * rows as f64
            || name.to_lowercase().ends_with("id"))
}
