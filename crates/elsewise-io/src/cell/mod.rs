//! What the text of one cell means.

pub(crate) mod date;
pub(crate) mod formula;
pub(crate) mod number;
pub(crate) mod word;

use std::borrow::Cow;

/// A cell as its file holds it. Only true numbers have a variant of their own: workbooks and typed tables spell
/// out their dates, booleans and whole numbers, so that every format is read by the same rules.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Cell<'a> {
    Empty,
    Text(&'a str),
    Number(f64),
}

impl<'a> Cell<'a> {
    pub fn is_filled(self) -> bool {
        self != Self::Empty
    }

    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Empty => "".into(),
            Self::Text(text) => text.into(),
            Self::Number(value) => (value + 0.0).to_string().into(),
        }
    }

    pub fn is_among(self, words: &[String]) -> bool {
        words.iter().any(|word| match self {
            // A code such as -99 is also written -99.0.
            Self::Text(text) => {
                text == word || word.parse::<f64>().is_ok_and(|code| text.parse() == Ok(code))
            }
            Self::Number(value) => word.parse() == Ok(value),
            Self::Empty => false,
        })
    }

    /// Whether this is a number under either decimal mark.
    pub fn is_numeric(self) -> bool {
        match self {
            Self::Empty => false,
            Self::Text(text) => number::is_bare(text),
            Self::Number(_) => true,
        }
    }
}
