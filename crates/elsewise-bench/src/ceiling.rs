//! The search for worlds that can be won: what the best possible coupling gains over the rivals, rank by rank.

use std::fmt;
use std::path::Path;

use elsewise::Result;
use elsewise_learners::Learner;
use serde::{Deserialize, Serialize};

use crate::moments::mean;
use crate::preflight::{Room, THRESHOLDS_OF_ROOM, median_ranks, rooms};
use crate::refuse;
use crate::run::{DEVELOPMENT_SEEDS, Shelf};
use crate::world::{Control, Family, Recipe, Size, World};

/// No learner is fitted, so a cell needs only test units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plan {
    terms: Vec<usize>,
    view_noises: Vec<f64>,
    seeds: Vec<u64>,
    size: Size,
}

impl Plan {
    /// A search at the scale of a run's plan. It has many worlds, so each gets fewer units and draws.
    pub fn within(run: &crate::Plan) -> Self {
        let Size { test, draws, oracle_particles, .. } = run.size;
        let (test, draws, oracle_particles) = (test.min(4000), draws.min(128), oracle_particles.min(1024));
        Self {
            terms: vec![1, 2, 3, 4, 6, 8, 16, 32, 64],
            view_noises: vec![0.6, 1.2, 2.0],
            seeds: DEVELOPMENT_SEEDS[..run.worlds.min(2)].to_vec(),
            size: Size { train: 0, validation: 0, test, draws, oracle_particles },
        }
    }
}

/// One world, which is as those of `many-terms` but for these.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cell {
    seed: u64,
    terms: usize,
    view_noise: f64,
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.terms-{}.noise-{}", self.seed, self.terms, self.view_noise)
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct Outcome {
    rank: f64,
    rank_on_squares: f64,
    rooms: Vec<Room>,
}

pub(crate) struct Ceiling(Shelf<Plan>);

impl Ceiling {
    pub fn start(folder: &Path, plan: Plan) -> Result<Self> {
        let shelf = Shelf::start(folder, &plan)?;
        if *shelf.plan() != plan {
            let (name, units) = (folder.display(), shelf.plan().size.test);
            refuse!("{name} holds a search on {units} units a world: give its --size, or another folder");
        }
        Ok(Self(shelf))
    }

    pub fn open(folder: &Path) -> Result<Self> {
        Shelf::open(folder).map(Self)
    }

    /// The seeds of one family stand together.
    pub fn cells(&self) -> Vec<Cell> {
        let (plan, mut cells) = (self.0.plan(), Vec::new());
        for &view_noise in &plan.view_noises {
            for &terms in &plan.terms {
                cells.extend(plan.seeds.iter().map(|&seed| Cell { seed, terms, view_noise }));
            }
        }
        cells
    }

    /// False if the cell was done already.
    pub fn run_cell(&self, cell: &Cell) -> Result<bool> {
        let (size, Cell { seed, terms, view_noise }) = (&self.0.plan().size, *cell);
        self.0.fill(cell, || {
            let world =
                World::new(seed, Recipe { terms, view_noise, ..Control::Main.recipe(Family::ManyTerms) });
            let (questions, sealed) = world.test(size.test);
            let (rank, rank_on_squares) = median_ranks(&world, &questions, &sealed);
            Ok(Outcome { rank, rank_on_squares, rooms: rooms(&world, &questions, &sealed, size) })
        })
    }

    /// Of the families whose seeds are all done.
    pub fn findings(&self) -> Result<Findings> {
        let mut findings = Findings { plan: self.0.plan().clone(), is_finished: true, families: Vec::new() };
        for cells in self.cells().chunk_by(|a, b| (a.terms, a.view_noise) == (b.terms, b.view_noise)) {
            match cells.iter().map(|cell| self.0.outcome(cell)).collect::<Result<Option<Vec<Outcome>>>>()? {
                Some(outcomes) => findings.families.push(Finding::new(cells[0], &outcomes)),
                None => findings.is_finished = false,
            }
        }
        Ok(findings)
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Findings {
    plan: Plan,
    is_finished: bool,
    families: Vec<Finding>,
}

/// Means over one family's seeds and regions.
#[derive(Debug, Serialize)]
struct Finding {
    terms: usize,
    view_noise: f64,
    rank: f64,
    rank_on_squares: f64,
    /// The oracle's relative gain in CRPS from the record.
    record_gain: f64,
    threshold: f64,
    /// Over the rivals that link outcomes by a kernel on the actions.
    over_kernels: Lead,
    /// Over all that have no state: those, and the covariance of other units' means.
    over_stateless: Lead,
    over_all: Lead,
}

/// The oracle's Δ in CRPS over the best of some rivals.
#[derive(Debug, Serialize)]
struct Lead {
    mean: f64,
    /// Whether it is twice the threshold in every seed and region, as the gate asks.
    can_be_won: bool,
}

impl Finding {
    fn new(Cell { terms, view_noise, .. }: Cell, outcomes: &[Outcome]) -> Self {
        let rooms = || outcomes.iter().flat_map(|outcome| &outcome.rooms);
        let without = |left_out: &[Learner]| {
            let lead = |room: &Room| room.lead_over(|rival| !left_out.contains(&rival));
            let can_be_won = rooms().all(|room| lead(room) >= THRESHOLDS_OF_ROOM * room.threshold());
            Lead { mean: mean(rooms().map(lead)), can_be_won }
        };
        Self {
            terms,
            view_noise,
            rank: mean(outcomes.iter().map(|outcome| outcome.rank)),
            rank_on_squares: mean(outcomes.iter().map(|outcome| outcome.rank_on_squares)),
            record_gain: mean(rooms().map(|room| 1.0 - (-room.headroom).exp())),
            threshold: mean(rooms().map(Room::threshold)),
            over_kernels: without(&[Learner::TowersCovariance, Learner::TowersLatent]),
            over_stateless: without(&[Learner::TowersLatent]),
            over_all: without(&[]),
        }
    }
}

impl fmt::Display for Lead {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&format!("{:.4}{}", self.mean, if self.can_be_won { '*' } else { ' ' }))
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "The oracle's Δ in CRPS over rivals that are given the true means and variances.")?;
        writeln!(out, "A star marks twice the threshold in every seed and region: room to win.")?;
        if !self.is_finished {
            writeln!(out, "Unfinished: some worlds lack cells. Run the search again to go on.")?;
        }
        writeln!(
            out,
            "\nnoise  terms   rank  on squares  record gains  threshold  over kernels  over stateless  over all"
        )?;
        for one in &self.families {
            write!(
                out,
                "{:>5}{:>7}{:>7.1}{:>12.1}",
                one.view_noise, one.terms, one.rank, one.rank_on_squares
            )?;
            write!(out, "{:>13.1}%{:>11.4}", 100.0 * one.record_gain, one.threshold)?;
            writeln!(out, "{:>14}{:>16}{:>10}", one.over_kernels, one.over_stateless, one.over_all)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_room_over_a_kernel_shrinks_with_the_rank_and_a_stopped_search_says_so() {
        let folder = tempfile::tempdir().unwrap();
        let size = Size { test: 600, ..Size::SMALL };
        let plan = Plan { terms: vec![2, 32], view_noises: vec![2.0], seeds: vec![1], size };
        let ceiling = Ceiling::start(folder.path(), plan.clone()).unwrap();
        let cells = ceiling.cells();
        assert!(ceiling.run_cell(&cells[0]).unwrap() && !ceiling.run_cell(&cells[0]).unwrap());
        assert!(ceiling.findings().unwrap().to_string().contains("Unfinished"));

        ceiling.run_cell(&cells[1]).unwrap();
        let findings = Ceiling::open(folder.path()).unwrap().findings().unwrap();
        let [few, many] = &findings.families[..] else { panic!("{findings}") };
        assert!((1.5..=2.0).contains(&few.rank) && many.rank > 15.0, "{findings}");
        assert!(
            few.over_kernels.can_be_won && few.over_kernels.mean > 3.0 * many.over_kernels.mean,
            "{findings}"
        );
        assert!(few.over_all.mean < 0.3 * few.over_kernels.mean, "{findings}");
        assert!(Ceiling::start(folder.path(), Plan { seeds: vec![2], ..plan }).is_err());
    }
}
