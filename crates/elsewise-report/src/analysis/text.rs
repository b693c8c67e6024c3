//! The summary for the terminal.

use std::fmt::{Display, Formatter, Result};

use elsewise::{AverageEffect, Heterogeneity, Method, Note};
use textwrap::Options;

use super::Analysis;
use super::advice::FIFTHS;
use super::cautions::Place;
use super::wording::SweepWording;
use crate::study::arms;
use crate::words::{capitalised, estimator_name};
use elsewise::internal::findings::{Advice, Contrast, Sweep};

const WIDTH: usize = 80;
/// The width of the labels of the average effect, and of the checks and assumptions.
const LONG_LABEL: usize = 18;
const SHORT_LABEL: usize = 13;

/// A name from a table may hold control characters, which a terminal would obey.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn wrapped(text: &str, first: &str, rest: &str) -> String {
    let options = Options::new(WIDTH).initial_indent(first).subsequent_indent(rest).break_words(false);
    textwrap::fill(&printable(text), options.word_splitter(textwrap::WordSplitter::NoHyphenation))
}

fn paragraph(text: &str) -> String {
    wrapped(text, "", "")
}

fn item(text: &str) -> String {
    wrapped(text, "  ", "    ")
}

fn labelled(label: &str, width: usize, text: &str) -> String {
    wrapped(text, &format!("  {label:width$}"), &" ".repeat(2 + width))
}

fn fact(label: &str, text: &str) -> String {
    labelled(label, SHORT_LABEL, text)
}

fn alerts<'a>(warnings: impl IntoIterator<Item = &'a Note>) -> Vec<String> {
    warnings.into_iter().map(|warning| wrapped(&warning.to_string(), "  ! ", "    ")).collect()
}

/// Columns that line up: the first to the left, and the others to the right.
fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let cell = |(column, text): (usize, &String)| match column {
        0 => format!("  {:1$}", printable(text), width(0)),
        _ => format!("{:>1$}", printable(text), width(column) + 3),
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect()
}

impl Analysis {
    fn average_lines(&self) -> Vec<String> {
        let Some((sweep, contrast)) = self.main_effect() else { return Vec::new() };
        let (average, digits) = (&contrast.average, self.effect_digits(contrast));
        let figure = self.effect_figure(contrast);
        let line = |label: &str, value: &str, meaning: &str| {
            labelled(label, LONG_LABEL, &format!("{value:>0$}  {meaning}", figure.chars().count()))
        };
        let (label, confidence) = match average.method {
            _ if contrast.asked.withheld.is_some() => ("Estimate", self.confidence(contrast)),
            Method::DoublyRobust => (estimator_name(average.estimator), self.confidence(contrast)),
            method => ("Estimate", format!("{} ({method})", self.confidence(contrast))),
        };
        let heading =
            format!("Average effect of {}, for {}", self.change(sweep, contrast), average.among.in_words());
        let mut lines = vec![paragraph(&heading)];
        lines
            .extend((!self.arms.is_empty()).then(|| labelled("Units", LONG_LABEL, &arms::sizes(&self.arms))));
        lines.push(line(label, &figure, &confidence));
        if let Some(modelled) = contrast.asked.modelled_to_show().and(average.modelled_to_show()) {
            let scale = if contrast.asked.ratio { ", as a difference" } else { "" };
            lines.push(line(
                "Model alone",
                &digits.signed(modelled),
                &format!("its {}{scale}", self.modelled_name()),
            ));
        }
        let of_another = |other: &AverageEffect| {
            line(
                estimator_name(other.estimator),
                &self.figure(contrast, other),
                &self.confidence_of(contrast, other),
            )
        };
        lines.extend(self.others.iter().filter(|other| other.withheld.is_none()).map(of_another));
        lines
    }

    fn group_lines(&self, sweep: &Sweep, contrast: &Contrast) -> Vec<String> {
        let line = |group: &AverageEffect| {
            let figure = self.figure(contrast, group);
            item(&format!("{}: {figure}, {}", self.group_name(group), self.confidence_of(contrast, group)))
        };
        let heading = contrast
            .groups
            .first()
            .map(|_| paragraph(&format!("{}, in groups", capitalised(&self.change(sweep, contrast)))));
        heading.into_iter().chain(contrast.groups.iter().map(line)).collect()
    }

    fn whom_lines(&self, change: &str, found: &Heterogeneity) -> Vec<String> {
        let (digits, mut lines) = (
            self.fifths_digits(found),
            vec![paragraph(&format!("{change}: for whom")), item(&found.verdict())],
        );
        lines.extend(alerts(&self.further_warnings(&found.notes())));
        let drivers = found.drivers.iter().filter(|driver| driver.is_clear);
        lines.extend(
            drivers.map(|one| item(&format!("{}: {}.", one.name, one.in_words(|size| digits.show(size))))),
        );
        let fifth = |(name, group): (&str, &AverageEffect)| {
            group.interval.map(|ends| vec![name.into(), digits.signed(group.estimate), digits.range(ends)])
        };
        let fifths = FIFTHS.into_iter().zip(&found.groups).filter(|_| found.units_differ()).filter_map(fifth);
        [lines, aligned(&fifths.collect::<Vec<_>>())].concat()
    }

    fn advice_lines(&self) -> Vec<String> {
        let Some(Advice { policy, by_rule, .. }) = &self.policy else { return Vec::new() };
        let mut lines =
            vec!["What to do".into(), item(&format!("{} {}", self.recommendation(policy), self.aim(policy)))];
        lines.extend(alerts(&self.further_warnings(&policy.notes())));
        if self.repeats_the_average(policy) {
            return lines;
        }
        lines.extend(self.earnings("the model's policy", policy).map(|sentence| item(&sentence)));
        if let Some(leaves) = &by_rule.rule {
            let leaves = leaves.iter();
            lines.extend(leaves.map(|leaf| item(&format!("If {}: {}.", leaf.when, leaf.allotment.action))));
            lines.extend(self.earnings("such a rule", by_rule).map(|sentence| item(&sentence)));
        }
        lines
    }

    fn unit_lines(&self) -> Vec<String> {
        let Some(effects) = &self.unit_effects else { return Vec::new() };
        let mut sentences =
            vec![self.coupling_meaning().into(), format!("{}.", capitalised(&self.coupling.to_string()))];
        if !self.is_withheld() {
            sentences.extend(self.unit_doubt(effects).into_iter().chain([self.flips(effects)]));
        }
        let mut lines = vec!["One unit's what-if, in hindsight".to_owned()];
        lines.extend(
            sentences
                .iter()
                .map(|sentence| item(sentence))
                .chain(alerts(self.warnings_beside(Place::WhatIf))),
        );
        lines
    }

    fn other_effect_lines(&self) -> Vec<String> {
        let line = |(sweep, contrast): (&Sweep, _)| {
            let change = capitalised(&self.change(sweep, contrast));
            item(&format!("{change}: {}, {}", self.effect_figure(contrast), self.confidence(contrast)))
        };
        let mut lines: Vec<String> = self.effects().skip(1).map(line).collect();
        lines.extend(self.best_combination().map(|sentence| item(&sentence)));
        if !lines.is_empty() {
            lines.insert(0, "Other average effects".into());
        }
        lines
    }

    fn sweep_lines(&self, sweep: &Sweep) -> Vec<String> {
        let digits = self.level_digits(&sweep.points);
        let mut rows =
            vec![[sweep.name(), "average", &self.interval_name(), "in support"].map(String::from).to_vec()];
        rows.extend(sweep.points.iter().map(|point| self.point_figures(point, digits)));
        [
            vec![paragraph(&format!(
                "{} if {} got the same {}",
                self.average_title(),
                sweep.among.in_words(),
                sweep.name()
            ))],
            aligned(&rows),
        ]
        .concat()
    }

    fn check_lines(&self) -> Vec<String> {
        let mut lines =
            vec!["Checks".into(), fact("Coverage", &self.coverage()), fact("Error", &self.error())];
        lines.extend(self.main_effect().map(|(_, contrast)| fact("Overlap", &self.overlap(contrast))));
        let failed =
            Vec::from_iter(self.checks.iter().filter(|check| !check.passed).map(|check| check.name.name()));
        lines.extend(
            (!failed.is_empty())
                .then(|| fact("Failed", &format!("{}: see the warnings above.", failed.join(", ")))),
        );
        lines.extend(self.balance.iter().map(|balance| fact("Balance", &balance.sentence())));
        lines.extend(self.design.iter().map(|design| fact("Design", &format!("{}.", capitalised(design)))));
        let rows = [Some(self.rows_used() + "."), self.sampling()].into_iter().flatten().collect::<Vec<_>>();
        lines.extend([fact("Rows", &rows.join(" ")), fact("Model", &format!("{}.", self.model))]);
        lines
    }

    fn assumption_lines(&self) -> Vec<String> {
        if self.sweeps.is_empty() {
            return Vec::new();
        }
        let mut lines = vec![
            "Assumptions".into(),
            fact("Confounding", &format!("No hidden confounding is assumed. {}", self.confounding())),
        ];
        lines.extend(
            self.sensitivity
                .iter()
                .filter(|_| !self.is_randomised)
                .map(|found| fact("Sensitivity", &found.sentence())),
        );
        lines
    }
}

impl Display for Analysis {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let leads = |note: &&Note| self.unit_effects.is_none() || Place::of(note) != Place::WhatIf;
        let mut blocks = vec![
            vec![paragraph(&self.finding)],
            alerts(self.warnings.iter().filter(leads)),
            self.average_lines(),
        ];
        blocks.push(self.other_effect_lines());
        blocks.extend(self.effects().map(|(sweep, contrast)| self.group_lines(sweep, contrast)));
        blocks.extend(self.sweeps.iter().map(|sweep| self.sweep_lines(sweep)));
        blocks.extend(self.tested().map(|(change, found)| self.whom_lines(&change, found)));
        blocks.extend([self.advice_lines(), self.check_lines(), self.assumption_lines(), self.unit_lines()]);
        let blocks: Vec<String> =
            blocks.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n")).collect();
        out.write_str(&blocks.join("\n\n"))
    }
}
