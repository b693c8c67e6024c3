//! What a sheet has besides its cells' values.

use super::*;

#[test]
fn merges_totals_and_clocks_are_read_as_they_look() {
    let table = read(stored("features.xlsx"));
    assert_eq!(table.column("region").unwrap(), &labels(["north", "north", "north", "south"]));
    assert_eq!(table.column("sales").unwrap(), &Column::Numbers(vec![1.0, 2.0, 3.0, 4.0]));
    assert_eq!(table.column("hours").unwrap(), &Column::Numbers(vec![0.25, 0.75, 1.0, 1.25]));
    assert_eq!(read_with(stored("features.xlsx"), &options(|options| options.footer = Some(0))).rows(), 5);
}

#[test]
fn errors_and_formulas_with_no_value_are_told() {
    let said = notes(stored("features.xlsx"));
    for part in ["formulas of column 'twice'", "'#REF!' is a spreadsheet's error", "row of totals, on line 7"]
    {
        assert!(said.contains(part), "{said}");
    }
    assert!(!notes(stored("shops.xlsx")).contains("formulas"));
}

#[test]
fn a_part_may_have_two_time_stamps() {
    const TIME_IN_A_HEADER: usize = 10;
    let mut bytes = stored("shops.xlsx");
    let headers = Vec::from_iter(memchr::memmem::find_iter(&bytes, b"PK\x03\x04"));
    headers.into_iter().for_each(|start| bytes[start + TIME_IN_A_HEADER] ^= 1);
    assert_same(&read(bytes), &read(stored("shops.xlsx")));
}
