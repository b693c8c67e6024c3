//! How large an experiment must be, from a table of past units.
//!
//! The past units give the variance of a plain mean, with their clusters and weights. What the evidence takes off it is
//! measured by the estimator itself, on placebo experiments of the planned size that are drawn from those units.

mod past;
mod planner;

use std::fmt;

use serde::{Deserialize, Serialize};

use self::past::{FEWEST_IN_AN_ARM, Past};
use self::planner::{ARM, Planner};
use crate::arms::expanded;
use crate::data::{control_among, resolve_roles};
use crate::error::{Result, refuse};
use crate::notes::Notes;
use crate::numeric::rounded;
use crate::runtime::Runtime;
use crate::settings::{Confidence, Roles, Settings, Split, check_level, level_in_words};
use crate::table::{Table, find_name};

const USUAL_POWER: f64 = 0.8;
/// The size and what the evidence explains depend on each other, and settle in so many turns.
const ROUNDS: usize = 2;

/// What is asked of a planned experiment: either its size for an effect, or the effect that a size can detect.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "The plan"))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Planning {
    /// The effect to detect: a difference such as 0.5, or a lift such as 5%.
    #[cfg_attr(feature = "clap", arg(long, value_name = "D", allow_hyphen_values = true))]
    pub effect: Option<String>,
    /// The rows that the experiment will have, in all arms together.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub rows: Option<u64>,
    /// The chance of detecting that effect. By default 0.8.
    #[cfg_attr(feature = "clap", arg(long, value_name = "P"))]
    pub power: Option<f64>,
    /// The confidence level that the experiment will be read at. By default 0.95.
    #[cfg_attr(feature = "clap", arg(long, value_name = "P"))]
    pub level: Option<f64>,
    /// It will be read with sequential intervals. The power is that of its last look alone.
    #[cfg_attr(feature = "clap", arg(long))]
    pub sequential: bool,
}

/// The size of an experiment, and the effect that it detects.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The outcome.
    pub outcome: String,
    /// In all arms together.
    pub rows: u64,
    /// The clusters or ids that those rows come in, if they are what is randomised.
    pub clusters: Option<u64>,
    /// The difference from the control that the smallest other arm detects.
    pub detectable: f64,
    /// The outcome's mean among the past units.
    pub baseline: f64,
    /// The chance of detecting it, in that one comparison.
    pub power: f64,
    /// The confidence level.
    pub level: f64,
    /// The share of the variance that the evidence takes off.
    pub explained: f64,
    /// How many times as many rows the clusters and the weights call for.
    pub design_effect: f64,
    warnings: Notes,
}

/// The control is the obvious one, or else the first.
fn shares(split: Option<&str>) -> Result<[f64; 2]> {
    Ok(match split.map(Split::parse).transpose()? {
        Some(Split::Shares(arms)) => {
            let (names, mut shares): (Vec<String>, Vec<f64>) = arms.into_iter().unzip();
            let of_the_control = shares.remove(control_among(&names).unwrap_or(0));
            [of_the_control, shares.into_iter().fold(1.0, f64::min)]
        }
        _ => [0.5; 2],
    })
}

fn effect_of(text: &str, past: &Past) -> Result<f64> {
    let (number, unit) =
        text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 0.01 * past.mean.abs()));
    let Some(effect) =
        number.trim().parse::<f64>().ok().map(|number| number * unit).filter(|effect| effect.is_normal())
    else {
        refuse!(
            "the `effect` is a difference such as 0.5 or a lift such as 5%, and not zero: '{text}' is none"
        );
    };
    if !past.allows(effect) {
        refuse!(
            "an `effect` of {effect} would take a chance of {} beyond 0 or 1: one percentage point is 0.01",
            rounded(past.mean)
        );
    }
    Ok(effect)
}

/// The roles of a placebo experiment. A past action is no evidence for a future one.
fn roles_of_a_placebo(table: &Table, asked: &Roles) -> Result<Roles> {
    let names = table.names();
    let mut roles = asked.with_outcomes_spelled(|name| Ok(names[find_name(names, name)?].clone()))?;
    let refused = [
        ("several outcomes", roles.metrics.len() > 1),
        ("`observed`", roles.observed.is_some() || roles.cause.is_some() || roles.entry.is_some()),
        ("`strata`, which can stay among the evidence", roles.strata.is_some()),
        ("second `cluster`", roles.second_cluster.is_some()),
        (
            "other design",
            roles.is_quasi_experiment()
                || roles.propensity.is_some()
                || !roles.within.is_empty()
                || !roles.context.is_empty(),
        ),
    ];
    if let Some((name, _)) = refused.iter().find(|(_, is_given)| *is_given) {
        refuse!(
            "the plan is of a randomised experiment on one mean or one ratio of sums, and takes no {name}"
        );
    }
    roles.ignore.append(&mut roles.actions);
    Ok(Roles { split: None, randomised: false, ..roles })
}

/// The size that an experiment needs to detect an effect, or the effect that a size detects, from a table of past units.
///
/// The units are randomised by their `cluster`, or else by their `id`, with the shares of the roles' `split`.
pub fn power(
    table: &Table,
    roles: &Roles,
    settings: &Settings,
    planning: &Planning,
    runtime: &Runtime,
) -> Result<Plan> {
    let level = planning.level.unwrap_or(Confidence::default().level);
    let power = planning.power.unwrap_or(USUAL_POWER);
    check_level(level)?;
    if !(0.5..1.0).contains(&power) {
        refuse!("the `power` is a share from 0.5 to below 1, such as 0.8, and not {power}");
    }
    let shares = shares(roles.split.as_deref())?;
    let roles = roles_of_a_placebo(table, roles)?;
    // A sample of lone units varies as they all do, but one of a cluster's units does not.
    let table = &*match roles.cluster.is_some() || roles.id.is_some() {
        true => super::written_out(table, &roles)?,
        false => expanded(table, &roles, super::MOST_WRITTEN_OUT)?.0,
    };
    let metric = roles.metrics().remove(0);
    let past = Past::new(table, &resolve_roles(&roles.of_outcome(&metric.column), table)?, &metric)?;
    let roles = Roles { actions: vec![ARM.into()], randomised: true, ..roles };
    let planner = Planner {
        table,
        roles,
        settings,
        runtime,
        past,
        shares,
        level,
        power,
        is_sequential: planning.sequential,
    };

    let mut notes = Notes::default();
    let mut kept = 1.0;
    let (rows, detectable) = match (&planning.effect, planning.rows) {
        (Some(text), None) => {
            let effect = effect_of(text, &planner.past)?;
            for _ in 0..ROUNDS {
                kept = planner.kept(planner.rows_for(effect, kept)?, &mut notes)?;
            }
            (planner.rows_for(effect, kept)?.round(), effect)
        }
        (None, Some(rows)) if (rows as f64) < planner.fewest_rows() => {
            refuse!(
                "{rows} `rows` leave an arm with under {FEWEST_IN_AN_ARM} units or clusters: plan at least {}",
                planner.fewest_rows().ceil()
            )
        }
        (None, Some(rows)) => {
            kept = planner.kept(rows as f64, &mut notes)?;
            (rows as f64, planner.effect_for(rows as f64, kept)?)
        }
        _ => refuse!("give either the `effect` to detect, or the `rows` that the experiment will have"),
    };
    let past = &planner.past;
    let is_grouped = past.groups.iter().any(|rows| rows.len() > 1);
    Ok(Plan {
        outcome: metric.to_string(),
        rows: rows as u64,
        clusters: is_grouped.then(|| (rows / past.rows_a_group()).round() as u64),
        detectable,
        baseline: past.mean,
        power,
        level,
        explained: 1.0 - kept,
        design_effect: past.design_effect,
        warnings: notes,
    })
}

impl Plan {
    /// What was guessed about the table.
    pub fn notes(&self) -> Notes {
        self.warnings.clone()
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { outcome, rows, baseline, .. } = self;
        let clusters = self.clusters.map_or(String::new(), |count| format!(" in {count} clusters"));
        let lift = if *baseline > 0.0 {
            format!(", which is {:.1}% of its mean", 100.0 * self.detectable / baseline)
        } else {
            String::new()
        };
        writeln!(
            f,
            "{rows} rows{clusters}, in all arms together, detect an effect of {} on {outcome}{lift}.",
            rounded(self.detectable)
        )?;
        writeln!(
            f,
            "They do so with a chance of {}, at the {} confidence level.",
            level_in_words(self.power),
            level_in_words(self.level)
        )?;
        write!(f, "The evidence takes {:.0}% off the variance", 100.0 * self.explained.max(0.0))?;
        match self.clusters {
            Some(_) => write!(f, ", and the clusters multiply it by {:.1}.", self.design_effect),
            None => write!(f, "."),
        }
    }
}
