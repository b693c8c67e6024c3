//! Everything that `analyze` says about a table, gathered once for the terminal, JSON and the page.

mod cautions;
mod columns;
mod defaults;
mod fans;
mod fit;
mod page;
mod records;
mod sweep;
mod text;
mod unit_effects;
mod wording;

pub use defaults::default_questions;
use elsewise::{Coupling, CouplingInForce, Model, OutcomeType, Questions, Result, Runtime, Table, Units};
use fans::{Fan, FanMaker};
use fit::Fit;
use records::Records;
use serde::Serialize;
use sweep::{Contrast, Point, Population, Sweep};
use unit_effects::UnitEffects;

/// On a larger table, curves and calibration come from a sample of this many rows.
const MOST_AVERAGED: usize = 20_000;
/// The same for the effects on single units, which cost far more a row.
const MOST_FOLLOWED: usize = 2_000;
/// And where neither action was taken, so that each unit's effect is a two-dimensional integral.
const MOST_INTEGRATED: usize = 500;
/// A larger grid is shown one column at a time only.
const MOST_COMBINATIONS: usize = 128;

/// What a model says about a table. `Display` gives a summary for the terminal, and [`Self::html`] a page.
#[derive(Debug, Clone, Serialize)]
pub struct Analysis {
    /// The finding in one sentence.
    finding: String,
    outcome: String,
    outcome_type: OutcomeType,
    evidence: Vec<String>,
    /// The mechanism, its event law and its members, in words.
    model: String,
    /// The complete rows, and the others.
    rows: usize,
    rows_left_out: usize,
    sweeps: Vec<Sweep>,
    /// The whole grid, if several columns vary.
    combinations: Vec<Point>,
    /// For the first effect of the first sweep.
    unit_effects: Option<UnitEffects>,
    fans: Vec<Fan>,
    fit: Fit,
    coupling: CouplingInForce,
    notes: Vec<String>,
}

impl Analysis {
    /// Analyses the rows of `table` that have an outcome and an action, under a grid of questions.
    /// If those set nothing, the [`default_questions`] are asked.
    pub fn new(
        model: &Model,
        table: &Table,
        questions: &Questions,
        coupling: &Coupling,
        runtime: &Runtime,
    ) -> Result<Self> {
        let summary = model.summary();
        let abduct = |records: &Records| model.abduct(&records.table, coupling, runtime);
        let records = Records::read(model, table, runtime)?;
        let averaged = records.sample(MOST_AVERAGED);
        let (all, sample, probe) = (abduct(&records)?, abduct(&averaged)?, abduct(&records.sample(1))?);

        let mut axes = sweep::axes(questions, &probe)?;
        if axes.is_empty() {
            axes = sweep::axes(&default_questions(model, table)?, &probe)?;
        }
        let sweeps = Population { model, records: &records, all: &all, sample: &sample }.sweeps(&axes)?;
        let is_half_seen = !(coupling.repeat || coupling.noise_free)
            && main_effect(&sweeps).is_none_or(|(sweep, main)| sweep.is_half_seen(main, records.len()));
        let followed = records.sample(if is_half_seen { MOST_FOLLOWED } else { MOST_INTEGRATED });
        let unit_effects = main_effect(&sweeps).map(|(sweep, contrast)| {
            let ends = sweep.ends(contrast).map(|point| sweep::ask(&point.setting));
            UnitEffects::new(model, &followed.table, &ends, coupling, runtime)
        });
        let is_binary = summary.outcome_type == OutcomeType::Binary;
        let (predicted, _) = fit::predictions(model, &followed, runtime)?;
        let maker = FanMaker { model, coupling: *coupling, runtime, is_binary };

        let mut notes = [summary.training.notes, all.remarks().lines()].concat();
        notes.extend(
            summary
                .roles
                .weight
                .iter()
                .map(|name| format!("'{name}' weighs rows in training only, not in these averages")),
        );
        let mut analysis = Self {
            finding: String::new(),
            outcome: summary.roles.outcome,
            outcome_type: summary.outcome_type,
            evidence: summary.roles.evidence.unwrap_or_default(),
            model: format!(
                "{} with {} noise, {}, seed {}",
                summary.model,
                summary.event,
                crate::number::counted(summary.members, "member"),
                summary.training.seed
            ),
            rows: records.len(),
            rows_left_out: table.rows() - records.len(),
            combinations: if sweeps.len() > 1 { combinations(&axes, &sample)? } else { Vec::new() },
            unit_effects: unit_effects.transpose()?,
            fans: maker.fans(&followed, &predicted, sweeps.first())?,
            fit: Fit::new(model, &averaged, runtime)?,
            coupling: all.coupling(),
            sweeps,
            notes,
        };
        analysis.finding = analysis.headline();
        Ok(analysis)
    }

    fn is_binary(&self) -> bool {
        self.outcome_type == OutcomeType::Binary
    }

    fn main_effect(&self) -> Option<(&Sweep, &Contrast)> {
        main_effect(&self.sweeps)
    }

    /// Every average effect, the main one first.
    fn effects(&self) -> impl Iterator<Item = (&Sweep, &Contrast)> {
        self.sweeps.iter().flat_map(|sweep| sweep.effects.iter().map(move |contrast| (sweep, contrast)))
    }
}

fn main_effect(sweeps: &[Sweep]) -> Option<(&Sweep, &Contrast)> {
    sweeps.first().and_then(|sweep| Some((sweep, sweep.effects.first()?)))
}

fn combinations(axes: &[(String, Vec<String>)], units: &Units) -> Result<Vec<Point>> {
    if axes.iter().map(|(_, values)| values.len()).product::<usize>() > MOST_COMBINATIONS {
        return Ok(Vec::new());
    }
    let averages = units.dose_response(&Questions::grid(axes.to_vec()))?;
    sweep::points(&averages, |row| {
        let values =
            averages.columns().iter().map(|column| column.text(row).unwrap_or_default().into_owned());
        let setting: sweep::Setting = axes.iter().map(|(name, _)| name.clone()).zip(values).collect();
        (wording::settings(&setting), setting)
    })
}
