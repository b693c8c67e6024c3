//! `estimate`, and the flags that it shares with the commands of a model.

use crate::folder::{Folder, numbers};
use crate::shops::{ROLES, shops};

const ENDS: &str = "--from price=10 --to price=25";

#[test]
fn smokers_who_quit_gained_about_three_and_a_half_kilos() {
    let folder = Folder::new();
    folder.write("t.csv", include_bytes!("../../../../examples/nhefs.csv"));
    let call = "estimate t.csv --outcome wt82_71 --action qsmk --id seqn";
    let study = folder.run(&format!("{call} --json --out tidy.csv")).json();
    // Hernán and Robins find 3.4 to 3.5 by each of their methods.
    let estimate = study["averages"][0]["estimate"].as_f64().unwrap();
    assert!((estimate - 3.45).abs() < 0.2, "{estimate}");
    assert_eq!((&study["design"], &study["control"]), (&"unconfounded".into(), &"0".into()));
    assert!(
        study["checks"]
            .as_array()
            .unwrap()
            .iter()
            .any(|check| check["name"] == "overlap" && check["passed"] == true)
    );
    assert_eq!(numbers(&folder.read("tidy.csv"), "estimate"), [estimate]);
    assert_eq!(folder.listing(), ["t.csv", "tidy.csv"]);

    let text = folder.run(call).out;
    assert!(
        ["qsmk: 1 vs 0", "95% confidence interval", "<0.001", "aipw"]
            .iter()
            .all(|words| text.contains(words)),
        "{text}"
    );
}

#[test]
fn a_grouping_column_that_is_ignored_stays_out_of_the_evidence() {
    let folder = Folder::new();
    folder.write("t.csv", shops(400).csv());
    let averages = |flags: &str| {
        folder
            .run(&format!("estimate t.csv --outcome sales --action price --id shop {ENDS} --json {flags}"))
            .json()["averages"]
            .clone()
    };
    let grouped = averages("--ignore town --by town");
    assert!(grouped.as_array().unwrap().len() > 2);
    assert_eq!(grouped[0]["estimate"], averages("--ignore town")[0]["estimate"]);
    assert_ne!(grouped[0]["estimate"], averages("--by town")[0]["estimate"]);
}

#[test]
fn every_command_with_a_confidence_interval_takes_its_level() {
    let folder = Folder::with_model();
    for (call, interval) in [
        (format!("estimate shops.csv {ROLES} {ENDS}"), "/averages/0/interval/1"),
        (format!("effect shops.model shops.csv {ENDS}"), "/averages/0/interval/1"),
        (format!("balance shops.model shops.csv {ENDS}"), "/average/interval/1"),
        (format!("sensitivity shops.model shops.csv {ENDS}"), "/bounds_interval/1"),
        (format!("heterogeneity shops.model shops.csv {ENDS}"), "/average/interval/1"),
        ("curve shops.model shops.csv --set price=25".into(), "/points/0/ci_high"),
        ("policy shops.model shops.csv --set price=10,25".into(), "/value/interval/1"),
        ("evaluate shops.model shops.csv --by town".into(), "/groups/0/bias/interval/1"),
        (
            format!("compare shops.csv {ROLES} --members 2 --epochs 2 --models additive,direct"),
            "/models/1/nll_behind/high",
        ),
    ] {
        let upper_end = |level: f64| {
            let found = folder.run(&format!("{call} --json --level {level}")).json();
            found.pointer(interval).and_then(|end| end.as_f64()).unwrap_or_else(|| panic!("{call}: {found}"))
        };
        assert!(upper_end(0.8) < upper_end(0.99), "{call}");
        folder.refuses(&format!("{call} --level 95"), &["--level", "0.9"]);
    }
}

#[test]
fn a_policys_baseline_is_its_control() {
    let folder = Folder::with_model();
    let policy = |flags: &str| folder.run(&format!("policy shops.model shops.csv --json {flags}")).json();
    assert_eq!(policy("--set price=10,25 --control 25"), policy("--set price=25,10"));
    assert_eq!(policy("--control 25")["actions"][0]["action"], "price = 25");
}

#[test]
fn a_command_has_no_flag_that_it_would_ignore() {
    let folder = Folder::with_model();
    folder.refuses(&format!("estimate shops.csv {ROLES} --epochs 3"), &["unexpected argument '--epochs'"]);
    folder.refuses(
        &format!("balance shops.model shops.csv {ENDS} --ratio"),
        &["unexpected argument '--ratio'"],
    );
    folder.refuses(
        &format!("estimate shops.csv {ROLES} --despite overlaps"),
        &["no check 'overlaps'", "split"],
    );
}

#[test]
fn analyze_refuses_a_wrong_flag_before_it_fits() {
    let folder = Folder::new();
    folder.write("t.csv", shops(120).csv());
    for (flags, cause) in [
        ("--set price=cheap", "'cheap'"),
        ("--set price=11,12 --among treated", "--among treated"),
        ("--cost town=2", "is evidence"),
        ("--horizon inf", "--horizon"),
        ("--quantiles 5", "quantile"),
        ("--shared 2", "between 0 and 1"),
        ("--control 11", "--control"),
        ("--by sales", "known before the action"),
        ("--estimator twfe", "--within"),
    ] {
        // A fit that had got as far as choosing its networks would refuse these members.
        folder.refuses(&format!("analyze t.csv {ROLES} --members 0 --out out {flags}"), &[cause]);
    }
}
