//! What an analysis says of a treatment with a known effect.

use super::*;

#[test]
fn the_figures_are_the_librarys() {
    let table = treated();
    let model = fit(&table, &["a"], &quick());
    let told = Told::of(&model, &table, &[]);
    let units = model.abduct(&table, &Coupling::default(), &runtime()).unwrap();
    let (from, to) = (set(&["a=0"]), set(&["a=1"]));

    let average = &units.average_effect(&from, &to, None).unwrap()[0];
    let (low, high) = average.interval.unwrap();
    assert!((average.estimate - 2.0).abs() < 0.2, "{average}");
    // Half of the interval gets two significant digits.
    let decimals = if high - low < 0.2 { 3 } else { 2 };
    assert_eq!(told.number("/sweeps/0/effects/0/estimate"), average.estimate);
    told.assert_says(&format!(
        "Changing a from 0 to 1 raises y by {:.decimals$} on average.",
        average.estimate
    ));
    told.assert_says(&format!("95% confidence interval {low:.decimals$} to {high:.decimals$}"));
    told.assert_says(&format!("{:+.decimals$}", average.modelled));

    let coverage = model.evaluate(&table, &Coupling::default(), &runtime()).unwrap().predict.coverage;
    told.assert_says(&format!(
        "{:.1}% of outcomes lie in their cross-fitted 90% intervals",
        100.0 * coverage
    ));

    let mut effects = numbers(&units.effect(&from, &to, &[], false).unwrap(), "mean");
    effects.sort_by(f64::total_cmp);
    assert_shows(&told.html, &format!("{:.2} to {:.2}", effects[20], effects[379]));

    let (actions, outcomes) = (numbers(&table, "a"), numbers(&table, "y"));
    let mean_of = |action: f64| {
        let group: Vec<f64> =
            (0..400).filter(|&row| actions[row] == action).map(|row| outcomes[row]).collect();
        group.iter().sum::<f64>() / group.len() as f64
    };
    told.assert_says(&format!("{:+.decimals$}", mean_of(1.0) - mean_of(0.0)));

    let gaps = outcomes.iter().flat_map(|one| outcomes.iter().map(move |other| (one - other).abs()));
    assert!((told.number("/fit/baseline_crps") - gaps.sum::<f64>() / 2.0 / 400.0 / 400.0).abs() < 1e-9);

    told.assert_says("must hold everything that drove both the action and y");
    told.assert_says("an assumption, not learned");
}

#[test]
fn a_record_moves_its_units_fan_and_the_coupling_only_moves_single_units() {
    let table = treated();
    let told = Told::of(&fit(&table, &["a"], &quick()), &table, &[]);
    let (actions, outcomes) = (numbers(&table, "a"), numbers(&table, "y"));
    for (fan, sign) in [(0, -1.0), (5, 1.0)] {
        let name = told.json["fans"][fan]["unit"].as_str().unwrap();
        let row = name.strip_prefix("row ").unwrap().parse::<usize>().unwrap() - 1;
        let centre = |when: &str, point: usize| told.number(&format!("/fans/{fan}/{when}/{point}/centre"));
        let own = actions[row] as usize;
        assert_eq!(centre("after", own), outcomes[row]);
        assert!(sign * (centre("after", 1 - own) - centre("before", 1 - own)) > 0.05);
    }
    let width = |index: usize| told.number(&format!("/unit_effects/sensitivity/{index}/typical_width"));
    assert!(
        (0.01..0.3).contains(&(width(2) / width(0))),
        "only the model's error is left, not {}",
        width(2) / width(0)
    );
    // Given a correlation ρ, a normal law keeps √(1 − ρ²) of its width.
    assert!((width(1) / width(0) - 0.75f64.sqrt()).abs() < 0.06);
}

#[test]
fn no_effect_is_not_claimed_as_one() {
    let table = world(400, confounded, |x, _, noise| 4.0 * x + noise - 3.0);
    Told::of(&fit(&table, &["a"], &quick()), &table, &[]).assert_says("has no clear effect on y");
}

#[test]
fn the_same_input_gives_the_same_bytes_on_any_number_of_threads() {
    let table = treated();
    let model = fit(&table, &["a"], &quick());
    let page = |threads: usize| {
        let runtime = Runtime::new(Some(threads)).unwrap();
        Analysis::new(Findings::new(&model, &table, &Brief::default(), &runtime).unwrap(), Default::default())
            .html()
    };
    assert!(page(1) == page(3));
}

#[test]
fn users_text_stays_text() {
    let plain = treated();
    let (outcome, action, id) = ("<script>y</script>", "\"><img src=x>", "mean");
    let labels = |text: &dyn Fn(usize, f64) -> String| {
        Column::Labels(
            numbers(&plain, "a").into_iter().enumerate().map(|(row, a)| Some(text(row, a))).collect(),
        )
    };
    let table = Table::new([
        ("</style>\u{1b}[2J", plain.column("x").unwrap().clone()),
        (action, labels(&|_, a| format!("<b>{a}</b>&amp;"))),
        (id, labels(&|row, _| format!("</svg>{row}"))),
        (outcome, plain.column("y").unwrap().clone()),
    ])
    .unwrap();
    let mut roles = Roles::new(outcome, &[action]);
    roles.id = Some(id.into());
    let told = Told::of(&elsewise::fit(&table, &roles, &quick(), &runtime()).unwrap(), &table, &[]);

    told.assert_says(&format!("Changing {action} from <b>0</b>&amp; to <b>1</b>&amp; raises {outcome} by"));
    assert_shows(&told.html, "mean </svg>");
    assert_eq!(told.html.matches("</style>").count(), 1);
    assert_eq!(told.html.matches("</svg>").count(), told.html.matches("<svg").count());
    assert!(!told.text.contains('\u{1b}'));
}

#[test]
fn blank_rows_are_counted_and_change_nothing_else() {
    let table = treated();
    let model = fit(&table, &["a"], &quick());
    let mut longer = table.take(&(0..400).chain(0..3).collect::<Vec<_>>());
    for (name, row) in [("y", 400), ("y", 401), ("a", 402)] {
        let mut cells = numbers(&longer, name);
        cells[row] = f64::NAN;
        longer = with(&longer, name, Column::Numbers(cells));
    }
    let told = Told::of(&model, &longer, &[]);
    told.assert_says("400; 3 more lacked an outcome or an action");
    // A row that lacks only its outcome still belongs to the population.
    let (whole, estimate) = (Told::of(&model, &table, &[]), "/sweeps/0/effects/0/estimate");
    assert!((told.number(estimate) - whole.number(estimate)).abs() < 1e-3);
    let with_a_blank_action = longer.take(&(0..400).chain([402]).collect::<Vec<_>>());
    assert_eq!(Told::of(&model, &with_a_blank_action, &[]).json["sweeps"], whole.json["sweeps"]);

    let blank = with(&table, "y", Column::Numbers(vec![f64::NAN; 400]));
    let refusal = Findings::new(&model, &blank, &Brief::default(), &runtime()).unwrap_err();
    assert!(refusal.to_string().contains("no row has both"), "{refusal}");
}

#[test]
fn a_large_table_is_sampled_for_the_pictures_but_not_for_the_effect() {
    let model = fit(&treated(), &["a"], &quick());
    let table = world(21_000, confounded, |x, a, noise| 4.0 * x + 2.0 * a + noise - 3.0);
    let told = Told::of(&model, &table, &[]);
    told.assert_says("2,000 rows for single units, and 20,000 rows for curves and calibration");
    assert_eq!(told.number("/sweeps/0/effects/0/units"), 21_000.0);
    let row: usize = told.json["fans"][0]["unit"].as_str().unwrap()["row ".len()..].parse().unwrap();
    assert_eq!(told.number("/fans/0/outcome"), numbers(&table, "y")[row - 1]);
}

#[test]
fn a_report_shows_no_single_unit_unasked() {
    let table = treated();
    let told = Told::briefed(&fit(&table, &["a"], &quick()), &table, &[], &Brief::default());
    assert_eq!(told.json["fans"], serde_json::json!([]));
    told.assert_says("raises y by");
}
