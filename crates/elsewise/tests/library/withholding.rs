//! A figure that has no warrant is given nowhere, unless it is asked for despite its check.

use elsewise::{
    Among, AverageEffect, CheckName, Confidence, Confounding, Coupling, Goal, Model, Propensity, Roles,
    Table, Targeting,
};

use crate::tools::*;

/// It was meant to be half and half, and many treated rows went unlogged.
fn broken_split() -> Table {
    simulate(1000, 1, ["x", "a", "y"], |rng| {
        let a = rng.coin(0.35);
        [rng.normal(), a, a + rng.normal()]
    })
}

fn even(roles: &mut Roles) {
    roles.propensity = Some(Propensity::Chance(0.5));
}

fn despite(check: CheckName) -> Confidence {
    let mut confidence = Confidence::default();
    confidence.despite = vec![check];
    confidence
}

#[track_caller]
fn assert_withheld(average: &AverageEffect, check: CheckName) {
    let json = serde_json::to_value(average).unwrap();
    assert!(
        ["estimate", "standard_error", "interval", "p_value"].iter().all(|key| json[key].is_null()),
        "{json}"
    );
    assert_eq!(json["withheld"], check.name());
    assert!(average.checks().iter().any(|one| one.name == check && !one.passed));
}

#[test]
fn a_broken_split_withholds_every_figure_of_a_stored_model() {
    let table = broken_split();
    let model = Model::from_bytes(&studied(&table, even).0.to_bytes().unwrap()).unwrap();
    let units = abduct(&model, &table, &Coupling::default());
    let [from, to, both] = ["a=0", "a=1", "a=0,1"].map(set);

    let effect = average(&units, Among::All);
    assert_withheld(&effect, CheckName::Split);
    assert!(effect.modelled.is_finite() && says(&effect.notes(), "`despite=split`"));
    let curve = units.dose_response(&both).unwrap();
    for column in ["mean", "ci_low", "ci_high", "modelled"] {
        assert!(numbers(&curve, column).iter().all(|cell| cell.is_nan()), "{column}");
    }
    let balance = units.balance(&from, &to, Among::All).unwrap();
    assert_withheld(&balance.average, CheckName::Split);
    assert!(numbers(&balance.units, "score").iter().all(|cell| cell.is_nan()));
    let differences = units.heterogeneity(&from, &to).unwrap();
    assert!(
        differences.p_value.is_none() && numbers(&differences.units, "cate").iter().all(|cell| cell.is_nan())
    );
    let policy = units.policy(&both, &Goal::default(), &Targeting::default()).unwrap();
    assert_eq!((policy.warrant.withheld, policy.value, policy.qini), (Some(CheckName::Split), None, None));
    assert!(policy.gains().iter().all(|(_, gain)| gain.is_none()));
    let sensitivity = model.sensitivity(&table, &from, &to, &Confounding::default(), &runtime()).unwrap();
    assert!(sensitivity.robustness_value.is_nan() && sensitivity.bounds.0.is_nan());

    let units =
        abduct(&model.with_confidence(&despite(CheckName::Split)).unwrap(), &table, &Coupling::default());
    let effect = average(&units, Among::All);
    assert!(covers(&effect, 1.0) && effect.to_string().contains("despite failing split"), "{effect}");
    let policy = units.policy(&both, &Goal::default(), &Targeting::default()).unwrap();
    assert!(policy.value.is_some() && policy.to_string().contains("despite failing split"));
}

#[test]
fn a_familiar_estimator_is_no_way_round_a_check() {
    let study =
        try_estimate(&broken_split(), even, |options| options.estimator = elsewise::Estimator::Difference)
            .unwrap();
    study.averages.iter().chain(&study.others).for_each(|average| assert_withheld(average, CheckName::Split));
    assert!(numbers(&study.table().unwrap(), "estimate")[0].is_nan());
}

#[test]
fn only_the_named_check_is_overruled() {
    let table = simulate(1000, 1, ["x", "a", "y"], |rng| {
        let x = rng.normal();
        let a = rng.coin(if x > 0.0 { 0.5 } else { 0.0 });
        [x, a, x + a + rng.normal()]
    });
    let under = |check: CheckName| estimate(&table, |options| options.confidence = despite(check));
    assert_withheld(&under(CheckName::Split).averages[0], CheckName::Overlap);
    let given = under(CheckName::Overlap);
    assert!(given.averages[0].measured().is_some() && given.averages[0].withheld.is_none());
    assert_eq!(given.table().unwrap().column("despite").unwrap().text(0).as_deref(), Some("overlap"));
    assert!(covers(&estimate(&table, |options| options.averaging.among = Among::Treated).averages[0], 1.0));
}

#[test]
fn a_group_with_too_few_rows_is_withheld_and_the_others_are_not() {
    let mut row = 0.0;
    let table = simulate(404, 1, ["true_group", "a", "y"], |rng| {
        row += 1.0;
        [f64::from(row > 400.0), row % 2.0, rng.normal()]
    });
    let study = estimate(&table, |options| options.by = vec!["true_group".into()]);
    assert!(study.averages[..2].iter().all(|average| average.measured().is_some()));
    assert_withheld(&study.averages[2], CheckName::SampleSize);
    assert!(says(&study.notes(), "in the group '1'"));
}
