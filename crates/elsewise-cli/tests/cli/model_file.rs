//! A model file that is cut short, altered or newer is refused, and none causes a panic.

use std::sync::LazyLock;

use elsewise::{Column, Coupling, Error, Model, Questions, Runtime, Table};
use fastrand::Rng;

use crate::folder::Folder;
use crate::rewrite::{spoil, with_header};

const CASES: u64 = 2000;

static FILE: LazyLock<Vec<u8>> = LazyLock::new(|| Folder::with_model().read("shops.model"));

#[test]
fn each_kind_of_damage_is_told() {
    let folder = Folder::with_model();
    let mut altered = FILE.clone();
    altered[FILE.len() - 100] ^= 1;
    for (bytes, parts) in [
        (FILE[..FILE.len() / 2].to_vec(), ["cut short", "fit again"]),
        (altered, ["checksum", "fit again"]),
        (Vec::new(), ["not an elsewise model", "elsewise fit"]),
        (with_header(&FILE, |header| header["format"] = 999.into()), ["format 999", "upgrade"]),
        (with_header(&FILE, |header| header["model"]["spec"]["width"] = 5.into()), ["damaged", "fit again"]),
    ] {
        folder.write("bad.model", bytes);
        for call in ["inspect bad.model", "predict bad.model shops.csv", "evaluate bad.model shops.csv"] {
            folder.refuses(call, &["bad.model", parts[0], parts[1]]);
        }
    }
}

#[test]
fn loading_and_saving_changes_no_byte() {
    for file in [FILE.clone(), with_header(&FILE, |_| ())] {
        assert!(Model::from_bytes(&file).unwrap().to_bytes().unwrap() == *FILE);
    }
}

fn answer(model: &Model) -> elsewise::Result<Table> {
    let mut columns = vec![("town", Column::Labels([Some("Bonn")].into_iter().collect()))];
    columns.extend(["size", "price", "sales"].map(|name| (name, Column::Numbers(vec![10.0]))));
    let units = model.abduct(&Table::new(columns)?, &Coupling::default(), &Runtime::new(Some(1))?)?;
    units.answer(&Questions::parse(&["price=30"])?, &[0.05])
}

#[track_caller]
fn assert_refused(file: &[u8], case: u64) {
    assert!(matches!(Model::from_bytes(file), Err(Error::Input(_))), "case {case}");
}

#[test]
fn any_changed_byte_and_any_cut_or_added_end_is_refused() {
    for case in 0..CASES {
        let (mut random, mut changed) = (Rng::with_seed(case), FILE.clone());
        changed[random.usize(..FILE.len())] ^= random.u8(1..);
        assert_refused(&changed, case);
        assert_refused(&FILE[..random.usize(..FILE.len())], case);
        assert_refused(&[FILE.clone(), vec![random.u8(..); random.usize(1..40)]].concat(), case);
    }
}

#[test]
fn a_wrong_header_under_a_right_checksum_is_refused_or_answers() {
    for case in 0..CASES {
        let mut random = Rng::with_seed(case);
        let (place, way, number) = (random.usize(..), random.u8(..), f64::from_bits(random.u64(..)));
        let file = with_header(&FILE, |header| spoil(header, place, way, number));
        let outcome = Model::from_bytes(&file).and_then(|model| answer(&model));
        assert!(matches!(outcome, Ok(_) | Err(Error::Input(_))), "case {case}: {outcome:?}");
    }
}
