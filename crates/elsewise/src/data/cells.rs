//! Reading a column as the kind that its role demands.

use std::borrow::Cow;

use crate::error::{Result, refuse};
use crate::table::{Column, Labels, Table};

/// Larger numbers overflow when they are subtracted or summed.
const LARGEST: f64 = 1e300;

/// A number, or a truth value as 1 or 0.
pub(crate) fn parse_number(text: &str) -> Option<f64> {
    match text.trim().to_lowercase().as_str() {
        "true" | "yes" => Some(1.0),
        "false" | "no" => Some(0.0),
        other => other.parse().ok(),
    }
}

/// The column as finite numbers, with NaN for blanks.
pub(crate) fn numbers<'t>(table: &'t Table, name: &str) -> Result<Cow<'t, [f64]>> {
    let values: Cow<[f64]> = match table.column(name)? {
        Column::Numbers(cells) => cells.into(),
        Column::Integers(cells) => cells.iter().map(|&cell| cell as f64).collect(),
        Column::Flags(cells) => cells.iter().map(|&cell| f64::from(cell)).collect(),
        Column::Labels(cells) => {
            let parsed: Vec<Option<f64>> = cells.levels().iter().map(|level| parse_number(level)).collect();
            let value = |code: u32| parsed.get(code as usize).copied().unwrap_or(Some(f64::NAN));
            if let Some(row) = cells.codes().iter().position(|&code| value(code).is_none()) {
                refuse!(
                    "row {}, column '{name}': '{}' is not a number; correct it or leave it blank",
                    table.row_number(row),
                    cells.get(row).unwrap_or_default()
                );
            }
            cells.codes().iter().filter_map(|&code| value(code)).collect()
        }
    };
    if let Some(row) = values.iter().position(|value| value.abs() > LARGEST) {
        refuse!(
            "row {}, column '{name}': {:e} is infinite or too large; correct it or leave it blank",
            table.row_number(row),
            values[row]
        );
    }
    Ok(values)
}

/// The column as text.
pub(crate) fn labels<'t>(table: &'t Table, name: &str) -> Result<Cow<'t, Labels>> {
    Ok(match table.column(name)? {
        Column::Labels(cells) => Cow::Borrowed(cells),
        other => Cow::Owned((0..table.rows()).map(|row| other.text(row)).collect()),
    })
}

/// One spelling for all the ways in which programs write the same name: `7` and `7.0`, `1,094` and `1094`, or a space
/// and a no-break one.
pub(crate) fn canonical(text: &str) -> Cow<'_, str> {
    const NO_BREAK_SPACES: [char; 3] = ['\u{a0}', '\u{2007}', '\u{202f}'];
    let text = text.trim();
    let groups = || text.split(|mark| [',', ' ', '\''].contains(&mark) || NO_BREAK_SPACES.contains(&mark));
    let is_a_group = |(at, group): (usize, &str)| {
        let fits = if at == 0 {
            (1..=3).contains(&group.len()) && !group.starts_with('0')
        } else {
            group.len() == 3
        };
        fits && group.bytes().all(|digit| digit.is_ascii_digit())
    };
    if text.len() > 3 && groups().enumerate().all(is_a_group) {
        return groups().collect::<String>().into();
    }
    if text.contains(NO_BREAK_SPACES) { text.replace(NO_BREAK_SPACES, " ").into() } else { verbatim(text) }
}

/// The same for `7` and `7.0` alone. Models of format 2 know their training rows by this.
/// Leading zeros and digits beyond f64 mark a code, which stays as it is. So do decimals: `1.10` is not `1.1`.
pub(crate) fn verbatim(text: &str) -> Cow<'_, str> {
    let has_decimals = text.parse::<f64>().is_ok_and(|number| number.fract() != 0.0);
    if has_decimals { text.trim().into() } else { as_a_number(text) }
}

/// The same, but for the decimals. Models of format 1 know their training rows by this.
pub(crate) fn as_a_number(text: &str) -> Cow<'_, str> {
    let text = text.trim();
    let is_code = text.len() > 15 || matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
    match text.parse::<f64>() {
        Ok(number) if !is_code && number.abs() < 1e15 && !text.contains(['e', 'E']) => {
            (number + 0.0).to_string().into()
        }
        _ => text.into(),
    }
}

/// Each row's place among a column's distinct names, in an order that does not depend on the rows'. A blank has
/// [`Labels::BLANK`].
pub(crate) fn name_codes(table: &Table, name: &str) -> Result<Vec<u32>> {
    let labels = labels(table, name)?;
    let names = Vec::from_iter(labels.levels().iter().map(|level| canonical(level)));
    let mut order = Vec::from_iter(0..names.len());
    order.sort_unstable_by_key(|&level| &names[level]);
    let mut codes = vec![0; names.len()];
    for (alike, code) in order.chunk_by(|&a, &b| names[a] == names[b]).zip(0..) {
        alike.iter().for_each(|&level| codes[level] = code);
    }
    Ok(labels
        .codes()
        .iter()
        .map(|&level| codes.get(level as usize).copied().unwrap_or(Labels::BLANK))
        .collect())
}

/// The rows that share each id, in order of first appearance. A row with a blank id is on its own.
pub(crate) fn group_by_id(ids: &Column) -> Vec<Vec<usize>> {
    let mut positions = std::collections::HashMap::new();
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for row in 0..ids.rows() {
        let next = groups.len();
        let group =
            ids.text(row).map_or(next, |id| *positions.entry(canonical(&id).into_owned()).or_insert(next));
        if group == next {
            groups.push(Vec::new());
        }
        groups[group].push(row);
    }
    groups
}
