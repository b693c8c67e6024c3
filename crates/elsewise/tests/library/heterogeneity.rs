//! Whether effects differ, along which columns, and groups that are made in hindsight.

use elsewise::{Column, Direction, Heterogeneity, NoteKind, Table, Units};

use crate::tools::*;
use crate::worlds::{STEP_AND_SLOPE, step_and_slope};

fn switched(units: &Units) -> Heterogeneity {
    units.heterogeneity(&set("a=0"), &set("a=1")).unwrap()
}

fn constant(seed: u64) -> Table {
    simulate(400, seed, ["x", "u", "v", "a", "y"], |rng| {
        let [x, u, v] = [(); 3].map(|()| rng.normal());
        let a = rng.coin(logistic(0.7 * x));
        [x, u, v, a, x + u.abs() + 0.5 * a + rng.normal()]
    })
}

#[test]
fn a_step_and_a_slope_are_found_with_their_directions_and_each_units_interval() {
    let (table, model) = &*STEP_AND_SLOPE;
    for table in [table, &step_and_slope(3000, 2)] {
        let (found, truth) =
            (switched(&abduct(model, table, &Default::default())), numbers(table, "true_effect"));
        assert!(found.p_value.unwrap() < 1e-6 && found.to_string().starts_with("The effect differs"));
        let clear = found.drivers.iter().filter(|driver| driver.is_clear);
        let clear = Vec::from_iter(clear.map(|driver| (&driver.name[..], driver.direction)));
        assert_eq!(clear, [("slope", Direction::Falls), ("step", Direction::Rises)]);
        assert_near(found.drivers[0].importance, 0.8, 0.1);
        assert_near(found.drivers[1].difference, 1.0, 0.25);
        assert_near(found.drivers[1].higher_where.ranges[0].0.unwrap(), 0.0, 0.2);

        let [low, high] = ["ci_low", "ci_high"].map(|name| numbers(&found.units, name));
        let covered = (0..3000).filter(|&unit| low[unit] <= truth[unit] && truth[unit] <= high[unit]).count();
        assert!(covered > 2550 && mean(&high) - mean(&low) < 1.3, "{covered}");
        // The means of the fifths of a normal law with this variance are ±1.565, ±0.595 and 0.
        for (group, expected) in found.groups.iter().zip([-1.565, -0.595, 0.0, 0.595, 1.565]) {
            assert_near(group.estimate, 0.5 + expected, 3.0 * group.standard_error.unwrap());
        }
    }
}

#[test]
fn a_constant_effect_is_seldom_called_anything_else() {
    let found = Vec::from_iter((0..20).map(|seed| switched(&studied(&constant(seed), |_| ()).1)));
    assert!(found.iter().filter(|one| one.units_differ()).count() <= 2);
    let alike = found.iter().find(|one| !one.units_differ()).unwrap();
    assert!(
        alike.to_string().starts_with("There is no evidence")
            && alike.drivers.iter().all(|one| !one.is_clear)
    );
    assert!(found.iter().flat_map(|one| &one.groups).filter(|group| covers(group, 0.5)).count() >= 90);
}

#[test]
fn a_doses_effect_that_only_two_columns_together_tell_is_found() {
    let table = simulate(2000, 1, ["x", "u", "v", "a", "y"], |rng| {
        let [x, u, v, a] = [(); 4].map(|()| rng.normal());
        [x, u, v, a, x + 0.5 * a * u * v + rng.normal()]
    });
    let found = studied(&table, |_| ()).1.heterogeneity(&set("a=-0.5"), &set("a=0.5")).unwrap();
    assert_eq!((found.drivers[0].direction, &found.drivers[2].name[..]), (Direction::Interacts, "x"));
    assert_eq!(found.drivers[0].interacts_with.as_ref(), Some(&found.drivers[1].name));
}

#[test]
fn without_overlap_or_under_fixed_effects_nothing_is_claimed() {
    let decided = simulate(300, 1, ["x", "shop", "a", "y"], |rng| {
        let x = rng.normal();
        [x, (10.0 * rng.uniform()).floor(), f64::from(x > 0.0), x + rng.normal()]
    });
    let in_shops =
        with_column(&constant(1), "shop", Column::Integers((0..400).map(|row| row % 20).collect()));
    for (table, within, words) in
        [(decided, vec![], "no overlap"), (in_shops, vec!["shop".into()], "fixed effects")]
    {
        let found = switched(&studied(&table, |roles| roles.within = within).1);
        assert!(found.p_value.is_none() && found.groups.is_empty() && says(&found.notes(), words));
        assert!(numbers(&found.units, "ci_low").iter().all(|end| end.is_nan()));
    }
}

#[test]
fn groups_that_are_made_from_the_outcome_get_a_warning_and_others_do_not() {
    let (table, model) = &*STEP_AND_SLOPE;
    let (units, from, to) = (abduct(model, table, &Default::default()), set("a=0"), set("a=1"));
    let warns = |values: &[f64], level: f64| {
        let cut = quantile(values, level);
        let groups = Column::Flags(values.iter().map(|&value| value > cut).collect());
        units.average_effect(&from, &to, Some(&groups)).unwrap()[0]
            .notes()
            .iter()
            .any(|note| note.kind == NoteKind::Hindsight)
    };
    let (own, ahead) = (
        units.effect(&from, &to, &[], false).unwrap(),
        predict(model, table).effect(&from, &to, &[], false).unwrap(),
    );
    assert!(
        says(own.notes(), "hindsight") && says(own.notes(), "`policy`") && !says(ahead.notes(), "hindsight")
    );
    for level in [0.5, 0.9] {
        assert!(warns(&numbers(&own, "mean"), level) && warns(&numbers(table, "y"), level));
        assert!(!warns(&numbers(&ahead, "mean"), level) && !warns(&numbers(table, "x"), level));
    }
}
