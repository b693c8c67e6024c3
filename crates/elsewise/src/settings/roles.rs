//! The roles of a table's columns, and the design of its study.

use serde::{Deserialize, Serialize};

use super::metric::Metric;
use crate::error::{Result, refuse};

#[cfg(feature = "clap")]
const DESIGN: &str = "The design of the study";

/// What each column of the training table is for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Roles"))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Roles {
    /// The number to answer about. An estimate takes several, and ratios of sums such as clicks/views.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL"))]
    pub outcome: String,
    /// The outcomes of a scorecard, if there are several or one is a ratio. `outcome` is then their first column.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub metrics: Vec<Metric>,
    /// What was set, and what a question changes. With none, the model is a plain regression.
    #[cfg_attr(feature = "clap", arg(long = "action", value_name = "COL,…"))]
    pub actions: Vec<String>,
    /// The setting in which the action was taken. A question may change it while the unit stays fixed.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL,…"))]
    pub context: Vec<String>,
    /// What was known before the action. By default, every column that has no other role.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL,…"))]
    pub evidence: Option<Vec<String>>,
    /// Columns kept out of the default evidence.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL,…"))]
    pub ignore: Vec<String>,
    /// Columns that are what they seem, though they look like a leak, a code for a blank, a cluster or a slip.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL,…"))]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trust: Vec<String>,
    /// The name of each unit.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL"))]
    pub id: Option<String>,
    /// How much each row counts, in training and in averages.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL", help_heading = DESIGN))]
    pub weight: Option<String>,
    /// Rows of a cluster share a fold and their errors. A second column makes two-way clusters.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL[,COL]", help_heading = DESIGN))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// For two-way clusters, the second column whose levels share their errors.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second_cluster: Option<String>,
    /// The strata of a survey, or of the randomisation. Clusters are counted inside them.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL", help_heading = DESIGN))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strata: Option<String>,
    /// How many identical units each row stands for.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL", help_heading = DESIGN))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<String>,
    /// Each level of these columns has a baseline of its own, so effects come from changes inside it. Without a
    /// `cluster`, errors are clustered by the first.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL,…", help_heading = DESIGN))]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub within: Vec<String>,
    /// Every unit had the same chances of each action.
    #[cfg_attr(feature = "clap", arg(long, alias = "randomized", help_heading = DESIGN))]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub randomised: bool,
    /// The split that was intended: equal, or such as A=50,B=25,C=25. It is checked, and implies a randomised action.
    #[cfg_attr(feature = "clap", arg(long, value_name = "SPLIT", allow_hyphen_values = true, help_heading = DESIGN))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<String>,
    /// A column with the known chance of the action that each row got, or the chance of the second of two treatments.
    #[cfg_attr(feature = "clap", arg(long, value_name = "P|COL", help_heading = DESIGN))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub propensity: Option<Propensity>,
    /// 1 where the outcome was seen, and 0 where it is only known to lie beyond that value, as a censored time does.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL", help_heading = DESIGN))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<String>,
    /// Where `observed` holds several causes, and 0 for a censored time: the one that is asked about. The others compete.
    #[cfg_attr(feature = "clap", arg(long, value_name = "VALUE", help_heading = DESIGN))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// The time at which a row came under observation. With an `id`, its rows are stretches of one follow-up.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL", help_heading = DESIGN))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    /// With `id`, a panel: the period of each row, as a number or a date. Treated units are compared with their own
    /// past and with the untreated.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL", help_heading = DESIGN))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    /// Columns that move the action, and reach the outcome in no other way, such as a random offer.
    #[cfg_attr(feature = "clap", arg(long = "instrument", value_name = "COL,…", help_heading = DESIGN))]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub instruments: Vec<String>,
    /// The score at whose `cutoff` the action, or its chance, jumps.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL", help_heading = DESIGN))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running: Option<String>,
    /// That score's threshold, written as its cells are: a number, or a date such as 2024-09-01.
    #[cfg_attr(feature = "clap", arg(long, value_name = "C", allow_hyphen_values = true, help_heading = DESIGN))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cutoff: Option<String>,
}

/// Propensities that are known.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Propensity {
    /// Every unit's chance of the second of two treatments.
    Chance(f64),
    /// A column with the chance of the action that each row got.
    Column(String),
}

/// As it is typed, it may be either. [`Roles::spelled`] settles which.
impl From<&str> for Propensity {
    fn from(text: &str) -> Self {
        Self::Column(text.into())
    }
}

/// Each name in comma-separated lists. A name with a comma in it is given alone.
pub fn names_in(lists: &[String], is_a_name: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
    lists.iter().flat_map(move |list| match is_a_name(list) {
        true => vec![list.as_str()],
        false => list.split(',').map(str::trim).filter(|name| !name.is_empty()).collect(),
    })
}

impl Roles {
    /// Roles in which every column but the outcome and the actions is evidence.
    pub fn new(outcome: &str, actions: &[&str]) -> Self {
        Self {
            outcome: outcome.into(),
            actions: actions.iter().map(|&name| name.into()).collect(),
            ..Self::default()
        }
    }

    /// Roles as they were typed, with each name in the spelling that `find` gives it.
    #[doc(hidden)]
    pub fn spelled(&self, find: impl Fn(&str) -> Result<String>) -> Result<Self> {
        let one = |name: &Option<String>| name.as_deref().map(&find).transpose();
        let listed = |lists: &[String]| {
            names_in(lists, |name| find(name).is_ok()).map(&find).collect::<Result<Vec<_>>>()
        };
        let propensity = self.propensity_column().map(|text| match (find(text), text.parse()) {
            (Err(_), Ok(chance)) => Ok(Propensity::Chance(chance)),
            (column, _) => column.map(Propensity::Column),
        });
        let clusters = listed(&[self.cluster.as_slice(), self.second_cluster.as_slice()].concat())?;
        if clusters.len() > 2 {
            refuse!("errors can be clustered by at most two columns, and `cluster` names {}", clusters.len());
        }
        Ok(Self {
            actions: listed(&self.actions)?,
            context: listed(&self.context)?,
            evidence: self.evidence.as_deref().map(listed).transpose()?,
            ignore: listed(&self.ignore)?,
            trust: listed(&self.trust)?,
            id: one(&self.id)?,
            weight: one(&self.weight)?,
            cluster: clusters.first().cloned(),
            second_cluster: clusters.get(1).cloned(),
            within: listed(&self.within)?,
            strata: one(&self.strata)?,
            count: one(&self.count)?,
            entry: one(&self.entry)?,
            propensity: propensity.transpose()?.or_else(|| self.propensity.clone()),
            observed: one(&self.observed)?,
            time: one(&self.time)?,
            instruments: listed(&self.instruments)?,
            running: one(&self.running)?,
            ..self.with_outcomes_spelled(&find)?
        })
    }

    /// The same roles, with an outcome such as `visits,clicks/views` read as its metrics.
    pub(crate) fn with_outcomes_spelled(&self, find: impl Fn(&str) -> Result<String>) -> Result<Self> {
        let typed = Vec::from_iter(self.metrics().iter().map(Metric::to_string));
        let mut metrics = Metric::parse_all(&typed, find)?;
        let outcome = metrics[0].column.clone();
        if matches!(metrics[..], [Metric { per: None, .. }]) {
            metrics.clear();
        }
        Ok(Self { outcome, metrics, ..self.clone() })
    }

    /// Every outcome, though there be only one.
    pub(crate) fn metrics(&self) -> Vec<Metric> {
        match self.metrics.is_empty() {
            true => vec![Metric { column: self.outcome.clone(), per: None }],
            false => self.metrics.clone(),
        }
    }

    /// The columns that the outcomes are made of, each once.
    #[doc(hidden)]
    pub fn outcome_columns(&self) -> Vec<String> {
        let mut columns = vec![self.outcome.clone()];
        for column in self.metrics.iter().flat_map(Metric::columns) {
            columns.extend((!columns.contains(column)).then(|| column.clone()));
        }
        columns
    }

    /// The roles of one of those columns alone, for which the others are no evidence.
    pub(crate) fn of_outcome(&self, column: &str) -> Self {
        let mut ignore = self.ignore.clone();
        ignore.extend(self.outcome_columns().into_iter().filter(|other| other != column));
        Self { outcome: column.into(), metrics: Vec::new(), ignore, ..self.clone() }
    }

    /// The first thing that they declare and that only an estimate takes, but for a quasi-experiment.
    pub(crate) fn of_an_estimate(&self) -> Option<&'static str> {
        let given = [
            ("several outcomes or a ratio", !self.metrics.is_empty()),
            ("`strata`", self.strata.is_some()),
            ("`count`", self.count.is_some()),
            ("`cause`", self.cause.is_some()),
            ("`entry`", self.entry.is_some()),
        ];
        given.into_iter().find_map(|(name, is_given)| is_given.then_some(name))
    }

    /// Whether they ask for a study, which no unit model can stand for.
    pub fn needs_a_study(&self) -> bool {
        self.is_quasi_experiment() || self.of_an_estimate().is_some()
    }

    /// Whether they declare a panel, an instrument or a cutoff.
    pub fn is_quasi_experiment(&self) -> bool {
        self.time.is_some() || !self.instruments.is_empty() || self.running.is_some() || self.cutoff.is_some()
    }

    pub(crate) fn trusts(&self, name: &str) -> bool {
        self.trust.iter().any(|trusted| trusted == name)
    }

    /// Settled roles, for fitting again to rows whose table has been audited.
    pub(crate) fn audited(mut self) -> Self {
        let of_the_design = self.id.iter().chain(&self.cluster).chain(&self.observed);
        self.trust.extend(of_the_design.chain(&self.actions).chain([&self.outcome]).cloned());
        self
    }

    pub(crate) fn leave_out(&mut self, name: &str) {
        self.evidence.iter_mut().for_each(|evidence| evidence.retain(|other| other != name));
        self.ignore.push(name.into());
    }

    /// The column of known propensities, if there is one.
    #[doc(hidden)]
    pub fn propensity_column(&self) -> Option<&String> {
        if let Some(Propensity::Column(name)) = &self.propensity { Some(name) } else { None }
    }

    /// Whether the design, and no model, gives the propensities.
    pub(crate) fn has_known_propensities(&self) -> bool {
        self.randomised || self.split.is_some() || self.propensity.is_some()
    }

    /// The column whose levels share their errors, unless only the id's do.
    pub(crate) fn cluster_column(&self) -> Option<&String> {
        self.cluster.as_ref().or(self.within.first())
    }

    /// The design in words, unless none was declared.
    pub(crate) fn design(&self) -> Option<String> {
        let chances = match &self.propensity {
            Some(Propensity::Chance(chance)) => Some(format!("randomised with a chance of {chance}")),
            Some(Propensity::Column(name)) => Some(format!("known propensities in {name}")),
            None => self.has_known_propensities().then(|| "randomised".into()),
        };
        let within =
            (!self.within.is_empty()).then(|| format!("fixed effects of {}", self.within.join(" and ")));
        let second = self.second_cluster.as_ref().map_or(String::new(), |name| format!(" and {name}"));
        let clusters = self.cluster_column().map(|name| format!("errors clustered by {name}{second}"));
        let weights = self.weight.as_ref().map(|name| format!("weighted by {name}"));
        let censored = self.observed.as_ref().map(|name| format!("censored where {name} is 0"));
        let parts: Vec<String> =
            [chances, within, clusters, weights, censored].into_iter().flatten().collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}
