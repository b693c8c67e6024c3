//! Answers from all of a unit's records, and under any coupling.

use elsewise::{Column, Contract, Coupling, Mechanism, Model, Questions, Table};

use crate::tools::*;
use crate::worlds::{LINEAR, PROBIT, linear, linear_mean, panel};

fn all_records(shared: f64, noise: f64) -> Coupling {
    coupling(|c| (c.shared, c.noise, c.all_records) = (Some(shared), Some(noise), true))
}

/// Each unit's level has variance 0.64, and each record's noise 0.36.
fn levels(units: usize, records: usize) -> Table {
    panel(units, records, 7, |rng| {
        let level = 0.8 * rng.normal();
        move |rng, x, a| linear_mean(x, a) + level + 0.6 * rng.normal()
    })
}

/// Against Bayes' rule for that level, given the residuals of the model's own means.
fn assert_is_the_closed_form(model: &Model, coupling: &Coupling, records: usize, tolerance: f64) {
    let (table, question) = (levels(40, records), set("a=0.5"));
    let before = predict(model, &table);
    let residuals =
        zip(&numbers(&table, "y"), &answered(&before, &Questions::own(), "mean"), |y, mean| y - mean);
    let precision = 1.0 / 0.64 + records as f64 / 0.36;
    let priors = answered(&before, &question, "mean");
    let exact = residuals.chunks(records).zip(priors.chunks(records));
    let exact =
        Vec::from_iter(exact.map(|(own, prior)| prior[0] + own.iter().sum::<f64>() / 0.36 / precision));

    let units = abduct(model, &table, coupling);
    let [found, low, high] = ["mean", "q0.05", "q0.95"].map(|column| answered(&units, &question, column));
    let deviation = (mean(&high) - mean(&low)) / (2.0 * normal_quantile(0.95));
    println!(
        "{records} records: the mean errs by {:.4}, the deviation is {deviation:.4}",
        rms_error(&found, &exact)
    );
    assert!(rms_error(&found, &exact) < tolerance);
    assert_near(deviation, (0.36 + 1.0 / precision).sqrt(), tolerance);
}

#[test]
fn shares_give_the_closed_form() {
    for records in [1, 2, 10] {
        assert_is_the_closed_form(&LINEAR, &all_records(0.64, 0.36), records, 0.03);
    }
}

#[test]
fn a_contract_gives_the_closed_form() {
    let mut settings = named(Mechanism::Unit);
    (settings.contract, settings.members) = (Some(Contract { loading: (0.8, 0.8), obs_noise: 0.6 }), Some(2));
    let model = fit(&linear(12_000, 1), &["a"], &settings);
    for records in [1, 2, 10] {
        assert_is_the_closed_form(&model, &coupling(|c| c.all_records = true), records, 0.05);
    }
    assert_follows_the_evidence(&model, &coupling(|c| c.all_records = true));
}

/// Earlier rows had another `x`, which moved their outcomes. They say as much of the unit, and are other events.
fn assert_follows_the_evidence(model: &Model, coupling: &Coupling) {
    let table = with_column(&levels(1, 6), "x", Column::Numbers(vec![1.0; 6]));
    let mut moved = table.clone();
    for (name, step) in [("x", -1.5), ("y", -3.0)] {
        let cells = numbers(&table, name).into_iter().zip([step, step, step, step, step, 0.0]);
        moved = with_column(&moved, name, Column::Numbers(cells.map(|(cell, step)| cell + step).collect()));
    }
    let [still, moved] = [&table, &moved].map(|table| abduct(model, table, coupling));
    assert_all_near(&answered(&moved, &set("a=0.5"), "mean"), &answered(&still, &set("a=0.5"), "mean"), 0.15);
    let first = set(&format!("a={}", numbers(&table, "a")[0]));
    assert!(answered(&moved, &first, "q0.95")[0] - answered(&moved, &first, "q0.05")[0] > 1.5);
}

#[test]
fn each_record_is_read_under_its_own_evidence() {
    assert_follows_the_evidence(&LINEAR, &all_records(0.64, 0.36));
}

#[test]
fn records_that_contradict_a_coupling_with_no_noise_give_no_wild_answer() {
    let (table, question) = (levels(30, 10), set("a=0.5"));
    let right = answered(&abduct(&LINEAR, &table, &all_records(0.64, 0.36)), &question, "median");
    for shared in [0.0, 1.0] {
        let units = abduct(&LINEAR, &table, &all_records(shared, 0.0));
        assert!(rms_error(&answered(&units, &question, "median"), &right) < 0.5);
        assert!(
            mean(&answered(&units, &question, "q0.95")) - mean(&answered(&units, &question, "q0.05")) > 1.2
        );
        assert!(rms_error(&answered(&units, &question, "median_high"), &right) < 1.0);
    }
}

#[test]
fn thousands_of_records_leave_only_the_noise() {
    let table = panel(1, 3000, 7, |_| |rng, x, a| linear_mean(x, a) + 0.9 + 0.6 * rng.normal());
    let (units, question) = (abduct(&LINEAR, &table, &all_records(0.64, 0.36)), set("a=0.5"));
    let [found, low, high] = ["mean", "q0.05", "q0.95"].map(|column| answered(&units, &question, column)[0]);
    assert_near(found, linear_mean(numbers(&table, "x")[0], 0.5) + 0.9, 0.07);
    assert_near((high - low) / (2.0 * normal_quantile(0.95)), 0.6, 0.03);
}

#[test]
fn the_order_of_the_rows_does_not_matter_and_each_record_is_kept() {
    let table = levels(3, 4);
    let mixed = table.take(&[2, 7, 1, 9, 4, 0, 11, 3, 6, 8, 5, 10]);
    let [one, other] = [&table, &mixed].map(|table| abduct(&LINEAR, table, &all_records(0.3, 0.2)));
    for column in ["id", "mean", "q0.05", "median_low"] {
        assert_all_near(
            &answered(&one, &set("a=0.3"), column),
            &answered(&other, &set("a=0.3"), column),
            1e-6,
        );
    }
    let taken = numbers(&table, "a")[1];
    assert_eq!(answered(&one, &set(&format!("a={taken}")), "median")[0], numbers(&table, "y")[1]);
}

#[test]
fn draws_and_effects_come_from_the_same_posterior() {
    let units = abduct(&LINEAR, &levels(1, 5), &all_records(0.3, 0.2));
    let (both, [from, to]) = (set("a=0.2,0.8"), ["a=0.2", "a=0.8"].map(set));
    let draws = units.sample(&both, 40_000, 0).unwrap();
    let highs = [0, 1].map(|question| quantile(&draws[question], 0.95));
    assert_all_near(&highs, &answered(&units, &both, "q0.95"), 0.03);
    let effect = units.effect(&from, &to, &[0.95], false).unwrap();
    let drawn = zip(&draws[1], &draws[0], |to, from| to - from);
    assert_near(numbers(&effect, "q0.95")[0], quantile(&drawn, 0.95), 0.04);
}

#[test]
fn several_binary_records_agree_with_quadrature() {
    let outcomes = [1.0, 1.0, 0.0, 1.0, 1.0, 1.0];
    let cells = [("x", [0.0; 6]), ("a", [0.0; 6]), ("y", outcomes), ("id", [1.0; 6])];
    let table = Table::new(cells.map(|(name, cells)| (name, Column::Numbers(cells.into())))).unwrap();
    let chances = answered(&predict(&PROBIT, &head(&table, 1)), &set("a=0,1"), "mean");
    let given = |level: f64, arm: usize| {
        normal_cdf((normal_quantile(chances[arm]) + level * 0.5f64.sqrt()) / 0.5f64.sqrt())
    };
    let (mut total, mut treated) = (0.0, 0.0);
    for level in (-600..=600).map(|step| f64::from(step) / 100.0) {
        let weight = (-0.5 * level * level).exp() * given(level, 0).powi(5) * (1.0 - given(level, 0));
        (total, treated) = (total + weight, treated + weight * given(level, 1));
    }
    let found = answered(&abduct(&PROBIT, &table, &all_records(0.5, 0.5)), &set("a=1"), "mean");
    assert_near(found[0], treated / total, 0.01);
    assert!(found[0] > chances[1] + 0.15);
}

#[test]
fn default_intervals_cover_whatever_the_truth_even_after_extreme_records() {
    let any = Coupling::default();
    for correlation in [0.0f64, 0.5, 1.0] {
        let table = simulate(3000, 3, ["x", "a", "y", "true_score", "true_other"], |rng| {
            let (x, a, score) = (rng.between(-1.5, 1.5), rng.between(0.0, 0.3), rng.normal());
            let other = correlation * score + (1.0 - correlation.powi(2)).sqrt() * rng.normal();
            [x, a, linear_mean(x, a) + score, score.abs(), linear_mean(x, 0.9) + other]
        });
        let (truths, sizes) = (numbers(&table, "true_other"), numbers(&table, "true_score"));
        let coverage = |coupling: &Coupling, least: f64| {
            let answers = abduct(&LINEAR, &table, coupling).answer(&set("a=0.9"), &[0.05, 0.95]).unwrap();
            let [low, high] = ["q0.05", "q0.95"].map(|column| numbers(&answers, column));
            let rows = (0..table.rows()).filter(|&row| sizes[row] >= least);
            mean(&Vec::from_iter(rows.map(|row| f64::from((low[row]..=high[row]).contains(&truths[row])))))
        };
        let extreme = quantile(&sizes, 0.9);
        let [all, tenth, declared] =
            [coverage(&any, 0.0), coverage(&any, extreme), coverage(&shares(0.3, 0.25), extreme)];
        println!(
            "correlation {correlation}: {all:.3} of all, {tenth:.3} of the extreme tenth, {declared:.3} if declared"
        );
        assert!(all >= 0.88 && tenth >= 0.88);
        assert!(correlation != 0.0 || declared < 0.85);
    }
}
