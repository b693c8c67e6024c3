//! Answers allow for what the model does not know.

use elsewise::{Column, Goal, Questions, Settings, Table};

use crate::tools::*;
use crate::worlds::{LINEAR, linear, linear_mean};

/// Each arm adds `step` to the one before.
fn arms(count: f64, step: f64, seed: u64) -> Table {
    let table = simulate(600, seed, ["x", "z", "a", "y"], |rng| {
        let (x, z, a) = (rng.normal(), rng.normal(), (count * rng.uniform()).floor());
        [x, z, a, x + (2.0 * z).sin() + step * a + rng.normal()]
    });
    let names = numbers(&table, "a").into_iter().map(|arm| Some(format!("arm{arm}")));
    with_column(&table, "a", Column::Labels(names.collect()))
}

#[test]
fn an_effect_is_not_certain_when_all_is_shared() {
    let covered = |seed| {
        let table = arms(2.0, 0.0, seed);
        let units = abduct(&fit(&table, &["a"], &small()), &head(&table, 100), &shares(1.0, 0.0));
        let effects = units.effect(&set("a=arm0"), &set("a=arm1"), &[0.05, 0.95], false).unwrap();
        let [low, high] = ["q0.05", "q0.95"].map(|column| numbers(&effects, column));
        assert!(mean(&high) - mean(&low) < 1.5, "with nothing shared it is 3.3 wide");
        mean(&zip(&low, &high, |low, high| f64::from(low <= 0.0 && 0.0 <= high)))
    };
    let coverage = mean(&[1, 2, 3, 4].map(covered));
    assert!(coverage >= 0.85, "{coverage}");
}

#[test]
fn the_best_of_identical_arms_claims_little_and_a_real_gain_stays() {
    let gains = |step: f64, seed| {
        let table = arms(5.0, step, seed);
        let units = predict(&fit(&table, &["a"], &small()), &table);
        let best = units.best(&set("a=arm0,arm1,arm2,arm3,arm4"), &Goal::default(), &[]).unwrap();
        let own = answered(&units, &Questions::own(), "mean");
        [mean(&numbers(&best, "gain")), mean(&numbers(&best, "mean")) - mean(&own)]
    };
    let placebos = [1, 2, 3, 4].map(|seed| gains(0.0, seed));
    let [claimed, unshrunk] = [0, 1].map(|at| mean(&placebos.map(|gains| gains[at])));
    assert!(claimed < 0.5 * unshrunk && claimed < 0.06, "{claimed} of {unshrunk}");
    assert_near(gains(1.0, 1)[0], 2.0, 0.25);
}

#[test]
fn a_blank_that_training_never_saw_widens_the_answer() {
    let table = linear(2000, 2);
    let blank = with_column(&table, "x", Column::Numbers(vec![f64::NAN; 2000]));
    let [low, high] =
        ["q0.05", "q0.95"].map(|column| answered(&predict(&LINEAR, &blank), &set("a=own"), column));
    let outcomes = numbers(&table, "y");
    let held =
        Vec::from_iter((0..2000).map(|row| f64::from((low[row]..=high[row]).contains(&outcomes[row]))));
    assert_near(mean(&held), 0.9, 0.03);
}

#[test]
fn intervals_cover_after_sixty_rows() {
    let world = |rows, seed| {
        simulate(rows, seed, ["x", "u", "v", "w", "a", "y"], |rng| {
            let ([x, u, v, w], a) = ([(); 4].map(|()| rng.normal()), rng.uniform());
            [x, u, v, w, a, linear_mean(x, a) + (2.0 * u).sin() + rng.normal()]
        })
    };
    let coverage = |seed| {
        let model = fit(&world(60, seed), &["a"], &Settings::default());
        model.evaluate(&world(300, 100 + seed), &Default::default(), &runtime()).unwrap().predict.coverage
    };
    assert_near(mean(&[1, 2, 3, 4, 5, 6].map(coverage)), 0.9, 0.05);
}

#[test]
fn several_blanks_vary_independently() {
    const NAMES: [&str; 5] = ["p", "q", "r", "s", "y"];
    let table = simulate(1500, 1, NAMES, |rng| {
        let [p, q, r, s] = [(); 4].map(|()| rng.normal());
        [p, q, r, s, p + q - r + s + rng.normal()]
    });
    let model = fit(&table, &[], &small());
    for chosen in 1..16usize {
        let blanks = (0..4).filter(|at| chosen >> at & 1 == 1);
        let table = blanks.fold(head(&table, 20), |table, at| {
            with_column(&table, NAMES[at], Column::Numbers(vec![f64::NAN; 20]))
        });
        let [low, high] = ["q0.05", "q0.95"]
            .map(|column| mean(&answered(&predict(&model, &table), &Questions::own(), column)));
        let exact = 2.0 * normal_quantile(0.95) * f64::from(1 + chosen.count_ones()).sqrt();
        assert_near((high - low) / exact, 1.0, 0.1);
    }
}
