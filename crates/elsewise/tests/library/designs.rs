//! Weights, clusters, fixed effects, known propensities and lost outcomes, declared and not.

use elsewise::internal::{AverageEffects, Supplied};
use elsewise::{Among, Column, Coupling, Method, Model, Propensity, Roles, Table};
use nalgebra::{DMatrix, DVector};

use crate::tools::*;

fn refused(table: &Table, words: &str, design: impl FnOnce(&mut Roles)) {
    let mut roles = roles(table, &["a"]);
    design(&mut roles);
    assert_refused(elsewise::fit(table, &roles, &small(), &runtime()), words);
}

fn without(table: &Table, name: &str) -> Table {
    let others = table.names().iter().zip(table.columns()).filter(|(other, _)| *other != name);
    Table::new(others.map(|(name, column)| (name.as_str(), column.clone()))).unwrap()
}

#[test]
fn weights_give_the_weighted_population() {
    let table = simulate(1500, 1, ["x", "w", "a", "y"], |rng| {
        let (x, is_rare) = (rng.normal(), rng.coin(0.5));
        let a = rng.coin(logistic(0.5 * x));
        [x, 1.0 + 8.0 * is_rare, a, x + 2.0 * a * is_rare + 0.5 * rng.normal()]
    });
    let (model, units) = studied(&table, |roles| roles.weight = Some("w".into()));
    let found = average(&units, Among::All);
    assert!(covers(&found, 1.8) && !covers(&found, 1.5), "{found}");
    let unweighted = average(&abduct(&model, &without(&table, "w"), &Coupling::default()), Among::All);
    assert!(says(&unweighted.notes(), "have no 'w'") && (unweighted.estimate - 1.0).abs() < 0.2);
}

/// 30 schools of 20, each wholly under one action, which does nothing.
fn schools() -> Table {
    let (mut row, mut level) = (-1.0f64, 0.0);
    simulate(600, 1, ["x", "school", "a", "y"], |rng| {
        row += 1.0;
        level = if row % 20.0 == 0.0 { rng.normal() } else { level };
        let (x, school) = (rng.normal(), (row / 20.0).floor());
        [x, school, school % 2.0, x + level + 0.3 * rng.normal()]
    })
}

#[test]
fn clusters_get_about_the_interval_of_their_own_means_whole_or_in_parts() {
    let table = schools();
    let (model, units) = studied(&table, |roles| roles.cluster = Some("school".into()));
    assert_eq!(model.roles().evidence.as_deref(), Some(&["x".to_owned()][..]));
    let adjusted = zip(&numbers(&table, "y"), &numbers(&table, "x"), |y, x| y - x);
    let means = |arm: usize| Vec::from_iter(adjusted.chunks(20).skip(arm).step_by(2).map(mean));
    let error = ((covariance(&means(0), &means(0)) + covariance(&means(1), &means(1))) / 14.0).sqrt();
    let found = average(&units, Among::All);
    assert_near(found.standard_error.unwrap() / error, 1.0, 0.2);
    // Student's 97.5% point for 28 degrees of freedom.
    assert_near((found.interval.unwrap().1 - found.estimate) / found.standard_error.unwrap(), 2.0484, 1e-3);

    let stored = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    let mut streamed =
        AverageEffects::new(&stored, &set("a=0"), &set("a=1"), Default::default(), Default::default())
            .unwrap();
    for parity in 0..2 {
        let part = table.take(&Vec::from_iter((parity..600).step_by(2)));
        streamed
            .add(&abduct(&stored, &part, &Coupling::default()), None, None, &Supplied::default())
            .unwrap();
    }
    assert_near(streamed.finish().unwrap()[0].standard_error.unwrap(), found.standard_error.unwrap(), 1e-9);

    let lacking = abduct(&model, &without(&table, "school"), &Coupling::default());
    assert_refused(lacking.average_effect(&set("a=0"), &set("a=1"), None), "no column 'school'");
    assert!(lacking.answer(&set("a=1"), &[]).is_ok());
}

#[test]
fn events_in_large_clusters_count_one_by_one() {
    let mut row = -1.0f64;
    let table = simulate(3000, 1, ["x", "site", "a", "y"], |rng| {
        row += 1.0;
        let a = rng.coin(0.5);
        [rng.normal(), row % 20.0, a, rng.coin(0.1 + 0.05 * a)]
    });
    // The sites are alike, so the error is that of two plain shares.
    let error = ((0.1 * 0.9 + 0.15 * 0.85) / 1500.0f64).sqrt();
    for are_fixed in [false, true] {
        let (_, units) = studied(&table, |roles| match are_fixed {
            true => roles.within = vec!["site".into()],
            false => roles.cluster = Some("site".into()),
        });
        let (low, high) = average(&units, Among::All).interval.unwrap();
        assert_near((high - low) / (2.0 * 2.09 * error), 1.0, 0.35);
    }
}

#[test]
fn an_action_that_is_constant_in_levels_makes_them_clusters_and_refuses_fixed_effects() {
    let (model, units) = studied(&schools(), |_| ());
    assert_eq!(model.roles().cluster.as_deref(), Some("school"));
    assert!(says(&model.training().typed_notes, "that is taken as the `cluster`"));
    let (_, declared) = studied(&schools(), |roles| roles.cluster = Some("school".into()));
    let [found, expected] =
        [&units, &declared].map(|units| average(units, Among::All).standard_error.unwrap());
    assert_near(found / expected, 1.0, 0.1);
    refused(&schools(), "use `cluster`", |roles| roles.within = vec!["school".into()]);
    refused(&schools(), "both action and cluster", |roles| roles.cluster = Some("a".into()));
}

/// Firms over 6 years. Both confound, and the effect is 1.
fn firms(count: usize, confounding: f64) -> Table {
    let (mut row, mut level) = (-1.0f64, 0.0);
    simulate(6 * count, 2, ["x", "firm", "year", "a", "y"], |rng| {
        row += 1.0;
        level = if row % 6.0 == 0.0 { rng.normal() } else { level };
        let (x, year) = (rng.normal(), row % 6.0);
        let a = rng.coin(logistic(confounding * level + 0.5 * x + 0.3 * year - 0.7));
        [x, (row / 6.0).floor(), year, a, a + 2.0 * level + x + 0.3 * year + 0.5 * rng.normal()]
    })
}

/// The slope of the first of `columns`, by least squares with a dummy for each firm and year.
fn slope_with_dummies(table: &Table, columns: &[&str]) -> f64 {
    let (y, columns) = (numbers(table, "y"), Vec::from_iter(columns.iter().map(|name| numbers(table, name))));
    let firms = y.len() / 6;
    let design = DMatrix::from_fn(y.len(), columns.len() + firms + 5, |row, column| {
        match column.checked_sub(columns.len()) {
            None => columns[column][row],
            Some(dummy) => f64::from(dummy == row / 6 || (row % 6 > 0 && dummy == firms + row % 6 - 1)),
        }
    });
    design.tr_mul(&design).cholesky().unwrap().solve(&design.tr_mul(&DVector::from(y)))[0]
}

#[test]
fn without_evidence_fixed_effects_equal_least_squares_with_a_dummy_for_each_level() {
    let table = without(&firms(100, 1.2), "x");
    let (_, units) = studied(&table, |roles| roles.within = vec!["firm".into(), "year".into()]);
    // The slope's vague prior shrinks it by about one part in 10,000.
    assert_near(average(&units, Among::All).estimate, slope_with_dummies(&table, &["a"]), 3e-4);
}

#[test]
fn fixed_effects_match_least_squares_with_a_dummy_for_each_level() {
    let table = firms(300, 1.2);
    let (model, units) = studied(&table, |roles| roles.within = vec!["firm".into(), "year".into()]);
    let found = average(&units, Among::All);
    // The model's baseline and propensity are two more controls, which move the slope by chance.
    assert_near(found.estimate, slope_with_dummies(&table, &["a", "x"]), 0.01);
    assert!(found.method == Method::FixedEffects && covers(&found, 1.0) && !covers(&found, 1.3), "{found}");
    // Pooled, the units' own effects would be near 2.7.
    assert_near(found.modelled, 1.0, 0.25);

    let balance = units.balance(&set("a=0"), &set("a=1"), Among::All).unwrap();
    assert_eq!(Vec::from_iter(balance.columns.iter().map(|column| &column.name)), ["x"]);

    let stored = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(average(&abduct(&stored, &table, &Coupling::default()), Among::All), found);
    assert!(says(predict(&stored, &without(&table, "firm")).remarks(), "no level of 'firm'"));
    let treated =
        units.average_effect_with(&set("a=0"), &set("a=1"), None, &averaging(Among::Treated, false));
    assert_refused(treated, "levels whose action changes");
}

#[test]
fn rows_are_compared_inside_their_ids_only_if_those_confound() {
    let within = |confounding: f64| {
        let table = without(&firms(100, confounding), "id");
        studied(&table, |roles| roles.id = Some("firm".into())).0.roles().within.clone()
    };
    assert_eq!(within(1.2), ["firm"]);
    assert!(within(0.0).is_empty());
}

/// The assignment follows something that the table lacks. `p` is the chance of the action that a row got.
fn logged() -> Table {
    simulate(2000, 1, ["x", "p", "a", "y"], |rng| {
        let (x, hidden) = (rng.normal(), rng.coin(0.5));
        let a = rng.coin(0.2 + 0.6 * hidden);
        [x, if a == hidden { 0.8 } else { 0.2 }, a, x + 2.0 * hidden + a + 0.5 * rng.normal()]
    })
}

#[test]
fn known_propensities_undo_a_confounder_that_the_table_lacks() {
    let known = |roles: &mut Roles| roles.propensity = Some(Propensity::Column("p".into()));
    let (model, units) = studied(&logged(), known);
    for among in [Among::All, Among::Treated] {
        let found = average(&units, among);
        assert!(found.method == Method::Randomised && covers(&found, 1.0) && !covers(&found, 1.5), "{found}");
        assert_near(found.modelled, 1.0, 0.25);
    }
    assert!(!says(&model.training().typed_notes, "stand for"));

    // The chance of the treatment, given in place of that of the row's own action.
    let mistaken =
        zip(&numbers(&logged(), "p"), &numbers(&logged(), "a"), |p, a| if a == 1.0 { p } else { 1.0 - p });
    let (model, _) = studied(&with_column(&logged(), "p", Column::Numbers(mistaken)), known);
    assert!(says(&model.training().typed_notes, "must hold the chance of the action that each row got"));
    refused(&with_column(&logged(), "p", Column::Numbers(vec![1.5; 2000])), "row 1, column 'p'", known);
    refused(&logged(), "between 0 and 1", |roles| roles.propensity = Some(Propensity::Chance(1.0)));
}

#[test]
fn a_trial_whose_evidence_predicts_its_action_gets_a_warning() {
    let warns = |slope: f64| {
        let table = simulate(400, 1, ["x", "a", "y"], |rng| {
            let x = rng.normal();
            [x, rng.coin(logistic(slope * x)), rng.normal()]
        });
        says(
            &studied(&table, |roles| roles.randomised = true).0.training().typed_notes,
            "predicts the action",
        )
    };
    assert!(warns(1.0) && !warns(0.0));
}

#[test]
fn lost_outcomes_are_weighted_for_even_where_the_outcomes_model_is_blind() {
    let table = simulate(4000, 1, ["x", "a", "y"], |rng| {
        let (x, a) = (rng.normal(), rng.coin(0.5));
        let y = a * (1.0 + 2.0 * x) + 0.5 * rng.normal();
        [x, a, if rng.uniform() < logistic(1.0 + x) { y } else { f64::NAN }]
    });
    let mut blind = named(elsewise::Mechanism::Additive);
    (blind.skip_overlap, blind.members, blind.epochs) = (false, Some(3), Some(1));
    let model = fit(&table, &["a"], &blind);
    let found = average(&abduct(&model, &table, &Coupling::default()), Among::All);
    // The rows that were seen have an effect of 1.5.
    assert!(covers(&found, 1.0) && !covers(&found, 1.3) && says(&found.notes(), "are blank"), "{found}");

    let seen: Vec<usize> = (0..4000).filter(|&row| table.column("y").unwrap().text(row).is_some()).collect();
    assert_eq!(found.units, seen.len());
    let dropped = average(&abduct(&model, &table.take(&seen), &Coupling::default()), Among::All);
    assert!(says(&dropped.notes(), "put the rows with a blank outcome back"));
}

#[test]
fn pairs_of_schools_have_the_error_of_the_pairs_differences() {
    let (mut row, mut level) = (-1.0f64, 0.0);
    let table = simulate(800, 1, ["pair", "school", "a", "y"], |rng| {
        row += 1.0;
        level = if row % 10.0 == 0.0 { rng.normal() } else { level };
        let school = (row / 10.0).floor();
        [(school / 2.0).floor(), school, school % 2.0, level + rng.normal()]
    });
    let outcomes = numbers(&table, "y");
    let gaps = Vec::from_iter(outcomes.chunks(20).map(|pair| mean(&pair[10..]) - mean(&pair[..10])));
    let paired = |roles: &mut elsewise::Roles| {
        (roles.within, roles.cluster) = (vec!["pair".into()], Some("school".into()));
    };
    let found = try_estimate(&table, paired, |_| ()).unwrap().averages[0].standard_error.unwrap();
    assert_near(found / (covariance(&gaps, &gaps) / 40.0).sqrt(), 1.0, 0.1);
}
