//! Model files written by earlier versions still give the answers that they gave then.
//! tests/stored/add.sh adds the kinds that are missing.

use std::fs;
use std::path::Path;

use elsewise::Mechanism;

use crate::folder::{Folder, numbers};

/// Networks run in single precision, on vector units that differ between processors.
const TOLERANCE: f64 = 1e-3;

#[test]
fn every_stored_model_gives_its_stored_answers() {
    let (stored, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored"), Folder::new());
    let read = |name: &str| fs::read(stored.join(name)).unwrap();
    let names = fs::read_dir(&stored).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let kinds: Vec<String> = names.filter_map(|name| Some(name.strip_suffix(".model")?.to_owned())).collect();
    for mechanism in Mechanism::ALL {
        assert!(
            kinds.contains(&mechanism.to_string()),
            "no stored {mechanism} model: run tests/stored/add.sh"
        );
    }
    folder.write("units.csv", read("units.csv"));
    for kind in kinds {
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
