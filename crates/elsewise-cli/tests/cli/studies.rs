//! Panels, instruments and cutoffs through every command.

use elsewise_report::checks::{assert_is_sound, assert_shows};

use crate::folder::{Folder, numbers};

const PRISONS: &str = "prisons.csv --outcome prisoners --action expanded --id state --time year";
const INCENTIVES: &str =
    "incentives.csv --outcome age --action collected --instrument offered --ignore amount --cluster village";
const TRANSFERS: &str = "transfers.csv --outcome support --action paid --running income --cutoff 0";

/// With the example table that a call starts with, and what `analyze` makes of it in `out`.
fn analysed(call: &str) -> Folder {
    let (folder, name) = (Folder::new(), call.split(' ').next().unwrap());
    folder
        .write(name, std::fs::read(format!("{}/../../examples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap());
    folder.run(&format!("analyze {call} --out out"));
    folder
}

fn page(folder: &Folder) -> String {
    let page = String::from_utf8(folder.read("out/report.html")).unwrap();
    assert_is_sound(&page);
    assert!(!page.contains("no hidden confounding"));
    page
}

#[test]
fn a_panel_s_model_gives_the_paths_and_the_average_of_its_study() {
    let folder = analysed(PRISONS);
    let paths = folder.run("whatif out/model prisons.csv --set expanded=0");
    assert_eq!(
        paths.header(),
        "state,year,expanded,mean,median,q0.05,q0.95,in_support,median_low,median_high"
    );
    assert_eq!(paths.out.as_bytes(), folder.read("out/answers.csv"));

    let study = folder.run(&format!("estimate {PRISONS} --json")).json();
    let seen = numbers(&folder.read("prisons.csv"), "prisoners");
    let gaps: f64 = seen.iter().zip(paths.numbers("mean")).map(|(seen, untreated)| seen - untreated).sum();
    assert!((gaps / 8.0 - study["averages"][0]["estimate"].as_f64().unwrap()).abs() < 1e-6);

    folder.run(&format!("fit {PRISONS} --out m"));
    assert_eq!(folder.read("m"), folder.read("out/model"));
    let effect =
        folder.run("effect m prisons.csv --from expanded=0 --to expanded=1 --json --out each.csv").json();
    assert_eq!(effect["averages"][0]["interval"], study["averages"][0]["interval"]);
    assert_eq!(numbers(&folder.read("each.csv"), "mean").iter().filter(|effect| !effect.is_nan()).count(), 8);
    assert!(!String::from_utf8_lossy(&folder.read("m")).contains("Texas"));
    assert_eq!(folder.run("inspect m --json").json()["design"], "panel");
}

#[test]
fn each_report_has_its_design_s_pictures_and_says_for_whom_it_speaks() {
    let designs = [
        (
            PRISONS,
            [
                "over the treated units' treated periods",
                "had they stayed untreated",
                "Weight in the untreated path",
            ],
        ),
        (INCENTIVES, ["among the compliers", "Intention to treat", "Whom does it move?"]),
        (
            TRANSFERS,
            ["among the units at income = 0", "the smooth curve on each side", "Does the bandwidth matter?"],
        ),
    ];
    for (call, phrases) in designs {
        let page = page(&analysed(call));
        phrases.into_iter().for_each(|phrase| assert_shows(&page, phrase));
    }
}

#[test]
fn a_finding_is_worded_as_a_difference_or_as_a_ratio() {
    let folder = analysed(PRISONS);
    for (flags, words) in [("", "raises prisoners by 1"), ("--ratio", "multiplies prisoners by 1.")] {
        let found = folder.run(&format!("analyze {PRISONS} {flags} --out other --json")).json();
        let finding = found["finding"].as_str().unwrap();
        assert!(finding.starts_with(&format!("Changing expanded from 0 to 1 {words}")), "{finding}");
    }
}

#[test]
fn a_withheld_study_draws_no_untreated_path_and_names_stay_text() {
    let folder = Folder::new();
    let row = |at: i32| {
        let (unit, t) = (at / 8, at % 8);
        let y = f64::from(t * (unit % 2)) + f64::from(at * at).sin();
        format!("{unit},<b>{t},{},{y}\n", i32::from(unit % 2 == 1 && t > 4))
    };
    folder.write("t.csv", format!("unit,t,a,<script>\n{}", String::from_iter((0..480).map(row))));
    folder.run("analyze t.csv --outcome=<script> --action a --id unit --time t --out out");
    let page = page(&folder);
    assert_shows(&page, "This table cannot tell the effect");
    assert_shows(&page, "<b>0");
    let answers = numbers(&folder.read("out/answers.csv"), "mean");
    assert_eq!(answers.iter().filter(|mean| mean.is_nan()).count(), 30 * 3);
}

#[test]
fn no_command_falls_back_on_no_hidden_confounding() {
    let folder = analysed(TRANSFERS);
    let ends = "--from paid=0 --to paid=1";
    let calls = [
        ("predict", ""),
        ("curve", ""),
        ("evaluate", ""),
        ("explain", ""),
        ("best", "--set paid=0,1"),
        ("balance", ends),
        ("sensitivity", ends),
    ];
    for (command, flags) in calls {
        folder.refuses(
            &format!("{command} out/model transfers.csv {flags}"),
            &["would assume that nothing hidden drove"],
        );
    }
    folder.refuses("whatif out/model transfers.csv --set paid=0", &["tells an average"]);
    folder.refuses("policy out/model transfers.csv", &["which this design does not tell"]);
    folder.refuses(&format!("heterogeneity out/model transfers.csv {ends}"), &["cannot rank units", "--by"]);
    folder.refuses(&format!("compare {TRANSFERS}"), &["nothing hidden"]);
    folder.refuses(&format!("analyze {TRANSFERS} --budget 20% --out other"), &["no policy"]);
}

#[test]
fn an_instrument_s_policy_chooses_the_offer() {
    let folder = analysed(INCENTIVES);
    let policy =
        folder.run("policy out/model incentives.csv --out -").says(&["this policy chooses 'offered'"]);
    assert!(policy.header().contains("offered"));
    folder.refuses("policy out/model incentives.csv --set collected=0,1", &["chooses who gets 'offered'"]);
}
