//! Whether a table can speak for a population, and for which it can.

use serde::{Deserialize, Serialize};

use super::reading::Reading;
use crate::diagnostic::{Check, CheckName};
use crate::estimator::Score;
use crate::notes::{Note, NoteKind};
use crate::nuisance::{ENOUGH_SUPPORT, GOOD_OVERLAP, Row, Support};
use crate::settings::Among;

/// Between two treatments nothing is smooth to extrapolate along, and the warning comes sooner.
const GOOD_OVERLAP_OF_ARMS: f64 = 0.9;
/// With more of the population absent than this, an interval would not cover.
const MOST_ABSENT: f64 = 0.04;
/// The population of overlap needs this many rows in support, to have any rows of each action.
const FEWEST_OVERLAPPING: usize = 20;
/// What a row that is not compared counts for, so that all count alike where none is.
const UNCOMPARED: f64 = 1e-9;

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
        let is_present = self.absent <= MOST_ABSENT * self.all;
        self.all > 0.0 && self.supported >= ENOUGH_SUPPORT * self.all && is_present && self.is_seen()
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
    /// `scores` are the row's, one for each term.
    pub(super) fn add(&mut self, row: &Row, scores: &[Score], reading: &Reading) {
        let support = scores.iter().fold(Support::AMPLE, |all, score| all.and(score.support));
        let share = match scores {
            [from, .., to] if reading.overlap.is_of_compared_rows => {
                (to.weight - from.weight).abs().max(UNCOMPARED)
            }
            _ => scores[0].population,
        };
        self.asked.add(row.weight * share, support);
        self.rows_in_support += usize::from(support.is_ample);
        if let [from, .., to] = scores {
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

    fn will_do(&self, reading: &Reading) -> bool {
        let is_enough = match reading.among {
            Among::Overlap => self.rows_in_support >= FEWEST_OVERLAPPING && self.asked.is_seen(),
            _ => self.asked.will_do(),
        };
        is_enough && self.supported() >= reading.overlap.least_supported
    }

    pub(super) fn check(&self, reading: &Reading) -> Check {
        let fault = (!self.will_do(reading)).then(|| self.fault(reading));
        let otherwise = format!("{:.0}% of {} are in support", 100.0 * self.supported(), population(reading));
        Check::of(CheckName::Overlap, fault, &otherwise)
    }

    /// The warning, if overlap will do but is poor.
    pub(super) fn caution(&self, reading: &Reading) -> Option<Note> {
        let good = if reading.pooling.has_arms { GOOD_OVERLAP_OF_ARMS } else { GOOD_OVERLAP };
        if self.supported() >= good || reading.among == Among::Overlap || !self.will_do(reading) {
            return None;
        }
        let way_on =
            if reading.overlap.dead_end.is_none() { ". `among=overlap` leans on it less" } else { "" };
        let text = format!(
            "poor overlap: for {} of {}, few similar units got one of the actions, so that part of the average is \
             extrapolated{way_on}",
            self.outside(),
            population(reading)
        );
        Some(Note::new(NoteKind::Support, text))
    }

    fn outside(&self) -> String {
        format!("{:.0}%", 100.0 * (1.0 - self.supported()))
    }

    fn fault(&self, reading: &Reading) -> String {
        let population = population(reading);
        if !self.asked.is_seen() {
            let way_on = match reading.horizon {
                Some(_) => "Ask for an earlier `horizon`",
                None => "To speak for the others, leave such units out by their evidence",
            };
            return format!(
                "no overlap: for about {:.0}% of {population}, hardly any similar unit's outcome was seen, so the table \
                 cannot tell this average. {way_on}",
                100.0 * self.asked.lost / self.asked.all
            );
        }
        if reading.among == Among::Overlap {
            return "no overlap: hardly any unit could have got either action, so the table cannot tell this average"
                .into();
        }
        format!(
            "no overlap: for {} of {population}, hardly any similar unit got one of the actions, so the table cannot \
             tell this average. {}",
            self.outside(),
            self.offer(reading)
        )
    }

    /// The populations that the table can speak for.
    fn offer(&self, reading: &Reading) -> String {
        if let Some(dead_end) = reading.overlap.dead_end {
            return dead_end.into();
        }
        let has_arms = reading.pooling.has_arms;
        let possible = [
            (Among::Treated, has_arms && self.arms[1].will_do()),
            (Among::Untreated, has_arms && self.arms[0].will_do()),
            (Among::Overlap, self.rows_in_support >= FEWEST_OVERLAPPING),
        ];
        let offered = possible.iter().filter(|&&(among, is_possible)| is_possible && among != reading.among);
        let offered =
            Vec::from_iter(offered.map(|(among, _)| format!("{} (`among={among}`)", among.in_words())));
        if offered.is_empty() {
            return "No part of it could have got both".into();
        }
        format!("It can speak for {}", offered.join(", or for "))
    }
}

fn population(reading: &Reading) -> &'static str {
    if reading.among == Among::All { "units" } else { reading.among.in_words() }
}
