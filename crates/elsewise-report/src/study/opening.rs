//! A study's first screen, and its one picture.

use elsewise::{Details, Verdict};

use super::StudyReport;
use crate::brief::{self, Brief};
use crate::chart::ChartFile;

impl StudyReport {
    fn assumption(&self) -> &'static str {
        match &self.study.details {
            Some(Details::Panel(_)) => {
                "Without the action, those who got it would have gone on as the others suggest, and nothing else hit only them at that time."
            }
            Some(Details::Instrument(_)) => {
                "What pushed units toward the action came as if by chance, and changed the outcome only through the action."
            }
            Some(Details::Cutoff(_)) => {
                "Units just above and just below the threshold are alike, and nothing but the action changes there."
            }
            _ if self.study.design == "randomised" => brief::AT_RANDOM,
            _ => brief::NOTHING_HIDDEN,
        }
    }

    /// For whom the headline holds.
    fn population(&self) -> &'static str {
        match &self.study.details {
            Some(Details::Panel(_)) => "units like those that got the action",
            Some(Details::Instrument(_)) => "units that take the action only if they are pushed",
            Some(Details::Cutoff(_)) => "units near the threshold",
            _ => "units like these",
        }
    }

    fn advice(&self, has_one_effect: bool) -> String {
        let overall = self.overall();
        let headline = self.headline();
        if overall.iter().all(|one| one.interval.is_none()) || self.study.doubt_of_the_split().is_some() {
            return brief::DO_NOT_ACT.into();
        }
        if !has_one_effect {
            let has_harm = overall.iter().any(|one| one.verdict == Some(Verdict::Worse));
            let first = if has_harm { "Weigh what got worse before any gain. " } else { "" };
            return format!("{first}Count only on the effects that are clear. The others may be chance.");
        }
        match headline.p_value.is_some_and(|p_value| p_value < 1.0 - headline.level) {
            true => format!("Plan on an effect in that range, for {}.", self.population()),
            false => {
                "Count neither on an effect nor on its absence. More units would narrow the range.".into()
            }
        }
    }

    pub(super) fn brief(&self, has_one_effect: bool, warnings: usize) -> Brief {
        let is_told_by_the_first = has_one_effect || self.overall().iter().all(|one| one.interval.is_none());
        let certainty = match is_told_by_the_first {
            true => brief::certainty(self.headline(), self.digits()),
            false => format!(
                "An effect counts as clear only after allowing for all {} comparisons. Each one's range is below.",
                self.study.averages.len()
            ),
        };
        Brief {
            certainty,
            assumption: self.assumption(),
            advice: Some(self.advice(has_one_effect)),
            warnings,
        }
    }

    /// The design's usual picture, as SVG.
    pub fn picture(&self) -> String {
        let drawn = match &self.study.details {
            Some(Details::Panel(panel))
                if panel.donors.is_empty() && panel.events.iter().any(|event| event.band.is_some()) =>
            {
                self.event_study(&panel.events)
            }
            Some(Details::Panel(panel)) if panel.path.len() > 1 => self.path(&panel.path),
            Some(Details::Instrument(details)) => self.instrument(details),
            Some(Details::Cutoff(details)) if !details.bins.is_empty() => self.jump(details),
            _ if self.study.averages.iter().any(|average| average.group.is_some()) => self.forests(),
            _ => self.of_the_design().1,
        };
        let title = self.wording.title.as_ref().unwrap_or(&self.finding);
        let stacked = |markup: maud::Markup| ChartFile::stacked(title, &ChartFile::of_a_page(&markup.0));
        stacked(drawn).or_else(|| stacked(self.effects())).unwrap_or_default()
    }
}
