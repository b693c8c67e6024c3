//! The pass rule of each negative control, and the checks that no learner is crippled.
//!
//! Rules that would catch a leak bind every eligible learner. Rules about the quality of the update bind
//! the candidate only: a rival's weakness is reported, and is no reason to doubt the candidate.

use elsewise_learners::Learner;

use super::results::Slice;
use crate::preflight::{Check, Figure};
use crate::run::{Choices, Entrant, Rules, Sight};
use crate::score::{Endpoint, Region, RegionScores, Score, Scores};
use crate::world::Control;

/// `None` while a cell is missing.
pub(super) fn control(control: Control, main: Slice, choices: &Choices, rules: &Rules) -> Option<Check> {
    let slice = main.under(control);
    let oracle = slice.means(Entrant::Oracle)?;
    let candidate = slice.means(choices.candidate)?;
    let mut figures = Vec::new();
    for learner in choices.eligible() {
        let own = slice.means(learner)?;
        let gain = |region| of(&own, region)[0].crps - of(&own, region)[1].crps;
        let figure = |what: &str, value| Figure::new(format!("{learner}: {what}"), value);
        let larger_gain = figure("gain in CRPS over blind, larger region", largest(gain));
        let for_candidate = |figure: Figure, least| {
            if learner == choices.candidate { figure.at_least(least) } else { figure }
        };
        match control {
            Control::NoHeterogeneity | Control::Permuted => {
                figures.push(larger_gain.at_most(rules.most_idle_gain))
            }
            Control::SharedOnly => {
                let closed = smallest(|region| {
                    gain(region) / (of(&own, region)[0].crps - of(&oracle, region)[1].crps)
                });
                figures.push(for_candidate(
                    figure("gain in CRPS over blind, smaller region", smallest(gain)),
                    rules.most_idle_gain,
                ));
                figures.push(for_candidate(
                    figure("share of the way to the oracle", closed),
                    rules.least_gap_closed,
                ));
            }
            Control::Uninformative => {
                let kept = smallest(|region| of(&own, region)[1].spread / of(&own, region)[0].spread);
                figures.push(larger_gain.at_most(rules.most_idle_gain));
                figures.push(for_candidate(
                    figure("informed spread over blind spread", kept),
                    rules.least_spread_kept,
                ));
            }
            Control::FalseContract => {
                figures.push(larger_gain);
                figures.push(figure("coverage of the 90% interval", own[1].all.coverage_90));
            }
            Control::Twin => {
                let pairs = slice.locks(learner)?.into_iter().zip(main.locks(learner)?);
                let differing = pairs.filter(|(twin, main)| {
                    (&twin.questions, &twin.fit, &twin.draws) != (&main.questions, &main.fit, &main.draws)
                });
                let declared = main.means(learner)?;
                let loss = smallest(|region| of(&own, region)[1].crps / of(&declared, region)[1].crps - 1.0);
                figures.push(
                    figure("worlds whose tables or draws differ from main", differing.count() as f64)
                        .at_most(0.0),
                );
                figures.push(for_candidate(
                    figure("relative rise of CRPS over main", loss),
                    rules.least_twin_loss,
                ));
            }
            Control::Main | Control::LowRank | Control::WeakProxies | Control::Leak => {
                let lead = past_oracle(&own, &oracle);
                figures.push(
                    figure("standard errors ahead of the oracle", lead)
                        .at_most(rules.most_errors_past_oracle),
                );
                if control != Control::Main {
                    figures.extend(gain_and_coverage(learner.name(), &own));
                    if learner != choices.candidate {
                        figures.push(figure(
                            "the candidate's Δ in CRPS",
                            (own[1].all.crps / candidate[1].all.crps).ln(),
                        ));
                    }
                }
            }
        }
    }
    if matches!(
        control,
        Control::SharedOnly | Control::Uninformative | Control::LowRank | Control::WeakProxies
    ) {
        figures.extend(gain_and_coverage("oracle", &oracle));
    }
    Some(Check::new(control, figures))
}

/// Whether each learner's update helps and its likelihood is well estimated. A win over a rival that fails
/// here would say little.
pub(super) fn soundness(main: Slice, learner: Learner, rules: &Rules) -> Option<Check> {
    let (blind, informed) = (main.scores(learner, Sight::Blind)?, main.scores(learner, Sight::Informed)?);
    let mut figures = Vec::new();
    for endpoint in Endpoint::all().filter(|at| at.score != Score::Variogram && at.region != Region::All) {
        let gains = blind
            .iter()
            .zip(&informed)
            .map(|(blind, informed)| 1.0 - informed.at(endpoint) / blind.at(endpoint));
        let name = format!("relative gain over blind in {endpoint}, worst world");
        figures.push(Figure::new(name, gains.fold(f64::INFINITY, f64::min)).at_least(0.0));
    }
    let errors = main.fits(learner)?.into_iter().filter_map(|fit| fit.likelihood_error);
    figures.extend(errors.map(f64::abs).reduce(f64::max).map(|error| {
        Figure::new("nats from a many-sample likelihood, worst world", error)
            .at_most(rules.most_likelihood_error)
    }));
    Some(Check::new(learner, figures))
}

/// The largest lead in CRPS over the oracle that sees the same, in standard errors of the difference.
pub(super) fn past_oracle(own: &[Scores; 2], oracle: &[Scores; 2]) -> f64 {
    largest(|region| {
        let leads = of(own, region).into_iter().zip(of(oracle, region));
        leads
            .map(|(own, oracle)| (oracle.crps - own.crps) / own.crps_error.hypot(oracle.crps_error))
            .fold(f64::MIN, f64::max)
    })
}

fn gain_and_coverage(name: &str, [blind, informed]: &[Scores; 2]) -> [Figure; 2] {
    [
        Figure::new(
            format!("{name}: relative gain in CRPS over blind"),
            1.0 - informed.all.crps / blind.all.crps,
        ),
        Figure::new(format!("{name}: coverage of the 90% interval"), informed.all.coverage_90),
    ]
}

pub(super) fn of(rows: &[Scores; 2], region: Region) -> [&RegionScores; 2] {
    rows.each_ref().map(|scores| scores.region(region))
}

pub(super) fn largest(measure: impl Fn(Region) -> f64) -> f64 {
    measure(Region::Inside).max(measure(Region::Outside))
}

pub(super) fn smallest(measure: impl Fn(Region) -> f64) -> f64 {
    -largest(|region| -measure(region))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::results::Results;
    use crate::run::{Cell, Lock, Scored};
    use crate::world::Family;

    /// The blind and informed CRPS of a well-behaved learner, and of the oracle.
    fn expected(control: Control) -> [[f64; 2]; 2] {
        match control {
            Control::NoHeterogeneity => [[0.02, 0.02], [0.0, 0.0]],
            Control::SharedOnly => [[0.44, 0.10], [0.43, 0.09]],
            Control::Permuted | Control::Twin | Control::FalseContract => [[0.6, 0.8], [0.5, 0.4]],
            Control::Uninformative => [[0.4, 0.4], [0.26, 0.26]],
            _ => [[0.6, 0.5], [0.5, 0.33]],
        }
    }

    /// Judges a control on made-up cells, after `spoil` has changed the candidate's.
    fn passes(which: Control, spoil: fn(&mut Scored)) -> bool {
        let choices = Choices {
            candidate: Learner::Unit,
            marginal: Learner::Varying,
            trials: Default::default(),
            thresholds: Vec::new(),
        };
        let mut results = Results::default();
        for control in [Control::Main, which] {
            for entrant in choices.eligible().map(Entrant::Learner).chain([Entrant::Oracle]) {
                let rows = expected(control)[usize::from(entrant == Entrant::Oracle)].map(|crps| {
                    let region =
                        RegionScores { crps, crps_error: 0.002, spread: 1.0, ..RegionScores::default() };
                    Scores { inside: region, outside: region, all: region }
                });
                let cell = Cell { world: 1, control, entrant };
                let lock = Lock::new(String::new(), cell.clone(), String::new());
                let mut scored = Scored {
                    lock,
                    scores: [Sight::Blind, Sight::Informed].into_iter().zip(rows).collect(),
                    leak: None,
                };
                if (control, &cell.entrant) == (which, &Learner::Unit.into()) {
                    spoil(&mut scored);
                }
                results.0.insert(cell, scored);
            }
        }
        control(which, results.slice(Control::Main, 1), &choices, &Rules::STANDARD).unwrap().passed
    }

    fn informed_outside(cell: &mut Scored) -> &mut RegionScores {
        &mut cell.scores.get_mut(&Sight::Informed).unwrap().outside
    }

    #[test]
    fn every_control_passes_on_the_expected_scores() {
        assert!(Family::First.controls().chain([Control::Main]).all(|control| passes(control, |_| ())));
    }

    #[test]
    fn every_rule_fails_on_a_fault_in_one_region() {
        assert!(!passes(Control::NoHeterogeneity, |cell| informed_outside(cell).crps = 0.005));
        assert!(!passes(Control::SharedOnly, |cell| informed_outside(cell).crps = 0.25));
        assert!(!passes(Control::Permuted, |cell| informed_outside(cell).crps = 0.58));
        assert!(!passes(Control::Uninformative, |cell| informed_outside(cell).crps = 0.38));
        assert!(!passes(Control::Uninformative, |cell| informed_outside(cell).spread = 0.9));
        assert!(!passes(Control::Twin, |cell| informed_outside(cell).crps = 0.5));
        assert!(!passes(Control::Twin, |cell| drop(cell.lock.draws.insert(Sight::Informed, "other".into()))));
        for control in [Control::Main, Control::LowRank, Control::WeakProxies] {
            assert!(passes(control, |cell| informed_outside(cell).crps = 0.328));
            assert!(!passes(control, |cell| informed_outside(cell).crps = 0.31));
        }
    }
}
