//! A table as a population, with nuisances that are learned from it or from a sample of it.

use super::footing::Population;
use crate::data::{CompleteRows, Folds, Prepared, Rows, Schema, Seen, Subjects, unit_keys};
use crate::error::{Result, refuse};
use crate::notes::Notes;
use crate::nuisance::{Learned, Needs, Question, Row, plain_rows};
use crate::runtime::Runtime;

/// On a small table each learner needs nearly all the rows, and costs little.
const FOLDS_OF_A_SMALL_TABLE: usize = 10;
const FOLDS: usize = 5;
/// Beyond this, a tenth more rows hardly improves a learner.
const SMALL_TABLE: usize = 3000;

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

/// Every row of a table as numbers, complete or not.
pub(crate) struct EncodedTable<'a> {
    complete: &'a CompleteRows<'a>,
    schema: &'a Schema,
    rows: Rows,
    actions: Vec<f64>,
    /// Of the rows that the learners read.
    folds: Vec<Option<u8>>,
}

impl<'a> EncodedTable<'a> {
    pub(crate) fn new(
        complete: &'a CompleteRows<'a>,
        schema: &'a Schema,
        folds: Vec<Option<u8>>,
    ) -> Result<Self> {
        let table = complete.table;
        // What is odd in the cells has been told of the complete rows.
        let (rows, actions) =
            schema.encoding.encode(table, &Vec::from_iter(0..table.rows()), &mut Notes::default())?;
        Ok(Self { complete, schema, rows, actions, folds })
    }

    fn subjects(&self) -> Subjects<'_> {
        let CompleteRows { table, rows, outcomes, censored, design, .. } = self.complete;
        let mut seen = vec![None; table.rows()];
        for (at, &row) in rows.iter().enumerate() {
            seen[row] = Some(Seen { outcome: outcomes[at], is_censored: censored.get(at) == Some(&true) });
        }
        let ids = self.schema.roles.id.as_ref().and_then(|name| table.column(name).ok());
        Subjects {
            rows: &self.rows,
            actions: &self.actions,
            outcomes: seen,
            folds: &self.folds,
            design,
            ids: unit_keys(ids, &Vec::from_iter(0..table.rows())),
            first_row: table.row_number(0),
        }
    }

    /// The rows that have an outcome, with nothing from any learner.
    pub(crate) fn plain_rows(&self) -> Vec<Row> {
        plain_rows(self.schema, &self.subjects())
    }
}

pub(crate) struct LearnedTable<'a> {
    pub table: EncodedTable<'a>,
    pub learned: &'a Learned,
    pub runtime: &'a Runtime,
}

impl Population for LearnedTable<'_> {
    fn size(&self) -> usize {
        self.table.rows.len()
    }

    /// The rows that the design leaves out were told when the table was read.
    fn rows(&self, question: &Question, needs: Needs, _: &mut Notes) -> Result<Vec<Row>> {
        self.learned.nuisances().rows(
            question,
            needs,
            &self.table.subjects(),
            self.runtime,
            &mut Notes::default(),
        )
    }

    fn plain_rows(&self) -> Result<Vec<Row>> {
        Ok(self.table.plain_rows())
    }
}
