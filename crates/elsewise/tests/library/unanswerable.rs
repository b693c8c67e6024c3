//! Questions that a table cannot answer get no interval, and their near neighbours still do.

use elsewise::{Among, AverageEffect, Column, Method, Table};

use crate::tools::*;

/// `row` gives x, the action and the outcome of a firm's year, from the firm's number and its level.
fn panel(firms: usize, mut row: impl FnMut(&mut Rng, f64, f64, f64) -> [f64; 3]) -> Table {
    let (mut at, mut level) = (-1.0f64, 0.0);
    simulate(8 * firms, 3, ["firm", "year", "x", "a", "y"], |rng| {
        at += 1.0;
        level = if at % 8.0 == 0.0 { rng.normal() } else { level };
        let (firm, year) = ((at / 8.0).floor(), at % 8.0);
        let [x, a, y] = row(rng, firm, year, level);
        [firm, year, x, a, y]
    })
}

fn within(table: &Table, levels: &[&str]) -> elsewise::Units {
    studied(table, |roles| roles.within = levels.iter().map(|&name| name.into()).collect()).1
}

#[track_caller]
fn assert_unanswered(found: &AverageEffect, words: &str) {
    assert!(found.interval.is_none() && says(&found.notes(), words), "{found}: {:?}", found.notes());
}

#[test]
fn fixed_effects_do_not_hide_a_threshold() {
    for threshold in [0.0, 1.0] {
        let table = panel(100, |rng, _, _, level| {
            let x = rng.normal();
            let a = f64::from(x > threshold);
            [x, a, level + a + 2.0 * (3.0 * (x - threshold)).tanh() + 0.5 * rng.normal()]
        });
        assert_unanswered(&average(&within(&table, &["firm"]), Among::All), "the evidence decides it");
    }
}

#[test]
fn a_start_that_firm_and_year_decide_is_no_lack_of_overlap() {
    let table = panel(60, |rng, firm, year, level| {
        let a = f64::from(firm % 3.0 == 0.0 && year > 4.0);
        [rng.normal(), a, level + a + 0.2 * year + 0.5 * rng.normal()]
    });
    let found = average(&within(&table, &["firm", "year"]), Among::All);
    assert!(covers(&found, 1.0) && found.supported > 0.95, "{found}: {:?}", found.notes());
}

#[test]
fn fixed_effects_answer_for_the_firms_that_change_and_not_for_a_group_that_never_does() {
    let table = panel(100, |rng, firm, _, level| {
        let (x, a) = (rng.normal(), rng.coin(if firm < 30.0 { 0.5 } else { 0.0 }));
        [x, a, level + a + x + 0.5 * rng.normal()]
    });
    let changes = Column::Flags((0..800).map(|row| row < 240).collect());
    let units = within(&with_column(&table, "changes", changes.clone()), &["firm"]);
    let found = units.average_effect(&set("a=0"), &set("a=1"), Some(&changes)).unwrap();
    assert!(covers(&found[0], 1.0) && covers(&found[2], 1.0), "{found:?}");
    assert_unanswered(&found[1], "the table cannot tell");
    assert!(says(&AverageEffect::notes_on_all(&found), "in the group 'false'"));
    assert_eq!(found[0], units.average_effect(&set("a=0"), &set("a=1"), None).unwrap()[0]);
}

#[test]
fn staggered_starts_with_one_repeal_get_a_warning_and_switches_at_random_get_none() {
    let warns = |is_staggered: bool| {
        let table = panel(60, |rng, firm, year, level| {
            let a = if is_staggered {
                f64::from(year > firm % 5.0 && (firm, year) != (0.0, 7.0))
            } else {
                rng.coin(0.5)
            };
            [rng.normal(), a, level + a + 0.2 * year + rng.normal()]
        });
        says(&average(&within(&table, &["firm", "year"]), Among::All).notes(), "serve as controls")
    };
    assert!(warns(true) && !warns(false));
}

#[test]
fn units_whose_outcomes_are_always_lost_leave_no_average() {
    let table = simulate(1500, 1, ["x", "a", "y"], |rng| {
        let (x, a) = (rng.normal(), rng.coin(0.5));
        [x, a, if a == 1.0 && x > 0.5 { f64::NAN } else { x + a + rng.normal() }]
    });
    let units = studied(&table, |_| ()).1;
    for among in [Among::All, Among::Treated, Among::Overlap] {
        assert_unanswered(&average(&units, among), "outcome was seen");
    }
}

#[test]
fn a_dose_that_the_evidence_decides_has_no_effect_of_a_step() {
    let table = simulate(1500, 1, ["x", "z", "a", "y"], |rng| {
        let (x, z) = (rng.normal(), rng.normal());
        let a = 10.0 + x + 0.3 * x.sin();
        [x, z, a, 3.0 * x.sin() - a + z + 0.3 * rng.normal()]
    });
    let units = studied(&table, |_| ()).1;
    let found = &units.average_effect(&set("a=own"), &set("a=own+0.05"), None).unwrap()[0];
    assert_eq!(found.method, Method::NoOverlap);
    assert_unanswered(found, "all but decides the dose");
    assert!(numbers(&units.dose_response(&set("a=own")).unwrap(), "ci_low")[0].is_finite());
}

#[test]
fn nothing_is_divided_by_an_arm_without_events() {
    let table = simulate(600, 1, ["x", "a", "y"], |rng| {
        let a = rng.coin(0.5);
        [rng.normal(), a, rng.coin(0.1 * a)]
    });
    let (units, ratio) = (studied(&table, |_| ()).1, averaging(Among::All, true));
    let ask = |from, to| units.average_effect_with(&set(from), &set(to), None, &ratio).unwrap().remove(0);
    assert_unanswered(&ask("a=0", "a=1"), "ask for the difference");
    assert!(ask("a=0", "a=1").to_string().contains("cannot tell"));
    let reversed = ask("a=1", "a=0");
    assert!(reversed.interval.is_some_and(|(low, high)| low == 0.0 && high < 0.3), "{reversed}");
}

#[test]
fn an_effect_that_grows_is_imputed_under_staggered_starts_and_withheld_if_one_stops() {
    let found = |with_a_repeal: bool| {
        let table = panel(200, |rng, firm, year, level| {
            let is_repealed = with_a_repeal && (firm, year) == (0.0, 7.0);
            let years_treated = if is_repealed { 0.0 } else { (year - firm % 5.0).max(0.0) };
            [
                rng.normal(),
                f64::from(years_treated > 0.0),
                level + years_treated + 0.2 * year + 0.3 * rng.normal(),
            ]
        });
        average(&within(&table, &["firm", "year"]), Among::All)
    };
    // Years 1 to 4 have controls, and their treated rows have had 1, 2, 3 and 4 years in the ratio 4 : 3 : 2 : 1.
    assert!(covers(&found(false), 2.0), "{}", found(false));
    assert_eq!(found(true).withheld, Some(elsewise::CheckName::UnevenEffects));
}

#[test]
fn a_dose_that_is_a_firms_part_plus_a_years_has_no_effect_inside_both() {
    for pace in [0.3, 0.7, 1.1, 1.9] {
        let table = panel(40, |rng, _, year, level| {
            let (x, of_year) = (rng.normal(), (pace * year).sin());
            [x, level + of_year, x + level + 2.0 * of_year + rng.normal()]
        });
        let found = average(&within(&table, &["firm", "year"]), Among::All);
        assert!(found.interval.is_none(), "{found}");
    }
}
