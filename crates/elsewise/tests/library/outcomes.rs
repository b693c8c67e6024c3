//! Outcomes that are 0/1, counts or bounded.

use elsewise::{Coupling, OutcomeType, Questions};

use crate::tools::*;
use crate::worlds::{PROBIT, probit};

#[test]
fn a_binary_outcome_gets_its_probability() {
    let table = probit(1000, 2);
    assert_eq!(PROBIT.summary().outcome_type, OutcomeType::Binary);
    let truth: Vec<f64> = numbers(&table, "x").iter().map(|x| normal_cdf(x + 0.3)).collect();
    assert!(rms_error(&answered(&predict(&PROBIT, &table), &set("a=1"), "mean"), &truth) < 0.03);
    let brier =
        rms_error(&answered(&predict(&PROBIT, &table), &Questions::own(), "mean"), &numbers(&table, "y"));
    let scores = PROBIT.evaluate(&table, &Coupling::default(), &runtime()).unwrap().predict;
    assert_near(scores.crps, brier * brier, 1e-9);
}

#[test]
fn a_binary_record_pins_an_interval() {
    // With everything shared, a success without the treatment is a success with it.
    let table = probit(300, 2);
    let treated = answered(&abduct(&PROBIT, &table, &shares(1.0, 0.0)), &set("a=1"), "mean");
    let [before, after] =
        ["a=0", "a=1"].map(|action| answered(&predict(&PROBIT, &table), &set(action), "mean"));
    let (a, y) = (numbers(&table, "a"), numbers(&table, "y"));
    for row in (0..300).filter(|&row| a[row] == 0.0 && after[row] > before[row]) {
        let expected = if y[row] == 1.0 { 1.0 } else { (after[row] - before[row]) / (1.0 - before[row]) };
        assert_near(treated[row], expected, 1e-6);
    }
}

#[test]
fn counts_with_many_zeros_stay_whole_and_calibrated() {
    let counts = |seed| {
        simulate(1500, seed, ["x", "a", "y"], |rng| {
            let (x, a) = (rng.normal(), rng.uniform());
            let (mut left, mut count) = ((1.0 + 0.7 * x - 2.5 * a).exp(), -1.0);
            while left > 0.0 {
                (left, count) = (left + rng.uniform().ln(), count + 1.0);
            }
            [x, a, count]
        })
    };
    let (model, test) = (fit(&counts(1), &["a"], &one_candidate()), counts(2));
    assert_eq!(model.summary().outcome_type, OutcomeType::Count);
    let units = abduct(&model, &head(&test, 100), &Coupling::default());
    let mut values = units.sample(&set("a=0.1,0.9,3"), 20, 0).unwrap().concat();
    values.extend(
        ["q0.05", "median", "q0.95"].iter().flat_map(|name| answered(&units, &set("a=0.1,0.9,3"), name)),
    );
    assert!(values.iter().all(|&y| y >= 0.0 && y.fract() == 0.0));
    assert_near(
        model.evaluate(&test, &Coupling::default(), &runtime()).unwrap().predict.coverage,
        0.9,
        0.025,
    );
}

#[test]
fn bounds_hold_even_far_outside_the_support() {
    let table = simulate(800, 1, ["x", "a", "y"], |rng| {
        let (x, a) = (rng.normal(), rng.uniform());
        [x, a, (50.0 + 20.0 * x + 60.0 * (a - 0.5) + 10.0 * rng.normal()).clamp(0.0, 100.0)]
    });
    let mut settings = one_candidate();
    settings.bounds = Some((Some(0.0), Some(100.0)));
    let units = abduct(&fit(&table, &["a"], &settings), &head(&table, 100), &Coupling::default());
    for column in ["mean", "q0.05", "q0.95", "median_low", "median_high"] {
        let values = answered(&units, &set("a=-50,0,1,50"), column);
        assert!(values.iter().all(|y| (0.0..=100.0).contains(y)), "{column}");
    }
    assert!(answered(&units, &set("a=1"), "q0.95").contains(&100.0));
    settings.bounds = Some((Some(10.0), None));
    assert_refused(elsewise::fit(&table, &roles(&table, &["a"]), &settings, &runtime()), "impossible");
}

#[test]
fn the_ends_of_a_scale_are_guessed_but_a_count_stays_open() {
    let guessed = |outcome: fn(&mut Rng) -> f64| {
        let table = simulate(1000, 1, ["x", "y"], |rng| [rng.normal(), outcome(rng)]);
        let summary = fit(&table, &[], &settings(|s| (s.epochs, s.members) = (Some(1), Some(1)))).summary();
        assert_eq!(summary.outcome_type, OutcomeType::Count);
        summary.bounds
    };
    assert_eq!(guessed(|rng| (3.0 + 1.2 * rng.normal()).round().clamp(1.0, 5.0)), (Some(1.0), Some(5.0)));
    assert_eq!(guessed(|rng| (85.0 + 15.0 * rng.normal()).round().min(100.0)), (Some(0.0), Some(100.0)));
    assert_eq!(guessed(|rng| 2.0 * rng.coin(0.5) - 1.0), (Some(-1.0), Some(1.0)));
    assert_eq!(guessed(|rng| (-rng.uniform().ln()).floor()), (Some(0.0), None));
}
