//! `elsewise policy`: whom to treat, and what it will earn.

use std::path::PathBuf;

use clap::Args;
use elsewise::internal::{Response, Subject};
use elsewise::{Coupling, Model, Result};
use elsewise_io::Kind;

use crate::console::Console;
use crate::files::{about, start_file};
use crate::flags::{Options, QueriesFlag, ReadFlags, Records, of};
use crate::stream::{FindingFlags, ModelAndTable, missing_from_a_record, whole};

#[derive(Args)]
pub struct Policy {
    #[command(flatten)]
    request: Options<of::Policy>,
    #[command(flatten)]
    questions: QueriesFlag,
    #[command(flatten)]
    output: FindingFlags,
    /// Also keep this very policy with its verdict, for `assign`
    #[arg(long, value_name = "FILE", conflicts_with = "queries")]
    save: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    inputs: ModelAndTable,
}

impl Policy {
    pub fn run(self) -> Result<()> {
        let Self { request, inputs, console, reading, .. } = &self;
        let output = self.output.start(inputs.paths().into_iter().chain(&self.questions.queries))?;
        let others = inputs.paths().into_iter().chain(self.output.file());
        let saved = self.save.as_ref().map(|path| start_file(path, others)).transpose()?;
        // Only a unit model's policy can be saved, or have queries.
        if let Some(study) = inputs.study()?.filter(|_| self.questions.queries.is_none() && saved.is_none()) {
            return output.write(&inputs.ask_a_study(study, request, None, reading, console)?, console);
        }
        let model = inputs.model_for(request, console)?;
        let names = request.policy.score.iter().chain(&request.goal.cost_column);
        let more = Vec::from_iter(names.map(|name| (name.as_str(), Kind::Number)));
        let (name, table) = whole(
            console.reading(|| reading.with_design(&inputs.table, &model, Records::IfThere, &more))?,
            console,
        )?;
        let believe = if missing_from_a_record(&model, table.names()).is_none() {
            Model::abduct
        } else {
            Model::predict
        };
        let units =
            believe(&model, &table, &Coupling::default(), &console.estimating()?).map_err(about(name))?;
        let id = model.roles().id.as_deref().filter(|id| table.column(id).is_ok());
        let read =
            |path: &PathBuf| Ok(whole(reading.queries(path, &model, id.unwrap_or("row"))?, console)?.1);
        let queries = self.questions.queries.as_ref().map(read).transpose()?;
        let remarks = units.remarks().clone();
        let policy = request.policy_for(Subject { units, table: &table, queries, scores: None })?;
        if let Some(file) = saved {
            file.commit_with(&policy.saved()?.to_bytes()?)?;
        }
        console.notes(&remarks);
        console.tell("assumed", model.assumption());
        output.write(&Response::of_a_policy(policy)?, console)
    }
}
