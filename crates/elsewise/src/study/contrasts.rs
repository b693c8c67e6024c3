//! Which effects a study gives: the one that was asked for, or else the usual ones of each action.

use super::estimation::Estimation;
use crate::data::{ActionVariable, Change, Dataset, Step};
use crate::error::{Result, refuse};
use crate::numeric::summary::{robust_centre_and_spread, sorted};

/// As many as an action may have treatments.
const MOST_EFFECTS: usize = 256;
/// A step of a dose is at most this share of the doses' standard deviation. A longer one would take many units to
/// doses that their like never got.
const LONGEST_STEP: f64 = 0.5;

/// Some actions, each against the same one.
pub(super) struct Contrasts {
    pub from: Change,
    pub others: Vec<Change>,
    /// The control's label, if they are treatments against it.
    pub control: Option<String>,
    /// For the slope of a dose, the step that it is measured on.
    pub step: Option<f64>,
}

impl Contrasts {
    pub(super) fn of(data: &Dataset, estimation: &Estimation) -> Result<Vec<Self>> {
        let Estimation { ends, control, averaging, .. } = estimation;
        if ends.from.is_empty() {
            return Self::usual(data, control.as_deref(), averaging.ratio);
        }
        let encoding = &data.encoding;
        let from = encoding.end(&ends.from)?;
        let others = encoding.grid(&ends.to)?;
        if others.len() > MOST_EFFECTS {
            refuse!(
                "a study gives at most {MOST_EFFECTS} effects: give fewer values `to` go to, or ask for a curve"
            );
        }
        if others.iter().any(|to| to.setting(encoding) == from.setting(encoding)) {
            refuse!("`from` and `to` are the same action, so there is no effect: set different ones");
        }
        Ok(vec![Self { from, others, control: None, step: None }])
    }

    /// The two ends of each.
    pub(super) fn pairs(&self) -> impl Iterator<Item = [Change; 2]> {
        self.others.iter().map(|to| [self.from.clone(), to.clone()])
    }

    /// For each action column, its treatments against the control, or one unit more of its dose. A named control is
    /// the first column's.
    fn usual(data: &Dataset, control: Option<&str>, is_ratio: bool) -> Result<Vec<Self>> {
        let encoding = &data.encoding;
        let actions = &encoding.actions[..encoding.actions.len() - encoding.context_columns];
        let of_action = |(column, action): (usize, &ActionVariable)| {
            let control = control.filter(|_| column == 0);
            match action.discrete || control.is_some() {
                true => Self::of_treatments(column, action, control),
                false => Ok(Self::of_a_dose(column, if is_ratio { 1.0 } else { step(data, column) })),
            }
        };
        actions.iter().enumerate().map(of_action).collect()
    }

    fn of_treatments(column: usize, action: &ActionVariable, control: Option<&str>) -> Result<Self> {
        let control = action.control(control)?;
        let to = |value: f64| Change::default().and(column, Step::To(value));
        let others =
            action.classes.iter().filter(|&&value| value != control).map(|&value| to(value)).collect();
        Ok(Self { from: to(control), others, control: Some(action.text(control)), step: None })
    }

    fn of_a_dose(column: usize, step: f64) -> Self {
        let by = |shift: f64| Change::default().and(column, Step::By(shift));
        Self { from: by(0.0), others: vec![by(step)], control: None, step: Some(step) }
    }
}

/// One unit, or the largest power of ten that is short beside the doses' spread. It reads no outcome.
fn step(data: &Dataset, column: usize) -> f64 {
    let doses = sorted((0..data.len()).map(|row| data.action(row)[column]).collect());
    if doses.iter().all(|dose| dose.fract() == 0.0) {
        return 1.0;
    }
    let longest = LONGEST_STEP * robust_centre_and_spread(&doses).1;
    format!("1e{}", longest.log10().floor().min(0.0)).parse().unwrap_or(1.0)
}
