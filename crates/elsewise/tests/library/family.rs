//! Every combination of the four axes is either refused by name, or works from end to end.

use elsewise::{
    Abduction, Coupling, Decoder, Error, Event, EventScale, Mechanism, Model, Query, Settings, Table,
};

use crate::tools::*;

fn combinations() -> Vec<Settings> {
    let mut all = Vec::new();
    for &model in Mechanism::ALL.iter().filter(|&&model| model != Mechanism::Auto) {
        for (&abduction, &event) in Abduction::ALL.iter().flat_map(|a| Event::ALL.iter().map(move |e| (a, e)))
        {
            for (&scale, &query) in
                EventScale::ALL.iter().flat_map(|s| Query::ALL.iter().map(move |q| (s, q)))
            {
                all.extend(Decoder::ALL.iter().map(|&decoder| {
                    let mut s = named(model);
                    (s.abduction, s.event, s.decoder) = (Some(abduction), Some(event), Some(decoder));
                    (s.event_scale, s.query) = (Some(scale), Some(query));
                    (s.width, s.latent_dim, s.components, s.event_components) =
                        (Some(4), Some(2), Some(2), Some(2));
                    (s.epochs, s.members, s.samples, s.particles) = (Some(1), Some(1), Some(2), Some(2));
                    s
                }));
            }
        }
    }
    all
}

fn whatif(model: &Model, table: &Table) -> Vec<f64> {
    let laws = abduct(model, table, &Coupling::default()).distributions(&set("a=0,2 place=1")).unwrap();
    laws.iter().flatten().map(|law| law.quantile(0.8)).collect()
}

#[test]
fn every_combination_is_refused_by_name_or_survives_its_file() {
    let table = simulate(24, 1, ["x", "a", "place", "y"], |rng| {
        [rng.normal(), (3.0 * rng.uniform()).floor(), rng.coin(0.5), rng.normal()]
    });
    let mut roles = roles(&table, &["a"]);
    roles.context = vec!["place".into()];
    let (runtime, asked, mut supported) = (runtime(), head(&table, 1), Vec::new());
    for settings in combinations() {
        match elsewise::fit(&table, &roles, &settings, &runtime) {
            Ok(model) => {
                let bytes = model.to_bytes().unwrap();
                let (loaded, answers) = (Model::from_bytes(&bytes).unwrap(), whatif(&model, &asked));
                assert!(answers.len() == 2 && answers.iter().all(|y| y.is_finite()), "{settings:?}");
                assert_eq!(whatif(&loaded, &asked), answers, "{settings:?}");
                assert!(loaded.to_bytes().unwrap() == bytes, "{settings:?}");
                supported.push(settings);
            }
            Err(Error::Input(message)) => {
                assert!(message.contains(&format!("model '{}'", settings.model.unwrap())), "{message}");
            }
            Err(other) => panic!("{settings:?}: {other}"),
        }
    }
    println!("{} combinations are supported", supported.len());
    let used = |has: &dyn Fn(&Settings) -> bool| supported.iter().any(has);
    assert!(Mechanism::ALL[1..].iter().all(|&choice| used(&|s| s.model == Some(choice))));
    assert!(Abduction::ALL.iter().all(|&choice| used(&|s| s.abduction == Some(choice))));
    assert!(Event::ALL.iter().all(|&choice| used(&|s| s.event == Some(choice))));
    assert!(EventScale::ALL.iter().all(|&choice| used(&|s| s.event_scale == Some(choice))));
    assert!(Query::ALL.iter().all(|&choice| used(&|s| s.query == Some(choice))));
    assert!(Decoder::ALL.iter().all(|&choice| used(&|s| s.decoder == Some(choice))));
}

#[test]
fn a_cauchy_law_has_no_mean() {
    let (table, mut settings) = (crate::worlds::linear(100, 1), named(Mechanism::Bilinear));
    settings.epochs = Some(1);
    let units = abduct(&fit(&table, &["a"], &settings), &table, &Coupling::default());
    assert!(answered(&units, &set("a=0.5"), "mean").iter().all(|mean| mean.is_nan()));
    assert!(answered(&units, &set("a=0.5"), "median").iter().all(|median| median.is_finite()));
}

#[test]
fn a_context_moves_the_response_of_a_fixed_unit() {
    let table = simulate(2000, 1, ["x", "a", "place", "y"], |rng| {
        let (x, a, place) = (rng.normal(), rng.normal(), rng.coin(0.5));
        [x, a, place, x + (1.0 + 2.0 * place) * a + 0.2 * rng.cauchy()]
    });
    let mut roles = roles(&table, &["a"]);
    roles.context = vec!["place".into()];
    let model = elsewise::fit(&table, &roles, &named(Mechanism::Additive), &runtime()).unwrap();
    assert_eq!(model.summary().query, Query::Transport);
    let medians = answered(&predict(&model, &head(&table, 1)), &set("place=0,1 a=0,1"), "median");
    assert_all_near(&[medians[1] - medians[0], medians[3] - medians[2]], &[1.0, 3.0], 0.05);
}

#[test]
fn heads_give_each_treatment_its_own_level() {
    let table = simulate(1500, 1, ["x", "a", "y"], |rng| {
        let (x, a) = (rng.normal(), (3.0 * rng.uniform()).floor());
        [x, a, x + [0.0, 2.0, -1.0][a as usize] + 0.2 * rng.cauchy()]
    });
    let mut settings = named(Mechanism::Additive);
    settings.query = Some(Query::Heads);
    let medians =
        answered(&predict(&fit(&table, &["a"], &settings), &head(&table, 1)), &set("a=0,1,2"), "median");
    assert_all_near(&[medians[1] - medians[0], medians[2] - medians[0]], &[2.0, -1.0], 0.08);
}
