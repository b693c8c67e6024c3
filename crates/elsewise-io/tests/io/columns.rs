//! How a column's cells become numbers or labels.

use elsewise_io::{DateOrder, DecimalMark, Levels};

use super::*;

/// A column `x` of the given cells.
fn table(cells: &[&str]) -> String {
    cells.iter().fold("id\tx\n".into(), |text, cell| text + "u\t" + cell + "\n")
}

fn column(cells: &[&str], kind: Kind) -> Result<Column> {
    read_column(table(cells), "x", kind)
}

#[test]
fn stray_words_are_never_a_category() {
    let cells = ["1.5", "2", "about 3", "4", "refused"];
    let parts = ["t.csv: row 3 (line 4), column 'x'", "'about 3'", "1 more", "`blank`", "`text`"];
    assert_refused(column(&cells, Kind::Infer), &parts);
    assert_eq!(column(&cells, Kind::Text), Ok(labels(cells)));
    assert_refused(
        column(&["2024-01-31", "2024-02-30", "2024-03-01"], Kind::Infer),
        &["row 2", "not a date"],
    );
    assert_refused(column(&["1", "2024-01-31", "3"], Kind::Infer), &["row 2", "not a number"]);
    assert!(notes(table(&["<5", "<5", "7"])).contains("1 of its 3 cells look like numbers"));
    let errors = options(|given| given.sheet = Some("errors".into()));
    assert_refused(select(stored("shops.xlsx"), &errors), &["row 2", "#DIV/0!"]);
}

#[test]
fn infinite_values_are_refused() {
    for cell in ["inf", "-Infinity", "1e999"] {
        assert_refused(column(&["1", cell], Kind::Infer), &["row 2", cell, "infinite"]);
    }
}

#[test]
fn a_toss_up_names_the_flag_that_settles_it() {
    let marks = "a;b\n1.234;1\n";
    assert_refused(
        select(marks, &ReadOptions::default()),
        &["'1.234'", "`decimal=point`", "`decimal=comma`"],
    );
    assert_refused(column(&["1,234"], Kind::Number), &["`decimal="]);
    assert_eq!(
        read_with(marks, &options(|given| given.decimal = Some(DecimalMark::Comma))),
        read("a,b\n1234,1")
    );
    assert_eq!(column(&["1.234"], Kind::Number), Ok(Column::Numbers(vec![1.234])));

    let dates = table(&["01/02/1970"]);
    assert_refused(select(&dates, &ReadOptions::default()), &["`dates=day-first`", "`dates=month-first`"]);
    for (order, days) in [(DateOrder::DayFirst, "31"), (DateOrder::MonthFirst, "1")] {
        assert_eq!(read_with(&dates, &options(|given| given.dates = Some(order))), read(table(&[days])));
    }
}

#[test]
fn one_column_is_written_in_one_way() {
    assert_refused(column(&["1.5", "2,5"], Kind::Infer), &["'1.5' in row 1", "'2,5' in row 2"]);
    assert_refused(column(&["31/01/2024", "01/31/2024"], Kind::Infer), &["two ways"]);
    assert_refused(column(&["5 kg", "700 g"], Kind::Number), &["'700 g'", "one unit"]);
    assert_refused(column(&["5", "6", "7%"], Kind::Infer), &["'7%'", "one unit"]);
    let point = options(|given| given.decimal = Some(DecimalMark::Point));
    assert_refused(select(table(&["2,5"]), &point), &["'2,5' goes against `decimal=point`"]);
    assert_eq!(column(&["0", "5%"], Kind::Infer), Ok(Column::Numbers(vec![0.0, 0.05])));
}

#[test]
fn the_last_row_can_settle_the_first() {
    let text = format!("x;y\n{}2,5;0\n", "1.234;0\n".repeat(500));
    let mut firsts = Vec::new();
    let each = |chunk: Table| {
        firsts.push((chunk.row_number(0), chunk.columns()[0].text(0).unwrap().into_owned()));
        Ok(())
    };
    select(text, &ReadOptions::default()).unwrap().for_each_chunk(250, each).unwrap();
    assert_eq!(firsts, [(1, "1234".into()), (251, "1234".into()), (501, "2.5".into())]);
}

#[test]
fn words_that_are_categories_stay_so() {
    for cells in
        [["none", "None", "drug"], ["yes", "no", "maybe"], ["F", "F", "F"], ["01067", "80331", "10115"]]
    {
        assert_eq!(column(&cells, Kind::Infer), Ok(labels(cells)));
    }
    assert_eq!(column(&["NA", "TRUE", "1.0"], Kind::Text), Ok(labels(["NA", "TRUE", "1.0"])));
}

#[test]
fn a_category_typed_in_two_ways_gets_a_warning() {
    for slip in ["NEW YORK", "New York.", "Ｎｅｗ York", "New  York"] {
        let said = notes(format!("town,y\nNew York,1\nBonn,2\n{slip},3\n"));
        assert!(said.starts_with("warning: t.csv: row 3") && said.contains(slip), "{said}");
    }
    assert_eq!(notes("town,y\nNew York,1\nNew\u{a0}York,2\nTRUE,3\ntrue,4\nA+,5\nA-,6\n"), "");
}

#[test]
fn a_model_dictates_the_spelling() {
    let known = |levels: &[&str]| Kind::Category(Levels::new(levels.iter().copied()));
    let booleans = column(&["YES", "0", "True", "NA"], known(&["false", "true"]));
    assert_eq!(booleans, Ok(labels(["true", "false", "true", ""])));
    let kept = column(&["yes", "NA", "2.0", "new"], known(&["yes", "no", "maybe", "NA", "2"]));
    assert_eq!(kept, Ok(labels(["yes", "NA", "2", "new"])));
    let days =
        column(&["2024-01-31", "2024-02-01 12:00:00"], known(&["2024-01-31 00:00:00", "2024-02-01T12:00"]));
    assert_eq!(days, Ok(labels(["2024-01-31 00:00:00", "2024-02-01T12:00"])));
    assert_eq!(column(&["TRUE", "no"], Kind::Number), Ok(Column::Numbers(vec![1.0, 0.0])));
}

#[test]
fn columns_are_matched_by_name_and_the_others_are_not_parsed() {
    let text = "junk,Price,junk\n1,2,inf\nword,3,4\n";
    assert_eq!(read_column(text, "price", Kind::Number), Ok(Column::Numbers(vec![2.0, 3.0])));
    assert_refused(read_column(text, "prise", Kind::Number), &["t.csv", "did you mean 'Price'"]);
    assert_refused(read_column(text, "junk", Kind::Text), &["two columns are named 'junk'"]);
}

#[test]
fn a_column_that_is_not_read_still_shows_the_decimal_mark() {
    let area = |text| read_column(text, "area", Kind::Number);
    assert_eq!(area("area\tsales\n1.101\t15,37\n"), Ok(Column::Numbers(vec![1101.0])));
    assert_eq!(area("area\tsales\n1.101\t15.37\n"), Ok(Column::Numbers(vec![1.101])));
    assert_eq!(area("area,picked\n1.101,\"1,2\"\n"), Ok(Column::Numbers(vec![1.101])));
    assert!(notes("area\tstaff\n1.101\t3\n").contains("read with a decimal point"));
}

#[test]
fn names_with_digits_are_no_numbers_and_money_is_no_category() {
    for cells in [["6-month", "12-month", "24-month"], ["1st", "2nd", "3rd"]] {
        assert_eq!(column(&cells, Kind::Infer), Ok(labels(cells)));
    }
    assert_refused(column(&["$10", "$11", "12"], Kind::Infer), &["row 3", "'12'", "one unit"]);
    assert_eq!(column(&[" $-   ", " $3.50 "], Kind::Infer), Ok(Column::Numbers(vec![0.0, 3.5])));
}

#[test]
fn a_doubtful_century_and_totals_among_the_rows_get_a_warning() {
    assert!(notes(table(&["1/13/85", "1/13/40"])).contains("warning: t.csv: row 2"));
    assert!(!notes(table(&["1/13/85", "1/13/24", "1/13/2045"])).contains("warning"));
    let said = notes(format!("id,x\n{}Total,9\nSource: tills,\n", "u,1\n".repeat(9)));
    assert!(said.contains("warning: t.csv: line 11 starts with 'Total'"), "{said}");
    assert_eq!(notes("surgery,y\ntotal,1\npartial,2\ntotal,3\n"), "");
}
