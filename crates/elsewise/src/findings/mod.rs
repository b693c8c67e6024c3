//! What `analyze` concludes about a table, as plain data. Words and pictures are made of it elsewhere.

// These types are the keys of `analyze --json`, which the manual describes.
#![allow(missing_docs)]

mod advice;
mod axes;
mod bends;
mod brief;
mod cautions;
mod defaults;
mod fans;
mod fit;
mod headline;
mod order;
mod point;
mod sample;
mod survival;
mod sweep;
mod unit_effects;

pub use advice::Advice;
pub(crate) use axes::Axes;
pub use axes::OWN;
pub use brief::Brief;
pub(crate) use defaults::default_grid;
use fans::FanMaker;
pub use fans::{Band, Fan};
pub use fit::Fit;
pub use headline::Headline;
pub use point::{ActionValues, Observed, Point};
use sample::Sample;
use serde::Serialize;
pub use survival::Survival;
use sweep::Population;
pub use sweep::{Contrast, Sweep, is_supported, settings};
pub use unit_effects::{Alternative, Spread, UnitEffects};

use crate::average::AverageEffect;
use crate::counterfactual::{Purpose, Units};
use crate::data::check_horizon_reached;
use crate::diagnostic::Check;
use crate::error::Result;
use crate::model::{CouplingInForce, Model};
use crate::notes::{Note, NoteKind, Notes};
use crate::runtime::Runtime;
use crate::settings::{Among, ColumnValues, OutcomeType};
use crate::study::{
    Arm, Balance, Bias, Characteristic, Confounding, Grouping, Interaction, Sensitivity, SurvivalCurve,
    TableOne, assumptions, estimand, read_grouping,
};
use crate::table::Table;
use crate::targeting::Heterogeneity;

/// On a larger table, curves and calibration come from a sample of this many rows.
const MOST_AVERAGED: usize = 20_000;
/// The same for the effects on single units, which cost far more a row.
const MOST_FOLLOWED: usize = 2_000;
/// And where neither action was taken, so that each unit's effect is a two-dimensional integral.
const MOST_INTEGRATED: usize = 500;
/// A larger grid is shown one column at a time only.
const MOST_COMBINATIONS: usize = 128;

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
    /// For whom the main effect speaks, and what must be true.
    pub estimand: Option<String>,
    pub assumptions: Vec<String>,
    /// The confidence level of every interval of an average.
    pub level: f64,
    /// The column that groups each effect.
    pub by: Option<String>,
    /// Whether its groups differ in each effect.
    pub interactions: Vec<Interaction>,
    /// The treatments with their sizes, and their means and shares of the evidence.
    pub arms: Vec<Arm>,
    pub table_one: Vec<Characteristic>,
    /// The main effect by the other estimators, and what was checked of it.
    pub others: Vec<AverageEffect>,
    pub checks: Vec<Check>,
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
    /// The same by the table's own study, with bands and numbers at risk, where the action is a few treatments.
    pub curves: Vec<SurvivalCurve>,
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
    /// Empty unless single units were asked for.
    pub fans: Vec<Fan>,
    pub fit: Fit,
    pub coupling: CouplingInForce,
    /// About the table and the fit.
    pub notes: Vec<String>,
    /// About the findings.
    pub warnings: Notes,
}

impl Findings {
    /// Analyses the rows of `table` that have an outcome and an action.
    pub fn new(model: &Model, table: &Table, brief: &Brief, runtime: &Runtime) -> Result<Self> {
        let Brief { estimation, coupling, goal, targeting, show_units, .. } = brief;
        brief.check_for_units()?;
        let model = &model.under(estimation.cut, &estimation.confidence)?;
        check_horizon_reached(table, &model.schema())?;
        let summary = model.summary();
        let abduct = |table: &Table| model.abduct(table, coupling, runtime);
        let records = Sample::read(model, table, runtime)?;
        let averaged = records.at_most(MOST_AVERAGED);
        // Rows whose outcome was lost belong to the population.
        let (all, sample) =
            (abduct(table)?, abduct(&table.take(&sample::scattered(table.rows(), MOST_AVERAGED)))?);

        let axes = brief.axes(&model.schema(), table)?;
        let groups = estimation.grouping().map(|by| read_grouping(table, model.roles(), by)).transpose()?;
        let grouping = Grouping::of(groups.as_ref());
        let population =
            Population { model, records: &records, all: &all, sample: &sample, estimation, grouping };
        let sweeps = population.sweeps(&axes)?;
        let ends = main_effect(&sweeps)
            .map(|(sweep, main)| sweep.ends(main).map(|point| sweep::ask(&point.setting)));
        let influences = ends
            .as_ref()
            .map(|[from, to]| all.influences(from, to, estimation.averaging.among))
            .transpose()?;
        let inquiry =
            ends.as_ref().map(|[from, to]| model.inquiry(from, to, estimation.averaging)).transpose()?;
        let main = main_effect(&sweeps).map(|(_, main)| main);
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
            Survival::along(sweep, &model.predict(&followed.table, coupling, runtime)?, &followed, &records)
        });
        let is_binary = summary.outcome_type == OutcomeType::Binary;
        let (predicted, _) = fit::predictions(model, &followed, runtime)?;
        let maker = FanMaker { model, coupling: *coupling, runtime, is_binary, count: *show_units };

        let (stages, mut notes) = (summary.stages(), summary.training.typed_notes);
        notes.merge(all.remarks());
        let (arms, table_one) = TableOne::describe(table, model.roles(), model.encoding())?;
        let fit = Fit::new(model, &averaged, runtime)?;
        let mut findings = Self {
            headline: Headline::new(main_effect(&sweeps), fit.skill()),
            stages,
            design: summary.roles.design(),
            estimand: inquiry.as_ref().map(estimand),
            assumptions: inquiry.map_or(Vec::new(), |inquiry| assumptions(&inquiry.footing)),
            level: estimation.confidence.level,
            by: grouping.name.map(str::to_owned),
            interactions: interactions(&sweeps, grouping.name, estimation.confidence.level),
            arms,
            table_one,
            others: main.map_or(Vec::new(), |main| main.others.clone()),
            checks: main.map_or(Vec::new(), |main| main.asked.checks().to_vec()),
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
            curves: survival::curves(model, table, estimation, runtime)?,
            heterogeneity,
            policy: advice.flatten(),
            unit_effects: unit_effects.transpose()?,
            balance: influences.as_ref().map(|effect| all.balance_of(effect)).transpose()?,
            sensitivity: influences
                .as_ref()
                .and_then(Bias::new)
                .map(|bias| bias.sensitivity(Confounding::default().strength)),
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
            || Check::doubt_of_the_split(&self.checks).is_some()
            || self.warnings.iter().any(|note| note.kind == NoteKind::Support)
    }

    /// Whether the main effect has no figure. No summary of the units' own effects may then stand in for it.
    pub fn is_withheld(&self) -> bool {
        self.main_effect().is_some_and(|(_, main)| main.asked.withheld.is_some())
    }

    pub fn is_binary(&self) -> bool {
        self.outcome_type == OutcomeType::Binary
    }

    pub fn main_effect(&self) -> Option<(&Sweep, &Contrast)> {
        main_effect(&self.sweeps)
    }

    /// Of the first sweep's effects that are clearly for the better, the greatest. None unless the policy is after the
    /// outcome itself, with no budget.
    pub fn clearest_gain(&self) -> Option<(&Sweep, &Contrast)> {
        let Advice { policy, .. } = self.policy.as_ref()?;
        let sweep =
            self.sweeps.first().filter(|_| policy.payoff == self.outcome && policy.budget.is_none())?;
        let gain = |contrast: &&Contrast| {
            if policy.minimize { -contrast.average.estimate } else { contrast.average.estimate }
        };
        let gains = sweep.effects.iter().filter(|contrast| contrast.is_clear() && gain(contrast) > 0.0);
        Some((sweep, gains.max_by(|a, b| gain(a).total_cmp(&gain(b)))?))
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

fn interactions(sweeps: &[Sweep], by: Option<&str>, level: f64) -> Vec<Interaction> {
    let groups = sweeps.iter().flat_map(|sweep| &sweep.effects).flat_map(|contrast| &contrast.groups);
    let named = groups.map(|group| AverageEffect { by: by.map(str::to_owned), ..group.clone() });
    Interaction::all(&Vec::from_iter(named), &[], level)
}

fn combinations(axes: &Axes, units: &Units) -> Result<Vec<Point>> {
    if axes.columns.iter().map(|ColumnValues(_, values)| values.len()).product::<usize>() > MOST_COMBINATIONS
    {
        return Ok(Vec::new());
    }
    sweep::points(units, &axes.questions(), Among::All, settings)
}
