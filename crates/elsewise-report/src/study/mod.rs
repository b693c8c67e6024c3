//! The report of a study that has no unit model: a scorecard, a trial, a panel, an instrument or a cutoff.

pub(crate) mod arms;
mod averages;
mod cutoff;
mod finding;
mod instrument;
mod opening;
mod panel;
pub(crate) mod survival;

use std::fmt;

use elsewise::internal::Wording;
use elsewise::{AverageEffect, Details, EffectMeasure, Measured, Note, Severity, Study};
use maud::{Markup, html};
use serde::Serialize;

use crate::labels::Labels;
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
    named: Study,
    /// The same, under its labels.
    #[serde(skip)]
    study: Study,
    #[serde(skip)]
    wording: Wording,
}

/// As many digits as an interval supports.
fn digits_of(interval: Option<(f64, f64)>) -> Digits {
    Digits::of(interval.map_or(1.0, |(low, high)| (high - low) / 2.0), 2)
}

/// Whether it is a difference of two chances at some time, which is told in percentage points.
fn is_in_points(average: &AverageEffect) -> bool {
    average.at.is_some() && !average.ratio
}

fn digits_for(average: &AverageEffect) -> Digits {
    let digits = digits_of(average.interval);
    if is_in_points(average) { digits.hundredths(" points") } else { digits }
}

/// The value of no effect.
fn nothing(average: &AverageEffect) -> f64 {
    f64::from(average.ratio)
}

/// An effect with its sign, or a ratio.
fn figure(average: &AverageEffect, digits: Digits) -> String {
    if average.ratio { digits.show(average.estimate) } else { digits.signed(average.estimate) }
}

impl fmt::Display for StudyReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n\n{}", self.finding, self.named)
    }
}

impl StudyReport {
    pub fn new(named: Study, wording: Wording) -> Self {
        let study = Labels(&wording).study(named.clone());
        Self { finding: finding::finding(&study, Labels(&wording)), named, study, wording }
    }

    fn headline(&self) -> &AverageEffect {
        &self.study.averages[0]
    }

    fn digits(&self) -> Digits {
        digits_for(self.headline())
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
        self.study.interval_name().replace("confidence ", "")
    }

    fn quantity_of<'a>(&'a self, average: &'a AverageEffect) -> &'a str {
        if average.outcome == self.study.outcome { &self.study.quantity } else { &average.outcome }
    }

    /// The action's column.
    fn action(&self) -> String {
        let term = self.headline().term();
        term.rsplit_once(": ").map_or(term.clone(), |(column, _)| column.into())
    }

    /// For the one effect of a study: each arm's own mean.
    fn mean_tiles(&self) -> Vec<Tile> {
        let headline = self.headline();
        let tile = |(name, mean): (&'static str, Measured), action: &[String]| {
            let digits = digits_of(Some(mean.interval));
            let digits = if headline.at.is_some() { digits.hundredths("%") } else { digits };
            (
                name,
                digits.show(mean.estimate),
                format!("{}; {}: {}", action.join(", "), self.interval_name(), digits.range(mean.interval)),
            )
        };
        let tiles = headline
            .means
            .map(|[from, to]| [tile(("With it", to), &headline.to), tile(("Without", from), &headline.from)]);
        tiles.into_iter().flatten().collect()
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
                    match headline.measure {
                        EffectMeasure::Ratio => "Ratio",
                        EffectMeasure::OddsRatio => "Odds ratio",
                        EffectMeasure::HazardRatio => "Hazard ratio",
                        _ => "Average effect",
                    },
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
            _ if self.study.survival.is_empty() => (self.mean_tiles(), Markup::default()),
            _ => {
                let curves = survival::curves(
                    &self.study.survival,
                    [&self.action(), &self.study.outcome],
                    &self.interval_name(),
                );
                (self.mean_tiles(), section("survival", "Over time", &curves))
            }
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
            ("Outcome", self.study.outcomes().join(", ")),
            ("Design", capitalised(self.study.design)),
            ("Rows", count(headline.units)),
            ("Estimator", estimator_name(headline.estimator).into()),
        ];
        let known = Vec::from_iter(known.into_iter().chain(Labels(&self.wording).fact()));
        html! { (facts(&known)) .caption { (bullets(&Vec::from_iter(notes.iter().map(ToString::to_string)))) } }
    }

    /// One self-contained page.
    pub fn html(&self) -> String {
        let headline = self.headline();
        let is_in_doubt = headline.interval.is_none()
            || !headline.despite.is_empty()
            || self.study.doubt_of_the_split().is_some();
        let told = self.study.notes();
        let (notes, warnings): (Vec<&Note>, Vec<&Note>) =
            told.iter().partition(|note| note.severity == Severity::Info);
        let (mut figures, of_the_design) = self.of_the_design();
        figures.insert(0, self.effect_tile());
        let has_one_effect =
            self.study.details.is_some() || self.study.averages[1..].iter().all(|one| one.group.is_some());
        let Study { arms, table_one, .. } = &self.study;
        let body = html! {
            (self.brief(has_one_effect, warnings.len()))
            @if has_one_effect { (tiles(&figures, is_in_doubt)) }
            p { (self.study.estimand) @if !arms.is_empty() { " " b { "Units by " (self.action()) ": " } (arms::sizes(arms)) "." } }
            (alerts(warnings))
            (self.scorecard())
            (of_the_design)
            (self.forests())
            @if !arms.is_empty() { (section("arms", "Who was in each arm?", &arms::table_one(arms, table_one))) }
            (section("trust", "How far can we trust this?", &self.trust()))
            (section("method", "Data and method", &self.method(&notes)))
        };
        let subject = format!(
            "{} by {}",
            self.study.outcomes().join(", "),
            if has_one_effect { headline.term() } else { self.action() }
        );
        headed(
            &subject,
            self.wording.title.as_deref(),
            &html! { h1.doubtful[is_in_doubt] { (self.finding) } },
            &body,
        )
    }
}
