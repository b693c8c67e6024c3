//! What a page says first, for a reader who will read no further: how sure the finding is, what it assumes, and what to do.

use elsewise::internal::level_in_words;
use elsewise::{AverageEffect, CheckName};
use maud::{Markup, Render, html};

use crate::number::Digits;

pub(crate) const AT_RANDOM: &str = "The action was given at random, as declared.";
pub(crate) const NOTHING_HIDDEN: &str = "Nothing that the table leaves out decided both who got the action and how they fared. No table can prove that.";
pub(crate) const DO_NOT_ACT: &str = "Do not act on this table until that is put right.";

pub(crate) struct Brief {
    pub certainty: String,
    pub assumption: &'static str,
    pub advice: Option<String>,
    pub warnings: usize,
}

/// What the failure of a check means.
fn fault(check: CheckName) -> &'static str {
    match check {
        CheckName::Split | CheckName::EvenSplit => {
            "the groups are not of the sizes that were planned, so some units may be missing"
        }
        CheckName::Copies => "many rows are copies of others",
        CheckName::Overlap => "too many units have nobody like them to be compared with",
        CheckName::SampleSize => "there are too few units or events",
        CheckName::Denominator => "the figure would be divided by next to nothing",
        CheckName::Randomisation => "the groups differ in ways that chance cannot explain",
        CheckName::Clusters => "whole groups of units seem to have got their action together",
        CheckName::RepeatedIds => {
            "units that appear several times tell another story than the table as a whole"
        }
        CheckName::SmallLevels => {
            "the units come in many small groups, which differ in both action and outcome"
        }
        CheckName::PreTrends => "the groups were already drifting apart before the action",
        CheckName::Sorting => "units seem to have been moved across the threshold",
        CheckName::WeakInstrument => "what was to push units toward the action hardly did so",
        CheckName::EvidenceJumps => "the units on the two sides of the threshold differ in other ways too",
        CheckName::Exclusion => {
            "what pushed units toward the action seems to change the outcome by another way too"
        }
        CheckName::Monotonicity => "what pushed some units toward the action pushed others away from it",
        CheckName::Overidentification => "the several pushes toward the action tell different stories",
        CheckName::ProportionalHazards => {
            "the effect changes so much over time that no one figure describes it"
        }
        CheckName::UnevenEffects => "the effect differs too much between the rows that are compared",
        CheckName::Hindsight => "the groups seem to have been made from the outcomes",
        _ => "the table fails one of its checks",
    }
}

/// How sure one average is.
pub(crate) fn certainty(average: &AverageEffect, digits: Digits) -> String {
    let Some((low, high)) = average.interval else {
        return average.withheld.map_or("The table cannot tell.".into(), |check| {
            format!("No figure is given, because {}.", fault(check))
        });
    };
    let measure = if average.ratio { "ratio" } else { "average effect" };
    let level = level_in_words(average.level);
    let range =
        format!("With {level} confidence, the true {measure} is in the range {}.", digits.range((low, high)));
    let sequels = [
        (low..=high)
            .contains(&f64::from(average.ratio))
            .then(|| " So there may be no effect at all.".to_owned()),
        average
            .despite
            .first()
            .map(|&check| format!(" It may be wrong all the same, because {}.", fault(check))),
    ];
    range + &String::from_iter(sequels.into_iter().flatten())
}

impl Render for Brief {
    fn render(&self) -> Markup {
        html! {
            dl.brief {
                dt { "How sure" }
                dd {
                    (self.certainty)
                    @match self.warnings { 0 => {}, 1 => " See the warning below.", _ => " See the warnings below." }
                }
                dt { "It assumes" }
                dd { (self.assumption) }
                @if let Some(advice) = &self.advice { dt { "What to do" } dd { (advice) } }
            }
        }
    }
}
