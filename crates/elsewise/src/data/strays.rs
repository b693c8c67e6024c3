//! Numbers that lie far from all the others of their column: codes for a blank, and slips of the pen.

use crate::numeric::summary::sorted;

/// One cell in this many may be a slip. More are a tail.
const FEW_CELLS: usize = 200;
/// With fewer, the bulk is not known well enough to call a cell far.
const FEWEST_CELLS: usize = 50;
/// A slip lies further from the bulk than so many times the bulk's range.
const FAR: f64 = 2.0;
/// A bulk that reaches so many times further on one side of its median has a long tail there, in which gaps are usual.
const LONG_TAIL: f64 = 3.0;
/// So many different values show a column's range, and so do whole numbers in a row up to this one.
const FEWEST_VALUES: usize = 10;
const TOP_OF_A_SCALE: f64 = 20.0;
/// From fewer values, a code lies so many times their range.
const FAR_FROM_A_FEW: f64 = 50.0;
/// Codes such as 9997 to 9999 go together.
const WIDEST_MARGIN: f64 = 2.5;

/// Such as −999, 9998 or 88.
fn looks_like_a_code(value: f64) -> bool {
    if value.fract() != 0.0 || !(9.0..1e10).contains(&value.abs()) {
        return false;
    }
    let digits = value.abs().to_string().into_bytes();
    let (last, rest) = digits.split_last().unwrap_or((&0, &[]));
    let is_repeated = matches!(last, b'7'..=b'9') && rest.iter().all(|digit| digit == last);
    (is_repeated || matches!(last, b'7' | b'8') && rest.iter().all(|&digit| digit == b'9'))
        && (value < 0.0 || digits.len() > 1)
}

/// A code for a blank: one that is repeated or long, and lies far outside all the other values.
pub(super) fn stand_in(values: &[f64]) -> Option<f64> {
    let (codes, others): (Vec<f64>, Vec<f64>) =
        values.iter().filter(|value| !value.is_nan()).partition(|&&value| looks_like_a_code(value));
    let low = others.iter().copied().reduce(f64::min)?;
    let high = others.iter().copied().reduce(f64::max)?;
    let mut distinct = sorted(others);
    distinct.dedup();
    let is_a_scale = high <= TOP_OF_A_SCALE && distinct.windows(2).all(|pair| pair[1] - pair[0] == 1.0);
    // A few scattered values, such as the prices of plans, have no range for another to be outside.
    let has_a_range = is_a_scale || distinct.len() >= FEWEST_VALUES;
    let is_far = |code: f64| {
        let gap = if code < 0.0 { low - code } else { code - high };
        let least_gap = if has_a_range { high - low } else { FAR_FROM_A_FEW * (high - low) };
        (code < 0.0 && low >= 0.0) || (high > low && gap > least_gap)
    };
    let far = sorted(codes.into_iter().filter(|&code| is_far(code)).collect());
    let commonest = far.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?;
    (commonest.len() > 1 || commonest[0].abs() >= 999.0).then_some(commonest[0])
}

/// The limit between the bulk of some increasing values and a few that lie far above it.
fn upper_limit(values: &[f64]) -> Option<f64> {
    let few = (values.len() / FEW_CELLS).max(1);
    let (least, median) = (values[few], values[values.len() / 2]);
    let limit = |last: usize| {
        let (top, range) = (values[last], values[last] - least);
        let is_short = top - median <= LONG_TAIL * (median - least);
        (range > 0.0 && is_short && values[last + 1] - top > FAR * range).then_some(top + FAR * range)
    };
    (values.len() - 1 - few..values.len() - 1).find_map(limit)
}

/// The range of some sorted values that is believed, if any lie outside it. A side with no such value is open.
pub(super) fn credible_range(values: &[f64]) -> Option<(f64, f64)> {
    let (mut low, mut high) = (f64::MIN, f64::MAX);
    let mut bulk = values.to_vec();
    while let Some(code) = stand_in(&bulk) {
        let margin = (0.1 * code.abs()).min(WIDEST_MARGIN);
        match code < bulk[bulk.len() / 2] || code == bulk[0] {
            true => low = code + margin,
            false => high = code - margin,
        }
        bulk.retain(|value| (low..=high).contains(value));
    }
    if bulk.len() >= FEWEST_CELLS {
        let mirrored = Vec::from_iter(bulk.iter().rev().map(|value| -value));
        high = upper_limit(&bulk).unwrap_or(high);
        low = upper_limit(&mirrored).map_or(low, |limit| -limit);
    }
    Some((low, high)).filter(|&range| range != (f64::MIN, f64::MAX))
}
