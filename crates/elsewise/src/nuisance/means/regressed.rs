//! The mean of any column given the evidence, for the designs that need more than the outcome's.

use super::blend::Blend;
use crate::crossfit::{Holdout, Plan};
use crate::data::{Folds, Prepared};
use crate::error::Result;
use crate::notes::Notes;
use crate::numeric::Key;
use crate::numeric::summary::weighted_mean;
use crate::runtime::Runtime;
use crate::settings::{Roles, Settings};
use crate::table::{Column, Table};

/// With fewer rows, a learner would do no better than their mean.
const FEWEST_ROWS: usize = 30;
/// These means only cut noise or correct a line, and are settled by so many rows.
const MOST_ROWS: usize = 10_000;
const FOLDS: usize = 5;
/// No table has columns of these names.
const TARGET: &str = "\0target";
const WEIGHT: &str = "\0weight";
const CLUSTER: &str = "\0cluster";

/// Some rows to learn from.
pub(crate) struct Regressor<'a> {
    /// All its columns are evidence.
    pub evidence: Table,
    pub weights: &'a [f64],
    /// Rows of one cluster are held out together.
    pub clusters: &'a [u32],
    pub seed: u64,
    pub runtime: &'a Runtime,
}

impl Regressor<'_> {
    /// A mean for every row, which never read that row's own target. Rows whose target is NaN teach nothing.
    pub(crate) fn means(&self, targets: &[f64]) -> Result<Vec<f64>> {
        let known = Vec::from_iter((0..targets.len()).filter(|&row| !targets[row].is_nan()));
        let constant =
            vec![weighted_mean(known.iter().map(|&row| (targets[row], self.weights[row]))); targets.len()];
        let varies = |rows: &[usize]| rows.iter().any(|&row| targets[row] != targets[rows[0]]);
        let share = MOST_ROWS as f64 / known.len() as f64;
        let is_taken = |&row: &usize| Key(self.seed).with(row as u64).0 as f64 <= share * u64::MAX as f64;
        let taught = Vec::from_iter(known.into_iter().filter(is_taken));
        if self.evidence.names().is_empty() || taught.len() < FEWEST_ROWS || !varies(&taught) {
            return Ok(constant);
        }

        let table = self.lesson(targets, &taught)?;
        let roles = Roles {
            evidence: Some(self.evidence.names().to_vec()),
            weight: Some(WEIGHT.into()),
            cluster: Some(CLUSTER.into()),
            ..Roles::new(TARGET, &[])
        };
        let untold = &mut Notes::default();
        let Prepared { data, .. } = &Prepared::new(&table, &roles, &Settings::default(), false, untold)?;
        let folds = &Folds::new(data, FOLDS, self.seed, false, untold);
        if folds.len() < 2 {
            return Ok(constant);
        }
        let unobserved = self.runtime.unobserved();
        let plan =
            Plan { data, folds, holdout: Holdout::EachFold, seed: self.seed, meter: &unobserved.meter(0) };
        let scale = data.outcome_scale;
        let held_out = plan.held_out();
        let standardised =
            Vec::from_iter(held_out.positions.iter().map(|&at| scale.latent(data.outcomes[at])));
        let blend = Blend::fit(&plan, &held_out, &standardised, scale)?;

        let mut of_rows = vec![None; targets.len()];
        held_out.positions.iter().zip(held_out.folds).for_each(|(&at, fold)| of_rows[taught[at]] = fold);
        let rows =
            data.encoding.encode_evidence(&self.evidence, &Vec::from_iter(0..targets.len()), untold)?;
        Ok(blend.means(&rows, &of_rows).into_iter().map(|mean| scale.centre + scale.spread * mean).collect())
    }

    fn lesson(&self, targets: &[f64], rows: &[usize]) -> Result<Table> {
        let numbers = |values: &[f64]| Column::Numbers(rows.iter().map(|&row| values[row]).collect());
        let clusters = Column::Integers(rows.iter().map(|&row| self.clusters[row].into()).collect());
        let names = self.evidence.names().iter().map(String::as_str);
        let evidence = names.zip(self.evidence.columns().iter().map(|column| column.take(rows)));
        Table::new(evidence.chain([
            (TARGET, numbers(targets)),
            (WEIGHT, numbers(self.weights)),
            (CLUSTER, clusters),
        ]))
    }
}
