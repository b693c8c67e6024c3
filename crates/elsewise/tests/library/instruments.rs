//! Instruments, on tables in which something hidden drove the action.

use elsewise::{
    CheckName, Column, Details, Estimation, Estimator, InstrumentDetails, Roles, Settings, Study, StudyModel,
    Table,
};

use crate::tools::*;

fn declare(roles: &mut Roles) {
    roles.instruments = vec!["z".into()];
}

fn study(table: &Table) -> Study {
    try_estimate(table, declare, |_| ()).unwrap()
}

fn details(study: &Study) -> &InstrumentDetails {
    let Some(Details::Instrument(details)) = &study.details else { panic!("no instrument") };
    details
}

/// A fifth always take the action, and a `share` of all comply. `gain` is the effect, given x and the offer.
fn offers(rows: usize, seed: u64, share: f64, gain: impl Fn(f64, f64, f64) -> f64) -> Table {
    simulate(rows, seed, ["x", "z", "a", "y"], |rng| {
        let (x, z, hidden) = (rng.normal(), rng.coin(0.5), rng.uniform());
        let a = f64::from(hidden < 0.2 + share * z);
        [x, z, a, x - 3.0 * hidden + gain(x, z, a) + 0.5 * rng.normal()]
    })
}

/// The instrument and the outcome both follow a curve of x.
fn doses(rows: usize, seed: u64, effect: f64) -> Table {
    simulate(rows, seed, ["x", "z", "a", "y"], |rng| {
        let (x, hidden) = (rng.normal(), rng.normal());
        let z = x * x + rng.normal();
        let a = z + hidden + rng.normal();
        [x, z, a, effect * a + x * x + hidden]
    })
}

#[test]
fn an_offer_tells_the_effect_among_compliers_with_both_stages() {
    let table = offers(4000, 1, 0.5, |_, _, a| 2.0 * a);
    let found = study(&table);
    assert!(covers(&found.averages[0], 2.0), "{found}");
    let InstrumentDetails { first_stage, intention_to_treat, compliers, .. } = details(&found);
    assert_near(first_stage.estimate.unwrap(), 0.5, 0.04);
    assert_near(
        intention_to_treat.estimate.unwrap() / first_stage.estimate.unwrap(),
        found.averages[0].estimate,
        1e-9,
    );
    let shares = [compliers.share, compliers.always_takers, compliers.never_takers].map(Option::unwrap);
    assert_all_near(&shares, &[0.5, 0.2, 0.3], 0.04);
}

#[test]
fn two_stages_with_no_evidence_are_the_ratio_of_two_covariances() {
    let table = doses(500, 2, 1.0);
    let [z, a, y] = ["z", "a", "y"].map(|name| numbers(&table, name));
    let design =
        |roles: &mut Roles| (roles.instruments, roles.evidence) = (vec!["z".into()], Some(Vec::new()));
    let found = try_estimate(&table, design, |asked| asked.estimator = Estimator::TwoStage).unwrap();
    assert_near(found.averages[0].estimate, covariance(&z, &y) / covariance(&z, &a), 1e-6);
}

#[test]
fn a_placebo_is_covered_where_the_instrument_is_valid_only_given_a_curve() {
    assert!(coverage(60, 0.0, |seed| study(&doses(600, seed, 0.0))) >= 0.88);
    assert!(!covers(&study(&doses(600, 0, 0.0)).others[0], 0.0));
}

#[test]
fn a_weak_offer_gets_an_interval_that_covers_or_none() {
    let found =
        Vec::from_iter((0..60).map(|seed| study(&offers(400, seed, 0.08, |_, _, a| a)).averages.remove(0)));
    let (withheld, given): (Vec<_>, Vec<_>) =
        found.iter().partition(|one| one.withheld == Some(CheckName::WeakInstrument));
    assert!(withheld.len() >= 15 && given.len() >= 15, "{} are withheld", withheld.len());
    assert!(given.iter().filter(|one| !covers(one, 1.0)).count() <= 5);
}

#[test]
fn many_weak_instruments_bring_no_bias() {
    let of_seed = |seed| {
        let table = simulate(3000, seed, ["z", "a", "y"], |rng| {
            let (judge, hidden) = ((100.0 * rng.uniform()).floor(), rng.normal());
            let a = 0.3 * (judge % 2.0 - 0.5).signum() + hidden;
            [judge, a, a + hidden + 0.3 * rng.normal()]
        });
        let judges = numbers(&table, "z").into_iter().map(|judge| Some(format!("judge {judge}")));
        study(&with_column(&table, "z", Column::Labels(judges.collect())))
    };
    assert!(coverage(40, 1.0, of_seed) >= 0.87);
    assert!(!covers(&of_seed(0).others[0], 1.0));
}

#[test]
fn clusters_that_share_their_offer_and_their_shock_widen_the_interval() {
    let of_seed = |seed| {
        let (mut row, mut shock) = (0, 0.0);
        let table = simulate(600, seed, ["village", "z", "a", "y"], |rng| {
            let village = f64::from(row / 20);
            shock = if row % 20 == 0 { rng.normal() } else { shock };
            row += 1;
            let a = rng.coin(0.1 + 0.7 * (village % 2.0));
            [village, village % 2.0, a, a + shock + rng.normal()]
        });
        let design = |roles: &mut Roles| {
            (roles.instruments, roles.cluster) = (vec!["z".into()], Some("village".into()))
        };
        try_estimate(&table, design, |_| ()).unwrap()
    };
    assert!(coverage(60, 1.0, of_seed) >= 0.88);
}

#[test]
fn what_a_table_shows_against_an_instrument_withholds_the_figure() {
    let direct = offers(6000, 3, 0.2, |_, z, a| a + 3.0 * z);
    assert_eq!(study(&direct).averages[0].withheld, Some(CheckName::Exclusion));

    let contrary = simulate(6000, 4, ["x", "z", "a", "y"], |rng| {
        let (x, z) = (rng.normal(), rng.coin(0.5));
        let a = rng.coin(if x > 0.7 { 0.8 - 0.6 * z } else { 0.1 + 0.8 * z });
        [x, z, a, a + rng.normal()]
    });
    assert_eq!(study(&contrary).averages[0].withheld, Some(CheckName::Monotonicity));

    let disagreeing = simulate(2000, 5, ["z", "z2", "a", "y"], |rng| {
        let (one, other) = (rng.normal(), rng.normal());
        let a = one + other + rng.normal();
        [one, other, a, a + other + rng.normal()]
    });
    let both = try_estimate(&disagreeing, |roles| roles.instruments = vec!["z".into(), "z2".into()], |_| ())
        .unwrap();
    assert_eq!(both.averages[0].withheld, Some(CheckName::Overidentification));
}

#[test]
fn an_instrument_that_can_move_nothing_is_refused_with_its_cause() {
    let table = offers(300, 6, 0.5, |_, _, a| a);
    let with = |name: &str, column: &Column| {
        try_estimate(&with_column(&table, name, column.clone()), declare, |_| ())
    };
    assert_refused(with("z", &Column::Numbers(vec![1.0; 300])), "is the same in every row");
    assert_refused(with("z", table.column("a").unwrap()), "is the action 'a' itself");
    let in_levels = with_column(&table, "group", table.column("z").unwrap().clone());
    let design = |roles: &mut Roles| {
        declare(roles);
        (roles.within, roles.cluster) = (vec!["group".into()], Some("id".into()));
    };
    assert_refused(try_estimate(&in_levels, design, |_| ()), "absorb");
}

#[test]
fn its_model_tells_who_gains_among_compliers_and_no_single_unit_s_outcome() {
    let table = offers(6000, 7, 0.5, |x, _, a| a * (1.0 + x));
    let (mut roles, asked) = (roles(&table, &["a"]), Estimation::default());
    declare(&mut roles);
    let (model, _) = StudyModel::fit(&table, &roles, &Settings::default(), &asked, &runtime()).unwrap();
    let found = model.heterogeneity(&table, &asked, &runtime()).unwrap();
    assert!(found.p_value.unwrap() < 0.001 && found.drivers[0].name == "x", "{found}");
    let truth = Vec::from_iter(numbers(&table, "x").iter().map(|x| 1.0 + x));
    assert!(rms_error(&numbers(&found.units, "cate"), &truth) < 0.35);

    assert_refused(model.untreated(&table, &[], &[], &asked, &runtime()), "tells an average");
    assert_refused(
        elsewise::Model::from_bytes(&model.to_bytes().unwrap()),
        "would assume that nothing hidden",
    );
    assert_refused(
        elsewise::fit(&table, &roles, &Settings::default(), &runtime()),
        "assumes that nothing hidden",
    );
}
