//! `elsewise best`: each unit's best action among the candidates.

use clap::Args;
use elsewise::Result;
use elsewise::internal::Purpose;

use super::assumption;
use crate::console::Console;
use crate::flags::{AnswerFlags, GoalFlags, QuestionFlags, ReadFlags, RecordsFlag, UnitFlags};
use crate::stream::{Answers, ModelAndTable, UnitStream};

#[derive(Args)]
pub struct Best {
    #[command(flatten)]
    records: RecordsFlag,
    #[command(flatten)]
    questions: QuestionFlags,
    #[command(flatten)]
    goal: GoalFlags,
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

impl Best {
    pub fn run(self) -> Result<()> {
        let Self { inputs, console, reading, answers: AnswerFlags { out, .. }, .. } = &self;
        let quantiles = self.answers.quantiles();
        let mut answers = Answers::create(out, inputs.paths().into_iter().chain(&self.questions.queries))?;
        let (model, goal, records) = (inputs.model(console)?, self.goal.goal(), self.records.wanted());
        let selection = console.reading(|| reading.units(&inputs.table, &model, records))?;
        let stream = UnitStream::new(&model, self.coupling.coupling(), records, selection, console)?;
        if stream.has_records() {
            stream.tell_coupling()?;
        }
        stream.check_settings(Purpose::Answers, self.answers.given());
        let asking = stream.asking(&self.questions, reading)?;
        stream.for_each(asking, AnswerFlags::cells(quantiles), |chunk| {
            answers.write(&chunk.units.best(chunk.questions, &goal, quantiles)?)
        })?;
        answers.finish(console)?;
        console.tell("assumed", assumption(&model));
        Ok(())
    }
}
