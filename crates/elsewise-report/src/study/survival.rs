//! Survival curves with their bands, and the numbers at risk under them.

use elsewise::SurvivalCurve;
use maud::{Markup, html};

use crate::chart::{Axis, Plot, Tone};
use crate::number::{count, fine_percent};
use crate::page::table;

const TONES: [Tone; 4] = [Tone::Muted, Tone::Average, Tone::Unit, Tone::Warning];

/// Holds the bands, and the height at which the curves start.
fn heights(curves: &[SurvivalCurve]) -> Axis {
    let ends = || curves.iter().flat_map(|curve| &curve.band).flat_map(|&(low, high)| [low, high]);
    Axis::between(ends().fold(1.0, f64::min), ends().fold(0.0, f64::max).max(1e-9)).in_hundredths(Some("%"))
}

fn chart(curves: &[SurvivalCurve], along: Axis, [action, time]: [&str; 2]) -> Markup {
    let mut plot = Plot::new(along, heights(curves));
    for (curve, tone) in curves.iter().zip(TONES) {
        plot.band(tone, curve.times.iter().copied().zip(curve.band.iter().copied()));
        let corners = curve.steps.windows(2).flat_map(|pair| [pair[0], (pair[1].0, pair[0].1)]);
        plot.line(tone, corners.chain(curve.steps.last().copied()));
    }
    let names =
        Vec::from_iter(curves.iter().map(|curve| format!("{action} = {}, with its band", curve.label)));
    let title = curves[0]
        .cause
        .as_ref()
        .map_or("Share with no event yet".into(), |cause| format!("Share with the cause {cause} so far"));
    plot.keyed(&Vec::from_iter(TONES.into_iter().zip(names.iter().map(String::as_str))))
        .render(260, [&title, time])
}

/// `names` are those of the action and of the time.
pub(crate) fn curves(curves: &[SurvivalCurve], names: [&str; 2], interval_name: &str) -> Markup {
    let Some(SurvivalCurve { times, .. }) = curves.first() else { return Markup::default() };
    let along = Axis::between(times[0], times[times.len() - 1]);
    let shown = Vec::from_iter((0..times.len()).filter(|&at| at == 0 || along.has_a_tick_at(times[at])));
    let headings = |first: &str| {
        Vec::from_iter([first.to_owned()].into_iter().chain(shown.iter().map(|&at| times[at].to_string())))
    };
    let by_time = |first: &str, cell: &dyn Fn(&SurvivalCurve, usize) -> String| {
        let row = |curve: &SurvivalCurve| {
            [curve.label.clone()].into_iter().chain(shown.iter().map(|&at| cell(curve, at))).collect()
        };
        table(&Vec::from_iter(headings(first).iter().map(String::as_str)), curves.iter().map(row))
    };
    let chance = |curve: &SurvivalCurve, at: usize| {
        let [estimate, low, high] =
            [curve.estimate[at], curve.interval[at].0, curve.interval[at].1].map(fine_percent);
        if at == 0 {
            estimate
        } else {
            format!("{estimate} ({} to {})", low.trim_end_matches('%'), high.trim_end_matches('%'))
        }
    };
    html! {
        @for some in curves.chunks(TONES.len()) { figure { (chart(some, along.clone(), names)) } }
        (by_time("At risk", &|curve, at| count(curve.at_risk[at] as usize)))
        p.caption { "Each line is for the whole population, had it got that treatment. Its shaded band holds at all times at once." }
        details open { summary { "At round times, with each one's " (interval_name) } (by_time(names[1], &chance)) }
    }
}
