//! The checks and assumptions in plain words.

use elsewise::CouplingSource;

use super::Analysis;
use crate::number::{Digits, count, counted, fine_percent, percent};
use elsewise::internal::findings::Contrast;

impl Analysis {
    /// Whose intervals the coverage is of.
    pub(super) fn intervals_name(&self) -> &'static str {
        if self.fit.cross_fitted { "cross-fitted 90% intervals" } else { "90% intervals (not cross-fitted)" }
    }

    pub(super) fn coverage(&self) -> String {
        let ties = if self.is_binary() { ", counting a 0 or a 1 in part" } else { "" };
        format!(
            "{} of outcomes lie in their {}{ties}.",
            fine_percent(self.fit.scores.coverage),
            self.intervals_name()
        )
    }

    pub(super) fn score_name(&self) -> &'static str {
        if self.is_binary() { "Brier score" } else { "CRPS" }
    }

    pub(super) fn error(&self) -> String {
        let (digits, skill) = (Digits::of(self.fit.scores.crps, 3), self.fit.skill());
        format!(
            "The {} is {}, {} {} than the {} of one answer for all units.",
            self.score_name(),
            digits.show(self.fit.scores.crps),
            percent(skill.abs()),
            if skill >= 0.0 { "less" } else { "more" },
            digits.show(self.fit.baseline_crps)
        )
    }

    pub(super) fn overlap(&self, contrast: &Contrast) -> String {
        format!("{} of units are in support of both actions.", percent(contrast.average.supported))
    }

    pub(super) fn confounding(&self) -> String {
        if self.is_randomised {
            return "That holds by design, if the action was given at random as declared.".into();
        }
        if self.has_fixed_effects {
            return format!(
                "Fixed effects take out what is constant in a level. The evidence must hold all else that drove both the \
                 action and {}. The data cannot check this.",
                self.outcome
            );
        }
        let evidence = match &self.evidence[..] {
            [] => return "With no evidence columns, the action must have been given as if at random.".into(),
            [only] => format!("The one evidence column, {only},"),
            all => format!("The {} evidence columns", count(all.len())),
        };
        format!(
            "{evidence} must hold everything that drove both the action and {}, and nothing that the action changed. \
             The data cannot check this.",
            self.outcome
        )
    }

    pub(super) fn coupling_title(&self) -> &'static str {
        match self.coupling.source {
            CouplingSource::Calibrated => "The coupling comes from repeats",
            _ => "The coupling is declared, not learned",
        }
    }

    pub(super) fn coupling_meaning(&self) -> &'static str {
        "One record per unit cannot tell how much of what the evidence leaves unexplained would follow a unit to another action. \
         Single units' answers rest on this; the averages do not."
    }

    /// Says which figures come from a sample, if any do.
    pub(super) fn sampling(&self) -> Option<String> {
        let followed = self.unit_effects.as_ref().map(|effects| ("single units", effects.units));
        let averaged = if followed.is_some() { "curves and calibration" } else { "calibration" };
        let parts = followed
            .into_iter()
            .chain([(averaged, self.fit.scores.rows)])
            .filter(|(_, rows)| *rows < self.rows);
        let parts: Vec<String> =
            parts.map(|(what, rows)| format!("{} for {what}", counted(rows, "row"))).collect();
        let effects = if followed.is_some() { " Average effects use every row." } else { "" };
        (!parts.is_empty()).then(|| format!("A fixed sample is used: {}.{effects}", parts.join(", and ")))
    }

    pub(super) fn rows_used(&self) -> String {
        match self.rows_left_out {
            0 => count(self.rows),
            left_out => {
                format!("{}; {} more lacked an outcome or an action", count(self.rows), count(left_out))
            }
        }
    }
}
