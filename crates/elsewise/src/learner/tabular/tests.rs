//! Each learner against the function that made its rows.

use super::*;
use crate::data::tests::{dataset, encoded};
use crate::data::{Dataset, Part};
use crate::numeric::Key;
use crate::numeric::summary::{logistic, mean};
use crate::runtime::Runtime;
use crate::table::{Column, Table};

const BOOSTING: Boosting = Boosting {
    depth: 3,
    bins: 32,
    share_of_inputs: 1.0,
    rate: 0.2,
    most_rounds: 100,
    patience: Some(10),
    least_gain: 4.0,
    least_leaf: 10.0,
    relaxation: 0.0,
};

/// Twenty normal columns, a coin for the action, and an outcome.
fn wide(rows: u32, outcome: impl Fn(&[f64], f64) -> f64) -> Dataset {
    let mut stream = Key(5).stream();
    dataset(rows, |row| {
        let mut record: [f64; 22] = std::array::from_fn(|_| stream.normal());
        (record[20], record[21]) = (row % 2.0, outcome(&record, stream.uniform()));
        record
    })
}

fn with_split<T>(data: &Dataset, work: impl FnOnce(Split, Job) -> Result<T>) -> T {
    let (all, runtime) = (Vec::from_iter(0..data.len() as u32), Runtime::new(Some(1)).unwrap());
    let (training, validation) = all.split_at(all.len() * 5 / 6);
    let [training, validation] = [training, validation].map(|rows| Part { data, rows });
    let job = Job { seed: 0, member: 0, is_trial: false, meter: &runtime.meter(0) };
    work(Split { training, validation, may_refit: true }, job).unwrap()
}

fn fitted(data: &Dataset, kind: Kind, link: Link) -> Tabular {
    let cases: Vec<Case> =
        data.outcomes.iter().map(|&value| Case { value, weight: 1.0, offset: 0.0 }).collect();
    let target = Target { link, cases: &cases, columns: data.encoding.first_action() };
    with_split(data, |split, job| TabularLearner { kind, target, boosting: BOOSTING }.fit(split, job))
}

/// The root mean square distance from a function of the encoded row.
fn error(predictor: &Tabular, data: &Dataset, truth: impl Fn(&[f32]) -> f64) -> f64 {
    let mut squares = Vec::new();
    predictor.predict(&data.rows, &Vec::from_iter(0..data.len()), |row, value| {
        squares.push((value - truth(data.rows.row(row))).powi(2));
    });
    mean(&squares).sqrt()
}

#[test]
fn the_linear_model_finds_two_slopes_among_twenty_columns() {
    let data = wide(300, |x, _| 2.0 * x[3] - x[17] + x[21]);
    let line = fitted(&data, Kind::Linear, Link::Identity);
    let slope = |column: usize| {
        line.inputs.iter().position(|input| input.column() == column).map(|at| line.slopes[at])
    };
    assert!((slope(3).unwrap() - 2.0).abs() < 0.25 && (slope(17).unwrap() + 1.0).abs() < 0.25);
    // Least squares on all twenty would leave the other eighteen a sum of squares of about 18/300.
    let others: f32 = (0..20).filter(|at| ![3, 17].contains(at)).filter_map(slope).map(|one| one * one).sum();
    assert!(others < 0.01, "{others}");
}

#[test]
fn the_logistic_model_finds_log_odds_and_stays_finite_when_a_column_separates() {
    let data = wide(10_000, |x, level| f64::from(level < logistic(1.5 * x[0] - 2.0)));
    assert!(error(&fitted(&data, Kind::Linear, Link::Logit), &data, |x| 1.5 * f64::from(x[0]) - 2.0) < 0.2);
    let parted = wide(200, |x, _| f64::from(x[0] > 0.0));
    assert!(error(&fitted(&parted, Kind::Linear, Link::Logit), &parted, |_| 0.0) < 100.0);
}

#[test]
fn trees_find_a_corner_that_no_line_can() {
    let data = wide(2000, |x, _| 3.0 * f64::from(x[0] > 0.0 && x[1] > 0.0) + 0.5 * x[21]);
    let truth = |x: &[f32]| 3.0 * f64::from(x[0] > 0.0 && x[1] > 0.0);
    let [line, trees] =
        [Kind::Linear, Kind::Trees].map(|kind| error(&fitted(&data, kind, Link::Identity), &data, truth));
    assert!(line > 0.8 && trees < 0.5, "{line} {trees}");
    assert_eq!(with_split(&data, important_columns), [0, 1]);
}

/// Least squares on the true terms would be off by the root of their number over the rows, which is at most 0.04.
#[test]
fn rules_find_a_line_a_corner_a_curve_and_a_product_with_no_main_effect() {
    let truths: [fn(&[f64]) -> f64; 4] = [
        |x| 0.5 * x[7],
        |x| f64::from(x[0] > 0.0 && x[1] > 0.0),
        |x| (2.0 * x[3]).tanh(),
        |x| 0.5 * x[11] * x[19],
    ];
    for (number, truth) in truths.into_iter().enumerate() {
        let data = wide(2000, |x, _| truth(x) + x[21]);
        let of_row = |row: &[f32]| truth(&Vec::from_iter(row.iter().map(|&cell| f64::from(cell))));
        let found = error(&fitted(&data, Kind::Rules, Link::Identity), &data, of_row);
        assert!(found < 0.14, "{number}: {found}");
    }
}

#[test]
fn rules_on_an_exact_constant_or_with_no_column_give_the_mean() {
    let data = wide(200, |x, _| x[21]);
    for (columns, step) in [(20, 0.0), (0, 1.0)] {
        let case = |row: u32| Case { value: 3.0 + step * f64::from(row % 2), weight: 1.0, offset: 0.0 };
        let cases = Vec::from_iter((0..200).map(case));
        let target = Target { link: Link::Identity, cases: &cases, columns };
        let rules = with_split(&data, |split, job| SoftRules(target).fit(split, job));
        assert!(error(&rules, &data, |_| 3.0 + 0.5 * step) < 1e-6);
    }
}

/// With 32 bins the nearest edge would be 1.3% of the rows away, which alone is an error of 0.11.
#[test]
fn trees_place_a_step_more_finely_on_a_large_table() {
    let mut stream = Key(8).stream();
    let data = dataset(40_000, |row| {
        let level = stream.uniform();
        [level, row % 2.0, f64::from(level > 0.513) + 0.1 * stream.normal()]
    });
    let mut squares = Vec::new();
    fitted(&data, Kind::Trees, Link::Identity).predict(
        &data.rows,
        &Vec::from_iter(0..data.len()),
        |row, value| {
            squares.push((value - data.outcomes[row]).powi(2));
        },
    );
    assert!(mean(&squares) < 0.1f64.powi(2) + 0.06f64.powi(2), "{}", mean(&squares));
}

#[test]
fn none_learns_much_from_noise() {
    let data = wide(500, |x, _| x[21]);
    for kind in [Kind::Constant, Kind::Linear, Kind::Trees, Kind::Rules] {
        assert!(error(&fitted(&data, kind, Link::Identity), &data, |_| 0.0) < 0.2, "{kind:?}");
    }
}

#[test]
fn hundreds_of_levels_are_shrunk_as_random_effects_are() {
    let mut stream = Key(7).stream();
    let effects: Vec<f64> = (0..300).map(|_| stream.normal()).collect();
    let data = encoded(
        &Table::new([
            ("shop", Column::Labels((0..1200).map(|row| Some(format!("s{:03}", row % 300))).collect())),
            ("a", Column::Numbers((0..1200).map(|row| f64::from(row % 7 < 3)).collect())),
            ("y", Column::Numbers((0..1200).map(|row| effects[row % 300] + 2.0 * stream.normal()).collect())),
        ])
        .unwrap(),
    );
    // With four rows of variance 4, a level's plain mean is off by 1, and its posterior mean by √½.
    let found = error(&fitted(&data, Kind::Linear, Link::Identity), &data, |row| effects[row[0] as usize]);
    assert!((found - 0.5f64.sqrt()).abs() < 0.07, "{found}");
}

/// Each level has about 16 events, so its effect of variance ¼ is known to within √(1/20). Were a few very early events
/// taken for noise, the effects would be shrunk to next to nothing, which errs by ½.
#[test]
fn events_that_were_hardly_expected_hide_no_levels_hazards() {
    let mut stream = Key(9).stream();
    let effects: Vec<f64> = (0..200).map(|_| 0.5 * stream.normal()).collect();
    let times = Vec::from_iter((0..3200).map(|row| -stream.uniform().ln() * (-effects[row % 200]).exp()));
    let data = encoded(
        &Table::new([
            ("shop", Column::Labels((0..3200).map(|row| Some(format!("s{:03}", row % 200))).collect())),
            ("a", Column::Numbers((0..3200).map(|row| f64::from(row % 7 < 3)).collect())),
            ("y", Column::Numbers(times.clone())),
        ])
        .unwrap(),
    );
    let cases = Vec::from_iter(times.iter().map(|time| Case { value: 1.0, weight: 1.0, offset: time.ln() }));
    let target = Target { link: Link::Log, cases: &cases, columns: 1 };
    let hazards = with_split(&data, |split, job| SparseLinear(target).fit(split, job));
    let found = error(&hazards, &data, |row| effects[row[0] as usize]);
    assert!(found < 0.27, "{found}");
}

#[test]
fn arrays_that_would_loop_or_point_outside_are_unsound() {
    let data = wide(300, |x, _| 3.0 * f64::from(x[0] > 0.0) + x[21]);
    for (kind, damaged, index) in [
        (Kind::Trees, "t.roots", u32::MAX),
        (Kind::Trees, "t.inputs", 999),
        (Kind::Trees, "t.children", 1),
        (Kind::Trees, "t.children", u32::MAX),
        (Kind::Rules, "t.rules.inputs", 999),
        (Kind::Rules, "t.rules.lengths", u32::MAX),
    ] {
        let mut copy = fitted(&data, kind, Link::Identity);
        assert!(copy.is_sound(data.rows.width()) && !copy.is_sound(0));
        copy.arrays("t", &mut |name, array| match array {
            Array::Indices(indices) if name == damaged => indices.fill(index),
            _ => {}
        });
        assert!(!copy.is_sound(data.rows.width()), "{damaged}");
    }
}
