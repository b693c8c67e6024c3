//! How single units' effects are spread, and how that moves with the coupling.

use serde::Serialize;

use super::order::{mean, quantile, sorted};
use crate::counterfactual::{Questions, UnitEffect};
use crate::error::Result;
use crate::model::{Coupling, Model};
use crate::runtime::Runtime;
use crate::table::Table;

/// A direction with at least this chance counts as likely.
const LIKELY: f64 = 0.9;
/// The shares of a unit's innovation that the sensitivity analysis carries over.
const CARRIED: [f64; 3] = [0.0, 0.5, 1.0];

/// The units' effects under one coupling.
#[derive(Debug, Clone, Serialize)]
pub struct Spread {
    pub median: f64,
    /// The middle 90% of the expected effects.
    pub middle: (f64, f64),
    /// The median width of one unit's 90% interval.
    pub typical_width: f64,
    /// The expected effect and the 90% interval of one unit that is near the median in both.
    pub typical_effect: f64,
    pub typical_interval: (f64, f64),
    /// The shares of units for which a rise, or a fall, is likely.
    pub likely_rise: f64,
    pub likely_fall: f64,
    /// The mean chances of a rise and of a fall.
    pub chance_of_rise: f64,
    pub chance_of_fall: f64,
}

#[derive(Debug, Clone, Serialize)]
pub struct Alternative {
    /// The correlation of a unit's outcomes under any two actions.
    pub carried: f64,
    #[serde(flatten)]
    pub spread: Spread,
}

#[derive(Debug, Clone, Serialize)]
pub struct UnitEffects {
    pub units: usize,
    #[serde(flatten)]
    pub spread: Spread,
    /// The share of units whose expected effect changes sign as the coupling varies.
    pub flips: f64,
    pub sensitivity: Vec<Alternative>,
}

impl Spread {
    fn of(effects: &[UnitEffect]) -> Self {
        let each = |of: fn(&UnitEffect) -> f64| effects.iter().map(of).collect::<Vec<f64>>();
        let centres = each(|effect| effect.mean.unwrap_or(effect.median));
        let (lows, highs) = (each(|effect| effect.quantiles[0]), each(|effect| effect.quantiles[1]));
        let (rises, falls) = (each(|effect| effect.chances.0), each(|effect| effect.chances.1));
        let expected = sorted(centres.iter().copied());
        let median = quantile(&expected, 0.5);
        let width = |unit: usize| highs[unit] - lows[unit];
        let typical_width = quantile(&sorted((0..centres.len()).map(width)), 0.5);
        let central = quantile(&expected, 0.45)..=quantile(&expected, 0.55);
        let oddness = |&unit: &usize| (width(unit) - typical_width).abs();
        let candidates = (0..centres.len()).filter(|&unit| central.contains(&centres[unit]));
        let typical = candidates.min_by(|a, b| oddness(a).total_cmp(&oddness(b))).unwrap_or(0);
        let likely = |chances: &[f64]| mean(chances.iter().map(|&chance| f64::from(chance >= LIKELY)));
        Self {
            median,
            middle: (quantile(&expected, 0.05), quantile(&expected, 0.95)),
            typical_width,
            typical_effect: centres[typical],
            typical_interval: (lows[typical], highs[typical]),
            likely_rise: likely(&rises),
            likely_fall: likely(&falls),
            chance_of_rise: mean(rises),
            chance_of_fall: mean(falls),
        }
    }
}

impl UnitEffects {
    pub(super) fn new(
        model: &Model,
        table: &Table,
        [from, to]: &[Questions; 2],
        coupling: &Coupling,
        runtime: &Runtime,
    ) -> Result<Self> {
        let under = |coupling: &Coupling| {
            model.abduct(table, coupling, runtime)?.unit_effects(from, to, &[0.05, 0.95])
        };
        let alternative = |carried: f64| {
            let mut other = *coupling;
            (other.shared, other.noise, other.reach) = (Some(carried), None, Some(0.0));
            Ok(Alternative { carried, spread: Spread::of(&under(&other)?) })
        };
        let effects = under(coupling)?;
        Ok(Self {
            units: table.rows(),
            spread: Spread::of(&effects),
            flips: mean(effects.iter().map(|effect| f64::from(effect.flips))),
            sensitivity: CARRIED.into_iter().map(alternative).collect::<Result<_>>()?,
        })
    }
}
