//! A run: a folder with a protocol, its seeds, and the cells done so far.

mod cell;
mod doors;
mod draws;
mod exchange;
#[cfg(test)]
mod one_fit_tests;
mod protocol;
mod shelf;
mod stages;
pub(crate) mod store;
#[cfg(test)]
pub(crate) mod tests;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use elsewise::{Error, Result, Runtime};

pub use cell::{Cell, Shard, Sight};
pub(crate) use cell::{Entrant, Lock, Scored};
use doors::Task;
pub use exchange::{PublicTables, Submission, Terms};
pub(crate) use protocol::{CONFIRMATORY_WORLDS, SWEEP};
pub use protocol::{
    Choices, DEVELOPMENT_SEEDS, Frozen, Plan, Power, Protocol, RelativeRules, Rules, Threshold,
};
pub(crate) use shelf::Shelf;
use store::Stamped;
pub(crate) use store::{cannot, to_json};

use crate::refuse;
use crate::score::Endpoint;

const PROTOCOL: &str = "protocol.json";
const RESULTS: &str = "cells";
const LOCKS: &str = "locks";
const MODELS: &str = "models";

/// A folder of the benchmark. Any number of threads, processes or machines may work on different cells of it.
#[derive(Debug, Clone)]
pub struct Run {
    folder: PathBuf,
    protocol: Stamped<Protocol>,
}

/// How a cell that was run again compares with its stored result.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Rerun {
    /// Whether the draws have the locked digest.
    pub same_bytes: bool,
    /// The largest change of a score, relative to that score or to 0.01 if that is more.
    pub largest_change: f64,
}

impl Run {
    /// Opens a folder that [`Run::develop`] or [`Run::freeze`] made.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref().to_owned();
        let Some(protocol) = store::read::<Protocol>(&folder.join(PROTOCOL))? else {
            refuse!("{} holds no {PROTOCOL}: start a run with `develop` or `freeze`", folder.display());
        };
        protocol.content.check()?;
        Ok(Self { folder, protocol })
    }

    /// The terms of the run.
    pub fn protocol(&self) -> &Protocol {
        &self.protocol.content
    }

    /// Fits, answers and locks one of the protocol's cells, unless that is done. False if it was.
    pub fn lock_cell(&self, cell: &Cell, runtime: &Runtime) -> Result<bool> {
        self.require_planned(cell)?;
        let wanted = self.scored(cell)?.is_none() && self.locked(cell)?.is_none();
        if wanted {
            self.lock(cell, &self.task(cell.world, cell.control)?, runtime)?;
        }
        Ok(wanted)
    }

    /// Opens the answers for a locked cell and stores its scores, unless that is done. False if it was.
    pub fn score_cell(&self, cell: &Cell) -> Result<bool> {
        if self.scored(cell)?.is_some() {
            return Ok(false);
        }
        let Some(lock) = self.locked(cell)? else {
            refuse!("cell {cell} is not locked, so it cannot be scored")
        };
        self.open_answers(lock, &self.task(cell.world, cell.control)?).map(|_| true)
    }

    /// Locks and scores a cell, going on from wherever it stopped. False if it was done already.
    pub fn run_cell(&self, cell: &Cell, runtime: &Runtime) -> Result<bool> {
        self.run_cell_after(&mut None, cell, runtime)
    }

    /// The same, but it keeps the world of the last cell in `recent`, so that the next need not make it again.
    pub(crate) fn run_cell_after(
        &self,
        recent: &mut Option<Task>,
        cell: &Cell,
        runtime: &Runtime,
    ) -> Result<bool> {
        self.require_planned(cell)?;
        if self.scored(cell)?.is_some() {
            return Ok(false);
        }
        let kept = recent.take().filter(|task| task.is_that_of(cell));
        let task = recent.insert(kept.map_or_else(|| self.task(cell.world, cell.control), Ok)?);
        let lock = self.locked(cell)?.map_or_else(|| self.lock(cell, task, runtime), Ok)?;
        self.open_answers(lock, task).map(|_| true)
    }

    /// Does a finished cell again from nothing, in a scratch folder, and leaves the run as it is.
    pub fn rerun_cell(&self, cell: &Cell, runtime: &Runtime) -> Result<Rerun> {
        self.require_planned(cell)?;
        let Some(stored) = self.scored(cell)? else { refuse!("cell {cell} has no result to compare with") };
        let task = self.task(cell.world, cell.control)?;
        let scratch = tempfile::tempdir().map_err(|cause| cannot("use", &std::env::temp_dir(), &cause))?;
        let copy = Self { folder: scratch.path().to_owned(), protocol: self.protocol.clone() };
        let fresh = copy.open_answers(copy.lock(cell, &task, runtime)?, &task)?;
        let changes = stored.scores.values().zip(fresh.scores.values()).flat_map(|(stored, fresh)| {
            Endpoint::all().map(|at| (fresh.at(at) - stored.at(at)).abs() / stored.at(at).abs().max(0.01))
        });
        Ok(Rerun {
            // The model's hash is of its file, whose format changes between releases.
            same_bytes: fresh.lock.draws == stored.lock.draws,
            largest_change: changes.fold(0.0, f64::max),
        })
    }

    /// The cells that wait to be scored, submitted ones among them.
    pub fn locked_cells(&self) -> Result<Vec<Cell>> {
        self.list(LOCKS)
    }

    pub(crate) fn finished_cells(&self) -> Result<Vec<Cell>> {
        self.list(RESULTS)
    }

    pub(crate) fn protocol_digest(&self) -> &str {
        &self.protocol.sha256
    }

    pub(crate) fn scored(&self, cell: &Cell) -> Result<Option<Scored>> {
        self.read_own(&self.result_path(cell), cell, |scored: &Scored| &scored.lock)
    }

    fn locked(&self, cell: &Cell) -> Result<Option<Lock>> {
        self.read_own(&self.lock_path(cell), cell, |lock| lock)
    }

    /// Reads a cell's file, and refuses one that was made for another cell, protocol or set of seeds.
    fn read_own<T>(&self, path: &Path, cell: &Cell, lock_of: fn(&T) -> &Lock) -> Result<Option<T>>
    where
        T: serde::de::DeserializeOwned,
    {
        let Some(Stamped { content, .. }) = store::read(path)? else { return Ok(None) };
        let lock = lock_of(&content);
        if self.seeds()?.is_none_or(|seeds| seeds.sha256 != lock.run) {
            refuse!("{} belongs to another protocol or other seeds: move it away", path.display());
        }
        if lock.cell != *cell {
            refuse!("{} holds cell {}: move it away", path.display(), lock.cell);
        }
        Ok(Some(content))
    }

    fn require_planned(&self, cell: &Cell) -> Result<()> {
        let (made_by, running) = (&self.protocol().software, env!("CARGO_PKG_VERSION"));
        if made_by != running {
            refuse!("this run holds the learners of elsewise {made_by}, not {running}: use that version");
        }
        if !self.protocol().cells().contains(cell) {
            refuse!("the protocol has no cell {cell}");
        }
        Ok(())
    }

    /// Files that no cell is named like are not ours, and are passed over.
    fn list(&self, part: &str) -> Result<Vec<Cell>> {
        let folder = self.folder.join(part);
        let unreadable = |cause| -> Error { cannot("read", &folder, &cause) };
        let entries = match fs::read_dir(&folder) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.map_err(unreadable)?,
        };
        let mut cells = Vec::new();
        for entry in entries {
            let name = entry.map_err(unreadable)?.file_name();
            cells.extend(name.to_str().and_then(|name| name.strip_suffix(".json")?.parse::<Cell>().ok()));
        }
        cells.sort();
        Ok(cells)
    }

    fn result_path(&self, cell: &Cell) -> PathBuf {
        self.folder.join(RESULTS).join(format!("{cell}.json"))
    }

    fn lock_path(&self, cell: &Cell) -> PathBuf {
        self.folder.join(LOCKS).join(format!("{cell}.json"))
    }

    fn draws_path(&self, cell: &Cell, sight: Sight) -> PathBuf {
        self.folder.join(LOCKS).join(format!("{cell}.{sight}.f32"))
    }

    fn model_path(&self, cell: &Cell) -> PathBuf {
        self.folder.join(MODELS).join(format!("{cell}.model"))
    }
}
