//! One step from a table to its findings.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use elsewise::{Among, Column, Ends, Estimation, Roles, Runtime, Settings, Study, Table};

use crate::tools::*;

/// The evidence confounds through a curve, which a line would miss.
fn confounded(rows: usize, seed: u64, effect: f64) -> Table {
    simulate(rows, seed, ["x", "other", "a", "y"], |rng| {
        let x = rng.between(-2.0, 2.0);
        let a = rng.coin(logistic(0.7 * x * x - 1.0));
        [x, rng.normal(), a, x * x + effect * a + rng.normal()]
    })
}

/// A trial whose arms have the means 0, 1, 2 and so on.
fn arms(labels: &[&str]) -> Table {
    let table = simulate(600, 1, ["x", "a", "y"], |rng| {
        let arm = (labels.len() as f64 * rng.uniform()).floor();
        [rng.normal(), arm, arm + 0.3 * rng.normal()]
    });
    let named = numbers(&table, "a").into_iter().map(|arm| Some(labels[arm as usize]));
    with_column(&table, "a", Column::Labels(named.collect()))
}

fn terms(study: &Study) -> Vec<String> {
    study.averages.iter().map(|average| average.term()).collect()
}

#[test]
fn it_finds_the_effect_that_a_line_misses_and_agrees_with_a_fit() {
    let table = confounded(2000, 1, 1.0);
    let study = estimate(&table, |_| ());
    let found = &study.averages[0];
    assert!(covers(found, 1.0) && study.others.iter().all(|other| !covers(other, 1.0)), "{study}");
    let of_a_model = average(&studied(&table, |_| ()).1, Among::All);
    let error = of_a_model.standard_error.unwrap();
    assert_near(found.estimate, of_a_model.estimate, error);
    assert_near(found.standard_error.unwrap() / error, 1.0, 0.1);
}

#[test]
fn a_placebos_p_values_are_even_and_agree_with_its_intervals() {
    let of_seed = |seed: u64| {
        let found = estimate(&confounded(300, seed, 0.0), |options| options.confidence.level = 0.8)
            .averages
            .remove(0);
        assert_eq!(covers(&found, 0.0), found.p_value.unwrap() >= 0.2);
        found.p_value.unwrap()
    };
    let mut p_values = Vec::from_iter((0..100).map(of_seed));
    p_values.sort_by(f64::total_cmp);
    let gaps = p_values.iter().zip(1..).map(|(p_value, rank)| (p_value - f64::from(rank) / 100.0).abs());
    // Kolmogorov's 1% point for 100 values.
    assert!(gaps.fold(0.0, f64::max) < 0.161, "{p_values:?}");
}

#[test]
fn the_control_is_the_named_one_or_the_obvious_one_or_the_first_in_order() {
    let obvious = estimate(&arms(&["aspirin", "Placebo", "zinc"]), |_| ());
    assert_eq!(terms(&obvious), ["a: aspirin vs Placebo", "a: zinc vs Placebo"]);
    assert!(covers(&obvious.averages[0], -1.0) && covers(&obvious.averages[1], 1.0), "{obvious}");

    let table = arms(&["pear", "fig", "apple"]);
    assert_eq!(estimate(&table, |_| ()).control.as_deref(), Some("apple"));
    let named = estimate(&table, |options| options.control = Some("pear".into()));
    assert_eq!(terms(&named), ["a: apple vs pear", "a: fig vs pear"]);
    let alone = estimate(&table, |options| options.ends = Ends::of("a", "pear", "fig"));
    assert_near(named.averages[1].estimate, alone.averages[0].estimate, 1e-9);
    assert_near(named.averages[1].p_value.unwrap(), alone.averages[0].p_value.unwrap(), 1e-9);

    let signed = simulate(300, 1, ["a", "y"], |rng| [(3.0 * rng.uniform()).floor() - 1.0, rng.normal()]);
    assert_eq!(terms(&estimate(&signed, |_| ())), ["a: -1 vs 0", "a: 1 vs 0"]);
}

#[test]
fn a_dose_gets_the_effect_of_one_unit_more_whatever_its_unit() {
    for unit in [10.0, 0.01] {
        let table = simulate(1000, 1, ["x", "a", "y"], |rng| {
            let x = rng.normal();
            let dose = x + rng.normal();
            [x, unit * dose, 2.0 * x - dose + rng.normal()]
        });
        let study = estimate(&table, |_| ());
        assert_eq!(terms(&study), ["a: one unit more"]);
        assert!(
            covers(&study.averages[0], -1.0 / unit) && !covers(&study.averages[0], -0.8 / unit),
            "{study}"
        );
    }
}

#[test]
fn the_tidy_table_has_a_row_for_each_average_and_group() {
    let table = simulate(1200, 1, ["x", "a", "y"], |rng| {
        let [x, a] = [rng.coin(0.5), rng.coin(0.5)];
        [x, a, 3.0 * a * x + rng.normal()]
    });
    let study = estimate(&table, |options| options.by = vec!["x".into()]);
    assert!(
        [1.5, 0.0, 3.0].into_iter().zip(&study.averages).all(|(truth, found)| covers(found, truth)),
        "{study}"
    );
    let tidy = study.table().unwrap();
    assert_eq!(
        tidy.names().join(" "),
        "outcome term group estimate std_error ci_low ci_high p_value withheld by p_adjusted"
    );
    assert_eq!(
        tidy.column("group").unwrap(),
        &Column::Labels([None, Some("0"), Some("1")].into_iter().collect())
    );
    assert_eq!(numbers(&tidy, "ci_high")[2], study.averages[2].interval.unwrap().1);
}

#[test]
fn threads_change_no_figure() {
    let table = confounded(700, 2, 1.0);
    let on = |threads: usize| {
        let runtime = Runtime::new(Some(threads)).unwrap();
        elsewise::estimate(
            &table,
            &roles(&table, &["a"]),
            &Settings::default(),
            &Estimation::default(),
            &runtime,
        )
    };
    assert_eq!(on(1).unwrap(), on(3).unwrap());
}

#[test]
fn a_wrong_call_is_refused_before_anything_is_learned() {
    let table = confounded(200, 1, 1.0);
    let has_learned = Arc::new(AtomicBool::new(false));
    let flag = has_learned.clone();
    let runtime = runtime().with_progress(move |_| flag.store(true, Ordering::Relaxed));
    let ask = |change: fn(&mut Estimation, &mut Roles, &mut Settings)| {
        let mut asked = (Estimation::default(), roles(&table, &["a"]), Settings::default());
        change(&mut asked.0, &mut asked.1, &mut asked.2);
        elsewise::estimate(&table, &asked.1, &asked.2, &asked.0, &runtime)
    };
    assert_refused(ask(|options, _, _| options.confidence.level = 95.0), "such as 0.9");
    assert_refused(ask(|options, _, _| options.control = Some("2".into())), "choose from 0, 1");
    assert_refused(ask(|options, _, _| options.by = vec!["y".into()]), "known before the action");
    assert_refused(ask(|options, _, _| options.ends = Ends::of("x", "0", "1")), "is evidence");
    assert_refused(ask(|options, _, _| options.ends = Ends::of("a", "1", "1")), "the same action");
    assert_refused(ask(|options, _, _| options.estimator = elsewise::Estimator::Twfe), "`within`");
    assert_refused(ask(|_, roles, _| roles.actions.clear()), "name its column");
    assert_refused(ask(|_, _, settings| settings.epochs = Some(3)), "fits no network");
    assert!(!has_learned.load(Ordering::Relaxed));
    assert!(ask(|_, _, _| ()).is_ok() && has_learned.load(Ordering::Relaxed));
}
