//! Balance, and sensitivity to a hidden confounder.

use elsewise::{Among, Confounding, Table};

use crate::tools::*;

/// `x` and `u` confound alike, and `z` is noise. The effect is 1.
fn confounded() -> Table {
    simulate(4000, 1, ["x", "u", "z", "a", "y"], |rng| {
        let (x, u) = (rng.normal(), rng.normal());
        let a = rng.coin(logistic(0.6 * (x + u)));
        [x, u, rng.normal(), a, a + 0.5 * (x + u) + rng.normal()]
    })
}

#[test]
fn the_rows_weights_and_scores_give_back_the_balance_and_the_average() {
    let table = confounded();
    let (units, a, x) = (studied(&table, |_| ()).1, numbers(&table, "a"), numbers(&table, "x"));
    let of_arm = |arm: f64, values: &[f64]| {
        Vec::from_iter((0..4000).filter(|&row| a[row] == arm).map(|row| values[row]))
    };
    let [untreated, treated] = [0.0, 1.0].map(|arm| of_arm(arm, &x));
    let spread = (0.5 * (covariance(&treated, &treated) + covariance(&untreated, &untreated))).sqrt();
    for among in [Among::All, Among::Treated, Among::Overlap] {
        let balance = units.balance(&set("a=0"), &set("a=1"), among).unwrap();
        let [chances, weights, scores] =
            ["propensity", "weight", "score"].map(|name| numbers(&balance.units, name));
        let weighted = |arm: f64| {
            mean(&of_arm(arm, &zip(&weights, &x, |weight, x| weight * x))) / mean(&of_arm(arm, &weights))
        };
        let column = &balance.columns[0];
        assert_eq!(column.name, "x");
        assert_near(column.before, (mean(&treated) - mean(&untreated)) / spread, 1e-5);
        assert_near(column.after, (weighted(1.0) - weighted(0.0)) / spread, 1e-5);
        assert!(column.before > 0.4 && column.after.abs() < 0.05);

        let kish = |weights: Vec<f64>| {
            weights.len() as f64 * mean(&weights).powi(2) / mean(&zip(&weights, &weights, |a, b| a * b))
        };
        assert_near(balance.effective_rows, kish(of_arm(0.0, &weights)) + kish(of_arm(1.0, &weights)), 1e-6);
        assert!(rms_error(&chances, &zip(&x, &numbers(&table, "u"), |x, u| logistic(0.6 * (x + u)))) < 0.04);
        let found = average(&units, among);
        assert_near(mean(&scores), found.estimate, 1e-9);
        assert_near((covariance(&scores, &scores) / 4000.0).sqrt(), found.standard_error.unwrap(), 1e-9);
    }
}

#[test]
fn own_actions_are_balanced_against_one_treatment_as_all_the_others() {
    let table = simulate(600, 1, ["x", "a", "y"], |rng| {
        let a = rng.coin(0.5) + rng.coin(0.5);
        [f64::from(a == 1.0) + rng.normal(), a, rng.normal()]
    });
    let balance = studied(&table, |_| ()).1.balance(&set("a=own"), &set("a=1"), Among::All).unwrap();
    assert_near(balance.columns[0].before, 1.0, 0.2);
}

#[test]
fn a_confounder_as_strong_as_its_twin_in_the_evidence_brings_the_truth_within_bounds() {
    let table = confounded();
    let (model, _) = studied(&table, |roles| roles.ignore = vec!["u".into()]);
    let mut confounding = Confounding::default();
    confounding.benchmarks = vec!["x".into(), "z".into()];
    let ask = |confounding: &Confounding| {
        model.sensitivity(&table, &set("a=0"), &set("a=1"), confounding, &runtime())
    };
    let found = ask(&confounding).unwrap();
    let [twin, noise, both] = &found.benchmarks[..] else { panic!("{found}") };
    assert!(!covers(&found.average, 1.0) && twin.bounds_interval.0 < 1.0 && twin.bounds.0 > 0.85, "{found}");
    // Without x the residual variance grows from 1.23 to 1.43, since the action tells a little of both.
    assert_near(twin.outcome_strength, 0.163, 0.04);
    assert!(noise.outcome_strength < 0.01 && noise.action_strength < 0.02 && both.name == "x, z");

    let mut at = |strength: f64| {
        (confounding.strength, confounding.benchmarks) = (strength, Vec::new());
        ask(&confounding)
    };
    assert_near(at(found.robustness_value).unwrap().bounds.0, 0.0, 1e-9);
    assert_near(at(found.robustness_value_interval).unwrap().bounds_interval.0, 0.0, 1e-9);
    assert_refused(at(1.0), "from 0 to below 1");
    (confounding.strength, confounding.benchmarks) = (0.1, vec!["u".into()]);
    assert_refused(ask(&confounding), "a benchmark must be evidence");
}
