//! A quick part of the coverage study in benchmarks/coverage, where samples are smallest.

use elsewise::{Among, AverageEffect, Roles, Table};

use crate::tools::*;

const TABLES: u64 = 40;

/// At 95%, fewer than 35 of 40 has a chance of 1.4%. An interval of any width would pass that, so the median is bounded.
#[track_caller]
fn assert_covers(truth: f64, widest: f64, of_table: impl Fn(u64) -> AverageEffect) {
    let found: Vec<AverageEffect> = (0..TABLES).map(of_table).collect();
    let hits = found.iter().filter(|average| covers(average, truth)).count();
    let widths: Vec<f64> =
        found.iter().map(|one| one.interval.map_or(f64::INFINITY, |(low, high)| high - low)).collect();
    assert!(
        hits >= 35 && quantile(&widths, 0.5) < widest,
        "{hits} cover, with a width of {}",
        quantile(&widths, 0.5)
    );
}

fn of_treatments(table: &Table, design: fn(&mut Roles)) -> AverageEffect {
    average(&studied(table, design).1, Among::All)
}

#[test]
fn a_placebo_in_twenty_rows() {
    assert_covers(0.0, 2.4, |seed| {
        let mut row = 0.0;
        let table = simulate(20, seed, ["x", "a", "y"], |rng| {
            row += 1.0;
            [rng.normal(), row % 2.0, rng.normal()]
        });
        of_treatments(&table, |_| ())
    });
}

#[test]
fn an_arm_that_often_has_no_event() {
    // Newcombe's interval is 0.127 wide with the usual events: 1 in 45 and 6 in 255.
    assert_covers(0.0, 1.2 * 0.127, |seed| {
        let table =
            simulate(300, seed, ["x", "a", "y"], |rng| [rng.normal(), rng.coin(0.15), rng.coin(0.025)]);
        of_treatments(&table, |roles| roles.randomised = true)
    });
}

#[test]
fn eight_clusters() {
    assert_covers(1.0, 4.5, |seed| {
        let (mut row, mut level) = (-1.0f64, 0.0);
        let table = simulate(120, seed, ["x", "clinic", "a", "y"], |rng| {
            row += 1.0;
            level = if row % 15.0 == 0.0 { rng.normal() } else { level };
            let clinic = (row / 15.0).floor();
            [rng.normal(), clinic, clinic % 2.0, clinic % 2.0 + level + rng.normal()]
        });
        of_treatments(&table, |roles| roles.cluster = Some("clinic".into()))
    });
}

#[test]
fn a_confounded_dose_that_bends() {
    assert_covers(2f64.ln(), 0.5, |seed| {
        let table = simulate(200, seed, ["x", "a", "y"], |rng| {
            let x = rng.normal();
            let a = (0.3 * x + 0.7 * rng.normal()).exp();
            [x, a, x + a.ln() + 0.5 * rng.normal()]
        });
        studied(&table, |_| ()).1.average_effect(&set("a=0.7"), &set("a=1.4"), None).unwrap().remove(0)
    });
}

#[test]
fn a_bend_too_gentle_to_detect() {
    // The rows within one dose of each end would give an interval 0.72 wide.
    assert_covers(0.0, 1.2 * 0.72, |seed| {
        let table = simulate(300, seed, ["x", "a", "y"], |rng| {
            let a = 10.0 * rng.uniform();
            [rng.normal(), a, 0.1 * a + 0.2 * (a * std::f64::consts::FRAC_PI_4).sin() + rng.normal()]
        });
        studied(&table, |_| ()).1.average_effect(&set("a=2"), &set("a=6"), None).unwrap().remove(0)
    });
}
