//! Difference in differences and synthetic control, on panels whose effect is known.

use elsewise::{
    CheckName, Column, Details, Estimation, Estimator, PanelDetails, Roles, Settings, Study, StudyModel,
    Table,
};

use crate::tools::*;

const NEVER: f64 = 99.0;

/// One unit in one period.
struct Cell {
    unit: f64,
    t: f64,
    /// Standard normal, and the unit's for good.
    x: f64,
    /// The unit's level, the period's, and noise that persists.
    untreated: f64,
}

/// `row` gives the action and the outcome.
fn panel(units: usize, periods: usize, seed: u64, row: impl Fn(&Cell) -> [f64; 2]) -> Table {
    let (mut at, mut x, mut level, mut noise) = (0, 0.0, 0.0, 0.0);
    let table = simulate(units * periods, seed, ["unit", "t", "true x", "a", "y"], |rng| {
        let (unit, t) = ((at / periods) as f64, (at % periods) as f64);
        at += 1;
        if t == 0.0 {
            (x, level, noise) = (rng.normal(), 3.0 * rng.normal(), rng.normal());
        }
        noise = 0.6 * noise + 0.8 * rng.normal();
        let [a, y] = row(&Cell { unit, t, x, untreated: level + t.sin() + noise });
        [unit, t, x, a, y]
    });
    with_column(&table, "id", table.column("unit").unwrap().clone())
}

fn declare(roles: &mut Roles) {
    roles.time = Some("t".into());
    roles.ignore.push("unit".into());
}

fn study(table: &Table) -> Study {
    try_estimate(table, declare, |_| ()).unwrap()
}

fn details(study: &Study) -> &PanelDetails {
    let Some(Details::Panel(details)) = &study.details else { panic!("no panel") };
    details
}

fn model(table: &Table) -> StudyModel {
    let mut roles = roles(table, &["a"]);
    declare(&mut roles);
    let (model, _) =
        StudyModel::fit(table, &roles, &Settings::default(), &Estimation::default(), &runtime()).unwrap();
    StudyModel::from_bytes(&model.to_bytes().unwrap()).unwrap().unwrap()
}

/// A third start in period 3, a third in 6, and the effect grows by one a period: 3.5 on average.
fn staggered(units: usize, seed: u64) -> Table {
    panel(units, 10, seed, |cell| {
        let effect = (cell.t + 1.0 - [3.0, 6.0, NEVER][cell.unit as usize % 3]).max(0.0);
        [f64::from(effect > 0.0), cell.untreated + effect]
    })
}

const STAGGERED_EFFECT: f64 = (28.0 + 10.0) / 11.0;

#[test]
fn two_periods_give_the_difference_of_the_mean_changes() {
    let table = panel(80, 2, 1, |cell| {
        let a = cell.t * f64::from(cell.unit < 30.0);
        [a, cell.untreated + 2.0 * a]
    });
    let changes = Vec::from_iter(numbers(&table, "y").chunks(2).map(|pair| pair[1] - pair[0]));
    let found = study(&table);
    assert!(found.others.len() >= 3);
    for average in found.averages.iter().chain(&found.others) {
        assert_near(average.estimate, mean(&changes[..30]) - mean(&changes[30..]), 1e-8);
    }
}

#[test]
fn a_growing_effect_is_found_in_each_period_and_cohort_where_fixed_effects_miss_it() {
    let found = study(&staggered(600, 1));
    assert!(covers(&found.averages[0], STAGGERED_EFFECT), "{found}");
    assert!(!covers(
        found.others.iter().find(|other| other.estimator == Estimator::Twfe).unwrap(),
        STAGGERED_EFFECT
    ));
    let PanelDetails { events, cohorts, overturning_drift, .. } = details(&found);
    assert_eq!(Vec::from_iter(events.iter().map(|event| event.period)), Vec::from_iter(-6..7));
    for event in events {
        let ((low, high), alone) = (event.band.unwrap(), event.effect.interval.unwrap());
        assert!((low..high).contains(&f64::from((event.period + 1).max(0))), "{event:?}");
        assert!(low < alone.0 && alone.1 < high);
    }
    assert_eq!(
        Vec::from_iter(cohorts.iter().map(|one| (&one.start[..], one.units))),
        [("3", 200), ("6", 200)]
    );
    assert_all_near(&Vec::from_iter(cohorts.iter().filter_map(|one| one.effect.estimate)), &[4.0, 2.5], 0.3);
    // The effect is itself a drift of one a period.
    assert_near(overturning_drift.unwrap(), 1.0, 0.1);
}

#[test]
fn intervals_cover_with_many_treated_units_and_with_one_placebo() {
    assert_near(coverage(150, STAGGERED_EFFECT, |seed| study(&staggered(60, seed))), 0.945, 0.045);
    let lone =
        |seed| panel(30, 16, seed, |cell| [f64::from(cell.unit == 0.0 && cell.t >= 12.0), cell.untreated]);
    assert_near(coverage(100, 0.0, |seed| study(&lone(seed))), 0.945, 0.05);
}

#[test]
fn familiar_estimators_take_a_lone_unit_s_noise_from_the_controls() {
    let lone =
        |seed| panel(40, 6, seed, |cell| [f64::from(cell.unit == 0.0 && cell.t >= 3.0), cell.untreated]);
    for estimator in [Estimator::Twfe, Estimator::Imputation, Estimator::CallawaySantanna] {
        let by_it = |seed| try_estimate(&lone(seed), declare, |asked| asked.estimator = estimator).unwrap();
        assert!(coverage(40, 0.0, by_it) >= 0.85, "{estimator}");
    }
}

#[test]
fn a_lone_unit_is_compared_with_the_controls_that_move_like_it() {
    let table = panel(40, 30, 2, |cell| {
        let a = f64::from(cell.unit == 0.0 && cell.t >= 24.0);
        [a, 0.2 * cell.untreated + f64::from(cell.unit < 8.0) * 6.0 * (cell.t / 4.0).sin() + 3.0 * a]
    });
    let found = study(&table);
    assert_eq!(found.averages[0].estimator, Estimator::GaussianPaths);
    assert_near(found.averages[0].estimate, 3.0, 0.5);
    let PanelDetails { donors, fit_before_start, placebo_error, .. } = details(&found);
    assert!(donors[..5].iter().all(|donor| donor.name.parse::<f64>().unwrap() < 8.0), "{donors:?}");
    assert_near(donors.iter().map(|donor| donor.weight).sum(), 1.0, 1e-9);
    assert!(fit_before_start.unwrap() < 0.5 && placebo_error.unwrap() < 0.5);
}

#[test]
fn diverging_trends_are_withheld_unless_the_evidence_explains_them() {
    let table = panel(400, 8, 3, |cell| {
        let a = f64::from(cell.x + (7.0 * cell.unit).sin() > 0.0 && cell.t >= 5.0);
        [a, cell.untreated + 0.5 * cell.x * cell.t + a]
    });
    let blind = study(&table);
    assert_eq!(blind.averages[0].withheld, Some(CheckName::PreTrends));
    assert!(blind.others.iter().all(|other| other.interval.is_none()));
    assert!(details(&blind).events.iter().all(|event| event.band.is_some() == (event.period < 0)));
    let told = study(&with_column(&table, "x", table.column("true x").unwrap().clone()));
    assert!(covers(&told.averages[0], 1.0), "{told}");
}

#[test]
fn an_effect_that_outlasts_its_action_does_not_spoil_the_controls() {
    let table = panel(300, 10, 4, |cell| {
        let since = cell.t - [3.0, NEVER][cell.unit as usize % 2];
        [f64::from((0.0..2.0).contains(&since)), cell.untreated + 2.0 * f64::from(since >= 0.0)]
    });
    assert!(covers(&study(&table).averages[0], 2.0));
}

#[test]
fn a_dose_is_told_for_one_unit_of_it_whether_or_not_it_is_ever_zero() {
    for is_ever_zero in [true, false] {
        let table = panel(200, 6, 5, |cell| {
            let switched_on = cell.x.exp() * f64::from(cell.t >= 3.0 && cell.unit < 120.0);
            let dose = if is_ever_zero {
                switched_on
            } else {
                20.0 + 3.0
                    * [1.0, 7.0, 31.0]
                        .map(|speed| (speed * cell.unit * (1.0 + cell.t)).sin())
                        .iter()
                        .sum::<f64>()
            };
            [dose, cell.untreated + 0.5 * dose]
        });
        let found = study(&table);
        assert_eq!(found.design, if is_ever_zero { "panel" } else { "fixed_effects" });
        assert_near(found.averages[0].estimate, 0.5, 0.2);
    }
}

#[test]
fn large_units_that_grow_in_percent_get_no_false_effect() {
    let table = panel(120, 8, 6, |cell| {
        let sales = (4.0 + cell.x + 0.1 * cell.t + 0.02 * cell.untreated).exp();
        [f64::from(cell.x > 0.3 && cell.t >= 4.0), sales]
    });
    let found = study(&table);
    assert!(covers(&found.averages[0], 0.0) && says(&found.notes(), "parallel in percent"), "{found}");
}

#[test]
fn the_order_of_rows_the_names_of_times_and_of_treatments_change_nothing() {
    let table = staggered(45, 7);
    let expected = study(&table).averages[0].interval.unwrap();
    let labels = |name: &str, label: &dyn Fn(f64) -> String| {
        with_column(
            &table,
            name,
            Column::Labels(numbers(&table, name).into_iter().map(|one| Some(label(one))).collect()),
        )
    };
    let variants = [
        table.take(&Vec::from_iter((0..450).map(|row| row * 7 % 450))),
        labels("t", &|t| format!("Q{} {}", t % 4.0 + 1.0, 2020.0 + (t / 4.0).floor())),
        labels("a", &|a| ["old", "new"][a as usize].into()),
    ];
    for variant in variants {
        let (low, high) = study(&variant).averages[0].interval.unwrap();
        assert_all_near(&[low, high], &[expected.0, expected.1], 1e-8);
    }
}

#[test]
fn treated_rows_with_no_controls_are_left_out_aloud() {
    let table = panel(40, 6, 8, |cell| [f64::from(cell.t >= 2.0 + 2.0 * (cell.unit % 2.0)), cell.untreated]);
    let notes = study(&table).notes();
    assert!(
        says(&notes, "80 rows that are treated are left out for want of controls: those of '4'"),
        "{notes:?}"
    );
}

#[test]
fn a_panel_that_compares_nothing_is_refused_with_its_cause() {
    let of = |action: fn(&Cell) -> bool| panel(30, 4, 9, move |cell| [action(cell).into(), cell.untreated]);
    let tried = |table: &Table| try_estimate(table, declare, |_| ());
    assert_refused(tried(&of(|cell| cell.t >= 2.0)), "no unit is untreated while others get 'a'");
    assert_refused(tried(&of(|cell| cell.unit < 10.0)), "no unit that gets 'a' has an untreated period");
    let table = of(|cell| cell.t >= 2.0 && cell.unit < 10.0);
    let seasons =
        numbers(&table, "t").into_iter().map(|t| Some(["spring", "summer", "autumn", "winter"][t as usize]));
    assert_refused(
        tried(&with_column(&table, "t", Column::Labels(seasons.collect()))),
        "cannot be put in order",
    );
}

#[test]
fn untreated_paths_hold_what_would_have_happened_as_often_as_they_say() {
    let table = staggered(3000, 10);
    let paths =
        model(&table).untreated(&table, &[], &[0.05, 0.95], &Estimation::default(), &runtime()).unwrap();
    let untreated = numbers(&panel(3000, 10, 10, |cell| [0.0, cell.untreated]), "y");
    let [low, high, action] =
        [(&paths, "q0.05"), (&paths, "q0.95"), (&table, "a")].map(|(table, name)| numbers(table, name));
    let (treated, others): (Vec<usize>, Vec<usize>) = (0..table.rows()).partition(|&row| action[row] == 1.0);
    let held =
        Vec::from_iter(treated.iter().map(|&row| f64::from((low[row]..high[row]).contains(&untreated[row]))));
    assert_near(mean(&held), 0.9, 0.03);
    assert!(others.iter().all(|&row| low[row] == untreated[row] && high[row] == untreated[row]));
}

#[test]
fn who_gains_is_found_in_groups_and_by_the_evidence() {
    let table = panel(600, 6, 11, |cell| {
        let a = f64::from(cell.unit < 300.0 && cell.t >= 3.0);
        [a, cell.untreated + a * (1.0 + 2.0 * f64::from(cell.x > 0.0))]
    });
    let is_high = Column::Flags(numbers(&table, "true x").iter().map(|&x| x > 0.0).collect());
    let table = with_column(&table, "high", is_high);
    let grouped = try_estimate(&table, declare, |asked| asked.by = vec!["high".into()]).unwrap();
    assert!(covers(&grouped.averages[1], 1.0) && covers(&grouped.averages[2], 3.0), "{grouped}");
    let found = model(&table).heterogeneity(&table, &Estimation::default(), &runtime()).unwrap();
    assert!(found.p_value.unwrap() < 0.001 && found.drivers[0].name == "high", "{found}");
}

#[test]
fn fixed_effects_on_a_large_table_are_the_regression_on_values_less_their_means() {
    const PERIODS: usize = 4;
    let table = panel(50_001, PERIODS, 12, |cell| {
        [cell.x * cell.t + (cell.unit * cell.t).sin(), cell.untreated + cell.x * cell.t]
    });
    let inside = |name: &str| {
        let values = numbers(&table, name);
        Vec::from_iter(values.chunks(PERIODS).flat_map(|own| own.iter().map(move |value| value - mean(own))))
    };
    let (doses, outcomes) = (inside("a"), inside("y"));
    let squares: f64 = doses.iter().map(|dose| dose * dose).sum();
    let slope = zip(&doses, &outcomes, |dose, outcome| dose * outcome).iter().sum::<f64>() / squares;
    let parts = zip(&doses, &outcomes, |dose, outcome| dose * (outcome - slope * dose) / squares);
    let variance: f64 = parts.chunks(PERIODS).map(|own| own.iter().sum::<f64>().powi(2)).sum();

    let design = |roles: &mut Roles| (roles.within, roles.evidence) = (vec!["id".into()], Some(Vec::new()));
    let found = try_estimate(&table, design, |asked| asked.estimator = Estimator::Twfe).unwrap();
    assert!(says(&found.notes(), "runs alone"));
    assert_near(found.averages[0].estimate, slope, 1e-9);
    assert_near(found.averages[0].standard_error.unwrap() / variance.sqrt(), 1.0, 1e-4);
}

#[test]
fn a_group_of_periods_keeps_every_treated_row() {
    let table = staggered(90, 13);
    let is_late = Column::Flags(numbers(&table, "t").iter().map(|&t| t >= 3.0).collect());
    let found =
        try_estimate(&with_column(&table, "late", is_late), declare, |asked| asked.by = vec!["late".into()])
            .unwrap();
    assert_near(found.averages[1].estimate, found.averages[0].estimate, 1e-9);
}

#[test]
fn a_few_treated_units_that_are_noisier_than_the_controls_are_covered() {
    let of_seed = |seed| {
        let noise = numbers(&simulate(360, 1000 + seed, ["y"], |rng| [rng.normal()]), "y");
        study(&panel(30, 12, seed, |cell| {
            let more = 3.0 * noise[(12.0 * cell.unit + cell.t) as usize] * f64::from(cell.unit < 5.0);
            [f64::from(cell.unit < 5.0 && cell.t >= 8.0), cell.untreated + more]
        }))
    };
    assert!(coverage(60, 0.0, of_seed) >= 0.88);
}

#[test]
fn a_treatment_is_refused_as_the_control() {
    let reversed = try_estimate(&staggered(45, 14), declare, |asked| asked.control = Some("1".into()));
    assert_refused(reversed, "what its units started from, which is a = 0");
}

#[test]
fn evidence_that_jumps_at_the_start_is_named_until_it_is_ignored_or_trusted() {
    let visits =
        |cell: &Cell| 3.0 * f64::from(cell.unit < 50.0 && cell.t >= 4.0) + (cell.unit * (3.0 + cell.t)).sin();
    let table = panel(100, 8, 15, |cell| {
        [f64::from(cell.unit < 50.0 && cell.t >= 4.0), cell.untreated + visits(cell)]
    });
    let table = with_column(
        &table,
        "visits",
        panel(100, 8, 15, |cell| [0.0, visits(cell)]).column("y").unwrap().clone(),
    );
    let found = study(&table);
    assert_eq!(found.averages[0].withheld, Some(CheckName::EvidenceJumps));
    assert!(says(&found.notes(), "'visits' jumps when the action starts"));
    for (is_ignored, effect) in [(true, 3.0), (false, 0.0)] {
        let design = |roles: &mut Roles| {
            declare(roles);
            if is_ignored { &mut roles.ignore } else { &mut roles.trust }.push("visits".into());
        };
        assert_near(try_estimate(&table, design, |_| ()).unwrap().averages[0].estimate, effect, 0.5);
    }
}

#[test]
fn a_lost_outcome_does_not_move_a_unit_s_start() {
    let table = panel(60, 6, 16, |cell| {
        let is_lost = cell.t == 3.0 && cell.unit < 15.0;
        [f64::from(cell.unit < 30.0 && cell.t >= 3.0), if is_lost { f64::NAN } else { cell.untreated }]
    });
    let found = study(&table);
    assert_eq!(
        Vec::from_iter(details(&found).cohorts.iter().map(|one| (&one.start[..], one.units))),
        [("3", 30)]
    );
}

#[test]
fn a_table_with_no_noise_gives_its_exact_effect() {
    for treated in [1.0, 6.0] {
        let table = panel(12, 6, 17, |cell| {
            let a = f64::from(cell.unit < treated && cell.t >= 3.0);
            [a, 10.0 + cell.unit + cell.t + 2.0 * a]
        });
        assert_near(study(&table).averages[0].estimate, 2.0, 1e-6);
    }
}

#[test]
fn a_drift_that_is_too_slight_to_withhold_widens_the_interval() {
    let of_seed = |seed| {
        study(&panel(60, 8, seed, |cell| {
            [
                f64::from(cell.unit < 30.0 && cell.t >= 4.0),
                cell.untreated + 0.25 * cell.t * f64::from(cell.unit < 30.0),
            ]
        }))
    };
    let warned = Vec::from_iter((0..40).map(of_seed).filter(|found| says(&found.notes(), "seem to drift")));
    assert!(warned.len() >= 5 && warned.iter().all(|found| covers(&found.averages[0], 0.0)));
}
