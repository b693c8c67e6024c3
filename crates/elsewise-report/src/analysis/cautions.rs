//! The checks and assumptions in plain words.

use elsewise::{Note, NoteKind, Notes, Severity};

use super::Analysis;
use crate::number::{Digits, count, counted, fine_percent, percent};
use elsewise::internal::findings::Contrast;

/// What a warning stands beside.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Headline,
    Checks,
    WhatIf,
}

impl Place {
    pub(super) fn of(warning: &Note) -> Self {
        match warning.kind {
            NoteKind::Misfit => Self::Checks,
            NoteKind::NoEffect => Self::WhatIf,
            _ => Self::Headline,
        }
    }
}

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

    fn score_name(&self) -> &'static str {
        match self.is_binary() {
            true => "mean squared error of the predicted chances, or Brier score,",
            false if self.horizon.is_some() => {
                "mean distance from a prediction's whole distribution to the outcome, or CRPS, up to the horizon"
            }
            false => "mean distance from a prediction's whole distribution to the outcome, or CRPS,",
        }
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

    /// Explains the word.
    pub(super) fn coupling_meaning(&self) -> &'static str {
        "The answer rests on how much of what the evidence leaves unexplained would follow a unit to another action, which is \
         called the coupling. One record per unit cannot tell that. No average and no policy rests on it."
    }

    /// The warnings that spoil one part of the findings.
    pub(super) fn warnings_beside(&self, place: Place) -> impl Iterator<Item = &Note> {
        self.warnings.iter().filter(move |note| Place::of(note) == place)
    }

    /// Those of another finding's notes that warn, and that the headline has not told already.
    pub(super) fn further_warnings(&self, notes: &Notes) -> Vec<Note> {
        let warnings = notes.iter().filter(|note| note.severity > Severity::Info).map(Note::in_full);
        warnings.filter(|note| self.warnings.iter().all(|told| told != note)).collect()
    }

    /// Says which figures come from a sample, if any do.
    pub(super) fn sampling(&self) -> Option<String> {
        let followed = self.unit_effects.as_ref().map(|effects| ("single units", effects.units));
        let chosen = self.policy.as_ref().map(|advice| ("the policy", advice.rows));
        let averaged = if followed.is_some() { "curves and calibration" } else { "calibration" };
        let parts = followed
            .into_iter()
            .chain([(averaged, self.fit.scores.rows)])
            .chain(chosen)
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
