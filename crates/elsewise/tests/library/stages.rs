//! The default model's baseline, effect stage and propensities.

use elsewise::{Column, Mechanism, Model, Questions, Runtime, Settings, Stage, Table};

use crate::tools::*;

/// Normal columns `x0`, `x1` and so on, and the action and outcome that `record` makes of them.
fn wide(rows: usize, columns: usize, seed: u64, record: impl Fn(&[f64], &mut Rng) -> [f64; 2]) -> Table {
    let mut rng = Rng::new(seed);
    let row = |_| {
        let evidence: Vec<f64> = (0..columns).map(|_| rng.normal()).collect();
        [&evidence[..], &record(&evidence, &mut rng)].concat()
    };
    let cells: Vec<Vec<f64>> = (0..rows).map(row).collect();
    let names = (0..columns).map(|column| format!("x{column}")).chain(["a".into(), "y".into()]);
    let column = |at: usize| Column::Numbers(cells.iter().map(|row| row[at]).collect());
    let ids = Column::Integers((0..rows as i64).map(|row| seed as i64 * 1_000_000 + row).collect());
    Table::new(names.zip((0..columns + 2).map(column)).chain([("id".into(), ids)])).unwrap()
}

fn effects(model: &Model, table: &Table, from: &str, to: &str) -> Vec<f64> {
    numbers(&predict(model, table).effect(&set(from), &set(to), &[], false).unwrap(), "mean")
}

fn weight(model: &Model, stage: Stage, learner: &str) -> f64 {
    let ingredients = model.summary().ingredients;
    ingredients.iter().filter(|one| (one.stage, one.learner) == (stage, learner)).map(|one| one.weight).sum()
}

fn placebo(x: &[f64], rng: &mut Rng) -> [f64; 2] {
    [rng.coin(0.5), x[0] + x[1] * x[2] + rng.normal()]
}

fn segment(x: &[f64], rng: &mut Rng) -> [f64; 2] {
    let a = rng.coin(1.0 / (1.0 + (-x[1]).exp()));
    [a, x[1] + 2.0 * a * f64::from(x[0] > 0.5) + rng.normal()]
}

#[test]
fn a_placebo_gets_no_differences_between_units_and_a_coin_gets_its_shares() {
    let model = fit(&wide(600, 20, 1, placebo), &["a"], &one_candidate());
    let found = effects(&model, &wide(300, 20, 2, placebo), "a=0", "a=1");
    assert!(covariance(&found, &found).sqrt() < 0.15 && mean(&found).abs() < 0.3);
    assert_eq!(weight(&model, Stage::Propensity, "plain shares"), 1.0);
}

#[test]
fn a_segments_effect_comes_from_the_rules_and_every_answer_agrees() {
    let (table, new) = (wide(2000, 8, 1, segment), wide(300, 8, 2, segment));
    let model = fit(&table, &["a"], &one_candidate());
    let found = effects(&model, &new, "a=0", "a=1");
    let truth: Vec<f64> = numbers(&new, "x0").iter().map(|x| 2.0 * f64::from(*x > 0.5)).collect();
    assert!(rms_error(&found, &truth) < 0.35);
    assert!(weight(&model, Stage::Effects, "soft rules") > 0.5);
    assert_near(weight(&model, Stage::Propensity, "sparse logistic model"), 1.0, 0.3);

    let [low, high] = ["a=0", "a=1"].map(|action| answered(&predict(&model, &new), &set(action), "mean"));
    assert_all_near(&zip(&high, &low, |high, low| high - low), &found, 1e-6);
    let best = predict(&model, &new).best(&set("a=0,1"), &Default::default(), &[]).unwrap();
    let supported = zip(&numbers(&best, "candidates"), &numbers(&best, "value"), |count, value| {
        if count == 2.0 { value } else { f64::NAN }
    });
    assert!(
        supported
            .iter()
            .zip(zip(&low, &high, f64::max))
            .all(|(value, best)| value.is_nan() || (value - best).abs() < 1e-6)
    );

    let bytes = model.to_bytes().unwrap();
    assert_eq!(effects(&Model::from_bytes(&bytes).unwrap(), &new, "a=0", "a=1"), found);
    let two_threads = Runtime::new(Some(2)).unwrap();
    let again = elsewise::fit(&table, &roles(&table, &["a"]), &one_candidate(), &two_threads).unwrap();
    assert!(again.to_bytes().unwrap() == bytes);
}

#[test]
fn counts_under_many_arms_and_chances_under_doses_stay_in_range() {
    let counts = wide(900, 4, 1, |x, rng| {
        let a = (3.0 * rng.uniform()).floor();
        let rate = (0.7 * x[0] - a).exp();
        [a, (0..40).map(|_| rng.coin(rate / 40.0)).sum()]
    });
    let mut of_counts = one_candidate();
    of_counts.outcome_type = Some(elsewise::OutcomeType::Count);
    let model = fit(&counts, &["a"], &of_counts);
    let lows = answered(&predict(&model, &counts), &set("a=0,1,2"), "q0.95");
    assert!(lows.iter().all(|count| *count >= 0.0 && count.fract() == 0.0));
    assert_near(
        mean(&effects(&model, &counts, "a=0", "a=2")),
        0.245f64.exp() * ((-2.0f64).exp() - 1.0),
        0.25,
    );

    let events = wide(4000, 4, 1, |x, rng| {
        let a = 0.5 * x[0] + rng.normal();
        [a, rng.coin(normal_cdf(x[0] + a))]
    });
    let model = fit(&events, &["a"], &one_candidate());
    let chances = answered(&predict(&model, &events), &set("a=-20,0,20"), "mean");
    assert!(chances.iter().all(|chance| (0.0..=1.0).contains(chance)));
    assert_near(mean(&effects(&model, &events, "a=0", "a=1")), normal_cdf(0.5f64.sqrt()) - 0.5, 0.06);
}

#[test]
fn a_named_model_has_no_stage() {
    let model = fit(&wide(200, 3, 1, segment), &["a"], &settings(|s| s.model = Some(Mechanism::Varying)));
    assert!(model.summary().ingredients.iter().all(|one| one.stage == Stage::Propensity));
}

#[test]
fn a_late_column_among_noise_is_learned_as_well_as_the_first() {
    let error = |column: usize| {
        let record = |x: &[f64], rng: &mut Rng| [rng.coin(0.5), (3.0 * x[column]).sin() + 0.3 * rng.normal()];
        let (model, new) =
            (fit(&wide(800, 60, 1, record), &["a"], &Settings::default()), wide(300, 60, 2, record));
        let truth: Vec<f64> = numbers(&new, &format!("x{column}")).iter().map(|x| (3.0 * x).sin()).collect();
        rms_error(&answered(&predict(&model, &new), &Questions::own(), "mean"), &truth)
    };
    // A constant would be off by 0.7.
    assert!(error(0) < 0.2 && error(59) < 0.2);
}

#[test]
fn long_tailed_columns_do_not_take_over_the_whitened_components() {
    let table = |rows: usize, seed: u64| {
        let mut table = wide(rows, 2, seed, |x, rng| [rng.coin(0.5), x[0] + x[1] + 0.3 * rng.normal()]);
        let (factors, mut rng) = (["x0", "x1"].map(|name| numbers(&table, name)), Rng::new(seed + 10));
        for view in 0..20 {
            let cells = factors[view % 2].iter().map(|factor| (2.0 * (factor + 0.4 * rng.normal())).exp());
            table = with_column(&table, &format!("v{view}"), Column::Numbers(cells.collect()));
        }
        table
    };
    let (training, new) = (table(1000, 1), table(500, 2));
    let mut whitened = named(Mechanism::Direct);
    whitened.whiten = Some(2);
    let predicted = answered(&predict(&fit(&training, &["a"], &whitened), &new), &Questions::own(), "median");
    assert!(rms_error(&predicted, &numbers(&new, "y")) < 0.38);
}

#[test]
fn an_action_that_all_but_decides_an_event_keeps_its_chances() {
    let draw = |rows: usize, seed: u64| {
        simulate(rows, seed, ["x", "z", "w", "a", "y"], |rng| {
            let (x, a) = (rng.normal(), rng.between(0.0, 4.0).floor());
            [x, rng.normal(), rng.normal(), a, f64::from(3.0 * x - 4.0 * a + 6.0 + rng.normal() > 0.0)]
        })
    };
    let new = draw(1000, 0);
    for seed in 1..5 {
        let chances =
            answered(&predict(&fit(&draw(240, seed), &["a"], &small()), &new), &Questions::own(), "mean");
        // The true chances miss by 0.23, and a constant by 0.5.
        assert!(rms_error(&chances, &numbers(&new, "y")) < 0.28, "seed {seed}");
    }
}

#[test]
fn intervals_cover_new_units_after_few_rows() {
    let record = |x: &[f64], rng: &mut Rng| {
        [rng.coin(0.5), x[0] + (2.0 * x[1]).sin() + 0.5 * x[2] * x[3] + rng.normal()]
    };
    let coverage = |seed: u64| {
        let (table, new) = (wide(150, 6, seed, record), wide(500, 6, 100 + seed, record));
        let model = elsewise::fit(&table, &roles(&table, &["a"]), &Settings::default(), &runtime()).unwrap();
        model.evaluate(&new, &Default::default(), &runtime()).unwrap().predict.coverage
    };
    assert_near((0..8).map(coverage).sum::<f64>() / 8.0, 0.9, 0.05);
}
