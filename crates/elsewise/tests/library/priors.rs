//! `unit`, `latent` and `gp`: Bayes' rule under a contract, and what they make of wide tables.

use elsewise::{Column, Contract, Coupling, Decoder, Mechanism, Model, Settings, StateVariance, Table};

use crate::tools::*;
use crate::worlds::{linear, linear_mean};

fn lone(model: Mechanism) -> Settings {
    let mut settings = named(model);
    (settings.members, settings.width, settings.epochs) = (Some(1), Some(16), Some(30));
    (settings.samples, settings.particles) = (Some(4), Some(32));
    settings
}

/// The residual of `linear` has a variance of 1, of which the contract names a part.
fn under_contract(mut settings: Settings, loading: f64, obs_noise: f64) -> Model {
    settings.contract = Some(Contract { loading: (loading, loading), obs_noise });
    fit(&linear(3000, 1), &["a"], &settings)
}

/// How much of each unit's own residual its answer keeps under an action half the range away or more.
fn carried(model: &Model) -> f64 {
    let all = linear(800, 2);
    let far: Vec<usize> = (0..all.rows()).filter(|&row| numbers(&all, "a")[row] < 0.3).collect();
    let table = all.take(&far);
    let means = zip(&numbers(&table, "x"), &numbers(&table, "a"), linear_mean);
    let residuals = zip(&numbers(&table, "y"), &means, |y, mean| y - mean);
    let [before, after] = [predict(model, &table), abduct(model, &table, &Coupling::default())]
        .map(|units| answered(&units, &set("a=0.9"), "mean"));
    covariance(&zip(&after, &before, |after, before| after - before), &residuals)
        / covariance(&residuals, &residuals)
}

#[test]
fn a_contract_that_names_the_whole_residual_gives_the_closed_form_update() {
    let mut neural = lone(Mechanism::Unit);
    neural.decoder = Some(Decoder::Neural);
    for settings in [lone(Mechanism::Unit), neural, lone(Mechanism::Latent), lone(Mechanism::Gp)] {
        assert_near(carried(&under_contract(settings, 0.8, 0.6)), 0.64, 0.05);
    }
}

#[test]
fn what_a_contract_leaves_unnamed_fades_between_distant_actions() {
    for model in [Mechanism::Latent, Mechanism::Gp] {
        let share = carried(&under_contract(lone(model), 0.5, 0.3));
        assert!((0.15..0.45).contains(&share), "{model} carries {share}, and the contract names 0.25");
    }
}

#[test]
fn joint_draws_follow_the_posterior_law_of_each_question() {
    for model in [Mechanism::Unit, Mechanism::Latent, Mechanism::Gp] {
        let model = under_contract(lone(model), 0.5, 0.3);
        for noise_free in [false, true] {
            let units = abduct(&model, &linear(3, 2), &coupling(|c| c.noise_free = noise_free));
            let (laws, draws) =
                (units.distributions(&set("a=0.1,0.5")), units.sample(&set("a=0.1,0.5"), 8000, 1));
            for (law, draws) in laws.unwrap().iter().zip(draws.unwrap()) {
                for level in [0.1, 0.5, 0.9] {
                    assert_near(law.as_ref().unwrap().cdf(quantile(&draws, level)), level, 0.022);
                }
            }
        }
    }
}

#[test]
fn a_product_of_towers_learns_how_units_differ_in_an_interaction_of_actions() {
    let world = |rows, seed| {
        simulate(rows, seed, ["u", "v", "a", "b", "c", "y", "true_mean"], |rng| {
            let ([u, v], [a, b, c]) =
                ([rng.normal(), rng.normal()], [(); 3].map(|()| rng.between(-1.0, 1.0)));
            let mean = u * (2.0 * (a + b)).sin() + v * (2.0 * (b - c)).cos();
            [u, v, a, b, c, mean + 0.5 * rng.normal(), mean]
        })
    };
    let (model, test) = (fit(&world(3000, 1), &["a", "b", "c"], &lone(Mechanism::Unit)), world(500, 2));
    let found = answered(&predict(&model, &test), &elsewise::Questions::own(), "mean");
    let error = rms_error(&found, &numbers(&test, "true_mean"));
    assert!(error < 0.25, "{error}, where the mean itself varies by 1");
}

#[test]
fn a_bent_state_learns_curves_and_products_of_the_evidence_and_wins_the_race() {
    let world = |rows, seed| {
        simulate(rows, seed, ["u", "v", "w", "a", "b", "y", "true_mean"], |rng| {
            let ([u, v, w], [a, b]) =
                ([(); 3].map(|()| rng.normal()), [(); 2].map(|()| rng.between(-1.0, 1.0)));
            let mean = (u + 0.8 * u * v) * (3.0 * (a + b)).sin()
                + v * (4.0 * a).tanh()
                + (1.5 * w).tanh() * (3.0 * b).cos();
            [u, v, w, a, b, mean + 0.7 * rng.normal(), mean]
        })
    };
    let (table, test) = (world(6000, 1), world(500, 2));
    let [straight, bent, raced] = [Some(0), Some(2), None].map(|bends| {
        let mut settings = lone(Mechanism::Unit);
        (settings.bends, settings.latent_dim, settings.whiten) = (bends, Some(8), Some(3));
        let found = answered(
            &predict(&fit(&table, &["a", "b"], &settings), &test),
            &elsewise::Questions::own(),
            "mean",
        );
        rms_error(&found, &numbers(&test, "true_mean"))
    });
    assert!(bent < 0.25 && bent < straight && raced < straight, "{straight}, {bent} and {raced}");
}

/// The evidence tells all of one trait and half of the other, so a record should move only the second.
#[test]
fn a_variance_for_each_coordinate_makes_better_use_of_the_record() {
    let world = |rows, seed| {
        simulate(rows, seed, ["u", "v", "a", "b", "y", "true_other"], |rng| {
            let [u, v, hidden, shared] = [(); 4].map(|()| rng.normal());
            let [a, b] = [(); 2].map(|()| rng.between(-1.0, 1.0));
            let at =
                |a: f64, b: f64| (u + hidden) * (3.0 * a).sin() + 1.5 * v * (3.0 * b).sin() + 0.3 * shared;
            [u, v, a, b, at(a, b) + 0.15 * rng.normal(), at(0.5, 0.5)]
        })
    };
    let (table, test) = (world(8000, 1), world(1000, 2));
    let [each, one] = [None, Some(StateVariance::One)].map(|state_variance| {
        let mut settings = lone(Mechanism::Unit);
        (settings.bends, settings.latent_dim, settings.whiten) = (Some(2), Some(4), Some(2));
        settings.state_variance = state_variance;
        settings.contract = Some(Contract { loading: (0.3, 0.3), obs_noise: 0.15 });
        let units = abduct(&fit(&table, &["a", "b"], &settings), &test, &Coupling::default());
        rms_error(&answered(&units, &set("a=0.5 b=0.5"), "mean"), &numbers(&test, "true_other"))
    });
    assert!(each < 0.95 * one, "{each} and {one}");
}

#[test]
fn a_marginal_model_under_a_contract_carries_only_the_shared_state_far() {
    let mut settings = lone(Mechanism::Varying);
    settings.event = Some(elsewise::Event::Gaussian);
    let model = under_contract(settings, 0.5, 0.3);
    assert_near(model.coupling(&Coupling::default()).unwrap().reach, 6f64.sqrt().recip() / 3.0, 1e-3);
    assert_near(carried(&model), 0.25, 0.04);
}

/// With as many columns as a tenth of the rows, the training residuals are far too small.
#[test]
fn unit_under_a_contract_covers_although_it_overfits() {
    let world = |rows, seed| {
        let (mut rng, mut table) = (
            Rng::new(seed + 10),
            simulate(rows, seed, ["a", "b", "y"], |rng| [rng.uniform(), rng.uniform(), rng.normal()]),
        );
        for column in 0..60 {
            let values: Vec<f64> = (0..rows).map(|_| rng.normal()).collect();
            let outcomes = zip(&numbers(&table, "y"), &values, |y, value| y + 0.3 * value);
            table = with_column(
                &with_column(&table, "y", Column::Numbers(outcomes)),
                &format!("x{column}"),
                Column::Numbers(values),
            );
        }
        table
    };
    let mut settings = lone(Mechanism::Unit);
    (settings.members, settings.latent_dim, settings.penalty) = (Some(4), Some(4), Some(10.0));
    settings.contract = Some(Contract { loading: (0.5, 0.5), obs_noise: 0.1 });
    let table = world(600, 1);
    let model = fit(&table, &["a", "b"], &settings);
    for table in [table, world(2000, 2)] {
        assert_near(
            model.evaluate(&table, &Coupling::default(), &runtime()).unwrap().predict.coverage,
            0.9,
            0.03,
        );
    }
}

/// Forty noisy views of two hidden numbers, and an outcome that `signal` makes of those and of one view.
fn views(signal: fn([f64; 2], f64) -> f64) -> Table {
    let mut rng = Rng::new(7);
    let mut table =
        simulate(1200, 1, ["true_u", "true_v", "a"], |rng| [rng.normal(), rng.normal(), rng.uniform()]);
    let (u, v) = (numbers(&table, "true_u"), numbers(&table, "true_v"));
    for view in 0..40 {
        let (sine, cosine) = f64::from(view).sin_cos();
        let cells = (0..u.len()).map(|row| cosine * u[row] + sine * v[row] + rng.normal()).collect();
        table = with_column(&table, &format!("view{view}"), Column::Numbers(cells));
    }
    let first = numbers(&table, "view0");
    let outcomes = (0..u.len()).map(|row| signal([u[row], v[row]], first[row]) + 0.3 * rng.normal());
    with_column(&table, "y", Column::Numbers(outcomes.collect()))
}

#[test]
fn wide_evidence_is_whitened_only_if_held_out_rows_say_so() {
    let notes = |table: &Table| fit(table, &["a"], &lone(Mechanism::Unit)).training().notes.concat();
    let of_the_hidden = notes(&views(|[u, v], _| (2.0 * u).sin() * v));
    assert!(of_the_hidden.contains("as 2 whitened components"), "{of_the_hidden}");
    let of_one_view = notes(&views(|[u, _], view| view - u));
    assert!(of_one_view.contains("read as they are"), "{of_one_view}");
    assert!(!notes(&linear(200, 1)).contains("evidence columns are read"));
}

#[test]
fn the_members_of_a_model_make_up_its_mean() {
    let mut settings = lone(Mechanism::Gp);
    settings.members = Some(2);
    let model = under_contract(settings, 0.5, 0.3);
    let means = |model: &Model| answered(&predict(model, &linear(5, 2)), &set("a=0.5"), "mean");
    let [first, second] = [0, 1].map(|index| means(&model.member(index).unwrap()));
    assert_ne!(first, second);
    assert_all_near(&means(&model), &zip(&first, &second, |a, b| 0.5 * (a + b)), 1e-6);
    assert_refused(model.member(2), "no member 2");
}
