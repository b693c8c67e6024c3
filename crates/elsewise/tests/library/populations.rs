//! Whom an average speaks for, and when it cannot.

use elsewise::{Among, Column, Method, NoteKind, Table};

use crate::tools::*;

/// The effect is 1 + x, and the log-odds of the action `offset + slope·x`.
fn selective(rows: usize, offset: f64, slope: f64) -> Table {
    simulate(rows, 1, ["x", "a", "y"], |rng| {
        let x = rng.normal();
        let a = rng.coin(logistic(offset + slope * x));
        [x, a, x + a * (1.0 + x) + 0.5 * rng.normal()]
    })
}

/// The mean of 1 + x under a tilt of its normal law, by quadrature.
fn tilted(tilt: impl Fn(f64) -> f64) -> f64 {
    let points =
        || (-600..=600).map(|point| f64::from(point) / 100.0).map(|x| (x, (-0.5 * x * x).exp() * tilt(x)));
    points().map(|(x, weight)| (1.0 + x) * weight).sum::<f64>()
        / points().map(|(_, weight)| weight).sum::<f64>()
}

#[test]
fn each_population_has_its_own_effect() {
    let (_, units) = studied(&selective(4000, -1.0, 1.0), |_| ());
    let chance = |x: f64| logistic(x - 1.0);
    for (among, truth) in [
        (Among::All, 1.0),
        (Among::Treated, tilted(chance)),
        (Among::Untreated, tilted(|x| 1.0 - chance(x))),
        (Among::Overlap, tilted(|x| chance(x) * (1.0 - chance(x)))),
    ] {
        let found = average(&units, among);
        assert!((found.estimate - truth).abs() < 3.0 * found.standard_error.unwrap(), "{found}, not {truth}");
        assert!(found.standard_error < Some(0.04) && found.among == among);
        let curve =
            numbers(&units.dose_response_with(&set("a=0,1"), &averaging(among, false)).unwrap(), "mean");
        assert_near(curve[1] - curve[0], found.estimate, 1e-9);
    }
}

#[test]
fn without_overlap_there_is_no_interval_and_the_treated_are_offered() {
    let (model, units) = studied(&selective(3000, -4.0, 2.5), |_| ());
    let all = average(&units, Among::All);
    assert_eq!((all.method, all.interval, all.standard_error), (Method::NoOverlap, None, None));
    assert!(
        says(&all.notes(), "`among=treated`") && !says(&all.notes(), "`among=untreated`"),
        "{:?}",
        all.notes()
    );
    assert!(all.to_string().contains("cannot tell"));
    assert!(covers(&average(&units, Among::Treated), tilted(|x| logistic(2.5 * x - 4.0))));
    assert!(numbers(&units.dose_response(&set("a=0,1")).unwrap(), "ci_low")[1].is_nan());
    let sensitivity = model.sensitivity(
        &selective(3000, -4.0, 2.5),
        &set("a=0"),
        &set("a=1"),
        &Default::default(),
        &runtime(),
    );
    let sensitivity = sensitivity.unwrap();
    assert_eq!(sensitivity.average.withheld, Some(elsewise::CheckName::Overlap));
    assert!(sensitivity.robustness_value.is_nan() && sensitivity.bounds.0.is_nan());
}

#[test]
fn a_threshold_leaves_no_population_but_that_beside_it() {
    let (_, units) = studied(&selective(1000, 0.0, 1e9), |_| ());
    for among in [Among::All, Among::Treated, Among::Untreated] {
        assert_eq!(average(&units, among).method, Method::NoOverlap);
    }
}

#[test]
fn a_ratio_is_that_of_the_curves_two_means() {
    let table = simulate(3000, 1, ["x", "a", "y"], |rng| {
        let x = rng.normal();
        let a = rng.coin(logistic(x));
        [x, a, rng.coin(0.5 * logistic(x) * (1.0 + a))]
    });
    let (_, units) = studied(&table, |_| ());
    let ratio = units
        .average_effect_with(&set("a=0"), &set("a=1"), None, &averaging(Among::All, true))
        .unwrap()
        .remove(0);
    let means = numbers(&units.dose_response(&set("a=0,1")).unwrap(), "mean");
    assert_near(ratio.estimate, means[1] / means[0], 1e-9);
    assert!(ratio.ratio && covers(&ratio, 2.0) && !covers(&ratio, 1.5) && !covers(&ratio, 2.7), "{ratio}");

    let losses = zip(&numbers(&table, "x"), &numbers(&table, "y"), |x, y| 0.1 * x + y - 5.0);
    let losses = with_column(&table, "y", Column::Numbers(losses));
    let asked = studied(&losses, |_| ()).1.average_effect_with(
        &set("a=0"),
        &set("a=1"),
        None,
        &averaging(Among::All, true),
    );
    assert_refused(asked, "means above zero");
}

#[test]
fn ranges_of_a_column_are_groups_in_order() {
    let table = selective(1500, 0.0, 0.0);
    let groups = table.ranges("x", 3).unwrap();
    let found = studied(&table, |_| ()).1.average_effect(&set("a=0"), &set("a=1"), Some(&groups)).unwrap();
    // The mean of the top third of a normal law is 1.091.
    for (group, truth) in found[1..].iter().zip([-0.091, 1.0, 2.091]) {
        assert!(group.units == 500 && (group.estimate - truth).abs() < 0.15, "{group}");
    }
}

#[test]
fn one_value_that_decides_an_average_is_named() {
    let table = selective(400, 0.0, 0.0);
    assert!(
        average(&studied(&table, |_| ()).1, Among::All)
            .notes()
            .iter()
            .all(|note| note.kind != NoteKind::Outlier)
    );
    let mut outcomes = numbers(&table, "y");
    outcomes[41] = 900.0;
    let found = average(&studied(&with_column(&table, "y", Column::Numbers(outcomes)), |_| ()).1, Among::All);
    assert!(says(&found.notes(), "row 42 moves"), "{:?}", found.notes());
}
