//! Numbers for people to read.

/// Four significant digits, with an exponent only where plain digits would be long.
pub(crate) fn rounded(value: f64) -> String {
    let scientific = format!("{value:.3e}");
    if value != 0.0 && !(1e-4..1e9).contains(&value.abs()) {
        return scientific;
    }
    (scientific.parse().unwrap_or(value) + 0.0).to_string()
}

/// At most `most` multiples of 1, 2 or 5 times a power of ten that lie in a range, and their step.
pub fn round_values(low: f64, high: f64, most: usize) -> (Vec<f64>, f64) {
    let power = ((high - low) / most as f64).log10().floor() as i32;
    let multiples = |digit: i64| {
        let step = digit as f64 * 10f64.powi(power);
        let (first, last) = ((low / step - 1e-9).ceil(), (high / step + 1e-9).floor());
        // Parsing gives the nearest number to 0.3, which 3 × 0.1 is not.
        let value = |index: i64| format!("{}e{power}", index.checked_mul(digit)?).parse().ok();
        (last - first < most as f64).then(|| ((first as i64..=last as i64).filter_map(value).collect(), step))
    };
    [1, 2, 5, 10, 20].into_iter().find_map(multiples).unwrap_or((Vec::new(), 1.0))
}
