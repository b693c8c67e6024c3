//! What the treated paths did before their start.

use nalgebra::{DMatrix, DVector};

use super::controls::Controls;
use super::series::Series;
use super::study::{LONG_PAST, Member, Study};
use crate::numeric::student_chance_above;
use crate::numeric::summary::standard_deviation;
use crate::quasi::panel::imputed::Leads;
use crate::quasi::panel::layout::Panel;
use crate::quasi::panel::roughness::Excess;
use crate::settings::Confidence;

/// The last third of the past is forecast as a placebo, up to so many periods.
const MOST_LEADS: usize = 8;
/// The chance below which the treated units' earlier slope is not that of a control.
const UNLIKE_A_CONTROL: f64 = 0.004;

/// Placebos in time: the last periods before the start, forecast from those before them. Each series has its share.
pub(super) fn leads(
    panel: &Panel,
    controls: &Controls,
    pasts: &[(&Series, f64)],
    is_level_free: bool,
    confidence: &Confidence,
) -> Option<Leads> {
    let before = |series: &Series, cut: usize| {
        Vec::from_iter(series.known().into_iter().filter(|&period| period + cut < series.start))
    };
    let longest = pasts.iter().map(|(series, _)| before(series, 0).len()).max()?;
    let count = (longest / 3).clamp(1, MOST_LEADS);
    let usable = Vec::from_iter(
        pasts.iter().filter(|(series, share)| *share > 0.0 && !before(series, count).is_empty()),
    );
    let total: f64 = pasts.iter().map(|(_, share)| share).sum();
    let is_seen = |series: &Series, lead: usize| !series.values[series.start - lead].is_nan();
    let seen = |lead: usize| {
        usable.iter().filter(|(series, _)| is_seen(series, lead)).map(|(_, share)| share).sum::<f64>()
    };
    let shown = Vec::from_iter((1..=count).rev().filter(|&lead| seen(lead) > 0.0));
    if shown.is_empty() {
        return Some(Leads::default());
    }
    let with_shares = |&&(series, share): &&(&'_ Series, f64)| {
        let mut shares = DMatrix::zeros(controls.paths.ncols(), shown.len() + 1);
        for (at, &lead) in shown.iter().enumerate().filter(|(_, lead)| is_seen(series, **lead)) {
            shares[(series.start - lead, at)] = total * share / seen(lead);
            shares[(series.start - lead, shown.len())] = total * share / seen(lead) / shown.len() as f64;
        }
        shares
    };
    let members = usable.iter().map(|one| (one.0, before(one.0, count), with_shares(one)));
    let study = Study::new(panel, controls, is_level_free, members)?;
    let of_member = |member: &Member| {
        let all = Vec::from_iter(0..controls.paths.ncols());
        let errors = controls.path_of(member.series, &all) - study.forecast_of(member);
        member.shares.tr_mul(&errors.map(|error| if error.is_nan() { 0.0 } else { controls.unit * error }))
    };
    let values: DVector<f64> = study.members.iter().map(of_member).sum();
    Some(Leads {
        periods: shown.iter().map(|&lead| -(lead as i32)).collect(),
        figures: study.figures(values.as_slice().to_vec(), confidence),
        is_unlike_all_controls: is_unlike_all_controls(controls, pasts, study.excess),
    })
}

/// Whether the treated rose or fell before their start faster than every control, and beyond chance. Then nothing in
/// the table shows how such a path goes on.
fn is_unlike_all_controls(controls: &Controls, pasts: &[(&Series, f64)], excess: Excess) -> bool {
    let mut own = 0.0;
    let mut of_controls = DVector::zeros(controls.paths.nrows());
    let mut shares = Vec::new();
    let mut longest = 0;
    for &(series, share) in pasts {
        let known = Vec::from_iter(series.known().into_iter().filter(|&period| period < series.start));
        if known.len() > 1 {
            let periods = DVector::from_iterator(known.len(), known.iter().map(|&period| period as f64));
            let centred = periods.add_scalar(-periods.mean());
            let slope = &centred * (share / centred.norm_squared());
            own += controls.path_of(series, &known).dot(&slope);
            of_controls += controls.paths.select_columns(&known) * slope;
            shares.push(share);
            longest = longest.max(known.len());
        }
    }
    // A long past shows each path's own slope, and a short one mostly noise, which several paths average out.
    let averaged = shares.iter().map(|share| share * share).sum::<f64>() / shares.iter().sum::<f64>().powi(2);
    let share_of_a_variance = if longest >= LONG_PAST { 1.0 } else { averaged * excess.factor }
        + (of_controls.len() as f64).recip();
    let z_score = (own - of_controls.mean()).abs()
        / standard_deviation(of_controls.as_slice())
        / share_of_a_variance.sqrt();
    let is_outside = own < of_controls.min() || own > of_controls.max();
    is_outside
        && (z_score.is_infinite()
            || 2.0 * student_chance_above(z_score, of_controls.len() as f64 - 1.0) < UNLIKE_A_CONTROL)
}
