use elsewise_learners::{QUERIES, Trial};
use tempfile::{TempDir, tempdir};

use super::*;
use crate::preflight::Preflight;
use crate::world::{Control, Family, Size};

pub(super) const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

pub(super) fn tiny(family: Family) -> Plan {
    Plan { family, ..Plan::tiny() }
}

pub(super) fn runtime() -> Runtime {
    Runtime::new(Some(1)).unwrap()
}

pub(super) fn cell(name: &str) -> Cell {
    name.parse().unwrap()
}

pub(super) fn develop(plan: &Plan) -> (TempDir, Run) {
    let folder = tempdir().unwrap();
    let run = Run::develop(&folder, plan).unwrap();
    (folder, run)
}

/// The published development run of the first protocol, with no cell done and a plan that takes no time.
pub(crate) fn stored_first_run(plan: &Plan) -> (TempDir, Run) {
    let published = Run::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../results/development")).unwrap();
    let protocol = Protocol {
        plan: plan.clone(),
        software: env!("CARGO_PKG_VERSION").into(),
        ..published.protocol().clone()
    };
    let folder = tempdir().unwrap();
    store::write(&folder.path().join(PROTOCOL), &protocol).unwrap();
    let run = Run::open(&folder).unwrap();
    (folder, run)
}

pub(super) fn finish(run: &Run) {
    for cell in run.protocol().cells() {
        run.run_cell(&cell, &runtime()).unwrap();
    }
}

pub(super) fn refusal<T: std::fmt::Debug>(result: Result<T>) -> String {
    result.unwrap_err().to_string()
}

fn replace_in(path: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains(old));
    fs::write(path, text.replace(old, new)).unwrap();
}

#[test]
fn garbage_behind_the_scoring_door_changes_no_byte_of_a_model_or_a_draw() {
    let (_folder, run) = stored_first_run(&Plan::tiny());
    let (task, mut spoiled) = (run.task(1, Control::Main).unwrap(), run.task(1, Control::Main).unwrap());
    spoiled.sealed.answers.fill([1e6; QUERIES]);
    spoiled.sealed.hidden.clear();
    for learner in run.protocol().widths.keys() {
        let cell = cell(&format!("1.main.{learner}"));
        let [honest, garbage] = [&task, &spoiled].map(|task| {
            let scored = run.open_answers(run.lock(&cell, task, &runtime()).unwrap(), task).unwrap();
            fs::remove_file(run.result_path(&cell)).unwrap();
            scored
        });
        assert!(honest.lock.model.is_some() && honest.lock.draws.len() == 2);
        assert_eq!(honest.lock, garbage.lock);
        assert_ne!(honest.scores, garbage.scores);
    }
}

#[test]
fn nothing_is_scored_before_its_lock_or_after_a_change() {
    let (folder, run) = develop(&tiny(Family::FewTerms));
    let unit = cell("1.main.unit");
    assert!(refusal(run.score_cell(&unit)).contains("not locked"));
    run.lock_cell(&unit, &runtime()).unwrap();
    for path in
        [run.model_path(&unit), run.draws_path(&unit, Sight::Blind), run.draws_path(&unit, Sight::Informed)]
    {
        let locked = fs::read(&path).unwrap();
        fs::write(&path, [&[locked[0] ^ 1], &locked[1..]].concat()).unwrap();
        assert!(refusal(run.score_cell(&unit)).contains("changed after it was locked"));
        assert!(run.finished_cells().unwrap().is_empty());
        fs::write(&path, locked).unwrap();
    }
    assert!(run.score_cell(&unit).unwrap());
    assert!(!run.run_cell(&unit, &runtime()).unwrap());

    replace_in(&folder.path().join(PROTOCOL), "\"least_wins\": 0.9", "\"least_wins\": 0.5");
    assert!(refusal(Run::open(&folder)).contains("changed after it was locked"));
}

#[test]
fn every_learner_is_within_a_few_percent_of_the_full_budget() {
    let mut plan = Plan::tiny();
    plan.budget = Plan::full().budget;
    (plan.budget.members, plan.budget.epochs, plan.budget.particles) = (1, 1, 2);
    (plan.size.validation, plan.budget.trials) = (20, Plan::tiny().budget.trials);
    let first = stored_first_run(&plan);
    let on_one_fit = develop(&Plan { family: Family::ManyTerms, ..plan.clone() });
    for (_folder, run) in [first, on_one_fit] {
        finish(&run);
        let learners = run.report().unwrap().learners;
        assert_eq!(learners.len(), run.protocol().widths.len());
        for fit in learners {
            assert!((fit.parameters as f64 / plan.budget.parameters as f64 - 1.0).abs() < 0.03, "{fit:?}");
        }
    }
}

#[test]
fn a_run_of_the_first_protocol_is_checked_but_neither_started_nor_frozen() {
    let (folder, stored) = stored_first_run(&Plan::tiny());
    finish(&stored);
    assert!(stored.report().unwrap().problems.is_empty());
    assert!(stored.rerun_cell(&cell("1.main.latent"), &runtime()).unwrap().same_bytes);

    let new = folder.path().join("new");
    assert!(refusal(Run::develop(&new, &Plan::tiny())).contains("name a family"));
    assert!(refusal(stored.freeze(&new, 1)).contains("name a family"));
    assert!(!new.exists());
}

#[test]
fn freezing_fixes_the_trial_that_development_found_best() {
    let mut plan = tiny(Family::FewTerms);
    let useful = plan.budget.trials[0];
    // With enough rows that learning beats standing still.
    (plan.size.train, plan.size.validation, plan.budget.epochs) = (2000, 400, 10);
    plan.budget.trials = vec![Trial { learning_rate: 1e-9, ..useful }, useful];
    let (folder, development) = develop(&plan);
    finish(&development);
    let passing = |seed, _: &Size| Preflight { seed, passed: true, gates: Vec::new(), winnability: None };
    let run = development.freeze_after(&folder.path().join("frozen"), 1, passing).unwrap();
    run.seal(COMMIT).unwrap();
    let unit = cell("1.main.unit");
    run.run_cell(&unit, &runtime()).unwrap();
    let [tuned, fixed] =
        [development, run].map(|run| run.scored(&unit).unwrap().unwrap().lock.fit.unwrap().summary);
    assert!(tuned.tuning[1] > tuned.tuning[0] && tuned.trial == useful, "{tuned:?}");
    assert!(fixed.tuning.is_empty() && fixed.trial == useful, "{fixed:?}");
}

#[test]
fn only_a_complete_frozen_run_gives_a_verdict() {
    let (folder, development) = stored_first_run(&Plan::tiny());
    finish(&development);
    assert_eq!(development.report().unwrap().verdict, None);

    let out = folder.path().join("frozen");
    let failing = |seed, _: &Size| Preflight { seed, passed: false, gates: Vec::new(), winnability: None };
    assert!(refusal(development.freeze_after(&out, 1, failing)).contains("a gate failed") && !out.exists());
    let passing = |seed, _: &Size| Preflight { seed, passed: true, gates: Vec::new(), winnability: None };
    let run = development.freeze_after(&out, 1, passing).unwrap();
    assert!(run.report().unwrap().seeds.is_empty());

    run.seal(COMMIT).unwrap();
    finish(&run);
    let report = run.report().unwrap();
    assert!(report.verdict.is_some(), "{report}");
    assert_eq!((report.seeds.len(), report.comparisons.len(), report.controls.len()), (10, 24, 9));
    // With next to no data a rival's update nearly always does harm in some world, which forbids a win.
    let unsound =
        report.soundness.iter().find(|check| !check.passed && ["gp", "latent"].contains(&&*check.name));
    let failed = &report.verdict.as_ref().unwrap().failed;
    assert!(unsound.is_none_or(|check| {
        failed.last().unwrap().failures.concat().contains(&format!("of {}", check.name))
    }));
    assert!(report.seeds.iter().all(|seed| !DEVELOPMENT_SEEDS.contains(seed)));

    // The twin's public side is the main world's, and a blind row cannot notice a permuted outcome.
    for learner in report.choices.unwrap().eligible() {
        let [main, twin, permuted] = ["main", "twin", "permuted"]
            .map(|control| run.scored(&cell(&format!("1.{control}.{learner}"))).unwrap().unwrap());
        assert!(twin.lock.draws == main.lock.draws && twin.scores != main.scores);
        assert_eq!(permuted.lock.draws[&Sight::Blind], main.lock.draws[&Sight::Blind]);
        assert_ne!(permuted.lock.draws[&Sight::Informed], main.lock.draws[&Sight::Informed]);
    }

    let (gp, path) = (cell("1.main.gp"), run.result_path(&cell("1.main.gp")));
    let withheld = |cause: &str| {
        let report = run.report().unwrap();
        assert!(
            report.verdict.is_none() && report.problems.concat().contains(cause),
            "{:?}",
            report.problems
        );
    };
    replace_in(&path, "\"crps\": ", "\"crps\": -");
    withheld("changed after it was locked");
    fs::copy(development.result_path(&gp), &path).unwrap();
    withheld("belongs to another protocol");
    fs::copy(run.result_path(&cell("2.main.gp")), &path).unwrap();
    withheld("holds cell 2.main.gp");
    fs::remove_file(&path).unwrap();
    withheld("no result for 1 of");

    // The JSON files are all that a run needs to go on.
    fs::remove_dir_all(out.join("models")).unwrap();
    finish(&Run::open(&out).unwrap());
    assert_eq!(run.report().unwrap().verdict, report.verdict);

    fs::remove_file(out.join("seeds.json")).unwrap();
    assert!(refusal(run.public_tables(1, Control::Main)).contains("seeds are drawn only once"));
}
