//! What a run shows, rebuilt from its JSON files alone.

mod controls;
mod criteria;
mod reading;
mod relative;
mod results;
mod text;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};

use elsewise::{Contract, Result};
use elsewise_learners::Learner;
use serde::Serialize;

pub use criteria::{Comparison, Criterion};
pub use reading::{Equivalence, LeftOut};
use results::{Results, Slice};
pub use verdict::Verdict;

use crate::moments::mean;
use crate::preflight::Check;
use crate::run::{Choices, Entrant, Protocol, Run, SWEEP, Sight};
use crate::score::Scores;
use crate::world::Control;

const MAY_SAY: &[&str] = &[
    "Under this declared coupling, the structured parameterisation improved ex-post prediction from one record.",
    "It did so over rivals with the same information and budget.",
    "It did so on sealed seeds, with the negative controls passed.",
];
const MAY_NOT_SAY: &[&str] = &[
    "Latent coordinates were recovered.",
    "Counterfactuals are identified without assumptions.",
    "The coupling was learned from the records.",
    "The method wins on other causal tasks.",
    "A high-dimensional latent state helps in itself.",
];

/// Everything that a run shows so far. `Display` gives it as text.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Only for a confirmatory run with no problems.
    pub verdict: Option<Verdict>,
    /// The terms of the run.
    pub protocol: Protocol,
    /// Their SHA-256 digest.
    pub protocol_digest: String,
    /// The seed of each world; none before they are drawn.
    pub seeds: Vec<u64>,
    /// The commit that the seeds follow from, if the run was sealed by one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sealed_by: Option<String>,
    /// The commits that the cells say they were run from.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub commits: BTreeSet<String>,
    /// What every learner is told of the main world.
    pub contract: Contract,
    /// Missing, damaged and foreign cells. Any one of them withholds the verdict.
    pub problems: Vec<String>,
    /// As frozen; in development, as they would be frozen now.
    pub choices: Option<Choices>,
    /// What each learner spent, and its factual fit.
    pub learners: Vec<LearnerFit>,
    /// The scores on the main world.
    pub rows: Vec<Row>,
    /// The exact `unit` with states of several sizes.
    pub sweep: Vec<SweepPoint>,
    /// Whether each learner's update helps and its likelihood is well estimated.
    pub soundness: Vec<Check>,
    /// The candidate against each rival at each endpoint.
    pub comparisons: Vec<Comparison>,
    /// The same for the decoder that was not chosen. It has no part in the verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_decoder: Option<OtherDecoder>,
    /// The negative controls, after the rule that no learner beats the oracle in the main world.
    pub controls: Vec<Check>,
    /// What `confirmed` may be taken to say.
    pub a_win_may_say: &'static [&'static str],
    /// What it may not.
    pub a_win_may_not_say: &'static [&'static str],
}

/// `unit` under the decoder that was not chosen, against the same rivals.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OtherDecoder {
    /// The learner.
    pub learner: Learner,
    /// How it stands against each rival, in words.
    pub reading: String,
    /// Its comparisons, whose intervals hold together among themselves.
    pub comparisons: Vec<Comparison>,
}

/// One learner's fit, over the worlds.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LearnerFit {
    /// The learner.
    pub learner: Learner,
    /// The width of its hidden layers.
    pub width: usize,
    /// The parameters of one member.
    pub parameters: usize,
    /// In development, the validation log-likelihood of one member under each trial.
    pub tuning: Vec<f64>,
    /// The mean log-likelihood of a validation record.
    pub validation_log_likelihood: f64,
}

/// One model with one kind of sight, over the worlds.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The model's name.
    pub model: String,
    /// What it sees of a test unit.
    pub sight: Sight,
    /// `candidate`, `rival`, `baseline`, `ceiling`, `sanity check`, `entered`, `not chosen`, or while
    /// development lacks cells, `undecided`.
    pub role: &'static str,
    /// The control that it ran under. Only entered models have rows outside the main world.
    pub control: Control,
    /// The worlds that the means are over.
    pub worlds: Vec<usize>,
    /// The mean scores.
    pub scores: Scores,
    /// The mean effective number of particles, where particles are weighted.
    pub effective_particles: Option<f64>,
}

/// One size of the candidate's state.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SweepPoint {
    /// The size.
    pub latent_dim: usize,
    /// The mean log-likelihood of a validation record.
    pub validation_log_likelihood: f64,
    /// The informed scores.
    pub scores: Scores,
}

impl Report {
    /// A learner's tuned penalty and learning rate, as text.
    pub fn trial_of(&self, learner: Learner) -> String {
        let trial = self.choices.as_ref().and_then(|choices| choices.trial_of(learner));
        trial.map_or("undecided".into(), |trial| format!("{}, {}", trial.penalty, trial.learning_rate))
    }
}

impl Run {
    /// Reads every finished cell. It fits nothing, draws no seed and writes nothing.
    pub fn report(&self) -> Result<Report> {
        let (protocol, (seeds, sealed_by)) = (self.protocol(), self.drawn_seeds()?);
        let (plan, rules) = (&protocol.plan, &protocol.rules);
        let (results, problems) = self.gather()?;
        let main = results.slice(Control::Main, plan.worlds);
        let choices =
            protocol.frozen.as_ref().map(|frozen| frozen.choices.clone()).or_else(|| choose(main, protocol));

        let (mut comparisons, mut controls) = (None, Vec::new());
        if let Some(choices) = &choices {
            comparisons = compare(main, choices.candidate, choices, protocol);
            let check = if plan.family.is_first() { controls::control } else { relative::control };
            let controlled = results.slice(Control::Main, plan.control_worlds);
            controls.push(check(Control::Main, main, choices, rules));
            controls.extend(plan.family.controls().map(|control| check(control, controlled, choices, rules)));
        }
        let complete =
            protocol.frozen.is_some() && problems.is_empty() && controls.iter().all(Option::is_some);
        let controls: Vec<Check> = controls.into_iter().flatten().collect();
        let eligible = choices.iter().flat_map(Choices::eligible);
        let mut binding = controls.clone();
        binding.extend(eligible.filter_map(|learner| controls::soundness(main, learner, rules)));
        let contenders = protocol.widths.keys().filter(|&&learner| !protocol.is_baseline(learner));
        let soundness = contenders.filter_map(|&learner| controls::soundness(main, learner, rules)).collect();
        Ok(Report {
            protocol: protocol.clone(),
            protocol_digest: self.protocol_digest().into(),
            seeds,
            sealed_by,
            commits: results.0.values().filter_map(|cell| cell.lock.commit.clone()).collect(),
            contract: Control::Main.contract(),
            problems,
            learners: protocol
                .widths
                .iter()
                .filter_map(|(&learner, &width)| learner_fit(main, learner, width))
                .collect(),
            rows: rows(&results, protocol, choices.as_ref()),
            sweep: sweep(results.slice(Control::Main, plan.sweep_worlds), plan.budget.latent_dim),
            soundness,
            verdict: comparisons
                .as_ref()
                .filter(|_| complete)
                .map(|comparisons| Verdict::of(comparisons, &binding, protocol.tests_equivalence())),
            comparisons: comparisons.unwrap_or_default(),
            other_decoder: choices.as_ref().and_then(|choices| other_decoder(main, choices, protocol)),
            choices,
            controls,
            a_win_may_say: MAY_SAY,
            a_win_may_not_say: MAY_NOT_SAY,
        })
    }

    fn gather(&self) -> Result<(Results, Vec<String>)> {
        const NAMED: usize = 5;
        let (mut results, mut problems) = (Results::default(), Vec::new());
        let found = self.finished_cells()?;
        for cell in &found {
            match self.scored(cell) {
                Ok(scored) => results.0.extend(scored.map(|scored| (cell.clone(), scored))),
                Err(error) => problems.push(error.to_string()),
            }
        }
        let planned = self.protocol().cells();
        let missing: Vec<String> =
            planned.iter().filter(|cell| !found.contains(cell)).map(ToString::to_string).collect();
        if !missing.is_empty() {
            let (names, more) = (
                missing[..missing.len().min(NAMED)].join(", "),
                if missing.len() > NAMED { ", …" } else { "" },
            );
            problems.push(format!(
                "no result for {} of {} cells: {names}{more}",
                missing.len(),
                planned.len()
            ));
        }
        Ok((results, problems))
    }
}

fn choose(main: Slice, protocol: &Protocol) -> Option<Choices> {
    let mut choices = main.choose(protocol)?;
    if !protocol.plan.family.is_first() {
        let comparisons = compare(main, choices.candidate, &choices, protocol)?;
        reading::add_power(&mut choices.thresholds, &comparisons, &protocol.rules);
    }
    Some(choices)
}

fn other_decoder(main: Slice, choices: &Choices, protocol: &Protocol) -> Option<OtherDecoder> {
    let learner = choices.other_decoder()?;
    let comparisons = compare(main, learner, choices, protocol)?;
    Some(OtherDecoder { learner, reading: reading::in_words(&comparisons), comparisons })
}

fn compare(
    main: Slice,
    candidate: Learner,
    choices: &Choices,
    protocol: &Protocol,
) -> Option<Vec<Comparison>> {
    let rivals =
        choices.rivals().into_iter().map(|rival| Some((rival, main.scores(rival, Sight::Informed)?)));
    let (candidate, rivals) = (main.scores(candidate, Sight::Informed)?, rivals.collect::<Option<Vec<_>>>()?);
    Some(criteria::compare(&candidate, &rivals, &choices.thresholds, &protocol.rules))
}

fn learner_fit(main: Slice, learner: Learner, width: usize) -> Option<LearnerFit> {
    let (parameters, validation_log_likelihood) =
        (main.fits(learner)?[0].parameters, main.validation_log_likelihood(learner)?);
    Some(LearnerFit { learner, width, parameters, tuning: main.tuning(learner)?, validation_log_likelihood })
}

fn sweep(slice: Slice, usual: usize) -> Vec<SweepPoint> {
    let point = |latent_dim| {
        let entrant = if latent_dim == usual { Learner::Unit.into() } else { Entrant::Sweep(latent_dim) };
        let validation_log_likelihood = slice.validation_log_likelihood(entrant.clone())?;
        Some(SweepPoint { latent_dim, validation_log_likelihood, scores: slice.means(entrant)?[1] })
    };
    BTreeSet::from_iter(SWEEP.into_iter().chain([usual])).into_iter().filter_map(point).collect()
}

/// Each row on whichever worlds it has, so that a run can be watched and a model entered on a few.
fn rows(results: &Results, protocol: &Protocol, choices: Option<&Choices>) -> Vec<Row> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (cell, scored) in &results.0 {
        let shown = match cell.entrant {
            Entrant::Outside(_) => true,
            Entrant::Sweep(_) => false,
            _ => cell.control == Control::Main,
        };
        for (&sight, scores) in scored.scores.iter().filter(|_| shown) {
            let effective = scored.lock.effective_particles.filter(|_| sight == Sight::Informed);
            groups
                .entry((cell.control, &cell.entrant, sight))
                .or_default()
                .push((cell.world, *scores, effective));
        }
    }
    let rows = groups.into_iter().map(|((control, entrant, sight), cells)| Row {
        model: entrant.to_string(),
        sight,
        role: role(entrant, sight, protocol, choices),
        control,
        worlds: cells.iter().map(|(world, ..)| *world).collect(),
        scores: Scores::mean(&cells.iter().map(|(_, scores, _)| *scores).collect::<Vec<_>>()),
        effective_particles: cells
            .iter()
            .map(|(.., effective)| *effective)
            .collect::<Option<Vec<_>>>()
            .map(mean),
    });
    rows.collect()
}

fn role(entrant: &Entrant, sight: Sight, protocol: &Protocol, choices: Option<&Choices>) -> &'static str {
    match (entrant, sight, choices) {
        (_, Sight::Clairvoyant, _) => "sanity check",
        (Entrant::Oracle, ..) => "ceiling",
        (Entrant::Outside(_), ..) => "entered",
        (_, Sight::Blind, _) => "baseline",
        (Entrant::Learner(learner), ..) if protocol.is_baseline(*learner) => "baseline",
        (Entrant::Learner(learner), _, Some(choices)) if *learner == choices.candidate => "candidate",
        (Entrant::Learner(learner), _, Some(choices)) if choices.rivals().contains(learner) => "rival",
        (.., None) => "undecided",
        _ => "not chosen",
    }
}
