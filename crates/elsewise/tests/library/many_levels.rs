//! A column of hundreds of small levels, such as shops, that drives both the action and the outcome.

use elsewise::{Among, Column, Model, Table};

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
