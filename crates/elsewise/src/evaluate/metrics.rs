//! How well a model's laws fit the outcomes that were seen.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::GroupScores;
use crate::counterfactual::{Purpose, Questions, Reads, Units};
use crate::data::{CompleteRows, DesignColumns, Outcomes, Scored, cells};
use crate::distribution::{Distribution, rank};
use crate::error::{Result, refuse};
use crate::model::{Coupling, Model};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::rounded;
use crate::runtime::Runtime;
use crate::settings::{Roles, level_in_words};
use crate::table::{Column, Table};

const CALIBRATION_BINS: usize = 20;

/// How one law fared against one outcome.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct RowMetrics {
    pub nll: f64,
    pub crps: f64,
    pub width: f64,
    pub squared_error: Option<f64>,
    pub absolute_error: f64,
    /// The cdf just below the outcome and at it. They differ where the outcome has mass of its own.
    pub rank: (f64, f64),
    /// How many units of the population its row stands for.
    pub weight: f64,
}

impl RowMetrics {
    pub(crate) fn of(law: Distribution, seen: &Scored) -> Self {
        let (nll, rank) = match seen.is_censored {
            true => (-law.log_survival(seen.value), (law.cdf(seen.value), 1.0)),
            false => (-law.log_density(seen.value), (law.chance_below(seen.value), law.cdf(seen.value))),
        };
        let (law, outcome, weight) = (law.cut(seen.horizon), seen.cut(), seen.weight);
        Self {
            nll,
            crps: weight * law.crps(outcome),
            width: law.quantile(0.95) - law.quantile(0.05),
            squared_error: law.mean().map(|mean| weight * (mean - outcome).powi(2)),
            absolute_error: weight * (law.quantile(0.5) - outcome).abs(),
            rank,
            weight: seen.row_weight,
        }
    }

    /// Whether the central 90% interval holds the outcome.
    pub(crate) fn covered(&self) -> f64 {
        rank::covered(self.rank)
    }
}

/// Averages over rows, by their weights. For the scores, lower is better.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Metrics {
    /// The number of outcomes scored.
    pub rows: usize,
    /// The negative log-likelihood, in nats.
    pub nll: f64,
    /// The continuous ranked probability score. For a binary outcome, this is the Brier score.
    pub crps: f64,
    /// The share of outcomes inside the central 90% interval; for counts and at bounds, by the
    /// randomised probability integral transform.
    pub coverage: f64,
    /// The width of that interval.
    pub width: f64,
    /// The root mean squared error of the mean, where the law has one.
    pub rmse: Option<f64>,
    /// The mean absolute error of the median.
    pub mae: f64,
    /// The share of outcomes in each twentieth of their laws. Calibrated laws give 0.05 in each.
    pub calibration: Vec<f64>,
}

impl Metrics {
    pub(crate) fn average(scores: &[RowMetrics]) -> Self {
        let total: f64 = scores.iter().map(|score| score.weight).sum();
        let average = |of: &dyn Fn(&RowMetrics) -> f64| {
            scores.iter().map(|score| score.weight * of(score)).sum::<f64>() / total
        };
        let within =
            |bin: usize| average(&|score| rank::within(score.rank, bin as f64 / CALIBRATION_BINS as f64));
        Self {
            rows: scores.len(),
            nll: average(&|score| score.nll),
            crps: average(&|score| score.crps),
            coverage: average(&RowMetrics::covered),
            width: average(&|score| score.width),
            rmse: Some(average(&|score| score.squared_error.unwrap_or(f64::NAN)).sqrt())
                .filter(|rmse| !rmse.is_nan()),
            mae: average(&|score| score.absolute_error),
            calibration: (0..CALIBRATION_BINS).map(|bin| within(bin + 1) - within(bin)).collect(),
        }
    }
}

/// A model's scores on a table.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// Every complete row, predicted from its evidence and action.
    #[serde(flatten)]
    pub predict: Metrics,
    /// How many of those were training rows, answered by the member that never trained on them.
    pub cross_fitted_rows: usize,
    /// Where an id has several rows: the later ones, given the first.
    pub whatif: Option<Metrics>,
    /// Those same later rows without the first, to compare with.
    pub whatif_baseline: Option<Metrics>,
    /// The rows of `predict` in groups, if those were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<GroupScores>,
    /// The confidence level of the groups' `bias`.
    pub level: f64,
    /// Rows that needed special handling.
    pub notes: Vec<String>,
    /// The same, each with its kind, its severity and its setting.
    pub typed_notes: Notes,
}

impl Units {
    /// Scores each unit, under its own action, against an outcome, which is first moved to the nearest possible
    /// value. Units with no answer are skipped.
    pub(crate) fn score(&self, outcomes: &Outcomes) -> Result<Vec<Option<RowMetrics>>> {
        let (outcome_scale, scored) = (self.model.outcome_scale(), outcomes.scored(self.model.horizon()));
        self.map_questions(&self.resolve(&Questions::own())?, Reads::Records, |posterior, question| {
            let seen = scored[posterior.unit];
            let seen = Scored { value: outcome_scale.nearest_possible(seen.value), ..seen };
            Some(RowMetrics::of(posterior.distribution(question)?, &seen))
        })
    }
}

impl Model {
    /// The rows of `table` that have an outcome and every action, and those outcomes.
    pub(crate) fn complete_rows(&self, table: &Table, notes: &mut Notes) -> Result<(Table, Outcomes)> {
        self.complete_positions(table, notes).map(|(rows, outcomes)| (table.take(&rows), outcomes))
    }

    fn complete_positions(&self, table: &Table, notes: &mut Notes) -> Result<(Vec<usize>, Outcomes)> {
        // Reading the whole table first makes any error name the user's own row.
        self.encoding().encode(table, &[], &mut Notes::default())?;
        // A table with no column of weights is scored as it is.
        let weight = self.roles().weight.clone().filter(|name| table.column(name).is_ok());
        let roles = Roles { weight, ..self.roles().clone() };
        let records = CompleteRows::find(table, &roles, notes)?;
        let impossible = records.outcomes.iter().filter(|&&y| self.outcome_scale().nearest_possible(y) != y);
        let text = "had an outcome that the model rules out: scored at the nearest possible value";
        notes.add(Note::on_rows(NoteKind::Cells, impossible.count(), text));
        let weights = records.rows.iter().map(|&row| records.design.weight(row)).collect();
        let seen = Outcomes { weights, ..records.seen() };
        Ok((records.rows, seen))
    }

    /// Scores the model on the complete rows of a table. The coupling matters only where ids repeat.
    pub fn evaluate(&self, table: &Table, coupling: &Coupling, runtime: &Runtime) -> Result<Evaluation> {
        self.evaluate_by(table, None, coupling, runtime)
    }

    /// Like [`Self::evaluate`], and also within each value of `groups`, which may be the action.
    pub fn evaluate_by(
        &self,
        table: &Table,
        groups: Option<&Column>,
        coupling: &Coupling,
        runtime: &Runtime,
    ) -> Result<Evaluation> {
        if let Some(groups) = groups.filter(|groups| groups.rows() != table.rows()) {
            refuse!("the grouping column has {} rows, but the table has {}", groups.rows(), table.rows());
        }
        let coupling = Coupling {
            repeat: true,
            noise_free: false,
            all_records: false,
            any_coupling: false,
            ..*coupling
        };
        let mut notes = Notes::default();
        let (complete, outcomes) = self.complete_positions(table, &mut notes)?;
        let (table, groups) = (table.take(&complete), groups.map(|groups| groups.take(&complete)));
        let units = self.predict(&table, &coupling, runtime)?;
        let scores = units.score(&outcomes)?;
        let average = |scores: &mut dyn Iterator<Item = Option<RowMetrics>>| {
            Some(scores.flatten().collect::<Vec<_>>())
                .filter(|scores| !scores.is_empty())
                .map(|scores| Metrics::average(&scores))
        };
        let Some(predict) = average(&mut scores.iter().copied()) else {
            refuse!(
                "no row has both an outcome and an action that the model knows, so there is nothing to score"
            );
        };
        let unseen = "left out for an action that training never saw";
        notes.add(Note::on_rows(NoteKind::RowsLeftOut, scores.len() - predict.rows, unseen));

        let of_groups = |groups: Column| {
            GroupScores::of(
                &groups,
                &units,
                &DesignColumns::read(&table, self.roles())?,
                &scores,
                &outcomes,
                &mut notes,
            )
        };
        let groups = groups.map(of_groups).transpose()?;

        let of_ids = cells::group_by_id(&units.ids)
            .into_iter()
            .map(|group| group.into_iter().filter(|&row| scores[row].is_some()).collect());
        let repeated: Vec<Vec<usize>> = of_ids.filter(|group: &Vec<usize>| group.len() > 1).collect();
        let (firsts, later): (Vec<usize>, Vec<usize>) =
            repeated.iter().flat_map(|group| group[1..].iter().map(|&row| (group[0], row))).unzip();
        let later_units = self.predict(&table.take(&later), &coupling, runtime)?;
        let first_units = self.abduct(&table.take(&firsts), &coupling, runtime)?;
        let given_first = later_units.with_records_of(first_units).score(&outcomes.take(&later))?;

        notes.merge(units.remarks());
        if let Some(horizon) = self.horizon() {
            let text = format!(
                "any censored row counts in the NLL and the coverage by its chance of lasting so long. The other scores are of the \
                 time cut at the `horizon` {horizon}, with the rows that were seen weighted to stand for the others"
            );
            notes.add(Note::new(NoteKind::Explanation, text));
            let is_open = |row: &usize| {
                outcomes.is_censored(*row)
                    && scores[*row].is_some_and(|score| score.rank.0 < rank::INTERVAL.1)
            };
            let open = Some((0..scores.len()).filter(is_open).count()).filter(|open| 2 * open > predict.rows);
            let text = "were censored before their intervals end, so the coverage is mostly the model's own word, and \
                        says little of the times beyond the follow-up";
            notes.add(Note::on_rows(NoteKind::Design, open.unwrap_or(0), text));
        }
        if later.is_empty() {
            notes.merge(&self.unused_settings(&coupling.given(), Purpose::Scores, true));
        }
        Ok(Evaluation {
            predict,
            cross_fitted_rows: units.folds.iter().flatten().filter(|_| self.training().cross_fitted).count(),
            whatif: average(&mut given_first.into_iter()),
            whatif_baseline: average(&mut later.iter().map(|&row| scores[row])),
            groups: groups.unwrap_or_default(),
            level: self.confidence().level,
            notes: notes.lines(),
            typed_notes: notes,
        })
    }
}

impl fmt::Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:28}{:>8}{:>11}{:>11}{:>14}{:>11}", "", "rows", "NLL", "CRPS", "90% covers", "width")?;
        let lines = [
            ("repeats, from evidence", self.whatif_baseline.as_ref()),
            ("repeats, given first record", self.whatif.as_ref()),
        ];
        let groups = Vec::from_iter(self.groups.iter().map(|one| (format!("  {}", one.name()), &one.scores)));
        for (name, scores) in [("predict", Some(&self.predict))]
            .into_iter()
            .chain(groups.iter().map(|(name, scores)| (&name[..], Some(*scores))))
            .chain(lines)
        {
            let Some(Metrics { rows, nll, crps, coverage, width, .. }) = scores else { continue };
            write!(
                f,
                "\n{name:28}{rows:>8}{nll:>11.4}{:>11}{:>13.1}%{:>11}",
                rounded(*crps),
                100.0 * coverage,
                rounded(*width)
            )?;
        }
        if !self.groups.is_empty() {
            write!(
                f,
                "\n\n{:28}{:>11}{:>11}   observed less predicted, with its {} interval",
                "means",
                "predicted",
                "observed",
                level_in_words(self.level)
            )?;
        }
        self.groups.iter().try_for_each(|group| write!(f, "\n{group}"))
    }
}
