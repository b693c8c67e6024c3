//! The steps at which events happen. Each time of an event is a step, unless a long table has very many.

use std::ops::Range;

use super::follow_up::{Ending, Stay};

/// Every row is walked through every step, so their product is bounded by this, down to the fewest steps.
const MOST_ROW_STEPS: usize = 4_000_000;
const FEWEST_STEPS: usize = 128;

pub(super) struct Clock {
    /// The last time of an event in each step.
    ends: Vec<f64>,
    /// The middle one. A row that enters or is censored during a step is at risk in it if it is so then, which is right on
    /// average.
    pub middles: Vec<f64>,
}

/// A stay on a clock.
#[derive(Debug, Clone)]
pub(super) struct Stint {
    /// The steps in which it is at risk.
    pub steps: Range<usize>,
    /// In the last of those, or after it if it is censored. None if it outlasts the clock, or its time was lost.
    pub ending: Option<Ending>,
}

impl Stint {
    pub(super) fn has_an_event(&self) -> bool {
        self.ending.is_some_and(|ending| ending != Ending::Censored)
    }
}

impl Clock {
    /// It stops at `last`. No step runs across any of the `marks`, which are in order.
    pub(super) fn new(stays: &[Stay], marks: &[f64], last: f64) -> Self {
        let mut times = Vec::from_iter(
            stays.iter().filter(|stay| stay.has_an_event() && stay.exit <= last).map(|stay| stay.exit),
        );
        times.sort_by(f64::total_cmp);
        times.dedup();
        let most = (MOST_ROW_STEPS / stays.len().max(1)).max(FEWEST_STEPS);
        let stride = times.len().div_ceil(most).max(1);
        let stretch = |time: f64| marks.partition_point(|&mark| mark < time);
        let steps = times.chunk_by(|&a, &b| stretch(a) == stretch(b)).flat_map(|times| times.chunks(stride));
        let (ends, middles) = steps.map(|step| (step[step.len() - 1], step[(step.len() - 1) / 2])).unzip();
        Self { ends, middles }
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    /// How many steps have ended by a time.
    pub(super) fn steps_by(&self, time: f64) -> usize {
        self.ends.partition_point(|&end| end <= time)
    }

    pub(super) fn stint(&self, stay: &Stay) -> Stint {
        let passed = |time: f64| self.middles.partition_point(|&middle| middle <= time);
        let first = passed(stay.entry);
        if stay.exit.is_nan() {
            return Stint { steps: first..first, ending: None };
        }
        let end = if stay.has_an_event() {
            self.ends.partition_point(|&end| end < stay.exit) + 1
        } else {
            passed(stay.exit)
        };
        let is_on_the_clock = end < self.len() + usize::from(stay.has_an_event());
        let first = if stay.has_an_event() { first.min(end - 1) } else { first };
        Stint {
            steps: first.min(self.len())..end.min(self.len()),
            ending: is_on_the_clock.then_some(stay.ending),
        }
    }
}
