//! The units with the actions that were chosen for them.

use super::menu::Menu;
use super::result::{Allotment, action_in_words};
use super::spending::Ranked;
use crate::counterfactual::{Units, support_column};
use crate::data::Change;
use crate::error::Result;
use crate::notes::{Note, NoteKind, Notes};
use crate::table::{Column, Table};

pub(super) struct Listing<'a> {
    pub units: &'a Units,
    pub changes: &'a [Change],
    pub menu: &'a Menu,
}

impl Listing<'_> {
    pub(super) fn allotment(&self, arm: usize, is_in: impl Fn(usize) -> bool) -> Allotment {
        let units = Vec::from_iter((0..self.units.len()).filter(|&unit| is_in(unit)));
        let population: f64 = self.menu.weights.iter().sum();
        let share = self.menu.weight_of(&units) / population.max(f64::MIN_POSITIVE);
        Allotment {
            action: action_in_words(self.units.model.encoding(), &self.changes[arm]),
            units: units.len(),
            share: share + 0.0,
        }
    }

    /// One for each candidate.
    pub(super) fn allotments(&self, chosen: &[usize]) -> Vec<Allotment> {
        (0..self.menu.arms).map(|arm| self.allotment(arm, |unit| chosen[unit] == arm)).collect()
    }

    /// Beyond the baseline.
    pub(super) fn cost(&self, chosen: &[usize]) -> f64 {
        let menu = self.menu;
        menu.units().map(|unit| menu.weights[unit] * menu.of(unit)[chosen[unit]].cost).sum::<f64>() + 0.0
    }

    pub(super) fn table(&self, chosen: &[usize], ranking: &[Ranked], notes: &mut Notes) -> Result<Table> {
        let units = self.units;
        let offers = || chosen.iter().enumerate().map(|(unit, &arm)| self.menu.of(unit)[arm]);
        let action = |(unit, &arm): (usize, &usize)| {
            let mut action = units.own_action(unit).to_vec();
            self.changes[arm].apply(&mut action);
            action
        };
        let actions: Vec<f64> = chosen.iter().enumerate().flat_map(action).collect();
        let priorities =
            ranking.iter().map(|one| if one.priority.is_finite() { one.priority } else { f64::NAN });
        let (in_support, outside) = support_column(offers().map(|offer| offer.in_support).collect());
        let columns = units.model.encoding().action_table(&actions, "").into_iter().chain([
            (
                "expected_gain".into(),
                Column::Numbers(offers().map(|offer| offer.gain - offer.optimism).collect()),
            ),
            ("priority".into(), Column::Numbers(priorities.collect())),
            in_support,
        ]);
        notes.extend([outside, self.note_on_stranded_units()]);
        units.identified(&Vec::from_iter(0..units.len()), columns)
    }

    fn note_on_stranded_units(&self) -> Note {
        let is_stranded = |&unit: &usize| {
            let possible = self.menu.of(unit).iter().filter(|offer| offer.is_possible).count();
            possible > 1 && !self.menu.has_a_choice(unit)
        };
        let stranded = self.menu.units().filter(is_stranded).count();
        let text = "have no choice, since at most one of their actions is in support (`allow_unsupported` considers the others)";
        Note::new(NoteKind::Support, text).counting(stranded, "unit", Some(self.units.len()))
    }
}
