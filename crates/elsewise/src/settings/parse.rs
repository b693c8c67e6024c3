//! Settings as a command line writes them.

use std::ffi::OsStr;
use std::str::FromStr;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, Command};

use crate::error::Error;

pub(super) fn bounds(text: &str) -> Result<(Option<f64>, Option<f64>), &'static str> {
    const FORM: &str = "write LO,HI such as 0,100 or 0,inf, or `none`";
    let side = |text: &str, open: f64| match text.trim() {
        "" | "none" => Ok(None),
        number => match number.parse::<f64>() {
            Ok(bound) if bound == open => Ok(None),
            Ok(bound) if bound.is_finite() => Ok(Some(bound)),
            _ => Err(FORM),
        },
    };
    let (low, high) = if text == "none" { ("", "") } else { text.split_once(',').ok_or(FORM)? };
    Ok((side(low, f64::NEG_INFINITY)?, side(high, f64::INFINITY)?))
}

pub(super) fn loading(text: &str) -> Result<(f64, f64), &'static str> {
    let (low, high) = text.split_once(',').unwrap_or((text, text));
    low.trim().parse().ok().zip(high.trim().parse().ok()).ok_or("write LO,HI such as 0.5,1.5")
}

/// Parses a named choice, and lists the names in help and completions.
#[derive(Clone)]
pub struct Named<T: 'static>(pub(super) &'static [T]);

impl<T> TypedValueParser for Named<T>
where
    T: FromStr<Err = Error> + Into<&'static str> + Copy + Send + Sync,
{
    type Value = T;

    fn parse_ref(&self, command: &Command, flag: Option<&Arg>, value: &OsStr) -> Result<T, clap::Error> {
        T::from_str.parse_ref(command, flag, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(|&choice| PossibleValue::new(choice.into()))))
    }
}
