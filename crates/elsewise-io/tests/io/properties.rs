//! Seeded properties of the reader and the writer.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::writing::written;
use super::*;

fn finite() -> impl Strategy<Value = f64> {
    any::<f64>().prop_filter("finite", |value| value.is_finite()).prop_map(|value| value + 0.0)
}

/// Text with all that could upset a parser, and no padding.
fn awkward_text() -> impl Strategy<Value = String> {
    "[a0=+'\",;|é北-]([a0='\",;|\t\r\n .]{0,6}[a0='\",;])?"
}

/// Hundredths with grouped thousands, as a spreadsheet shows them.
fn shown(cents: i64, thousands: &str, decimal: char) -> String {
    let whole = (cents.abs() / 100).to_string();
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}{decimal}{:02}", if cents < 0 { "-" } else { "" }, groups.join(thousands), cents.abs() % 100)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_written_reads_back_exactly(
        rows in prop::collection::vec((awkward_text(), finite()), 1..12),
        ending in prop::sample::select(&["csv", "tsv", "parquet"][..]),
    ) {
        let ids = Column::Labels(rows.iter().map(|(id, _)| Some(id)).collect());
        let table = Table::new([("id", ids), ("x", Column::Numbers(rows.iter().map(|row| row.1).collect()))]).unwrap();
        prop_assert_eq!(read(written(ending, std::slice::from_ref(&table))), table);
    }

    #[test]
    fn numbers_read_alike_in_every_locale(
        cents in prop::collection::vec(-10_000_000_000i64..10_000_000_000, 1..12),
        marks in prop::sample::select(&[("", '.'), (",", '.'), ("'", '.'), ("", ','), (".", ','), (" ", ',')][..]),
        delimiter in prop::sample::select(&[',', ';', '\t', '|'][..]),
    ) {
        let rows = cents.iter().map(|&cents| format!("a{delimiter}\"{}\"\n", shown(cents, marks.0, marks.1)));
        let text = format!("id{delimiter}x\n{}", rows.collect::<String>());
        let expected = Column::Numbers(cents.iter().map(|&cents| cents as f64 / 100.0).collect());
        prop_assert_eq!(read_column(text, "x", Kind::Infer), Ok(expected));
    }

    #[test]
    fn any_text_is_read_or_refused(text in "(a,b\n)?([0-9]{1,4}|[,;\n\r\t\" ./:e%-]|NA|true){0,40}") {
        match select(&text, &ReadOptions::default()) {
            Ok(mut selection) => prop_assert!(selection.read().is_ok()),
            Err(error) => prop_assert!(matches!(error, Error::Input(_))),
        }
    }

    #[test]
    fn a_damaged_file_is_read_or_refused(
        name in prop::sample::select(&["shops.xlsx", "shops-snappy.parquet", "shops-zstd.parquet"][..]),
        at: prop::sample::Index,
        byte: u8,
    ) {
        let mut bytes = stored(name);
        *at.get_mut(&mut bytes) = byte;
        let outcome = select(&bytes, &ReadOptions::default()).and_then(|mut selection| selection.read());
        prop_assert!(matches!(outcome, Ok(_) | Err(Error::Input(_))), "{outcome:?}");
    }
}
