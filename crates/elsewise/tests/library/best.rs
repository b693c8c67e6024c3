//! Best actions, against known peaks and against a search over the answers.

use elsewise::{Coupling, Criterion, Goal, Table, Units};

use crate::tools::*;
use crate::worlds::{LINEAR, linear};

const GRID: &str = "a=0.1:0.9:0.1";

fn best(units: &Units, grid: &str, change: impl FnOnce(&mut Goal)) -> elsewise::Result<Table> {
    let mut goal = Goal::default();
    change(&mut goal);
    units.best(&set(grid), &goal, &[0.05])
}

/// For each unit, the action of `GRID` at which `payoff(action, column)` is highest, and that payoff.
fn searched(units: &Units, column: &str, payoff: impl Fn(f64, f64) -> f64) -> (Vec<f64>, Vec<f64>) {
    let actions = answered(units, &set(GRID), "a");
    let payoffs = zip(&actions, &answered(units, &set(GRID), column), payoff);
    let pairs: Vec<(f64, f64)> = actions.into_iter().zip(payoffs).collect();
    pairs.chunks(9).map(|unit| *unit.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap()).unzip()
}

#[test]
fn each_units_peak_is_found() {
    let table = simulate(4000, 1, ["x", "z", "a", "y", "true_peak"], |rng| {
        let (x, z, a) = (rng.between(-1.0, 1.0), rng.normal(), rng.between(0.0, 10.0));
        let peak = 5.0 + 2.5 * x;
        [x, z, a, z - 0.2 * (a - peak).powi(2) + 0.5 * rng.normal(), peak]
    });
    let (model, asked) = (fit(&table, &["a"], &Default::default()), head(&table, 150));
    for units in [predict(&model, &asked), abduct(&model, &asked, &Coupling::default())] {
        let found = numbers(&best(&units, "a=0.2:9.8:0.2", |_| ()).unwrap(), "a");
        let miss = mean(&zip(&found, &numbers(&asked, "true_peak"), |a, b| (a - b).abs())) / 10.0;
        println!("the best dose is {:.2}% of the range from the peak", 100.0 * miss);
        assert!(miss <= 0.04);
    }
}

#[test]
fn revenue_costs_and_quantiles_agree_with_a_search() {
    let table = linear(40, 2);
    let units = abduct(&LINEAR, &table, &shares(0.3, 0.25));
    let priced = |goal: &mut Goal| (goal.revenue, goal.costs) = (Some("a".into()), vec!["a=0.5".into()]);

    let found = best(&units, GRID, priced).unwrap();
    let (actions, payoffs) = searched(&units, "mean", |a, y| a * y - 0.5 * a);
    assert_eq!(numbers(&found, "a"), actions);
    assert!(covariance(&actions, &actions) > 0.01, "the case must not be trivial");
    assert_all_near(&numbers(&found, "value"), &payoffs, 1e-12);
    let earned = zip(&numbers(&table, "a"), &numbers(&table, "y"), |a, y| a * y - 0.5 * a);
    assert_all_near(&numbers(&found, "gain"), &zip(&payoffs, &earned, |best, own| best - own), 1e-12);

    let cautious = best(&units, GRID, |goal| {
        priced(goal);
        goal.criterion = Criterion::Quantile(0.05);
    });
    assert_eq!(numbers(&cautious.unwrap(), "a"), searched(&units, "q0.05", |a, y| a * y - 0.5 * a).0);

    let lowest = best(&units, GRID, |goal| {
        (goal.minimize, goal.costs) = (true, vec!["a=3".into(), "a:0.5=-0.2".into()])
    });
    let expected = searched(&units, "mean", |a, y| -(y + 3.0 * a - 0.2 * f64::from(a == 0.5)));
    assert_eq!(numbers(&lowest.unwrap(), "a"), expected.0);
}

#[test]
fn the_chance_of_passing_a_threshold_is_the_laws_own() {
    let units = predict(&LINEAR, &linear(10, 2));
    let found = best(&units, GRID, |goal| goal.criterion = Criterion::ChanceAbove(0.5)).unwrap();
    assert_eq!(numbers(&found, "a"), [0.1; 10]);
    let laws = units.distributions(&set("a=0.1")).unwrap();
    let chances: Vec<f64> = laws.iter().flatten().map(|law| 1.0 - law.cdf(0.5)).collect();
    assert_eq!(numbers(&found, "value"), chances);
}

#[test]
fn only_supported_actions_are_chosen_unless_told_otherwise() {
    let table = linear(10, 2);
    let units = abduct(&LINEAR, &table, &Coupling::default());
    assert_eq!(numbers(&best(&units, "a=-1,0.2,0.8", |_| ()).unwrap(), "a"), [0.2; 10]);
    let bold = best(&units, "a=-1,0.2,0.8", |goal| goal.allow_unsupported = true).unwrap();
    assert_eq!((numbers(&bold, "a"), numbers(&bold, "in_support")), (vec![-1.0; 10], vec![0.0; 10]));
    let none = best(&units, "a=-1,5", |_| ()).unwrap();
    assert_eq!(numbers(&none, "a"), numbers(&table, "a"));
    assert_eq!((numbers(&none, "gain"), numbers(&none, "candidates")), (vec![0.0; 10], vec![0.0; 10]));
}

#[test]
fn a_choice_that_rests_on_the_coupling_is_flagged() {
    let table = linear(100, 2);
    for grid in ["a=own,0.4", "a=0.4,0.6"] {
        let under = |coupling: Coupling| best(&abduct(&LINEAR, &table, &coupling), grid, |_| ()).unwrap();
        let others = [(0.0, 1.0), (1.0, 0.0), (0.0, 0.0), (0.5, 0.0), (0.1, 0.6)]
            .map(|(shared, noise)| numbers(&under(shares(shared, noise)), "a"));
        let [choices, flips] = ["a", "flips"].map(|name| numbers(&under(Coupling::default()), name));
        let differs = |row: usize| f64::from(others.iter().any(|other| other[row] != choices[row]));
        assert_eq!(flips, (0..100).map(differs).collect::<Vec<_>>());
        assert!(flips.contains(&0.0) && flips.contains(&1.0));
    }
}

#[test]
fn wrong_goals_are_refused() {
    let units = predict(&LINEAR, &linear(2, 2));
    assert_refused(best(&units, GRID, |goal| goal.costs = vec!["a".into()]), "not a cost");
    assert_refused(best(&units, GRID, |goal| goal.revenue = Some("x".into())), "'x' is evidence");
    assert_refused(best(&units, GRID, |goal| goal.criterion = Criterion::Quantile(1.0)), "strictly between");
}
