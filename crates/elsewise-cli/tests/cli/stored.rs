//! Model files written by earlier versions still give the answers that they gave then.
//! tests/stored/add.sh adds those of a release.

use std::fs;
use std::path::{Path, PathBuf};

use elsewise::Mechanism;

use crate::folder::{Folder, numbers};

/// Networks run in single precision, on vector units that differ between processors.
const TOLERANCE: f64 = 1e-3;

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(name)
}

fn read(name: &str) -> Vec<u8> {
    fs::read(stored(name)).unwrap()
}

/// The models of a release's folder that have answers for single units.
fn kinds(release: &str) -> Vec<String> {
    let names =
        fs::read_dir(stored(release)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let kinds = names.filter_map(|name| Some(format!("{release}/{}", name.strip_suffix(".model")?)));
    let kinds = Vec::from_iter(kinds.filter(|kind| stored(&format!("{kind}.csv")).exists()));
    for mechanism in Mechanism::ALL {
        assert!(
            kinds.contains(&format!("{release}/{mechanism}")),
            "no stored {mechanism} model in {release}"
        );
    }
    kinds
}

#[test]
fn every_stored_model_gives_its_stored_answers() {
    let folder = Folder::new();
    folder.write("units.csv", read("units.csv"));
    for kind in [".", "format-2", "format-3"].into_iter().flat_map(kinds) {
        println!("{kind}");
        folder.write("m", read(&format!("{kind}.model")));
        // Before format 3, quantiles were those of the coupling in force, which must now be declared if it is the default.
        let is_default = folder.run("inspect m --json").json()["coupling"]["source"] == "default";
        let declared = if is_default && !kind.starts_with("format-3") { "--shared 0.3" } else { "" };
        let run = folder.run(&format!("whatif m units.csv --set price=10,30 {declared}"));
        let expected = read(&format!("{kind}.csv"));
        for name in ["price", "mean", "median", "q0.05", "q0.95", "in_support", "median_low", "median_high"] {
            let (found, expected) = (run.numbers(name), numbers(&expected, name));
            let agree = |(found, expected): (&f64, &f64)| {
                (found - expected).abs() <= TOLERANCE * expected.abs().max(1.0)
                    || (found.is_nan() && expected.is_nan())
            };
            assert_eq!(found.len(), expected.len());
            assert!(found.iter().zip(&expected).all(agree), "{name}: {found:?}, but was {expected:?}");
        }
    }
}

fn stored_average(kind: &str, flags: &str) -> [serde_json::Value; 2] {
    let folder = Folder::new();
    folder.write("t.csv", read("study.csv"));
    folder.write("m", read(&format!("format-2/{kind}.model")));
    let now = folder.run(&format!("effect m t.csv --from sold_out=0 --to sold_out=1 --json {flags}")).json();
    let then: serde_json::Value = serde_json::from_slice(&read(&format!("format-2/{kind}.json"))).unwrap();
    [now, then].map(|document| document["averages"][0].clone())
}

#[track_caller]
fn assert_same([now, then]: &[serde_json::Value; 2], pointers: &[&str]) {
    for pointer in pointers {
        let [now, then] = [now, then].map(|average| average.pointer(pointer).unwrap().as_f64().unwrap());
        assert!((now - then).abs() <= TOLERANCE * then.abs(), "{pointer}: {now}, but was {then}");
    }
}

const FIGURES: &[&str] = &["/estimate", "/standard_error", "/interval/0", "/interval/1", "/modelled"];

#[test]
fn a_model_of_format_2_gives_its_sound_averages_as_it_did() {
    assert_same(&stored_average("observational", ""), FIGURES);
    assert_same(&stored_average("trial", ""), FIGURES);
}

#[test]
fn what_a_model_of_format_2_warned_of_now_withholds() {
    for (kind, check) in [("uneven-split", "split"), ("no-overlap", "overlap")] {
        let averages = stored_average(kind, "");
        assert!(averages[0]["estimate"].is_null() && averages[0]["withheld"] == check, "{}", averages[0]);
        assert_same(&averages, &["/modelled"]);
    }
    assert_same(&stored_average("uneven-split", "--despite split"), FIGURES);
}

#[test]
fn a_stored_model_still_withholds_what_its_small_levels_would_bias() {
    let folder = Folder::new();
    folder.write("t.csv", read("villages.csv"));
    folder.write("m", read("format-3/small-levels.model"));
    let withheld = |flags: &str| {
        let run = folder.run(&format!("effect m t.csv --from price=own --to price=own+1 --json {flags}"));
        run.json()["averages"][0]["withheld"].clone()
    };
    assert!(withheld("").is_null());
    assert_eq!(withheld("--horizon 45"), "small_levels");
}

#[test]
fn every_saved_policy_gives_its_stored_actions() {
    let folder = Folder::new();
    folder.write("t.csv", read("study.csv"));
    for kind in ["ranked", "rule", "scored"] {
        folder.write("p", read(&format!("format-3/{kind}.policy")));
        let found = folder.run("assign p t.csv").numbers("price");
        let expected = numbers(&read(&format!("format-3/{kind}.actions.csv")), "price");
        // The unit at a threshold may fall on its other side, on another kind of processor.
        let moved = found.iter().zip(&expected).filter(|(found, expected)| found != expected).count();
        assert!(found.len() == expected.len() && moved <= 1, "{kind}: {moved} units");
        assert!(expected.iter().any(|&price| price != expected[0]), "{kind} makes no choice");
    }
}
