//! Whole answers, for each kind of outcome and of coupling, against brute force.

use super::{AS_IS, Name, Part, mixture};
use crate::distribution::{
    Distribution, Mixture, Observation, OutcomeScale, ScoreLaw, Steps, TruncatedNormal, gaussian,
};
use crate::numeric::checks::{assert_near, assert_share_below, draw_gaussian, slope};
use crate::numeric::{Key, Stream};

const PLAIN: OutcomeScale = OutcomeScale { centre: 10.0, spread: 3.0, ..AS_IS };
const BOUNDED: OutcomeScale = OutcomeScale { lowest: Some(8.0), highest: Some(14.5), ..PLAIN };
const COUNT: OutcomeScale = OutcomeScale { centre: 2.0, whole_numbers: true, lowest: Some(0.0), ..PLAIN };
const LARGE_COUNT: OutcomeScale = OutcomeScale { centre: 300.0, spread: 250.0, ..COUNT };
const BINARY: OutcomeScale = OutcomeScale { centre: 0.3, spread: 0.45, highest: Some(1.0), ..COUNT };

/// A range, and how much of it is carried into a score of variance one.
const COUPLINGS: [(TruncatedNormal, f64); 5] = [
    (TruncatedNormal { low: 0.0, high: 0.0 }, 0.0),
    (TruncatedNormal { low: 1.4, high: 1.4 }, 0.7),
    (TruncatedNormal { low: f64::NEG_INFINITY, high: -0.3 }, 0.7),
    (TruncatedNormal { low: 0.2, high: 0.9 }, 0.97),
    (TruncatedNormal { low: -0.5, high: 0.9 }, 1.0),
];

fn mixtures() -> [Vec<Part>; 3] {
    [
        vec![Part::plain(Name::Gaussian, 0.2, 0.8, 1.0)],
        vec![Part::plain(Name::Gaussian, -1.0, 0.2, 0.4), Part::plain(Name::Laplace, 1.0, 0.7, 0.6)],
        vec![
            Part::plain(Name::StudentT(3.0), 0.1, 0.6, 0.5),
            Part::plain(Name::StudentT(8.0), -0.2, 0.9, 0.5),
        ],
    ]
}

fn for_each_answer(mut check: impl FnMut(&Distribution, OutcomeScale, &str)) {
    for parts in mixtures() {
        for (range, carried) in COUPLINGS {
            for outcome_scale in [PLAIN, BOUNDED, COUNT, LARGE_COUNT, BINARY] {
                let law = Distribution::new(
                    mixture(&parts),
                    ScoreLaw::given(Some(range), carried, 1.0),
                    outcome_scale,
                );
                check(&law, outcome_scale, &format!("{parts:?}, {range:?}, {carried}, {outcome_scale:?}"));
            }
        }
    }
}

/// Cells as (middle, width) that cover all but a negligible part of a law. None straddles a jump of its
/// cdf, or `cut`.
fn cells(outcome_scale: OutcomeScale, cut: f64) -> Vec<(f64, f64)> {
    let edge = |step: i32| outcome_scale.record(0.5 * (0.004 * f64::from(step)).sinh());
    let mut edges: Vec<f64> = (-2500..=2500).map(edge).chain([cut]).collect();
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    edges.windows(2).map(|pair| (0.5 * (pair[0] + pair[1]), pair[1] - pair[0])).collect()
}

#[test]
fn means_and_crps_match_sums_over_the_cdf() {
    for_each_answer(|law, outcome_scale, label| {
        let y = outcome_scale.record(1.2);
        let (mut mean, mut crps) = (y, 0.0);
        for (middle, width) in cells(outcome_scale, y) {
            // In the middle of an even run of counts, the cdf's average lies between two of its steps.
            let cdf = match outcome_scale.whole_numbers && middle.fract() == 0.0 {
                true => 0.5 * (law.cdf(middle - 0.5) + law.cdf(middle + 0.5)),
                false => law.cdf(middle),
            };
            let miss = f64::from(middle > y) - cdf;
            (mean, crps) = (mean + width * miss, crps + width * miss * miss);
        }
        assert_near!(law.mean().unwrap(), mean, 1e-4 * outcome_scale.spread, "for {label}");
        assert_near!(law.crps(y), crps, 1e-4 * outcome_scale.spread, "for {label}");
    });
}

#[test]
fn means_of_random_pools_match_those_of_their_quantiles() {
    let mut stream = Key(5).stream();
    for case in 0..120 {
        let disagreement = [0.1, 0.5, 2.0][case % 3];
        let member = |_| {
            let name = if case % 2 == 0 {
                Name::Gaussian
            } else {
                Name::StudentT(2.5 + 20.0 * stream.uniform().powi(3))
            };
            Part::plain(
                name,
                disagreement * stream.normal(),
                (0.5 * disagreement * stream.normal()).exp(),
                0.25,
            )
        };
        let pool = mixture(&Vec::from_iter((0..4).map(member)));
        assert!(error_of_a_mean(&pool, &mut stream) < 1e-3, "in case {case}");
    }
}

#[test]
fn means_of_sampled_noise_miss_no_ripple() {
    let mut stream = Key(7).stream();
    for case in 0..60 {
        let draw = |_| Part::plain(Name::Gaussian, stream.normal(), 0.33, 1.0 / 16.0);
        let mut pool = mixture(&Vec::from_iter((0..16).map(draw)));
        pool.terms.iter_mut().for_each(|term| term.law = 0);
        assert!(error_of_a_mean(&pool, &mut stream) < 2e-5, "in case {case}");
    }
}

/// In standard deviations, under a random coupling. A mean is also that of the quantile function over the normal
/// score, which shares no rule with the tails' integrals.
fn error_of_a_mean(pool: &Mixture, stream: &mut Stream) -> f64 {
    let (own, carried) = (1.5 * stream.normal(), 0.95 * stream.uniform());
    let score = ScoreLaw::given(Some(TruncatedNormal::at(own)), carried, 1.0);
    let at = |step: i32| {
        let fresh = 0.002 * f64::from(step);
        0.002
            * gaussian::density(fresh)
            * pool.at_score(carried * own + (1.0 - carried * carried).sqrt() * fresh)
    };
    let (expected, law): (f64, _) =
        ((-4000..=4000).map(at).sum(), Distribution::new(pool.clone(), score, AS_IS));
    (law.mean().unwrap() - expected).abs() / law.latent_variance().sqrt()
}

#[test]
fn densities_and_chances_are_the_steps_of_the_cdf() {
    for_each_answer(|law, outcome_scale, label| {
        for level in [0.003, 0.2, 0.55, 0.9, 0.999] {
            let y = law.quantile(level);
            assert!(law.chance_below(y) <= level + 1e-7 && level <= law.cdf(y) + 1e-7, "{level} for {label}");
            let expected = match outcome_scale.observe(y) {
                Observation::Exactly(_) => slope(|y| law.cdf(y), y, 1e-4),
                Observation::Between(..) => law.cdf(y) - law.chance_below(y),
            };
            assert_near!(law.log_density(y), expected.ln(), 1e-4, "at {y} for {label}");
        }
    });
}

/// Pairs of correlated normal scores, kept if the first lies in the range.
#[test]
fn cdfs_match_rejection_sampling() {
    let (parts, mut stream) = ([Part::plain(Name::Gaussian, 0.2, 0.8, 1.0)], Key(3).stream());
    for (range, carried) in COUPLINGS {
        let mut latents = Vec::new();
        while latents.len() < 40_000 {
            let own = if range.is_point() { range.low } else { draw_gaussian(&mut stream) };
            let score = carried * own + (1.0 - carried * carried).sqrt() * draw_gaussian(&mut stream);
            latents.extend((range.low..=range.high).contains(&own).then_some(0.2 + 0.8 * score));
        }
        for outcome_scale in [PLAIN, BOUNDED, COUNT, BINARY] {
            let law =
                Distribution::new(mixture(&parts), ScoreLaw::given(Some(range), carried, 1.0), outcome_scale);
            let draws: Vec<f64> = latents.iter().map(|&latent| outcome_scale.record(latent)).collect();
            for y in
                [-1.0, -0.3, 0.2, 0.7, 1.6].map(|latent| outcome_scale.centre + outcome_scale.spread * latent)
            {
                assert_share_below(&draws, y, law.cdf(y), &format!("{range:?}, {outcome_scale:?}"));
            }
        }
    }
}

#[test]
fn steps_give_each_score_the_count_that_its_quantile_rounds_to() {
    let mut stream = Key(6).stream();
    for parts in mixtures() {
        for scale in [COUNT, BINARY, OutcomeScale { lowest: None, highest: Some(5.0), ..COUNT }] {
            let mixture = mixture(&parts);
            let mut steps = Steps::new(&mixture, &scale).unwrap();
            for spread in [0.0, 0.3, 1.0] {
                let scores = Vec::from_iter((0..200).map(|_| 0.4 + spread * stream.normal()));
                let mut counts = scores.clone();
                assert!(steps.apply(&mixture, &scale, &mut counts));
                assert_eq!(
                    counts,
                    Vec::from_iter(scores.iter().map(|&score| scale.record(mixture.at_score(score))))
                );
            }
        }
    }
    let heavy = mixture(&[Part::plain(Name::Cauchy, 0.0, 1.0, 1.0)]);
    assert!(!Steps::new(&heavy, &COUNT).unwrap().apply(&heavy, &COUNT, &mut [0.0, 4.0]));
    assert!(Steps::new(&heavy, &LARGE_COUNT).is_none() && Steps::new(&heavy, &PLAIN).is_none());
}

#[test]
fn the_crps_of_a_binary_outcome_is_the_brier_score() {
    let law =
        Distribution::new(mixture(&[Part::plain(Name::Cauchy, 0.2, 0.8, 1.0)]), ScoreLaw::STANDARD, BINARY);
    let chance = 0.5 + ((0.3 + 0.45 * 0.2 - 0.5) / (0.45 * 0.8f64)).atan() / std::f64::consts::PI;
    assert_near!(law.mean().unwrap(), chance, 1e-12);
    assert_near!(law.crps(1.0), (1.0 - chance).powi(2), 1e-12);
    assert_near!(law.crps(0.0), chance * chance, 1e-12);
}

#[test]
fn a_surprising_count_is_unlikely_but_not_impossible() {
    let parts = [Part::plain(Name::Gaussian, 0.0, 1.0, 1.0)];
    for range in [
        TruncatedNormal::at(-1.0),
        TruncatedNormal::between(f64::NEG_INFINITY, -0.5),
        TruncatedNormal::between(0.1, 0.4),
    ] {
        let law = Distribution::new(mixture(&parts), ScoreLaw::given(Some(range), 0.9, 1.0), COUNT);
        let logs: Vec<f64> = (5..200).map(|count| law.log_density(count.into())).collect();
        assert!(logs.iter().all(|log| log.is_finite()), "{range:?}: {logs:?}");
        assert!(logs[..80].is_sorted_by(|a, b| a > b), "{range:?}: {logs:?}");
    }
}

#[test]
fn recordings_say_what_a_number_tells_of_the_latent_value() {
    assert_eq!(PLAIN.observe(13.0), Observation::Exactly(1.0));
    assert_eq!(BOUNDED.observe(14.5), Observation::Between(1.5, f64::INFINITY));
    assert_eq!(COUNT.observe(0.0), Observation::Between(f64::NEG_INFINITY, -0.5));
    assert_eq!(COUNT.observe(3.0), Observation::Between(0.5 / 3.0, 0.5));
    assert_eq!([-9.0, 0.4, 0.5, 9.0].map(|latent| BINARY.record(latent)), [0.0, 0.0, 1.0, 1.0]);
    assert_eq!(PLAIN.record(f64::INFINITY), f64::MAX);
    assert!(BOUNDED.record(f64::NAN).is_nan());
}

#[test]
fn edge_arguments_get_edge_answers() {
    let law = Distribution::new(mixture(&mixtures()[2]), ScoreLaw::STANDARD, COUNT);
    assert_eq!([0.0, 1.0].map(|level| law.quantile(level)), [0.0, f64::INFINITY]);
    assert_eq!([f64::NEG_INFINITY, -1.0, f64::INFINITY].map(|y| law.cdf(y)), [0.0, 0.0, 1.0]);
    assert_eq!([-1.0, 2.5].map(|y| law.log_density(y)), [f64::NEG_INFINITY; 2]);
    assert!(law.quantile(f64::NAN).is_nan() && law.cdf(f64::NAN).is_nan() && law.crps(f64::NAN).is_nan());
    assert_near!(law.crps(-2.0), law.crps(0.0) + 2.0, 1e-12);

    let seen = Distribution::seen(mixture(&mixtures()[2]), 4.0, COUNT);
    assert_eq!((seen.quantile(0.1), seen.mean(), seen.crps(6.0)), (4.0, Some(4.0), 2.0));
    assert_eq!((seen.chance_below(4.0), seen.cdf(4.0), seen.log_density(4.0)), (0.0, 1.0, 0.0));
}
