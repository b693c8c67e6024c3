//! A study as users get it.

use serde::Serialize;

use super::details::Details;
use super::family::Interaction;
use super::footing::Footing;
use super::inquiry::Inquiry;
use super::survival_curve::SurvivalCurve;
use super::table_one::{Arm, Characteristic};
use crate::average::AverageEffect;
use crate::diagnostic::{Check, Checks};
use crate::notes::Notes;
use crate::settings::Roles;

/// What a table says of its actions' average effects.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Study {
    /// `unconfounded`, `randomised`, `fixed_effects`, `panel`, `instrument` or `cutoff`.
    pub design: &'static str,
    /// For whom the figures speak, in a sentence.
    pub estimand: String,
    /// What must be true, in sentences.
    pub assumptions: Vec<String>,
    /// The outcome, or the first of several.
    pub outcome: String,
    /// What is measured of the first outcome, in words, such as `the chance of lasting beyond days 365`.
    pub quantity: String,
    /// The treatment that the others are compared with, unless the actions were named or are doses.
    pub control: Option<String>,
    /// Whether the intervals and p-values hold however often one looks.
    pub sequential: bool,
    /// The treatments with their sizes. Doses and quasi-experiments have none.
    pub arms: Vec<Arm>,
    /// The headline first. Each effect over all units is followed by its groups.
    pub averages: Vec<AverageEffect>,
    /// The headline by the other estimators that apply.
    pub others: Vec<AverageEffect>,
    /// For each effect and each grouping, whether its groups differ.
    pub interactions: Vec<Interaction>,
    /// The arms' means and shares of the evidence.
    pub table_one: Vec<Characteristic>,
    /// For censored times, a curve for each arm that is compared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub survival: Vec<SurvivalCurve>,
    /// What a panel, an instrument or a cutoff shows besides.
    #[serde(flatten)]
    pub details: Option<Details>,
    pub(super) checks: Checks,
    pub(crate) warnings: Notes,
}

/// For whom an inquiry's figure speaks.
pub(crate) fn estimand(inquiry: &Inquiry) -> String {
    let Inquiry { footing, question, reading, .. } = inquiry;
    let schema = &footing.schema;
    let measure =
        if reading.measure.is_ratio { "The ratio of the means of" } else { "The average effect on" };
    let weighted = schema.roles.weight.as_ref().map_or(String::new(), |name| format!(", weighted by {name}"));
    format!(
        "{measure} {}, among {}{weighted}.",
        schema.outcome_in_words(),
        footing.design.population(question)
    )
}

/// Which rows must not affect each other.
pub(crate) fn independence(roles: &Roles) -> String {
    let second = roles.second_cluster.as_ref().map_or(String::new(), |name| format!(" and in {name}"));
    match roles.cluster_column().or(roles.id.as_ref()) {
        Some(name) => format!("Rows that differ in {name}{second} do not affect each other."),
        None => "Each row is a unit of its own, which no other row's action affects.".into(),
    }
}

/// What must be true for any figure to be right.
pub(crate) fn assumptions(footing: &Footing) -> Vec<String> {
    let roles = &footing.schema.roles;
    let mut all = vec![format!("There is {}.", footing.design.assumption())];
    if roles.evidence.as_ref().is_some_and(|evidence| !evidence.is_empty()) {
        all.push("The action changed none of the evidence.".into());
    }
    all.push(independence(roles));
    if roles.observed.is_some() {
        all.push("The evidence and the action tell who is censored when.".into());
    }
    if footing.share_lost > 0.0 {
        all.push("The evidence and the action tell whose outcome is lost.".into());
    }
    all
}

impl Study {
    /// With no averages yet, and nothing assumed. `notes` are about the table.
    pub(crate) fn of(design: &'static str, estimand: String, outcome: &str, notes: Notes) -> Self {
        Self {
            design,
            estimand,
            assumptions: Vec::new(),
            outcome: outcome.into(),
            quantity: outcome.into(),
            control: None,
            sequential: false,
            arms: Vec::new(),
            interactions: Vec::new(),
            table_one: Vec::new(),
            survival: Vec::new(),
            averages: Vec::new(),
            others: Vec::new(),
            details: None,
            checks: Checks::default(),
            warnings: notes,
        }
    }

    /// The same under a design with scores.
    pub(super) fn new(footing: &Footing, headline: &Inquiry, notes: Notes) -> Self {
        let study = Self::of(footing.design.name(), estimand(headline), &footing.schema.roles.outcome, notes);
        Self { assumptions: assumptions(footing), ..study }
    }

    /// Adds one effect over all units and in its groups.
    pub(crate) fn add(&mut self, averages: Vec<AverageEffect>, others: Vec<AverageEffect>) {
        let is_headline = self.averages.is_empty();
        for note in AverageEffect::notes_on_all(&averages).iter() {
            if self.warnings.iter().all(|told| told != note) {
                let AverageEffect { outcome, .. } = &averages[0];
                let on = if *outcome == self.outcome { String::new() } else { format!(", on {outcome}") };
                let subject = format!("{}{on}", averages[0].term());
                self.warnings.add(if is_headline { note.clone() } else { note.about(&subject) });
            }
        }
        if let Some(headline) = averages.first().filter(|_| is_headline) {
            self.checks = headline.checks.clone();
        }
        self.averages.extend(averages);
        self.others.extend(others);
    }

    /// What was checked of the headline. Each average has its own too.
    pub fn checks(&self) -> &[Check] {
        self.checks.as_slice()
    }

    /// What the user should hear: guesses about the table, rows left out, and why any figure is withheld.
    pub fn notes(&self) -> Notes {
        self.warnings.clone()
    }

    /// What must lead every summary, if the arms' sizes just miss an even split and none was declared.
    #[doc(hidden)]
    pub fn doubt_of_the_split(&self) -> Option<&'static str> {
        Check::doubt_of_the_split(self.checks())
    }
}
