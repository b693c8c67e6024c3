//! A table as a population, with nuisances that are learned from it alone.

use super::footing::Population;
use crate::data::{Folds, Prepared, Rows, Schema, Seen, Subjects, unit_keys};
use crate::error::{Result, refuse};
use crate::notes::Notes;
use crate::nuisance::{Learned, Needs, Question, Row, plain_rows};
use crate::runtime::Runtime;
use crate::table::Table;

/// On a small table each learner needs nearly all the rows, and costs little.
const FOLDS_OF_A_SMALL_TABLE: usize = 10;
const FOLDS: usize = 5;
/// Beyond this, a tenth more rows hardly improves a learner.
const SMALL_TABLE: usize = 3000;

pub(crate) struct LearnedTable<'a> {
    table: &'a Table,
    prepared: &'a Prepared<'a>,
    schema: &'a Schema,
    runtime: &'a Runtime,
    /// Every row of the table, complete or not.
    rows: Rows,
    actions: Vec<f64>,
    folds: Vec<Option<u8>>,
    learned: Learned,
}

/// The folds that a table is cross-fitted on.
pub(super) fn folds(prepared: &Prepared, seed: u64, notes: &mut Notes) -> Result<Folds> {
    let count = if prepared.data.len() < SMALL_TABLE { FOLDS_OF_A_SMALL_TABLE } else { FOLDS };
    let folds = Folds::new(&prepared.data, count, seed, true, notes);
    if folds.len() < 2 {
        refuse!(
            "all rows are of one unit or cluster, so nothing can be compared: check the `id` and any `cluster`"
        );
    }
    Ok(folds)
}

impl<'a> LearnedTable<'a> {
    pub(super) fn new(
        table: &'a Table,
        prepared: &'a Prepared<'a>,
        schema: &'a Schema,
        folds: &Folds,
        learned: Learned,
        runtime: &'a Runtime,
    ) -> Result<Self> {
        // What is odd in the cells has been told of the complete rows.
        let (rows, actions) =
            schema.encoding.encode(table, &Vec::from_iter(0..table.rows()), &mut Notes::default())?;
        let mut of_rows = vec![None; table.rows()];
        for (fold, members) in (0..).zip(&folds.rows) {
            members.iter().for_each(|&at| of_rows[prepared.complete.rows[at as usize]] = Some(fold));
        }
        Ok(Self { table, prepared, schema, runtime, rows, actions, folds: of_rows, learned })
    }

    fn subjects(&self) -> Subjects<'_> {
        let complete = &self.prepared.complete;
        let mut outcomes = vec![None; self.table.rows()];
        for (at, &row) in complete.rows.iter().enumerate() {
            let is_censored = complete.censored.get(at) == Some(&true);
            outcomes[row] = Some(Seen { outcome: complete.outcomes[at], is_censored });
        }
        let ids = self.schema.roles.id.as_ref().and_then(|name| self.table.column(name).ok());
        Subjects {
            rows: &self.rows,
            actions: &self.actions,
            outcomes,
            folds: &self.folds,
            design: &complete.design,
            ids: unit_keys(ids, &Vec::from_iter(0..self.table.rows())),
            first_row: self.table.row_number(0),
        }
    }
}

impl Population for LearnedTable<'_> {
    fn size(&self) -> usize {
        self.table.rows()
    }

    /// The rows that the design leaves out were told when the table was read.
    fn rows(&self, question: &Question, needs: Needs, _: &mut Notes) -> Result<Vec<Row>> {
        self.learned.nuisances().rows(question, needs, &self.subjects(), self.runtime, &mut Notes::default())
    }

    fn plain_rows(&self) -> Result<Vec<Row>> {
        Ok(plain_rows(self.schema, &self.subjects()))
    }
}
