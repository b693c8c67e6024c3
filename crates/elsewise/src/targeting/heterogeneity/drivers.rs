//! The columns along which an effect varies, and how.

use std::fmt;

use serde::Serialize;

use crate::numeric::rounded;
use crate::targeting::additive::{Additive, Kind};
use crate::targeting::bins::{Bins, mask_of};
use crate::targeting::condition::Condition;

/// A term counts as found if it is this likely to be there.
const CLEAR_PRESENCE: f64 = 0.95;
/// A column that is found is named only if it explains this share of all the differences.
const CLEAR_IMPORTANCE: f64 = 0.02;
/// A column matters mostly together with another if its pairs explain so many times what it does alone.
const MOSTLY_PAIRED: f64 = 2.0;
/// Keeps a difference finite where all units are on one side of it.
const LEAST_VARIANCE_OF_A_SIDE: f64 = 1e-9;
/// An effect rises or falls along a column if it correlates so much with the column's rank.
const STEADY: f64 = 0.55;

/// How an effect changes along a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Direction {
    /// It grows with the column.
    Rises,
    /// It shrinks as the column grows.
    Falls,
    /// It does neither steadily, or the column is of categories.
    Varies,
    /// It depends on the column mostly together with another.
    Interacts,
}

/// One evidence column's part in the differences between units. That is no claim that changing it would change the effect.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Driver {
    /// The column.
    pub name: String,
    /// Its share of the variance of the effect that the columns explain.
    pub importance: f64,
    /// Whether its part stands out from chance.
    pub is_clear: bool,
    /// How the effect changes along it.
    pub direction: Direction,
    /// Where the effect is above its average.
    pub higher_where: Condition,
    /// How much higher the effect is there than elsewhere, with the other columns held fixed.
    pub difference: f64,
    /// The column with which it matters most clearly together, if there is one.
    pub interacts_with: Option<String>,
}

/// What the terms say of one column.
struct Profile {
    /// Each bin's share of the rows' weight.
    masses: Vec<f64>,
    /// The effect in each bin by the column's own terms, about the level of all.
    means: Vec<f64>,
    /// The chance that all of those terms are absent.
    absence: f64,
    /// Its half of the variance that its pairs explain.
    paired: f64,
    /// The other column of its likeliest pair, if that is found.
    partner: Option<usize>,
}

fn variance(masses: &[f64], means: &[f64]) -> f64 {
    masses.iter().zip(means).map(|(mass, mean)| mass * mean * mean).sum()
}

impl Additive<'_> {
    /// One for each column, the most important first. `spread` is the outcome's.
    pub(super) fn drivers(&self, bins: &[Bins], spread: f64, units_differ: bool) -> Vec<Driver> {
        let driver =
            |(column, own): (usize, &Bins)| Profile::new(self, column, own.len()).driver(own, bins, spread);
        let mut drivers: Vec<Driver> = bins.iter().enumerate().map(driver).collect();
        let total = drivers.iter().map(|driver| driver.importance).sum::<f64>().max(f64::MIN_POSITIVE);
        for driver in &mut drivers {
            driver.importance /= total;
            driver.is_clear &= units_differ && driver.importance >= CLEAR_IMPORTANCE;
        }
        drivers.sort_by(|a, b| b.importance.total_cmp(&a.importance));
        drivers
    }
}

impl Profile {
    fn new(fitted: &Additive, column: usize, bins: usize) -> Self {
        let parts = fitted.terms.iter().zip(&fitted.parts).filter(|(term, _)| term.columns.contains(&column));
        let (pairs, own): (Vec<_>, Vec<_>) = parts.partition(|(term, _)| term.kind == Kind::Pair);
        let mut masses = vec![0.0; bins];
        let mut means = vec![0.0; bins];
        // A column's curve and its step may share the credit, but many weak pairs do not add up.
        let mut absence = 1.0;
        for (term, part) in own {
            masses[..term.masses.len()].copy_from_slice(&term.masses);
            means.iter_mut().zip(&part.means).for_each(|(mean, more)| *mean += more);
            absence *= 1.0 - part.presence();
        }
        let of_pairs: f64 = pairs.iter().map(|(term, part)| variance(&term.masses, &part.means)).sum();
        let likeliest = pairs.iter().max_by(|(_, a), (_, b)| a.presence().total_cmp(&b.presence()));
        let found = likeliest.filter(|(_, part)| part.presence() > CLEAR_PRESENCE);
        let partner = found.and_then(|(term, _)| term.columns.into_iter().find(|&other| other != column));
        Self { masses, means, absence, paired: 0.5 * of_pairs, partner }
    }

    /// Its importance is still a variance, and not yet a share.
    fn driver(&self, own: &Bins, all: &[Bins], spread: f64) -> Driver {
        let Self { masses, means, absence, paired, partner } = self;
        let alone = variance(masses, means);
        let interacts = partner.is_some() && *paired > MOSTLY_PAIRED * alone;
        let higher = || (0..own.len()).filter(|&bin| means[bin] > 0.0);
        let share: f64 = higher().map(|bin| masses[bin]).sum();
        let excess: f64 = higher().map(|bin| masses[bin] * means[bin]).sum();
        let variance_of_the_side = (share * (1.0 - share)).max(LEAST_VARIANCE_OF_A_SIDE);
        Driver {
            name: own.name.clone(),
            importance: alone + paired,
            is_clear: partner.is_some() || *absence < 1.0 - CLEAR_PRESENCE,
            direction: if interacts { Direction::Interacts } else { self.direction(own) },
            higher_where: own.condition(mask_of(higher())),
            difference: spread * excess / variance_of_the_side + 0.0,
            interacts_with: partner.map(|other| all[other].name.clone()),
        }
    }

    fn direction(&self, bins: &Bins) -> Direction {
        let of_numbers = &self.masses[..bins.len() - 1];
        let total: f64 = of_numbers.iter().sum();
        let mut below = 0.0;
        let mut covariance = 0.0;
        let mut variance_of_means = f64::MIN_POSITIVE;
        let mut variance_of_ranks = f64::MIN_POSITIVE;
        for (mass, mean) in of_numbers.iter().zip(&self.means) {
            let rank = below + 0.5 * (mass - total);
            below += mass;
            covariance += mass * rank * mean;
            variance_of_means += mass * mean * mean;
            variance_of_ranks += mass * rank * rank;
        }
        let correlation = covariance / variance_of_means.sqrt() / variance_of_ranks.sqrt();
        if !bins.is_numeric() || correlation.abs() < STEADY {
            Direction::Varies
        } else if correlation >= 0.0 {
            Direction::Rises
        } else {
            Direction::Falls
        }
    }
}

impl Driver {
    /// How the effect changes along it, with the difference written by `figure`.
    #[doc(hidden)]
    pub fn in_words(&self, figure: impl Fn(f64) -> String) -> String {
        let higher = format!("about {} higher where {}", figure(self.difference), self.higher_where);
        match (self.direction, &self.interacts_with) {
            (Direction::Interacts, Some(other)) => format!("matters together with {other}"),
            (_, Some(other)) => format!("{higher}; matters together with {other} too"),
            _ => higher,
        }
    }
}

impl fmt::Display for Driver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let direction = match self.direction {
            Direction::Rises => "the effect rises with it, and is ",
            Direction::Falls => "the effect falls as it rises, and is ",
            Direction::Varies => "the effect is ",
            Direction::Interacts => "",
        };
        write!(f, "{} ({:.0}%): {direction}{}", self.name, 100.0 * self.importance, self.in_words(rounded))
    }
}
