//! Everything that is decided before a run: sizes, budget, rules and, once frozen, the choices.

use std::collections::BTreeMap;

use elsewise::Result;
use elsewise_learners::{Budget, Learner, Trial};
use serde::{Deserialize, Serialize};

use super::cell::{Cell, Entrant};
use crate::preflight::Preflight;
use crate::refuse;
use crate::score::Endpoint;
use crate::world::{Control, Family, Size};

/// The public seeds, for debugging, capacity and the practical thresholds.
pub const DEVELOPMENT_SEEDS: [u64; 5] = [1, 2, 3, 4, 5];
pub(crate) const CONFIRMATORY_WORLDS: usize = 10;
const USUAL_BENDS: usize = 2;
/// The sweep in development shows what other sizes would give.
const STATE_OF_FEW_TERMS: usize = 8;
/// The sizes of the candidate's state in the latent sweep.
pub(crate) const SWEEP: [usize; 4] = [4, 16, 64, 128];

/// What a run does. In a file, whatever is left out is as in [`Plan::full`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default = "Plan::full", deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// The kind of world, which also settles the learners and the rules. A new run must name one other than the first.
    #[serde(skip_serializing_if = "Family::is_first")]
    pub family: Family,
    /// The numbers of units and draws.
    pub size: Size,
    /// What every learner may spend.
    pub budget: Budget,
    /// The number of worlds, each with a seed of its own.
    pub worlds: usize,
    /// The negative controls run on this many of the first worlds.
    pub control_worlds: usize,
    /// The sweep of the state's size runs on this many of the first worlds. Freezing ends it.
    pub sweep_worlds: usize,
}

impl Plan {
    /// Development at the full size.
    pub fn full() -> Self {
        Self {
            family: Family::First,
            size: Size::FULL,
            budget: Budget::full(),
            worlds: DEVELOPMENT_SEEDS.len(),
            control_worlds: 0,
            sweep_worlds: 2,
        }
    }

    /// Development at a size that tries the machinery out and shows nothing about the learners.
    pub fn small() -> Self {
        Self { size: Size::SMALL, budget: Budget::small(), sweep_worlds: 0, ..Self::full() }
    }

    /// One world with next to no data, for tests.
    pub fn tiny() -> Self {
        let mut budget = Budget::small();
        (budget.parameters, budget.epochs, budget.latent_dim, budget.whiten) = (1500, 2, 4, 8);
        let size = Size { train: 200, validation: 40, test: 8, draws: 8, oracle_particles: 32 };
        Self { size, budget, worlds: 1, ..Self::small() }
    }

    /// With what its family asks for: a state that bends.
    pub(super) fn completed(mut self) -> Self {
        if self.family == Family::FewTerms && self.budget == Budget::full() {
            self.budget.latent_dim = STATE_OF_FEW_TERMS;
        }
        self.sweep_worlds = self.sweep_worlds.min(self.worlds);
        self.budget.bends = if self.budget.bends == 0 { USUAL_BENDS } else { self.budget.bends };
        self
    }

    pub(super) fn check(&self, most_worlds: usize) -> Result<()> {
        let Size { train, validation, test, draws, oracle_particles } = self.size;
        for (name, value, least, most) in [
            ("train", train, 100, 1_000_000),
            ("validation", validation, 20, 1_000_000),
            ("test", test, 2, 1_000_000),
            ("draws", draws, 2, 4096),
            ("oracle_particles", oracle_particles, draws, 65_536),
            ("parameters", self.budget.parameters, 100, 1_000_000),
            ("members", self.budget.members, 1, 64),
            ("epochs", self.budget.epochs, 1, 10_000),
            ("samples", self.budget.samples, 2, 1024),
            ("particles", self.budget.particles, 2, 2048),
            ("whiten", self.budget.whiten, 1, 256),
            ("bends", self.budget.bends, 0, 16),
            ("trials", self.budget.trials.len(), 1, 64),
            ("worlds", self.worlds, 1, most_worlds),
            ("control_worlds", self.control_worlds, 0, self.worlds),
            ("sweep_worlds", self.sweep_worlds, 0, self.worlds),
        ] {
            if !(least..=most).contains(&value) {
                refuse!("the plan's {name} must be between {least} and {most}, not {value}");
            }
        }
        if !(0.0..=1.0).contains(&self.budget.particle_share) {
            refuse!("the plan's particle_share must be between 0 and 1, not {}", self.budget.particle_share);
        }
        Ok(())
    }
}

/// The numbers that the verdict and the controls are held to.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rules {
    /// The joint confidence of the intervals.
    pub confidence: f64,
    /// The share of worlds that must be won.
    pub least_wins: f64,
    /// A practical threshold is this share of the oracle's headroom in development.
    pub share_of_headroom: f64,
    /// "No gain": the most that CRPS may fall from blind to informed, in the outcome's units.
    pub most_idle_gain: f64,
    /// "Does not narrow": the least ratio of informed to blind spread.
    pub least_spread_kept: f64,
    /// "Near the oracle": the least share of the way from blind to the ex-post oracle's CRPS.
    pub least_gap_closed: f64,
    /// "Different scores": the least relative rise of CRPS in the twin world.
    pub least_twin_loss: f64,
    /// "Beyond noise": the most standard errors by which a learner's CRPS may be below an oracle's.
    pub most_errors_past_oracle: f64,
    /// The most nats between a sampled likelihood and a many-sample estimate.
    pub most_likelihood_error: f64,
    /// What replaces the limits in the outcome's units, in every family but the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relative: Option<RelativeRules>,
}

/// The limits of the controls where all rivals share one fit.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RelativeRules {
    /// "No gain": the largest relative fall of CRPS from blind to informed, beyond the oracle's.
    pub most_idle_gain: f64,
    /// A wrong record must cost at least this many times what the right one gains.
    pub least_harm: f64,
    /// The least and the most that the candidate's 90% intervals may cover.
    pub coverage: (f64, f64),
    /// The largest share of what the oracle cannot know that may clearly show in a learner's means.
    pub most_leak: f64,
    /// The share of the answers that the control `leak` gives away.
    pub planted_leak: f64,
}

impl Rules {
    pub(crate) const STANDARD: Self = Self {
        confidence: 0.95,
        least_wins: 0.9,
        share_of_headroom: 0.05,
        most_idle_gain: 0.01,
        least_spread_kept: 0.97,
        least_gap_closed: 0.75,
        least_twin_loss: 0.05,
        most_errors_past_oracle: 3.0,
        most_likelihood_error: 0.05,
        relative: Some(RelativeRules {
            most_idle_gain: 0.02,
            least_harm: 1.0,
            coverage: (0.87, 0.93),
            most_leak: 0.005,
            planted_leak: 0.05,
        }),
    };
}

/// What development settles.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choices {
    /// `unit` with the decoder of higher factual validation likelihood.
    pub candidate: Learner,
    /// The marginal model of higher factual validation likelihood.
    pub marginal: Learner,
    /// Each learner's trial of highest factual validation likelihood.
    pub trials: BTreeMap<Learner, Trial>,
    /// The practical threshold of each endpoint.
    pub thresholds: Vec<Threshold>,
}

/// The least advantage that matters at one endpoint. Both figures are logarithms of ratios of scores.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Threshold {
    /// The score and the region.
    pub endpoint: Endpoint,
    /// How far the ex-post oracle is ahead of the ex-ante one.
    pub headroom: f64,
    /// What the mean Δ must exceed.
    pub least: f64,
    /// What ten worlds can tell at this threshold. The first run did not work it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub power: Option<Power>,
}

/// The chances that one comparison passes, from how much its Δ varied in development.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Power {
    /// The standard deviation of Δ between worlds, for the rival with the largest.
    pub spread: f64,
    /// That its mean and lower bound pass, if the true Δ is twice the threshold.
    pub superiority: f64,
    /// That its interval lies within the threshold, if the true Δ is zero.
    pub equivalence: f64,
}

impl Choices {
    pub(crate) fn rivals(&self) -> Vec<Learner> {
        if !Learner::ON_ONE_FIT.contains(&self.marginal) {
            return vec![Learner::Gp, Learner::Latent, self.marginal];
        }
        let apart = Learner::TRAINED_APART.into_iter().filter(|rival| self.trials.contains_key(rival));
        Learner::ON_ONE_FIT.into_iter().chain(apart).collect()
    }

    /// `unit` under the decoder that was not chosen, if it took part.
    pub(crate) fn other_decoder(&self) -> Option<Learner> {
        Learner::CANDIDATES
            .into_iter()
            .find(|other| *other != self.candidate && self.trials.contains_key(other))
    }

    /// A baseline that was not tuned takes the trial of its like.
    pub(crate) fn trial_of(&self, learner: Learner) -> Option<Trial> {
        self.trials.get(&learner).or(self.trials.get(&learner.tuned_as())).copied()
    }

    /// The candidate, then its rivals.
    pub(crate) fn eligible(&self) -> impl Iterator<Item = Learner> + use<> {
        std::iter::once(self.candidate).chain(self.rivals())
    }
}

/// What a confirmatory protocol takes over from development.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Frozen {
    /// The digest of the development protocol.
    pub development: String,
    /// The candidate, the marginal rival, the tuning and the thresholds.
    pub choices: Choices,
    /// The gates on the development seeds, all passed.
    pub preflights: Vec<Preflight>,
}

/// The terms of a run. It holds no seed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Protocol {
    /// The version of the world.
    pub world_version: u32,
    /// The version of elsewise whose learners take part.
    pub software: String,
    /// Sizes and budget.
    pub plan: Plan,
    /// Each learner, with the hidden width that brings it nearest to the budget of parameters.
    pub widths: BTreeMap<Learner, usize>,
    /// The pass rules.
    pub rules: Rules,
    /// Absent in development.
    pub frozen: Option<Frozen>,
}

impl Protocol {
    pub(super) fn check(&self) -> Result<()> {
        if self.world_version != self.plan.family.world_version() {
            refuse!("this run needs version {} of the world: upgrade elsewise", self.world_version);
        }
        self.plan.check(if self.frozen.is_some() { CONFIRMATORY_WORLDS } else { DEVELOPMENT_SEEDS.len() })
    }

    /// Whether a development world failed the gate of winnability, so that the run tests equivalence as well.
    pub(crate) fn tests_equivalence(&self) -> bool {
        let preflights = self.frozen.iter().flat_map(|frozen| &frozen.preflights);
        preflights.flat_map(|world| &world.winnability).any(|gate| !gate.passed)
    }

    /// Whether a learner is only a yardstick here.
    pub(crate) fn is_baseline(&self, learner: Learner) -> bool {
        learner == Learner::Plain || (!self.plan.family.is_first() && Learner::BASELINES.contains(&learner))
    }

    /// Who is fitted in a cell, and what it may spend. Once frozen, it is tuned no further.
    pub(super) fn terms_of(&self, entrant: &Entrant) -> Option<(Learner, Budget)> {
        let mut budget = self.plan.budget.clone();
        let learner = match *entrant {
            Entrant::Learner(learner) => learner,
            Entrant::Sweep(size) => {
                budget.latent_dim = size;
                // Tuning every size would cost more than all other cells of a world, so each takes the middle trial.
                budget.trials = vec![budget.trials[budget.trials.len() / 2]];
                Learner::Unit
            }
            Entrant::Outside(_) | Entrant::Oracle => return None,
        };
        if let Some(trial) = self.frozen.as_ref().and_then(|frozen| frozen.choices.trial_of(learner)) {
            budget.trials = vec![trial];
        }
        Some((learner, budget))
    }

    /// Every cell that the run needs, world by world, with the main cell of each model before its controls.
    pub fn cells(&self) -> Vec<Cell> {
        let mut cells = Vec::new();
        for world in 1..=self.plan.worlds {
            let mut add = |control, entrant| cells.push(Cell { world, control, entrant });
            add(Control::Main, Entrant::Oracle);
            self.widths.keys().for_each(|&learner| add(Control::Main, Entrant::Learner(learner)));
            if world <= self.plan.sweep_worlds {
                let sizes = SWEEP.into_iter().filter(|&size| size != self.plan.budget.latent_dim);
                sizes.for_each(|size| add(Control::Main, Entrant::Sweep(size)));
            }
            for control in self.plan.family.controls().filter(|_| world <= self.plan.control_worlds) {
                let learners = self.widths.keys().copied().filter(|&learner| self.is_under(control, learner));
                if control != Control::Leak {
                    add(control, Entrant::Oracle);
                }
                learners.for_each(|learner| add(control, Entrant::Learner(learner)));
            }
        }
        cells
    }

    /// Whether a learner runs under a control. Rivals on one fit need the cell of `unit` for their blind row.
    fn is_under(&self, control: Control, learner: Learner) -> bool {
        match (self.frozen.as_ref().map(|frozen| &frozen.choices), control) {
            (None, Control::Leak) => Learner::CANDIDATES.contains(&learner),
            (None, _) => true,
            (Some(choices), Control::Leak) => learner == choices.candidate,
            (Some(choices), _) => choices.eligible().any(|one| learner == one || learner == one.fitted_as()),
        }
    }
}
