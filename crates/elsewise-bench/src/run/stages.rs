//! The order of things: develop on public seeds, freeze, and only then draw the confirmatory seeds.

use std::path::Path;

use elsewise::{Error, Result, Runtime};
use elsewise_learners::Learner;
use serde::{Deserialize, Serialize};

use super::protocol::{CONFIRMATORY_WORLDS, DEVELOPMENT_SEEDS, Frozen, Plan, Protocol, Rules};
use super::store::{self, Stamped};
use super::{LOCKS, MODELS, PROTOCOL, Run};
use crate::preflight::{Preflight, preflight};
use crate::refuse;
use crate::world::{Control, Recipe, Size, WORLD_VERSION, World};

const SEEDS: &str = "seeds.json";

/// The seeds of a protocol. Their digest names the run in every cell.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Seeds {
    protocol: String,
    pub seeds: Vec<u64>,
}

impl Run {
    /// Starts a run on the development seeds, or opens the one that `folder` holds if its plan is the same.
    pub fn develop(folder: impl AsRef<Path>, plan: &Plan) -> Result<Self> {
        plan.check(DEVELOPMENT_SEEDS.len())?;
        let few = Size { train: 100.max(2 * plan.budget.whiten), validation: 0, ..plan.size };
        let sample = World::new(DEVELOPMENT_SEEDS[0], Recipe::MAIN).training(&few, Control::Main.contract());
        let runtime = Runtime::new(Some(1))?;
        let widths = Learner::ALL
            .into_iter()
            .map(|learner| Ok((learner, learner.width(&sample, &plan.budget, &runtime)?)));
        let protocol = Protocol {
            world_version: WORLD_VERSION,
            software: env!("CARGO_PKG_VERSION").into(),
            plan: plan.clone(),
            widths: widths.collect::<Result<_>>()?,
            rules: Rules::STANDARD,
            frozen: None,
        };
        Self::create(folder.as_ref(), &protocol)
    }

    /// Runs the gates on the development seeds and writes the confirmatory protocol to `folder`, with the
    /// negative controls on its first `control_worlds` worlds. No seed is drawn until a cell needs one.
    pub fn freeze(&self, folder: impl AsRef<Path>, control_worlds: usize) -> Result<Self> {
        self.freeze_after(folder.as_ref(), control_worlds, preflight)
    }

    pub(super) fn freeze_after(
        &self,
        folder: &Path,
        control_worlds: usize,
        gates: fn(u64, &Size) -> Preflight,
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
            report.seeds.iter().map(|&seed| gates(seed, &protocol.plan.size)).collect();
        if let Some(failed) = preflights.iter().find(|preflight| !preflight.passed) {
            return Err(Error::Failed(format!("a gate failed, so nothing is frozen\n{failed}")));
        }
        protocol.plan =
            Plan { worlds: CONFIRMATORY_WORLDS, control_worlds, sweep_worlds: 0, ..protocol.plan };
        let stays =
            |learner| Learner::MARGINALS.contains(&learner) || choices.eligible().any(|one| one == learner);
        protocol.widths.retain(|&learner, _| stays(learner));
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

    /// The seeds, once a cell has needed them.
    pub(crate) fn drawn_seeds(&self) -> Result<Vec<u64>> {
        Ok(self.seeds()?.map_or_else(Vec::new, |seeds| seeds.content.seeds))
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

    pub(super) fn seeds_or_draw(&self) -> Result<Stamped<Seeds>> {
        // Cells are listed first: another shard may draw the seeds and finish one between the two looks.
        let started = !self.finished_cells()?.is_empty() || !self.locked_cells()?.is_empty();
        if let Some(seeds) = self.seeds()? {
            return Ok(seeds);
        }
        let path = self.folder.join(SEEDS);
        if started {
            refuse!("{} is missing, and seeds are drawn only once: restore it", path.display());
        }
        let worlds = self.protocol().plan.worlds;
        let seeds = match self.protocol().frozen {
            None => DEVELOPMENT_SEEDS[..worlds].to_vec(),
            Some(_) => (0..worlds).map(|_| fresh_seed()).collect::<Result<_>>()?,
        };
        store::write_once(&path, &store::encode(&Seeds { protocol: self.protocol.sha256.clone(), seeds })?)?;
        self.seeds()?.ok_or_else(|| Error::Failed(format!("{} vanished as it was written", path.display())))
    }
}

/// 53 bits of the operating system's entropy: as many as every JSON reader keeps.
fn fresh_seed() -> Result<u64> {
    getrandom::u64()
        .map(|bits| bits >> 11)
        .map_err(|cause| Error::Failed(format!("cannot draw a seed: {cause}")))
}
