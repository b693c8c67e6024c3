//! The query door: each unit is abducted once, and every draw covers all its queries.

use std::ops::Range;

use elsewise::{Coupling, Model, Result, Runtime, Units};

use crate::{QUERIES, Questions, Record, query_table, record_table};

/// A fitted learner, read back from the bytes that were locked.
#[derive(Debug, Clone)]
pub struct Fitted(Model);

/// Joint draws of noise-free outcomes: by unit, then draw, then query.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Answers {
    /// Given each unit's evidence alone.
    pub blind: Vec<f32>,
    /// Given its whole record.
    pub informed: Vec<f32>,
    /// For each unit, what its weighted members and particles are worth. Empty under shares.
    pub effective_particles: Vec<f64>,
}

impl Fitted {
    /// Reads what [`crate::Learner::fit`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Model::from_bytes(bytes).map(Self)
    }

    /// Answers for some of the test units.
    pub fn answer(
        &self,
        questions: &Questions,
        units: Range<usize>,
        draws: usize,
        runtime: &Runtime,
    ) -> Result<Answers> {
        let Self(model) = self;
        let mut coupling = Coupling::default();
        coupling.noise_free = true;
        let (records, first) = (&questions.records[units.clone()], units.start + 1);
        let unseen: Vec<Record> =
            records.iter().map(|seen| Record { outcome: f64::NAN, ..seen.clone() }).collect();
        let blind = model.predict(&record_table(&unseen, first)?, &coupling, runtime)?;
        let informed = model.abduct(&record_table(records, first)?, &coupling, runtime)?;

        let asked = elsewise::Questions::listed(query_table(&questions.queries[units], first)?);
        let sample = |units: &Units| units.sample(&asked, draws, 0).map(|drawn| by_draw(&drawn, draws));
        Ok(Answers {
            blind: sample(&blind)?,
            informed: sample(&informed)?,
            effective_particles: informed.effective_sample_sizes()?.into_iter().flatten().collect(),
        })
    }
}

/// From the library's order, in which each question holds its draws.
fn by_draw(questions: &[Vec<f64>], draws: usize) -> Vec<f32> {
    let mut values = Vec::with_capacity(questions.len() * draws);
    for unit in questions.chunks(QUERIES) {
        for draw in 0..draws {
            values.extend(unit.iter().map(|query| query[draw] as f32));
        }
    }
    values
}
