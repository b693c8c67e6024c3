//! How many units each arm got, and whether chance could have dealt them so.

use serde::{Deserialize, Serialize};

use crate::data::{ActionVariable, DesignColumns, unit_keys};
use crate::diagnostic::{Check, CheckName};
use crate::error::{Error, Result, refuse};
use crate::numeric::{Key, chi_squared_chance_above};
use crate::settings::{Propensity, Roles, Split};
use crate::table::Table;

/// The p-value below which a split is surely off, as is usual for a sample ratio mismatch.
const SURELY: f64 = 0.001;
/// Where the largest arm is within this multiple of the smallest, an even split was likely meant.
const NARROWLY: f64 = 1.3;
/// If fewer of the ids come twice, the table is meant to have a row for each.
const FEW_REPEATS: f64 = 0.1;
/// In standard deviations.
const BEYOND_CHANCE: f64 = 4.0;
/// An action has at most 256 treatments, so one fits in the low bits of a hash.
const ARM_BITS: u64 = 0xff;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Size {
    units: f64,
    /// Those with a blank id, and with a blank cluster.
    unnamed: [f64; 2],
    /// The sum of the weights, and of their squares.
    weights: [f64; 2],
}

/// It adds up over the parts of a table, and takes 8 bytes for each row that has an id.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Allocation {
    arms: Vec<Size>,
    /// The hashes of the ids and of the clusters, each with an arm in its low bits.
    named: [Vec<u64>; 2],
}

const IDS: usize = 0;
const CLUSTERS: usize = 1;

/// What an allocation shows.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Allocated {
    /// For each arm: its ids if each is in one arm, and otherwise its rows.
    pub units: Vec<f64>,
    /// Its clusters, if each is in one arm.
    pub clusters: Option<Vec<f64>>,
    pub check: Option<Check>,
    /// The ids that have several rows, in order.
    repeated: Vec<u64>,
}

impl Allocated {
    pub(crate) fn repeats(&self, id: Key) -> bool {
        self.repeated.binary_search(&(id.0 & !ARM_BITS)).is_ok()
    }
}

impl Allocation {
    /// Of every row that has a treatment, whether or not its outcome was seen.
    pub(crate) fn of(
        table: &Table,
        roles: &Roles,
        action: &ActionVariable,
        design: &DesignColumns,
    ) -> Result<Self> {
        let ids = roles.id.as_ref().map(|name| table.column(name)).transpose()?;
        let ids = unit_keys(ids, &Vec::from_iter(0..table.rows()));
        let mut found = Self { arms: vec![Size::default(); action.classes.len()], ..Self::default() };
        for (row, &value) in action.variable.read(table)?.iter().enumerate() {
            let count = design.count(row);
            if value.is_nan() || count == 0.0 {
                continue;
            }
            let arm = action.class(value);
            let size = &mut found.arms[arm];
            let weight = design.weight(row).max(0.0);
            size.units += count;
            size.weights = [size.weights[0] + count * weight, size.weights[1] + count * weight * weight];
            for (kind, key) in [(IDS, ids.get(row).copied().flatten()), (CLUSTERS, design.cluster(row))] {
                match key {
                    Some(key) => found.named[kind].push(key.0 & !ARM_BITS | arm as u64),
                    None => size.unnamed[kind] += count,
                }
            }
        }
        found.forget_repeated_clusters();
        Ok(found)
    }

    fn forget_repeated_clusters(&mut self) {
        self.named[CLUSTERS].sort();
        self.named[CLUSTERS].dedup();
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.arms.resize(other.arms.len().max(self.arms.len()), Size::default());
        for (size, more) in self.arms.iter_mut().zip(other.arms) {
            size.units += more.units;
            size.unnamed = [0, 1].map(|kind| size.unnamed[kind] + more.unnamed[kind]);
            size.weights = [0, 1].map(|power| size.weights[power] + more.weights[power]);
        }
        self.named.iter_mut().zip(other.named).for_each(|(named, more)| named.extend(more));
        self.forget_repeated_clusters();
    }

    /// Refuses a trial that has a unit in two arms, unless that is its design.
    pub(crate) fn finish(mut self, roles: &Roles, action: &ActionVariable) -> Result<Allocated> {
        self.named[IDS].sort_unstable();
        if let Some(id) = roles.id.as_ref().filter(|id| roles.randomised && !roles.trusts(id)) {
            self.refuse_stray_ids(id, roles)?;
        }
        let rows = || self.arms.iter().map(|size| size.units).collect();
        let units = self.sizes_in(IDS).unwrap_or_else(rows);
        let clusters = self.sizes_in(CLUSTERS);
        let check = match &clusters {
            Some(clusters) => split(roles, action, clusters, None)?,
            None => split(roles, action, &units, roles.weight.as_ref().map(|_| self.weighted_sizes()))?,
        };
        let repeated = self.runs(IDS).filter(|run| run.len() > 1).map(|run| run[0] & !ARM_BITS).collect();
        Ok(Allocated { units, clusters, check, repeated })
    }

    /// The entries of each id, or of each cluster.
    fn runs(&self, kind: usize) -> impl Iterator<Item = &[u64]> {
        self.named[kind].chunk_by(|a, b| a & !ARM_BITS == b & !ARM_BITS)
    }

    /// None unless there are some of this kind, and each is in one arm.
    fn sizes_in(&self, kind: usize) -> Option<Vec<f64>> {
        let mut sizes = Vec::from_iter(self.arms.iter().map(|size| size.unnamed[kind]));
        for run in self.runs(kind) {
            (!is_mixed(run)).then(|| sizes[(run[0] & ARM_BITS) as usize] += 1.0)?;
        }
        (!self.named[kind].is_empty()).then_some(sizes)
    }

    /// The weighted shares of Kish's effective number of rows.
    fn weighted_sizes(&self) -> Vec<f64> {
        let [sum, squares] =
            [0, 1].map(|power| self.arms.iter().map(|size| size.weights[power]).sum::<f64>());
        self.arms.iter().map(|size| size.weights[0] * sum / squares).collect()
    }

    /// In a crossover most ids are in several arms. Where each row was dealt on its own, as many are as chance gives.
    fn refuse_stray_ids(&self, id: &str, roles: &Roles) -> Result<()> {
        let all: f64 = self.arms.iter().map(|size| size.units).sum();
        let chance_of_one_arm =
            |rows: usize| self.arms.iter().map(|size| (size.units / all).powi(rows as i32)).sum::<f64>();
        let [mut ids, mut repeated, mut mixed, mut expected, mut variance] = [0.0; 5];
        for run in self.runs(IDS) {
            ids += 1.0;
            if run.len() > 1 {
                let chance = chance_of_one_arm(run.len());
                repeated += 1.0;
                mixed += f64::from(is_mixed(run));
                expected += 1.0 - chance;
                variance += chance * (1.0 - chance);
            }
        }
        let is_by_row =
            repeated >= FEW_REPEATS * ids && (mixed - expected).abs() <= BEYOND_CHANCE * variance.sqrt();
        if mixed > 0.0 && 2.0 * mixed < ids && !is_by_row && roles.within.is_empty() {
            refuse!(
                "{mixed} of the {ids} values of '{id}' are in more than one arm of '{}', and in a parallel trial a unit is in \
                 one: keep each in the arm that it was first given. If each row was randomised on its own, pass '{id}' to `trust`",
                roles.actions[0]
            );
        }
        Ok(())
    }
}

fn is_mixed(run: &[u64]) -> bool {
    run[0] != run[run.len() - 1]
}

/// Each arm's share as the roles declare it, if they do.
fn declared_shares(roles: &Roles, action: &ActionVariable) -> Result<Option<Vec<f64>>> {
    let count = action.classes.len();
    let named = match (roles.split.as_deref().map(Split::parse).transpose()?, &roles.propensity) {
        (Some(Split::Shares(named)), _) => named,
        (Some(Split::Equal), _) => return Ok(Some(vec![1.0 / count as f64; count])),
        (_, &Some(Propensity::Chance(second))) if count == 2 => return Ok(Some(vec![1.0 - second, second])),
        _ => return Ok(None),
    };
    let name = action.name();
    let mut shares = vec![0.0; count];
    for (arm, share) in named {
        let value = action.parse(&arm).map_err(|cause| Error::Input(format!("for the `split`, {cause}")))?;
        let Some(at) = action.classes.iter().position(|&class| class == value) else {
            refuse!("the `split` names {name} = {arm}, which no unit got");
        };
        if std::mem::replace(&mut shares[at], share) > 0.0 {
            refuse!("the `split` names {name} = {arm} twice");
        }
    }
    if let Some(at) = shares.iter().position(|&share| share == 0.0) {
        refuse!("the `split` has no share for {name} = {}: name every arm", action.text(action.classes[at]));
    }
    Ok(Some(shares))
}

/// Pearson's.
fn p_value(sizes: &[f64], shares: &[f64]) -> f64 {
    let all: f64 = sizes.iter().sum();
    let misfit = sizes.iter().zip(shares).map(|(size, share)| (size - all * share).powi(2) / (all * share));
    chi_squared_chance_above(misfit.sum(), sizes.len() as f64 - 1.0)
}

/// Rows that were sampled unevenly may fit the split only as they are `weighted`.
fn split(
    roles: &Roles,
    action: &ActionVariable,
    sizes: &[f64],
    weighted: Option<Vec<f64>>,
) -> Result<Option<Check>> {
    let is_off = |shares: &[f64]| {
        [sizes].into_iter().chain(weighted.as_deref()).all(|sizes| p_value(sizes, shares) < SURELY)
    };
    let all: f64 = sizes.iter().sum();
    let percent = |share: f64| format!("{:.1}%", 100.0 * share);
    let of_arm =
        |(&class, size): (&f64, &f64)| format!("{} has {size} ({})", action.text(class), percent(size / all));
    let found = Vec::from_iter(action.classes.iter().zip(sizes).map(of_arm)).join(", ");
    let name = action.name();
    if let Some(shares) = declared_shares(roles, action)? {
        let meant = Vec::from_iter(shares.iter().map(|&share| percent(share))).join(", ");
        let fault = is_off(&shares).then(|| {
            format!(
                "the split is not the declared one, which is a sample ratio mismatch: of '{name}', {found}, where {meant} were \
                 meant. Units have been lost from an arm or added to one, and those that are left need not be alike: find out why"
            )
        });
        return Ok(Some(Check::of(CheckName::Split, fault, "the arms' sizes fit the declared split")));
    }
    let (least, greatest) = crate::numeric::summary::extremes(sizes.iter().copied());
    let even = vec![1.0 / sizes.len() as f64; sizes.len()];
    let is_undeclared = roles.randomised && roles.propensity.is_none();
    Ok((is_undeclared && greatest < NARROWLY * least && is_off(&even)).then(|| {
        let text = format!(
            "the split of '{name}' narrowly but surely misses an even one: {found}. If an even one was meant, units were lost \
             and the figures may be wrong, so no advice is given. Say what was meant with `split`"
        );
        Check::failed(CheckName::EvenSplit, text)
    }))
}
