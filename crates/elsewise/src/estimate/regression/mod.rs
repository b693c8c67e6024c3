//! Doses and fixed effects: a regression of the outcome on the action, after both are cleared of the evidence.
//!
//! The outcome is regressed on *terms* in the action, beside *controls* that the cross-fitted models give: the mean
//! outcome, and where such a unit's action tends to lie. If either is right, the evidence biases no term (Robinson,
//! 1988). Fixed effects are taken out of every column first. A mean under another action is then the mean outcome
//! plus the terms' change. That is linear in the outcomes, which gives each row its α.

mod checks;
mod controls;
mod noise;
mod smoothing;
mod terms;

use nalgebra::{DMatrix, DVector};

use self::checks::{Freedom, changes_inside_a_level, negative_weights};
use self::controls::Controls;
use self::noise::Noise;
use self::smoothing::Smoothed;
use self::terms::Terms;
use super::overlap::Support;
use super::question::Within;
use super::rows::Covariates;
use super::{Among, Estimand, Question, Row, Score, Scores};
use crate::crossfit::Moments;
use crate::error::Result;
use crate::notes::Notes;
use crate::numeric::LevelEffects;

const FEWEST_ROWS: usize = 10;
const ROWS_AT_ONCE: usize = 1024;

pub(super) struct Regression<'a>(pub &'a Question);

/// A row that has an outcome.
#[derive(Clone, Copy)]
struct Case<'a> {
    row: &'a Row,
    covariates: &'a Covariates,
    outcome: f64,
}

/// The columns of the regression: the controls, the terms, and the outcome.
struct Columns<'a> {
    cases: Vec<Case<'a>>,
    /// With a mean of one.
    weights: Vec<f64>,
    controls: Controls,
    terms: Terms,
    levels: LevelEffects,
}

/// The fitted regression.
struct Fitted {
    smoothed: Smoothed,
    /// The regressions of the terms and the outcome on the controls.
    on_controls: DMatrix<f64>,
    /// The share of the rows' freedom that the controls take.
    spent: f64,
    freedom_of_doses: Freedom,
}

impl<'a> Columns<'a> {
    fn new(question: &Question, rows: &[&'a Row]) -> Option<Self> {
        let case =
            |row: &&'a Row| Some(Case { row, covariates: row.covariates.as_deref()?, outcome: row.outcome? });
        let cases: Vec<Case> = rows.iter().filter_map(case).collect();
        if cases.len() < FEWEST_ROWS {
            return None;
        }
        // Fixed effects are the field's own estimator: one effect for all, and rows weighted alike.
        let is_plain = question.within != Within::Nothing;
        let noise = Noise::new(&cases, question.model.outcome_scale(), is_plain);
        let weights: Vec<f64> = cases
            .iter()
            .map(|case| case.row.weight * case.row.seen_weight() * noise.precision(case))
            .collect();
        let mean = weights.iter().sum::<f64>() / weights.len() as f64;
        let controls = Controls::new(question, &cases, noise, is_plain);
        let terms = Terms::new(question, &cases, controls.has_modifiers())?;
        let weights = weights.iter().map(|weight| weight / mean).collect();
        let mut columns = Self { cases, weights, controls, terms, levels: LevelEffects::default() };
        let keys = |factor: usize| columns.cases.iter().map(|case| case.covariates.levels[factor]).collect();
        let keys: Vec<_> = (0..columns.cases[0].covariates.levels.len()).map(keys).collect();
        columns.levels = LevelEffects::new(&keys, &columns.weights, |at| columns.of_case(at));
        Some(columns)
    }

    fn terms_at(&self, covariates: &Covariates, action: &[f64]) -> DVector<f64> {
        self.terms.at(action, &self.controls.modifiers(covariates))
    }

    fn of_case(&self, at: usize) -> DVector<f64> {
        let Case { row, covariates, outcome } = self.cases[at];
        let mut values = self.controls.of(row, covariates);
        values.extend(self.terms_at(covariates, &row.action).iter().chain([&outcome]));
        values.into()
    }

    /// The cases a few at a time, each a column without its levels' effects, after the position of the first.
    fn blocks(&self) -> impl Iterator<Item = (usize, DMatrix<f64>)> {
        (0..self.cases.len()).step_by(ROWS_AT_ONCE).map(|start| {
            let cases = start..self.cases.len().min(start + ROWS_AT_ONCE);
            (
                start,
                DMatrix::from_columns(
                    &cases.map(|at| self.levels.cleared(at, self.of_case(at))).collect::<Vec<_>>(),
                ),
            )
        })
    }

    fn fit(&self) -> Option<Fitted> {
        let products = self.blocks().map(|(start, mut block)| {
            block
                .column_iter_mut()
                .zip(&self.weights[start..])
                .for_each(|(mut case, weight)| case *= weight.sqrt());
            &block * block.transpose()
        });
        let moments =
            products.reduce(|sum, more| sum + more).filter(|sums| sums.iter().all(|sum| sum.is_finite()))?;
        let moments = Moments(moments);
        let (on_controls, left, rank) = moments.regress_on_first(self.controls.len());
        let freedom = (self.cases.len() as f64 - self.levels.count() as f64).max(1.0);
        let smoothed = Smoothed::new(&left, freedom - rank as f64, &self.terms.priors())?;
        Some(Fitted {
            smoothed,
            on_controls,
            spent: rank as f64 / freedom,
            freedom_of_doses: Freedom::new(self, &moments, &left),
        })
    }
}

impl Regression<'_> {
    fn population(&self, row: &Row) -> f64 {
        f64::from(self.0.among != Among::Overlap || row.asked.iter().all(|asked| asked.1.is_ample))
    }

    fn uncorrected(&self, row: &Row, change: usize) -> Score {
        Score {
            population: self.population(row),
            support: row.asked[change].1,
            ..Score::plain(row.asked[change].0)
        }
    }

    fn corrected(&self, rows: &[&Row]) -> Option<Vec<Scores>> {
        let (changes, columns) = (&self.0.changes, Columns::new(self.0, rows)?);
        let Fitted { smoothed, on_controls, spent, freedom_of_doses } = columns.fit()?;
        let (controls, terms) = (columns.controls.len(), smoothed.slopes.len());
        let population: f64 = rows.iter().map(|row| row.weight * self.population(row)).sum();

        // How each change moves each row's terms: its own prediction, and the population's mean.
        let (mut all, mut shifts) =
            (vec![Scores::default(); changes.len()], DMatrix::zeros(terms, changes.len()));
        for row in rows {
            let covariates = row.covariates.as_deref()?;
            let own = columns.terms_at(covariates, &row.action);
            for (change, scores) in all.iter_mut().enumerate() {
                let (shift, score) = (
                    columns.terms_at(covariates, &row.changed(&changes[change])) - &own,
                    self.uncorrected(row, change),
                );
                shifts.column_mut(change).axpy(
                    row.weight * score.population / population.max(f64::MIN_POSITIVE),
                    &shift,
                    1.0,
                );
                let is_out_of_reach = freedom_of_doses.is_gone() && shift.amax() > 0.0;
                scores.rows.push(Score {
                    support: if is_out_of_reach { Support::NONE } else { score.support },
                    predicted: row.mean + row.seen_weight() * row.residual() + shift.dot(&smoothed.slopes),
                    ..score
                });
            }
        }

        let mut seen = (0..rows.len()).filter(|&at| rows[at].outcome.is_some());
        let mut corrections = vec![0.0; changes.len()];
        for (start, block) in columns.blocks() {
            let left = block.rows(controls, terms + 1) - on_controls.transpose() * block.rows(0, controls);
            let pulls = &smoothed.inverse * left.rows(0, terms);
            let alphas = shifts.transpose() * &pulls;
            for (case, at) in (0..left.ncols()).zip(&mut seen) {
                let (row, weight, own) = (rows[at], columns.weights[start + case], left.column(case));
                let leverage = (weight * own.rows(0, terms).dot(&pulls.column(case)) + spent).min(0.9);
                let residual =
                    (own[terms] - own.rows(0, terms).dot(&smoothed.slopes)) / (1.0 - leverage).sqrt();
                for (change, scores) in all.iter_mut().enumerate() {
                    let (score, alpha) =
                        (&mut scores.rows[at], population * weight * alphas[(change, case)] / row.weight);
                    score.predicted -= row.seen_weight() * residual;
                    (score.weight, score.residual) = (score.population * row.seen_weight() + alpha, residual);
                    corrections[change] += weight * alphas[(change, case)] * residual;
                }
            }
        }
        // The slopes have used these residuals already. They stay in the scores for their spread alone.
        for ((scores, correction), shift) in all.iter_mut().zip(corrections).zip(shifts.column_iter()) {
            scores.rows.iter_mut().for_each(|score| score.predicted -= correction);
            scores.allowance = (&smoothed.bias * shift).iter().copied().collect();
        }
        let negative = (self.0.within != Within::Nothing).then(|| negative_weights(self.0, rows, &all));
        let notes = Notes::from_iter(freedom_of_doses.note().into_iter().chain(negative.flatten()));
        all.iter_mut().for_each(|scores| scores.notes = notes.clone());
        Some(all)
    }
}

impl Estimand for Regression<'_> {
    fn scores(&self, rows: &[&Row]) -> Result<Vec<Scores>> {
        let is_frozen = self.0.within != Within::Nothing && !changes_inside_a_level(self.0, rows);
        let of_change = |change: usize| {
            let scores = rows.iter().map(|row| self.uncorrected(row, change));
            let rows = scores
                .map(|one| if is_frozen { Score { support: Support::NONE, ..one } } else { one })
                .collect();
            Scores { rows, is_uncorrected: true, ..Scores::default() }
        };
        let corrected = if is_frozen { None } else { self.corrected(rows) };
        Ok(corrected.unwrap_or_else(|| (0..self.0.changes.len()).map(of_change).collect()))
    }
}
