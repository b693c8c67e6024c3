//! What the study found: tables, and the same in words.

use std::fmt::{self, Formatter};

use elsewise::{Event, Mechanism};
use serde::Serialize;

use super::Plan;
use super::cell::{Cell, Measures, Outcome};
use super::kind::Kind;
use super::split::{Call, Gains, Part};
use super::world::Region;
use crate::moments::mean;

/// The study's design asks for this many.
const ENOUGH_SEEDS: usize = 10;

#[derive(Debug, Serialize)]
pub(crate) struct Findings {
    plan: Plan,
    seeds_asked: u64,
    pub(super) results: Vec<Finding>,
}

/// One region of one kind of world.
#[derive(Debug, Serialize)]
pub(super) struct Finding {
    world: String,
    region: Region,
    seeds: usize,
    arms: Vec<Arm>,
    pub gains: Vec<Gains>,
    pub finding: String,
}

/// A model under a likelihood, with its means over the seeds.
#[derive(Debug, Serialize)]
struct Arm {
    model: Mechanism,
    likelihood: Event,
    parameters: usize,
    #[serde(flatten)]
    measures: Measures,
}

impl Findings {
    /// Each world comes with the outcomes of its complete seeds.
    pub(super) fn new(plan: Plan, seeds_asked: u64, worlds: &[(Kind, Vec<Vec<Outcome>>)]) -> Self {
        let begun = worlds.iter().filter(|(_, seeds)| !seeds.is_empty());
        let results =
            begun.flat_map(|(world, seeds)| Region::ALL.map(|region| Finding::new(*world, region, seeds)));
        Self { plan, seeds_asked, results: results.collect() }
    }
}

impl Finding {
    fn new(world: Kind, region: Region, seeds: &[Vec<Outcome>]) -> Self {
        let arm = |(position, cell): (usize, Cell)| {
            let average =
                |of: fn(Measures) -> f64| mean(seeds.iter().map(|seed| of(seed[position].within(region))));
            let measures = Measures {
                location_error: average(|of| of.location_error),
                nll: average(|of| of.nll),
                crps: average(|of| of.crps),
                coverage: average(|of| of.coverage),
                bounded: None,
            };
            Arm {
                model: cell.model,
                likelihood: cell.likelihood,
                parameters: seeds[0][position].parameters,
                measures,
            }
        };
        let gains = Part::ALL.map(|part| Gains::new(part, region, seeds));
        let [_, low_rank, units, cauchy, _] = &gains;
        let finding = if units.any(Call::Undecided) {
            "Undecided: one seed gives no interval.".into()
        } else {
            format!(
                "{}. Here {}; {}; {}.",
                headline(low_rank, units),
                clause(units),
                clause(low_rank),
                clause(cauchy)
            )
        };
        let arms = Cell::paired(false, world, 0).enumerate().map(arm).collect();
        Self { world: world.to_string(), region, seeds: seeds.len(), arms, gains: gains.into(), finding }
    }
}

/// `low-rank` can express every location that `bilinear` can. So a gain in location alone comes from
/// estimation, and latent units are credited only where a proper score shows it.
fn headline(low_rank: &Gains, units: &Gains) -> &'static str {
    let proper = |call: Call| units.nll.call == call || units.crps.call == call;
    let low_rank_helps = low_rank.any(Call::Helps) && !low_rank.any(Call::Hurts);
    match (low_rank_helps, proper(Call::Helps) && !proper(Call::Hurts)) {
        (true, true) => "Both low rank and latent units",
        (true, false) => "Low rank helps, and no gain from latent units was found",
        (false, true) => "Latent units beat low rank alone, but low rank is no gain",
        (false, false) => "Neither low rank nor latent units show a gain",
    }
}

fn clause(gains: &Gains) -> String {
    let phrase = |(call, verb): (Call, &str)| {
        let names: Vec<&str> =
            gains.by_name().iter().filter(|(_, gain)| gain.call == call).map(|(name, _)| *name).collect();
        match names[..] {
            [] => None,
            [_, _, _] => Some(format!("{verb} all three measures")),
            _ => Some(format!("{verb} {}", names.join(" and "))),
        }
    };
    let verbs = [(Call::Helps, "helps in"), (Call::Ties, "ties in"), (Call::Hurts, "hurts in")];
    format!("{} {}", gains.part.name(), verbs.into_iter().filter_map(phrase).collect::<Vec<_>>().join(", "))
}

impl fmt::Display for Findings {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Plan { training_units, columns, true_rank, model_rank, .. } = self.plan;
        writeln!(out, "Mechanism study: {training_units} training units, {columns} action columns.")?;
        writeln!(out, "Low rank is {true_rank} in the worlds and {model_rank} in the models.")?;
        writeln!(out, "A gain is a fall in the measure. A tie is an interval that holds zero.")?;
        let complete = self.results.iter().map(|result| result.seeds).sum::<usize>() / Region::ALL.len();
        let asked = self.seeds_asked as usize * Kind::ALL.len();
        if complete < asked {
            writeln!(
                out,
                "Unfinished: {complete} of {asked} worlds have all their cells. Run the study again to go on."
            )?;
        }
        if self.results.iter().any(|result| result.seeds < ENOUGH_SEEDS) {
            writeln!(
                out,
                "With fewer than {ENOUGH_SEEDS} seeds, a tie may only mean that there are too few."
            )?;
        }
        self.results.iter().try_for_each(|result| write!(out, "\n{result}"))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}, {}, seeds: {}", self.world, self.region.in_words(), self.seeds)?;
        writeln!(
            out,
            "  {:22}{:>18}{:>18}{:>18}{:>12}{:>12}",
            "", "location error", "NLL", "CRPS", "90% covers", "parameters"
        )?;
        for Arm { model, likelihood, parameters, measures } in &self.arms {
            let Measures { location_error, nll, crps, coverage, .. } = measures;
            let scores = format!("{location_error:>18.3}{nll:>18.3}{crps:>18.3}");
            writeln!(out, "  {model:10}{likelihood:12}{scores}{:>11.1}%{parameters:>12}", 100.0 * coverage)?;
        }
        writeln!(out, "  gain from")?;
        for gains in &self.gains {
            write!(out, "  {:22}", gains.part.name())?;
            for (_, gain) in gains.by_name() {
                let margin = gain.margin.map_or(String::new(), |margin| format!(" ± {margin:.3}"));
                write!(out, "{:>18}", format!("{:+.3}{margin}", gain.mean))?;
            }
            writeln!(out)?;
        }
        writeln!(out, "  {}", self.finding)
    }
}
