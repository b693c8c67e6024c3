use std::collections::BTreeMap;

use clap::Parser;

use super::*;
use crate::world::Family;

#[derive(Parser)]
struct Line {
    #[command(subcommand)]
    command: Command,
}

/// Runs a command line in which `@` stands for `folder`.
pub(crate) fn bench(folder: impl AsRef<Path>, line: &str) -> Result<(String, bool)> {
    let words = line.split(' ').map(|word| word.replace('@', folder.as_ref().to_str().unwrap()));
    let parsed = Line::try_parse_from(["bench".to_owned()].into_iter().chain(words));
    let (command, mut out) = (parsed.map_err(|error| Error::Input(error.to_string()))?.command, Vec::new());
    let passed = run(command, &mut out)?;
    Ok((String::from_utf8(out).unwrap(), passed))
}

pub(crate) fn results(folder: &Path) -> BTreeMap<std::ffi::OsString, Vec<u8>> {
    let entries = fs::read_dir(folder.join("cells")).unwrap().map(|entry| entry.unwrap());
    entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
}

#[test]
fn shards_threads_and_interruptions_change_no_byte_of_a_result() {
    let root = tempfile::tempdir().unwrap();
    let (report, _) =
        bench(&root, "develop @/plain --family few-terms --size tiny --threads 1 --quiet").unwrap();
    assert!(report.contains("No verdict: these are the development seeds."), "{report}");

    for shard in ["2/3", "3/3", "1/3"] {
        bench(
            &root,
            &format!("develop @/shards --family few-terms --size tiny --shard {shard} --threads 2 --quiet"),
        )
        .unwrap();
    }

    // Stopped with one cell scored, one locked, and one whose lock was not yet written.
    bench(&root, "develop @/resumed --family few-terms --size tiny --cell 1.main.towers+gp --quiet").unwrap();
    bench(&root, "run @/resumed --cell 1.main.unit,1.main.towers+latent --lock-only --quiet").unwrap();
    fs::remove_file(root.path().join("resumed/locks/1.main.towers+latent.json")).unwrap();
    let (listing, _) = bench(&root, "cells @/resumed").unwrap();
    for line in ["1.main.unit\tlocked\n", "1.main.towers+gp\tscored\n1.main.towers+latent\topen\n"] {
        assert!(listing.contains(line), "{listing}");
    }
    bench(&root, "run @/resumed --quiet").unwrap();

    let plain = results(&root.path().join("plain"));
    assert_eq!(plain.len(), 11);
    for other in ["shards", "resumed"] {
        assert!(results(&root.path().join(other)) == plain, "{other}");
        assert_eq!(bench(&root, &format!("report @/{other} --html @/page.html")).unwrap().0, report);
    }
    let page = crate::page::bench_html(&Run::open(root.path().join("plain")).unwrap().report().unwrap());
    assert!(fs::read_to_string(root.path().join("page.html")).unwrap() == page);
    let (text, same) = bench(&root, "rerun @/plain 1.main.towers+latent").unwrap();
    assert!(same && text.contains("the same bytes"), "{text}");
}

#[test]
fn an_outside_model_is_exported_to_locked_and_scored() {
    let root = tempfile::tempdir().unwrap();
    bench(&root, "develop @/run --family few-terms --size tiny --plan-only").unwrap();
    bench(&root, "export @/run --out @/public").unwrap();
    let text = |name: &str| fs::read_to_string(root.path().join("public").join(name)).unwrap();
    let terms: serde_json::Value = serde_json::from_str(&text("contract.json")).unwrap();
    let Size { train, test, draws, .. } = Plan::tiny().size;
    let expected = serde_json::json!({
        "loading": [0.5, 1.0], "obs_noise": 0.15, "units": test, "draws": draws, "queries": 32
    });
    assert_eq!(terms, expected);
    assert_eq!(
        (text("train.csv").lines().count(), text("queries.csv").lines().count()),
        (1 + train, 1 + 32 * test)
    );
    assert!(text("queries.csv").lines().next().unwrap().ends_with("action8"));

    let zeros = vec![0; 4 * test * draws * 32];
    let submit = |name: &str, bytes: &[u8]| {
        fs::write(root.path().join("draws"), bytes).unwrap();
        bench(&root, &format!("submit @/run --name {name} --informed @/draws"))
            .map_err(|error| error.to_string())
    };
    assert!(submit("zero", &zeros[4..]).unwrap_err().contains("the draws end within unit"));
    assert!(submit("zero", &[&zeros[..], &[0]].concat()).unwrap_err().contains("past the last unit"));
    assert!(submit("zero", &[&f32::NAN.to_le_bytes(), &zeros[4..]].concat()).unwrap_err().contains("is NaN"));
    assert!(submit("cnp", &zeros).unwrap_err().contains("ineligible"));
    assert!(submit("unit", &zeros).unwrap_err().contains("built-in"));
    assert!(submit("a/b", &zeros).unwrap_err().contains("cannot name a model"));
    submit("zero", &zeros).unwrap();
    assert!(submit("zero", &zeros).unwrap_err().contains("cannot be replaced"));

    let rows = || Run::open(root.path().join("run")).unwrap().report().unwrap().rows;
    assert!(rows().is_empty());
    bench(&root, "score @/run --quiet").unwrap();
    // The CRPS of a point is its distance from the answer.
    let answers = World::new(1, Control::Main.recipe(Family::FewTerms)).test(test).1.answers;
    let distance = crate::moments::mean(answers.as_flattened().iter().map(|answer| answer.abs()));
    assert!((rows()[0].scores.all.crps - distance).abs() < 1e-12);
}

#[test]
fn wrong_calls_name_their_cause() {
    let root = tempfile::tempdir().unwrap();
    bench(&root, "develop @/run --family few-terms --size tiny --plan-only").unwrap();
    fs::write(root.path().join("typo.json"), r#"{"budget": {"epoch": 3}}"#).unwrap();
    fs::write(root.path().join("few.json"), r#"{"size": {"draws": 1}}"#).unwrap();
    for (line, cause) in [
        ("develop @/new --size tiny", "name a family"),
        ("develop @/new --family first", "name a family"),
        ("run @/nothing", "holds no protocol.json"),
        ("run @/run --shard 0/4", "I from 1 to N"),
        ("run @/run --cell 2.main.unit", "has no cell 2.main.unit"),
        ("run @/run --cell 1.main.direct-ex-post", "ineligible"),
        ("develop @/run --family few-terms --size tiny --control-worlds 1", "holds another protocol"),
        ("develop @/new --family few-terms --plan @/typo.json", "unknown field `epoch`"),
        ("develop @/new --family few-terms --plan @/few.json", "draws must be between 2 and"),
        ("freeze @/run --out @/frozen", "development is not finished"),
        ("export @/run --world 2 --out @/public", "there is no world 2"),
    ] {
        let found = bench(&root, line);
        assert!(matches!(&found, Err(Error::Input(message)) if message.contains(cause)), "{line}: {found:?}");
    }
}

#[test]
fn a_network_that_sees_its_target_copies_it() {
    let world = World::new(1, Recipe::MAIN);
    let training = world.training(&Size::SMALL, Control::Main.contract());
    let found = identity_shortcut(&training, &world.test(50).0, &Runtime::new(Some(1)).unwrap()).unwrap();
    assert!(found.distance_to_seen < 0.05 * found.outcome_spread, "{found}");
}
