//! Event laws of a learned shape, against the entropy of the true noise.

use elsewise::{Abduction, Event, Mechanism, Questions, Table};

use crate::tools::*;

/// A weight, a centre and a standard deviation for each hump.
type Humps = [(f64, f64, f64); 2];
const SKEWED: Humps = [(0.7, -0.6, 0.25), (0.3, 1.4, 0.5)];
const GAUSSIAN: Humps = [(0.5, 0.0, 1.0); 2];

fn world(humps: Humps, seed: u64) -> Table {
    simulate(2000, seed, ["x", "a", "y", "true_mean", "true_nll"], |rng| {
        let (x, a, (_, centre, spread)) = (rng.normal(), rng.normal(), humps[rng.coin(humps[1].0) as usize]);
        let noise = centre + spread * rng.normal();
        let density = |(weight, centre, spread): (f64, f64, f64)| {
            weight * (-0.5 * ((noise - centre) / spread).powi(2)).exp()
                / (spread * std::f64::consts::TAU.sqrt())
        };
        [x, a, x + a + noise, x + a, -humps.map(density).iter().sum::<f64>().ln()]
    })
}

/// How far each law's held-out NLL lies above the truth's. Its means and its intervals must be right too.
fn excess(humps: Humps, event: Event) -> f64 {
    let (mut settings, test) = (named(Mechanism::Nonlinear), world(humps, 2));
    (settings.abduction, settings.event, settings.width) = (Some(Abduction::Point), Some(event), Some(16));
    let model = fit(&world(humps, 1), &["a"], &settings);
    let units = predict(&model, &test);
    let laws = units.distributions(&Questions::own()).unwrap();
    let nll = laws.iter().flatten().zip(numbers(&test, "y")).map(|(law, y)| -law.log_density(y));
    if event != Event::StudentT {
        let error = rms_error(&answered(&units, &Questions::own(), "mean"), &numbers(&test, "true_mean"));
        assert!(error < 0.15, "{event}: the mean errs by {error}");
        let levels = laws.iter().flatten().zip(numbers(&test, "y")).map(|(law, y)| law.cdf(y));
        assert_near(
            mean(&Vec::from_iter(levels.map(|level| f64::from((0.05..0.95).contains(&level))))),
            0.9,
            0.03,
        );
    }
    mean(&nll.collect::<Vec<_>>()) - mean(&numbers(&test, "true_nll"))
}

#[test]
fn learned_shapes_beat_students_t_on_two_skewed_humps() {
    let [student, flow, implicit] =
        [Event::StudentT, Event::Flow, Event::Implicit].map(|law| excess(SKEWED, law));
    assert!(student > 0.3 && flow < 0.08 && implicit < 0.2, "{student}, {flow} and {implicit}");
}

#[test]
fn learned_shapes_tie_it_on_gaussian_noise() {
    let [student, flow, implicit] =
        [Event::StudentT, Event::Flow, Event::Implicit].map(|law| excess(GAUSSIAN, law));
    assert_all_near(&[flow, implicit], &[student; 2], 0.02);
}
