//! Outside models: the public tables go out, and joint draws come back.

use std::io::Read;
use std::path::Path;

use elsewise::{Contract, Error, Result, Table};
use elsewise_io::TableWriter;
use elsewise_learners::{QUERIES, query_table, record_table};
use serde::Serialize;

use super::cell::{Cell, Entrant, Sight};
use super::draws::read_units;
use super::{Run, store};
use crate::refuse;
use crate::world::Control;

/// All that an outside model may see of one world. No seed can be read from it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PublicTables {
    /// One record per training unit.
    pub train: Table,
    /// One record per validation unit.
    pub validation: Table,
    /// One record per test unit.
    pub test: Table,
    /// 32 rows per test unit: 16 inside the support, then 16 outside.
    pub queries: Table,
    /// The declared coupling, and the shape of the draws to hand back.
    pub terms: Terms,
}

/// What an outside model is told.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct Terms {
    /// The declared coupling.
    #[serde(flatten)]
    pub contract: Contract,
    /// The number of test units.
    pub units: usize,
    /// The number of joint draws for each.
    pub draws: usize,
    /// The number of queries in a draw.
    pub queries: usize,
}

/// An outside model's answers: little-endian 32-bit floats, by unit, then draw, then query.
pub struct Submission<R> {
    /// Draws given each unit's whole record.
    pub informed: R,
    /// Draws given its evidence alone.
    pub blind: Option<R>,
    /// Any bytes that stand for the model, to be locked with the draws.
    pub model: Option<Vec<u8>>,
}

impl Run {
    /// The public side of a world, counted from 1.
    pub fn public_tables(&self, world: usize, control: Control) -> Result<PublicTables> {
        let (task, size) = (self.task(world, control)?, self.protocol().plan.size);
        let training = task.world.training(&size, control.contract());
        Ok(PublicTables {
            test: record_table(&task.questions.records, 1)?,
            queries: query_table(&task.questions.queries, 1)?,
            train: record_table(&training.train, 1 + size.test)?,
            validation: record_table(&training.validation, 1 + size.test + size.train)?,
            terms: Terms {
                contract: training.contract,
                units: size.test,
                draws: size.draws,
                queries: QUERIES,
            },
        })
    }

    /// Refuses a cell that an outside model cannot enter, so that it need not be fitted first.
    pub fn require_open(&self, cell: &Cell) -> Result<()> {
        if !matches!(cell.entrant, Entrant::Outside(_)) {
            refuse!("'{}' names a built-in row: choose another name", cell.entrant);
        }
        if self.scored(cell)?.is_some() || self.locked(cell)?.is_some() {
            refuse!("cell {cell} is locked, and its draws cannot be replaced");
        }
        Ok(())
    }

    /// Checks and locks an outside model's draws for a cell. A cell is locked once, and scored by
    /// [`Run::score_cell`].
    pub fn submit(&self, cell: &Cell, submission: Submission<impl Read>) -> Result<()> {
        self.require_open(cell)?;
        let mut lock = self.task(cell.world, cell.control)?.empty_lock(cell);
        let size = self.protocol().plan.size;
        let mut writers = Vec::new();
        for (sight, source) in
            [(Sight::Informed, Some(submission.informed)), (Sight::Blind, submission.blind)]
        {
            let Some(source) = source else { continue };
            let mut writer = self.draw_writer(cell, sight)?;
            read_units(source, (size.test, size.draws), |_, _, values| writer.write(values)).map_err(
                |error| match error {
                    Error::Input(message) => Error::Input(format!("{sight} draws: {message}")),
                    other => other,
                },
            )?;
            writers.push((sight, writer));
        }
        for (sight, writer) in writers {
            lock.draws.insert(sight, writer.finish()?);
        }
        if let Some(model) = submission.model {
            self.lock_model(&model, &mut lock)?;
        }
        store::write(&self.lock_path(cell), &lock)
    }
}

impl PublicTables {
    /// Writes the four tables with the given ending (`csv` or `parquet`), and `contract.json`.
    pub fn write(&self, folder: impl AsRef<Path>, ending: &str) -> Result<()> {
        let terms = folder.as_ref().join("contract.json");
        store::make_parent(&terms)?;
        let tables = [
            ("train", &self.train),
            ("validation", &self.validation),
            ("test", &self.test),
            ("queries", &self.queries),
        ];
        for (name, table) in tables {
            let mut writer = TableWriter::create(folder.as_ref().join(format!("{name}.{ending}")))?;
            writer.write(table)?;
            writer.finish()?;
        }
        elsewise_io::write_file(terms, store::to_json(&self.terms)?.as_bytes())
    }
}
