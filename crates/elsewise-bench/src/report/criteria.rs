//! The paired comparisons of the candidate with its rivals, and the five criteria for a win.

use elsewise_learners::Learner;
use serde::Serialize;

use crate::moments::Moments;
use crate::preflight::Check;
use crate::run::{Rules, Threshold};
use crate::score::{Score, Scores};

/// The candidate against one rival at one endpoint. Δ = log(rival's score / candidate's score), per world.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The rival.
    pub rival: Learner,
    /// The endpoint, its practical threshold and the oracle's headroom.
    #[serde(flatten)]
    pub threshold: Threshold,
    /// Δ in each world.
    pub deltas: Vec<f64>,
    /// Their mean.
    pub mean: f64,
    /// The lower end of its simultaneous interval. One world gives none.
    pub lower_bound: Option<f64>,
    /// The number of worlds with Δ above 0.
    pub wins: usize,
    /// Which of the first four criteria it misses.
    pub missed: Vec<u8>,
}

/// A criterion that failed.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Criterion {
    /// From 1 to 5.
    pub number: u8,
    /// What it asks.
    pub demand: &'static str,
    /// The comparisons and checks that fail it.
    pub failures: Vec<String>,
}

/// The first four are judged on the marginal score, and the fifth holds the joint scores to the same four.
const DEMANDS: [&str; 5] = [
    "the mean Δ in CRPS is above 0 for every rival",
    "every simultaneous lower bound in CRPS is above 0",
    "enough worlds are won in CRPS against every rival",
    "the practical threshold in CRPS is exceeded in each region",
    "the joint scores meet criteria 1 to 4 as well, every negative control passes, and no learner is crippled",
];

/// Each list of scores has one entry per world, in the same order.
pub(super) fn compare(
    candidate: &[Scores],
    rivals: &[(Learner, Vec<Scores>)],
    thresholds: &[Threshold],
    rules: &Rules,
) -> Vec<Comparison> {
    // Two-sided paired t intervals, with Bonferroni's correction over every rival and endpoint.
    let confidence = 1.0 - (1.0 - rules.confidence) / (rivals.len() * thresholds.len()) as f64;
    let one = |rival: Learner, scores: &[Scores], threshold: Threshold| {
        let at = threshold.endpoint;
        let deltas: Vec<f64> =
            scores.iter().zip(candidate).map(|(rival, own)| (rival.at(at) / own.at(at)).ln()).collect();
        let moments: Moments = deltas.iter().copied().collect();
        let mean = moments.mean();
        let lower_bound = moments.margin(confidence).map(|margin| mean - margin);
        let wins = deltas.iter().filter(|&&delta| delta > 0.0).count();
        // Written as what must hold, so that NaN fails.
        let met = [
            mean > 0.0,
            lower_bound.is_some_and(|bound| bound > 0.0),
            wins as f64 / deltas.len() as f64 >= rules.least_wins,
            mean > threshold.least,
        ];
        let missed = (1..=4).zip(met).filter(|(_, met)| !met).map(|(number, _)| number).collect();
        Comparison { rival, threshold, deltas, mean, lower_bound, wins, missed }
    };
    rivals
        .iter()
        .flat_map(|(rival, scores)| thresholds.iter().map(|&threshold| one(*rival, scores, threshold)))
        .collect()
}

/// Those of the five criteria that fail. `checks` are the controls, and the soundness of the candidate and its rivals.
pub(super) fn failed_criteria(comparisons: &[Comparison], checks: &[Check]) -> Vec<Criterion> {
    let mut failures: [Vec<String>; 5] = Default::default();
    for Comparison { rival, threshold: Threshold { endpoint, .. }, missed, .. } in comparisons {
        let name = format!("{rival}, {endpoint}");
        if endpoint.score == Score::Crps {
            missed.iter().for_each(|&number| failures[usize::from(number) - 1].push(name.clone()));
        } else if !missed.is_empty() {
            failures[4].push(name);
        }
    }
    Criterion::failed(DEMANDS, failures, checks)
}

impl Criterion {
    /// Those that have failures. A failed check counts against the last.
    pub(super) fn failed<const N: usize>(
        demands: [&'static str; N],
        mut failures: [Vec<String>; N],
        checks: &[Check],
    ) -> Vec<Self> {
        let failed_checks = checks.iter().filter(|check| !check.passed);
        failures[N - 1].extend(failed_checks.map(|check| format!("the check of {}", check.name)));
        let criteria = (1..).zip(demands).zip(failures).map(|((number, demand), failures)| Self {
            number,
            demand,
            failures,
        });
        criteria.filter(|criterion| !criterion.failures.is_empty()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::preflight::Figure;
    use crate::score::{Endpoint, Region, RegionScores};

    const CLEAR: [f64; 10] = [0.10, 0.11, 0.09, 0.10, 0.12, 0.08, 0.10, 0.11, 0.09, 0.10];
    const CRPS_OUTSIDE: Endpoint = Endpoint { score: Score::Crps, region: Region::Outside };

    /// The candidate is clearly ahead everywhere, except that `gp` has the given Δ at one endpoint.
    fn comparisons(odd: Endpoint, deltas: [f64; 10]) -> Vec<Comparison> {
        let table = |delta: &dyn Fn(Endpoint, usize) -> f64| -> Vec<Scores> {
            let world = |world: usize| {
                let [inside, outside, all] = [Region::Inside, Region::Outside, Region::All].map(|region| {
                    // Worlds differ far more than models do, so only a paired test can pass.
                    let at = |score| (world + 1) as f64 * delta(Endpoint { score, region }, world).exp();
                    let (crps, energy, variogram) =
                        (at(Score::Crps), at(Score::Energy), at(Score::Variogram));
                    RegionScores { crps, energy, variogram, ..RegionScores::default() }
                });
                Scores { inside, outside, all }
            };
            (0..10).map(world).collect()
        };
        let rivals = [
            (
                Learner::Gp,
                table(&|endpoint, world| if endpoint == odd { deltas[world] } else { CLEAR[world] }),
            ),
            (Learner::Latent, table(&|_, world| CLEAR[world])),
            (Learner::Varying, table(&|_, world| CLEAR[world])),
        ];
        let thresholds: Vec<_> = Endpoint::all()
            .map(|endpoint| Threshold { endpoint, headroom: 0.4, least: 0.02, power: None })
            .collect();
        compare(&table(&|_, _| 0.0), &rivals, &thresholds, &Rules::STANDARD)
    }

    fn failed(odd: Endpoint, deltas: [f64; 10], controls: &[Check]) -> Vec<u8> {
        let verdict = crate::Verdict::of(&comparisons(odd, deltas), controls, false);
        assert_eq!(verdict.result, if verdict.failed.is_empty() { "confirmed" } else { "not_confirmed" });
        verdict.failed.iter().map(|criterion| criterion.number).collect()
    }

    fn control(gain: f64) -> Check {
        Check::new("permuted", vec![Figure::new("gain", gain).at_most(0.01)])
    }

    #[test]
    fn a_clear_win_is_confirmed_even_with_one_world_lost() {
        assert!(failed(CRPS_OUTSIDE, CLEAR, &[control(0.0)]).is_empty());
        assert!(failed(CRPS_OUTSIDE, [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, -0.001], &[]).is_empty());
    }

    #[test]
    fn a_loss_fails_the_first_criterion_and_those_that_imply_it() {
        assert_eq!(failed(CRPS_OUTSIDE, CLEAR.map(|delta| -delta), &[]), [1, 2, 3, 4]);
    }

    /// t is 3.7: enough for one comparison, but not for 24.
    #[test]
    fn an_uneven_win_fails_the_second_alone() {
        assert_eq!(
            failed(CRPS_OUTSIDE, [0.01, 0.19, 0.01, 0.19, 0.01, 0.19, 0.01, 0.19, 0.1, 0.1], &[]),
            [2]
        );
    }

    #[test]
    fn two_narrow_losses_fail_the_third_alone() {
        assert_eq!(failed(CRPS_OUTSIDE, [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, -0.001, -0.001], &[]), [3]);
    }

    #[test]
    fn a_sure_but_tiny_win_in_one_region_fails_the_fourth_alone() {
        assert_eq!(failed(CRPS_OUTSIDE, CLEAR.map(|delta| delta / 10.0), &[]), [4]);
    }

    #[test]
    fn a_joint_score_or_a_control_fails_the_fifth_alone() {
        for endpoint in Endpoint::all().filter(|endpoint| endpoint.score != Score::Crps) {
            assert_eq!(failed(endpoint, CLEAR.map(|delta| delta / 10.0), &[]), [5]);
        }
        assert_eq!(failed(CRPS_OUTSIDE, CLEAR, &[control(0.0), control(0.05)]), [5]);
    }

    #[test]
    fn a_score_that_is_no_number_never_confirms() {
        let mut deltas = CLEAR;
        deltas[3] = f64::NAN;
        assert_eq!(failed(CRPS_OUTSIDE, deltas, &[]), [1, 2, 4]);
    }

    /// `scipy.stats.ttest_1samp(CLEAR, 0).confidence_interval(1 - 0.05 / 24).low`
    #[test]
    fn the_lower_bound_is_scipys() {
        let found = comparisons(CRPS_OUTSIDE, CLEAR);
        assert_eq!(found.len(), 24);
        assert!((found[0].lower_bound.unwrap() - 0.084411767363).abs() < 1e-9, "{:?}", found[0]);
    }
}
