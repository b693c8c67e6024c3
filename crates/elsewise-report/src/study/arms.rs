//! The arms of a study: their sizes, the first table of a paper, and whether groups differ. Both kinds of report show these.

use elsewise::{Arm, AverageEffect, Characteristic, Interaction};
use maud::{Markup, html};

use crate::number::{Digits, count, fine_percent};
use crate::page::table;

/// Such as `control has 21,306; gold has 21,387`.
pub(crate) fn sizes(arms: &[Arm]) -> String {
    let size = |arm: &Arm| {
        let clusters = arm
            .clusters
            .map_or(String::new(), |clusters| format!(" in {} clusters", count(clusters as usize)));
        format!("{} has {}{clusters}", arm.action, count(arm.units as usize))
    };
    Vec::from_iter(arms.iter().map(size)).join("; ")
}

pub(crate) fn table_one(arms: &[Arm], lines: &[Characteristic]) -> Markup {
    let row = |line: &Characteristic| {
        let cell = |(arm, &mean): (usize, &f64)| match &line.deviations {
            Some(deviations) => {
                let digits = Digits::of(deviations.iter().copied().fold(0.0, f64::max), 3);
                format!("{} ({})", digits.show(mean), digits.show(deviations[arm]))
            }
            None if mean.is_nan() => "–".into(),
            None => fine_percent(mean),
        };
        let gap = Digits::of(0.1, 2).show(line.standardised_difference);
        [line.name()].into_iter().chain(line.means.iter().enumerate().map(cell)).chain([gap]).collect()
    };
    let units = arms.iter().map(|arm| count(arm.units as usize));
    let units = ["Units".into()].into_iter().chain(units).chain([String::new()]).collect();
    let names = arms.iter().map(|arm| arm.action.as_str());
    let headings = Vec::from_iter([""].into_iter().chain(names).chain(["Standardised difference"]));
    html! {
        (table(&headings, [units].into_iter().chain(lines.iter().map(row))))
        @if !lines.is_empty() {
            p.caption {
                "Means with their standard deviations, and shares, before any adjustment. The last column is the widest gap "
                "between two arms, in standard deviations."
            }
        }
    }
}

/// Such as `interaction p = 0.31`.
pub(crate) fn interaction_words(interaction: &Interaction) -> Option<String> {
    Some(format!("interaction {}", AverageEffect::p_words(interaction.p_value?)))
}
