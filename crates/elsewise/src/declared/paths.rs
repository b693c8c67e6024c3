//! A panel's untreated paths, and its units' own effects, as tables of answers.

use crate::counterfactual::summary_names;
use crate::error::Result;
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::{student_chance_above, student_quantile};
use crate::quasi::UnitPaths;
use crate::table::{Column, Table};

/// A path's error follows Student's law. The controls' errors in real panels have about such tails.
const FREEDOM: f64 = 8.0;

/// The standard deviation of that law.
fn spread_of_the_law() -> f64 {
    (FREEDOM / (FREEDOM - 2.0)).sqrt()
}

impl UnitPaths {
    /// For each row, a quantile of its untreated outcome.
    fn quantiles(&self, level: f64) -> impl Iterator<Item = f64> {
        let reach = if level == 0.5 { 0.0 } else { student_quantile(level, FREEDOM) / spread_of_the_law() };
        let bounded = |value: f64| if value < self.floor { self.floor } else { value };
        self.untreated.iter().zip(&self.spreads).map(move |(centre, spread)| bounded(centre + reach * spread))
    }

    /// The columns of every answer. `of_level` gives a quantile of it for each row.
    fn summaries(&self, levels: &[f64], of_level: impl Fn(f64) -> Vec<f64>) -> Result<Vec<(String, Column)>> {
        let all = [0.5, 0.5].iter().chain(levels);
        let mut columns = Vec::from_iter(
            summary_names(levels)?.into_iter().zip(all.map(|&level| Column::Numbers(of_level(level)))),
        );
        columns.push((
            "in_support".into(),
            Column::Flags(self.untreated.iter().map(|value| !value.is_nan()).collect()),
        ));
        // The past identifies the path, so no coupling moves it.
        columns
            .extend(["median_low", "median_high"].map(|name| (name.into(), Column::Numbers(of_level(0.5)))));
        Ok(columns)
    }

    fn table(&self, columns: impl IntoIterator<Item = (String, Column)>) -> Result<Table> {
        let blank = self.untreated.iter().filter(|value| value.is_nan()).count();
        let text = "are blank (in_support is false): the row has no outcome or no controls, or the study's figure is withheld";
        let lacking =
            Note::new(NoteKind::Support, text).counting(blank, "answer", Some(self.untreated.len()));
        Ok(Table::with_distinct_names(columns)?
            .with_notes(Notes::from_iter(self.notes.iter().cloned().chain([lacking]))))
    }

    /// The control, once for each row.
    pub(super) fn controls(&self) -> Column {
        self.action.column(std::iter::repeat_n(self.control, self.untreated.len()))
    }

    /// Each row's outcome had its unit stayed untreated, after the columns that name it.
    pub(super) fn answers(&self, mut asked: Vec<(String, Column)>, levels: &[f64]) -> Result<Table> {
        asked.push((self.action.name().into(), self.controls()));
        self.table(asked.into_iter().chain(self.summaries(levels, |level| self.quantiles(level).collect())?))
    }

    /// Each treated row's outcome less that. Nothing tells what a treatment would have done in the other rows.
    pub(super) fn effects(
        mut self,
        asked: Vec<(String, Column)>,
        levels: &[f64],
        minimize: bool,
    ) -> Result<Table> {
        self.untreated
            .iter_mut()
            .zip(&self.spreads)
            .filter(|(_, spread)| **spread == 0.0)
            .for_each(|(value, _)| *value = f64::NAN);
        let gains = |level: f64| {
            Vec::from_iter(
                self.observed.iter().zip(self.quantiles(1.0 - level)).map(|(seen, other)| seen - other),
            )
        };
        let chance_above = |row: usize| {
            let z_score =
                spread_of_the_law() * (self.untreated[row] - self.observed[row]) / self.spreads[row];
            if z_score.is_finite() { student_chance_above(z_score, FREEDOM) } else { f64::NAN }
        };
        let chances = |is_above: bool| {
            (0..self.observed.len())
                .map(chance_above)
                .map(|above| if is_above { above } else { 1.0 - above })
                .collect()
        };
        let chances = [("p_benefit", !minimize), ("p_harm", minimize)]
            .map(|(name, is_above)| (name.into(), Column::Numbers(chances(is_above))));
        self.table(asked.into_iter().chain(self.summaries(levels, gains)?).chain(chances))
    }
}
