//! For whom an action works, and what to do about it.

use elsewise::internal::findings::{Advice, Sweep};
use elsewise::{AverageEffect, Direction, Driver, Heterogeneity, Policy};
use maud::{Markup, html};

use super::alerts;
use crate::analysis::Analysis;
use crate::analysis::advice::FIFTHS;
use crate::chart::measured;
use crate::chart::{Axis, Mark, Plot, Strip, Strips, Tone};
use crate::number::percent;
use crate::page::part;
use crate::words::{capitalised, estimate_entry, interval_cell};

const MOST_DRIVERS: usize = 8;

pub(super) fn tile(tests: &[Heterogeneity]) -> (&'static str, String, String) {
    let mut clear: Vec<&str> = Vec::new();
    for driver in tests.iter().flat_map(|found| &found.drivers).filter(|driver| driver.is_clear) {
        clear.extend((clear.len() < 3 && !clear.contains(&&driver.name[..])).then_some(&driver.name[..]));
    }
    let (value, detail) = match tests.iter().find_map(|found| found.p_value) {
        None => ("–", "the table cannot tell".into()),
        Some(_) if !tests.iter().any(Heterogeneity::units_differ) => {
            ("No evidence", "that the effect differs between them".into())
        }
        Some(_) if clear.is_empty() => ("Yes", "but no one column stands out".into()),
        Some(_) => ("Yes", format!("the effect varies with {}", clear.join(", "))),
    };
    ("Do units differ?", value.into(), detail)
}

impl Analysis {
    pub(super) fn gain_tile(&self, Advice { policy, .. }: &Advice) -> Option<(&'static str, String, String)> {
        let gain = policy.gain_over_baseline.filter(|_| !self.repeats_the_average(policy))?;
        let [figure, interval] = self.gain_figures(policy, Some(gain));
        Some((
            "The policy's gain",
            figure,
            format!("a unit over {} for all: {interval}", policy.actions[0].action),
        ))
    }

    pub(super) fn for_whom(&self, sweep: &Sweep) -> Markup {
        html! {
            @for (change, found) in self.tested() {
                h3 { (change) }
                p.answer { (found.verdict()) }
                (alerts(&self.further_warnings(&found.notes())))
                @if found.drivers.iter().any(|driver| driver.is_clear) { (self.drivers(found)) }
                @if found.units_differ() { (self.fifths(found)) }
                @else if !found.groups.is_empty() { details { summary { "Fifths of the units" } (self.fifths(found)) } }
            }
            @if sweep.effects.len() > self.heterogeneity.len() {
                p.caption { "Of many effects, only the first is tested here. " code { "elsewise heterogeneity" } " tests any other." }
            }
        }
    }

    fn drivers(&self, found: &Heterogeneity) -> Markup {
        let digits = self.fifths_digits(found);
        let row = |driver: &Driver| {
            let direction = match driver.direction {
                Direction::Rises => "rises",
                Direction::Falls => "falls",
                _ => "varies",
            };
            let figures = vec![direction.into(), percent(driver.importance)];
            Strip::new(&driver.name, vec![Mark::Bar(Tone::Average, (0.0, driver.importance))], figures)
                .detailed(driver.in_words(|difference| digits.show(difference)))
        };
        let rows =
            found.drivers.iter().filter(|driver| driver.is_clear).take(MOST_DRIVERS).map(row).collect();
        let axis = Axis::between(0.0, 1.0).in_hundredths(Some("%"));
        html! {
            (Strips::new("Share of the differences", &["", "The effect", "Share"], None, rows).along(axis))
            p.caption { "A column tells who responds, and not why. Of columns that are alike, one may stand for the others." }
        }
    }

    fn fifths(&self, found: &Heterogeneity) -> Markup {
        let digits = self.fifths_digits(found);
        let row = |(name, group): (&str, &AverageEffect)| {
            let predicted = group.modelled_to_show().map(|modelled| Mark::Dot(Tone::Muted, modelled));
            let marks = predicted.into_iter().chain(measured(group.estimate, group.interval)).collect();
            let interval = interval_cell(group.interval, group.withheld, &group.despite, digits);
            Strip::new(name, marks, vec![digits.signed(group.estimate), interval])
        };
        let rows = FIFTHS.into_iter().zip(&found.groups).map(row).collect();
        html! {
            @let entry = format!("measured on their outcomes, with its {}", self.interval_name());
            (Strips::new(&self.effect_title(), &["", "Effect", &self.interval_name()], Some(0.0), rows)
                .keyed(&[(Tone::Average, &entry), (Tone::Muted, "predicted")]).in_hundredths(self.chance_suffix("")))
            p.caption { "Units are ranked by their predicted effect, in which no unit's own outcome had a part. If the predictions tell units apart, the measured effects climb." }
        }
    }

    pub(super) fn what_to_do(&self, advice: &Advice) -> Markup {
        let Advice { policy, by_rule, .. } = advice;
        html! {
            p.answer { (self.recommendation(policy)) " " small { (self.aim(policy)) } }
            (alerts(&self.further_warnings(&policy.notes())))
            @if policy.value.is_some() && !self.repeats_the_average(policy) {
                p {
                    "The model's policy chooses each unit's action from its evidence alone, and " code { "elsewise policy" } " lists them. "
                    (self.earnings("it", policy).unwrap_or_default())
                }
                (self.gains(policy))
                @if policy.curve.iter().any(|point| point.gain.is_some()) { (part("qini", "How far down the ranking to go", &self.qini(policy))) }
                @if by_rule.rule.is_some() {
                    (part("rule", "A rule that a person can apply", &self.rule(by_rule, &self.further_warnings(&policy.notes()))))
                } @else {
                    p { "No simple rule is shown to gain, so none is given." }
                }
            }
        }
    }

    fn gain_title(&self, policy: &Policy) -> String {
        format!(
            "Gain in {} a unit{}",
            policy.payoff,
            if self.is_in_points(policy) { ", in percentage points" } else { "" }
        )
    }

    fn gains(&self, policy: &Policy) -> Markup {
        let row = |(other, gain): (String, Option<elsewise::Measured>)| {
            let marks = gain.map_or(Vec::new(), |gain| measured(gain.estimate, Some(gain.interval)));
            Strip::new(capitalised(&format!("over {other}")), marks, self.gain_figures(policy, gain).into())
        };
        let (title, rows) = (self.gain_title(policy), policy.gains().into_iter().map(row).collect());
        let headings = ["", "Gain", &self.interval_name()];
        let strips = Strips::new(&title, &headings, Some(0.0), rows)
            .keyed(&[(Tone::Average, &estimate_entry(headings[2]))]);
        html! { (strips.in_hundredths(self.is_in_points(policy).then_some(""))) }
    }

    fn qini(&self, policy: &Policy) -> Markup {
        let points = policy
            .curve
            .iter()
            .map(|point| (point.budget, point.gain.map(|gain| (gain.estimate, gain.interval))));
        let points = Vec::from_iter([(0.0, Some((0.0, (0.0, 0.0))))].into_iter().chain(points));
        let heights = points.iter().filter_map(|point| point.1).flat_map(|(_, (low, high))| [low, high]);
        let heights = Axis::covering(heights).in_hundredths(self.is_in_points(policy).then_some(""));
        let mut plot = Plot::new(Axis::between(0.0, 1.0).in_hundredths(Some("%")), heights);
        plot.estimates(Tone::Average, &points);
        let at_random = policy.curve.iter().filter_map(|point| {
            Some((point.budget, point.gain?.estimate - point.gain_over_random?.estimate))
        });
        plot.dashes(Tone::Muted, [(0.0, 0.0)].into_iter().chain(at_random));
        let [area, interval] = self.gain_figures(policy, policy.qini);
        html! {
            p {
                "This is the Qini curve. Units are ranked by what the model expects them to gain, and those at the top are moved from "
                (policy.actions[0].action) " to their best action. A ranking is worth having if its curve lies above the dashed line."
            }
            @let entry = format!("by the ranking, with {}s", self.interval_name());
            (plot.keyed(&[(Tone::Average, &entry), (Tone::Muted, "in random order"), (Tone::Warning, "the table cannot tell")]).render(220, [&self.gain_title(policy), "Share of the units that are moved"]))
            @if policy.qini.is_some() { p.caption { "The area between the two is " (area) ", with a " (self.interval_name()) " of " (interval) "." } }
        }
    }

    fn rule(&self, policy: &Policy, told: &[elsewise::Note]) -> Markup {
        html! {
            (alerts(&self.further_warnings(&policy.notes()).into_iter().filter(|note| !told.contains(note)).collect::<Vec<_>>()))
            table.rule-table {
                thead { tr { th { "When" } th { "Give" } th.figure { "Units" } } }
                tbody {
                    @for leaf in policy.rule.iter().flatten() {
                        tr { th scope="row" { (leaf.when) } td { (leaf.allotment.action) } td.figure { (percent(leaf.allotment.share)) } }
                    }
                }
            }
            p { (self.earnings("such a rule", policy).unwrap_or_default()) " " (policy.verdict()) }
        }
    }
}
