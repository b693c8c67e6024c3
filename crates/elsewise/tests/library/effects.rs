//! Each unit's effect, against closed forms and against joint draws.

use elsewise::{Coupling, Table, Units};

use crate::tools::*;
use crate::worlds::{LINEAR, PROBIT, linear, probit};

fn effect(units: &Units, from: &str, to: &str) -> Table {
    units.effect(&set(from), &set(to), &[0.05, 0.95], false).unwrap()
}

#[test]
fn a_gaussian_effect_has_its_closed_form() {
    let table = linear(200, 2);
    let effects = effect(&abduct(&LINEAR, &table, &shares(0.6, 0.4)), "a=0.25", "a=0.75");
    // The shared part cancels, and two draws of the fresh part remain.
    let deviation = 0.8f64.sqrt();
    assert_near(mean(&numbers(&effects, "mean")), -1.5, 0.08);
    assert_near(mean(&numbers(&effects, "q0.95")), -1.5 + normal_quantile(0.95) * deviation, 0.1);
    assert_near(mean(&numbers(&effects, "p_benefit")), normal_cdf(-1.5 / deviation), 0.012);
    assert_eq!(numbers(&effects, "a_from"), vec![0.25; 200]);
}

#[test]
fn effects_agree_with_joint_draws() {
    let units = abduct(&LINEAR, &linear(4, 2), &shares(0.3, 0.25));
    for (from, to) in [("0.4", "0.6"), ("own", "0.5"), ("0.5", "own")] {
        let effects = effect(&units, &format!("a={from}"), &format!("a={to}"));
        let draws = units.sample(&set(&format!("a={from},{to}")), 40_000, 0).unwrap();
        let differences: Vec<Vec<f64>> =
            draws.chunks(2).map(|pair| zip(&pair[1], &pair[0], |b, a| b - a)).collect();
        let each =
            |of: &dyn Fn(&[f64]) -> f64| differences.iter().map(|values| of(values)).collect::<Vec<_>>();
        assert_all_near(&numbers(&effects, "mean"), &each(&mean), 0.02);
        assert_all_near(&numbers(&effects, "q0.05"), &each(&|values| quantile(values, 0.05)), 0.04);
        let rises = each(&|values| values.iter().filter(|&&value| value > 0.0).count() as f64 / 40_000.0);
        assert_all_near(&numbers(&effects, "p_benefit"), &rises, 0.01);
    }
}

#[test]
fn no_change_has_no_effect_and_minimising_swaps_benefit_and_harm() {
    let units = abduct(&LINEAR, &linear(4, 2), &Coupling::default());
    let nothing = effect(&units, "a=0.5", "a=0.5");
    for column in ["mean", "q0.05", "q0.95", "p_benefit", "p_harm", "flips"] {
        assert_eq!(numbers(&nothing, column), [0.0; 4]);
    }
    let minimised = units.effect(&set("a=0.4"), &set("a=0.6"), &[], true).unwrap();
    assert_eq!(numbers(&minimised, "p_benefit"), numbers(&effect(&units, "a=0.4", "a=0.6"), "p_harm"));
    assert_refused(units.effect(&set("a=0.1,0.2"), &set("a=0.6"), &[], false), "one value");
}

#[test]
fn the_sensitivity_range_holds_the_effect_under_any_shares() {
    let table = linear(100, 2);
    for (from, to) in [("a=own", "a=0.5"), ("a=0.4", "a=0.6")] {
        let under = |coupling: Coupling| effect(&abduct(&LINEAR, &table, &coupling), from, to);
        let default = under(Coupling::default());
        let [mean, low, high, flips] =
            ["mean", "median_low", "median_high", "flips"].map(|name| numbers(&default, name));
        let mut flipped = vec![0.0; 100];
        for (shared, noise) in [(0.0, 1.0), (1.0, 0.0), (0.0, 0.0), (0.5, 0.0), (0.1, 0.6)] {
            let other = under(shares(shared, noise));
            let (medians, means) = (numbers(&other, "median"), numbers(&other, "mean"));
            for row in 0..100 {
                assert_near(medians[row], medians[row].clamp(low[row], high[row]), 0.03);
                flipped[row] = f64::max(flipped[row], f64::from(mean[row] * means[row] < 0.0));
            }
        }
        assert_eq!(flips, flipped);
        assert!(flips.contains(&0.0) && flips.contains(&1.0));
    }
}

#[test]
fn the_chance_of_a_switch_agrees_with_joint_draws_and_with_the_means() {
    let table = probit(6, 2);
    for coupling in [Coupling::default(), shares(0.0, 0.0), shares(1.0, 0.0)] {
        let before = PROBIT.predict(&table, &coupling, &runtime()).unwrap();
        for units in [before, abduct(&PROBIT, &table, &coupling)] {
            let effects = effect(&units, "a=0.2", "a=0.8");
            let draws = units.sample(&set("a=0.2,0.8"), 10_000, 0).unwrap();
            let rises: Vec<f64> =
                draws.chunks(2).map(|pair| mean(&zip(&pair[0], &pair[1], |a, b| f64::from(b > a)))).collect();
            let [benefit, harm] = ["p_benefit", "p_harm"].map(|name| numbers(&effects, name));
            assert_all_near(&benefit, &rises, 0.02);
            assert_all_near(&zip(&benefit, &harm, |up, down| up - down), &numbers(&effects, "mean"), 1e-5);
        }
    }
}

#[test]
fn a_plus_that_could_be_a_value_is_refused() {
    let table = simulate(40, 1, ["a", "y"], |rng| [2.0 * rng.coin(0.5) - 1.0, rng.normal()]);
    let units = predict(&fit(&table, &["a"], &named(elsewise::Mechanism::Additive)), &table);
    assert_refused(units.effect(&set("a=-1"), &set("a=+1"), &[], false), "a step or a value");
    assert_refused(predict(&LINEAR, &linear(1, 2)).answer(&set("a=+1:+3:1"), &[]), "not steps");
}

#[test]
fn necessity_and_sufficiency_match_a_world_with_that_coupling() {
    let table = probit(3000, 2);
    let effects = effect(&abduct(&PROBIT, &table, &shares(1.0, 0.0)), "a=0", "a=1");
    let [x, a, y, own] = ["x", "a", "y", "true_own"].map(|name| numbers(&table, name));
    let decisive = |row: usize| f64::from((-0.3..0.5).contains(&(x[row] + own[row])));
    for (column, seen) in [("p_necessity", 1.0), ("p_sufficiency", 0.0)] {
        let (chances, rows) =
            (numbers(&effects, column), (0..3000).filter(|&row| a[row] == seen && y[row] == seen));
        let (found, truth): (Vec<f64>, Vec<f64>) = rows.map(|row| (chances[row], decisive(row))).unzip();
        assert_near(mean(&found), mean(&truth), 0.05);
        assert!((0..3000).all(|row| a[row] == seen || chances[row].is_nan()));
    }
}

#[test]
fn with_nothing_shared_necessity_is_the_plain_chance() {
    let table = probit(200, 2);
    let effects = effect(&abduct(&PROBIT, &table, &shares(0.0, 1.0)), "a=0", "a=1");
    let (necessity, untreated) =
        (numbers(&effects, "p_necessity"), answered(&predict(&PROBIT, &table), &set("a=0"), "mean"));
    let known = (0..200).filter(|&row| !necessity[row].is_nan());
    let (found, expected): (Vec<f64>, Vec<f64>) =
        known.map(|row| (necessity[row], 1.0 - untreated[row])).unzip();
    assert_all_near(&found, &expected, 1e-9);
}
