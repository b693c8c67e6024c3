//! The report as one who must decide reads it.

use super::*;

fn labelled(table: &Table, name: impl Fn(f64) -> String) -> Table {
    with(table, "a", Column::Labels(numbers(table, "a").into_iter().map(|a| Some(name(a))).collect()))
}

#[test]
fn the_questions_come_in_order_and_no_term_before_its_meaning() {
    let table = world(900, confounded, |x, a, noise| a * if x > 0.5 { 1.0 } else { -1.0 } + noise);
    let model = fit(&table, &["a"], &quick());
    let told = Told::of(&model, &table, &[]);
    let page = visible(&told.html);
    let place = |words: &str| page.find(words).unwrap_or_else(|| panic!("no {words}"));
    let order =
        ["Does it work?", "For whom?", "What should we do", "How far can we trust", "One unit's what-if"];
    assert!(order.map(place).is_sorted() && !page.contains("Single units "));
    for text in [&page, &told.text] {
        assert_eq!(
            text.find("coupling"),
            text.find("called the coupling").map(|at| at + "called the ".len())
        );
        assert_eq!(text.find("CRPS"), text.find("outcome, or CRPS").map(|at| at + "outcome, or ".len()));
    }
    told.assert_says("The effect differs between units");
    told.assert_says("higher where x is above 0.5");
    told.assert_says("Choose unit by unit");
    ["Highest fifth", "Qini curve", "x is at most 0.5 a = 0"]
        .into_iter()
        .for_each(|words| assert_shows(&told.html, words));
    assert!((told.number("/policy/gain_over_baseline/estimate") - 0.5).abs() < 0.07);

    let mut brief = Brief::default();
    brief.goal.minimize = true;
    assert_shows(&Told::briefed(&model, &table, &[], &brief).html, "x is at most 0.5 a = 1");
}

#[test]
fn one_effect_for_all_gets_one_action_for_all() {
    let told = Told::of(&fit(&treated(), &["a"], &quick()), &treated(), &[]);
    told.assert_says("There is no evidence that the effect differs");
    told.assert_says("Give a = 1 to all.");
    assert!(!told.html.contains("class=\"doubtful"));
}

#[test]
fn every_one_of_thirty_arms_counts_and_chance_names_no_winner() {
    for (lead, headline) in
        [(3.0, "highest under a = arm27"), (0.0, "none of the 30 values of a clearly differs")]
    {
        let plain = world(
            900,
            |_, chance| (30.0 * chance).floor(),
            |_, a, noise| lead * f64::from(a == 27.0) + noise,
        );
        let table = labelled(&plain, |a| format!("arm{a:02}"));
        let told = Told::of(&fit(&table, &["a"], &quick()), &table, &[]);
        told.assert_says(headline);
        assert!((told.number("/sweeps/0/effects/26/estimate") - lead).abs() < 0.4);
        assert_eq!(told.json["sweeps"][0]["points"].as_array().unwrap().len(), 30);
    }
}

#[test]
fn poor_overlap_gets_no_bold_headline_and_no_interval_is_a_gap() {
    let table = world(
        900,
        |x, chance| f64::from(chance < if x < 0.3 { 0.04 } else { 0.5 }),
        |x, a, noise| x + a + noise,
    );
    let told = Told::of(&fit(&table, &["a"], &quick()), &table, &[]);
    assert!(
        told.html.contains("<h1 class=\"doubtful\">") && told.text.contains("verlap: for"),
        "{}",
        told.text
    );

    let table = world(400, |_, chance| 10.0 * chance, |x, a, noise| x + a + noise);
    let told = Told::of(&fit(&table, &["a"], &quick()), &table, &["a=2:20:2"]);
    let band = told.html.split("class=\"average band\" points=\"").nth(1).unwrap().split('"').next().unwrap();
    let answered =
        told.json["sweeps"][0]["points"].as_array().unwrap().iter().filter(|one| !one["interval"].is_null());
    assert_eq!(band.split(' ').count(), 2 * answered.count());
    assert!(told.html.contains("class=\"gap\""));
}
