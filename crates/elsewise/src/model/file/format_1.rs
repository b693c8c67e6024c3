//! Reading a file of format 1. Its description is read by the present types, whose defaults and aliases say what
//! it left unsaid.

use safetensors::{SafeTensorError, SafeTensors};

use super::parts::{Parts, StoredMember};
use super::words;
use crate::crossfit::CrossFit;
use crate::data::{Coding, Variable};
use crate::model::Description;
use crate::notes::{Note, NoteKind, Notes};
use crate::spelling::{Spelling, Spellings, Ticks};

/// All members share the description's network, and each has an assignment network or none has.
pub(super) fn parts(description: &Description, tensors: &SafeTensors) -> Result<Parts, SafeTensorError> {
    let rows = |name: &str| -> Result<Vec<StoredMember>, SafeTensorError> {
        let tensor = tensors.tensor(name)?;
        let width = tensor.shape().last().map_or(1, |&width| width.max(1));
        let member = |row: &[f32]| StoredMember { spec: None, parameters: row.to_vec() };
        Ok(words(tensor.data(), f32::from_le_bytes).chunks(width).map(member).collect())
    };
    let classifier =
        CrossFit { members: rows("assignment")?, cross_fitted: description.training.cross_fitted };
    let classifier = Some(classifier).filter(|one| !one.members.is_empty());
    Ok(Parts { members: rows("members")?, classifier, ..Parts::default() })
}

/// Its durations were days if they came from Python, and counts of the file's unit if they came from Parquet.
/// Only their size tells which.
pub(super) fn spellings(description: &Description) -> Spellings {
    /// All that 64 bits of nanoseconds hold.
    const MOST_DAYS: f64 = 106_752.0;
    let Description { encoding, outcome_scale, roles, .. } = description;
    let inputs = encoding.own_evidence().iter().chain(encoding.actions.iter().map(|action| &action.variable));
    let sizes = inputs.filter_map(|Variable { name, coding, .. }| match coding {
        Coding::Numbers(scale) => {
            Some((name, scale.knots.iter().fold(0.0, |size, knot| knot.abs().max(size))))
        }
        _ => None,
    });
    let spelling = |(name, size): (&String, f64)| {
        let ticks = Some(if size > MOST_DAYS { Ticks::Surely } else { Ticks::Perhaps });
        (name.clone(), Spelling { ticks, ..Spelling::default() })
    };
    sizes.chain([(&roles.outcome, outcome_scale.centre.abs() + outcome_scale.spread)]).map(spelling).collect()
}

/// Its notes are bare sentences, in the command line's spelling.
pub(super) fn typed(lines: &[String]) -> Notes {
    let note = |line: &String| {
        let flags = ["outcome-type", "bounds", "whiten", "ignore", "id"];
        let respelled = |text: String, flag: &str| {
            text.replace(&format!(" --{flag}"), &format!(" `{}`", flag.replace('-', "_")))
        };
        let text = flags.into_iter().fold(line.clone(), respelled);
        match text.strip_prefix("warning: ") {
            Some(warning) => Note::new(NoteKind::Role, warning),
            None if text.contains(" left out for ") => Note::new(NoteKind::RowsLeftOut, text),
            None if text.starts_with('\'') => Note::new(NoteKind::Guess, text),
            None => Note::new(NoteKind::Explanation, text),
        }
    };
    lines.iter().map(note).collect()
}
