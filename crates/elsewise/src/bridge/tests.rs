//! Averages and their sensitivity, against DoubleML.

use crate::counterfactual::Questions;
use crate::data::tests::table;
use crate::model::{Coupling, Model, fit};
use crate::notes::Notes;
use crate::numeric::summary::logistic;
use crate::runtime::Runtime;
use crate::settings::{Among, Averaging, Mechanism, Roles, Settings};
use crate::study::{Bias, Influences, Supplied};
use crate::table::Table;

fn barely_fitted(table: &Table, runtime: &Runtime) -> Model {
    let settings =
        Settings { model: Some(Mechanism::Direct), epochs: Some(1), members: Some(2), ..Settings::default() };
    fit(table, &Roles::new("y", &["a"]), &settings, runtime).unwrap()
}

/// reference/double_ml.py makes the same rows and predictions, and stores what DoubleML makes of them.
#[test]
fn the_same_predictions_give_double_mls_estimates_errors_and_bounds() {
    let expected: serde_json::Value =
        serde_json::from_str(include_str!("../../reference/double_ml.json")).unwrap();
    let evidence = |row: f64| 1.5 * row.sin();
    let record = |row: f64| {
        let (x, level) = (evidence(row), (0.618_033_988_75 * row).fract());
        let a = f64::from(level < logistic(x - 0.3));
        [x, a, x + a * (0.5 + 0.4 * x) + 2.0 * (row * row).sin()]
    };
    let (table, runtime) = (table(400, record), Runtime::new(Some(1)).unwrap());
    let units = barely_fitted(&table, &runtime).abduct(&table, &Coupling::default(), &runtime).unwrap();
    let each = |of: fn(f64) -> [f64; 2]| Some((0..400).flat_map(|row| of(evidence(row.into()))).collect());
    let supplied = Supplied {
        means: each(|x| [0.9 * x, 0.4 + 1.2 * x]),
        propensities: each(|x| [logistic(0.2 - 0.9 * x), logistic(0.9 * x - 0.2)]),
    };
    let [from, to] = ["a=0", "a=1"].map(|action| Questions::parse(&[action]).unwrap());
    for (score, among) in [("ATE", Among::All), ("ATTE", Among::Treated)] {
        let mut inquiry = units.model.inquiry(&from, &to, Averaging::among(among)).unwrap();
        let mut rows = inquiry.rows(&units, &mut Notes::default()).unwrap();
        supplied.apply(&mut inquiry, &mut rows).unwrap();
        let study = Influences::of(inquiry, rows, &Notes::default());
        let (bias, error) = (Bias::new(&study).unwrap(), study.average.standard_error.unwrap());
        let (found, factor) = (bias.sensitivity(0.05), 0.05 / 0.95f64.sqrt());
        for (name, value) in [
            ("estimate", study.average.estimate),
            ("standard_error", error),
            ("lower", found.bounds.0),
            ("upper", found.bounds.1),
            // DoubleML 0.11 divides the score by its derivative, −1, before it subtracts the bias's influence. So it
            // gives each bound the other's error.
            ("error_of_upper", error * bias.relative_error(-factor)),
            ("error_of_lower", error * bias.relative_error(factor)),
            ("robustness_value", found.robustness_value),
        ] {
            // DoubleML finds the last by a search that stops at 1e-5.
            let tolerance = if name == "robustness_value" { 1e-5 } else { 1e-9 };
            let wanted = expected[score][name].as_f64().unwrap();
            assert!((value - wanted).abs() < tolerance, "{score} {name}: {value}, not {wanted}");
        }
    }
}
