//! Cross-fitting and reproducibility.

use elsewise::{Column, Error, Mechanism, Questions, Runtime, Table};

use crate::tools::*;
use crate::worlds::linear;

/// An outcome that is pure noise, with enough evidence to memorise it.
fn noise(rows: usize) -> Table {
    simulate(rows, 1, ["p", "q", "r", "s", "t", "u", "a", "y"], |rng| std::array::from_fn(|_| rng.normal()))
}

#[test]
fn a_training_row_is_answered_by_the_member_that_never_trained_on_it() {
    // Stopping and the choice among candidates are both in play.
    let settings = settings(|s| (s.model, s.members, s.width) = (Some(Mechanism::Varying), Some(4), Some(8)));
    let table = noise(200);
    let outcomes = numbers(&table, "y");
    // Swapping two outcomes leaves the outcome's scale as it was.
    let moved_by_swapping = |other: usize| {
        let mut swapped = outcomes.clone();
        swapped.swap(0, other);
        let [before, after] = [&table, &with_column(&table, "y", Column::Numbers(swapped))].map(|table| {
            answered(&predict(&fit(table, &["a"], &settings), table), &Questions::own(), "median")
        });
        zip(&before, &after, |a, b| f64::from(a != b))
    };
    let moved = (1..20).map(moved_by_swapping).find(|moved| moved[0] == 0.0).expect("a row of the same fold");
    assert_eq!(mean(&moved), 0.75, "exactly the other folds' answers depend on the two outcomes");
}

#[test]
fn the_default_models_stages_do_not_carry_a_rows_outcome_into_its_own_answer() {
    let (table, settings) = (noise(200), settings(|s| (s.members, s.width) = (Some(4), Some(8))));
    let predicted = answered(&predict(&fit(&table, &["a"], &settings), &table), &Questions::own(), "mean");
    // A fit of these seven columns to the rows themselves would correlate with pure noise by 0.19.
    assert!(correlation(&predicted, &numbers(&table, "y")) < 0.05);
}

#[test]
fn a_lone_member_warns_about_training_rows() {
    let mut settings = one_candidate();
    (settings.epochs, settings.members) = (Some(2), Some(1));
    let model = fit(&linear(100, 1), &["a"], &settings);
    let remarks = |table: Table| predict(&model, &table).remarks().lines().join("\n");
    assert!(remarks(linear(7, 1)).starts_with("7 rows came from the training table"));
    assert_eq!(remarks(linear(7, 2)), "");
}

#[test]
fn the_seed_alone_fixes_the_bytes() {
    let table = linear(300, 1);
    let run = |threads: usize, seed: u64| {
        let runtime = Runtime::new(Some(threads)).unwrap();
        let settings = settings(|s| (s.seed, s.epochs) = (seed, Some(20)));
        let model = elsewise::fit(&table, &roles(&table, &["a"]), &settings, &runtime).unwrap();
        let units = model.abduct(&table, &Default::default(), &runtime).unwrap();
        (model.to_bytes().unwrap(), units.draws(&set("a=0.2,0.6"), 3, seed).unwrap())
    };
    let first = run(1, 7);
    assert!(first == run(2, 7));
    assert!(first.0 != run(1, 8).0);
}

#[test]
fn a_stopped_runtime_interrupts_a_fit() {
    let (table, runtime) = (linear(300, 1), runtime());
    let stopper = runtime.clone();
    let runtime = runtime.with_progress(move |_| stopper.stop());
    let result = elsewise::fit(&table, &roles(&table, &["a"]), &Default::default(), &runtime);
    assert_eq!(result.err(), Some(Error::Interrupted));
}

#[test]
fn a_few_units_with_many_rows_get_a_member_each() {
    let table = with_column(&linear(200, 1), "id", Column::Integers((0..200).map(|row| row % 8).collect()));
    let mut settings = settings(|s| s.epochs = Some(1));
    assert_eq!(fit(&table, &["a"], &settings).summary().members, 8);
    settings.members = Some(10);
    assert_refused(elsewise::fit(&table, &roles(&table, &["a"]), &settings, &runtime()), "distinct units");
}

#[test]
fn copies_of_an_arms_rows_hardly_narrow_the_intervals_of_new_units() {
    let table = noise(150);
    let copies = |row: usize| if numbers(&table, "a")[row] > 0.0 { 8 } else { 1 };
    let rows: Vec<usize> = (0..150).flat_map(|row| vec![row; copies(row)]).collect();
    let ids = Column::Integers((0..rows.len() as i64).collect());
    let model = fit(&with_column(&table.take(&rows), "id", ids), &["a"], &Default::default());
    assert!(model.training().typed_notes.iter().any(|note| note.kind == elsewise::NoteKind::Copies));

    let new = simulate(1000, 2, ["p", "q", "r", "s", "t", "u", "a", "y"], |rng| {
        std::array::from_fn(|_| rng.normal())
    });
    let coverage = |model: &elsewise::Model| {
        let [low, high] =
            ["q0.05", "q0.95"].map(|end| answered(&predict(model, &new), &Questions::own(), end));
        mean(&zip(&low, &high, |low, high| normal_cdf(high) - normal_cdf(low)))
    };
    // With copies on both sides of a fold, about 30% are covered.
    assert_near(coverage(&model), coverage(&fit(&table, &["a"], &Default::default())), 0.08);
}
