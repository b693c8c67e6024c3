//! Rows as CSV or TSV: numbers in the fewest digits that read back exactly, and text that stays text.

use elsewise::{Column, Table};

use crate::cell::formula;

pub(super) fn encode(table: &Table, with_header: bool, delimiter: u8, out: &mut Vec<u8>) {
    let end_of = |column: usize| if column + 1 == table.names().len() { b'\n' } else { delimiter };
    if with_header {
        for (column, name) in table.names().iter().enumerate() {
            put_text(name, out);
            out.push(end_of(column));
        }
    }
    let (mut float, mut integer) = (zmij::Buffer::new(), itoa::Buffer::new());
    for row in 0..table.rows() {
        for (column, cells) in table.columns().iter().enumerate() {
            match cells {
                Column::Numbers(cells) if cells[row].is_nan() => {}
                Column::Numbers(cells) => {
                    let digits = float.format(cells[row] + 0.0);
                    out.extend(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
                }
                Column::Integers(cells) => out.extend(integer.format(cells[row]).as_bytes()),
                Column::Labels(_) | Column::Flags(_) => put_text(&cells.text(row).unwrap_or_default(), out),
            }
            out.push(end_of(column));
        }
    }
}

fn put_text(text: &str, out: &mut Vec<u8>) {
    // Every usual delimiter is quoted, or a spreadsheet that splits at ';' would find a formula in `a;=1+1`.
    let quote: &[u8] = if text.contains([',', ';', '\t', '|', '"', '\r', '\n']) { b"\"" } else { b"" };
    out.extend(quote);
    if formula::needs_guard(text) {
        out.push(b'\'');
    }
    for piece in text.split_inclusive('"') {
        out.extend(piece.as_bytes());
        out.extend(piece.ends_with('"').then_some(b'"'));
    }
    out.extend(quote);
}
