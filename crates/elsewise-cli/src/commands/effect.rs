//! `elsewise effect`: each unit's effect between two actions, and the average effect.

use std::fmt;
use std::path::Path;

use clap::Args;
use elsewise::internal::{AverageEffects, Purpose, Supplied};
use elsewise::{AverageEffect, Averaging, Coupling, Error, Result, Setting};
use serde::Serialize;

use super::assumption;
use crate::console::{Console, say};
use crate::files::{print, rendered};
use crate::flags::{
    AnswerFlags, AverageFlags, EndFlags, HorizonFlag, ReadFlags, Records, RecordsFlag, UnitFlags,
};
use crate::stream::{Answers, Asking, ModelAndTable, UnitStream};

#[derive(Args)]
pub struct Effect {
    #[command(flatten)]
    ends: EndFlags,
    /// A lower outcome is a benefit
    #[arg(long)]
    minimize: bool,
    #[command(flatten)]
    records: RecordsFlag,
    /// Also give the average effect within each value of a column, or within N ranges of it with equally many rows
    #[arg(long, value_name = "COL[:N]", conflicts_with = "evidence_only")]
    by: Option<String>,
    #[command(flatten)]
    averaging: AverageFlags,
    #[command(flatten)]
    horizon: HorizonFlag,
    /// Print only the average effect. The units' own effects then need --out
    #[arg(long, conflicts_with = "evidence_only")]
    average: bool,
    /// Like --average, as JSON
    #[arg(long, conflicts_with = "evidence_only")]
    json: bool,
    #[command(flatten)]
    coupling: UnitFlags,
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
    #[serde(skip)]
    outcome_in_words: String,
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
        let ((from, to), model, averaging) =
            (self.ends.questions()?, self.horizon.apply(inputs.model(console)?)?, self.averaging.averaging());
        let is_named = self.by.is_some() || averaging != Averaging::default() || self.horizon.is_given();
        let records = if average_is_asked || is_named { Records::Used } else { self.records.wanted() };
        let (selection, grouping) = console
            .reading(|| self.reading.population(&inputs.table, &model, records, self.by.as_deref()))?;
        let by = grouping.as_ref().map(|grouping| grouping.name.clone());
        by.iter().try_for_each(|name| model.check_grouping(name))?;
        let mut stream = UnitStream::new(&model, self.coupling.coupling(), records, selection, console)?;
        stream.tell_coupling()?;
        let purpose = if answers.is_some() { Purpose::Effects } else { Purpose::Averages };
        stream
            .check_settings(purpose, self.answers.given().chain(self.minimize.then_some(Setting::Minimize)));
        let has_records = stream.has_records();
        if self.records.wanted() == Records::Unused && is_named {
            return Err(Error::Input("--among, --ratio and --horizon are about the average, which needs the records: leave out --evidence-only".into()));
        }
        // The errors of an average are clustered by id.
        stream.keep_ids_together = has_records;

        let averages =
            has_records.then(|| AverageEffects::new(&model, &from, &to, &averaging)).transpose()?;
        let mut averages = averages.map(|averages| averages.grouped_by(by.as_deref()));
        stream.for_each(Asking::Grid(to.clone()), 2 * AnswerFlags::cells(quantiles), |chunk| {
            if let Some(averages) = &mut averages {
                let groups = grouping.as_ref().map(|grouping| grouping.groups(chunk.table)).transpose()?;
                // An average takes each row on its own.
                let by_row = || model.abduct(chunk.table, &Coupling::default(), &console.runtime()?);
                let by_row = self.coupling.coupling().all_records.then(by_row).transpose()?;
                averages.add(
                    by_row.as_ref().unwrap_or(chunk.units),
                    groups.as_deref(),
                    &Supplied::default(),
                )?;
            }
            let Some(answers) = &mut answers else { return Ok(()) };
            answers.write(&chunk.units.effect(&from, &to, quantiles, self.minimize)?)
        })?;
        if let Some(answers) = answers {
            answers.finish(console)?;
        }
        let (outcome, averages) =
            (model.roles().outcome.clone(), averages.map_or(Ok(Vec::new()), AverageEffects::finish)?);
        if averages.is_empty() && records == Records::Used {
            return Err(Error::Input(
                "no row has both an action and an outcome, so there is nothing to average".into(),
            ));
        }
        console.notes(&AverageEffect::notes_on_all(&averages));
        let (from, to) = (self.ends.from.clone(), self.ends.to.clone());
        let averages = Averages {
            outcome,
            outcome_in_words: model.outcome_in_words(),
            from,
            to,
            by,
            averages,
            assumption: assumption(&model),
        };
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
            let AverageEffect { among, ratio, .. } = self.averages[0];
            let (among, ratio) = (among.in_words(), if ratio { ", as a ratio of means" } else { "" });
            let among = self.by.as_ref().map_or(String::new(), |_| format!(", among {among}"));
            writeln!(
                f,
                "The average effect on {} of going from {from} to {to}{ratio}{among}:",
                self.averages[0].horizon.map_or(self.outcome_in_words.clone(), |horizon| format!(
                    "{} (up to {horizon})",
                    self.outcome
                ))
            )?;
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
