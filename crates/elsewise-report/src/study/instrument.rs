//! An instrument's pictures: what it does to the action and to the outcome, and whom it moves.

use elsewise::{Bin, Compliers, InstrumentDetails, Quantity, Trait};
use maud::{Markup, html};

use super::{StudyReport, Tile, digits_of};
use crate::chart::{Axis, Plot, Tone};
use crate::number::percent;
use crate::page::{part, section, table};

const MOST_TRAITS: usize = 12;

/// The tile of a figure beside the headline, unless it is withheld.
pub(super) fn tile(name: &'static str, figure: &Quantity, meaning: &str) -> Option<Tile> {
    let (digits, measured) = (digits_of(figure.interval), figure.measured()?);
    Some((name, digits.signed(measured.estimate), format!("{meaning} ({})", digits.range(measured.interval))))
}

pub(super) fn tiles(details: &InstrumentDetails) -> Vec<Tile> {
    let share = details
        .compliers
        .share
        .map(|share| ("Compliers", percent(share), "of units follow the instrument".into()));
    let stages = [
        tile("First stage", &details.first_stage, "the instrument's effect on the action"),
        tile("Intention to treat", &details.intention_to_treat, "its effect on the outcome"),
    ];
    stages.into_iter().chain([share]).flatten().collect()
}

fn along_the_instrument(bins: &[Bin], height: fn(&Bin) -> f64, [caption, title]: [&str; 2]) -> Markup {
    let points = || bins.iter().map(|bin| (bin.at, height(bin)));
    let mut plot =
        Plot::new(Axis::covering(bins.iter().map(|bin| bin.at)), Axis::covering(bins.iter().map(height)));
    plot.line(Tone::Average, points());
    points().for_each(|point| plot.dot(Tone::Average, point, 0.0));
    html! { figure { figcaption { (caption) } (plot.keyed(&[(Tone::Average, "the mean at each value")]).render(180, [title, "The instrument"])) } }
}

fn compliers(compliers: &Compliers) -> Markup {
    let row = |one: &Trait| {
        let digits = digits_of(Some(one.compliers.interval));
        vec![
            one.name.clone(),
            digits.show(one.compliers.estimate),
            digits.range(one.compliers.interval),
            digits.show(one.all),
        ]
    };
    html! {
        @if let (Some(always), Some(never)) = (compliers.always_takers, compliers.never_takers) {
            p {
                "Whatever the instrument, " (percent(always)) " of units take the action, and " (percent(never))
                " do not. The table does not tell what it does for them."
            }
        }
        @if !compliers.traits.is_empty() {
            (table(&["Mean of", "Compliers", "Interval", "All units"], compliers.traits.iter().take(MOST_TRAITS).map(row)))
        }
    }
}

impl StudyReport {
    pub(super) fn instrument(&self, details: &InstrumentDetails) -> Markup {
        let InstrumentDetails { bins, compliers: found, .. } = details;
        let body = html! {
            p { "The effect is what the instrument does to the outcome, divided by what it does to the action. Both allow for the evidence." }
            @if bins.len() > 1 {
                .columns {
                    (along_the_instrument(bins, |bin| bin.action, ["First stage", "Mean action"]))
                    (along_the_instrument(bins, |bin| bin.outcome, ["Intention to treat", &format!("Mean {}", self.study.outcome)]))
                }
            }
            @if found.share.is_some() || !found.traits.is_empty() { (part("compliers", "Whom does it move?", &compliers(found))) }
        };
        section("instrument", "What does the instrument do?", &body)
    }
}
