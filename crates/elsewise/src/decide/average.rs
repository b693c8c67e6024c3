//! The average effect, with a confidence interval for that average.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::contrast;
use super::pseudo_outcome::{PseudoOutcome, pseudo_outcomes};
use crate::data::cells;
use crate::error::{Result, refuse};
use crate::numeric::rounded;
use crate::query::{Questions, Units};
use crate::table::Column;

const MOST_GROUPS: usize = 10_000;
/// The correction at each end must rest on this many rows, whose weights stand for about all the units.
const FEWEST_WITNESSES: f64 = 3.0;
const PLAUSIBLE_MEAN_WEIGHT: std::ops::Range<f64> = 1.0 / 3.0..3.0;

/// How an average was estimated.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// Augmented inverse-propensity weighting: right if either the outcome model or the propensities are.
    #[default]
    DoublyRobust,
    /// The same over classes of doses, with the correction interpolated between them, which is approximate.
    Interpolated,
    /// The same with the actions' overall shares for propensities, since the fit skipped the model of overlap.
    AsIfRandomised,
    /// The model's own average, with no interval: too few of these units got such actions to correct it.
    ModelOnly,
}

/// The average of Y(to) − Y(from) over a population. It does not depend on the coupling, but assumes that the
/// evidence holds all that drove both the action and the outcome.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AverageEffect {
    /// The value of the grouping column, or none for all units together.
    pub group: Option<String>,
    /// The rows with a complete record.
    pub units: usize,
    /// The estimate.
    pub estimate: f64,
    /// Its standard error, clustered by id.
    pub standard_error: Option<f64>,
    /// Its 95% confidence interval. This says nothing of how far one unit's effect may lie from the average.
    pub interval: Option<(f64, f64)>,
    /// The model's mean predicted effect, before the correction.
    pub modelled: f64,
    /// The share of units for which both actions are in support.
    pub supported: f64,
    /// How it was estimated.
    pub method: Method,
}

/// Running sums for a mean with clustered errors. Values should be of order one.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Tally {
    rows: f64,
    clusters: f64,
    supported: f64,
    modelled: f64,
    corrected: f64,
    /// Over clusters: Σ sum², Σ sum · size and Σ size².
    products: [f64; 3],
    /// For each end: the sum of the weights, and the number that are not zero.
    weights: [(f64, f64); 2],
}

impl Tally {
    pub(super) fn add_cluster(&mut self, values: impl Iterator<Item = PseudoOutcome>) {
        let (mut sum, mut size) = (0.0, 0.0);
        for value in values {
            (sum, size) = (sum + value.corrected, size + 1.0);
            self.modelled += value.modelled;
            self.supported += f64::from(value.in_support);
            for ((sum, witnesses), weight) in self.weights.iter_mut().zip(value.weights) {
                (*sum, *witnesses) = (*sum + weight, *witnesses + f64::from(weight != 0.0));
            }
        }
        self.rows += size;
        self.clusters += f64::from(size > 0.0);
        self.corrected += sum;
        for (total, product) in self.products.iter_mut().zip([sum * sum, sum * size, size * size]) {
            *total += product;
        }
    }

    /// The average, with each value taken as `origin + unit · value`.
    pub(super) fn finish(&self, (origin, unit): (f64, f64), method: Method) -> AverageEffect {
        let is_witnessed = |&(sum, witnesses): &(f64, f64)| {
            witnesses >= FEWEST_WITNESSES && PLAUSIBLE_MEAN_WEIGHT.contains(&(sum / self.rows))
        };
        let method = if self.weights.iter().all(is_witnessed) { method } else { Method::ModelOnly };
        let mean = if method == Method::ModelOnly { self.modelled } else { self.corrected } / self.rows;
        let [squares, cross, sizes] = self.products;
        let scatter = (squares - 2.0 * mean * cross + mean * mean * sizes).max(0.0);
        let law = StudentsT::new(0.0, 1.0, (self.clusters - 1.0).min(1e4)).ok();
        let law = law.filter(|_| method != Method::ModelOnly);
        let error = unit * (scatter * self.clusters / (self.clusters - 1.0)).sqrt() / self.rows;
        let (estimate, reach) = (origin + unit * mean, law.map(|law| law.inverse_cdf(0.975) * error));
        AverageEffect {
            group: None,
            units: self.rows as usize,
            estimate,
            standard_error: law.map(|_| error),
            interval: reach.map(|reach| (estimate - reach, estimate + reach)),
            modelled: origin + unit * self.modelled / self.rows,
            supported: self.supported / self.rows,
            method,
        }
    }
}

/// Average effects over a table that is read in parts. Rows that share an id should be in one part.
#[derive(Debug, Clone, Default)]
pub struct AverageEffects {
    tallies: BTreeMap<Option<String>, Tally>,
    method: Method,
    unit: f64,
}

impl AverageEffects {
    /// Adds abducted units. `groups` has a row for each of them.
    pub fn add(
        &mut self,
        units: &Units,
        from: &Questions,
        to: &Questions,
        groups: Option<&Column>,
    ) -> Result<()> {
        if let Some(groups) = groups.filter(|groups| groups.rows() != units.len()) {
            refuse!("the grouping column has {} rows, but there are {} units", groups.rows(), units.len());
        }
        let (method, values) = pseudo_outcomes(units, &contrast(&units.model, from, to)?)?;
        let unit = units.model.recording().unit;
        (self.method, self.unit) = (method, unit);
        let effect = |&row: &usize| {
            let [from, to] = values[row].as_deref()? else { return None };
            Some(PseudoOutcome {
                modelled: (to.modelled - from.modelled) / unit,
                corrected: (to.corrected - from.corrected) / unit,
                weights: [from.weights[0], to.weights[0]],
                in_support: from.in_support && to.in_support,
            })
        };
        for cluster in cells::group_by_id(&units.ids) {
            let mut parts: BTreeMap<Option<String>, Vec<usize>> = BTreeMap::new();
            for row in cluster.into_iter().filter(|&row| values[row].is_some()) {
                let group = groups.map(|groups| groups.text(row).unwrap_or_default().into_owned());
                for key in [None].into_iter().chain(group.map(Some)) {
                    parts.entry(key).or_default().push(row);
                }
            }
            for (group, rows) in parts {
                self.tallies.entry(group).or_default().add_cluster(rows.iter().filter_map(effect));
            }
            if self.tallies.len() > MOST_GROUPS {
                refuse!("the grouping column passes the limit of {MOST_GROUPS} values: choose a coarser one");
            }
        }
        Ok(())
    }

    /// The average over all units, and then over each group in order. Empty if no record was complete.
    pub fn finish(self) -> Vec<AverageEffect> {
        let finish = |(group, tally): (Option<String>, Tally)| AverageEffect {
            group,
            ..tally.finish((0.0, self.unit), self.method)
        };
        let mut averages: Vec<AverageEffect> = self.tallies.into_iter().map(finish).collect();
        let number = |average: &AverageEffect| {
            average.group.as_ref().map_or(f64::NEG_INFINITY, |group| group.parse().unwrap_or(f64::INFINITY))
        };
        averages.sort_by(|a, b| number(a).total_cmp(&number(b)));
        averages
    }
}

impl Units {
    /// The average effect over all these abducted units, and then within each value of `groups`.
    /// Training rows are cross-fitted, for both the outcome model and the propensities.
    pub fn average_effect(
        &self,
        from: &Questions,
        to: &Questions,
        groups: Option<&Column>,
    ) -> Result<Vec<AverageEffect>> {
        let mut averages = AverageEffects::default();
        averages.add(self, from, to, groups)?;
        Ok(averages.finish())
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::DoublyRobust => "doubly robust",
            Self::Interpolated => "doubly robust between classes of doses",
            Self::AsIfRandomised => "valid only if the action was randomised, since overlap was skipped",
            Self::ModelOnly => "the model alone, since too few of these units got such actions",
        })
    }
}

impl fmt::Display for AverageEffect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let group = match self.group.as_deref() {
            None => "all units",
            Some("") => "(blank)",
            Some(group) => group,
        };
        write!(f, "{group}: {}", rounded(self.estimate))?;
        if let Some((low, high)) = self.interval {
            write!(f, ", 95% confidence interval of the average {} to {}", rounded(low), rounded(high))?;
        }
        let plural = if self.units == 1 { "" } else { "s" };
        write!(
            f,
            " ({} unit{plural}, {:.0}% in support; {})",
            self.units,
            100.0 * self.supported,
            self.method
        )
    }
}
