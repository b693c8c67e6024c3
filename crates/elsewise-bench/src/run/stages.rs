//! The order of things: develop on public seeds, freeze, and only then derive the confirmatory seeds.

use std::collections::BTreeMap;
use std::path::Path;

use elsewise::{Error, Result, Runtime};
use elsewise_learners::{Learner, width_within_budget};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::protocol::{CONFIRMATORY_WORLDS, DEVELOPMENT_SEEDS, Frozen, Plan, Protocol, Rules};
use super::store::{self, Stamped};
use super::{LOCKS, MODELS, PROTOCOL, Run};
use crate::preflight::Preflight;
use crate::refuse;
use crate::world::{Control, Family, Recipe, Size, World};

const SEEDS: &str = "seeds.json";

/// The seeds of a protocol. Their digest names the run in every cell.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Seeds {
    protocol: String,
    pub seeds: Vec<u64>,
    /// The commit that they follow from, unless they were drawn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

impl Run {
    /// Starts a run on the development seeds, or opens the one that `folder` holds if its plan is the same.
    pub fn develop(folder: impl AsRef<Path>, plan: &Plan) -> Result<Self> {
        refuse_first_protocol(plan.family)?;
        let plan = &plan.clone().completed();
        plan.check(DEVELOPMENT_SEEDS.len())?;
        let contenders = Learner::CANDIDATES.into_iter().chain(Learner::TRAINED_APART);
        let mut widths = widths_within_budget(contenders.chain([Learner::UnitOneVariance]), plan)?;
        let shared_width = widths[&Learner::Unit];
        widths.extend(Learner::ON_ONE_FIT.map(|rival| (rival, shared_width)));
        let protocol = Protocol {
            world_version: plan.family.world_version(),
            software: env!("CARGO_PKG_VERSION").into(),
            plan: plan.clone(),
            widths,
            rules: Rules::STANDARD,
            frozen: None,
        };
        Self::create(folder.as_ref(), &protocol)
    }

    /// Runs the gates on the development seeds and writes the confirmatory protocol to `folder`, with the
    /// negative controls on its first `control_worlds` worlds. It has no seeds until it is sealed.
    pub fn freeze(&self, folder: impl AsRef<Path>, control_worlds: usize) -> Result<Self> {
        let family = self.protocol().plan.family;
        refuse_first_protocol(family)?;
        self.freeze_after(folder.as_ref(), control_worlds, |seed, size| family.preflight(seed, size))
    }

    /// Derives the seeds of a frozen run from the hash of the commit that published its protocol. Anyone can then
    /// check that they were not chosen, and that the protocol came first.
    pub fn seal(&self, commit: &str) -> Result<()> {
        let (commit, name) = (commit.trim().to_ascii_lowercase(), self.folder.display());
        if !matches!(commit.len(), 40 | 64) || !commit.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            refuse!("'{commit}' is no full hash of a commit: `git rev-parse HEAD` gives one");
        }
        if self.protocol().frozen.is_none() {
            refuse!("{name} is a development run, whose seeds are public: seal a frozen run");
        }
        let seed = |world: usize| {
            let digest = Sha256::digest(format!("{commit} {} {world}", self.protocol.sha256));
            digest[..8].iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) >> 11
        };
        let stored = self.seeds_or(|worlds| Ok(((1..=worlds).map(seed).collect(), Some(commit.clone()))))?;
        if stored.content.commit != Some(commit) {
            refuse!("{name} has other seeds already, and a run gets them only once");
        }
        Ok(())
    }

    pub(super) fn freeze_after(
        &self,
        folder: &Path,
        control_worlds: usize,
        gates: impl Fn(u64, &Size) -> Preflight + Sync,
    ) -> Result<Self> {
        let mut protocol = self.protocol().clone();
        if protocol.frozen.is_some() {
            refuse!("{} is frozen already: freeze a development run", self.folder.display());
        }
        if !(1..=CONFIRMATORY_WORLDS).contains(&control_worlds) {
            refuse!("the controls must run on 1 to {CONFIRMATORY_WORLDS} worlds, not {control_worlds}");
        }
        let report = self.report()?;
        let (Some(choices), None) = (report.choices, report.problems.first()) else {
            refuse!("development is not finished: {}", report.problems.join("; "));
        };
        let preflights: Vec<Preflight> =
            report.seeds.par_iter().map(|&seed| gates(seed, &protocol.plan.size)).collect();
        if let Some(failed) = preflights.iter().find(|preflight| !preflight.passed) {
            return Err(Error::Failed(format!("a gate failed, so nothing is frozen\n{failed}")));
        }
        protocol.plan =
            Plan { worlds: CONFIRMATORY_WORLDS, control_worlds, sweep_worlds: 0, ..protocol.plan };
        if !protocol.plan.family.is_first() {
            protocol.widths.extend(widths_within_budget(Learner::BASELINES.into_iter(), &protocol.plan)?);
        }
        protocol.frozen = Some(Frozen { development: self.protocol.sha256.clone(), choices, preflights });
        Self::create(folder, &protocol)
    }

    fn create(folder: &Path, protocol: &Protocol) -> Result<Self> {
        let path = folder.join(PROTOCOL);
        if !path.exists() {
            if folder.join(SEEDS).exists() {
                refuse!(
                    "{} holds seeds already, and a protocol must come first: name a new folder",
                    folder.display()
                );
            }
            store::make_parent(&path)?;
            // The JSON files are all that a run needs to go on, and the rest is large.
            store::write_once(&folder.join(".gitignore"), &format!("/{LOCKS}/\n/{MODELS}/\n"))?;
            store::write_once(&path, &store::encode(protocol)?)?;
        }
        let run = Self::open(folder)?;
        if run.protocol() != protocol {
            refuse!(
                "{} holds another protocol: go on with it by `run`, or name a new folder",
                folder.display()
            );
        }
        Ok(run)
    }

    /// The seeds, once a cell has needed them, and the commit that they follow from.
    pub(crate) fn drawn_seeds(&self) -> Result<(Vec<u64>, Option<String>)> {
        Ok(self.seeds()?.map(|seeds| (seeds.content.seeds, seeds.content.commit)).unwrap_or_default())
    }

    pub(super) fn seeds(&self) -> Result<Option<Stamped<Seeds>>> {
        let path = self.folder.join(SEEDS);
        let stored = store::read::<Seeds>(&path)?;
        if let Some(Stamped { content, .. }) = &stored
            && (content.protocol != self.protocol.sha256
                || content.seeds.len() != self.protocol().plan.worlds)
        {
            refuse!("{} was drawn for another protocol: restore {PROTOCOL}", path.display());
        }
        Ok(stored)
    }

    pub(super) fn required_seeds(&self) -> Result<Stamped<Seeds>> {
        self.seeds_or(|worlds| match self.protocol().frozen {
            None => Ok((DEVELOPMENT_SEEDS[..worlds].to_vec(), None)),
            Some(_) => {
                refuse!(
                    "{} has no seeds yet: commit its protocol, and give `seal` that commit",
                    self.folder.display()
                )
            }
        })
    }

    /// `make` gives the seeds of so many worlds, and the commit behind them.
    fn seeds_or(&self, make: impl Fn(usize) -> Result<(Vec<u64>, Option<String>)>) -> Result<Stamped<Seeds>> {
        // Cells are listed first: another shard may draw the seeds and finish one between the two looks.
        let started = !self.finished_cells()?.is_empty() || !self.locked_cells()?.is_empty();
        if let Some(seeds) = self.seeds()? {
            return Ok(seeds);
        }
        let path = self.folder.join(SEEDS);
        if started {
            refuse!("{} is missing, and seeds are drawn only once: restore it", path.display());
        }
        let (seeds, commit) = make(self.protocol().plan.worlds)?;
        store::write_once(
            &path,
            &store::encode(&Seeds { protocol: self.protocol.sha256.clone(), seeds, commit })?,
        )?;
        self.seeds()?.ok_or_else(|| Error::Failed(format!("{} vanished as it was written", path.display())))
    }
}

fn widths_within_budget(
    learners: impl Iterator<Item = Learner>,
    plan: &Plan,
) -> Result<BTreeMap<Learner, usize>> {
    let few = Size { train: 100.max(2 * plan.budget.whiten), validation: 0, ..plan.size };
    let sample = World::new(DEVELOPMENT_SEEDS[0], Recipe::MAIN).training(&few, Control::Main.contract());
    let runtime = Runtime::new(Some(1))?;
    learners
        .map(|learner| Ok((learner, width_within_budget(learner, &sample, &plan.budget, &runtime)?)))
        .collect()
}

/// A plan that names no family is of the first, as the stored ones are.
fn refuse_first_protocol(family: Family) -> Result<()> {
    if family.is_first() {
        refuse!(
            "a run of the first protocol can be read, but not started: name a family, many-terms or few-terms, \
             with --family to `develop`, or with family= in Python"
        );
    }
    Ok(())
}
