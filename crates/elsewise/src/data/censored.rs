//! Outcomes that are only known to lie beyond their value.

use super::cells;
use crate::error::{Error, Result, refuse};
use crate::settings::Roles;
use crate::table::Table;

/// One outcome as a score takes it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scored {
    pub value: f64,
    pub is_censored: bool,
    /// For scores that need the value itself: where it is cut, and how many rows it stands for.
    pub horizon: Option<f64>,
    pub weight: f64,
    /// How many units of the population its row stands for.
    pub row_weight: f64,
}

impl Scored {
    pub(crate) fn cut(&self) -> f64 {
        self.value.min(self.horizon.unwrap_or(self.value))
    }

    /// A number whose mean is that of the cut outcome: the prediction, plus the weighted error.
    pub(crate) fn stand_in(&self, predicted: f64) -> f64 {
        self.cut() + (self.weight - 1.0) * (self.cut() - predicted)
    }
}

/// Some rows' outcomes.
#[derive(Debug, Clone, Default)]
pub(crate) struct Outcomes {
    pub values: Vec<f64>,
    /// Empty if the study has no censoring.
    pub censored: Vec<bool>,
    /// Empty if all rows count alike.
    pub weights: Vec<f64>,
}

impl Outcomes {
    pub(crate) fn is_censored(&self, at: usize) -> bool {
        self.censored.get(at) == Some(&true)
    }

    pub(crate) fn weight(&self, at: usize) -> f64 {
        // A blank weight is none.
        self.weights.get(at).map_or(1.0, |weight| weight.max(0.0))
    }

    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let censored = rows.iter().filter_map(|&row| self.censored.get(row).copied()).collect();
        let weights = rows.iter().filter_map(|&row| self.weights.get(row).copied()).collect();
        Self { values: rows.iter().map(|&row| self.values[row]).collect(), censored, weights }
    }

    /// Kaplan and Meier's chance of lasting beyond each time at which a row ends: by an event, or else by censoring. Events
    /// at one time come before its censorings.
    pub(crate) fn survival(&self, of_censoring: bool) -> Vec<(f64, f64)> {
        let mut order = Vec::from_iter(0..self.values.len());
        order.sort_by(|&a, &b| self.values[a].total_cmp(&self.values[b]));
        let mut at_risk: f64 = order.iter().map(|&at| self.weight(at)).sum();
        let mut chance = 1.0;
        let step = |tied: &[usize]| {
            let [events, censored] = [false, true].map(|is_censored| {
                let alike = tied.iter().filter(|&&at| self.is_censored(at) == is_censored);
                alike.map(|&at| self.weight(at)).sum::<f64>()
            });
            let (ended, exposed) =
                if of_censoring { (censored, at_risk - events) } else { (events, at_risk) };
            chance *= 1.0 - ended / exposed.max(ended).max(f64::MIN_POSITIVE);
            at_risk -= events + censored;
            (self.values[tied[0]], chance)
        };
        order.chunk_by(|&a, &b| self.values[a] == self.values[b]).map(step).collect()
    }

    /// A weight is the inverse of the chance that such a value is seen once it is cut at the horizon, or zero if it was not
    /// (Graf and others, 1999).
    pub(crate) fn scored(&self, horizon: Option<f64>) -> Vec<Scored> {
        let followed = if self.censored.is_empty() { Vec::new() } else { self.survival(true) };
        let scored = |(at, &value): (usize, &f64)| {
            let one = Scored {
                value,
                is_censored: self.is_censored(at),
                horizon,
                weight: 1.0,
                row_weight: self.weight(at),
            };
            let before = followed[..followed.partition_point(|step| step.0 < one.cut())].last();
            let is_known = !one.is_censored || Some(value) >= horizon;
            Scored { weight: f64::from(is_known) / before.map_or(1.0, |step| step.1), ..one }
        };
        self.values.iter().enumerate().map(scored).collect()
    }
}

/// The outcome column. A row whose flag is blank has a blank outcome.
pub(crate) fn read_censored(table: &Table, roles: &Roles) -> Result<Outcomes> {
    let mut outcomes =
        Outcomes { values: cells::numbers(table, &roles.outcome)?.into_owned(), ..Outcomes::default() };
    let Some(name) = &roles.observed else { return Ok(outcomes) };
    table
        .column(name)
        .map_err(|cause| Error::Input(format!("a censored outcome needs its flag, but {cause}")))?;
    for (row, &flag) in cells::numbers(table, name)?.iter().enumerate() {
        if !(flag == 0.0 || flag == 1.0 || flag.is_nan()) {
            refuse!(
                "row {}, column '{name}': `observed` is 1 where the outcome was seen and 0 where it was censored, not {flag}. If it \
                 holds several causes, name one with `cause`",
                table.row_number(row)
            );
        }
        outcomes.values[row] += 0.0 * flag;
        outcomes.censored.push(flag == 0.0);
    }
    Ok(outcomes)
}
