//! A fair comparison of models on the user's own table.

mod contender;
mod findings;

use std::fmt;

pub use contender::{Contender, contend};
use contender::{FOLDS, settings_of};
pub use findings::{Finding, Lead};
use serde::Serialize;

use super::metrics::RowMetrics;
use super::{Estimate, Metrics};
use crate::error::{Result, refuse};
use crate::notes::Notes;
use crate::numeric::summary::{mean, standard_deviation};
use crate::numeric::{normal_quantile, rounded, student_quantile};
use crate::runtime::Runtime;
use crate::settings::{Confidence, Roles, Settings, check_level, level_in_words};
use crate::table::Table;

/// How one model did.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// Its name, as it was given.
    pub model: String,
    /// The number of parameters of one member.
    pub parameters: usize,
    /// Its scores on held-out rows.
    #[serde(flatten)]
    pub scores: Metrics,
    /// Its NLL less that of the best model, paired by row, with an interval.
    pub nll_behind: Estimate,
    /// The same for the CRPS.
    pub crps_behind: Estimate,
    /// Whether its NLL cannot be told from the best.
    pub tied_with_best: bool,
}

/// Models scored on the same held-out rows.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The number of folds.
    pub folds: usize,
    /// The confidence level of its intervals.
    pub level: f64,
    /// The models, from the lowest NLL to the highest.
    pub models: Vec<Standing>,
    /// The questions that these models can answer.
    pub findings: Vec<Finding>,
    /// Guesses, and rows left out.
    pub notes: Vec<String>,
    /// The same, each with its kind, its severity and its setting.
    pub typed_notes: Notes,
}

/// Compares models by six-fold cross-validation. With none named, [`Comparison::DEFAULT_MODELS`] are compared.
/// A name may carry settings of its own, as in `bilinear:abduction=gaussian:event=gaussian`.
pub fn compare(
    table: &Table,
    roles: &Roles,
    settings: &Settings,
    models: &[String],
    runtime: &Runtime,
) -> Result<Comparison> {
    compare_at(table, roles, settings, models, Confidence::default().level, runtime)
}

/// Like [`compare`], with intervals of another confidence level than 0.95.
pub fn compare_at(
    table: &Table,
    roles: &Roles,
    settings: &Settings,
    models: &[String],
    level: f64,
    runtime: &Runtime,
) -> Result<Comparison> {
    let defaults: Vec<String> = Comparison::DEFAULT_MODELS.iter().map(|&name| name.into()).collect();
    let models = if models.is_empty() { &defaults } else { models };
    Comparison::check(models, settings, level)?;
    let contenders = models.iter().map(|name| contend(table, roles, settings, name, runtime));
    Comparison::new(contenders.collect::<Result<_>>()?, level)
}

/// The mean of `one`'s score less `other`'s. Rows alone would miss the chance in training, which all rows of a
/// fold share, and six folds alone may agree by chance: the interval is the wider of the two.
fn paired(one: &Contender, other: &Contender, level: f64, of: fn(&RowMetrics) -> f64) -> Estimate {
    let differences = |(ours, theirs): (&Vec<Option<RowMetrics>>, &Vec<Option<RowMetrics>>)| -> Vec<f64> {
        ours.iter().zip(theirs).filter_map(|(a, b)| Some(of(a.as_ref()?) - of(b.as_ref()?))).collect()
    };
    let folds: Vec<Vec<f64>> = one.folds.iter().zip(&other.folds).map(differences).collect();
    let means: Vec<f64> = folds.iter().filter(|fold| !fold.is_empty()).map(|fold| mean(fold)).collect();
    let rows = folds.concat();
    let error = |values: &[f64]| standard_deviation(values) / (values.len() as f64).sqrt();
    let upper = 0.5 + 0.5 * level;
    let of_folds = student_quantile(upper, (FOLDS - 1) as f64);
    let value = mean(&rows);
    let half_width = (normal_quantile(upper) * error(&rows)).max(of_folds * error(&means));
    Estimate { value, low: value - half_width, high: value + half_width }
}

impl Comparison {
    /// The default model, the nine of the mechanism family, and `bilinear` under Gaussian laws.
    pub const DEFAULT_MODELS: &[&str] = &[
        "auto",
        "direct",
        "function-generator",
        "evidence-only",
        "additive",
        "bilinear",
        "varying",
        "low-rank",
        "types",
        "nonlinear",
        "bilinear:abduction=gaussian:event=gaussian",
    ];

    /// Refuses a wrong name or level before any time is spent on the others.
    #[doc(hidden)]
    pub fn check(names: &[String], common: &Settings, level: f64) -> Result<()> {
        check_level(level)?;
        names.iter().try_for_each(|name| settings_of(name, common).map(drop))
    }

    /// Puts together what `contend` gave for each model, on one table with one seed.
    #[doc(hidden)]
    pub fn new(contenders: Vec<Contender>, level: f64) -> Result<Self> {
        let Some(first) = contenders.first() else { refuse!("name at least one model to compare") };
        if contenders.iter().any(|other| other.fingerprint != first.fingerprint) {
            refuse!(
                "the models were scored on different tables or folds: use one table and one seed for all"
            );
        }
        let scored = |one: &Contender| one.folds.iter().flatten().flatten().copied().collect::<Vec<_>>();
        if scored(first).is_empty() {
            refuse!("no held-out row had an action that training saw: group the rare actions");
        }
        let mut ranked: Vec<(&Contender, Metrics)> =
            contenders.iter().map(|one| (one, Metrics::average(&scored(one)))).collect();
        ranked.sort_by(|a, b| a.1.nll.total_cmp(&b.1.nll));
        let best = ranked[0].0;
        let standing = |(one, scores): (&Contender, Metrics)| {
            let nll_behind = paired(one, best, level, |score| score.nll);
            Standing {
                model: one.name.clone(),
                parameters: one.parameters,
                scores,
                nll_behind,
                crps_behind: paired(one, best, level, |score| score.crps),
                tied_with_best: nll_behind.low <= 0.0,
            }
        };
        Ok(Self {
            folds: FOLDS,
            level,
            models: ranked.into_iter().map(standing).collect(),
            findings: findings::findings(&contenders, level),
            notes: first.notes.lines(),
            typed_notes: first.notes.clone(),
        })
    }

    /// The outcome in one sentence.
    #[doc(hidden)]
    pub fn headline(&self) -> String {
        let tied: Vec<&str> =
            self.models.iter().filter(|one| one.tied_with_best).map(|one| &*one.model).collect();
        match tied[..] {
            [best] => format!("{best} predicts held-out rows best."),
            _ => format!("A tie: held-out likelihood cannot tell {} apart.", tied.join(", ")),
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self.models.iter().map(|one| one.model.chars().count()).fold(5, usize::max);
        writeln!(f, "{}\n", self.headline())?;
        let heads = format!("{:>9}{:>11}{:>12}{:>11}", "NLL", "CRPS", "90% covers", "width");
        write!(
            f,
            "{:width$}{heads}   NLL behind the best ({} interval)",
            "model",
            level_in_words(self.level)
        )?;
        for (place, one) in self.models.iter().enumerate() {
            let (Metrics { nll, crps, coverage, width: interval, .. }, gap) = (&one.scores, one.nll_behind);
            let [crps, interval] = [*crps, *interval].map(rounded);
            write!(f, "\n{:width$}{nll:>9.4}{crps:>11}{:>11.1}%{interval:>11}", one.model, 100.0 * coverage)?;
            if place > 0 {
                let tie = if one.tied_with_best { ", a tie" } else { "" };
                write!(f, "   {:.3} ({:.3} to {:.3}){tie}", gap.value, gap.low, gap.high)?;
            }
        }
        for finding in &self.findings {
            write!(f, "\n\n{}\n  {}", finding.question, finding.answer)?;
        }
        write!(f, "\n\nThese scores judge the outcomes that were seen. They say nothing of the coupling.")
    }
}
