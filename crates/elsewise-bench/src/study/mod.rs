//! The mechanism study: how much of the Cauchy-bilinear model's gain comes from latent units, from low
//! rank, and from the Cauchy objective.

mod cell;
mod findings;
mod split;
mod survey;
#[cfg(test)]
mod tests;
mod world;

use std::fmt;
use std::path::{Path, PathBuf};

pub(crate) use cell::Cell;
use cell::Outcome;
use elsewise::{Result, Runtime};
use findings::Findings;
use serde::{Deserialize, Serialize};
use survey::Survey;
use world::Kind;

use crate::refuse;
use crate::run::store;

const TERMS: &str = "study.json";

/// The sizes, and the budget that every model gets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plan {
    training_units: usize,
    /// In each region, and as many again for validation.
    test_units: usize,
    /// Of the evidence, and of the action.
    columns: usize,
    true_rank: usize,
    model_rank: usize,
    /// Of `bilinear`. The other models get as many parameters.
    width: usize,
    epochs: usize,
    penalties: Vec<f64>,
    /// All nine models under four noises, in the worlds of low rank, one of them with Cauchy tails.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub all_models: bool,
}

impl Plan {
    pub fn full() -> Self {
        Self {
            training_units: 16_000,
            test_units: 4_000,
            columns: 24,
            true_rank: 3,
            model_rank: 4,
            width: 64,
            epochs: 200,
            penalties: vec![1.0, 4.0, 16.0, 64.0],
            all_models: false,
        }
    }

    pub fn small() -> Self {
        Self {
            training_units: 2_000,
            test_units: 1_000,
            columns: 12,
            width: 32,
            penalties: vec![1.0, 8.0],
            ..Self::full()
        }
    }

    pub fn tiny() -> Self {
        Self { training_units: 200, test_units: 50, columns: 8, width: 24, epochs: 4, ..Self::small() }
    }

    fn worlds(&self) -> &'static [Kind] {
        if self.all_models { &Kind::OF_EVERY_TAIL } else { &Kind::ALL }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Terms {
    software: String,
    plan: Plan,
}

/// What a study found.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Found {
    FourModels(Findings),
    AllModels(Survey),
}

impl fmt::Display for Found {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::FourModels(findings) => findings.fmt(out),
            Self::AllModels(survey) => survey.fmt(out),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    /// The digest of the terms.
    study: String,
    cell: Cell,
    outcome: Outcome,
}

/// A folder of cells. Any number of threads, processes or machines may work on different cells of it.
pub(crate) struct Study {
    folder: PathBuf,
    terms: store::Stamped<Terms>,
}

impl Study {
    /// Starts a study, or goes on with the one that is there, which must then have the same plan.
    pub fn start(folder: &Path, plan: Plan) -> Result<Self> {
        let (path, terms) = (folder.join(TERMS), Terms { software: env!("CARGO_PKG_VERSION").into(), plan });
        store::make_parent(&path)?;
        store::write_once(&path, &store::encode(&terms)?)?;
        let study = Self::open(folder)?;
        let found = &study.terms.content;
        if found.software != terms.software {
            refuse!(
                "{} was started by elsewise {}: use that version, or another folder",
                folder.display(),
                found.software
            );
        }
        if found.plan.all_models != terms.plan.all_models {
            let (name, how) = (folder.display(), if found.plan.all_models { "with" } else { "without" });
            refuse!(
                "{name} holds a study that was started {how} --all-models: do the same, or name another folder"
            );
        }
        if found.plan != terms.plan {
            let (name, units) = (folder.display(), found.plan.training_units);
            refuse!("{name} holds a study with {units} training units: give its --size, or another folder");
        }
        Ok(study)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let Some(terms) = store::read(&folder.join(TERMS))? else {
            refuse!("{} holds no {TERMS}: start the study first", folder.display());
        };
        Ok(Self { folder: folder.to_owned(), terms })
    }

    /// In the order of the seeds, so that a study that is cut short has whole ones.
    pub fn cells(&self, seeds: u64) -> Vec<Cell> {
        let plan = &self.terms.content.plan;
        let of_seed =
            |seed| plan.worlds().iter().flat_map(move |&world| Cell::paired(plan.all_models, world, seed));
        (1..=seeds).flat_map(of_seed).collect()
    }

    /// False if the cell was done already.
    pub fn run_cell(&self, cell: &Cell, runtime: &Runtime) -> Result<bool> {
        if self.outcome(cell)?.is_some() {
            return Ok(false);
        }
        let outcome = cell.run(&self.terms.content.plan, runtime)?;
        store::write(&self.path(cell), &Stored { study: self.terms.sha256.clone(), cell: *cell, outcome })?;
        Ok(true)
    }

    /// From those of the first `seeds` seeds whose cells in a world are all done.
    pub fn findings(&self, seeds: u64) -> Result<Found> {
        let (plan, mut worlds) = (self.terms.content.plan.clone(), Vec::new());
        for &world in plan.worlds() {
            let mut complete: Vec<Vec<Outcome>> = Vec::new();
            for seed in 1..=seeds {
                let outcomes = Cell::paired(plan.all_models, world, seed).map(|cell| self.outcome(&cell));
                complete.extend(outcomes.collect::<Result<Option<Vec<Outcome>>>>()?);
            }
            worlds.push((world, complete));
        }
        Ok(if plan.all_models {
            Found::AllModels(Survey::new(plan, seeds, &worlds))
        } else {
            Found::FourModels(Findings::new(plan, seeds, &worlds))
        })
    }

    fn outcome(&self, cell: &Cell) -> Result<Option<Outcome>> {
        let path = self.path(cell);
        let Some(store::Stamped { content: stored, .. }) = store::read::<Stored>(&path)? else {
            return Ok(None);
        };
        if stored.study != self.terms.sha256 || stored.cell != *cell {
            refuse!("{} belongs to another study or another cell: move it away", path.display());
        }
        Ok(Some(stored.outcome))
    }

    fn path(&self, cell: &Cell) -> PathBuf {
        self.folder.join("cells").join(format!("{cell}.json"))
    }
}
