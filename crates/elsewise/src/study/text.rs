//! A study as text.

use std::fmt;

use super::result::Study;
use crate::average::AverageEffect;
use crate::settings::{EffectMeasure, Estimator, level_in_words};

/// The label, the figures, and a remark.
const COLUMNS: usize = 10;
const ESTIMATE: usize = 3;
const REMARK: usize = COLUMNS - 1;

/// One line of the table. A heading has only its label.
type Line = [String; COLUMNS];

fn heading(label: &str) -> Line {
    std::array::from_fn(|column| if column == 0 { label.into() } else { String::new() })
}

fn p_cell(p_value: Option<f64>) -> String {
    p_value.map_or(String::new(), |p_value| {
        AverageEffect::p_words(p_value).replace("p = ", "").replace("p < ", "<")
    })
}

fn line(label: String, average: &AverageEffect, is_in_a_family: bool) -> Line {
    let mut line = heading(&label);
    line[1] = average.sizes.map_or(String::new(), |[from, to]| format!("{to} vs {from}"));
    if let Some(check) = average.withheld {
        line[ESTIMATE] = "withheld".into();
        line[REMARK] = format!("failed {check}");
        return line;
    }
    let shown = |value: f64| average.shown(value);
    let remarks = average.verdict.map(|verdict| verdict.to_string()).into_iter().chain(average.reservation());
    line[2..].clone_from_slice(&[
        average.means.map_or(String::new(), |[from, to]| format!("{} vs {}", to.shown(), from.shown())),
        shown(average.estimate),
        average.standard_error.map_or(String::new(), shown),
        average.interval.map_or(String::new(), |(low, high)| format!("{} to {}", shown(low), shown(high))),
        average.lift.map_or(String::new(), |lift| format!("{}%", lift.scaled(100.0).shown())),
        p_cell(average.p_value),
        p_cell(average.p_adjusted.filter(|_| is_in_a_family)),
        Vec::from_iter(remarks).join(", "),
    ]);
    line
}

/// Labels go to the left, figures to the right, and a remark as it comes. A column with only its heading is left out.
fn write_aligned(f: &mut fmt::Formatter, lines: &[Line]) -> fmt::Result {
    let with_figures = || lines.iter().filter(|line| !line[ESTIMATE].is_empty());
    let width = |column: usize| with_figures().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let is_used = |&column: &usize| lines[1..].iter().any(|line| !line[column].is_empty());
    let columns = Vec::from_iter((1..REMARK).filter(is_used).map(|column| (column, width(column))));
    let of_labels = width(0);
    for line in lines {
        let mut text = format!("{:of_labels$}", line[0]);
        columns.iter().for_each(|&(column, width)| text += &format!("   {:>width$}", line[column]));
        writeln!(f, "{}", format!("{text}   {}", line[REMARK]).trim_end())?;
    }
    Ok(())
}

impl Study {
    /// Such as `95% confidence interval`.
    #[doc(hidden)]
    pub fn interval_name(&self) -> String {
        let level = self.averages.first().map_or(String::new(), |headline| level_in_words(headline.level));
        format!("{level} {} interval", if self.sequential { "sequential" } else { "confidence" })
    }

    /// Each outcome once, in order.
    #[doc(hidden)]
    pub fn outcomes(&self) -> Vec<&str> {
        let mut outcomes = Vec::from_iter(self.averages.iter().map(|average| average.outcome.as_str()));
        outcomes.dedup();
        outcomes
    }

    fn lines(&self, headline: &AverageEffect) -> Vec<Line> {
        let estimate = if headline.measure == EffectMeasure::Difference {
            "estimate"
        } else {
            headline.measure.in_words()
        };
        let interval = self.interval_name();
        let headings =
            ["", "units", "means", estimate, "std. error", &interval, "lift", "p-value", "adjusted", ""];
        let mut lines = vec![headings.map(String::from)];
        let has_several = self.outcomes().len() > 1;
        for of_outcome in self.averages.chunk_by(|a, b| a.outcome == b.outcome) {
            lines.extend(has_several.then(|| heading(&of_outcome[0].outcome)));
            for average in of_outcome {
                let label = match &average.by {
                    Some(by) => format!("    {by} = {}", average.group_in_words()),
                    None => format!("  {}", average.term()),
                };
                lines.push(line(label, average, self.averages.len() > 1));
            }
        }
        if !self.others.is_empty() {
            let of = if has_several { format!("{}, ", headline.outcome) } else { String::new() };
            lines.extend(["", &format!("By other estimators, {of}{}", headline.term())].map(heading));
            lines
                .extend(self.others.iter().map(|other| line(format!("  {}", other.estimator), other, false)));
        }
        lines
    }

    fn write_arms(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sizes = self.arms.iter().map(|arm| {
            let clusters = arm.clusters.map_or(String::new(), |count| format!(" in {count} clusters"));
            format!("{} has {}{clusters}", arm.action, arm.units)
        });
        if self.arms.is_empty() {
            Ok(())
        } else {
            writeln!(f, "Of the units, {}.", Vec::from_iter(sizes).join(", "))
        }
    }

    fn write_interactions(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let tested = self.interactions.iter().filter_map(|one| Some((one, one.p_value?)));
        for (at, (one, p_value)) in tested.enumerate() {
            if at == 0 {
                writeln!(f, "\nDoes the effect differ between groups?")?;
            }
            writeln!(
                f,
                "  {}, {}, by {}: {}",
                one.outcome,
                one.term,
                one.by,
                AverageEffect::p_words(p_value)
            )?;
        }
        Ok(())
    }

    fn write_checks(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self.checks().iter().map(|check| check.name.name().len()).max().unwrap_or(0);
        writeln!(f, "\nChecks")?;
        for check in self.checks() {
            let result = if check.passed { "passed" } else { "FAILED" };
            writeln!(f, "  {:width$}   {result}   {}", check.name, check.text)?;
        }
        Ok(())
    }
}

impl fmt::Display for Study {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.doubt_of_the_split().iter().try_for_each(|doubt| writeln!(f, "{doubt}"))?;
        writeln!(f, "{}", self.estimand)?;
        if let Some(headline) = self.averages.first() {
            let control =
                self.control.as_ref().map_or(String::new(), |label| format!(" The control is {label}."));
            let estimator = match headline.estimator {
                Estimator::Dml => "double machine learning".into(),
                other => other.to_string(),
            };
            writeln!(
                f,
                "From {} rows, by {estimator} under the {} design.{control}",
                headline.units, self.design
            )?;
            self.write_arms(f)?;
            writeln!(f)?;
            write_aligned(f, &self.lines(headline))?;
        }
        self.write_interactions(f)?;
        self.details.iter().try_for_each(|details| write!(f, "{details}"))?;
        self.write_checks(f)?;
        write!(f, "\nAssumed")?;
        self.assumptions.iter().try_for_each(|sentence| write!(f, "\n  {sentence}"))
    }
}
