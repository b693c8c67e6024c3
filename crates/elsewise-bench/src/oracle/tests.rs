use super::*;
use crate::moments::Moments;
use crate::score::Tally;
use crate::world::{Control, Family, Recipe};

#[test]
fn the_oracles_are_calibrated() {
    for control in [Control::Main, Control::Twin, Control::Uninformative, Control::WeakProxies] {
        let world = World::new(11, control.recipe(Family::First));
        let (questions, sealed) = world.test(1500);
        let mut oracle = Oracle::new(&world, &questions, 32, 256);
        let (mut ex_ante, mut ex_post) = (Tally::default(), Tally::default());
        for (unit, answers) in sealed.answers.iter().enumerate() {
            ex_ante.add(&oracle.ex_ante(unit), answers);
            ex_post.add(&oracle.ex_post(unit).0, answers);
        }
        // A unit's queries share R, so 1500 units leave a standard error of up to 0.009 and 0.006.
        for scores in [ex_ante.scores(), ex_post.scores()] {
            for region in [scores.inside, scores.outside] {
                assert!((region.coverage_50 - 0.5).abs() < 0.025, "{control}: {region:?}");
                assert!((region.coverage_90 - 0.9).abs() < 0.017, "{control}: {region:?}");
            }
        }
    }
}

/// Sums the joint density of (U, R, W, Y) over a grid, using none of the oracle's closed forms.
#[test]
fn the_ex_post_oracle_agrees_with_brute_force_on_a_small_world() {
    let world = World::new(5, Recipe { states: 2, terms: 2, view_noise: 1.5, ..Recipe::MAIN });
    let (questions, _) = world.test(4);
    let response = &world.response;
    let grid = |steps: usize| (0..=steps).map(move |step| -5.0 + 10.0 * step as f64 / steps as f64);
    let mut oracle = Oracle::new(&world, &questions, 20_000, 100_000);
    for (unit, record) in questions.records.iter().enumerate() {
        let taken = response.action_side(&record.action);
        let asked = [0, QUERIES - 1].map(|query| response.action_side(&questions.queries[unit][query]));
        let statistics = |first: f64, last: f64| [first, last, first * first, last * last, first * last];
        let (mut mass, mut sums) = (0.0, [0.0; 5]);
        for state in grid(60).flat_map(|u| grid(60).map(move |v| [u, v])) {
            let log_state = world.views.log_likelihood(&record.evidence, &state)
                - 0.5 * (state[0].powi(2) + state[1].powi(2));
            let side = response.state_side(&state);
            let outcome = |action, r: f64| response.mean(&side, action) + response.loading(&side, action) * r;
            for r in grid(100) {
                let noise = (record.outcome - outcome(&taken, r)) / world.recipe.obs_noise;
                let density = (log_state - 0.5 * (r * r + noise * noise)).exp();
                let values = statistics(outcome(&asked[0], r), outcome(&asked[1], r));
                mass += density;
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += density * value);
            }
        }

        let (draws, effective) = oracle.ex_post(unit);
        for (which, sum) in sums.iter().enumerate() {
            let sampled: Moments = draws
                .chunks(QUERIES)
                .map(|y| statistics(y[0].into(), y[QUERIES - 1].into())[which])
                .collect();
            let error = (sampled.variance() * (1.0 / 20_000.0 + 1.0 / effective)).sqrt();
            assert!((sampled.mean() - sum / mass).abs() < 4.0 * error, "{sampled:?} against {}", sum / mass);
        }
    }
}
