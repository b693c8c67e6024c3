//! Single units: their fan charts, and what the coupling does to them.

use maud::{Markup, html};

use super::Layout;
use crate::analysis::Analysis;
use crate::analysis::wording::SweepWording;
use crate::chart::{Axis, Mark, Plot, Strip, Strips, Tone};
use crate::number::{Digits, percent};
use elsewise::internal::findings::{Band, Fan, Spread, Sweep, UnitEffects};

/// The pixels that all pillars of a fan chart share.
const PILLAR_ROOM: f64 = 54.0;

type Range = fn(&Band) -> (f64, f64);
/// What a fan chart shades, the one over the other.
const RANGES: [Range; 2] = [|law| law.middle_90, |law| law.middle_50];

impl Analysis {
    pub(super) fn sensitivity(&self, effects: &UnitEffects) -> Markup {
        let digits = self.unit_digits();
        let row = |label: &str, tone: Tone, spread: &Spread| {
            let figures = match self.is_binary() {
                true => [spread.chance_of_rise, spread.chance_of_fall].map(percent),
                false => {
                    [digits.show(spread.typical_width), percent(spread.likely_rise + spread.likely_fall)]
                }
            };
            let marks = vec![Mark::Bar(tone, spread.middle), Mark::Dot(tone, spread.median)];
            Strip::new(label, marks, [&[digits.range(spread.middle)], &figures[..]].concat())
        };
        let mut rows =
            vec![row("The one in force", Tone::Unit, &effects.spread).detailed("used on this page")];
        rows.extend(effects.sensitivity.iter().map(|other| {
            let (label, detail) = match other.carried {
                0.0 => ("Nothing carries over", "each action is a fresh draw"),
                1.0 => ("Everything carries over", "a unit keeps its rank"),
                _ => ("Half carries over", "a correlation of 0.5"),
            };
            row(label, Tone::Muted, &other.spread).detailed(detail)
        }));
        let headings = match self.is_binary() {
            true => ["Coupling", "Middle 90%", "From 0 to 1", "From 1 to 0"],
            false => ["Coupling", "Middle 90%", "Unit's width", "Sure sign"],
        };
        let title = format!(
            "Units' {} effects{}",
            self.centre_name(),
            if self.is_binary() { ", in percentage points" } else { "" }
        );
        html! {
            p {
                "With one record per unit, all these couplings fit equally well, and give the same average effect. "
                "They differ in how much of a unit's unexplained outcome follows it to another action. " (self.flips(effects))
                " " (self.unit_doubt(effects).unwrap_or_default())
            }
            (Strips::new(&title, &headings, Some(0.0), rows)
                .keyed(&[(Tone::Unit, "the median unit and the middle 90%"), (Tone::Muted, "the same under another coupling")]).in_hundredths(self.chance_suffix("")))
            p.caption {
                "Each bar holds the middle 90% of units. "
                @if self.is_binary() { "The last figures are the shares of units whose outcome would turn." } @else {
                    "The width is the median length of one unit's 90% interval. A sign is sure if its chance is at least 90%."
                }
            }
        }
    }

    pub(super) fn fan_charts(&self, sweep: &Sweep) -> Markup {
        let laws = self.fans.iter().flat_map(|fan| fan.before.iter().chain(&fan.after));
        let ends = laws.flat_map(|law| [law.middle_90.0, law.middle_90.1]);
        let heights = match self.is_binary() {
            true => Axis::covering([0.0, 1.0]).in_hundredths(Some("%")),
            false => Axis::covering(ends.chain(self.fans.iter().map(|fan| fan.outcome))),
        };
        html! {
            p {
                "The evidence alone gives the grey answer. A unit that did better or worse than that keeps part of the "
                "difference under other actions, which gives the blue one. These units run from a record far below its "
                "prediction to one far above."
            }
            .columns.fans { @for fan in &self.fans { (self.fan_chart(fan, sweep, heights.clone())) } }
            p.caption {
                @if self.is_binary() { "Each mark is the chance of a 1." } @else { "The median, with the middle 50% and 90% shaded." }
                @if sweep.doses.is_some() { " Curves are about a new event, so they need not pass through the record." }
            }
        }
    }

    fn fan_chart(&self, fan: &Fan, sweep: &Sweep, heights: Axis) -> Markup {
        let layout = Layout::of(sweep, 32);
        let mut plot = Plot::new(layout.axis.clone(), heights);
        let shift = (PILLAR_ROOM / layout.places.len() as f64).min(13.0);
        let ranges = if self.is_binary() { &[] } else { &RANGES[..] };
        for (tone, laws, shift) in [(Tone::Muted, &fan.before, -shift), (Tone::Unit, &fan.after, shift)] {
            let placed = || layout.places.iter().copied().zip(laws);
            if sweep.doses.is_some() {
                ranges.iter().for_each(|range| plot.band(tone, placed().map(|(x, law)| (x, range(law)))));
                plot.line(tone, placed().map(|(x, law)| (x, law.centre)));
                continue;
            }
            for (x, law) in placed() {
                let spans = ranges.iter().map(|range| range(law)).filter(|(low, high)| low < high);
                spans.chain([(law.centre, law.centre)]).for_each(|span| plot.pillar(tone, x, shift, span));
            }
        }
        let own_dose = fan.action.as_ref().and_then(|action| action.parse::<f64>().ok());
        let record = match &sweep.doses {
            Some(doses) => own_dose.and_then(|dose| Some((layout.place(doses, dose)?, 0.0))),
            None => fan.own_point.map(|point| (layout.places[point], shift)),
        };
        if let Some((x, shift)) = record {
            plot.dot(Tone::Seen, (x, fan.outcome), shift);
        }
        let action = own_dose.map(brief).or(fan.action.clone());
        html! {
            figure {
                figcaption {
                    (fan.unit) " "
                    small {
                        @if let Some(action) = action { (sweep.name()) " = " (action) ", " }
                        (self.outcome) (if fan.is_censored { " > " } else { " = " }) (self.seen(fan.outcome))
                    }
                }
                (plot.keyed(&[(Tone::Muted, "before the record"), (Tone::Unit, "after it"), (Tone::Seen, "the record")])
                    .render(150, [&format!("{} of {}", self.outcome, fan.unit), sweep.name()]))
            }
        }
    }

    /// An outcome that was recorded.
    fn seen(&self, outcome: f64) -> String {
        match self.outcome_type {
            elsewise::OutcomeType::Continuous => self.unit_digits().show(outcome),
            _ => outcome.to_string(),
        }
    }

    /// With no action there is nothing to fan out along, so each unit is one row.
    pub(super) fn predictions(&self) -> Markup {
        let digits = if self.is_binary() { Digits::of(1.0, 3).hundredths("%") } else { self.unit_digits() };
        let row = |fan: &Fan| {
            let law = fan.before[0];
            let bars = [law.middle_90, law.middle_50].map(|ends| Mark::Bar(Tone::Unit, ends));
            let mut marks = if self.is_binary() { Vec::new() } else { bars.to_vec() };
            marks.extend([Mark::Rule(Tone::Unit, law.centre), Mark::Dot(Tone::Seen, fan.outcome)]);
            Strip::new(
                &fan.unit,
                marks,
                vec![
                    digits.show(law.centre),
                    format!("{}{}", if fan.is_censored { "> " } else { "" }, self.seen(fan.outcome)),
                ],
            )
        };
        let law = if self.is_binary() {
            "the predicted chance"
        } else {
            "the predicted median, middle 50% and middle 90%"
        };
        html! {
            p { "These units run from an outcome far below its prediction to one far above." }
            (Strips::new(&self.outcome, &["Unit", "Predicted", "Seen"], None, self.fans.iter().map(row).collect())
                .keyed(&[(Tone::Unit, law), (Tone::Seen, "the outcome seen")]))
        }
    }
}

/// A dose as it was typed, unless that is long.
fn brief(dose: f64) -> String {
    let (typed, rounded) = (dose.to_string(), Digits::of(dose, 4).show(dose));
    if dose.fract() == 0.0 || typed.len() <= rounded.len() { typed } else { rounded }
}
