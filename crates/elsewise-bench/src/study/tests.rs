use std::fs;

use elsewise::{Column, Event, Mechanism, Query};
use nalgebra::DMatrix;

use super::cell::Measures;
use super::kind::{Form, Tails};
use super::split::Call;
use super::world::{Region, World};
use super::*;
use crate::command::tests::{bench, results};
use crate::moments::{Moments, mean};
use crate::world::Stream;

#[test]
fn slopes_have_the_rank_that_the_world_claims() {
    let (plan, mut stream) = (Plan::tiny(), Stream::new(1, "test", 0));
    for kind in Kind::ALL {
        let world = World::new(&plan, kind, 1);
        let units: Vec<Vec<f64>> = (0..100).map(|_| stream.normals(plan.columns)).collect();
        let mut slope = |unit: usize, column: usize| {
            let mut at = |step: f64| {
                let action: Vec<f64> =
                    (0..plan.columns).map(|other| step * f64::from(other == column)).collect();
                world.respond(&units[unit], &action, &mut stream).0
            };
            at(1.0) - at(0.0)
        };
        let differences =
            DMatrix::from_fn(100, plan.columns, |unit, column| slope(unit, column) - slope(0, column));
        let spectrum = (differences.transpose() * differences).symmetric_eigen().eigenvalues;
        let rank = spectrum.iter().filter(|&&value| value > 1e-6).count();
        assert_eq!(rank, if kind.low_rank { plan.true_rank } else { plan.columns });
    }
}

#[test]
fn outcomes_centre_on_their_locations_and_held_out_actions_are_never_seen() {
    for kind in Kind::ALL {
        for region in Region::ALL {
            let records = World::new(&Plan::tiny(), kind, 2).records("test", region, 4000).unwrap();
            let numbers = |name| match records.table.column(name) {
                Ok(Column::Numbers(values)) => values,
                other => panic!("{other:?}"),
            };
            assert!(numbers("x2").iter().all(|&x| (x > 0.0) == (region == Region::HeldOut)));
            let misses: Vec<f64> =
                numbers("y").iter().zip(&records.locations).map(|(y, centre)| y - centre).collect();
            let moments = Moments::from_iter(misses.iter().copied());
            assert!(moments.mean().abs() < 4.0 * moments.standard_error());
            let kurtosis = mean(misses.iter().map(|miss| miss.powi(4))) / moments.variance().powi(2);
            assert_eq!(kurtosis > 6.0, kind.tails == Tails::Heavy, "{kind}: {kurtosis}");
        }
    }
}

/// Ten seeds in which each measure is `score(cell)`, plus a seed's own level and a little noise.
fn findings_of(score: fn(&Cell) -> f64) -> Findings {
    let mut stream = Stream::new(3, "test", 0);
    let mut outcome = |cell: Cell| {
        let [location_error, nll, crps] =
            [(); 3].map(|()| score(&cell) + cell.seed as f64 + 0.01 * stream.normal());
        let measures = Measures { location_error, nll, crps, coverage: 0.9, bounded: None };
        Outcome { parameters: 1, penalty: 1.0, seen: measures, held_out: measures }
    };
    let seeds =
        (1..=10).map(|seed| Cell::paired(false, Kind::ALL[0], seed).map(&mut outcome).collect()).collect();
    Findings::new(Plan::tiny(), 10, &[(Kind::ALL[0], seeds)])
}

#[test]
fn a_tie_between_bilinear_and_low_rank_is_called_a_tie() {
    let findings =
        findings_of(|cell| f64::from(matches!(cell.model, Mechanism::Direct | Mechanism::Varying)));
    assert_eq!(
        findings.results[0].finding,
        "Low rank helps, and no gain from latent units was found. Here the unit factorisation ties in all three measures; low rank helps in \
         all three measures; the Cauchy objective ties in all three measures."
    );
    assert!(findings_of(|_| 0.0).results[0].finding.starts_with("Neither"));
}

#[test]
fn the_parts_recover_planted_gains_and_add_up_to_the_total() {
    let findings = findings_of(|cell| {
        let of_model =
            [4.0, 3.0, 2.5, 2.25][cell::MODELS.iter().position(|&model| model == cell.model).unwrap()];
        of_model + 0.1 * f64::from(cell.likelihood == Event::Cauchy)
    });
    let gains: Vec<_> = findings.results[0].gains.iter().map(|gains| gains.nll).collect();
    for (gain, planted) in gains.iter().zip([1.0, 0.5, 0.25, -0.1, 1.65]) {
        assert!((gain.mean - planted).abs() < gain.margin.unwrap() && gain.margin.unwrap() < 0.03);
        assert_eq!(gain.call, if planted > 0.0 { Call::Helps } else { Call::Hurts });
    }
    assert!((gains[..4].iter().map(|gain| gain.mean).sum::<f64>() - gains[4].mean).abs() < 1e-12);
    assert!(findings.results[0].finding.starts_with("Both"));
}

#[test]
fn models_get_matched_budgets_and_structure_pays_where_the_world_has_it() {
    let (plan, runtime) =
        (Plan { epochs: 60, penalties: vec![4.0], ..Plan::small() }, Runtime::new(Some(1)).unwrap());
    let outcomes: Vec<Outcome> =
        Cell::paired(false, Kind::ALL[0], 1).take(4).map(|cell| cell.run(&plan, &runtime).unwrap()).collect();
    let [direct, varying, low_rank, bilinear] = &outcomes[..] else { unreachable!() };
    let budget = bilinear.parameters;
    assert!(
        outcomes.iter().all(|one| (budget..budget + budget / 12).contains(&one.parameters)),
        "{outcomes:?}"
    );
    assert!(low_rank.held_out.location_error < varying.held_out.location_error, "{outcomes:?}");
    assert!(bilinear.held_out.crps < direct.held_out.crps, "{outcomes:?}");
}

#[test]
fn shards_and_interruptions_change_no_byte_of_the_study() {
    let root = tempfile::tempdir().unwrap();
    let study = |line: &str| bench(&root, &format!("study {line} --seeds 1 --quiet")).map(|(text, _)| text);
    let whole = study("@/whole --size tiny --threads 1").unwrap();
    assert!(whole.contains("Undecided") && !whole.contains("Unfinished"), "{whole}");

    study("@/parts --size tiny --shard 2/3").unwrap();
    assert!(study("@/parts --report-only").unwrap().contains("Unfinished"));
    assert_eq!(study("@/parts --size tiny --threads 2").unwrap(), whole);
    assert_eq!(results(&root.path().join("parts")), results(&root.path().join("whole")));
    let json: serde_json::Value =
        serde_json::from_str(&study("@/parts --report-only --json").unwrap()).unwrap();
    assert_eq!(json["results"].as_array().unwrap().len(), 8);

    assert!(study("@/parts --size small").unwrap_err().to_string().contains("200 training units"));
    assert!(study("@/nowhere --report-only").unwrap_err().to_string().contains("start the study"));
    assert!(
        study("@/parts --size tiny --all-models").unwrap_err().to_string().contains("without --all-models")
    );
    let cells = Study::open(&root.path().join("parts")).unwrap().cells(1);
    let path = |cell: usize| root.path().join(format!("parts/cells/{}.json", cells[cell]));
    fs::copy(path(0), path(1)).unwrap();
    assert!(study("@/parts --report-only").unwrap_err().to_string().contains("another cell"));
}

/// Under a standard Cauchy law, the Brier score at the level p has the mean p(1 − p), and that has the mean 1/6.
#[test]
fn the_bounded_score_is_proper_and_finite_under_cauchy_tails() {
    let score = |scale: f64| {
        let mut stream = Stream::new(1, "test", 0);
        let cdf = |threshold: f64| 0.5 + ((threshold - 3.0) / scale).atan() / std::f64::consts::PI;
        mean((0..40_000).map(|_| cell::bounded_score(cdf, 3.0, 3.0 + stream.normal() / stream.normal())))
    };
    assert!((score(1.0) - 1.0 / 6.0).abs() < 0.002 && score(1.0) < score(0.8).min(score(1.25)));
}

#[test]
fn the_survey_finds_gains_under_the_noise_that_they_were_planted_in() {
    let (world, mut stream) = (Kind::OF_EVERY_TAIL[2], Stream::new(3, "test", 0));
    let mut outcome = |cell: Cell| {
        let planted = f64::from((cell.model, cell.likelihood) == (Mechanism::Bilinear, Event::Laplace));
        let bounded = Some(cell.seed as f64 - planted + 0.01 * stream.normal());
        let measures = Measures { location_error: 0.0, nll: 1e9, crps: 1e9, coverage: 0.9, bounded };
        Outcome { parameters: 1, penalty: 1.0, seen: measures, held_out: measures }
    };
    let seeds = (1..=10).map(|seed| Cell::paired(true, world, seed).map(&mut outcome).collect()).collect();
    let results = Survey::new(Plan::tiny(), 10, &[(world, seeds)]).results;
    assert_eq!(
        results[1].finding,
        "The lowest score is that of bilinear. Here a linear response ties; low rank ties; the unit factorisation helps; \
         this noise in place of the Gaussian helps."
    );
    assert!(
        !results[2].finding.contains("helps")
            && results[2].arms.iter().all(|arm| arm.nll.or(arm.crps).is_none())
    );
}

#[test]
fn all_nine_models_run_under_every_noise_and_cauchy_tails() {
    let (plan, runtime) =
        (Plan { all_models: true, penalties: vec![1.0], ..Plan::tiny() }, Runtime::new(Some(1)).unwrap());
    for cell in Cell::paired(true, Kind::OF_EVERY_TAIL[2], 1) {
        let score = cell.run(&plan, &runtime).unwrap().held_out.bounded.unwrap();
        assert!((0.1..0.5).contains(&score), "{cell}: {score}");
    }
}

#[test]
fn every_world_of_the_other_axes_puts_half_its_outcomes_above_their_locations() {
    for kind in axes::WORLDS {
        let records = World::new(&Plan::tiny(), kind, 2).records("test", Region::Seen, 1500).unwrap();
        let pairs = records.outcomes.iter().zip(&records.locations);
        let above = mean(pairs.map(|(outcome, location)| f64::from(outcome > location)));
        assert!((above - 0.5).abs() < 0.045, "{kind}: {above}");
        assert_eq!(records.table.column("o1").is_err(), kind.own_evidence);
    }
}

#[test]
fn a_curve_in_the_dose_gains_only_where_the_world_has_one() {
    let (plan, runtime) = (Plan { penalties: vec![1.0], ..Plan::small() }, Runtime::new(Some(1)).unwrap());
    let gain = |form: Form| {
        let cells = axes::cells(Kind::of(form), 1);
        let crps = |query: Query| {
            let cell = cells.iter().find(|cell| cell.query == Some(query)).unwrap();
            cell.run(&plan, &runtime).unwrap().held_out.crps
        };
        (crps(Query::Prediction) / crps(Query::Dose)).ln()
    };
    assert!(gain(Form::PeakedDose) > 0.2 && gain(Form::StraightDose) < 0.05);
}
