//! The page of an analysis, in the order in which one who must decide asks.

mod averages;
mod checks;
mod confounding;
mod survival;
mod targeting;
mod units;

use maud::{Markup, html};

use super::Analysis;
use super::cautions::Place;
use super::wording::SweepWording;
use crate::brief::{self, Brief};
use crate::chart::Axis;
use crate::labels::Labels;
use crate::number::{Digits, count, fine_percent};
use crate::page::{alerts, bullets, check_list, facts, headed, key_figures, part, section, tiles};
use crate::study::arms;
use crate::words::capitalised;
use elsewise::CouplingSource;
use elsewise::internal::findings::{Advice, Contrast, Sweep, UnitEffects};

/// With more evidence columns than this, the rest are only counted.
const MOST_NAMED: usize = 40;

impl Analysis {
    /// One self-contained page.
    pub fn html(&self) -> String {
        let body = html! {
            @if let (Some((sweep, contrast)), Some(effects)) = (self.main_effect(), &self.unit_effects) {
                (self.opening(sweep, contrast))
                (section("averages", "Does it work?", &self.does_it_work(sweep, contrast)))
                (section("heterogeneity", "For whom?", &self.for_whom(sweep)))
                @if let Some(advice) = &self.policy { (section("policy", "What should we do, and what will it earn?", &self.what_to_do(advice))) }
                (section("trust", "How far can we trust this?", &self.trust(contrast)))
                (section("whatif", "One unit's what-if", &self.what_if(sweep, effects)))
            } @else {
                (self.opening_of_a_prediction())
                @if !self.fans.is_empty() { (section("units", "A few units and their predictions", &self.predictions())) }
                (section("calibration", "Are the predictions honest?", &self.calibration()))
            }
            (section("method", "Data and model", &self.method()))
        };
        headed(
            &self.subject(),
            self.wording.title.as_deref(),
            &html! { h1.doubtful[self.is_in_doubt()] { (self.finding) } },
            &body,
        )
    }

    fn coverage_tile(&self) -> (&'static str, String, String) {
        (
            "Coverage",
            fine_percent(self.fit.scores.coverage),
            format!("of outcomes lie in their {}", self.intervals_name()),
        )
    }

    fn opening_of_a_prediction(&self) -> Markup {
        let digits = Digits::of(self.fit.scores.crps, 3);
        let baseline =
            format!("against {} for one answer for all units", digits.show(self.fit.baseline_crps));
        html! {
            p.lead { "No action was named, so this is a prediction. It says nothing of what a change would do." }
            (alerts(self.warnings.iter()))
            (key_figures(&[("Error", digits.show(self.fit.scores.crps), baseline), self.coverage_tile()]))
        }
    }

    fn opening(&self, sweep: &Sweep, contrast: &Contrast) -> Markup {
        let sentence = self.effect_sentence(sweep, contrast);
        let mut figures = vec![("Average effect", self.effect_figure(contrast), self.confidence(contrast))];
        figures.push(targeting::tile(&self.heterogeneity));
        figures.extend(self.policy.iter().filter_map(|advice| self.gain_tile(advice)));
        let advice = |Advice { policy, .. }: &Advice| match policy.value {
            Some(_) => {
                format!("If the aim is {}: {}", self.aim_in_words(policy), self.recommendation(policy))
            }
            None => self.recommendation(policy),
        };
        let has_losses = self.arms.iter().map(|arm| arm.units).sum::<u64>() > self.rows as u64;
        let brief = Brief {
            certainty: brief::certainty(&contrast.asked, self.asked_digits(contrast)),
            assumption: if self.is_randomised { brief::AT_RANDOM } else { brief::NOTHING_HIDDEN },
            advice: self.policy.as_ref().map(advice),
            warnings: self.warnings_beside(Place::Headline).count(),
        };
        html! {
            @if !self.finding.ends_with(&sentence) { p.lead { (sentence) } }
            (brief)
            (tiles(&figures, self.is_in_doubt()))
            @if !self.arms.is_empty() {
                p {
                    b { "Units by " (sweep.name()) ": " } (arms::sizes(&self.arms)) "."
                    @if has_losses { " Of these, " (count(self.rows)) " have an outcome." }
                }
            }
            (alerts(self.warnings_beside(Place::Headline)))
        }
    }

    fn does_it_work(&self, sweep: &Sweep, contrast: &Contrast) -> Markup {
        let (average, digits) = (&contrast.average, self.effect_digits(contrast));
        html! {
            (self.averages())
            p.caption {
                "For " (self.change(sweep, contrast)) ". "
                @if average.interval.is_some() { "Method of the average: " (average.method) ". " }
                @if let Some(modelled) = contrast.asked.modelled_to_show().and(average.modelled_to_show()) {
                    "The model's own " (self.modelled_name()) " is " (digits.signed(modelled)) "."
                }
            }
            @for tested in &self.interactions {
                @if let Some(words) = arms::interaction_words(tested) { p { (tested.term) ", by " (tested.by) ": " (words) "." } }
            }
            @if !self.survival.is_empty() { (part("survival", "Survival by action", &self.survival_curves())) }
        }
    }

    fn trust(&self, contrast: &Contrast) -> Markup {
        html! {
            p { "Every effect here assumes no hidden confounding. " (self.confounding()) " If that fails, no interval allows for it." }
            @if let Some(found) = self.sensitivity.as_ref().filter(|_| !self.is_randomised) { (part("confounding", "What if a confounder is hidden?", &self.contours(found, contrast))) }
            (part("checks", "What was checked?", &check_list(&self.checks)))
            @if !self.arms.is_empty() { (part("arms", "Who was in each arm?", &arms::table_one(&self.arms, &self.table_one))) }
            @if !self.is_randomised || self.is_in_doubt() { (part("overlap", "Did similar units get each action?", &self.overlap_charts(contrast))) }
            @if let Some(balance) = self.balance.as_ref().filter(|_| !self.is_randomised || self.arms.is_empty()) { (part("balance", "Are the groups alike?", &confounding::balance(balance))) }
            (part("calibration", "Are the predictions honest?", &self.calibration()))
        }
    }

    fn what_if(&self, sweep: &Sweep, effects: &UnitEffects) -> Markup {
        html! {
            p {
                "This part looks back: given the outcome that a unit had, what would it have had under another action? "
                "That is hindsight, and no guide to whom to treat. " (self.coupling_meaning())
            }
            p {
                (capitalised(&self.coupling.to_string())) "."
                @if self.coupling.any_coupling { " A unit's intervals hold under any other coupling too." }
                @if self.coupling.source != CouplingSource::Calibrated {
                    " If some units were measured more than once, " code { "elsewise calibrate" } " estimates it from them."
                }
            }
            (alerts(self.warnings_beside(Place::WhatIf)))
            @if !self.fans.is_empty() { (part("units", "What a unit's own record adds", &self.fan_charts(sweep))) }
            @if !self.is_withheld() { (part("sensitivity", "How much rests on the coupling", &self.sensitivity(effects))) }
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
        known.extend(Labels(&self.wording).fact());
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
