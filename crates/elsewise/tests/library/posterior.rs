//! Posteriors against the exact ones of a linear-Gaussian world.

use elsewise::{Contract, Coupling, Event, Mechanism, Questions, Table, Units};

use crate::tools::*;
use crate::worlds::{LINEAR, linear, linear_mean};

fn default_correlation(one: f64, other: f64) -> f64 {
    0.3 + 0.45 * (-(one - other).powi(2) / (2.0 * 0.3 * 0.3)).exp()
}

/// The root mean squared errors of the posterior mean and standard deviation at `action`, where the residual
/// has variance 1 and `covariance` with that of the record.
fn errors(units: &Units, table: &Table, action: f64, covariance: impl Fn(f64) -> f64) -> (f64, f64) {
    let [x, a, y] = ["x", "a", "y"].map(|name| numbers(table, name));
    let exact_mean =
        |i: usize| linear_mean(x[i], action) + covariance(a[i]) * (y[i] - linear_mean(x[i], a[i]));
    let means: Vec<f64> = (0..table.rows()).map(exact_mean).collect();
    let deviations: Vec<f64> = a.iter().map(|&a| (1.0 - covariance(a).powi(2)).sqrt()).collect();
    let [found, low, high] =
        ["mean", "q0.05", "q0.95"].map(|column| answered(units, &set(&format!("a={action}")), column));
    let found_deviations = zip(&high, &low, |high, low| (high - low) / (2.0 * normal_quantile(0.95)));
    (rms_error(&found, &means), rms_error(&found_deviations, &deviations))
}

#[test]
fn shares_give_the_exact_gaussian_posterior() {
    let mut settings = settings(|s| (s.event, s.penalty) = (Some(Event::Gaussian), Some(3.0)));
    (settings.members, settings.skip_overlap) = (Some(4), true);
    let (model, table) = (fit(&linear(30_000, 1), &["a"], &settings), linear(400, 2));
    let units = abduct(&model, &table, &shares(0.3, 0.25));
    for action in [0.1, 0.5, 0.9] {
        let (mean, deviation) = errors(&units, &table, action, |own| default_correlation(own, action));
        println!("at {action}: error of the mean {mean:.4}, of the standard deviation {deviation:.4}");
        assert!(mean < 0.06 && deviation < 0.04);
        let (if_nothing_carried, _) = errors(&units, &table, action, |_| 0.0);
        assert!(if_nothing_carried > 0.4);
    }
}

#[test]
fn joint_draws_have_the_declared_correlation() {
    let (table, actions) = (linear(1, 2), [0.1, 0.3, 0.9]);
    let (questions, own) = (set("a=0.1,0.3,0.9"), numbers(&table, "a")[0]);
    let before = predict(&LINEAR, &table).sample(&questions, 40_000, 0).unwrap();
    let after = abduct(&LINEAR, &table, &Coupling::default()).sample(&questions, 40_000, 0).unwrap();
    for (i, j) in [(0, 1), (0, 2), (1, 2)] {
        let declared = default_correlation(actions[i], actions[j]);
        assert_near(correlation(&before[i], &before[j]), declared, 0.02);
        let [a, b] = [i, j].map(|question| default_correlation(actions[question], own));
        let partial = (declared - a * b) / ((1.0 - a * a) * (1.0 - b * b)).sqrt();
        assert_near(correlation(&after[i], &after[j]), partial, 0.02);
    }
}

#[test]
fn draws_follow_the_quantiles_and_the_seed() {
    let units = abduct(&LINEAR, &linear(3, 2), &shares(0.3, 0.25));
    let (questions, draw) = (set("a=0.4"), |seed| units.sample(&set("a=0.4"), 20_000, seed).unwrap());
    let lows: Vec<f64> = draw(1).iter().map(|draws| quantile(draws, 0.05)).collect();
    assert_all_near(&lows, &answered(&units, &questions, "q0.05"), 0.05);
    assert_eq!(draw(1), draw(1));
    assert_ne!(draw(1), draw(2));
}

#[test]
fn a_contract_gives_the_exact_gaussian_posterior() {
    // A loading of 0.8 and noise of 0.6 make up the whole residual.
    let mut settings = named(Mechanism::Unit);
    (settings.contract, settings.members) = (Some(Contract { loading: (0.8, 0.8), obs_noise: 0.6 }), Some(4));
    let (model, table) = (fit(&linear(30_000, 1), &["a"], &settings), linear(400, 2));
    let units = abduct(&model, &table, &Coupling::default());
    assert!(units.coupling().contract.is_some());
    for action in [0.1, 0.9] {
        let (mean, deviation) = errors(&units, &table, action, |_| 0.64);
        println!("at {action}: error of the mean {mean:.4}, of the standard deviation {deviation:.4}");
        assert!(mean < 0.06 && deviation < 0.04);
    }
    let draws = predict(&model, &head(&table, 1)).sample(&set("a=0.1,0.9"), 40_000, 0).unwrap();
    assert_near(correlation(&draws[0], &draws[1]), 0.64, 0.03);
    assert_eq!(answered(&units, &Questions::own(), "median"), numbers(&table, "y"));
}

#[test]
fn a_marginal_model_takes_a_contract_as_shares() {
    let mut settings = one_candidate();
    (settings.contract, settings.members) = (Some(Contract { loading: (0.5, 0.7), obs_noise: 0.4 }), Some(2));
    let coupling = fit(&linear(4000, 1), &["a"], &settings).summary().coupling;
    assert!(coupling.contract.is_none());
    assert_near(coupling.shared, 0.36, 0.03);
    assert_near(coupling.noise, 0.16, 0.02);
}
