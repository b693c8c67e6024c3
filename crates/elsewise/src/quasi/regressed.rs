//! Two-way fixed effects on a table so large that the learners would take far longer than the regression asked for.

use nalgebra::DMatrix;

use super::call::Call;
use super::records::{Records, count_of, is_constant_in};
use super::wording::{Contrast, Found};
use crate::average::Method;
use crate::design::{Design, FixedEffects};
use crate::diagnostic::Checks;
use crate::error::Result;
use crate::estimator::{Absorbed, Cases};
use crate::inference::Figure;
use crate::notes::{Note, NoteKind, Notes};
use crate::settings::Estimator;
use crate::study::{Study, estimate_by_scores};

const MANY_ROWS: usize = 200_000;
const MOST_CATEGORIES: usize = 1000;

/// The study of a design that is no quasi-experiment.
pub(super) fn study(call: Call) -> Result<Study> {
    let Call { table, roles, settings, estimation, runtime, .. } = call;
    let is_plain = estimation.by.is_empty()
        && estimation.ends.from.is_empty()
        && call.refuse_all_but("", &["within"]).is_ok();
    let is_asked = estimation.estimator == Estimator::Twfe && !roles.within.is_empty() && !roles.randomised;
    match (is_asked && is_plain && table.rows() > MANY_ROWS).then(|| alone(call)).transpose()?.flatten() {
        Some(study) => Ok(study),
        None => estimate_by_scores(table, roles, settings, estimation, runtime),
    }
}

/// None for more than two treatments, and wherever there is no figure, whose cause the whole study names.
fn alone(call: Call) -> Result<Option<Study>> {
    let mut notes = Notes::default();
    let mut records = Records::read(call, &mut notes)?;
    let is_one_effect = !records.action.discrete || records.action.classes.len() == 2;
    let Some(contrast) = Contrast::only(&records, "").ok().filter(|_| is_one_effect) else { return Ok(None) };
    records.audit(&mut notes)?;
    let levels: Vec<Vec<u32>> =
        records.roles.within.iter().map(|name| records.levels(name)).collect::<Result<_>>()?;
    let clusters = records.clusters()?;
    let evidence = records
        .inputs_of_at_most(&records.evidence(), &Vec::from_iter(0..records.len()), MOST_CATEGORIES)?
        .values;
    let amounts = records.actions.iter().map(|&value| contrast.amount(value));
    let values = amounts.chain(evidence.iter().chain(&records.outcomes).copied());
    let columns = DMatrix::from_iterator(records.len(), evidence.ncols() + 2, values);
    let Some(fitted) = Absorbed::new(Cases { levels: &levels, weights: &records.weights }, columns) else {
        return Ok(None);
    };

    let as_numbers = Vec::from_iter(clusters.iter().map(|&cluster| f64::from(cluster)));
    let spanning = levels.iter().filter(|levels| !is_constant_in(levels, &as_numbers));
    let spent = 1 + spanning.map(|levels| count_of(levels) - 1).sum::<usize>();
    let (variance, freedom) = fitted.error_of_first_slope(&clusters, records.len(), spent);
    if !(variance.is_finite() && variance > 0.0) {
        return Ok(None);
    }
    let found = Found::of(Figure::new(fitted.slopes[0], variance, freedom, call.confidence()));
    let average = found.judged(
        contrast.unjudged(&records, Estimator::Twfe, Method::FixedEffects),
        &Checks::default(),
        &records,
    );

    let text = format!(
        "on more than {MANY_ROWS} rows `estimator=twfe` runs alone, without the default estimator and its checks"
    );
    notes.add(Note::new(NoteKind::Choice, text));
    let design = FixedEffects::DECLARED;
    let assumed = vec![format!("There is {}.", design.assumption())];
    let mut study =
        contrast.study(&records, design.name(), "among the levels whose action changes", assumed, notes);
    study.add(vec![average], Vec::new());
    Ok(Some(study))
}
