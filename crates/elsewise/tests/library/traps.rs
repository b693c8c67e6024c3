//! A table that would give a wrong figure gives the right one or none, and its harmless twin is answered.

use elsewise::{AverageEffect, CheckName, Column, Roles, Study, Table};

use crate::tools::*;

fn study(table: &Table, design: impl FnOnce(&mut Roles)) -> elsewise::Result<Study> {
    try_estimate(table, design, |_| ())
}

fn effect(table: &Table) -> AverageEffect {
    study(table, |_| ()).unwrap().averages.remove(0)
}

fn changed(table: &Table, name: &str, row: usize, value: f64) -> Table {
    let mut values = numbers(table, name);
    values[row] = value;
    with_column(table, name, Column::Numbers(values))
}

/// A trial with a 0/1 outcome, and one more column that `cell` makes from the outcome.
fn trial(cell: impl Fn(&mut Rng, f64) -> f64) -> Table {
    simulate(600, 1, ["x", "a", "y", "more"], |rng| {
        let (x, a) = (rng.normal(), rng.coin(0.5));
        let y = rng.coin(logistic(x + a - 1.0));
        [x, a, y, cell(rng, y)]
    })
}

/// The effect is 1.
fn confounded(rows: usize) -> Table {
    simulate(rows, 2, ["x", "z", "a", "y"], |rng| {
        let (x, z) = (rng.normal(), rng.normal());
        let a = rng.coin(logistic(x));
        [x, z, a, 10.0 + 2.0 * x + z + a + rng.normal()]
    })
}

fn or_blank(is_filled: bool, rng: &mut Rng) -> f64 {
    if is_filled { rng.normal() } else { f64::NAN }
}

#[test]
fn a_leak_is_refused_unless_it_is_trusted_and_a_trial_leaves_it_out() {
    let leaks = [
        (trial(|rng, y| or_blank(y == 1.0, rng)), "by where it is blank"),
        (trial(|rng, y| or_blank(y * rng.uniform() > 0.6, rng)), "by where it is blank"),
        (trial(|rng, y| y * rng.coin(0.4) * rng.uniform()), "by its value"),
        (trial(|rng, y| 3.0 * y + rng.between(0.0, 2.9)), "by its value"),
    ];
    for (table, words) in &leaks {
        assert_refused(study(table, |_| ()), &format!("'more' gives the outcome away {words}"));
        assert!(study(table, |roles| roles.trust = vec!["more".into()]).is_ok());
        let found = study(table, |roles| roles.randomised = true).unwrap();
        let without =
            study(table, |roles| (roles.randomised, roles.ignore) = (true, vec!["more".into()])).unwrap();
        assert_eq!(found.averages[0].interval, without.averages[0].interval);
        assert!(says(&found.notes(), "left out of the evidence"));
    }
}

#[test]
fn a_column_that_only_predicts_the_outcome_is_no_leak() {
    assert!(effect(&trial(|rng, y| or_blank(rng.uniform() < 0.4 + 0.3 * y, rng))).interval.is_some());
    assert!(effect(&trial(|rng, y| 2.0 * y + rng.normal())).interval.is_some());
}

#[test]
fn a_code_for_a_blank_in_the_evidence_changes_nothing() {
    let ages =
        |code: f64| trial(move |rng, _| [rng.between(18.0, 80.0).round(), code][rng.coin(0.03) as usize]);
    let clean = effect(&ages(f64::NAN));
    for code in [-999.0, 999.0, 9998.0] {
        assert_near(effect(&ages(code)).estimate, clean.estimate, 0.1 * clean.standard_error.unwrap());
    }
}

#[test]
fn a_code_for_a_blank_outcome_and_a_row_of_totals_are_refused() {
    let table = confounded(300);
    let coded = changed(&changed(&table, "y", 5, -999.0), "y", 9, -999.0);
    assert_refused(study(&coded, |_| ()), "-999 in 'y' looks like a code for a missing value");
    let total = numbers(&table, "y")[..299].iter().sum();
    assert_refused(study(&changed(&table, "y", 299, total), |_| ()), "is a total");
}

#[test]
fn numbers_that_name_shops_are_adjusted_for_as_names() {
    let mut rng = Rng::new(5);
    let levels = Vec::from_iter((0..40).map(|_| rng.normal()));
    let table = simulate(4000, 1, ["shop", "a", "y"], |rng| {
        let shop = (40.0 * rng.uniform()) as usize;
        let a = rng.coin(logistic(levels[shop]));
        [1000.0 + shop as f64, a, a + 3.0 * levels[shop] + rng.normal()]
    });
    assert_near(effect(&table).estimate, 1.0, 0.12);
}

#[test]
fn the_order_of_the_columns_changes_nothing() {
    let table = confounded(500);
    let columns = table.names().iter().rev().map(|name| (name.as_str(), table.column(name).unwrap().clone()));
    assert_eq!(effect(&Table::new(columns).unwrap()).interval, effect(&table).interval);
}

#[test]
fn a_score_that_decides_the_action_leaves_no_average() {
    let with_chance = |chance: f64| {
        effect(&simulate(1500, 3, ["x", "z", "a", "y"], |rng| {
            let (x, z) = (rng.normal(), rng.normal());
            let a = f64::from(x + z + chance * rng.normal() > 0.0);
            [x, z, a, x + a + rng.normal()]
        }))
    };
    let decided = with_chance(0.0);
    assert_eq!((decided.withheld, decided.interval), (Some(CheckName::Overlap), None));
    assert!(covers(&with_chance(2.0), 1.0));
}

#[test]
fn copies_of_rows_are_not_counted_as_more_units() {
    let table = confounded(300);
    let thrice = ["x", "z", "a", "y"].map(|name| (name, Column::Numbers(numbers(&table, name).repeat(3))));
    let found = study(&Table::new(thrice).unwrap(), |roles| roles.id = None).unwrap();
    assert_eq!(found.averages[0].withheld, Some(CheckName::Copies));
}

#[test]
fn the_scale_of_the_weights_means_nothing() {
    let table = confounded(400);
    let weighted = |scale: f64| {
        let weights = (0..400).map(|row| scale * f64::from(1 + row % 3)).collect();
        let table = with_column(&table, "w", Column::Numbers(weights));
        study(&table, |roles| roles.weight = Some("w".into())).unwrap().averages[0].estimate
    };
    assert_all_near(&[weighted(1e-20), weighted(1e20)], &[weighted(1.0); 2], 1e-4);
}

#[test]
fn a_model_file_holds_no_address() {
    let address = |row: usize| Some(format!("person{}@example.org", row / 4));
    let table = with_column(&confounded(200), "mail", Column::Labels((0..200).map(address).collect()));
    let model = fit(&table, &["a"], &small());
    assert!(!String::from_utf8_lossy(&model.to_bytes().unwrap()).contains("@example.org"));
    assert!(!format!("{model:?}").contains("@example.org"));
}

#[test]
fn ids_that_differ_in_a_final_zero_are_two_units() {
    let table = simulate(60, 1, ["x", "a", "y"], |rng| [rng.normal(), rng.coin(0.5), rng.normal()]);
    let ids = (0..60).map(|row| Some(format!("{}.{}", row / 12, 1 + row % 12)));
    let table = with_column(&table, "id", Column::Labels(ids.collect()));
    let model = fit(&table, &["a"], &small());
    assert_eq!(abduct(&model, &table, &coupling(|c| c.all_records = true)).len(), 60);
}

#[test]
fn users_who_did_nothing_and_customers_of_one_shop_are_no_copies() {
    let dormant = simulate(2000, 1, ["before", "earlier", "a", "y"], |rng| {
        let is_active = rng.coin(0.85);
        let [before, earlier, spent] = [(); 3].map(|()| is_active * rng.normal().exp());
        [before, earlier, rng.coin(0.5), spent * rng.coin(0.3)]
    });
    let of_shops = simulate(2000, 1, ["size", "rent", "floor", "a", "y"], |rng| {
        let shop = (200.0 * rng.uniform()).floor();
        [shop.sin(), shop.cos(), (3.0 * shop).sin(), rng.coin(0.5), rng.coin(0.3)]
    });
    for table in [dormant, of_shops] {
        let unnamed = |roles: &mut Roles| (roles.id, roles.ignore) = (None, vec!["id".into()]);
        assert_eq!(study(&table, unnamed).unwrap().averages[0].withheld, None);
    }
}

#[test]
fn real_values_that_look_like_codes_are_adjusted_for() {
    for values in [[97.0, 98.0, 99.0, 101.0], [9.0, 29.0, 99.0, 999.0]] {
        let table = simulate(2000, 1, ["x", "a", "y"], |rng| {
            let step = (4.0 * rng.uniform()).floor();
            let a = rng.coin(0.2 + 0.2 * step);
            [values[step as usize], a, a + 3.0 * step + rng.normal()]
        });
        assert_near(effect(&table).estimate, 1.0, 0.15);
    }
}

#[test]
fn a_status_that_is_no_event_and_a_chance_sum_are_not_refused() {
    let table = simulate(400, 1, ["marital_status", "a", "y"], |rng| {
        [rng.coin(0.5), rng.coin(0.5), 1.0 + (9.0 * rng.uniform()).floor()]
    });
    let sum = numbers(&table, "y")[..8].iter().sum();
    assert!(effect(&changed(&table, "y", 8, sum)).interval.is_some());
}

#[test]
fn bands_that_decide_the_action_are_not_taken_for_clusters() {
    let table = simulate(1200, 1, ["band", "a", "y"], |rng| {
        let band = (12.0 * rng.uniform()).floor();
        [band, f64::from(band >= 6.0), 0.5 * band + rng.normal()]
    });
    let names = numbers(&table, "band").into_iter().map(|band| Some(format!("band {band}")));
    let found = effect(&with_column(&table, "band", Column::Labels(names.collect())));
    assert!(found.interval.is_none() && says(&found.notes(), "'band'"), "{found}");
}

#[test]
fn an_action_that_follows_the_last_outcome_gets_no_fixed_effects() {
    let (mut row, mut last) = (-1.0f64, 0.0);
    let table = simulate(4800, 1, ["person", "last", "a", "y"], |rng| {
        row += 1.0;
        let before = if row % 3.0 == 0.0 { 1.5 * rng.normal() } else { last };
        let a = rng.coin(logistic(-0.5 * before));
        last = 0.8 * before + a + rng.normal();
        [(row / 3.0).floor(), before, a, last]
    });
    let of_people = |roles: &mut Roles| (roles.id, roles.ignore) = (Some("person".into()), vec!["id".into()]);
    assert_refused(study(&table, of_people), "'last' is an earlier outcome");
    let pooled = study(&table, |roles| {
        of_people(roles);
        roles.trust = vec!["person".into()];
    });
    assert_near(pooled.unwrap().averages[0].estimate, 1.0, 0.1);
}
