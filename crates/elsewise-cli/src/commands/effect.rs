//! `elsewise effect`: each unit's effect between two actions, and the average effect.

use std::path::Path;

use clap::Args;
use elsewise::internal::{Averages, Purpose, Response, Supplied};
use elsewise::{
    AverageEffect, Averaging, Coupling, Error, Estimation, Estimator, Result, Setting, StudyModel,
};

use crate::console::{Console, say};
use crate::files::{print, shown};
use crate::flags::{AnswerFlags, Options, ReadFlags, Records, RecordsFlag, of};
use crate::stream::{Answers, Asking, ModelAndTable, UnitStream};

#[derive(Args)]
#[command(mut_arg("minimize", |minimize| minimize.help("A lower outcome is a benefit").help_heading(None)))]
pub struct Effect {
    #[command(flatten)]
    records: RecordsFlag,
    /// Print only the average effect. The units' own effects then need --out
    #[arg(long, conflicts_with = "evidence_only")]
    average: bool,
    /// Like --average, as JSON
    #[arg(long, conflicts_with = "evidence_only")]
    json: bool,
    #[command(flatten)]
    request: Options<of::Effect>,
    #[command(flatten)]
    answers: AnswerFlags,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    inputs: ModelAndTable,
}

impl Effect {
    /// An average needs them, and so does any option that is about it.
    fn records(&self) -> Result<Records> {
        let Estimation { by, estimator, averaging, cut, confidence, .. } = &self.request.estimation;
        let is_named = !by.is_empty()
            || cut.horizon.is_some()
            || *estimator != Estimator::default()
            || *averaging != Averaging::default()
            || *confidence != Default::default();
        if is_named && self.records.wanted() == Records::Unused {
            let text =
                "an option of the average is given, and that needs the records: leave out --evidence-only";
            return Err(Error::Input(text.into()));
        }
        Ok(if self.average || self.json || is_named { Records::Used } else { self.records.wanted() })
    }

    fn is_of_the_average(&self) -> bool {
        self.average || self.json
    }

    fn is_to_a_file(&self) -> bool {
        self.answers.out != Path::new("-")
    }

    pub fn run(self) -> Result<()> {
        let Self { request, inputs, console, .. } = &self;
        let records = self.records()?;
        let create = || Answers::create(&self.answers.out, inputs.paths());
        let answers = (self.is_to_a_file() || !self.is_of_the_average()).then(create).transpose()?;
        let averages = match inputs.study()?.filter(|_| records != Records::Unused) {
            Some(study) => self.of_a_study(study, answers)?,
            None => self.of_units(records, answers)?,
        };
        console.notes(&averages.notes);
        if self.is_of_the_average() || self.is_to_a_file() {
            return print(shown(&averages, self.json));
        }
        if !request.estimation.by.is_empty() || !console.is_quiet() {
            say(&shown(&averages, false));
        }
        Ok(())
    }

    fn of_a_study(&self, study: &StudyModel, answers: Option<Answers>) -> Result<Response> {
        let levels = answers.as_ref().map(|_| self.answers.quantiles());
        let response = self.inputs.ask_a_study(study, &self.request, levels, &self.reading, &self.console)?;
        if let Some(mut answers) = answers {
            answers.write(&response.table)?;
            answers.finish(&self.console)?;
        }
        Ok(response)
    }

    fn of_units(&self, records: Records, mut answers: Option<Answers>) -> Result<Response> {
        let Self { request, inputs, console, .. } = self;
        let model = inputs.model_for(request, console)?;
        let by = request.estimation.grouping();
        let (selection, grouping) =
            console.reading(|| self.reading.population(&inputs.table, &model, records, by))?;
        let by = grouping.as_ref().map(|grouping| grouping.name.clone());
        by.iter().try_for_each(|name| model.check_grouping(name))?;

        let mut stream = UnitStream::new(&model, request.coupling, records, selection, console)?;
        stream.tell_coupling()?;
        let minimize = request.goal.minimize;
        let purpose = if answers.is_some() { Purpose::Effects } else { Purpose::Averages };
        stream.check_settings(purpose, self.answers.given().chain(minimize.then_some(Setting::Minimize)));
        // The errors of an average are clustered by id.
        stream.keep_ids_together = stream.has_records();

        let mut averages = stream.has_records().then(|| request.average_effects(&model)).transpose()?;
        let [from, to] = request.ends();
        let quantiles = self.answers.quantiles();
        stream.for_each(Asking::Grid(to.clone()), 2 * AnswerFlags::cells(quantiles), |chunk| {
            if let Some(averages) = &mut averages {
                let groups = grouping.as_ref().map(|grouping| grouping.groups(chunk.table)).transpose()?;
                // An average takes each row on its own.
                let by_row = || model.abduct(chunk.table, &Coupling::default(), &console.runtime()?);
                let by_row = request.coupling.all_records.then(by_row).transpose()?;
                let units = by_row.as_ref().unwrap_or(chunk.units);
                averages.add(units, groups.as_deref(), by.as_deref(), &Supplied::default())?;
            }
            let Some(answers) = &mut answers else { return Ok(()) };
            answers.write(&chunk.units.effect(&from, &to, quantiles, minimize)?)
        })?;
        answers.map(|answers| answers.finish(console)).transpose()?;

        let averages = averages.map_or(Ok(Vec::new()), |averages| averages.finish())?;
        if averages.is_empty() && records == Records::Used {
            return Err(Error::Input(
                "no row has both an action and an outcome, so there is nothing to average".into(),
            ));
        }
        let notes = AverageEffect::notes_on_all(&averages);
        Response::new(&Averages::new(request, &model, by, averages), notes)
    }
}
