//! Whether the answers can be trusted: calibration and overlap.

use maud::{Markup, html};

use super::averages::tone;
use crate::analysis::Analysis;
use crate::analysis::cautions::Place;
use crate::analysis::wording::SweepWording;
use crate::chart::{Axis, Mark, Plot, Strip, Strips, Tone};
use crate::number::{count, percent};
use crate::page::alerts;
use elsewise::internal::findings::{Contrast, Point, Sweep};

const SUPPORT: [(Tone, &str); 2] = [(Tone::Average, "enough units"), (Tone::Warning, "too few units")];

impl Analysis {
    pub(super) fn calibration(&self) -> Markup {
        html! {
            @if self.main_effect().is_some() { (alerts(self.warnings_beside(Place::Checks))) }
            p {
                @if self.fit.cross_fitted { "Each row is predicted by a member of the model that never trained on it. " }
                (self.coverage()) " " (self.error())
            }
            .columns { @if !self.is_binary() { (self.ranks()) } (self.reliability()) }
        }
    }

    /// The histogram of the probability integral transform.
    fn ranks(&self) -> Markup {
        let shares = &self.fit.scores.calibration;
        let even = 1.0 / shares.len() as f64;
        let tallest = shares.iter().fold(2.0 * even, |tallest, &share| tallest.max(1.05 * share));
        let axis = |high: f64| Axis::between(0.0, high).in_hundredths(Some("%"));
        let mut plot = Plot::new(axis(1.0), axis(tallest));
        for (bin, &share) in shares.iter().enumerate() {
            plot.bar(Tone::Unit, (bin as f64 * even, (bin + 1) as f64 * even), share);
        }
        plot.dashes(Tone::Seen, [(0.0, even), (1.0, even)]);
        html! {
            figure {
                figcaption { "Where outcomes fall in their predictions " small { "Flat is right. Tall ends mean too sure; a hump, too wide." } }
                (plot.keyed(&[(Tone::Unit, "the rows"), (Tone::Seen, "honest predictions")]).render(180, ["Share of rows", "Predicted percentile of the outcome"]))
            }
        }
    }

    fn reliability(&self) -> Markup {
        let groups = &self.fit.reliability;
        let axis = Axis::covering(groups.iter().flat_map(|&(predicted, seen)| [predicted, seen]));
        let axis = axis.in_hundredths(self.chance_suffix("%"));
        let (low, high) = axis.ends();
        let mut plot = Plot::new(axis.clone(), axis);
        plot.dashes(Tone::Seen, [(low, low), (high, high)]);
        groups.iter().for_each(|&group| plot.dot(Tone::Unit, group, 0.0));
        let centre = match (self.is_binary(), self.fit.has_mean) {
            (true, _) => "chance of",
            (_, true) => "mean",
            _ => "median",
        };
        let titles = ["Observed", "Predicted"].map(|word| format!("{word} {centre} {}", self.outcome));
        html! {
            figure {
                figcaption { "Predicted against observed " small { "Rows are grouped by their prediction. On the line is right." } }
                (plot.keyed(&[(Tone::Unit, "a group of rows"), (Tone::Seen, "honest predictions")]).render(180, [&titles[0], &titles[1]]))
            }
        }
    }

    pub(super) fn overlap_charts(&self, contrast: &Contrast) -> Markup {
        html! {
            p {
                "A unit is in support of an action if that lies within the training range, and units with such evidence "
                "got it often enough. Elsewhere its answer is extrapolated. For the main effect, " (self.overlap(contrast))
            }
            @for sweep in &self.sweeps { @if sweep.doses.is_some() { (support_of_doses(sweep)) } @else { (support(sweep)) } }
        }
    }
}

fn support_of_doses(sweep: &Sweep) -> Markup {
    let labels: Vec<&str> = sweep.points.iter().map(|point| point.label.as_str()).collect();
    let mut plot = Plot::new(Axis::slots(&labels, 38), Axis::between(0.0, 1.0).in_hundredths(Some("%")));
    for (slot, point) in sweep.points.iter().enumerate() {
        plot.bar(tone(point.supported), (slot as f64 - 0.35, slot as f64 + 0.35), point.supported);
    }
    plot.keyed(&SUPPORT).render(110, ["Units in support", sweep.name()])
}

fn support(sweep: &Sweep) -> Markup {
    let counts_rows = sweep.points.iter().any(|point| point.observed.is_some());
    let row = |point: &Point| {
        let rows = counts_rows.then(|| count(point.observed.map_or(0, |observed| observed.rows)));
        let figures = [percent(point.supported)].into_iter().chain(rows).collect();
        Strip::new(
            sweep.title(point),
            vec![Mark::Bar(tone(point.supported), (0.0, point.supported))],
            figures,
        )
    };
    let headings = ["", "In support", "Rows"];
    let strips = Strips::new(
        "Units in support",
        &headings[..2 + usize::from(counts_rows)],
        None,
        sweep.points.iter().map(row).collect(),
    );
    html! { (strips.along(Axis::between(0.0, 1.0).in_hundredths(Some("%"))).keyed(&SUPPORT)) }
}
