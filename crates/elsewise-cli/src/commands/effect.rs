//! `elsewise effect`: each unit's effect between two actions, and the average effect.

use std::fmt;
use std::path::Path;

use clap::Args;
use elsewise::internal::{AverageEffects, Purpose};
use elsewise::{AverageEffect, Error, Questions, Result, Setting};
use serde::Serialize;

use super::NO_HIDDEN_CONFOUNDING;
use crate::console::{Console, say};
use crate::files::{print, rendered};
use crate::flags::{AnswerFlags, CouplingFlags, ReadFlags, Records, RecordsFlag};
use crate::stream::{Answers, Asking, ModelAndTable, UnitStream};

#[derive(Args)]
pub struct Effect {
    /// The action to start from: a value, `own`, or a step such as -10%. Repeat it for more columns
    #[arg(long, value_name = "COL=V", required = true)]
    from: Vec<String>,
    /// The action to change to
    #[arg(long, value_name = "COL=V", required = true)]
    to: Vec<String>,
    /// A lower outcome is a benefit
    #[arg(long)]
    minimize: bool,
    #[command(flatten)]
    records: RecordsFlag,
    /// Also give the average effect within each value of this column
    #[arg(long, value_name = "COL", conflicts_with = "evidence_only")]
    by: Option<String>,
    /// Print only the average effect. The units' own effects then need --out
    #[arg(long, conflicts_with = "evidence_only")]
    average: bool,
    /// Like --average, as JSON
    #[arg(long, conflicts_with = "evidence_only")]
    json: bool,
    #[command(flatten)]
    coupling: CouplingFlags,
    #[command(flatten)]
    answers: AnswerFlags,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    inputs: ModelAndTable,
}

#[derive(Serialize)]
struct Averages {
    outcome: String,
    from: Vec<String>,
    to: Vec<String>,
    by: Option<String>,
    averages: Vec<AverageEffect>,
    assumption: &'static str,
}

impl Effect {
    pub fn run(self) -> Result<()> {
        let Self { inputs, console, answers: AnswerFlags { out, .. }, .. } = &self;
        let quantiles = self.answers.quantiles();
        let (to_a_file, average_is_asked) = (out != Path::new("-"), self.average || self.json);
        let answers = (to_a_file || !average_is_asked).then(|| Answers::create(out, inputs.paths()));
        let mut answers = answers.transpose()?;
        let (from, to) = (Questions::parse(&self.from)?, Questions::parse(&self.to)?);
        let (model, by) = (inputs.model(console)?, self.by.as_deref());
        by.map_or(Ok(()), |by| model.check_grouping(by))?;
        let records = if average_is_asked || by.is_some() { Records::Used } else { self.records.wanted() };
        let selection = self.reading.units(&inputs.table, &model, records, by)?;
        let mut stream = UnitStream::new(&model, self.coupling.coupling(), records, selection, console)?;
        stream.tell_coupling()?;
        let purpose = if answers.is_some() { Purpose::Effects } else { Purpose::Averages };
        stream
            .check_settings(purpose, self.answers.given().chain(self.minimize.then_some(Setting::Minimize)));
        let has_records = stream.has_records();
        // The errors of an average are clustered by id.
        stream.keep_ids_together = has_records;

        let mut averages = AverageEffects::default();
        stream.for_each(Asking::Grid(to.clone()), 2 * AnswerFlags::cells(quantiles), |chunk| {
            if has_records {
                averages.add(chunk.units, &from, &to, by.map(|by| chunk.table.column(by)).transpose()?)?;
            }
            let Some(answers) = &mut answers else { return Ok(()) };
            answers.write(&chunk.units.effect(&from, &to, quantiles, self.minimize)?)
        })?;
        if let Some(answers) = answers {
            answers.finish(console)?;
        }
        let (outcome, averages) = (model.roles().outcome.clone(), averages.finish());
        if averages.is_empty() && records == Records::Used {
            return Err(Error::Input(
                "no row has both an action and an outcome, so there is nothing to average".into(),
            ));
        }
        averages.first().into_iter().for_each(|overall| console.notes(&overall.notes()));
        let (from, to, by) = (self.from.clone(), self.to.clone(), self.by.clone());
        let averages = Averages { outcome, from, to, by, averages, assumption: NO_HIDDEN_CONFOUNDING };
        if average_is_asked || to_a_file {
            return print(rendered(&averages, self.json)?);
        }
        if averages.by.is_some() || !console.is_quiet() {
            say(&averages.to_string());
        }
        Ok(())
    }
}

impl fmt::Display for Averages {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.averages.is_empty() {
            let (from, to) = (self.from.join(" and "), self.to.join(" and "));
            writeln!(f, "The average effect on {} of going from {from} to {to}:", self.outcome)?;
            for average in &self.averages {
                match self.by.as_ref().filter(|_| average.group.is_some()) {
                    Some(by) => writeln!(f, "  {by} = {average}")?,
                    None => writeln!(f, "  {average}")?,
                }
            }
            writeln!(
                f,
                "An average does not rest on the coupling, and one unit's effect may lie far outside its interval."
            )?;
        }
        write!(f, "Assumed: {}.", self.assumption)
    }
}
