//! Censored times, against the closed forms of exponential ones.

use std::sync::LazyLock;

use elsewise::{Among, Column, Coupling, Model, Questions, Table};

use crate::tools::*;

const HORIZON: f64 = 2.0;

fn rate(x: f64, a: f64, effect: f64) -> f64 {
    0.5 * (0.6 * x - effect * a).exp()
}

/// The treated, and those with a high `x`, leave the study sooner. `x` also confounds.
fn study(rows: usize, seed: u64, effect: f64) -> Table {
    simulate(rows, seed, ["x", "a", "y", "seen", "true_time"], |rng| {
        let x = rng.between(-1.0, 1.0);
        let a = rng.coin(logistic(x));
        let time = -rng.uniform().ln() / rate(x, a, effect);
        let left = (-rng.uniform().ln() / (0.15 * (0.7 * x + a).exp())).min(4.0);
        [x, a, time.min(left), f64::from(time <= left), time]
    })
}

fn censored(table: &Table) -> Model {
    let mut roles = roles(table, &["a"]);
    roles.observed = Some("seen".into());
    elsewise::fit(
        table,
        &roles,
        &settings(|s| (s.members, s.width, s.penalty) = (Some(4), Some(8), Some(1.0))),
        &runtime(),
    )
    .unwrap()
    .with_horizon(HORIZON)
    .unwrap()
}

static STUDY: LazyLock<(Table, Model)> = LazyLock::new(|| {
    let table = study(3000, 1, 0.7);
    let model = Model::from_bytes(&censored(&table).to_bytes().unwrap()).unwrap();
    (table, model)
});

/// The mean of a function of the rate, over `x`.
fn over_units(a: f64, effect: f64, value: impl Fn(f64) -> f64) -> f64 {
    mean(&Vec::from_iter((0..1000).map(|step| value(rate((f64::from(step) + 0.5) / 500.0 - 1.0, a, effect)))))
}

#[test]
fn the_restricted_mean_is_covered_with_and_without_an_effect() {
    let mut hits = 0;
    for seed in 0..16 {
        let effect = [0.0, 0.7][seed as usize % 2];
        let restricted = |a| over_units(a, effect, |rate| (1.0 - (-rate * HORIZON).exp()) / rate);
        let table = study(700, 10 + seed, effect);
        let found = average(&abduct(&censored(&table), &table, &Coupling::default()), Among::All);
        assert_eq!(found.horizon, Some(HORIZON));
        assert!(found.standard_error.unwrap() < 0.08);
        hits += usize::from(covers(&found, restricted(1.0) - restricted(0.0)));
    }
    assert!(hits >= 14, "{hits} of 16");
}

#[test]
fn predicted_survival_is_the_true_one() {
    let (table, model) = &*STUDY;
    for a in [0.0, 1.0] {
        let laws = predict(model, &head(table, 1000)).distributions(&set(&format!("a={a}"))).unwrap();
        for time in [0.5, 1.0, 2.0, 3.0] {
            let lasting = Vec::from_iter(laws.iter().flatten().map(|law| 1.0 - law.cdf(time)));
            assert_near(mean(&lasting), over_units(a, 0.7, |rate| (-rate * time).exp()), 0.04);
        }
    }
}

#[test]
fn being_alive_at_a_time_is_evidence() {
    let model = &STUDY.1;
    let record = |seen: f64| {
        let cells = [("x", 0.0), ("a", 0.0), ("y", 1.0), ("seen", seen), ("id", -1.0)];
        Table::new(cells.map(|(name, cell)| (name, Column::Numbers(vec![cell])))).unwrap()
    };
    let [alive, dead] = [0.0, 1.0].map(|seen| abduct(model, &record(seen), &shares(0.8, 0.2)));
    let before = predict(model, &record(0.0));
    let prior = before.distributions(&Questions::own()).unwrap().remove(0).unwrap();
    let median = answered(&alive, &Questions::own(), "median")[0];
    assert_near(1.0 - prior.cdf(median), 0.5 * (1.0 - prior.cdf(1.0)), 1e-4);
    assert!(alive.sample(&Questions::own(), 200, 0).unwrap()[0].iter().all(|&time| time >= 1.0 - 1e-9));
    let [alive, before, dead] = [alive, before, dead].map(|units| answered(&units, &set("a=1"), "median")[0]);
    assert!(alive > 1.2 * before && before > 1.2 * dead, "{alive} {before} {dead}");
}

#[test]
fn scores_of_censored_rows_are_near_those_of_the_full_times() {
    let (model, new) = (&STUDY.1, study(4000, 2, 0.7));
    let full = with_column(&new, "y", Column::Numbers(numbers(&new, "true_time")));
    let full = with_column(&full, "seen", Column::Numbers(vec![1.0; 4000]));
    let [cut, full] =
        [new, full].map(|table| model.evaluate(&table, &Coupling::default(), &runtime()).unwrap().predict);
    assert_near(cut.crps / full.crps, 1.0, 0.05);
    assert_near(cut.coverage, 0.9, 0.03);
}

#[test]
fn an_event_flag_left_as_evidence_is_refused() {
    let table = study(200, 1, 0.0);
    for name in ["event", "Status"] {
        let columns = [("x", "x"), ("a", "a"), ("y", "y"), ("id", "id"), (name, "seen")];
        let table =
            Table::new(columns.map(|(name, old)| (name, table.column(old).unwrap().clone()))).unwrap();
        assert_refused(
            elsewise::fit(&table, &roles(&table, &["a"]), &small(), &runtime()),
            "like the event flag",
        );
    }
    let flags = numbers(&table, "x").into_iter().map(|x| f64::from(x > 0.0)).collect();
    let plain = with_column(&table, "seen", Column::Numbers(flags));
    let plain = Table::new(
        [("male", "seen"), ("a", "a"), ("y", "y"), ("id", "id")]
            .map(|(name, old)| (name, plain.column(old).unwrap().clone())),
    );
    assert!(!says(&fit(&plain.unwrap(), &["a"], &small()).summary().training.typed_notes, "event flag"));

    let mut roles = roles(&table, &["a"]);
    roles.observed = Some("x".into());
    assert_refused(elsewise::fit(&table, &roles, &small(), &runtime()), "1 where the outcome was seen");
}

#[test]
fn a_censored_record_keeps_what_the_others_say() {
    let cells = [
        ("x", [0.0; 5]),
        ("a", [0.0, 0.0, 0.0, 0.0, 1.0]),
        ("y", [0.2, 0.25, 0.3, 0.22, 0.01]),
        ("seen", [1.0, 1.0, 1.0, 1.0, 0.0]),
        ("id", [-1.0; 5]),
    ];
    let table = Table::new(cells.map(|(name, cells)| (name, Column::Numbers(cells.into())))).unwrap();
    let given = |table: &Table| {
        abduct(
            &STUDY.1,
            table,
            &coupling(|c| (c.shared, c.noise, c.all_records) = (Some(0.9), Some(0.1), true)),
        )
    };
    // Lasting a hundredth says next to nothing.
    let [with, without] =
        [table.clone(), head(&table, 4)].map(|table| answered(&given(&table), &set("a=1"), "median")[0]);
    assert_near(with / without, 1.0, 0.02);

    let later = given(&with_column(&table, "y", Column::Numbers(vec![0.2, 0.25, 0.3, 0.22, 0.8])));
    let draws = later.sample(&set("a=1"), 20_000, 0).unwrap().remove(0);
    assert!(quantile(&draws, 0.0) > 0.799 && quantile(&draws, 0.05) > 0.801);
    assert_near(quantile(&draws, 0.5), answered(&later, &set("a=1"), "median")[0], 0.01);
}

#[test]
fn no_average_reaches_beyond_one_arms_follow_up() {
    let table = simulate(800, 1, ["x", "a", "y", "seen"], |rng| {
        let (x, a) = (rng.normal(), rng.coin(0.5));
        let (time, end) = (-3.0 * rng.uniform().ln(), 4.0 - 3.0 * a);
        [x, a, time.min(end), f64::from(time <= end)]
    });
    let model = censored(&table);
    let up_to = |horizon| {
        average(&abduct(&model.with_horizon(horizon).unwrap(), &table, &Coupling::default()), Among::All)
    };
    assert!(up_to(2.0).interval.is_none() && covers(&up_to(1.0), 0.0));

    // Nor can the coverage be checked there.
    let arms = numbers(&table, "a");
    let doubts = |arm: f64| {
        let rows = table.take(&Vec::from_iter((0..800).filter(|&row| arms[row] == arm)));
        says(&model.evaluate(&rows, &Coupling::default(), &runtime()).unwrap().typed_notes, "own word")
    };
    assert!(doubts(1.0) && !doubts(0.0));
}
