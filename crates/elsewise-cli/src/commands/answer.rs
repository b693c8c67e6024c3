//! `elsewise predict` and `elsewise whatif`, which differ only in whether they use each unit's record.

use clap::Args;
use elsewise::Result;
use elsewise::internal::Purpose;

use crate::console::Console;
use crate::flags::{AnswerFlags, Options, QueriesFlag, ReadFlags, Records, of};
use crate::stream::{Answers, ModelAndTable, UnitStream};

#[derive(Args)]
pub struct Answer {
    #[command(flatten)]
    request: Options<of::Answer>,
    #[command(flatten)]
    questions: QueriesFlag,
    #[command(flatten)]
    answers: AnswerFlags,
    /// Give this many joint draws of each unit's response, in place of summaries
    #[arg(long, value_name = "N", conflicts_with = "quantiles")]
    draws: Option<usize>,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    console: Console,
    #[command(flatten)]
    inputs: ModelAndTable,
}

impl Answer {
    pub fn run(self, records: Records) -> Result<()> {
        let Self { inputs, console, reading, answers: AnswerFlags { out, seed, .. }, .. } = &self;
        let quantiles = self.answers.quantiles();
        let mut answers = Answers::create(out, inputs.paths().into_iter().chain(&self.questions.queries))?;
        let is_of_a_path =
            records == Records::Used && self.draws.is_none() && self.questions.queries.is_none();
        if let Some(study) = inputs.study()?.filter(|_| is_of_a_path) {
            let response = inputs.ask_a_study(study, &self.request, Some(quantiles), reading, console)?;
            answers.write(&response.table)?;
            return answers.finish(console);
        }
        let model = &inputs.model_for(&self.request, console)?;
        let coupling = self.request.coupling;
        let selection = console.reading(|| reading.units(&inputs.table, model, records))?;
        let stream = UnitStream::new(model, coupling, records, selection, console)?;
        if records == Records::Used || self.draws.is_some() || coupling.noise_free {
            stream.tell_coupling()?;
        }
        stream.check_settings(self.draws.map_or(Purpose::Answers, |_| Purpose::Draws), self.answers.given());
        let asking = stream.asking(&self.request, &self.questions, reading)?;
        let cells = self.draws.map_or(AnswerFlags::cells(quantiles), |draws| draws.saturating_mul(8));
        stream.for_each(asking, cells, |chunk| {
            answers.write(&match self.draws {
                Some(count) => chunk.units.draws(chunk.questions, count, seed.unwrap_or(0))?,
                None => chunk.units.answer(chunk.questions, quantiles)?,
            })
        })?;
        answers.finish(console)
    }
}
