//! Regression discontinuities whose jump is known.

use elsewise::{CheckName, Column, CutoffDetails, Details, Roles, Study, Table};

use crate::tools::*;

fn at(table: &Table, cutoff: &str) -> elsewise::Result<Study> {
    let design = |roles: &mut Roles| (roles.running, roles.cutoff) = (Some("r".into()), Some(cutoff.into()));
    try_estimate(table, design, |_| ())
}

fn study(table: &Table) -> Study {
    at(table, "0").unwrap()
}

fn details(study: &Study) -> &CutoffDetails {
    let Some(Details::Cutoff(details)) = &study.details else { panic!("no cutoff") };
    details
}

/// `place` turns a uniform number into the running variable that is recorded.
fn sharp(rows: usize, seed: u64, effect: f64, place: impl Fn(f64) -> f64) -> Table {
    simulate(rows, seed, ["r", "a", "y", "true x"], |rng| {
        let (r, x) = (place(rng.between(-1.0, 1.0)), rng.normal());
        let a = f64::from(r >= 0.0);
        [r, a, (3.0 * r).sin() + effect * a + 0.5 * x + 0.1 * rng.normal(), x]
    })
}

#[test]
fn a_placebo_on_a_curve_is_covered_at_any_number_of_values() {
    assert_near(coverage(200, 0.0, |seed| study(&sharp(800, seed, 0.0, |r| r))), 0.96, 0.035);
    assert!(coverage(100, 0.0, |seed| study(&sharp(800, seed, 0.0, |r| (8.0 * r).floor() / 8.0))) >= 0.92);
}

#[test]
fn the_treated_side_and_the_scale_of_the_score_change_nothing() {
    let table = sharp(1000, 1, 1.0, |r| r);
    let expected = &study(&table).averages[0];
    assert!(covers(expected, 1.0));
    let turned = Column::Numbers(numbers(&table, "r").iter().map(|r| 50.0 - 20.0 * r).collect());
    let found = at(&with_column(&table, "r", turned), "50").unwrap();
    assert_near(found.averages[0].estimate, expected.estimate, 1e-6);
    assert_near(found.averages[0].standard_error.unwrap(), expected.standard_error.unwrap(), 1e-6);
}

#[test]
fn a_fuzzy_cutoff_divides_by_the_jump_in_the_action() {
    let table = simulate(8000, 2, ["r", "a", "y"], |rng| {
        let (r, hidden) = (rng.between(-1.0, 1.0), rng.uniform());
        let a = f64::from(hidden < 0.2 + 0.6 * f64::from(r < 0.0));
        [r, a, r * r + 2.0 * a + 2.0 * hidden + 0.3 * rng.normal()]
    });
    let found = study(&table);
    assert!(covers(&found.averages[0], 2.0) && details(&found).fuzzy, "{found}");
    assert_near(details(&found).first_stage.estimate.unwrap(), -0.6, 0.1);
    assert_eq!(details(&found).bins.iter().map(|bin| bin.rows).sum::<usize>(), 8000);
    assert_eq!(details(&found).bandwidths.len(), 5);
}

#[test]
fn evidence_cuts_the_noise_unless_it_jumps_too() {
    let table = sharp(2000, 3, 1.0, |r| r);
    let [x, a] = ["true x", "a"].map(|name| numbers(&table, name));
    let with =
        |jump: f64| study(&with_column(&table, "x", Column::Numbers(zip(&x, &a, |x, a| x + jump * a))));
    let (plain, told) = (study(&table).averages.remove(0), with(0.0).averages.remove(0));
    assert!(covers(&told, 1.0) && told.standard_error.unwrap() < 0.4 * plain.standard_error.unwrap());
    assert_eq!(with(1.5).averages[0].withheld, Some(CheckName::EvidenceJumps));
}

#[test]
fn sorting_withholds_every_figure_of_the_effect() {
    let found =
        study(&sharp(
            3000,
            4,
            1.0,
            |r| if (-0.1..0.0).contains(&r) && (1e3 * r).sin() > 0.0 { -r } else { r },
        ));
    assert_eq!(found.averages[0].withheld, Some(CheckName::Sorting));
    assert!(found.others.iter().all(|other| other.interval.is_none()));
    assert!(details(&found).bandwidths.iter().all(|one| one.effect.estimate.is_none()));
    assert!(details(&found).bins.iter().all(|bin| bin.curve.is_none()));
}

#[test]
fn units_that_were_rounded_into_heaps_are_left_out() {
    let table = simulate(6000, 5, ["r", "a", "y"], |rng| {
        let (grams, is_poor) = (rng.between(-450.0, 450.0), rng.coin(0.25));
        let r = if is_poor == 1.0 { 100.0 * (grams / 100.0).round() } else { grams.round() };
        [r, f64::from(r >= 0.0), grams / 400.0 - 2.0 * is_poor + 0.3 * rng.normal()]
    });
    let found = study(&table);
    assert!(covers(&found.averages[0], 0.0) && says(&found.notes(), "lie on heaps of 'r'"), "{found}");
}

#[test]
fn a_cutoff_that_does_not_fit_its_table_is_refused_with_its_cause() {
    let table = sharp(400, 6, 1.0, |r| r);
    assert_refused(at(&table, "5"), "lies outside the values of 'r'");
    assert_refused(at(&table, "0.98"), "too few rows lie above");
    assert_refused(at(&table, "0.3"), "and not at the `cutoff`");
    assert_refused(at(&table, "half"), "is no value of 'r'");
}

#[test]
fn a_threshold_that_was_not_declared_is_named_with_the_way_on() {
    let found = estimate(&sharp(600, 7, 1.0, |r| r), |_| ());
    assert!(
        found.averages[0].withheld.is_some() && says(&found.notes(), "`running=r`"),
        "{:?}",
        found.notes()
    );
}

#[test]
fn copies_are_withheld_and_coarse_cells_are_none() {
    let table = sharp(500, 8, 1.0, |r| r);
    let twice = table.take(&Vec::from_iter((0..1000).map(|row| row % 500)));
    let renamed = with_column(&twice, "id", Column::Integers((0..1000).collect()));
    assert_eq!(study(&renamed).averages[0].withheld, Some(CheckName::Copies));

    let coarse = sharp(2000, 8, 1.0, |r| (10.0 * r).floor());
    let rounded = Column::Numbers(numbers(&coarse, "y").iter().map(|y| y.round()).collect());
    assert_eq!(study(&with_column(&coarse, "y", rounded)).averages[0].withheld, None);
}

#[test]
fn a_rare_event_is_covered_though_none_may_lie_near_the_cutoff() {
    let of_seed = |seed| {
        study(&simulate(1000, seed, ["r", "a", "y"], |rng| {
            let r = rng.between(-1.0, 1.0);
            [r, f64::from(r >= 0.0), rng.coin(if r >= 0.0 { 0.02 } else { 0.0 })]
        }))
    };
    assert!(coverage(100, 0.02, of_seed) >= 0.92);
}
