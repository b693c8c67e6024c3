//! Numbers as people write them: `1.234,5`, `(12.50)`, `$1,200`, `12 %`, `−3`, `70 kg`.

use crate::options::DecimalMark;

/// A number and the unit written beside it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Amount<'a> {
    /// It may be infinite, but is never NaN. A percentage is its fraction, as in a spreadsheet.
    pub value: f64,
    pub unit: &'a str,
}

const CURRENCIES: &[&str] =
    &["$", "€", "£", "¥", "￥", "₹", "₩", "₽", "R$", "US$", "A$", "C$", "HK$", "CHF", "EUR", "GBP", "USD"];
const MINUS_SIGNS: &[char] = &['-', '−', '–', '－'];
const LONGEST_NUMBER: usize = 400;
const LONGEST_UNIT: usize = 12;

pub(crate) fn parse(text: &str, mark: DecimalMark) -> Option<Amount<'_>> {
    if (mark == DecimalMark::Point || !text.contains('.'))
        && let Ok(value) = text.parse::<f64>()
    {
        return (!value.is_nan()).then_some(Amount { value, unit: "" });
    }
    (text.len() <= LONGEST_NUMBER).then(|| parse_dressed(text, mark).or_else(|| accounting_zero(text)))?
}

/// Whether the text is a number with no unit, under either decimal mark.
pub(crate) fn is_bare(text: &str) -> bool {
    [DecimalMark::Point, DecimalMark::Comma]
        .into_iter()
        .any(|mark| parse(text, mark).is_some_and(|amount| amount.unit.is_empty()))
}

/// Whether the text is digits padded with zeros, as postcodes and account numbers are.
pub(crate) fn is_code(text: &str) -> bool {
    text.len() > 2 && text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a unit can belong only to a number. Others also make names, such as `5th` or `2b`.
pub(crate) fn is_money_or_percent(unit: &str) -> bool {
    unit == "%" || CURRENCIES.contains(&unit)
}

fn leading_currency(text: &str) -> Option<&'static str> {
    CURRENCIES.iter().copied().find(|currency| text.starts_with(currency))
}

/// The accounting format of spreadsheets writes zero as a dash beside the currency.
fn accounting_zero(text: &str) -> Option<Amount<'_>> {
    let unit = text.strip_prefix(MINUS_SIGNS).or_else(|| text.strip_suffix(MINUS_SIGNS))?.trim();
    CURRENCIES.contains(&unit).then_some(Amount { value: 0.0, unit })
}

fn parse_dressed(text: &str, mark: DecimalMark) -> Option<Amount<'_>> {
    let start = text.find(|letter| digit(letter).is_some() || matches!(letter, '.' | ','))?;
    let last = text.char_indices().rfind(|&(_, letter)| digit(letter).is_some())?;
    let end = last.0 + last.1.len_utf8();
    let (negative, unit) = sign_and_unit(&text[..start], &text[end..])?;
    let (digits, exponent) = match text.get(start..end)?.split_once(['e', 'E']) {
        Some((digits, exponent)) => (digits, exponent.replace(MINUS_SIGNS, "-").parse::<i16>().ok()?),
        None => (&text[start..end], 0),
    };
    let mut plain = ungrouped(digits, mark)?;
    // Moving the exponent gives the float nearest to what is written, which dividing by 100 does not.
    let exponent = i32::from(exponent) - if unit == "%" { 2 } else { 0 };
    if exponent != 0 {
        plain = format!("{plain}e{exponent}");
    }
    let value: f64 = plain.parse().ok()?;
    Some(Amount { value: if negative { -value } else { value }, unit })
}

/// Reads what stands before and after the digits.
fn sign_and_unit<'a>(before: &'a str, after: &'a str) -> Option<(bool, &'a str)> {
    let (mut signs, mut negative, mut bracket) = (0, false, false);
    let (mut currency, mut before) = ("", before.trim_start());
    while let Some(letter) = before.chars().next() {
        let length = if let Some(found) = leading_currency(before).filter(|_| currency.is_empty()) {
            currency = found;
            found.len()
        } else if matches!(letter, '+' | '(') || MINUS_SIGNS.contains(&letter) {
            (signs, negative, bracket) = (signs + 1, letter != '+', letter == '(');
            letter.len_utf8()
        } else {
            return None;
        };
        before = before[length..].trim_start();
    }
    let mut after = after.trim();
    if bracket {
        after = after.strip_suffix(')').or_else(|| after.strip_prefix(')'))?.trim();
    } else if let Some(rest) = after.strip_prefix(MINUS_SIGNS) {
        (signs, negative, after) = (signs + 1, true, rest.trim());
        // The hyphen of `12-month` is no minus.
        if !after.is_empty() && !is_money_or_percent(after) {
            return None;
        }
    }
    let is_unit = |unit: &str| {
        unit.starts_with(|letter: char| letter.is_alphabetic() || "%°℃℉".contains(letter))
            || leading_currency(unit).is_some()
    };
    let unit = match (currency, after) {
        (currency, "") => currency,
        ("", unit) if unit.len() <= LONGEST_UNIT && is_unit(unit) => unit,
        _ => return None,
    };
    (signs <= 1).then_some((negative, unit))
}

/// The digits with a decimal point and no thousands marks, if the marks stand where they should.
fn ungrouped(digits: &str, mark: DecimalMark) -> Option<String> {
    let (decimal, thousands): (&[char], char) = match mark {
        DecimalMark::Point => (&['.', '．'], ','),
        DecimalMark::Comma => (&[','], '.'),
    };
    let (whole, decimals) = digits.split_once(decimal).unwrap_or((digits, ""));
    if let Some(separator) = whole.chars().find(|&letter| digit(letter).is_none()) {
        let groups: Vec<usize> = whole.split(separator).map(|group| group.chars().count()).collect();
        let [first, middle @ .., last] = groups.as_slice() else { return None };
        let all = |size| middle.iter().all(|&group| group == size);
        // India writes 12,34,567.
        let spaced = (*first <= 3 && all(3)) || (*first <= 2 && all(2) && separator == ',');
        let known = separator == thousands || " \u{a0}\u{202f}\u{2009}'’".contains(separator);
        if !known || !spaced || *first == 0 || *last != 3 || whole.starts_with('0') {
            return None;
        }
        let whole = whole.chars().filter(|&letter| letter != separator);
        return joined(whole, decimals);
    }
    joined(whole.chars(), decimals)
}

fn joined(whole: impl Iterator<Item = char>, decimals: &str) -> Option<String> {
    whole.map(digit).chain([Some('.')]).chain(decimals.chars().map(digit)).collect()
}

/// The ASCII digit for an ASCII or full-width one.
fn digit(letter: char) -> Option<char> {
    match letter {
        '0'..='9' => Some(letter),
        '０'..='９' => char::from_digit(letter as u32 - '０' as u32, 10),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn spellings() {
        let cases = [
            ("1,234.5", Point, 1234.5, ""),
            ("1.234,5", Comma, 1234.5, ""),
            ("1.234", Comma, 1234.0, ""),
            ("1\u{a0}234,5", Comma, 1234.5, ""),
            ("1'234'567", Point, 1_234_567.0, ""),
            ("12,34,567", Point, 1_234_567.0, ""),
            ("1,5E-03", Comma, 0.0015, ""),
            (",5", Comma, 0.5, ""),
            ("−2.25", Point, -2.25, ""),
            ("2.25-", Point, -2.25, ""),
            ("($1,200.50)", Point, -1200.5, "$"),
            ("-12,5 €", Comma, -12.5, "€"),
            ("１２．５", Point, 12.5, ""),
            ("1.1%", Point, 0.011, "%"),
            ("70 kg", Point, 70.0, "kg"),
            ("-R$ 1.200,50", Comma, -1200.5, "R$"),
            ("CHF 1'200.50", Point, 1200.5, "CHF"),
            ("3,50- €", Comma, -3.5, "€"),
            ("$-", Point, 0.0, "$"),
            ("-   €", Comma, 0.0, "€"),
        ];
        for (text, mark, value, unit) in cases {
            assert_eq!(parse(text, mark), Some(Amount { value, unit }), "{text}");
        }
    }

    #[test]
    fn near_misses() {
        let cases =
            ["1,5", "0,125", "1,23,4", "1234,567", "1.2.3", "10-20", "--1", "(1", "<5", "5+", "10²", "Q1"];
        for text in cases.into_iter().chain([
            "nan",
            "1 2",
            "2024-01-15",
            "12:30",
            "$5 kg",
            "1,234 567",
            "e5",
            ".",
            "12-month",
            "-",
        ]) {
            assert_eq!(parse(text, Point), None, "{text}");
        }
        assert_eq!(parse("0.125", Comma), None);
    }
}
