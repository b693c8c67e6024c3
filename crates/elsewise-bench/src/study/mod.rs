//! The mechanism study: how much of the Cauchy-bilinear model's gain comes from latent units, from low
//! rank, and from the Cauchy objective.

mod axes;
mod cell;
mod findings;
mod kind;
mod split;
mod survey;
#[cfg(test)]
mod tests;
mod world;

use std::fmt;
use std::path::Path;

use axes::Contests;
pub(crate) use cell::Cell;
use cell::Outcome;
use elsewise::{Result, Runtime};
use findings::Findings;
use kind::Kind;
use serde::{Deserialize, Serialize};
use survey::Survey;

use crate::refuse;
use crate::run::Shelf;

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
    /// The other axes of the family, each in worlds that it could matter in.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    axes: bool,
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
            axes: false,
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

    /// The study of the other axes. It has half the columns, so that a curved response can be learned at all.
    pub fn of_axes(self) -> Self {
        Self { axes: true, columns: self.columns / 2, ..self }
    }

    fn worlds(&self) -> &'static [Kind] {
        match (self.axes, self.all_models) {
            (true, _) => &axes::WORLDS,
            (_, true) => &Kind::OF_EVERY_TAIL,
            _ => &Kind::ALL,
        }
    }

    fn cells_of(&self, world: Kind, seed: u64) -> Vec<Cell> {
        if self.axes {
            axes::cells(world, seed)
        } else {
            Cell::paired(self.all_models, world, seed).collect()
        }
    }
}

/// What a study found.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Found {
    FourModels(Findings),
    AllModels(Survey),
    Axes(Contests),
}

impl fmt::Display for Found {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::FourModels(findings) => findings.fmt(out),
            Self::AllModels(survey) => survey.fmt(out),
            Self::Axes(contests) => contests.fmt(out),
        }
    }
}

pub(crate) struct Study(Shelf<Plan>);

impl Study {
    /// Starts a study, or goes on with the one that is there, which must then have the same plan.
    pub fn start(folder: &Path, plan: Plan) -> Result<Self> {
        let shelf = Shelf::start(folder, &plan)?;
        let (found, name) = (shelf.plan(), folder.display());
        for (flag, was_given, is_given) in
            [("--all-models", found.all_models, plan.all_models), ("--axes", found.axes, plan.axes)]
        {
            if was_given != is_given {
                let how = if was_given { "with" } else { "without" };
                refuse!(
                    "{name} holds a study that was started {how} {flag}: do the same, or name another folder"
                );
            }
        }
        if *found != plan {
            let units = found.training_units;
            refuse!("{name} holds a study with {units} training units: give its --size, or another folder");
        }
        Ok(Self(shelf))
    }

    pub fn open(folder: &Path) -> Result<Self> {
        Shelf::open(folder).map(Self)
    }

    /// In the order of the seeds, so that a study that is cut short has whole ones.
    pub fn cells(&self, seeds: u64) -> Vec<Cell> {
        let plan = self.0.plan();
        let of_seed = |seed| plan.worlds().iter().flat_map(move |&world| plan.cells_of(world, seed));
        (1..=seeds).flat_map(of_seed).collect()
    }

    /// False if the cell was done already.
    pub fn run_cell(&self, cell: &Cell, runtime: &Runtime) -> Result<bool> {
        self.0.fill(cell, || cell.run(self.0.plan(), runtime))
    }

    /// From those of the first `seeds` seeds whose cells in a world are all done.
    pub fn findings(&self, seeds: u64) -> Result<Found> {
        let (plan, mut worlds) = (self.0.plan().clone(), Vec::new());
        for &world in plan.worlds() {
            let mut complete: Vec<Vec<Outcome>> = Vec::new();
            for seed in 1..=seeds {
                let outcomes = plan.cells_of(world, seed).into_iter().map(|cell| self.0.outcome(&cell));
                complete.extend(outcomes.collect::<Result<Option<Vec<Outcome>>>>()?);
            }
            worlds.push((world, complete));
        }
        Ok(if plan.axes {
            Found::Axes(Contests::new(plan, seeds, &worlds))
        } else if plan.all_models {
            Found::AllModels(Survey::new(plan, seeds, &worlds))
        } else {
            Found::FourModels(Findings::new(plan, seeds, &worlds))
        })
    }
}
