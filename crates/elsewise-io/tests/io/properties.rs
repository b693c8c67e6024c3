//! Seeded properties of the reader and the writer.

use fastrand::Rng;

use super::writing::written;
use super::*;

/// A generator for each case. The last seed in a failed test's output is the one that failed.
fn cases() -> impl Iterator<Item = Rng> {
    (0..300).inspect(|seed| println!("seed {seed}")).map(Rng::with_seed)
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn finite(random: &mut Rng) -> f64 {
    std::iter::repeat_with(|| f64::from_bits(random.u64(..))).find(|value| value.is_finite()).unwrap() + 0.0
}

/// Text with all that could upset a parser, and no padding.
fn awkward_text(random: &mut Rng) -> String {
    let length = random.usize(..8);
    let letters = |position| match position {
        0 => "a0=+'\",;|é北-",
        _ if position == length => "a0='\",;",
        _ => "a0='\",;|\t\r\n .",
    };
    (0..=length).map(|position| pick(random, &letters(position).chars().collect::<Vec<_>>())).collect()
}

/// Hundredths with grouped thousands, as a spreadsheet shows them.
fn shown(cents: i64, thousands: &str, decimal: char) -> String {
    let whole = (cents.abs() / 100).to_string();
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}{decimal}{:02}", if cents < 0 { "-" } else { "" }, groups.join(thousands), cents.abs() % 100)
}

#[test]
fn what_is_written_reads_back_exactly() {
    for mut random in cases() {
        let rows = 0..random.usize(1..12);
        let ids = Column::Labels(rows.clone().map(|_| Some(awkward_text(&mut random))).collect());
        let numbers = Column::Numbers(rows.map(|_| finite(&mut random)).collect());
        let table = Table::new([("id", ids), ("x", numbers)]).unwrap();
        let ending = pick(&mut random, &["csv", "tsv", "parquet"]);
        assert_eq!(read(written(ending, std::slice::from_ref(&table))), table);
    }
}

#[test]
fn numbers_read_alike_in_every_locale() {
    for mut random in cases() {
        let largest = 10i64.pow(random.u32(1..=10));
        let cents: Vec<i64> = (0..random.usize(1..12)).map(|_| random.i64(-largest..largest)).collect();
        let marks =
            pick(&mut random, &[("", '.'), (",", '.'), ("'", '.'), ("", ','), (".", ','), (" ", ',')]);
        let delimiter = pick(&mut random, &[',', ';', '\t', '|']);
        let rows = cents.iter().map(|&cents| format!("a{delimiter}\"{}\"\n", shown(cents, marks.0, marks.1)));
        let text = format!("id{delimiter}x\n{}", rows.collect::<String>());
        let expected = Column::Numbers(cents.iter().map(|&cents| cents as f64 / 100.0).collect());
        assert_eq!(read_column(text, "x", Kind::Infer), Ok(expected));
    }
}

#[test]
fn any_text_is_read_or_refused() {
    let pieces: Vec<&str> = "0|7|12|345|2024|NA|true|,|;|\n|\r|\t|\"| |.|/|:|e|%|-".split('|').collect();
    for mut random in cases() {
        let mut text = pick(&mut random, &["", "a,b\n"]).to_owned();
        text.extend((0..random.usize(..40)).map(|_| pick(&mut random, &pieces)));
        match select(&text, &ReadOptions::default()) {
            Ok(mut selection) => assert!(selection.read().is_ok(), "{text:?}"),
            Err(error) => assert!(matches!(error, Error::Input(_)), "{text:?}"),
        }
    }
}

#[test]
fn a_damaged_file_is_read_or_refused() {
    for mut random in cases() {
        let mut bytes =
            stored(pick(&mut random, &["shops.xlsx", "shops-snappy.parquet", "shops-zstd.parquet"]));
        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..);
        let outcome = select(&bytes, &ReadOptions::default()).and_then(|mut selection| selection.read());
        assert!(matches!(outcome, Ok(_) | Err(Error::Input(_))), "{outcome:?}");
    }
}
