//! What is kept of a study that no unit model can stand for.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, refuse};
use crate::model::file::{FORMAT, Opened, damaged, not_a_unit_model, sealed};
use crate::route::estimate;
use crate::runtime::Runtime;
use crate::settings::{Measures, Roles, Settings};
use crate::spelling::{self, Spellings};
use crate::study::{Estimation, Study};
use crate::table::{Column, Table, listing};

/// The design of a panel, an instrument, a cutoff, a scorecard or a trial, once a table has borne it out.
///
/// It holds nothing of any row. These designs compare a table's units with each other, so each question is answered
/// from the table that comes with it, which needs its controls too.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StudyModel {
    design: String,
    estimand: String,
    assumptions: Vec<String>,
    /// As they were given.
    pub(super) roles: Roles,
    pub(super) settings: Settings,
    /// The treatment that was named as the control, if any.
    pub(super) control: Option<String>,
    /// What was measured, if not a difference of means.
    #[serde(default, skip_serializing_if = "Measures::is_default")]
    pub(super) measures: Measures,
    /// The columns that were read as numbers, and the others.
    numbers: Vec<String>,
    texts: Vec<String>,
    spellings: Spellings,
    blank_words: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    study: StudyModel,
}

pub(super) fn check_design(roles: &Roles, estimation: &Estimation) -> Result<()> {
    if !roles.needs_a_study() && !estimation.needs_a_study() {
        refuse!(
            "the model of a study is for what a unit model cannot give, as under a `time`, an `instrument` or a `running` variable: otherwise fit a unit model"
        );
    }
    Ok(())
}

impl StudyModel {
    /// Studies a table as [`estimate`] does, and keeps its design.
    pub fn fit(
        table: &Table,
        roles: &Roles,
        settings: &Settings,
        estimation: &Estimation,
        runtime: &Runtime,
    ) -> Result<(Self, Study)> {
        check_design(roles, estimation)?;
        let study = estimate(table, roles, settings, estimation, runtime)?;
        Ok((Self::of(table, roles, settings, estimation, &study), study))
    }

    pub(super) fn of(
        table: &Table,
        roles: &Roles,
        settings: &Settings,
        estimation: &Estimation,
        study: &Study,
    ) -> Self {
        Self {
            design: study.design.into(),
            estimand: study.estimand.clone(),
            assumptions: study.assumptions.clone(),
            settings: settings.clone(),
            control: estimation.control.clone(),
            measures: estimation.measures.clone(),
            ..Self::reading(table, roles)
        }
    }

    /// With no study yet: only how a table was read, for later ones to be read alike.
    #[doc(hidden)]
    pub fn reading(table: &Table, roles: &Roles) -> Self {
        let named = |is_text: bool| {
            let columns = table.names().iter().zip(table.columns());
            columns
                .filter(|(_, column)| matches!(column, Column::Labels(_)) == is_text)
                .map(|(name, _)| name.clone())
                .collect()
        };
        Self {
            roles: roles.clone(),
            numbers: named(false),
            texts: named(true),
            spellings: spelling::for_later_tables(&table.spellings),
            ..Self::default()
        }
    }

    /// The roles that it was given.
    pub fn roles(&self) -> &Roles {
        &self.roles
    }

    /// The contents of a model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        sealed(&Header { format: FORMAT, study: self.clone() }, Vec::new())
    }

    /// Reads the contents of a model file. None if it holds a unit [`Model`](crate::Model).
    pub fn from_bytes(bytes: &[u8]) -> Result<Option<Self>> {
        let Opened { json, is_of_a_study } = Opened::new(bytes)?;
        is_of_a_study.then(|| Ok(serde_json::from_str::<Header>(&json).map_err(damaged)?.study)).transpose()
    }
}

#[doc(hidden)]
impl StudyModel {
    /// The same model, remembering the words that a reader took for blanks.
    #[must_use]
    pub fn with_blank_words(&self, words: &[String]) -> Self {
        Self { blank_words: words.to_vec(), ..self.clone() }
    }

    /// The error for a question that only a unit model answers.
    pub fn refusal() -> Error {
        not_a_unit_model()
    }

    pub fn blank_words(&self) -> &[String] {
        &self.blank_words
    }

    pub fn spellings(&self) -> &Spellings {
        &self.spellings
    }

    /// The columns that it reads as numbers, and the others.
    pub fn columns(&self) -> [&[String]; 2] {
        [&self.numbers, &self.texts]
    }
}

impl fmt::Display for StudyModel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "A study under the {} design. It answers from the table that it is given.", self.design)?;
        writeln!(f, "{}", self.estimand)?;
        writeln!(f, "It reads {}.", listing(&[&self.numbers[..], &self.texts].concat()))?;
        write!(f, "\nAssumed")?;
        self.assumptions.iter().try_for_each(|sentence| write!(f, "\n  {sentence}"))
    }
}
