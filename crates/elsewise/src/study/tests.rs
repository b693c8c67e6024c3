//! A trivial estimand that is added through the trait alone, and the estimators against DoubleML.

use super::scores::Variance;
use super::sensitivity::Bias;
use super::*;
use crate::counterfactual::{Change, Questions};
use crate::data::tests::table;
use crate::error::Result;
use crate::model::{Coupling, Model, fit};
use crate::notes::Notes;
use crate::numeric::Key;
use crate::numeric::checks::assert_near;
use crate::numeric::summary::logistic;
use crate::runtime::Runtime;
use crate::settings::{Mechanism, Roles, Settings};
use crate::table::Table;

/// The mean outcome, with each unit weighted by its action.
struct WeightedMean;

impl Estimand for WeightedMean {
    fn scores(&self, rows: &[&Row]) -> Result<Vec<Scores>> {
        let score = |row: &&Row| Score {
            population: row.action[0],
            weight: row.action[0],
            residual: row.outcome.unwrap(),
            ..Score::plain(0.0)
        };
        Ok(vec![Scores { rows: rows.iter().map(score).collect(), ..Scores::default() }])
    }
}

fn barely_fitted(table: &Table, runtime: &Runtime) -> Model {
    let settings =
        Settings { model: Some(Mechanism::Direct), epochs: Some(1), members: Some(2), ..Settings::default() };
    fit(table, &Roles::new("y", &["a"]), &settings, runtime).unwrap()
}

#[test]
fn a_new_estimand_gets_weights_and_clusters_that_span_parts() {
    let record = |row: f64| [row % 2.0, 1.0 + row % 3.0, (row % 10.0) + (7.0 * row).sin()];
    let (table, runtime) = (table(60, record), Runtime::new(Some(1)).unwrap());
    let model = barely_fitted(&table, &runtime);
    let question = Question::new(&model, vec![Change::default()], Among::All).unwrap();
    let (mut totals, reading) = (Totals::default(), question.reading(false));
    for part in [0..25, 25..60].map(Vec::from_iter) {
        let units = model.abduct(&table.take(&part), &Coupling::default(), &runtime).unwrap();
        let mut rows = question.rows(&units, &mut Notes::default()).unwrap();
        rows.iter_mut().zip(&part).for_each(|(row, at)| row.cluster = Some(Key(*at as u64 % 10)));
        let rows: Vec<&Row> = rows.iter().collect();
        totals.add(&rows, &WeightedMean.scores(&rows).unwrap(), &reading);
    }
    totals.close_clusters();
    let found = totals.finish(&reading, None);
    assert_eq!(found.units, 60);

    // The ratio estimator and its cluster sandwich. 2.262157 is Student's 97.5% point for 9 degrees of freedom.
    let sum = |step: usize, first: u32, of: &dyn Fn(f64, f64) -> f64| -> f64 {
        (first..60).step_by(step).map(|row| record(row.into())).map(|[_, w, y]| of(w, y)).sum()
    };
    let (weight, mean) = (sum(1, 0, &|w, _| w), sum(1, 0, &|w, y| w * y) / sum(1, 0, &|w, _| w));
    let scatter: f64 = (0..10).map(|cluster| sum(10, cluster, &|w, y| w * (y - mean)).powi(2)).sum();
    let error = (scatter * 10.0 / 9.0).sqrt() / weight;
    assert_near!(found.estimate, mean, 1e-12);
    assert_near!(found.standard_error.unwrap(), error, 1e-12);
    assert_near!(found.interval.unwrap().1, mean + 2.262_157 * error, 1e-6);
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
        let study = Study::with(&units, [&from, &to], among, &supplied).unwrap();
        assert_eq!(study.question.variance, Variance::Plain);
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
