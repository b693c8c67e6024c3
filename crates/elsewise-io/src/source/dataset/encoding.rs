//! The encoding of a file that does not state its own.

use std::fmt::Display;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use elsewise::{Notes, Result};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use crate::message::refuse;
use crate::source::encodings::{DETECTOR_BYTES, guessed_encoding};
use crate::source::guarded;

/// Gives each byte a letter of its own, so that the bytes can be had back from the text.
pub(super) const BYTE_FOR_BYTE: &Encoding = WINDOWS_1252;

/// Those of a file's texts that tell its encoding, read [`BYTE_FOR_BYTE`].
#[derive(Default)]
pub(super) struct Sample(String);

impl Sample {
    pub fn add(&mut self, text: &str) {
        if !text.is_ascii() && self.0.len() < DETECTOR_BYTES {
            self.0.extend([text, "\n"]);
        }
    }

    pub fn likeliest(&self, notes: &mut Notes) -> &'static Encoding {
        let (bytes, ..) = BYTE_FOR_BYTE.encode(&self.0);
        if str::from_utf8(&bytes).is_ok() {
            return UTF_8;
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&bytes, true);
        let found = detector.guess(None, Utf8Detection::Deny);
        notes.add(guessed_encoding(found));
        found
    }
}

/// As [`guarded`], for a library that fails on text in another encoding than it was given.
pub(super) fn decoded<T, E: Display>(
    format: &str,
    encoding: &'static Encoding,
    call: impl FnOnce() -> std::result::Result<T, E>,
) -> Result<T> {
    let outcome = guarded(format, call);
    let is_of_text = |message: String| message.contains("encoding") || message.contains("decode");
    if outcome.as_ref().is_err_and(|error| is_of_text(error.to_string())) {
        refuse!(
            "the {format} file has text that is not {}: name its encoding with --encoding, or if it is damaged, \
             copy or export it again",
            encoding.name()
        );
    }
    outcome
}
