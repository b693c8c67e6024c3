//! `elsewise analyze`: from a table to its findings, and a folder with the model, the answers and a report.

use std::fs;
use std::path::PathBuf;

use clap::Args;
use elsewise::internal::findings::{Brief, Findings};
use elsewise::internal::{Command, Wording, check_quantiles};
use elsewise::{Error, Model, Questions, Result, Roles, Settings, StudyModel, Table};
use elsewise_report::{Analysis, StudyReport};

use super::fit::fit_aloud;
use crate::charts;
use crate::console::Console;
use crate::files::{about, print, rendered, start_file};
use crate::flags::{AnswerFlags, Options, ReadFlags, TrainingTable, of};
use crate::stream::{Answers, chunk_rows};

#[derive(Args)]
pub struct Analyze {
    /// The folder to write into
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// The levels of the quantile columns
    #[arg(long, value_name = "P,P,…", value_delimiter = ',', default_value = "0.05,0.95")]
    quantiles: Vec<f64>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    training: TrainingTable,
    #[command(flatten)]
    request: Options<of::Analyze>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
}

/// What is written and printed, besides the answers.
struct Products {
    model: Vec<u8>,
    page: String,
    summary: String,
}

impl Analyze {
    pub fn run(self) -> Result<()> {
        let Self { out, training, console, .. } = &self;
        let brief = self.request.brief()?;
        check_quantiles(&self.quantiles)?;
        let (mut selection, roles) = training.select_whole(&brief.estimation.by, &self.reading, console)?;
        let wording = self.request.wording.wording(&selection.names(), selection.labels())?;
        let table = console.reading(|| selection.read())?;
        drop(selection);
        fs::create_dir_all(out)
            .map_err(|cause| Error::Input(format!("cannot make the folder {}: {cause}", out.display())))?;
        let [model_path, answers_path, report_path, charts_path] =
            ["model", "answers.csv", "report.html", "charts"].map(|name| out.join(name));
        let mut model_file = start_file(&model_path, [&training.table])?;
        let mut answers = Answers::create(&answers_path, [&training.table])?;
        let mut report_file = start_file(&report_path, [&training.table])?;

        let products = match roles.needs_a_study() || brief.estimation.needs_a_study() {
            true => self.of_a_study(&table, &roles, wording, &mut answers)?,
            false => self.of_units(&table, &roles, &brief, wording, &mut answers)?,
        };

        // All three are written before any takes its place, so a full disk leaves no mix of old and new.
        model_file.append(&products.model)?;
        report_file.append(products.page.as_bytes())?;
        model_file.commit()?;
        report_file.commit()?;
        answers.finish(console)?;
        charts::write_all(&charts_path, &products.page)?;
        console.tell(
            "wrote",
            [model_path, answers_path, report_path, charts_path]
                .map(|path| path.display().to_string())
                .join(", "),
        );
        print(products.summary)
    }

    fn of_a_study(
        &self,
        table: &Table,
        roles: &Roles,
        wording: Wording,
        answers: &mut Answers,
    ) -> Result<Products> {
        self.request.check_for_a_study(Command::Analyze)?;
        let (estimation, levels) = (&self.request.estimation, &self.quantiles);
        let analysed = self.console.learning(|runtime| {
            StudyModel::analyze(table, roles, &self.settings, estimation, levels, runtime)
        });
        let (model, study, rows) = analysed.map_err(about(self.training.name()))?;
        self.console.notes(&study.notes());
        answers.write(&rows)?;
        let report = StudyReport::new(study, wording);
        Ok(Products {
            model: model.with_blank_words(&self.reading.blank).to_bytes()?,
            page: report.html(),
            summary: rendered(&report, self.json)?,
        })
    }

    fn of_units(
        &self,
        table: &Table,
        roles: &Roles,
        brief: &Brief,
        wording: Wording,
        answers: &mut Answers,
    ) -> Result<Products> {
        let console = &self.console;
        let model = fit_aloud(&self.training.name(), console, |runtime| {
            brief.fit(table, roles, &self.settings, runtime)
        })?;
        console.tell("coupling", model.coupling(&brief.coupling)?);
        self.answer(&model, table, &brief.questions(&model, table)?, answers)?;
        let analysis = Analysis::new(Findings::new(&model, table, brief, &console.estimating()?)?, wording);
        // The text has them under its headline.
        if self.json {
            console.notes(&analysis.warnings);
        }
        Ok(Products {
            model: model.with_blank_words(&self.reading.blank).to_bytes()?,
            page: analysis.html(),
            summary: rendered(&analysis, self.json)?,
        })
    }

    fn answer(
        &self,
        model: &Model,
        table: &Table,
        questions: &Questions,
        answers: &mut Answers,
    ) -> Result<()> {
        // With no action to change, a unit's record would only give its outcome back.
        let believe = if model.roles().actions.is_empty() { Model::predict } else { Model::abduct };
        let (coupling, runtime) = (self.request.coupling, self.console.runtime()?);
        let size = chunk_rows(model, questions.per_unit(model)?, AnswerFlags::cells(&self.quantiles));
        let bar = self.console.answering(table.rows());
        for start in (0..table.rows()).step_by(size) {
            let rows: Vec<usize> = (start..table.rows().min(start + size)).collect();
            let units = believe(model, &table.take(&rows).after_rows(start), &coupling, &runtime)?;
            answers.write(&units.answer(questions, &self.quantiles)?)?;
            bar.inc(rows.len() as u64);
        }
        Ok(())
    }
}
