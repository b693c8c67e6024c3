//! Average effects and the dose-response curve under confounding.

use elsewise::internal::{AverageEffects, Supplied};
use elsewise::{
    Abduction, AverageEffect, Column, Coupling, Event, Mechanism, Method, Settings, Table, Units,
};

use crate::tools::*;

/// The average effect is 1: 0.5 where `group` is 0, and 1.5 where it is 1.
fn confounded(rows: usize, seed: u64) -> Table {
    simulate(rows, seed, ["x", "group", "a", "y"], |rng| {
        let (x, group) = (rng.between(-1.5, 1.5), rng.coin(0.5));
        let a = rng.coin(1.0 / (1.0 + (-x).exp()));
        [x, group, a, 2.0 * x + (0.5 + group) * a + rng.normal()]
    })
}

fn abducted(table: &Table, settings: &Settings) -> Units {
    abduct(&fit(table, &["a"], settings), table, &Coupling::default())
}

#[test]
fn the_interval_covers_a_confounded_effect() {
    let mut settings = one_candidate();
    (settings.members, settings.width) = (Some(4), Some(16));
    let averages: Vec<AverageEffect> = (0..30)
        .map(|seed| abducted(&confounded(400, seed), &settings))
        .map(|units| units.average_effect(&set("a=0"), &set("a=1"), None).unwrap().remove(0))
        .collect();
    // At 95%, fewer than 26 of 30 has a chance of 1.6%.
    assert!(averages.iter().filter(|average| covers(average, 1.0)).count() >= 26);
    let estimates: Vec<f64> = averages.iter().map(|average| average.estimate).collect();
    let errors: Vec<f64> = averages.iter().filter_map(|average| average.standard_error).collect();
    assert_near(mean(&estimates), 1.0, 0.06);
    assert_near(mean(&errors) / covariance(&estimates, &estimates).sqrt(), 1.0, 0.35);
    assert_eq!(averages[0].method, Method::DoublyRobust);
}

#[test]
fn propensities_rescue_a_wrong_outcome_model() {
    let settings = settings(|s| (s.model, s.members) = (Some(Mechanism::EvidenceOnly), Some(4)));
    let average =
        &abducted(&confounded(3000, 1), &settings).average_effect(&set("a=0"), &set("a=1"), None).unwrap()[0];
    assert_eq!(average.modelled, 0.0);
    assert!(covers(average, 1.0) && !covers(average, 0.8), "{average}");
}

#[test]
fn groups_have_their_own_effects_whole_or_in_parts() {
    let (table, from, to) = (confounded(2000, 1), set("a=0"), set("a=1"));
    let model = fit(&table, &["a"], &one_candidate());
    let whole = abduct(&model, &table, &Coupling::default());
    let averages = whole.average_effect(&from, &to, table.column("group").ok()).unwrap();
    let groups: Vec<Option<&str>> = averages.iter().map(|average| average.group.as_deref()).collect();
    assert_eq!(groups, [None, Some("0"), Some("1")]);
    assert!(covers(&averages[1], 0.5) && covers(&averages[2], 1.5), "{averages:?}");
    assert_eq!(averages[1].units + averages[2].units, 2000);

    let mut streamed =
        AverageEffects::new(&model, &from, &to, Default::default(), Default::default()).unwrap();
    for part in [0..700, 700..2000].map(|rows| table.take(&rows.collect::<Vec<_>>())) {
        // Another coupling too, which an average must not notice.
        streamed
            .add(
                &abduct(&model, &part, &shares(1.0, 0.0)),
                part.column("group").ok(),
                None,
                &Supplied::default(),
            )
            .unwrap();
    }
    for (streamed, whole) in streamed.finish().unwrap().iter().zip(&averages) {
        assert_near(streamed.estimate, whole.estimate, 1e-12);
        assert_near(streamed.standard_error.unwrap(), whole.standard_error.unwrap(), 1e-12);
    }

    let twice = table.take(&(0..4000).map(|row| row % 2000).collect::<Vec<_>>());
    let clustered =
        &abduct(&model, &twice, &Coupling::default()).average_effect(&from, &to, None).unwrap()[0];
    assert_near(clustered.standard_error.unwrap(), averages[0].standard_error.unwrap(), 1e-12);
    assert_refused(predict(&model, &table).average_effect(&from, &to, None), "action and outcome");
    assert_refused(whole.average_effect(&from, &to, Some(&Column::Numbers(vec![1.0]))), "1 rows");
}

#[test]
fn the_curve_of_a_confounded_dose_is_recovered() {
    let table = simulate(3000, 1, ["x", "a", "y"], |rng| {
        let x = rng.between(-1.0, 1.0);
        let a = 2.0 + 0.5 * x + 0.8 * rng.normal();
        [x, a, 3.0 * x + 2.0 * a.sin() + 0.5 * rng.normal()]
    });
    let units = abducted(&table, &one_candidate());
    let curve = units.dose_response(&set("a=1:3:0.5")).unwrap();
    let level = 3.0 * mean(&numbers(&table, "x"));
    let truth: Vec<f64> = numbers(&curve, "a").iter().map(|a| level + 2.0 * a.sin()).collect();
    assert_all_near(&numbers(&curve, "mean"), &truth, 0.08);
    let (low, high) = (numbers(&curve, "ci_low"), numbers(&curve, "ci_high"));
    assert!((0..5).all(|point| low[point] < truth[point] && truth[point] < high[point]));

    let step = &units.average_effect(&set("a=own"), &set("a=+0.3"), None).unwrap()[0];
    let gains: Vec<f64> = numbers(&table, "a").iter().map(|a| 2.0 * ((a + 0.3).sin() - a.sin())).collect();
    assert!(covers(step, mean(&gains)) && !covers(step, mean(&gains) + 0.06), "{step}");
    assert_eq!(step.method, Method::Interpolated);
}

fn blind_to_the_action() -> Settings {
    let mut settings = settings(|s| (s.model, s.members) = (Some(Mechanism::EvidenceOnly), Some(4)));
    (settings.abduction, settings.event) = (Some(Abduction::Gaussian), Some(Event::Gaussian));
    settings
}

#[test]
fn a_dose_that_is_mostly_zero_is_still_corrected() {
    let table = simulate(4000, 1, ["x", "a", "y"], |rng| {
        let (x, a) = (rng.normal(), rng.coin(0.1) * rng.between(1.0, 9.0));
        [x, a, x + 0.2 * a + 0.5 * rng.normal()]
    });
    let units = abducted(&table, &blind_to_the_action());
    let average = &units.average_effect(&set("a=0"), &set("a=5"), None).unwrap()[0];
    assert!(covers(average, 1.0) && !covers(average, 0.6), "{average}");
}

#[test]
fn weights_that_follow_the_action_are_not_applied_twice() {
    let table = confounded(3000, 1);
    let inverse = zip(&numbers(&table, "x"), &numbers(&table, "a"), |x, a| 1.0 + (x * (1.0 - 2.0 * a)).exp());
    let table = with_column(&table, "w", Column::Numbers(inverse));
    let mut roles = roles(&table, &["a"]);
    roles.weight = Some("w".into());
    let model = elsewise::fit(&table, &roles, &blind_to_the_action(), &runtime()).unwrap();
    let units = abduct(&model, &table, &Coupling::default());
    let average = &units.average_effect(&set("a=0"), &set("a=1"), None).unwrap()[0];
    assert!(covers(average, 1.0) && !covers(average, 1.2), "{average}");
}

#[test]
fn an_average_says_when_it_could_not_be_corrected() {
    let table = confounded(400, 1);
    let units = abducted(&table, &named(Mechanism::Additive));
    let averages = units.average_effect(&set("a=0"), &set("a=1"), table.column("a").ok()).unwrap();
    assert_eq!(averages[0].method, Method::AsIfRandomised);
    for arm in &averages[1..] {
        assert_eq!((arm.method, arm.interval), (Method::ModelOnly, None));
        assert!(arm.withheld.is_some() && arm.estimate.is_nan() && arm.modelled.is_finite());
    }
}

#[test]
fn one_of_several_actions_is_changed_while_the_others_stay() {
    // b follows a, and moves the outcome too.
    let table = simulate(4000, 1, ["x", "a", "b", "y"], |rng| {
        let (x, a) = (rng.normal(), rng.coin(0.5));
        let b = rng.coin(0.25 + 0.5 * a);
        [x, a, b, x + a + 2.0 * b + 0.5 * rng.normal()]
    });
    let units = abduct(&fit(&table, &["a", "b"], &blind_to_the_action()), &table, &Coupling::default());
    let average = &units.average_effect(&set("a=0"), &set("a=1"), None).unwrap()[0];
    assert!(covers(average, 1.0) && !covers(average, 1.3), "{average}");
}
