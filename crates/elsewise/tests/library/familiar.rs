//! The familiar estimators, against the packages that define them. reference/familiar.py stored those figures.

use std::sync::LazyLock;

use elsewise::{Among, Column, Estimator, Propensity, Roles, Study, Table};
use serde_json::Value;

use crate::tools::*;

static REFERENCE: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../reference/familiar.json")).unwrap());

fn stored(value: &Value) -> Vec<f64> {
    value.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

fn study(estimator: Estimator, design: impl FnOnce(&mut Roles)) -> elsewise::Result<Study> {
    let columns = REFERENCE["table"].as_object().unwrap().iter();
    let table =
        Table::new(columns.map(|(name, cells)| (name.as_str(), Column::Numbers(stored(cells))))).unwrap();
    let roles = |roles: &mut Roles| {
        roles.id = None;
        roles.evidence = Some(vec!["x".into(), "z".into()]);
        design(roles);
    };
    try_estimate(&table, roles, |options| options.estimator = estimator)
}

#[track_caller]
fn assert_matches(case: &str, estimator: Estimator, design: impl FnOnce(&mut Roles)) {
    let average = &study(estimator, design).unwrap().averages[0];
    let found = average.measured().unwrap();
    let found =
        [found.estimate, found.standard_error, average.p_value.unwrap(), found.interval.0, found.interval.1];
    let expected = stored(&REFERENCE[case]);
    // The evidence is held in single precision.
    assert_all_near(&found[..expected.len()], &expected, 1e-6);
    assert_eq!(average.estimator, estimator);
}

fn both_ways(roles: &mut Roles) {
    roles.within = vec!["firm".into(), "year".into()];
}

#[test]
fn a_difference_is_welchs() {
    assert_matches("difference", Estimator::Difference, |_| ());
}

#[test]
fn least_squares_has_the_robust_and_clustered_errors_of_statsmodels() {
    assert_matches("ols", Estimator::Ols, |_| ());
    assert_matches("ols of a dose", Estimator::Ols, |roles| roles.actions = vec!["dose".into()]);
    assert_matches("weighted ols", Estimator::Ols, |roles| roles.weight = Some("w".into()));
    assert_matches("clustered ols", Estimator::Ols, |roles| roles.cluster = Some("firm".into()));
}

#[test]
fn aipw_has_the_errors_of_its_stacked_equations() {
    assert_matches("aipw", Estimator::Aipw, |_| ());
}

#[test]
fn fixed_effects_on_an_unbalanced_panel_are_those_of_pyfixest() {
    assert_matches("one-way twfe", Estimator::Twfe, |roles| roles.within = vec!["firm".into()]);
    assert_matches("twfe", Estimator::Twfe, both_ways);
    assert_matches("weighted twfe", Estimator::Twfe, |roles| {
        both_ways(roles);
        roles.weight = Some("w".into());
    });
}

#[test]
fn the_others_are_the_estimators_that_apply_with_their_own_figures() {
    let names = |study: &Study| Vec::from_iter(study.others.iter().map(|other| other.estimator.name()));
    let own = study(Estimator::Dml, |_| ()).unwrap();
    assert_eq!(names(&own), ["difference", "ols", "aipw"]);
    for other in &own.others {
        assert_near(other.estimate, stored(&REFERENCE[other.estimator.name()])[0], 1e-6);
    }
    let by_ols = study(Estimator::Ols, |_| ()).unwrap();
    assert_eq!(names(&by_ols), ["dml", "difference", "aipw"]);
    assert_eq!(by_ols.others[0].estimate, own.averages[0].estimate);
    assert_eq!(names(&study(Estimator::Dml, both_ways).unwrap()), ["twfe"]);
}

#[test]
fn an_estimator_that_would_ignore_the_design_is_refused() {
    assert_refused(study(Estimator::Twfe, |_| ()), "name their columns with `within`");
    assert_refused(study(Estimator::Ols, both_ways), "ignores the declared design");
    assert_refused(study(Estimator::Difference, |roles| roles.actions = vec!["dose".into()]), "for a dose");

    let table = simulate(100, 1, ["p", "a", "y"], |rng| [0.5, rng.coin(0.5), rng.normal()]);
    let logged = |roles: &mut Roles| roles.propensity = Some(Propensity::Column("p".into()));
    assert_refused(
        try_estimate(&table, logged, |options| options.estimator = Estimator::Ols),
        "known chance",
    );
    let of_the_treated = try_estimate(
        &table,
        |_| (),
        |options| {
            options.estimator = Estimator::Difference;
            options.averaging.among = Among::Treated;
        },
    );
    assert_refused(of_the_treated, "no figure for `among=treated`");
}
