//! `elsewise best`: each unit's best action among the candidates.

use clap::Args;
use elsewise::internal::Purpose;
use elsewise::{Criterion, Goal, Result};

use super::assumption;
use crate::console::Console;
use crate::flags::{AnswerFlags, CouplingFlags, QuestionFlags, ReadFlags, RecordsFlag};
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

#[derive(Args)]
#[command(next_help_heading = "Goal (by default, the highest mean outcome)")]
struct GoalFlags {
    /// Lower is better
    #[arg(long)]
    minimize: bool,
    /// Compare the quantile at this level, not the mean
    #[arg(long, value_name = "P")]
    by_quantile: Option<f64>,
    /// Compare the chance of lying above this threshold, not the mean
    #[arg(long, value_name = "T", conflicts_with = "by_quantile", allow_negative_numbers = true)]
    chance_above: Option<f64>,
    /// Multiply the outcome by this action, such as a price
    #[arg(long, value_name = "COL")]
    revenue: Option<String>,
    /// A cost in the payoff's units: dose=0.2 for each unit of dose, or ad:tv=50 for one value. Repeatable
    #[arg(long, value_name = "COL[:V]=COST")]
    cost: Vec<String>,
    /// Also consider actions outside the support
    #[arg(long)]
    allow_unsupported: bool,
}

impl GoalFlags {
    fn goal(&self) -> Goal {
        let mut goal = Goal::default();
        let criterion =
            self.by_quantile.map(Criterion::Quantile).or(self.chance_above.map(Criterion::ChanceAbove));
        goal.criterion = criterion.unwrap_or_default();
        goal.minimize = self.minimize;
        goal.revenue.clone_from(&self.revenue);
        goal.costs.clone_from(&self.cost);
        goal.allow_unsupported = self.allow_unsupported;
        goal
    }
}

impl Best {
    pub fn run(self) -> Result<()> {
        let Self { inputs, console, reading, answers: AnswerFlags { out, .. }, .. } = &self;
        let quantiles = self.answers.quantiles();
        let mut answers = Answers::create(out, inputs.paths().into_iter().chain(&self.questions.queries))?;
        let (model, goal, records) = (inputs.model(console)?, self.goal.goal(), self.records.wanted());
        let selection = reading.units(&inputs.table, &model, records)?;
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
