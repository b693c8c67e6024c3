//! The library's messages, in Python's spelling.

use std::fmt::Display;

use elsewise::{Note, NoteKind, Notes, Setting, Severity, respell};
use pyo3::prelude::*;

use crate::json;

/// A message with each setting that it names spelled as a parameter.
pub fn with_parameters(message: impl Display) -> String {
    respell(&message.to_string(), |setting, value| {
        let name = match setting {
            Setting::Seed => "random_state",
            Setting::From => "from_",
            Setting::Weight => "sample_weight",
            other => other.name(),
        };
        match value {
            None => format!("`{name}`"),
            Some(number) if number.parse::<f64>().is_ok() => format!("`{name}={number}`"),
            Some(word) => format!("`{name}={word:?}`"),
        }
    })
}

/// Each note's sentence, its line in a list of notes, and the class of its warning if it is one.
pub type Told = Vec<(String, String, Option<&'static str>)>;

pub fn told(notes: &Notes) -> Told {
    let one = |(note, line): (&Note, String)| {
        let class = match note.kind {
            NoteKind::Support => "SupportWarning",
            NoteKind::Hindsight => "HindsightWarning",
            _ => "DataWarning",
        };
        (with_parameters(note), with_parameters(line), (note.severity > Severity::Info).then_some(class))
    };
    notes.iter().zip(notes.lines()).map(one).collect()
}

/// The same, from the JSON of a result's typed notes.
#[pyfunction]
pub fn notes(typed: &str) -> PyResult<Told> {
    Ok(told(&json::parse(typed)?))
}
