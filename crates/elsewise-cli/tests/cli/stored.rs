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
    for kind in [".", "format-2"].into_iter().flat_map(kinds) {
        println!("{kind}");
        folder.write("m", read(&format!("{kind}.model")));
        let (run, expected) =
            (folder.run("whatif m units.csv --set price=10,30"), read(&format!("{kind}.csv")));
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
