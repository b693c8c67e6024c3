//! Numbers for people to read: as many digits as are known, at any scale.

/// Last digits outside these powers of ten are written with an exponent.
const PLAIN_PLACES: std::ops::RangeInclusive<i32> = -6..=9;
/// A value that needs more digits than this is too far out for the shared precision to matter.
const MOST_DIGITS: i32 = 15;

/// How the numbers of one kind are written, so that they line up.
#[derive(Debug, Clone, Copy)]
pub struct Digits {
    /// The power of ten of the last digit.
    place: i32,
    factor: f64,
    suffix: &'static str,
}

fn magnitude(value: f64) -> i32 {
    if value.is_normal() { (value.abs().log10() + 1e-9).floor() as i32 } else { 0 }
}

impl Digits {
    /// Gives a number as large as `size` this many significant digits.
    pub fn of(size: f64, significant: i32) -> Self {
        Self { place: magnitude(size) + 1 - significant, factor: 1.0, suffix: "" }
    }

    /// The same precision, in hundredths.
    pub fn hundredths(self, suffix: &'static str) -> Self {
        Self { place: (self.place + 2).clamp(-3, 0), factor: 100.0, suffix }
    }

    /// The same numbers where their unit is already said.
    pub fn bare(self) -> Self {
        Self { suffix: "", ..self }
    }

    pub fn show(self, value: f64) -> String {
        let value = value * self.factor;
        if !value.is_finite() {
            return "–".into();
        }
        let step = 10f64.powi(self.place);
        let rounded = (value / step).round() * step + 0.0;
        let digits = magnitude(rounded) - self.place + 1;
        let text = if PLAIN_PLACES.contains(&self.place) && digits <= MOST_DIGITS {
            grouped(&format!("{rounded:.*}", (-self.place).max(0) as usize))
        } else if rounded == 0.0 {
            "0".into()
        } else {
            format!("{value:.*e}", if digits > MOST_DIGITS { 2 } else { (digits - 1).max(0) as usize })
        };
        text + self.suffix
    }

    /// A change, with its sign.
    pub fn signed(self, value: f64) -> String {
        let text = self.show(value);
        if value > 0.0 && text != self.show(0.0) { format!("+{text}") } else { text }
    }

    pub fn range(self, (low, high): (f64, f64)) -> String {
        format!("{} to {}", self.bare().show(low), self.show(high))
    }
}

/// Puts commas between the thousands.
fn grouped(plain: &str) -> String {
    let (start, end) = (usize::from(plain.starts_with('-')), plain.find('.').unwrap_or(plain.len()));
    let mut text = plain.to_owned();
    for position in (start + 1..end).rev().filter(|position| (end - position) % 3 == 0) {
        text.insert(position, ',');
    }
    text
}

pub fn count(number: usize) -> String {
    grouped(&number.to_string())
}

/// A count with its noun, such as `1 row` or `1,566 rows`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// A share in whole percent, which never rounds "some" to none or to all.
pub fn percent(share: f64) -> String {
    match 100.0 * share {
        part if part > 0.0 && part <= 0.5 => "<1%".into(),
        part if (99.5..100.0).contains(&part) => ">99%".into(),
        part => format!("{part:.0}%"),
    }
}

/// A share to a tenth of a percent.
pub fn fine_percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_known_digits_at_any_scale() {
        for (size, value, text) in [
            (0.95, 3.4449, "3.44"),
            (0.95, -0.001, "0.00"),
            (1300.0, -1794.3, "-1,800"),
            (0.95, 1e9 + 3.44, "1,000,000,003.44"),
            (0.95e-9, 3.4449e-9, "3.44e-9"),
            (0.95e15, -3.4449e15, "-3.44e15"),
            (0.95, 1e200, "1.00e200"),
            (0.0, 2.0, "2.0"),
        ] {
            assert_eq!(Digits::of(size, 2).show(value), text);
        }
        assert_eq!(Digits::of(0.03, 2).hundredths(" points").range((-0.012, 0.0481)), "-1.2 to 4.8 points");
    }

    #[test]
    fn some_is_never_rounded_to_none_or_all() {
        assert_eq!([0.0, 0.002, 0.5, 0.998, 1.0].map(percent), ["0%", "<1%", "50%", ">99%", "100%"]);
    }
}
