//! A column of hundreds of small levels, such as shops, that drives both the action and the outcome.

use elsewise::{Among, CheckName, Column, Criterion, Goal, Model, Roles, Table, Targeting};

use crate::tools::*;

const ROWS: usize = 1200;

/// Shops that sell more treat more. The mean effect is 1, and a shop's own differs from that by `spread`.
fn shops(seed: u64, rows_a_shop: usize, spread: f64, is_a_dose: bool) -> Table {
    let mut rng = Rng::new(seed + 1000);
    let traits = Vec::from_iter((0..ROWS / rows_a_shop).map(|_| (rng.normal(), 1.0 + spread * rng.normal())));
    let mut turns = (0..traits.len()).cycle();
    let table = simulate(ROWS, seed, ["shop", "x", "a", "y", "true_effect"], |rng| {
        let shop = turns.next().unwrap();
        let (level, effect) = traits[shop];
        let x = rng.normal();
        let a = if is_a_dose { 0.6 * level + rng.normal() } else { rng.coin(logistic(0.8 * level)) };
        [shop as f64, x, a, level + x + effect * a + rng.normal(), effect]
    });
    let names = numbers(&table, "shop").into_iter().map(|shop| Some(format!("shop {shop}")));
    with_column(&table, "shop", Column::Labels(names.collect()))
}

/// With shrunk effects of the shops alone, the estimates would be near 1.2.
#[test]
fn the_average_of_a_treatment_or_a_dose_keeps_none_of_their_bias() {
    for (rows_a_shop, is_a_dose) in [(3, false), (6, false), (6, true)] {
        let of_seed = |seed| estimate(&shops(seed, rows_a_shop, 0.0, is_a_dose), |_| ()).averages.remove(0);
        let found = Vec::from_iter((0..20).map(of_seed));
        assert_near(mean(&Vec::from_iter(found.iter().map(|one| one.estimate))), 1.0, 0.05);
        assert!(found.iter().filter(|one| covers(one, 1.0)).count() >= 17);
    }
}

#[test]
fn a_horizon_gives_the_average_of_outcomes_that_were_cut_by_hand() {
    let table = shops(1, 6, 0.0, false);
    let with_times = |most: f64| {
        let times = numbers(&table, "y").into_iter().map(|y| y.exp().min(most));
        with_column(&table, "y", Column::Numbers(times.collect()))
    };
    let by_hand = estimate(&with_times(3.0), |_| ()).averages.remove(0);
    let cut = estimate(&with_times(f64::MAX), |options| options.cut.horizon = Some(3.0)).averages.remove(0);
    assert_near(cut.estimate, by_hand.estimate, by_hand.standard_error.unwrap());
}

#[test]
fn a_model_keeps_none_in_its_average_or_its_own_effects_also_once_it_is_stored() {
    let of_seed = |seed| {
        let table = shops(seed, 6, 0.0, false);
        let (model, units) = studied(&table, |_| ());
        let opened = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        let found = average(&abduct(&opened, &table, &Default::default()), Among::All);
        assert_eq!(found.estimate, average(&units, Among::All).estimate);
        (found.estimate, found.modelled)
    };
    let (estimates, modelled): (Vec<f64>, Vec<f64>) = (0..8).map(of_seed).unzip();
    assert_near(mean(&estimates), 1.0, 0.08);
    assert_near(mean(&modelled), 1.0, 0.08);
}

#[test]
fn the_intervals_of_conditional_effects_allow_for_a_shops_own_effect() {
    let covered = |seed| {
        let table = shops(seed, 6, 1.0, false);
        let found = studied(&table, |_| ()).1.heterogeneity(&set("a=0"), &set("a=1")).unwrap().units;
        let (low, high, truth) =
            (numbers(&found, "ci_low"), numbers(&found, "ci_high"), numbers(&table, "true_effect"));
        let is_in = |unit: usize| f64::from(low[unit] <= truth[unit] && truth[unit] <= high[unit]);
        mean(&Vec::from_iter((0..truth.len()).map(is_in)))
    };
    assert_near(mean(&Vec::from_iter((0..4).map(covered))), 0.935, 0.045);
}

/// Shops in which the outcome `y` has no level of its own.
fn harmless(table: &Table, seed: u64) -> Table {
    let mut rng = Rng::new(seed + 2000);
    let outcomes = zip(&numbers(table, "x"), &numbers(table, "a"), |x, a| x + a);
    with_column(table, "y", Column::Numbers(outcomes.iter().map(|mean| mean + rng.normal()).collect()))
}

/// Times that the action leaves alone, of which about a third are censored.
fn with_censored_times(table: &Table, seed: u64) -> Table {
    let mut rng = Rng::new(seed + 3000);
    let frailties = zip(&numbers(table, "y"), &numbers(table, "a"), |y, a| 0.7 * (y - a));
    let ends = |frailty: &f64| (-rng.uniform().ln() * frailty.exp(), -3.0 * rng.uniform().ln());
    let (times, departures): (Vec<f64>, Vec<f64>) = frailties.iter().map(ends).unzip();
    let table = with_column(table, "y", Column::Numbers(zip(&times, &departures, f64::min)));
    with_column(
        &table,
        "seen",
        Column::Numbers(zip(&times, &departures, |time, left| f64::from(time < left))),
    )
}

/// The estimate would be near 1.5 for a treatment.
#[test]
fn pairs_that_confound_get_no_figure_until_they_are_compared_inside() {
    for is_a_dose in [false, true] {
        let table = shops(0, 2, 0.0, is_a_dose);
        let pooled = estimate(&table, |_| ()).averages.remove(0);
        assert_eq!((pooled.withheld, pooled.interval), (Some(CheckName::SmallLevels), None));
        assert!(says(&pooled.notes(), "'shop'"));
        let inside = try_estimate(&table, |roles| roles.within = vec!["shop".into()], |_| ()).unwrap();
        assert_near(inside.averages[0].estimate, 1.0, 0.25);
    }
    let (_, units) = studied(&shops(0, 2, 0.0, false), |_| ());
    assert_eq!(average(&units, Among::All).withheld, Some(CheckName::SmallLevels));
}

#[test]
fn pairs_that_drive_only_the_action_get_their_figure() {
    assert!(coverage(20, 1.0, |seed| estimate(&harmless(&shops(seed, 2, 0.0, false), seed), |_| ())) >= 0.85);
}

#[test]
fn censored_times_get_a_figure_from_large_shops_and_none_from_small_ones() {
    let study = |seed, rows_a_shop| {
        let table = with_censored_times(&shops(seed, rows_a_shop, 0.0, false), seed);
        try_estimate(&table, |roles: &mut Roles| roles.observed = Some("seen".into()), |_| ()).unwrap()
    };
    assert_eq!(study(0, 4).averages[0].withheld, Some(CheckName::SmallLevels));
    assert!(coverage(20, 0.0, |seed| study(seed, 60)) >= 0.85);
}

#[test]
fn a_model_gives_no_figure_for_a_horizon_or_a_chance_that_its_shifts_do_not_serve() {
    let table = shops(0, 4, 0.0, false);
    let later = numbers(&table, "y").into_iter().map(|y| y + 20.0);
    let table = with_column(&table, "y", Column::Numbers(later.collect()));
    let model = Model::from_bytes(&studied(&table, |_| ()).0.to_bytes().unwrap()).unwrap();
    let units = abduct(&model, &table, &Default::default());
    let withheld_under = |criterion| {
        let mut goal = Goal::default();
        goal.criterion = criterion;
        units.policy(&set("a=0,1"), &goal, &Targeting::default()).unwrap().warrant.withheld
    };
    assert_eq!(withheld_under(Criterion::default()), None);
    assert_eq!(withheld_under(Criterion::ChanceAbove(20.0)), Some(CheckName::SmallLevels));

    let cut = abduct(&model.with_horizon(21.0).unwrap(), &table, &Default::default());
    assert_eq!(average(&units, Among::All).withheld, None);
    assert_eq!(average(&cut, Among::All).withheld, Some(CheckName::SmallLevels));
}

/// The first `rows` rows are of shops of two, and the others of shops of fifty. `row` gets a shop's two traits, and
/// whether it is small, and gives the evidence, the action and the outcome.
fn uneven_shops(seed: u64, rows: usize, row: impl Fn(&mut Rng, [f64; 2], bool) -> [f64; 3]) -> Table {
    let mut rng = Rng::new(seed + 4000);
    let traits = Vec::from_iter((0..3000).map(|_| [rng.normal(), rng.normal()]));
    let shop = |at: usize| if at < rows { at - at % 2 } else { at - at % 50 };
    let mut places = 0..;
    let table = simulate(3000, seed, ["x", "a", "y"], |rng| {
        let at = places.next().unwrap();
        row(rng, traits[shop(at)], at < rows)
    });
    with_column(
        &table,
        "shop",
        Column::Labels((0..3000).map(|at| Some(format!("shop {}", shop(at)))).collect()),
    )
}

#[test]
fn only_the_small_shops_own_confounding_counts() {
    let withheld = |small_ones_confound: bool| {
        let table = uneven_shops(0, 600, |rng, [habit, other], is_small| {
            let a = rng.coin(logistic(1.5 * habit));
            let level = if is_small == small_ones_confound { habit } else { other };
            [rng.normal(), a, level + a + rng.normal()]
        });
        estimate(&table, |_| ()).averages[0].withheld
    };
    assert_eq!([withheld(true), withheld(false)], [Some(CheckName::SmallLevels), None]);
}

#[test]
fn neither_another_arm_nor_a_context_passes_for_the_shops_effect() {
    let arms = uneven_shops(1, 3000, |rng, [habit, _], _| {
        let a = rng.coin(logistic(habit)) + rng.coin(logistic(habit));
        [rng.normal(), a, [0.0, 2.0, 3.0][a as usize] + rng.normal()]
    });
    let found = estimate(&arms, |_| ()).averages;
    assert!(found.iter().all(|average| average.withheld.is_none()));
    assert_all_near(&[found[0].estimate, found[1].estimate], &[2.0, 3.0], 0.2);

    let with_a_context = uneven_shops(2, 3000, |rng, [habit, _], _| {
        let (context, a) = (habit + rng.normal(), rng.coin(logistic(habit)));
        [context, a, context + a + rng.normal()]
    });
    let found = try_estimate(&with_a_context, |roles| roles.context = vec!["x".into()], |_| ()).unwrap();
    assert_eq!(found.averages[0].withheld, None);
    assert_near(found.averages[0].estimate, 1.0, 0.15);
}
