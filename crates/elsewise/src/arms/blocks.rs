//! What each stratum does to its rows' weights and errors.
//!
//! In a survey, clusters are compared inside their strata. Where the strata were randomised apart, each arm also
//! stands for its whole stratum, whatever its share there, and the number of units in each arm of a stratum was fixed.
//! A stratum with one unit in some arm, such as a matched pair, cannot show a spread of its own, and is a cluster
//! among those like it (Pashley and Miratrix, 2021).

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::scores::Member;
use crate::data::Stratum;
use crate::diagnostic::{Check, CheckName};
use crate::numeric::Key;

/// The strata that lack an arm are joined into this one.
const INCOMPLETE: Key = Key(0);
/// The stratum of the strata that are clusters.
const SMALL: Key = Key(1);
/// The chance, over all strata, below which one that lacks an arm was never meant to have it.
const BY_DESIGN: f64 = 0.001;
/// The share of the population that may be in such strata.
const NEGLIGIBLE: f64 = 0.02;

/// One arm of one stratum.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Cell {
    /// Those that were dealt on their own.
    units: f64,
    weight: f64,
}

fn add_cells(cells: &mut Vec<Cell>, more: &[Cell]) {
    cells.resize(more.len(), Cell::default());
    for (cell, more) in cells.iter_mut().zip(more) {
        cell.units += more.units;
        cell.weight += more.weight;
    }
}

fn weight_of(cells: &[Cell]) -> f64 {
    cells.iter().map(|cell| cell.weight).sum()
}

/// The sizes of the strata, which add up over the parts of a table.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Sizes {
    cells: BTreeMap<Key, Vec<Cell>>,
    /// Each cluster, after its stratum and before each arm that it has.
    clusters: BTreeSet<(Key, Key, u8)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Block {
    /// For each arm.
    boosts: Vec<f64>,
    strata: Vec<Stratum>,
    cluster: Option<Key>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Blocks(BTreeMap<Key, Block>);

impl Blocks {
    pub(super) fn place(&self, member: &mut Member, stratum: Key) {
        if let Some(block) = self.0.get(&stratum) {
            member.boost = block.boosts[member.arm];
            member.stratum = Some(block.strata[member.arm]);
            member.cluster = block.cluster.or(member.cluster);
        }
    }
}

impl Sizes {
    pub(super) fn add(&mut self, member: &Member, stratum: Key, arms: usize) {
        let cell = &mut self.cells.entry(stratum).or_insert_with(|| vec![Cell::default(); arms])[member.arm];
        cell.weight += member.count * member.weight;
        match member.cluster {
            Some(cluster) => _ = self.clusters.insert((stratum, cluster, member.arm as u8)),
            None => cell.units += member.count,
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        other.cells.iter().for_each(|(&key, more)| add_cells(self.cells.entry(key).or_default(), more));
        self.clusters.extend(other.clusters);
    }

    /// Counts each cluster as a unit of its first arm, and says whether any has another.
    fn count_clusters(&mut self) -> bool {
        let mut last = None;
        let mut do_span = false;
        for (stratum, cluster, arm) in std::mem::take(&mut self.clusters) {
            if last.replace((stratum, cluster)) == Some((stratum, cluster)) {
                do_span = true;
            } else if let Some(cells) = self.cells.get_mut(&stratum) {
                cells[usize::from(arm)].units += 1.0;
            }
        }
        do_span
    }

    /// `name` is that of the strata's column.
    pub(super) fn blocks(mut self, are_randomised_apart: bool, name: &str) -> (Blocks, Option<Check>) {
        let clusters_span_arms = self.count_clusters();
        let of_a_survey = |key: Key, cells: &[Cell]| {
            let stratum = Stratum { key, size: cells.iter().map(|cell| cell.units).sum() };
            Block { boosts: vec![1.0; cells.len()], strata: vec![stratum; cells.len()], cluster: None }
        };
        let mut blocks =
            BTreeMap::from_iter(self.cells.iter().map(|(&key, cells)| (key, of_a_survey(key, cells))));
        if !are_randomised_apart {
            return (Blocks(blocks), None);
        }
        let home =
            |key: Key| if self.cells[&key].iter().all(|cell| cell.weight > 0.0) { key } else { INCOMPLETE };
        let mut joined = BTreeMap::<Key, Vec<Cell>>::new();
        let mut all = Vec::new();
        for (&key, cells) in &self.cells {
            add_cells(joined.entry(home(key)).or_default(), cells);
            add_cells(&mut all, cells);
        }
        let is_small = |cells: &[Cell]| cells.iter().any(|cell| cell.units < 2.0);
        let small =
            Stratum { key: SMALL, size: joined.values().filter(|cells| is_small(cells)).count() as f64 };
        for (&key, block) in &mut blocks {
            let home = home(key);
            let cells = &joined[&home];
            let boost = |(cell, of_all): (&Cell, &Cell)| {
                (of_all.weight / weight_of(&all)) / (cell.weight / weight_of(cells))
            };
            block.boosts = cells.iter().zip(&all).map(boost).collect();
            if clusters_span_arms {
                continue;
            }
            let of_arm = |(cell, arm): (&Cell, u64)| Stratum { key: home.with(arm), size: cell.units };
            block.cluster = is_small(cells).then_some(home);
            block.strata =
                cells.iter().zip(0..).map(|one| if is_small(cells) { small } else { of_arm(one) }).collect();
        }
        (Blocks(blocks), Some(self.overlap(&all, joined.get(&INCOMPLETE), name)))
    }

    /// Small strata may lack an arm by chance, and then stand for each other.
    fn overlap(&self, all: &[Cell], incomplete: Option<&Vec<Cell>>, name: &str) -> Check {
        let never_had_it = |cells: &&Vec<Cell>| {
            let units: f64 = cells.iter().map(|cell| cell.units).sum();
            let is_barred = |arm: usize| {
                let chance = (1.0 - all[arm].weight / weight_of(all)).powf(units);
                chance * (self.cells.len() as f64) < BY_DESIGN
                    || incomplete.is_some_and(|cells| cells[arm].weight == 0.0)
            };
            (0..cells.len()).any(|arm| cells[arm].weight == 0.0 && is_barred(arm))
        };
        let barred: f64 = self.cells.values().filter(never_had_it).map(|cells| weight_of(cells)).sum();
        let share = barred / weight_of(all);
        let fault = (share > NEGLIGIBLE).then(|| {
            format!(
                "{:.0}% of the units are in strata of '{name}' in which some arm has no unit, so nothing stands for them \
                 there: leave those strata out, or join them with others",
                100.0 * share
            )
        });
        Check::of(CheckName::Overlap, fault, "the strata have every arm")
    }
}
