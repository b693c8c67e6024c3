//! A panel's pictures: the untreated path, the event study, the cohorts and the donors.

use elsewise::{Donor, EventEffect, PanelDetails, PathPoint};
use maud::{Markup, html};

use super::{StudyReport, Tile};
use crate::chart::{Axis, Mark, Plot, Strip, Strips, Tone};
use crate::number::{count, counted};
use crate::page::{part, section, table};

const SINCE_THE_START: &str = "Periods since the start";
/// The characters that fit along the axis of time.
const ROOM: usize = 40;
const MOST_DONORS: usize = 10;
/// More cohorts than this are folded away.
const MOST_OPEN: usize = 12;

fn donors(donors: &[Donor]) -> Markup {
    let row = |donor: &Donor| {
        let bar = Mark::Bar(Tone::Unit, (donor.weight.min(0.0), donor.weight.max(0.0)));
        Strip::new(&donor.name, vec![bar], vec![format!("{:.2}", donor.weight)])
    };
    let rows = donors.iter().take(MOST_DONORS).map(row).collect();
    html! { (Strips::new("Weight in the untreated path", &["Control", "Weight"], Some(0.0), rows)) }
}

impl StudyReport {
    pub(super) fn panel_tiles(&self, details: &PanelDetails) -> Vec<Tile> {
        let treated = details.cohorts.iter().map(|cohort| cohort.units).sum();
        let starts = match &details.cohorts[..] {
            [] => None,
            [only] => Some(format!("from {}", only.start)),
            several => Some(format!("with {}", counted(several.len(), "starting time"))),
        };
        let of_the_treated = starts.map(|starts| ("Treated units", count(treated), starts));
        let of_placebos = details.placebo_error.filter(|_| self.headline().interval.is_some()).map(|error| {
            (
                "Placebo error",
                self.digits_of_details().show(error),
                "the typical effect found for a control".into(),
            )
        });
        of_the_treated.into_iter().chain(of_placebos).collect()
    }

    pub(super) fn path(&self, path: &[PathPoint]) -> Markup {
        let times: Option<Vec<&str>> = path.iter().map(|point| point.time.as_deref()).collect();
        let place = |at: usize| if times.is_some() { at as f64 } else { f64::from(path[at].period) };
        let points = || path.iter().enumerate().map(|(at, point)| (place(at), point));
        let along = match &times {
            Some(times) => Axis::slots(times, ROOM),
            None => Axis::covering(points().map(|(x, _)| x)),
        };
        let ranges = Vec::from_iter(points().filter_map(|(x, point)| Some((x, point.interval?))));
        let heights = path.iter().flat_map(|point| [Some(point.observed), point.untreated]).flatten();
        let heights = Axis::covering(heights.chain(ranges.iter().flat_map(|&(_, (low, high))| [low, high])));

        let mut plot = Plot::new(along, heights);
        if let Some((start, _)) = points().find(|(_, point)| point.period >= 0) {
            plot.upright(start - 0.5);
        }
        match ranges[..] {
            [(x, range)] => plot.whisker(Tone::Unit, x, range),
            _ => plot.band(Tone::Unit, ranges.iter().copied()),
        }
        plot.dashes(Tone::Unit, points().filter_map(|(x, point)| Some((x, point.untreated?))));
        plot.line(Tone::Seen, points().map(|(x, point)| (x, point.observed)));
        let untreated = format!("had they stayed untreated, with its {}", self.interval_name());
        let entries = [(Tone::Seen, "what happened to the treated"), (Tone::Unit, &untreated)];
        html! {
            (plot.keyed(&entries).render(260, [&format!("Mean {}", self.study.outcome), if times.is_some() { "Time" } else { SINCE_THE_START }]))
            p.caption {
                "The upright line marks the start."
                @if times.is_none() { " Units start at different times, so not all of them are in each point." }
            }
        }
    }

    pub(super) fn event_study(&self, events: &[EventEffect]) -> Markup {
        let given = || events.iter().filter_map(|event| Some((event, event.effect.measured()?, event.band?)));
        let heights = given().flat_map(|(_, _, (low, high))| [low, high]).chain([0.0]);
        let periods = given().map(|(event, ..)| f64::from(event.period));
        let mut plot = Plot::new(Axis::of_whole_numbers(periods.chain([-1.0, 0.0])), Axis::covering(heights));
        plot.level(0.0);
        plot.upright(-0.5);
        for (event, effect, band) in given() {
            let tone = if event.period < 0 { Tone::Muted } else { Tone::Average };
            plot.whisker(tone, f64::from(event.period), band);
            plot.dot(tone, (f64::from(event.period), effect.estimate), 0.0);
        }
        let digits = self.digits_of_details();
        let rows = given().map(|(event, effect, band)| {
            vec![
                event.period.to_string(),
                digits.signed(effect.estimate),
                digits.range(effect.interval),
                digits.range(band),
            ]
        });
        html! {
            p { "Before the start there can be no effect, so those points should lie near zero. The bars hold for all periods at once." }
            (plot.keyed(&[(Tone::Muted, "before the start, with its band"), (Tone::Average, "from the start on, with its band")])
                .render(240, [&self.effect_title(), SINCE_THE_START]))
            details { summary { "The figures" } (table(&["Period", "Effect", &self.interval_name(), "For all periods"], rows)) }
        }
    }

    fn cohorts(&self, details: &PanelDetails) -> Markup {
        let named = details
            .cohorts
            .iter()
            .map(|one| (format!("{} ({})", one.start, counted(one.units, "unit")), one.effect));
        let strips = self.effect_strips("Start", named);
        html! { @if details.cohorts.len() > MOST_OPEN { details { summary { "Every start" } (strips) } } @else { (strips) } }
    }

    pub(super) fn panel(&self, details: &PanelDetails) -> Markup {
        let has_cohorts =
            details.cohorts.iter().filter(|cohort| cohort.effect.estimate.is_some()).count() > 1;
        let of_the_path = html! {
            (self.path(&details.path))
            @if !details.donors.is_empty() {
                (part("donors", "Who are they compared with?", &html! { @if let Some(text) = details.placebos() { p { (text) } } (donors(&details.donors)) }))
            }
        };
        let of_events = html! {
            (self.event_study(&details.events))
            @if let Some(text) = details.robustness() { p { (text) } }
            @if has_cohorts { (part("cohorts", "By the time of the start", &self.cohorts(details))) }
        };
        html! {
            @if details.path.len() > 1 { (section("path", "What would have happened?", &of_the_path)) }
            @if details.events.iter().any(|event| event.band.is_some()) { (section("events", "How did the effect unfold?", &of_events)) }
        }
    }
}
