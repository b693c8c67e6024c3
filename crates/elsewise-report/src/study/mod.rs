//! The report of a panel, an instrument or a cutoff.

mod averages;
mod cutoff;
mod instrument;
mod panel;

use std::fmt;

use elsewise::internal::level_in_words;
use elsewise::{AverageEffect, Details, Note, Severity, Study};
use maud::{Markup, html};
use serde::Serialize;

use crate::number::{Digits, count};
use crate::page::{alerts, bullets, check_list, facts, headed, part, section, tiles};
use crate::words::{capitalised, estimator_name};

/// A tile: its name, its value and the line under that.
type Tile = (&'static str, String, String);

/// A study with its headline. `Display` gives a summary for the terminal, and [`Self::html`] a page.
#[derive(Debug, Clone, Serialize)]
pub struct StudyReport {
    /// The finding in one sentence.
    finding: String,
    #[serde(flatten)]
    study: Study,
}

/// As many digits as an interval supports.
fn digits_of(interval: Option<(f64, f64)>) -> Digits {
    Digits::of(interval.map_or(1.0, |(low, high)| (high - low) / 2.0), 2)
}

/// The value of no effect.
fn nothing(average: &AverageEffect) -> f64 {
    f64::from(average.ratio)
}

/// An effect with its sign, or a ratio.
fn figure(average: &AverageEffect, digits: Digits) -> String {
    if average.ratio { digits.show(average.estimate) } else { digits.signed(average.estimate) }
}

/// Such as `changing law from 0 to 1` or `one unit more of price`.
fn change(average: &AverageEffect) -> String {
    let term = average.term();
    let of_treatments = || {
        let (column, treatments) = term.rsplit_once(": ")?;
        let (to, from) = treatments.split_once(" vs ")?;
        Some(format!("changing {column} from {from} to {to}"))
    };
    let of_a_dose = term.strip_suffix(": one unit more").map(|column| format!("one unit more of {column}"));
    of_a_dose.or_else(of_treatments).unwrap_or(term)
}

fn finding(headline: &AverageEffect) -> String {
    let (change, outcome) = (change(headline), &headline.outcome);
    let Some((low, high)) = headline.interval else {
        return format!("This table cannot tell the effect of {change} on {outcome}.");
    };
    let digits = digits_of(headline.interval);
    let (verb, sign) = match headline.estimate < 0.0 {
        _ if headline.ratio => ("multiplies", 1.0),
        true => ("lowers", -1.0),
        false => ("raises", 1.0),
    };
    let (claim, ends) = if (low..=high).contains(&nothing(headline)) {
        (format!("{change} has no clear effect on {outcome}"), (low, high))
    } else {
        let size = digits.show(sign * headline.estimate);
        (format!("{change} {verb} {outcome} by {size}"), if sign < 0.0 { (-high, -low) } else { (low, high) })
    };
    let reservation = headline.reservation().map_or(String::new(), |words| format!(", {words}"));
    let level = level_in_words(headline.level);
    capitalised(&format!("{claim} ({level} confidence interval {}){reservation}.", digits.range(ends)))
}

impl From<Study> for StudyReport {
    fn from(study: Study) -> Self {
        Self { finding: finding(&study.averages[0]), study }
    }
}

impl fmt::Display for StudyReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n\n{}", self.finding, self.study)
    }
}

impl StudyReport {
    fn headline(&self) -> &AverageEffect {
        &self.study.averages[0]
    }

    fn digits(&self) -> Digits {
        digits_of(self.headline().interval)
    }

    /// The details are differences even where the headline is a ratio.
    fn digits_of_details(&self) -> Digits {
        match &self.study.details {
            Some(Details::Panel(panel)) if self.headline().ratio => {
                digits_of(panel.cohorts.iter().find_map(|one| one.effect.interval))
            }
            _ => self.digits(),
        }
    }

    fn interval_name(&self) -> String {
        format!("{} interval", level_in_words(self.headline().level))
    }

    fn effect_title(&self) -> String {
        format!("Effect on {}", self.study.outcome)
    }

    fn effect_tile(&self) -> Tile {
        let headline = self.headline();
        match (headline.interval, headline.withheld) {
            (Some(ends), _) => {
                let detail = format!("{}: {}", self.interval_name(), self.digits().range(ends));
                (
                    if headline.ratio { "Ratio" } else { "Average effect" },
                    figure(headline, self.digits()),
                    detail,
                )
            }
            (None, check) => (
                "Average effect",
                "Withheld".into(),
                check.map_or(String::new(), |check| format!("fails {check}")),
            ),
        }
    }

    /// The design's own tiles, and its sections.
    fn of_the_design(&self) -> (Vec<Tile>, Markup) {
        match &self.study.details {
            Some(Details::Panel(details)) => (self.panel_tiles(details), self.panel(details)),
            Some(Details::Instrument(details)) => (instrument::tiles(details), self.instrument(details)),
            Some(Details::Cutoff(details)) => (cutoff::tiles(details), self.cutoff(details)),
            _ => Default::default(),
        }
    }

    fn trust(&self) -> Markup {
        html! {
            (part("assumptions", "What must be true?", &html! {
                (bullets(&self.study.assumptions))
                p { "No interval allows for a failure of these, and no check can prove them." }
            }))
            (part("checks", "What was checked?", &check_list(self.study.checks())))
            (self.others())
        }
    }

    fn method(&self, notes: &[&Note]) -> Markup {
        let headline = self.headline();
        let known = [
            ("Outcome", self.study.outcome.clone()),
            ("Design", capitalised(self.study.design)),
            ("Rows", count(headline.units)),
            ("Estimator", estimator_name(headline.estimator).into()),
        ];
        html! { (facts(&known)) .caption { (bullets(&Vec::from_iter(notes.iter().map(ToString::to_string)))) } }
    }

    /// One self-contained page.
    pub fn html(&self) -> String {
        let headline = self.headline();
        let is_in_doubt = headline.interval.is_none() || !headline.despite.is_empty();
        let told = self.study.notes();
        let (notes, warnings): (Vec<&Note>, Vec<&Note>) =
            told.iter().partition(|note| note.severity == Severity::Info);
        let (mut figures, of_the_design) = self.of_the_design();
        figures.insert(0, self.effect_tile());
        let body = html! {
            (alerts(warnings))
            p.lead { (self.study.estimand) }
            @if let Some(first) = self.study.assumptions.first() { p { b { "Assumed: " } (first) } }
            (tiles(&figures, is_in_doubt))
            (of_the_design)
            (self.averages())
            (section("trust", "How far can we trust this?", &self.trust()))
            (section("method", "Data and method", &self.method(&notes)))
        };
        let subject = format!("{} by {}", self.study.outcome, headline.term());
        headed(&subject, &html! { h1.doubtful[is_in_doubt] { (self.finding) } }, &body)
    }
}
