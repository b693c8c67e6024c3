//! One model's scores on rows that it never saw, in folds that are the same for every model.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::crossfit::{CrossFit, Holdout, Plan};
use crate::data::{self, CompleteRows, Encoding, FEWEST_ROWS, Folds, Scored};
use crate::distribution::{Distribution, ScoreLaw};
use crate::error::{Error, Result, refuse};
use crate::evaluate::metrics::RowMetrics;
use crate::learner::neural::family::{Spec, mechanism_terms};
use crate::learner::{Job, Learner, Predictor, Split};
use crate::model::{Model, fit};
use crate::notes::Notes;
use crate::numeric::Key;
use crate::runtime::Runtime;
use crate::settings::{ActionBasis, Roles, Settings};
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
    pub(super) folds: Vec<Vec<Option<RowMetrics>>>,
    pub(super) notes: Notes,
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

/// The whole of [`fit`] as a learner. It reads the user's own cells, since each fit learns its own encoding.
struct WholeFit<'a> {
    /// A row for each row of the dataset.
    table: &'a Table,
    roles: &'a Roles,
    settings: &'a Settings,
}

fn positions(rows: &[u32]) -> Vec<usize> {
    rows.iter().map(|&row| row as usize).collect()
}

impl Learner for WholeFit<'_> {
    type Predictor = Model;

    fn fit(&self, split: Split, job: Job) -> Result<Model> {
        let table = self.table.take(&positions(&split.all_rows()));
        let model = fit(&table, self.roles, self.settings, &job.meter.runtime.unobserved());
        job.meter.advance(1, 0);
        model
    }
}

/// How a model fares on each row of a table that it never saw, unless it does not know the row's action.
fn held_out_metrics(model: &Model, table: &Table, outcomes: &[Scored]) -> Result<Vec<Option<RowMetrics>>> {
    let (encoding, all) = (model.encoding(), Vec::from_iter(0..table.rows()));
    let (rows, actions) = encoding.encode(table, &all, &mut Notes::default())?;
    let is_known = |&row: &usize| encoding.action_of(&actions, row).iter().all(|value| !value.is_nan());
    let mut metrics = vec![None; table.rows()];
    Predictor::predict(
        model,
        &rows,
        &all.into_iter().filter(is_known).collect::<Vec<_>>(),
        |row, mixture| {
            let law = Distribution::new(mixture.clone(), ScoreLaw::STANDARD, model.outcome_scale());
            metrics[row] = Some(RowMetrics::of(law, &outcomes[row]));
        },
    );
    Ok(metrics)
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
    let mut notes = Notes::default();
    let roles = data::settle_roles(roles, table, &mut notes)?;
    let records = CompleteRows::find(table, &roles, &mut notes)?;
    if records.rows.len() < 3 * FEWEST_ROWS {
        refuse!(
            "too few rows: a comparison needs at least {} complete ones, and the table has {}",
            3 * FEWEST_ROWS,
            records.rows.len()
        );
    }
    // Likelihoods can be compared only if all models and folds take the outcome for the same kind of number.
    let scale = records.scale(common, &mut notes)?;
    settings.outcome_type = Some(data::outcome_type(&scale));
    settings.bounds = Some((scale.lowest, scale.highest));
    // The default's effect stage reads propensities, and no other model's scores do.
    settings.skip_overlap |= !crate::learner::neural::is_auto(&settings) && !roles.actions.is_empty();

    let encoding = Encoding::learn(table, &roles, &records.rows, None, None)?;
    let data = records.encode(encoding, scale, &mut Notes::default())?;
    // The fits inside draw their own folds from the seed itself.
    let folds = Folds::new(&data, FOLDS, !common.seed, true, &mut notes);
    if folds.len() < FOLDS {
        refuse!("too few distinct units for {FOLDS} folds: check the id column");
    }
    let complete = table.take(&records.rows);
    let plan = Plan {
        data: &data,
        folds: &folds,
        holdout: Holdout::EachFold,
        seed: 0,
        meter: &runtime.meter(FOLDS),
    };
    let roles = roles.clone().audited();
    let models =
        CrossFit::fit(&WholeFit { table: &complete, roles: &roles, settings: &settings }, &plan)?.members;
    let scored = records.seen().scored(models[0].horizon());
    let metrics = runtime.map(&models.iter().zip(&folds.rows).collect::<Vec<_>>(), |(model, rows)| {
        let outcomes = Vec::from_iter(rows.iter().map(|&row| scored[row as usize]));
        held_out_metrics(model, &complete.take(&positions(rows)), &outcomes)
    })?;

    let (model, rows) = (&models[0], positions(&folds.rows_of(|_| true)));
    let spec = model.description.spec.clone();
    let with_row =
        |key: Key, row: usize| key.with(data.fingerprint(row).0).with(data.outcomes[row].to_bits());
    Ok(Contender {
        name: name.to_owned(),
        is_auto: settings.model != Some(spec.mechanism),
        parameters: model.outcome.first().parameters.len(),
        slopes: mechanism_terms(&spec, model.encoding()).len(),
        is_straight_in_a_dose: matches!(spec.query, ActionBasis::Prediction | ActionBasis::Transport)
            && data
                .encoding
                .actions
                .iter()
                .any(|action| action.range().is_some() && action.classes.len() > 2),
        spec,
        fingerprint: rows.into_iter().fold(Key(0), with_row).0,
        folds: metrics,
        notes,
    })
}
