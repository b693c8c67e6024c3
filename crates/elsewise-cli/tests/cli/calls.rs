//! The interface: help, flags, columns, messages and exit statuses.

use std::fs;

use elsewise::{Coupling, Settings};
use serde_json::json;

use crate::folder::{Folder, distance, numbers};
use crate::shops::{QUICK, ROLES, sales, shops};

/// The commands in a page of help.
fn commands(help: &str) -> Vec<&str> {
    let lines =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name)).collect()
}

#[test]
fn every_command_has_an_example_that_runs() {
    let folder = Folder::with_model();
    folder.write("repeats.csv", shops(120).with("shop", |row| row / 2).csv());
    let help = folder.run("--help").out;
    assert!(commands(&help).len() >= 6, "{help}");
    for command in commands(&help) {
        let page = folder.run(&format!("{command} --help")).out;
        let start = format!("elsewise {command}");
        let (_, examples) = page.split_once("Example").unwrap_or_else(|| panic!("{command} has no example"));
        let example = examples.lines().map(str::trim).find(|line| line.starts_with(&start)).unwrap();
        // The benchmarks have their own tests.
        if command != "bench" {
            folder.run(&example["elsewise".len()..]);
        }
    }
}

#[test]
fn the_reference_names_every_flag() {
    let reference = ["command-line", "tables"]
        .map(|page| {
            fs::read_to_string(format!("{}/../../docs/reference/{page}.md", env!("CARGO_MANIFEST_DIR")))
                .unwrap()
        })
        .concat();
    let folder = Folder::new();
    for command in commands(&folder.run("--help").out).into_iter().filter(|&command| command != "bench") {
        let page = folder.run(&format!("{command} --help")).out;
        let words = page.split(|letter: char| !letter.is_alphabetic() && letter != '-');
        for flag in words.filter(|word| word.starts_with("--")) {
            assert!(reference.contains(flag), "{flag} of {command} is not in docs/reference/command-line.md");
        }
    }
}

#[test]
fn every_setting_of_the_library_is_a_flag() {
    let help = Folder::new().run("analyze --help").out;
    for fields in [json!(Settings::default()), json!(Coupling::default())] {
        for field in fields.as_object().unwrap().keys() {
            let flag = if field == "contract" { "loading".into() } else { field.replace('_', "-") };
            assert!(help.split_whitespace().any(|word| word == format!("--{flag}")), "no --{flag}");
        }
    }
}

#[test]
fn flags_reach_the_model() {
    let folder = Folder::with_model();
    let axes = "--model bilinear --abduction gaussian --event laplace --event-scale heteroscedastic";
    folder.run(&format!(
        "fit shops.csv {ROLES} {axes} --evidence SIZE --bounds -500,inf --seed 7 --epochs 1 -o m"
    ));
    let found = folder.run("inspect m --json").json();
    let expected = json!({
        "/model": "bilinear", "/abduction": "gaussian", "/event": "laplace", "/event_scale": "heteroscedastic",
        "/bounds": [-500.0, null], "/training/seed": 7, "/roles/evidence": ["size"], "/roles/actions": ["price"],
        "/coupling/shared": 0.3, "/coupling/noise": 0.25,
    });
    for (pointer, value) in expected.as_object().unwrap() {
        assert_eq!(found.pointer(pointer), Some(value), "{pointer}");
    }
    assert!(found["parameters"].as_u64().unwrap() > 0);
    folder.run(&format!("fit shops.csv {ROLES} --model unit --loading 1,2 --obs-noise 0.5 --epochs 1 -o m"));
    folder.run("whatif m shops.csv --set price=30").says(&["coupling: a contract with loading 1"]);
}

#[test]
fn answers_have_the_promised_columns_and_order() {
    let folder = Folder::with_model();
    let own = folder.run("predict shops.model shops.csv");
    assert_eq!(own.header(), "shop,price,mean,median,q0.05,q0.95,in_support");
    let grid =
        folder.run("whatif shops.model shops.csv --set price=50,10 --quantiles 0.10,0.975 --shared 0.6");
    assert_eq!(grid.header(), "shop,price,mean,median,q0.1,q0.975,in_support,median_low,median_high");
    assert_eq!(grid.texts("shop")[..3], ["s0", "s0", "s1"]);
    assert_eq!(grid.numbers("price")[..3], [50.0, 10.0, 50.0]);
    grid.says(&["coupling: shared 0.6", "declared"]);
    let draws = folder.run("whatif shops.model shops.csv --set price=30 --draws 3");
    assert_eq!(draws.numbers("draw")[..4], [1.0, 2.0, 3.0, 1.0]);
    assert_ne!(draws.out, folder.run("whatif shops.model shops.csv --set price=30 --draws 3 --seed 1").out);

    assert_eq!(folder.run("predict shops.model shops.csv --out a.parquet").out, "");
    assert!(folder.read("a.parquet").starts_with(b"PAR1"));
    assert_eq!(numbers(&folder.read("a.parquet"), "median"), own.numbers("median"));
}

#[test]
fn the_action_taken_gives_the_outcome_seen_unless_it_is_repeated() {
    let folder = Folder::with_model();
    let width = |flag: &str| {
        let run = folder.run(&format!("whatif shops.model shops.csv --set price=own {flag}"));
        distance(&run.numbers("q0.95"), (0..120).map(sales))
    };
    assert!(width("") < 1e-6);
    assert!(width("--repeat") > 1.0);
}

#[test]
fn the_same_seed_gives_the_same_bytes_on_any_number_of_threads() {
    let folder = Folder::with_model();
    let results = |threads: usize, seed: usize| {
        let flags = format!("--threads {threads} --seed {seed}");
        folder.run(&format!("fit shops.csv {ROLES} --epochs 3 {flags} --out m"));
        let ask = |more| folder.run(&format!("whatif m shops.csv --set price=10:50:5 {flags} {more}")).out;
        (folder.read("m"), ask(""), ask("--draws 4"))
    };
    let first = results(1, 5);
    assert!(first == results(2, 5));
    assert!(first.0 != results(2, 6).0);
}

#[test]
fn a_wrong_call_says_what_to_mend() {
    let folder = Folder::with_model();
    folder.write("empty.csv", "");
    folder.write("header.csv", shops(0).csv());
    folder.write("strangers.csv", "shop,price\ns1,10\ns999,10\n");
    let ask = "whatif shops.model shops.csv";
    for (call, parts) in [
        ("fit shops.csv --outcome sale --out m".into(), &["shops.csv", "'sale'", "did you mean 'sales'"][..]),
        ("fit shops.csv --outcome sales --action sales --out m".into(), &["both outcome and action"]),
        (format!("fit shops.csv {ROLES} --ignore price --out m"), &["'price'", "one role"]),
        (format!("fit empty.csv {ROLES} --out m"), &["empty.csv", "empty", "needs a header"]),
        (format!("fit header.csv {ROLES} --out m"), &["header.csv", "no rows"]),
        (format!("fit nowhere.csv {ROLES} --out m"), &["nowhere.csv", "no such file"]),
        (format!("fit shops.csv {ROLES} --out nowhere/m"), &["no folder nowhere"]),
        (format!("fit shops.csv {ROLES} --out shops.csv"), &["would replace the input"]),
        (format!("fit shops.csv {ROLES} --model unti --out m"), &["'unti'", "unit"]),
        (format!("fit shops.csv {ROLES} --loading 1,2 --out m"), &["--obs-noise"]),
        (format!("fit shops.csv {ROLES} --bounds 5 --out m"), &["LO,HI"]),
        ("predict shops.csv shops.model".into(), &["shops.csv", "not an elsewise model"]),
        ("predict nowhere shops.csv".into(), &["nowhere", "elsewise fit"]),
        ("predict shops.model - --queries -".into(), &["only one input"]),
        ("predict shops.model shops.csv --out shops.model".into(), &["would replace the input"]),
        (ask.into(), &["--set", "--queries"]),
        (format!("{ask} --set prize=5"), &["did you mean 'price'"]),
        (format!("{ask} --set size=5"), &["'size' is evidence"]),
        (format!("{ask} --set price=cheap"), &["'cheap'", "numbers"]),
        (format!("{ask} --set price=5 --shared 1.5"), &["between 0 and 1"]),
        (format!("{ask} --set price=5 --quantiles 5,95"), &["between 0 and 1"]),
        (format!("{ask} --queries strangers.csv"), &["row 2", "s999"]),
    ] {
        folder.refuses(&call, parts);
    }
    assert_eq!(folder.listing(), ["empty.csv", "header.csv", "shops.csv", "shops.model", "strangers.csv"]);
}

#[test]
fn quiet_leaves_only_warnings() {
    let folder = Folder::with_model();
    assert_eq!(folder.run(&format!("fit shops.csv {ROLES} {QUICK} --out m --quiet")).said, "");
    let said = folder.run("whatif m shops.csv --set price=90 --quiet").said;
    assert!(said.starts_with("warning:") && said.lines().count() == 1, "{said}");
}

#[test]
fn completions_know_commands_flags_and_choices() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = folder.run(&format!("completions {shell}")).out;
        assert!(["whatif", "latent-dim", "student-t"].iter().all(|word| script.contains(word)), "{shell}");
    }
}

#[test]
fn the_status_of_a_preflight_is_that_of_its_gates() {
    let output = Folder::new().command("bench preflight --size tiny --seed 1 --json").output().unwrap();
    let gates: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(i32::from(!gates["passed"].as_bool().unwrap())));
}
