//! The columns along which an effect varies, and how.

use std::fmt;

use serde::Serialize;

use crate::numeric::rounded;
use crate::targeting::additive::{Additive, Kind};
use crate::targeting::bins::{Bins, Condition};

/// A term counts as found if it is this likely to be there, and explains this share of all the differences.
const CLEAR: (f64, f64) = (0.95, 0.02);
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

impl Additive<'_> {
    /// One for each column, the most important first. `spread` is the outcome's.
    pub(super) fn drivers(&self, bins: &[Bins], spread: f64, units_differ: bool) -> Vec<Driver> {
        let variance = |masses: &[f64], means: &[f64]| {
            masses.iter().zip(means).map(|(mass, mean)| mass * mean * mean).sum::<f64>()
        };
        let driver = |(column, own): (usize, &Bins)| {
            let parts =
                || self.terms.iter().zip(&self.parts).filter(|(term, _)| term.columns.contains(&column));
            let (mut means, mut masses) = (vec![0.0; own.len()], vec![0.0; own.len()]);
            for (term, part) in parts().filter(|(term, _)| term.kind != Kind::Pair) {
                masses[..term.masses.len()].copy_from_slice(&term.masses);
                means.iter_mut().zip(&part.means).for_each(|(mean, more)| *mean += more);
            }
            let pairs = || parts().filter(|(term, _)| term.kind == Kind::Pair);
            let (alone, paired) = (
                variance(&masses, &means),
                0.5 * pairs().map(|(term, part)| variance(&term.masses, &part.means)).sum::<f64>(),
            );
            let likeliest = pairs()
                .max_by(|a, b| a.1.presence().total_cmp(&b.1.presence()))
                .filter(|(_, part)| part.presence() > CLEAR.0);
            let is_higher = |bin: &usize| means[*bin] > 0.0;
            let sum_above = |of: &dyn Fn(usize) -> f64| {
                (0..own.len()).filter(is_higher).map(|bin| masses[bin] * of(bin)).sum::<f64>()
            };
            // A column's curve and its step may share the credit, but many weak pairs do not add up.
            let is_absent: f64 = parts()
                .filter(|(term, _)| term.kind != Kind::Pair)
                .map(|(_, part)| 1.0 - part.presence())
                .product();
            let is_found = likeliest.is_some() || is_absent < 1.0 - CLEAR.0;
            let share = sum_above(&|_| 1.0);
            Driver {
                name: own.name.clone(),
                importance: alone + paired,
                is_clear: units_differ && is_found,
                direction: if likeliest.is_some() && paired > 2.0 * alone {
                    Direction::Interacts
                } else {
                    direction(own, &masses, &means)
                },
                higher_where: own
                    .condition((0..own.len()).filter(is_higher).fold(0, |mask, bin| mask | 1 << bin)),
                difference: spread * sum_above(&|bin| means[bin]) / (share * (1.0 - share)).max(1e-9) + 0.0,
                interacts_with: likeliest
                    .map(|(term, _)| bins[term.columns[usize::from(term.columns[0] == column)]].name.clone()),
            }
        };
        let mut drivers: Vec<Driver> = bins.iter().enumerate().map(driver).collect();
        let total = drivers.iter().map(|driver| driver.importance).sum::<f64>().max(f64::MIN_POSITIVE);
        for driver in &mut drivers {
            driver.importance /= total;
            driver.is_clear &= driver.importance >= CLEAR.1;
        }
        drivers.sort_by(|a, b| b.importance.total_cmp(&a.importance));
        drivers
    }
}

fn direction(bins: &Bins, masses: &[f64], means: &[f64]) -> Direction {
    let (mut below, mut product, mut variance) = (0.0, 0.0, f64::MIN_POSITIVE);
    let (numbers, mut spread) = (&masses[..bins.len() - 1], f64::MIN_POSITIVE);
    for (mass, mean) in numbers.iter().zip(means) {
        let rank = below + 0.5 * (mass - numbers.iter().sum::<f64>());
        (below, product) = (below + mass, product + mass * rank * mean);
        (variance, spread) = (variance + mass * mean * mean, spread + mass * rank * rank);
    }
    match product / variance.sqrt() / spread.sqrt() {
        correlation if !bins.is_numeric() || correlation.abs() < STEADY => Direction::Varies,
        0.0.. => Direction::Rises,
        _ => Direction::Falls,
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
