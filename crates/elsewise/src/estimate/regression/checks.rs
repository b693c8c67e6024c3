//! Tables in which a regression finds a number that is not the effect.

use std::collections::HashMap;

use super::{Columns, Question, Row, Scores};
use crate::crossfit::Moments;
use crate::notes::{Note, NoteKind};

/// If the evidence leaves less of a dose's variance than this, what it leaves may be the error of the dose's model.
const DECIDED: f64 = 0.01;
const NEARLY_DECIDED: f64 = 0.05;
/// Negative weights of treated rows are worth a warning if they add up to this, where all add up to one.
const MUCH_NEGATIVE_WEIGHT: f64 = 0.05;

/// The least share of a dose's variance that the controls leave. One if no dose is changed.
#[derive(Clone, Copy)]
pub(super) struct Freedom(f64);

impl Freedom {
    /// `left` is what all the controls leave of `moments`. The first control is the constant.
    pub(super) fn new(columns: &Columns, moments: &Moments, left: &Moments) -> Self {
        let (centred, start) = (moments.regress_on_first(1).1, columns.controls.len() - 1);
        let share = |line: nalgebra::DVector<f64>| {
            let variance = |Moments(moments): &Moments, start: usize| {
                line.dot(&(moments.view((start, start), (line.len(), line.len())) * &line))
            };
            variance(left, 0) / variance(&centred, start).max(f64::MIN_POSITIVE)
        };
        Self(columns.terms.lines().map(share).fold(1.0, f64::min))
    }

    pub(super) fn is_gone(self) -> bool {
        self.0 < DECIDED
    }

    pub(super) fn note(self) -> Option<Note> {
        let text = format!(
            "the evidence all but decides the dose, and leaves {:.1}% of its variance: if that rest is the error of the \
             dose's model, and not chance, it tells nothing of the effect",
            100.0 * self.0.max(0.0)
        );
        (self.0 < NEARLY_DECIDED).then(|| Note::new(NoteKind::Support, text))
    }
}

/// Whether two rows in one level of the first column of levels got different actions.
pub(super) fn changes_inside_a_level(question: &Question, rows: &[&Row]) -> bool {
    let mut firsts = HashMap::new();
    rows.iter().any(|row| {
        let first = firsts.entry(row.covariates.as_ref().and_then(|one| one.levels.first())).or_insert(row);
        question.cells.columns.iter().any(|&(column, _)| first.action[column] != row.action[column])
    })
}

/// Fixed effects average the treated rows' own effects, and can weigh some of them below zero (de Chaisemartin and
/// D'Haultfœuille, 2020).
pub(super) fn negative_weights(question: &Question, rows: &[&Row], scores: &[Scores]) -> Option<Note> {
    let (Some(&[_, treated]), [from, to]) = (question.targets.as_deref(), scores) else { return None };
    let is_treated = |&at: &usize| question.cells.holding(&rows[at].action) == Some(treated);
    let weights = || {
        (0..rows.len())
            .filter(is_treated)
            .map(|at| rows[at].weight * (to.rows[at].weight - from.rows[at].weight))
    };
    let (total, negative) = (weights().sum::<f64>(), weights().map(|one| (-one).max(0.0)).sum::<f64>());
    let text = format!(
        "treated rows serve as controls for others, with weights that add up to -{:.2}, as when levels start a \
         treatment at different times: the estimate is right only if the effect does not grow, fade or differ by level",
        negative / total
    );
    (total > 1e-6 && negative > MUCH_NEGATIVE_WEIGHT * total).then(|| Note::new(NoteKind::Design, text))
}
