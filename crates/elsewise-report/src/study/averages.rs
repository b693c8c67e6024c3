//! Effects side by side: a scorecard, a forest of groups, other estimators, and any list of figures.

use elsewise::{AverageEffect, EffectMeasure, Quantity, Verdict};
use maud::{Markup, html};

use super::arms::interaction_words;
use super::{StudyReport, digits_for, figure, nothing};
use crate::chart::{Mark, Strip, Strips, Tone, measured};
use crate::number::{Digits, count};
use crate::page::{part, section};
use crate::words::{capitalised, estimate_entry, estimator_name, interval_cell, p_cell, p_value_cell};

/// Such as `1,204 vs 1,187 units`.
fn sizes(average: &AverageEffect) -> String {
    average.sizes.map_or(String::new(), |[from, to]| {
        format!("{} vs {} units", count(to as usize), count(from as usize))
    })
}

fn lift_cell(average: &AverageEffect) -> String {
    average.lift.map_or("–".into(), |lift| {
        let digits = Digits::of((lift.interval.1 - lift.interval.0) / 2.0, 2).hundredths("%");
        format!("{} ({})", digits.signed(lift.estimate), digits.range(lift.interval))
    })
}

impl StudyReport {
    /// The first of the averages gives them their digits and their axis. With `in_a_family`, p-values are adjusted.
    fn average_strips(&self, averages: &[(String, &AverageEffect)], in_a_family: bool) -> Markup {
        let Some(&(_, first)) = averages.first() else { return Markup::default() };
        let digits = digits_for(
            averages.iter().map(|(_, one)| *one).find(|one| one.interval.is_some()).unwrap_or(first),
        );
        let has_lifts = in_a_family
            && averages.iter().all(|(_, one)| one.group.is_none())
            && averages.iter().any(|(_, one)| one.lift.is_some());
        let row = |(name, average): &(String, &AverageEffect)| {
            let interval = interval_cell(average.interval, average.withheld, &average.despite, digits);
            let mut figures = vec![figure(average, digits), interval];
            figures.extend(has_lifts.then(|| lift_cell(average)));
            figures.push(if in_a_family { p_value_cell(average.p_adjusted) } else { p_cell(average) });
            let marks = match average.verdict {
                Some(Verdict::Worse) => Mark::estimate(Tone::Warning, average.estimate, average.interval),
                _ => measured(average.estimate, average.interval),
            };
            let details =
                [sizes(average)].into_iter().chain(average.verdict.map(|verdict| verdict.to_string()));
            Strip::new(name, marks, figures)
                .detailed(Vec::from_iter(details.filter(|one| !one.is_empty())).join(", "))
        };
        let (measure, title) = match first.measure {
            EffectMeasure::Difference => ("Effect".into(), format!("Effect on {}", self.quantity_of(first))),
            other => (
                capitalised(other.in_words()),
                format!("{} for {}", capitalised(other.in_words()), first.outcome),
            ),
        };
        let interval = self.interval_name();
        // A saved forest plot must say which effect it is of.
        let is_a_forest = averages.iter().any(|(_, one)| one.group.is_some());
        let effect = if is_a_forest { first.term() } else { String::new() };
        let mut headings = vec![&*effect, &measure, &interval];
        headings.extend(has_lifts.then_some("Lift"));
        headings.push(if in_a_family { "Adjusted p" } else { "p" });
        let strips = Strips::new(&title, &headings, Some(nothing(first)), averages.iter().map(row).collect());
        let entry = estimate_entry(&interval);
        let strips =
            strips.keyed(&[(Tone::Average, &entry), (Tone::Warning, "the same, where it is for the worse")]);
        html! { (strips.in_hundredths(super::is_in_points(first).then_some(""))) }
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
        let entry = estimate_entry(headings[2]);
        html! { (Strips::new(&self.effect_title(), &headings, Some(0.0), effects.map(row).collect()).keyed(&[(Tone::Average, &entry)])) }
    }

    pub(super) fn overall(&self) -> Vec<&AverageEffect> {
        self.study.averages.iter().filter(|average| average.group.is_none()).collect()
    }

    fn family_caption(&self) -> Markup {
        html! {
            p.caption {
                "An adjusted p-value allows for all " (self.study.averages.len()) " comparisons on this page. Each interval is of "
                "its own comparison alone."
            }
        }
    }

    /// Every outcome by every arm.
    pub(super) fn effects(&self) -> Markup {
        let overall = self.overall();
        let has_several = self.study.outcomes().len() > 1;
        html! {
            @for of_outcome in overall.chunk_by(|a, b| a.outcome == b.outcome) {
                @if has_several { h3 { (of_outcome[0].outcome) } }
                (self.average_strips(&Vec::from_iter(of_outcome.iter().map(|&one| (one.term(), one))), self.study.averages.len() > 1))
            }
        }
    }

    /// Nothing, if there is only one effect.
    pub(super) fn scorecard(&self) -> Markup {
        let body = html! { (self.effects()) (self.family_caption()) };
        html! { @if self.overall().len() > 1 { (section("scorecard", "Every effect", &body)) } }
    }

    /// A forest plot for each effect. Nothing, if there are no groups.
    pub(super) fn forests(&self) -> Markup {
        let averages = &self.study.averages;
        let has_several = self.overall().len() > 1;
        let name = |average: &AverageEffect| match &average.by {
            Some(by) => format!("{by} = {}", average.group_in_words()),
            None => capitalised(average.group_in_words()),
        };
        let body = html! {
            @for of_effect in averages.chunk_by(|_, next| next.group.is_some()) {
                @let whole = &of_effect[0];
                @if has_several { h3 { (whole.outcome) ", " (whole.term()) } }
                (self.average_strips(&Vec::from_iter(of_effect.iter().map(|one| (name(one), one))), true))
                ul {
                    @for tested in self.study.interactions.iter().filter(|one| one.outcome == whole.outcome && one.term == whole.term()) {
                        @if let Some(words) = interaction_words(tested) { li { "By " (tested.by) ": " (words) "." } }
                    }
                }
            }
            p.caption {
                "A small p-value of interaction says that the effect differs between a column's groups. That one group's interval "
                "leaves out no effect and another's does not is no such evidence."
            }
            @if !has_several { (self.family_caption()) }
        };
        html! { @if averages.iter().any(|average| average.group.is_some()) { (section("groups", "For whom?", &body)) } }
    }

    pub(super) fn others(&self) -> Markup {
        let others = &self.study.others;
        let all = [self.headline()]
            .into_iter()
            .chain(others)
            .map(|one| (estimator_name(one.estimator).into(), one));
        html! {
            @if others.iter().any(|other| other.withheld.is_none()) {
                (part("others", "What do other estimators give?", &self.average_strips(&Vec::from_iter(all), false)))
            }
        }
    }
}
