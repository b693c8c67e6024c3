//! What must hold under shares.

use elsewise::{Coupling, CouplingSource, Questions};

use crate::tools::*;
use crate::worlds::{LINEAR, PROBIT, linear, probit};

const COLUMNS: [&str; 4] = ["mean", "median", "q0.05", "q0.95"];

#[test]
fn predict_does_not_depend_on_the_shares() {
    let (table, questions) = (linear(20, 2), set("a=0.1,0.9"));
    let answer = |coupling: Coupling| {
        LINEAR.predict(&table, &coupling, &runtime()).unwrap().answer(&questions, &[0.1]).unwrap()
    };
    assert_eq!(answer(shares(0.9, 0.1)), answer(shares(0.0, 0.6)));
    let whatif = |coupling: Coupling| answered(&abduct(&LINEAR, &table, &coupling), &questions, "median");
    assert!(rms_error(&whatif(shares(0.9, 0.1)), &whatif(shares(0.0, 0.6))) > 0.3);
}

#[test]
fn pure_noise_gives_back_predict() {
    let (table, questions) = (linear(20, 2), set("a=own,0.2,0.7"));
    let units = abduct(&LINEAR, &table, &coupling(|c| (c.noise, c.repeat) = (Some(1.0), true)));
    for column in COLUMNS {
        let before = answered(&predict(&LINEAR, &table), &questions, column);
        assert_all_near(&answered(&units, &questions, column), &before, 1e-9);
    }
}

#[test]
fn a_wholly_shared_state_keeps_the_rank() {
    let table = linear(20, 2);
    let laws = |questions: &Questions| predict(&LINEAR, &table).distributions(questions).unwrap();
    let ranks = |questions: &Questions, outcomes: Vec<f64>| -> Vec<f64> {
        laws(questions).into_iter().flatten().zip(outcomes).map(|(law, y)| law.cdf(y)).collect()
    };
    let units = abduct(&LINEAR, &table, &coupling(|c| (c.shared, c.repeat) = (Some(1.0), true)));
    let own = ranks(&Questions::own(), numbers(&table, "y"));
    for column in COLUMNS {
        assert_all_near(&ranks(&Questions::own(), answered(&units, &Questions::own(), column)), &own, 1e-7);
    }
    // At another action, all that is left open is the model's own error.
    for questions in [set("a=0.05"), set("a=0.95")] {
        let [median, low, high] =
            ["median", "q0.05", "q0.95"].map(|column| answered(&units, &questions, column));
        assert_all_near(&ranks(&questions, median), &own, 0.01);
        assert!((0.01..0.5).contains(&(mean(&high) - mean(&low))));
    }
}

#[test]
fn the_action_taken_gives_the_outcome_seen_unless_it_is_repeated() {
    let table = linear(20, 2);
    for column in COLUMNS.into_iter().chain(["median_low", "median_high"]) {
        let seen = answered(&abduct(&LINEAR, &table, &Coupling::default()), &Questions::own(), column);
        assert_eq!(seen, numbers(&table, "y"));
    }
    let again = abduct(&LINEAR, &table, &coupling(|c| (c.repeat, c.shared) = (true, Some(0.3))));
    let [low, high] = ["q0.05", "q0.95"].map(|column| answered(&again, &Questions::own(), column));
    let expected = 2.0 * normal_quantile(0.95) * (1.0 - 0.75f64.powi(2)).sqrt();
    assert_near(mean(&high) - mean(&low), expected, 0.1);
}

#[test]
fn an_answer_does_not_depend_on_other_rows_or_questions() {
    // Training rows and new ones together, so that different members answer within one call.
    for table in [linear(300, 1), linear(300, 2)] {
        let all = abduct(&LINEAR, &table, &Coupling::default());
        let few = abduct(&LINEAR, &table.take(&[257, 3]), &Coupling::default());
        for column in COLUMNS {
            let grid = answered(&all, &set("a=0.2,0.5,0.8"), column);
            let expected = [grid[3 * 257 + 2], grid[3 * 257], grid[3 * 3 + 2], grid[3 * 3]];
            assert_eq!(answered(&few, &set("a=0.8,0.2"), column), expected);
        }
    }
}

#[test]
fn the_median_lies_between_carrying_nothing_and_everything() {
    let (table, questions) = (linear(20, 2), set("a=0.3"));
    let median = |coupling: Coupling| answered(&abduct(&LINEAR, &table, &coupling), &questions, "median");
    let (nothing, everything) = (median(shares(0.0, 1.0)), median(shares(1.0, 0.0)));
    let units = abduct(&LINEAR, &table, &Coupling::default());
    assert_all_near(&answered(&units, &questions, "median_low"), &zip(&nothing, &everything, f64::min), 1e-8);
    assert_all_near(
        &answered(&units, &questions, "median_high"),
        &zip(&nothing, &everything, f64::max),
        1e-8,
    );
}

#[test]
fn one_share_shrinks_the_other_and_two_that_overflow_are_refused() {
    let in_force = LINEAR.coupling(&coupling(|c| c.shared = Some(0.9))).unwrap();
    assert_near(in_force.noise, 0.1, 1e-12);
    assert_eq!(in_force.source, CouplingSource::Declared);
    assert_refused(LINEAR.coupling(&shares(0.7, 0.6)), "more than 1");
    assert_refused(LINEAR.coupling(&shares(f64::NAN, 0.1)), "between 0 and 1");
    assert_refused(LINEAR.coupling(&coupling(|c| c.reach = Some(-1.0))), "reach");
}

#[test]
fn noise_free_answers_drop_the_fresh_share() {
    let width = |noise_free: bool| {
        let asked = coupling(|c| (c.noise, c.noise_free) = (Some(0.64), noise_free));
        let units = LINEAR.predict(&linear(20, 2), &asked, &runtime()).unwrap();
        mean(&answered(&units, &set("a=0.5"), "q0.95")) - mean(&answered(&units, &set("a=0.5"), "q0.05"))
    };
    assert_near(width(true) / width(false), 0.6, 0.002);
    let asked = coupling(|c| c.noise_free = true);
    assert_refused(PROBIT.predict(&probit(5, 2), &asked, &runtime()), "noise-free");
}

#[test]
fn a_noise_free_whatif_has_its_closed_form() {
    // The structural score has variance 0.6, of which the record explains 0.6².
    let asked = coupling(|c| (c.shared, c.noise, c.noise_free) = (Some(0.6), Some(0.4), true));
    let units = abduct(&LINEAR, &linear(50, 2), &asked);
    let [low, high] = ["q0.05", "q0.95"].map(|column| mean(&answered(&units, &Questions::own(), column)));
    assert_near((high - low) / (2.0 * normal_quantile(0.95)), 0.24f64.sqrt(), 0.02);
}
