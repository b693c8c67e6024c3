//! Runs in which every rival answers from the candidate's fit.

use elsewise_learners::{Learner, QUERIES};

use super::tests::{COMMIT, cell, develop, finish, refusal, runtime, tiny};
use super::*;
use crate::preflight::{Check, Figure, Preflight};
use crate::world::{Control, Family, Size};

#[test]
fn rivals_share_the_candidates_fit_and_read_no_answer() {
    let (_folder, run) = develop(&tiny(Family::ManyTerms));
    finish(&run);
    let (candidate, mut spoiled) =
        (run.scored(&cell("1.main.unit")).unwrap().unwrap(), run.task(1, Control::Main).unwrap());
    spoiled.sealed.answers.fill([1e6; QUERIES]);
    spoiled.sealed.hidden.clear();
    let mut draws = vec![candidate.lock.draws[&Sight::Informed].clone()];
    for learner in Learner::ON_ONE_FIT {
        let rival = cell(&format!("1.main.{learner}"));
        let lock = run.scored(&rival).unwrap().unwrap().lock;
        assert!(
            lock.model == candidate.lock.model && !draws.contains(&lock.draws[&Sight::Informed]),
            "{learner}"
        );
        assert_eq!(run.lock(&rival, &spoiled, &runtime()).unwrap(), lock);
        assert!(run.rerun_cell(&rival, &runtime()).unwrap().same_bytes);
        draws.push(lock.draws[&Sight::Informed].clone());
    }
}

#[test]
fn where_few_terms_matter_only_couplings_that_read_them_gain_and_a_planted_leak_is_caught() {
    let mut plan = Plan { control_worlds: 1, ..tiny(Family::FewTerms) };
    plan.size = Size { train: 6000, validation: 1000, test: 2000, draws: 16, oracle_particles: 64 };
    (plan.budget.parameters, plan.budget.whiten, plan.budget.latent_dim, plan.budget.epochs) =
        (3000, 64, 8, 30);
    plan.budget.trials[0].penalty = 20.0;
    let (_folder, run) = develop(&plan);
    for name in [
        "main.oracle",
        "main.unit",
        "main.towers+shares",
        "main.towers+covariance",
        "main.towers+latent",
        "leak.unit",
    ] {
        run.run_cell(&cell(&format!("1.{name}")), &runtime()).unwrap();
    }
    let scored = |name: &str| run.scored(&cell(&format!("1.{name}"))).unwrap().unwrap();
    let crps = |name: &str| scored(name).scores[&Sight::Informed].all.crps;
    for reader in ["main.unit", "main.towers+covariance", "main.towers+latent"] {
        assert!(
            crps(reader) < 0.98 * crps("main.towers+shares") && crps(reader) > crps("main.oracle"),
            "{reader}"
        );
        let leak = scored(reader).leak.unwrap();
        assert!(leak.share.abs() < 3.0 * leak.error, "{reader}: {leak:?}");
    }
    let (planted, honest) = (scored("leak.unit").leak.unwrap(), scored("main.unit").leak.unwrap());
    assert!((planted.share - 0.95 * honest.share - 0.05).abs() < 1e-4, "{planted:?}");
    assert!(
        planted.share - 3.0 * planted.error > run.protocol().rules.relative.unwrap().most_leak,
        "{planted:?}"
    );
    assert!(crps("leak.unit") > crps("main.oracle"), "the score alone would not have shown it");
}

#[test]
fn a_sealed_run_has_the_seeds_of_its_commit_and_the_test_that_its_gate_allows() {
    let (folder, development) = develop(&Plan { worlds: 2, ..tiny(Family::FewTerms) });
    finish(&development);
    assert!(refusal(development.seal(COMMIT)).contains("development run"));
    let gates = |seed, _: &Size| {
        let winnability =
            Some(Check::new("winnability", vec![Figure::new("room", seed as f64).at_least(2.0)]));
        Preflight { seed, passed: true, gates: Vec::new(), winnability }
    };
    let run = development.freeze_after(&folder.path().join("frozen"), 1, gates).unwrap();
    assert!(refusal(run.run_cell(&cell("1.main.unit"), &runtime())).contains("no seeds yet"));
    assert!(refusal(run.seal("0123abc")).contains("no full hash"));
    run.seal(COMMIT).unwrap();
    run.seal(&COMMIT.to_uppercase()).unwrap();
    assert!(refusal(run.seal(&COMMIT.replace('0', "f"))).contains("only once"));

    finish(&run);
    let report = run.report().unwrap();
    let third = crate::digest::of_bytes(format!("{COMMIT} {} 3", run.protocol_digest()).as_bytes());
    assert_eq!(report.seeds[2], u64::from_str_radix(&third[..16], 16).unwrap() >> 11);
    assert_eq!(
        (report.sealed_by.as_deref(), report.comparisons.len(), report.controls.len()),
        (Some(COMMIT), 56, 8)
    );
    let verdict = report.verdict.as_ref().unwrap();
    assert!(verdict.result.ends_with("confirmed") && verdict.equivalence.is_some(), "{report}");
    assert!(report.to_string().contains("As a second reading"));
    let page = crate::bench_html(&report);
    elsewise_report::checks::assert_is_sound(&page);
    elsewise_report::checks::assert_shows(&page, "fail winnability");
}

#[test]
fn the_stored_run_on_many_terms_opens_with_the_five_criteria_and_names_the_score_left_out() {
    let run = Run::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../results/many-terms/sealed")).unwrap();
    let report = run.report().unwrap();
    let verdict = report.verdict.as_ref().unwrap();
    let equivalence = verdict.equivalence.as_ref().unwrap();
    assert_eq!(
        (verdict.result, verdict.failed.len(), equivalence.result),
        ("not_confirmed", 5, "equivalent")
    );
    let text = report.to_string();
    assert!(text.lines().next().unwrap().contains("not_confirmed"), "{text}");
    assert!(text.contains("variogram inside (would fail)"), "{text}");
}
