//! `elsewise best`: each unit's best action among the candidates.

use clap::Args;
use elsewise::{Column, Criterion, Goal, Result, Table};

use super::NO_HIDDEN_CONFOUNDING;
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

/// Counts of the choices that deserve a word.
#[derive(Default)]
struct Doubts {
    flips: usize,
    without_candidates: usize,
    without_mean: bool,
}

impl Best {
    pub fn run(self) -> Result<()> {
        let Self { inputs, console, reading, answers: AnswerFlags { out, quantiles, .. }, .. } = &self;
        let mut answers = Answers::create(out, inputs.paths().into_iter().chain(&self.questions.queries))?;
        let (model, goal, records) = (inputs.model()?, self.goal.goal(), self.records.wanted());
        let selection = reading.units(&inputs.table, &model, records, None)?;
        let stream = UnitStream::new(&model, self.coupling.coupling(), records, selection, console)?;
        if stream.has_records() {
            stream.tell_coupling()?;
        }
        let (asking, mut doubts) = (stream.asking(&self.questions, reading)?, Doubts::default());
        stream.for_each(asking, AnswerFlags::cells(quantiles), |chunk| {
            let choices = chunk.units.best(chunk.questions, &goal, quantiles)?;
            doubts.add(&choices);
            answers.write(&choices)
        })?;
        answers.finish(console)?;
        doubts.tell(console);
        console.tell("assumed", NO_HIDDEN_CONFOUNDING);
        Ok(())
    }
}

impl Doubts {
    fn add(&mut self, choices: &Table) {
        if let Ok(Column::Flags(flips)) = choices.column("flips") {
            self.flips += flips.iter().filter(|&&flips| flips).count();
        }
        if let Ok(Column::Integers(counts)) = choices.column("candidates") {
            self.without_candidates += counts.iter().filter(|&&count| count == 0).count();
        }
        if let (Ok(Column::Numbers(means)), Ok(Column::Numbers(medians))) =
            (choices.column("mean"), choices.column("median"))
        {
            self.without_mean |=
                means.iter().zip(medians).any(|(mean, median)| mean.is_nan() && !median.is_nan());
        }
    }

    fn tell(&self, console: &Console) {
        if self.without_candidates > 0 {
            console.note(&format!(
                "warning: {} units had no candidate inside the support, and keep their own action \
                 (--allow-unsupported considers the others)",
                self.without_candidates
            ));
        }
        if self.without_mean {
            console.note("this model's law has no mean, so its median stands in for it");
        }
        if self.flips > 0 {
            console.note(&format!(
                "{} choices flip as the coupling varies (flips is true); regret is the most that each would lose",
                self.flips
            ));
        }
    }
}
