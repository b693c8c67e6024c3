//! Numbers for people to read.

/// Four significant digits, with an exponent only where plain digits would be long.
pub(crate) fn rounded(value: f64) -> String {
    let scientific = format!("{value:.3e}");
    if value != 0.0 && !(1e-4..1e9).contains(&value.abs()) {
        return scientific;
    }
    (scientific.parse().unwrap_or(value) + 0.0).to_string()
}

/// To the second digit of an interval's half-width, or to whole numbers.
pub(crate) fn rounded_by(value: f64, (low, high): (f64, f64)) -> String {
    let decimals = (1.0 - (0.5 * (high - low)).log10().floor()).max(0.0);
    if !(decimals <= 6.0 && value.abs() < 1e9 && (high - low).is_finite()) {
        return rounded(value);
    }
    let factor = 10f64.powf(decimals);
    format!("{:.*}", decimals as usize, (value * factor).round() / factor + 0.0)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_decides_how_many_digits_are_shown() {
        for (value, interval, shown) in [
            (3.4352, (2.47, 4.401), "3.44"),
            (4.483, (1.742, 7.224), "4.5"),
            (1658.4, (336.0, 2979.0), "1658"),
            (-0.001, (-0.5, 0.5), "0.00"),
            (12_345.678, (12_345.67, 12_345.69), "12345.678"),
            (0.123_456, (0.123_456, 0.123_456), "0.1235"),
            (2.0, (0.0, f64::INFINITY), "2"),
        ] {
            assert_eq!(rounded_by(value, interval), shown);
        }
    }
}
