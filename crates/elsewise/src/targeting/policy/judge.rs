//! What a choice of actions earns, by the table's own records.
//!
//! Every row has a score for each action, in the payoff's units. A policy's value is the mean score of the actions that
//! it picks (Athey and Wager). For doses, what the same doses would earn at random comes from the regression of the
//! curve, and only what the matching to units adds comes from inverse propensities of the classes of doses.

use std::collections::BTreeMap;
use std::ops::{Add, Mul};

use super::gauge::{Gauge, Judged, Norms, is_a_chance, line};
use super::menu::BASELINE;
use crate::average::Tally;
use crate::counterfactual::{Criterion, Payoff, Posterior, Reads, Units};
use crate::data::Change;
use crate::distribution::OutcomeScale;
use crate::error::Result;
use crate::estimator::{Score, Scores, Weighting};
use crate::notes::Notes;
use crate::nuisance::{Row, Support};
use crate::settings::Averaging;
use crate::study::Inquiry;
use crate::targeting::additive::correct_baselines;
use crate::targeting::strata::Strata;

/// The parts of a score that add up over actions.
#[derive(Debug, Clone, Copy, Default)]
struct Term {
    predicted: f64,
    weight: f64,
    /// The weight times the residual.
    correction: f64,
}

impl Add for Term {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            predicted: self.predicted + other.predicted,
            weight: self.weight + other.weight,
            correction: self.correction + other.correction,
        }
    }
}

impl Mul<f64> for Term {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            predicted: factor * self.predicted,
            weight: factor * self.weight,
            correction: factor * self.correction,
        }
    }
}

impl Term {
    fn known(predicted: f64) -> Self {
        Self { predicted, ..Self::default() }
    }

    fn value(self) -> f64 {
        self.predicted + self.correction
    }

    fn score(self, support: Support) -> Score {
        let weight = if self.weight == 0.0 && self.correction != 0.0 { 1e-12 } else { self.weight };
        let residual = if weight == 0.0 { 0.0 } else { self.correction / weight };
        Score { weight, residual, support, ..Score::plain(self.predicted) }
    }
}

/// One action's scores.
struct Arm {
    terms: Vec<(Term, Support)>,
    mean: f64,
    /// For a dose: what turns those into the regression's scores, which have the same mean. Otherwise empty.
    to_regression: Vec<Term>,
    allowance: Vec<f64>,
}

pub(super) struct Judge {
    pub rows: Vec<Row>,
    pub strata: Strata,
    arms: Vec<Arm>,
    taken: Vec<Term>,
    pub gauge: Gauge,
    pub notes: Notes,
}

/// Under a goal of a chance, puts whether the payoff passed a threshold in the place of each outcome, and its chances in that of the means.
pub(super) fn to_chances(units: &Units, changes: &[Change], payoff: &Payoff, rows: &mut [Row]) -> Result<()> {
    let Criterion::ChanceAbove(threshold) = payoff.criterion else { return Ok(()) };
    let asked = units.resolve_changes(&[changes, &[Change::default()]].concat())?;
    let chance = |posterior: &Posterior, at: usize| {
        posterior.ex_ante(at).map_or(f64::NAN, |law| payoff.value(&law, posterior.actions[at]))
    };
    let chances = units.map_questions(&asked, Reads::Priors, chance)?;
    for row in rows {
        let (own, (slope, offset)) = (&chances[row.unit * (changes.len() + 1)..], payoff.line(&row.action));
        row.asked.iter_mut().zip(own).for_each(|(asked, &chance)| asked.mean = chance);
        row.mean = own[changes.len()];
        row.outcome =
            units.records_of(row.unit).first().map(|one| f64::from(slope * one.outcome + offset > threshold));
    }
    Ok(())
}

/// A judge takes dozens of totals, each of which would otherwise look up every row's id.
fn forget_lone_clusters(rows: &mut [Row]) {
    let mut clusters = Vec::from_iter(rows.iter().filter_map(|row| row.cluster));
    clusters.sort_unstable();
    if clusters.windows(2).all(|pair| pair[0] != pair[1]) {
        rows.iter_mut().for_each(|row| row.cluster = None);
    }
}

fn weighted_mean(rows: &[Row], value: impl Fn(usize) -> f64) -> f64 {
    let total: f64 = rows.iter().enumerate().map(|(at, row)| row.weight * value(at)).sum();
    total / rows.iter().map(|row| row.weight).sum::<f64>()
}

/// Each action that is chosen at all, with its share of the weights.
pub(super) fn shares(chosen: &[usize], weights: impl Iterator<Item = f64>) -> Vec<(usize, f64)> {
    let mut sums = BTreeMap::<usize, f64>::new();
    chosen.iter().zip(weights).for_each(|(&arm, weight)| *sums.entry(arm).or_default() += weight);
    let total: f64 = sums.values().sum();
    sums.into_iter().map(|(arm, sum)| (arm, sum / total.max(f64::MIN_POSITIVE))).collect()
}

/// An action for each row, and for each fold the shares in which its member gives them to the units that have a choice.
pub(super) struct Choice {
    pub actions: Vec<usize>,
    /// For each row, whether it is such a unit.
    pub is_open: Vec<bool>,
    pub shares: Vec<Vec<(usize, f64)>>,
}

impl Judge {
    /// `is_learned` unless the ranking to judge was made elsewhere, whose scores are then those of the average.
    pub(super) fn new(units: &Units, changes: &[Change], payoff: &Payoff, is_learned: bool) -> Result<Self> {
        let inquiry = Inquiry::new(&units.model.footing(), changes.to_vec(), Averaging::default())?;
        let mut notes = Notes::default();
        let mut rows = inquiry.all_rows(units, &mut notes)?;
        to_chances(units, changes, payoff, &mut rows)?;
        if is_learned {
            correct_baselines(units, &mut rows);
        }
        forget_lone_clusters(&mut rows);
        let (norms, strata) =
            (Norms::sums(&inquiry, payoff, &rows), Strata::new(units, rows.iter().map(|row| row.unit)));
        let judge = Self::of_rows(&inquiry, payoff, rows, Norms(&norms));
        notes.merge(&judge.notes);
        Ok(Self { strata, notes, ..judge })
    }

    /// With no strata. The rows may be a part of the table that `norms` are of, unless they need a regression.
    pub(super) fn of_rows(inquiry: &Inquiry, payoff: &Payoff, rows: Vec<Row>, norms: Norms) -> Self {
        let (changes, gauge) = (&inquiry.question.changes, Gauge::new(inquiry, payoff, norms));
        let (size, OutcomeScale { centre, spread, .. }) = (gauge.size, gauge.reading.measure.scale);
        let line = |action: &[f64]| line(payoff, action);
        let term = |score: &Score, action: &[f64], normaliser: f64| {
            let ((slope, offset), weight) = (line(action), normaliser * score.weight);
            let predicted = ((slope * (centre + spread * score.predicted) + offset) / size - centre) / spread;
            Term { predicted, weight, correction: weight * score.residual * slope / size }
        };

        let all = Vec::from_iter(&rows);
        let regressions = if inquiry.procedure.is_row_by_row || is_a_chance(payoff) {
            Vec::new()
        } else {
            inquiry.scores(&all)
        };
        let arm = |(arm, scores): (usize, Scores)| {
            let normaliser = norms.normaliser(inquiry, arm);
            let of = |scores: &Scores, at: usize| {
                term(&scores.rows[at], &rows[at].changed(&changes[arm]), normaliser)
            };
            let mut terms =
                Vec::from_iter((0..rows.len()).map(|at| (of(&scores, at), scores.rows[at].support)));
            let own_mean = weighted_mean(&rows, |at| terms[at].0.value());
            let Some(regression) = regressions.get(arm).filter(|scores| !scores.is_uncorrected) else {
                return Arm { terms, mean: own_mean, to_regression: Vec::new(), allowance: Vec::new() };
            };
            let mean = weighted_mean(&rows, |at| of(regression, at).value());
            for ((term, support), score) in terms.iter_mut().zip(&regression.rows) {
                (term.predicted, *support) = (term.predicted + mean - own_mean, score.support);
            }
            let slope = weighted_mean(&rows, |at| line(&rows[at].changed(&changes[arm])).0) / size;
            Arm {
                to_regression: (0..rows.len()).map(|at| of(regression, at) + terms[at].0 * -1.0).collect(),
                allowance: regression.allowance.iter().map(|part| slope * part).collect(),
                terms,
                mean,
            }
        };
        let arms = Weighting(&inquiry.question).scores(&all).into_iter().enumerate().map(arm).collect();
        let taken = |row: &Row| {
            let score =
                Score { weight: row.seen_weight(), residual: row.residual(), ..Score::plain(row.mean) };
            term(&score, &row.action, 1.0)
        };
        let mut notes = Notes::default();
        regressions.iter().for_each(|scores| notes.merge(&scores.checks.warnings(&[])));
        Self { strata: Strata::default(), taken: rows.iter().map(taken).collect(), rows, arms, gauge, notes }
    }

    /// Adds what the regression knows better of doses that are given in the shares of `chosen`.
    fn scores(&self, chosen: &[usize], terms: impl Iterator<Item = (Term, Support)>) -> Scores {
        let mut doses = shares(chosen, self.rows.iter().map(|row| row.weight));
        doses.retain(|&(arm, _)| !self.arms[arm].to_regression.is_empty());
        let score = |(at, (term, support)): (usize, (Term, Support))| {
            doses
                .iter()
                .fold(term, |sum, &(arm, share)| sum + self.arms[arm].to_regression[at] * share)
                .score(support)
        };
        let allowance =
            |part: usize| doses.iter().map(|&(arm, share)| share * self.arms[arm].allowance[part]).sum();
        let parts = doses.first().map_or(0, |&(arm, _)| self.arms[arm].allowance.len());
        Scores {
            rows: terms.enumerate().map(score).collect(),
            allowance: (0..parts).map(allowance).collect(),
            ..Scores::default()
        }
    }

    /// `chosen` has an action for each row.
    pub(super) fn of_choice(&self, chosen: &[usize]) -> Scores {
        self.scores(chosen, chosen.iter().enumerate().map(|(at, &arm)| self.arms[arm].terms[at]))
    }

    /// The same actions, given to as many units at random.
    pub(super) fn at_random(&self, Choice { actions: chosen, is_open, shares }: &Choice) -> Scores {
        let mut terms = Vec::from_iter(chosen.iter().enumerate().map(|(at, &arm)| self.arms[arm].terms[at]));
        for (members, shares) in self.strata.members.iter().zip(shares) {
            for &at in members.iter().filter(|&&at| is_open[at]) {
                // The shares are estimated too, by the actions that were chosen.
                let start = Term::known(self.arms[chosen[at]].mean);
                let part = |arm: &Arm| arm.terms[at].0 + Term::known(-arm.mean);
                terms[at] = (
                    shares.iter().fold(start, |sum, &(arm, share)| sum + part(&self.arms[arm]) * share),
                    Support::mixed(shares.iter().map(|&(arm, share)| (share, self.arms[arm].terms[at].1))),
                );
            }
        }
        self.scores(chosen, terms.into_iter())
    }

    /// The actions that the rows really got.
    pub(super) fn as_taken(&self) -> Scores {
        Scores {
            rows: self.taken.iter().map(|term| term.score(Support::AMPLE)).collect(),
            ..Scores::default()
        }
    }

    /// Two means whose difference is the area between the Qini curve and its chord: the mean of Γ·(F − ½), where Γ is
    /// a row's score of its gain and F its quantile in the ranking (Yadlowsky, Fleming, Shah, Brunskill and Wager).
    /// `ranking` has each row's action and priority. A row whose action is the baseline has no place in it.
    pub(super) fn qini(&self, ranking: &[(usize, f64)]) -> [Scores; 2] {
        let term = |at: usize, arm: usize| self.arms[arm].terms[at].0;
        let gain = |at: usize| term(at, ranking[at].0) + term(at, BASELINE) * -1.0;
        let mut order = Vec::from_iter((0..ranking.len()).filter(|&at| ranking[at].0 != BASELINE));
        order.sort_by(|&a, &b| ranking[a].1.total_cmp(&ranking[b].1));
        let total: f64 = self.rows.iter().map(|row| row.weight).sum();
        let sums = |rows: &[usize]| {
            let parts = rows.iter().map(|&at| (self.rows[at].weight / total, gain(at).value()));
            parts.fold((0.0, 0.0), |sums, (share, gain)| (sums.0 + share, sums.1 + share * gain))
        };
        let (all, mut below, mut area) = (sums(&order), (0.0, 0.0), 0.0);
        let mut parts = vec![Term::default(); ranking.len()];
        for tied in order.chunk_by(|&a, &b| ranking[a].1 == ranking[b].1) {
            let (share, gained) = sums(tied);
            let place = below.0 + 0.5 * (share - all.0);
            // A row also moves the quantiles of the rows above it.
            let on_others = Term::known(0.5 * (all.1 - gained) - below.1);
            tied.iter().for_each(|&at| parts[at] = gain(at) * place + on_others);
            (below, area) = ((below.0 + share, below.1 + gained), area + place * gained);
        }
        // Both means rest on the rows as they were taken, so that only their difference needs support.
        let score = |at: usize| {
            let support = |arm: usize| {
                if ranking[at].0 == BASELINE { Support::AMPLE } else { self.arms[arm].terms[at].1 }
            };
            (self.taken[at] + parts[at] + Term::known(-area))
                .score(support(BASELINE).and(support(ranking[at].0)))
        };
        [self.as_taken(), Scores { rows: (0..ranking.len()).map(score).collect(), ..Scores::default() }]
    }

    /// Of one mean, or of two of which the second is to do better. Its clusters are open.
    pub(super) fn tally(&self, mut ends: Vec<Scores>) -> Tally {
        if self.gauge.sign < 0.0 {
            ends.reverse();
        }
        Tally::open(&Vec::from_iter(&self.rows), &ends, &self.gauge.reading)
    }

    /// The mean payoff.
    pub(super) fn value(&self, scores: Scores) -> Judged {
        self.gauge.value(self.tally(vec![scores]))
    }

    /// How much better the second does than the first.
    pub(super) fn gain(&self, ends: [Scores; 2]) -> Judged {
        self.gauge.gain(self.tally(ends.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::super::gauge::CHANCE;
    use super::*;
    use crate::average::Reading;
    use crate::inference::Measured;
    use crate::numeric::Key;
    use crate::numeric::checks::assert_near;
    use crate::settings::Confidence;

    /// The rows of reference/qini.R.
    fn qini(priority: fn(f64) -> f64, weight: fn(f64) -> f64, is_clustered: bool) -> Measured {
        let numbers = || (0..2000).map(f64::from);
        let gain =
            |row: f64| 1.0 + 2.0 * row.sin() + 3.0 * (1.7 * row * row).sin() + (row / 10.0).floor().cos();
        let arm = |score: &dyn Fn(f64) -> f64| Arm {
            terms: numbers()
                .map(|row| (Term { predicted: 0.0, weight: 1.0, correction: score(row) }, Support::AMPLE))
                .collect(),
            mean: 0.0,
            to_regression: Vec::new(),
            allowance: Vec::new(),
        };
        let row = |row: f64| Row {
            weight: weight(row),
            cluster: is_clustered.then_some(Key(row as u64 / 10)),
            outcome: Some(gain(row)),
            ..Row::default()
        };
        let judge = Judge {
            rows: numbers().map(row).collect(),
            strata: Strata { members: vec![(0..2000).collect()], trained: 0.0 },
            arms: vec![arm(&|_| 0.0), arm(&gain)],
            taken: vec![Term { weight: 1.0, ..Term::default() }; 2000],
            gauge: Gauge {
                reading: Reading::of_a_plain_mean(
                    OutcomeScale { lowest: None, highest: None, ..CHANCE },
                    &Confidence::default(),
                ),
                size: 1.0,
                sign: 1.0,
                bounds: (f64::MIN, f64::MAX),
            },
            notes: Notes::default(),
        };
        judge.gain(judge.qini(&numbers().map(|row| (1, priority(row))).collect::<Vec<_>>())).found.unwrap()
    }

    #[test]
    fn the_qini_area_and_its_error_are_those_of_grf() {
        let reference: serde_json::Value =
            serde_json::from_str(include_str!("../../../reference/qini.json")).unwrap();
        for (case, found) in [
            ("plain", qini(f64::sin, |_| 1.0, false)),
            ("tied", qini(|row| (2.0 * row.sin()).round() + 0.0, |_| 1.0, false)),
            ("weighted", qini(f64::sin, |row| 1.5 + (0.3 * row).cos(), false)),
            ("clustered", qini(|row| (row / 10.0).floor().sin() + row.sin(), |_| 1.0, true)),
        ] {
            let [estimate, error] =
                ["estimate", "standard_error"].map(|key| reference[case][key].as_f64().unwrap());
            assert_near!(found.estimate, estimate, 0.01 * error);
            // That of grf is a bootstrap's.
            assert_near!(found.standard_error, error, 0.02 * error);
        }
    }
}
