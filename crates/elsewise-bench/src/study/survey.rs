//! What the study of all nine models found, under each noise, by a score that stays finite under Cauchy tails.

use std::fmt::{self, Formatter};

use elsewise::{Event, Mechanism};
use serde::Serialize;

use super::Plan;
use super::cell::{ALL_MODELS, ALL_NOISES, Measures, Outcome};
use super::kind::{Kind, Tails};
use super::split::{Call, Gain};
use super::world::Region;
use crate::moments::mean;

/// Each step adds one assumption to the model before it.
const STEPS: [(&str, Mechanism, Mechanism); 3] = [
    ("a linear response", Mechanism::Direct, Mechanism::Varying),
    ("low rank", Mechanism::Varying, Mechanism::LowRank),
    ("the unit factorisation", Mechanism::LowRank, Mechanism::Bilinear),
];

#[derive(Debug, Serialize)]
pub(crate) struct Survey {
    plan: Plan,
    seeds_asked: u64,
    pub(super) results: Vec<Finding>,
}

/// One noise in one region of one kind of world.
#[derive(Debug, Serialize)]
pub(super) struct Finding {
    world: String,
    region: Region,
    noise: Event,
    seeds: usize,
    pub arms: Vec<Arm>,
    steps: Vec<Step>,
    /// The fall in the bounded score from Gaussian noise to this one, as a mean over the models.
    over_gaussian: Gain,
    pub finding: String,
}

/// A model's means over the seeds.
#[derive(Debug, Serialize)]
pub(super) struct Arm {
    pub model: Mechanism,
    parameters: usize,
    pub bounded: f64,
    location_error: f64,
    coverage: f64,
    /// Under Cauchy tails these two have no mean.
    pub nll: Option<f64>,
    pub crps: Option<f64>,
    /// The fall in the bounded score from `direct` to this model.
    over_direct: Gain,
}

#[derive(Debug, Serialize)]
struct Step {
    part: &'static str,
    #[serde(flatten)]
    gain: Gain,
}

impl Survey {
    /// Each world comes with the outcomes of its complete seeds, noise by noise and then model by model.
    pub(super) fn new(plan: Plan, seeds_asked: u64, worlds: &[(Kind, Vec<Vec<Outcome>>)]) -> Self {
        let mut results = Vec::new();
        for (world, seeds) in worlds.iter().filter(|(_, seeds)| !seeds.is_empty()) {
            for region in Region::ALL {
                results.extend(ALL_NOISES.map(|noise| Finding::new(*world, region, noise, seeds)));
            }
        }
        Self { plan, seeds_asked, results }
    }
}

fn outcome(seed: &[Outcome], noise: Event, model: Mechanism) -> &Outcome {
    let row = ALL_NOISES.iter().take_while(|&&other| other != noise).count();
    &seed[row * ALL_MODELS.len() + ALL_MODELS.iter().take_while(|&&other| other != model).count()]
}

impl Finding {
    fn new(world: Kind, region: Region, noise: Event, seeds: &[Vec<Outcome>]) -> Self {
        let score = |seed: &[Outcome], noise, model| {
            outcome(seed, noise, model).within(region).bounded.unwrap_or(f64::NAN)
        };
        // Twelve intervals hold together: eight models, three steps and the noise.
        let gain = |fall: &dyn Fn(&[Outcome]) -> f64| Gain::over_seeds(seeds.iter().map(|seed| fall(seed)));
        let between = |from, to| gain(&|seed| score(seed, noise, from) - score(seed, noise, to));
        let arm = |model: Mechanism| {
            let average = |of: fn(Measures) -> f64| {
                mean(seeds.iter().map(|seed| of(outcome(seed, noise, model).within(region))))
            };
            let if_finite = |of| (world.tails != Tails::Cauchy).then(|| average(of));
            Arm {
                model,
                parameters: outcome(&seeds[0], noise, model).parameters,
                bounded: mean(seeds.iter().map(|seed| score(seed, noise, model))),
                location_error: average(|of| of.location_error),
                coverage: average(|of| of.coverage),
                nll: if_finite(|of| of.nll),
                crps: if_finite(|of| of.crps),
                over_direct: between(Mechanism::Direct, model),
            }
        };
        let (arms, steps) =
            (ALL_MODELS.map(arm), STEPS.map(|(part, from, to)| Step { part, gain: between(from, to) }));
        let over_gaussian = gain(&|seed| {
            mean(ALL_MODELS.map(|model| score(seed, Event::Gaussian, model) - score(seed, noise, model)))
        });
        let finding = in_words(&arms, &steps, (noise != Event::Gaussian).then_some(over_gaussian));
        Self {
            world: world.to_string(),
            region,
            noise,
            seeds: seeds.len(),
            arms: arms.into(),
            steps: steps.into(),
            over_gaussian,
            finding,
        }
    }
}

fn in_words(arms: &[Arm], steps: &[Step], over_gaussian: Option<Gain>) -> String {
    let best =
        arms.iter().min_by(|a, b| a.bounded.total_cmp(&b.bounded)).map_or("none", |arm| arm.model.name());
    let clause = |(part, gain): (&str, Gain)| match gain.call {
        Call::Helps => format!("{part} helps"),
        Call::Ties => format!("{part} ties"),
        Call::Hurts => format!("{part} hurts"),
        Call::Undecided => format!("{part} is undecided"),
    };
    let parts = steps
        .iter()
        .map(|step| (step.part, step.gain))
        .chain(over_gaussian.map(|gain| ("this noise in place of the Gaussian", gain)));
    format!("The lowest score is that of {best}. Here {}.", parts.map(clause).collect::<Vec<_>>().join("; "))
}

impl fmt::Display for Survey {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(
            out,
            "Study of all nine models: {} training units, {} action columns.",
            self.plan.training_units, self.plan.columns
        )?;
        writeln!(out, "A gain is a fall in the bounded score. A tie is an interval that holds zero.")?;
        let is_whole = self.results.len() == self.plan.worlds().len() * Region::ALL.len() * ALL_NOISES.len();
        if !is_whole || self.results.iter().any(|result| (result.seeds as u64) < self.seeds_asked) {
            writeln!(out, "Unfinished: some seeds lack cells. Run the study again to go on.")?;
        }
        for Finding { world, region, noise, seeds, arms, finding, .. } in &self.results {
            writeln!(out, "\n{world}, {}, {noise} noise, seeds: {seeds}", region.in_words())?;
            writeln!(
                out,
                "  {:20}{:>14}{:>20}{:>16}{:>12}",
                "", "bounded score", "gain over direct", "location error", "90% covers"
            )?;
            for Arm { model, bounded, location_error, coverage, over_direct, .. } in arms {
                writeln!(
                    out,
                    "  {model:20}{bounded:>14.4}{over_direct:>20}{location_error:>16.3}{:>11.1}%",
                    100.0 * coverage
                )?;
            }
            writeln!(out, "  {finding}")?;
        }
        Ok(())
    }
}
