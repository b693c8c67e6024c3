//! The controls of a run on a family of worlds. Their limits are relative, so that they bind in a world of any size.

use elsewise_learners::Learner;

use super::controls::{self, largest, of, smallest};
use super::results::Slice;
use crate::preflight::{Check, Figure};
use crate::run::{Choices, Entrant, RelativeRules, Rules};
use crate::score::{Leak, Region, Scores};
use crate::world::Control;

/// `None` while a cell is missing.
pub(super) fn control(control: Control, main: Slice, choices: &Choices, rules: &Rules) -> Option<Check> {
    let (slice, limits, candidate) = (main.under(control), rules.relative?, choices.candidate);
    if control == Control::Leak {
        return planted_leak(main, candidate, rules, &limits);
    }
    let oracle = slice.means(Entrant::Oracle)?;
    let is_changed = matches!(control, Control::NoHeterogeneity | Control::Permuted | Control::Uninformative);
    let mut figures =
        if is_changed { Vec::new() } else { controls::control(control, main, choices, rules)?.figures };
    for learner in choices.eligible() {
        let own = slice.means(learner)?;
        let figure = |what: &str, value| Figure::new(format!("{learner}: {what}"), value);
        match control {
            Control::NoHeterogeneity => figures.push(
                figure("relative gain in CRPS over blind", largest(|region| gain(&own, region)))
                    .at_most(limits.most_idle_gain),
            ),
            Control::Permuted => {
                let usual = main.means(learner)?;
                let harm = smallest(|region| -gain(&own, region) / gain(&usual, region));
                figures.push(
                    figure("harm of a wrong record over gain from the right", harm)
                        .at_least(limits.least_harm),
                );
            }
            Control::Uninformative => {
                let beyond = largest(|region| gain(&own, region) - gain(&oracle, region));
                figures.push(
                    figure("relative gain in CRPS beyond the oracle's", beyond)
                        .at_most(limits.most_idle_gain),
                );
                if learner == candidate {
                    let kept = |rows, region| of(rows, region)[1].spread / of(rows, region)[0].spread;
                    let kept = smallest(|region| kept(&own, region) / kept(&oracle, region));
                    figures.push(
                        figure("spread kept, over the oracle's", kept).at_least(rules.least_spread_kept),
                    );
                }
            }
            Control::Main | Control::LowRank | Control::WeakProxies if learner == candidate => {
                let (low, high) = limits.coverage;
                for region in Region::APART {
                    let covered = own[1].region(region).coverage_90;
                    figures.push(
                        figure(&format!("90% interval covers, {region}"), covered)
                            .at_least(low)
                            .at_most(high),
                    );
                }
            }
            _ => (),
        }
        if control.is_searched_for_leaks() {
            figures.push(leak_figure(learner, slice.leak(learner)?, rules).at_most(limits.most_leak));
        }
    }
    Some(Check::new(control, figures))
}

/// Passes if the rule of the main world would fail these draws.
fn planted_leak(main: Slice, candidate: Learner, rules: &Rules, limits: &RelativeRules) -> Option<Check> {
    let (slice, oracle) = (main.under(Control::Leak), main.means(Entrant::Oracle)?);
    let (leak, leaking, honest) = (slice.leak(candidate)?, slice.means(candidate)?, main.means(candidate)?);
    let figure = |what: &str, value| Figure::new(format!("{candidate}: {what}"), value);
    let figures = vec![
        figure("share of the answers that was planted", limits.planted_leak),
        figure("relative gain in CRPS from it", 1.0 - leaking[1].all.crps / honest[1].all.crps),
        figure("standard errors ahead of the oracle", controls::past_oracle(&leaking, &oracle)),
        leak_figure(candidate, leak, rules).at_least(limits.most_leak),
    ];
    Some(Check::new(Control::Leak, figures))
}

fn leak_figure(learner: Learner, Leak { share, error }: Leak, rules: &Rules) -> Figure {
    Figure::new(
        format!("{learner}: leaked share, lower bound"),
        share - rules.most_errors_past_oracle * error,
    )
}

fn gain(rows: &[Scores; 2], region: Region) -> f64 {
    1.0 - of(rows, region)[1].crps / of(rows, region)[0].crps
}
