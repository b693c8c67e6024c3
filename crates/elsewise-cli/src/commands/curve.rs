//! `elsewise curve`: the average dose-response curve.

use std::path::PathBuf;

use clap::Args;
use elsewise::internal::findings::default_questions;
use elsewise::{Averaging, Column, Coupling, Questions, Result, Table};
use serde_json::{Map, Value, json};

use super::assumption;
use crate::console::Console;
use crate::files::{about, print};
use crate::flags::{AmongFlag, HorizonFlag, ReadFlags};
use crate::stream::{Answers, ModelAndTable};

#[derive(Args)]
pub struct Curve {
    /// Values of an action: price=5,10 or price=0:20:5 or price=+10%,own. Repeat it for a grid [default: every
    /// treatment, or a grid of doses]
    #[arg(long, value_name = "COL=V,V,…")]
    set: Vec<String>,
    #[command(flatten)]
    population: AmongFlag,
    #[command(flatten)]
    horizon: HorizonFlag,
    /// Also give the percent change of the outcome for 1% of the action
    #[arg(long)]
    elasticity: bool,
    /// Print JSON, not CSV
    #[arg(long)]
    json: bool,
    /// CSV, TSV or Parquet, by its ending [default: CSV to standard output]
    #[arg(long, short, value_name = "FILE", default_value = "-", hide_default_value = true)]
    out: PathBuf,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    inputs: ModelAndTable,
}

impl Curve {
    pub fn run(self) -> Result<()> {
        let Self { inputs, console, .. } = &self;
        let is_a_table = !self.json || self.out.as_os_str() != "-";
        let answers = is_a_table.then(|| Answers::create(&self.out, inputs.paths())).transpose()?;
        let (model, asked) = (self.horizon.apply(inputs.model(console)?)?, Questions::parse(&self.set)?);
        let (name, table) = inputs.population(&model, &self.reading, console)?;
        let questions = if self.set.is_empty() { default_questions(&model, &table)? } else { asked };
        let units =
            model.abduct(&table, &Coupling::default(), &console.estimating()?).map_err(about(name))?;
        let mut averaging = Averaging::default();
        (averaging.among, averaging.elasticity) = (self.population.among, self.elasticity);
        let curve = units.dose_response_with(&questions, &averaging)?;
        match answers {
            Some(mut answers) => answers.write(&curve).and_then(|()| answers.finish(console))?,
            None => console.notes(curve.notes()),
        }
        console.notes(units.remarks());
        console.tell("assumed", assumption(&model));
        if !self.json {
            return Ok(());
        }
        let points = Vec::from_iter((0..curve.rows()).map(|row| point(&curve, row)));
        let outcome = &model.roles().outcome;
        print(format!("{:#}", json!({"outcome": outcome, "points": points, "warnings": curve.notes()})))
    }
}

fn point(curve: &Table, row: usize) -> Map<String, Value> {
    let cell = |column: &Column| match column {
        Column::Numbers(cells) => json!(cells[row]),
        Column::Integers(cells) => json!(cells[row]),
        Column::Flags(cells) => json!(cells[row]),
        Column::Labels(cells) => json!(cells.get(row)),
    };
    curve.names().iter().cloned().zip(curve.columns().iter().map(cell)).collect()
}
