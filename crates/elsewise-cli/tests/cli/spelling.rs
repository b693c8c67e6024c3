//! A model speaks as its table did.

use crate::folder::Folder;
use crate::shops::{ROLES, price, sales, shops};

const QUICK: &str = "--model direct --members 2 --epochs 20";

fn level(row: usize) -> usize {
    (price(row) / 20.0) as usize
}

#[test]
fn questions_and_findings_are_in_the_tables_spelling() {
    for (values, plain) in [
        (["0%", "7%", "14.5%"], "0.07"),
        (["$5.99", "$7.99", "$9.99"], "7.99"),
        (["5 kg", "10 kg", "20 kg"], "10"),
        (["2024-01-01", "2024-02-01", "2024-03-01"], "19754"),
    ] {
        let folder = Folder::fitted(&shops(120).with("price", |row| values[level(row)]), QUICK);
        let medians = |value: &str| {
            folder.run(&format!("whatif m t.csv --set price={}", value.replace(' ', ""))).numbers("median")
        };
        assert_eq!(medians(values[1]), medians(plain));
        let found = folder.run(&format!("analyze t.csv {ROLES} {QUICK} --out out --json")).json();
        let point = &found["sweeps"][0]["points"][1];
        assert_eq!(point["label"], values[1]);
        assert_eq!(point["observed"]["rows"], (0..120).filter(|&row| level(row) == 1).count());
    }
}

#[test]
fn a_signed_percentage_is_still_a_step() {
    let folder = Folder::fitted(&shops(60).with("price", |row| ["10%", "20%", "40%"][level(row)]), QUICK);
    let asked = |value: &str| folder.run(&format!("whatif m t.csv --set price={value}")).numbers("price");
    assert_eq!(asked("+50%")[0], [0.15, 0.3, 0.6][level(0)]);
    assert_eq!(asked("10%:30%:10%")[..3], [0.1, 0.2, 0.3]);
}

#[test]
fn a_doubtful_date_is_read_as_in_training() {
    let opened = |day: usize, row: usize| format!("{day:02}/{:02}/2020", 1 + row % 12);
    let folder = Folder::fitted(&shops(60).with("opened", |row| opened(1 + row / 3, row)), QUICK);
    folder.write("part.csv", shops(9).with("opened", |row| opened(1 + row / 3, row)).csv());
    let [whole, part] =
        ["t", "part"].map(|name| folder.run(&format!("predict m {name}.csv")).numbers("median"));
    assert_eq!(whole[..9], part);
}

#[test]
fn an_outcome_of_two_words_counts_the_one_that_is_named() {
    let sheet = shops(120).with("sales", |row| if sales(row) > -28.0 { "busy" } else { "idle" });
    let folder = Folder::fitted(&sheet, &format!("{QUICK} --positive busy"));
    let seen = folder.run("whatif m t.csv --set price=own").says(&["chance of 'busy'"]).numbers("mean");
    assert_eq!(seen, Vec::from_iter((0..120).map(|row| f64::from(sales(row) > -28.0))));
    let found = folder.run(&format!("analyze t.csv {ROLES} {QUICK} --positive busy --out out --json")).json();
    assert!(found["finding"].as_str().unwrap().contains("sales = busy"), "{}", found["finding"]);

    folder.refuses(&format!("fit t.csv {ROLES} --out other"), &["'sales'", "--positive"]);
    folder
        .refuses(&format!("fit t.csv {ROLES} --positive bussy --out other"), &["'bussy'", "'busy', 'idle'"]);
    folder.write("new.csv", sheet.with_cells("sales", &[3], "shut").csv());
    folder.refuses("evaluate m new.csv", &["'shut'", "knows only"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_table_on_standard_input_is_not_replaced() {
    let (folder, table) = (Folder::new(), shops(60).csv());
    folder.write("t.csv", &table);
    let mut command = folder.command(&format!("fit - {ROLES} {QUICK} --out t.csv"));
    let output = command.stdin(std::fs::File::open(folder.path("t.csv")).unwrap()).output().unwrap();
    assert_eq!((output.status.code(), folder.read("t.csv")), (Some(2), table.into_bytes()));
}
