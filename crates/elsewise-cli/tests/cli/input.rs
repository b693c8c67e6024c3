//! Columns and cells as people really have them.

use crate::folder::{Folder, distance};
use crate::shops::{QUICK, ROLES, Sheet, normal, pick, sales, shops, to_cents, uniform};

fn fit(sheet: &Sheet) -> (Folder, String) {
    let folder = Folder::new();
    folder.write("t.csv", sheet.csv());
    (folder, format!("fit t.csv {ROLES} {QUICK} --out m"))
}

#[test]
fn columns_are_matched_by_name() {
    let folder = Folder::with_model();
    let mut shuffled = shops(120).with("remark", |row| pick(&["1", "2", "3", "closed"], "remark", row));
    shuffled.0.iter_mut().for_each(|cells| cells.reverse());
    shuffled.0[0].iter_mut().for_each(|name| *name = name.to_uppercase());
    folder.write("shuffled.csv", shuffled.csv());
    let answers = |table| folder.run(&format!("whatif shops.model {table} --set Price=30")).out;
    assert_eq!(answers("shuffled.csv"), answers("shops.csv"));

    for column in ["town", "price", "sales"] {
        folder.write("short.csv", shops(9).without(column).csv());
        folder.refuses(
            "whatif shops.model short.csv --set price=30",
            &["short.csv", &format!("no column '{column}'")],
        );
    }
    folder.write("evidence.csv", shops(9).without("sales").without("price").csv());
    folder.run("predict shops.model evidence.csv --set price=30");
    folder.refuses("predict shops.model evidence.csv", &["no column 'price'"]);
}

#[test]
fn text_boolean_and_date_columns_are_used() {
    let (town, member, day) = (
        |row| pick(&[0, 1, 2], "town", row),
        |row| pick(&[0, 1], "member", row),
        |row| 1 + (28.0 * uniform("day", row)) as usize,
    );
    let truth = |row| (10 * town(row) + 10 * member(row) + day(row)) as f64;
    let sheet = shops(500)
        .with("town", |row| ["Bonn", "Lyon", "Pisa"][town(row)])
        .with("member", |row| ["FALSE", "TRUE"][member(row)])
        .with("opened", |row| format!("2024-02-{:02}", day(row)))
        .with("sales", |row| truth(row) + normal("noise", row));
    let folder = Folder::fitted(&sheet, "");
    // Leaving out any one of the three would cost at least 5.
    assert!(distance(&folder.run("predict m t.csv").numbers("median"), (0..500).map(truth)) < 1.0);
}

#[test]
fn unseen_categories_and_new_blanks_are_answered_and_counted() {
    let folder = Folder::with_model();
    folder.write(
        "new.csv",
        shops(9).with_cells("town", &[1, 2], "Oslo").with_cells("size", &[3, 4, 5], "").csv(),
    );
    let run = folder.run("predict shops.model new.csv");
    assert!(run.numbers("median").iter().all(|median| median.is_finite()));
    run.says(&["2 rows had a category of 'town'", "3 rows had a blank 'size'"]);
}

#[test]
fn dates_that_a_spreadsheet_turned_into_serial_numbers_get_a_warning() {
    let folder =
        Folder::fitted(&shops(60).with("opened", |row| format!("2024-01-{:02}", 1 + row % 28)), QUICK);
    folder.write("serial.csv", shops(60).with("opened", |row| 45292 + row % 28).csv());
    folder.run("predict m serial.csv --quiet").says(&["warning", "'opened'"]);
}

#[test]
fn stray_words_among_numbers_are_told_with_row_and_value() {
    let parts = ["t.csv", "row 17", "'size'", "'unknown'", "--blank"];
    let sheet = shops(60).with_cells("size", &[17, 40], "unknown");
    let (folder, call) = fit(&sheet);
    folder.refuses(&call, &parts);
    folder.run(&format!("{call} --ignore size"));
    folder.run(&format!("{call} --blank unknown"));
    folder.write("t.csv", shops(60).with_cells("size", &[17, 40], "lost").csv());
    folder.refuses("predict m t.csv", &parts.map(|part| if part == "'unknown'" { "'lost'" } else { part }));
}

#[test]
fn rows_with_a_blank_outcome_or_action_are_left_out_aloud() {
    let (folder, call) =
        fit(&shops(60).with_cells("sales", &[1, 2, 3], "").with_cells("price", &[4, 5], "NA"));
    folder.run(&call).says(&["3 rows left out for a blank outcome", "2 rows left out for a blank action"]);
    assert_eq!(folder.run("inspect m --json").json()["training"]["rows"], 55);
}

#[test]
fn ids_among_the_evidence_are_named_and_leaks_are_refused() {
    let sheet = shops(100)
        .with("serial", |row| 1000 + row)
        .with("code", |row| format!("K{row}"))
        .with("profit", |row| to_cents(0.3 * sales(row)));
    let (folder, call) = fit(&sheet);
    folder.refuses(&call, &["'profit' gives the outcome away", "--ignore", "--trust"]);
    let run = folder.run(&format!("{call} --ignore profit"));
    assert_eq!(run.said.matches("warning: evidence").count(), 2, "{}", run.said);
    run.says(&["'serial' looks like an id", "'code' looks like an id"]);
}

#[test]
fn a_repeated_id_is_said_and_stays_in_one_fold() {
    // Rows 2k and 2k + 1 differ in their records alone, so only different members could answer them differently.
    let sheet =
        shops(60).with("shop", |row| row / 2).with("size", |row| normal("size", row / 2)).without("town");
    let (folder, call) = fit(&sheet);
    folder.run(&call).says(&["30 rows repeat", "the coupling is estimated from 30 units"]);
    let medians = folder.run("predict m t.csv --set price=25").numbers("median");
    assert!(medians.chunks(2).all(|pair| pair[0] == pair[1]));
    let scores = folder.run("evaluate m t.csv --json").json();
    assert_eq!((&scores["cross_fitted_rows"], &scores["whatif"]["rows"]), (&60.into(), &30.into()));
}

#[test]
fn tables_with_nothing_to_learn_from_are_refused() {
    for (sheet, parts) in [
        (shops(60).with("sales", |_| 5), ["'sales'", "in every row"]),
        (shops(60).with("price", |_| 5), ["'price'", "varies"]),
        (shops(4), ["too few rows", "has 4"]),
        (shops(60).with_cells("sales", &[8], "inf"), ["row 8 (line 9), column 'sales'", "infinite"]),
        (shops(60).with_cells("size", &[9], "-1e999"), ["row 9 (line 10), column 'size'", "infinite"]),
    ] {
        let (folder, call) = fit(&sheet);
        folder.refuses(&call, &["t.csv", parts[0], parts[1]]);
        assert_eq!(folder.listing(), ["t.csv"]);
    }
}

#[test]
fn a_text_column_with_100_000_categories_works() {
    let (folder, call) = fit(&shops(110_000).with("street", |row| format!("street {}", row % 100_000)));
    folder.run(&format!("{call} --skip-overlap"));
    folder.write("few.csv", shops(3).with("street", |row| format!("street {row}")).csv());
    assert!(folder.run("predict m few.csv").numbers("median").iter().all(|median| median.is_finite()));
}

#[test]
fn formulas_and_markup_stay_text() {
    let sheet =
        shops(60).with_cells("shop", &[1], "=1+1").with("<script>", |row| pick(&["=2+2", "<b>"], "ad", row));
    let folder = Folder::new();
    folder.write("t.csv", sheet.with("\u{1b}[2J", |row| row % 3).csv());
    folder.run(&format!("fit t.csv --outcome sales --id shop --action=<script> {QUICK} --out m"));
    assert!(!folder.run("inspect m").out.contains('\u{1b}'));
    let answers = folder.run("whatif m t.csv --set=<script>==2+2");
    assert!(answers.out.lines().nth(1).unwrap().starts_with("'=1+1,'=2+2,"), "{}", answers.out);
    // The apostrophe is dropped on reading, so answers can be asked again.
    folder.write("q.csv", &answers.out);
    assert_eq!(folder.run("whatif m t.csv --queries q.csv").out, answers.out);
}

#[test]
fn a_model_remembers_the_words_for_a_blank() {
    let results = |number: &str, word: &str, flag: &str| {
        let (folder, fit) =
            fit(&shops(60).with_cells("size", &[1, 5], number).with_cells("town", &[2, 9], word));
        folder.run(&format!("{fit} --text town {flag}"));
        folder.run("predict m t.csv").out
    };
    assert_eq!(results("-99", "refused", "--blank=-99,refused"), results("", "", ""));
}

#[test]
fn evidence_called_row_does_not_pass_for_the_number_of_a_unit() {
    let folder = Folder::new();
    folder.write("t.csv", shops(60).without("shop").with("row", |row| 1 + row % 6).csv());
    folder.run(&format!("fit t.csv --outcome sales --action price {QUICK} --out m"));
    folder.refuses("whatif m t.csv --queries t.csv", &["'row'", "--id"]);
}

#[cfg(unix)]
#[test]
fn standard_output_by_name_is_appended_to() {
    let folder = Folder::with_model();
    folder.write("log", "earlier\n");
    let log = std::fs::File::options().append(true).open(folder.path("log")).unwrap();
    let mut command = folder.command("predict shops.model shops.csv --quiet --out /dev/stdout");
    assert!(command.stdout(log).status().unwrap().success());
    assert!(folder.read("log").starts_with(b"earlier\nshop,price,"));
}
