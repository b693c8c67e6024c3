//! The coupling is recovered from repeats, and what they cannot tell is said.

use elsewise::{Calibration, Column, Coupling, CouplingSource, Estimate, Model, Table};

use crate::tools::*;
use crate::worlds::{LINEAR, PROBIT, linear, linear_mean};

/// Two rows a unit. `record` turns evidence, action and normal score into an outcome.
fn measured_twice(
    units: usize,
    seed: u64,
    actions: impl Fn(&mut Rng) -> [f64; 2],
    correlation: impl Fn(f64) -> f64,
    record: impl Fn(f64, f64, f64) -> f64,
) -> Table {
    let mut second = None;
    let table = simulate(2 * units, seed, ["x", "a", "y"], |rng| {
        second.take().unwrap_or_else(|| {
            let (x, [a, b], score) = (rng.between(-1.5, 1.5), actions(rng), rng.normal());
            let rho = correlation(a - b);
            second = Some([x, b, record(x, b, rho * score + (1.0 - rho * rho).sqrt() * rng.normal())]);
            [x, a, record(x, a, score)]
        })
    });
    with_column(&table, "id", Column::Integers((0..2 * units as i64).map(|row| -1 - row / 2).collect()))
}

fn gaussian(x: f64, a: f64, score: f64) -> f64 {
    linear_mean(x, a) + score
}

fn anywhere(rng: &mut Rng) -> [f64; 2] {
    [rng.uniform(), rng.uniform()]
}

fn fading(shared: f64) -> impl Fn(f64) -> f64 {
    move |distance| shared + (0.8 - shared) * (-distance * distance / (2.0 * 0.2 * 0.2)).exp()
}

fn calibrated(model: &Model, repeats: &Table) -> Calibration {
    model.calibrate(repeats, &runtime()).unwrap().1
}

fn holds(estimate: Estimate, truth: f64) -> bool {
    estimate.low <= truth + 1e-9 && truth <= estimate.high + 1e-9
}

#[test]
fn intervals_cover_the_true_shares() {
    let mut hits = [0; 4];
    for seed in 0..30 {
        let shared = [0.0, 0.3, 0.7][seed as usize % 3];
        let found = calibrated(&LINEAR, &measured_twice(600, seed, anywhere, fading(shared), gaussian));
        let miss = found.typical_correlation.value - fading(shared)(found.typical_distance.unwrap());
        let checks = [
            holds(found.shared, shared),
            holds(found.noise, 0.2),
            holds(found.reach, 0.2),
            miss.abs() <= 0.1,
        ];
        hits.iter_mut().zip(checks).for_each(|(hits, hit)| *hits += usize::from(hit));
        assert!(found.noise.high - found.noise.low < 0.25);
        assert!(shared > 0.0 || found.shared.high < 0.3);
    }
    assert!(hits.iter().all(|&hits| hits >= 26), "shared, noise, reach and correlation hit {hits:?} of 30");
}

#[test]
fn a_calibrated_model_keeps_its_coupling_and_answers_better() {
    let repeats = |seed| measured_twice(2400, seed, anywhere, |_| 0.9, gaussian);
    let (model, calibration) = LINEAR.calibrate(&repeats(2), &runtime()).unwrap();
    let stored = Model::from_bytes(&model.to_bytes().unwrap()).unwrap().summary().coupling;
    assert_eq!((stored.shared, stored.source), (calibration.shared.value, CouplingSource::Calibrated));

    let evaluate = |model: &Model| model.evaluate(&repeats(3), &Coupling::default(), &runtime()).unwrap();
    let (before, after) = (evaluate(&LINEAR), evaluate(&model));
    assert_eq!(before.predict, after.predict);
    // The CRPS of a calibrated Gaussian law is its standard deviation over √π.
    let exact = |deviation: f64| deviation / std::f64::consts::PI.sqrt();
    assert_near(after.whatif_baseline.unwrap().crps, exact(1.0), 0.04);
    let whatif = after.whatif.unwrap();
    assert_near(whatif.crps, exact(0.19f64.sqrt()), 0.02);
    assert_near(whatif.coverage, 0.9, 0.04);
    assert!(before.whatif.unwrap().crps > 1.2 * whatif.crps);
}

#[test]
fn a_design_with_one_distance_is_called_unable() {
    let probit = |x: f64, a: f64, score: f64| f64::from(x + 0.8 * a + score > 0.5);
    let found = calibrated(&PROBIT, &measured_twice(2000, 2, |_| [0.0, 1.0], |_| 0.6, probit));
    assert!(found.notes[0].contains("cannot tell shared, noise and reach apart"), "{:?}", found.notes);
    assert_near(found.typical_correlation.value, 0.6, 0.08);
    assert!(found.shared.low == 0.0 && found.shared.high >= 0.6);

    let same = calibrated(&LINEAR, &measured_twice(600, 2, |rng| [rng.uniform(); 2], |_| 0.7, gaussian));
    assert!(same.notes[0].contains("under the same action"), "{:?}", same.notes);
    assert_near(same.noise.value, 0.3, 0.05);
}

#[test]
fn a_table_with_no_repeats_is_refused() {
    assert_refused(LINEAR.calibrate(&linear(50, 2), &runtime()), "0 units have more than one");
}

#[test]
fn a_negative_correlation_gets_a_warning() {
    let warned = |correlation: f64| {
        let found = calibrated(&LINEAR, &measured_twice(300, 2, anywhere, |_| correlation, gaussian));
        found.notes.iter().any(|note| note.contains("negatively"))
    };
    assert!(warned(-0.5) && !warned(0.0));
}

#[test]
fn later_records_are_scored_under_their_own_evidence() {
    let fixed = measured_twice(300, 2, anywhere, fading(0.3), gaussian);
    let drift: Vec<f64> =
        numbers(&fixed, "x").iter().enumerate().map(|(row, x)| -x * (row % 2) as f64).collect();
    let moved =
        |name: &str, slope: f64| Column::Numbers(zip(&numbers(&fixed, name), &drift, |v, d| v + slope * d));
    let drifting = with_column(&with_column(&fixed, "x", moved("x", 1.0)), "y", moved("y", 2.0));
    let crps = |table: &Table| {
        LINEAR.evaluate(table, &Coupling::default(), &runtime()).unwrap().whatif.unwrap().crps
    };
    assert_near(crps(&drifting), crps(&fixed), 0.01);
}
