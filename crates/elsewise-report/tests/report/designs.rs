//! Populations, ratios, balance and sensitivity in the findings.

use elsewise::Among;

use super::*;

#[test]
fn balance_and_sensitivity_each_get_a_sentence_and_a_chart() {
    let (table, [from, to]) = (treated(), ["a=0", "a=1"].map(|action| set(&[action])));
    let model = fit(&table, &["a"], &quick());
    let told = Told::of(&model, &table, &[]);
    let balance = model
        .abduct(&table, &Coupling::default(), &runtime())
        .unwrap()
        .balance(&from, &to, Among::All)
        .unwrap();
    let sensitivity = model.sensitivity(&table, &from, &to, &Default::default(), &runtime()).unwrap();
    assert_eq!(told.number("/balance/columns/0/after"), balance.columns[0].after);
    assert_eq!(told.number("/sensitivity/robustness_value"), sensitivity.robustness_value);
    told.assert_says(&balance.sentence());
    told.assert_says(&sensitivity.sentence());
    for words in ["Standardised mean difference", "beyond this line the estimate could be zero", "Baseline: "]
    {
        assert_shows(&told.html, words);
    }
}

#[test]
fn without_overlap_the_headline_has_no_number_and_the_treated_have_one() {
    let table =
        world(1200, |x, chance| f64::from(x > 0.6 && chance < 0.5), |x, a, noise| 10.0 + x + 5.0 * a + noise);
    let (model, mut averaging) = (fit(&table, &["a"], &quick()), Averaging::default());
    let told = Told::of(&model, &table, &[]);
    told.assert_says("This table cannot tell what changing a from 0 to 1 does to y for all units.");
    told.assert_says("It can speak for the treated");
    assert!(told.json["sensitivity"].is_null() && told.json["headline"]["kind"] == "unanswered");

    (averaging.among, averaging.ratio) = (Among::Treated, true);
    let told = Told::averaged(&model, &table, &[], &averaging);
    assert!((told.number("/sweeps/0/effects/0/estimate") - 15.8 / 10.8).abs() < 0.02);
    told.assert_says("Changing a from 0 to 1 multiplies y by 1.4");
    told.assert_says("on average among the treated.");
}
