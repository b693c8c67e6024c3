//! Abduction: a table of units becomes an immutable posterior, which every question then shares.

use super::posterior::{Posterior, Reads};
use super::questions::{Asked, Questions};
use crate::data::{
    DesignColumns, LookAlikes, Rows, cells, evidence_print, fingerprint, read_censored, unit_keys,
    verbatim_keys,
};
use crate::distribution::TruncatedNormal;
use crate::error::{Result, refuse};
use crate::model::{Coupling, CouplingInForce, Kernel, Model};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::Key;
use crate::runtime::Runtime;
use crate::table::{Column, Table};

/// A job holds about this many mixture terms, which bounds its memory and the wait for an interrupt.
const TERMS_IN_A_JOB: usize = 32_768;

/// One action that a unit really got, and what came of it.
#[derive(Debug, Clone)]
pub(crate) struct Record {
    pub action: Box<[f64]>,
    pub outcome: f64,
    /// Whether the outcome is only known to lie beyond that.
    pub is_censored: bool,
    /// The fold of its row, if that was in the training table.
    pub fold: Option<u8>,
    /// The encoded row that it was taken in, if the evidence there was not the unit's.
    pub row: Option<Box<[f32]>>,
}

/// The records of all units.
#[derive(Clone)]
pub(crate) struct Records {
    all: Vec<Record>,
    /// Where each unit's records start, and where the last unit's end.
    starts: Vec<usize>,
}

impl Records {
    fn new(of_each_unit: impl IntoIterator<Item = impl IntoIterator<Item = Record>>) -> Self {
        let mut records = Self { all: Vec::new(), starts: vec![0] };
        for of_unit in of_each_unit {
            records.all.extend(of_unit);
            records.starts.push(records.all.len());
        }
        records
    }
}

/// What is believed about each unit of a table. It never changes, so all answers agree with each other.
#[derive(Clone)]
pub struct Units {
    pub(crate) model: Model,
    pub(crate) runtime: Runtime,
    pub(crate) coupling: CouplingInForce,
    pub(crate) rows: Rows,
    pub(crate) own_actions: Vec<f64>,
    /// The fold of each unit that was in the training table.
    pub(crate) folds: Vec<Option<u8>>,
    /// Absent if the units were not abducted. A unit with no complete record has none.
    pub(crate) records: Option<Records>,
    /// Only averages need it, so only they fail if it could not be read.
    pub(crate) design: Result<DesignColumns>,
    /// What it costs to move each unit from a policy's baseline, if that was given.
    pub(crate) costs: Option<Vec<f64>>,
    /// The number that the user knows the first row by.
    pub(crate) first_row: usize,
    /// If rows were joined by their ids, each unit's last row. Otherwise empty.
    pub(crate) table_rows: Vec<usize>,
    pub(crate) kernels: Vec<(f64, Kernel)>,
    pub(crate) id_name: String,
    pub(crate) ids: Column,
    pub(super) keys: Vec<Key>,
    /// Why each action column could not be read, if it could not.
    pub(super) missing_actions: Vec<Option<crate::error::Error>>,
    notes: Notes,
}

impl Model {
    /// What the evidence alone says of each unit: the ex-ante belief. The outcome column is not read.
    pub fn predict(&self, table: &Table, coupling: &Coupling, runtime: &Runtime) -> Result<Units> {
        let (encoding, coupling, mut notes) = (self.encoding(), self.coupling(coupling)?, Notes::default());
        let all: Vec<usize> = (0..table.rows()).collect();
        let (rows, own_actions) = encoding.encode(table, &all, &mut notes)?;
        let named = self.roles().id.as_ref().and_then(|name| Some((name, table.column(name).ok()?)));
        if let (Some(name), None) = (&self.roles().id, named) {
            let text =
                format!("had no id column '{name}': numbered by row, and not recognised as training rows");
            notes.add(Note::on_rows(NoteKind::Cells, all.len(), text));
        }
        let respelled = named.filter(|_| self.is_of_format_1()).map(|(_, ids)| {
            Column::Labels(
                all.iter().map(|&row| Some(cells::as_a_number(&ids.text(row)?).into_owned())).collect(),
            )
        });
        let names = respelled.as_ref().or(named.map(|(_, ids)| ids));
        let (ids, verbatim) = (unit_keys(names, &all), verbatim_keys(names, &all));
        let print = |ids: &[Option<Key>], row: usize| {
            fingerprint(encoding, rows.row(row), ids.get(row).copied().flatten())
        };
        let prints: Vec<Key> = all.iter().map(|&row| print(&ids, row)).collect();
        let fold = |&row: &usize| {
            let other_print = || match ids.get(row) {
                Some(Some(_)) => print(&verbatim, row),
                _ => evidence_print(encoding, rows.row(row)),
            };
            self.folds.find(prints[row]).or_else(|| self.folds.find(other_print()))
        };
        let folds: Vec<Option<u8>> = all.iter().map(fold).collect();
        if !self.training().cross_fitted {
            let text = "came from the training table, but this model is not cross-fitted, so their answers are \
                        too sure: fit with `members=6`";
            let note = Note::on_rows(NoteKind::NotCrossFitted, folds.iter().flatten().count(), text);
            notes.add(note);
        }
        // Rows that look alike are still different units, and must not share their draws.
        let key = |row: usize| {
            if named.is_some() { prints[row] } else { prints[row].with(table.row_number(row) as u64) }
        };
        let numbered = || Column::Integers(all.iter().map(|&row| table.row_number(row) as i64).collect());
        Ok(Units {
            model: self.clone(),
            runtime: runtime.clone(),
            kernels: self.kernels(&coupling),
            table_rows: Vec::new(),
            coupling,
            rows,
            own_actions,
            folds,
            records: None,
            design: DesignColumns::read_weights(table, self.roles()),
            costs: None,
            first_row: table.row_number(0),
            id_name: named.map_or("row", |(name, _)| name).to_owned(),
            ids: named.map_or_else(numbered, |(_, ids)| ids.clone()),
            keys: all.iter().map(|&row| key(row)).collect(),
            missing_actions: encoding
                .actions
                .iter()
                .map(|action| table.column(action.name()).err())
                .collect(),
            notes,
        })
    }

    /// Each unit's posterior, given its evidence, the action it got and the outcome seen: the ex-post belief.
    /// A unit whose action or outcome is blank keeps its ex-ante belief. With [`Coupling::all_records`] there is one
    /// unit for each id, in the order of their first rows.
    pub fn abduct(&self, table: &Table, coupling: &Coupling, runtime: &Runtime) -> Result<Units> {
        let (mut units, outcome_scale, name) =
            (self.predict(table, coupling, runtime)?, self.outcome_scale(), &self.roles().outcome);
        let seen = read_censored(table, self.roles())?;
        let outcomes = &seen.values;
        if let Some(row) =
            outcomes.iter().position(|&y| outcome_scale.is_binary() && !y.is_nan() && y != 0.0 && y != 1.0)
        {
            refuse!(
                "row {}, column '{name}': the outcome is binary, and {} is neither 0 nor 1",
                table.row_number(row),
                outcomes[row]
            );
        }
        let own = units.resolve(&Questions::own())?;
        let record = |unit: usize| {
            let (action, outcome) = (self.encoding().action_of(&own.actions, unit), outcomes[unit]);
            (!outcome.is_nan() && action.iter().all(|value| !value.is_nan())).then(|| Record {
                action: action.into(),
                outcome,
                is_censored: seen.is_censored(unit),
                fold: units.folds[unit],
                row: None,
            })
        };
        let records = Records::new((0..units.len()).map(record));
        let fate =
            if coupling.all_records { "no record of their unit" } else { "answered from the evidence alone" };
        let incomplete = format!("had a blank outcome, or a blank or unknown action: {fate}");
        units.notes.add(Note::on_rows(NoteKind::Cells, table.rows() - records.all.len(), incomplete));
        let is_impossible =
            |record: &&Record| outcome_scale.nearest_possible(record.outcome) != record.outcome;
        units.notes.add(Note::on_rows(
            NoteKind::Cells,
            records.all.iter().filter(is_impossible).count(),
            format!("had a '{name}' that the model's outcome type and bounds rule out: taken as the nearest possible value"),
        ));
        let units =
            Units { records: Some(records), design: DesignColumns::read(table, self.roles()), ..units };
        if coupling.all_records { units.joined() } else { Ok(units) }
    }
}

impl Units {
    /// One unit for each id, with the records of all its rows, and the evidence and the action of the last.
    fn joined(self) -> Result<Self> {
        if self.model.roles().id.as_ref() != Some(&self.id_name) {
            refuse!("`all_records` joins the rows of one id: fit with `id`, and give this table that column");
        }
        let groups = cells::group_by_id(&self.ids);
        let last = Vec::from_iter(groups.iter().map(|rows| rows[rows.len() - 1]));
        Ok(Self {
            rows: self.rows.take(&last),
            own_actions: last.iter().flat_map(|&row| self.own_action(row)).copied().collect(),
            folds: groups.iter().map(|rows| rows.iter().find_map(|&row| self.folds[row])).collect(),
            records: Some(Records::new(groups.iter().zip(&last).map(|(rows, &last)| {
                Vec::from_iter(rows.iter().flat_map(|&row| self.records_for(row, self.rows.row(last))))
            }))),
            ids: self.ids.take(&last),
            keys: last.iter().map(|&row| self.keys[row]).collect(),
            table_rows: last,
            ..self.clone()
        })
    }

    /// A unit's records, for one whose encoded row is now another.
    fn records_for(&self, unit: usize, now: &[f32]) -> impl Iterator<Item = Record> {
        let (then, columns) = (self.rows.row(unit), self.model.encoding().first_action());
        let is_same = (0..columns).all(|at| then[at] == now[at] || then[at].is_nan() && now[at].is_nan());
        let row = (!is_same).then(|| Box::from(then));
        self.records_of(unit).iter().map(move |record| Record { row: row.clone(), ..record.clone() })
    }

    /// The position in the table of the row that stands for each unit.
    #[doc(hidden)]
    pub fn table_rows(&self) -> Vec<usize> {
        if self.table_rows.is_empty() { (0..self.len()).collect() } else { self.table_rows.clone() }
    }

    /// The number of units.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Rows that needed special handling.
    pub fn remarks(&self) -> &Notes {
        &self.notes
    }

    /// The coupling that the answers rest on.
    pub fn coupling(&self) -> CouplingInForce {
        self.coupling
    }

    /// The same posterior, answering on another runtime.
    #[must_use]
    #[doc(hidden)]
    pub fn on(self, runtime: &Runtime) -> Self {
        Self { runtime: runtime.clone(), ..self }
    }

    /// The same units, under a model that differs only in what is asked of its averages.
    #[must_use]
    #[doc(hidden)]
    pub fn under(self, model: &Model) -> Self {
        Self { model: model.clone(), ..self }
    }

    /// The same units, given the records that `earlier` holds of them, when their evidence may have been different.
    pub(crate) fn with_records_of(self, earlier: Self) -> Self {
        let records =
            Records::new((0..self.len()).map(|unit| earlier.records_for(unit, self.rows.row(unit))));
        Self { records: Some(records), ..self }
    }

    /// The same units, each answered by the member of the given fold, or else by all.
    pub(crate) fn in_folds(&self, folds: Vec<Option<u8>>) -> Self {
        Self { folds, ..self.clone() }
    }

    /// The same units, with the folds also of training rows that have no id and look like many others. Only their
    /// outcomes tell those apart, which a new row may have by chance, so they count only in the whole training table.
    /// The warning is for another table that may hold many of them.
    pub(crate) fn in_training_folds(&self) -> (Self, Option<Note>) {
        let (mut folds, mut alike) = (self.folds.clone(), LookAlikes::default());
        let (mut complete, mut matched, mut unknown) = (0, 0, 0);
        for (unit, fold) in folds.iter_mut().enumerate() {
            let is_held = self.design.as_ref().is_ok_and(|design| design.holds(unit));
            let Some(record) = self.records_of(unit).first().filter(|_| is_held) else { continue };
            complete += 1;
            if fold.is_none() {
                let print = fingerprint(self.model.encoding(), self.rows.row(unit), None);
                *fold = self.model.folds.find(alike.key(print, record.outcome));
                *if fold.is_some() { &mut matched } else { &mut unknown } += 1;
            }
        }
        if unknown == 0 && complete == self.model.training().rows {
            return (self.in_folds(folds), None);
        }
        let text = "have no id and look like training rows, but are taken to be new. If the model was trained on them, its \
                    differences between units will seem real by chance: use the whole training table, or fit with an `id`";
        (
            self.clone(),
            (4 * matched > complete).then(|| Note::on_rows(NoteKind::NotCrossFitted, matched, text)),
        )
    }

    /// A hash of each row's id, or nothing if the table has none.
    pub(crate) fn id_keys(&self) -> Vec<Option<Key>> {
        let is_named = self.model.roles().id.as_ref() == Some(&self.id_name);
        unit_keys(is_named.then_some(&self.ids), &(0..self.len()).collect::<Vec<_>>())
    }

    /// The warning for answers that look like advice, if any rests on a unit's own outcome.
    pub(super) fn hindsight(&self) -> Option<Note> {
        let text = "each unit's answer is hindsight: it uses that unit's own outcome, which is not known before acting. \
                    To rank units, or to choose whom to treat and see what that earns, use `policy`";
        self.records
            .as_ref()
            .filter(|records| !records.all.is_empty())
            .map(|_| Note::new(NoteKind::Hindsight, text))
    }

    pub(crate) fn own_action(&self, unit: usize) -> &[f64] {
        self.model.encoding().action_of(&self.own_actions, unit)
    }

    pub(crate) fn records_of(&self, unit: usize) -> &[Record] {
        self.records.as_ref().map_or(&[], |Records { all, starts }| &all[starts[unit]..starts[unit + 1]])
    }

    /// For each unit, what each of its records says of its normal score under the prior.
    pub(crate) fn record_scores(&self) -> Result<Vec<Vec<TruncatedNormal>>> {
        self.map_units(&self.resolve(&Questions::own())?, Reads::Records, |posterior| {
            posterior.record_scores().collect()
        })
    }

    /// One result for each question, in the order asked.
    pub(crate) fn map_questions<T: Send>(
        &self,
        asked: &Asked,
        reads: Reads,
        answer: impl Fn(&Posterior, usize) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.map_jointly(asked, reads, |posterior| {
            (0..posterior.len()).map(|question| answer(posterior, question)).collect()
        })
    }

    /// The same, from a function that answers all of a unit's questions at once.
    pub(crate) fn map_jointly<T: Send>(
        &self,
        asked: &Asked,
        reads: Reads,
        answer: impl Fn(&Posterior) -> Vec<T> + Sync,
    ) -> Result<Vec<T>> {
        let answers = self.map_units(asked, reads, answer)?.into_iter().flatten();
        if asked.units.is_sorted() {
            return Ok(answers.collect());
        }
        let mut placed: Vec<(usize, T)> = asked.by_unit().into_iter().zip(answers).collect();
        placed.sort_unstable_by_key(|(position, _)| *position);
        Ok(placed.into_iter().map(|(_, answer)| answer).collect())
    }

    /// One result for each unit that is asked about, in the units' order.
    pub(crate) fn map_units<T: Send>(
        &self,
        asked: &Asked,
        reads: Reads,
        answer: impl Fn(&Posterior) -> T + Sync,
    ) -> Result<Vec<T>> {
        let order = asked.by_unit();
        let groups: Vec<&[usize]> = order.chunk_by(|&a, &b| asked.units[a] == asked.units[b]).collect();
        let records = self.records.as_ref().filter(|_| reads.has_records());
        let laws = order.len() + records.map_or(0, |records| records.all.len());
        let terms_a_unit = self.model.outcome.terms() * laws / groups.len().max(1);
        let a_share = groups.len().div_ceil(self.runtime.threads());
        let jobs: Vec<&[&[usize]]> =
            groups.chunks((TERMS_IN_A_JOB / terms_a_unit.max(1)).min(a_share).clamp(1, 256)).collect();
        let results = self.runtime.map(&jobs, |job| {
            let answers = Posterior::each(self, asked, job, reads, &answer);
            self.runtime.report_units(job.len(), groups.len());
            answers
        })?;
        Ok(results.into_iter().flatten().collect())
    }
}
