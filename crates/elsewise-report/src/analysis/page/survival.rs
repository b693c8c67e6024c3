//! Survival curves by action.

use maud::{Markup, html};

use crate::analysis::Analysis;
use crate::analysis::wording::SweepWording;
use crate::chart::{Axis, Plot, Tone};
use crate::study::survival::curves;

const TONES: [Tone; 4] = [Tone::Muted, Tone::Average, Tone::Unit, Tone::Seen];

impl Analysis {
    pub(super) fn survival_curves(&self) -> Markup {
        if !self.curves.is_empty() {
            return curves(&self.curves, [self.sweeps[0].name(), &self.outcome], &self.interval_name());
        }
        let (times, name) = (&self.survival[0].times, self.sweeps[0].name());
        let heights = Axis::between(0.0, 1.0).in_hundredths(Some("%"));
        let mut plot = Plot::new(Axis::between(times[0], times[times.len() - 1]), heights);
        for (curve, tone) in self.survival.iter().zip(TONES) {
            plot.dashes(tone, times.iter().copied().zip(curve.observed.iter().copied()));
            plot.line(tone, times.iter().copied().zip(curve.predicted.iter().copied()));
        }
        let names = Vec::from_iter(self.survival.iter().map(|curve| format!("{name} = {}", curve.label)));
        html! {
            p {
                "A solid line is the model's share of units that last beyond each time, if all got that action. The averages above are "
                "the areas under such curves, corrected by the records."
                @if !self.survival[0].observed.is_empty() {
                    " A dashed line is the Kaplan–Meier curve of those that did get it, with no adjustment: in a trial the two should agree."
                }
            }
            (plot.keyed(&Vec::from_iter(TONES.into_iter().zip(names.iter().map(String::as_str)))).render(240, ["Share with no event yet", &self.outcome]))
        }
    }
}
