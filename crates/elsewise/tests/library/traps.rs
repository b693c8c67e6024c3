//! Columns that spoil the findings are named beside them, and their harmless twins are not.

use elsewise::{Among, Column, Coupling, Mechanism, Table};

use crate::tools::*;

/// The warnings of the average effect.
fn warnings(table: &Table) -> String {
    let mut settings = named(Mechanism::Additive);
    (settings.members, settings.epochs) = (Some(2), Some(2));
    let units = abduct(&fit(table, &["a"], &settings), table, &Coupling::default());
    average(&units, Among::All).notes().lines().join("\n")
}

/// A trial with a 0/1 outcome, and one more column that `cell` makes from the outcome.
fn trial(cell: impl Fn(&mut Rng, f64) -> f64) -> String {
    warnings(&simulate(600, 1, ["x", "a", "y", "more"], |rng| {
        let (x, a) = (rng.normal(), rng.coin(0.5));
        let y = rng.coin(logistic(x + a - 1.0));
        [x, a, y, cell(rng, y)]
    }))
}

#[test]
fn leaks_are_named() {
    let or_blank = |is_filled: bool, rng: &mut Rng| if is_filled { rng.normal() } else { f64::NAN };
    assert!(trial(|rng, y| or_blank(y == 1.0, rng)).contains("'more' by where it is blank"));
    assert!(trial(|rng, y| or_blank(y * rng.uniform() > 0.6, rng)).contains("'more' by where it is blank"));
    assert!(trial(|rng, y| y * rng.coin(0.4) * rng.uniform()).contains("'more' by its value"));
    assert!(trial(|rng, y| 3.0 * y + rng.between(0.0, 2.9)).contains("'more' by its value"));
    assert!(!trial(|rng, y| or_blank(rng.uniform() < 0.4 + 0.3 * y, rng)).contains("'more'"));
    assert!(!trial(|rng, y| 2.0 * y + rng.normal()).contains("'more'"));
}

#[test]
fn codes_for_a_blank_are_named() {
    for code in [-999.0, -9.0, 999.0, 9998.0] {
        let found = trial(|rng, _| if rng.uniform() < 0.03 { code } else { rng.between(18.0, 80.0).round() });
        assert!(found.contains(&format!("{code} in 'more'")) && found.contains("`blank`"), "{found}");
    }
    // Ages and prices that merely look like one.
    assert!(!trial(|rng, _| rng.between(18.0, 99.4).round()).contains("'more'"));
    assert!(!trial(|rng, _| [199.0, 499.0, 999.0, 799.0][(4.0 * rng.uniform()) as usize]).contains("'more'"));
}

#[test]
fn codes_taken_as_quantities_are_named() {
    let mut rng = Rng::new(5);
    let levels = Vec::from_iter((0..80).map(|_| rng.normal()));
    let shops = |level: &dyn Fn(usize) -> f64| {
        warnings(&simulate(800, 1, ["shop", "a", "y"], |rng| {
            let (shop, a) = ((80.0 * rng.uniform()) as usize, rng.coin(0.5));
            [1000.0 + shop as f64, a, a + level(shop) + rng.normal()]
        }))
    };
    assert!(shops(&|shop| levels[shop]).contains("like codes: 'shop'"));
    assert!(!shops(&|shop| 2.0 * (shop as f64 / 6.0).sin() + 3.0 * f64::from(shop > 40)).contains("'shop'"));
}

#[test]
fn ids_that_differ_in_a_final_zero_are_two_units() {
    let table = simulate(60, 1, ["x", "a", "y"], |rng| [rng.normal(), rng.coin(0.5), rng.normal()]);
    let ids = (0..60).map(|row| Some(format!("{}.{}", row / 12, 1 + row % 12)));
    let table = with_column(&table, "id", Column::Labels(ids.collect()));
    let model = fit(&table, &["a"], &small());
    assert_eq!(abduct(&model, &table, &coupling(|c| c.all_records = true)).len(), 60);
}
