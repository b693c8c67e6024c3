//! Words with a meaning of their own: no value, true and false, and the label of a row of totals.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// What programs write for a missing value, in any column.
pub(crate) const MISSING: [&str; 11] =
    ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N"];

pub(crate) fn is_missing(text: &str) -> bool {
    MISSING.contains(&text)
}

/// What a spreadsheet shows for a formula that failed.
pub(crate) fn is_an_error(text: &str) -> bool {
    matches!(text, "#REF!" | "#DIV/0!" | "#VALUE!" | "#NAME?" | "#NUM!" | "#NULL!" | "#SPILL!" | "#CALC!")
}

/// What stands for a missing number, but could be the name of a category.
pub(crate) fn is_placeholder(text: &str) -> bool {
    matches!(text, "None" | "-" | "--" | "–" | "—" | "." | ".." | "?")
        || is_among(text, &["na", "n/a", "n.a.", "nan", "-nan", "null"])
}

/// `true` or `false` themselves, in any letter case.
pub(crate) fn true_or_false(text: &str) -> Option<bool> {
    [(true, "true"), (false, "false")]
        .into_iter()
        .find_map(|(truth, word)| text.eq_ignore_ascii_case(word).then_some(truth))
}

/// Any of the words that spreadsheets and people use for true and false.
pub(crate) fn truth(text: &str) -> Option<bool> {
    if is_among(text, &["true", "t", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "vero"]) {
        Some(true)
    } else {
        is_among(text, &["false", "f", "no", "n", "falsch", "faux", "falso"]).then_some(false)
    }
}

pub(crate) fn is_total(text: &str) -> bool {
    const WORDS: &[&str] =
        &["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "合计", "总计", "合計"];
    is_among(text.trim_end_matches(':'), WORDS)
}

/// One spelling for texts that look the same: macOS stores accented letters in two parts, and text pasted
/// from the web has no-break spaces.
pub(crate) fn normalised(text: &str) -> Cow<'_, str> {
    const NO_BREAK_SPACES: [char; 2] = ['\u{a0}', '\u{202f}'];
    if text.is_ascii() || (is_nfc(text) && !text.contains(NO_BREAK_SPACES)) {
        return text.into();
    }
    text.replace(NO_BREAK_SPACES, " ").nfc().collect::<String>().into()
}

fn is_among(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}
