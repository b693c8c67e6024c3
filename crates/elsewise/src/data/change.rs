//! What a question does to a unit's own action.

use serde::{Deserialize, Serialize};

use super::encoding::Encoding;

/// The digits that a sum of two f64 numbers keeps for sure.
const SURE_DIGITS: f64 = 14.0;
/// The least f64 has fewer decimals than this before its first digits.
const MOST_DECIMALS: f64 = 320.0;

/// What is done to one column.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    To(f64),
    By(f64),
    ByPercent(f64),
}

/// One point of a grid: what is done to some columns of a unit's own action.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Change(Vec<(usize, Step)>);

impl Change {
    /// Sets the given columns to the given values.
    pub(crate) fn to(values: impl Iterator<Item = (usize, f64)>) -> Self {
        Self(values.map(|(column, value)| (column, Step::To(value))).collect())
    }

    /// The same change, with a step in one more column.
    pub(crate) fn and(&self, column: usize, step: Step) -> Self {
        Self([&self.0[..], &[(column, step)]].concat())
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|(column, _)| *column)
    }

    fn step(&self, column: usize) -> Option<Step> {
        self.0.iter().find(|(at, _)| *at == column).map(|(_, step)| *step)
    }

    /// The value that a column gets whatever it was, if there is one.
    pub(crate) fn fixed(&self, column: usize) -> Option<f64> {
        if let Some(Step::To(value)) = self.step(column) { Some(value) } else { None }
    }

    pub(crate) fn keeps(&self, column: usize) -> bool {
        matches!(self.step(column), None | Some(Step::By(0.0)))
    }

    /// The same change, after which a column is multiplied by `factor`. None if that column is shifted.
    pub(crate) fn scaled(&self, column: usize, factor: f64) -> Option<Self> {
        let scaled = |&(at, step): &(usize, Step)| match step {
            _ if at != column => Some((at, step)),
            Step::To(value) => Some((at, Step::To(factor * value))),
            Step::ByPercent(percent) => Some((at, Step::ByPercent((100.0 + percent) * factor - 100.0))),
            Step::By(shift) => (shift == 0.0).then_some((at, Step::ByPercent(100.0 * factor - 100.0))),
        };
        self.0.iter().map(scaled).collect::<Option<_>>().map(Self)
    }

    pub(crate) fn apply(&self, action: &mut [f64]) {
        for &(column, step) in &self.0 {
            action[column] = step.taken_from(action[column]);
        }
    }

    /// What becomes of a unit's own action.
    pub(crate) fn of(&self, own: &[f64]) -> Vec<f64> {
        let mut action = own.to_vec();
        self.apply(&mut action);
        action
    }

    /// Each column that it names, with [`Self::text`].
    pub(crate) fn setting(&self, encoding: &Encoding) -> Vec<(String, String)> {
        let name = |column: usize| encoding.actions[column].name().to_owned();
        self.columns().map(|column| (name(column), self.text(encoding, column))).collect()
    }

    /// The same as a user would type it, such as `price=5`.
    pub(crate) fn typed(&self, encoding: &Encoding) -> Vec<String> {
        self.setting(encoding).iter().map(|(column, value)| format!("{column}={value}")).collect()
    }

    /// What is done to a column, as a user would type it.
    pub(crate) fn text(&self, encoding: &Encoding, column: usize) -> String {
        match self.step(column) {
            Some(Step::To(value)) => encoding.actions[column].text(value),
            Some(Step::By(shift)) if shift != 0.0 => format!("own{shift:+}"),
            Some(Step::ByPercent(percent)) => format!("own{percent:+}%"),
            _ => "own".into(),
        }
    }
}

impl Step {
    fn taken_from(self, own: f64) -> f64 {
        let shift = match self {
            Self::To(value) => return value,
            Self::By(shift) => shift,
            Self::ByPercent(percent) => own * percent / 100.0,
        };
        if shift == 0.0 {
            return own;
        }
        tidy(own + shift, own.abs().max(shift.abs())).clamp(f64::MIN, f64::MAX)
    }
}

/// Drops the rounding error of arithmetic on numbers of the given size, so that 0.1 + 0.2 is the 0.3 of the table.
pub(super) fn tidy(value: f64, size: f64) -> f64 {
    let decimals = (SURE_DIGITS - size.log10().ceil()).clamp(0.0, MOST_DECIMALS) as usize;
    format!("{value:.decimals$}").parse().unwrap_or(value) + 0.0
}
