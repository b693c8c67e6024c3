//! From a table and settings to a fitted model.

mod candidates;
mod ensemble;
pub(crate) mod objective;
mod race;
mod records;
mod stopping;
mod train;

use candidates::{Candidate, candidates, is_auto, may_whiten, member_count};
use ensemble::Workshop;
pub(crate) use records::Records;
use train::{Part, Trained};

use crate::data::{self, Encoding, Remarks};
use crate::error::{Result, refuse};
use crate::fitted::{Description, Model, Training, Weights};
use crate::model::{Network, Spec};
use crate::query::Shares;
use crate::runtime::Runtime;
use crate::settings::{Roles, Settings};
use crate::table::Table;

pub(crate) const FEWEST_ROWS: usize = 10;
/// A lone member still keeps one of this many folds apart, to stop on.
const FOLDS_OF_A_LONE_MEMBER: usize = 6;

/// Fits a model to one record per unit, by the likelihood of those records alone.
///
/// Each member is trained without one fold of the units, so that answers about them are cross-fitted.
pub fn fit(table: &Table, roles: &Roles, settings: &Settings, runtime: &Runtime) -> Result<Model> {
    fit_on(table, None, roles, settings, runtime)
}

/// Like [`fit`], but every member trains on all of `table` and stops on `validation`.
/// Answers about the training rows are then not cross-fitted.
pub fn fit_with_validation(
    table: &Table,
    validation: &Table,
    roles: &Roles,
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Model> {
    fit_on(table, Some(validation), roles, settings, runtime)
}

fn fit_on(
    table: &Table,
    validation: Option<&Table>,
    roles: &Roles,
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Model> {
    let roles = data::resolve_roles(roles, table)?;
    let mut remarks = Remarks::default();
    let records = Records::find(table, &roles, &mut remarks)?;
    let mut notes = remarks.lines();
    if records.rows.len() < FEWEST_ROWS {
        let left_out: String = notes.iter().map(|note| format!("; {note}")).collect();
        refuse!(
            "too few rows: a fit needs at least {FEWEST_ROWS} complete ones, and the table has {}{left_out}",
            records.rows.len()
        );
    }
    let row_number = |position: usize| table.row_number(records.rows[position]);
    let recording =
        data::learn_recording(&roles.outcome, &records.outcomes, row_number, settings, &mut notes)?;
    let mut encoding = Encoding::learn(table, &roles, &records.rows, settings.whiten)?;
    let whitened_unasked = may_whiten(settings) && encoding.try_whitening(table, &records.rows)?;
    runtime.check()?;
    for variable in &encoding.evidence {
        notes.extend(data::screen_evidence(table, variable, &records.rows, &records.outcomes)?);
    }
    let resolution = data::resolution(&records.outcomes, &recording);
    let mut candidates = candidates(settings, &encoding, |settings| {
        Spec::new(settings, &encoding, recording.unit, resolution)
    })?;
    if whitened_unasked {
        candidates.extend(candidates.clone().into_iter().map(Candidate::on_raw_evidence));
    }
    let mut members = member_count(settings, &candidates[0].spec, records.rows.len())?;
    let is_plain = !recording.whole_numbers && recording.lowest.is_none() && recording.highest.is_none();
    if settings.contract.is_some()
        && !is_plain
        && Network::new(&candidates[0].spec, &encoding, 2).process.is_some()
    {
        refuse!(
            "a contract describes a continuous outcome with no bounds: leave out the contract, or the outcome type and bounds"
        );
    }

    let mut remarks = Remarks::default();
    let sample = records.encode(table, &encoding, &recording, &mut remarks)?;
    notes.extend(remarks.lines());
    let ids = roles.id.as_ref().map(|name| table.column(name)).transpose()?;
    let fingerprints = data::fingerprints(&encoding, &sample.rows, ids, &records.rows);
    let fold_count = if members == 1 || validation.is_some() { FOLDS_OF_A_LONE_MEMBER } else { members };
    let mut folds = data::assign_folds(&fingerprints, ids, &records.rows, fold_count, settings.seed);
    folds.rows.retain(|fold| !fold.is_empty());
    if validation.is_none() && folds.rows.len() < members.max(2) {
        if folds.rows.len() < 2 || settings.members.is_some() {
            refuse!(
                "too few distinct units for {} folds: check the id column, or ask for fewer members",
                members.max(2)
            );
        }
        members = folds.rows.len();
    }
    if folds.repeated_ids > 0 {
        notes.push(format!(
            "{} rows repeat an earlier row's id: each unit's rows stay in one fold, and `calibrate` can estimate the coupling from them",
            folds.repeated_ids
        ));
    }
    let held_out = match validation {
        Some(validation) => {
            let records = Records::find(validation, &roles, &mut remarks)?;
            if records.rows.is_empty() {
                refuse!("the validation table has no complete row");
            }
            Some((
                records.encode(validation, &encoding, &recording, &mut remarks)?,
                (0..records.rows.len() as u32).collect::<Vec<_>>(),
            ))
        }
        None => None,
    };

    let workshop = Workshop {
        encoding: &encoding,
        sample: &sample,
        folds: &folds.rows,
        validation: held_out.as_ref().map(|(sample, rows)| Part { sample, rows }),
        members,
        seed: settings.seed,
        runtime,
    };
    let ensemble = workshop.train(&candidates, !settings.skip_overlap && !encoding.actions.is_empty())?;
    let chosen = &candidates[ensemble.chosen];
    if let Some(whitening) = encoding.whitening.as_ref().filter(|_| whitened_unasked) {
        notes.push(format!(
            "the {} numeric evidence columns are read {}, as held-out likelihood chose; --whiten changes that",
            whitening.columns.len(),
            if chosen.spec.raw_evidence { "as they are".into() } else { format!("as {} whitened components", whitening.components.len()) }
        ));
    } else if candidates.len() > 1 {
        notes.push(format!(
            "{} chose {}, from {} candidates by held-out likelihood",
            if is_auto(settings) { "auto" } else { "the fit" },
            chosen.label(),
            candidates.len()
        ));
    }
    let training = Training {
        rows: records.rows.len(),
        seed: settings.seed,
        penalty: chosen.schedule.penalty,
        cross_fitted: members > 1 && validation.is_none(),
        epochs: ensemble.members.iter().map(|member| member.epochs).collect(),
        tried: ensemble.tried,
        notes,
    };
    let parameters = |members: Vec<Trained>| members.into_iter().map(|member| member.parameters).collect();
    let weights = Weights {
        members: parameters(ensemble.members),
        assignment: parameters(ensemble.assignment_members),
    };
    let description = Description {
        roles,
        encoding,
        recording,
        spec: chosen.spec.clone(),
        shares: Shares::DEFAULT,
        kernel_widths: vec![],
        blank_words: vec![],
        training,
    };
    let probe: Vec<usize> = folds
        .rows
        .iter()
        .flat_map(|fold| fold.iter().take(100))
        .map(|&position| records.rows[position as usize])
        .collect();
    Model::assemble(description, weights, folds.index)?.complete_coupling(&table.take(&probe), runtime)
}
