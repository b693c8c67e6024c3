//! The questions that are asked when the user sets none.

use super::*;

/// The first unit's answers to the default questions.
fn asked(table: &Table, actions: &[&str]) -> Table {
    let mut settings = cauchy();
    settings.epochs = Some(1);
    let model = fit(table, actions, &settings);
    let unit = model.predict(&table.take(&[0]), &Coupling::default(), &runtime()).unwrap();
    unit.answer(&Brief::default().questions(&model, table).unwrap(), &[]).unwrap()
}

fn doses(assign: impl Fn(f64) -> f64) -> Vec<f64> {
    numbers(&asked(&world(400, |_, chance| assign(chance), |x, _, noise| x + noise), &["a"]), "a")
}

#[test]
fn every_treatment_and_round_doses() {
    assert_eq!(doses(|chance| [10.0, 25.0, 50.0][(3.0 * chance) as usize]), [10.0, 25.0, 50.0]);
    assert_eq!(doses(|chance| chance - 0.5), [-0.4, -0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3, 0.4]);
}

#[test]
fn skewed_doses_follow_the_data() {
    let spread = doses(|chance| 10f64.powf(4.0 * chance));
    assert!(spread.len() == 7 && spread[1] < 20.0 && spread[6] > 2000.0, "{spread:?}");
    let mostly_none = doses(|chance| (chance - 0.8).max(0.0));
    assert!(mostly_none.len() == 7 && mostly_none[0] == 0.0 && mostly_none[6] > 0.15, "{mostly_none:?}");
}

#[test]
fn many_columns_make_a_small_grid() {
    let names = ["b", "c", "d", "e", "f", "g", "h", "i"];
    let add = |table: Table, (stream, name)| with(&table, name, Column::Numbers(uniform(stream, 400)));
    let table = (10..).zip(names).fold(treated(), add);
    for columns in [2, 3, 8] {
        assert!((16..=64).contains(&asked(&table, &names[..columns]).rows()));
    }
    assert_eq!(asked(&table, &[]).rows(), 1);
}
