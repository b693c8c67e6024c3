//! A model file with any header and a correct checksum is refused, or else answers without a panic.

#![no_main]

#[path = "../../crates/elsewise-cli/tests/cli/rewrite.rs"]
mod rewrite;
mod shops;

use std::sync::LazyLock;

use elsewise::{Coupling, Mechanism, Model, Questions, Result};

static FILES: LazyLock<Vec<Vec<u8>>> =
    LazyLock::new(|| Mechanism::ALL.iter().map(|&kind| shops::model(kind).to_bytes().unwrap()).collect());

fn answer(file: &[u8]) -> Result<()> {
    let model = Model::from_bytes(file)?;
    assert!(!model.summary().to_string().is_empty());
    let units = model.abduct(&shops::table(2), &Coupling::default(), &shops::RUNTIME)?;
    let questions = Questions::parse(&["price=+10%"])?;
    units.answer(&questions, &[0.05])?;
    units.draws(&questions, 1, 0).map(drop)
}

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<(u16, u8, f64)>, &[u8])| {
    let (kind, faults, raw) = input;
    assert!(Model::from_bytes(raw).is_err());
    let file = rewrite::with_header(&FILES[usize::from(kind) % FILES.len()], |header| {
        for &(place, way, number) in faults.iter().take(4) {
            rewrite::spoil(header, place.into(), way, number);
        }
    });
    let _answered_or_refused = answer(&file);
});
