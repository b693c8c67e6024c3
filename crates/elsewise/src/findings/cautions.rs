//! What should give a reader pause before acting on the findings.

use super::Findings;
use super::sweep::GOOD_OVERLAP;
use crate::estimate::AverageEffect;
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::rounded;

/// Coverage this far from 90%, and beyond chance, is worth a warning.
const COVERAGE_TOLERANCE: f64 = 0.03;
/// A model that misses the average effect by this share of it, and beyond chance, is worth a warning.
const MATERIAL_GAP: f64 = 0.1;

impl Findings {
    pub(super) fn cautions(&self) -> Notes {
        let mut notes = Notes::default();
        if let Some((_, main)) = self.main_effect() {
            notes.extend(self.about_the_average(&main.average));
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

    fn about_the_average(&self, average: &AverageEffect) -> Vec<Note> {
        let mut notes = Vec::new();
        if average.supported < GOOD_OVERLAP {
            let text = format!(
                "Poor overlap: for {:.0}% of units, hardly any similar unit got one of the two actions. \
                 That part of the effect is extrapolated, and the interval does not allow for it.",
                100.0 * (1.0 - average.supported)
            );
            notes.push(Note::new(NoteKind::Support, text));
        }
        let Some((low, high)) = average.interval else {
            let text = "This average comes from the model alone: too few units got these actions to correct it \
                        or to give it an interval.";
            notes.push(Note::new(NoteKind::Support, text));
            return notes;
        };
        // Single units' effects come from the model alone, so they share any bias that its average shows.
        let is_far = (average.modelled - average.estimate).abs() > MATERIAL_GAP * average.estimate.abs();
        if is_far && !(low..=high).contains(&average.modelled) {
            let text = format!(
                "The model's own average, {}, lies outside the confidence interval. Trust the average more than \
                 the effects on single units, which come from the model alone.",
                rounded(average.modelled)
            );
            notes.push(Note::new(NoteKind::Misfit, text));
        }
        notes
    }
}
