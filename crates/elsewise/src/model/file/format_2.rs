//! Reading a file of format 2, which told of a failed check only in a warning.

use crate::diagnostic::{Check, CheckName, Checks};
use crate::notes::{Note, NoteKind, Notes, Setting};

/// Each warning of the design is known by the setting that it names first.
pub(super) fn checks(notes: &Notes) -> Checks {
    let failure = |note: &Note| {
        let name = match (note.kind, note.setting?) {
            (NoteKind::Copies, _) => CheckName::Copies,
            (NoteKind::Design, Setting::Propensity) => CheckName::Split,
            (NoteKind::Design, Setting::Randomised) => CheckName::Randomisation,
            (NoteKind::Design, Setting::Cluster) => CheckName::Clusters,
            _ => return None,
        };
        Some(Check::failed(name, note.to_string()))
    };
    notes.iter().filter_map(failure).collect()
}
