//! One command from a table to its findings.

use crate::folder::{Folder, distance, numbers};
use crate::shops::{QUICK, ROLES, pick, shops};

#[test]
fn analyze_writes_what_fit_and_whatif_would() {
    let folder = Folder::with_model();
    let summary = folder.run(&format!("analyze shops.csv {ROLES} {QUICK} --out new/folder")).out;
    assert!(summary.contains("Average effect") && summary.contains("Confounding"), "{summary}");
    assert!(folder.read("new/folder/model") == folder.read("shops.model"));
    let every_treatment = folder.run("whatif shops.model shops.csv --set price=10,25,50").out;
    assert!(folder.read("new/folder/answers.csv") == every_treatment.as_bytes());
    assert!(folder.read("new/folder/report.html").to_ascii_lowercase().starts_with(b"<!doctype html>"));

    let question = "--set price=+10%,30 --shared 0.7 --quantiles 0.25";
    folder.run(&format!("analyze shops.csv {ROLES} {QUICK} {question} --json --out new/folder")).json();
    let expected = folder.run(&format!("whatif shops.model shops.csv {question}")).out;
    assert!(folder.read("new/folder/answers.csv") == expected.as_bytes());
}

#[test]
fn with_no_action_it_predicts_and_does_not_give_the_outcome_back() {
    let folder = Folder::with_model();
    folder.run(&format!("analyze shops.csv --outcome sales --id shop {QUICK} --out plain"));
    let answers = folder.read("plain/answers.csv");
    assert!(distance(&numbers(&answers, "q0.95"), numbers(&answers, "q0.05")) > 1.0);
}

#[test]
fn a_wrong_question_leaves_the_earlier_results() {
    let folder = Folder::with_model();
    let call = format!("analyze shops.csv {ROLES} {QUICK} --out all");
    folder.run(&call);
    let results = || ["model", "answers.csv", "report.html"].map(|name| folder.read(&format!("all/{name}")));
    let earlier = results();
    folder.refuses(&format!("{call} --seed 1 --set prize=5"), &["among the actions", "did you mean 'price'"]);
    folder.refuses(&format!("{call} --seed 1 --set price=cheap"), &["'cheap'"]);
    assert!(results() == earlier);
}

#[test]
fn markup_in_names_and_cells_stays_text_in_the_report() {
    let folder = Folder::new();
    folder.write("t.csv", shops(60).with("<script>", |row| pick(&["<img/src=x>", "none"], "ad", row)).csv());
    folder.run(&format!("analyze t.csv --outcome sales --id shop --action=<script> {QUICK} --out all"));
    let page = String::from_utf8(folder.read("all/report.html")).unwrap();
    assert!(page.contains("&lt;script&gt;") && page.contains("&lt;img"));
    assert!(!page.contains("<script") && !page.contains("<img"));
}
