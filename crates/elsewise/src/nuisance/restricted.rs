//! A censored time cut at a horizon, as one number that an average can take for the outcome.
//!
//! With Q(t) the model's mean of the cut time among those that last beyond t, and G(t) the chance of being followed beyond
//! t, the number is Q at the first time of censoring, plus each later change of Q, or the jump to the time seen, over G. Its mean
//! is right if either model is (Rubin and van der Laan, 2007).

use crate::data::Seen;

/// A row counts for at most the inverse of this, so that no one row decides an average.
const LEAST_FOLLOWED: f64 = 0.02;
/// Survival is integrated over so many even steps besides, since censorings may be far apart.
const EVEN_STEPS: usize = 16;
/// Below this chance of lasting, the time that is still to come is rounding error.
const LEAST_LASTING: f64 = 1e-9;

/// `followed` has the times before the horizon at which rows are censored, each with G. `lasting` gives the model's
/// chances of lasting beyond some times.
pub(super) fn restricted_outcome(
    seen: Seen,
    followed: &[(f64, f64)],
    horizon: f64,
    lasting: impl FnOnce(&[f64]) -> Vec<f64>,
) -> f64 {
    let end = seen.outcome.min(horizon);
    let is_known = !seen.is_censored || seen.outcome >= horizon;
    let passed = &followed[..followed.partition_point(|&(time, _)| time < end)];
    if passed.is_empty() && is_known {
        return end;
    }
    let times = times_to_integrate(passed, end, horizon);
    let lasting = lasting(&times);
    let ahead = areas_ahead(&times, &lasting);
    let expected = |time: f64| {
        let at = times.partition_point(|&other| other < time);
        time + if lasting[at] > LEAST_LASTING { ahead[at] / lasting[at] } else { 0.0 }
    };
    let mut values = Vec::from_iter(passed.iter().map(|&(time, _)| expected(time)));
    values.push(if is_known { end } else { expected(end) });
    let change =
        |(pair, &(_, chance)): (&[f64], &(f64, f64))| (pair[1] - pair[0]) / chance.max(LEAST_FOLLOWED);
    values[0] + values.windows(2).zip(passed).map(change).sum::<f64>()
}

/// From the first censoring that the row passed, through its own end, to the horizon.
fn times_to_integrate(passed: &[(f64, f64)], end: f64, horizon: f64) -> Vec<f64> {
    let start = passed.first().map_or(end, |&(time, _)| time);
    let along = |from: f64, to: f64, step: usize| from + (to - from) * step as f64 / EVEN_STEPS as f64;
    let mut times = Vec::from_iter(passed.iter().map(|&(time, _)| time));
    times.extend((1..EVEN_STEPS).map(|step| along(start, end, step)));
    times.push(end);
    if end < horizon {
        times.extend((1..=EVEN_STEPS).map(|step| along(end, horizon, step)));
    }
    times.sort_by(f64::total_cmp);
    times
}

/// The area under the survival curve from each time on, by trapezoids.
fn areas_ahead(times: &[f64], lasting: &[f64]) -> Vec<f64> {
    let mut ahead = vec![0.0; times.len()];
    for at in (1..times.len()).rev() {
        ahead[at - 1] = ahead[at] + 0.5 * (times[at] - times[at - 1]) * (lasting[at - 1] + lasting[at]);
    }
    ahead
}
