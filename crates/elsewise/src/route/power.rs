//! How large an experiment must be, from a table of past units.
//!
//! The past units give the variance of a plain mean, with their clusters and weights. What the evidence takes off it is
//! measured by the estimator itself, on placebo experiments of the planned size that are drawn from those units.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::estimate;
use crate::arms::expanded;
use crate::data::{DesignColumns, cells, control_among, resolve_roles, unit_keys};
use crate::error::{Error, Result, refuse};
use crate::inference::Look;
use crate::notes::{Note, NoteKind, Notes, Severity};
use crate::nuisance::MOST_LEARNING_ROWS;
use crate::numeric::{Key, rounded, student_quantile};
use crate::runtime::Runtime;
use crate::settings::{Confidence, Estimator, Metric, Roles, Settings, Split, check_level, level_in_words};
use crate::study::Estimation;
use crate::table::{Column, Table, find_name};

const USUAL_POWER: f64 = 0.8;
/// The placebos hold about so many rows in all, within these numbers of them.
const PLACEBO_ROWS: usize = 20_000;
const PLACEBOS: (usize, usize) = (2, 24);
/// An arm with fewer units or clusters has no interval worth the name.
const FEWEST_IN_AN_ARM: f64 = 4.0;
/// The size and what the evidence explains depend on each other, and settle in so many turns.
const ROUNDS: usize = 2;
/// No experiment has more rows.
const MOST_ROWS: f64 = 1e13;
/// No table has a column of this name.
const ARM: &str = "\0arm";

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

/// The past units, in the groups that would be randomised together.
struct Past {
    groups: Vec<Vec<usize>>,
    rows: f64,
    mean: f64,
    /// That of a mean, times its rows.
    variance: f64,
    design_effect: f64,
    is_binary: bool,
}

impl Past {
    fn new(table: &Table, roles: &Roles, metric: &Metric) -> Result<Self> {
        let design = DesignColumns::read(table, roles)?;
        let above = cells::numbers(table, &metric.column)?;
        let below = metric.per.as_ref().map(|name| cells::numbers(table, name)).transpose()?;
        let below = |row: usize| below.as_ref().map_or(1.0, |below| below[row]);
        let rows = Vec::from_iter(
            (0..table.rows()).filter(|&row| design.holds(row) && !(above[row] + below(row)).is_nan()),
        );
        let ids = unit_keys(
            roles.id.as_ref().map(|name| table.column(name)).transpose()?,
            &Vec::from_iter(0..table.rows()),
        );
        let mut groups = BTreeMap::<Key, Vec<usize>>::new();
        for &row in &rows {
            let key = design.cluster(row).or(ids.get(row).copied().flatten());
            groups.entry(key.unwrap_or(Key(0).with(row as u64))).or_default().push(row);
        }
        let groups = Vec::from_iter(groups.into_values());
        if (groups.len() as f64) < 2.0 * FEWEST_IN_AN_ARM {
            refuse!(
                "only {} past units or clusters have an outcome '{metric}', which is too few to tell how it varies",
                groups.len()
            );
        }
        let total =
            |of: &dyn Fn(usize) -> f64| rows.iter().map(|&row| design.weight(row) * of(row)).sum::<f64>();
        let size = total(&below);
        if size <= 0.0 {
            refuse!("'{metric}' has a denominator of zero, or less, among the past units");
        }
        let mean = total(&|row| above[row]) / size;
        let gap = |row: usize| above[row] - mean * below(row);
        let of_group =
            |group: &Vec<usize>| group.iter().map(|&row| design.weight(row) * gap(row)).sum::<f64>().powi(2);
        let count = groups.len() as f64;
        let variance = groups.iter().map(of_group).sum::<f64>() / (size * size) * count / (count - 1.0)
            * rows.len() as f64;
        if variance <= 0.0 {
            refuse!(
                "'{metric}' does not vary among the past units, so they cannot tell how large an experiment must be"
            );
        }
        let of_lone_rows = total(&|row| gap(row).powi(2)) * total(&|_| 1.0) / (size * size);
        // The rows whose outcome will be lost must be enrolled too.
        let enrolled = (0..table.rows()).filter(|&row| design.holds(row)).count() as f64;
        Ok(Self {
            is_binary: metric.per.is_none() && rows.iter().all(|&row| above[row] == 0.0 || above[row] == 1.0),
            design_effect: (variance / of_lone_rows * (count - 1.0) / count).max(0.0),
            variance: variance * enrolled / rows.len() as f64,
            rows: enrolled,
            groups,
            mean,
        })
    }

    /// Whether the mean can move by so much.
    fn allows(&self, effect: f64) -> bool {
        !self.is_binary || (0.0..=1.0).contains(&(self.mean + effect))
    }

    fn rows_a_group(&self) -> f64 {
        self.rows / self.groups.len() as f64
    }
}

struct Planner<'a> {
    table: &'a Table,
    roles: Roles,
    settings: &'a Settings,
    runtime: &'a Runtime,
    past: Past,
    /// Of the control, and of the smallest other arm.
    shares: [f64; 2],
    level: f64,
    power: f64,
    is_sequential: bool,
}

impl Planner<'_> {
    /// By the normal approximation to the noncentral t law, with Welch's degrees of freedom.
    fn detectable(&self, rows: f64, effect: f64, kept: f64) -> f64 {
        let groups = self.shares.map(|share| (share * rows / self.past.rows_a_group()).max(2.0));
        // A chance that moves has another variance.
        let spread = |chance: f64| (chance * (1.0 - chance)).max(0.0);
        let moved =
            if self.past.is_binary { spread(self.past.mean + effect) / spread(self.past.mean) } else { 1.0 };
        let parts = [1.0 / groups[0], moved / groups[1]];
        let freedom = (parts[0] + parts[1]).powi(2)
            / (parts[0].powi(2) / (groups[0] - 1.0) + parts[1].powi(2) / (groups[1] - 1.0));
        let level =
            if self.is_sequential { Look { units: rows }.usual_level(self.level) } else { self.level };
        let reach = student_quantile(0.5 + 0.5 * level, freedom.min(1e4))
            + student_quantile(self.power, freedom.min(1e4));
        reach * (kept * self.past.variance / self.past.rows_a_group() * (parts[0] + parts[1])).sqrt()
    }

    fn fewest_rows(&self) -> f64 {
        FEWEST_IN_AN_ARM * self.past.rows_a_group() / self.shares[0].min(self.shares[1])
    }

    fn rows_for(&self, effect: f64, kept: f64) -> Result<f64> {
        let mut short = self.fewest_rows();
        let mut enough = MOST_ROWS;
        if self.detectable(enough, effect, kept) > effect.abs() {
            refuse!("an `effect` of {effect} would take over {MOST_ROWS:e} rows: check its unit");
        }
        while enough - short > 0.01 {
            let middle = 0.5 * (short + enough);
            *if self.detectable(middle, effect, kept) <= effect.abs() { &mut enough } else { &mut short } =
                middle;
        }
        Ok(self.past.rows_a_group() * ((enough - 0.01) / self.past.rows_a_group()).ceil())
    }

    /// A rise, unless that would take a chance beyond 1.
    fn effect_for(&self, rows: f64, kept: f64) -> Result<f64> {
        let of_sign = |sign: f64| {
            (0..32).fold(0.0, |effect, _| 0.5 * (effect + sign * self.detectable(rows, effect, kept)))
        };
        let Some(effect) = [1.0, -1.0].map(of_sign).into_iter().find(|&effect| self.past.allows(effect))
        else {
            refuse!(
                "{rows} `rows` are too few to detect any change in a chance of {}: plan more",
                rounded(self.past.mean)
            );
        };
        Ok(effect)
    }

    /// Some groups at random, dealt to two arms.
    fn placebo(&self, groups: usize, number: usize) -> Table {
        let mut order = Vec::from_iter(&self.past.groups);
        Key(self.settings.seed).with(number as u64).stream().shuffle(&mut order);
        let share = self.shares[1] / (self.shares[0] + self.shares[1]);
        let treated = (share * groups as f64)
            .clamp(FEWEST_IN_AN_ARM, groups as f64 - FEWEST_IN_AN_ARM)
            .round() as usize;
        let dealt = order[..groups]
            .iter()
            .enumerate()
            .flat_map(|(at, rows)| rows.iter().map(move |&row| (row, f64::from(at < treated))));
        let mut dealt = Vec::from_iter(dealt);
        dealt.sort_by_key(|(row, _)| *row);
        let (rows, arms): (Vec<usize>, Vec<f64>) = dealt.into_iter().unzip();
        self.table.excerpt(&rows).with_column(ARM, Column::Numbers(arms))
    }

    /// The share of the variance that the estimator leaves in an experiment of so many rows.
    fn kept(&self, rows: f64, notes: &mut Notes) -> Result<f64> {
        let compared = (rows * (self.shares[0] + self.shares[1])).min(MOST_LEARNING_ROWS as f64);
        let groups = ((compared / self.past.rows_a_group()) as usize)
            .clamp(2 * FEWEST_IN_AN_ARM as usize, self.past.groups.len());
        let count = (PLACEBO_ROWS / (groups as f64 * self.past.rows_a_group()) as usize)
            .clamp(PLACEBOS.0, PLACEBOS.1);
        let mut variances = [0.0; 2];
        let mut failure = None;
        for number in 0..count {
            let study = match estimate(
                &self.placebo(groups, number),
                &self.roles,
                self.settings,
                &Estimation::default(),
                self.runtime,
            ) {
                Ok(study) => study,
                // A small placebo may have no event.
                Err(error @ Error::Input(_)) => {
                    failure = Some(error);
                    continue;
                }
                Err(error) => return Err(error),
            };
            let is_of_the_table = |note: &&Note| {
                note.severity == Severity::Info
                    && note.kind == NoteKind::Guess
                    && !note.to_string().contains(ARM)
            };
            if number == 0 {
                *notes = study.warnings.iter().filter(is_of_the_table).cloned().collect();
            }
            let plain = study.others.iter().find(|other| other.estimator == Estimator::Difference);
            if let (Some(own), Some(plain)) =
                (study.averages[0].standard_error, plain.and_then(|plain| plain.standard_error))
            {
                variances = [variances[0] + own * own, variances[1] + plain * plain];
            }
        }
        match failure {
            _ if variances[1] > 0.0 => Ok(variances[0] / variances[1]),
            Some(error) if groups == self.past.groups.len() => Err(error),
            _ => Ok(1.0),
        }
    }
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
