//! `balance`, `heterogeneity`, `sensitivity` and `curve`: one finding about all of a model's units.

use std::path::PathBuf;

use clap::Args;
use elsewise::internal::{Command, Response, Subject};
use elsewise::{Coupling, Result, Runtime};

use crate::console::Console;
use crate::files::{Document, about, print};
use crate::flags::{Asks, Options, ReadFlags};
use crate::stream::{Answers, FindingFlags, ModelAndTable};

/// `O` says where its result goes.
#[derive(Args)]
pub struct Finding<C: Asks, O: Args> {
    #[command(flatten)]
    request: Options<C>,
    #[command(flatten)]
    output: O,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    inputs: ModelAndTable,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct CurveFlags {
    /// Print JSON, not CSV
    #[arg(long)]
    json: bool,
    /// CSV, TSV or Parquet, by its ending [default: CSV to standard output]
    #[arg(long, short, value_name = "FILE", default_value = "-", hide_default_value = true)]
    out: PathBuf,
}

impl<C: Asks, O: Args> Finding<C, O> {
    fn response(&self) -> Result<Response> {
        let Self { request, inputs, console, .. } = self;
        if let Some(study) = inputs.study()? {
            return inputs.ask_a_study(study, request, None, &self.reading, console);
        }
        let model = inputs.model_for(request, console)?;
        let (name, table) = inputs.population(&model, &self.reading, console)?;
        let respond = |runtime: &Runtime| {
            let units = model.abduct(&table, &Coupling::default(), runtime).map_err(about(&name))?;
            let remarks = units.remarks().clone();
            let subject = Subject { units, table: &table, queries: None, scores: None };
            Ok((request.respond(C::COMMAND, subject)?, remarks))
        };
        // Its benchmarks are fits.
        let (response, remarks) = match C::COMMAND {
            Command::Sensitivity => console.training(respond)?,
            _ => respond(&console.estimating()?)?,
        };
        console.notes(&remarks);
        console.tell("assumed", model.assumption());
        Ok(response)
    }
}

impl<C: Asks> Finding<C, FindingFlags> {
    pub fn run(self) -> Result<()> {
        self.output.start(self.inputs.paths())?.write(&self.response()?, &self.console)
    }
}

impl<C: Asks> Finding<C, Document> {
    pub fn run(self) -> Result<()> {
        let document = self.output.start(self.inputs.paths())?;
        let response = self.response()?;
        self.console.notes(&response.notes);
        document.show(&response)
    }
}

impl<C: Asks> Finding<C, CurveFlags> {
    pub fn run(self) -> Result<()> {
        let CurveFlags { json, out } = &self.output;
        let is_a_table = !json || out.as_os_str() != "-";
        let answers = is_a_table.then(|| Answers::create(out, self.inputs.paths())).transpose()?;
        let response = self.response()?;
        self.console.notes(&response.notes);
        if let Some(mut answers) = answers {
            answers.write(&response.table)?;
            answers.finish(&self.console)?;
        }
        if *json { print(&response.json) } else { Ok(()) }
    }
}
