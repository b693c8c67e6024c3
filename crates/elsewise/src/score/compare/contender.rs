//! One model's scores on rows that it never saw, in folds that are the same for every model.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::data::{self, Encoding, Remarks};
use crate::error::{Error, Result, refuse};
use crate::fit::{FEWEST_ROWS, Records, fit};
use crate::model::{Spec, mechanism_terms};
use crate::query::Coupling;
use crate::runtime::{Progress, Runtime};
use crate::score::evaluate::Score;
use crate::settings::{Query, Roles, Settings};
use crate::table::Table;

pub(super) const FOLDS: usize = 6;

/// One model's held-out scores: a part of a [`Comparison`](super::Comparison) that can be made elsewhere.
/// Its serialised form is for passing between processes of one version, not for storing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Contender {
    pub(super) name: String,
    pub(super) spec: Spec,
    pub(super) is_auto: bool,
    pub(super) parameters: usize,
    /// The number of inputs that have a slope.
    pub(super) slopes: usize,
    /// Whether it reads as a straight line an action that could bend.
    pub(super) is_straight_in_a_dose: bool,
    /// Tells whether two contenders met the same rows in the same folds.
    pub(super) fingerprint: u64,
    /// For each fold, the score of each row, unless its action was unknown to the others.
    pub(super) folds: Vec<Vec<Option<Score>>>,
    pub(super) notes: Vec<String>,
}

/// `name` is a model, then any settings of its own, as in `bilinear:abduction=gaussian:event=gaussian`.
pub(super) fn settings_of(name: &str, common: &Settings) -> Result<Settings> {
    let mut parts = name.split(':');
    let model = Some(parts.next().unwrap_or_default().parse()?);
    let wrong = |cause: serde_json::Error| Error::Input(format!("in the model '{name}': {cause}"));
    let mut settings = serde_json::to_value(Settings { model, ..common.clone() }).map_err(wrong)?;
    for part in parts {
        let Some((key, value)) = part.split_once('=') else {
            refuse!("in the model '{name}': write each setting as KEY=VALUE, as in bilinear:event=gaussian");
        };
        settings[key.trim().replace('-', "_")] = serde_json::from_str(value).unwrap_or(Value::from(value));
    }
    serde_json::from_value(settings).map_err(wrong)
}

/// Fits one model without each of six folds, just as [`fit`] would, and scores it on that fold.
/// The folds depend on the table and on the common seed alone.
pub fn contend(
    table: &Table,
    roles: &Roles,
    common: &Settings,
    name: &str,
    runtime: &Runtime,
) -> Result<Contender> {
    let mut settings = settings_of(name, common)?;
    let (roles, mut remarks) = (data::resolve_roles(roles, table)?, Remarks::default());
    let records = Records::find(table, &roles, &mut remarks)?;
    if records.rows.len() < 3 * FEWEST_ROWS {
        refuse!(
            "too few rows: a comparison needs at least {} complete ones, and the table has {}",
            3 * FEWEST_ROWS,
            records.rows.len()
        );
    }
    // Likelihoods can be compared only if all models and folds take the outcome for the same kind of number.
    let (mut notes, row_number) =
        (remarks.lines(), |position: usize| table.row_number(records.rows[position]));
    let recording = data::learn_recording(&roles.outcome, &records.outcomes, row_number, common, &mut notes)?;
    settings.outcome_type = Some(data::outcome_type(&recording));
    settings.bounds = Some((recording.lowest, recording.highest));
    settings.skip_overlap = true;

    let encoding = Encoding::learn(table, &roles, &records.rows, None)?;
    let ids = roles.id.as_ref().map(|name| table.column(name)).transpose()?;
    let (encoded, _) = encoding.encode(table, &records.rows, &mut Remarks::default())?;
    let prints = data::fingerprints(&encoding, &encoded, ids, &records.rows);
    // The fits inside draw their own folds from the seed itself.
    let folds = data::assign_folds(&prints, ids, &records.rows, FOLDS, !common.seed).rows;
    if folds.iter().any(Vec::is_empty) {
        refuse!("too few distinct units for {FOLDS} folds: check the id column");
    }

    let (inner, finished) = (runtime.unobserved(), AtomicUsize::new(0));
    let rows_of =
        |positions: &[u32]| positions.iter().map(|&at| records.rows[at as usize]).collect::<Vec<_>>();
    let mut results = runtime.map(&(0..FOLDS).collect::<Vec<_>>(), |&fold| {
        let others = [folds[..fold].concat(), folds[fold + 1..].concat()].concat();
        let model = fit(&table.take(&rows_of(&others)), &roles, &settings, &inner)?;
        let outcomes: Vec<f64> = folds[fold].iter().map(|&at| records.outcomes[at as usize]).collect();
        let units = model.predict(&table.take(&rows_of(&folds[fold])), &Coupling::default(), &inner)?;
        let scores = units.score(&outcomes)?;
        runtime.report(Progress {
            finished: finished.fetch_add(1, Ordering::Relaxed) + 1,
            total: FOLDS,
            epoch: 0,
        });
        Ok((model, scores))
    })?;

    let model = results[0].0.clone();
    let spec = model.0.description.spec.clone();
    let fingerprint = folds
        .iter()
        .flatten()
        .map(|&at| at as usize)
        .fold(prints[0], |key, at| key.with(prints[at].0).with(records.outcomes[at].to_bits()));
    Ok(Contender {
        name: name.to_owned(),
        is_auto: settings.model != Some(spec.mechanism),
        parameters: model.0.network.graph.parameter_count(),
        slopes: mechanism_terms(&spec, model.encoding()).len(),
        is_straight_in_a_dose: matches!(spec.query, Query::Prediction | Query::Transport)
            && encoding.actions.iter().any(|action| action.range().is_some() && action.classes.len() > 2),
        spec,
        fingerprint: fingerprint.0,
        folds: results.drain(..).map(|(_, scores)| scores).collect(),
        notes,
    })
}
