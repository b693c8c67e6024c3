//! An outcome of two words, one of which counts as 1.

use elsewise::Result;
use elsewise::internal::Notation;

use super::survey::Survey;
use crate::message::{quoted, refuse};

/// The words for 0 and for 1, if the column is to have such. A later table may hold the numbers themselves.
pub(super) fn two_labels(name: &str, survey: &Survey, notation: &Notation) -> Result<Option<[String; 2]>> {
    let Notation::Labels(negative, positive) = notation else { return Ok(None) };
    let words = survey.spellings.words();
    let listed = || words.iter().take(5).map(|word| quoted(word)).collect::<Vec<_>>().join(", ");
    match (negative, &words[..]) {
        (Some(_), []) => Ok(None),
        (Some(negative), _)
            if survey.numbers.read == 0 && words.iter().all(|word| word == negative || word == positive) =>
        {
            Ok(Some([negative.clone(), positive.clone()]))
        }
        // Such as true and false, for a model of yes and no.
        (Some(_), _) if survey.truths.iter().sum::<usize>() == survey.filled => Ok(None),
        (Some(negative), _) => {
            refuse!(
                "column {name} holds {}, but the model knows only {} and {}",
                listed(),
                quoted(negative),
                quoted(positive)
            )
        }
        (None, _) if survey.numbers.read > 0 => {
            refuse!(
                "`positive` is for an outcome of two words, and {name} holds numbers: write them as 0 and 1"
            )
        }
        (None, [one, other]) if one == positive || other == positive => {
            Ok(Some([if one == positive { other } else { one }.to_string(), positive.clone()]))
        }
        (None, _) => refuse!(
            "`positive` must name one of two words, but it is {} and {name} holds {}",
            quoted(positive),
            listed()
        ),
    }
}
