use super::*;
use crate::oracle::Oracle;
use crate::world::{Recipe, Stream, World};

/// Made by `reference/scores.py`.
#[derive(Deserialize)]
struct Case {
    draws: usize,
    offset: f64,
    crps: [f64; 3],
    energy: [f64; 3],
    variogram: [f64; 3],
}

/// The script's numbers: multiples of 1/1024, which both languages hold exactly.
fn numbers(count: usize, offset: f64) -> Vec<f64> {
    let states = std::iter::successors(Some(count as u64), |state| Some(state * 48_271 % 2_147_483_647));
    states.skip(1).take(count).map(|state| offset + (state % 8192) as f64 / 1024.0).collect()
}

#[test]
fn vector_and_portable_scores_agree_with_scoringrules() {
    let cases: Vec<Case> = serde_json::from_str(include_str!("../../reference/scores.json")).unwrap();
    assert!(cases.iter().any(|case| case.draws == 256));
    for case in cases {
        let numbers = numbers((case.draws + 1) * QUERIES, case.offset);
        let (answers, draws) = numbers.split_first_chunk().unwrap();
        let draws: &[f32] = &draws.iter().map(|&x| x as f32).collect::<Vec<_>>();
        let portable = pulp::Simd::vectorize(pulp::Scalar::new(), Scoring { draws, answers });
        for found in [Tally::default().add(draws, answers), portable] {
            let expected = [case.crps, case.energy, case.variogram].concat();
            for (found, expected) in [found.crps, found.energy, found.variogram].concat().iter().zip(expected)
            {
                assert!((found - expected).abs() < 1e-9, "{} draws: {found} against {expected}", case.draws);
            }
        }
    }
}

#[test]
fn shuffling_each_query_on_its_own_keeps_the_crps_and_worsens_the_joint_scores() {
    let world = World::new(1, Recipe::MAIN);
    let (questions, sealed) = world.test(200);
    let mut oracle = Oracle::new(&world, &questions, 64, 64);
    let (mut joint, mut shuffled) = (Tally::default(), Tally::default());
    for (unit, answers) in sealed.answers.iter().enumerate() {
        let mut draws = oracle.ex_ante(unit);
        joint.add(&draws, answers);
        let stream = &mut Stream::new(1, "shuffle", unit);
        for query in 0..QUERIES {
            let mut column: Vec<f32> = draws[query..].iter().step_by(QUERIES).copied().collect();
            stream.derange(&mut column);
            draws[query..].iter_mut().step_by(QUERIES).zip(column).for_each(|(cell, value)| *cell = value);
        }
        shuffled.add(&draws, answers);
    }
    for endpoint in Endpoint::all() {
        let ratio = shuffled.scores().at(endpoint) / joint.scores().at(endpoint);
        match endpoint.score {
            Score::Crps => assert!((ratio - 1.0).abs() < 1e-12, "{endpoint}: {ratio}"),
            _ => assert!(ratio > 1.02, "{endpoint}: {ratio}"),
        }
    }
}

#[test]
fn three_draws_estimate_the_closed_forms_of_a_normal_law_without_bias() {
    let (mut tally, stream) = (Tally::default(), &mut Stream::new(1, "normal", 0));
    for _ in 0..4000 {
        let draws: Vec<f32> = stream.normals(3 * QUERIES).iter().map(|&x| x as f32).collect();
        tally.add(&draws, &std::array::from_fn(|_| stream.normal()));
    }
    let found = tally.scores().all;
    assert!((found.crps - 1.0 / std::f64::consts::PI.sqrt()).abs() < 4.0 * found.crps_error, "{found:?}");
    assert!((found.coverage_50 - 0.5).abs() < 0.006 && (found.coverage_90 - 0.9).abs() < 0.004, "{found:?}");
    assert!((found.spread - 1.0).abs() < 0.006, "{found:?}");
}
