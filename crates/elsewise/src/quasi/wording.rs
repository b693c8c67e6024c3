//! What is compared, and how a quasi-experiment's figures become averages and sentences.

use super::records::Records;
use crate::average::{AverageEffect, Method};
use crate::data::{ActionVariable, labels_of};
use crate::diagnostic::{Check, CheckName, Checks};
use crate::error::{Result, refuse};
use crate::inference::{Figure, Ratio};
use crate::notes::Notes;
use crate::settings::{ColumnValues, Confidence, Estimator};
use crate::study::{Study, independence};
use crate::table::find_name;

/// The two actions of an effect.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Contrast {
    Treatments {
        control: f64,
        treatment: f64,
    },
    /// One unit more.
    Dose,
}

/// The treatment that one end of an effect sets.
fn treatment_at(action: &ActionVariable, end: &[ColumnValues]) -> Result<f64> {
    let name = action.name();
    if let [ColumnValues(column, values)] = end
        && let [value] = &values[..]
        && find_name(&[name.into()], column).is_ok()
        && action.discrete
        && let Ok(value) = action.parse(value)
        && action.classes.contains(&value)
    {
        return Ok(value);
    }
    refuse!(
        "under this design, `from` and `to` each name one treatment that '{name}' has: leave them out, or name those"
    )
}

impl Contrast {
    /// The two treatments that were asked for, or else each against the control.
    pub(super) fn of_treatments(Records { call, action, .. }: &Records) -> Result<Vec<Self>> {
        let ends = &call.estimation.ends;
        if !ends.from.is_empty() {
            let (control, treatment) = (treatment_at(action, &ends.from)?, treatment_at(action, &ends.to)?);
            if control == treatment {
                refuse!("`from` and `to` are the same action, so there is no effect: set different ones");
            }
            return Ok(vec![Self::Treatments { control, treatment }]);
        }
        Ok(Self::against(action, action.control(call.estimation.control.as_deref())?))
    }

    /// Each other treatment against this one.
    pub(super) fn against(action: &ActionVariable, control: f64) -> Vec<Self> {
        let others = action.classes.iter().filter(|&&treatment| treatment != control);
        others.map(|&treatment| Self::Treatments { control, treatment }).collect()
    }

    /// For a design that tells one effect: that of the second of two treatments, or of one unit more of a number.
    pub(super) fn only(records: &Records, design: &str) -> Result<Self> {
        let action = &records.action;
        if action.classes.len() == 2 && action.discrete {
            return Ok(Self::of_treatments(records)?[0]);
        }
        let name = action.name();
        if action.range().is_none() {
            refuse!(
                "{design} tells one effect, and '{name}' has {} treatments: group them into two",
                action.classes.len()
            );
        }
        let estimation = records.call.estimation;
        let numbers = [&estimation.ends.from, &estimation.ends.to]
            .map(|end| action.parse(end.first()?.1.first()?).ok());
        let is_one_more = matches!(numbers, [Some(from), Some(to)] if to - from == 1.0);
        if estimation.control.is_some() || !(estimation.ends.from.is_empty() || is_one_more) {
            refuse!(
                "{design} tells the effect of one unit more of '{name}': leave out `from`, `to` and `control`"
            );
        }
        Ok(Self::Dose)
    }

    /// How much of the action a value is.
    pub(super) fn amount(self, value: f64) -> f64 {
        match self {
            Self::Treatments { treatment, .. } => f64::from(value == treatment),
            Self::Dose => value,
        }
    }

    /// Its average, with no figure yet.
    pub(super) fn unjudged(self, records: &Records, estimator: Estimator, method: Method) -> AverageEffect {
        let action = &records.action;
        let [from, to] = match self {
            Self::Treatments { control, treatment } => [control, treatment].map(|value| action.text(value)),
            Self::Dose => ["own", "own+1"].map(String::from),
        };
        let typed = |value: String| vec![ColumnValues(action.name().into(), vec![value]).to_string()];
        AverageEffect {
            outcome: records.roles.outcome.clone(),
            from: typed(from),
            to: typed(to),
            units: records.len(),
            estimator,
            method,
            ..AverageEffect::blank(records.call.confidence())
        }
    }

    /// A study with no averages yet. `whom` goes on from "The average effect on the outcome", and `assumed` is the
    /// design's own assumptions.
    pub(super) fn study(
        self,
        records: &Records,
        design: &'static str,
        whom: &str,
        assumed: Vec<String>,
        notes: Notes,
    ) -> Study {
        let Records { call, roles, action, .. } = records;
        let name = &roles.outcome;
        let outcome =
            labels_of(name, &call.table.spellings).map_or(name.clone(), |[_, one]| format!("{name} = {one}"));
        let measure = if call.estimation.averaging.ratio {
            "The ratio of the means of"
        } else {
            "The average effect on"
        };
        let weighted = roles.weight.as_ref().map_or(String::new(), |name| format!(", weighted by {name}"));
        let mut study = Study::of(design, format!("{measure} {outcome}, {whom}{weighted}."), name, notes);
        study.assumptions = assumed;
        study.assumptions.extend(
            (!records.evidence().is_empty()).then(|| "The action changed none of the evidence.".into()),
        );
        study.assumptions.push(independence(roles));
        if let (Self::Treatments { control, .. }, true) = (self, call.estimation.ends.from.is_empty()) {
            study.control = Some(action.text(control));
        }
        study
    }
}

/// An estimator's figure, if it has an interval, and its estimate whether or not.
#[derive(Debug, Clone, Copy)]
pub(super) struct Found {
    pub estimate: f64,
    pub figure: Option<Figure>,
}

impl Found {
    pub(super) const NOTHING: Self = Self { estimate: f64::NAN, figure: None };

    pub(super) fn of(figure: Figure) -> Self {
        let is_finite = figure.measured.standard_error.is_finite() && figure.measured.estimate.is_finite();
        Self { estimate: figure.measured.estimate, figure: is_finite.then_some(figure) }
    }

    pub(super) fn of_a_ratio(ratio: &Ratio, confidence: &Confidence) -> Self {
        Self { estimate: ratio.estimate(), figure: ratio.figure(confidence) }
    }

    /// The average as the checks leave it.
    pub(super) fn judged(self, unjudged: AverageEffect, checks: &Checks, records: &Records) -> AverageEffect {
        let mut checks = checks.clone();
        if self.figure.is_none() && checks.objections().next().is_none() {
            checks.add(Check::failed(
                CheckName::SampleSize,
                "too few units to measure this effect or to give it an interval",
            ));
        }
        let mut average = AverageEffect { modelled: self.estimate, ..unjudged };
        average.judge(self.figure, &checks, records.call.confidence());
        average
    }
}

/// An average among the other estimators, where it tells nothing of its own.
pub(super) fn beside(average: AverageEffect) -> AverageEffect {
    AverageEffect { warnings: Notes::default(), ..average }
}

/// Whether some `cause` clearly moves the action. If it does not, the effect's interval has no ends.
pub(super) fn strength(ratio: &Ratio, cause: &str, records: &Records) -> Check {
    let confidence = records.call.confidence();
    let moved = ratio.denominator(confidence).measured;
    let action = records.action.name();
    let fault = ratio.figure(confidence).is_none().then(|| {
        format!(
            "{cause} is not clearly seen to move '{action}', which changes by {moved}, so the effect's interval is unbounded. That \
             needs more rows, or a stronger instrument"
        )
    });
    Check::of(CheckName::WeakInstrument, fault, &format!("{cause} moves '{action}' by {moved}"))
}
