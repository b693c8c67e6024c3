//! `elsewise analyze`: from a table to its findings, and a folder with the model, the answers and a report.

use std::fs;
use std::path::PathBuf;

use clap::Args;
use elsewise::internal::find_name;
use elsewise::internal::findings::{Brief, Findings, default_questions};
use elsewise::{Error, Model, Questions, Result, Roles, Table};
use elsewise_report::Analysis;

use super::fit::fit_aloud;
use crate::console::Console;
use crate::files::{about, print, rendered, start_file};
use crate::flags::{
    AnswerFlags, AverageFlags, CouplingFlags, GoalFlags, HorizonFlag, ReadFlags, SettingFlags,
    TargetingFlags, TrainingTable,
};
use crate::stream::{Answers, chunk_rows};

#[derive(Args)]
pub struct Analyze {
    /// The folder to write into
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Values of an action: price=5,10 or price=0:20:5 or price=+10%,own. Repeat it for a grid [default: every
    /// treatment, or a grid of doses]
    #[arg(long, value_name = "COL=V,V,…")]
    set: Vec<String>,
    /// The levels of the quantile columns
    #[arg(long, value_name = "P,P,…", value_delimiter = ',', default_value = "0.05,0.95")]
    quantiles: Vec<f64>,
    #[command(flatten)]
    averaging: AverageFlags,
    #[command(flatten)]
    horizon: HorizonFlag,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    training: TrainingTable,
    #[command(flatten)]
    goal: GoalFlags,
    #[command(flatten)]
    targeting: TargetingFlags,
    #[command(flatten)]
    coupling: CouplingFlags,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
}

impl Analyze {
    pub fn run(self) -> Result<()> {
        let Self { out, training, console, .. } = &self;
        let asked = Questions::parse(&self.set)?;
        let goal = self.goal.goal();
        let targeting = self.targeting.targeting().checked(&goal)?;
        let (table, roles) = training.read(&self.reading, console)?;
        self.check_set_columns(&roles)?;
        fs::create_dir_all(out)
            .map_err(|cause| Error::Input(format!("cannot make the folder {}: {cause}", out.display())))?;
        let [model_path, answers_path, report_path] =
            ["model", "answers.csv", "report.html"].map(|name| out.join(name));
        let mut model_file = start_file(&model_path, [&training.table])?;
        let mut answers = Answers::create(&answers_path, [&training.table])?;
        let mut report_file = start_file(&report_path, [&training.table])?;

        let model = self.horizon.apply(fit_aloud(
            &training.name(),
            &table,
            &roles,
            &self.settings.settings(),
            console,
        )?)?;
        let questions = if self.set.is_empty() { default_questions(&model, &table)? } else { asked };
        let coupling = self.coupling.coupling();
        console.tell("coupling", model.coupling(&coupling)?);
        self.answer(&model, &table, &questions, &mut answers)?;
        let analysis = Analysis::from(Findings::new(
            &model,
            &table,
            &questions,
            &Brief { coupling, averaging: self.averaging.averaging(), goal, targeting },
            &console.estimating()?,
        )?);
        // The text has them under its headline.
        if self.json {
            console.notes(&analysis.warnings);
        }

        // All three are written before any takes its place, so a full disk leaves no mix of old and new.
        model_file.append(&model.with_blank_words(&self.reading.blank).to_bytes()?)?;
        report_file.append(analysis.html().as_bytes())?;
        model_file.commit()?;
        report_file.commit()?;
        answers.finish(console)?;
        console.tell(
            "wrote",
            [model_path, answers_path, report_path].map(|path| path.display().to_string()).join(", "),
        );
        print(rendered(&analysis, self.json)?)
    }

    /// A slip in a name should not cost a whole fit.
    fn check_set_columns(&self, roles: &Roles) -> Result<()> {
        let actions = [&roles.actions[..], &roles.context].concat();
        if actions.is_empty() && !self.set.is_empty() {
            return Err(Error::Input("--set changes an action: name one with --action".into()));
        }
        let mut names = self.set.iter().filter_map(|setting| Some(setting.split_once('=')?.0.trim()));
        names
            .try_for_each(|name| find_name(&actions, name).map(drop))
            .map_err(about("--set changes only actions"))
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
        let (coupling, runtime) = (self.coupling.coupling(), self.console.runtime()?);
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
