//! One average effect with the part that each row has in it, from which balance and sensitivity are read.

use super::scores::Reading;
use super::{Among, AverageEffect, Question, Row, Scores, Supplied, Totals};
use crate::counterfactual::{Questions, Units, contrast};
use crate::error::Result;
use crate::notes::Notes;

pub(crate) struct Study {
    pub(super) question: Question,
    pub(super) rows: Vec<Row>,
    /// The scores of the two means, with their weights as the estimate uses them.
    pub(super) ends: [Scores; 2],
    /// Each row's part in the estimate's error, in standardised units.
    pub(super) influences: Vec<f64>,
    pub(super) average: AverageEffect,
}

impl Study {
    pub(crate) fn new(units: &Units, from: &Questions, to: &Questions, among: Among) -> Result<Self> {
        Self::with(units, [from, to], among, &Supplied::default())
    }

    pub(super) fn with(
        units: &Units,
        [from, to]: [&Questions; 2],
        among: Among,
        supplied: &Supplied,
    ) -> Result<Self> {
        let mut question = Question::new(&units.model, contrast(&units.model, from, to)?.into(), among)?;
        let mut notes = Notes::default();
        let mut rows = question.all_rows(units, &mut notes)?;
        supplied.apply(&mut question, &mut rows)?;
        Self::of_rows(question, rows, &notes)
    }

    pub(super) fn of_rows(question: Question, rows: Vec<Row>, notes: &Notes) -> Result<Self> {
        let (all, reading): (Vec<&Row>, Reading) = (rows.iter().collect(), question.reading(false));
        let mut scores = question.scores(&all)?.into_iter();
        let mut ends = [(); 2].map(|()| scores.next().unwrap_or_default());
        let totals = Totals::of(&all, &ends, &reading);
        let (influences, mut average) =
            (totals.influences(&all, &ends, &reading), totals.finish(&reading, None));
        average.warnings.merge(notes);
        for (end, scores) in ends.iter_mut().enumerate() {
            let normaliser = totals.normaliser(end, &reading);
            for score in &mut scores.rows {
                score.weight *= normaliser;
                score.weight_if_given = score.weight_if_given.map(|weight| weight * normaliser);
            }
        }
        Ok(Self { question, rows, ends, influences, average })
    }

    /// A row's α in the difference of the means.
    pub(super) fn net_weight(&self, at: usize) -> f64 {
        self.ends[1].rows[at].weight - self.ends[0].rows[at].weight
    }
}
