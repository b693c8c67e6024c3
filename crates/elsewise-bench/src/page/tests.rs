//! The page of a benchmark run.

use elsewise::Runtime;
use elsewise_report::checks::{assert_is_sound, assert_shows};

use super::bench_html;
use crate::Plan;
use crate::run::tests::stored_first_run;

#[test]
fn the_page_has_the_scores_the_deltas_and_both_lists_and_claims_no_win() {
    let (_folder, run) = stored_first_run(&Plan { worlds: 2, ..Plan::tiny() });
    let empty = bench_html(&run.report().unwrap());
    assert_is_sound(&empty);
    assert_shows(&empty, "no result for");

    for cell in run.protocol().cells() {
        run.run_cell(&cell, &Runtime::new(Some(1)).unwrap()).unwrap();
    }
    let mut report = run.report().unwrap();
    report.rows[0].model = "<script>".into();
    let html = bench_html(&report);
    assert_is_sound(&html);
    for words in
        ["No verdict: these are the development seeds.", "not the full size", "This run is not a win"]
    {
        assert_shows(&html, words);
    }
    for row in &report.rows {
        let scores = row.scores.outside;
        assert_shows(
            &html,
            &format!("{}, {} 2 {:.4} {:.4}", row.model, row.sight, scores.crps, scores.energy),
        );
    }
    assert_eq!(report.comparisons.len(), 24);
    for one in &report.comparisons {
        assert_shows(&html, &format!("{:.4} {:.4} {}/2", one.mean, one.lower_bound.unwrap(), one.wins));
    }
    for check in report.controls.iter().chain(&report.soundness) {
        assert_shows(&html, &format!("{} {}", if check.passed { "pass" } else { "fail" }, check.name));
    }
    assert_shows(&html, &format!("A win may say {}", report.a_win_may_say.join(" ")));
    assert_shows(&html, &format!("It may not say {}", report.a_win_may_not_say.join(" ")));
}

#[test]
fn a_frozen_protocol_shows_each_gate_on_each_seed() {
    let plan = Plan::tiny();
    let (_folder, run) = stored_first_run(&plan);
    let mut report = run.report().unwrap();
    let mut preflight = crate::preflight(1, &plan.size);
    let passing = preflight.clone();
    preflight.gates[2].passed = false;
    let choices =
        serde_json::json!({ "candidate": "unit", "marginal": "direct", "trials": {}, "thresholds": [] });
    let frozen =
        serde_json::json!({ "development": "", "choices": choices, "preflights": [passing, preflight] });
    report.protocol.frozen = Some(serde_json::from_value(frozen).unwrap());

    let html = bench_html(&report);
    assert_is_sound(&html);
    assert_shows(&html, "No verdict: the run is not complete.");
    assert_shows(&html, &format!("fail {}", preflight.gates[2].name));
    for figure in preflight.gates.iter().flat_map(|gate| &gate.figures) {
        assert_shows(&html, &figure.name);
    }
    assert_shows(&html, &format!("{:.4}", preflight.gates[2].figures[0].value));
}
