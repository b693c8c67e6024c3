//! An encoding that was named or guessed, for every kind of file that has text.

use elsewise::{Note, Result};
use encoding_rs::Encoding;

use crate::message::{guess, quoted, refuse};

/// The detector is slow, and sure of itself long before this many bytes.
pub(super) const DETECTOR_BYTES: usize = 1 << 18;

pub(super) fn named_encoding(label: &str) -> Result<&'static Encoding> {
    match Encoding::for_label_no_replacement(label.as_bytes()) {
        Some(encoding) => Ok(encoding),
        None => refuse!(
            "there is no encoding {}: give --encoding a name that web browsers know, spelled as in \
             utf-8, utf-16le, utf-16be, latin1, windows-1252, gbk or shift_jis",
            quoted(label)
        ),
    }
}

pub(super) fn guessed_encoding(found: &'static Encoding) -> Note {
    guess(format!("read as {} text (--encoding says otherwise)", found.name()))
}
