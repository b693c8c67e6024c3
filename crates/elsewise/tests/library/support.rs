//! Support is judged given the evidence, and jointly over the actions.

use elsewise::{Column, Table};

use crate::tools::*;

fn units_with(x: &[f64]) -> Table {
    Table::new([("x", Column::Numbers(x.to_vec()))]).unwrap()
}

#[test]
fn an_action_that_such_units_never_got_is_out_of_support() {
    let table = simulate(2000, 1, ["x", "a", "y"], |rng| {
        let x = rng.between(-1.0, 1.0);
        let a = [10.0, 25.0, 50.0][(rng.uniform() * if x < 0.0 { 2.0 } else { 3.0 }) as usize];
        [x, a, x + 0.1 * a + 0.3 * rng.normal()]
    });
    let units = predict(&fit(&table, &["a"], &one_candidate()), &units_with(&[-0.6, 0.6]));
    let questions = set("a=5,10,20,30,50,90");
    let expected = [[0.0, 1.0, 1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 1.0, 1.0, 1.0, 0.0]];
    assert_eq!(answered(&units, &questions, "in_support"), expected.concat());
    assert_near(answered(&units, &questions, "mean")[9], 3.6, 0.3);
}

#[test]
fn a_combination_that_never_occurred_is_out_of_support() {
    let table = simulate(2000, 1, ["x", "a", "b", "y"], |rng| {
        let a = rng.uniform();
        let b = (a + rng.between(-0.25, 0.25)).clamp(0.0, 1.0);
        [rng.normal(), a, b, a + b + rng.normal()]
    });
    let units = predict(&fit(&table, &["a", "b"], &one_candidate()), &units_with(&[0.0]));
    assert_eq!(answered(&units, &set("a=0.2,0.8 b=0.2,0.8"), "in_support"), [1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn evidence_in_another_unit_gets_a_warning() {
    let remarks = |x: f64| predict(&crate::worlds::LINEAR, &units_with(&[x])).remarks().lines().join("\n");
    assert!(remarks(150.0).contains("far outside its training range"));
    assert!(!remarks(1.7).contains("far outside"));
}

#[test]
fn holes_strays_and_rare_treatments_are_out_of_support() {
    let supported = |dose: fn(&mut Rng, usize) -> f64, asked: &str| {
        let mut row = 0;
        let table = simulate(600, 1, ["x", "a", "y"], |rng| {
            row += 1;
            [rng.normal(), dose(rng, row), rng.normal()]
        });
        let mut settings = named(elsewise::Mechanism::Direct);
        settings.epochs = Some(1);
        let mut roles = roles(&table, &["a"]);
        roles.trust = vec!["a".into()];
        let model = elsewise::fit(&table, &roles, &settings, &runtime()).unwrap();
        answered(&predict(&model, &units_with(&[0.0])), &set(asked), "in_support")
    };
    let stray = |rng: &mut Rng, row| if row == 7 { 1000.0 } else { rng.between(0.0, 10.0) };
    assert_eq!(supported(stray, "a=5,100,1000"), [1.0, 0.0, 0.0]);
    let none_or_much = |rng: &mut Rng, _| rng.coin(0.5) * rng.between(50.0, 100.0);
    assert_eq!(supported(none_or_much, "a=0,25,75"), [1.0, 0.0, 1.0]);
    let seen_once = |rng: &mut Rng, row| if row == 7 { 2.0 } else { rng.coin(0.5) };
    assert_eq!(supported(seen_once, "a=0,0.5,1,2"), [1.0, 1.0, 1.0, 0.0]);
}
