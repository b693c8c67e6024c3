//! Comparisons find what is there, and nothing else.

use elsewise::internal::{Contender, contend};
use elsewise::{Comparison, Finding, Lead, Table, compare};

use crate::tools::*;

fn sloped(rows: usize, variation: f64) -> Table {
    simulate(rows, 1, ["x", "z", "a", "y"], |rng| {
        let [x, z, a] = std::array::from_fn(|_| rng.normal());
        [x, z, a, x + z + (1.0 + variation * x) * a + 0.5 * rng.normal()]
    })
}

fn compared(table: &Table, models: &[&str]) -> elsewise::Result<Comparison> {
    let models: Vec<String> = models.iter().map(|&name| name.into()).collect();
    compare(table, &roles(table, &["a"]), &Default::default(), &models, &runtime())
}

fn finding<'a>(comparison: &'a Comparison, key: &str) -> &'a Finding {
    comparison.findings.iter().find(|finding| finding.key == key).unwrap()
}

#[test]
fn slopes_help_where_units_have_their_own() {
    let comparison = compared(&sloped(900, 0.5), &["additive", "bilinear"]).unwrap();
    let slopes = finding(&comparison, "slopes");
    println!("{}", slopes.answer);
    assert_eq!(slopes.lead, Lead::Model);
    assert!(slopes.location_gain.low > 0.0 && slopes.answer.starts_with("Yes"));
    assert_eq!(comparison.headline(), "bilinear predicts held-out rows best.");
    let [best, other] = &comparison.models[..] else { panic!("two models") };
    assert_near(other.nll_behind.value, other.scores.nll - best.scores.nll, 1e-12);
    assert_near(other.crps_behind.value, other.scores.crps - best.scores.crps, 1e-12);
    assert_eq!(best.scores.rows, 900);
}

#[test]
fn slopes_do_not_help_where_all_share_one() {
    let comparison = compared(&sloped(900, 0.0), &["evidence-only", "additive", "bilinear"]).unwrap();
    println!("{}", finding(&comparison, "slopes").answer);
    assert_ne!(finding(&comparison, "slopes").lead, Lead::Model);
    assert_eq!(finding(&comparison, "action").lead, Lead::Model);
}

#[test]
fn light_tails_favour_the_gaussian_law_and_equals_tie() {
    let gaussian = "additive:abduction=gaussian:event=gaussian";
    let again = format!("{gaussian}:latent-dim=4");
    let comparison = compared(&sloped(600, 0.0), &["additive", gaussian, &again]).unwrap();
    assert_eq!(finding(&comparison, "cauchy").lead, Lead::Baseline);
    assert!(comparison.headline().starts_with("A tie"));
    // The true law's entropy, which no model beats on rows that it never saw.
    let entropy = 0.5 * (std::f64::consts::TAU * std::f64::consts::E * 0.25).ln();
    assert_near(comparison.models[0].scores.nll, entropy + 0.03, 0.09);
    assert_near(comparison.models[0].scores.coverage, 0.9, 0.04);
}

#[test]
fn parts_made_apart_give_the_same_comparison() {
    let (table, names) = (sloped(120, 0.5), ["additive:epochs=3", "bilinear:epochs=3"]);
    let part = |name: &str, seed: u64| -> Contender {
        let settings = settings(|s| s.seed = seed);
        let part = contend(&table, &roles(&table, &["a"]), &settings, name, &runtime()).unwrap();
        serde_json::from_str(&serde_json::to_string(&part).unwrap()).unwrap()
    };
    assert_eq!(Comparison::new(names.map(|name| part(name, 0)).into(), 0.95), compared(&table, &names));
    assert_refused(
        Comparison::new(vec![part(names[0], 0), part(names[1], 1)], 0.95),
        "different tables or folds",
    );
}

#[test]
fn wrong_models_are_refused() {
    assert_refused(compared(&sloped(100, 0.0), &["bilnear"]), "there is no model 'bilnear'");
    assert_refused(compared(&sloped(100, 0.0), &["bilinear:evnt=gaussian"]), "evnt");
    assert_refused(compared(&sloped(20, 0.0), &["bilinear"]), "too few rows");
}
