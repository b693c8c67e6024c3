//! One average effect with the part that each row has in it, from which balance and sensitivity are read.

use super::footing::Population;
use super::inquiry::Inquiry;
use crate::average::{AverageEffect, Tally};
use crate::error::Result;
use crate::estimator::Scores;
use crate::notes::Notes;
use crate::nuisance::Row;

pub(crate) struct Influences {
    pub inquiry: Inquiry,
    pub rows: Vec<Row>,
    /// The scores of the two means, with their weights as the estimate uses them.
    pub ends: Vec<Scores>,
    /// Each row's part in the estimate's error, in standardised units.
    pub of_rows: Vec<f64>,
    pub average: AverageEffect,
}

impl Influences {
    pub(crate) fn new(inquiry: Inquiry, population: &dyn Population) -> Result<Self> {
        let mut notes = Notes::default();
        let rows = inquiry.all_rows(population, &mut notes)?;
        Ok(Self::of(inquiry, rows, &notes))
    }

    /// The inquiry is of an effect, and these are all its rows.
    pub(crate) fn of(inquiry: Inquiry, rows: Vec<Row>, notes: &Notes) -> Self {
        let all = Vec::from_iter(&rows);
        let pooling = inquiry.reading.pooling;
        let mut ends = inquiry.scores(&all);
        let tally = Tally::of(&all, &ends, &inquiry.reading);
        let mut average = inquiry.conclude(&tally);
        average.warnings.merge(notes);

        let influence = tally.totals.influence_on(&[-1.0, 1.0], pooling);
        let of_row =
            |at: usize| influence(rows[at].weight, &[0, 1].map(|end| ends[end].rows[at].influence()));
        let of_rows = (0..rows.len()).map(of_row).collect();
        for (end, scores) in ends.iter_mut().enumerate() {
            let normaliser = tally.totals.normaliser(end, pooling);
            for score in &mut scores.rows {
                score.weight *= normaliser;
                score.weight_if_given = score.weight_if_given.map(|weight| weight * normaliser);
            }
        }
        Self { inquiry, rows, ends, of_rows, average }
    }

    /// A row's α in the difference of the means.
    pub(super) fn net_weight(&self, at: usize) -> f64 {
        self.ends[1].rows[at].weight - self.ends[0].rows[at].weight
    }
}
