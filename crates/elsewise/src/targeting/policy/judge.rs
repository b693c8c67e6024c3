//! What a choice of actions earns, by the table's own records.
//!
//! Every row has a score for each action, in the payoff's units. A policy's value is the mean score of the actions that
//! it picks (Athey and Wager). For doses, what the same doses would earn at random comes from the regression of the
//! curve, and only what the matching to units adds comes from inverse propensities of the classes of doses.

use std::collections::BTreeMap;

use super::arms::{Arm, Entry, Scorer, to_chances};
use super::gauge::{Gauge, Judged, Norms, inquiry_of, is_a_chance};
use super::menu::BASELINE;
use super::spending::Ranked;
use super::term::Term;
use crate::average::Tally;
use crate::counterfactual::{Payoff, Units};
use crate::data::Change;
use crate::error::Result;
use crate::estimator::{Scores, Weighting};
use crate::notes::Notes;
use crate::nuisance::{Row, Support};
use crate::numeric::summary::weighted_mean;
use crate::study::Inquiry;
use crate::targeting::additive::correct_baselines;
use crate::targeting::strata::Strata;

pub(super) struct Judge {
    pub rows: Vec<Row>,
    pub strata: Strata,
    arms: Vec<Arm>,
    taken: Vec<Term>,
    pub gauge: Gauge,
    pub notes: Notes,
}

/// A judge takes dozens of totals, each of which would otherwise look up every row's id.
fn forget_lone_clusters(rows: &mut [Row]) {
    let mut clusters = Vec::from_iter(rows.iter().filter_map(|row| row.cluster));
    clusters.sort_unstable();
    if clusters.windows(2).all(|pair| pair[0] != pair[1]) {
        rows.iter_mut().for_each(|row| row.cluster = None);
    }
}

/// An action's share of the weights.
#[derive(Clone, Copy)]
pub(super) struct Share {
    arm: usize,
    share: f64,
}

/// Some rows' share of all the weight, and what they add to the mean gain.
#[derive(Default)]
struct Stretch {
    share: f64,
    gain: f64,
}

/// Each action that is chosen at all, with its share of the weights.
pub(super) fn shares(chosen: &[usize], weights: impl Iterator<Item = f64>) -> Vec<Share> {
    let mut sums = BTreeMap::<usize, f64>::new();
    chosen.iter().zip(weights).for_each(|(&arm, weight)| *sums.entry(arm).or_default() += weight);
    let total: f64 = sums.values().sum();
    sums.into_iter().map(|(arm, sum)| Share { arm, share: sum / total.max(f64::MIN_POSITIVE) }).collect()
}

/// The share of all but the baseline.
pub(super) fn share_moved(shares: &[Share]) -> f64 {
    shares.iter().filter(|one| one.arm != BASELINE).map(|one| one.share).sum()
}

/// An action for each row, and for each fold the shares in which its member gives them to the units that have a choice.
pub(super) struct Choice {
    pub actions: Vec<usize>,
    /// For each row, whether it is such a unit.
    pub is_open: Vec<bool>,
    pub shares: Vec<Vec<Share>>,
    /// For each fold, the shares in which its member would give them to all the judged rows.
    pub planned: Vec<Vec<Share>>,
    /// Whether every member spends all of a budget of units, so that their share is no matter of chance.
    pub is_bound: bool,
}

impl Judge {
    /// `is_learned` unless the ranking to judge was made elsewhere, whose scores are then those of the average.
    pub(super) fn new(units: &Units, changes: &[Change], payoff: &Payoff, is_learned: bool) -> Result<Self> {
        let inquiry = inquiry_of(&units.model, changes.to_vec(), payoff)?;
        let mut notes = Notes::default();
        let mut rows = inquiry.all_rows(units, &mut notes)?;
        to_chances(units, changes, payoff, &mut rows)?;
        if is_learned {
            correct_baselines(units, &mut rows);
        }
        forget_lone_clusters(&mut rows);
        let sums = Norms::sums(&inquiry, payoff, &rows);
        let (norms, _) = Norms::read(&inquiry, &sums);
        let strata = Strata::new(units, rows.iter().map(|row| row.unit));
        let judge = Self::of_rows(&inquiry, payoff, rows, norms);
        notes.merge(&judge.notes);
        Ok(Self { strata, notes, ..judge })
    }

    /// With no strata. The rows may be a part of the table that `norms` are of, unless they need a regression.
    pub(super) fn of_rows(inquiry: &Inquiry, payoff: &Payoff, rows: Vec<Row>, norms: Norms) -> Self {
        let all = Vec::from_iter(&rows);
        let has_regression = !inquiry.procedure.is_row_by_row && !is_a_chance(payoff);
        let regressions = if has_regression { inquiry.scores(&all) } else { Vec::new() };
        let mut notes = Notes::default();
        regressions.iter().for_each(|scores| notes.merge(&scores.checks.warnings(&[])));

        let gauge = Gauge::new(inquiry, payoff, norms);
        let scorer = Scorer { rows: &rows, payoff, gauge: &gauge };
        let arm = |(arm, mut weighted): (usize, Scores)| {
            if !norms.is_witnessed(inquiry, arm) {
                weighted.rows.iter_mut().for_each(|score| score.support = Support::NONE);
            }
            let regression = regressions.get(arm).filter(|scores| !scores.is_uncorrected);
            scorer.arm(&inquiry.question.changes[arm], &weighted, regression, norms.normaliser(inquiry, arm))
        };
        let weighted = Weighting(&inquiry.question).scores(&all);
        let arms = weighted.into_iter().enumerate().map(arm).collect();
        let taken = scorer.taken();
        Self { strata: Strata::default(), taken, rows, arms, gauge, notes }
    }

    /// Takes each unit's own cost off every action but the baseline. The costs are known, so they correct nothing.
    pub(super) fn charge(&mut self, costs: &[f64], payoff: &Payoff, baseline: &Change) {
        let unit = self.gauge.size * self.gauge.reading.measure.scale.spread;
        let charges = Vec::from_iter(self.rows.iter().map(|row| payoff.sign * costs[row.unit] / unit));
        let mean = weighted_mean(charges.iter().zip(&self.rows).map(|(&charge, row)| (charge, row.weight)));
        for arm in &mut self.arms[BASELINE + 1..] {
            arm.entries.iter_mut().zip(&charges).for_each(|(entry, charge)| entry.term.predicted -= charge);
            arm.mean -= mean;
        }
        for ((term, row), charge) in self.taken.iter_mut().zip(&self.rows).zip(&charges) {
            if row.changed(baseline)[..] != row.action[..] {
                term.predicted -= charge;
            }
        }
    }

    /// Adds what the regression knows better of doses that are given in the shares of `chosen`.
    fn scores(&self, chosen: &[usize], entries: Vec<Entry>) -> Scores {
        let mut doses = shares(chosen, self.rows.iter().map(|row| row.weight));
        doses.retain(|dose| !self.arms[dose.arm].to_regression.is_empty());
        let score = |(at, Entry { mut term, support }): (usize, Entry)| {
            for dose in &doses {
                term = term + self.arms[dose.arm].to_regression[at] * dose.share;
            }
            term.score(support)
        };
        let allowance =
            |part: usize| doses.iter().map(|dose| dose.share * self.arms[dose.arm].allowance[part]).sum();
        let parts = doses.first().map_or(0, |dose| self.arms[dose.arm].allowance.len());
        Scores {
            rows: entries.into_iter().enumerate().map(score).collect(),
            allowance: (0..parts).map(allowance).collect(),
            ..Scores::default()
        }
    }

    fn entries(&self, chosen: &[usize]) -> Vec<Entry> {
        chosen.iter().enumerate().map(|(at, &arm)| self.arms[arm].entries[at]).collect()
    }

    /// `chosen` has an action for each row.
    pub(super) fn of_choice(&self, chosen: &[usize]) -> Scores {
        self.scores(chosen, self.entries(chosen))
    }

    /// Of what each fold's member chose for its fold.
    pub(super) fn of_members(&self, choice: &Choice) -> Scores {
        self.as_planned(choice, self.of_choice(&choice.actions))
    }

    /// A member keeps to a budget over the whole table, and by chance spends more or less of it in its own fold. That
    /// would move a gain by far more than the outcomes do, so the actions' means are put back in their planned shares.
    fn as_planned(&self, Choice { actions, planned, is_bound, .. }: &Choice, mut scores: Scores) -> Scores {
        let mut gaps = Vec::new();
        for (members, planned) in self.strata.members.iter().zip(planned) {
            let mean: f64 = planned.iter().map(|one| one.share * self.arms[one.arm].mean).sum();
            gaps.extend(members.iter().map(|&at| (mean - self.arms[actions[at]].mean, self.rows[at].weight)));
        }
        let gap = weighted_mean(gaps);
        if self.strata.trained == 0.0 || !gap.is_finite() {
            return scores;
        }
        // Under a budget that binds, the chance that a row is one of the chosen adds nothing to the error.
        let chosen = || actions.iter().zip(&self.rows).map(|(&arm, row)| (arm, row.weight));
        let share = weighted_mean(chosen().map(|(arm, weight)| (f64::from(arm != BASELINE), weight)));
        let mean = weighted_mean(chosen().map(|(arm, weight)| (self.arms[arm].mean, weight)));
        let effect = if *is_bound && share > 0.0 { (mean - self.arms[BASELINE].mean) / share } else { 0.0 };
        for (score, &arm) in scores.rows.iter_mut().zip(actions) {
            score.predicted += gap - effect * (f64::from(arm != BASELINE) - share);
        }
        scores
    }

    /// The same actions, given to as many units at random.
    pub(super) fn at_random(&self, choice: &Choice) -> Scores {
        let Choice { actions: chosen, is_open, shares, .. } = choice;
        let mut entries = self.entries(chosen);
        for (members, shares) in self.strata.members.iter().zip(shares) {
            for &at in members.iter().filter(|&&at| is_open[at]) {
                entries[at] = self.mixed(at, chosen[at], shares);
            }
        }
        self.as_planned(choice, self.scores(chosen, entries))
    }

    /// A row's score if its action is drawn in these shares.
    fn mixed(&self, at: usize, chosen: usize, shares: &[Share]) -> Entry {
        // The shares are estimated too, by the actions that were chosen.
        let mut term = Term::known(self.arms[chosen].mean);
        for &Share { arm, share } in shares {
            let arm = &self.arms[arm];
            let centred = arm.entries[at].term + Term::known(-arm.mean);
            term = term + centred * share;
        }
        let supports = shares.iter().map(|one| (one.share, self.arms[one.arm].entries[at].support));
        Entry { term, support: Support::mixed(supports) }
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
    pub(super) fn qini(&self, ranking: &[Ranked]) -> [Scores; 2] {
        let (parts, area) = self.parts_of_the_area(ranking);
        // Both means rest on the rows as they were taken, so that only their difference needs support.
        let score = |at: usize| {
            let own = ranking[at].arm;
            let support = |arm: usize| {
                if own == BASELINE { Support::AMPLE } else { self.arms[arm].entries[at].support }
            };
            let term = self.taken[at] + parts[at] + Term::known(-area);
            term.score(support(BASELINE).and(support(own)))
        };
        [self.as_taken(), Scores { rows: (0..ranking.len()).map(score).collect(), ..Scores::default() }]
    }

    /// Each row's influence on that area, and the area.
    fn parts_of_the_area(&self, ranking: &[Ranked]) -> (Vec<Term>, f64) {
        let term = |at: usize, arm: usize| self.arms[arm].entries[at].term;
        let gain = |at: usize| term(at, ranking[at].arm) - term(at, BASELINE);
        let total: f64 = self.rows.iter().map(|row| row.weight).sum();
        let stretch = |rows: &[usize]| {
            let mut sums = Stretch::default();
            for &at in rows {
                let share = self.rows[at].weight / total;
                sums.share += share;
                sums.gain += share * gain(at).value();
            }
            sums
        };
        let mut order = Vec::from_iter((0..ranking.len()).filter(|&at| ranking[at].arm != BASELINE));
        order.sort_by(|&a, &b| ranking[a].priority.total_cmp(&ranking[b].priority));
        let all = stretch(&order);
        let mut below = Stretch::default();
        let mut area = 0.0;
        let mut parts = vec![Term::default(); ranking.len()];
        for tied in order.chunk_by(|&a, &b| ranking[a].priority == ranking[b].priority) {
            let own = stretch(tied);
            let place = below.share + 0.5 * (own.share - all.share);
            // A row also moves the quantiles of the rows above it.
            let on_others = Term::known(0.5 * (all.gain - own.gain) - below.gain);
            tied.iter().for_each(|&at| parts[at] = gain(at) * place + on_others);
            below.share += own.share;
            below.gain += own.gain;
            area += place * own.gain;
        }
        (parts, area)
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
    use crate::distribution::OutcomeScale;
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
            entries: numbers()
                .map(|row| Term { predicted: 0.0, weight: 1.0, correction: score(row) })
                .map(|term| Entry { term, support: Support::AMPLE })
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
        let ranking = Vec::from_iter(numbers().map(|row| Ranked { arm: 1, priority: priority(row) }));
        judge.gain(judge.qini(&ranking)).found.unwrap()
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
