//! From a table and settings to a fitted model.

use std::sync::Arc;

use super::file::FORMAT;
use super::mean::MeanStages;
use super::own_error::OwnError;
use super::state_spread::StateSpread;
use super::{Description, Model, OutcomeModel, Shares, Training, Tried, contract};
use crate::crossfit::{CrossFit, Holdout, Plan, Selection, most_trials};
use crate::data::{self, CompleteRows, Dataset, Encoding, Folds, Part, Prepared, Schema};
use crate::design::{self, Screening};
use crate::error::{Result, refuse};
use crate::learner::neural::family::{Network, Spec};
use crate::learner::neural::{self, ClassLearner, NeuralLearner};
use crate::notes::{Note, NoteKind, Notes};
use crate::nuisance::{
    AssignmentModel, Ending, Hazards, LevelShifts, MOST_LEARNING_ROWS, learn_assignment, usual_horizon,
    wants_network,
};
use crate::runtime::Runtime;
use crate::settings::{EventLaw, Roles, Settings};
use crate::spelling;
use crate::table::Table;

/// The folds of a model whose outcome is not cross-fitted. Its propensities still are.
const USUAL_FOLDS: usize = 6;
const COMPONENTS_OF_A_TIME: usize = 5;

/// Fits a model to one record per unit, by the likelihood of those records alone.
///
/// Each member is trained without one fold of the units, so that answers about them are cross-fitted.
pub fn fit(table: &Table, roles: &Roles, settings: &Settings, runtime: &Runtime) -> Result<Model> {
    fit_unless_refused(table, roles, settings, runtime, &|_| Ok(()))
}

/// Like [`fit`]. Once the table is read, and before anything is learned, `check` may refuse what will be asked of it.
pub(crate) fn fit_unless_refused(
    table: &Table,
    roles: &Roles,
    settings: &Settings,
    runtime: &Runtime,
    check: &dyn Fn(Schema) -> Result<()>,
) -> Result<Model> {
    fit_on(table, None, roles, settings, runtime, check)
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
    fit_on(table, Some(validation), roles, settings, runtime, &|_| Ok(()))
}

fn fit_on(
    table: &Table,
    validation: Option<&Table>,
    roles: &Roles,
    settings: &Settings,
    runtime: &Runtime,
    check: &dyn Fn(Schema) -> Result<()>,
) -> Result<Model> {
    if let Some(declared) = roles.of_an_estimate() {
        refuse!(
            "a unit model has one outcome and a row for each unit, so it takes no {declared}: estimate the effects"
        );
    }
    let mut notes = Notes::default();
    let roles = data::settle_roles(roles, table, &mut notes)?;
    let prepared = Prepared::new(table, &roles, settings, neural::may_whiten(settings), &mut notes)?;
    let data = &prepared.data;
    let horizon = usual_horizon(&prepared);
    check(Schema::new(table, &prepared, horizon))?;
    runtime.check()?;
    let candidates = candidates(data, settings)?;
    notes.extend(neural::unused_settings(settings, &candidates, &data.encoding));

    let members = neural::member_count(settings, &candidates[0].spec, data.len())?;
    let is_cross_fitted = members > 1 && validation.is_none();
    let count = if is_cross_fitted { members } else { USUAL_FOLDS };
    let folds = Folds::new(data, count, settings.seed, is_cross_fitted, &mut notes);
    let Screening { checks, of_shrunk_levels } = design::screen(&prepared, &folds, runtime, &mut notes)?;
    notes.merge(&checks.warnings(&[]));
    let needed = settings.members.unwrap_or(2).max(2);
    if validation.is_none() && folds.len() < needed {
        refuse!(
            "too few distinct units for {needed} folds: check the id and any cluster column, or ask for fewer members"
        );
    }
    let validation = validation.map(|table| read_validation(table, &roles, data)).transpose()?;
    let holdout = match &validation {
        Some((data, rows)) => Holdout::Given { validation: Part { data, rows }, members },
        None if is_cross_fitted => Holdout::EachFold,
        None => Holdout::FirstFold,
    };

    let is_known = roles.has_known_propensities();
    let with_overlap =
        (is_known || !settings.skip_overlap) && !data.encoding.actions.is_empty() && folds.len() > 1;
    let with_classifier = with_overlap && wants_network(&data.encoding.actions[usize::from(is_known)..]);
    let with_stages = neural::is_auto(settings) && is_cross_fitted;
    let steps = most_trials(candidates.len(), &folds, holdout)
        + holdout.members(&folds)
        + if with_classifier { folds.len() } else { 0 }
        + usize::from(with_overlap)
        + usize::from(with_stages);
    let plan = Plan { data, folds: &folds, holdout, seed: settings.seed, meter: &runtime.meter(steps) };
    let (networks, selection) = CrossFit::select(&candidates, &plan)?;
    let first = &candidates[selection.chosen[0]];
    notes.extend(choice_note(&candidates, &selection, settings, &data.encoding));

    let sample = folds.sample(MOST_LEARNING_ROWS);
    // The stages keep several numbers for every row of their dataset.
    let apart = (data.len() > MOST_LEARNING_ROWS).then(|| sample.apart(data));
    let (later_data, later_folds) = apart.as_ref().map_or((data, &sample), |(data, folds)| (data, folds));
    let later = Plan { data: later_data, folds: later_folds, holdout: Holdout::EachFold, ..plan };
    let mut assignment = AssignmentModel::default();
    if with_overlap {
        let learner = ClassLearner { spec: first.spec.clone(), epochs: settings.epochs };
        let classifier = with_classifier.then(|| CrossFit::fit(&learner, &later)).transpose()?;
        assignment = learn_assignment(&prepared, classifier, &later, &sample)?;
        plan.meter.advance(1, 0);
    }

    let tried = candidates.iter().zip(selection.excess_losses);
    let training = Training {
        rows: data.len(),
        seed: settings.seed,
        penalty: first.schedule.penalty,
        cross_fitted: is_cross_fitted,
        epochs: networks.members.iter().map(|member| member.epochs).collect(),
        tried: tried.map(|(one, excess_nll)| Tried { model: one.label(), excess_nll }).collect(),
        notes: notes.lines(),
        typed_notes: notes,
    };
    let description = Description {
        roles: roles.clone(),
        encoding: data.encoding.clone(),
        outcome_scale: data.outcome_scale,
        spec: first.spec.clone(),
        shares: Shares::DEFAULT,
        repeats: None,
        own_error: OwnError::default(),
        state_spread: None,
        horizon,
        kernel_widths: Vec::new(),
        blank_words: Vec::new(),
        spellings: spelling::for_later_tables(&table.spellings),
        unnamed_columns: None,
        training,
        checks,
        of_shrunk_levels,
        settings: Some(Settings {
            model: settings.model.filter(|_| !neural::is_auto(settings)),
            ..settings.clone()
        }),
    };
    // The ends of follow-up are those of the whole table.
    let censoring = roles
        .observed
        .as_ref()
        .map(|_| Hazards::fit(&Plan { data, folds: &sample, ..later }, Ending::Censoring));
    let mut model = Model {
        description: Arc::new(description),
        outcome: Arc::new(OutcomeModel::new(networks)),
        assignment: Arc::new(assignment),
        stages: None,
        censoring: censoring.transpose()?.map(Arc::new),
        shifts: None,
        folds: Arc::new(folds.index(data)),
        format: FORMAT,
        confidence: Arc::default(),
    };
    if with_stages {
        model.stages = MeanStages::fit(&model, &later)?.map(Arc::new);
        plan.meter.advance(1, 0);
    }
    let state_spread = StateSpread::of(&model, &plan);
    let mut model = model.amended(|description| description.state_spread = state_spread);
    if with_overlap && is_cross_fitted {
        model.shifts = LevelShifts::fit(&model.schema(), &later, &model)?.map(Arc::new);
    }
    let own_error = OwnError::of(&model, &plan)?;
    let model = model.amended(|description| {
        description.own_error = own_error;
        model.note_on_labels().into_iter().for_each(|note| description.training.tell(note));
    });
    match settings.contract {
        Some(_) => Ok(contract::complete(model, data, &folds)),
        None => model.with_coupling_of_repeats(&plan),
    }
}

fn read_validation(table: &Table, roles: &Roles, training: &Dataset) -> Result<(Dataset, Vec<u32>)> {
    let notes = &mut Notes::default();
    let complete = CompleteRows::find(table, roles, notes)?;
    if complete.rows.is_empty() {
        refuse!("the validation table has no complete row");
    }
    let data = complete.encode(training.encoding.clone(), training.outcome_scale, notes)?;
    Ok((data, (0..complete.rows.len() as u32).collect()))
}

fn is_whitened_unasked(settings: &Settings, encoding: &Encoding) -> bool {
    settings.whiten.is_none() && encoding.whitening.is_some()
}

fn candidates(data: &Dataset, settings: &Settings) -> Result<Vec<NeuralLearner>> {
    let (encoding, scale) = (&data.encoding, &data.outcome_scale);
    let resolution = data::resolution(&data.outcomes, scale);
    // Times are skewed, and censored ones may have a plateau.
    let of_times = Settings {
        event: settings.event.or(Some(EventLaw::Mixture)),
        event_components: settings.event_components.or(Some(COMPONENTS_OF_A_TIME)),
        ..settings.clone()
    };
    let settings =
        if data.censored.contains(&true) && neural::is_auto(settings) { &of_times } else { settings };
    let mut candidates = neural::candidates(settings, data, |settings| {
        Spec::new(settings, encoding, scale.spread, resolution)
    })?;
    if is_whitened_unasked(settings, encoding) {
        candidates.extend(candidates.clone().into_iter().map(NeuralLearner::on_raw_evidence));
    }
    let has_process = || Network::new(&candidates[0].spec, encoding, 2).process.is_some();
    if settings.contract.is_some() && data.censored.contains(&true) && has_process() {
        refuse!(
            "this model takes a contract by Bayes' rule on outcomes that were seen: leave out the contract, or `observed`"
        );
    }
    if settings.contract.is_some() && !scale.is_plain() && has_process() {
        refuse!(
            "a contract describes a continuous outcome with no bounds: leave out the contract, or the outcome type and bounds"
        );
    }
    Ok(candidates)
}

fn choice_note(
    candidates: &[NeuralLearner],
    selection: &Selection,
    settings: &Settings,
    encoding: &Encoding,
) -> Option<Note> {
    let choices = |describe: &dyn Fn(&NeuralLearner) -> String| {
        let mut choices: Vec<String> =
            selection.chosen.iter().take(2).map(|&one| describe(&candidates[one])).collect();
        choices.dedup();
        choices.join(" for half of the members and ") + if choices.len() > 1 { " for the others" } else { "" }
    };
    if let Some(whitening) = encoding.whitening.as_ref().filter(|_| is_whitened_unasked(settings, encoding)) {
        let whitened = format!("as {} whitened components", whitening.components.len());
        let text = format!(
            "the {} numeric evidence columns are read {}, as held-out likelihood chose; `whiten` changes that",
            whitening.columns.len(),
            choices(&|one| if one.spec.raw_evidence { "as they are".into() } else { whitened.clone() })
        );
        return Some(Note::new(NoteKind::Choice, text));
    }
    let who = if neural::is_auto(settings) { "auto" } else { "the fit" };
    let (choice, count) = (choices(&NeuralLearner::label), candidates.len());
    let text = format!("{who} chose {choice}, from {count} candidates by held-out likelihood");
    (count > 1).then(|| Note::new(NoteKind::Choice, text))
}
