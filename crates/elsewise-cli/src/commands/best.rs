//! `elsewise best`: each unit's best action among the candidates.

use clap::Args;
use elsewise::Result;
use elsewise::internal::Purpose;

use crate::console::Console;
use crate::flags::{AnswerFlags, Options, QueriesFlag, ReadFlags, RecordsFlag, of};
use crate::stream::{Answers, ModelAndTable, UnitStream};

#[derive(Args)]
pub struct Best {
    #[command(flatten)]
    records: RecordsFlag,
    #[command(flatten)]
    request: Options<of::Best>,
    #[command(flatten)]
    questions: QueriesFlag,
    #[command(flatten)]
    answers: AnswerFlags,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    inputs: ModelAndTable,
}

impl Best {
    pub fn run(self) -> Result<()> {
        let Self { inputs, console, reading, answers: AnswerFlags { out, .. }, .. } = &self;
        let quantiles = self.answers.quantiles();
        let mut answers = Answers::create(out, inputs.paths().into_iter().chain(&self.questions.queries))?;
        let model = inputs.model_for(&self.request, console)?;
        let goal = self.request.goal.goal()?;
        let records = self.records.wanted();
        let selection = console.reading(|| reading.units(&inputs.table, &model, records))?;
        let stream = UnitStream::new(&model, self.request.coupling, records, selection, console)?;
        if stream.has_records() {
            stream.tell_coupling()?;
        }
        stream.check_settings(Purpose::Answers, self.answers.given());
        let asking = stream.asking(&self.request, &self.questions, reading)?;
        stream.for_each(asking, AnswerFlags::cells(quantiles), |chunk| {
            answers.write(&chunk.units.best(chunk.questions, &goal, quantiles)?)
        })?;
        answers.finish(console)?;
        console.tell("assumed", model.assumption());
        Ok(())
    }
}
