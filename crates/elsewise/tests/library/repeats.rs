//! The coupling that a fit learns from units with several rows.

use elsewise::{Column, Coupling, CouplingSource, Model, Table};

use crate::tools::*;
use crate::worlds::{linear, linear_mean, panel};

/// Each unit has a level and a slope of its own, both of that size, and noise of 0.4.
fn sloped(units: usize, seed: u64, size: f64) -> Table {
    panel(units, 6, seed, |rng| {
        let (level, slope) = (size * rng.normal(), 3.0 * size * rng.normal());
        move |rng, x, a| linear_mean(x, a) + level + slope * (a - 0.5) + 0.4 * rng.normal()
    })
}

/// The CRPS and the coverage of each new unit's first record, given so many of its others.
fn scores(model: &Model, table: &Table, shown: usize) -> (f64, f64) {
    let (actions, outcomes) = (numbers(table, "a"), numbers(table, "y"));
    let (mut losses, mut held) = (Vec::new(), Vec::new());
    for first in (0..table.rows()).step_by(6) {
        let records = table.take(&Vec::from_iter(first + 1..=first + shown));
        let units = abduct(model, &records, &coupling(|c| c.all_records = true));
        let law = units.distributions(&set(&format!("a={}", actions[first]))).unwrap().remove(0).unwrap();
        losses.push(law.crps(outcomes[first]));
        held.push(f64::from((0.05..=0.95).contains(&law.cdf(outcomes[first]))));
    }
    (mean(&losses), mean(&held))
}

#[test]
fn own_slopes_are_learned_and_intervals_cover() {
    let model = fit(&sloped(250, 1, 1.0), &["a"], &small());
    let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(model.coupling(&Coupling::default()).unwrap().source, CouplingSource::Calibrated);
    assert!(says(&model.summary().training.typed_notes, "estimated from 250 units"));
    let new = sloped(600, 2, 1.0);
    let [(after_one, covers_one), (after_five, covers_five)] =
        [1, 5].map(|shown| scores(&model, &new, shown));
    println!("CRPS {after_one:.3} and {after_five:.3}, covering {covers_one:.3} and {covers_five:.3}");
    assert_all_near(&[covers_one, covers_five], &[0.9; 2], 0.04);
    // Noise alone gives 0.4/√π = 0.23, and a line through five points about 0.28. A level with no slope gives 0.58.
    assert!(after_five < 0.33 && after_one > 1.5 * after_five);
}

#[test]
fn independent_repeats_carry_next_to_nothing() {
    let (model, new) = (fit(&sloped(250, 1, 0.0), &["a"], &small()), sloped(50, 2, 0.0));
    let medians = |units| answered(&units, &set("a=0.5"), "median");
    let moved =
        rms_error(&medians(abduct(&model, &new, &Coupling::default())), &medians(predict(&model, &new)));
    assert!(moved < 0.04, "{moved}");
}

#[test]
fn copies_are_no_repeats_and_a_declared_coupling_wins() {
    let twice = linear(150, 1).take(&Vec::from_iter((0..300).map(|row| row / 2)));
    let rounded = numbers(&twice, "y")
        .into_iter()
        .zip([1e9, 1e3].repeat(150))
        .map(|(y, scale)| (y * scale).round() / scale);
    let twice = with_column(&twice, "y", Column::Numbers(rounded.collect()));
    assert_eq!(fit(&twice, &["a"], &small()).summary().coupling.source, CouplingSource::Default);

    let (model, new) = (fit(&sloped(50, 1, 1.0), &["a"], &small()), sloped(2, 2, 1.0));
    let medians = |units| answered(&units, &set("a=0.5"), "median");
    assert_all_near(&medians(abduct(&model, &new, &shares(0.0, 1.0))), &medians(predict(&model, &new)), 1e-9);
}

#[test]
fn answers_repeat_what_few_or_unmoved_units_leave_open() {
    let notes = |table: &Table| {
        let units = abduct(&fit(table, &["a"], &small()), &head(table, 2), &Coupling::default());
        units.answer(&set("a=0.5"), &[]).unwrap().notes().clone()
    };
    let (few, many) = (sloped(10, 1, 1.0), sloped(30, 1, 1.0));
    let unmoved = Column::Numbers((0..180).map(|row| f64::from(row / 6) / 30.0).collect());
    assert!(says(&notes(&few), "only 10 units"));
    assert!(says(&notes(&with_column(&many, "a", unmoved)), "still mostly assumed"));
    assert!(!says(&notes(&many), "any_coupling"));
}
