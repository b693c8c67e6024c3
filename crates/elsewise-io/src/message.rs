//! The pieces that refusals and notes are made of.

use std::fmt::Display;

use elsewise::{Error, Note, NoteKind};

/// Returns early with an [`Error::Input`].
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err(elsewise::Error::Input(format!($($message)*)))
    };
}
pub(crate) use refuse;

/// A user's text in quotes, cut short, and with nothing in it that a terminal would obey.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN: usize = 60;
    let mut shown = String::from("'");
    for (count, letter) in text.chars().enumerate() {
        if count == SHOWN {
            shown.push('…');
            break;
        } else if letter.is_control() {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown + "'"
}

pub(crate) fn guess(text: String) -> Note {
    Note::new(NoteKind::Guess, text)
}

/// "1 cell", "2 cells".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The refusal of a file that a format's own library cannot read.
pub(crate) fn damaged(format: &str, cause: impl Display) -> Error {
    Error::Input(format!("the {format} file is damaged or cut short ({cause}): copy or export it again"))
}

/// Puts the file's name before a message.
pub(crate) fn in_file(name: &str, error: Error) -> Error {
    match error {
        Error::Input(message) => Error::Input(format!("{name}: {message}")),
        Error::Failed(message) => Error::Failed(format!("{name}: {message}")),
        other => other,
    }
}
