//! Whether a table can speak for a population, and for which it can.

use serde::{Deserialize, Serialize};

use super::scores::Reading;
use super::{Among, Method, Row, Score};
use crate::counterfactual::{ENOUGH_SUPPORT, LEAST_RELATIVE_CHANCE};
use crate::notes::{Note, NoteKind};

/// With fewer units in support than this, an average carries a warning.
pub(crate) const GOOD_OVERLAP: f64 = 0.8;
/// Between two treatments nothing is smooth to extrapolate along, and the warning comes sooner.
const GOOD_OVERLAP_OF_ARMS: f64 = 0.9;
/// Fixed effects judge support in a level where a treatment is usual, which finds more of it than a row's own would.
const ENOUGH_INSIDE_LEVELS: f64 = 0.7;
/// With more of the population absent than this, an interval would not cover.
const MOST_ABSENT: f64 = 0.04;
/// A unit counts as absent in part below this propensity, relative to the action's share, and wholly at zero.
const ABSENT_BELOW: f64 = 0.05;
/// The population of overlap needs this many rows in support.
const FEWEST_OVERLAPPING: usize = 20;

/// Whether units like this one got an action like this one.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Support {
    pub is_ample: bool,
    /// From zero to one: how far no row at all stands for them.
    absence: f64,
    /// The same for the rows whose outcome was seen.
    loss: f64,
}

fn absence(relative_chance: f64) -> f64 {
    (1.0 - relative_chance / ABSENT_BELOW).max(0.0)
}

impl Support {
    pub(super) const AMPLE: Self = Self::new(true);
    pub(super) const NONE: Self = Self { absence: 1.0, ..Self::new(false) };

    pub(super) const fn new(is_ample: bool) -> Self {
        Self { is_ample, absence: 0.0, loss: 0.0 }
    }

    /// The same, given a propensity over the action's overall share.
    pub(super) fn at(self, relative: f64) -> Self {
        Self {
            is_ample: self.is_ample && relative >= LEAST_RELATIVE_CHANCE,
            absence: absence(relative),
            ..self
        }
    }

    /// The same, given the chance that the outcome is seen, over the share of all that are.
    pub(super) fn seen(self, relative: f64) -> Self {
        Self { loss: absence(relative), ..self }
    }

    /// For the action that the whole population got.
    pub(super) fn given(self) -> Self {
        Self { loss: self.loss, ..Self::AMPLE }
    }

    /// Of a lottery among actions, each with its chance.
    pub(super) fn mixed(parts: impl Iterator<Item = (f64, Self)> + Clone) -> Self {
        let mean = |of: fn(Self) -> f64| parts.clone().map(|(chance, one)| chance * of(one)).sum::<f64>();
        Self {
            is_ample: mean(|one| f64::from(one.is_ample)) >= GOOD_OVERLAP,
            absence: mean(|one| one.absence),
            loss: mean(|one| one.loss),
        }
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self {
            is_ample: self.is_ample && other.is_ample,
            absence: self.absence.max(other.absence),
            loss: self.loss.max(other.loss),
        }
    }
}

/// Sums of a population's weights.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Shares {
    all: f64,
    supported: f64,
    absent: f64,
    lost: f64,
}

impl Shares {
    fn add(&mut self, weight: f64, support: Support) {
        self.all += weight;
        self.supported += weight * f64::from(support.is_ample);
        self.absent += weight * support.absence;
        self.lost += weight * support.loss;
    }

    fn merge(&mut self, other: &Self) {
        self.all += other.all;
        self.supported += other.supported;
        self.absent += other.absent;
        self.lost += other.lost;
    }

    fn is_seen(&self) -> bool {
        self.lost <= MOST_ABSENT * self.all
    }

    fn will_do(&self) -> bool {
        self.all > 0.0
            && self.supported >= ENOUGH_SUPPORT * self.all
            && self.absent <= MOST_ABSENT * self.all
            && self.is_seen()
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Overlap {
    asked: Shares,
    /// Of the rows that got each of two treatments: their support for the other.
    arms: [Shares; 2],
    rows_in_support: usize,
}

impl Overlap {
    /// `ends` are the row's scores of one mean or of two.
    pub(super) fn add(&mut self, row: &Row, ends: &[Score], reading: &Reading) {
        let support = ends.iter().fold(Support::AMPLE, |all, end| all.and(end.support));
        let share = match ends {
            // They speak for the rows that they compare, or where there are none for all alike.
            [from, to] if reading.method == Method::FixedEffects => (to.weight - from.weight).abs().max(1e-9),
            _ => ends[0].population,
        };
        self.asked.add(row.weight * share, support);
        self.rows_in_support += usize::from(support.is_ample);
        if let [from, to] = ends {
            self.arms[0].add(row.weight * f64::from(from.weight != 0.0), to.support);
            self.arms[1].add(row.weight * f64::from(to.weight != 0.0), from.support);
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.asked.merge(&other.asked);
        self.arms.iter_mut().zip(&other.arms).for_each(|(arm, more)| arm.merge(more));
        self.rows_in_support += other.rows_in_support;
    }

    pub(super) fn supported(&self) -> f64 {
        self.asked.supported / self.asked.all.max(f64::MIN_POSITIVE)
    }

    pub(super) fn will_do(&self, reading: &Reading) -> bool {
        match reading.among {
            _ if reading.method == Method::FixedEffects && self.supported() < ENOUGH_INSIDE_LEVELS => false,
            Among::Overlap => {
                self.rows_in_support >= FEWEST_OVERLAPPING
                    && self.supported() >= ENOUGH_SUPPORT
                    && self.asked.is_seen()
            }
            _ => self.asked.will_do(),
        }
    }

    pub(super) fn note(&self, reading: &Reading, method: Method) -> Option<Note> {
        let outside = format!("{:.0}%", 100.0 * (1.0 - self.supported()));
        let population = if reading.among == Among::All { "units" } else { reading.among.in_words() };
        let good = if reading.has_arms { GOOD_OVERLAP_OF_ARMS } else { GOOD_OVERLAP };
        let text = match method {
            Method::NoOverlap if !self.asked.is_seen() => format!(
                "no overlap: for about {:.0}% of {population}, hardly any similar unit's outcome was seen, so the table \
                 cannot tell this average. {}",
                100.0 * self.asked.lost / self.asked.all,
                if reading.horizon.is_some() { "Ask for an earlier `horizon`" } else { "To speak for the others, leave such units out by their evidence" }
            ),
            Method::NoOverlap if reading.among == Among::Overlap => {
                "no overlap: hardly any unit could have got either action, so the table cannot tell this average, and \
                 the model's own figure is extrapolated"
                    .into()
            }
            Method::NoOverlap => format!(
                "no overlap: for {outside} of {population}, hardly any similar unit got one of the actions, so the table \
                 cannot tell this average, and the model's own figure is extrapolated. {}",
                self.offer(reading)
            ),
            _ if self.supported() >= good || reading.among == Among::Overlap => return None,
            _ => format!(
                "poor overlap: for {outside} of {population}, few similar units got one of the actions, so that part of \
                 the average is extrapolated{}",
                if reading.has_populations { ". `among=overlap` leans on it less" } else { "" }
            ),
        };
        Some(Note::new(NoteKind::Support, text))
    }

    fn offer(&self, reading: &Reading) -> String {
        if reading.method == Method::FixedEffects {
            return "Inside the levels, the action never changes or the evidence decides it".into();
        }
        if !reading.has_populations {
            return "Compare two treatments to see whom it can speak for".into();
        }
        let has_arms = reading.has_arms;
        let possible = [
            (Among::Treated, has_arms && self.arms[1].will_do()),
            (Among::Untreated, has_arms && self.arms[0].will_do()),
            (Among::Overlap, self.rows_in_support >= FEWEST_OVERLAPPING),
        ];
        let offered = possible.iter().filter(|&&(among, is_possible)| is_possible && among != reading.among);
        let offered: Vec<String> =
            offered.map(|(among, _)| format!("{} (`among={among}`)", among.in_words())).collect();
        if offered.is_empty() {
            return "No part of it could have got both".into();
        }
        format!("It can speak for {}", offered.join(", or for "))
    }
}
