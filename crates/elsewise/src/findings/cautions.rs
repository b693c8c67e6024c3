//! What should give a reader pause before acting on the findings.

use super::Findings;
use crate::average::AverageEffect;
use crate::notes::{Note, NoteKind, Notes, Severity};
use crate::numeric::rounded;
use crate::settings::Estimator;

/// Coverage this far from 90%, and beyond chance, is worth a warning.
const COVERAGE_TOLERANCE: f64 = 0.03;
/// A model that misses the average effect by this share of it, and beyond chance, is worth a warning.
const MATERIAL_GAP: f64 = 0.1;

impl Findings {
    /// `of_the_fit` are the notes on the table and the fit.
    pub(super) fn cautions(&self, of_the_fit: &Notes) -> Notes {
        let mut notes = Notes::default();
        if let Some((_, main)) = self.main_effect() {
            let of_the_average =
                AverageEffect::notes_on_all(&[std::slice::from_ref(&main.asked), &main.groups].concat());
            // A check is told as the average words it.
            let is_a_check =
                |note: &Note| self.checks.iter().any(|check| note.to_string().starts_with(&check.text));
            let of_the_design = of_the_fit
                .iter()
                .filter(|note| (note.kind == NoteKind::Design && !is_a_check(note)) || note.is_a_trap());
            notes.extend(
                of_the_average
                    .iter()
                    .chain(of_the_design)
                    .filter(|note| note.severity > Severity::Info)
                    .map(Note::in_full),
            );
            notes.extend(misfit(&main.average));
        }
        if !self.fit.cross_fitted {
            let text = "This model is not cross-fitted, so on its training rows the scores flatter it and the \
                        intervals are too sure. Fit with `members=6`.";
            notes.add(Note::new(NoteKind::NotCrossFitted, text));
        }
        let (coverage, rows) = (self.fit.scores.coverage, self.fit.scores.rows as f64);
        if !self.is_binary()
            && (coverage - 0.9).abs() > COVERAGE_TOLERANCE.max(3.0 * (0.9 * 0.1 / rows).sqrt())
        {
            let fault = if coverage < 0.9 { "narrow" } else { "wide" };
            let text = format!(
                "Single units' intervals are too {fault}: those for 90% hold {:.0}%.",
                100.0 * coverage
            );
            notes.add(Note::new(NoteKind::Misfit, text));
        }
        notes
    }
}

/// Single units' effects come from the model alone, so they share any bias that its average shows.
fn misfit(average: &AverageEffect) -> Option<Note> {
    let (low, high) = average.interval.filter(|_| average.estimator == Estimator::Dml)?;
    let is_far = (average.modelled - average.estimate).abs() > MATERIAL_GAP * average.estimate.abs();
    let text = format!(
        "The model's own average, {}, lies outside the confidence interval. Trust the average more than the effects on \
         single units, which come from the model alone.",
        rounded(average.modelled)
    );
    (is_far && !(low..=high).contains(&average.modelled)).then(|| Note::new(NoteKind::Misfit, text))
}
