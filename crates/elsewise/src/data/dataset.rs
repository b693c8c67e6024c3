//! The records that learners read: evidence, action and outcome, with each row's weight, unit and cluster.

use std::collections::BTreeMap;

use super::{DesignColumns, Encoding, Outcomes, Rows, fingerprint, learn_scale, read_censored, unit_keys};
use crate::distribution::{Observation, OutcomeScale};
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::Key;
use crate::numeric::summary::{extremes, mean};
use crate::settings::{OutcomeType, Roles, Settings};
use crate::table::Table;

/// In training, a known propensity makes no row count for more than this many.
const HEAVIEST_INVERSE_PROPENSITY: f64 = 10.0;
/// Whole times beyond this are taken to be continuous.
const LONGEST_COUNTED_TIME: f64 = 60.0;
/// Of each action column. More treatments would each have too few rows to show a habit.
const MOST_CONTRASTS: usize = 8;

/// The rows of a table that have an outcome, every action and a positive weight.
pub(crate) struct CompleteRows<'t> {
    pub table: &'t Table,
    roles: &'t Roles,
    pub rows: Vec<usize>,
    pub outcomes: Vec<f64>,
    /// For each of those. Empty if the study has no censoring.
    pub censored: Vec<bool>,
    /// The rows that the design holds, but whose outcome is blank.
    pub lost: Vec<usize>,
    pub design: DesignColumns,
}

/// Complete records as numbers.
pub(crate) struct Dataset {
    pub encoding: Encoding,
    pub outcome_scale: OutcomeScale,
    /// The evidence and the action.
    pub rows: Rows,
    /// The actions' own values, one row after another.
    actions: Vec<f64>,
    pub outcomes: Vec<f64>,
    /// Empty if the study has no censoring.
    pub censored: Vec<bool>,
    /// What each outcome says of the latent value. A count, a bound or a censored value gives an interval.
    pub observations: Vec<Observation>,
    /// With a mean of one. Known propensities are in them, so that the weighted rows are a randomised trial.
    pub weights: Vec<f32>,
    /// Each row's id, or nothing if the table has none.
    pub units: Vec<Option<Key>>,
    /// Each row's cluster, or nothing.
    pub clusters: Vec<Option<Key>>,
    /// For each column of fixed effects, each row's level.
    pub levels: Vec<Vec<Key>>,
}

/// Some rows of a dataset.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub data: &'a Dataset,
    pub rows: &'a [u32],
}

impl<'t> CompleteRows<'t> {
    pub(crate) fn find(table: &'t Table, roles: &'t Roles, notes: &mut Notes) -> Result<Self> {
        let all = read_censored(table, roles)?;
        let outcomes = &all.values;
        let (design, mut rows) = (DesignColumns::read(table, roles)?, Vec::from_iter(0..table.rows()));
        let mut leave_out = |unusable: &dyn Fn(usize) -> bool, why: String| {
            let before = rows.len();
            rows.retain(|&row| !unusable(row));
            notes.add(Note::on_rows(
                NoteKind::RowsLeftOut,
                before - rows.len(),
                format!("left out for {why}"),
            ));
        };
        leave_out(&|row| outcomes[row].is_nan(), format!("a blank outcome '{}'", roles.outcome));
        for name in roles.actions.iter().chain(&roles.context) {
            let column = table.column(name)?;
            leave_out(&|row| column.is_blank(row), format!("a blank action '{name}'"));
        }
        if let Some(name) = &roles.weight {
            table.column(name)?;
            if let Some(row) = design.weights.iter().position(|weight| weight.is_nan()) {
                refuse!(
                    "row {}, column '{name}': a weight must be a number of at least zero",
                    table.row_number(row)
                );
            }
            leave_out(&|row| design.weights[row] == 0.0, "a weight of zero".into());
        }
        for name in roles.within.iter().chain(roles.propensity_column()) {
            let column = table.column(name)?;
            leave_out(&|row| column.is_blank(row), format!("a blank '{name}'"));
        }
        let Outcomes { values, censored, .. } = all.take(&rows);
        Ok(Self {
            table,
            roles,
            outcomes: values,
            censored,
            lost: (0..table.rows()).filter(|&row| outcomes[row].is_nan() && design.holds(row)).collect(),
            design,
            rows,
        })
    }

    /// Each row's level in a column, of which a blank is one.
    pub(crate) fn keys(&self, name: &str) -> Result<Vec<Key>> {
        let keys = unit_keys(Some(self.table.column(name)?), &self.rows);
        Ok(keys.into_iter().map(|key| key.unwrap_or(Key(0))).collect())
    }

    /// The number that the user knows the row at this position by.
    pub(crate) fn row_number(&self, position: usize) -> usize {
        self.table.row_number(self.rows[position])
    }

    pub(crate) fn seen(&self) -> Outcomes {
        Outcomes { values: self.outcomes.clone(), censored: self.censored.clone(), weights: Vec::new() }
    }

    /// The outcome's type, bounds and scale. The end of a study heaps times up, but is no bound.
    pub(crate) fn scale(&self, settings: &Settings, notes: &mut Notes) -> Result<OutcomeScale> {
        let (name, mut settings) = (&self.roles.outcome, settings.clone());
        if let Some(flag) = &self.roles.observed {
            if !self.censored.contains(&false) {
                refuse!("'{flag}' is 0 in every row, so no outcome was seen: `observed` is 1 for an event");
            }
            let (least, greatest) = extremes(self.outcomes.iter().copied());
            let are_steps =
                greatest <= LONGEST_COUNTED_TIME && self.outcomes.iter().all(|y| y.fract() == 0.0);
            if settings.outcome_type == Some(OutcomeType::Binary)
                || (are_steps && (least, greatest) == (0.0, 1.0))
            {
                refuse!(
                    "'{name}' is 0 or 1, so it cannot be censored: name the time as the outcome, and its flag as `observed`"
                );
            }
            settings.outcome_type.get_or_insert(if are_steps {
                OutcomeType::Count
            } else {
                OutcomeType::Continuous
            });
            settings
                .bounds
                .get_or_insert(((least >= 0.0 && settings.contract.is_none()).then_some(0.0), None));
            let text =
                format!("are censored, by '{flag}': their '{name}' is only known to lie beyond its value");
            notes.add(Note::on_rows(
                NoteKind::Explanation,
                self.censored.iter().filter(|&&one| one).count(),
                text,
            ));
        }
        learn_scale(name, &self.outcomes, |at| self.row_number(at), &settings, notes)
    }

    pub(crate) fn encode(
        &self,
        encoding: Encoding,
        outcome_scale: OutcomeScale,
        notes: &mut Notes,
    ) -> Result<Dataset> {
        self.dataset(&self.rows, self.seen(), encoding, outcome_scale, notes)
    }

    /// Some of the complete rows of `data`, and then about as large a part of the lost ones that have a known
    /// action. The outcome is whether the outcome was seen.
    pub(crate) fn encode_losses(&self, data: &Dataset, complete: &[u32]) -> Result<Dataset> {
        let actions = data.encoding.read_actions(self.table, &self.lost)?;
        let is_known = |(at, _): &(usize, &usize)| {
            data.encoding.action_of(&actions, *at).iter().all(|one| !one.is_nan())
        };
        let share = complete.len() as f64 / data.len() as f64;
        let is_taken = |row: &usize| Key(0).with(*row as u64).0 as f64 <= share * u64::MAX as f64;
        let lost = self.lost.iter().enumerate().filter(is_known).map(|(_, &row)| row).filter(is_taken);
        let rows: Vec<usize> = complete.iter().map(|&at| self.rows[at as usize]).chain(lost).collect();
        let seen = Outcomes {
            values: (0..rows.len()).map(|at| f64::from(at < complete.len())).collect(),
            ..Outcomes::default()
        };
        self.dataset(&rows, seen, data.encoding.clone(), data.outcome_scale, &mut Notes::default())
    }

    fn dataset(
        &self,
        taken: &[usize],
        outcomes: Outcomes,
        encoding: Encoding,
        outcome_scale: OutcomeScale,
        notes: &mut Notes,
    ) -> Result<Dataset> {
        let (design, (rows, actions)) = (&self.design, encoding.encode(self.table, taken, notes)?);
        let ids = self.roles.id.as_ref().and_then(|name| self.table.column(name).ok());
        let weight = |(at, &row): (usize, &usize)| {
            let inverse = design.chances.get(row).map_or(1.0, |chance| {
                let action = &encoding.actions[0];
                action.class_shares[action.class(encoding.action_of(&actions, at)[0])] / chance
            });
            design.weight(row) * inverse.min(HEAVIEST_INVERSE_PROPENSITY)
        };
        let weights: Vec<f64> = taken.iter().enumerate().map(weight).collect();
        let average = mean(&weights);
        Ok(Dataset {
            encoding,
            outcome_scale,
            rows,
            actions,
            observations: (0..taken.len())
                .map(|at| outcome_scale.observe_if(outcomes.values[at], outcomes.is_censored(at)))
                .collect(),
            outcomes: outcomes.values,
            censored: outcomes.censored,
            weights: weights.iter().map(|weight| ((weight / average) as f32).max(1e-12)).collect(),
            units: unit_keys(ids, taken),
            levels: design
                .levels
                .iter()
                .map(|levels| taken.iter().filter_map(|&row| levels[row]).collect())
                .collect(),
            clusters: taken.iter().filter_map(|&row| design.clusters.get(row).copied()).collect(),
        })
    }
}

impl Dataset {
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// The given rows, in the given order.
    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        fn some<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().filter_map(|&row| all.get(row).copied()).collect()
        }
        Self {
            encoding: self.encoding.clone(),
            outcome_scale: self.outcome_scale,
            rows: self.rows.take(rows),
            actions: rows.iter().flat_map(|&row| self.action(row)).copied().collect(),
            outcomes: some(&self.outcomes, rows),
            censored: some(&self.censored, rows),
            observations: some(&self.observations, rows),
            weights: some(&self.weights, rows),
            units: some(&self.units, rows),
            clusters: some(&self.clusters, rows),
            levels: self.levels.iter().map(|levels| some(levels, rows)).collect(),
        }
    }

    pub(crate) fn action(&self, row: usize) -> &[f64] {
        self.encoding.action_of(&self.actions, row)
    }

    /// The actions as numbers, with one for each row: a dose as it is, and an indicator for each treatment but the first.
    /// Each comes after its column's position.
    pub(crate) fn action_contrasts(&self) -> impl Iterator<Item = (usize, Vec<f64>)> {
        self.encoding.actions.iter().enumerate().flat_map(move |(column, action)| {
            let treatments = match action.range() {
                Some(_) => vec![None],
                None => action.classes.iter().skip(1).take(MOST_CONTRASTS).copied().map(Some).collect(),
            };
            treatments.into_iter().map(move |treatment| {
                let taken = (0..self.len()).map(|row| self.action(row)[column]);
                let values = taken.map(|taken| treatment.map_or(taken, |one| f64::from(taken == one)));
                (column, values.collect())
            })
        })
    }

    pub(crate) fn unit(&self, row: usize) -> Option<Key> {
        *self.units.get(row)?
    }

    /// What the row shares its errors with: its cluster, its unit, or else itself.
    pub(crate) fn error_group(&self, row: usize) -> Key {
        self.clusters.get(row).copied().flatten().or(self.unit(row)).unwrap_or(Key(row as u64))
    }

    /// How many rows say as much about the mean of `value` as one would if rows were independent.
    pub(crate) fn design_effect(&self, rows: &[usize], value: impl Fn(usize) -> f64) -> f64 {
        let centre = mean(&rows.iter().map(|&row| value(row)).collect::<Vec<_>>());
        let (mut sums, mut squares) = (BTreeMap::<Key, f64>::new(), f64::MIN_POSITIVE);
        for &row in rows {
            *sums.entry(self.error_group(row)).or_default() += value(row) - centre;
            squares += (value(row) - centre).powi(2);
        }
        (sums.values().map(|sum| sum * sum).sum::<f64>() / squares).max(1.0)
    }

    pub(crate) fn fingerprint(&self, row: usize) -> Key {
        fingerprint(&self.encoding, self.rows.row(row), self.unit(row))
    }
}
