//! The page of an analysis: the finding first, then what stands behind it.

mod averages;
mod checks;
mod confounding;
mod units;

use maud::{Markup, html};

use super::Analysis;
use super::wording::capitalised;
use crate::chart::Axis;
use crate::number::{Digits, fine_percent, percent};
use crate::page::{bullets, document, facts, key_figures, section};
use elsewise::internal::findings::Sweep;

/// With more evidence columns than this, the rest are only counted.
const MOST_NAMED: usize = 40;

impl Analysis {
    /// One self-contained page.
    pub fn html(&self) -> String {
        let body = html! {
            (self.opening())
            @if let (Some((sweep, contrast)), Some(effects)) = (self.main_effect(), &self.unit_effects) {
                (section("effects", "The average, and single units", &self.spread(sweep, contrast, effects)))
                (section("averages", &format!("If {} got the same action", sweep.among.in_words()), &self.averages()))
                (section("units", "What a unit's own record adds", &self.fan_charts(sweep)))
                (section("sensitivity", "How much rests on the coupling", &self.sensitivity(effects)))
                (section("calibration", "Are the predictions honest?", &self.calibration()))
                (section("overlap", "Did similar units get each action?", &self.overlap_charts(contrast)))
                @if let Some(balance) = &self.balance { (section("balance", "Are the groups alike?", &confounding::balance(balance))) }
                @if let Some(found) = &self.sensitivity { (section("confounding", "What if a confounder is hidden?", &self.contours(found, contrast))) }
                (section("assumptions", "What is assumed", &self.assumptions()))
            } @else {
                (section("units", "A few units and their predictions", &self.predictions()))
                (section("calibration", "Are the predictions honest?", &self.calibration()))
            }
            (section("method", "Data and model", &self.method()))
        };
        document(&self.subject(), &self.finding, &body)
    }

    fn opening(&self) -> Markup {
        let scores = &self.fit.scores;
        let coverage = format!("of outcomes lie in their {}", self.intervals_name());
        let coverage = ("Coverage", fine_percent(scores.coverage), coverage);
        let warnings = html! { @for warning in self.warnings.iter() { p.alert { (warning.to_string()) } } };
        let (Some((sweep, contrast)), Some(effects)) = (self.main_effect(), &self.unit_effects) else {
            let digits = Digits::of(scores.crps, 3);
            let baseline =
                format!("against {} for one answer for all units", digits.show(self.fit.baseline_crps));
            return html! {
                p.lead { "No action was named, so this is a prediction. It says nothing of what a change would do." }
                (warnings)
                (key_figures(&[(self.score_name(), digits.show(scores.crps), baseline), coverage]))
            };
        };
        let (average, sentence) = (&contrast.average, self.effect_sentence(sweep, contrast));
        html! {
            p.lead {
                @if sentence != self.finding { (sentence) " " }
                "This assumes no hidden confounding. What it means for any one unit is far less certain, "
                "and also rests on the coupling: how much of a unit's unexplained outcome would follow it to another action."
            }
            (warnings)
            (key_figures(&[
                ("Average effect", self.effect_figure(contrast), self.confidence(contrast)),
                (
                    "Single units",
                    self.unit_digits().bare().range(effects.spread.middle),
                    format!("holds nine in ten units' {} effects{}", self.centre_name(), if self.is_binary() { ", in points" } else { "" }),
                ),
                coverage,
                ("Overlap", percent(average.supported), "of units are in support of both actions".into()),
            ]))
        }
    }

    fn assumptions(&self) -> Markup {
        html! {
            .columns.cards {
                .card {
                    h3 { "No hidden confounding" }
                    p { (self.confounding()) }
                    p { "It holds by design if the action was randomised. If it fails, every effect here may be biased, and no interval allows for that." }
                }
                .card {
                    h3 { (self.coupling_title()) }
                    p { (self.coupling_meaning()) }
                    p {
                        (capitalised(&self.coupling.to_string())) ". "
                        "If some units were measured more than once, " code { "elsewise calibrate" } " estimates it from them."
                    }
                }
            }
        }
    }

    fn method(&self) -> Markup {
        let named = self.evidence[..self.evidence.len().min(MOST_NAMED)].join(", ");
        let evidence = match self.evidence.len() {
            0 => "none".into(),
            1..=MOST_NAMED => named,
            all => format!("{named} and {} more", all - MOST_NAMED),
        };
        let mut known = vec![
            ("Outcome", format!("{} ({})", self.outcome, self.outcome_type)),
            ("Evidence", evidence),
            ("Rows", self.rows_used()),
            ("Model", self.model.clone()),
        ];
        let stages: Vec<String> = self
            .stages
            .iter()
            .map(|(name, learners)| format!("{}: {learners}.", capitalised(name)))
            .collect();
        known.extend((!stages.is_empty()).then(|| ("Learners", stages.join(" "))));
        known.extend(self.design.iter().map(|design| ("Design", design.clone())));
        known.extend(self.sampling().map(|sentence| ("Sample", sentence)));
        html! { (facts(&known)) .caption { (bullets(&self.notes)) } }
    }

    /// What follows a chance on an axis, if the outcome is 0 or 1.
    fn chance_suffix(&self, suffix: &'static str) -> Option<&'static str> {
        self.is_binary().then_some(suffix)
    }
}

/// Where a sweep's points lie along a chart.
struct Layout {
    axis: Axis,
    places: Vec<f64>,
}

impl Layout {
    /// Doses keep their distances, unless a few of them would take most of the width.
    /// `room` is the number of characters that fit along the axis.
    fn of(sweep: &Sweep, room: usize) -> Self {
        let is_even = |doses: &&Vec<f64>| {
            let (first, last) = (doses[0], doses[doses.len() - 1]);
            (0.2..=0.8).contains(&((doses[doses.len() / 2] - first) / (last - first)))
        };
        if let Some(doses) = sweep.doses.as_ref().filter(is_even) {
            return Self { axis: Axis::covering(doses.iter().copied()), places: doses.clone() };
        }
        let labels: Vec<&str> = sweep.points.iter().map(|point| point.label.as_str()).collect();
        Self { axis: Axis::slots(&labels, room), places: (0..labels.len()).map(|slot| slot as f64).collect() }
    }

    /// The place of any dose within the sweep's range.
    fn place(&self, doses: &[f64], dose: f64) -> Option<f64> {
        let below = doses.windows(2).position(|pair| (pair[0]..=pair[1]).contains(&dose))?;
        let along = (dose - doses[below]) / (doses[below + 1] - doses[below]);
        Some(self.places[below] + along * (self.places[below + 1] - self.places[below]))
    }
}
