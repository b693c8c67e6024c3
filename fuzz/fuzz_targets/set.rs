//! Any `--set` texts, one a line, are answered in finite numbers or refused as bad input.

#![no_main]

mod shops;

use std::sync::LazyLock;

use elsewise::{Column, Coupling, Error, Mechanism, Model, Questions, Result, Units};

/// Larger grids are only slower.
const LARGEST_ANSWERED: usize = 24;

static MODEL: LazyLock<Model> = LazyLock::new(|| shops::model(Mechanism::Direct));
static UNIT: LazyLock<Units> =
    LazyLock::new(|| MODEL.predict(&shops::table(1), &Coupling::default(), &shops::RUNTIME).unwrap());

fn ask(text: &str) -> Result<()> {
    let questions = Questions::parse(&text.lines().collect::<Vec<_>>())?;
    let count = questions.per_unit(&MODEL)?;
    if count <= LARGEST_ANSWERED {
        let answers = UNIT.answer(&questions, &[])?;
        assert_eq!(answers.rows(), count);
        for name in ["price", "median"] {
            assert!(matches!(answers.column(name)?, Column::Numbers(cells) if cells.iter().all(|x| x.is_finite())));
        }
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|text: &str| assert!(matches!(ask(text), Ok(()) | Err(Error::Input(_)))));
