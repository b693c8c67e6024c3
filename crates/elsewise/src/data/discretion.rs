//! What a model may keep of a column without keeping any one row's cell.

use crate::numeric::Key;
use crate::numeric::summary::{mean, sorted};

/// A value that so many rows share is nobody's own.
const SHARED: usize = 3;
/// Any other is replaced by the mean of so many neighbours.
const NEIGHBOURS: usize = 5;
/// The ends of a range are rounded outward, to a power of ten that is at most this part of the spread.
const COARSEST_ROUNDING: f64 = 0.1;

/// A range of sorted values. An end that few rows have is rounded outward.
pub(super) fn rounded_range(values: &[f64], spread: f64) -> (f64, f64) {
    let power = (COARSEST_ROUNDING * spread).log10().floor() as i32;
    let end = |value: f64, round: fn(f64) -> f64, is_outward: fn(&f64, &f64) -> bool| {
        if values.iter().filter(|&&other| other == value).count() >= SHARED {
            return value;
        }
        // Parsing gives the nearest number to 0.3, which 3 × 0.1 is not.
        let rounded = format!("{}e{power}", round(value / 10f64.powi(power))).parse::<f64>();
        rounded.ok().filter(|rounded| rounded.is_finite() && is_outward(rounded, &value)).unwrap_or(value)
            + 0.0
    };
    (end(values[0], f64::floor, f64::le), end(values[values.len() - 1], f64::ceil, f64::ge))
}

/// Sorted values, of which the rare ones are blurred.
pub(super) fn blurred(values: &[f64], spread: f64) -> Vec<f64> {
    let mut blurred = Vec::with_capacity(values.len());
    for run in values.chunk_by(|a, b| a == b) {
        for &value in run {
            let start =
                (blurred.len() / NEIGHBOURS * NEIGHBOURS).min(values.len().saturating_sub(NEIGHBOURS));
            let neighbours = &values[start..values.len().min(start + NEIGHBOURS)];
            blurred.push(if run.len() >= SHARED { value } else { mean(neighbours) });
        }
    }
    let mut blurred = sorted(blurred);
    let last = blurred.len() - 1;
    (blurred[0], blurred[last]) = rounded_range(values, spread);
    blurred
}

/// Stands for a category whose name is not to be kept.
pub(super) fn pseudonym(name: &str) -> String {
    format!("#{:016x}", Key(3).with_text(name).0)
}

pub(super) fn is_an_address(text: &str) -> bool {
    text.split_once('@').is_some_and(|(person, host)| !person.is_empty() && host.contains('.'))
}
