//! Averages over all units: under each action, along a dose, and for each combination.

use maud::{Markup, html};

use super::Layout;
use crate::analysis::Analysis;
use crate::analysis::wording::SweepWording;
use crate::chart::{Axis, Mark, Plot, Strip, Strips, Tone, measured};
use crate::number::percent;
use crate::page::table;
use crate::words::{capitalised, estimate_entry, estimator_name, interval_cell, p_cell};
use elsewise::AverageEffect;
use elsewise::internal::findings::{Contrast, Point, Sweep, is_supported, settings};

/// More effects than this are folded away.
const MOST_OPEN: usize = 8;
const UNSUPPORTED: (Tone, &str) = (Tone::Warning, "few units are in support, or the table cannot tell");

pub(super) fn tone(supported: f64) -> Tone {
    if is_supported(supported) { Tone::Average } else { Tone::Warning }
}

impl Analysis {
    pub(super) fn averages(&self) -> Markup {
        html! {
            p {
                "Each average is the model's prediction for the units, corrected by its errors on the units that "
                "really got such an action. The intervals are " (self.confidence_name()) "s of the average."
                @if self.sweeps.len() > 1 { " One column changes at a time, and the others stay as each unit had them." }
            }
            @for sweep in &self.sweeps {
                @if self.sweeps.len() > 1 { h3 { (sweep.name()) } }
                @if !sweep.held.is_empty() { p.caption { "With " (settings(&sweep.held)) "." } }
                @if sweep.doses.is_some() { (self.curve(sweep)) } @else { (self.treatments(&sweep.points, |point| sweep.title(point))) }
            }
            @match self.effects().count() {
                ..=1 => {}
                ..=MOST_OPEN => { h3 { "Average effects" } (self.all_effects()) }
                _ => { details { summary { "Every average effect" } (self.all_effects()) } }
            }
            @for (sweep, contrast) in self.effects().filter(|(_, contrast)| !contrast.groups.is_empty()) {
                h3 { (capitalised(&self.change(sweep, contrast))) ", in groups" }
                (self.effect_strips(contrast.groups.iter().map(|group| (self.group_name(group), contrast, group))))
            }
            @if let Some((_, main)) = self.main_effect().filter(|_| self.others.iter().any(|other| other.withheld.is_none())) {
                h3 { "The main effect by other estimators" }
                (self.effect_strips([&main.asked].into_iter().chain(&self.others).map(|one| (estimator_name(one.estimator).into(), main, one))))
            }
            @if let Some(sentence) = self.best_combination() {
                h3 { "All columns at once" }
                p { (sentence) }
                details { summary { "Every combination" } (self.treatments(&self.combinations, |point| point.label.clone())) }
            }
        }
    }

    fn treatments(&self, points: &[Point], title: impl Fn(&Point) -> String) -> Markup {
        let digits = self.level_digits(points);
        let row = |point: &Point| {
            let mut marks = Vec::from_iter(
                point
                    .observed
                    .filter(|_| point.withheld.is_none())
                    .map(|observed| Mark::Dot(Tone::Muted, observed.mean)),
            );
            marks.extend(measured(point.mean, point.interval));
            Strip::new(title(point), marks, self.point_figures(point, digits).split_off(1))
        };
        let entry = format!("if all of them got it, with its {}", self.interval_name());
        let entries = [(Tone::Average, &*entry), (Tone::Muted, "the plain mean of those that did")];
        let headings = ["", "Average", &self.interval_name(), "In support"];
        html! {
            (Strips::new(&self.average_title(), &headings, None, points.iter().map(row).collect()).keyed(&entries).in_hundredths(self.chance_suffix("%")))
        }
    }

    fn curve(&self, sweep: &Sweep) -> Markup {
        let Layout { axis, places } = Layout::of(sweep, 40);
        let points = || places.iter().copied().zip(&sweep.points);
        let ends = |point: &Point| point.interval.unwrap_or((point.mean, point.mean));
        let given = || sweep.points.iter().filter(|point| point.withheld.is_none());
        let heights = given().flat_map(|point| [ends(point).0, ends(point).1, point.modelled]);
        let mut plot = Plot::new(axis, Axis::covering(heights).in_hundredths(self.chance_suffix("%")));
        plot.estimates(
            Tone::Average,
            &Vec::from_iter(points().map(|(x, point)| (x, Some(point.mean).zip(point.interval)))),
        );
        // The model's own figure is drawn only beside an estimate.
        for run in Vec::from_iter(points())
            .split(|(_, point)| point.withheld.is_some())
            .filter(|run| !run.is_empty())
        {
            plot.dashes(Tone::Muted, run.iter().map(|&(x, point)| (x, point.modelled)));
        }
        for (x, point) in points().filter(|(_, point)| point.interval.is_some()) {
            plot.dot(tone(point.supported), (x, point.mean), 0.0);
        }
        let digits = self.level_digits(&sweep.points);
        let rows = sweep.points.iter().map(|point| self.point_figures(point, digits));
        html! {
            @if given().next().is_some() {
                @let entry = format!("the average dose-response curve, with its {}s", self.interval_name());
                (plot.keyed(&[(Tone::Average, &entry), (Tone::Muted, "the model alone"), UNSUPPORTED]).render(250, [&self.average_title(), sweep.name()]))
            } @else {
                p { "The table cannot tell the average at any dose, so there is no curve." }
            }
            details { summary { "The figures" } (table(&[sweep.name(), "Average", &self.interval_name(), "In support"], rows)) }
        }
    }

    fn all_effects(&self) -> Markup {
        self.effect_strips(
            self.effects().map(|(sweep, contrast)| {
                (capitalised(&self.change(sweep, contrast)), contrast, &contrast.asked)
            }),
        )
    }

    /// Each row has a name, and an average of some effect.
    fn effect_strips<'a>(
        &self,
        averages: impl Iterator<Item = (String, &'a Contrast, &'a AverageEffect)>,
    ) -> Markup {
        let row = |(name, contrast, average): (String, &Contrast, &AverageEffect)| {
            let interval = interval_cell(
                average.interval,
                average.withheld,
                &average.despite,
                self.asked_digits(contrast),
            );
            let figures =
                vec![self.figure(contrast, average), interval, p_cell(average), percent(average.supported)];
            Strip::new(name, measured(average.estimate, average.interval), figures)
        };
        let headings = ["", "Effect", &self.interval_name(), "p", "In support"];
        let rows = averages.map(row).collect();
        let entry = estimate_entry(headings[2]);
        let entries = [(Tone::Average, &*entry)];
        if self.effects().any(|(_, contrast)| contrast.asked.ratio) {
            return html! { (Strips::new(&format!("Ratio of {}", self.quantity()), &headings, Some(1.0), rows).keyed(&entries)) };
        }
        html! { (Strips::new(&self.effect_title(), &headings, Some(0.0), rows).keyed(&entries).in_hundredths(self.chance_suffix(""))) }
    }

    pub(super) fn effect_title(&self) -> String {
        format!(
            "Effect on {}{}",
            self.quantity(),
            if self.is_binary() { ", in percentage points" } else { "" }
        )
    }
}
