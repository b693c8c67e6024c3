//! Every kind of action, outcome and model gets a finding that fits it.

use super::*;

fn dosed() -> Table {
    world(300, |_, chance| 10.0 * chance, |x, a, noise| x - 0.2 * (a - 5.0).powi(2) + noise)
}

#[test]
fn a_dose_gets_its_peak_its_curve_and_relative_steps() {
    let table = dosed();
    let model = fit(&table, &["a"], &quick());
    let told = Told::of(&model, &table, &[]);
    told.assert_says("On average, y peaks near a = 5, at ");
    let units = model.abduct(&table, &Coupling::default(), &runtime()).unwrap();
    let curve = numbers(&units.dose_response(&set(&["a=1:9:1"])).unwrap(), "mean");
    for (point, mean) in curve.into_iter().enumerate() {
        assert_eq!(told.number(&format!("/sweeps/0/points/{point}/mean")), mean);
    }

    Told::of(&model, &table, &["a=+10%"]).assert_says("Raising a by 10% lowers y by");
    Told::of(&model, &table, &["a=own-1,own,own+1"]).assert_says("Raising a by 1");
    Told::of(&model, &table, &["a=5"]).assert_says("Setting a to 5 raises y by");
    Told::of(&model, &table.take(&[0, 1, 2]), &["a=5,90"]).assert_says("No overlap: for 100% of units");
}

#[test]
fn doses_that_a_third_of_the_units_never_got_are_not_the_ones_compared() {
    let assign = |x: f64, chance: f64| (chance * if x < 0.35 { 3.0 } else { 6.0 }).floor();
    let table = world(900, assign, |x, a, noise| x + a + noise - 3.0);
    let told = Told::of(&fit(&table, &["a"], &quick()), &table, &[]);
    assert!((0.5..0.8).contains(&told.number("/sweeps/0/points/5/supported")));
    assert_eq!(told.number("/sweeps/0/effects/0/to"), 2.0);
}

#[test]
fn treatments_are_ranked_and_compared_with_the_control() {
    let plain = world(450, |_, chance| (3.0 * chance).floor(), |x, a, noise| x + a + noise - 2.0);
    let names = numbers(&plain, "a").into_iter().map(|a| Some(["Placebo", "B", "A"][a as usize]));
    let table = with(&plain, "a", Column::Labels(names.collect()));
    let told = Told::of(&fit(&table, &["a"], &quick()), &table, &[]);
    told.assert_says("y is highest under a = A and lowest under a = Placebo.");
    told.assert_says("Changing a from Placebo to B");
    assert!((told.number("/sweeps/0/effects/1/estimate") - 1.0).abs() < 0.2);
}

#[test]
fn several_actions_are_swept_one_at_a_time_and_together() {
    let plain = treated();
    let b: Vec<f64> = uniform(9, 400).into_iter().map(f64::round).collect();
    let y = numbers(&plain, "y").into_iter().zip(&b).map(|(y, b)| y - b).collect();
    let table = with(&with(&plain, "b", Column::Numbers(b)), "y", Column::Numbers(y));
    let model = fit(&table, &["a", "b"], &quick());
    let told = Told::of(&model, &table, &[]);
    assert!((told.number("/sweeps/1/effects/0/estimate") + 1.0).abs() < 0.25);
    told.assert_says("highest at a = 1, b = 0");
    told.assert_says("lowest at a = 0, b = 1");
    Told::of(&model, &table, &["a=0,1", "b=1"]).assert_says("Changing a from 0 to 1 (at b = 1) raises y");
    Told::of(&model, &table, &["a=1", "b=0"]).assert_says("Setting a to 1 and setting b to 0 raises y");
}

#[test]
fn with_no_action_nothing_causal_is_said() {
    let table = treated();
    let told = Told::of(&fit(&table, &[], &quick()), &table, &[]);
    let skill = 1.0 - told.number("/fit/crps") / told.number("/fit/baseline_crps");
    told.assert_says(&format!("The evidence removes {:.0}% of the error in predicting y.", 100.0 * skill));
    assert!(!told.text.contains("effect") && !visible(&told.html).contains("effect"));
}

#[test]
fn a_binary_outcome_is_told_in_chances() {
    let table = world(600, confounded, |x, a, noise| f64::from(0.3 * x + 0.4 * a + noise > 0.4));
    let told = Told::of(&fit(&table, &["a"], &quick()), &table, &[]);
    let points = 100.0 * told.number("/sweeps/0/effects/0/estimate");
    told.assert_says(&format!("raises the chance of y by {points:.1} percentage points"));
    told.assert_says("Brier score");
    assert!((0.05..0.95).contains(&told.number("/fans/0/before/0/centre")));
}

#[test]
fn counts_and_bounded_outcomes_stay_in_range() {
    for round in [f64::round, std::convert::identity] {
        let table = world(400, confounded, |x, a, noise| round(3.0 * (x + a + noise) - 2.0).max(0.0));
        let told = Told::of(&fit(&table, &["a"], &quick()), &table, &[]);
        told.assert_says("raises y by");
        assert!((0..6).all(|fan| told.number(&format!("/fans/{fan}/before/0/middle_90/0")) >= 0.0));
    }
}

#[test]
fn a_single_cauchy_member_has_no_mean_and_is_not_cross_fitted() {
    let table = treated();
    let told = Told::of(&fit(&table, &["a"], &cauchy()), &table, &[]);
    told.assert_says("average shift of the predicted median");
    told.assert_says("This model is not cross-fitted");
    for text in [told.text, visible(&told.html)] {
        assert!(!text.contains("expected") && !text.contains("mean predicted"), "{text}");
    }
}

#[test]
fn figures_keep_their_digits_at_any_scale() {
    for (scale, shift, start) in
        [(1e-9, 0.0, "e-9 on average"), (1e15, 0.0, "e15 on average"), (1.0, 1e9, "1,000,000,00")]
    {
        let table = world(400, confounded, |x, a, noise| shift + scale * (4.0 * x + 2.0 * a + noise - 3.0));
        let told = Told::of(&fit(&table, &["a"], &quick()), &table, &[]);
        told.assert_says(start);
        let said = told.text.split_once("raises y by ").unwrap().1.split(' ').next().unwrap();
        assert!(
            (said.parse::<f64>().unwrap() - told.number("/sweeps/0/effects/0/estimate")).abs()
                <= 0.005 * scale
        );
    }
}

#[test]
fn censored_times_get_survival_curves_that_follow_kaplan_and_meier() {
    let table = world(1200, |_, chance| f64::from(chance < 0.5), |x, a, noise| 2.0 + x + 0.5 * a + noise);
    let (times, ends) = (numbers(&table, "y"), uniform(9, 1200));
    let pairs = || times.iter().zip(ends.iter().map(|end| 1.0 + 5.0 * end));
    let table = with(&table, "y", Column::Numbers(pairs().map(|(time, end)| time.min(end)).collect()));
    let table = with(&table, "seen", Column::Flags(pairs().map(|(time, end)| *time <= end).collect()));
    let mut roles = Roles::new("y", &["a"]);
    roles.observed = Some("seen".into());
    let told = Told::of(&elsewise::fit(&table, &roles, &quick(), &runtime()).unwrap(), &table, &[]);
    assert_shows(&told.html, "At risk");
    assert_eq!(told.number("/curves/1/estimate/0"), 1.0);
    for (arm, step) in [0, 1].into_iter().flat_map(|arm| (0..=40).map(move |step| (arm, step))) {
        let [predicted, observed] =
            ["predicted", "observed"].map(|kind| told.number(&format!("/survival/{arm}/{kind}/{step}")));
        assert!((predicted - observed).abs() < 0.06, "{arm} at {step}: {predicted} {observed}");
    }
    assert!(told.number("/survival/0/predicted/40") < 0.2);
}
