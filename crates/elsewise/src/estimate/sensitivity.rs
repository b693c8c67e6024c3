//! How strong a hidden confounder would have to be to explain an average away.
//!
//! Chernozhukov, Cinelli, Newey, Sharma and Syrgkanis bound the bias by σ·ν·√(c_y·c_d / (1 − c_d)). There σ² is the
//! variance of the residuals, ν² the mean of α², and c_y and c_d the confounder's shares of the two.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Among, AverageEffect, Study};
use crate::counterfactual::Questions;
use crate::error::{Error, Result, refuse};
use crate::model::{Coupling, Model, fit};
use crate::numeric::Key;
use crate::runtime::Runtime;
use crate::settings::{Roles, Settings};
use crate::table::{Table, find_name};

const STRONGEST: f64 = 0.9999;

/// What is supposed of a hidden confounder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Confounding {
    /// The population of the average.
    pub among: Among,
    /// The share that it explains of what the evidence leaves, of the outcome and of the action alike.
    pub strength: f64,
    /// Evidence columns to compare it with. Each costs a fit, and several one more for all together.
    pub benchmarks: Vec<String>,
}

impl Default for Confounding {
    fn default() -> Self {
        Self { among: Among::All, strength: 0.03, benchmarks: Vec::new() }
    }
}

/// A hidden confounder that is as strong as some evidence.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Benchmark {
    /// The column, or several with commas between.
    pub name: String,
    /// What it explains of the outcome, as a share of what is left with it: c_y.
    pub outcome_strength: f64,
    /// Its share of the mean squared weight: c_d.
    pub action_strength: f64,
    /// The estimate of a fit without it.
    pub estimate_without: f64,
    /// Where the effect may lie under such a confounder.
    pub bounds: (f64, f64),
    /// The same, with the estimate's own 95% margin.
    pub bounds_interval: (f64, f64),
}

/// How an average effect depends on there being no hidden confounder.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sensitivity {
    /// The average itself.
    pub average: AverageEffect,
    /// The least strength at which a confounder could bring the estimate to zero.
    pub robustness_value: f64,
    /// The same for the nearer end of its interval. Zero if that holds zero already.
    pub robustness_value_interval: f64,
    /// The strength that was supposed.
    pub strength: f64,
    /// Where the effect may lie at that strength.
    pub bounds: (f64, f64),
    /// The same, with the estimate's own 95% margin.
    pub bounds_interval: (f64, f64),
    /// σ·ν, in the outcome's units.
    pub bias_scale: f64,
    /// The evidence that it was compared with.
    pub benchmarks: Vec<Benchmark>,
}

/// The estimated bound, in standardised units.
pub(super) struct Bias<'a> {
    study: &'a Study,
    interval: (f64, f64),
    residual_variance: f64,
    squared_weights: f64,
    /// Sums over clusters: the estimate's squared influence, its product with that of σ·ν, and the latter's square.
    scatter: [f64; 3],
}

fn factor(outcome_strength: f64, action_strength: f64) -> f64 {
    (outcome_strength * action_strength / (1.0 - action_strength)).sqrt()
}

impl<'a> Bias<'a> {
    pub(super) fn new(study: &'a Study) -> Result<Self> {
        let Some(interval) = study.average.interval else {
            let why: String = study.average.warnings.iter().take(1).map(|note| format!(": {note}")).collect();
            refuse!("the average has no interval, so it has no sensitivity either{why}");
        };
        let (Study { rows, ends: [from, to], .. }, all) = (study, || 0..study.rows.len());
        let total: f64 = rows.iter().map(|row| row.weight).sum();
        let mean =
            |value: &dyn Fn(usize) -> f64| all().map(|at| rows[at].weight * value(at)).sum::<f64>() / total;
        let (population, seen) = (mean(&|at| to.rows[at].population), mean(&|at| rows[at].seen_weight()));

        let squared = |at: usize| to.rows[at].residual.powi(2);
        let residual_variance = mean(&|at| rows[at].seen_weight() * squared(at)) / seen;
        let plain = |at: usize| (study.net_weight(at) / population).powi(2);
        // An error of the propensities moves this estimate of α² only to second order.
        let debiased = |at: usize| match from.rows[at].weight_if_given.zip(to.rows[at].weight_if_given) {
            Some((one, other)) => {
                2.0 * to.rows[at].population * (one + other) / population.powi(2) - plain(at)
            }
            None => plain(at),
        };
        let of_row: &dyn Fn(usize) -> f64 = if mean(&debiased) > 0.0 { &debiased } else { &plain };
        let squared_weights = mean(of_row);

        let scale = (residual_variance * squared_weights).sqrt().max(f64::MIN_POSITIVE);
        let mut clusters: BTreeMap<Key, (f64, f64)> = BTreeMap::new();
        for (at, row) in rows.iter().enumerate() {
            let of_variance = row.seen_weight() / seen * (squared(at) - residual_variance);
            let influence = (residual_variance * (of_row(at) - squared_weights)
                + squared_weights * of_variance)
                / (2.0 * scale);
            let sums = clusters.entry(row.cluster.unwrap_or(Key(at as u64))).or_default();
            *sums = (sums.0 + study.influences[at], sums.1 + row.weight / total * influence);
        }
        let scatter =
            clusters.values().fold([0.0; 3], |[aa, ab, bb], (a, b)| [aa + a * a, ab + a * b, bb + b * b]);
        Ok(Self { study, interval, residual_variance, squared_weights, scatter })
    }

    fn scale(&self) -> f64 {
        self.study.question.model.outcome_scale().spread
            * (self.residual_variance * self.squared_weights).sqrt()
    }

    /// The standard error of the estimate plus `factor` times σ·ν, over that of the estimate.
    pub(super) fn relative_error(&self, factor: f64) -> f64 {
        let [own, product, other] = self.scatter;
        (1.0 + (2.0 * factor * product + factor * factor * other) / own.max(f64::MIN_POSITIVE))
            .max(0.0)
            .sqrt()
    }

    /// The bounds of the effect, and the same with the estimate's margin.
    fn bounds(&self, factor: f64) -> [(f64, f64); 2] {
        let (estimate, (lowest, highest)) =
            (self.study.average.estimate, self.study.question.model.outcome_scale().bounds());
        let possible = |value: f64| value.max(lowest - highest).min(highest - lowest);
        let end = |factor: f64, margin: f64| {
            possible(estimate + factor * self.scale() + margin * self.relative_error(factor))
        };
        [
            (end(-factor, 0.0), end(factor, 0.0)),
            (end(-factor, self.interval.0 - estimate), end(factor, self.interval.1 - estimate)),
        ]
    }

    /// The least equal strength at which the bounds hold zero: 0 for those of the estimate, 1 for its interval's.
    fn robustness(&self, which: usize) -> f64 {
        let holds_zero = |strength: f64| {
            let (low, high) = self.bounds(factor(strength, strength))[which];
            low <= 0.0 && 0.0 <= high
        };
        let halve = |(low, high): (f64, f64), _| {
            if holds_zero(0.5 * (low + high)) {
                (low, 0.5 * (low + high))
            } else {
                (0.5 * (low + high), high)
            }
        };
        (0..50).fold((0.0, STRONGEST), halve).0
    }

    pub(super) fn sensitivity(&self, strength: f64) -> Sensitivity {
        let [bounds, bounds_interval] = self.bounds(factor(strength, strength));
        Sensitivity {
            average: self.study.average.clone(),
            robustness_value: self.robustness(0),
            robustness_value_interval: self.robustness(1),
            strength,
            bounds,
            bounds_interval,
            bias_scale: self.scale(),
            benchmarks: Vec::new(),
        }
    }

    /// `with` and `without` are fits on one table that differ in the named evidence.
    fn benchmark(&self, name: String, with: &Bias, without: &Bias) -> Benchmark {
        // It would take as much again from the residuals, and multiply the squared weights by as much again.
        let outcome_strength =
            (without.residual_variance / with.residual_variance - 1.0).clamp(0.0, STRONGEST);
        let action_strength = (1.0 - without.squared_weights / with.squared_weights).clamp(0.0, STRONGEST);
        let [bounds, bounds_interval] = self.bounds(factor(outcome_strength, action_strength));
        Benchmark {
            name,
            outcome_strength,
            action_strength,
            estimate_without: without.study.average.estimate,
            bounds,
            bounds_interval,
        }
    }
}

impl Study {
    /// At the usual strength, unless the average has no interval.
    pub(crate) fn sensitivity(&self) -> Option<Sensitivity> {
        Some(Bias::new(self).ok()?.sensitivity(Confounding::default().strength))
    }
}

impl Model {
    /// How far a hidden confounder could move the average effect over a table's units.
    /// A benchmark fits this model's settings to that table again, without some evidence.
    pub fn sensitivity(
        &self,
        table: &Table,
        from: &Questions,
        to: &Questions,
        confounding: &Confounding,
        runtime: &Runtime,
    ) -> Result<Sensitivity> {
        let Confounding { among, strength, benchmarks } = confounding;
        if !(0.0..1.0).contains(strength) {
            refuse!("a confounder's strength is a share from 0 to below 1, such as 0.03, and not {strength}");
        }
        let evidence = self.roles().evidence.clone().unwrap_or_default();
        let found = |name: &String| match find_name(&evidence, name) {
            Ok(at) => Ok(vec![evidence[at].clone()]),
            Err(cause) => {
                Err(Error::Input(format!("a benchmark must be evidence, and among the model's {cause}")))
            }
        };
        let mut sets: Vec<Vec<String>> = benchmarks.iter().map(found).collect::<Result<_>>()?;
        sets.extend((sets.len() > 1).then(|| sets.concat()));

        let units = self.abduct(table, &Coupling::default(), runtime)?;
        let study = Study::new(&units, from, to, *among)?;
        let bias = Bias::new(&study)?;
        let mut sensitivity = bias.sensitivity(*strength);
        let refitted = |left_out: &[String]| {
            let kept = evidence.iter().filter(|name| !left_out.contains(name)).cloned().collect();
            let id = self.roles().id.clone().filter(|id| table.column(id).is_ok());
            let roles = Roles { evidence: Some(kept), ignore: Vec::new(), id, ..self.roles().clone() };
            let by_default = || Settings { seed: self.training().seed, ..Settings::default() };
            let model =
                fit(table, &roles, &self.description.settings.clone().unwrap_or_else(by_default), runtime)?;
            let model = model.amended(|description| description.horizon = self.horizon());
            Study::new(&model.abduct(table, &Coupling::default(), runtime)?, from, to, *among)
        };
        // Only fits on the same rows differ by the evidence alone.
        let seen = || study.rows.iter().filter(|row| row.outcome.is_some());
        let is_the_training_table =
            seen().count() == self.training().rows && seen().any(|row| units.folds[row.unit].is_some());
        let needs_a_fit = !sets.is_empty() && (self.is_of_the_first_release() || !is_the_training_table);
        let with = needs_a_fit.then(|| refitted(&[])).transpose()?;
        let with = Bias::new(with.as_ref().unwrap_or(&study))?;
        for set in sets {
            sensitivity.benchmarks.push(bias.benchmark(set.join(", "), &with, &Bias::new(&refitted(&set)?)?));
        }
        Ok(sensitivity)
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

impl Sensitivity {
    /// The finding in one sentence.
    #[doc(hidden)]
    pub fn sentence(&self) -> String {
        let (estimate, interval) = (percent(self.robustness_value), percent(self.robustness_value_interval));
        let lead = format!(
            "To bring the estimate to zero, a hidden confounder would have to explain {estimate} of what the evidence leaves \
             of both the outcome and the action"
        );
        if self.robustness_value_interval > 0.0 {
            format!("{lead}; {interval} would bring its interval there.")
        } else {
            format!("{lead}; its interval holds zero without one.")
        }
    }
}

impl fmt::Display for Sensitivity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rounded = |value: f64| self.average.shown(value);
        let range = |(low, high): (f64, f64)| format!("{} to {}", rounded(low), rounded(high));
        let bounds =
            |bounds, interval| format!("{} (with the 95% margin, {})", range(bounds), range(interval));
        writeln!(f, "The average effect, for {}\n{}", self.average, self.sentence())?;
        write!(
            f,
            "With a confounder that explains {} of both: {}",
            percent(self.strength),
            bounds(self.bounds, self.bounds_interval)
        )?;
        for one in &self.benchmarks {
            write!(
                f,
                "\nWith one as strong as {} ({} of the outcome, {} of the action; without it the estimate is {}): {}",
                one.name,
                percent(one.outcome_strength),
                percent(one.action_strength),
                rounded(one.estimate_without),
                bounds(one.bounds, one.bounds_interval)
            )?;
        }
        Ok(())
    }
}
