//! Outcomes and actions of awkward kinds, under the default model.

use crate::folder::{Folder, Run, distance, mean};
use crate::shops::{ROLES, expected_sales, normal, pick, price, sales, shops, size, uniform};

const ROWS: usize = 400;
const SUMMARIES: [&str; 6] = ["mean", "median", "q0.05", "q0.95", "median_low", "median_high"];

fn all_numbers(run: &Run) -> Vec<f64> {
    SUMMARIES.iter().flat_map(|name| run.numbers(name)).collect()
}

#[test]
fn answers_scale_and_shift_with_the_outcome() {
    let answers = |factor: f64, shift: f64| {
        let folder = Folder::fitted(&shops(200).with("sales", |row| factor * sales(row) + shift), "");
        let found = all_numbers(&folder.run("whatif m t.csv --set price=30"));
        found.into_iter().map(|value| (value - shift) / factor).collect::<Vec<_>>()
    };
    let plain = answers(1.0, 0.0);
    for (factor, shift) in [(1e6, 0.0), (1e-6, 0.0), (1.0, 1e9)] {
        // A hundredth of the noise.
        let gap = distance(&plain, answers(factor, shift));
        assert!(gap < 0.03, "times {factor} plus {shift}: {gap}");
    }
}

#[test]
fn mostly_zeros() {
    let spent =
        |row| if uniform("buys", row) < 0.9 { 0.0 } else { 20.0 * (0.5 * normal("spent", row)).exp() };
    let folder = Folder::fitted(&shops(ROWS).with("sales", spent), "");
    let (run, seen) = (folder.run("predict m t.csv"), mean((0..ROWS).map(spent)));
    assert!(run.numbers("median").iter().all(|&median| median == 0.0));
    assert!(
        (0.6 * seen..1.6 * seen).contains(&mean(run.numbers("mean"))),
        "{} {seen}",
        mean(run.numbers("mean"))
    );
    assert!(all_numbers(&folder.run("whatif m t.csv --set price=30")).iter().all(|x| (0.0..1e3).contains(x)));
}

#[test]
fn one_huge_outlier() {
    let folder = Folder::fitted(&shops(ROWS).with_cells("sales", &[ROWS], "1e12"), "");
    let run = folder.run("predict m t.csv");
    for name in ["mean", "median"] {
        let gap = distance(&run.numbers(name), (0..ROWS).map(|row| expected_sales(row, price(row))));
        assert!(gap < 1.5, "{name}: {gap}");
    }
    assert!(distance(&run.numbers("q0.95"), run.numbers("q0.05")) < 20.0);
    assert!(all_numbers(&folder.run("whatif m t.csv --set price=30")).iter().all(|x| x.is_finite()));
}

#[test]
fn a_binary_outcome_gets_probabilities() {
    let chance = |row| 1.0 / (1.0 + (-2.0 * size(row)).exp());
    let folder =
        Folder::fitted(&shops(ROWS).with("sales", |row| u8::from(uniform("buys", row) < chance(row))), "");
    assert!(distance(&folder.run("predict m t.csv").numbers("mean"), (0..ROWS).map(chance)) < 0.1);
    let run = folder.run("whatif m t.csv --set price=10,90");
    assert!(all_numbers(&run).iter().all(|x| (0.0..=1.0).contains(x)));
    assert!(run.numbers("median").iter().all(|median| median.fract() == 0.0));
}

#[test]
fn no_answer_lies_outside_the_bounds() {
    for (flags, highest) in [("", f64::MAX), ("--bounds 0,30", 30.0)] {
        let folder =
            Folder::fitted(&shops(200).with("sales", |row| (sales(row) + 45.0).clamp(0.0, 30.0)), flags);
        let ask = "whatif m t.csv --set price=-50,30,200";
        let draws = folder.run(&format!("{ask} --draws 5")).numbers("sales");
        assert!(all_numbers(&folder.run(ask)).iter().chain(&draws).all(|x| (0.0..=highest).contains(x)));
    }
}

#[test]
fn between_the_actions_seen_is_interpolated_and_beyond_them_is_flagged() {
    let folder = Folder::fitted(&shops(ROWS), "");
    let between = folder.run("predict m t.csv --set price=30");
    assert!(distance(&between.numbers("median"), (0..ROWS).map(|row| expected_sales(row, 30.0))) < 1.5);
    assert_eq!((mean(between.numbers("in_support")), between.said.as_str()), (1.0, ""));
    let beyond = folder.run("predict m t.csv --set price=90").says(&["warning: 400 of 400", "in_support"]);
    assert_eq!(mean(beyond.numbers("in_support")), 0.0);
}

#[test]
fn an_action_that_such_units_never_got_is_flagged() {
    let is_rural = |row: usize| row.is_multiple_of(2);
    let sheet = shops(ROWS)
        .with("town", |row| if is_rural(row) { "rural" } else { "city" })
        .with("price", |row| if is_rural(row) { pick(&[10.0, 25.0], "price", row) } else { price(row) });
    let run =
        Folder::fitted(&sheet, "").run("whatif m t.csv --set price=50").says(&["warning:", "in_support"]);
    let wrong = distance(&run.numbers("in_support"), (0..ROWS).map(|row| f64::from(!is_rural(row))));
    assert!(wrong < 0.05, "{wrong}");
}

#[test]
fn a_diverging_fit_recovers_or_names_its_cause() {
    let folder = Folder::with_model();
    for rate in ["10", "1e6", "1e30"] {
        let call =
            format!("fit shops.csv {ROLES} --model direct --epochs 20 --learning-rate {rate} --out m{rate}");
        let output = folder.command(&call).output().unwrap();
        if output.status.success() {
            let run = folder.run(&format!("whatif m{rate} shops.csv --set price=30"));
            assert!(SUMMARIES[1..].iter().flat_map(|name| run.numbers(name)).all(f64::is_finite), "{rate}");
        } else {
            Run::ending_with(1, &call, output).says(&["diverged", "learning"]);
            assert!(!folder.path(&format!("m{rate}")).exists());
        }
    }
}
