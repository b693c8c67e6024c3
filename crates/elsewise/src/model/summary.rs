//! What a model is, for people and for scripts.

use std::fmt;

use serde::Serialize;

use super::{Coefficients, CouplingInForce, Model, Training};
use crate::data::{Coding, Variable, outcome_type};
use crate::diagnostic::Check;
use crate::nuisance::AssignmentModel;
use crate::settings::{
    Abduction, ActionBasis, Decoder, EventLaw, EventScale, Inputs, Mechanism, OutcomeType, Roles,
    StateVariance,
};

/// A column that a model reads.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnInfo {
    /// Its name in the training table.
    pub name: String,
    /// The categories that the model knows, unless the column is numeric.
    pub categories: Option<Vec<String>>,
    /// The least and greatest training value, if it is numeric.
    pub range: Option<(f64, f64)>,
    /// If it is numeric: every training value where there are at most 17, and otherwise the quantiles at each
    /// sixteenth, less repeats.
    pub values: Vec<f64>,
    /// Whether it is an action with few enough values to be a set of treatments.
    pub discrete: bool,
}

/// A part of a model in which held-out rows weigh several learners.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// The outcome's mean, apart from the action.
    Baseline,
    /// How the action's effect differs between units.
    Effects,
    /// The chance of each action.
    Propensity,
    /// The chance that an outcome is seen.
    Losses,
}

/// One learner's part in a stage.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ingredient {
    /// Where it serves.
    pub stage: Stage,
    /// For a propensity, the action column.
    pub column: Option<String>,
    /// What it is.
    pub learner: &'static str,
    /// Its weight for new rows. Those of a propensity also calibrate it, so only the others sum to one.
    pub weight: f64,
}

impl Ingredient {
    /// The heaviest first.
    pub(super) fn list(
        stage: Stage,
        column: Option<&str>,
        mut weights: Vec<(&'static str, f64)>,
    ) -> Vec<Self> {
        weights.sort_by(|a, b| b.1.total_cmp(&a.1));
        let one = |(learner, weight)| Self { stage, column: column.map(str::to_owned), learner, weight };
        weights.into_iter().map(one).collect()
    }
}

/// A description of a model.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The format of its file.
    pub format: u32,
    /// The mechanism.
    pub model: Mechanism,
    /// The law of the unit state.
    pub abduction: Abduction,
    /// The law of the event noise.
    pub event: EventLaw,
    /// Whether the event law varies.
    pub event_scale: EventScale,
    /// How the action is read.
    pub query: ActionBasis,
    /// What the networks see of each column.
    pub inputs: Inputs,
    /// The decoder, for `unit`.
    pub decoder: Option<Decoder>,
    /// How many variances the state has, for `unit` where it has that choice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_variance: Option<StateVariance>,
    /// The size of the ensemble.
    pub members: usize,
    /// The number of parameters of one member.
    pub parameters: usize,
    /// The columns' roles.
    pub roles: Roles,
    /// The type of the outcome.
    pub outcome_type: OutcomeType,
    /// The lowest and highest possible outcome.
    pub bounds: (Option<f64>, Option<f64>),
    /// The coupling that questions get by default.
    pub coupling: CouplingInForce,
    /// Each member's coefficients, for the mechanisms that have them.
    pub coefficients: Vec<Coefficients>,
    /// How it was trained.
    pub training: Training,
    /// The learners that held-out rows chose for each stage.
    pub ingredients: Vec<Ingredient>,
    /// What the design found of the training table. It holds for every average.
    pub checks: Vec<Check>,
}

impl Summary {
    /// For each stage, its name and its learners in words.
    #[doc(hidden)]
    pub fn stages(&self) -> Vec<(&'static str, String)> {
        let in_words = |all: &[Ingredient]| {
            let shown = all.iter().filter(|one| one.weight >= 0.005);
            let learners: Vec<String> =
                shown.map(|one| format!("{} {:.2}", one.learner, one.weight)).collect();
            let column = all[0].column.as_ref().map_or(String::new(), |column| format!("of {column}: "));
            let name = match all[0].stage {
                Stage::Baseline => "baseline",
                Stage::Effects => "effects",
                Stage::Propensity => "propensity",
                Stage::Losses => "losses",
            };
            (name, column + &learners.join(", "))
        };
        self.ingredients.chunk_by(|a, b| (a.stage, &a.column) == (b.stage, &b.column)).map(in_words).collect()
    }
}

fn info(variable: &Variable, discrete: bool) -> ColumnInfo {
    let (categories, values) = match &variable.coding {
        Coding::Numbers(scale) => (None, scale.knots.clone()),
        Coding::Categories(categories) => (Some(categories.names.clone()), Vec::new()),
    };
    let range = values.first().copied().zip(values.last().copied());
    ColumnInfo { name: variable.name.clone(), categories, range, values, discrete }
}

impl Model {
    /// The evidence columns.
    #[doc(hidden)]
    pub fn evidence_columns(&self) -> Vec<ColumnInfo> {
        self.encoding().own_evidence().iter().map(|variable| info(variable, false)).collect()
    }

    /// The columns that a question may set: the actions, then the context.
    #[doc(hidden)]
    pub fn action_columns(&self) -> Vec<ColumnInfo> {
        self.encoding().actions.iter().map(|action| info(&action.variable, action.discrete)).collect()
    }

    fn ingredients_of_assignment(&self) -> Vec<Ingredient> {
        let AssignmentModel { stacks, losses, .. } = &*self.assignment;
        let of_actions = stacks.iter().zip(&self.encoding().actions);
        let of_actions = of_actions.flat_map(|(stack, action)| {
            Ingredient::list(Stage::Propensity, Some(action.name()), stack.weights())
        });
        let of_losses =
            losses.iter().flat_map(|losses| Ingredient::list(Stage::Losses, None, losses.stack.weights()));
        of_actions.chain(of_losses).collect()
    }

    /// A description of this model.
    pub fn summary(&self) -> Summary {
        let (spec, outcome_scale) = (&self.description.spec, self.outcome_scale());
        Summary {
            format: self.format,
            model: spec.mechanism,
            abduction: spec.abduction,
            event: spec.event,
            event_scale: spec.event_scale,
            query: spec.query,
            inputs: spec.inputs,
            decoder: (spec.mechanism == Mechanism::Unit).then_some(spec.decoder),
            state_variance: spec.has_exact_state().then_some(spec.state_variance),
            members: self.outcome.networks.members.len(),
            parameters: self.outcome.first().network.graph.parameter_count(),
            roles: self.roles().clone(),
            outcome_type: outcome_type(&outcome_scale),
            bounds: (outcome_scale.lowest, outcome_scale.highest),
            coupling: self.own_coupling(),
            coefficients: self.coefficients(),
            training: self.training().clone(),
            checks: self.description.checks.as_slice().to_vec(),
            ingredients: (self.stages.iter().flat_map(|stages| stages.ingredients()))
                .chain(self.ingredients_of_assignment())
                .collect(),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { model, abduction, event, event_scale, query, roles, training, .. } = self;
        let list = |names: &[String]| if names.is_empty() { "none".into() } else { names.join(", ") };
        let bound = |word: &str, bound: Option<f64>| {
            bound.map_or(String::new(), |bound| format!(", at {word} {bound}"))
        };
        writeln!(
            f,
            "model       {model} ({abduction} abduction, {event_scale} {event} events, {query} query)"
        )?;
        writeln!(f, "members     {}, of {} parameters each", self.members, self.parameters)?;
        self.stages().iter().try_for_each(|(name, learners)| writeln!(f, "{name:12}{learners}"))?;
        writeln!(f, "trained on  {} rows with seed {}", training.rows, training.seed)?;
        writeln!(
            f,
            "outcome     {} ({}{}{})",
            roles.outcome,
            self.outcome_type,
            bound("least", self.bounds.0),
            bound("most", self.bounds.1)
        )?;
        writeln!(f, "actions     {}", list(&roles.actions))?;
        if !roles.context.is_empty() {
            writeln!(f, "context     {}", list(&roles.context))?;
        }
        writeln!(f, "evidence    {}", list(roles.evidence.as_deref().unwrap_or_default()))?;
        writeln!(f, "id          {}", list(roles.id.as_slice()))?;
        roles.design().into_iter().try_for_each(|design| writeln!(f, "design      {design}"))?;
        write!(f, "coupling    {}", self.coupling)?;
        for (member, coefficients) in self.coefficients.iter().enumerate() {
            write!(f, "\n\ncoefficients of member {}, in the table's units\n{coefficients}", member + 1)?;
        }
        Ok(())
    }
}
