//! Numbers for people to read.

/// Four significant digits, with an exponent only where plain digits would be long.
pub(crate) fn rounded(value: f64) -> String {
    let scientific = format!("{value:.3e}");
    if value != 0.0 && !(1e-4..1e9).contains(&value.abs()) {
        return scientific;
    }
    (scientific.parse().unwrap_or(value) + 0.0).to_string()
}
