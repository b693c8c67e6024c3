//! An estimated average, as users get it.

use std::fmt;

use serde::Serialize;

use super::method::Method;
use super::reading::Reading;
use crate::diagnostic::{Check, CheckName, Checks};
use crate::inference::{Figure, Measured};
use crate::notes::Notes;
use crate::numeric::{rounded, rounded_by};
use crate::settings::{Among, Confidence, EffectMeasure, Estimator, level_in_words};
use crate::table::Column;

/// What the checks leave of an estimate. A withheld one has no value that could be shown by mistake.
#[derive(Debug, Clone, Copy)]
enum Ruling {
    Given(Figure),
    /// The rows cannot measure it, and the model's own figure was asked for despite that.
    Modelled(f64),
    Withheld(CheckName),
}

impl Ruling {
    /// The one place that decides whether there is a figure. Without a `figure`, some check must have objected.
    fn new(figure: Option<Figure>, modelled: f64, checks: &Checks, confidence: &Confidence) -> Self {
        if let Some(check) = checks.objections().find(|check| !confidence.despite.contains(check)) {
            return Self::Withheld(check);
        }
        match (figure, checks.objections().last()) {
            (Some(figure), _) => Self::Given(figure),
            (None, Some(_)) if modelled.is_finite() => Self::Modelled(modelled),
            (None, check) => Self::Withheld(check.unwrap_or(CheckName::SampleSize)),
        }
    }
}

/// Which way an effect goes, for an outcome whose good direction was given. It allows for the whole family of tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// Clearly the good way.
    Better,
    /// Clearly the other.
    Worse,
    /// Chance could explain it.
    Unclear,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Better => "better",
            Self::Worse => "worse",
            Self::Unclear => "unclear",
        })
    }
}

/// The average of Y(to) − Y(from) over a population. It does not depend on the coupling, but rests on what its design
/// assumes.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct AverageEffect {
    /// The outcome's column.
    pub outcome: String,
    /// The action that is changed from, such as `price=5` for each column.
    pub from: Vec<String>,
    /// The action that is changed to.
    pub to: Vec<String>,
    /// If the figures are for one unit of a dose but were measured on a shorter step, that step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<f64>,
    /// In a study, the grouping column that its group is of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// The value of the grouping column, or none for all units together.
    pub group: Option<String>,
    /// The rows with a complete record.
    pub units: usize,
    /// Those of them in the arm that is changed from, and in the one that is changed to, where a study has arms.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sizes: Option<[u64; 2]>,
    /// The estimate. NaN if it is withheld.
    pub estimate: f64,
    /// Its standard error, clustered by the design, or else by id.
    pub standard_error: Option<f64>,
    /// Its confidence interval. This says nothing of how far one unit's effect may lie from the average.
    pub interval: Option<(f64, f64)>,
    /// The confidence level of that interval.
    pub level: f64,
    /// Two-sided, against no effect. It is below one less the level just where the interval leaves out no effect.
    pub p_value: Option<f64>,
    /// In a study: the same, allowing for all of its averages.
    pub p_adjusted: Option<f64>,
    /// Which way it goes, if it was said which is good.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The population's mean under each of the two actions, where a study gives them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub means: Option<[Measured; 2]>,
    /// For a difference of those: as a share of the first, if that is clearly above zero.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lift: Option<Measured>,
    /// The failed check for which there is no figure.
    pub withheld: Option<CheckName>,
    /// The failed checks despite which the figure is given, as was asked.
    pub despite: Vec<CheckName>,
    /// The model's mean predicted effect, before the correction. It is no estimate: nothing has checked it.
    pub modelled: f64,
    /// The share of the population for which both actions are in support.
    pub supported: f64,
    /// Whose estimate it is.
    pub estimator: Estimator,
    /// How it was estimated.
    pub method: Method,
    /// The population.
    pub among: Among,
    /// Whether it is a ratio, and not a difference.
    pub ratio: bool,
    /// Which ratio it is, if it is one.
    pub measure: EffectMeasure,
    /// The time, if it is of the chance of an event by then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<f64>,
    /// Where the outcome is cut, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub horizon: Option<f64>,
    pub(crate) checks: Checks,
    pub(crate) warnings: Notes,
}

/// Two withheld averages may be equal, though NaN is not equal to itself.
impl PartialEq for AverageEffect {
    fn eq(&self, other: &Self) -> bool {
        serde_json::to_value(self).ok() == serde_json::to_value(other).ok()
    }
}

impl AverageEffect {
    /// With no figure yet, and nothing to tell.
    pub(crate) fn blank(confidence: &Confidence) -> Self {
        Self {
            outcome: String::new(),
            from: Vec::new(),
            to: Vec::new(),
            step: None,
            by: None,
            group: None,
            units: 0,
            sizes: None,
            estimate: f64::NAN,
            standard_error: None,
            interval: None,
            level: confidence.level,
            p_value: None,
            p_adjusted: None,
            verdict: None,
            means: None,
            lift: None,
            withheld: None,
            despite: Vec::new(),
            modelled: f64::NAN,
            supported: 1.0,
            estimator: Estimator::default(),
            method: Method::default(),
            among: Among::All,
            ratio: false,
            measure: EffectMeasure::Difference,
            at: None,
            horizon: None,
            checks: Checks::default(),
            warnings: Notes::default(),
        }
    }

    /// The same, of some scores.
    pub(super) fn unjudged(reading: &Reading, units: usize, modelled: f64, supported: f64) -> Self {
        Self {
            step: reading.step,
            units,
            modelled: modelled / reading.step.unwrap_or(1.0),
            supported,
            method: reading.method,
            among: reading.among,
            ratio: reading.measure.is_ratio,
            measure: EffectMeasure::of_means(reading.measure.is_ratio),
            horizon: reading.horizon,
            ..Self::blank(&reading.confidence)
        }
    }

    /// Adds some checks with their warnings, and takes the figure that all its checks allow.
    pub(crate) fn judge(&mut self, figure: Option<Figure>, checks: &Checks, confidence: &Confidence) {
        self.checks.merge(checks);
        let has_a_way_on = figure.is_some() || self.modelled.is_finite();
        self.warnings.merge(&if has_a_way_on {
            checks.warnings(&confidence.despite)
        } else {
            checks.faults()
        });
        let per_unit = self.step.unwrap_or(1.0).recip();
        let figure = figure.map(|figure| Figure { measured: figure.measured.scaled(per_unit), ..figure });
        let ruling = Ruling::new(figure, self.modelled, &self.checks, confidence);
        let figure = if let Ruling::Given(figure) = ruling { Some(figure) } else { None };
        self.standard_error = figure.map(|figure| figure.measured.standard_error);
        self.interval = figure.map(|figure| figure.measured.interval);
        self.p_value = figure.and_then(|figure| figure.p_value);
        self.estimate = match ruling {
            Ruling::Given(figure) => figure.measured.estimate,
            Ruling::Modelled(modelled) => modelled,
            Ruling::Withheld(_) => f64::NAN,
        };
        self.withheld = if let Ruling::Withheld(check) = ruling { Some(check) } else { None };
        self.despite = self.checks.objections().filter(|_| self.withheld.is_none()).collect();
        if figure.is_none() {
            self.means = None;
            self.lift = None;
            self.method = match self.checks.objections().find(|&check| check >= CheckName::Overlap) {
                Some(CheckName::Overlap) => Method::NoOverlap,
                Some(CheckName::SampleSize) => Method::ModelOnly,
                _ => self.method,
            };
        }
    }

    /// Judges the figure that it has by some more checks.
    pub(crate) fn add_checks(&mut self, checks: &Checks, confidence: &Confidence) {
        let as_measured = |measured: Measured| measured.scaled(self.step.unwrap_or(1.0));
        let figure =
            self.measured().map(|measured| Figure { measured: as_measured(measured), p_value: self.p_value });
        self.judge(figure, checks, confidence);
    }

    /// Such as `plan: gold vs basic` or `price: one unit more`.
    pub fn term(&self) -> String {
        let (from, to) = match (&self.from[..], &self.to[..]) {
            ([from], [to]) => {
                // A column's name may hold the sign too.
                let signs = from.match_indices('=').map(|(at, _)| at);
                let sign = signs.rev().find(|&at| to.starts_with(&from[..=at]));
                (sign.map(|at| (&from[..at], &from[at + 1..])), sign.map(|at| (&to[..at], &to[at + 1..])))
            }
            _ => (None, None),
        };
        match from.zip(to) {
            Some(((column, "own"), (_, to))) if to == "own+1" || self.step.is_some() => {
                format!("{column}: one unit more")
            }
            Some(((column, from), (_, to))) => format!("{column}: {to} vs {from}"),
            None => format!("{} vs {}", self.to.join(", "), self.from.join(", ")),
        }
    }

    /// Its group, or else its population.
    #[doc(hidden)]
    pub fn group_in_words(&self) -> &str {
        match self.group.as_deref() {
            None if self.method == Method::InstrumentalVariables => "the compliers",
            None if self.method == Method::RegressionDiscontinuity => "the units at the cutoff",
            None => self.among.in_words(),
            Some("") => "(blank)",
            Some(group) => group,
        }
    }

    /// For a table of averages: the column `withheld`, and `despite` if any figure is given despite a check.
    pub(crate) fn verdict_columns(averages: &[Self]) -> Vec<(String, Column)> {
        let withheld = averages.iter().map(|one| one.withheld.map(CheckName::name));
        let mut columns = vec![("withheld".into(), Column::Labels(withheld.collect()))];
        if averages.iter().any(|one| !one.despite.is_empty()) {
            columns.push(("despite".into(), Column::Labels(averages.iter().map(Self::overlooked).collect())));
        }
        columns
    }

    fn overlooked(&self) -> Option<String> {
        let names = Vec::from_iter(self.despite.iter().map(|check| check.name()));
        (!names.is_empty()).then(|| names.join(" and "))
    }

    /// The estimate with its interval, unless it has none.
    pub fn measured(&self) -> Option<Measured> {
        Some(Measured {
            estimate: self.estimate,
            interval: self.interval?,
            standard_error: self.standard_error?,
        })
    }

    /// What was checked of it.
    pub fn checks(&self) -> &[Check] {
        self.checks.as_slice()
    }

    /// What the user should hear about this average.
    pub fn notes(&self) -> Notes {
        self.warnings.clone()
    }

    /// A number on its scale, with as many digits as its interval supports.
    pub(crate) fn shown(&self, value: f64) -> String {
        self.interval.map_or_else(|| rounded(value), |interval| rounded_by(value, interval))
    }

    /// The model's own figure, where it may be shown: only beside an estimate.
    #[doc(hidden)]
    pub fn modelled_to_show(&self) -> Option<f64> {
        self.withheld.is_none().then_some(self.modelled)
    }

    /// Such as `p = 0.031`.
    #[doc(hidden)]
    pub fn p_in_words(&self) -> Option<String> {
        self.p_value.map(Self::p_words)
    }

    /// The same of any p-value.
    #[doc(hidden)]
    pub fn p_words(p_value: f64) -> String {
        match p_value {
            ..0.001 => "p < 0.001".into(),
            ..0.1 => format!("p = {p_value:.3}"),
            _ => format!("p = {p_value:.2}"),
        }
    }

    /// What must stand beside a figure that is given despite a check.
    #[doc(hidden)]
    pub fn reservation(&self) -> Option<String> {
        Some(format!("despite failing {}", self.overlooked()?))
    }

    /// The figure with its interval and its p-value, or why there is none.
    pub(crate) fn figure_in_words(&self) -> String {
        if let Some(check) = self.withheld {
            return format!("the table cannot tell, so the figure is withheld ({check})");
        }
        let times = if self.ratio { " times" } else { "" };
        let interval = match self.interval {
            Some((low, high)) => {
                let level = level_in_words(self.level);
                format!(
                    "{level} confidence interval of the average {} to {}",
                    self.shown(low),
                    self.shown(high)
                )
            }
            None => "by the model alone".into(),
        };
        let estimate = format!("{}{times}", self.shown(self.estimate));
        let parts = [estimate, interval].into_iter().chain(self.p_in_words()).chain(self.reservation());
        Vec::from_iter(parts).join(", ")
    }
}

impl fmt::Display for AverageEffect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let group = self.group_in_words();
        let noun = if self.among == Among::All { "unit" } else { "row" };
        let plural = if self.units == 1 { "" } else { "s" };
        let supported = 100.0 * self.supported;
        write!(f, "{group}: {}", self.figure_in_words())?;
        write!(f, " ({} {noun}{plural}, {supported:.0}% in support; {})", self.units, self.method)
    }
}
