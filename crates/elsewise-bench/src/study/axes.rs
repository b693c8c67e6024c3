//! The study of the other axes: the abduction law, the query, and the nine mechanisms away from home.

use std::fmt::{self, Formatter};

use elsewise::{Abduction, Event, Mechanism, Query};
use serde::Serialize;

use super::Plan;
use super::cell::{ALL_MODELS, Cell, Measures, Outcome};
use super::kind::{Form, Kind};
use super::split::{Call, Gain};
use super::world::Region;
use crate::moments::mean;

pub(super) const WORLDS: [Kind; 10] = [
    Kind::MATCHED,
    Kind::ALL[1],
    Kind::of(Form::Clumped),
    Kind::of(Form::StraightDose),
    Kind::of(Form::PeakedDose),
    Kind::of(Form::Transported),
    Kind::of(Form::Waves),
    Kind::of(Form::Peaks),
    Kind { own_evidence: true, ..Kind::MATCHED },
    Kind { own_evidence: true, ..Kind::of(Form::Peaks) },
];
/// A Cauchy mixture under Gaussian noise would cost more than all other cells together.
const ABDUCTIONS: [Abduction; 6] = [
    Abduction::Gaussian,
    Abduction::Point,
    Abduction::Cauchy,
    Abduction::FullCovariance,
    Abduction::Mixture,
    Abduction::Flow,
];
const QUERIES: [Query; 4] = [Query::Prediction, Query::Heads, Query::Dose, Query::Transport];

/// What the arms in one world differ in.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Axis {
    Abduction,
    Query,
    Mechanism,
}

impl Axis {
    fn of(world: Kind) -> Self {
        match world.form {
            Form::Bilinear | Form::Clumped if !world.own_evidence => Self::Abduction,
            form if form.has_one_dose() => Self::Query,
            _ => Self::Mechanism,
        }
    }
}

/// The arms of one world. All have Gaussian noise, and each is held against the first.
pub(super) fn cells(world: Kind, seed: u64) -> Vec<Cell> {
    let usual = Cell::new(world, seed, Mechanism::Bilinear, Event::Gaussian);
    match Axis::of(world) {
        Axis::Abduction => ABDUCTIONS.map(|law| Cell { abduction: Some(law), ..usual }).into(),
        Axis::Query => QUERIES.map(|query| Cell { query: Some(query), ..usual }).into(),
        Axis::Mechanism => ALL_MODELS.map(|model| Cell { model, ..usual }).into(),
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Contests {
    plan: Plan,
    seeds_asked: u64,
    pub(super) results: Vec<Contest>,
}

/// One region of one kind of world.
#[derive(Debug, Serialize)]
pub(super) struct Contest {
    axis: Axis,
    world: String,
    region: Region,
    seeds: usize,
    pub arms: Vec<Arm>,
    pub finding: String,
}

/// One choice's means over the seeds.
#[derive(Debug, Serialize)]
pub(super) struct Arm {
    pub name: &'static str,
    parameters: usize,
    pub crps: f64,
    pub nll: f64,
    coverage: f64,
    /// The falls from the first arm to this one. Those of one measure hold together.
    gain_in_crps: Gain,
    gain_in_nll: Gain,
}

impl Contests {
    /// Each world comes with the outcomes of its complete seeds, arm by arm.
    pub(super) fn new(plan: Plan, seeds_asked: u64, worlds: &[(Kind, Vec<Vec<Outcome>>)]) -> Self {
        let begun = worlds.iter().filter(|(_, seeds)| !seeds.is_empty());
        let results =
            begun.flat_map(|(world, seeds)| Region::ALL.map(|region| Contest::new(*world, region, seeds)));
        Self { plan, seeds_asked, results: results.collect() }
    }
}

impl Contest {
    fn new(world: Kind, region: Region, seeds: &[Vec<Outcome>]) -> Self {
        let arm = |(position, cell): (usize, &Cell)| {
            let average =
                |of: fn(Measures) -> f64| mean(seeds.iter().map(|seed| of(seed[position].within(region))));
            let gain = |of: fn(Measures) -> f64| {
                Gain::over_seeds(
                    seeds.iter().map(|seed| of(seed[0].within(region)) - of(seed[position].within(region))),
                )
            };
            Arm {
                name: cell.choice().unwrap_or(cell.model.name()),
                parameters: seeds[0][position].parameters,
                crps: average(|of| of.crps),
                nll: average(|of| of.nll),
                coverage: average(|of| of.coverage),
                gain_in_crps: gain(|of| of.crps),
                gain_in_nll: gain(|of| of.nll),
            }
        };
        let arms: Vec<Arm> = cells(world, 0).iter().enumerate().map(arm).collect();
        let finding = in_words(&arms);
        Self { axis: Axis::of(world), world: world.to_string(), region, seeds: seeds.len(), arms, finding }
    }
}

fn in_words(arms: &[Arm]) -> String {
    let called = |call: Call| {
        let names =
            Vec::from_iter(arms.iter().filter(|arm| arm.gain_in_crps.call == call).map(|arm| arm.name));
        if names.is_empty() { "none".into() } else { names.join(", ") }
    };
    let (first, better, worse) = (arms[0].name, called(Call::Helps), called(Call::Hurts));
    format!("Clearly better than {first} in CRPS: {better}. Clearly worse: {worse}.")
}

impl fmt::Display for Contests {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Plan { training_units, columns, .. } = self.plan;
        writeln!(
            out,
            "Study of the other axes: {training_units} training units, {columns} evidence columns."
        )?;
        writeln!(out, "A gain is a fall in a score from that of the first row.")?;
        let is_whole = self.results.len() == WORLDS.len() * Region::ALL.len();
        if !is_whole || self.results.iter().any(|result| (result.seeds as u64) < self.seeds_asked) {
            writeln!(out, "Unfinished: some seeds lack cells. Run the study again to go on.")?;
        }
        for Contest { world, region, seeds, arms, finding, .. } in &self.results {
            writeln!(out, "\n{world}, {}, seeds: {seeds}", region.in_words())?;
            writeln!(
                out,
                "  {:20}{:>8}{:>20}{:>9}{:>20}{:>12}",
                "", "CRPS", "gain", "NLL", "gain", "90% covers"
            )?;
            for Arm { name, crps, nll, coverage, gain_in_crps, gain_in_nll, .. } in arms {
                let covers = 100.0 * coverage;
                writeln!(
                    out,
                    "  {name:20}{crps:>8.4}{gain_in_crps:>20}{nll:>9.4}{gain_in_nll:>20}{covers:>11.1}%"
                )?;
            }
            writeln!(out, "  {finding}")?;
        }
        Ok(())
    }
}
