//! A censored time cut at a horizon, as one number that an average can take for the outcome.
//!
//! With Q(t) the model's mean of the cut time among those that last beyond t, and G(t) the chance of being followed beyond
//! t, the number is Q at the first time of censoring, plus each later change of Q, or the jump to the time seen, over G. Its mean
//! is right if either model is (Rubin and van der Laan, 2007).

use crate::counterfactual::Record;
use crate::distribution::Distribution;

/// A row counts for at most the inverse of this.
const LEAST_FOLLOWED: f64 = 0.02;
/// Survival is integrated over so many even steps besides.
const EVEN_STEPS: usize = 16;

/// `followed` has the times before the horizon at which rows are censored, each with G. `law` is cut at the horizon.
pub(super) fn restricted_outcome(
    law: &Distribution,
    record: &Record,
    followed: &[(f64, f64)],
    horizon: f64,
) -> f64 {
    let (end, is_known) = (record.outcome.min(horizon), !record.is_censored || record.outcome >= horizon);
    let passed = &followed[..followed.partition_point(|step| step.0 < end)];
    let Some(start) = passed.first().map(|step| step.0).or((!is_known).then_some(end)) else { return end };

    let even = (1..=EVEN_STEPS)
        .map(|step| end + (horizon - end) * step as f64 / EVEN_STEPS as f64)
        .filter(|_| end < horizon);
    let between = (1..EVEN_STEPS).map(|step| start + (end - start) * step as f64 / EVEN_STEPS as f64);
    let mut times = Vec::from_iter(passed.iter().map(|step| step.0).chain(between).chain([end]).chain(even));
    times.sort_by(f64::total_cmp);
    // Just short of the horizon, the mass that was cut is still to come.
    let lasting = Vec::from_iter(
        times
            .iter()
            .map(|&time| 1.0 - if time < horizon { law.cdf(time) } else { law.chance_below(horizon) }),
    );
    let mut ahead = vec![0.0; times.len()];
    for at in (1..times.len()).rev() {
        ahead[at - 1] = ahead[at] + 0.5 * (times[at] - times[at - 1]) * (lasting[at - 1] + lasting[at]);
    }
    let expected = |time: f64| {
        let at = times.partition_point(|&other| other < time);
        time + if lasting[at] > 1e-9 { ahead[at] / lasting[at] } else { 0.0 }
    };
    let mut values = Vec::from_iter(passed.iter().map(|step| expected(step.0)));
    values.push(if is_known { end } else { expected(end) });
    let changes =
        values.windows(2).zip(passed).map(|(pair, step)| (pair[1] - pair[0]) / step.1.max(LEAST_FOLLOWED));
    values[0] + changes.sum::<f64>()
}
