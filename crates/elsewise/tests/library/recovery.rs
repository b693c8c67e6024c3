//! Each model recovers the law of data drawn from its own family, and says what it learned.

use std::f64::consts::PI;

use elsewise::{Abduction, Column, Coupling, Event, Mechanism, Model, Questions, Settings, Table};

use crate::tools::*;

/// The components of a law given evidence and actions: each has a weight, a location and a scale.
type Law = fn([f64; 2], [f64; 2]) -> Vec<(f64, f64, f64)>;

/// Rows from a mixture of Cauchy laws, with the true negative log density of each outcome.
fn drawn(rows: usize, seed: u64, law: Law) -> Table {
    simulate(rows, seed, ["p", "q", "a", "b", "y", "true_nll"], |rng| {
        let [p, q, a, b] = std::array::from_fn(|_| rng.between(-1.0, 1.0));
        let (parts, mut pick) = (law([p, q], [a, b]), rng.uniform());
        let chosen = parts.iter().find(|part| {
            pick -= part.0;
            pick <= 0.0
        });
        let y = chosen.map_or(f64::NAN, |(_, location, scale)| location + scale * rng.cauchy());
        let density = |&(weight, location, scale): &(f64, f64, f64)| {
            weight / (PI * scale * (1.0 + ((y - location) / scale).powi(2)))
        };
        [p, q, a, b, y, -parts.iter().map(density).sum::<f64>().ln()]
    })
}

/// The Kullback–Leibler divergence from the true law to the fitted one, in nats, on new rows.
fn divergence(settings: &Settings, law: Law) -> f64 {
    let (model, test) = (fit(&drawn(6000, 1, law), &["a", "b"], settings), drawn(3000, 2, law));
    let laws = predict(&model, &test).distributions(&Questions::own()).unwrap();
    let fitted: Vec<f64> =
        laws.iter().flatten().zip(numbers(&test, "y")).map(|(law, y)| -law.log_density(y)).collect();
    mean(&fitted) - mean(&numbers(&test, "true_nll"))
}

#[track_caller]
fn assert_recovers(model: Mechanism, law: Law) {
    let found = divergence(&named(model), law);
    println!("{model}: {found:.4} nats from the true law");
    assert!(found < 0.03, "{model} is {found} nats from the true law");
}

fn bilinear_law([p, q]: [f64; 2], [a, b]: [f64; 2]) -> Vec<(f64, f64, f64)> {
    let (centres, spreads, weights) = ([(2.0 * p).sin(), q], [0.1 + 0.1 * q * q, 0.1], [1.0 + a, 0.5 - b]);
    let location = 0.5 + a - b + weights[0] * centres[0] + weights[1] * centres[1];
    vec![(1.0, location, weights[0].abs() * spreads[0] + weights[1].abs() * spreads[1] + 0.1)]
}

#[test]
fn direct() {
    assert_recovers(Mechanism::Direct, |[p, q], [a, b]| {
        vec![(1.0, (2.0 * p * a).sin() + q * b * b, 0.3 + 0.1 * a)]
    });
}

#[test]
fn function_generator() {
    assert_recovers(Mechanism::FunctionGenerator, |[p, q], [a, b]| {
        vec![(1.0, q + (1.0 + p) * (2.0 * a + q * b).tanh(), 0.3)]
    });
}

#[test]
fn evidence_only() {
    assert_recovers(Mechanism::EvidenceOnly, |[p, q], _| vec![(1.0, (2.0 * p).sin() + q * q, 0.3 + 0.2 * p)]);
}

#[test]
fn additive() {
    assert_recovers(Mechanism::Additive, |[p, q], [a, b]| vec![(1.0, p * q + 2.0 * a - b, 0.3 + 0.2 * p)]);
}

#[test]
fn bilinear() {
    assert_recovers(Mechanism::Bilinear, bilinear_law);
    assert!(divergence(&named(Mechanism::Additive), bilinear_law) > 0.1, "the wrong model must not pass");
}

#[test]
fn varying() {
    assert_recovers(Mechanism::Varying, |[p, q], [a, b]| {
        vec![(1.0, q + (2.0 * p).sin() * a + q * q * b, 0.3)]
    });
}

#[test]
fn low_rank() {
    assert_recovers(Mechanism::LowRank, |[p, q], [a, b]| vec![(1.0, q + a + p * q * (2.0 * a - b), 0.3)]);
}

#[test]
fn types() {
    assert_recovers(Mechanism::Types, |[p, _], [a, b]| {
        let first = 1.0 / (1.0 + (-2.0 * p).exp());
        vec![(first, 2.0 + 2.0 * a, 0.2), (1.0 - first, -1.0 - b, 0.2)]
    });
}

#[test]
fn nonlinear() {
    // U is Gaussian around p, and enters through a bend that the action moves.
    assert_recovers(Mechanism::Nonlinear, |[p, _], [a, b]| {
        let state = |slice: usize| p + 0.4 * normal_quantile((slice as f64 + 0.5) / 64.0);
        (0..64).map(|slice| (1.0 / 64.0, 2.0 * (state(slice) + a).tanh() + b, 0.25)).collect()
    });
}

/// In awkward units: a slope of 0.02 + 0.01 x for each unit of a price near 500, and an outcome near 1000.
fn priced() -> (Table, Model) {
    let table = simulate(4000, 1, ["x", "price", "ad", "y"], |rng| {
        let (x, price, ad) = (rng.between(-1.0, 1.0), rng.between(400.0, 600.0), rng.normal());
        [x, price, ad, 1000.0 + (0.02 + 0.01 * x) * (price - 500.0) + 3.0 * ad + 0.1 * rng.cauchy()]
    });
    let model = fit(&table, &["price", "ad"], &named(Mechanism::Bilinear));
    (head(&table, 500), model)
}

#[test]
fn explanations_are_in_the_tables_own_units() {
    let (table, model) = priced();
    let explanation = predict(&model, &table).explain().unwrap();
    let [intercept, by_price, by_ad, location] =
        ["intercept", "slope_price", "slope_ad", "location"].map(|name| numbers(&explanation.units, name));
    let [x, price, ad] = ["x", "price", "ad"].map(|name| numbers(&table, name));
    assert!(rms_error(&by_price, &x.iter().map(|x| 0.02 + 0.01 * x).collect::<Vec<_>>()) < 5e-4);
    assert_near(mean(&by_ad), 3.0, 0.03);
    let rebuilt: Vec<f64> =
        (0..500).map(|i| intercept[i] + by_price[i] * price[i] + by_ad[i] * ad[i]).collect();
    assert_all_near(&rebuilt, &location, 1e-3);
    assert_all_near(&answered(&predict(&model, &table), &Questions::own(), "median"), &location, 1e-6);
    // Only the slope in price varies: by 0.01 · sd(x) · sd(price).
    assert_near(explanation.spectrum[0], 0.01 * (1.0f64 / 3.0).sqrt() * 200.0 / 12f64.sqrt(), 0.03);
    assert!(explanation.spectrum[1] < 0.1 * explanation.spectrum[0]);
}

#[test]
fn the_printed_coefficients_rebuild_the_law() {
    // With one coordinate, a unit's slope gives away its state, and the coefficients must give its intercept.
    let (table, mut settings) = (priced().0, named(Mechanism::Bilinear));
    (settings.latent_dim, settings.abduction) = (Some(1), Some(Abduction::Point));
    let model = fit(&table, &["price", "ad"], &settings);
    let (units, coefficients) =
        (predict(&model, &table).explain().unwrap().units, &model.summary().coefficients[0]);
    let (price, ad) = (&coefficients.terms[0], &coefficients.terms[1]);
    assert_eq!([&price.name, &ad.name], ["price", "ad"]);
    let states: Vec<f64> =
        numbers(&units, "slope_price").iter().map(|slope| (slope - price.beta) / price.b[0]).collect();
    let rebuilt =
        |base: f64, loading: f64| states.iter().map(|state| base + loading * state).collect::<Vec<_>>();
    assert_all_near(
        &rebuilt(coefficients.alpha.unwrap(), coefficients.a[0]),
        &numbers(&units, "intercept"),
        1e-3,
    );
    assert_all_near(&rebuilt(ad.beta, ad.b[0]), &numbers(&units, "slope_ad"), 1e-4);
    assert_near(coefficients.sigma.unwrap(), numbers(&units, "scale")[0], 1e-5);
}

#[test]
fn a_cauchy_law_shrugs_off_shuffled_labels() {
    let linear = |rows, seed| {
        simulate(rows, seed, ["p", "q", "r", "s", "y", "true_mean"], |rng| {
            let [p, q, r, s] = std::array::from_fn(|_| rng.normal());
            let signal = 0.5 * (p - q + r - s);
            [p, q, r, s, signal + 0.1 * rng.normal(), signal]
        })
    };
    let (clean, test) = (linear(2000, 1), linear(1000, 2));
    let mut outcomes = numbers(&clean, "y");
    outcomes[..600].rotate_left(1);
    let table = with_column(&clean, "y", Column::Numbers(outcomes));
    let error = |abduction: Abduction, event: Event| {
        let mut settings = named(Mechanism::Bilinear);
        (settings.abduction, settings.event) = (Some(abduction), Some(event));
        let units = fit(&table, &[], &settings).predict(&test, &Coupling::default(), &runtime()).unwrap();
        rms_error(&answered(&units, &Questions::own(), "median"), &numbers(&test, "true_mean"))
    };
    let (cauchy, gaussian) =
        (error(Abduction::Cauchy, Event::Cauchy), error(Abduction::Gaussian, Event::Gaussian));
    assert!(cauchy <= 0.25 * gaussian, "Cauchy {cauchy}, Gaussian {gaussian}");
}
