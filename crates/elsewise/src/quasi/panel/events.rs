//! The event study, the check of earlier trends, and how far those could be off.

use std::collections::BTreeMap;

use nalgebra::DVector;

use super::figures::chance_for_a_band;
use super::imputed::{Imputed, Leads};
use super::layout::Panel;
use super::targets::Targets;
use crate::diagnostic::{Check, CheckName};
use crate::inference::Measured;
use crate::notes::{Note, NoteKind};
use crate::numeric::rounded;
use crate::numeric::summary::weighted_mean;
use crate::settings::Confidence;
use crate::study::{Event, PathPoint, Quantity};

/// A sound panel fails by its drift with this chance, and by any single period with the second.
const PLAIN_DRIFT: f64 = 0.005;
const PLAIN_STEP: f64 = 0.002;
const SIGNS_OF_A_DRIFT: f64 = 0.05;

impl Leads {
    /// None if no unit has two periods before its start.
    pub(super) fn check(&self, confidence: &Confidence) -> Option<Check> {
        let count = self.periods.len();
        let figure = |at: usize| self.figures.found(at, confidence).figure;
        let overall = (count > 0).then(|| figure(count))??;
        let is_below = |at: usize, chance: f64| {
            figure(at).and_then(|one| one.p_value).is_some_and(|p_value| p_value < chance)
        };
        let is_apart =
            is_below(count, PLAIN_DRIFT) || (0..count).any(|at| is_below(at, PLAIN_STEP / count as f64));
        let cause = match (self.is_unlike_all_controls, is_apart) {
            (true, _) => Some("the treated were rising or falling faster than any control"),
            (_, true) => Some("the treated were already moving apart from the controls"),
            _ => None,
        };
        let fault = cause.map(|cause| {
            format!(
                "before their start, {cause}, and nothing in the table explains it. Add the evidence that those trends follow, \
                 choose controls that are more alike, or if the treated foresaw the action, let it start earlier"
            )
        });
        let p_value = overall.p_value.unwrap_or(1.0);
        let otherwise = format!(
            "in the {count} periods before the start, the treated show no plain drift from the controls (p = {p_value:.2})"
        );
        Some(Check::of(CheckName::PreTrends, fault, &otherwise))
    }

    /// The largest step from one period's placebo to the next one's.
    pub(super) fn largest_step(&self) -> Option<f64> {
        let placebos = self.figures.values.iter().take(self.periods.len());
        placebos.clone().zip(placebos.skip(1)).map(|(one, next)| (next - one).abs()).reduce(f64::max)
    }
}

impl Imputed {
    /// Widens the regression's intervals for a drift that is too slight to withhold them, had it gone on.
    pub(super) fn allow_for_a_drift(&mut self, targets: &Targets, confidence: &Confidence) -> Option<Note> {
        let count = self.leads.periods.len();
        let drift = (count > 0).then(|| self.leads.figures.found(count, confidence).figure)??;
        drift.p_value.filter(|&p_value| p_value < SIGNS_OF_A_DRIFT)?;
        // A forecast rests on the past from its middle on.
        let before = 0.5 * (count + 1) as f64;
        let biases = DVector::from_fn(targets.len(), |target, _| {
            drift.measured.estimate * targets.periods_since(target, before)
        });
        self.effects.covariance.ger(1.0, &biases, &biases, 1.0);
        let text = format!(
            "before their start the treated seem to drift from the controls by {} a period, so the intervals allow for that to go on",
            rounded(drift.measured.estimate)
        );
        Some(Note::new(NoteKind::Design, text))
    }
}

/// `since` has the target of each period from the start on. Unless those are `given`, only the placebos have figures.
pub(super) fn events(
    imputed: &Imputed,
    since: &[(i32, usize)],
    is_given: bool,
    confidence: &Confidence,
) -> Vec<Event> {
    let Imputed { leads, effects, .. } = imputed;
    let before = Vec::from_iter(leads.periods.iter().copied().zip(0..));
    let sets = [(&leads.figures, &before[..], true), (effects, since, is_given)];
    let measured = sets.map(|(figures, periods, _)| {
        let taken =
            periods.iter().map(|one| one.1).filter(|&at| figures.found(at, confidence).figure.is_some());
        (figures, taken.collect())
    });
    let chance = chance_for_a_band(&measured, confidence);
    let mut events = Vec::new();
    for (figures, periods, is_given) in sets {
        for &(period, at) in periods {
            let figure = figures.found(at, confidence).figure.filter(|_| is_given);
            events.push(Event {
                period,
                effect: Quantity::of(figure),
                band: figure.map(|_| figures.band(at, chance)),
            });
        }
    }
    events
}

/// The treated units' mean outcome by the periods since their start, and their mean gap there.
pub(super) struct Course(BTreeMap<i32, [f64; 4]>);

impl Course {
    /// Of the cells that are `taken`, and of their units' earlier ones.
    pub(super) fn new(panel: &Panel, gaps: &[f64], is_taken: impl Fn(usize) -> bool) -> Self {
        let mut sums = BTreeMap::<i32, [f64; 4]>::new();
        for unit in
            panel.units.iter().filter(|unit| unit.start.is_some() && unit.cells.clone().any(&is_taken))
        {
            for at in unit.cells.clone().filter(|&at| is_taken(at) || panel.cells[at].since < 0) {
                let cell = &panel.cells[at];
                let own = sums.entry(cell.since).or_default();
                own.iter_mut()
                    .zip([1.0, cell.observed, cell.scale * gaps[at], cell.action])
                    .for_each(|(sum, value)| *sum += cell.weight * value);
            }
        }
        sums.values_mut()
            .for_each(|sums| *sums = [sums[0], sums[1] / sums[0], sums[2] / sums[0], sums[3] / sums[0]]);
        Self(sums)
    }

    /// `start` is the period in which all start, if they do so together. The events of a dose are for one unit of it.
    pub(super) fn path(
        &self,
        panel: &Panel,
        start: Option<usize>,
        events: &[Event],
        is_of_a_dose: bool,
    ) -> Vec<PathPoint> {
        let point = |(&period, &[_, observed, gap, dose]): (&i32, &[f64; 4])| {
            let effect = events
                .iter()
                .find(|event| event.period == period && period >= 0)
                .and_then(|event| event.effect.interval);
            let amount = if is_of_a_dose { dose } else { 1.0 };
            PathPoint {
                period,
                time: start
                    .and_then(|start| panel.periods.get(start.checked_add_signed(period as isize)?).cloned()),
                observed,
                untreated: (period < 0 || effect.is_some()).then_some(observed - gap),
                interval: effect.map(|(low, high)| (observed - amount * high, observed - amount * low)),
            }
        };
        self.0.iter().map(point).collect()
    }

    /// The root mean squared gap before the start.
    pub(super) fn misfit(&self) -> f64 {
        weighted_mean(self.0.range(..0).map(|(_, [weight, _, gap, _])| (gap * gap, *weight))).sqrt()
    }

    /// A drift of d a period biases the e-th treated period by d·(e + 1), as in the bounds of Rambachan and Roth (2023).
    pub(super) fn overturning_drift(
        &self,
        Measured { interval: (low, high), .. }: Measured,
        is_of_a_dose: bool,
    ) -> Option<f64> {
        let treated = || self.0.range(0..);
        let periods =
            weighted_mean(treated().map(|(&period, [weight, ..])| (f64::from(period + 1), *weight)));
        let amount = if is_of_a_dose {
            weighted_mean(treated().map(|(_, [weight, .., dose])| (*dose, *weight)))
        } else {
            1.0
        };
        (low > 0.0 || high < 0.0).then(|| low.abs().min(high.abs()) * amount / periods)
    }
}
