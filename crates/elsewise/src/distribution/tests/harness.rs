//! Each law, sum of two laws and mixture against SciPy, finite differences and plain sampling.

use super::{AS_IS, Case, Name, Part, draw, mixture, reference};
use crate::distribution::{Distribution, Inverse, Likelihood, Observation, OutcomeScale, ScoreLaw};
use crate::numeric::Key;
use crate::numeric::checks::{assert_near, assert_share_below, slope};

impl Case {
    fn label(&self) -> String {
        format!("{:?}", self.terms)
    }

    fn by_quadrature(&self) -> bool {
        self.terms.iter().any(|part| part.unit.is_some())
    }

    /// How far a logarithm may be off.
    fn tolerance(&self, log: f64) -> f64 {
        if self.by_quadrature() { 1e-6 * log.abs().max(1.0) } else { 1e-11 * log.abs().max(1.0) }
    }

    fn distribution(&self) -> Distribution {
        Distribution::new(mixture(&self.terms), ScoreLaw::STANDARD, AS_IS)
    }
}

#[test]
fn densities_and_tails_match_scipy() {
    for case in reference().laws {
        let (mixture, law, label) = (mixture(&case.terms), case.distribution(), case.label());
        assert!(case.points.len() >= 10, "{label}");
        for &[y, density, below, above] in &case.points {
            let beyond = |low, high| mixture.log_likelihood(Observation::Between(low, high));
            assert_near!(law.log_density(y), density, case.tolerance(density), "at {y} for {label}");
            assert_near!(beyond(f64::NEG_INFINITY, y), below, case.tolerance(below), "at {y} for {label}");
            assert_near!(beyond(y, f64::INFINITY), above, case.tolerance(above), "at {y} for {label}");

            // Answers take another path, which for a t law goes through a table.
            let (_, survival, height) = mixture.tails_and_density(y);
            let share = |log: f64| case.tolerance(log).max(1e-7 * log.abs());
            // This density only steers Newton's method.
            let rough = if case.by_quadrature() { 1e-2 } else { 30.0 * share(density) };
            for (found, log, share) in
                [(law.cdf(y), below, share(below)), (survival, above, share(above)), (height, density, rough)]
            {
                assert_near!(found, log.exp(), share * log.exp() + 1e-300, "at {y} for {label}");
            }
        }
    }
}

#[test]
fn intervals_match_differences_of_scipys_tails() {
    for case in reference().laws {
        let mixture = mixture(&case.terms);
        for pair in case.points.windows(2).filter(|pair| pair[0][0] < pair[1][0]) {
            let ([low, _, below_low, above_low], [high, _, below_high, above_high]) = (pair[0], pair[1]);
            let (outer, inner) =
                if below_high < above_low { (below_high, below_low) } else { (above_low, above_high) };
            let share = -(inner - outer).exp_m1();
            if share > 1e-6 {
                let (found, expected) =
                    (mixture.log_likelihood(Observation::Between(low, high)), outer + share.ln());
                let tolerance = 1e-6 + case.tolerance(expected) / share.max(1e-2);
                assert_near!(found, expected, tolerance, "from {low} to {high} for {}", case.label());
            }
        }
    }
}

#[test]
fn quantiles_match_scipy() {
    for case in reference().laws {
        let (law, share) = (case.distribution(), if case.by_quadrature() { 2e-6 } else { 1e-8 });
        for &[level, value] in &case.quantiles {
            // Between two modes, rounding the level moves its quantile far.
            let rounding = 1e-13 * level / law.log_density(value).exp();
            assert_near!(
                law.quantile(level),
                value,
                share * value.abs().max(1.0) + rounding,
                "at {level} for {}",
                case.label()
            );
        }
    }
}

#[test]
fn crps_matches_closed_forms() {
    let cases = reference().laws;
    assert!(cases.iter().filter(|case| !case.crps.is_empty()).count() >= 9);
    for case in cases {
        // A bound that is out of reach changes nothing, except that it rules out a closed form.
        let bounded = OutcomeScale { lowest: Some(-1e30), ..AS_IS };
        for law in [case.distribution(), Distribution::new(mixture(&case.terms), ScoreLaw::STANDARD, bounded)]
        {
            let width = law.latent_variance().sqrt();
            for &[y, score] in &case.crps {
                assert_near!(law.crps(y), score, 2e-4 * width, "at {y} for {}", case.label());
            }
        }
    }
}

#[test]
fn only_laws_without_a_cauchy_part_have_a_mean() {
    for case in reference().laws {
        let is_cauchy =
            |part: &Part| matches!((part.event, part.unit), (Name::Cauchy, _) | (_, Some(Name::Cauchy)));
        assert_eq!(
            case.distribution().mean().is_none(),
            case.terms.iter().any(is_cauchy),
            "{}",
            case.label()
        );
    }
}

/// The sampler inverts the cdf, so each draw can be checked exactly.
#[test]
fn the_sampler_gives_each_score_its_quantile() {
    let mut stream = Key(1).stream();
    // A few scores are solved for one by one, and many are interpolated.
    for (case, count) in reference().laws.iter().flat_map(|case| [4, 40, 600].map(|count| (case, count))) {
        let scores: Vec<f64> =
            (0..count).map(|_| 1.5 * stream.normal()).chain([0.0, 0.0, 6.0, -6.0]).collect();
        let (mixture, mut draws) = (mixture(&case.terms), scores.clone());
        // The first half has no far score, so the pieces must grow for the second.
        let (mut inverse, (first, second)) = (Inverse::new(Inverse::FINE), draws.split_at_mut(count / 2));
        [first, second].into_iter().for_each(|scores| inverse.apply(&mixture, scores));
        for (draw, score) in draws.into_iter().zip(scores) {
            assert_near!(mixture.score(draw), score, 1e-6, "for {}", case.label());
        }
    }
}

#[test]
fn quantiles_match_those_of_sampled_units_and_events() {
    let mut stream = Key(2).stream();
    for case in reference().laws {
        let draws: Vec<f64> = (0..40_000).map(|_| draw(&case.terms, &mut stream)).collect();
        for level in [0.002, 0.05, 0.25, 0.5, 0.75, 0.95, 0.998] {
            assert_share_below(&draws, case.distribution().quantile(level), level, &case.label());
        }
    }
}

#[test]
fn gradients_match_finite_differences() {
    let observations = [-30.0, -2.1, 0.45, 1.3, 6.0, 60.0].into_iter().flat_map(|y| {
        let between =
            [(y, y + 1e-5), (y, y + 0.6), (y, y + 50.0), (f64::NEG_INFINITY, y), (y, f64::INFINITY)];
        between
            .map(|(low, high)| Observation::Between(low, high))
            .into_iter()
            .chain([Observation::Exactly(y)])
    });
    let parts: Vec<Part> =
        reference().laws.iter().filter(|case| case.terms.len() == 1).map(|case| case.terms[0]).collect();
    for observation in observations {
        for &part in &parts {
            let at = |part: Part| part.component_law().likelihood(observation, part.placement());
            let Likelihood { log, by_location, by_scale, by_spread, by_shape } = at(part);
            // Each slope is taken for a change of its parameter by `size`.
            let check = |name: &str, found: f64, value: f64, size: f64, with: &dyn Fn(f64) -> Part| {
                let expected = size * slope(|value| at(with(value)).log, value, 1e-4 * size);
                let noise = if part.unit.is_some() { 2e-4 + 1e-6 * log.abs() } else { 1e-6 };
                let tolerance = noise + 1e-4 * expected.abs() + 1e-11 * log.abs();
                assert_near!(
                    size * found,
                    expected,
                    tolerance,
                    "in the {name} at {observation:?} for {part:?}"
                );
            };
            check("location", by_location, part.location, 1.0, &|location| Part { location, ..part });
            check("scale", by_scale, part.scale, part.scale, &|scale| Part { scale, ..part });
            if part.unit.is_some() {
                check("spread", by_spread, part.spread, part.spread, &|spread| Part { spread, ..part });
            }
            if let Name::StudentT(freedom) = part.event {
                check("freedom", by_shape, freedom, freedom, &|value| Part {
                    event: Name::StudentT(value),
                    ..part
                });
            }
        }
    }
}

#[test]
fn the_wildest_outcomes_have_finite_likelihoods_and_gradients() {
    for part in reference().laws.iter().flat_map(|case| &case.terms) {
        for y in [-1e300, -1e30, 1e12, 1e300] {
            for outcome_scale in [AS_IS, OutcomeScale { whole_numbers: true, highest: Some(1e12), ..AS_IS }] {
                let found = part.component_law().likelihood(outcome_scale.observe(y), part.placement());
                let values = [found.log, found.by_location, found.by_scale, found.by_spread, found.by_shape];
                assert!(values.iter().all(|value| value.is_finite()), "{found:?} at {y} for {part:?}");
            }
        }
    }
}
