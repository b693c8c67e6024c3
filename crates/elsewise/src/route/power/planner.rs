//! The size for an effect, the effect for a size, and the placebos that tell what the evidence saves.

use super::past::{FEWEST_IN_AN_ARM, Past};
use crate::error::{Error, Result, refuse};
use crate::inference::Look;
use crate::notes::{Note, NoteKind, Notes, Severity};
use crate::nuisance::MOST_LEARNING_ROWS;
use crate::numeric::{Key, rounded, student_quantile};
use crate::route::estimate;
use crate::runtime::Runtime;
use crate::settings::{Estimator, Roles, Settings};
use crate::study::Estimation;
use crate::table::{Column, Table};

/// The placebos hold about so many rows in all, within these numbers of them.
const PLACEBO_ROWS: usize = 20_000;
const PLACEBOS: (usize, usize) = (2, 24);
/// No experiment has more rows.
const MOST_ROWS: f64 = 1e13;
/// No table has a column of this name.
pub(super) const ARM: &str = "\0arm";

pub(super) struct Planner<'a> {
    pub table: &'a Table,
    pub roles: Roles,
    pub settings: &'a Settings,
    pub runtime: &'a Runtime,
    pub past: Past,
    /// Of the control, and of the smallest other arm.
    pub shares: [f64; 2],
    pub level: f64,
    pub power: f64,
    pub is_sequential: bool,
}

impl Planner<'_> {
    /// By the normal approximation to the noncentral t law, with Welch's degrees of freedom.
    fn detectable(&self, rows: f64, effect: f64, kept: f64) -> f64 {
        let groups = self.shares.map(|share| (share * rows / self.past.rows_a_group()).max(2.0));
        // A chance that moves has another variance.
        let spread = |chance: f64| (chance * (1.0 - chance)).max(0.0);
        let moved =
            if self.past.is_binary { spread(self.past.mean + effect) / spread(self.past.mean) } else { 1.0 };
        let parts = [1.0 / groups[0], moved / groups[1]];
        let freedom = (parts[0] + parts[1]).powi(2)
            / (parts[0].powi(2) / (groups[0] - 1.0) + parts[1].powi(2) / (groups[1] - 1.0));
        let level =
            if self.is_sequential { Look { units: rows }.usual_level(self.level) } else { self.level };
        let reach = student_quantile(0.5 + 0.5 * level, freedom.min(1e4))
            + student_quantile(self.power, freedom.min(1e4));
        reach * (kept * self.past.variance / self.past.rows_a_group() * (parts[0] + parts[1])).sqrt()
    }

    pub(super) fn fewest_rows(&self) -> f64 {
        FEWEST_IN_AN_ARM * self.past.rows_a_group() / self.shares[0].min(self.shares[1])
    }

    pub(super) fn rows_for(&self, effect: f64, kept: f64) -> Result<f64> {
        let mut short = self.fewest_rows();
        let mut enough = MOST_ROWS;
        if self.detectable(enough, effect, kept) > effect.abs() {
            refuse!("an `effect` of {effect} would take over {MOST_ROWS:e} rows: check its unit");
        }
        while enough - short > 0.01 {
            let middle = 0.5 * (short + enough);
            *if self.detectable(middle, effect, kept) <= effect.abs() { &mut enough } else { &mut short } =
                middle;
        }
        Ok(self.past.rows_a_group() * ((enough - 0.01) / self.past.rows_a_group()).ceil())
    }

    /// A rise, unless that would take a chance beyond 1.
    pub(super) fn effect_for(&self, rows: f64, kept: f64) -> Result<f64> {
        let of_sign = |sign: f64| {
            (0..32).fold(0.0, |effect, _| 0.5 * (effect + sign * self.detectable(rows, effect, kept)))
        };
        let Some(effect) = [1.0, -1.0].map(of_sign).into_iter().find(|&effect| self.past.allows(effect))
        else {
            refuse!(
                "{rows} `rows` are too few to detect any change in a chance of {}: plan more",
                rounded(self.past.mean)
            );
        };
        Ok(effect)
    }

    /// Some groups at random, dealt to two arms.
    fn placebo(&self, groups: usize, number: usize) -> Table {
        let mut order = Vec::from_iter(&self.past.groups);
        Key(self.settings.seed).with(number as u64).stream().shuffle(&mut order);
        let share = self.shares[1] / (self.shares[0] + self.shares[1]);
        let treated = (share * groups as f64)
            .clamp(FEWEST_IN_AN_ARM, groups as f64 - FEWEST_IN_AN_ARM)
            .round() as usize;
        let dealt = order[..groups]
            .iter()
            .enumerate()
            .flat_map(|(at, rows)| rows.iter().map(move |&row| (row, f64::from(at < treated))));
        let mut dealt = Vec::from_iter(dealt);
        dealt.sort_by_key(|(row, _)| *row);
        let (rows, arms): (Vec<usize>, Vec<f64>) = dealt.into_iter().unzip();
        self.table.excerpt(&rows).with_column(ARM, Column::Numbers(arms))
    }

    /// The share of the variance that the estimator leaves in an experiment of so many rows.
    pub(super) fn kept(&self, rows: f64, notes: &mut Notes) -> Result<f64> {
        let compared = (rows * (self.shares[0] + self.shares[1])).min(MOST_LEARNING_ROWS as f64);
        let groups = ((compared / self.past.rows_a_group()) as usize)
            .clamp(2 * FEWEST_IN_AN_ARM as usize, self.past.groups.len());
        let count = (PLACEBO_ROWS / (groups as f64 * self.past.rows_a_group()) as usize)
            .clamp(PLACEBOS.0, PLACEBOS.1);
        let mut variances = [0.0; 2];
        let mut failure = None;
        for number in 0..count {
            let study = match estimate(
                &self.placebo(groups, number),
                &self.roles,
                self.settings,
                &Estimation::default(),
                self.runtime,
            ) {
                Ok(study) => study,
                // A small placebo may have no event.
                Err(error @ Error::Input(_)) => {
                    failure = Some(error);
                    continue;
                }
                Err(error) => return Err(error),
            };
            let is_of_the_table = |note: &&Note| {
                note.severity == Severity::Info
                    && note.kind == NoteKind::Guess
                    && !note.to_string().contains(ARM)
            };
            if number == 0 {
                *notes = study.warnings.iter().filter(is_of_the_table).cloned().collect();
            }
            let plain = study.others.iter().find(|other| other.estimator == Estimator::Difference);
            if let (Some(own), Some(plain)) =
                (study.averages[0].standard_error, plain.and_then(|plain| plain.standard_error))
            {
                variances = [variances[0] + own * own, variances[1] + plain * plain];
            }
        }
        match failure {
            _ if variances[1] > 0.0 => Ok(variances[0] / variances[1]),
            Some(error) if groups == self.past.groups.len() => Err(error),
            _ => Ok(1.0),
        }
    }
}
