//! Whom to treat, and what it will earn.
//!
//! The whole model chooses, from the evidence alone. To judge that, each member makes the same choice for the whole
//! table, and the scores of the fold that it never read say what that earned.

mod gauge;
mod judge;
mod menu;
mod plan;
mod result;
mod targeting;
mod tree;
mod trial;
mod value;
mod warrant;

use self::judge::Judge;
use self::menu::{BASELINE, Menu};
use self::plan::Plan;
pub use self::result::{Allotment, BudgetPoint, Leaf, Policy};
pub use self::targeting::{Budget, Targeting};
use self::tree::Tree;
use self::trial::Trial;
pub(crate) use self::value::Valuation;
pub use self::warrant::Warrant;
use super::bins::{Bins, Mask};
use crate::counterfactual::{Criterion, Goal, Payoff, Questions, Units, support_column};
use crate::data::{Change, Encoding, Ranges};
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::Key;
use crate::study::Separation;
use crate::table::{Column, Table};

/// A score is cut into so many ranges, to see whether it was made from the outcomes.
const RANGES_OF_A_SCORE: usize = 5;

/// All that is costly to work out for policies over some candidates.
pub(crate) struct Chooser<'a> {
    units: &'a Units,
    goal: &'a Goal,
    changes: Vec<Change>,
    menu: Menu,
    judge: Option<Judge>,
    /// For each of the judge's strata, the menu of the member that never read it. New rows have none of their own.
    held_out: Vec<Option<Menu>>,
    notes: Notes,
}

/// Why the records cannot judge a policy, if they cannot.
fn obstacle(units: &Units, goal: &Goal) -> Option<Note> {
    let model = &units.model;
    let (kind, text) = if (0..units.len()).all(|unit| units.records_of(unit).is_empty()) {
        (
            NoteKind::Explanation,
            "no row has an action and an outcome, so the policy is not judged, and expected_gain is only the model's own figure",
        )
    } else if !model.roles().within.is_empty() {
        (
            NoteKind::Design,
            "fixed effects tell the average inside the levels, and not whose effect is larger, so the policy is not judged",
        )
    } else if model.horizon().is_some() && matches!(goal.criterion, Criterion::ChanceAbove(_)) {
        (NoteKind::Design, "with censored times or a `horizon`, only a goal of the mean is judged")
    } else if !model.training().cross_fitted && units.folds.iter().any(Option::is_some) {
        (
            NoteKind::NotCrossFitted,
            "this model is not cross-fitted, so its training rows cannot judge its policy: fit with `members=6`, or use other rows",
        )
    } else {
        return None;
    };
    Some(Note::new(kind, text))
}

fn name(encoding: &Encoding, action: &Change) -> String {
    let parts =
        Vec::from_iter(action.setting(encoding).iter().map(|(column, value)| format!("{column} = {value}")));
    if parts.is_empty() { "the unit's own action".into() } else { parts.join(", ") }
}

impl<'a> Chooser<'a> {
    /// `units` must be in their training folds.
    pub(crate) fn new(units: &'a Units, questions: &Questions, goal: &'a Goal) -> Result<Self> {
        Self::with(units, questions, goal, true)
    }

    fn with(units: &'a Units, questions: &Questions, goal: &'a Goal, is_learned: bool) -> Result<Self> {
        if !units.table_rows.is_empty() {
            refuse!("a policy uses no unit's records: leave out `all_records`");
        }
        if units.model.encoding().actions.is_empty() {
            refuse!("this model has no action to choose: fit it with `action`");
        }
        let (payoff, (changes, is_asked)) =
            (Payoff::new(goal, units.model.encoding())?, units.candidates(questions)?);
        if changes.len() < 2 {
            refuse!("a policy needs at least two actions to choose from, of which the first is the baseline");
        }
        let menu_of = |units: &Units| Menu::new(units, (&changes, is_asked.as_deref()), (goal, &payoff));
        let (menu, obstacle) = (menu_of(&units.in_folds(vec![None; units.len()]))?, obstacle(units, goal));
        let judge =
            obstacle.is_none().then(|| Judge::new(units, &changes, &payoff, is_learned)).transpose()?;
        let of_stratum = |judge: &Judge, members: &Vec<usize>| {
            let fold = units.folds[judge.rows[members[0]].unit];
            fold.map(|_| menu_of(&units.in_folds(vec![fold; units.len()]))).transpose()
        };
        let held_out = judge
            .iter()
            .flat_map(|judge| judge.strata.members.iter().map(move |members| of_stratum(judge, members)));
        let held_out = held_out.collect::<Result<_>>()?;
        let mut notes = Notes::from_iter(obstacle);
        if let Some(judge) = &judge {
            notes.merge(&judge.notes);
            let text =
                "actions are chosen by a quantile of the payoff, but the value and the gains are of its mean";
            notes.extend(
                matches!(goal.criterion, Criterion::Quantile(_))
                    .then(|| Note::new(NoteKind::Explanation, text)),
            );
        }
        Ok(Self { units, goal, changes, menu, judge, held_out, notes })
    }

    fn allotment(&self, arm: usize, is_in: impl Fn(usize) -> bool) -> Allotment {
        let units = Vec::from_iter((0..self.units.len()).filter(|&unit| is_in(unit)));
        let share =
            self.menu.weight_of(&units) / self.menu.weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        Allotment {
            action: name(self.units.model.encoding(), &self.changes[arm]),
            units: units.len(),
            share: share + 0.0,
        }
    }

    fn rule(&self, tree: &Tree, bins: &[Bins], chosen: &[usize]) -> Vec<Leaf> {
        let leaf = |(arm, path): (usize, Vec<(usize, Mask)>)| {
            let conditions = Vec::from_iter(path.iter().map(|&(column, mask)| bins[column].condition(mask)));
            let is_in = |unit: usize| path.iter().all(|&(column, mask)| bins[column].holds(mask, unit));
            let (allotment, all) =
                (self.allotment(arm, |unit| is_in(unit) && chosen[unit] == arm), self.allotment(arm, is_in));
            let part = if allotment.units < all.units { allotment.share / all.share } else { 1.0 };
            let lottery =
                (part < 1.0).then(|| format!("drawn by lot, with a chance of {:.1}%", 100.0 * part));
            let when =
                conditions.iter().map(ToString::to_string).chain(lottery).collect::<Vec<_>>().join(", and ");
            Leaf { when: if when.is_empty() { "always".into() } else { when }, conditions, part, allotment }
        };
        tree.leaves(Vec::new()).into_iter().map(leaf).collect()
    }

    fn table(&self, chosen: &[usize], ranking: &[(usize, f64)], notes: &mut Notes) -> Result<Table> {
        let (units, offers) =
            (self.units, || chosen.iter().enumerate().map(|(unit, &arm)| self.menu.of(unit)[arm]));
        let action = |(unit, &arm): (usize, &usize)| {
            let mut action = units.own_action(unit).to_vec();
            self.changes[arm].apply(&mut action);
            action
        };
        let actions: Vec<f64> = chosen.iter().enumerate().flat_map(action).collect();
        let priorities = ranking.iter().map(|one| if one.1.is_finite() { one.1 } else { f64::NAN });
        let (in_support, outside) = support_column(offers().map(|offer| offer.in_support).collect());
        let columns = units.model.encoding().action_table(&actions, "").into_iter().chain([
            ("expected_gain".into(), Column::Numbers(offers().map(|offer| offer.gain).collect())),
            ("priority".into(), Column::Numbers(priorities.collect())),
            in_support,
        ]);
        let stranded = Note::new(
            NoteKind::Support,
            "have no choice, since at most one of their actions is in support (`allow_unsupported` considers the others)",
        );
        let is_stranded = |&unit: &usize| {
            !self.menu.has_a_choice(unit)
                && self.menu.of(unit).iter().filter(|offer| offer.is_possible).count() > 1
        };
        notes.extend([
            outside,
            stranded.counting(self.menu.units().filter(is_stranded).count(), "unit", Some(units.len())),
        ]);
        units.identified(&Vec::from_iter(0..units.len()), columns)
    }

    /// `scores` rank the units in the model's place.
    pub(crate) fn policy(&self, targeting: Targeting, scores: Option<&[f64]>) -> Result<Policy> {
        let (menu, all) = (&self.menu, Vec::from_iter(0..self.units.len()));
        let bins = targeting.depth.map_or(Vec::new(), |_| Bins::of_evidence(self.units));
        let plan = Plan { targeting: targeting.checked(self.goal)?, scores, bins };
        let ranking = plan.ranking(menu);
        let (chosen, tree) = plan.choose(menu, &ranking);
        let (single, mut warnings) = (menu.best_single(), self.notes.clone());
        if let Some(Budget::Amount(amount @ ..=1.0)) = plan.targeting.budget {
            let text = format!(
                "a `budget` of {amount} is an amount of the costs: for a share of the units, write it as 20%"
            );
            warnings.add(Note::new(NoteKind::Guess, text));
        }
        let mut policy = Policy {
            budget: plan.targeting.budget,
            population: menu.weights.iter().sum(),
            payoff: self.goal.payoff_in_words(&self.units.model.roles().outcome),
            minimize: self.goal.minimize,
            actions: (0..menu.arms).map(|arm| self.allotment(arm, |unit| chosen[unit] == arm)).collect(),
            cost: all.iter().map(|&unit| menu.weights[unit] * menu.of(unit)[chosen[unit]].cost).sum::<f64>()
                + 0.0,
            rule: tree.map(|tree| self.rule(&tree, &plan.bins, &chosen)),
            best_single: name(self.units.model.encoding(), &self.changes[single]),
            units: self.table(&chosen, &ranking, &mut warnings)?,
            warrant: Warrant::new(self.units.model.confidence()),
            warnings,
            ..Policy::default()
        };
        if let Some(judge) = &self.judge {
            let menus = self.held_out.iter().map(|held_out| held_out.as_ref().unwrap_or(menu)).collect();
            // One action for all owes next to nothing to any fold, and is judged as it is.
            let for_all = chosen.iter().all(|&arm| arm == chosen[0]).then(|| chosen[0]);
            Trial { judge, menus, plan: &plan, for_all, single }.judge(&mut policy);
        }
        Ok(policy)
    }
}

/// The warning, if scores seem to have been made from the outcomes.
fn hindsight(chooser: &Chooser, name: &str, scores: &[f64]) -> Result<Option<Note>> {
    let Some(judge) = &chooser.judge else { return Ok(None) };
    let (ranges, mut separation) =
        (Ranges::new(scores.to_vec(), RANGES_OF_A_SCORE)?.labels(scores), Separation::default());
    let actions = &chooser.units.model.encoding().actions;
    for row in &judge.rows {
        let range = Key(0).with_text(&ranges.text(row.unit).unwrap_or_default());
        let column = chooser.changes[BASELINE + 1].columns().next().unwrap_or(0);
        separation.add(row, actions[column].class(row.action[column]), range);
    }
    Ok(separation.note(&format!("the score '{name}'")))
}

impl Units {
    /// Chooses an action for each unit from its evidence alone. The first action asked is the baseline, which takes
    /// nothing of a budget. The records of abducted units serve only to judge the choice.
    pub fn policy(&self, questions: &Questions, goal: &Goal, targeting: &Targeting) -> Result<Policy> {
        targeting.checked(goal)?;
        let (units, doubt) = self.in_training_folds();
        let mut policy = Chooser::new(&units, questions, goal)?.policy(*targeting, None)?;
        policy.warnings.extend(doubt);
        Ok(policy)
    }

    /// Like [`Self::policy`], by a ranking that was made elsewhere: the column `name` of `scores`, with a row for each
    /// unit. The highest come first, and blanks last. With no budget, those above zero are moved from the baseline.
    pub fn policy_by_score(
        &self,
        questions: &Questions,
        goal: &Goal,
        budget: Option<Budget>,
        (scores, name): (&Table, &str),
    ) -> Result<Policy> {
        let (scores, targeting) =
            (Ranges::values(scores, name)?, Targeting { budget, depth: None }.checked(goal)?);
        if scores.len() != self.len() {
            refuse!("the score '{name}' has {} rows, but there are {} units", scores.len(), self.len());
        }
        if self.model.check_grouping(name).is_err() {
            refuse!("cannot rank by '{name}': choose a `score` that was known before the action");
        }
        let (units, _) = self.in_training_folds();
        let chooser = Chooser::with(&units, questions, goal, false)?;
        let mut policy = chooser.policy(targeting, Some(&scores))?;
        let blanks = scores.iter().filter(|score| score.is_nan()).count();
        policy.warnings.add(Note::on_rows(
            NoteKind::Cells,
            blanks,
            format!("had a blank '{name}': ranked last"),
        ));
        let text =
            format!("with no `budget`, the units whose '{name}' is above zero are moved from the baseline");
        policy.warnings.extend(budget.is_none().then(|| Note::new(NoteKind::Explanation, text)));
        let text =
            format!("these figures hold only if '{name}' was not fitted to the outcomes of these rows");
        policy.warnings.extend(chooser.judge.is_some().then(|| Note::new(NoteKind::Explanation, text)));
        policy.warnings.extend(hindsight(&chooser, name, &scores)?);
        Ok(policy)
    }
}
