//! Whether the evidence leaves anything of a dose to learn its effect from.

use nalgebra::DVector;

use super::columns::Columns;
use crate::crossfit::Moments;
use crate::diagnostic::{Check, CheckName};

/// If the evidence leaves less of a dose's variance than this, what it leaves may be the error of the dose's model.
const DECIDED: f64 = 0.01;
/// Up to this share, that error may still be much of it.
const NEARLY_DECIDED: f64 = 0.05;
/// If fixed effects leave no more than this share of a dose's variance, what they leave is rounding.
const ABSORBED: f64 = 1e-7;

#[derive(Clone, Copy)]
pub(super) struct Variation {
    /// The least share of a dose's variance that the controls leave. None if no dose is changed.
    share: Option<f64>,
}

impl Variation {
    /// `left` is what all the controls leave of `moments`. The first control is the constant.
    pub(super) fn new(columns: &Columns, moments: &Moments, left: &Moments) -> Self {
        let (_, centred, _) = moments.regress_on_first(1);
        let share = |line: DVector<f64>| {
            let variance = |Moments(moments): &Moments, start: usize| {
                let own = moments.view((start, start), (line.len(), line.len()));
                line.dot(&(own * &line))
            };
            let inside_levels = variance(&centred, columns.controls.len() - 1);
            let is_absorbed =
                columns.levels.count() > 0 && inside_levels <= ABSORBED * columns.scatter(&line);
            if is_absorbed { 0.0 } else { variance(left, 0) / inside_levels.max(f64::MIN_POSITIVE) }
        };
        Self { share: columns.terms.lines().map(share).reduce(f64::min) }
    }

    pub(super) fn is_gone(self) -> bool {
        self.share.is_some_and(|share| share < DECIDED)
    }

    pub(super) fn check(self) -> Option<Check> {
        let share = self.share?;
        let percent = 100.0 * share.clamp(0.0, 1.0);
        let fault = (share < NEARLY_DECIDED).then(|| {
            format!(
                "the evidence all but decides the dose, and leaves {percent:.1}% of its variance: if that rest is the \
                 error of the dose's model, and not chance, it tells nothing of the effect"
            )
        });
        let otherwise = format!("the evidence leaves {percent:.0}% of the dose's variance");
        Some(Check::of(CheckName::DoseVariation, fault, &otherwise))
    }
}
