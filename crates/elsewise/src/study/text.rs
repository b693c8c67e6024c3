//! A study as text.

use std::fmt;

use super::result::Study;
use crate::average::AverageEffect;
use crate::settings::{Estimator, level_in_words};

/// An average's estimate, standard error, interval, p-value and remark.
fn figures(average: &AverageEffect) -> [String; 5] {
    if let Some(check) = average.withheld {
        return ["withheld".into(), String::new(), String::new(), String::new(), format!("failed {check}")];
    }
    let shown = |value: f64| average.shown(value);
    let p_value = average.p_in_words().map(|words| words.replace("p = ", "").replace("p < ", "<"));
    [
        shown(average.estimate),
        average.standard_error.map_or(String::new(), shown),
        average.interval.map_or(String::new(), |(low, high)| format!("{} to {}", shown(low), shown(high))),
        p_value.unwrap_or_default(),
        average.reservation().unwrap_or_default(),
    ]
}

/// One line of the table. A heading has no figures.
struct Line {
    label: String,
    figures: [String; 5],
}

impl Line {
    fn of(label: String, average: &AverageEffect) -> Self {
        Self { label, figures: figures(average) }
    }

    fn heading(label: &str) -> Self {
        Self { label: label.into(), figures: Default::default() }
    }
}

/// Labels go to the left, figures to the right, and a remark as it comes.
fn write_aligned(f: &mut fmt::Formatter, lines: &[Line]) -> fmt::Result {
    let with_figures = || lines.iter().filter(|line| !line.figures[0].is_empty());
    let width = |of: &dyn Fn(&Line) -> &String| {
        with_figures().map(|line| of(line).chars().count()).max().unwrap_or(0)
    };
    let of_labels = width(&|line| &line.label);
    let of_figures = [0, 1, 2, 3].map(|at| width(&|line| &line.figures[at]));
    for Line { label, figures } in lines {
        let mut text = format!("{label:of_labels$}");
        figures.iter().zip(of_figures).for_each(|(figure, width)| text += &format!("   {figure:>width$}"));
        writeln!(f, "{}", format!("{text}   {}", figures[4]).trim_end())?;
    }
    Ok(())
}

impl Study {
    fn lines(&self, headline: &AverageEffect) -> Vec<Line> {
        let interval = format!("{} confidence interval", level_in_words(headline.level));
        let estimate = if headline.ratio { "ratio" } else { "estimate" };
        let headings = [estimate, "std. error", &interval, "p-value", ""].map(String::from);
        let mut lines = vec![Line { label: String::new(), figures: headings }];
        for average in &self.averages {
            let label = match self.by.as_ref().filter(|_| average.group.is_some()) {
                Some(by) => format!("    {by} = {}", average.group_in_words()),
                None => format!("  {}", average.term()),
            };
            lines.push(Line::of(label, average));
        }
        if !self.others.is_empty() {
            let heading = format!("By other estimators, {}", headline.term());
            lines.extend(["", &heading].map(Line::heading));
            lines.extend(self.others.iter().map(|other| Line::of(format!("  {}", other.estimator), other)));
        }
        lines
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
                "From {} rows, by {estimator} under the {} design.{control}\n",
                headline.units, self.design
            )?;
            write_aligned(f, &self.lines(headline))?;
        }
        self.details.iter().try_for_each(|details| write!(f, "{details}"))?;
        self.write_checks(f)?;
        write!(f, "\nAssumed")?;
        self.assumptions.iter().try_for_each(|sentence| write!(f, "\n  {sentence}"))
    }
}
