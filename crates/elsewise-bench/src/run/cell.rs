//! A cell, which is one model on one world under one control, and what is kept of it.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use elsewise::{Error, Result};
use elsewise_learners::{FitSummary, Learner, refuse_ineligible};
use serde::{Deserialize, Serialize};

use super::protocol::SWEEP;
use crate::refuse;
use crate::score::{Leak, Scores};
use crate::world::Control;

const LONGEST_NAME: usize = 40;

/// The unit of work, written `WORLD.CONTROL.MODEL`, as in `3.main.unit`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Cell {
    /// Counted from 1. A seed never names a cell, so that names can be shown to entrants.
    pub(crate) world: usize,
    pub(crate) control: Control,
    pub(crate) entrant: Entrant,
}

/// Who answers in a cell.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Entrant {
    Learner(Learner),
    /// The exact `unit` with a state of this size.
    Sweep(usize),
    /// A model that was submitted under this name.
    Outside(String),
    Oracle,
}

impl Cell {
    /// The cell whose fit this one can use, because the training tables and the contract are the same.
    pub(super) fn fitted_as(&self) -> Self {
        let same_training = matches!(self.control, Control::Permuted | Control::Twin | Control::Leak);
        let entrant = match &self.entrant {
            Entrant::Learner(learner) => Entrant::Learner(learner.fitted_as()),
            other => other.clone(),
        };
        Self { world: self.world, control: if same_training { Control::Main } else { self.control }, entrant }
    }

    /// The cells in groups that can share a fit, in the order of each group's first.
    pub(crate) fn sharing_fits(cells: Vec<Self>) -> Vec<Vec<Self>> {
        let mut groups: Vec<Vec<Self>> = Vec::new();
        for cell in cells {
            match groups.iter_mut().find(|group| group[0].fitted_as() == cell.fitted_as()) {
                Some(group) => group.push(cell),
                None => groups.push(vec![cell]),
            }
        }
        groups
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{}.{}.{}", self.world, self.control, self.entrant))
    }
}

impl FromStr for Cell {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let malformed =
            || Error::Input(format!("'{text}' is no cell: write WORLD.CONTROL.MODEL, as in 3.main.unit"));
        let [world, control, model] = text.splitn(3, '.').collect::<Vec<_>>()[..] else {
            return Err(malformed());
        };
        Ok(Self {
            world: world.parse().map_err(|_| malformed())?,
            control: control.parse()?,
            entrant: model.parse()?,
        })
    }
}

impl From<Cell> for String {
    fn from(cell: Cell) -> Self {
        cell.to_string()
    }
}

impl TryFrom<String> for Cell {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Entrant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Learner(learner) => formatter.pad(learner.name()),
            Self::Sweep(size) => formatter.pad(&format!("unit-d{size}")),
            Self::Outside(name) => formatter.pad(name),
            Self::Oracle => formatter.pad("oracle"),
        }
    }
}

impl FromStr for Entrant {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        refuse_ineligible(name)?;
        let learners = Learner::ALL.into_iter().chain(Learner::ON_ONE_FIT).map(Self::Learner);
        let mut built_in = learners.chain(SWEEP.map(Self::Sweep)).chain([Self::Oracle]);
        if let Some(entrant) = built_in.find(|entrant| entrant.to_string() == name) {
            return Ok(entrant);
        }
        // The name becomes part of a file's name.
        let plain = |letter: u8| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == b'-';
        if name.is_empty() || name.len() > LONGEST_NAME || !name.bytes().all(plain) {
            refuse!(
                "'{name}' cannot name a model: use up to {LONGEST_NAME} small letters, digits and hyphens"
            );
        }
        Ok(Self::Outside(name.into()))
    }
}

/// What a row of answers knows of a test unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sight {
    /// Its evidence: ex-ante.
    Blind,
    /// Its whole record: ex-post.
    Informed,
    /// Its hidden state.
    Clairvoyant,
}

impl fmt::Display for Sight {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["blind", "informed", "clairvoyant"][*self as usize])
    }
}

/// The digests of all that went into a cell and came out of it, written before any answer is opened.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lock {
    /// Of the protocol and the seeds.
    pub run: String,
    pub cell: Cell,
    pub questions: String,
    pub draws: BTreeMap<Sight, String>,
    pub model: Option<String>,
    pub fit: Option<Fit>,
    /// The mean over test units of the effective number of particles, where particles are weighted.
    pub effective_particles: Option<f64>,
    /// The commit that the program was built from, if it was told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

impl Lock {
    pub fn new(run: String, cell: Cell, questions: String) -> Self {
        Self {
            run,
            cell,
            questions,
            draws: BTreeMap::new(),
            model: None,
            fit: None,
            effective_particles: None,
            commit: option_env!("ELSEWISE_COMMIT").map(Into::into),
        }
    }
}

/// How a built-in learner was fitted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fit {
    /// The digest of the training tables and the contract.
    pub training: String,
    pub summary: FitSummary,
}

/// A finished cell.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scored {
    pub lock: Lock,
    pub scores: BTreeMap<Sight, Scores>,
    /// Of the informed draws, where the protocol looks for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub leak: Option<Leak>,
}

/// Part `index` of `count`, written `I/N` and counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// This shard's part of the cells. Cells that can share a fit stay together.
    pub fn select(self, cells: Vec<Cell>) -> Vec<Cell> {
        self.deal(Cell::sharing_fits(cells)).flatten().collect()
    }

    pub(crate) fn deal<T>(self, items: Vec<T>) -> impl Iterator<Item = T> {
        items.into_iter().skip(self.index - 1).step_by(self.count)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers =
            text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => refuse!("'{text}' is no shard: write I/N with I from 1 to N, as in 2/8"),
        }
    }
}
