//! The cases in which a policy is made but not judged.

use crate::counterfactual::{Criterion, Goal, Units};
use crate::notes::{Note, NoteKind};

/// Why the records cannot judge a policy, if they cannot.
pub(super) fn obstacle(units: &Units, goal: &Goal) -> Option<Note> {
    let model = &units.model;
    let (kind, text) = if (0..units.len()).all(|unit| units.records_of(unit).is_empty()) {
        (
            NoteKind::Explanation,
            "no row has an action and an outcome, so the policy is not judged, and expected_gain is only the model's own figure",
        )
    } else if !model.roles().within.is_empty() {
        (
            NoteKind::Design,
            "fixed effects tell the average inside the levels, and not whose effect is larger, so the policy is not judged",
        )
    } else if model.horizon().is_some() && matches!(goal.criterion, Criterion::ChanceAbove(_)) {
        (NoteKind::Design, "with censored times or a `horizon`, only a goal of the mean is judged")
    } else if !model.training().cross_fitted && units.folds.iter().any(Option::is_some) {
        (
            NoteKind::NotCrossFitted,
            "this model is not cross-fitted, so its training rows cannot judge its policy: fit with `members=6`, or use other rows",
        )
    } else {
        return None;
    };
    Some(Note::new(kind, text))
}
