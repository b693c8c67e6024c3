//! Keeps text from being run by a spreadsheet: `=1+1` is written `'=1+1`, and read back as it was.

/// Whether the text must be written behind an apostrophe. Text that already looks guarded is guarded again,
/// which makes [`unguard`] an exact inverse.
pub(crate) fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    let is_number = || bare.parse::<f64>().is_ok_and(f64::is_finite);
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && bare.len() > 1 && !is_number()
}

pub(crate) fn unguard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}
