//! Making a policy from a model and its units.

use super::judge::Judge;
use super::listing::Listing;
use super::menu::{BASELINE, Menu};
use super::obstacle::obstacle;
use super::plan::{Chosen, Plan};
use super::result::{Leaf, Policy, action_in_words};
use super::targeting::{Budget, Targeting};
use super::terms::{Making, Terms};
use super::tree::{Route, Tree};
use super::trial::Trial;
use super::warrant::Warrant;
use crate::counterfactual::{Criterion, Goal, Payoff, Questions, Units};
use crate::data::Change;
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::targeting::bins::Bins;

/// All that is costly to work out for policies over some candidates.
pub(crate) struct Chooser<'a> {
    pub(super) units: &'a Units,
    goal: &'a Goal,
    pub(super) changes: Vec<Change>,
    menu: Menu,
    /// Whether each unit has candidates of its own.
    is_for_listed_units: bool,
    pub(super) judge: Option<Judge>,
    /// For each of the judge's strata, the menu of the member that never read it. New rows have none of their own.
    held_out: Vec<Option<Menu>>,
    notes: Notes,
}

/// An amount of at most one may have been meant as a share.
fn note_on_a_small_amount(budget: Option<Budget>) -> Option<Note> {
    let Some(Budget::Amount(amount @ ..=1.0)) = budget else { return None };
    let text = format!(
        "a `budget` of {amount} is an amount of the costs: for a share of the units, write it as 20%"
    );
    Some(Note::new(NoteKind::Guess, text))
}

impl<'a> Chooser<'a> {
    /// `units` must be in their training folds.
    pub(crate) fn new(units: &'a Units, questions: &Questions, goal: &'a Goal) -> Result<Self> {
        Self::with(units, questions, goal, true)
    }

    pub(super) fn with(
        units: &'a Units,
        questions: &Questions,
        goal: &'a Goal,
        is_learned: bool,
    ) -> Result<Self> {
        if !units.table_rows.is_empty() {
            refuse!("a policy uses no unit's records: leave out `all_records`");
        }
        if units.model.encoding().actions.is_empty() {
            refuse!("this model has no action to choose: fit it with `action`");
        }
        let payoff = Payoff::of_a_policy(goal, units.model.encoding())?;
        let (changes, is_asked) = units.candidates(questions)?;
        if changes.len() < 2 {
            refuse!("a policy needs at least two actions to choose from, of which the first is the baseline");
        }
        payoff.check_costs(units.model.encoding(), &changes)?;
        let menu_of = |fold: Option<u8>| {
            let units = units.in_folds(vec![fold; units.len()]);
            Menu::new(&units, &changes, is_asked.as_deref(), goal, &payoff)
        };
        let menu = menu_of(None)?;
        let is_for_listed_units = is_asked.is_some();
        if let Some(obstacle) = obstacle(units, goal) {
            let notes = Notes::from_iter([obstacle]);
            return Ok(Self {
                units,
                goal,
                changes,
                menu,
                is_for_listed_units,
                judge: None,
                held_out: Vec::new(),
                notes,
            });
        }

        let mut judge = Judge::new(units, &changes, &payoff, is_learned)?;
        if let Some(costs) = units.own_costs(goal)? {
            judge.charge(costs, &payoff, &changes[BASELINE]);
        }
        let of_stratum = |members: &Vec<usize>| {
            let fold = units.folds[judge.rows[members[0]].unit];
            fold.map(|_| menu_of(fold)).transpose()
        };
        let held_out = judge.strata.members.iter().map(of_stratum).collect::<Result<_>>()?;
        let mut notes = Notes::default();
        notes.merge(&judge.notes);
        if matches!(goal.criterion, Criterion::Quantile(_)) {
            let text =
                "actions are chosen by a quantile of the payoff, but the value and the gains are of its mean";
            notes.add(Note::new(NoteKind::Explanation, text));
        }
        Ok(Self { units, goal, changes, menu, is_for_listed_units, judge: Some(judge), held_out, notes })
    }

    fn listing(&self) -> Listing<'_> {
        Listing { units: self.units, changes: &self.changes, menu: &self.menu }
    }

    fn rule(&self, tree: &Tree, bins: &[Bins], chosen: &[usize]) -> Vec<Leaf> {
        tree.routes(Vec::new()).into_iter().map(|route| self.leaf(route, bins, chosen)).collect()
    }

    fn leaf(&self, Route { arm, beyond, tests }: Route, bins: &[Bins], chosen: &[usize]) -> Leaf {
        let is_in = |unit: usize| tests.iter().all(|test| bins[test.column].holds(test.mask, unit));
        let allotment = self.listing().allotment(arm, |unit| is_in(unit) && chosen[unit] == arm);
        let all = self.listing().allotment(arm, is_in);
        let part = if allotment.units < all.units { allotment.share / all.share } else { 1.0 };
        let conditions = Vec::from_iter(tests.iter().map(|test| bins[test.column].condition(test.mask)));
        let mut clauses = Vec::from_iter(conditions.iter().map(ToString::to_string));
        if part < 1.0 {
            clauses.push(format!("drawn by lot, with a chance of {:.1}%", 100.0 * part));
        }
        let when = if clauses.is_empty() { "always".into() } else { clauses.join(", and ") };
        Leaf { when, conditions, part, allotment, arm, beyond }
    }

    /// `scores`, after their name, rank the units in the model's place.
    pub(crate) fn policy(&self, targeting: Targeting, scores: Option<(&str, &[f64])>) -> Result<Policy> {
        let menu = &self.menu;
        let bins = targeting
            .depth
            .map_or(Vec::new(), |_| Bins::of_evidence(self.units.model.encoding(), &self.units.rows));
        let plan =
            Plan { targeting: targeting.checked(self.goal)?, scores: scores.map(|(_, values)| values), bins };
        let ranking = plan.ranking(menu);
        let Chosen { arms: chosen, tree, threshold } = plan.choose(menu, &ranking);
        let single = menu.best_single();
        let mut warnings = self.notes.clone();
        warnings.extend(note_on_a_small_amount(plan.targeting.budget));
        let listing = self.listing();
        let rule = tree.map(|tree| self.rule(&tree, &plan.bins, &chosen));
        let terms = Terms {
            goal: self.goal.clone(),
            changes: self.changes.clone(),
            budget: plan.targeting.budget,
            threshold,
            score: scores.map(|(name, _)| name.into()),
            rule: rule.as_ref().map(|leaves| leaves.iter().map(Leaf::line).collect()),
        };
        let mut policy = Policy {
            budget: plan.targeting.budget,
            population: menu.weights.iter().sum(),
            payoff: self.goal.payoff_in_words(&self.units.model.roles().outcome),
            minimize: self.goal.minimize,
            actions: listing.allotments(&chosen),
            cost: listing.cost(&chosen),
            rule,
            making: Making((!self.is_for_listed_units).then(|| (self.units.model.clone(), terms))),
            best_single: action_in_words(self.units.model.encoding(), &self.changes[single]),
            units: listing.table(&chosen, &ranking, &mut warnings)?,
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

impl Units {
    /// Chooses an action for each unit from its evidence alone. The first action asked is the baseline, which takes
    /// nothing of a budget. The records of abducted units serve only to judge the choice.
    pub fn policy(&self, questions: &Questions, goal: &Goal, targeting: &Targeting) -> Result<Policy> {
        targeting.checked(goal)?;
        if targeting.min_leaf.is_some() && targeting.depth.is_none() {
            refuse!("`min_leaf` is the size of a tree's leaves: ask for a tree, with `depth`");
        }
        let (units, doubt) = self.in_training_folds();
        let mut policy = Chooser::new(&units, questions, goal)?.policy(*targeting, None)?;
        policy.warnings.extend(doubt);
        Ok(policy)
    }
}
