//! A trivial estimand, added through the trait alone.

use super::scores::Reading;
use super::*;
use crate::counterfactual::Units;
use crate::data::tests::table;
use crate::error::Result;
use crate::model::{Coupling, fit};
use crate::numeric::Key;
use crate::numeric::checks::assert_near;
use crate::runtime::Runtime;
use crate::settings::{Roles, Settings};

/// The mean outcome, with each unit weighted by its action.
struct WeightedMean;

impl Estimand for WeightedMean {
    fn scores(&self, units: &Units) -> Result<Vec<Scores>> {
        let score = |unit: usize| {
            let record = units.records_of(unit).first()?;
            Some(Score { population_weight: record.action[0], ..Score::plain(record.outcome) })
        };
        let bounds = (f64::NEG_INFINITY, f64::INFINITY);
        let reading =
            Reading { origin: 0.0, spread: 1.0, bounds, normalised: true, method: Method::default() };
        Ok(vec![Scores { rows: (0..units.len()).map(score).collect(), reading }])
    }
}

#[test]
fn a_new_estimand_gets_weights_groups_and_clusters_that_span_parts() {
    let record = |row: f64| [row % 2.0, 1.0 + row % 3.0, (row % 10.0) + (7.0 * row).sin()];
    let (table, runtime) = (table(60, record), Runtime::new(Some(1)).unwrap());
    let settings = Settings { epochs: Some(1), members: Some(2), ..Settings::default() };
    let model = fit(&table, &Roles::new("y", &["a"]), &settings, &runtime).unwrap();
    let mut totals = Totals::default();
    for rows in [0..25, 25..60].map(Vec::from_iter) {
        let part = table.take(&rows);
        let scores =
            WeightedMean.scores(&model.abduct(&part, &Coupling::default(), &runtime).unwrap()).unwrap();
        let clusters: Vec<_> = rows.iter().map(|row| Some(Key(*row as u64 % 10))).collect();
        totals.add(&scores[0], &clusters, part.column("x0").ok()).unwrap();
    }
    let found = totals.finish();
    assert_eq!(found.iter().map(|one| one.units).collect::<Vec<_>>(), [60, 30, 30]);

    // The ratio estimator and its cluster sandwich. 2.262157 is Student's 97.5% point for 9 degrees of freedom.
    let sum = |step: usize, first: u32, of: &dyn Fn(f64, f64) -> f64| -> f64 {
        (first..60).step_by(step).map(|row| record(row.into())).map(|[_, w, y]| of(w, y)).sum()
    };
    let (weight, mean) = (sum(1, 0, &|w, _| w), sum(1, 0, &|w, y| w * y) / sum(1, 0, &|w, _| w));
    let scatter: f64 = (0..10).map(|cluster| sum(10, cluster, &|w, y| w * (y - mean)).powi(2)).sum();
    let error = (scatter * 10.0 / 9.0).sqrt() / weight;
    assert_near!(found[0].estimate, mean, 1e-12);
    assert_near!(found[0].standard_error.unwrap(), error, 1e-12);
    assert_near!(found[0].interval.unwrap().1, mean + 2.262_157 * error, 1e-6);
    assert_near!(found[2].estimate, sum(2, 1, &|w, y| w * y) / sum(2, 1, &|w, _| w), 1e-12);
}
