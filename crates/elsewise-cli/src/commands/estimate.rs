//! `elsewise estimate`: from a table to its average effects, with no model file.

use std::path::PathBuf;

use clap::Args;
use elsewise::internal::{Response, Sampling, estimate_in_parts};
use elsewise::{Result, Roles, Runtime, Study, Table};
use elsewise_io::Selection;
use elsewise_report::StudyReport;

use crate::charts::Picture;
use crate::console::Console;
use crate::files::about;
use crate::flags::{Options, ReadFlags, TrainingTable, WithoutNetworks, of};
use crate::stream::{Answers, FindingFlags};

/// A table of more cells is read in parts if its study allows, which takes a pass or two more.
const MOST_HELD_CELLS: usize = 30_000_000;
const CELLS_A_PART: usize = 500_000;

#[derive(Args)]
#[command(mut_arg("actions", |action| action.required(true).help("What was set, and whose effect is wanted")))]
#[command(mut_arg("out", |out| out.help("Also write a row for each average: CSV, TSV or Parquet, by its ending")))]
pub struct Estimate {
    #[command(flatten)]
    training: TrainingTable,
    #[command(flatten)]
    request: Options<of::Estimate>,
    #[command(flatten)]
    output: FindingFlags,
    /// Also write each arm's size, and its means and shares of the evidence
    #[arg(long, value_name = "FILE")]
    table_one: Option<PathBuf>,
    /// Also draw the design's usual picture: SVG or PNG, by its ending
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    settings: Options<WithoutNetworks>,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
}

impl Estimate {
    pub fn run(self) -> Result<()> {
        let Self { training, request, console, .. } = &self;
        request.estimation.check()?;
        let output = self.output.start([&training.table])?;
        let inputs = || [&training.table].into_iter().chain(self.output.file());
        let table_one = self.table_one.as_ref().map(|path| Answers::create(path, inputs())).transpose()?;
        let picture = self
            .plot
            .as_ref()
            .map(|path| Picture::start(path, inputs().chain(&self.table_one)))
            .transpose()?;
        let (mut selection, roles) = training.select(&request.estimation.by, &self.reading, console)?;
        let wording = request.wording.wording(&selection.names(), selection.labels())?;
        let study = self.study(&mut selection, &roles)?;
        if let Some(mut file) = table_one {
            file.write(&study.table_one()?)?;
            file.finish(console)?;
        }
        if let Some(picture) = picture {
            picture.write(&StudyReport::new(study.clone(), wording).picture())?;
        }
        output.write(&Response::of_a_study(&study)?, console)
    }

    fn study(&self, selection: &mut Selection, roles: &Roles) -> Result<Study> {
        let Self { training, request, settings, console, .. } = self;
        let (rows, columns) = (selection.rows(), selection.names().len());
        if rows * columns > MOST_HELD_CELLS {
            let mut parts = |visit: &mut dyn FnMut(&Table) -> Result<()>| {
                selection.for_each_chunk(CELLS_A_PART.div_ceil(columns), |part| visit(&part))
            };
            let in_parts = |runtime: &Runtime| {
                estimate_in_parts(
                    &mut parts,
                    Sampling { rows },
                    roles,
                    settings,
                    &request.estimation,
                    runtime,
                )
            };
            if let Some(study) = console.learning(in_parts).map_err(about(training.name()))? {
                return Ok(study);
            }
        }
        let table = console.reading(|| selection.read())?;
        let study = console
            .learning(|runtime| elsewise::estimate(&table, roles, settings, &request.estimation, runtime));
        study.map_err(about(training.name()))
    }
}
