//! The summary for the terminal.

use std::fmt::{Display, Formatter, Result};

use textwrap::Options;

use super::Analysis;
use super::sweep::Sweep;
use super::wording::capitalised;

const WIDTH: usize = 92;
const LABEL_WIDTH: usize = 18;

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

fn fact(label: &str, text: &str) -> String {
    wrapped(text, &format!("  {label:LABEL_WIDTH$}"), &" ".repeat(2 + LABEL_WIDTH))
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
        let signed =
            |value: f64| format!("{:>1$}", digits.signed(value), digits.signed(average.estimate).len());
        let estimate =
            format!("{}  {} ({})", signed(average.estimate), self.confidence(contrast), average.method);
        let modelled =
            format!("{}  {}, before that correction", signed(average.modelled), self.modelled_name());
        let mut lines = vec![
            paragraph(&format!("The effect of {}", sweep.change(contrast))),
            fact("Average effect", &estimate),
            fact("Model alone", &modelled),
        ];
        let plain = sweep.plain_difference(contrast).map(signed);
        lines.extend(plain.map(|gap| {
            fact("Plain difference", &format!("{gap}  between the two groups, with no adjustment"))
        }));
        lines
            .extend(self.unit_effects.iter().map(|effects| fact("Single units", &self.unit_spread(effects))));
        lines
    }

    fn other_effect_lines(&self) -> Vec<String> {
        let line = |(sweep, contrast): (&Sweep, _)| {
            let (change, digits) = (capitalised(&sweep.change(contrast)), self.effect_digits(contrast));
            let text = format!(
                "{change}: {}, {}",
                digits.signed(contrast.average.estimate),
                self.confidence(contrast)
            );
            wrapped(&text, "  ", "    ")
        };
        let mut lines: Vec<String> = self.effects().skip(1).map(line).collect();
        lines.extend(self.best_combination().map(|sentence| wrapped(&sentence, "  ", "    ")));
        if !lines.is_empty() {
            lines.insert(0, "Other average effects".into());
        }
        lines
    }

    fn sweep_lines(&self, sweep: &Sweep) -> Vec<String> {
        let digits = self.level_digits(&sweep.points);
        let mut rows =
            vec![[sweep.name(), "average", "95% interval", "in support"].map(String::from).to_vec()];
        rows.extend(sweep.points.iter().map(|point| self.point_figures(point, digits)));
        [
            vec![paragraph(&format!(
                "{} under each {}, if all units got it",
                self.average_title(),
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
        let rows = [Some(self.rows_used() + "."), self.sampling()].into_iter().flatten().collect::<Vec<_>>();
        lines.extend([fact("Rows", &rows.join(" ")), fact("Model", &format!("{}.", self.model))]);
        lines
    }

    fn assumption_lines(&self) -> Vec<String> {
        let Some(effects) = &self.unit_effects else { return Vec::new() };
        let coupling = format!(
            "{}. {} {}",
            capitalised(&self.coupling.to_string()),
            self.coupling_meaning(),
            self.flips(effects)
        );
        vec![
            "Assumptions".into(),
            fact("Confounding", &format!("None is hidden. {}", self.confounding())),
            fact("Coupling", &coupling),
        ]
    }
}

impl Display for Analysis {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let warnings = self.warnings().iter().map(|warning| wrapped(warning, "  ! ", "    ")).collect();
        let mut blocks =
            vec![vec![paragraph(&self.finding)], warnings, self.average_lines(), self.other_effect_lines()];
        blocks.extend(self.sweeps.iter().map(|sweep| self.sweep_lines(sweep)));
        blocks.extend([self.check_lines(), self.assumption_lines()]);
        let blocks: Vec<String> =
            blocks.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n")).collect();
        out.write_str(&blocks.join("\n\n"))
    }
}
