//! From a table's units to the rows of an average, a batch at a time.

use super::batch::Batch;
use super::forecaster::{Forecaster, Nuisances};
use super::question::{Levels, Needs, Question};
use super::row::Row;
use crate::data::{Schema, Subjects};
use crate::error::Result;
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::Key;
use crate::runtime::Runtime;

/// A batch's laws hold about this many numbers, which bounds its memory and the wait for an interrupt.
const NUMBERS_IN_A_BATCH: usize = 32_768;
/// More would not fit the cache, and would share the work out less evenly.
const MOST_UNITS_IN_A_BATCH: usize = 256;

impl<F: Forecaster> Nuisances<'_, F> {
    /// The units that have an action and belong to the population.
    pub(crate) fn rows(
        &self,
        question: &Question,
        needs: Needs,
        subjects: &Subjects,
        runtime: &Runtime,
        notes: &mut Notes,
    ) -> Result<Vec<Row>> {
        notes.extend(notes_on_design(&question.schema, subjects));
        let units = Vec::from_iter((0..subjects.len()).filter(|&unit| subjects.holds(unit)));
        let laws_a_unit = question.cells.len() + 1 + question.changes.len();
        let fitting = NUMBERS_IN_A_BATCH / (laws_a_unit * self.outcome.size_of_a_law());
        let a_share = units.len().div_ceil(runtime.threads());
        let batches = Vec::from_iter(units.chunks(fitting.min(a_share).clamp(1, MOST_UNITS_IN_A_BATCH)));
        let of_batches = runtime.map(&batches, |batch| {
            let mut rows = Vec::from_iter(batch.iter().map(|&unit| bare_row(subjects, needs, unit)));
            Batch::new(self, question, needs, subjects, batch)?.fill(&mut rows);
            runtime.report_units(batch.len(), units.len());
            Ok(rows)
        })?;
        Ok(in_strata(of_batches.into_iter().flatten().collect(), subjects))
    }
}

/// The rows that have an outcome, with their evidence and their levels, and nothing from any model. No time may be censored.
pub(crate) fn plain_rows(schema: &Schema, subjects: &Subjects) -> Vec<Row> {
    let needs = Needs { covariates: false, evidence: true, levels: Levels::Declared };
    let row = |unit: usize| {
        let outcome = subjects.outcomes[unit]?.outcome.min(schema.horizon.unwrap_or(f64::INFINITY));
        Some(Row { outcome: Some(schema.scale.latent(outcome)), ..bare_row(subjects, needs, unit) })
    };
    in_strata((0..subjects.len()).filter(|&unit| subjects.holds(unit)).filter_map(row).collect(), subjects)
}

fn in_strata(mut rows: Vec<Row>, subjects: &Subjects) -> Vec<Row> {
    let strata = subjects.design.sized_strata(&subjects.ids);
    rows.iter_mut().for_each(|row| row.stratum = strata.get(row.unit).copied());
    rows
}

/// What the table itself says of a unit, but for its outcome.
fn bare_row(subjects: &Subjects, needs: Needs, unit: usize) -> Row {
    let design = subjects.design;
    let number = subjects.first_row + unit;
    let id = subjects.id(unit);
    Row {
        unit,
        number,
        id,
        weight: design.weight(unit),
        cluster: design.cluster(unit).or(id),
        second_cluster: design.second_clusters.get(unit).copied().flatten(),
        levels: match needs.levels {
            Levels::None => [].into(),
            Levels::Declared => design.levels.iter().filter_map(|levels| levels[unit]).collect(),
            Levels::Ids => [id.unwrap_or(Key(number as u64))].into(),
        },
        cells: if needs.evidence { subjects.rows.row(unit).into() } else { [].into() },
        action: subjects.action(unit).into(),
        chance_seen: 1.0,
        known_chance: design.chances.get(unit).copied(),
        ..Row::default()
    }
}

fn notes_on_design(schema: &Schema, subjects: &Subjects) -> impl Iterator<Item = Note> {
    let design = subjects.design;
    let lacking = schema.roles.weight.as_ref().filter(|_| design.weights.len() < subjects.len());
    let unweighted = lacking.map(|name| {
        let text = format!(
            "the model was fitted with `weight`, but these units have no '{name}', so each counts the same in averages"
        );
        Note::new(NoteKind::Design, text)
    });
    let left_out = (0..subjects.len()).filter(|&unit| !design.holds(unit)).count();
    let why = "left out of averages for a weight of zero, or a blank in a column of the design";
    unweighted.into_iter().chain([Note::on_rows(NoteKind::RowsLeftOut, left_out, why)])
}
