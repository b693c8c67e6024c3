//! What only the whole table can tell of its design, and no outcome is needed for.

use serde::{Deserialize, Serialize};

use super::blocks::{Blocks, Sizes};
use super::prints::Prints;
use super::sample::Sample;
use super::trial::{Placed, Trial};
use crate::design::{Allocated, Allocation};
use crate::diagnostic::Checks;
use crate::error::Result;
use crate::table::Table;

/// It adds up over the parts of a table.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Census {
    allocation: Allocation,
    sizes: Sizes,
    prints: Option<Prints>,
    /// The rows that are no members.
    left_out: usize,
}

/// What a census shows.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Survey {
    pub(super) allocated: Allocated,
    pub(super) blocks: Blocks,
    pub(super) checks: Checks,
    pub(super) left_out: usize,
}

impl Census {
    /// The part was placed with no survey.
    pub(crate) fn of(trial: &Trial, part: &Table, placed: &Placed) -> Result<Self> {
        let Trial { roles, treatments, .. } = trial;
        let mut sizes = Sizes::default();
        for member in placed.members.iter().filter(|_| roles.strata.is_some()) {
            sizes.add(member, placed.design.strata[member.row], treatments.count());
        }
        // Copies of a row share its id and its cluster, which allows for them.
        let prints = match trial.sample {
            Sample::Rows(sampling) if roles.id.is_none() && roles.cluster.is_none() => {
                let known = Vec::from_iter(roles.evidence.iter().flatten().chain(&roles.actions));
                Some(Prints::of(part, sampling.rows, &known, &roles.outcome_columns())?)
            }
            _ => None,
        };
        let allocation = Allocation::of(part, roles, &treatments.action, &placed.design)?;
        Ok(Self { allocation, sizes, prints, left_out: part.rows() - placed.members.len() })
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.allocation.merge(other.allocation);
        self.sizes.merge(other.sizes);
        other.prints.into_iter().for_each(|more| self.prints.get_or_insert_default().merge(more));
        self.left_out += other.left_out;
    }

    pub(crate) fn survey(self, trial: &Trial) -> Result<Survey> {
        let roles = &trial.roles;
        let allocated = self.allocation.finish(roles, &trial.treatments.action)?;
        let mut checks = Checks::from_iter(allocated.check.clone());
        if let (Some(prints), Sample::Rows(sampling)) = (self.prints, trial.sample) {
            checks.add(prints.check(sampling.rows));
        }
        let strata =
            roles.strata.as_ref().map(|name| self.sizes.blocks(trial.is_randomised_in_strata(), name));
        let (blocks, overlap) = strata.unwrap_or_default();
        checks.extend(overlap);
        Ok(Survey { allocated, blocks, checks, left_out: self.left_out })
    }
}
