//! Whether training saw units like this one under actions like this one.

use crate::data::Encoding;
use crate::notes::{Note, NoteKind};
use crate::table::Column;

/// Below this share of units in support, an average is mostly extrapolation.
pub(crate) const ENOUGH_SUPPORT: f64 = 0.5;

/// An action is out of support if such a unit is this much less likely to get it than units are overall.
/// For an even split between two treatments, that is the customary propensity of 0.05.
pub(crate) const LEAST_RELATIVE_CHANCE: f64 = 0.1;

/// `class_chances` holds each action column's classes, one column after another.
pub(crate) fn in_support(encoding: &Encoding, action: &[f64], mut class_chances: &[f64]) -> bool {
    encoding.actions.iter().zip(action).all(|(column, &value)| {
        let chances = class_chances.split_off(..column.classes.len()).unwrap_or_default();
        if !column.is_in_range(value) {
            return false;
        }
        // A value between two treatments leans on both.
        let class = column.class(value);
        let last = if column.discrete && column.classes[class] != value { class + 1 } else { class };
        (class..=last.min(chances.len() - 1))
            .all(|class| chances[class] >= LEAST_RELATIVE_CHANCE * column.class_shares[class])
    })
}

/// The column `in_support`, and the warning that counts the answers outside it.
pub(crate) fn support_column(flags: Vec<bool>) -> ((String, Column), Note) {
    let text = "are outside the support (in_support is false): training saw few or no such units under that \
                action, so these are extrapolations";
    let outside = flags.iter().filter(|&&in_support| !in_support).count();
    let note = Note::new(NoteKind::Support, text).counting(outside, "answer", Some(flags.len()));
    (("in_support".into(), Column::Flags(flags)), note)
}
