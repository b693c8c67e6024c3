//! Telling which answers lie outside the support.

use crate::notes::{Note, NoteKind};
use crate::table::Column;

/// The column `in_support`, and the warning that counts the answers outside it.
pub(crate) fn support_column(flags: Vec<bool>) -> ((String, Column), Note) {
    let text = "are outside the support (in_support is false): training saw few or no such units under that \
                action, so these are extrapolations";
    let outside = flags.iter().filter(|&&in_support| !in_support).count();
    let note = Note::new(NoteKind::Support, text).counting(outside, "answer", Some(flags.len()));
    (("in_support".into(), Column::Flags(flags)), note)
}
