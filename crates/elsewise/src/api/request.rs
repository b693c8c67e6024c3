//! Every option of every question, each defined once.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::command::Command;
use super::goal::{GoalOptions, PolicyOptions};
use super::wording::WordingOptions;
use crate::counterfactual::Questions;
use crate::error::{Error, Result, refuse};
use crate::findings::Brief;
use crate::model::{Coupling, Model};
use crate::settings::{ColumnValues, names_in};
use crate::study::{Confounding, Estimation};
use crate::table::find_name;

/// Each gets a chart of its own.
const MOST_UNITS_SHOWN: usize = 60;

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct Request {
    /// Values of an action: price=5,10 or price=0:20:5 or price=+10%,own. Several make a grid.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL=V,V,…", help_heading = Self::QUESTIONS))]
    pub set: Vec<ColumnValues>,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub estimation: Estimation,
    /// The share that a hidden confounder explains of what the evidence leaves, of the outcome and of the action alike.
    /// By default 0.03.
    #[cfg_attr(feature = "clap", arg(long, value_name = "R", help_heading = "The hidden confounder"))]
    strength: Option<f64>,
    /// Evidence columns to compare it with. Each costs a fit, and several one more for all together.
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL,…", help_heading = "The hidden confounder"))]
    benchmark: Vec<String>,
    /// Shows so many single units, each with its id, its action and its outcome. By default a report shows none.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = "The report"))]
    show_units: Option<usize>,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub wording: WordingOptions,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub goal: GoalOptions,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub policy: PolicyOptions,
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub coupling: Coupling,
}

impl Request {
    /// The heading of the options that ask about actions.
    pub const QUESTIONS: &str = "Questions (an action that is not named keeps the unit's own value)";

    /// From an object with some of a command's options. A refusal names the option.
    pub fn from_json(command: Command, text: &str) -> Result<Self> {
        let wrong = |cause: serde_json::Error| Error::Input(cause.to_string());
        let options: Map<String, Value> = serde_json::from_str(text).map_err(wrong)?;
        let known = command.options();
        for (name, value) in &options {
            if !known.contains(&name.as_str()) {
                refuse!("there is no option '{name}' here: choose from {}", known.join(", "));
            }
            let alone = Value::Object(Map::from_iter([(name.clone(), value.clone())]));
            Self::deserialize(alone).map_err(|cause| Error::Input(format!("{name}: {cause}")))?;
        }
        Self::deserialize(Value::Object(options)).map_err(wrong)
    }

    /// The same model, under this request's horizon and confidence.
    pub fn applied_to(&self, model: &Model) -> Result<Model> {
        model.under(self.estimation.cut, &self.estimation.confidence)
    }

    /// The grid that is set.
    pub fn questions(&self) -> Questions {
        Questions::of(self.set.clone())
    }

    /// The action that is changed from, and the one that is changed to.
    pub fn ends(&self) -> [Questions; 2] {
        let ends = &self.estimation.ends;
        [&ends.from, &ends.to].map(|end| Questions::of(end.clone()))
    }

    /// Of an analysis.
    pub fn brief(&self) -> Result<Brief> {
        self.estimation.check()?;
        let goal = self.goal.goal()?;
        let show_units = self.show_units.unwrap_or(0);
        if show_units > MOST_UNITS_SHOWN {
            refuse!(
                "`show_units` shows at most {MOST_UNITS_SHOWN} units: for more, read the table of answers"
            );
        }
        Ok(Brief {
            show_units,
            set: self.set.clone(),
            estimation: self.estimation.clone(),
            coupling: self.coupling,
            targeting: self.policy.targeting(&goal)?,
            goal,
        })
    }

    pub(super) fn confounding(&self, model: &Model) -> Confounding {
        let evidence = model.roles().evidence.as_deref().unwrap_or_default();
        Confounding {
            among: self.estimation.averaging.among,
            strength: self.strength.unwrap_or(Confounding::default().strength),
            benchmarks: names_in(&self.benchmark, |name| find_name(evidence, name).is_ok())
                .map(str::to_owned)
                .collect(),
        }
    }
}
