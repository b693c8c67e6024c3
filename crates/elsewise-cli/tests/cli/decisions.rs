//! Effects, best actions, curves, calibration and comparison, against worlds whose truth is known.

use crate::folder::{Folder, distance, mean, numbers};
use crate::shops::{QUICK, ROLES, Sheet, normal, pick, price, sales, shops, size, uniform};

const ROWS: usize = 400;

fn is_coastal(row: usize) -> bool {
    row.is_multiple_of(2)
}

/// A price that is higher by 1 costs a sale, and two on the coast.
fn coast_and_inland() -> Folder {
    let sheet = shops(ROWS)
        .with("town", |row| if is_coastal(row) { "coast" } else { "inland" })
        .with("sales", |row| sales(row) - f64::from(is_coastal(row)) * price(row));
    Folder::fitted(&sheet, "")
}

#[test]
fn effects_of_each_unit_and_on_average_are_kept_apart() {
    let (folder, call) = (coast_and_inland(), "effect m t.csv --from price=10 --to price=25");
    let units =
        folder.run(call).says(&["each unit's own effect", "interval of the average", "hidden confounding"]);
    assert!(
        distance(&units.numbers("mean"), (0..ROWS).map(|row| if is_coastal(row) { -30.0 } else { -15.0 }))
            < 3.0
    );
    assert!(mean(units.numbers("p_benefit")) < 0.05);
    assert!(mean(folder.run(&format!("{call} --minimize")).numbers("p_benefit")) > 0.95);

    let found = folder.run(&format!("{call} --by town --json --out e.csv")).json();
    assert_eq!(numbers(&folder.read("e.csv"), "mean"), units.numbers("mean"));
    let truths = [(None, -22.5), (Some("coast"), -30.0), (Some("inland"), -15.0)];
    assert_eq!(found["averages"].as_array().unwrap().len(), truths.len());
    for (average, (group, truth)) in found["averages"].as_array().unwrap().iter().zip(truths) {
        let [estimate, error] = ["estimate", "standard_error"].map(|key| average[key].as_f64().unwrap());
        assert_eq!(average["group"].as_str(), group);
        assert!((estimate - truth).abs() < 3.0 * error && error < 1.0, "{average}");
    }
    let text = folder.run(&format!("{call} --by town --average")).out;
    assert!(text.contains("town = coast: -") && text.contains("hidden confounding"), "{text}");
    folder.refuses(&format!("{call} --by sales"), &["'sales'", "known before the action"]);
    folder.refuses(&format!("{call},50"), &["one value for each column"]);
}

#[test]
fn units_without_a_record_are_answered_from_their_evidence() {
    let folder = Folder::with_model();
    folder.write("new.csv", shops(120).without("sales").csv());
    for call in
        ["effect shops.model TABLE --from price=10 --to price=25", "best shops.model TABLE --set price=10,25"]
    {
        let new =
            folder.run(&call.replace("TABLE", "new.csv")).says(&["no column 'sales'", "evidence alone"]);
        assert_eq!(new.out, folder.run(&call.replace("TABLE", "shops.csv --evidence-only")).out);
        assert_ne!(new.out, folder.run(&call.replace("TABLE", "shops.csv")).out);
    }
    folder.refuses(
        "effect shops.model new.csv --from price=10 --to price=25 --average",
        &["no column 'sales'"],
    );
}

#[test]
fn an_average_is_clustered_by_id_however_far_apart_the_rows_are() {
    let folder = Folder::with_model();
    let once = shops(400);
    folder.write("once.csv", once.csv());
    folder.write("twice.csv", Sheet([&once.0[..], &once.0[1..]].concat()).csv());
    // So many levels would cut the table into chunks of about 500 rows.
    let levels: Vec<String> = (1..1000).map(|level| (f64::from(level) / 1000.0).to_string()).collect();
    let error = |table: &str| {
        let call = format!(
            "effect shops.model {table} --from price=10 --to price=25 --json --quantiles {}",
            levels.join(",")
        );
        folder.run(&call).json()["averages"][0]["standard_error"].as_f64().unwrap()
    };
    assert!((error("twice.csv") / error("once.csv") - 1.0).abs() < 1e-6);
}

#[test]
fn best_follows_its_goal() {
    let folder = Folder::fitted(&shops(ROWS).with("sales", |row| sales(row) + 60.0 - 10.0 * size(row)), "");
    let chosen = |flags: &str| {
        let run = folder
            .run(&format!("best m t.csv --set price=10,25,50,90 {flags}"))
            .says(&["hidden confounding"]);
        assert_eq!(run.texts("shop").len(), ROWS);
        mean(run.numbers("price")).round()
    };
    assert_eq!(chosen(""), 10.0);
    assert_eq!(chosen("--by-quantile 0.5"), 10.0);
    assert_eq!(chosen("--chance-above 45"), 10.0);
    assert_eq!(chosen("--minimize"), 50.0);
    assert_eq!(chosen("--revenue price"), 25.0);
    assert_eq!(chosen("--cost price:10=100 --cost price:50=0 --cost price:90=0"), 25.0);
    assert_eq!(chosen("--cost price=-5 --allow-unsupported"), 90.0);
    folder.run("best m t.csv --set price=90").says(&["400 units had no candidate", "--allow-unsupported"]);
}

#[test]
fn curves_bend_and_best_finds_a_peak_that_another_action_moves() {
    const ROWS: usize = 1500;
    let (dose, ad) =
        (|row| (100.0 * uniform("dose", row)).round(), |row| pick(&[0.0, 1.0, 2.0, 4.0, 8.0], "ad", row));
    let response = |dose: f64, ad: f64| 5.0 * ad.sqrt() - (dose - 35.0 - 4.0 * ad).powi(2) / 100.0;
    let sheet = shops(ROWS)
        .with("price", dose)
        .with("ad", ad)
        .with("sales", |row| size(row) + response(dose(row), ad(row)) + normal("noise", row));
    let folder = Folder::fitted(&sheet, "--action ad");
    for (ad, peak) in [(0, 35.0), (8, 67.0)] {
        let best = folder.run(&format!("best m t.csv --set price=0:100:4 --set ad={ad} --evidence-only"));
        let gap = distance(&best.numbers("price"), [peak; ROWS]);
        assert!(gap < 5.0, "ad {ad}: {gap}");
    }
    let curve =
        folder.run("curve m t.csv --set price=50 --set ad=0,1,4,8").says(&["of the average", "confounding"]);
    let gap = distance(&curve.numbers("mean"), [0.0, 1.0, 4.0, 8.0].map(|ad| response(50.0, ad)));
    assert!(gap < 0.5, "{gap}");
    let printed = folder.run("curve m t.csv --set price=50 --set ad=0,1,4,8 --json").json();
    assert_eq!(printed["points"][3]["ad"], 8.0);
    assert!((printed["points"][3]["mean"].as_f64().unwrap() - curve.numbers("mean")[3]).abs() < 1e-3);
}

#[test]
fn calibrate_writes_a_model_with_the_coupling_that_repeats_show() {
    let persistent = |row: usize| 3.0 * normal("shop", row / 2);
    let sheet = shops(ROWS)
        .without("size")
        .with("shop", |row| row / 2)
        .with("sales", |row| persistent(row) + normal("noise", row) - price(row));
    let folder = Folder::fitted(&sheet, "");
    let correlation = &folder.run("calibrate m t.csv --out m --json").json()["typical_correlation"]["value"];
    assert!((correlation.as_f64().unwrap() - 0.9).abs() < 0.1, "{correlation}");
    folder.run("whatif m t.csv --set price=25").says(&["measured more than once"]);
    folder.write("single.csv", shops(50).csv());
    folder.refuses("calibrate m single.csv --out m2", &["single.csv", "more than one"]);
}

#[test]
fn compare_prefers_the_model_that_sees_the_action() {
    let folder = Folder::with_model();
    let found = folder
        .run(&format!("compare shops.csv {ROLES} --models evidence-only,additive --json --report r.html"))
        .json();
    assert_eq!(
        (&found["models"][0]["model"], &found["models"][1]["tied_with_best"]),
        (&"additive".into(), &false.into())
    );
    assert!(String::from_utf8(folder.read("r.html")).unwrap().contains("evidence-only"));
    folder.refuses(&format!("compare shops.csv {ROLES} --models direct,best"), &["no model 'best'"]);
}

#[test]
fn explain_gives_each_unit_its_slope() {
    let folder = coast_and_inland();
    folder.run(&format!("fit t.csv {ROLES} --model varying --event gaussian --out m"));
    let slopes = folder.run("explain m t.csv").numbers("slope_price");
    assert!(distance(&slopes, (0..ROWS).map(|row| -1.0 - f64::from(is_coastal(row)))) < 0.15);
    folder.run(&format!("fit t.csv {ROLES} {QUICK} --out m"));
    assert_eq!(folder.run("explain m t.csv").header(), "shop,price,location,scale");
}

#[test]
fn two_commands_lead_from_a_table_to_whom_to_treat() {
    let folder = coast_and_inland();
    let found = folder.run("heterogeneity m t.csv --from price=10 --to price=25 --json --out c.csv").json();
    assert_eq!(
        (found["drivers"][0]["name"].as_str(), found["groups"].as_array().unwrap().len()),
        (Some("town"), 5)
    );
    let truths = (0..ROWS).map(|row| if is_coastal(row) { -30.0 } else { -15.0 });
    assert!(distance(&numbers(&folder.read("c.csv"), "cate"), truths) < 3.0);

    let call = "policy m t.csv --set price=25,10 --budget 50%";
    let found = folder.run(&format!("{call} --json --out p.csv")).json();
    let prices = numbers(&folder.read("p.csv"), "price");
    assert!((0..ROWS).all(|row| (prices[row] == 10.0) == is_coastal(row)));
    let [gain, error] =
        ["estimate", "standard_error"].map(|key| found["gain_over_random"][key].as_f64().unwrap());
    assert!((gain - 3.75).abs() < 3.0 * error && error < 0.5, "{gain} {error}");
    assert!(folder.run(&format!("{call} --depth 1")).out.contains("town is 'coast' → price = 10"));
    folder.refuses(&format!("{call} --score town"), &["'town'"]);
    folder.refuses("policy m t.csv --set price=25,10 --budget 20", &["--budget", "--cost"]);
}

#[test]
fn hindsight_is_named_even_when_quiet() {
    let folder = coast_and_inland();
    for call in ["best m t.csv --set price=10,25", "effect m t.csv --from price=10 --to price=25"] {
        folder.run(&format!("{call} --quiet")).says(&["hindsight", "policy"]);
        assert!(!folder.run(&format!("{call} --evidence-only")).said.contains("hindsight"));
    }
}

#[test]
fn each_arm_of_a_holdout_is_scored_on_its_own() {
    let folder = Folder::fitted(&shops(ROWS), "");
    folder.write(
        "new.csv",
        shops(ROWS).with("sales", |row| sales(row) + 9.0 * f64::from(price(row) == 25.0)).csv(),
    );
    let found = folder.run("evaluate m new.csv --by price --json").json();
    let groups = found["groups"].as_array().unwrap();
    assert_eq!(groups.iter().map(|group| group["rows"].as_u64().unwrap()).sum::<u64>(), ROWS as u64);
    for group in groups {
        let shift = 9.0 * f64::from(group["group"] == "25");
        assert!((group["bias"]["estimate"].as_f64().unwrap() - shift).abs() < 1.0, "{group}");
    }
}
