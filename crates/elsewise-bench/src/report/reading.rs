//! What a run can tell and what it told: the power of its tests, equivalence, and a reading in words.

use std::fmt;

use elsewise_learners::Learner;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::criteria::{Comparison, Criterion};
use crate::moments::Moments;
use crate::preflight::Check;
use crate::run::{CONFIRMATORY_WORLDS, Power, Rules, Threshold};
use crate::score::{Endpoint, Score};

/// A joint score with less power than this in development would fail equivalence whatever is true, so it is only reported.
const LEAST_POWER: f64 = 0.8;
const DEMANDS_OF_EQUIVALENCE: [&str; 3] = [
    "in CRPS, the simultaneous interval against the best rival lies within the practical threshold of zero",
    "the same holds in each joint score that has the power to show it",
    "every negative control passes, and no learner is crippled",
];

/// Gives each threshold its power against the rival whose Δ varied most between the development worlds.
pub(super) fn add_power(thresholds: &mut [Threshold], comparisons: &[Comparison], rules: &Rules) {
    let worlds = CONFIRMATORY_WORLDS as f64;
    let tail = 0.5 * (1.0 - rules.confidence) / comparisons.len() as f64;
    let Ok(law) = StudentsT::new(0.0, 1.0, worlds - 1.0) else { return };
    let chance = |errors: f64| Normal::standard().cdf(errors);
    for threshold in thresholds {
        let own = comparisons
            .iter()
            .filter(|one| one.threshold.endpoint == threshold.endpoint && one.deltas.len() > 1);
        let spreads = own.map(|one| Moments::from_iter(one.deltas.iter().copied()).variance().sqrt());
        threshold.power = spreads.reduce(f64::max).filter(|&spread| spread > 0.0).map(|spread| {
            // The normal approximation, in standard errors of the mean Δ.
            let (least, margin) = (threshold.least * worlds.sqrt() / spread, -law.inverse_cdf(tail));
            Power {
                spread,
                superiority: chance(2.0 * least - least.max(margin)),
                equivalence: (2.0 * chance(least - margin) - 1.0).max(0.0),
            }
        });
    }
}

impl Comparison {
    /// The simultaneous interval, which is symmetric about the mean.
    pub(crate) fn interval(&self) -> Option<(f64, f64)> {
        self.lower_bound.map(|low| (low, 2.0 * self.mean - low))
    }

    pub(crate) fn is_not_behind(&self) -> bool {
        self.lower_bound.is_some_and(|low| -self.threshold.least < low)
    }

    pub(crate) fn is_equivalent(&self) -> bool {
        self.interval().is_some_and(|(low, high)| -self.threshold.least < low && high < self.threshold.least)
    }
}

/// Whether the candidate is level with the best rival: behind none, and equivalent to one. It is never the verdict.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Equivalence {
    /// `equivalent` or `not_equivalent`, in the scores that count.
    pub result: &'static str,
    /// Its demands that failed.
    pub failed: Vec<Criterion>,
    /// The scores that had too little power to count.
    pub left_out: Vec<LeftOut>,
}

/// A score that the test of equivalence does not count.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// The score and the region.
    pub endpoint: Endpoint,
    /// Whether it would have passed.
    pub would_pass: bool,
}

pub(super) fn judge_equivalence(comparisons: &[Comparison], checks: &[Check]) -> Equivalence {
    let (mut failures, mut left_out): ([Vec<String>; 3], _) = (Default::default(), Vec::new());
    for endpoint in Endpoint::all() {
        let here = || comparisons.iter().filter(|one| one.threshold.endpoint == endpoint);
        let ahead = here().filter(|one| !one.is_not_behind());
        let mut missed: Vec<String> = ahead.map(|one| format!("{}, {endpoint}", one.rival)).collect();
        if missed.is_empty() && !here().any(Comparison::is_equivalent) {
            missed.push(format!("the best rival, {endpoint}"));
        }
        let is_joint = endpoint.score != Score::Crps;
        if is_joint && here().flat_map(|one| one.threshold.power).any(|power| power.equivalence < LEAST_POWER)
        {
            left_out.push(LeftOut { endpoint, would_pass: missed.is_empty() });
        } else {
            failures[usize::from(is_joint)].extend(missed);
        }
    }
    let failed = Criterion::failed(DEMANDS_OF_EQUIVALENCE, failures, checks);
    Equivalence { result: if failed.is_empty() { "equivalent" } else { "not_equivalent" }, failed, left_out }
}

impl fmt::Display for Equivalence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let level = if self.failed.is_empty() { "is" } else { "is not shown to be" };
        write!(out, "No coupling could win in this family. As a second reading, the candidate {level} ")?;
        write!(out, "equivalent to the best rival.")?;
        let missed: Vec<&str> =
            self.failed.iter().flat_map(|one| &one.failures).map(String::as_str).collect();
        if !missed.is_empty() {
            write!(out, " That is missed by: {}.", missed.join("; "))?;
        }
        let named = |one: &LeftOut| {
            format!("{} (would {})", one.endpoint, if one.would_pass { "pass" } else { "fail" })
        };
        let left_out: Vec<String> = self.left_out.iter().map(named).collect();
        if !left_out.is_empty() {
            write!(out, " This reading leaves out, for want of power: {}.", left_out.join(", "))?;
        }
        Ok(())
    }
}

/// How the candidate stands against each rival in CRPS, in both regions.
pub(super) fn in_words(comparisons: &[Comparison]) -> String {
    let holds_for = |test: fn(&Comparison) -> bool| -> Vec<Learner> {
        let in_crps = |against: &[Comparison]| {
            against.iter().filter(|one| one.threshold.endpoint.score == Score::Crps).all(test)
        };
        comparisons
            .chunk_by(|a, b| a.rival == b.rival)
            .filter(|against| in_crps(against))
            .map(|against| against[0].rival)
            .collect()
    };
    let (ahead, level) = (holds_for(|one| one.missed.is_empty()), holds_for(Comparison::is_equivalent));
    let behind = holds_for(|one| {
        one.interval().is_some_and(|(_, high)| high < 0.0) && one.mean < -one.threshold.least
    });
    let mut undecided = holds_for(|_| true);
    undecided.retain(|rival| ![&ahead, &level, &behind].iter().any(|decided| decided.contains(rival)));
    let clause = |(verb, rivals): (&str, &Vec<Learner>)| {
        let names: Vec<&str> = rivals.iter().map(|rival| rival.name()).collect();
        (!names.is_empty()).then(|| format!("{verb} {}", names.join(", ")))
    };
    let standings = [
        ("beats", &ahead),
        ("is equivalent to", &level),
        ("loses to", &behind),
        ("is not told apart from", &undecided),
    ];
    let clauses: Vec<String> = standings.into_iter().filter_map(clause).collect();
    format!("In CRPS it {}.", clauses.join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::preflight::Figure;
    use crate::report::criteria::compare;
    use crate::score::{RegionScores, Scores};
    use crate::world::Stream;

    const LEAST: f64 = 0.02;

    fn thresholds() -> Vec<Threshold> {
        Endpoint::all()
            .map(|endpoint| Threshold { endpoint, headroom: 0.4, least: LEAST, power: None })
            .collect()
    }

    /// Ten worlds in which the five rivals have these Δ, give or take `spread`.
    fn comparisons(deltas: [f64; 5], spread: f64, stream: &mut Stream) -> Vec<Comparison> {
        let scores = |score: f64| {
            let region =
                RegionScores { crps: score, energy: score, variogram: score, ..RegionScores::default() };
            Scores { inside: region, outside: region, all: region }
        };
        let worlds = |delta: f64| (0..10).map(|_| scores((delta + spread * stream.normal()).exp())).collect();
        let rivals: Vec<_> = Learner::ON_ONE_FIT.into_iter().zip(deltas.map(worlds)).collect();
        compare(&[scores(1.0); 10], &rivals, &thresholds(), &Rules::STANDARD)
    }

    #[test]
    fn equivalence_is_to_the_best_rival_and_needs_narrow_intervals_and_sound_controls() {
        let result = |deltas, spread, checks: &[Check]| {
            judge_equivalence(&comparisons(deltas, spread, &mut Stream::new(1, "test", 0)), checks).result
        };
        assert_eq!(result([0.0, 0.1, 0.1, 0.01, -0.01], 0.002, &[]), "equivalent");
        assert_eq!(result([0.0, 0.0, 0.0, 0.0, -0.03], 0.002, &[]), "not_equivalent");
        assert_eq!(result([0.03; 5], 0.002, &[]), "not_equivalent");
        assert_eq!(result([0.0; 5], 0.05, &[]), "not_equivalent");
        assert_eq!(
            result([0.0; 5], 0.002, &[Check::new("main", vec![Figure::new("leak", 1.0).at_most(0.0)])]),
            "not_equivalent"
        );
    }

    #[test]
    fn a_joint_score_without_power_does_not_decide_but_crps_always_does() {
        let mut found = comparisons([0.0; 5], 0.05, &mut Stream::new(1, "test", 0));
        found.iter_mut().for_each(|one| {
            one.threshold.power = Some(Power { spread: 0.05, superiority: 0.1, equivalence: 0.0 })
        });
        let equivalence = judge_equivalence(&found, &[]);
        assert_eq!(Vec::from_iter(equivalence.failed.iter().map(|criterion| criterion.number)), [1]);
        assert_eq!(equivalence.left_out.len(), 6);
        assert!(equivalence.to_string().contains("variogram outside (would fail)"), "{equivalence}");
    }

    #[test]
    fn the_reading_says_how_each_rival_stands_and_names_no_cause() {
        let found = comparisons([0.1, 0.1, 0.0195, -0.1, 0.0], 0.002, &mut Stream::new(1, "test", 0));
        assert_eq!(
            in_words(&found),
            "In CRPS it beats towers+shares, towers+variance; is equivalent to towers+covariance; \
             loses to towers+latent; is not told apart from towers+gp."
        );
    }

    #[test]
    fn the_stated_power_is_that_of_the_tests_in_simulation() {
        let stream = &mut Stream::new(2, "test", 0);
        for spread in [0.01, 0.025] {
            let (mut stated, mut pilot) = (thresholds(), comparisons([0.0; 5], 0.0, stream));
            pilot.iter_mut().for_each(|one| one.deltas = vec![spread / 2f64.sqrt(), -spread / 2f64.sqrt()]);
            add_power(&mut stated, &pilot, &Rules::STANDARD);
            let mut share = |delta: f64, passes: fn(&Comparison) -> bool| {
                (0..300).filter(|_| passes(&comparisons([delta; 5], spread, stream)[0])).count() as f64
                    / 300.0
            };
            let found = [
                share(2.0 * LEAST, |one| one.missed.iter().all(|&number| number == 3)),
                share(0.0, Comparison::is_equivalent),
            ];
            let Power { superiority, equivalence, .. } = stated[0].power.unwrap();
            assert!(
                (superiority - found[0]).abs() < 0.12 && (equivalence - found[1]).abs() < 0.12,
                "{stated:?} {found:?}"
            );
        }
    }
}
