//! What `analyze` concludes about a table, as plain data. Words and pictures are made of it elsewhere.

// These types are the keys of `analyze --json`, which the manual describes.
#![allow(missing_docs)]

mod advice;
mod cautions;
mod defaults;
mod fans;
mod fit;
mod headline;
mod order;
mod sample;
mod survival;
mod sweep;
mod unit_effects;

pub use advice::Advice;
pub use defaults::default_questions;
use fans::FanMaker;
pub use fans::{Band, Fan};
pub use fit::Fit;
pub use headline::Headline;
use sample::Sample;
use serde::Serialize;
pub use survival::Survival;
use sweep::Population;
pub use sweep::{ActionValues, Contrast, OWN, Observed, Point, Sweep, is_supported, settings};
pub use unit_effects::{Alternative, Spread, UnitEffects};

use crate::counterfactual::{Goal, Purpose, Questions, Units};
use crate::error::Result;
use crate::estimate::{Among, Averaging, Balance, Heterogeneity, Sensitivity, Study, Targeting};
use crate::model::{Coupling, CouplingInForce, Model};
use crate::notes::{Note, NoteKind, Notes};
use crate::runtime::Runtime;
use crate::settings::OutcomeType;
use crate::table::Table;

/// On a larger table, curves and calibration come from a sample of this many rows.
const MOST_AVERAGED: usize = 20_000;
/// The same for the effects on single units, which cost far more a row.
const MOST_FOLLOWED: usize = 2_000;
/// And where neither action was taken, so that each unit's effect is a two-dimensional integral.
const MOST_INTEGRATED: usize = 500;
/// A larger grid is shown one column at a time only.
const MOST_COMBINATIONS: usize = 128;

/// All that shapes the findings besides the questions.
#[derive(Debug, Clone, Default)]
pub struct Brief {
    pub coupling: Coupling,
    pub averaging: Averaging,
    pub goal: Goal,
    pub targeting: Targeting,
}

/// What a model says about a table.
#[derive(Debug, Clone, Serialize)]
pub struct Findings {
    pub headline: Headline,
    pub outcome: String,
    /// The label that counts as 1, if the outcome had two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub positive: Option<String>,
    pub outcome_type: OutcomeType,
    pub evidence: Vec<String>,
    /// The mechanism, its event law and its members, in words.
    pub model: String,
    /// For each stage of the model, its name and its learners in words.
    pub stages: Vec<(&'static str, String)>,
    /// What was declared of the study, in words.
    pub design: Option<String>,
    /// Whether the design, and not the evidence, rules out confounding.
    pub is_randomised: bool,
    /// Whether what is constant in a level is ruled out too.
    pub has_fixed_effects: bool,
    /// The complete rows, and the others.
    pub rows: usize,
    pub rows_left_out: usize,
    pub sweeps: Vec<Sweep>,
    /// Where averages cut the outcome, and for censored times the curves of the first sweep.
    pub horizon: Option<f64>,
    pub survival: Vec<Survival>,
    /// The whole grid, if several columns vary.
    pub combinations: Vec<Point>,
    /// For each effect of the first sweep, or for its first if it has many.
    pub heterogeneity: Vec<Heterogeneity>,
    /// For the first effect of the first sweep.
    pub unit_effects: Option<UnitEffects>,
    pub balance: Option<Balance>,
    pub sensitivity: Option<Sensitivity>,
    /// Among the actions of the first sweep.
    pub policy: Option<Advice>,
    pub fans: Vec<Fan>,
    pub fit: Fit,
    pub coupling: CouplingInForce,
    /// About the table and the fit.
    pub notes: Vec<String>,
    /// About the findings.
    pub warnings: Notes,
}

impl Findings {
    /// Analyses the rows of `table` that have an outcome and an action, under a grid of questions.
    /// If those set nothing, the [`default_questions`] are asked.
    pub fn new(
        model: &Model,
        table: &Table,
        questions: &Questions,
        Brief { coupling, averaging, goal, targeting }: &Brief,
        runtime: &Runtime,
    ) -> Result<Self> {
        let summary = model.summary();
        let abduct = |table: &Table| model.abduct(table, coupling, runtime);
        let records = Sample::read(model, table, runtime)?;
        let averaged = records.at_most(MOST_AVERAGED);
        // Rows whose outcome was lost belong to the population.
        let (all, sample) =
            (abduct(table)?, abduct(&table.take(&sample::scattered(table.rows(), MOST_AVERAGED)))?);

        let mut axes = sweep::axes(questions, model)?;
        if axes.is_empty() {
            axes = sweep::axes(&default_questions(model, table)?, model)?;
        }
        let population =
            Population { model, records: &records, all: &all, sample: &sample, averaging: *averaging };
        let sweeps = population.sweeps(&axes)?;
        let ends = main_effect(&sweeps)
            .map(|(sweep, main)| sweep.ends(main).map(|point| sweep::ask(&point.setting)));
        let study =
            ends.as_ref().map(|[from, to]| Study::new(&all, from, to, averaging.among)).transpose()?;
        let (in_folds, doubt) = all.in_training_folds();
        let heterogeneity =
            sweeps.first().map_or(Ok(Vec::new()), |sweep| advice::heterogeneity(&in_folds, sweep))?;
        let advice = sweeps
            .first()
            .map(|sweep| Advice::new(&in_folds, table, sweep, (goal, targeting)))
            .transpose()?;
        let is_half_seen = !(coupling.repeat || coupling.noise_free)
            && main_effect(&sweeps).is_none_or(|(sweep, main)| sweep.is_half_seen(main, records.len()));
        let followed = records.at_most(if is_half_seen { MOST_FOLLOWED } else { MOST_INTEGRATED });
        let unit_effects =
            ends.map(|ends| UnitEffects::new(model, &followed.table, &ends, coupling, runtime));
        let survival = sweeps.first().map(|sweep| {
            Survival::along(sweep, &model.predict(&followed.table, coupling, runtime)?, &records)
        });
        let is_binary = summary.outcome_type == OutcomeType::Binary;
        let (predicted, _) = fit::predictions(model, &followed, runtime)?;
        let maker = FanMaker { model, coupling: *coupling, runtime, is_binary };

        let (stages, mut notes) = (summary.stages(), summary.training.typed_notes);
        notes.merge(all.remarks());
        let fit = Fit::new(model, &averaged, runtime)?;
        let mut findings = Self {
            headline: Headline::new(main_effect(&sweeps), fit.skill()),
            stages,
            design: summary.roles.design(),
            is_randomised: summary.roles.has_known_propensities(),
            has_fixed_effects: !summary.roles.within.is_empty(),
            outcome: summary.roles.outcome,
            positive: model.labels().map(|[_, positive]| positive.into()),
            outcome_type: summary.outcome_type,
            evidence: summary.roles.evidence.unwrap_or_default(),
            model: format!(
                "{} with {} noise, {} member{}, seed {}",
                summary.model,
                summary.event,
                summary.members,
                if summary.members == 1 { "" } else { "s" },
                summary.training.seed
            ),
            rows: records.len(),
            rows_left_out: table.rows() - records.len(),
            combinations: if sweeps.len() > 1 { combinations(&axes, &sample)? } else { Vec::new() },
            horizon: model.horizon(),
            survival: survival.transpose()?.unwrap_or_default(),
            heterogeneity,
            policy: advice.flatten(),
            unit_effects: unit_effects.transpose()?,
            balance: study.as_ref().map(|study| study.balance(&all)).transpose()?,
            sensitivity: study.as_ref().and_then(Study::sensitivity),
            fans: maker.fans(&followed, &predicted, sweeps.first())?,
            fit,
            coupling: all.coupling(),
            sweeps,
            notes: notes.lines(),
            warnings: Notes::default(),
        };
        findings.warnings = findings.cautions(&notes);
        findings.warnings.extend(sweep::left_out(&axes).into_iter().chain(doubt.as_ref().map(Note::in_full)));
        findings.warnings.merge(&model.unused_settings(
            &coupling.given(),
            Purpose::Answers,
            !findings.sweeps.is_empty(),
        ));
        Ok(findings)
    }

    /// Whether a warning leaves the headline in doubt, so that it must not be set in bold.
    pub fn is_in_doubt(&self) -> bool {
        self.headline == Headline::Unanswered
            || self.warnings.iter().any(|note| note.kind == NoteKind::Support)
    }

    pub fn is_binary(&self) -> bool {
        self.outcome_type == OutcomeType::Binary
    }

    pub fn main_effect(&self) -> Option<(&Sweep, &Contrast)> {
        main_effect(&self.sweeps)
    }

    /// The combinations in support that have the lowest and the highest average.
    pub fn extreme_combinations(&self) -> Option<[&Point; 2]> {
        Some(headline::extremes(&self.combinations)?.map(|at| &self.combinations[at]))
    }

    /// Every average effect, the main one first.
    pub fn effects(&self) -> impl Iterator<Item = (&Sweep, &Contrast)> {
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
    sweep::points(units, &Questions::grid(axes.to_vec()), Among::All, settings)
}
