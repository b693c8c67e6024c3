//! A study's averages taken together: p-values for the whole family, tests of interaction, and verdicts.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};
use serde::Serialize;

use super::estimation::Estimation;
use super::result::Study;
use crate::average::{AverageEffect, Verdict};
use crate::error::{Error, Result, refuse};
use crate::inference::{Block, Look, adjusted_p_values, holm_p_values, p_value_of_equality};
use crate::numeric::{chi_squared_chance_above, normal_quantile};
use crate::settings::{Confidence, Measures, Metric, names_in};
use crate::table::find_name;

/// Whether an effect differs between the groups of one column.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Interaction {
    /// The grouping column.
    pub by: String,
    /// The outcome.
    pub outcome: String,
    /// The two actions, as [`AverageEffect::term`] names them.
    pub term: String,
    /// Against the same effect in every group, on the scale of its measure. None unless two groups have a figure.
    pub p_value: Option<f64>,
}

/// An estimate on the scale on which no effect is zero, with the standard error that its interval implies. That
/// carries over the interval's allowance for few rows and few events.
fn linked(average: &AverageEffect, level: f64) -> Option<[f64; 2]> {
    let link = |value: f64| if average.ratio { value.ln() } else { value };
    let (low, high) = average.interval?;
    let error = (link(high) - link(low)) / (2.0 * normal_quantile(0.5 + 0.5 * level));
    let estimate = link(average.estimate);
    (estimate.is_finite() && error.is_finite() && error > 0.0).then_some([estimate, error])
}

/// Cochran's test, for estimates that are independent.
fn p_value_if_independent(groups: &[[f64; 2]]) -> f64 {
    let precision = |[_, error]: &[f64; 2]| error.powi(-2);
    let total: f64 = groups.iter().map(precision).sum();
    let pooled = groups.iter().map(|group| group[0] * precision(group)).sum::<f64>() / total;
    let misfit = groups.iter().map(|group| (group[0] - pooled).powi(2) * precision(group));
    chi_squared_chance_above(misfit.sum(), groups.len() as f64 - 1.0)
}

impl Interaction {
    /// One for each effect and grouping. Groups that are in no block together count as independent.
    pub(crate) fn all(averages: &[AverageEffect], blocks: &[Block], level: f64) -> Vec<Self> {
        let mut sets = BTreeMap::<_, Vec<usize>>::new();
        for (at, average) in averages.iter().enumerate() {
            average
                .by
                .iter()
                .for_each(|by| sets.entry((by, &average.outcome, average.term())).or_default().push(at));
        }
        let mut sets = Vec::from_iter(sets);
        sets.sort_by_key(|(_, members)| members[0]);
        let of_set = |((by, outcome, term), members): ((&String, &String, String), Vec<usize>)| {
            let (tests, groups): (Vec<usize>, Vec<[f64; 2]>) =
                members.into_iter().filter_map(|at| Some((at, linked(&averages[at], level)?))).unzip();
            let p_value = (groups.len() > 1).then(|| {
                let correlated = blocks.iter().find_map(|block| p_value_in(block, &tests, &groups));
                correlated.unwrap_or_else(|| p_value_if_independent(&groups))
            });
            Self { by: by.clone(), outcome: outcome.clone(), term, p_value }
        };
        sets.into_iter().map(of_set).collect()
    }
}

/// None unless the block has all the tests.
fn p_value_in(block: &Block, tests: &[usize], groups: &[[f64; 2]]) -> Option<f64> {
    let place = |test: &usize| block.tests.iter().position(|other| other == test);
    let places: Vec<usize> = tests.iter().map(place).collect::<Option<_>>()?;
    let covariance = DMatrix::from_fn(groups.len(), groups.len(), |one, other| {
        groups[one][1] * groups[other][1] * block.correlation[(places[one], places[other])]
    });
    p_value_of_equality(&DVector::from_fn(groups.len(), |at, _| groups[at][0]), &covariance)
}

/// For each outcome that was given a direction, whether a rise is good.
pub(crate) fn directions(measures: &Measures, metrics: &[Metric]) -> Result<BTreeMap<String, bool>> {
    let names = Vec::from_iter(metrics.iter().map(Metric::to_string));
    let mut directions = BTreeMap::new();
    for (lists, should_rise) in [(&measures.higher_is_better, true), (&measures.lower_is_better, false)] {
        for name in names_in(lists, |name| find_name(&names, name).is_ok()) {
            let at = find_name(&names, name).map_err(|_| {
                Error::Input(format!(
                    "'{name}' is given a direction, but is none of the outcomes: {}",
                    names.join(", ")
                ))
            })?;
            if directions.insert(names[at].clone(), should_rise) == Some(!should_rise) {
                refuse!("'{name}' is in both `higher_is_better` and `lower_is_better`: keep it in one");
            }
        }
    }
    Ok(directions)
}

impl Estimation {
    /// The confidence at which the figures of so many units are to be made. [`Study::conclude`] restates them.
    pub(crate) fn confidence_at(&self, units: f64) -> Confidence {
        let asked = self.confidence.level;
        let level = if self.measures.sequential { Look { units }.usual_level(asked) } else { asked };
        Confidence { level, ..self.confidence.clone() }
    }
}

impl Study {
    /// The last step of every study, whose figures were made at [`Estimation::confidence_at`] these units.
    pub(crate) fn conclude(
        mut self,
        blocks: &[Block],
        estimation: &Estimation,
        metrics: &[Metric],
        units: f64,
    ) -> Result<Self> {
        let level = estimation.confidence.level;
        self.sequential = estimation.measures.sequential;
        for average in
            self.averages.iter_mut().chain(&mut self.others).filter(|_| estimation.measures.sequential)
        {
            average.level = level;
            average.p_value = average.p_value.map(|usual| Look { units }.p_value(usual));
        }
        let p_values = Vec::from_iter(self.averages.iter().map(|average| average.p_value));
        let adjusted =
            if self.sequential { holm_p_values(&p_values) } else { adjusted_p_values(&p_values, blocks) };
        let directions = directions(&estimation.measures, metrics)?;
        for (average, p_adjusted) in self.averages.iter_mut().zip(adjusted) {
            average.p_adjusted = p_adjusted;
            average.verdict =
                directions.get(&average.outcome).zip(p_adjusted).map(|(&should_rise, p_adjusted)| {
                    let rises = average.estimate > f64::from(average.ratio);
                    match rises == should_rise {
                        _ if p_adjusted >= 1.0 - level => Verdict::Unclear,
                        true => Verdict::Better,
                        false => Verdict::Worse,
                    }
                });
        }
        self.interactions = Interaction::all(&self.averages, blocks, level);
        Ok(self)
    }
}
