//! The options of an estimate in a report, and a report whose figure is withheld.

use elsewise::{CheckName, Ends, Estimator, Propensity};

use super::*;

#[test]
fn a_withheld_effect_shows_no_figure_not_even_the_models() {
    let table = world(1000, |_, chance| f64::from(chance < 0.35), |x, a, noise| x + 77.0 * a + noise);
    let mut roles = Roles::new("y", &["a"]);
    roles.propensity = Some(Propensity::Chance(0.5));
    let model = elsewise::fit(&table, &roles, &quick(), &runtime()).unwrap();
    let shows_the_effect = |text: &str| ["+76.", "+77."].iter().any(|figure| text.contains(figure));

    let told = Told::of(&model, &table, &[]);
    told.assert_says("This table cannot tell");
    told.assert_says("fails split");
    assert!(!shows_the_effect(&told.text) && !shows_the_effect(&visible(&told.html)), "{}", told.text);
    let averages = told.html.split("<section").find(|section| section.contains("id=\"averages\"")).unwrap();
    assert!(!averages.contains("class=\"average dot"), "{averages}");
    assert!(told.json["sweeps"][0]["points"][0]["mean"].is_null());
    assert!((told.number("/sweeps/0/effects/0/modelled") - 77.0).abs() < 1.0);
    assert_eq!(told.text.matches("plit is not the declared one").count(), 1);

    let mut brief = Brief::default();
    brief.estimation.confidence.despite = vec![CheckName::Split];
    let told = Told::briefed(&model, &table, &[], &brief);
    told.assert_says("despite failing split");
    assert!(shows_the_effect(&told.text) && shows_the_effect(&visible(&told.html)));
}

#[test]
fn the_level_the_control_the_groups_and_the_estimator_reach_the_page() {
    let table = treated();
    let model = fit(&table, &["a"], &quick());
    let mut brief = Brief::default();
    brief.estimation.confidence.level = 0.8;
    brief.estimation.control = Some("1".into());
    brief.estimation.by = vec!["x:2".into()];
    brief.estimation.estimator = Estimator::Ols;
    let told = Told::briefed(&model, &table, &[], &brief);
    for words in
        ["80% confidence interval", "hanging a from 1 to 0 lowers y", "in groups", "Plain difference"]
    {
        told.assert_says(words);
    }
    assert!(!told.text.contains("95%") && !visible(&told.html).contains("95%"));
    assert_eq!(told.json["sweeps"][0]["effects"][0]["groups"].as_array().unwrap().len(), 2);

    let roles = Roles::new("y", &["a"]);
    let study =
        elsewise::estimate(&table, &roles, &Settings::default(), &brief.estimation, &runtime()).unwrap();
    assert!((told.number("/sweeps/0/effects/0/estimate") - study.averages[0].estimate).abs() < 1e-9);

    brief.estimation.control = None;
    brief.estimation.ends = Ends::of("a", "1", "0");
    assert_eq!(Told::briefed(&model, &table, &[], &brief).text, told.text);
}
