//! Effects side by side: in groups, by other estimators, and any list of figures.

use elsewise::{AverageEffect, Quantity};
use maud::{Markup, html};

use super::{StudyReport, figure, nothing};
use crate::chart::{Strip, Strips, measured};
use crate::page::{part, section};
use crate::words::{estimator_name, interval_cell, p_cell};

impl StudyReport {
    fn average_strips<'a>(&self, averages: impl Iterator<Item = (String, &'a AverageEffect)>) -> Markup {
        let digits = self.digits();
        let row = |(name, average): (String, &AverageEffect)| {
            let interval = interval_cell(average.interval, average.withheld, &average.despite, digits);
            let figures = vec![figure(average, digits), interval, p_cell(average)];
            Strip::new(name, measured(average.estimate, average.interval), figures)
        };
        let headings = ["", "Effect", &self.interval_name(), "p"];
        let headline = self.headline();
        let title =
            if headline.ratio { format!("Ratio of {}", self.study.outcome) } else { self.effect_title() };
        html! { (Strips::new(&title, &headings, Some(nothing(headline)), averages.map(row).collect())) }
    }

    /// Effects on the outcome, each under a name. `heading` says what the names are.
    pub(super) fn effect_strips(
        &self,
        heading: &str,
        effects: impl Iterator<Item = (String, Quantity)>,
    ) -> Markup {
        let digits = self.digits_of_details();
        let row = |(name, effect): (String, Quantity)| {
            let estimate = effect.estimate.unwrap_or(f64::NAN);
            let interval = effect.interval.map_or("–".into(), |ends| digits.range(ends));
            Strip::new(name, measured(estimate, effect.interval), vec![digits.signed(estimate), interval])
        };
        let headings = [heading, "Effect", &self.interval_name()];
        html! { (Strips::new(&self.effect_title(), &headings, Some(0.0), effects.map(row).collect())) }
    }

    /// Nothing, if the headline is the only average.
    pub(super) fn averages(&self) -> Markup {
        let name = |average: &AverageEffect| match self.study.by.as_ref().filter(|_| average.group.is_some())
        {
            Some(by) => format!("{by} = {}", average.group_in_words()),
            None => average.term(),
        };
        let all = self.study.averages.iter().map(|average| (name(average), average));
        html! { @if self.study.averages.len() > 1 { (section("groups", "For whom?", &self.average_strips(all))) } }
    }

    pub(super) fn others(&self) -> Markup {
        let others = &self.study.others;
        let all = [self.headline()]
            .into_iter()
            .chain(others)
            .map(|one| (estimator_name(one.estimator).into(), one));
        html! {
            @if others.iter().any(|other| other.withheld.is_none()) {
                (part("others", "What do other estimators give?", &self.average_strips(all)))
            }
        }
    }
}
